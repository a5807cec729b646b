// SPDX-License-Identifier: GPL-2.0
/* Adding up what a job costs, at each steal rather than at each fork. */

#include <linux/sched.h>
#include <linux/ktime.h>

#include "meter.h"

unsigned long fjq_tasks_run(const struct fjq_worker *w)
{
	static const enum fjq_stat ways[] = {
		FJQ_STAT_JOIN_TOP, FJQ_STAT_JOIN_DEEP, FJQ_STAT_POP, FJQ_STAT_STEAL, FJQ_STAT_JOB,
	};
	unsigned long sum = 0;

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		sum += READ_ONCE(w->stats[ways[i]]);
	return sum;
}

static struct fjq_meter fjq_meter_read(const struct fjq_worker *w)
{
	return (struct fjq_meter) {
		.running = true,
		.clock_ns = ktime_get_ns(),
		.runtime_ns = READ_ONCE(w->thread->se.sum_exec_runtime),
		.switches = READ_ONCE(w->thread->nvcsw) + READ_ONCE(w->thread->nivcsw),
		.tasks = fjq_tasks_run(w),
		.steals = w->stats[FJQ_STAT_STEAL],
	};
}

/* Returns false if it runs already: a thread helps only within its own job. */
bool fjq_meter_start(struct fjq_worker *w)
{
	if (w->meter.running)
		return false;
	w->meter = fjq_meter_read(w);
	return true;
}

void fjq_meter_stop(struct fjq_worker *w, struct fjq_usage *usage)
{
	struct fjq_usage *row = &usage[min(w->id, w->pool->nr_workers)];
	struct fjq_meter now = fjq_meter_read(w);
	u64 ns = now.clock_ns - w->meter.clock_ns;

	/* The scheduler's figure lags by up to a tick, so use it only if we must. */
	if (now.switches != w->meter.switches)
		ns = min(ns, now.runtime_ns - w->meter.runtime_ns);
	atomic64_add(ns, &row->cpu_ns);
	atomic64_add(now.tasks - w->meter.tasks, &row->tasks);
	atomic64_add(now.steals - w->meter.steals, &row->steals);
	w->meter.running = false;
}

/**
 * fjq_pool_stat() - read one of a pool's counters
 * @pool: NULL for the common pool
 * @stat: which
 *
 * Return: The total since the pool was made.  It is exact if the pool is idle.
 */
unsigned long fjq_pool_stat(struct fjq_pool *pool, enum fjq_stat stat)
{
	unsigned long sum = 0;

	if (WARN_ON_ONCE((unsigned int)stat >= FJQ_NR_STATS))
		return 0;
	pool = pool ?: fjq_common_pool;
	for (unsigned int id = 0; id < fjq_nr_ids(pool); id++)
		sum += READ_ONCE(pool->workers[id]->stats[stat]);
	return sum;
}
EXPORT_SYMBOL_GPL(fjq_pool_stat);
