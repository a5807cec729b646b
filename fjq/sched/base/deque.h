/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_DEQUE_H
#define _FJQ_DEQUE_H

#include "thread.h"

/* For the owner alone. */
bool __fjq_deque_publish(struct fjq_thread *t);
void fjq_deque_lower_floor(struct fjq_thread *t);

/* For thieves. */
void fjq_deque_force(struct fjq_thread *thief, struct fjq_thread *victim);

/*
 * Move the private list into the ring.  The owner does this before anything else that
 * touches the ring.  Returns false if there was nothing to do.
 */
static inline bool fjq_deque_publish(struct fjq_thread *t)
{
	return unlikely(t->w.newest || READ_ONCE(t->forcer)) && __fjq_deque_publish(t);
}

/* Push a task whose scope and state are set.  The private list must be empty. */
static inline void fjq_deque_push(struct fjq_thread *t, struct fjq_task *task)
{
	if (!fjq_ring_push(&t->ring, task))
		fjq_count(t, FJQ_STAT_SPILL);
}

/* For any thread but the owner, these two are hints. */
static inline bool fjq_deque_has_private(const struct fjq_thread *t)
{
	return READ_ONCE(t->w.newest) && !READ_ONCE(t->forced);
}

static inline bool fjq_deque_empty(const struct fjq_thread *t)
{
	return !fjq_deque_has_private(t) && fjq_ring_empty(&t->ring);
}

#endif /* _FJQ_DEQUE_H */
