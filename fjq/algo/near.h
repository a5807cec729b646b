/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_NEAR_H
#define _FJQ_NEAR_H

#include <linux/fjq.h>

/* The cells of one node, in index order. */
struct fjq_near_list {
	atomic_t next;			/* in fjq_near.cells */
	u32 end;			/* constant */
} ____cacheline_aligned_in_smp;

/* A loop's units, in cells of @cell_units, sorted by node.  Only the lists change. */
struct fjq_near {
	u64 cell_units;
	u32 nr_cells;
	u32 *cells;
	struct fjq_near_list lists[];	/* by node, and a last for "anywhere" */
};

struct fjq_near *fjq_near_create(struct fjq_worker *w, const struct fjq_loop_state *state);
u32 fjq_near_take(struct fjq_near *near);

static inline u64 fjq_unit_start(const struct fjq_loop_state *state, u64 n)
{
	if (n == state->nr_units)
		return state->loop->end;
	return n ? state->origin + n * state->unit : state->loop->start;
}

#endif /* _FJQ_NEAR_H */
