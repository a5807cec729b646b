// SPDX-License-Identifier: GPL-2.0
/*
 * Partitioning one range in parallel and in place, in two loops.  The first partitions each
 * block by itself, into its low elements and then its high ones.  That gives the number of low
 * elements in all, and so the boundary.  As many high elements lie before the boundary as low
 * ones after it, and the second loop swaps the first of those with the first of these, and so on.
 */

#include "cut.h"

static void *fjq_split_element(const struct fjq_split *split, size_t index)
{
	return split->pivot + (index + 1) * split->order->size;
}

static size_t fjq_block_start(const struct fjq_split *split, size_t block)
{
	return min(block * split->block, split->num);
}

static int fjq_split_block(struct fjq_worker *w, u64 block, u64 end, unsigned int slot, void *arg)
{
	struct fjq_split *split = arg;
	size_t start = fjq_block_start(split, block);

	return fjq_partition(w, split->order, split->pivot, split->bound,
			     fjq_split_element(split, start), fjq_block_start(split, end) - start,
			     &split->lows[end]);
}

/* How many low or high elements the blocks before @block have, once @lows is added up. */
static size_t fjq_count_before(const struct fjq_split *split, size_t block, bool low)
{
	return low ? split->lows[block] : fjq_block_start(split, block) - split->lows[block];
}

/* Find the low or high element number @n.  Returns how many of its kind lie in a row from there. */
static size_t fjq_split_find(const struct fjq_split *split, size_t n, bool low, void **element)
{
	size_t block = 0, after = split->nr_blocks, left;

	while (after - block > 1) {
		size_t middle = (block + after) / 2;

		if (fjq_count_before(split, middle, low) <= n)
			block = middle;
		else
			after = middle;
	}
	left = fjq_count_before(split, after, low) - n;
	if (low)
		*element = fjq_split_element(split, fjq_block_start(split, block) + n -
						    split->lows[block]);
	else
		*element = fjq_split_element(split, fjq_block_start(split, after) - left);
	return left;
}

static __always_inline void fjq_swap_rows(const struct fjq_order *order, void *a, void *b,
					  size_t count, size_t word)
{
	for (size_t size = order->size; count--; a += size, b += size)
		fjq_swap(order, a, b, word);
}

/* The misplaced high elements are the first of their kind, and the misplaced low ones the last. */
static int fjq_split_swap(struct fjq_worker *w, u64 start, u64 end, unsigned int slot, void *arg)
{
	const struct fjq_split *split = arg;
	size_t well_placed = split->lows[split->nr_blocks] - split->loop.end;

	while (start < end) {
		void *high, *low;
		size_t count = min3(fjq_split_find(split, start, false, &high),
				    fjq_split_find(split, well_placed + start, true, &low),
				    (size_t)(end - start));

		if (split->order->word == sizeof(u64))
			fjq_swap_rows(split->order, high, low, count, sizeof(u64));
		else
			fjq_swap_rows(split->order, high, low, count, split->order->word);
		start += count;
	}
	return 0;
}

/* Add up @lows, and return how many high elements lie before the boundary. */
static size_t fjq_split_count_misplaced(struct fjq_split *split)
{
	size_t boundary, block, into;

	split->lows[0] = 0;
	for (block = 0; block < split->nr_blocks; block++)
		split->lows[block + 1] += split->lows[block];
	boundary = split->lows[split->nr_blocks];
	if (boundary == split->num)
		return 0;
	block = boundary / split->block;
	into = boundary % split->block;
	return fjq_count_before(split, block, false) + into -
	       min(into, split->lows[block + 1] - split->lows[block]);
}

/* Describe the next of the two loops, or return false if both are done. */
static bool fjq_split_next_loop(struct fjq_split *split)
{
	unsigned int phase = split->phase++;

	if (phase == 2)
		return false;
	split->loop = (struct fjq_loop) {
		.end = phase ? fjq_split_count_misplaced(split) : split->nr_blocks,
		.min_chunk = phase ? FJQ_SORT_SWAPS : 1,
		.max_chunk = 1,
		.body = phase ? fjq_split_swap : fjq_split_block,
		.arg = split,
	};
	return true;
}

/* A part of one of those loops. */
struct fjq_half {
	struct fjq_task task;
	const struct fjq_loop *loop;
	u64 start;
	u64 end;
};

static int fjq_half_serially(struct fjq_worker *w, const struct fjq_half *half)
{
	const struct fjq_loop *loop = half->loop;
	int err = 0;

	for (u64 at = half->start; at < half->end && !err; at += loop->min_chunk)
		err = fjq_poll(w) ?: loop->body(w, at, min(at + loop->min_chunk, half->end), 0,
						loop->arg);
	return err;
}

/* A task that found no stack has not started, and the loop itself needs next to none. */
static int fjq_half_anyway(struct fjq_worker *w, const struct fjq_half *half, int status)
{
	return status == -EOVERFLOW ? fjq_half_serially(w, half) : status;
}

static int fjq_half_run(struct fjq_worker *w, struct fjq_task *task)
{
	const struct fjq_half *half = container_of(task, struct fjq_half, task);
	u64 middle = half->end - (half->end - half->start) / 2;
	struct fjq_half left = { .loop = half->loop, .start = half->start, .end = middle };
	struct fjq_half right = { .loop = half->loop, .start = middle, .end = half->end };
	int err;

	if (half->end - half->start <= half->loop->min_chunk)
		return fjq_half_serially(w, half);
	fjq_task_init(&left.task, fjq_half_run);
	fjq_task_init(&right.task, fjq_half_run);
	fjq_fork(w, &right.task);
	err = fjq_half_anyway(w, &left, fjq_call(w, &left.task));
	return fjq_half_anyway(w, &right, fjq_join(w, &right.task)) ?: err;
}

/* Partition by fork and join.  fjq_sort() must not use a real loop, whose helpers allocate. */
int fjq_split_call(struct fjq_worker *w, struct fjq_split *split)
{
	int err = 0;

	while (!err && fjq_split_next_loop(split)) {
		struct fjq_half all = { .loop = &split->loop, .end = split->loop.end };

		fjq_task_init(&all.task, fjq_half_run);
		err = fjq_half_run(w, &all.task);
	}
	return err;
}

static int fjq_split_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	struct fjq_split *split = container_of(c, struct fjq_split, c);

	if (!fjq_split_next_loop(split))
		return 0;
	fjq_loop_init(&split->loop_state, &split->loop);
	fjq_completer_add(w, c, &split->loop_state.c, true);
	return FJQ_COMPLETER_AGAIN;
}

/*
 * fjq_cut_begin() has chosen @range's pivot, and @bound.  @lows has room for @nr_blocks + 1, and
 * afterwards its entry at @split->nr_blocks is the number of low elements.
 */
void fjq_split_init(struct fjq_split *split, const struct fjq_order *order,
		    const struct fjq_range *range, int bound, size_t *lows, size_t nr_blocks)
{
	static const struct fjq_completer_ops ops = { .compute = fjq_split_compute };

	fjq_completer_init(&split->c, &ops);
	split->order = order;
	split->pivot = range->base;
	split->num = range->num - 1;
	split->bound = bound;
	split->block = DIV_ROUND_UP(split->num, nr_blocks);
	split->nr_blocks = DIV_ROUND_UP(split->num, split->block);
	split->lows = lows;
	split->phase = 0;
}
