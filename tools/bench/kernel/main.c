// SPDX-License-Identifier: GPL-2.0
/*
 * Each case is a file in debugfs.  Reading it runs one round, and gives lines of
 * CASE,CONTENDER,MEASURE,VALUE.  They must fit in a page, or seq_file runs the case again.
 */

#include <linux/debugfs.h>
#include <linux/kernel_stat.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/tick.h>
#include <linux/unistd.h>

#include "bench.h"

struct fjq_pool *pools[NR_POOLS];
struct workqueue_struct *queues[NR_QUEUES];
const char * const queue_names[NR_QUEUES] = { "percpu", "unbound" };
struct fjq_queue *shared_queue;

#define CLOSED(name, ...)	{ name, bench_closed, (long)&(struct closed_loop) { __VA_ARGS__ } }

static struct bench_case {
	const char *name;
	void (*run)(struct seq_file *m, long arg);
	long arg;
} cases[] = {
	{ "fib", bench_fib },
	{ "queens", bench_queens },
	{ "t1", bench_uts, 1 },
	{ "t3", bench_uts, 3 },
	{ "steals", bench_steals },
	{ "even-1", bench_even, 1 },
	{ "even-10", bench_even, 10 },
	{ "even-100", bench_even, 100 },
	{ "even-1000", bench_even, 1000 },
	{ "even-10000", bench_even, 10000 },
	{ "even-100000", bench_even, 100000 },
	{ "skewed-1", bench_skewed, 1 },
	{ "skewed-10", bench_skewed, 10 },
	{ "skewed-100", bench_skewed, 100 },
	{ "skewed-1000", bench_skewed, 1000 },
	{ "skewed-10000", bench_skewed, 10000 },
	{ "skewed-100000", bench_skewed, 100000 },
	{ "loop", bench_loop },
	{ "reduce", bench_reduce },
	{ "sort", bench_sort },
	{ "invoke", bench_invoke },
	{ "latency", bench_latency },
	{ "beside-caller", bench_beside, false },
	{ "beside-job", bench_beside, true },
	{ "blockers", bench_blockers },
	{ "idle", bench_idle },
	{ "memory", bench_memory },
	{ "list", bench_list },
	{ "xarray", bench_xarray },
	{ "scatterlist", bench_scatterlist },
	{ "spikes", bench_spikes },
	{ "source-1", bench_slow_source, 1 },
	{ "slow-sort", bench_slow_sort },
	{ "wide-sort", bench_wide_sort },
	{ "clump-2of10", bench_clump, 0 },
	{ "clump-16of1000", bench_clump, 1 },
	{ "clump-4percent", bench_clump, 2 },
	{ "clump-sparse", bench_clump, 3 },
	{ "amid", bench_amid },
	{ "stream-0", bench_stream, 0 },
	{ "stream-10", bench_stream, 10 },
	{ "backlog", bench_backlog },
	CLOSED("closed-3us-irq-one-1", .us = 3, .depth = 1, .irq = true),
	CLOSED("closed-3us-irq-one-8", .us = 3, .depth = 8, .irq = true),
	CLOSED("closed-3us-irq-one-64", .us = 3, .depth = 64, .irq = true),
	CLOSED("closed-3us-irq-all-1", .us = 3, .depth = 1, .irq = true, .all_cpus = true),
	CLOSED("closed-3us-irq-all-8", .us = 3, .depth = 8, .irq = true, .all_cpus = true),
	CLOSED("closed-3us-irq-all-64", .us = 3, .depth = 64, .irq = true, .all_cpus = true),
	CLOSED("closed-3us-thread-one-1", .us = 3, .depth = 1),
	CLOSED("closed-3us-thread-one-8", .us = 3, .depth = 8),
	CLOSED("closed-3us-thread-one-64", .us = 3, .depth = 64),
	CLOSED("closed-3us-thread-all-1", .us = 3, .depth = 1, .all_cpus = true),
	CLOSED("closed-3us-thread-all-8", .us = 3, .depth = 8, .all_cpus = true),
	CLOSED("closed-3us-thread-all-64", .us = 3, .depth = 64, .all_cpus = true),
	CLOSED("closed-100us-irq-one-1", .us = 100, .depth = 1, .irq = true),
	CLOSED("closed-100us-irq-one-8", .us = 100, .depth = 8, .irq = true),
	CLOSED("closed-100us-irq-one-64", .us = 100, .depth = 64, .irq = true),
	CLOSED("closed-100us-irq-all-1", .us = 100, .depth = 1, .irq = true, .all_cpus = true),
	CLOSED("closed-100us-irq-all-8", .us = 100, .depth = 8, .irq = true, .all_cpus = true),
	CLOSED("closed-100us-irq-all-64", .us = 100, .depth = 64, .irq = true, .all_cpus = true),
	CLOSED("closed-100us-thread-one-1", .us = 100, .depth = 1),
	CLOSED("closed-100us-thread-one-8", .us = 100, .depth = 8),
	CLOSED("closed-100us-thread-one-64", .us = 100, .depth = 64),
	CLOSED("closed-100us-thread-all-1", .us = 100, .depth = 1, .all_cpus = true),
	CLOSED("closed-100us-thread-all-8", .us = 100, .depth = 8, .all_cpus = true),
	CLOSED("closed-100us-thread-all-64", .us = 100, .depth = 64, .all_cpus = true),
	CLOSED("napping-one", .us = 3, .depth = 64, .naps = true),
	CLOSED("napping-all", .us = 3, .depth = 64, .naps = true, .all_cpus = true),
	{ "split", bench_split },
	{ "million", bench_million },
	{ "queue-memory", bench_queue_memory },
	{ "callers", bench_callers },
	{ "flushers", bench_flushers },
	{ "joins", bench_joins },
	{ "own-jobs", bench_own_jobs },
	{ "tick-32", bench_tick, 32 },
	{ "tick-256", bench_tick, 256 },
	{ "bystander", bench_bystander },
	{ "behind-endless", bench_behind_others, OTHERS_ENDLESS },
	{ "behind-asleep", bench_behind_others, OTHERS_ASLEEP },
	{ "behind-loop", bench_behind_others, OTHERS_LOOP },
	{ "behind-own-2", bench_behind_own, 2 },
	{ "behind-own-4", bench_behind_own, 4 },
	{ "behind-own-10", bench_behind_own, 10 },
	{ "nested", bench_nested },
	{ "naps", bench_naps },
	{ "bullied", bench_bullied },
	{ "full-10", bench_full, 10 },
	{ "full-1000", bench_full, 1000 },
	{ "pools", bench_pools },
	{ "compress", bench_compress, SLOW_NEITHER },
	{ "compress-source", bench_compress, SLOW_SOURCE },
	{ "compress-sink", bench_compress, SLOW_SINK },
	{ "walk-compute", bench_walk, 0 },
	{ "walk-sleep", bench_walk, 1000 },
	{ "scrub-spread", bench_scrub, false },
	{ "scrub-one", bench_scrub, true },
};

static struct dentry *dir;

/* A clock of all the time that any CPU is busy, so that no side effect is missed. */
static u64 busy_ns(void)
{
#ifdef CONFIG_UML_X86
	/* UML accounts by the tick, but it is one process, and its host knows better. */
	struct __kernel_timespec time;
	long call = __NR_clock_gettime;

	asm volatile("syscall" : "+a"(call) : "D"(CLOCK_PROCESS_CPUTIME_ID), "S"(&time)
		     : "rcx", "r11", "memory");
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
#else
	u64 ns = 0;
	int cpu;

	for_each_online_cpu(cpu)
		ns += ktime_get_ns() - get_cpu_idle_time_us(cpu, NULL) * NSEC_PER_USEC;
	return ns;
#endif
}

struct stopwatch stopwatch_start(void)
{
	struct stopwatch watch = { .busy_ns = busy_ns() };

	watch.wall_ns = ktime_get_ns();
	return watch;
}

u64 stopwatch_cpu_ns(struct stopwatch watch)
{
	return busy_ns() - watch.busy_ns;
}

void report(struct seq_file *m, const char *who, const char *what, u64 value, u64 per)
{
	const struct bench_case *c = m->private;

	seq_printf(m, "%s,%s,%s,%llu.%03llu\n", c->name, who, what, value / per,
		   value % per * 1000 / per);
}

void report_time(struct seq_file *m, const char *who, struct stopwatch watch, u64 per)
{
	u64 wall_ns = ktime_get_ns() - watch.wall_ns, cpu_ns = stopwatch_cpu_ns(watch);

	report(m, who, "ns", wall_ns, per);
	report(m, who, "cpu", cpu_ns, per);
}

struct root {
	struct fjq_task task;
	bench_fn fn;
	void *arg;
	long result;
};

static int root_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct root *root = container_of(task, struct root, task);

	root->result = root->fn(w, root->arg);
	return 0;
}

/* As a job, so that the pool's workers are all the threads there are. */
long run_as_job(struct fjq_pool *pool, bench_fn fn, void *arg)
{
	struct root root = { .fn = fn, .arg = arg };
	struct fjq_job job;

	fjq_task_init(&root.task, root_run);
	fjq_job_init(&job, &root.task, NULL);
	return fjq_submit(pool, &job) ?: fjq_wait(&job) ?: root.result;
}

void time_in_pools(struct seq_file *m, const char *who, bench_fn fn, void *arg, long want, u64 per)
{
	static const char * const suffixes[NR_POOLS] = { "1", "2", "all" };

	for (int i = 0; i < (num_online_cpus() > 2 ? NR_POOLS : ALL); i++) {
		struct stopwatch watch;
		char name[32];

		snprintf(name, sizeof(name), "%s-%s", who, suffixes[i]);
		watch = stopwatch_start();
		WARN_ON(run_as_job(pools[i], fn, arg) != want);
		report_time(m, name, watch, per);
	}
}

/* Zeroed, for kvfree().  No more than a few megabytes. */
void *must_alloc(size_t count, size_t size)
{
	return kvcalloc(count, size, GFP_KERNEL | __GFP_NOFAIL);
}

/* If it cannot be made, this warns and gives NULL, which means the common pool. */
struct fjq_pool *fresh_pool(const struct fjq_pool_attrs *attrs)
{
	struct fjq_pool *pool = fjq_pool_create("fresh", attrs);

	return WARN_ON(IS_ERR(pool)) ? NULL : pool;
}

struct runner {
	struct task_struct *thread;
	void (*fn)(unsigned int index, void *arg);
	void *arg;
	unsigned int index;
	struct completion *go;
	struct completion done;
};

static int runner_main(void *runner)
{
	struct runner *r = runner;

	wait_for_completion(r->go);
	r->fn(r->index, r->arg);
	complete(&r->done);
	return 0;
}

/*
 * Call @fn on @count new threads at once, and return the nanoseconds until the last call ended.
 * With @bind, each has a CPU of its own.
 */
u64 run_threads(unsigned int count, bool bind, void (*fn)(unsigned int index, void *arg), void *arg)
{
	struct runner *all = must_alloc(count, sizeof(*all));
	DECLARE_COMPLETION_ONSTACK(go);
	unsigned int made;
	u64 ns;

	for (made = 0; made < count; made++) {
		struct runner *r = &all[made];

		*r = (struct runner) { .fn = fn, .arg = arg, .index = made, .go = &go };
		init_completion(&r->done);
		r->thread = kthread_create(runner_main, r, "fjq-runner");
		if (WARN_ON(IS_ERR(r->thread)))
			break;
		/* It may exit before kthread_stop(). */
		get_task_struct(r->thread);
		if (bind)
			kthread_bind(r->thread, cpumask_nth(made, cpu_online_mask));
		wake_up_process(r->thread);
	}
	ns = ktime_get_ns();
	complete_all(&go);
	for (unsigned int i = 0; i < made; i++)
		wait_for_completion(&all[i].done);
	ns = ktime_get_ns() - ns;
	for (unsigned int i = 0; i < made; i++) {
		kthread_stop(all[i].thread);
		put_task_struct(all[i].thread);
	}
	kvfree(all);
	return ns;
}

/* About a nanosecond a round, with no memory traffic. */
noinline u64 burn(u64 x, u64 rounds)
{
	while (rounds--)
		x = x * 6364136223846793005ULL + 1;
	return x;
}

static u64 rounds_per_ms;

/* Compute for so long, if the CPU is not shared.  Returns 0, to suit a body. */
int burn_us(u64 us)
{
	u64 x = burn(us, us * rounds_per_ms / USEC_PER_MSEC);

	barrier_data(&x);
	return 0;
}

static void burn_calibrate(void)
{
	for (int i = 0; i < 10; i++) {
		u64 start = ktime_get_ns(), x = burn(start, 1000000);

		barrier_data(&x);
		rounds_per_ms = max(rounds_per_ms, 1000000 * NSEC_PER_MSEC / (ktime_get_ns() - start));
	}
}

int cmp_u64(const void *a, const void *b)
{
	return (*(u64 *)a > *(u64 *)b) - (*(u64 *)a < *(u64 *)b);
}

static int case_show(struct seq_file *m, void *unused)
{
	const struct bench_case *c = m->private;

	c->run(m, c->arg);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(case);

static void bench_exit(void)
{
	debugfs_remove(dir);
	if (!IS_ERR_OR_NULL(shared_queue))
		fjq_queue_destroy(shared_queue);
	for (int i = 0; i < NR_POOLS; i++)
		fjq_pool_destroy(pools[i]);
	if (queues[UNBOUND])
		destroy_workqueue(queues[UNBOUND]);
}

static int __init bench_init(void)
{
	pools[ONE] = fjq_pool_create("one", &(struct fjq_pool_attrs){ .nr_workers = 1 });
	pools[TWO] = fjq_pool_create("two", &(struct fjq_pool_attrs){ .nr_workers = 2 });
	pools[ALL] = fjq_pool_create("all", NULL);
	if (!IS_ERR(pools[ALL]))
		shared_queue = fjq_queue_create("bench", pools[ALL], 0, 0);
	queues[PERCPU] = system_long_wq;
	queues[UNBOUND] = alloc_workqueue("bench", WQ_UNBOUND, WQ_MAX_ACTIVE);
	if (IS_ERR(pools[ONE]) || IS_ERR(pools[TWO]) || IS_ERR_OR_NULL(shared_queue) ||
	    !queues[UNBOUND]) {
		bench_exit();
		return -ENOMEM;
	}

	burn_calibrate();
	dir = debugfs_create_dir("fjq_bench", NULL);
	for (int i = 0; i < ARRAY_SIZE(cases); i++)
		debugfs_create_file(cases[i].name, 0400, dir, &cases[i], &case_fops);
	return 0;
}

module_init(bench_init);
module_exit(bench_exit);

MODULE_DESCRIPTION("Benchmarks of fjq and its peers in the kernel");
MODULE_LICENSE("GPL");
