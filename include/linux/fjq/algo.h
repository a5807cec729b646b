/* SPDX-License-Identifier: GPL-2.0 */
/* Loops over ranges and containers, reduce, scan, sort and pipelines. */
#ifndef _LINUX_FJQ_ALGO_H
#define _LINUX_FJQ_ALGO_H

#include <linux/fjq/completer.h>
#include <linux/fjq/pool.h>

/**
 * struct fjq_loop - a parallel loop, for fjq_loop_run()
 * @start: the first index
 * @end: one past the last
 * @min_chunk: no body gets fewer items, but the one that reaches @end
 * @max_chunk: no body gets more, unless @min_chunk or @align needs it; 0: any
 * @align: chunks meet at multiples of this, counted from index 0
 * @max_threads: the most bodies that run at once; 0: any number
 * @killable: a fatal signal to the caller cancels the loop
 * @body: Handles the items from @start to before @end, and returns 0 or a
 *	negative errno.  No other body has its @slot while it runs, and @slot is
 *	below @max_threads if that is set.
 * @arg: passed to @body and @node_of
 * @node_of: Optional.  The NUMA node that is near an item.  Before any body runs, it is
 *	asked about one item in each @min_chunk, or about 2^18 evenly spread ones if that
 *	is fewer.  A node that is invalid, offline or without CPUs means anywhere.
 * @limit: Optional.  No body starts at or beyond this index, which bodies may lower
 *	with fjq_lower_limit().  All items before it are still handled.
 */
struct fjq_loop {
	u64 start;
	u64 end;
	u64 min_chunk;
	u64 max_chunk;
	u64 align;
	unsigned int max_threads;
	bool killable;
	int (*body)(struct fjq_worker *w, u64 start, u64 end, unsigned int slot, void *arg);
	void *arg;
	int (*node_of)(u64 index, void *arg);
	atomic64_t *limit;
};

/**
 * fjq_lower_limit() - stop a loop or reduce at an index, unless it stops earlier already
 * @limit: the one in its &struct fjq_loop or &struct fjq_fold; its value counts as a u64
 * @index: the first item that is no longer wanted
 *
 * A search sets @limit to the end of its range, lowers it at each match, and finds the
 * first match there afterwards.
 */
static inline void fjq_lower_limit(atomic64_t *limit, u64 index)
{
	s64 old = atomic64_read(limit);

	while (index < (u64)old && !atomic64_try_cmpxchg_relaxed(limit, &old, index))
		;
}

int fjq_loop_run(struct fjq_pool *pool, const struct fjq_loop *loop);
int fjq_for(struct fjq_pool *pool, u64 start, u64 end, u64 grain,
	    int (*body)(struct fjq_worker *w, u64 start, u64 end, void *arg), void *arg);
int fjq_for_killable(struct fjq_pool *pool, u64 start, u64 end, u64 grain,
		     int (*body)(struct fjq_worker *w, u64 start, u64 end, void *arg), void *arg);

typedef void *(*fjq_next_fn)(void *container, void *prev, unsigned long *index);
typedef int (*fjq_each_fn)(struct fjq_worker *w, void *thing, unsigned long index, void *arg);

int fjq_each(struct fjq_pool *pool, void *container, fjq_next_fn next, fjq_each_fn body, void *arg);
int fjq_each_killable(struct fjq_pool *pool, void *container, fjq_next_fn next, fjq_each_fn body,
		      void *arg);

/**
 * struct fjq_fold - how to sum up a range, for fjq_reduce() and fjq_scan()
 * @start: the first index
 * @end: one past the last
 * @min_chunk: no call gets fewer items, but the one that reaches @end
 * @size: of an accumulator, which must be fit to copy with memcpy()
 * @identity: the accumulator of no items; NULL if that is all zeros
 * @fold: adds a range of items to @acc, and returns 0 or a negative errno
 * @combine: Adds to @acc the accumulator @next, of the items that follow.  It
 *	must be associative, but need not be commutative.
 * @arg: passed to every callback
 * @max_chunk: As in a loop.  With 0, a call gets about a 256th of each thread's share.
 *	Give less if a stretch of items that short may be most of the work.
 * @limit: optional, and only for a reduce: as in a loop
 * @killable: a fatal signal to the caller cancels the reduce or scan
 */
struct fjq_fold {
	u64 start;
	u64 end;
	u64 min_chunk;
	size_t size;
	const void *identity;
	int (*fold)(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg);
	void (*combine)(void *acc, const void *next, void *arg);
	void *arg;
	u64 max_chunk;
	atomic64_t *limit;
	bool killable;
};

int fjq_reduce(struct fjq_pool *pool, const struct fjq_fold *fold, void *total);
int fjq_scan(struct fjq_pool *pool, const struct fjq_fold *fold,
	     int (*emit)(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg),
	     void *total);

int fjq_sort(struct fjq_pool *pool, void *base, size_t num, size_t size,
	     cmp_r_func_t cmp_func, swap_r_func_t swap_func, const void *priv);
int fjq_sort_killable(struct fjq_pool *pool, void *base, size_t num, size_t size,
		      cmp_r_func_t cmp_func, swap_r_func_t swap_func, const void *priv);

#define FJQ_PIPELINE_END	1

/**
 * struct fjq_pipeline - a stream of items, for fjq_pipeline_run()
 * @source: Fills in the next item, one at a time.  Returns 0, FJQ_PIPELINE_END if there
 *	is no such item, or a negative errno.
 * @work: Handles an item, in parallel with others.  @slot is as in &struct fjq_loop.
 * @sink: Optional.  Takes an item, one at a time and in the source's order.  Without it, an
 *	item is finished when its @work returns, so items finish in any order.
 * @item_size: fjq allocates the items, zeroed, and reuses them
 * @window: the most items that @source has begun and that are not finished; 0 for
 *	four for each thread
 * @max_threads: the most callbacks that run at once; 0: any number
 * @killable: a fatal signal to the caller cancels the pipeline
 * @arg: passed to every callback
 * @discard: Optional.  After an error or a kill it is called, in order, for each item that
 *	@source filled in and @sink was not given; or with no @sink, that @work was not given.
 */
struct fjq_pipeline {
	int (*source)(struct fjq_worker *w, void *item, void *arg);
	int (*work)(struct fjq_worker *w, void *item, unsigned int slot, void *arg);
	int (*sink)(struct fjq_worker *w, void *item, void *arg);
	size_t item_size;
	unsigned int window;
	unsigned int max_threads;
	bool killable;
	void *arg;
	void (*discard)(void *item, void *arg);
};

int fjq_pipeline_run(struct fjq_pool *pool, const struct fjq_pipeline *pipeline);

#endif /* _LINUX_FJQ_ALGO_H */
