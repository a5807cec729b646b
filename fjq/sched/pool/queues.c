// SPDX-License-Identifier: GPL-2.0
/* Making and destroying queues. */

#include "../watch/watch.h"
#include "main.h"

#define FJQ_QUEUE_FLAGS	(FJQ_QUEUE_RECLAIM | FJQ_QUEUE_FREEZABLE | FJQ_QUEUE_HIGHPRI)

static DEFINE_MUTEX(fjq_highpri_mutex);
static struct fjq_pool *fjq_highpri_pool;	/* fjq_highpri_mutex; made when first needed */

static struct fjq_pool *fjq_highpri_get(void)
{
	struct fjq_pool *pool;

	mutex_lock(&fjq_highpri_mutex);
	pool = fjq_highpri_pool ?:
	       fjq_pool_create("highpri", &(struct fjq_pool_attrs){ .nice = MIN_NICE });
	if (!IS_ERR(pool))
		fjq_highpri_pool = pool;
	mutex_unlock(&fjq_highpri_mutex);
	return pool;
}

void fjq_highpri_exit(void)
{
	fjq_pool_destroy(fjq_highpri_pool);
}

/* Queues may share a name.  The later ones are NAME@2, and so on. */
static void fjq_queue_name_uniquely(struct fjq_queue *queue)
{
	size_t len = strlen(queue->name);
	unsigned int last = 0, number;
	struct fjq_queue *other;

	list_for_each_entry(other, &queue->pool->queues, node) {
		if (strncmp(other->name, queue->name, len))
			continue;
		if (!other->name[len])
			last = max(last, 1U);
		else if (other->name[len] == '@' && !kstrtouint(other->name + len + 1, 10, &number))
			last = max(last, number);
	}
	if (last)
		snprintf(queue->name + len, sizeof(queue->name) - len, "@%u", last + 1);
}

/**
 * fjq_queue_create() - alloc_workqueue()
 * @name: as for a pool; other queues may have it too
 * @pool: whose threads run its items; NULL for the common pool
 * @flags: FJQ_QUEUE_RECLAIM, FJQ_QUEUE_FREEZABLE and FJQ_QUEUE_HIGHPRI, or 0
 * @max_active: The most items that have started and not ended, over all CPUs.  1 makes the queue
 *	ordered.  0 allows 256 or more from each CPU, and is the quickest.  Above FJQ_MAX_ACTIVE it
 *	is lowered to that, with a warning.
 *
 * Context: Any that may sleep.
 * Return: The queue, or ERR_PTR() of -EINVAL (the log says why), -ENOMEM, or -ENODEV if fjq is
 * built in and has not started.
 */
struct fjq_queue *fjq_queue_create(const char *name, struct fjq_pool *pool, unsigned int flags,
				   unsigned int max_active)
{
	const char *problem = NULL;
	struct fjq_queue *queue;
	int err;

	if (!fjq_name_valid(name))
		problem = "its name must be 1 to 31 letters, digits and _-.:";
	else if (flags & ~FJQ_QUEUE_FLAGS)
		problem = "it has an unknown flag";
	else if (flags & FJQ_QUEUE_HIGHPRI && pool)
		problem = "FJQ_QUEUE_HIGHPRI chooses the pool, so that must be NULL";
	if (problem) {
		pr_err_ratelimited("cannot create a queue: %s\n", problem);
		return ERR_PTR(-EINVAL);
	}
	if (WARN(max_active > FJQ_MAX_ACTIVE, "fjq: max_active %d of queue %s is not from 0 to %d\n",
		 max_active, name, FJQ_MAX_ACTIVE))
		max_active = FJQ_MAX_ACTIVE;
	pool = flags & FJQ_QUEUE_HIGHPRI ? fjq_highpri_get() : fjq_pool_or_common(pool);
	if (IS_ERR(pool))
		return ERR_CAST(pool);
	if (!pool->queue)
		return ERR_PTR(-ENODEV);
	queue = fjq_queue_alloc(name, pool, flags, max_active, GFP_KERNEL);
	if (IS_ERR(queue))
		return queue;

	mutex_lock(&fjq_pools_mutex);
	fjq_queue_name_uniquely(queue);
	err = fjq_sysfs_add_queue(queue);
	if (!err)
		list_add_tail(&queue->node, &pool->queues);
	mutex_unlock(&fjq_pools_mutex);
	if (!err)
		return queue;
	fjq_queue_free(queue);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(fjq_queue_create);

/**
 * fjq_queue_destroy() - destroy_workqueue()
 * @queue: from fjq_queue_create(); NULL and error pointers are ignored
 *
 * It is drained first.  Meanwhile only its own items may queue on it.  Cancel its delayed items
 * before this, and call it before destroying its pool.
 *
 * Context: As fjq_queue_flush().
 */
void fjq_queue_destroy(struct fjq_queue *queue)
{
	/* A leak is better than freeing the queue under the calling item. */
	if (IS_ERR_OR_NULL(queue) ||
	    WARN(fjq_in_queue(queue), "fjq: a work item waits for itself: it destroys its queue %s\n",
		 queue->name))
		return;
	WRITE_ONCE(queue->dying, true);
	fjq_queue_drain(queue);
	mutex_lock(&fjq_pools_mutex);
	list_del(&queue->node);
	fjq_sysfs_remove_queue(queue);
	mutex_unlock(&fjq_pools_mutex);
	fjq_queue_free(queue);
}
EXPORT_SYMBOL_GPL(fjq_queue_destroy);
