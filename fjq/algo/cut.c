// SPDX-License-Identifier: GPL-2.0
/*
 * The steps of an introsort, each on one thread: choosing a pivot, partitioning around it,
 * and heapsort for a range that has been cut too often.
 *
 * No index or bound depends on what the comparisons said before, so elements
 * that change under it, or an inconsistent order, spoil only the result.
 */

#include "../compat.h"
#include "cut.h"

#define FJQ_SORT_INSERTION	8	/* at most this many: insertion sort */
#define FJQ_SORT_SAMPLE		64	/* at least: a pivot from a larger sample */
#define FJQ_SORT_POLL		16384	/* comparisons between polls */
#define FJQ_SORT_POLL_HEAP	256	/* sifts between polls */

/* An unsigned number that sorts as the integer does. */
static __always_inline u64 fjq_key(const struct fjq_order *order, const void *p, size_t word)
{
	return (word == sizeof(u64) ? *(const u64 *)p : *(const u32 *)p) ^ order->sign;
}

static __always_inline bool fjq_less(const struct fjq_order *order, const void *a, const void *b)
{
	if (order->cmp)
		return order->cmp(a, b, order->priv) < 0;
	return fjq_key(order, a, order->word) < fjq_key(order, b, order->word);
}

static void fjq_insertion_sort(const struct fjq_order *order, void *base, size_t num)
{
	size_t size = order->size;

	for (size_t i = 1; i < num; i++) {
		for (void *p = base + i * size; p != base && fjq_less(order, p, p - size); p -= size)
			fjq_swap(order, p - size, p, order->word);
	}
}

/* The median of three, each of which is such a median if the range is large. */
static void *fjq_pivot(const struct fjq_order *order, void *base, size_t num)
{
	size_t eighth = num / 8, step = eighth * order->size;
	void *a = base, *b = base + 4 * step, *c = base + 7 * step;
	bool a_b;

	if (num >= FJQ_SORT_SAMPLE) {
		a = fjq_pivot(order, a, eighth);
		b = fjq_pivot(order, b, eighth);
		c = fjq_pivot(order, c, eighth);
	}
	a_b = fjq_less(order, a, b);
	if (a_b != fjq_less(order, a, c))
		return a;
	return a_b == fjq_less(order, b, c) ? b : c;
}

/* fjq_sweep() with no call.  @order is a copy, so that it stays in registers. */
static __always_inline void *fjq_sweep_integers(struct fjq_order order, const void *pivot, int bound,
						void *low, void *p, const void *end, size_t word)
{
	u64 key = fjq_key(&order, pivot, word);
	/* With a @bound nothing is less than the pivot, so only its equals move. */
	u64 from = bound ? key : 0, count = bound ? 1 : key;

	for (; p != end; p += word) {
		bool below = fjq_key(&order, p, word) - from < count;

		fjq_swap(&order, low, p, word);
		low += below * word;
	}
	return low;
}

/*
 * Move to @low each element of [@p, @end) that compares below @bound with @pivot,
 * and return the new @low.  Words are swapped whatever the comparison said, which
 * costs less than a branch that goes either way.
 */
static __always_inline void *fjq_sweep(const struct fjq_order *order, const void *pivot, int bound,
				       void *low, void *p, const void *end, size_t word)
{
	size_t size = word ?: order->size;
	const void *priv = order->priv;
	cmp_r_func_t cmp = order->cmp;

	if (word && !cmp)
		return fjq_sweep_integers(*order, pivot, bound, low, p, end, word);
	for (; p != end; p += size) {
		bool below = cmp(p, pivot, priv) < bound;

		if (word || below)
			fjq_swap(order, low, p, word);
		low += below * size;
	}
	return low;
}

/* Move to the front those of @num elements that compare below @bound with @pivot, and count them. */
__always_inline int fjq_partition(struct fjq_worker *w, const struct fjq_order *order,
				  const void *pivot, int bound, void *first, size_t num, size_t *nr_low)
{
	void *low = first, *p = first;
	size_t left = num;

	while (left) {
		size_t n = min_t(size_t, left, FJQ_SORT_POLL);
		void *end = p + n * order->size;

		if (order->word == sizeof(u64))
			low = fjq_sweep(order, pivot, bound, low, p, end, sizeof(u64));
		else if (order->word == sizeof(u32))
			low = fjq_sweep(order, pivot, bound, low, p, end, sizeof(u32));
		else
			low = fjq_sweep(order, pivot, bound, low, p, end, 0);
		if (n >= FJQ_SORT_FORK && fjq_poll(w))
			return -ECANCELED;
		p = end;
		left -= n;
	}
	*nr_low = (size_t)(low - first) / order->size;
	return 0;
}

static void fjq_sift_down(const struct fjq_order *order, void *base, size_t parent, size_t num)
{
	size_t size = order->size;

	while (parent < num / 2) {
		size_t child = 2 * parent + 1;

		if (child + 1 < num)
			child += fjq_less(order, base + child * size, base + (child + 1) * size);
		if (!fjq_less(order, base + parent * size, base + child * size))
			return;
		fjq_swap(order, base + parent * size, base + child * size, order->word);
		parent = child;
	}
}

/* Not sort_r(), which cannot be stopped.  With @may_yield it may return FJQ_COMPLETER_AGAIN. */
int fjq_heap_run(struct fjq_worker *w, const struct fjq_order *order, struct fjq_heap *heap,
		 bool may_yield)
{
	while (heap->num > 1) {
		if (heap->unsifted)
			heap->unsifted--;
		else
			fjq_swap(order, heap->base, heap->base + --heap->num * order->size,
				 order->word);
		fjq_sift_down(order, heap->base, heap->unsifted, heap->num);
		if ((heap->num + heap->unsifted) % FJQ_SORT_POLL_HEAP)
			continue;
		if (fjq_poll(w))
			return -ECANCELED;
		if (may_yield && fjq_should_yield(w))
			return FJQ_COMPLETER_AGAIN;
	}
	return 0;
}

int fjq_heapsort(struct fjq_worker *w, const struct fjq_order *order, const struct fjq_range *range)
{
	struct fjq_heap heap = fjq_heap_of(range);

	return fjq_heap_run(w, order, &heap, false);
}

/*
 * Move a pivot to the front of @range, and return the bound for fjq_partition().  A pivot that
 * equals the earlier one in front of the range is a least element.  The bound is then 1, to
 * gather its equals, which are done.
 */
__always_inline int fjq_cut_begin(const struct fjq_order *order, struct fjq_range *range)
{
	fjq_swap(order, range->base, fjq_pivot(order, range->base, range->num), order->word);
	return range->follows_pivot && !fjq_less(order, range->base - order->size, range->base);
}

/* The rest of @range is partitioned.  It becomes the larger side, and @small the other. */
__always_inline void fjq_cut_end(const struct fjq_order *order, struct fjq_range *range, int bound,
				 size_t nr_low, struct fjq_range *small)
{
	fjq_swap(order, range->base, range->base + nr_low * order->size, order->word);
	range->cuts_left--;
	*small = *range;
	small->num = bound ? 0 : nr_low;
	range->base += (nr_low + 1) * order->size;
	range->num -= nr_low + 1;
	range->follows_pivot = true;
	if (small->num > range->num)
		swap(*small, *range);
}

/* Those three steps together.  They are inlined here, as most cuts are of a few elements. */
int fjq_cut(struct fjq_worker *w, const struct fjq_order *order, struct fjq_range *range,
	    struct fjq_range *small)
{
	int bound = fjq_cut_begin(order, range), err;
	size_t nr_low;

	err = fjq_partition(w, order, range->base, bound, range->base + order->size, range->num - 1,
			    &nr_low);
	if (!err)
		fjq_cut_end(order, range, bound, nr_low, small);
	return err;
}
FJQ_EXPORT_FOR_KUNIT(fjq_cut);

/* Recurses only into the smaller side, so at most log2 of the length deep. */
int fjq_sort_serial(struct fjq_worker *w, const struct fjq_order *order, struct fjq_range *range)
{
	while (range->num > FJQ_SORT_INSERTION) {
		struct fjq_range small;
		int err;

		if (!range->cuts_left)
			return fjq_heapsort(w, order, range);
		err = fjq_cut(w, order, range, &small) ?: fjq_sort_serial(w, order, &small);
		if (err)
			return err;
	}
	fjq_insertion_sort(order, range->base, range->num);
	return 0;
}
