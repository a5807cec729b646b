// SPDX-License-Identifier: GPL-2.0
/*
 * Work and span.  The work is all the steps of an algorithm, and the span is the longest chain
 * of steps that must follow one another.  Their ratio bounds the speed-up on any machine.
 * A step is an item, a combine, a comparison or a swap.  The scheduler's cost is not counted.
 */

#include <linux/log2.h>
#include <linux/math64.h>
#include <linux/prandom.h>

#include "../fjq/algo/cut.h"
#include "sweep.h"

#define ITEMS		10000000
#define WORKERS		2

struct cost {
	u64 work;
	u64 span;
};

static void expect_ratio(struct kunit *test, const char *what, struct cost cost)
{
	u64 ratio = div64_u64(cost.work, cost.span);

	kunit_info(test, "work/span of %s over %d items: %llu / %llu = %llu\n", what, ITEMS,
		   cost.work, cost.span, ratio);
	KUNIT_EXPECT_GE(test, ratio, 100);
}

static int cmp_counted(const void *a, const void *b, const void *count)
{
	u32 x = *(const u32 *)a, y = *(const u32 *)b;

	++*(u64 *)count;
	return (x > y) - (x < y);
}

/*
 * Cut @range as fjq_sort() does, and return a span that is no less than the real one.  The
 * comparisons go to the count in @order->priv.  A range that is too short to fork adds none,
 * and has the span of the worst input: see never_quadratic() in sort_test.c.
 */
static u64 sort_span(struct kunit *test, struct fjq_worker *w, const struct fjq_order *order,
		     struct fjq_range *range)
{
	const u64 *count = order->priv;
	u64 before = *count, span, smaller, larger;
	size_t num = range->num;
	struct fjq_range small;

	if (num < FJQ_SORT_FORK || !range->cuts_left)
		return 4ULL * num * ilog2(num | 1);
	if (fjq_cut(w, order, range, &small)) {
		KUNIT_FAIL(test, "a cut failed");
		return U32_MAX;
	}
	span = *count - before;
	/* The pivot is still chosen serially.  Then come a block, their sum, and a row of swaps. */
	if (num >= FJQ_SORT_SPLIT)
		span = span - (num - 1) + DIV_ROUND_UP(num, FJQ_SORT_BLOCKS) + FJQ_SORT_BLOCKS +
		       FJQ_SORT_SWAPS;
	smaller = sort_span(test, w, order, &small);
	larger = sort_span(test, w, order, range);
	return span + max(smaller, larger);
}

static void sort_span_body(struct kunit *test, struct fjq_worker *w)
{
	struct fjq_range range = { .base = test->priv, .num = ITEMS, .cuts_left = 2 * ilog2(ITEMS) };
	struct cost cost = { };
	struct fjq_order order = {
		.size = sizeof(u32), .word = sizeof(u32), .cmp = cmp_counted, .priv = &cost.work,
	};

	cost.span = sort_span(test, w, &order, &range);
	expect_ratio(test, "a sort, at least,", cost);
}

static void a_sort_can_use_a_hundred_cpus(struct kunit *test)
{
	struct rnd_state rnd;
	u32 *array;

	if (IS_ENABLED(CONFIG_LOCKDEP))
		kunit_skip(test, "slow on a debug kernel, and the counts are the same on any");
	array = fixture_array(test, ITEMS, sizeof(*array));
	prandom_seed_state(&rnd, 1);
	for (int i = 0; i < ITEMS; i++) {
		array[i] = prandom_u32_state(&rnd);
		if (!(i % 65536))
			cond_resched();
	}
	test->priv = array;
	run_in_job(test, make_pool(test, ALONE), sort_span_body);
}

/*
 * Within one pass over the items no call waits for another, so its span is its longest call.
 * Every combine is taken to be serial.
 */
static struct cost sweep_cost(struct kunit *test, struct sweep *s, int passes)
{
	struct cost cost;

	expect_sweep(test, make_pool(test, .nr_workers = WORKERS), s);
	cost.span = atomic_read(&s->combines);
	cost.work = passes * s->end + cost.span;
	for_each_stage(stage)
		cost.span += atomic64_read(&s->longest[stage]);
	return cost;
}

/* Without a grain, chunks depend on how long the items take, so no count would mean much. */
static void so_can_a_loop(struct kunit *test)
{
	struct sweep s = { .stage = IN_LOOP, .end = ITEMS, .min_chunk = 1000, .max_chunk = 1000 };

	expect_ratio(test, "a loop with a grain of 1000", sweep_cost(test, &s, 1));
}

/* These two cut finer in a pool with more workers. */
static void so_can_a_reduce(struct kunit *test)
{
	struct sweep s = { .stage = IN_REDUCE, .end = ITEMS };

	expect_ratio(test, "a reduce on " __stringify(WORKERS) " workers", sweep_cost(test, &s, 1));
}

static void so_can_a_scan(struct kunit *test)
{
	struct sweep s = { .stage = IN_SCAN_FOLD, .end = ITEMS };

	expect_ratio(test, "a scan on " __stringify(WORKERS) " workers", sweep_cost(test, &s, 2));
}

static struct kunit_case span_cases[] = {
	KUNIT_CASE(a_sort_can_use_a_hundred_cpus),
	KUNIT_CASE(so_can_a_loop),
	KUNIT_CASE(so_can_a_reduce),
	KUNIT_CASE(so_can_a_scan),
	{ }
};

static struct kunit_suite span_suite = {
	.name = "fjq-span",
	.test_cases = span_cases,
};

kunit_test_suite(span_suite);
