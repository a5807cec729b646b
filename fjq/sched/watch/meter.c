// SPDX-License-Identifier: GPL-2.0
/* Adding up what a job costs, at each steal rather than at each fork. */

#include <linux/slab.h>

#include "../fork/fork.h"
#include "watch.h"

/* kvfree() frees it. */
struct fjq_usage *fjq_usage_alloc(unsigned int nr_rows, gfp_t gfp)
{
	struct fjq_usage *usage = kvzalloc(struct_size(usage, rows, nr_rows), gfp);

	if (usage)
		usage->nr_rows = nr_rows;
	return usage;
}

/* Have debugfs and the stall warning name the calling root task by @fn. */
void fjq_show_as(struct fjq_worker *w, const void *fn)
{
	WRITE_ONCE(fjq_thread_of(w)->watched.running, fn);
}

unsigned long fjq_tasks_run(struct fjq_thread *t)
{
	static const enum fjq_stat ways[] = {
		FJQ_STAT_JOIN_TOP, FJQ_STAT_JOIN_DEEP, FJQ_STAT_POP, FJQ_STAT_STEAL, FJQ_STAT_JOB,
	};
	unsigned long sum = 0;

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		sum += READ_ONCE(*fjq_stat(t, ways[i]));
	return sum;
}

static struct fjq_meter fjq_meter_read(struct fjq_thread *t)
{
	return (struct fjq_meter) {
		.running = true,
		.clock_ns = ktime_get_ns(),
		.runtime_ns = READ_ONCE(current->se.sum_exec_runtime),
		.switches = READ_ONCE(current->nvcsw) + READ_ONCE(current->nivcsw),
		.tasks = fjq_tasks_run(t),
		.steals = t->watched.stats[FJQ_STAT_STEAL],
	};
}

/* Returns false if it runs already: a thread helps only within its own job. */
bool fjq_meter_start(struct fjq_thread *t)
{
	if (t->watched.meter.running)
		return false;
	t->watched.meter = fjq_meter_read(t);
	return true;
}

void fjq_meter_stop(struct fjq_thread *t, struct fjq_usage *usage)
{
	struct fjq_usage_row *row = &usage->rows[t->alone ? usage->nr_rows - 1 :
							      min(t->id, usage->nr_rows - 1)];
	struct fjq_meter now = fjq_meter_read(t);
	u64 ns = now.clock_ns - t->watched.meter.clock_ns;

	/*
	 * The scheduler's figure lags by up to a tick, so use it only if we must.  Where its clock
	 * counts in jiffies, as UML's does, it may not have moved at all.
	 */
	if (now.switches != t->watched.meter.switches)
		ns = min(ns, now.runtime_ns - t->watched.meter.runtime_ns ?: TICK_NSEC);
	atomic64_add(ns, &row->cpu_ns);
	atomic64_add(now.tasks - t->watched.meter.tasks, &row->tasks);
	atomic64_add(now.steals - t->watched.meter.steals, &row->steals);
	t->watched.meter.running = false;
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
	pool = fjq_pool_or_common(pool);
	if (stat == FJQ_STAT_POOL_LOCK)
		return READ_ONCE(pool->nr_locks);
	for (unsigned int id = 0; id < fjq_nr_ids(pool); id++)
		sum += READ_ONCE(*fjq_stat(pool->threads[id], stat));
	return sum;
}
EXPORT_SYMBOL_GPL(fjq_pool_stat);
