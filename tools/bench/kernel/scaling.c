// SPDX-License-Identifier: GPL-2.0
/* Costs that must not grow with the number of callers, of flushers or of outstanding tasks. */

#include <linux/delay.h>
#include <linux/prandom.h>
#include <linux/slab.h>

#include "bench.h"

#define CALLS		200
#define CALL_N		30
#define CALL_RESULT	832040
#define FLUSHED_JOBS	5000
#define JOINS		400000

static void call_fib(unsigned int index, void *calls)
{
	for (long i = 0; i < (long)calls; i++)
		WARN_ON_ONCE(invoke_fib(pools[ALL], CALL_N) != CALL_RESULT);
}

/* The same number of invokes, shared among a few threads and among many. */
void bench_callers(struct seq_file *m, long unused)
{
	report(m, "10", "ns", run_threads(10, false, call_fib, (void *)(CALLS / 10)), 1);
	report(m, "200", "ns", run_threads(200, false, call_fib, (void *)(CALLS / 200)), 1);
}

/* The flushers wait for @gate, which sleeps until the timed jobs are over. */
struct flushing {
	struct fjq_task task;
	struct fjq_job gate;
	struct completion opened;
	u64 ns;
};

static int gate_task(struct fjq_worker *w, struct fjq_task *task)
{
	fjq_block_begin(w);
	wait_for_completion(&container_of(task, struct flushing, task)->opened);
	fjq_block_end(w);
	return 0;
}

static long empty_root(struct fjq_worker *w, void *unused)
{
	return 0;
}

static void flush_or_submit(unsigned int index, void *flushing)
{
	struct flushing *f = flushing;
	u64 start;

	if (index) {
		fjq_pool_flush(pools[ALL]);
		return;
	}
	/* Long enough for every flusher to have gone to sleep. */
	msleep(50);
	start = ktime_get_ns();
	for (int i = 0; i < FLUSHED_JOBS; i++)
		WARN_ON_ONCE(run_as_job(pools[ALL], empty_root, NULL));
	f->ns += ktime_get_ns() - start;
	complete(&f->opened);
}

void bench_flushers(struct seq_file *m, long unused)
{
	static const unsigned int flushers[] = { 1, 101 };
	struct flushing *both = must_alloc(2, sizeof(*both));

	for (int turn = 0; turn < 4; turn++) {
		struct flushing *f = &both[turn % 2];

		init_completion(&f->opened);
		fjq_task_init(&f->task, gate_task);
		fjq_job_init(&f->gate, &f->task, NULL);
		WARN_ON(fjq_submit(pools[ALL], &f->gate));
		run_threads(flushers[turn % 2] + 1, false, flush_or_submit, f);
		WARN_ON(fjq_wait(&f->gate));
	}
	report(m, "1", "ns", both[0].ns, 2 * FLUSHED_JOBS);
	report(m, "101", "ns", both[1].ns, 2 * FLUSHED_JOBS);
	kvfree(both);
}

struct shuffled {
	unsigned int count;
	struct fjq_task *tasks;
	u32 *order;
};

static int empty_task(struct fjq_worker *w, struct fjq_task *task)
{
	return 0;
}

static long join_shuffled(struct fjq_worker *w, void *shuffled)
{
	const struct shuffled *s = shuffled;

	for (int joined = 0; joined < JOINS; joined += s->count) {
		for (unsigned int i = 0; i < s->count; i++)
			fjq_fork(w, &s->tasks[i]);
		for (unsigned int i = 0; i < s->count; i++)
			WARN_ON_ONCE(fjq_join(w, &s->tasks[s->order[i]]));
	}
	return 0;
}

/* On one worker, so that nothing is stolen.  The time is for a fork and its join. */
static void time_joins(struct seq_file *m, const char *who, unsigned int count)
{
	struct shuffled s = { .count = count };
	struct stopwatch watch;
	struct rnd_state rnd;

	s.tasks = must_alloc(count, sizeof(*s.tasks));
	s.order = must_alloc(count, sizeof(*s.order));
	prandom_seed_state(&rnd, 1);
	for (unsigned int i = 0; i < count; i++) {
		unsigned int other = prandom_u32_state(&rnd) % (i + 1);

		fjq_task_init(&s.tasks[i], empty_task);
		s.order[i] = s.order[other];
		s.order[other] = i;
	}
	watch = stopwatch_start();
	WARN_ON(run_as_job(pools[ONE], join_shuffled, &s));
	report_time(m, who, watch, JOINS);
	kvfree(s.order);
	kvfree(s.tasks);
}

void bench_joins(struct seq_file *m, long unused)
{
	time_joins(m, "800", 800);
	time_joins(m, "8000", 8000);
}
