// SPDX-License-Identifier: GPL-2.0
/*
 * Scan.  The items are cut into blocks, and one loop over those folds while a second emits.
 *
 * The second may be shared out quite differently from the first, and by then no item may be
 * folded again.  So the first leaves an accumulator in every block.  A run is a stretch of
 * blocks that one slot folded in a row, and each block holds the sum from its run's start to
 * its own end.  Between the loops, the last block of each run gets the sum of all that
 * precedes the run instead.  So a slot can start to emit at any block, for one combine, and
 * there are only as many combines as steals and claims, however many blocks there are.
 */

#include <linux/log2.h>

#include "fold.h"

#define FJQ_MAX_BLOCKS		(1U << 20)
/* A long block is visited in steps of about this many items, with a poll between. */
#define FJQ_STEP_ITEMS		(1 << 18)

/* The blocks' accumulators come first, and then one for each slot. */
static void *fjq_block_acc(const struct fjq_fold_state *state, u32 block)
{
	return state->accs + block * state->stride;
}

static void *fjq_slot_acc(const struct fjq_fold_state *state, unsigned int slot)
{
	size_t blocks = ALIGN(state->scan.nr_blocks * state->stride, SMP_CACHE_BYTES);

	return state->accs + blocks + slot * ALIGN(state->stride, SMP_CACHE_BYTES);
}

static int fjq_block_visit(struct fjq_worker *w, const struct fjq_fold_state *state, u64 block,
			   int (*visit)(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg),
			   void *acc)
{
	const struct fjq_fold *fold = state->fold;
	u64 step = max_t(u64, fold->min_chunk, min_not_zero(fold->max_chunk, (u64)FJQ_STEP_ITEMS));
	u64 start = fold->start + block * state->scan.block_items;
	u64 left = min(state->scan.block_items, fold->end - start);

	/* Stop short of leaving less than @min_chunk. */
	for (; left > step && left - step >= fold->min_chunk; start += step, left -= step) {
		int err = visit(w, start, start + step, acc, fold->arg) ?: fjq_poll(w);

		if (err)
			return err;
	}
	return visit(w, start, start + left, acc, fold->arg);
}

/* Does @block follow the last that @slot had?  Block 0 follows none. */
static bool fjq_scan_follows(struct fjq_fold_state *state, u32 block, unsigned int slot)
{
	bool follows = block && state->scan.next[slot] == block;

	state->scan.next[slot] = block + 1;
	return follows;
}

static int fjq_scan_fold(struct fjq_worker *w, u64 block, u64 end, unsigned int slot, void *arg)
{
	struct fjq_fold_state *state = arg;
	void *acc = fjq_slot_acc(state, slot);
	int err;

	/* For now this only marks where runs start. */
	state->scan.run_end[block] = fjq_scan_follows(state, block, slot);
	if (!state->scan.run_end[block])
		fjq_acc_clear(state->fold, acc);
	err = fjq_block_visit(w, state, block, state->fold->fold, acc);
	memcpy(fjq_block_acc(state, block), acc, state->fold->size);
	return err;
}

/* Add up the runs, and leave in @run_end the last block of each block's run. */
static void fjq_scan_link_runs(struct fjq_fold_state *state)
{
	const struct fjq_fold *fold = state->fold;
	void *before = fjq_slot_acc(state, 0);
	u32 *run_end = state->scan.run_end;

	for (u32 first = 0, last; first < state->scan.nr_blocks; first = last + 1) {
		for (last = first; last + 1 < state->scan.nr_blocks && run_end[last + 1]; last++)
			;
		memset32(run_end + first, last, last + 1 - first);
		memcpy(before, state->total, fold->size);
		fold->combine(state->total, fjq_block_acc(state, last), fold->arg);
		memcpy(fjq_block_acc(state, last), before, fold->size);
	}
	memset32(state->scan.next, 0, state->loop.max_threads);
}

static int fjq_scan_emit(struct fjq_worker *w, u64 block, u64 end, unsigned int slot, void *arg)
{
	struct fjq_fold_state *state = arg;
	const struct fjq_fold *fold = state->fold;
	const u32 *run_end = state->scan.run_end;
	void *acc = fjq_slot_acc(state, slot);

	if (!fjq_scan_follows(state, block, slot)) {
		memcpy(acc, fjq_block_acc(state, run_end[block]), fold->size);
		if (block && run_end[block - 1] == run_end[block])
			fold->combine(acc, fjq_block_acc(state, block - 1), fold->arg);
	}
	return fjq_block_visit(w, state, block, state->emit, acc);
}

/* With one slot the blocks come in order, so there is no need to fold first. */
static int fjq_scan_serially(struct fjq_worker *w, u64 block, u64 end, unsigned int slot, void *arg)
{
	struct fjq_fold_state *state = arg;

	return fjq_block_visit(w, state, block, state->emit, state->total);
}

static void fjq_scan_cut(struct fjq_fold_state *state, unsigned int threads)
{
	const struct fjq_fold *fold = state->fold;
	u64 last = fold->end - fold->start - 1;
	unsigned int per_thread;

	state->stride = fold->size < SMP_CACHE_BYTES ? roundup_pow_of_two(fold->size) :
						       ALIGN(fold->size, SMP_CACHE_BYTES);
	per_thread = clamp_t(size_t, FJQ_FOLD_BYTES / state->stride, 1, FJQ_FOLD_CHUNKS);
	state->scan.block_items = max(fjq_fold_chunk(fold, threads, per_thread),
				      last / FJQ_MAX_BLOCKS + 1);
	state->scan.nr_blocks = div64_u64(last, state->scan.block_items) + 1;
}

/* Returns the number of slots, which is 1 without memory. */
static unsigned int fjq_scan_alloc(struct fjq_fold_state *state, unsigned int threads, gfp_t gfp)
{
	size_t slot_stride = ALIGN(state->stride, SMP_CACHE_BYTES);
	unsigned int slots = fjq_fold_slots(threads, slot_stride), nr_blocks = state->scan.nr_blocks;
	u64 accs = (u64)nr_blocks * state->stride + (u64)(slots + 1) * slot_stride;

	accs = ALIGN(accs, sizeof(u32));
	if (nr_blocks > 1 && accs < INT_MAX / 2)
		state->memory = kvmalloc(accs + (slots + nr_blocks) * sizeof(u32), gfp);
	if (!state->memory)
		return 1;
	state->accs = state->memory;
	state->scan.next = memset32(state->memory + accs, 0, slots);
	state->scan.run_end = state->scan.next + slots;
	return slots;
}

static int fjq_scan_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	unsigned int threads = fjq_pool_workers(fjq_pool_of(w)) + 1;
	struct fjq_fold_state *state = fjq_fold_state_of(c);
	const struct fjq_fold *fold = state->fold;

	if (state->phase) {
		if (state->loop.body != fjq_scan_fold)
			return 0;
		fjq_scan_link_runs(state);
		state->loop.body = fjq_scan_emit;
		return fjq_fold_run_loop(w, state);
	}
	if (!fjq_fold_valid(fold) || !state->emit || fold->limit)
		return -EINVAL;
	fjq_acc_clear(fold, state->total);
	if (fold->start == fold->end)
		return 0;
	fjq_scan_cut(state, threads);
	state->loop = (struct fjq_loop) {
		.end = state->scan.nr_blocks,
		.min_chunk = !!fold->min_chunk,
		.max_chunk = 1,
		.max_threads = fjq_scan_alloc(state, threads, fjq_fold_gfp(w)),
		.arg = state,
	};
	state->loop.body = state->memory ? fjq_scan_fold : fjq_scan_serially;
	return fjq_fold_run_loop(w, state);
}

/**
 * fjq_scan_init() - prepare a scan as a completer
 * @state: as for fjq_loop_init()
 * @fold: must last until it completes
 * @emit: as for fjq_scan()
 * @total: must last too
 */
void fjq_scan_init(struct fjq_fold_state *state, const struct fjq_fold *fold,
		   int (*emit)(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg),
		   void *total)
{
	static const struct fjq_completer_ops ops = {
		.compute = fjq_scan_compute,
		.release = fjq_fold_release,
	};

	fjq_fold_init(state, &ops, fold, total);
	state->emit = emit;
}
EXPORT_SYMBOL_GPL(fjq_scan_init);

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
	struct fjq_fold_state state;

	/* Without anything to emit, what is left of a scan is its total. */
	if (emit)
		fjq_scan_init(&state, fold, emit, total);
	else
		fjq_reduce_init(&state, fold, total);
	return fjq_completer_invoke(pool, &state.c, false);
}
EXPORT_SYMBOL_GPL(fjq_scan);
