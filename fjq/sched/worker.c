// SPDX-License-Identifier: GPL-2.0
/* A worker's memory, and which thread owns it. */

#include <linux/bitmap.h>
#include <linux/hash.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>

#include "deque.h"
#include "wake.h"
#include "worker.h"

#define FJQ_OWNER_HASH_BITS	8

/*
 * Every attached worker, by thread, the most recently attached first.  A nested
 * invoke is not told its worker, and task_struct has no field to keep it in.
 */
static struct fjq_bucket {
	raw_spinlock_t lock;
	struct hlist_head workers;
} ____cacheline_aligned_in_smp fjq_owners[1 << FJQ_OWNER_HASH_BITS];

static struct fjq_bucket *fjq_bucket_of(const struct task_struct *thread)
{
	return &fjq_owners[hash_ptr(thread, FJQ_OWNER_HASH_BITS)];
}

void fjq_owners_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(fjq_owners); i++)
		raw_spin_lock_init(&fjq_owners[i].lock);
}

/* Make a worker without a ring, whose every fork spills. */
void fjq_worker_init(struct fjq_worker *w, struct fjq_pool *pool, unsigned int id)
{
	static struct fjq_task *no_ring;

	memset(w, 0, sizeof(*w));
	fjq_deque_init(&w->deque, &no_ring, 0);
	w->pool = pool;
	w->id = id;
	w->next_victim = id;
	atomic_set(&w->doorbell, pool->attrs.debug ? FJQ_BELL_DEBUG : 0);
	raw_spin_lock_init(&w->join_lock);
	rcuwait_init(&w->wait);
}

struct fjq_worker *fjq_worker_alloc(struct fjq_pool *pool, unsigned int id,
				    unsigned long capacity, int node)
{
	struct fjq_thread *t = kzalloc_node(sizeof(*t), GFP_KERNEL, node);
	struct fjq_task **ring = kvzalloc_node(capacity * sizeof(*ring), GFP_KERNEL, node);
	unsigned long *watchers = bitmap_zalloc_node(fjq_max_ids(pool), GFP_KERNEL, node);

	if (!t || !ring || !watchers) {
		bitmap_free(watchers);
		kvfree(ring);
		kfree(t);
		return NULL;
	}
	fjq_worker_init(&t->w, pool, id);
	fjq_deque_init(&t->w.deque, ring, capacity);
	t->w.watchers = watchers;
	return &t->w;
}

void fjq_worker_free(struct fjq_worker *w)
{
	if (!w)
		return;
	bitmap_free(w->watchers);
	kvfree(w->deque.ring);
	kfree(fjq_thread_of(w));
}

/* Make the current thread the owner of @w. */
void fjq_worker_attach(struct fjq_worker *w)
{
	struct task_struct *thread = current;
	struct fjq_bucket *bucket = fjq_bucket_of(thread);

	w->info = task_thread_info(thread);
	w->stack_floor = (unsigned long)end_of_stack(thread) + FJQ_STACK_RESERVE + FJQ_STACK_SLACK;
	w->inline_floor = w->pool->attrs.debug ? ULONG_MAX : w->stack_floor;
	WRITE_ONCE(w->thread, thread);

	raw_spin_lock(&bucket->lock);
	hlist_add_head(&w->thread_node, &bucket->workers);
	raw_spin_unlock(&bucket->lock);
}

void fjq_worker_detach(struct fjq_worker *w)
{
	struct fjq_bucket *bucket = fjq_bucket_of(w->thread);

	raw_spin_lock(&bucket->lock);
	hlist_del(&w->thread_node);
	raw_spin_unlock(&bucket->lock);
	WRITE_ONCE(w->thread, NULL);
}

/* The worker that the current thread is using, or NULL.  Not for interrupts. */
struct fjq_worker *fjq_current_worker(void)
{
	struct task_struct *thread = current;
	struct fjq_bucket *bucket = fjq_bucket_of(thread);
	struct fjq_worker *w;

	/* Only this thread adds its entries, so it cannot miss one here. */
	if (hlist_empty(&bucket->workers))
		return NULL;

	raw_spin_lock(&bucket->lock);
	hlist_for_each_entry(w, &bucket->workers, thread_node) {
		if (w->thread == thread)
			break;
	}
	raw_spin_unlock(&bucket->lock);
	return w;
}

/*
 * A pool's thread is about to run tasks.  Sleepers passed it over while it was
 * inactive, so it sets its own doorbell.
 */
void fjq_worker_activate(struct fjq_worker *w)
{
	set_bit(w->id, w->pool->active);
	fjq_doorbell_set(w, FJQ_BELL_IDLE);
}

/* Its deque is empty. */
void fjq_worker_deactivate(struct fjq_worker *w)
{
	clear_bit(w->id, w->pool->active);
}

/**
 * fjq_pool_of() - the pool that a task runs in
 * @w: the worker that the task was given
 *
 * Return: The pool, to pass to a nested loop or sort.
 */
struct fjq_pool *fjq_pool_of(struct fjq_worker *w)
{
	return w->pool;
}
EXPORT_SYMBOL_GPL(fjq_pool_of);
