// SPDX-License-Identifier: GPL-2.0
/*
 * Counting the threads that sleep inside a task, so that spares can stand in.  A
 * thread that has invoked its way through several pools is missing from each.
 */

#include <trace/events/fjq.h>

#include "block.h"
#include "deque.h"
#include "wake.h"

/* The thread of @w, which may be NULL, is about to wait for another. */
void fjq_join_sleep_begin(struct fjq_worker *w)
{
	for (; w; w = w->outer) {
		if (fjq_is_caller(w)) {
			/* It is over and above the pool's workers, so it needs no stand-in. */
			fjq_leave_host(w);
			/* It may be sleeping on tasks of its own, perhaps forked lazily. */
			if (!fjq_deque_empty(&w->deque)) {
				fjq_wake_watchers(w);
				fjq_rescan(w->pool);
			}
		} else {
			/* Step A of wake.c; fjq_listen() has the barrier. */
			atomic_inc(&w->pool->spares.nr_joining);
			fjq_rescan(w->pool);
		}
	}
}

void fjq_join_sleep_end(struct fjq_worker *w)
{
	for (; w; w = w->outer) {
		if (!fjq_is_caller(w))
			atomic_dec(&w->pool->spares.nr_joining);
	}
}

/**
 * fjq_block_begin() - say that the calling task is about to sleep for a while
 * @w: the worker that the task was given
 *
 * Until fjq_block_end(), a spare thread takes its place whenever work is waiting
 * and the cap allows.  The two calls nest.
 *
 * Context: A task.  Never sleeps.
 */
void fjq_block_begin(struct fjq_worker *w)
{
	for (; w; w = w->outer) {
		WRITE_ONCE(w->block_depth, w->block_depth + 1);
		if (w->block_depth > 1)
			continue;
		fjq_count(w, FJQ_STAT_BLOCK);
		trace_fjq_block(w);
		fjq_leave_host(w);
		/* Step A of wake.c; fjq_listen() has the barrier. */
		atomic_inc(&w->pool->spares.nr_blocked);
		fjq_rescan(w->pool);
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
	if (WARN_ONCE(!w->block_depth, "fjq: no fjq_block_begin() to undo\n"))
		return;
	for (; w; w = w->outer) {
		WRITE_ONCE(w->block_depth, w->block_depth - 1);
		if (!w->block_depth)
			atomic_dec(&w->pool->spares.nr_blocked);
	}
}
EXPORT_SYMBOL_GPL(fjq_block_end);
