/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_CUT_H
#define _FJQ_CUT_H

#include <linux/fjq.h>
#include <linux/minmax.h>

#define FJQ_SORT_FORK		2048	/* a range of this many is worth a task */
#define FJQ_SORT_SPLIT		131072	/* and of this many, worth partitioning in parallel */
#define FJQ_SORT_BLOCKS		64	/* in this many blocks, if they must fit on the stack */
#define FJQ_SORT_SWAPS		8192	/* and whose misplaced elements go this many at a time */

struct fjq_order {
	size_t size;
	size_t word;			/* @size, if elements move as one u32 or u64 */
	cmp_r_func_t cmp;		/* NULL if the words are integers */
	u64 sign;			/* their sign bit, if they have one */
	swap_r_func_t exchange;
	const void *priv;
};

struct fjq_range {
	void *base;
	size_t num;
	unsigned int cuts_left;
	bool follows_pivot;		/* the element before it is final, and no greater */
};

/* A heapsort that can be stopped: the heap is the first @num, and @unsifted are not in it yet. */
struct fjq_heap {
	void *base;
	size_t num;
	size_t unsifted;
};

/* The partition of one range, for fjq_split_call() or as a completer.  See split.c. */
struct fjq_split {
	struct fjq_completer c;
	const struct fjq_order *order;
	void *pivot;			/* the elements follow it */
	size_t num;
	int bound;
	size_t block;			/* elements in one */
	size_t nr_blocks;
	size_t *lows;			/* for each block and one more */
	unsigned int phase;
	struct fjq_loop loop;
	struct fjq_loop_state loop_state;
};

int fjq_cut_begin(const struct fjq_order *order, struct fjq_range *range);
int fjq_partition(struct fjq_worker *w, const struct fjq_order *order, const void *pivot, int bound,
		  void *first, size_t num, size_t *nr_low);
void fjq_cut_end(const struct fjq_order *order, struct fjq_range *range, int bound, size_t nr_low,
		 struct fjq_range *small);
int fjq_cut(struct fjq_worker *w, const struct fjq_order *order, struct fjq_range *range,
	    struct fjq_range *small);
int fjq_sort_serial(struct fjq_worker *w, const struct fjq_order *order, struct fjq_range *range);
int fjq_heap_run(struct fjq_worker *w, const struct fjq_order *order, struct fjq_heap *heap,
		 bool may_yield);
int fjq_heapsort(struct fjq_worker *w, const struct fjq_order *order, const struct fjq_range *range);

void fjq_split_init(struct fjq_split *split, const struct fjq_order *order,
		    const struct fjq_range *range, int bound, size_t *lows, size_t nr_blocks);
int fjq_split_call(struct fjq_worker *w, struct fjq_split *split);

static inline struct fjq_heap fjq_heap_of(const struct fjq_range *range)
{
	return (struct fjq_heap) { range->base, range->num, range->num / 2 };
}

static __always_inline void fjq_swap(const struct fjq_order *order, void *a, void *b, size_t word)
{
	size_t left = order->size;

	if (word == sizeof(u64)) {
		swap(*(u64 *)a, *(u64 *)b);
	} else if (word == sizeof(u32)) {
		swap(*(u32 *)a, *(u32 *)b);
	} else if (a == b) {
		return;
	} else if (order->exchange) {
		order->exchange(a, b, left, order->priv);
	} else {
		/* The elements need not be aligned.  On UML, a plain memcpy() would be a call. */
		for (; left >= sizeof(long); left -= sizeof(long)) {
			long x, y;

			__builtin_memcpy(&x, a + left - sizeof(long), sizeof(long));
			__builtin_memcpy(&y, b + left - sizeof(long), sizeof(long));
			__builtin_memcpy(a + left - sizeof(long), &y, sizeof(long));
			__builtin_memcpy(b + left - sizeof(long), &x, sizeof(long));
		}
		while (left--)
			swap(((u8 *)a)[left], ((u8 *)b)[left]);
	}
}

#endif /* _FJQ_CUT_H */
