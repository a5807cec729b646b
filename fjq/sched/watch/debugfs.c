// SPDX-License-Identifier: GPL-2.0
/* What every thread is doing, as a table in debugfs. */

#include <linux/debugfs.h>
#include <linux/kobject.h>
#include <linux/seq_file.h>

#include "../queues/queues.h"
#include "watch.h"

static struct dentry *fjq_debugfs_dir;

/* The id of the thread that has the task which @t is joining, or -1. */
static int fjq_waits_for(struct fjq_thread *t)
{
	struct fjq_task *task;
	int id;

	raw_spin_lock(&t->join_lock);
	/* Pairs with the release in fjq_link(). */
	task = fjq_load_acquire(&t->joining);
	id = (task ? fjq_task_state(task) >> FJQ_TASK_THIEF_SHIFT : 0) - 1;
	raw_spin_unlock(&t->join_lock);
	return id;
}

static const char *fjq_state_name(struct fjq_thread *t)
{
	if (READ_ONCE(t->joining))
		return "join";
	if (READ_ONCE(READ_ONCE(t->shift)->block_depth))
		return "blocked";
	return READ_ONCE(t->watched.running) ? "run" : "idle";
}

const char *fjq_kind_name(const struct fjq_thread *t)
{
	static const char * const names[] = {
		[FJQ_WORKER] = "worker",
		[FJQ_CALLER] = "caller",
		[FJQ_SPARE] = "spare",
	};

	return t->pool->lent ? "lent" : names[t->kind];
}

static const char *fjq_pool_name(const struct fjq_pool *pool)
{
	return pool->dir ? kobject_name(pool->dir) : pool->name;
}

static void fjq_worker_show(struct seq_file *m, struct fjq_thread *t)
{
	struct task_struct *thread = READ_ONCE(t->owner);
	const void *fn = READ_ONCE(t->watched.running);
	int thief = fjq_waits_for(t);

	if (!thread)
		return;
	seq_printf(m, "%-12s %4u %-6s %7d %3u %-7s %5lu %12lu %8lu %10llu ",
		   fjq_pool_name(t->pool), t->id,
		   fjq_kind_name(t), task_pid_nr(thread), task_cpu(thread), fjq_state_name(t),
		   fjq_ring_depth(&t->ring) ?: !fjq_deque_empty(t), fjq_tasks_run(t),
		   READ_ONCE(t->watched.stats[FJQ_STAT_STEAL]),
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
			fjq_worker_show(m, pool->threads[id]);
		rcu_read_unlock();
	}
	mutex_unlock(&fjq_pools_mutex);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(fjq_workers);

static int fjq_queues_show(struct seq_file *m, void *unused)
{
	unsigned int queued, active;
	struct fjq_queue *queue;
	struct fjq_pool *pool;

	seq_printf(m, "%-12s %-24s %8s %6s %s\n", "pool", "queue", "queued", "active", "max_active");
	mutex_lock(&fjq_pools_mutex);
	list_for_each_entry(pool, &fjq_pools, node) {
		list_for_each_entry(queue, &pool->queues, node) {
			fjq_queue_count(queue, &queued, &active);
			seq_printf(m, "%-12s %-24s %8u %6u %u\n", fjq_pool_name(pool), queue->name,
				   queued, active, queue->max_active);
		}
	}
	mutex_unlock(&fjq_pools_mutex);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(fjq_queues);

void fjq_debugfs_init(void)
{
	fjq_debugfs_dir = debugfs_create_dir("fjq", NULL);
	debugfs_create_file("workers", 0400, fjq_debugfs_dir, NULL, &fjq_workers_fops);
	debugfs_create_file("queues", 0400, fjq_debugfs_dir, NULL, &fjq_queues_fops);
}

void fjq_debugfs_exit(void)
{
	debugfs_remove(fjq_debugfs_dir);
}
