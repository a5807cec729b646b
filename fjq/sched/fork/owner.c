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

#include "fork.h"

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
static void fjq_thread_init(struct fjq_thread *t, struct fjq_pool *pool, enum fjq_kind kind)
{
	memset(t, 0, sizeof(*t));
	fjq_ring_init(&t->ring, NULL, 0);
	t->pool = pool;
	t->kind = kind;
	t->w.floor = FJQ_FLOOR_RAISED;
	atomic_set(&t->w.doorbell, FJQ_BELL_THIEF | (pool->debug ? FJQ_BELL_DEBUG : 0));
	raw_spin_lock_init(&t->join_lock);
	rcuwait_init(&t->wait);
	t->shift = &t->own_shift;
	INIT_LIST_HEAD(&t->own_shift.node);
}

/* Make one with a ring, and give it the pool's next id.  The caller has the pool's mutex. */
struct fjq_thread *fjq_thread_add(struct fjq_pool *pool, enum fjq_kind kind, int node)
{
	unsigned long capacity = kind == FJQ_WORKER && !pool->lent ? FJQ_WORKER_RING : FJQ_SMALL_RING;
	struct fjq_task **slots = kvmalloc_node(capacity * sizeof(*slots), fjq_pool_gfp(pool), node);
	struct fjq_thread *t = kmalloc_node(sizeof(*t), fjq_pool_gfp(pool), node);
	unsigned int id = pool->nr_ids;

	if (!t || !slots || id == pool->max_ids) {
		kvfree(slots);
		kfree(t);
		return NULL;
	}
	fjq_thread_init(t, pool, kind);
	fjq_ring_init(&t->ring, slots, capacity);
	t->id = id;
	t->next_victim = id;
	pool->threads[id] = t;
	/* Pairs with the acquire in fjq_nr_ids(). */
	fjq_store_release(&pool->nr_ids, id + 1);
	return t;
}

void fjq_thread_free(struct fjq_thread *t)
{
	kvfree(t->ring.slots);
	kfree(t);
}

static bool fjq_is_borrowed(const struct fjq_thread *t)
{
	return t->kind == FJQ_CALLER || t->pool->lent;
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

	t->stack_floor = (unsigned long)end_of_stack(owner) + FJQ_STACK_RESERVE + FJQ_STACK_SLACK;
	WRITE_ONCE(t->watched.pid, owner->pid);
	t->outer = outer;
	t->charge = outer ? outer->charge : NULL;
	fjq_outermost(t)->innermost = t;
	if (outer) {
		WRITE_ONCE(outer->watched.waits, true);
		WRITE_ONCE(t->chain, outer->chain);
		/* Other threads follow t->shift, so it must not lead to a lone caller's stack. */
		if (!fjq_shift_thread(outer->shift)->alone)
			WRITE_ONCE(t->shift, outer->shift);
	} else if (fjq_is_borrowed(t)) {
		fjq_owner_add(t, owner);
	}
}

/* After this another thread may claim @t, or its pool be freed. */
void fjq_thread_detach(struct fjq_thread *t)
{
	fjq_outermost(t)->innermost = t->outer;
	if (t->outer) {
		WRITE_ONCE(t->outer->watched.waits, false);
		WRITE_ONCE(t->outer->watched.polls, t->outer->watched.polls + 1);
		WRITE_ONCE(t->chain, (struct fjq_chain){ });
		WRITE_ONCE(t->shift, &t->own_shift);
	} else if (fjq_is_borrowed(t)) {
		fjq_owner_remove(t, READ_ONCE(t->owner));
	}
	/* Pairs with the cmpxchg() in fjq_caller_claim(), and with fjq_owner_cpu(). */
	fjq_store_release(&t->owner, NULL);
}

/* Every kthread of every pool starts here, which is how fjq_current_thread() knows it. */
int fjq_kthread_main(void *arg)
{
	struct fjq_thread *t = arg;

	WRITE_ONCE(t->owner, current);
	fjq_thread_attach(t, NULL);
	t->pool->thread_main(t);
	fjq_thread_detach(t);
	return 0;
}

/* The fjq_thread that the current thread is using, or NULL.  Not for interrupts. */
struct fjq_thread *fjq_current_thread(void)
{
	struct task_struct *self = current;
	struct fjq_bucket *bucket = fjq_bucket_of(self);
	struct fjq_thread *t;

	if (self->flags & PF_KTHREAD && kthread_func(self) == fjq_kthread_main)
		return ((struct fjq_thread *)kthread_data(self))->innermost;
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

/*
 * Borrow one of the pool's deques for callers, as one on the stack could vanish under a thief.
 * @outer is the current fjq_thread, or NULL.  Returns NULL if the caller must work alone.
 */
struct fjq_thread *fjq_caller_claim(struct fjq_pool *pool, struct fjq_thread *outer)
{
	struct task_struct *self = current;
	unsigned int slot = 2 * raw_smp_processor_id();

	/* While its owner works in another deque, @outer's polls will not answer a thief. */
	if (outer)
		fjq_publish(outer);
	/* Helpers would not share this thread's right to the memory reserves. */
	if (unlikely(self->flags & PF_MEMALLOC))
		return NULL;
	for (unsigned int tried = 0; tried < pool->nr_callers; tried++, slot++) {
		struct fjq_thread *t;

		if (unlikely(slot >= pool->nr_callers))
			slot %= pool->nr_callers;
		t = pool->threads[pool->nr_workers + slot];
		/* Pairs with the release in fjq_thread_detach(). */
		if (!READ_ONCE(t->owner) && !cmpxchg(&t->owner, NULL, self)) {
			fjq_thread_attach(t, outer);
			return t;
		}
	}
	return NULL;
}

void fjq_caller_release(struct fjq_thread *t)
{
	if (t->active)
		fjq_deactivate(t);
	fjq_thread_detach(t);
}

/* Call @fn with a deque that no thief knows of.  @outer is the current one, or NULL. */
noinline_for_stack int fjq_alone(struct fjq_pool *pool, struct fjq_thread *outer,
				 int (*fn)(struct fjq_thread *t, void *arg), void *arg)
{
	struct fjq_thread t;
	int status;

	atomic_inc(&pool->nr_lone);
	fjq_thread_init(&t, pool, FJQ_CALLER);
	t.alone = true;
	t.owner = current;
	fjq_thread_attach(&t, outer);
	status = fn(&t, arg);
	fjq_caller_release(&t);
	/* Pairs with the acquire in fjq_callers_gone(). */
	atomic_dec_return_release(&pool->nr_lone);
	return status;
}

/* Is no outside caller running an invoke in @pool? */
bool fjq_callers_gone(struct fjq_pool *pool)
{
	for (unsigned int slot = 0; slot < pool->nr_callers; slot++) {
		/* Pairs with the release in fjq_thread_detach(). */
		if (fjq_load_acquire(&pool->threads[pool->nr_workers + slot]->owner))
			return false;
	}
	/* Pairs with the release in fjq_alone(). */
	return !atomic_read_acquire(&pool->nr_lone);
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

/*
 * For memory that an algorithm can do without.  On a program's threads it is charged to the
 * program, and a task that reclaim may be waiting for does not wait for reclaim.
 */
gfp_t fjq_gfp(struct fjq_worker *w)
{
	return fjq_thread_of(w)->scope->for_reclaim ? GFP_NOWAIT : fjq_pool_gfp(fjq_pool_of(w));
}
