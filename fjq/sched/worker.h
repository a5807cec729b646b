/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_WORKER_H
#define _FJQ_WORKER_H

#include <linux/sched.h>
#include <linux/sched/stat.h>
#include <linux/sched/task_stack.h>
#include <linux/ktime.h>

#include "pool.h"

/* Tasks in a ring.  Callers' and spares' are smaller, as there are more of them. */
#define FJQ_WORKER_RING		8192
#define FJQ_SMALL_RING		1024

/* Room for fjq's own frames between a stack check and the task that it admits. */
#define FJQ_STACK_SLACK		(THREAD_SIZE / 32)

/* How long a thread looks for work before it sleeps: about the cost of a wake-up. */
#define FJQ_SPIN_NS		(30 * NSEC_PER_USEC)

void fjq_owners_init(void);
void fjq_worker_init(struct fjq_worker *w, struct fjq_pool *pool, unsigned int id);
struct fjq_worker *fjq_worker_alloc(struct fjq_pool *pool, unsigned int id,
				    unsigned long capacity, int node);
void fjq_worker_free(struct fjq_worker *w);
void fjq_worker_attach(struct fjq_worker *w);
void fjq_worker_detach(struct fjq_worker *w);
struct fjq_worker *fjq_current_worker(void);
void fjq_worker_activate(struct fjq_worker *w);
void fjq_worker_deactivate(struct fjq_worker *w);

static inline unsigned long fjq_stack_free(void)
{
	return fjq_stack_pointer() - (unsigned long)end_of_stack(current);
}

static inline bool fjq_stack_short(const struct fjq_worker *w)
{
	return fjq_stack_pointer() < w->stack_floor;
}

/* Be a good citizen in every preemption model. */
static inline void fjq_relax(struct fjq_worker *w)
{
	WRITE_ONCE(w->polls, w->polls + 1);
	cond_resched_tasks_rcu_qs();
}

/* Spin once more, unless it is time to sleep.  @deadline starts as 0. */
static inline bool fjq_spin(u64 *deadline)
{
	u64 now;

	if (need_resched() || !single_task_running())
		return false;
	now = ktime_get_ns();
	if (!*deadline)
		*deadline = now + FJQ_SPIN_NS;
	cpu_relax();
	return now < *deadline;
}

#endif /* _FJQ_WORKER_H */
