// SPDX-License-Identifier: GPL-2.0
/* Waiting for a stolen task: running what search.c finds, and otherwise sleeping. */

#include <trace/events/fjq.h>

#include "fork.h"

/* Jiffies, so that at least one whole tick passes. */
#define FJQ_JOIN_RECHECK	2

/*
 * A caller that attends a tree has a hold on it, so the tree is over when no other hold is left.
 * That caller may also have to go back to user mode before then.
 */
static bool fjq_wait_over(struct fjq_thread *t, struct fjq_task *task)
{
	unsigned int state = fjq_task_state(task);
	struct fjq_tree *tree = container_of(task, struct fjq_tree, task);

	if (unlikely(state & FJQ_TASK_TREE && tree->attended))
		return atomic_read(&tree->holds) == 1 || fjq_must_leave(t);
	return state & FJQ_TASK_DONE;
}

/*
 * Sleep, unless a last look finds a reason not to.  That look can miss a fork that also
 * misses the doorbell.  So the sleep has a timeout, unless it is @settled: the doorbells were
 * set before the last sleep, and that ran its full time.  Returns true if this one did.
 */
static bool fjq_help_sleep(struct fjq_search *s, struct fjq_task *task, bool may_help, bool settled)
{
	struct fjq_thread *t = s->t;
	bool attending = fjq_task_state(task) & FJQ_TASK_TREE &&
			 container_of(task, struct fjq_tree, task)->attended;
	bool undisturbed = false;

	if (may_help && !t->alone)
		fjq_id_add(t->pool->watching, t->id);
	fjq_before_sleep(t);
	prepare_to_rcuwait(&t->wait);
	/* JOIN_SLEEP: pairs with the barrier in fjq_task_finish(). */
	set_current_state(attending ? TASK_INTERRUPTIBLE : TASK_IDLE);
	s->watch = true;
	s->asked = false;
	if (may_help)
		fjq_search(s, task);
	/* No fork can wake a lone caller, since it has no id to watch by. */
	settled &= !s->asked && !(t->alone && attending);
	fjq_race_window();
	if (!s->found && !s->hoarder && !s->incomplete && !fjq_wait_over(t, task)) {
		fjq_count(t, FJQ_STAT_JOIN_SLEEP);
		trace_fjq_sleep(t->id);
		WRITE_ONCE(t->shift->thief, s->victim);
		undisturbed = !schedule_timeout(settled ? MAX_SCHEDULE_TIMEOUT : FJQ_JOIN_RECHECK);
		WRITE_ONCE(t->shift->thief, NULL);
	}
	finish_rcuwait(&t->wait);
	if (may_help && !t->alone)
		fjq_id_remove(t->pool->watching, t->id);
	return undisturbed;
}

/* Returns when @task is done, or with a descendant of it in @s. */
static void fjq_help_find(struct fjq_search *s, struct fjq_task *task, bool may_help)
{
	bool settled = false;
	u64 deadline = 0;

	while (!s->found && !fjq_wait_over(s->t, task)) {
		s->watch = false;
		s->incomplete = false;
		s->hoarder = NULL;
		if (may_help)
			fjq_search(s, task);
		if (s->found)
			break;
		if (s->hoarder) {
			/* Not in the search, which holds raw spinlocks. */
			fjq_deque_force(s->t, s->hoarder);
			cond_resched();
		} else if (!fjq_spin(&deadline)) {
			settled = fjq_help_sleep(s, task, may_help, settled);
			if (!settled)
				deadline = 0;
			fjq_relax(s->t);
		}
	}
}

/* Not inlined, so that the search is off the stack while the task runs. */
static noinline struct fjq_task *fjq_help_steal(struct fjq_thread *t, struct fjq_task *task,
						bool may_help, struct fjq_thread **victim)
{
	struct fjq_search s = { .t = t };

	fjq_link(t, task);
	fjq_help_find(&s, task, may_help);
	fjq_unlink(t);
	if (s.found) {
		fjq_count(t, s.depth ? FJQ_STAT_HELP_CHAIN : FJQ_STAT_HELP_THIEF);
		trace_fjq_help(t->id, s.victim->id, READ_ONCE(s.victim->watched.pid),
			       fjq_task_function(s.found));
	}
	*victim = s.victim;
	return s.found;
}

/*
 * Each steal by a join costs stack that the same tree would not need on one thread.  A loan has no
 * spare's stack to go on with, so there steals nest only two deep.
 */
static bool fjq_may_nest(const struct fjq_thread *t, struct fjq_task *task)
{
	return !t->pool->lent || t->nr_claimed < 2 || fjq_task_state(task) & FJQ_TASK_TREE;
}

/*
 * @task has been stolen, or stands for a tree of which some part has.  Without @may_help,
 * for lack of stack, this leaves everything to other threads.
 */
void fjq_help_until_done(struct fjq_thread *t, struct fjq_task *task, bool may_help)
{
	while (!fjq_wait_over(t, task)) {
		struct fjq_task *next = may_help ? fjq_take_own(t, true) : NULL;
		struct fjq_thread *victim;

		if (!next) {
			next = fjq_help_steal(t, task, may_help && fjq_may_nest(t, task), &victim);
			if (next)
				fjq_run_stolen(t, victim, next);
		} else if (next->state & FJQ_TASK_SPAWNED) {
			/* It does not descend from the joining task, which may hold a mutex. */
			fjq_tree_share(t, next);
		} else {
			fjq_run_own(t, next);
		}
	}
}
