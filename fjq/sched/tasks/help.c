// SPDX-License-Identifier: GPL-2.0
/* Waiting for a stolen task: running what search.c finds, and otherwise sleeping. */

#include <trace/events/fjq.h>

#include "block.h"
#include "help.h"
#include "link.h"
#include "run.h"
#include "search.h"

/* Jiffies, so that at least one whole tick passes. */
#define FJQ_JOIN_RECHECK	2

/*
 * Sleep, unless a last look finds a reason not to.  That look can miss a fork that also
 * misses the doorbell.  So the sleep has a timeout, unless it is @settled: the doorbells were
 * set before the last sleep, and that ran its full time.  Returns true if this one did.
 */
static bool fjq_help_sleep(struct fjq_search *s, struct fjq_task *task, bool may_help, bool settled)
{
	struct fjq_thread *t = s->t;
	bool undisturbed = false;

	if (may_help && !t->alone)
		set_bit(t->id, t->pool->watching);
	prepare_to_rcuwait(&t->wait);
	/* JOIN_SLEEP: pairs with the barrier in fjq_task_finish(). */
	set_current_state(TASK_IDLE);
	s->watch = true;
	s->asked = false;
	if (may_help)
		fjq_search(s, task);
	settled &= !s->asked;
	fjq_race_window();
	if (!s->found && !s->hoarder && !s->incomplete && !fjq_task_done(task)) {
		fjq_count(t, FJQ_STAT_JOIN_SLEEP);
		trace_fjq_sleep(t->id);
		fjq_sleep_begin(t, s->victim);
		undisturbed = !schedule_timeout(settled ? MAX_SCHEDULE_TIMEOUT : FJQ_JOIN_RECHECK);
		fjq_sleep_end(t);
	}
	finish_rcuwait(&t->wait);
	if (may_help && !t->alone)
		clear_bit(t->id, t->pool->watching);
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
		s->hoarder = NULL;
		if (may_help)
			fjq_search(s, task);
		if (s->found)
			break;
		if (s->hoarder) {
			/* Not in the search, which holds raw spinlocks. */
			fjq_deque_force(s->t, s->hoarder);
			cond_resched();
		} else if (!fjq_spin(s->t->pool, &deadline)) {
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
		trace_fjq_help(t->id, s.victim->id, READ_ONCE(s.victim->pid),
			       fjq_task_function(s.found));
	}
	*victim = s.victim;
	return s.found;
}

/*
 * @task has been stolen, or stands for a tree of which some part has.  Without @may_help,
 * for lack of stack, this leaves everything to other threads.
 */
void fjq_help_until_done(struct fjq_thread *t, struct fjq_task *task, bool may_help)
{
	while (!fjq_task_done(task)) {
		struct fjq_task *next = may_help ? fjq_take_own(t, true) : NULL;
		struct fjq_thread *victim;

		if (next) {
			fjq_run_own(t, next);
			continue;
		}
		next = fjq_help_steal(t, task, may_help, &victim);
		if (next)
			fjq_run_stolen(t, victim, next);
	}
}
