/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_RING_H
#define _FJQ_RING_H

#include <linux/cache.h>
#include <linux/fjq/inline.h>
#include <linux/spinlock.h>

/* The slots hold the tasks at indices [base, top).  See ring.c. */
struct fjq_ring {
	unsigned long top ____cacheline_aligned_in_smp;	/* the owner writes, thieves read */
	struct fjq_task **slots;	/* likewise */
	unsigned long capacity;		/* constant */

	unsigned long base ____cacheline_aligned_in_smp;	/* cmpxchg() only */
	raw_spinlock_t lock;
	struct list_head spill;		/* @lock; oldest first */
	unsigned long spilled;		/* the tasks in @spill; written under @lock */
};

/* For the owner alone. */
void fjq_ring_init(struct fjq_ring *ring, struct fjq_task **slots, unsigned long capacity);
void fjq_ring_spill(struct fjq_ring *ring, struct fjq_task *task);
bool fjq_ring_settle(struct fjq_ring *ring, unsigned long index, unsigned long top);
bool fjq_ring_unpush(struct fjq_ring *ring, struct fjq_task *task);
bool fjq_ring_remove(struct fjq_ring *ring, struct fjq_task *task);
struct fjq_task *fjq_ring_pop_spilled(struct fjq_ring *ring);

/* For anyone. */
struct fjq_task *fjq_ring_steal(struct fjq_ring *ring, bool (*wanted)(const void *arg),
				const void *arg);

static inline bool fjq_index_before(unsigned long a, unsigned long b)
{
	return (long)(a - b) < 0;
}

static inline struct fjq_task **fjq_ring_slot(const struct fjq_ring *ring, unsigned long index)
{
	return &ring->slots[index & (ring->capacity - 1)];
}

/* For the owner alone.  Returns false if the task had to spill. */
static inline bool fjq_ring_push(struct fjq_ring *ring, struct fjq_task *task)
{
	/* REUSE: pairs with the cmpxchg() in fjq_ring_steal(). */
	unsigned long base = fjq_load_acquire(&ring->base), top = ring->top;

	if (unlikely(top - base >= ring->capacity || READ_ONCE(ring->spilled))) {
		fjq_ring_spill(ring, task);
		return false;
	}
	task->index = top;
	WRITE_ONCE(*fjq_ring_slot(ring, top), task);
	/* PUBLISH: pairs with the acquire of top in fjq_ring_steal(). */
	fjq_store_release(&ring->top, top + 1);
	return true;
}

/* The number of tasks in the slots.  Only a hint, but for the owner's zero. */
static inline unsigned long fjq_ring_depth(const struct fjq_ring *ring)
{
	unsigned long base = READ_ONCE(ring->base), top = READ_ONCE(ring->top);

	return fjq_index_before(base, top) ? top - base : 0;
}

static inline bool fjq_ring_empty(const struct fjq_ring *ring)
{
	return !fjq_ring_depth(ring) && !READ_ONCE(ring->spilled);
}

/*
 * Hide the indices from @index up from thieves.  If this returns false they may
 * have come that far, and fjq_ring_settle() must follow.
 */
static inline bool fjq_ring_fence_off(struct fjq_ring *ring, unsigned long index)
{
	/* TAKE: a full barrier, which pairs with the one in fjq_ring_steal(). */
	xchg(&ring->top, index);
	fjq_race_window();
	return fjq_index_before(READ_ONCE(ring->base), index);
}

/* Take the task in the newest slot, unless a thief has. */
static inline bool fjq_ring_take_top(struct fjq_ring *ring)
{
	unsigned long index = ring->top - 1;

	return likely(fjq_ring_fence_off(ring, index)) || fjq_ring_settle(ring, index, index + 1);
}

/* For the owner alone: take the newest task.  NULL means that the ring is empty. */
static inline struct fjq_task *fjq_ring_pop(struct fjq_ring *ring)
{
	struct fjq_task *task = unlikely(READ_ONCE(ring->spilled)) ? fjq_ring_pop_spilled(ring) : NULL;

	if (task || !fjq_ring_depth(ring))
		return task;
	task = *fjq_ring_slot(ring, ring->top - 1);
	return fjq_ring_take_top(ring) ? task : NULL;
}

#endif /* _FJQ_RING_H */
