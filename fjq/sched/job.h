/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_JOB_H
#define _FJQ_JOB_H

#include "pool.h"

void fjq_jobs_init(struct fjq_pool *pool);
bool fjq_job_run_next(struct fjq_worker *w);
bool fjq_job_check_starved(struct fjq_pool *pool);

static inline bool fjq_job_queued(const struct fjq_pool *pool)
{
	return READ_ONCE(pool->jobs.nr_queued);
}

#endif /* _FJQ_JOB_H */
