/* SPDX-License-Identifier: GPL-2.0 */
/* Jobs: root tasks that run in the background, and have a status. */
#ifndef _LINUX_FJQ_JOB_H
#define _LINUX_FJQ_JOB_H

#include <linux/fjq/work.h>

/* The fields are fjq's own.  See fjq/sched/queues/job.c. */
struct fjq_job {
	struct fjq_work work;		/* has no function */
	struct fjq_scope scope;
	struct fjq_task *root;
	void (*done)(struct fjq_job *job, int status);
	struct fjq_pool *pool;		/* claimed by cmpxchg() until it completes; RCU keeps it */
	unsigned int memalloc;		/* its submitter's PF_MEMALLOC_NOFS and _NOIO */
	atomic_t nr_cancelling;		/* threads in fjq_cancel_sync() */
	int status;			/* published by clearing @pool; -EINVAL at first */
};

void fjq_job_init(struct fjq_job *job, struct fjq_task *root,
		  void (*done)(struct fjq_job *job, int status));
int fjq_submit(struct fjq_pool *pool, struct fjq_job *job);
int fjq_try_submit(struct fjq_pool *pool, struct fjq_job *job);
int fjq_submit_near(struct fjq_pool *pool, struct fjq_job *job, int node);
int fjq_queue_job(struct fjq_queue *queue, struct fjq_job *job);
int fjq_wait(struct fjq_job *job);
int fjq_wait_timeout(struct fjq_job *job, unsigned long timeout, int *status);
int fjq_wait_killable(struct fjq_job *job, int *status);
void fjq_cancel(struct fjq_job *job);
int fjq_cancel_sync(struct fjq_job *job);

#endif /* _LINUX_FJQ_JOB_H */
