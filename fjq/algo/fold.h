/* SPDX-License-Identifier: GPL-2.0 */
/* What reduce and scan share.  Each is a completer that runs a loop in each of its phases. */
#ifndef _FJQ_FOLD_H
#define _FJQ_FOLD_H

#include <linux/fjq.h>
#include <linux/math64.h>
#include <linux/slab.h>
#include <linux/string.h>

/* Calls for each thread, by default: enough for uneven items to balance. */
#define FJQ_FOLD_CHUNKS		256
/* Accumulators for each thread come to about this much at most. */
#define FJQ_FOLD_BYTES		(64 * 1024)
/* Slots for threads beyond the workers and the caller, which callbacks that block bring in. */
#define FJQ_FOLD_SPARE_SLOTS	48

static inline struct fjq_fold_state *fjq_fold_state_of(struct fjq_completer *c)
{
	return container_of(c, struct fjq_fold_state, c);
}

static inline void fjq_acc_clear(const struct fjq_fold *fold, void *acc)
{
	if (fold->identity)
		memcpy(acc, fold->identity, fold->size);
	else
		memset(acc, 0, fold->size);
}

static inline bool fjq_fold_valid(const struct fjq_fold *fold)
{
	return fold->start <= fold->end && fold->size && fold->size <= INT_MAX / 2 && fold->fold &&
	       fold->combine;
}

/* The items for one call, if the range were cut into @per_thread for each of @threads. */
static inline u64 fjq_fold_chunk(const struct fjq_fold *fold, unsigned int threads,
				 unsigned int per_thread)
{
	u64 even = div_u64(fold->end - fold->start - 1, threads * per_thread) + 1;

	return max(min_not_zero(even, fold->max_chunk), fold->min_chunk);
}

/* How many threads may take part, if each needs @bytes. */
static inline unsigned int fjq_fold_slots(unsigned int threads, size_t bytes)
{
	return threads + min_t(size_t, FJQ_FOLD_BYTES / bytes, FJQ_FOLD_SPARE_SLOTS);
}

/* Accumulators grow with the pool, whose size a program that lends threads may choose. */
static inline gfp_t fjq_fold_gfp(struct fjq_worker *w)
{
	return fjq_gfp(w) | __GFP_NOWARN;
}

/* Run @state->loop as the next phase.  Whether that is worth a wake-up is for it to say. */
static inline int fjq_fold_run_loop(struct fjq_worker *w, struct fjq_fold_state *state)
{
	state->phase++;
	fjq_loop_init(&state->loop_state, &state->loop);
	state->loop_state.report_skipped = true;
	fjq_completer_add(w, &state->c, &state->loop_state.c, true);
	return FJQ_COMPLETER_AGAIN;
}

static inline void fjq_fold_init(struct fjq_fold_state *state, const struct fjq_completer_ops *ops,
				 const struct fjq_fold *fold, void *total)
{
	fjq_completer_init(&state->c, ops);
	state->fold = fold;
	state->total = total;
	state->phase = 0;
	state->memory = NULL;
}

#endif /* _FJQ_FOLD_H */
