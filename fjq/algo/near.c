// SPDX-License-Identifier: GPL-2.0
/*
 * Loops whose items are each near a NUMA node.
 *
 * The units are grouped into cells, and the cells sorted by node before the loop starts, as a
 * node_of() that changed its answer later would lose items.  The loop's runners share out the
 * count of cells as usual.  But for each that a runner has claimed, it takes the next cell of
 * whichever node it is on, and one of another node only when its own has none left.
 */

#include <linux/math64.h>
#include <linux/nodemask.h>
#include <linux/slab.h>
#include <linux/topology.h>

#include "near.h"

/* Bounds the memory, and the serial calls of node_of(). */
#define FJQ_MAX_CELLS		(1U << 18)

static unsigned int fjq_list_of(int node)
{
	return (unsigned int)node < nr_node_ids && node_state(node, N_CPU) ? node : nr_node_ids;
}

/* A counting sort.  @list_of has room for a number for each cell. */
static void fjq_near_sort(struct fjq_worker *w, const struct fjq_loop_state *state,
			  struct fjq_near *near, u32 *list_of)
{
	const struct fjq_loop *loop = state->loop;
	u32 end = 0;

	for (u32 cell = 0; cell < near->nr_cells; cell++) {
		u64 index = fjq_unit_start(state, cell * near->cell_units);

		list_of[cell] = fjq_list_of(loop->node_of(index, loop->arg));
		near->lists[list_of[cell]].end++;
		if (!fjq_all_clear(w))
			fjq_poll(w);
	}
	for (unsigned int n = 0; n <= nr_node_ids; n++) {
		end += near->lists[n].end;
		near->lists[n].end = end;
		atomic_set(&near->lists[n].next, end);
	}
	for (u32 cell = near->nr_cells; cell--;)
		near->cells[atomic_dec_return(&near->lists[list_of[cell]].next)] = cell;
}

/* Returns NULL if the loop is to ignore nodes: there is only one, or no memory. */
struct fjq_near *fjq_near_create(struct fjq_worker *w, const struct fjq_loop_state *state)
{
	u64 cell_units = (state->nr_units - 1) / FJQ_MAX_CELLS + 1;
	u32 nr_cells = div64_u64(state->nr_units - 1, cell_units) + 1;
	struct fjq_near *near;
	size_t head = struct_size(near, lists, nr_node_ids + 1);

	if (nr_online_nodes < 2 || nr_cells < 2)
		return NULL;
	near = kvzalloc(head + 2 * nr_cells * sizeof(u32), fjq_gfp(w) | __GFP_NOWARN);
	if (!near)
		return NULL;
	near->cell_units = cell_units;
	near->nr_cells = nr_cells;
	near->cells = (void *)near + head;
	fjq_near_sort(w, state, near, near->cells + nr_cells);
	return near;
}

static bool fjq_near_try(struct fjq_near *near, unsigned int n, u32 *cell)
{
	struct fjq_near_list *list = &near->lists[n];
	int next = atomic_read(&list->next);

	do {
		if (next == list->end)
			return false;
	} while (!atomic_try_cmpxchg_relaxed(&list->next, &next, next + 1));
	*cell = near->cells[next];
	return true;
}

/* The caller has claimed a cell, so there is one. */
u32 fjq_near_take(struct fjq_near *near)
{
	unsigned int node = numa_node_id();
	u32 cell;

	if (fjq_near_try(near, node, &cell) || fjq_near_try(near, nr_node_ids, &cell))
		return cell;
	do {
		node = (node + 1) % nr_node_ids;
	} while (!fjq_near_try(near, node, &cell));
	return cell;
}
