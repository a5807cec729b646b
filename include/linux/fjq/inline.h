/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The unstolen path.  fjq/sched/deque.c explains the protocol and its labels.
 * Include <linux/fjq.h> instead.
 */
#ifndef _LINUX_FJQ_INLINE_H
#define _LINUX_FJQ_INLINE_H

#include <linux/fjq/arch.h>
#include <linux/fjq/types.h>
#include <linux/thread_info.h>

/* A run of this many inline joins ends with one that looks after the thread. */
#define FJQ_POLL_INTERVAL	65536

void __fjq_fork(struct fjq_worker *w, struct fjq_task *task);
void __fjq_ring_doorbell(struct fjq_worker *w);
bool __fjq_unfork(struct fjq_worker *w, struct fjq_task *task);
int __fjq_join(struct fjq_worker *w, struct fjq_task *task);
int __fjq_call(struct fjq_worker *w, struct fjq_task *task);
bool __fjq_deque_settle(struct fjq_deque *dq, unsigned long index, unsigned long top);

static __always_inline bool fjq_index_before(unsigned long a, unsigned long b)
{
	return (long)(a - b) < 0;
}

/* Push, if the ring is known to have room. */
static __always_inline bool fjq_deque_try_push(struct fjq_deque *dq, struct fjq_task *task)
{
	unsigned long top = dq->top;

	if (unlikely(!fjq_index_before(top, dq->limit)))
		return false;
	WRITE_ONCE(dq->ring[top & dq->mask], task);
	/* PUBLISH: pairs with the acquire of top in fjq_deque_steal(). */
	fjq_store_release(&dq->top, top + 1);
	return true;
}

/*
 * Hide the indices from @index up from thieves.  If this returns false they may
 * have come that far, and __fjq_deque_settle() must follow.
 */
static __always_inline bool fjq_deque_fence_off(struct fjq_deque *dq, unsigned long index)
{
	/* TAKE: a full barrier, which pairs with the one in fjq_deque_steal(). */
	xchg(&dq->top, index);
	fjq_race_window();
	return fjq_index_before(READ_ONCE(dq->base), index);
}

/* Take @task back, if it is the newest and in the ring. */
static __always_inline bool fjq_deque_try_unpush(struct fjq_deque *dq, struct fjq_task *task)
{
	unsigned long index = dq->top - 1;

	if (unlikely(dq->ring[index & dq->mask] != task || READ_ONCE(dq->spilled)))
		return false;
	return likely(fjq_deque_fence_off(dq, index)) || __fjq_deque_settle(dq, index, index + 1);
}

static __always_inline void fjq_count(struct fjq_worker *w, enum fjq_stat stat)
{
	WRITE_ONCE(w->stats[stat], w->stats[stat] + 1);
}

/* May a task start here with no more ado?  If not, the slow path finds out why. */
static __always_inline bool fjq_all_clear(struct fjq_worker *w)
{
	struct fjq_scope *scope = w->scope;

	if (unlikely(fjq_stack_pointer() < w->inline_floor))
		return false;
	if (unlikely(read_ti_thread_flags(w->info) & (_TIF_NEED_RESCHED | _TIF_SIGPENDING)))
		return false;
	do {
		if (unlikely(READ_ONCE(scope->cancelled)))
			return false;
		scope = scope->parent;
	} while (unlikely(scope));
	return true;
}

/* The count of joins doubles as the clock for FJQ_POLL_INTERVAL. */
static __always_inline bool fjq_try_unfork(struct fjq_worker *w, struct fjq_task *task)
{
	if (unlikely(!(~w->stats[FJQ_STAT_JOIN_TOP] % FJQ_POLL_INTERVAL)) || !fjq_all_clear(w) ||
	    !fjq_deque_try_unpush(&w->deque, task))
		return false;
	fjq_count(w, FJQ_STAT_JOIN_TOP);
	return true;
}

#endif /* _LINUX_FJQ_INLINE_H */
