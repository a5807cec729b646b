// SPDX-License-Identifier: GPL-2.0
/* What every worker is doing: a table in debugfs, and a warning if one is stuck. */

#include <linux/debugfs.h>
#include <linux/moduleparam.h>
#include <linux/sched.h>
#include <linux/seq_file.h>

#include "debugfs.h"
#include "deque.h"
#include "meter.h"
#include "task.h"

static unsigned int stall_seconds = 120;
module_param(stall_seconds, uint, 0444);
MODULE_PARM_DESC(stall_seconds, "Warn of a task that is stuck this long (default: 120; 0: never)");

static struct dentry *fjq_debugfs_dir;

/* The id of the worker that has the task which @w is joining, or -1. */
static int fjq_waits_for(struct fjq_worker *w)
{
	struct fjq_task *task;
	int id;

	raw_spin_lock(&w->join_lock);
	/* Pairs with the release in fjq_help_link(). */
	task = fjq_load_acquire(&w->joining);
	id = (task ? fjq_task_state(task) >> FJQ_TASK_THIEF_SHIFT : 0) - 1;
	raw_spin_unlock(&w->join_lock);
	return id;
}

static const char *fjq_state_name(struct fjq_worker *w)
{
	if (READ_ONCE(w->joining))
		return "join";
	if (READ_ONCE(w->block_depth))
		return "blocked";
	return READ_ONCE(w->running) ? "run" : "idle";
}

static const char *fjq_kind_name(const struct fjq_worker *w)
{
	if (fjq_is_caller(w))
		return "caller";
	return w->id < w->pool->nr_workers ? "worker" : "spare";
}

static void fjq_worker_show(struct seq_file *m, struct fjq_worker *w)
{
	struct task_struct *thread = READ_ONCE(w->thread);
	const void *fn = READ_ONCE(w->running);
	int thief = fjq_waits_for(w);

	if (!thread)
		return;
	seq_printf(m, "%-12s %4u %-6s %7d %3u %-7s %5lu %12lu %8lu %10llu ",
		   kobject_name(&w->pool->kobj), w->id, fjq_kind_name(w), task_pid_nr(thread),
		   task_cpu(thread), fjq_state_name(w), fjq_deque_depth(&w->deque),
		   fjq_tasks_run(w), READ_ONCE(w->stats[FJQ_STAT_STEAL]),
		   div_u64(READ_ONCE(thread->se.sum_exec_runtime), NSEC_PER_USEC));
	if (thief < 0)
		seq_printf(m, "%5s ", "-");
	else
		seq_printf(m, "%5d ", thief);
	if (fn)
		seq_printf(m, "%ps\n", fn);
	else
		seq_puts(m, "-\n");
}

static int fjq_workers_show(struct seq_file *m, void *unused)
{
	struct fjq_pool *pool;

	seq_printf(m, "%-12s %4s %-6s %7s %3s %-7s %5s %12s %8s %10s %5s %s\n", "pool", "id",
		   "kind", "pid", "cpu", "state", "queue", "tasks", "steals", "cpu_us", "waits",
		   "function");
	mutex_lock(&fjq_pools_mutex);
	list_for_each_entry(pool, &fjq_pools, node) {
		/* A thread detaches before it exits, and is freed a grace period later. */
		rcu_read_lock();
		for (unsigned int id = 0; id < fjq_nr_ids(pool); id++)
			fjq_worker_show(m, pool->workers[id]);
		rcu_read_unlock();
	}
	mutex_unlock(&fjq_pools_mutex);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(fjq_workers);

/* Stuck means inside one task, without a fork, join or poll.  Joins wait for those. */
static void fjq_check_stall(struct fjq_worker *w)
{
	unsigned long progress = fjq_tasks_run(w) + READ_ONCE(w->polls);
	struct fjq_thread *t = fjq_thread_of(w);
	const void *fn = READ_ONCE(w->running);

	if (progress != t->progress_seen) {
		t->stall_reported = false;
	} else if (fn && !READ_ONCE(w->joining) && !t->stall_reported) {
		pr_warn("%ps has been stuck for over %u s, on %s %u of pool %s\n", fn,
			stall_seconds, fjq_kind_name(w), w->id, w->pool->name);
		t->stall_reported = true;
	}
	t->progress_seen = progress;
}

static void fjq_watchdog(struct work_struct *work)
{
	struct fjq_pool *pool;

	mutex_lock(&fjq_pools_mutex);
	list_for_each_entry(pool, &fjq_pools, node) {
		for (unsigned int id = 0; id < fjq_nr_ids(pool); id++)
			fjq_check_stall(pool->workers[id]);
	}
	mutex_unlock(&fjq_pools_mutex);
	queue_delayed_work(fjq_wq, to_delayed_work(work), (unsigned long)stall_seconds * HZ);
}

/* Deferrable, so that it wakes no idle CPU. */
static DECLARE_DEFERRABLE_WORK(fjq_watchdog_work, fjq_watchdog);

void fjq_debugfs_init(void)
{
	fjq_debugfs_dir = debugfs_create_dir("fjq", NULL);
	debugfs_create_file("workers", 0400, fjq_debugfs_dir, NULL, &fjq_workers_fops);
	if (stall_seconds)
		queue_delayed_work(fjq_wq, &fjq_watchdog_work, 0);
}

void fjq_debugfs_exit(void)
{
	cancel_delayed_work_sync(&fjq_watchdog_work);
	debugfs_remove(fjq_debugfs_dir);
}
