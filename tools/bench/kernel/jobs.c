// SPDX-License-Identifier: GPL-2.0
/* What it costs to start something, to block, and to have a pool at all. */

#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/sort.h>

#include "bench.h"

#define SAMPLES		500
#define BLOCKERS	100
#define BLOCK_MS	50
#define MANY_WORKERS	512

/* Notes when it started, as a task or as a work item. */
struct stamp {
	struct fjq_task task;
	struct fjq_job job;
	struct work_struct work;
	u64 ns;
};

static int stamp_task(struct fjq_worker *w, struct fjq_task *task)
{
	WRITE_ONCE(container_of(task, struct stamp, task)->ns, ktime_get_ns());
	return 0;
}

static void stamp_work(struct work_struct *work)
{
	WRITE_ONCE(container_of(work, struct stamp, work)->ns, ktime_get_ns());
}

/* On @queue, or if that is NULL in @pool.  A @busy submitter sleeps only once it has started. */
static u64 time_to_start(struct fjq_pool *pool, struct workqueue_struct *queue, bool busy)
{
	static struct stamp s;
	u64 start;

	fjq_task_init(&s.task, stamp_task);
	fjq_job_init(&s.job, &s.task, NULL);
	INIT_WORK(&s.work, stamp_work);
	s.ns = 0;
	start = ktime_get_ns();
	if (queue)
		queue_work(queue, &s.work);
	else
		WARN_ON(fjq_submit(pool, &s.job));
	while (busy && !READ_ONCE(s.ns) && ktime_get_ns() - start < 20 * NSEC_PER_MSEC)
		cpu_relax();
	if (queue)
		flush_work(&s.work);
	else
		WARN_ON(fjq_wait(&s.job));
	return s.ns - start;
}

static int empty_task(struct fjq_worker *w, struct fjq_task *task)
{
	return 0;
}

static void empty_work(struct work_struct *work)
{
}

void bench_invoke(struct seq_file *m, long unused)
{
	struct stopwatch watch = stopwatch_start();
	static DECLARE_WORK(work, empty_work);
	struct fjq_task task;

	fjq_task_init(&task, empty_task);
	for (int i = 0; i < 200000; i++)
		WARN_ON_ONCE(fjq_invoke(pools[ALL], &task));
	report_time(m, "fjq", watch, 200000);

	for (int q = 0; q < NR_QUEUES; q++) {
		watch = stopwatch_start();
		for (int i = 0; i < 2000; i++) {
			queue_work(queues[q], &work);
			flush_work(&work);
		}
		report_time(m, queue_names[q], watch, 2000);
	}
}

static void report_latency(struct seq_file *m, const char *who, struct workqueue_struct *queue,
			   int samples, bool busy)
{
	static u64 times[SAMPLES];

	for (int i = 0; i < samples; i++) {
		usleep_range(200, 300);
		times[i] = time_to_start(pools[ALL], queue, busy);
	}
	sort(times, samples, sizeof(*times), cmp_u64, NULL);
	report(m, who, "ns", times[samples / 2], 1);
	report(m, who, "p99", times[samples * 99 / 100], 1);
}

void bench_latency(struct seq_file *m, long unused)
{
	report_latency(m, "fjq", NULL, SAMPLES, false);
	for (int q = 0; q < NR_QUEUES; q++)
		report_latency(m, queue_names[q], queues[q], SAMPLES, false);
	report_latency(m, "fjq-busy", NULL, SAMPLES, true);
	report_latency(m, "unbound-busy", queues[UNBOUND], SAMPLES / 5, true);
}

static int hog_body(struct fjq_worker *w, u64 start, u64 end, void *arg)
{
	return burn(start, 10000) == 2;
}

static int hog_task(struct fjq_worker *w, struct fjq_task *task)
{
	return fjq_for(fjq_pool_of(w), 0, U64_MAX, 1, hog_body, NULL);
}

void bench_starved(struct seq_file *m, long unused)
{
	struct fjq_task task;
	struct fjq_job hog;

	fjq_task_init(&task, hog_task);
	fjq_job_init(&hog, &task, NULL);
	WARN_ON(fjq_submit(pools[ALL], &hog));
	msleep(20);
	report_latency(m, "fjq", NULL, 50, false);
	WARN_ON(fjq_cancel_wait(&hog) != -ECANCELED);
}

static int blocker_task(struct fjq_worker *w, struct fjq_task *task)
{
	fjq_block_begin(w);
	usleep_range(BLOCK_MS * USEC_PER_MSEC, BLOCK_MS * USEC_PER_MSEC + 100);
	fjq_block_end(w);
	return 0;
}

static long blockers_root(struct fjq_worker *w, void *unused)
{
	static struct fjq_task tasks[BLOCKERS];

	for (int i = 0; i < BLOCKERS; i++)
		fjq_task_init(&tasks[i], blocker_task);
	return fjq_call_all(w, tasks, BLOCKERS, sizeof(*tasks));
}

/* In a new pool, so that every spare has to be made. */
void bench_blockers(struct seq_file *m, long unused)
{
	struct fjq_pool *pool = fjq_pool_create("fresh", NULL);
	struct stopwatch watch = stopwatch_start();

	WARN_ON(IS_ERR(pool) || run_as_job(pool, blockers_root, NULL));
	report_time(m, "fjq", watch, 1);
	fjq_pool_destroy(pool);
}

/* An empty job every 10 ms, and the same sleeps without it. */
void bench_idle(struct seq_file *m, long unused)
{
	for (int jobs = 0; jobs < 2; jobs++) {
		struct stopwatch watch = stopwatch_start();

		for (int i = 0; i < 50; i++) {
			usleep_range(10000, 10100);
			if (jobs)
				time_to_start(pools[ALL], NULL, false);
		}
		report(m, jobs ? "fjq" : "nothing", "percent", 100 * stopwatch_cpu_ns(watch),
		       ktime_get_ns() - watch.wall_ns);
	}
}

/* Making pools that all have one name. */
void bench_pools(struct seq_file *m, long unused)
{
	static struct fjq_pool *made[2000];
	u64 start = ktime_get_ns();

	for (int i = 0; i < ARRAY_SIZE(made); i++) {
		made[i] = fjq_pool_create("same", &(struct fjq_pool_attrs){ .nr_workers = 1 });
		WARN_ON_ONCE(IS_ERR(made[i]));
		if (i + 1 == ARRAY_SIZE(made) / 10 || i + 1 == ARRAY_SIZE(made))
			report(m, i + 1 == ARRAY_SIZE(made) ? "2000" : "200", "ns",
			       ktime_get_ns() - start, 1);
	}
	for (int i = 0; i < ARRAY_SIZE(made); i++)
		fjq_pool_destroy(made[i]);
}

static u64 free_bytes(void)
{
	struct sysinfo info;

	si_meminfo(&info);
	return (u64)info.freeram * info.mem_unit;
}

/* This includes each worker's task_struct, and its share of the callers' slots. */
void bench_memory(struct seq_file *m, long unused)
{
	struct fjq_pool_attrs attrs = { .nr_workers = MANY_WORKERS };
	u64 before = free_bytes();
	struct fjq_pool *pool = fjq_pool_create("many", &attrs);

	if (!WARN_ON(IS_ERR(pool)))
		report(m, "fjq", "KiB", before - free_bytes() - MANY_WORKERS * THREAD_SIZE,
		       MANY_WORKERS * 1024);
	fjq_pool_destroy(pool);
	/* Threads are freed after a grace period. */
	msleep(200);
}
