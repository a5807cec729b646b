// SPDX-License-Identifier: GPL-2.0
/*
 * Freezable queues.  The kernel freezes its workqueues and its freezable kthreads together, and
 * tells a module of neither.  So one freezable kthread stands for all such queues: when it is
 * asked to freeze, it stops them, waits for their running items, and only then freezes.
 */

#include <linux/freezer.h>
#include <linux/kthread.h>

#include "queues.h"

static struct task_struct *fjq_freezer;		/* these two: fjq_pools_mutex */
static bool fjq_frozen;

/*
 * Returns true if an item is running or may yet start.  As on a workqueue, those that were queued
 * within the limit before the freeze do run, since a flush of one must not wait for the thaw.
 */
static bool fjq_queue_set_frozen(struct fjq_queue *queue, bool frozen)
{
	bool begins = frozen && !queue->frozen, busy = false;

	WRITE_ONCE(queue->frozen, frozen);
	for (unsigned int id = 0; id < queue->pool->nr_seats; id++) {
		struct fjq_lane *lane = &queue->lanes[id];

		raw_spin_lock_irq(&lane->seat->lock);
		if (begins)
			lane->before_freeze = min(lane->nr_queued, queue->lane_limit -
						  min(lane->nr_active, queue->lane_limit));
		fjq_lane_update(lane);
		busy |= lane->nr_active || lane->before_freeze;
		if (!list_empty(&lane->node))
			fjq_tick_request(queue->pool, id);
		raw_spin_unlock_irq(&lane->seat->lock);
	}
	return busy;
}

static bool fjq_set_frozen(bool frozen)
{
	struct fjq_queue *queue;
	struct fjq_pool *pool;
	bool busy = false;

	mutex_lock(&fjq_pools_mutex);
	fjq_frozen = frozen;
	list_for_each_entry(pool, &fjq_pools, node) {
		list_for_each_entry(queue, &pool->queues, node)
			busy |= queue->flags & FJQ_QUEUE_FREEZABLE && fjq_queue_set_frozen(queue, frozen);
	}
	mutex_unlock(&fjq_pools_mutex);
	return busy;
}

static int fjq_freezer_main(void *ready)
{
	/* Not set_freezable(), which could freeze this thread before it has stopped the queues. */
	current->flags &= ~PF_NOFREEZE;
	complete(ready);
	while (!kthread_should_stop()) {
		set_current_state(TASK_INTERRUPTIBLE);
		if (!freezing(current) && !kthread_should_stop())
			schedule();
		__set_current_state(TASK_RUNNING);
		if (!freezing(current))
			continue;
		/* The kernel gives up on a suspend if that takes too long. */
		while (fjq_set_frozen(true) && freezing(current))
			schedule_timeout_idle(1);
		kthread_freezable_should_stop(NULL);
		fjq_set_frozen(false);
	}
	return 0;
}

/* @queue is freezable, and is about to go on its pool's list. */
int fjq_freezer_add(struct fjq_queue *queue)
{
	DECLARE_COMPLETION_ONSTACK(ready);
	struct task_struct *task;

	lockdep_assert_held(&fjq_pools_mutex);
	queue->frozen = fjq_frozen;
	if (fjq_freezer)
		return 0;
	task = kthread_run(fjq_freezer_main, &ready, "fjq-freezer");
	if (IS_ERR(task))
		return PTR_ERR(task);
	wait_for_completion(&ready);
	fjq_freezer = task;
	return 0;
}

void fjq_freezer_exit(void)
{
	if (fjq_freezer)
		kthread_stop(fjq_freezer);
}
