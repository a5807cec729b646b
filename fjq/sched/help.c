// SPDX-License-Identifier: GPL-2.0
/*
 * What a join does while another thread has its task: it runs descendants of the
 * joining task, and nothing else.  Three facts identify those.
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

#include <trace/events/fjq.h>

#include "../compat.h"
#include "block.h"
#include "completer.h"
#include "help.h"
#include "ids.h"
#include "task.h"
#include "wake.h"
#include "worker.h"

/* Jiffies, so that at least one whole tick passes. */
#define FJQ_JOIN_RECHECK	2

/* Let helpers follow @w to the thief of @task. */
void fjq_help_link(struct fjq_worker *w, struct fjq_task *task)
{
	/* STALE: pairs with the acquire in fjq_search_chain(). */
	fjq_store_release(&w->joining, task);
	fjq_wake_watchers(w);
}

/* After this no helper looks at the task that @w was joining. */
void fjq_help_unlink(struct fjq_worker *w)
{
	raw_spin_lock(&w->join_lock);
	WRITE_ONCE(w->joining, NULL);
	raw_spin_unlock(&w->join_lock);
}

/*
 * A thread has joined in on @owner's @task, so those that wait for it should
 * look again.  If they are just going to sleep this can miss them, as a fork
 * can, and their recheck makes up for it.
 */
void fjq_help_nudge(struct fjq_worker *owner, struct fjq_task *task)
{
	if (READ_ONCE(owner->joining) != task)
		return;
	rcuwait_wake_up(&owner->wait);
	fjq_wake_watchers(owner);
}

/* Returns true if that set the doorbell. */
static bool fjq_watch(struct fjq_worker *w, struct fjq_worker *victim)
{
	set_bit(w->id, victim->watchers);
	/* WATCH: pairs with atomic_fetch_andnot() in fjq_wake_watchers(). */
	fjq_mb();
	return fjq_doorbell_set(victim, FJQ_BELL_JOINER);
}

static bool fjq_search_victim(struct fjq_search *s, struct fjq_worker *victim,
			      bool (*descends)(const void *arg), const void *arg)
{
	if (s->watch)
		s->asked |= fjq_watch(s->w, victim);
	s->victim = victim;
	s->found = fjq_deque_steal(&victim->deque, descends, arg);
	return s->found;
}

/* STALE: fjq_deque_steal() has acquired the thief's top before it asks this. */
static bool fjq_still_running(const void *task)
{
	return !fjq_task_done(task);
}

/* The locks go hand over hand, which sparse cannot follow, so it is told of none. */
static void fjq_unlock_joiner(struct fjq_worker *w)
{
	if (!w)
		return;
	__acquire(&w->join_lock);
	raw_spin_unlock(&w->join_lock);
}

static void fjq_search_chain(struct fjq_search *s, struct fjq_task *task)
{
	struct fjq_worker *joiner = NULL;	/* whose lock keeps @task valid */

	for (s->depth = 0;; s->depth++) {
		unsigned int id = fjq_task_state(task) >> FJQ_TASK_THIEF_SHIFT;
		struct fjq_worker *thief;
		struct fjq_task *next;

		if (!id)
			break;
		fjq_race_window();
		thief = s->w->pool->workers[id - 1];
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
		/* STALE: pairs with the release in fjq_help_link(). */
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
	struct fjq_worker *w;
	struct fjq_tree *tree;
};

/* STALE, likewise: a worker leaves the tree before it pushes anything else. */
static bool fjq_still_in_tree(const void *arg)
{
	const struct fjq_tree_member *member = arg;

	return READ_ONCE(member->w->tree) == member->tree;
}

/* Completers have no chain of thieves.  Each says which tree it is working in. */
static void fjq_search_tree(struct fjq_search *s, struct fjq_tree *tree)
{
	struct fjq_pool *pool = s->w->pool;
	unsigned int nr_ids = fjq_nr_ids(pool);
	unsigned long id;

	fjq_for_each_id(id, pool->active, nr_ids) {
		struct fjq_tree_member member = { pool->workers[id], tree };

		if (fjq_still_in_tree(&member) &&
		    fjq_search_victim(s, member.w, fjq_still_in_tree, &member))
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

/*
 * Sleep, unless a last look finds a reason not to.  Like a worker going idle,
 * that look can miss a fork that also misses the doorbell.  So a sleep is short
 * unless the doorbells were set before the last one, which ran its full time.
 */
static bool fjq_help_sleep(struct fjq_search *s, struct fjq_task *task, bool may_help, bool settled)
{
	struct fjq_worker *w = s->w;
	bool undisturbed = false;

	prepare_to_rcuwait(&w->wait);
	/* JOIN_SLEEP: pairs with the barrier in fjq_task_finish(). */
	set_current_state(TASK_IDLE);
	s->watch = true;
	s->asked = false;
	if (may_help)
		fjq_search(s, task);
	settled &= !s->asked;
	fjq_race_window();
	if (!s->found && !s->incomplete && !fjq_task_done(task)) {
		fjq_count(w, FJQ_STAT_JOIN_SLEEP);
		trace_fjq_sleep(w);
		fjq_join_sleep_begin(w);
		undisturbed = !schedule_timeout(settled ? MAX_SCHEDULE_TIMEOUT : FJQ_JOIN_RECHECK);
		fjq_join_sleep_end(w);
	}
	finish_rcuwait(&w->wait);
	return undisturbed;
}

/* Returns when @task is done, or with a descendant of it in @s. */
static void fjq_help_find(struct fjq_search *s, struct fjq_task *task, bool may_help)
{
	bool settled = false;
	u64 deadline = 0;

	while (!s->found && !fjq_task_done(task)) {
		s->watch = false;
		s->incomplete = false;
		if (may_help)
			fjq_search(s, task);
		if (s->found || fjq_spin(&deadline))
			continue;
		settled = fjq_help_sleep(s, task, may_help, settled);
		if (!settled)
			deadline = 0;
		fjq_relax(s->w);
	}
}

/* The next task of @w's own.  Only if @all_ours may that be the oldest. */
struct fjq_task *fjq_take_own(struct fjq_worker *w, bool all_ours)
{
	struct fjq_task *task = NULL;

	if (all_ours && w->pool->attrs.oldest_first)
		task = fjq_deque_steal(&w->deque, NULL, NULL);
	return task ?: fjq_deque_pop(&w->deque);
}

/* Not inlined, so that the search is off the stack while the task runs. */
static noinline struct fjq_task *fjq_help_steal(struct fjq_worker *w, struct fjq_task *task,
						bool may_help, struct fjq_worker **victim)
{
	struct fjq_search s = { .w = w };

	fjq_help_link(w, task);
	fjq_help_find(&s, task, may_help);
	fjq_help_unlink(w);
	if (s.found) {
		fjq_count(w, s.depth ? FJQ_STAT_HELP_CHAIN : FJQ_STAT_HELP_THIEF);
		trace_fjq_help(w, s.victim, fjq_task_function(s.found));
	}
	*victim = s.victim;
	return s.found;
}

/* @task has been stolen, or stands for a tree of which some part has. */
void fjq_help_until_done(struct fjq_worker *w, struct fjq_task *task)
{
	/* Short of stack, leave everything to others, and to a spare in our place. */
	bool may_help = !fjq_stack_short(w);

	while (!fjq_task_done(task)) {
		struct fjq_task *next = may_help ? fjq_take_own(w, true) : NULL;
		struct fjq_worker *victim;

		if (next) {
			fjq_run_own(w, next);
			continue;
		}
		next = fjq_help_steal(w, task, may_help, &victim);
		if (next)
			fjq_run_stolen(w, victim, next);
	}
}
