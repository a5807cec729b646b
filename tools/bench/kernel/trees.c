// SPDX-License-Identifier: GPL-2.0
/* Recursions with no cutoff: fib, N-Queens and UTS. */

#include "../../samples/ops/nqueens.h"
#include "../../samples/ops/uts.h"
#include "../serial.h"
#include "bench.h"

/* fib(n) forks fib(n + 1) - 1 times.  A workqueue gets a smaller n, and times are per fork. */
#define FIB_FORKS	14930351
#define SMALL_N		22
#define SMALL_RESULT	17711
#define SMALL_FORKS	28656

struct fib {
	struct fjq_task task;
	long n;			/* and then the result */
};

#define DEFINE_FIB_TASK(fn)						\
static long fn(struct fjq_worker *w, long n);				\
static int fn##_task(struct fjq_worker *w, struct fjq_task *task)	\
{									\
	struct fib *f = container_of(task, struct fib, task);		\
									\
	f->n = fn(w, f->n);						\
	return 0;							\
}									\
static long fn##_root(struct fjq_worker *w, void *n)			\
{									\
	return fn(w, (long)n);						\
}

DEFINE_FIB_TASK(fib_unfork)
DEFINE_FIB_TASK(fib_join)

static noinline long fib_unfork(struct fjq_worker *w, long n)
{
	struct fib a;
	long b;

	if (n < 2)
		return n;
	a.n = n - 1;
	fjq_task_init(&a.task, fib_unfork_task);
	fjq_fork(w, &a.task);
	b = fib_unfork(w, n - 2);
	if (fjq_unfork(w, &a.task))
		return opaque(fib_unfork(w, a.n)) + b;
	fjq_join(w, &a.task);
	return a.n + b;
}

static noinline long fib_join(struct fjq_worker *w, long n)
{
	struct fib a;
	long b;

	if (n < 2)
		return n;
	a.n = n - 1;
	fjq_task_init(&a.task, fib_join_task);
	fjq_fork(w, &a.task);
	b = fib_join(w, n - 2);
	fjq_join(w, &a.task);
	return a.n + b;
}

FJQ_TASK(long, fib_typed, long, n)
{
	FJQ_FUTURE(fib_typed) a;
	long b;

	if (n < 2)
		return n;
	FJQ_FORK(w, fib_typed, &a, n - 1);
	b = fib_typed(w, n - 2);
	return opaque(FJQ_JOIN(w, fib_typed, &a)) + b;
}

/* Like the others, and like plain recursion, it is kept from being inlined into itself. */
static noinline long fib_typed(struct fjq_worker *w, long n);

static long fib_typed_root(struct fjq_worker *w, void *n)
{
	return fib_typed(w, (long)n);
}

long invoke_fib(struct fjq_pool *pool, long n)
{
	long result = 0;

	return FJQ_INVOKE(pool, &result, fib_typed, n) ?: result;
}

struct fib_work {
	struct work_struct work;
	struct workqueue_struct *queue;
	long n;
};

/* A workqueue at its best: take the item back if it has not started. */
static void fib_work_fn(struct work_struct *work)
{
	struct fib_work *f = container_of(work, struct fib_work, work);
	struct fib_work a = { .queue = f->queue, .n = f->n - 1 };
	struct fib_work b = { .queue = f->queue, .n = f->n - 2 };

	if (f->n < 2)
		return;
	INIT_WORK_ONSTACK(&a.work, fib_work_fn);
	queue_work(f->queue, &a.work);
	fib_work_fn(&b.work);
	if (cancel_work(&a.work))
		fib_work_fn(&a.work);
	else
		flush_work(&a.work);
	destroy_work_on_stack(&a.work);
	f->n = a.n + b.n;
}

void bench_fib(struct seq_file *m, long unused)
{
	struct stopwatch watch = stopwatch_start();

	WARN_ON(fib_serial(opaque(FIB_N)) != FIB_RESULT);
	report_time(m, "serial", watch, FIB_FORKS);
	time_in_pools(m, "fjq", fib_unfork_root, (void *)FIB_N, FIB_RESULT, FIB_FORKS);
	time_in_pools(m, "typed", fib_typed_root, (void *)FIB_N, FIB_RESULT, FIB_FORKS);
	time_in_pools(m, "join", fib_join_root, (void *)FIB_N, FIB_RESULT, FIB_FORKS);
	for (int i = 0; i < NR_QUEUES; i++) {
		struct fib_work f = { .queue = queues[i], .n = SMALL_N };

		watch = stopwatch_start();
		fib_work_fn(&f.work);
		report_time(m, queue_names[i], watch, SMALL_FORKS);
		WARN_ON(f.n != SMALL_RESULT);
	}
}

static long queens_root(struct fjq_worker *w, void *unused)
{
	return queens_count(w, board_empty(QUEENS_N));
}

void bench_queens(struct seq_file *m, long unused)
{
	struct stopwatch watch = stopwatch_start();

	WARN_ON(queens_serial(board_empty(opaque(QUEENS_N))) != QUEENS_RESULT);
	report_time(m, "serial", watch, 1);
	time_in_pools(m, "fjq", queens_root, NULL, QUEENS_RESULT, 1);
}

static long joins_root(struct fjq_worker *w, void *tree)
{
	struct uts_count sum;

	return uts_by_joins(w, (long)tree, &sum) ?: (long)sum.nodes;
}

static long completers_root(struct fjq_worker *w, void *tree)
{
	struct uts_count sum;

	return uts_by_completers(w, (long)tree, &sum) ?: (long)sum.nodes;
}

void bench_uts(struct seq_file *m, long tree)
{
	long nodes = tree == 1 ? T1_NODES : T3_NODES;
	struct stopwatch watch = stopwatch_start();

	WARN_ON(uts_serial(tree) != nodes);
	report_time(m, "serial", watch, 1);
	time_in_pools(m, "fjq", tree == 1 ? joins_root : completers_root, (void *)tree, nodes, 1);
	if (tree == 3) {
		unsigned long handoffs = fjq_pool_stat(pools[ONE], FJQ_STAT_HANDOFF);
		unsigned long sleeps = fjq_pool_stat(pools[TWO], FJQ_STAT_JOIN_SLEEP);
		unsigned long steals = fjq_pool_stat(pools[TWO], FJQ_STAT_STEAL);

		time_in_pools(m, "join", joins_root, (void *)tree, nodes, 1);
		report(m, "join-1", "handoffs", fjq_pool_stat(pools[ONE], FJQ_STAT_HANDOFF) - handoffs,
		       1);
		report(m, "join-2", "sleeps", fjq_pool_stat(pools[TWO], FJQ_STAT_JOIN_SLEEP) - sleeps, 1);
		report(m, "join-2", "steals", fjq_pool_stat(pools[TWO], FJQ_STAT_STEAL) - steals, 1);
	}
}

static int count_body(struct fjq_worker *w, u64 start, u64 end, void *arg)
{
	return burn(start, 20000 * (end - start)) == 2;
}

static long count_loop(struct fjq_worker *w, void *unused)
{
	return fjq_for(fjq_pool_of(w), 0, 20000, 1, count_body, NULL);
}

static void report_counts(struct seq_file *m, const char *who, bench_fn fn, void *arg)
{
	static const struct {
		enum fjq_stat stat;
		const char *name;
	} counts[] = {
		{ FJQ_STAT_STEAL, "steals" }, { FJQ_STAT_STEAL_ATTEMPT, "attempts" },
		{ FJQ_STAT_HELP_THIEF, "helps" }, { FJQ_STAT_HELP_CHAIN, "chain-helps" },
		{ FJQ_STAT_IDLE_SLEEP, "idle-sleeps" }, { FJQ_STAT_JOIN_SLEEP, "join-sleeps" },
		{ FJQ_STAT_ASK, "asks" }, { FJQ_STAT_IPI, "ipis" }, { FJQ_STAT_OFFER, "offers" },
	};
	struct fjq_pool *pool = fjq_pool_create("counted", NULL);
	char name[32];

	if (WARN_ON(IS_ERR(pool)))
		return;
	run_as_job(pool, fn, arg);
	snprintf(name, sizeof(name), "%s-cpus%u", who, num_online_cpus());
	for (int i = 0; i < ARRAY_SIZE(counts); i++)
		report(m, name, counts[i].name, fjq_pool_stat(pool, counts[i].stat), 1);
	fjq_pool_destroy(pool);
}

/* Counts, not times, so emulated CPUs will do. */
void bench_steals(struct seq_file *m, long unused)
{
	report_counts(m, "fib", fib_unfork_root, (void *)36);
	report_counts(m, "loop", count_loop, NULL);
}
