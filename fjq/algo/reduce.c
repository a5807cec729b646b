// SPDX-License-Identifier: GPL-2.0
/*
 * Reduce.  A piece is a stretch of items with its accumulator.  Each slot of the loop holds one,
 * and extends it for as long as its chunks follow on.  When one does not, after a steal or a
 * claim, the slot files its piece among the finished ones, and begins another.  Finished pieces
 * that touch are combined at once, so their number stays below that of the gaps between them.
 */

#include <linux/rbtree.h>
#include <linux/spinlock.h>

#include "fold.h"

/*
 * A slot accounts for three gaps at most: its piece, the chunk that it has just taken, and its
 * range.  And while it combines, it holds two pieces.
 */
#define FJQ_PIECES_PER_SLOT	5

/* Bodies write their accumulators all the time, so each has its own cache lines. */
struct fjq_piece {
	union {
		struct rb_node node;	/* the lock: in the finished ones, by @start */
		struct fjq_piece *next;	/* the lock: in the unused ones */
	};
	u64 start;			/* these three are its holder's, or else the lock's */
	u64 end;
	u8 acc[] __aligned(SMP_CACHE_BYTES);
};

static struct fjq_piece *fjq_piece_of(const struct rb_node *node)
{
	return rb_entry_safe(node, struct fjq_piece, node);
}

static bool fjq_piece_before(struct rb_node *a, const struct rb_node *b)
{
	return fjq_piece_of(a)->start < fjq_piece_of(b)->start;
}

/* The lock is dropped while this combines, since that may be slow. */
static void fjq_piece_file(struct fjq_fold_state *state, struct fjq_piece *piece)
{
	struct rb_root *finished = &state->reduce.finished;

	for (;;) {
		struct fjq_piece *left, *right;

		rb_add(&piece->node, finished, fjq_piece_before);
		left = fjq_piece_of(rb_prev(&piece->node));
		right = fjq_piece_of(rb_next(&piece->node));
		if (left && left->end == piece->start)
			right = piece;
		else if (right && right->start == piece->end)
			left = piece;
		else
			return;
		rb_erase(&left->node, finished);
		rb_erase(&right->node, finished);

		spin_unlock(&state->reduce.lock);
		state->fold->combine(left->acc, right->acc, state->fold->arg);
		left->end = right->end;
		spin_lock(&state->reduce.lock);

		right->next = state->reduce.unused;
		state->reduce.unused = right;
		piece = left;
	}
}

/* File @old, if there is one, and return an empty piece at @start. */
static struct fjq_piece *fjq_piece_renew(struct fjq_fold_state *state, struct fjq_piece *old,
					 u64 start)
{
	struct fjq_piece *piece;

	spin_lock(&state->reduce.lock);
	if (old)
		fjq_piece_file(state, old);
	piece = state->reduce.unused;
	if (piece)
		state->reduce.unused = piece->next;
	else
		piece = state->accs + state->reduce.nr_taken++ * state->stride;
	spin_unlock(&state->reduce.lock);
	piece->start = start;
	fjq_acc_clear(state->fold, piece->acc);
	return piece;
}

static int fjq_reduce_body(struct fjq_worker *w, u64 start, u64 end, unsigned int slot, void *arg)
{
	struct fjq_fold_state *state = arg;
	const struct fjq_fold *fold = state->fold;
	void *acc = state->total;

	if (state->memory) {
		struct fjq_piece *piece = state->reduce.held[slot];

		if (!piece || piece->end != start) {
			piece = fjq_piece_renew(state, piece, start);
			state->reduce.held[slot] = piece;
		}
		piece->end = end;
		acc = piece->acc;
	}
	/* Items beyond the limit still belong to a piece, so that they leave no gap. */
	if (fold->limit && start >= (u64)atomic64_read(fold->limit))
		return 0;
	return fold->fold(w, start, end, acc, fold->arg);
}

/* Without memory there is one slot, and the total is its accumulator. */
static unsigned int fjq_reduce_alloc(struct fjq_fold_state *state, unsigned int threads, gfp_t gfp)
{
	size_t stride = ALIGN(sizeof(struct fjq_piece) + state->fold->size, SMP_CACHE_BYTES);
	unsigned int slots = fjq_fold_slots(threads, size_mul(stride, FJQ_PIECES_PER_SLOT));
	size_t accs = size_mul(stride, FJQ_PIECES_PER_SLOT * slots + 2);
	size_t held = slots * sizeof(*state->reduce.held);

	if (state->fold->min_chunk < state->fold->end - state->fold->start && accs < INT_MAX / 2)
		state->memory = kvmalloc(accs + held, gfp);
	if (!state->memory)
		return 1;
	state->stride = stride;
	state->accs = state->memory;
	state->reduce.held = memset(state->memory + accs, 0, held);
	spin_lock_init(&state->reduce.lock);
	state->reduce.finished = RB_ROOT;
	state->reduce.unused = NULL;
	state->reduce.nr_taken = 0;
	return slots;
}

/* Every item is in a piece now, so they all combine into one. */
static void fjq_reduce_gather(struct fjq_fold_state *state)
{
	spin_lock(&state->reduce.lock);
	for (unsigned int slot = 0; slot < state->loop.max_threads; slot++) {
		if (state->reduce.held[slot])
			fjq_piece_file(state, state->reduce.held[slot]);
	}
	spin_unlock(&state->reduce.lock);
	memcpy(state->total, fjq_piece_of(state->reduce.finished.rb_node)->acc, state->fold->size);
}

static int fjq_reduce_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	unsigned int threads = fjq_pool_workers(fjq_pool_of(w)) + 1;
	struct fjq_fold_state *state = fjq_fold_state_of(c);
	const struct fjq_fold *fold = state->fold;

	if (state->phase) {
		if (state->memory)
			fjq_reduce_gather(state);
		return 0;
	}
	if (!fjq_fold_valid(fold))
		return -EINVAL;
	fjq_acc_clear(fold, state->total);
	if (fold->start == fold->end)
		return 0;
	state->loop = (struct fjq_loop) {
		.start = fold->start,
		.end = fold->end,
		.min_chunk = fold->min_chunk,
		.max_chunk = fjq_fold_chunk(fold, threads, FJQ_FOLD_CHUNKS),
		.max_threads = fjq_reduce_alloc(state, threads, fjq_fold_gfp(w)),
		.body = fjq_reduce_body,
		.arg = state,
		.limit = fold->limit,
	};
	return fjq_fold_run_loop(w, state);
}

static void fjq_reduce_release(struct fjq_completer *c)
{
	kvfree(fjq_fold_state_of(c)->memory);
}

/**
 * fjq_reduce_init() - prepare a reduce as a completer
 * @state: as for fjq_loop_init()
 * @fold: must last until it completes; its @killable is not used
 * @total: must last too
 */
void fjq_reduce_init(struct fjq_fold_state *state, const struct fjq_fold *fold, void *total)
{
	static const struct fjq_completer_ops ops = {
		.compute = fjq_reduce_compute,
		.release = fjq_reduce_release,
	};

	fjq_fold_init(state, &ops, fold, total);
}
EXPORT_SYMBOL_GPL(fjq_reduce_init);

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
	struct fjq_fold_state state;

	fjq_reduce_init(&state, fold, total);
	return fjq_completer_invoke(pool, &state.c, fold->killable);
}
EXPORT_SYMBOL_GPL(fjq_reduce);
