/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_QUEUE_H
#define _FJQ_QUEUE_H

#include <linux/sched.h>
#include <linux/wait_bit.h>

#include "pool.h"

#define FJQ_MEMALLOC_FLAGS	(PF_MEMALLOC_NOFS | PF_MEMALLOC_NOIO)

/* A submission.  If it waits for room in the queue, it does so on its thread's stack. */
struct fjq_submitter {
	struct fjq_job *job;		/* constant, as are the next four */
	int near;			/* a node with a free worker, or NUMA_NO_NODE */
	unsigned int memalloc;		/* its thread's FJQ_MEMALLOC_FLAGS */
	enum fjq_when_full when_full;
	struct task_struct *thread;	/* only for FJQ_FULL_WAIT */
	struct list_head node;		/* pool->lock */
	int result;			/* written by a release, if it has had to wait */
};

/* Results of fjq_queue_submit(), besides 0 and errors. */
#define FJQ_SUBMIT_WAIT		1	/* sleep until @result changes */
#define FJQ_SUBMIT_RUN		2	/* the job counts as started, and is the caller's to run */

void fjq_queue_init(struct fjq_pool *pool);
int fjq_queue_submit(struct fjq_pool *pool, struct fjq_submitter *submitter);
struct fjq_job *fjq_queue_take_next(struct fjq_pool *pool, bool only_awaited);
bool fjq_queue_take(struct fjq_pool *pool, struct fjq_job *job);
void fjq_queue_promote(struct fjq_pool *pool, struct fjq_job *job);
void fjq_queue_close(struct fjq_pool *pool, bool cancel);
void fjq_job_complete(struct fjq_job *job, int status);
u64 fjq_queue_next_ticket(struct fjq_pool *pool);
bool fjq_queue_done_before(struct fjq_pool *pool, u64 ticket);
bool fjq_queue_in_callback(struct fjq_pool *pool, const struct fjq_job *job);

static inline bool fjq_job_queued(const struct fjq_pool *pool)
{
	return READ_ONCE(pool->jobs.nr_queued);
}

/*
 * Sleep in @state until @condition holds, for @timeout jiffies at most.  @var is a job or
 * &pool->jobs, which fjq_job_complete() wakes.  The result is the time left, which is
 * at least 1 if @condition holds and 0 if not, or -ERESTARTSYS.
 */
#define fjq_wait_var(var, condition, state, timeout)				\
	___wait_var_event(var, ___wait_cond_timeout(condition), state, 0, timeout,	\
			  __ret = schedule_timeout(__ret))

#endif /* _FJQ_QUEUE_H */
