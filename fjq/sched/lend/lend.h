/* SPDX-License-Identifier: GPL-2.0 */
/* Lending: all that the device needs of the scheduler, beyond <linux/fjq.h>. */
#ifndef _FJQ_LEND_H
#define _FJQ_LEND_H

#include "../base/pool.h"
#include "../watch/meter.h"

struct fjq_resumable {
	struct fjq_job job;
	struct fjq_tree tree;
	struct fjq_completer root;
};

void fjq_resumable_init(struct fjq_resumable *r, struct fjq_pool *pool,
			const struct fjq_completer_ops *ops,
			void (*done)(struct fjq_job *job, int status));
void fjq_resumable_pause(struct fjq_resumable *r, bool pause);
void fjq_resumable_cancel(struct fjq_resumable *r);
/*
 * In place of fjq_submit() to a lent pool, for a thread that will work on the job itself:
 * accept the job, but wake nobody for it.  Returns 0 or -ESHUTDOWN.  Never sleeps.
 */
int fjq_resumable_begin(struct fjq_resumable *r);
/*
 * After that: work on the job, and sleep while other threads have all of it.  Returns true once
 * the job has completed and its callback has returned, or false if the thread must go back to
 * user mode first; call it again afterwards, or cancel the job.  Any number of threads may be in
 * here, each with its own job, whatever the size of the loan.  The caller keeps @r and its pool,
 * and holds no lock that the callback takes.
 */
bool fjq_resumable_work(struct fjq_resumable *r);
/* Cancel any job.  If it has not started, its callback runs in this call. */
void fjq_job_withdraw(struct fjq_job *job);

/* With @nr_threads 0, only fjq_resumable_work() runs its jobs.  fjq_pool_workers() is then 1. */
struct fjq_pool *fjq_lent_pool_create(unsigned int nr_threads);
void fjq_lent_pool_destroy(struct fjq_pool *pool);
int fjq_lend_thread(struct fjq_pool *pool);
void fjq_end_loan(struct fjq_pool *pool);
struct fjq_pool *fjq_pool_create_from_params(const char *name);
/* A queue with no folder in sysfs, charged to the caller, for one descriptor's jobs. */
struct fjq_queue *fjq_client_queue_create(struct fjq_pool *pool);
/* No more jobs will come.  It is freed when the last has ended; this does not wait. */
void fjq_client_queue_destroy(struct fjq_queue *queue);

#endif /* _FJQ_LEND_H */
