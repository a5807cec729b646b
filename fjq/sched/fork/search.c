// SPDX-License-Identifier: GPL-2.0
/*
 * Finding something for a join to do while another thread has its task.  It may run
 * descendants of the joining task, and nothing else.  Three facts identify those.
 *
 * 1. Thieves take the oldest task.  So once the joined task is stolen, all that
 *    is left in the joiner's deque is the joiner's own.
 * 2. A thread steals only when its deque is empty.  So until a stolen task is
 *    done, all that is in its thief's deque descends from it.
 * 3. A thief clears its @joining link before it records itself in a task.  So
 *    if its link is set, and that task is still not done, the link names a
 *    descendant, and 2 applies to that one's thief in turn.
 *
 * The tasks along this chain live on other threads' stacks.  A thread cannot
 * leave a join without passing through its @join_lock, so a helper holds that
 * lock while it looks at the task.  Only helpers contend for it.
 *
 * The barrier pairs, with litmus tests of their names in tools/model/litmus:
 *
 * DONE		Who sees a task done sees its results.
 * STALE	A helper that sees a task which the thief pushed after finishing,
 *		or a link which it set after finishing, sees that it finished.
 * CLAIM	Who sees the thief in a task sees the thief's old link cleared.
 * JOIN_SLEEP	The joiner sees its task done, or the thief sees its link.
 * WATCH	A thread that clears its doorbell sees the watchers that found it set.
 */

#include "../../compat.h"
#include "fork.h"

/* Returns true if that set the doorbell. */
static bool fjq_watch(struct fjq_thread *t, struct fjq_thread *victim)
{
	atomic_or(BIT(t->id % FJQ_SHARD), &victim->watchers);
	/* WATCH: pairs with atomic_fetch_andnot() in fjq_wake_watchers(). */
	fjq_mb();
	return fjq_doorbell_set(victim, FJQ_BELL_JOINER);
}

static bool fjq_search_victim(struct fjq_search *s, struct fjq_thread *victim,
			      bool (*descends)(const void *arg), const void *arg)
{
	if (s->watch)
		s->asked |= fjq_watch(s->t, victim);
	s->victim = victim;
	s->found = fjq_ring_steal(&victim->ring, descends, arg);
	if (!s->found && fjq_deque_has_private(victim) && descends(arg))
		s->hoarder = victim;
	return s->found;
}

/* STALE: fjq_ring_steal() has acquired the thief's top before it asks this. */
static bool fjq_still_running(const void *task)
{
	return !fjq_task_done(task);
}

/* The locks go hand over hand, which sparse cannot follow, so it is told of none. */
static void fjq_unlock_joiner(struct fjq_thread *t)
{
	if (!t)
		return;
	__acquire(&t->join_lock);
	raw_spin_unlock(&t->join_lock);
}

static void fjq_search_chain(struct fjq_search *s, struct fjq_task *task)
{
	struct fjq_thread *joiner = NULL;	/* whose lock keeps @task valid */

	for (s->depth = 0;; s->depth++) {
		unsigned int id = fjq_task_state(task) >> FJQ_TASK_THIEF_SHIFT;
		struct fjq_thread *thief;
		struct fjq_task *next;

		if (!id)
			break;
		fjq_race_window();
		thief = s->t->pool->threads[id - 1];
		if (fjq_search_victim(s, thief, fjq_still_running, task) ||
		    !READ_ONCE(thief->joining))
			break;

		/* Stale chains can cross, so there is no order to wait in. */
		if (!raw_spin_trylock(&thief->join_lock)) {
			s->incomplete = true;
			break;
		}
		__release(&thief->join_lock);
		fjq_race_window();
		/* STALE: pairs with the release in fjq_link(). */
		next = fjq_load_acquire(&thief->joining);
		if (fjq_task_done(task))
			next = NULL;
		fjq_unlock_joiner(joiner);
		joiner = thief;
		task = next;
		if (!task)
			break;
	}
	fjq_unlock_joiner(joiner);
}

struct fjq_tree_member {
	struct fjq_thread *t;
	struct fjq_tree *tree;
};

/* STALE, likewise: a thread leaves the tree before it pushes anything else. */
static bool fjq_still_in_tree(const void *arg)
{
	const struct fjq_tree_member *member = arg;

	return READ_ONCE(member->t->tree) == member->tree;
}

/* Completers have no chain of thieves.  Each says which tree it is working in. */
static void fjq_search_tree(struct fjq_search *s, struct fjq_tree *tree)
{
	struct fjq_pool *pool = s->t->pool;
	unsigned int nr_ids = fjq_nr_ids(pool), id;

	s->found = fjq_loose_take(tree);
	if (s->found) {
		s->victim = s->t;
		return;
	}
	fjq_for_each_id(id, pool->active, nr_ids, 0) {
		struct fjq_tree_member member = { pool->threads[id], tree };

		if (fjq_still_in_tree(&member) &&
		    fjq_search_victim(s, member.t, fjq_still_in_tree, &member))
			return;
	}
}

void fjq_search(struct fjq_search *s, struct fjq_task *task)
{
	if (fjq_task_state(task) & FJQ_TASK_TREE)
		fjq_search_tree(s, container_of(task, struct fjq_tree, task));
	else
		fjq_search_chain(s, task);
}
FJQ_EXPORT_FOR_KUNIT(fjq_search);
