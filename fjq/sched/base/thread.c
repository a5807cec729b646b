// SPDX-License-Identifier: GPL-2.0
/*
 * A struct fjq_thread's memory, and which thread owns it.
 *
 * A nested invoke or a wait is not told which fjq_thread its thread is using, and
 * task_struct has no field to keep that in.  A pool's kthread has its own as its kthread
 * data.  Other threads are in a hash table while their outermost invoke, or their loan, lasts.
 */

#include <linux/hash.h>
#include <linux/kthread.h>
#include <linux/slab.h>

#include "thread.h"

#define FJQ_OWNER_HASH_BITS	8

/* The first thread in a bucket takes no lock, which keeps an invoke cheap. */
static struct fjq_bucket {
	struct task_struct *first;	/* claimed by cmpxchg(), and given up by a release */
	struct fjq_thread *its_thread;	/* only @first touches it */
	raw_spinlock_t lock;
	struct hlist_head others;	/* @lock */
} ____cacheline_aligned_in_smp fjq_owners[] = {
	[0 ... BIT(FJQ_OWNER_HASH_BITS) - 1].lock = __RAW_SPIN_LOCK_UNLOCKED(fjq_owners.lock),
};

static struct fjq_bucket *fjq_bucket_of(const struct task_struct *owner)
{
	return &fjq_owners[hash_ptr(owner, FJQ_OWNER_HASH_BITS)];
}

/* Make one without a ring, whose every published task spills. */
void fjq_thread_init(struct fjq_thread *t, struct fjq_pool *pool, enum fjq_kind kind)
{
	memset(t, 0, sizeof(*t));
	fjq_ring_init(&t->ring, NULL, 0);
	t->pool = pool;
	t->id = pool->nr_workers;
	t->kind = kind;
	t->w.floor = FJQ_FLOOR_RAISED;
	atomic_set(&t->w.doorbell, FJQ_BELL_THIEF | (pool->debug ? FJQ_BELL_DEBUG : 0));
	raw_spin_lock_init(&t->join_lock);
	rcuwait_init(&t->wait);
	INIT_LIST_HEAD(&t->turn_node);
}

/* Make one with a ring, and give it the pool's next id.  The caller has the pool's mutex. */
struct fjq_thread *fjq_thread_add(struct fjq_pool *pool, enum fjq_kind kind, int node)
{
	unsigned long capacity = kind == FJQ_WORKER ? FJQ_WORKER_RING : FJQ_SMALL_RING;
	struct fjq_task **slots = kvmalloc_node(capacity * sizeof(*slots), fjq_pool_gfp(pool), node);
	struct fjq_kthread *k = kmalloc_node(sizeof(*k), fjq_pool_gfp(pool), node);
	unsigned int id = pool->nr_ids;

	if (!k || !slots || id == fjq_max_ids(pool)) {
		kvfree(slots);
		kfree(k);
		return NULL;
	}
	fjq_thread_init(&k->t, pool, kind);
	fjq_ring_init(&k->t.ring, slots, capacity);
	k->t.id = id;
	k->t.next_victim = id;
	pool->threads[id] = &k->t;
	/* Pairs with the acquire in fjq_nr_ids(). */
	fjq_store_release(&pool->nr_ids, id + 1);
	return &k->t;
}

void fjq_thread_free(struct fjq_thread *t)
{
	kvfree(t->ring.slots);
	kfree(container_of(t, struct fjq_kthread, t));
}

static bool fjq_is_borrowed(const struct fjq_thread *t)
{
	return t->kind == FJQ_CALLER || t->kind == FJQ_LENT;
}

static void fjq_owner_add(struct fjq_thread *t, struct task_struct *owner)
{
	struct fjq_bucket *bucket = fjq_bucket_of(owner);

	/* Pairs with the release in fjq_owner_remove(). */
	if (likely(!cmpxchg(&bucket->first, NULL, owner))) {
		bucket->its_thread = t;
		return;
	}
	raw_spin_lock(&bucket->lock);
	hlist_add_head(&t->owner_node, &bucket->others);
	raw_spin_unlock(&bucket->lock);
}

static void fjq_owner_remove(struct fjq_thread *t, struct task_struct *owner)
{
	struct fjq_bucket *bucket = fjq_bucket_of(owner);

	if (likely(READ_ONCE(bucket->first) == owner)) {
		/* Pairs with the cmpxchg() in fjq_owner_add(). */
		fjq_store_release(&bucket->first, NULL);
		return;
	}
	raw_spin_lock(&bucket->lock);
	hlist_del(&t->owner_node);
	raw_spin_unlock(&bucket->lock);
}

/* The current thread has put itself in @t->owner.  @outer is what it was using, or NULL. */
void fjq_thread_attach(struct fjq_thread *t, struct fjq_thread *outer)
{
	struct task_struct *owner = READ_ONCE(t->owner);

	t->info = task_thread_info(owner);
	t->stack_floor = (unsigned long)end_of_stack(owner) + FJQ_STACK_RESERVE + FJQ_STACK_SLACK;
	WRITE_ONCE(t->pid, owner->pid);
	t->outer = outer;
	t->outermost = outer ? outer->outermost : t;
	t->outermost->innermost = t;
	if (outer)
		WRITE_ONCE(outer->nested, true);
	else if (fjq_is_borrowed(t))
		fjq_owner_add(t, owner);
}

/* After this another thread may claim @t, or its pool be freed. */
void fjq_thread_detach(struct fjq_thread *t)
{
	t->outermost->innermost = t->outer;
	if (t->outer) {
		WRITE_ONCE(t->outer->nested, false);
		WRITE_ONCE(t->outer->polls, t->outer->polls + 1);
	} else if (fjq_is_borrowed(t)) {
		fjq_owner_remove(t, READ_ONCE(t->owner));
	}
	/* Pairs with the cmpxchg() in fjq_caller_claim(), and with fjq_owner_cpu(). */
	fjq_store_release(&t->owner, NULL);
}

/* Every kthread of every pool starts here, which is how fjq_current_thread() knows it. */
int fjq_kthread_main(void *arg)
{
	struct fjq_kthread *k = arg;

	WRITE_ONCE(k->t.owner, current);
	fjq_thread_attach(&k->t, NULL);
	k->main(&k->t);
	fjq_thread_detach(&k->t);
	return 0;
}

/* The fjq_thread that the current thread is using, or NULL.  Not for interrupts. */
struct fjq_thread *fjq_current_thread(void)
{
	struct task_struct *self = current;
	struct fjq_bucket *bucket = fjq_bucket_of(self);
	struct fjq_thread *t;

	if (self->flags & PF_KTHREAD && kthread_func(self) == fjq_kthread_main)
		return ((struct fjq_kthread *)kthread_data(self))->t.innermost;
	/* Only this thread adds itself, so it cannot miss itself without the lock. */
	if (READ_ONCE(bucket->first) == self)
		return bucket->its_thread->innermost;
	if (hlist_empty(&bucket->others))
		return NULL;

	raw_spin_lock(&bucket->lock);
	hlist_for_each_entry(t, &bucket->others, owner_node) {
		if (READ_ONCE(t->owner) == self)
			break;
	}
	raw_spin_unlock(&bucket->lock);
	return t ? t->innermost : NULL;
}

/**
 * fjq_pool_of() - the pool that a task runs in
 * @w: the worker that the task was given
 *
 * Return: The pool, to pass to a nested loop or sort.
 */
struct fjq_pool *fjq_pool_of(struct fjq_worker *w)
{
	return fjq_thread_of(w)->pool;
}
EXPORT_SYMBOL_GPL(fjq_pool_of);
