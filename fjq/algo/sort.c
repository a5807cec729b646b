// SPDX-License-Identifier: GPL-2.0
/*
 * A parallel introsort: quicksort that forks one side of each large partition,
 * and gives a range to heapsort once it has been cut too often.
 *
 * No index or bound depends on what the comparisons said before, so elements
 * that change under it, or an inconsistent order, spoil only the result.
 */

#include <linux/fjq.h>
#include <linux/log2.h>
#include <linux/minmax.h>

#include "sort.h"

#define FJQ_SORT_INSERTION	8	/* at most this many: insertion sort */
#define FJQ_SORT_SAMPLE		64	/* at least: a pivot from a larger sample */
#define FJQ_SORT_FORK		2048	/* at least: worth a task */
#define FJQ_SORT_POLL		16384	/* comparisons between polls */
#define FJQ_SORT_POLL_HEAP	256	/* sifts between polls */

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
	bool has_floor;			/* the element before it is final, and no greater */
};

struct fjq_sort_task {
	struct fjq_task task;
	const struct fjq_order *order;
	struct fjq_range range;
};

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
	} else if (IS_ALIGNED((unsigned long)a | left, sizeof(long))) {
		for (; left; left -= sizeof(long), a += sizeof(long), b += sizeof(long))
			swap(*(long *)a, *(long *)b);
	} else {
		for (; left; left--, a++, b++)
			swap(*(u8 *)a, *(u8 *)b);
	}
}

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

/* Partition around the first element.  *@rank gets the place where that ends up. */
static int fjq_partition(struct fjq_worker *w, const struct fjq_order *order,
			 const struct fjq_range *range, int bound, size_t *rank)
{
	void *pivot = range->base, *low = pivot + order->size, *p = low;
	size_t left = range->num - 1;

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
	low -= order->size;
	fjq_swap(order, pivot, low, order->word);
	*rank = (size_t)(low - pivot) / order->size;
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

/* Not sort_r(), which cannot be stopped. */
static int fjq_heapsort(struct fjq_worker *w, const struct fjq_order *order,
			const struct fjq_range *range)
{
	size_t num = range->num, unsifted = num / 2;

	while (num > 1) {
		if (unsifted)
			unsifted--;
		else
			fjq_swap(order, range->base, range->base + --num * order->size, order->word);
		fjq_sift_down(order, range->base, unsifted, num);
		if (!((num + unsifted) % FJQ_SORT_POLL_HEAP) && fjq_poll(w))
			return -ECANCELED;
	}
	return 0;
}

/* Cut @range once.  It becomes the larger side, and @small the other. */
static int fjq_cut(struct fjq_worker *w, const struct fjq_order *order, struct fjq_range *range,
		   struct fjq_range *small)
{
	size_t rank;
	bool is_least;
	int err;

	fjq_swap(order, range->base, fjq_pivot(order, range->base, range->num), order->word);
	/* A pivot that equals the floor is a least element.  Its equals are all done. */
	is_least = range->has_floor && !fjq_less(order, range->base - order->size, range->base);
	err = fjq_partition(w, order, range, is_least, &rank);
	if (err)
		return err;

	range->cuts_left--;
	*small = *range;
	small->num = is_least ? 0 : rank;
	range->base += (rank + 1) * order->size;
	range->num -= rank + 1;
	range->has_floor = true;
	if (small->num > range->num)
		swap(*small, *range);
	return 0;
}

/* Recurses only into the smaller side, so at most log2(FJQ_SORT_FORK) deep. */
static int fjq_sort_serial(struct fjq_worker *w, const struct fjq_order *order,
			   struct fjq_range *range)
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

/* A task that found no stack is unharmed, and heapsort needs next to none. */
static int fjq_sort_anyway(struct fjq_worker *w, struct fjq_sort_task *t, int status)
{
	return status == -EOVERFLOW ? fjq_heapsort(w, t->order, &t->range) : status;
}

static int fjq_sort_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct fjq_sort_task *t = container_of(task, struct fjq_sort_task, task);
	struct fjq_sort_task large = { .order = t->order, .range = t->range };
	struct fjq_sort_task small = { .order = t->order };

	fjq_task_init(&large.task, fjq_sort_run);
	fjq_task_init(&small.task, fjq_sort_run);
	while (large.range.num >= FJQ_SORT_FORK && large.range.cuts_left) {
		int err = fjq_cut(w, t->order, &large.range, &small.range);

		if (err)
			return err;
		fjq_fork(w, &large.task);
		err = fjq_sort_anyway(w, &small, fjq_call(w, &small.task));
		if (!fjq_unfork(w, &large.task))
			return fjq_sort_anyway(w, &large, fjq_join(w, &large.task)) ?: err;
		if (err)
			return err;
	}
	return fjq_sort_serial(w, t->order, &large.range);
}

static int fjq_sort_by(struct fjq_pool *pool, void *base, size_t num, const struct fjq_order *order)
{
	struct fjq_sort_task root = { .order = order, .range = { .base = base, .num = num } };

	if (num < 2)
		return 0;
	root.range.cuts_left = 2 * ilog2(num);
	fjq_task_init(&root.task, fjq_sort_run);
	return fjq_invoke(pool, &root.task);
}

/* For aligned integers of 4 or 8 bytes, which cost far less to compare than a call does. */
int fjq_sort_integers(struct fjq_pool *pool, void *base, size_t num, size_t size, bool is_signed)
{
	struct fjq_order order = {
		.size = size,
		.word = size,
		.sign = is_signed ? BIT_ULL(size * BITS_PER_BYTE - 1) : 0,
	};

	return fjq_sort_by(pool, base, num, &order);
}

/**
 * fjq_sort() - sort_r(), in parallel
 * @pool: NULL for the common pool
 * @base: the array
 * @num: its elements
 * @size: of one
 * @cmp_func: as for sort_r(), but called from several threads at once
 * @swap_func: likewise; NULL to swap bytes
 * @priv: passed to both
 *
 * It works in place, allocates nothing, is not stable, and makes O(n log n)
 * comparisons whatever the input.  If it fails the elements are all still there.
 *
 * Context: Any that may sleep.
 * Return: As fjq_invoke(), or -EINVAL if @size is 0 or above INT_MAX, or there is no
 * @cmp_func.
 */
int fjq_sort(struct fjq_pool *pool, void *base, size_t num, size_t size,
	     cmp_r_func_t cmp_func, swap_r_func_t swap_func, const void *priv)
{
	struct fjq_order order = {
		.size = size,
		.cmp = cmp_func,
		.exchange = swap_func,
		.priv = priv,
	};

	if (!size || size > INT_MAX || !cmp_func)
		return -EINVAL;
	if (!swap_func && (size == sizeof(u64) || size == sizeof(u32)) &&
	    IS_ALIGNED((unsigned long)base, size))
		order.word = size;
	return fjq_sort_by(pool, base, num, &order);
}
EXPORT_SYMBOL_GPL(fjq_sort);
