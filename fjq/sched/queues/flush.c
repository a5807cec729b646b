// SPDX-License-Identifier: GPL-2.0
/* Waiting for an item, a queue or a whole pool. */

#include "../watch/watch.h"
#include "queues.h"

static const struct fjq_run *fjq_current_run(void)
{
	struct fjq_thread *t = fjq_current_thread();

	return t && t->scope ? t->scope->run : NULL;
}

/* As in the kernel: whatever memory reclaim waits for must itself be able to run without memory. */
void fjq_check_reclaim(const struct fjq_queue *target)
{
	const struct fjq_run *run = fjq_current_run();

	WARN_ONCE(current->flags & PF_MEMALLOC && !target->rescuer,
		  "fjq: memory reclaim waits for %s, which is not a reclaim queue\n", target->name);
	WARN_ONCE(run && run->lane->queue->flags & ~target->flags & FJQ_QUEUE_RECLAIM,
		  "fjq: reclaim queue %s waits for %s, which is not one\n", run->lane->queue->name,
		  target->name);
}

/* @fn names @work to lockdep.  While @cancelling, the item is not queued, and needs no thread. */
bool __fjq_flush_work(struct fjq_work *work, const void *fn, bool cancelling)
{
	const struct fjq_run *run = fjq_current_run();
	struct fjq_work_waiter waiter = { };
	struct fjq_queue *queue;
	struct fjq_lane *lane;
	unsigned long flags;
	bool behind = false;

	might_sleep();
	if (WARN(run && run->work == work && run->id == READ_ONCE(work->last_run),
		 "fjq: a work item waits for itself\n"))
		return false;
	fjq_lockdep_wait(fn);
	init_completion(&waiter.done);
	/* Once the waiter is in place the item may run, and free itself. */
	if (!cancelling)
		fjq_work_hasten(work, fjq_current_thread());
	rcu_read_lock();
	lane = fjq_work_lock(work, &flags);
	if (lane) {
		__acquire(&lane->seat->lock);
		queue = lane->queue;
		behind = run && run->lane == lane && queue->max_active == 1;
		if (!behind) {
			waiter.next = work->waiters;
			work->waiters = &waiter;
		}
		raw_spin_unlock_irqrestore(&lane->seat->lock, flags);
	} else {
		queue = fjq_running_watch(work, &waiter);
	}
	if (queue && !cancelling)
		fjq_check_reclaim(queue);
	rcu_read_unlock();
	if (!queue || WARN(behind, "fjq: a work item waits for itself: its queue is ordered\n"))
		return false;
	fjq_wait_for(&waiter.done);
	return true;
}

/* Returns false after a warning if the caller would wait for itself. */
static bool __fjq_queue_flush(struct fjq_queue *queue)
{
	struct fjq_thread *t;
	u32 epoch;

	might_sleep();
	if (WARN(fjq_in_queue(queue), "fjq: a work item waits for itself: it flushes its queue %s\n",
		 queue->name))
		return false;
	lock_map_acquire(&queue->map);
	lock_map_release(&queue->map);
	fjq_check_reclaim(queue);
	epoch = atomic_inc_return(&queue->epoch);
	t = fjq_wait_begin();
	for (unsigned int id = 0; id < queue->pool->nr_seats; id++)
		fjq_lane_flush(&queue->lanes[id], epoch);
	fjq_wait_end(t);
	return true;
}

/**
 * fjq_queue_flush() - flush_workqueue()
 * @queue: NULL for the common pool's own
 *
 * Waits for the items and jobs that were queued before this call, and for those jobs' callbacks.
 *
 * Context: Any that may sleep, but for @queue's own items, which get a warning instead.
 */
void fjq_queue_flush(struct fjq_queue *queue)
{
	queue = queue ?: fjq_pool_or_common(NULL)->queue;
	if (queue)
		__fjq_queue_flush(queue);
}
EXPORT_SYMBOL_GPL(fjq_queue_flush);

/**
 * fjq_queue_drain() - drain_workqueue()
 * @queue: NULL for the common pool's own, which other modules may keep busy for ever
 *
 * Waits until it is empty, and so for the items that its items queue too.
 *
 * Context: As fjq_queue_flush().
 */
void fjq_queue_drain(struct fjq_queue *queue)
{
	queue = queue ?: fjq_pool_or_common(NULL)->queue;
	while (queue && __fjq_queue_flush(queue) && !fjq_queue_idle(queue))
		cond_resched();
}
EXPORT_SYMBOL_GPL(fjq_queue_drain);

static bool fjq_would_wait_for_itself(const struct fjq_pool *pool, bool would)
{
	return WARN_ONCE(would, "fjq: a task of pool %s waits for that whole pool\n", pool->name);
}

/**
 * fjq_pool_flush() - wait for the jobs submitted so far, and their callbacks
 * @pool: NULL for the common pool
 *
 * This is fjq_queue_flush() of the queue that fjq_submit() uses.
 *
 * Context: Any that may sleep, but for @pool's own jobs and their callbacks.  Those
 * would wait for ever, and get a warning instead.
 */
void fjq_pool_flush(struct fjq_pool *pool)
{
	pool = fjq_pool_or_common(pool);
	if (pool->queue && !fjq_would_wait_for_itself(pool, fjq_in_queue(pool->queue)))
		__fjq_queue_flush(pool->queue);
}
EXPORT_SYMBOL_GPL(fjq_pool_flush);

/* An invoke may queue an item as it ends, and an item may invoke, so look at the inboxes twice. */
static bool fjq_pool_quiet(struct fjq_pool *pool)
{
	unsigned long accepted[2] = { };
	bool busy = false;

	for (int pass = 0; pass < 2 && !busy; pass++) {
		for (struct fjq_seat *seat = pool->seats; seat < pool->seats + pool->nr_seats; seat++) {
			raw_spin_lock_irq(&seat->lock);
			accepted[pass] += seat->inbox.accepted;
			busy |= seat->inbox.accepted != seat->inbox.ended;
			raw_spin_unlock_irq(&seat->lock);
		}
		busy |= !fjq_callers_gone(pool);
	}
	return !busy && accepted[0] == accepted[1];
}

/**
 * fjq_pool_quiesce() - wait until a pool has no item, job, callback or invoke at all
 * @pool: NULL for the common pool
 * @timeout: in jiffies, or MAX_SCHEDULE_TIMEOUT
 *
 * Unlike fjq_pool_flush(), this also waits for jobs that are submitted meanwhile,
 * such as by callbacks.  Other modules may keep the common pool busy for ever.
 *
 * Context: Any that may sleep, but for @pool's own tasks and callbacks.
 * Return: 0 if there was a moment of quiet, -ETIMEDOUT, or -EDEADLK with a warning
 * in one of those tasks.
 */
int fjq_pool_quiesce(struct fjq_pool *pool, unsigned long timeout)
{
	unsigned long start = jiffies;
	struct fjq_thread *t;
	bool quiet;

	might_sleep();
	pool = fjq_pool_or_common(pool);
	if (fjq_would_wait_for_itself(pool, fjq_working_in(pool)))
		return -EDEADLK;
	t = fjq_wait_begin();
	/* An invoke that ends wakes nobody, as that would cost it a barrier.  So poll. */
	while (!(quiet = fjq_pool_quiet(pool)) && jiffies - start < timeout)
		schedule_timeout_idle(1);
	fjq_wait_end(t);
	return quiet ? 0 : -ETIMEDOUT;
}
EXPORT_SYMBOL_GPL(fjq_pool_quiesce);

/* Of the threads that wait for room in @pool, release those whose jobs will not be accepted. */
void fjq_pool_turn_away(struct fjq_pool *pool)
{
	struct fjq_lane *lane = pool->queue->only_lane;

	if (lane) {
		raw_spin_lock_irq(&lane->seat->lock);
		fjq_lane_admit(lane, true);
		raw_spin_unlock_irq(&lane->seat->lock);
	}
}

/* Refuse all further jobs, and with @cancel, cancel those that were accepted. */
void fjq_pool_close(struct fjq_pool *pool, bool cancel)
{
	WRITE_ONCE(pool->closed, true);
	if (cancel) {
		WRITE_ONCE(pool->cancelled, true);
		fjq_raise_floors(pool);
	}
	fjq_pool_turn_away(pool);
}

/**
 * fjq_pool_shutdown() - refuse new jobs, and wait until a pool is quiet
 * @pool: a pool from fjq_pool_create()
 * @cancel: first cancel the jobs that it has accepted
 *
 * Invokes and loops that are running in @pool are not cancelled.  They are waited
 * for, unless the caller is part of one.
 *
 * Context: As fjq_pool_flush().
 */
void fjq_pool_shutdown(struct fjq_pool *pool, bool cancel)
{
	if (WARN_ONCE(!pool, "fjq: the common pool cannot be shut down\n"))
		return;
	fjq_pool_close(pool, cancel);
	fjq_pool_flush(pool);
	if (!fjq_working_in(pool))
		fjq_pool_quiesce(pool, MAX_SCHEDULE_TIMEOUT);
}
EXPORT_SYMBOL_GPL(fjq_pool_shutdown);
