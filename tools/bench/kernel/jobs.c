// SPDX-License-Identifier: GPL-2.0
/* What it costs to start something, to block, and to have a pool at all. */

#include <linux/delay.h>
#include <linux/slab.h>

#include "bench.h"
#include "histogram.h"

#define SLICES		5
#define BLOCKERS	100
#define BLOCK_MS	50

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

/* A steady stream of empty jobs in pools[ALL], or of work items on *@queue. */
struct starter {
	const char *name;
	int samples;			/* in each slice */
	struct workqueue_struct **queue;
	bool busy;
};

/* The contenders take turns.  "ns" is the median. */
static void report_latency(struct seq_file *m, const struct starter *starters, int count)
{
	struct histogram *times = must_alloc(count, sizeof(*times));

	for (int turn = 0; turn < SLICES * count; turn++) {
		const struct starter *s = &starters[turn % count];

		for (int i = 0; i < s->samples; i++) {
			usleep_range(200, 300);
			histogram_add(&times[turn % count],
				      time_to_start(pools[ALL], s->queue ? *s->queue : NULL, s->busy));
		}
	}
	for (int i = 0; i < count; i++) {
		report(m, starters[i].name, "ns", histogram_percentile(&times[i], 50), 1);
		report(m, starters[i].name, "p99", histogram_percentile(&times[i], 99), 1);
	}
	kvfree(times);
}

void bench_latency(struct seq_file *m, long unused)
{
	static const struct starter starters[] = {
		{ "fjq", 100 },
		{ "percpu", 100, &queues[PERCPU] },
		{ "unbound", 100, &queues[UNBOUND] },
		{ "fjq-busy", 100, .busy = true },
		{ "unbound-busy", 10, &queues[UNBOUND], .busy = true },
	};

	report_latency(m, starters, ARRAY_SIZE(starters));
}

static bool stop;

static int hog_body(struct fjq_worker *w, u64 start, u64 end, void *arg)
{
	return READ_ONCE(stop) ? -ECANCELED : burn_us(10);
}

static long hog_loop(struct fjq_worker *w, void *unused)
{
	return fjq_for(pools[ALL], 0, U64_MAX, 1, hog_body, NULL);
}

struct beside {
	struct seq_file *m;
	bool as_job;
};

static void hog_or_measure(unsigned int index, void *beside)
{
	static const struct starter starters[] = {
		{ "fjq", 20 },
		{ "percpu", 20, &queues[PERCPU] },
		{ "unbound", 20, &queues[UNBOUND] },
	};
	const struct beside *b = beside;

	if (index) {
		WARN_ON((b->as_job ? run_as_job(pools[ALL], hog_loop, NULL) : hog_loop(NULL, NULL)) !=
			-ECANCELED);
		return;
	}
	msleep(20);
	report_latency(b->m, starters, ARRAY_SIZE(starters));
	WRITE_ONCE(stop, true);
}

/* The time to start, while a caller or a job keeps every CPU busy with an endless loop. */
void bench_beside(struct seq_file *m, long as_job)
{
	WRITE_ONCE(stop, false);
	run_threads(2, false, hog_or_measure, &(struct beside) { m, as_job });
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
