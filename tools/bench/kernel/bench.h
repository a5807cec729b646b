/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _BENCH_H
#define _BENCH_H

#include <linux/fjq.h>
#include <linux/seq_file.h>
#include <linux/workqueue.h>

/* Pools of one worker, of two, and of one for each CPU. */
enum { ONE, TWO, ALL, NR_POOLS };

extern struct fjq_pool *pools[NR_POOLS];

/* A per-CPU workqueue and an unbound one. */
enum { PERCPU, UNBOUND, NR_QUEUES };

extern struct workqueue_struct *queues[NR_QUEUES];
extern const char * const queue_names[NR_QUEUES];

/* A queue of pools[ALL], with every default. */
extern struct fjq_queue *shared_queue;

/* See closed.c. */
struct closed_loop {
	unsigned int us;		/* that a request computes for */
	bool irq;			/* interrupts submit, not threads */
	bool all_cpus;			/* every CPU submits, not just the first */
	unsigned int depth;		/* requests in flight, for each CPU that submits */
	bool naps;			/* every tenth request also sleeps, and does not say so */
};

/* What another queue is doing, while a job waits to start. */
enum { OTHERS_ENDLESS, OTHERS_ASLEEP, OTHERS_LOOP };

/* Which end of the compressor sleeps. */
enum { SLOW_NEITHER, SLOW_SOURCE, SLOW_SINK };

struct stopwatch {
	u64 wall_ns;
	u64 busy_ns;
};

struct stopwatch stopwatch_start(void);
u64 stopwatch_cpu_ns(struct stopwatch watch);
void report(struct seq_file *m, const char *who, const char *what, u64 value, u64 per);
void report_time(struct seq_file *m, const char *who, struct stopwatch watch, u64 per);

typedef long (*bench_fn)(struct fjq_worker *w, void *arg);

long run_as_job(struct fjq_pool *pool, bench_fn fn, void *arg);
void time_in_pools(struct seq_file *m, const char *who, bench_fn fn, void *arg, long want, u64 per);
u64 run_threads(unsigned int count, bool bind, void (*fn)(unsigned int index, void *arg), void *arg);
struct fjq_pool *fresh_pool(const struct fjq_pool_attrs *attrs);
void *must_alloc(size_t count, size_t size);
long invoke_fib(struct fjq_pool *pool, long n);
int cmp_u64(const void *a, const void *b);
u64 burn(u64 x, u64 rounds);
int burn_us(u64 us);

/* The cases.  Each runs one round of its contenders, and WARNs at a wrong result. */
void bench_fib(struct seq_file *m, long unused);
void bench_queens(struct seq_file *m, long unused);
void bench_uts(struct seq_file *m, long tree);
void bench_steals(struct seq_file *m, long unused);
void bench_even(struct seq_file *m, long us);
void bench_skewed(struct seq_file *m, long us);
void bench_loop(struct seq_file *m, long unused);
void bench_reduce(struct seq_file *m, long unused);
void bench_sort(struct seq_file *m, long unused);
void bench_invoke(struct seq_file *m, long unused);
void bench_latency(struct seq_file *m, long unused);
void bench_beside(struct seq_file *m, long as_job);
void bench_blockers(struct seq_file *m, long unused);
void bench_idle(struct seq_file *m, long unused);
void bench_memory(struct seq_file *m, long unused);
void bench_wide_sort(struct seq_file *m, long unused);
void bench_clump(struct seq_file *m, long which);
void bench_amid(struct seq_file *m, long unused);
void bench_stream(struct seq_file *m, long us);
void bench_backlog(struct seq_file *m, long unused);
void bench_closed(struct seq_file *m, long loop);
void bench_split(struct seq_file *m, long unused);
void bench_million(struct seq_file *m, long unused);
void bench_queue_memory(struct seq_file *m, long unused);
void bench_callers(struct seq_file *m, long unused);
void bench_flushers(struct seq_file *m, long unused);
void bench_joins(struct seq_file *m, long unused);
void bench_own_jobs(struct seq_file *m, long unused);
void bench_tick(struct seq_file *m, long workers);
void bench_bystander(struct seq_file *m, long unused);
void bench_behind_others(struct seq_file *m, long doing);
void bench_behind_own(struct seq_file *m, long count);
void bench_nested(struct seq_file *m, long unused);
void bench_naps(struct seq_file *m, long unused);
void bench_bullied(struct seq_file *m, long unused);
void bench_full(struct seq_file *m, long count);
void bench_pools(struct seq_file *m, long unused);
void bench_compress(struct seq_file *m, long slow);
void bench_walk(struct seq_file *m, long fetch_us);
void bench_scrub(struct seq_file *m, long one_node);
void bench_list(struct seq_file *m, long unused);
void bench_xarray(struct seq_file *m, long unused);
void bench_scatterlist(struct seq_file *m, long unused);
void bench_spikes(struct seq_file *m, long unused);
void bench_slow_source(struct seq_file *m, long us);
void bench_slow_sort(struct seq_file *m, long unused);

#endif /* _BENCH_H */
