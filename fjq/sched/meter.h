/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_METER_H
#define _FJQ_METER_H

#include "pool.h"

/* What a job cost: a row for each per-CPU worker, and a last for all other threads. */
struct fjq_usage {
	atomic64_t cpu_ns;
	atomic64_t tasks;
	atomic64_t steals;
};

static inline unsigned int fjq_usage_rows(const struct fjq_pool *pool)
{
	return pool->nr_workers + 1;
}

unsigned long fjq_tasks_run(const struct fjq_worker *w);
bool fjq_meter_start(struct fjq_worker *w);
void fjq_meter_stop(struct fjq_worker *w, struct fjq_usage *usage);

#endif /* _FJQ_METER_H */
