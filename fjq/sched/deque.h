/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_DEQUE_H
#define _FJQ_DEQUE_H

#include <linux/fjq.h>

/* For the owner alone. */
void fjq_deque_init(struct fjq_deque *dq, struct fjq_task **ring, unsigned long capacity);
bool fjq_deque_push(struct fjq_deque *dq, struct fjq_task *task);
bool fjq_deque_unpush(struct fjq_deque *dq, struct fjq_task *task);
bool fjq_deque_remove(struct fjq_deque *dq, struct fjq_task *task);
struct fjq_task *fjq_deque_pop(struct fjq_deque *dq);

/* For anyone. */
struct fjq_task *fjq_deque_steal(struct fjq_deque *dq, bool (*wanted)(const void *arg),
				 const void *arg);

/* The number of tasks in the ring.  Only a hint, but for the owner's zero. */
static inline unsigned long fjq_deque_depth(const struct fjq_deque *dq)
{
	unsigned long base = READ_ONCE(dq->base), top = READ_ONCE(dq->top);

	return fjq_index_before(base, top) ? top - base : 0;
}

static inline bool fjq_deque_empty(const struct fjq_deque *dq)
{
	return !fjq_deque_depth(dq) && !READ_ONCE(dq->spilled);
}

#endif /* _FJQ_DEQUE_H */
