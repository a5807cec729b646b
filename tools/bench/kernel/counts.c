// SPDX-License-Identifier: GPL-2.0
/* What a large machine would pay for a job and for a tick.  These count, so QEMU will do. */

#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>

#include "bench.h"

#define OWN_JOBS	500
#define TICKING_MS	100

static long brief_root(struct fjq_worker *w, void *unused)
{
	return burn_us(3);
}

static void submit_own(unsigned int cpu, void *pool)
{
	for (int i = 0; i < OWN_JOBS; i++)
		WARN_ON_ONCE(run_as_job(pool, brief_root, NULL));
}

/* A thread on each CPU submits a job and waits for it, again and again. */
void bench_own_jobs(struct seq_file *m, long unused)
{
	static const struct {
		enum fjq_stat stat;
		const char *name;
	} counts[] = {
		{ FJQ_STAT_JOB, "jobs" },
		{ FJQ_STAT_JOB_STEAL, "steals" },
		{ FJQ_STAT_POOL_LOCK, "locks" },
	};
	struct fjq_pool *pool = fresh_pool(NULL);
	unsigned long before[ARRAY_SIZE(counts)];
	char name[16];

	/* The pool's own start is not the jobs' cost. */
	msleep(100);
	for (int i = 0; i < ARRAY_SIZE(counts); i++)
		before[i] = fjq_pool_stat(pool, counts[i].stat);
	run_threads(num_online_cpus(), true, submit_own, pool);
	snprintf(name, sizeof(name), "cpus%u", num_online_cpus());
	for (int i = 0; i < ARRAY_SIZE(counts); i++)
		report(m, name, counts[i].name, fjq_pool_stat(pool, counts[i].stat) - before[i], 1);
	fjq_pool_destroy(pool);
}

/* The calls of fjq_tick().  There is one CPU, and timers do not nest, so this needs no lock. */
struct ticks {
	struct tracepoint *entry;
	struct tracepoint *exit;
	u64 began_ns;			/* 0 outside a call */
	u64 calls;
	u64 total_ns;
	u64 most_ns;
};

static void find_tracepoints(struct tracepoint *tracepoint, void *ticks)
{
	struct ticks *t = ticks;

	if (!strcmp(tracepoint->name, "hrtimer_expire_entry"))
		t->entry = tracepoint;
	if (!strcmp(tracepoint->name, "hrtimer_expire_exit"))
		t->exit = tracepoint;
}

/* The tracepoint has a further argument, whose type depends on the kernel. */
static void timer_entered(void *ticks, struct hrtimer *timer)
{
	struct ticks *t = ticks;
	char name[32];

	snprintf(name, sizeof(name), "%ps", ACCESS_PRIVATE(timer, function));
	t->began_ns = strcmp(name, "fjq_tick [fjq]") ? 0 : ktime_get_ns();
}

static void timer_left(void *ticks, struct hrtimer *timer)
{
	u64 ns = ktime_get_ns();
	struct ticks *t = ticks;

	if (!t->began_ns)
		return;
	ns -= t->began_ns;
	t->began_ns = 0;
	t->calls++;
	t->total_ns += ns;
	t->most_ns = max(t->most_ns, ns);
}

/* The times include one reading of the clock, and the way out of one probe and into the other. */
static void time_ticks(struct seq_file *m)
{
	struct ticks t = {};

	for_each_kernel_tracepoint(find_tracepoints, &t);
	if (WARN_ON(!t.entry || !t.exit))
		return;
	WARN_ON(tracepoint_probe_register(t.exit, timer_left, &t));
	WARN_ON(tracepoint_probe_register(t.entry, timer_entered, &t));
	msleep(TICKING_MS);
	tracepoint_probe_unregister(t.entry, timer_entered, &t);
	/* No probe is still running, since they run in this CPU's interrupts. */
	tracepoint_probe_unregister(t.exit, timer_left, &t);

	report(m, "fjq", "calls", t.calls, 1);
	if (t.calls) {
		report(m, "fjq", "mean", t.total_ns, t.calls);
		report(m, "fjq", "most", t.most_ns, 1);
	}
}

static atomic_t unstarted;
static DECLARE_COMPLETION(all_started);

static int endless_task(struct fjq_worker *w, struct fjq_task *task)
{
	/* If the early jobs computed, each later one would wait for all of their time slices. */
	if (atomic_dec_and_test(&unstarted))
		complete_all(&all_started);
	wait_for_completion(&all_started);
	while (!fjq_poll(w))
		burn_us(10);
	return 0;
}

/* Under FJQ_ICOUNT=1 with one CPU, where a nanosecond is an instruction. */
void bench_tick(struct seq_file *m, long workers)
{
	struct fjq_pool_attrs attrs = { .nr_workers = workers };
	struct {
		struct fjq_task task;
		struct fjq_job job;
	} *jobs;
	struct fjq_pool *pool;

	if (!IS_ENABLED(CONFIG_TRACEPOINTS) || num_online_cpus() != 1) {
		pr_warn("fjq_bench: timing the tick needs tracepoints and a single CPU\n");
		return;
	}
	pool = fresh_pool(&attrs);
	jobs = must_alloc(workers, sizeof(*jobs));
	atomic_set(&unstarted, workers);
	reinit_completion(&all_started);
	/* So that this thread does not queue for the CPU behind all the others. */
	sched_set_fifo(current);
	for (long i = 0; i < workers; i++) {
		fjq_task_init(&jobs[i].task, endless_task);
		fjq_job_init(&jobs[i].job, &jobs[i].task, NULL);
		WARN_ON(fjq_submit(pool, &jobs[i].job));
	}
	if (!WARN_ON(!wait_for_completion_timeout(&all_started, 20 * HZ)))
		time_ticks(m);
	for (long i = 0; i < workers; i++)
		fjq_cancel(&jobs[i].job);
	complete_all(&all_started);
	sched_set_normal(current, 0);
	fjq_pool_destroy(pool);
	kvfree(jobs);
}
