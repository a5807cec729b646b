// SPDX-License-Identifier: GPL-2.0
/*
 * A parallel introsort: quicksort that forks one side of each large partition.  cut.c and
 * split.c have the steps, and this file has the two places where pending ranges can be kept.
 * fjq_sort() may allocate nothing, so its ranges are tasks on the stack, which are joined.
 * fjq_sort_create() must let its threads leave, so its ranges are completers on the heap.
 */

#include <linux/log2.h>
#include <linux/slab.h>

#include "../compat.h"
#include "cut.h"
#include "sort.h"

/* A completer sorts a range of up to this many without a break, in about a millisecond. */
#define FJQ_SORT_LEAF		16384
/* Both that and FJQ_SORT_FORK assume quick elements.  A cut of slow ones takes this long, */
#define FJQ_SLOW_CUT_NS		(25 * NSEC_PER_USEC)
/* and this much more for each element. */
#define FJQ_SLOW_ELEMENT_NS	50
/* Slow elements are worth a task in ranges of this many. */
#define FJQ_SORT_FORK_SLOW	16

struct fjq_sort_task {
	struct fjq_task task;
	const struct fjq_order *order;
	struct fjq_range range;
	bool quick;			/* as the cut that made @range showed */
};

/* A cut of @num elements began at @start_ns, and has just ended. */
static bool fjq_cut_was_quick(u64 start_ns, size_t num)
{
	return fjq_rough_ns() - start_ns < FJQ_SLOW_CUT_NS + (u64)num * FJQ_SLOW_ELEMENT_NS;
}

static struct fjq_range fjq_whole_range(void *base, size_t num)
{
	return (struct fjq_range) { .base = base, .num = num, .cuts_left = 2 * ilog2(num | 1) };
}

static noinline_for_stack int fjq_cut_in_parallel(struct fjq_worker *w,
						  const struct fjq_order *order,
						  struct fjq_range *range, struct fjq_range *small)
{
	int bound = fjq_cut_begin(order, range), err;
	size_t lows[FJQ_SORT_BLOCKS + 1];
	struct fjq_split split;

	fjq_split_init(&split, order, range, bound, lows, FJQ_SORT_BLOCKS);
	err = fjq_split_call(w, &split);
	if (!err)
		fjq_cut_end(order, range, bound, lows[split.nr_blocks], small);
	return err;
}

/* A parallel partition moves more, which one worker would never make up for. */
static int fjq_cut_somehow(struct fjq_worker *w, const struct fjq_order *order,
			   struct fjq_range *range, struct fjq_range *small)
{
	if (range->num >= FJQ_SORT_SPLIT && fjq_pool_workers(fjq_pool_of(w)) > 1)
		return fjq_cut_in_parallel(w, order, range, small);
	return fjq_cut(w, order, range, small);
}

/* A task that found no stack is unharmed, and heapsort needs next to none. */
static int fjq_sort_anyway(struct fjq_worker *w, struct fjq_sort_task *t, int status)
{
	return status == -EOVERFLOW ? fjq_heapsort(w, t->order, &t->range) : status;
}

static int fjq_sort_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct fjq_sort_task *t = container_of(task, struct fjq_sort_task, task);
	struct fjq_sort_task large = { .order = t->order, .range = t->range, .quick = t->quick };
	struct fjq_sort_task small = { .order = t->order };

	fjq_task_init(&large.task, fjq_sort_run);
	fjq_task_init(&small.task, fjq_sort_run);
	while (large.range.num >= (large.quick ? FJQ_SORT_FORK : FJQ_SORT_FORK_SLOW) &&
	       large.range.cuts_left) {
		size_t num = large.range.num;
		u64 start_ns = fjq_rough_ns();
		int err = fjq_cut_somehow(w, t->order, &large.range, &small.range);

		if (err)
			return err;
		large.quick = fjq_cut_was_quick(start_ns, num);
		small.quick = large.quick;
		if (large.quick && num < FJQ_SORT_FORK)
			return fjq_sort_serial(w, t->order, &small.range) ?:
			       fjq_sort_serial(w, t->order, &large.range);
		fjq_fork(w, &large.task);
		err = fjq_sort_anyway(w, &small, fjq_call(w, &small.task));
		if (!fjq_unfork(w, &large.task))
			return fjq_sort_anyway(w, &large, fjq_join(w, &large.task)) ?: err;
		if (err)
			return err;
	}
	return fjq_sort_serial(w, t->order, &large.range);
}

static int fjq_order_init(struct fjq_order *order, const void *base, size_t size,
			  cmp_r_func_t cmp_func, swap_r_func_t swap_func, const void *priv)
{
	*order = (struct fjq_order) {
		.size = size,
		.cmp = cmp_func,
		.exchange = swap_func,
		.priv = priv,
	};
	if (!swap_func && (size == sizeof(u64) || size == sizeof(u32)) &&
	    IS_ALIGNED((unsigned long)base, size))
		order->word = size;
	return !size || size > INT_MAX || !cmp_func ? -EINVAL : 0;
}

static int fjq_sort_invoke(struct fjq_pool *pool, void *base, size_t num, size_t size,
			   cmp_r_func_t cmp_func, swap_r_func_t swap_func, const void *priv,
			   bool killable)
{
	struct fjq_order order;
	struct fjq_sort_task root = { .order = &order, .range = fjq_whole_range(base, num) };
	int err = fjq_order_init(&order, base, size, cmp_func, swap_func, priv);

	if (err || num < 2)
		return err;
	fjq_task_init(&root.task, fjq_sort_run);
	return killable ? fjq_invoke_killable(pool, &root.task) : fjq_invoke(pool, &root.task);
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
	return fjq_sort_invoke(pool, base, num, size, cmp_func, swap_func, priv, false);
}
EXPORT_SYMBOL_GPL(fjq_sort);

/**
 * fjq_sort_killable() - fjq_sort(), cancelled by a fatal signal
 * @pool: NULL for the common pool
 * @base: the array
 * @num: its elements
 * @size: of one
 * @cmp_func: as for fjq_sort()
 * @swap_func: likewise
 * @priv: passed to both
 *
 * Context: Any that may sleep.
 * Return: As fjq_sort(), but -EINTR if a fatal signal cancelled it.
 */
int fjq_sort_killable(struct fjq_pool *pool, void *base, size_t num, size_t size,
		      cmp_r_func_t cmp_func, swap_r_func_t swap_func, const void *priv)
{
	return fjq_sort_invoke(pool, base, num, size, cmp_func, swap_func, priv, true);
}
EXPORT_SYMBOL_GPL(fjq_sort_killable);

/* A range on the heap.  All its fields are its compute's. */
struct fjq_sort_node {
	struct fjq_completer c;
	struct fjq_sort_root *root;
	struct fjq_range range;
	bool quick;			/* as in a task */
	struct fjq_split *split;	/* of @range, if that has begun */
	struct fjq_heap heap;		/* likewise, if it has a base */
};

/* Every node is a child of @c, so that each is freed as soon as it is done. */
struct fjq_sort_root {
	struct fjq_completer c;
	struct fjq_order order;
	struct fjq_range range;
};

static int fjq_sort_node_compute(struct fjq_worker *w, struct fjq_completer *c);

static void fjq_sort_node_release(struct fjq_completer *c)
{
	struct fjq_sort_node *node = container_of(c, struct fjq_sort_node, c);

	kvfree(node->split);
	kfree(node);
}

/* Without memory for a node, sort the range here and now. */
static int fjq_sort_node_add(struct fjq_worker *w, struct fjq_sort_root *root,
			     struct fjq_range *range, bool quick, bool lazy)
{
	static const struct fjq_completer_ops ops = {
		.compute = fjq_sort_node_compute,
		.release = fjq_sort_node_release,
	};
	struct fjq_sort_node *node = kzalloc_obj(*node, GFP_KERNEL | __GFP_NOWARN);

	if (!node)
		return fjq_sort_serial(w, &root->order, range);
	node->root = root;
	node->range = *range;
	node->quick = quick;
	fjq_completer_init(&node->c, &ops);
	fjq_completer_add(w, &root->c, &node->c, lazy);
	return 0;
}

/* Returns false if the range is to be cut serially. */
static bool fjq_sort_node_split(struct fjq_worker *w, struct fjq_sort_node *node)
{
	size_t nr_blocks = max_t(size_t, node->range.num / FJQ_SORT_SPLIT, FJQ_SORT_BLOCKS);
	const struct fjq_order *order = &node->root->order;

	if (node->range.num < FJQ_SORT_SPLIT)
		return false;
	node->split = kvmalloc(sizeof(*node->split) + (nr_blocks + 1) * sizeof(size_t),
			       GFP_KERNEL | __GFP_NOWARN);
	if (!node->split)
		return false;
	fjq_split_init(node->split, order, &node->range, fjq_cut_begin(order, &node->range),
		       (size_t *)(node->split + 1), nr_blocks);
	fjq_completer_add(w, &node->c, &node->split->c, true);
	return true;
}

/* Each call makes one cut, gives the larger side away, and keeps the smaller for the next. */
static int fjq_sort_node_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	struct fjq_sort_node *node = container_of(c, struct fjq_sort_node, c);
	const struct fjq_order *order = &node->root->order;
	struct fjq_split *split = node->split;
	struct fjq_range small;
	size_t num = node->range.num;
	int err = 0;

	if (!split && num <= (node->quick ? FJQ_SORT_LEAF : FJQ_SORT_FORK_SLOW))
		return fjq_sort_serial(w, order, &node->range);
	if (!node->range.cuts_left) {
		if (!node->heap.base)
			node->heap = fjq_heap_of(&node->range);
		return fjq_heap_run(w, order, &node->heap, true);
	}
	if (!split && fjq_sort_node_split(w, node))
		return FJQ_COMPLETER_AGAIN;
	if (split) {
		fjq_cut_end(order, &node->range, split->bound, split->lows[split->nr_blocks],
			    &small);
		kvfree(split);
		node->split = NULL;
	} else {
		u64 start_ns = fjq_rough_ns();

		err = fjq_cut(w, order, &node->range, &small);
		node->quick = !order->cmp || fjq_cut_was_quick(start_ns, num);
	}
	if (node->quick && num <= FJQ_SORT_LEAF)
		return err ?: fjq_sort_serial(w, order, &small) ?:
		       fjq_sort_serial(w, order, &node->range);
	err = err ?: fjq_sort_node_add(w, node->root, &node->range, node->quick, false);
	if (err)
		return err;
	node->range = small;
	return FJQ_COMPLETER_AGAIN;
}

static int fjq_sort_root_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	struct fjq_sort_root *root = container_of(c, struct fjq_sort_root, c);

	/* Integers are quick.  This thread goes straight on to the node, so it wakes no other. */
	return fjq_sort_node_add(w, root, &root->range, !root->order.cmp, true);
}

static void fjq_sort_root_release(struct fjq_completer *c)
{
	kfree(container_of(c, struct fjq_sort_root, c));
}

static struct fjq_completer *fjq_sort_root_create(const struct fjq_order *order, void *base,
						  size_t num)
{
	static const struct fjq_completer_ops ops = {
		.compute = fjq_sort_root_compute,
		.release = fjq_sort_root_release,
	};
	struct fjq_sort_root *root = kzalloc_obj(*root, GFP_KERNEL);

	if (!root)
		return ERR_PTR(-ENOMEM);
	root->order = *order;
	root->range = fjq_whole_range(base, num);
	fjq_completer_init(&root->c, &ops);
	return &root->c;
}

/**
 * fjq_sort_create() - prepare a sort as a completer
 * @base: the array
 * @num: its elements
 * @size: of one
 * @cmp_func: as for fjq_sort()
 * @swap_func: likewise
 * @priv: passed to both
 *
 * Context: Any that may sleep.
 * Return: A completer, which must be forked or called and then frees itself.  Or ERR_PTR()
 * of -ENOMEM, or of -EINVAL as for fjq_sort().
 */
struct fjq_completer *fjq_sort_create(void *base, size_t num, size_t size, cmp_r_func_t cmp_func,
				      swap_r_func_t swap_func, const void *priv)
{
	struct fjq_order order;
	int err = fjq_order_init(&order, base, size, cmp_func, swap_func, priv);

	return err ? ERR_PTR(err) : fjq_sort_root_create(&order, base, num);
}
EXPORT_SYMBOL_GPL(fjq_sort_create);

/* The same for aligned integers of 4 or 8 bytes, which cost far less to compare than a call. */
struct fjq_completer *fjq_sort_create_integers(void *base, size_t num, size_t size, bool is_signed)
{
	struct fjq_order order = {
		.size = size,
		.word = size,
		.sign = is_signed ? BIT_ULL(size * BITS_PER_BYTE - 1) : 0,
	};

	return fjq_sort_root_create(&order, base, num);
}
