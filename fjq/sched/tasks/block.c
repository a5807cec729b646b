// SPDX-License-Identifier: GPL-2.0
/*
 * What a thread does before it sleeps inside a task: it leaves its tasks where others will
 * find them, and gives up its turn.  It may have invoked its way through several pools.  It
 * then has a deque in each, but a turn in the outermost at most.
 */

#include <trace/events/fjq.h>

#include "../base/turn.h"
#include "../base/wake.h"
#include "block.h"

static void fjq_leave_tasks(struct fjq_thread *t)
{
	for (; t; t = t->outer) {
		fjq_deque_publish(t);
		fjq_caller_leave_cpu(t);
		if (t->alone || fjq_ring_empty(&t->ring))
			continue;
		/* Pairs with the barrier in fjq_still_offering(). */
		fjq_mb();
		fjq_doorbell_answer_lazily(t);
		if (t->kind == FJQ_CALLER)
			fjq_rescan(t->pool, FJQ_PICK_LOCAL);
	}
}

/* @heir, if given, gets the turn if it is waiting for one. */
static void fjq_give_way(struct fjq_thread *t, enum fjq_turn turn, struct fjq_thread *heir)
{
	struct fjq_thread *first = t->outermost;

	fjq_leave_tasks(t);
	if (heir)
		fjq_turn_resume(heir);
	if (first->kind != FJQ_CALLER) {
		fjq_turn_set(first, turn);
		fjq_rescan(first->pool, FJQ_PICK_LOCAL);
	}
}

/* The owner of @t is about to wait for another of fjq's threads: for @heir, if it is given. */
void fjq_sleep_begin(struct fjq_thread *t, struct fjq_thread *heir)
{
	fjq_give_way(t, FJQ_TURN_NONE, heir);
}

void fjq_sleep_end(struct fjq_thread *t)
{
	if (t->outermost->kind != FJQ_CALLER)
		fjq_turn_retake(t->outermost);
}

/* The thread's turn is over.  It may well get the next one, and then does not sleep. */
void fjq_wait_for_turn(struct fjq_thread *t)
{
	struct fjq_thread *first = t->outermost;

	fjq_leave_tasks(t);
	fjq_turn_enqueue(first, first->scope->ticket);
	fjq_rescan(first->pool, FJQ_PICK_LOCAL);
	if (fjq_turn_came(first))
		return;
	/* Whoever holds the turns may be asleep, and the poll was perhaps in another pool. */
	fjq_tick_request(first->pool);
	/* Its next turn will be on whichever CPU is free then. */
	fjq_let_roam(first, true);
	fjq_count(first, FJQ_STAT_TURN_WAIT);
	trace_fjq_sleep(first->id);
	rcuwait_wait_event(&first->wait, fjq_turn_came(first), TASK_IDLE);
	fjq_rescan(first->pool, FJQ_PICK_REMOTE);
}

/**
 * fjq_block_begin() - say that the calling task is about to sleep for a while
 * @w: the worker that the task was given
 *
 * Until fjq_block_end(), another thread takes its place whenever work is waiting
 * and the cap on spares allows.  That happens to a task that sleeps without this
 * too, but up to a millisecond later.  The two calls nest.
 *
 * Context: A task.  Never sleeps.
 */
void fjq_block_begin(struct fjq_worker *w)
{
	struct fjq_thread *t = fjq_thread_of(w);

	for (struct fjq_thread *each = t; each; each = each->outer) {
		WRITE_ONCE(each->block_depth, each->block_depth + 1);
		if (each->block_depth == 1) {
			fjq_count(each, FJQ_STAT_BLOCK);
			trace_fjq_block(each->id);
		}
	}
	fjq_give_way(t, FJQ_TURN_BLOCKED, NULL);
}
EXPORT_SYMBOL_GPL(fjq_block_begin);

/**
 * fjq_block_end() - undo fjq_block_begin()
 * @w: the worker that the task was given
 *
 * Context: A task.  Never sleeps.
 */
void fjq_block_end(struct fjq_worker *w)
{
	struct fjq_thread *t = fjq_thread_of(w);

	if (WARN_ONCE(!t->block_depth, "fjq: no fjq_block_begin() to undo\n"))
		return;
	for (struct fjq_thread *each = t; each; each = each->outer)
		WRITE_ONCE(each->block_depth, each->block_depth - 1);
	fjq_sleep_end(t);
}
EXPORT_SYMBOL_GPL(fjq_block_end);
