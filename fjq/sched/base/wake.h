/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_WAKE_H
#define _FJQ_WAKE_H

#include "deque.h"
#include "spare.h"

#define FJQ_TICK_NS		NSEC_PER_MSEC
/*
 * Not a soft timer.  A softirq can be left to ksoftirqd, and on a kernel that does not preempt,
 * that waits for the running task to poll, which it does when the tick tells it to.
 */
#define FJQ_TICK_MODE		HRTIMER_MODE_REL

void fjq_tick_request(struct fjq_pool *pool);
void fjq_activate(struct fjq_thread *t);
void fjq_deactivate(struct fjq_thread *t);
void fjq_let_roam(struct fjq_thread *t, bool roam);
void fjq_caller_leave_cpu(struct fjq_thread *t);

void fjq_offer(struct fjq_thread *t, struct fjq_thread *by);
bool fjq_still_offering(struct fjq_thread *t, struct fjq_thread *by);
bool fjq_work_waiting(struct fjq_pool *pool);
struct fjq_thread *fjq_free_worker_on(struct fjq_pool *pool, int node);
bool fjq_wake_worker(struct fjq_thread *worker);
enum fjq_found fjq_pass_turn(struct fjq_pool *pool, enum fjq_pick pick);
void fjq_rescan(struct fjq_pool *pool, enum fjq_pick pick);

void fjq_wake_watchers(struct fjq_thread *t);
void fjq_doorbell_answer(struct fjq_thread *t);
void fjq_doorbell_answer_lazily(struct fjq_thread *t);
void fjq_announce(struct fjq_thread *t);

/* Publish @t's private tasks, and tell whoever wants them. */
static inline void fjq_publish(struct fjq_thread *t)
{
	if (fjq_deque_publish(t))
		fjq_announce(t);
}

static inline struct fjq_thread *fjq_local_worker(const struct fjq_pool *pool)
{
	return READ_ONCE(pool->on_cpu[raw_smp_processor_id()]);
}

#endif /* _FJQ_WAKE_H */
