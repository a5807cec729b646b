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
 *
 * One block may hold most of the work.  So a block is folded in steps, and if a step proves
 * slow, the rest of the block becomes a part: a scan in itself, with finer blocks, whose loops
 * run beside those of the whole.  A block that has a part ends its run, and the part's runs
 * are added up next.
 */

#include <linux/log2.h>

#include "../compat.h"
#include "fold.h"

#define FJQ_MAX_BLOCKS		(1U << 20)
/* A step has at most this many items, and a poll follows it. */
#define FJQ_STEP_ITEMS		(1 << 18)
/* Steps should take this long, to dwarf a reading of the clock, ... */
#define FJQ_STEP_NS		(5 * NSEC_PER_USEC)
/* ... but a block needs no more of them than this. */
#define FJQ_STEPS_PER_BLOCK	32
/* A step is slow if it takes this long, ... */
#define FJQ_SLOW_STEP_NS	(100 * NSEC_PER_USEC)
/* ... and at that rate the rest of its block would take this fraction of the time so far. */
#define FJQ_SLOW_FRACTION	8
/* Bounds the memory for parts, and how deep they nest. */
#define FJQ_MAX_SLOW_BLOCKS	16

struct fjq_scan_slot {
	u64 step;			/* the items that it folds in one call */
	u32 next;			/* the block that would continue its run, or 0 */
};

/* All is constant once it is in its parent's list, but for what @state says otherwise. */
struct fjq_scan_part {
	struct fjq_fold_state state;	/* whose @c is not used */
	struct fjq_fold fold;		/* the whole's, but for the range */
	struct llist_node node;
	u32 block;			/* of its parent, whose last items it has */
};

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

static u64 fjq_block_start(const struct fjq_fold_state *state, u64 block)
{
	if (block == state->scan.nr_blocks)
		return state->fold->end;
	return state->fold->start + block * state->scan.block_items;
}

static u64 fjq_longest_step(const struct fjq_fold *fold)
{
	return max(fold->min_chunk, min_not_zero(fold->max_chunk, (u64)FJQ_STEP_ITEMS));
}

/* May a call get @step of the @left items?  It must not leave less than @min_chunk. */
static bool fjq_step_fits(const struct fjq_fold *fold, u64 step, u64 left)
{
	return left > step && left - step >= fold->min_chunk;
}

static int fjq_scan_visit(struct fjq_worker *w, const struct fjq_fold *fold, u64 start, u64 end,
			  typeof_member(struct fjq_fold, fold) visit, void *acc)
{
	u64 step = fjq_longest_step(fold);

	for (; fjq_step_fits(fold, step, end - start); start += step) {
		int err = visit(w, start, start + step, acc, fold->arg) ?: fjq_poll(w);

		if (err)
			return err;
	}
	return start < end ? visit(w, start, end, acc, fold->arg) : 0;
}

static void fjq_scan_cut(struct fjq_fold_state *state, unsigned int threads)
{
	const struct fjq_fold *fold = state->fold;
	u64 count = fold->end - fold->start;
	unsigned int per_thread;

	state->stride = fold->size < SMP_CACHE_BYTES ? roundup_pow_of_two(fold->size) :
						       ALIGN(fold->size, SMP_CACHE_BYTES);
	per_thread = clamp_t(size_t, FJQ_FOLD_BYTES / state->stride, 1, FJQ_FOLD_CHUNKS);
	if (state == state->scan.whole) {
		state->scan.block_items = max(fjq_fold_chunk(fold, threads, per_thread),
					      (count - 1) / FJQ_MAX_BLOCKS + 1);
		state->scan.nr_blocks = div64_u64(count - 1, state->scan.block_items) + 1;
	} else {
		/* No block may be short of @min_chunk here, so the last one is the longer. */
		state->scan.block_items = max(div_u64(count - 1, threads * per_thread) + 1,
					      fold->min_chunk);
		state->scan.nr_blocks = div64_u64(count, state->scan.block_items);
	}
}

/* Returns the number of slots, which is 1 without memory. */
static unsigned int fjq_scan_alloc(struct fjq_fold_state *state, unsigned int threads, gfp_t gfp)
{
	size_t slot_stride = ALIGN(state->stride, SMP_CACHE_BYTES);
	unsigned int slots = fjq_fold_slots(threads, slot_stride);
	u32 nr_blocks = state->scan.nr_blocks;
	u64 accs = (u64)nr_blocks * state->stride + (u64)(slots + 1) * slot_stride;
	size_t slot_bytes = slots * sizeof(*state->scan.slots);

	accs = ALIGN(accs, sizeof(u64));
	if (nr_blocks > 1 && accs < INT_MAX / 2)
		state->memory = kvmalloc(accs + slot_bytes + nr_blocks * sizeof(u32), gfp);
	if (!state->memory)
		return 1;
	state->accs = state->memory;
	state->scan.slots = memset(state->memory + accs, 0, slot_bytes);
	state->scan.run_end = state->memory + accs + slot_bytes;
	return slots;
}

/* Cut @state's range, and describe a loop over its blocks, but for the body. */
static void fjq_scan_prepare(struct fjq_worker *w, struct fjq_fold_state *state,
			     struct fjq_fold_state *whole, gfp_t gfp)
{
	unsigned int threads = fjq_pool_workers(fjq_pool_of(w)) + 1;

	state->scan.whole = whole;
	init_llist_head(&state->scan.parts);
	fjq_scan_cut(state, threads);
	state->loop = (struct fjq_loop) {
		.end = state->scan.nr_blocks,
		.min_chunk = state->fold->min_chunk || state != whole,
		.max_chunk = 1,
		.max_threads = fjq_scan_alloc(state, threads, gfp),
		.arg = state,
	};
}

/* The part of @block, or NULL.  Only for when every fold has returned. */
static struct fjq_scan_part *fjq_part_of(struct fjq_fold_state *state, u32 block)
{
	struct fjq_scan_part *part;

	llist_for_each_entry(part, state->scan.parts.first, node) {
		if (part->block == block)
			return part;
	}
	return NULL;
}

/* Run a loop over @part's blocks, as one more child in the current phase of the whole. */
static void fjq_part_run(struct fjq_worker *w, struct fjq_scan_part *part,
			 typeof_member(struct fjq_loop, body) body)
{
	struct fjq_fold_state *state = &part->state;

	state->loop.body = body;
	fjq_loop_init(&state->loop_state, &state->loop);
	fjq_completer_add(w, &state->scan.whole->c, &state->loop_state.c, false);
}

static int fjq_scan_fold(struct fjq_worker *w, u64 block, u64 end, unsigned int slot, void *arg);

/* Make a part of @block from @start on.  Returns false if it is too short, or without memory. */
static noinline bool fjq_part_create(struct fjq_worker *w, struct fjq_fold_state *state, u32 block,
				     u64 start, unsigned int slot)
{
	gfp_t gfp = fjq_fold_gfp(w) | __GFP_NORETRY;
	struct fjq_scan_part *part = kzalloc_obj(*part, gfp);

	if (!part)
		return false;
	part->block = block;
	part->fold = *state->fold;
	part->fold.start = start;
	part->fold.end = fjq_block_start(state, block + 1);
	part->state.fold = &part->fold;
	fjq_scan_prepare(w, &part->state, state->scan.whole, gfp);
	if (!part->state.memory) {
		kfree(part);
		return false;
	}
	llist_add(&part->node, &state->scan.parts);
	state->scan.slots[slot].next = 0;
	fjq_part_run(w, part, fjq_scan_fold);
	return true;
}

/* A step has taken from @before to @now, and its block has @steps_left more. */
static bool fjq_step_slow(struct fjq_fold_state *whole, u64 before, u64 now, u64 steps_left)
{
	u64 so_far = now - whole->scan.since_ns;

	return now - before > div64_u64(so_far, FJQ_SLOW_FRACTION * steps_left) &&
	       atomic_add_unless(&whole->scan.nr_slow, 1, FJQ_MAX_SLOW_BLOCKS);
}

/* Fold @block into @acc, or only its first items if the rest become a part. */
static int fjq_block_fold(struct fjq_worker *w, struct fjq_fold_state *state, u32 block,
			  unsigned int slot, void *acc)
{
	u64 start = fjq_block_start(state, block), end = fjq_block_start(state, block + 1);
	const struct fjq_fold *fold = state->fold;
	u64 *step = &state->scan.slots[slot].step, longest = fjq_longest_step(fold), now = 0;
	u64 share = state->scan.block_items / FJQ_STEPS_PER_BLOCK ?: 1;
	u64 shortest = clamp(share, fold->min_chunk, longest);

	/* As a loop's chunks shrink towards its end, a vast range has finer blocks there. */
	if (state == state->scan.whole && end == fold->end && end - start > FJQ_STEP_ITEMS &&
	    fjq_part_create(w, state, block, start, slot))
		return 0;
	if (!*step)
		*step = shortest;
	while (fjq_step_fits(fold, *step, end - start)) {
		u64 before = now ?: fjq_rough_ns(), items = *step;
		int err = fold->fold(w, start, start + items, acc, fold->arg);

		if (!err && !fjq_all_clear(w))
			err = fjq_poll(w);
		if (err)
			return err;
		start += items;
		now = fjq_rough_ns();
		if (now - before < FJQ_STEP_NS)
			*step = items > longest / 2 ? longest : 2 * items;
		else if (now - before > 4 * FJQ_STEP_NS)
			*step = max(items / 2, shortest);
		if (now - before > FJQ_SLOW_STEP_NS &&
		    fjq_step_slow(state->scan.whole, before, now,
				  clamp_t(u64, div64_u64(end - start, items), 1, U32_MAX)) &&
		    fjq_part_create(w, state, block, start, slot))
			return 0;
	}
	return fjq_scan_visit(w, fold, start, end, fold->fold, acc);
}

/* Does @block follow the last that @slot had?  Block 0 follows none. */
static bool fjq_scan_follows(struct fjq_fold_state *state, u32 block, unsigned int slot)
{
	bool follows = block && state->scan.slots[slot].next == block;

	state->scan.slots[slot].next = block + 1;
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
	err = fjq_block_fold(w, state, block, slot, acc);
	memcpy(fjq_block_acc(state, block), acc, state->fold->size);
	return err;
}

/* Add the runs to @total, and leave in @run_end the last block of each block's run. */
static void fjq_scan_link_runs(struct fjq_fold_state *state, void *total)
{
	const struct fjq_fold *fold = state->fold;
	void *before = fjq_slot_acc(state, 0);
	u32 *run_end = state->scan.run_end;

	for (u32 first = 0, last; first < state->scan.nr_blocks; first = last + 1) {
		struct fjq_scan_part *part;

		for (last = first; last + 1 < state->scan.nr_blocks && run_end[last + 1]; last++)
			;
		memset32(run_end + first, last, last + 1 - first);
		memcpy(before, total, fold->size);
		fold->combine(total, fjq_block_acc(state, last), fold->arg);
		memcpy(fjq_block_acc(state, last), before, fold->size);
		part = fjq_part_of(state, last);
		if (part)
			fjq_scan_link_runs(&part->state, total);
	}
	memset(state->scan.slots, 0, state->loop.max_threads * sizeof(*state->scan.slots));
}

static int fjq_scan_emit(struct fjq_worker *w, u64 block, u64 end, unsigned int slot, void *arg)
{
	struct fjq_fold_state *state = arg;
	struct fjq_scan_part *part = fjq_part_of(state, block);
	const struct fjq_fold *fold = state->fold;
	const u32 *run_end = state->scan.run_end;
	void *acc = fjq_slot_acc(state, slot);

	if (!fjq_scan_follows(state, block, slot)) {
		memcpy(acc, fjq_block_acc(state, run_end[block]), fold->size);
		if (block && run_end[block - 1] == run_end[block])
			fold->combine(acc, fjq_block_acc(state, block - 1), fold->arg);
	}
	if (part) {
		state->scan.slots[slot].next = 0;
		fjq_part_run(w, part, fjq_scan_emit);
	}
	return fjq_scan_visit(w, fold, fjq_block_start(state, block),
			      part ? part->fold.start : fjq_block_start(state, end),
			      state->scan.whole->emit, acc);
}

/*
 * With one slot the blocks come in order, and the total is the accumulator of both loops.
 * The first one's sum is not needed, but an emit may use what the fold left in its items.
 */
static int fjq_scan_serially(struct fjq_worker *w, u64 block, u64 end, unsigned int slot, void *arg)
{
	struct fjq_fold_state *state = arg;

	return fjq_scan_visit(w, state->fold, fjq_block_start(state, block),
			      fjq_block_start(state, end),
			      state->phase == 1 ? state->fold->fold : state->emit, state->total);
}

static int fjq_scan_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	struct fjq_fold_state *state = fjq_fold_state_of(c);
	const struct fjq_fold *fold = state->fold;

	if (state->phase == 2)
		return 0;
	if (!fjq_fold_valid(fold) || !state->emit || fold->limit)
		return -EINVAL;
	fjq_acc_clear(fold, state->total);
	if (fold->start == fold->end)
		return 0;
	if (!state->phase) {
		atomic_set(&state->scan.nr_slow, 0);
		state->scan.since_ns = fjq_rough_ns();
		fjq_scan_prepare(w, state, state, fjq_fold_gfp(w));
		state->loop.body = state->memory ? fjq_scan_fold : fjq_scan_serially;
	} else if (state->memory) {
		fjq_scan_link_runs(state, state->total);
		state->loop.body = fjq_scan_emit;
	}
	return fjq_fold_run_loop(w, state);
}

static void fjq_scan_free(struct fjq_fold_state *state)
{
	struct fjq_scan_part *part, *next;

	if (!state->memory)
		return;
	llist_for_each_entry_safe(part, next, state->scan.parts.first, node) {
		fjq_scan_free(&part->state);
		kfree(part);
	}
	kvfree(state->memory);
}

static void fjq_scan_release(struct fjq_completer *c)
{
	fjq_scan_free(fjq_fold_state_of(c));
}

/**
 * fjq_scan_init() - prepare a scan as a completer
 * @state: as for fjq_loop_init()
 * @fold: must last until it completes; its @killable is not used
 * @emit: as for fjq_scan()
 * @total: must last too
 */
void fjq_scan_init(struct fjq_fold_state *state, const struct fjq_fold *fold,
		   int (*emit)(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg),
		   void *total)
{
	static const struct fjq_completer_ops ops = {
		.compute = fjq_scan_compute,
		.release = fjq_scan_release,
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
 * Every item is folded once, and no @emit starts until every fold has returned.  So @emit
 * may overwrite the items, or use what the fold has left in them.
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
	return fjq_completer_invoke(pool, &state.c, fold->killable);
}
EXPORT_SYMBOL_GPL(fjq_scan);
