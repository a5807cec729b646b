// SPDX-License-Identifier: GPL-2.0
/*
 * Freezable queues.  The kernel freezes its workqueues and its freezable kthreads together, and
 * tells a module of neither.  So one freezable kthread stands for all such queues: when it is
 * asked to freeze, it stops them, waits for their running items, and only then freezes.
 */

#include <linux/freezer.h>
#include <linux/kthread.h>

#include "queues.h"

/* Not fjq_pools_mutex, whose holder may allocate, and so wait for an item that waits for the thaw. */
static DEFINE_MUTEX(fjq_freezer_mutex);
static LIST_HEAD(fjq_freezable);		/* these three: fjq_freezer_mutex */
static struct task_struct *fjq_freezer;
static bool fjq_frozen;

/* Returns true if an item is running or may yet start. */
static bool fjq_queue_set_frozen(struct fjq_queue *queue, bool frozen)
{
	bool begins = frozen && !queue->frozen, busy = false;

	WRITE_ONCE(queue->frozen, frozen);
	for (unsigned int id = 0; id < queue->pool->nr_seats; id++) {
		struct fjq_lane *lane = &queue->lanes[id];

		raw_spin_lock_irq(&lane->seat->lock);
		if (begins)
			fjq_lane_freeze(lane);
		fjq_lane_update(lane);
		busy |= lane->nr_active || lane->nr_early;
		if (!list_empty(&lane->node))
			fjq_tick_request(queue->pool, id);
		raw_spin_unlock_irq(&lane->seat->lock);
	}
	return busy;
}

static bool fjq_set_frozen(bool frozen)
{
	struct fjq_queue *queue;
	bool busy = false;

	mutex_lock(&fjq_freezer_mutex);
	fjq_frozen = frozen;
	list_for_each_entry(queue, &fjq_freezable, freezer_node)
		busy |= fjq_queue_set_frozen(queue, frozen);
	mutex_unlock(&fjq_freezer_mutex);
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

int fjq_freezer_add(struct fjq_queue *queue)
{
	DECLARE_COMPLETION_ONSTACK(ready);
	struct task_struct *task;

	mutex_lock(&fjq_freezer_mutex);
	task = fjq_freezer ?: kthread_run(fjq_freezer_main, &ready, "fjq-freezer");
	if (!IS_ERR(task)) {
		if (!fjq_freezer)
			wait_for_completion(&ready);
		fjq_freezer = task;
		queue->frozen = fjq_frozen;
		list_add(&queue->freezer_node, &fjq_freezable);
	}
	mutex_unlock(&fjq_freezer_mutex);
	return PTR_ERR_OR_ZERO(task);
}

void fjq_freezer_remove(struct fjq_queue *queue)
{
	mutex_lock(&fjq_freezer_mutex);
	list_del(&queue->freezer_node);
	mutex_unlock(&fjq_freezer_mutex);
}

void fjq_freezer_exit(void)
{
	if (fjq_freezer)
		kthread_stop(fjq_freezer);
}
