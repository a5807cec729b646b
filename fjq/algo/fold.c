// SPDX-License-Identifier: GPL-2.0
/*
 * Reduce and scan.  The range is cut into blocks, each with an accumulator; a
 * loop folds the blocks, and the caller combines them in order.
 */

#include <linux/fjq.h>
#include <linux/math64.h>
#include <linux/slab.h>
#include <linux/string.h>

/* Enough for uneven blocks to balance. */
#define FJQ_BLOCKS_PER_WORKER	64
/* Large accumulators get fewer blocks, down to one for each worker. */
#define FJQ_BYTES_PER_WORKER	(64 * 1024)
/* A long block is folded in steps of about this many items, with a poll between. */
#define FJQ_STEP_ITEMS		(1 << 18)

struct fjq_blocks {
	const struct fjq_fold *fold;
	/* What the loop does with each block: @fold->fold, or a scan's emit. */
	int (*visit)(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg);
	u64 length;			/* of a block, but the last */
	u64 count;
	size_t stride;			/* between accumulators */
	void *accs;			/* @count, and one more for a scan's own use */
};

static void *fjq_acc(const struct fjq_blocks *blocks, u64 n)
{
	return blocks->accs + (size_t)n * blocks->stride;
}

static void fjq_acc_clear(const struct fjq_fold *fold, void *acc)
{
	if (fold->identity)
		memcpy(acc, fold->identity, fold->size);
	else
		memset(acc, 0, fold->size);
}

static int fjq_visit_block(struct fjq_worker *w, u64 n, u64 next, unsigned int slot, void *arg)
{
	const struct fjq_blocks *blocks = arg;
	const struct fjq_fold *fold = blocks->fold;
	u64 step = max_t(u64, fold->min_chunk, FJQ_STEP_ITEMS);
	u64 start = fold->start + n * blocks->length;
	u64 left = min(blocks->length, fold->end - start);
	int err;

	/* Stop short of leaving less than a step, which could be under @min_chunk. */
	for (; left / 2 >= step; start += step, left -= step) {
		err = blocks->visit(w, start, start + step, fjq_acc(blocks, n), fold->arg) ?:
		      fjq_poll(w);
		if (err)
			return err;
	}
	return blocks->visit(w, start, start + left, fjq_acc(blocks, n), fold->arg);
}

static int fjq_visit_blocks(struct fjq_pool *pool, struct fjq_blocks *blocks)
{
	struct fjq_loop loop = {
		.end = blocks->count,
		.min_chunk = !!blocks->fold->min_chunk,
		.max_chunk = 1,
		.body = fjq_visit_block,
		.arg = blocks,
	};

	return fjq_loop_run(pool, &loop);
}

/* Without memory there is one block, and @total is its accumulator. */
static void fjq_blocks_cut(struct fjq_pool *pool, struct fjq_blocks *blocks, void *total)
{
	const struct fjq_fold *fold = blocks->fold;
	u64 items = fold->end - fold->start, most;

	/* Bodies write their accumulators all the time, so give each its own lines. */
	blocks->stride = ALIGN(fold->size, SMP_CACHE_BYTES);
	most = clamp_t(size_t, FJQ_BYTES_PER_WORKER / blocks->stride, 1, FJQ_BLOCKS_PER_WORKER) *
	       (fjq_pool_workers(pool) + 1);
	blocks->length = max(div64_u64(items - 1, most) + 1, fold->min_chunk);
	blocks->count = div64_u64(items - 1, blocks->length) + 1;
	if (blocks->count > 1)
		blocks->accs = kvmalloc_array(blocks->count + 1, blocks->stride,
					      GFP_KERNEL | __GFP_NOWARN | __GFP_NORETRY);
	if (!blocks->accs) {
		blocks->length = items;
		blocks->count = 1;
		blocks->accs = total;
	}
	for (u64 n = 0; n < blocks->count; n++)
		fjq_acc_clear(fold, fjq_acc(blocks, n));
}

/* Add up the blocks.  For a scan, leave in each the sum of those before it. */
static void fjq_blocks_combine(const struct fjq_blocks *blocks, void *total, bool scan)
{
	const struct fjq_fold *fold = blocks->fold;
	void *before = fjq_acc(blocks, blocks->count);

	for (u64 n = 0; n < blocks->count; n++) {
		if (scan)
			memcpy(before, total, fold->size);
		fold->combine(total, fjq_acc(blocks, n), fold->arg);
		if (scan)
			memcpy(fjq_acc(blocks, n), before, fold->size);
	}
}

static int fjq_fold_run(struct fjq_pool *pool, const struct fjq_fold *fold,
			int (*emit)(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg),
			void *total)
{
	struct fjq_blocks blocks = { .fold = fold, .visit = fold->fold };
	int err;

	if (fold->start > fold->end || !fold->size || fold->size > INT_MAX)
		return -EINVAL;
	fjq_acc_clear(fold, total);
	if (fold->start == fold->end)
		return 0;

	fjq_blocks_cut(pool, &blocks, total);
	if (blocks.count == 1) {
		blocks.visit = emit ?: fold->fold;
		return fjq_visit_blocks(pool, &blocks);
	}

	err = fjq_visit_blocks(pool, &blocks);
	if (!err)
		fjq_blocks_combine(&blocks, total, emit);
	if (!err && emit) {
		blocks.visit = emit;
		err = fjq_visit_blocks(pool, &blocks);
	}
	kvfree(blocks.accs);
	return err;
}

/**
 * fjq_reduce() - sum up a range in parallel, in index order
 * @pool: NULL for the common pool
 * @fold: the range, and how to sum it up
 * @total: gets the accumulator of the whole range
 *
 * Context: Any that may sleep.  If no memory is free it runs serially.
 * Return: As fjq_loop_run(), and -EINVAL if @fold->size is 0.
 */
int fjq_reduce(struct fjq_pool *pool, const struct fjq_fold *fold, void *total)
{
	return fjq_fold_run(pool, fold, NULL, total);
}
EXPORT_SYMBOL_GPL(fjq_reduce);

/**
 * fjq_scan() - compute the prefix sums of a range in parallel
 * @pool: NULL for the common pool
 * @fold: the range, and how to sum it up
 * @emit: Called once for each item, in ranges.  @acc holds the sum of all the items
 *	before @start.  It adds its items to @acc, as @fold->fold does, and stores
 *	the running sums wherever they belong.
 * @total: gets the accumulator of the whole range
 *
 * No @emit starts until every fold has returned, so it may overwrite the items.
 *
 * Context: As fjq_reduce().
 * Return: As fjq_reduce().
 */
int fjq_scan(struct fjq_pool *pool, const struct fjq_fold *fold,
	     int (*emit)(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg),
	     void *total)
{
	return fjq_fold_run(pool, fold, emit, total);
}
EXPORT_SYMBOL_GPL(fjq_scan);
