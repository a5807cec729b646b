// SPDX-License-Identifier: GPL-2.0
/* A warning for a task that goes too long without a join or a poll. */

#include <linux/moduleparam.h>

#include "watch.h"

static unsigned int stall_seconds = 120;
module_param(stall_seconds, uint, 0444);
MODULE_PARM_DESC(stall_seconds, "Warn of a task that is stuck this long (default: 120; 0: never)");

/*
 * A thread that waits in a join, for a job or for a spare is not to blame.  One that has invoked
 * its way into another pool is watched there.
 */
static bool fjq_should_move(struct fjq_thread *t)
{
	return !READ_ONCE(t->joining) && !READ_ONCE(t->watched.waits);
}

static void fjq_check_stall(struct fjq_thread *t)
{
	unsigned long progress = fjq_tasks_run(t) + READ_ONCE(t->watched.polls) +
				 READ_ONCE(t->watched.stats[FJQ_STAT_INVOKE]);
	const void *fn = READ_ONCE(t->watched.running);

	if (progress != t->watched.progress_seen) {
		t->watched.stall_reported = false;
	} else if (fn && fjq_should_move(t) && !t->watched.stall_reported) {
		pr_warn("%ps has been stuck for over %u s, on %s %u of pool %s\n", fn,
			stall_seconds, fjq_kind_name(t), t->id, t->pool->name);
		t->watched.stall_reported = true;
	}
	t->watched.progress_seen = progress;
}

static void fjq_watchdog(struct work_struct *work)
{
	struct fjq_pool *pool;

	mutex_lock(&fjq_pools_mutex);
	list_for_each_entry(pool, &fjq_pools, node) {
		for (unsigned int id = 0; id < fjq_nr_ids(pool); id++)
			fjq_check_stall(pool->threads[id]);
	}
	mutex_unlock(&fjq_pools_mutex);
	queue_delayed_work(fjq_wq, to_delayed_work(work), (unsigned long)stall_seconds * HZ);
}

/* Deferrable, so that it wakes no idle CPU. */
static DECLARE_DEFERRABLE_WORK(fjq_watchdog_work, fjq_watchdog);

void fjq_watchdog_init(void)
{
	if (stall_seconds)
		queue_delayed_work(fjq_wq, &fjq_watchdog_work, 0);
}

void fjq_watchdog_exit(void)
{
	cancel_delayed_work_sync(&fjq_watchdog_work);
}
