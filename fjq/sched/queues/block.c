// SPDX-License-Identifier: GPL-2.0
/* A task that says that it will sleep: its seat is freed at once, and not at the next tick. */

#include <trace/events/fjq.h>

#include "queues.h"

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
	struct fjq_thread *t = fjq_thread_of(w), *each;
	struct fjq_shift *shift = t->shift;
	struct fjq_pool *refilled = NULL;

	WRITE_ONCE(shift->block_depth, shift->block_depth + 1);
	if (shift->block_depth == 1) {
		fjq_count(t, FJQ_STAT_BLOCK);
		trace_fjq_block(t->id);
	}
	fjq_before_sleep(t);
	for (each = t; each; each = each->outer) {
		if (fjq_leaves_tasks(each))
			WRITE_ONCE(each->pool->sleeper_has_tasks, true);
	}
	if (READ_ONCE(shift->state) >= FJQ_RUNNING) {
		fjq_shift_change(shift, FJQ_BLOCKED);
		if (fjq_seat_refill(shift->seat))
			refilled = shift->seat->pool;
		else
			fjq_inbox_share(shift->seat);
	}
	for (each = t; each; each = each->outer) {
		if (each->pool != refilled && fjq_leaves_tasks(each))
			fjq_wake_one(each->pool, FJQ_FOR_SLEEPER, fjq_local_seat(each->pool)->id);
	}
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
	struct fjq_shift *shift = fjq_thread_of(w)->shift;

	if (WARN_ONCE(!shift->block_depth, "fjq: no fjq_block_begin() to undo\n"))
		return;
	WRITE_ONCE(shift->block_depth, shift->block_depth - 1);
	if (!shift->block_depth && READ_ONCE(shift->state) == FJQ_BLOCKED) {
		fjq_shift_change(shift, FJQ_RUNNING);
		fjq_tick_request(shift->seat->pool, shift->seat->id);
	}
}
EXPORT_SYMBOL_GPL(fjq_block_end);

/* The same around fjq's own waits for other work, by any thread. */
struct fjq_thread *fjq_wait_begin(void)
{
	struct fjq_thread *t = fjq_current_thread();

	if (t) {
		WRITE_ONCE(t->watched.waits, true);
		fjq_block_begin(&t->w);
	}
	return t;
}

void fjq_wait_end(struct fjq_thread *t)
{
	if (t) {
		fjq_block_end(&t->w);
		WRITE_ONCE(t->watched.waits, false);
		WRITE_ONCE(t->watched.polls, t->watched.polls + 1);
	}
}

void fjq_wait_for(struct completion *done)
{
	struct fjq_thread *t = fjq_wait_begin();

	wait_for_completion_state(done, TASK_IDLE);
	fjq_wait_end(t);
}
