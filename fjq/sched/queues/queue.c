// SPDX-License-Identifier: GPL-2.0
/* A queue's memory, and what is counted in it.  pool/queues.c has the calls that make one. */

#include <linux/slab.h>

#include "queues.h"

/* Returns the queue, which no list has yet, or an ERR_PTR(). */
struct fjq_queue *fjq_queue_alloc(const char *name, struct fjq_pool *pool, unsigned int flags,
				  unsigned int max_active, gfp_t gfp)
{
	struct fjq_queue *queue = kvzalloc(struct_size(queue, lanes, pool->nr_seats), gfp);
	int err = 0;

	if (!queue)
		return ERR_PTR(-ENOMEM);
	strscpy(queue->name, name, sizeof(queue->name));
	queue->pool = pool;
	queue->flags = flags;
	queue->max_active = max_active;
	queue->lane_limit = max_active ?: max(FJQ_DEFAULT_ACTIVE, 2 * pool->nr_workers);
	/* One lane has the count that a limit needs, and keeps an ordered queue's order. */
	if (max_active || pool->max_queued)
		queue->only_lane = &queue->lanes[fjq_local_seat(pool)->id];
	INIT_LIST_HEAD(&queue->submitters);
	INIT_WORK(&queue->rescue, fjq_queue_rescue);
	for (unsigned int id = 0; id < pool->nr_seats; id++) {
		struct fjq_lane *lane = &queue->lanes[id];

		lane->queue = queue;
		lane->seat = &pool->seats[id];
		lane->cost_ns = FJQ_WORTH_WAKING_NS;
		lane->pace.nr_long = &queue->nr_long;
		INIT_LIST_HEAD(&lane->node);
		INIT_LIST_HEAD(&lane->items);
		INIT_LIST_HEAD(&lane->awaited);
		INIT_LIST_HEAD(&lane->running);
		INIT_LIST_HEAD(&lane->flushers);
	}
#ifdef CONFIG_LOCKDEP
	lockdep_register_key(&queue->key);
	lockdep_init_map(&queue->map, "(fjq_queue)", &queue->key, 0);
#endif

	/* Each has a rescuer of its own, or the queues of stacked devices would deadlock. */
	if (flags & FJQ_QUEUE_RECLAIM) {
		queue->rescuer = alloc_ordered_workqueue("fjq-%s", WQ_MEM_RECLAIM | WQ_HIGHPRI, name);
		err = queue->rescuer ? 0 : -ENOMEM;
	}
	if (!err && flags & FJQ_QUEUE_FREEZABLE)
		err = fjq_freezer_add(queue);
	if (!err)
		return queue;
	queue->flags &= ~FJQ_QUEUE_FREEZABLE;
	fjq_queue_free(queue);
	return ERR_PTR(err);
}

/* It is idle. */
void fjq_queue_free(struct fjq_queue *queue)
{
	if (queue->flags & FJQ_QUEUE_FREEZABLE)
		fjq_freezer_remove(queue);
	if (queue->rescuer)
		destroy_workqueue(queue->rescuer);
#ifdef CONFIG_LOCKDEP
	lockdep_unregister_key(&queue->key);
#endif
	/* See fjq_work_lock(). */
	kvfree_rcu(queue, rcu);
}

/* For people to read: the lanes are not counted at one moment. */
void fjq_queue_count(const struct fjq_queue *queue, unsigned int *queued, unsigned int *active)
{
	*queued = 0;
	*active = 0;
	for (unsigned int id = 0; id < queue->pool->nr_seats; id++) {
		*queued += READ_ONCE(queue->lanes[id].nr_queued);
		*active += READ_ONCE(queue->lanes[id].nr_active);
	}
}

/*
 * Was there a moment with no item at all?  An item may queue another on a lane that has been
 * looked at already, so look at each twice, and see that none has accepted one between.
 */
bool fjq_queue_idle(struct fjq_queue *queue)
{
	unsigned int accepted[2] = { }, busy = 0;

	for (int pass = 0; pass < 2 && !busy; pass++) {
		for (unsigned int id = 0; id < queue->pool->nr_seats; id++) {
			struct fjq_lane *lane = &queue->lanes[id];

			raw_spin_lock_irq(&lane->seat->lock);
			accepted[pass] += lane->accepted;
			busy |= lane->nr_queued | lane->nr_active;
			raw_spin_unlock_irq(&lane->seat->lock);
		}
	}
	return !busy && accepted[0] == accepted[1];
}

/* Is this thread running an item of @queue, or a task that such an item waits for? */
bool fjq_in_queue(const struct fjq_queue *queue)
{
	for (struct fjq_thread *t = fjq_current_thread(); t; t = t->outer) {
		if (t->scope && t->scope->run && t->scope->run->lane->queue == queue)
			return true;
	}
	return false;
}
