// SPDX-License-Identifier: GPL-2.0
/* The main loops of a pool's threads.  Each sleeps until it is granted a turn. */

#include <linux/kthread.h>
#include <trace/events/fjq.h>

#include "../base/ids.h"
#include "../base/queue.h"
#include "../base/turn.h"
#include "../base/wake.h"
#include "../tasks/run.h"
#include "find.h"
#include "main.h"

/* Returns false if the thread is to exit. */
static bool fjq_await_turn(struct fjq_thread *t)
{
	rcuwait_wait_event(&t->wait, fjq_turn_came(t) || kthread_should_stop(), TASK_IDLE);
	if (kthread_should_stop())
		return false;
	/* Whoever granted the turn has set its bit. */
	t->active = true;
	return true;
}

/* Jobs come before steals, so that a job does not wait for the tasks of earlier ones. */
static void fjq_worker_work(struct fjq_thread *t)
{
	u64 deadline = 0;

	while (!READ_ONCE(t->dormant) && fjq_turn_keep(t)) {
		if (fjq_run_next_job(t, false) || fjq_run_next_task(t)) {
			fjq_relax(t);
			deadline = 0;
		} else if (!fjq_spin(t->pool, &deadline)) {
			break;
		}
	}
}

/* A worker without a CPU of its own stays out, so that it does not crowd the others. */
static void fjq_worker_sit_out(struct fjq_thread *t)
{
	fjq_turn_set(t, FJQ_TURN_NONE);
	fjq_rescan(t->pool, FJQ_PICK_REMOTE);
	fjq_let_roam(t, false);
	rcuwait_wait_event(&t->wait, !READ_ONCE(t->dormant) || kthread_should_stop(), TASK_IDLE);
}

static void fjq_worker_rest(struct fjq_thread *t)
{
	enum fjq_turn turn = atomic_xchg(&t->turn, FJQ_TURN_NONE);

	/*
	 * The bit comes before the count, so that whoever sees the free turn mostly sees this idle
	 * worker too.  One that does not calls a spare, which is only wasteful.
	 */
	test_and_set_bit(t->id, t->pool->idle);
	fjq_turn_count(t->pool, turn, -1);
	fjq_rescan(t->pool, FJQ_PICK_LOCAL);
	if (fjq_turn_came(t))
		return;
	fjq_let_roam(t, false);
	fjq_count(t, FJQ_STAT_IDLE_SLEEP);
	trace_fjq_sleep(t->id);
}

/* It starts as idle. */
void fjq_worker_main(struct fjq_thread *t)
{
	while (fjq_await_turn(t)) {
		fjq_worker_work(t);
		fjq_deactivate(t);
		if (READ_ONCE(t->dormant))
			fjq_worker_sit_out(t);
		fjq_worker_rest(t);
		fjq_relax(t);
	}
}

/* Returns false if a signal or the end of the loan came first.  It then has no turn. */
static bool fjq_lent_await_turn(struct fjq_thread *t)
{
	struct fjq_pool *pool = t->pool;

	fjq_deactivate(t);
	fjq_worker_rest(t);
	rcuwait_wait_event(&t->wait, fjq_turn_came(t) || READ_ONCE(pool->jobs.closed),
			   TASK_INTERRUPTIBLE);
	if (test_and_clear_bit(t->id, pool->idle))
		return false;
	/* Whoever cleared the bit grants the turn without being preempted. */
	rcuwait_wait_event(&t->wait, fjq_turn_came(t), TASK_IDLE);
	return true;
}

/* A program's thread works until it must return to user mode.  It leaves its deque empty. */
void fjq_lent_main(struct fjq_thread *t)
{
	struct fjq_pool *pool = t->pool;
	u64 deadline = 0;

	fjq_turn_set(t, FJQ_TURN_HELD);
	while (!fjq_must_leave(t) && !READ_ONCE(pool->jobs.closed)) {
		if (fjq_run_next_job(t, false) || fjq_run_next_task(t))
			fjq_relax(t);
		else if (fjq_spin(pool, &deadline))
			continue;
		else if (!fjq_lent_await_turn(t))
			break;
		deadline = 0;
	}
	fjq_deactivate(t);
	fjq_turn_set(t, FJQ_TURN_NONE);
	/* It may never come back, so pass on what it has left loose or was woken for. */
	fjq_rescan(pool, FJQ_PICK_REMOTE);
}

/* A stand-in stops for a queued job or an idle worker, so that wake.c can choose again. */
static bool fjq_spare_step(struct fjq_thread *t)
{
	if (t->use != FJQ_USE_STAND_IN)
		return fjq_run_next_job(t, t->use == FJQ_USE_AWAITED);
	return fjq_run_next_task(t) && !fjq_job_queued(t->pool) &&
	       fjq_next_id(t->pool->idle, t->pool->nr_workers, 0) >= t->pool->nr_workers;
}

/* Unless the thread that waited is about to take the turn back, find another use for it. */
static void fjq_after_handoff(struct fjq_thread *t, struct fjq_handoff *handoff)
{
	struct fjq_thread *waiter = handoff->from->outermost;
	bool comes_back = waiter->pool == t->pool && waiter->kind != FJQ_CALLER;

	fjq_handoff_end(handoff);
	if (!comes_back)
		fjq_rescan(t->pool, FJQ_PICK_REMOTE);
}

void fjq_spare_main(struct fjq_thread *t)
{
	while (fjq_await_turn(t)) {
		struct fjq_handoff *handoff = t->handoff;

		if (handoff) {
			trace_fjq_spare(t->id, "handoff");
			fjq_run_handoff(t, handoff);
		} else {
			trace_fjq_spare(t->id, t->use == FJQ_USE_STAND_IN ? "stand-in" : "job");
			while (fjq_spare_step(t) && fjq_turn_keep(t))
				fjq_relax(t);
		}
		fjq_deactivate(t);
		/* First, so that the waiter's next hand-off finds this spare idle. */
		fjq_spare_rest(t, false);
		if (handoff)
			fjq_after_handoff(t, handoff);
		else
			fjq_rescan(t->pool, FJQ_PICK_LOCAL);
		fjq_relax(t);
	}
}

void fjq_rescuer_main(struct fjq_thread *t)
{
	while (fjq_await_turn(t)) {
		struct fjq_handoff *handoff = t->handoff;

		trace_fjq_spare(t->id, "handoff");
		fjq_run_handoff(t, handoff);
		fjq_deactivate(t);
		fjq_turn_set(t, FJQ_TURN_NONE);
		/* Pairs with the cmpxchg() in fjq_try_rescuer(). */
		atomic_set_release(&t->pool->spares.rescuer_taken, 0);
		fjq_after_handoff(t, handoff);
	}
}
