/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_METER_H
#define _FJQ_METER_H

#include "../base/pool.h"

struct fjq_usage_row {
	atomic64_t cpu_ns;
	atomic64_t tasks;
	atomic64_t steals;
};

/* What a job cost: a row for each worker, and a last for all other threads. */
struct fjq_usage {
	unsigned int nr_rows;		/* constant */
	struct fjq_usage_row rows[];
};

struct fjq_usage *fjq_usage_alloc(unsigned int nr_rows, gfp_t gfp);
void fjq_job_set_usage(struct fjq_job *job, struct fjq_usage *usage);
void fjq_show_as(struct fjq_worker *w, const void *fn);

unsigned long fjq_tasks_run(struct fjq_thread *t);
bool fjq_meter_start(struct fjq_thread *t);
void fjq_meter_stop(struct fjq_thread *t, struct fjq_usage *usage);

#endif /* _FJQ_METER_H */
