// SPDX-License-Identifier: GPL-2.0
/* The sort, against the kernel's own and against an adversary. */

#include <linux/jhash.h>
#include <linux/log2.h>
#include <linux/prandom.h>
#include <linux/random.h>
#include <linux/sort.h>

#include "../fjq/algo/cut.h"
#include "fixture.h"

#define LARGE	20000
/* Enough for a parallel partition, whose last block is then shorter than the rest. */
#define PARALLEL	(FJQ_SORT_SPLIT + 1000)

enum shape { RANDOM, RISING, FALLING, EQUAL, FEW, PIPE, NR_SHAPES };

static int cmp_bytes(const void *a, const void *b, const void *size)
{
	return memcmp(a, b, *(const size_t *)size);
}

static void swap_bytes(void *a, void *b, int size, const void *priv)
{
	for (int i = 0; i < size; i++)
		swap(((u8 *)a)[i], ((u8 *)b)[i]);
}

static void fill(u8 *array, size_t num, size_t size, enum shape shape)
{
	struct rnd_state rnd;

	prandom_seed_state(&rnd, num);
	for (size_t i = 0; i < num; i++) {
		u32 dice = prandom_u32_state(&rnd);
		u32 keys[NR_SHAPES] = { dice, i, num - i, 7, dice % 3, min(i, num - i) };
		__be32 key = cpu_to_be32(keys[shape]);

		for (size_t byte = 0; byte < size; byte++)
			array[i * size + byte] = ((u8 *)&key)[byte % sizeof(key)];
	}
}

static void check_sort(struct kunit *test, u8 *got, u8 *want, size_t num, size_t size,
		       enum shape shape, swap_r_func_t swap_func)
{
	fill(got, num, size, shape);
	memcpy(want, got, num * size);
	sort_r(want, num, size, cmp_bytes, NULL, &size);
	KUNIT_EXPECT_EQ(test, fjq_sort(NULL, got, num, size, cmp_bytes, swap_func, &size), 0);
	KUNIT_EXPECT_EQ_MSG(test, memcmp(got, want, num * size), 0, "%zu of %zu bytes, shape %d",
			    num, size, shape);
	cond_resched();
}

static void agrees_with_the_kernels_sort(struct kunit *test)
{
	static const size_t nums[] = { 0, 1, 2, 3, 8, 9, 63, 64, 2047, 2048, 5000 };
	static const size_t sizes[] = { 1, 4, 7, 8, 24 };
	u8 *got = fixture_array(test, LARGE, 24), *want = fixture_array(test, LARGE, 24);

	for (int n = 0; n < ARRAY_SIZE(nums); n++) {
		for (enum shape shape = 0; shape < NR_SHAPES; shape++)
			check_sort(test, got, want, nums[n], sizes[(n + shape) % 5], shape, NULL);
	}
	check_sort(test, got, want, LARGE, 8, RANDOM, NULL);
	check_sort(test, got + 1, want, 1000, 8, RANDOM, NULL);
	check_sort(test, got, want, 5000, 8, RANDOM, swap_bytes);
	KUNIT_EXPECT_EQ(test, fjq_sort(NULL, got, 2, 0, cmp_bytes, NULL, NULL), -EINVAL);
	KUNIT_EXPECT_EQ(test, fjq_sort(NULL, got, 2, 8, NULL, NULL, NULL), -EINVAL);
}

/* The same for any order of the same elements. */
static u64 fingerprint(const u8 *array, size_t num, size_t size)
{
	u64 sum = 0;

	for (size_t i = 0; i < num; i++)
		sum += jhash(array + i * size, size, 0);
	return sum;
}

static int sort_as_completer(struct fjq_pool *pool, void *base, size_t num, size_t size,
			     cmp_r_func_t cmp_func, swap_r_func_t swap_func, const void *priv)
{
	struct fjq_completer *c = fjq_sort_create(base, num, size, cmp_func, swap_func, priv);

	return IS_ERR(c) ? PTR_ERR(c) : fjq_completer_invoke(pool, c, false);
}

static typeof(fjq_sort) *const sorts[] = { fjq_sort, sort_as_completer };

/* For arrays on which sort_r() would take too long. */
static void check_large_sort(struct kunit *test, struct fjq_pool *pool, typeof(fjq_sort) *sort_fn,
			     u8 *array, size_t num, size_t size, enum shape shape)
{
	size_t descents = 0;
	u64 before;

	fill(array, num, size, shape);
	before = fingerprint(array, num, size);
	KUNIT_EXPECT_EQ(test, sort_fn(pool, array, num, size, cmp_bytes, NULL, &size), 0);
	for (size_t i = 1; i < num; i++)
		descents += memcmp(array + (i - 1) * size, array + i * size, size) > 0;
	KUNIT_EXPECT_TRUE_MSG(test, !descents && fingerprint(array, num, size) == before,
			      "%ps: %zu of %zu bytes, shape %d, has %zu descents", sort_fn, num,
			      size, shape, descents);
	cond_resched();
}

static void every_shape_survives_the_parallel_partition(struct kunit *test)
{
	static const size_t sizes[] = { 4, 7, 8, 13 };
	struct fjq_pool *pool = make_pool(test, .nr_workers = 3);
	u8 *array = fixture_array(test, 4 * PARALLEL, 13);

	/* Each shape gets each size, and both sorts.  A debug kernel gets one of the four. */
	for (enum shape shape = 0; shape < NR_SHAPES; shape++) {
		for (int n = 0; n < (IS_ENABLED(CONFIG_LOCKDEP) ? 1 : ARRAY_SIZE(sizes)); n++)
			check_large_sort(test, pool, sorts[(shape + n / 2) % 2], array, PARALLEL,
					 sizes[(shape + n) % ARRAY_SIZE(sizes)], shape);
	}
	/* Now several partitions run at once. */
	for (int n = 0; n < ARRAY_SIZE(sorts) && !IS_ENABLED(CONFIG_LOCKDEP); n++) {
		check_large_sort(test, pool, sorts[n], array, 4 * PARALLEL, 4, RANDOM);
		check_large_sort(test, pool, sorts[n], array, 4 * PARALLEL, 5, FEW);
	}
}

/* The first comparisons of two neighbouring blocks wait for each other. */
struct blocks {
	const u32 *pivot;
	const u32 *starts[2];
	atomic_t arrived;
	atomic_t lonely;
};

static int cmp_meeting(const void *a, const void *b, const void *priv)
{
	struct blocks *blocks = (struct blocks *)priv;

	if (b == blocks->pivot && (a == blocks->starts[0] || a == blocks->starts[1]) &&
	    atomic_read(&blocks->arrived) < 2 && meet(&blocks->arrived, 2))
		atomic_inc(&blocks->lonely);
	return 0;
}

/* span_test.c counts on blocks of this length. */
static void the_first_partition_is_shared_by_the_block(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2, NO_SPARES);
	u32 *array = fixture_array(test, PARALLEL, sizeof(*array));

	for (int n = 0; n < ARRAY_SIZE(sorts); n++) {
		struct blocks blocks = { .pivot = array };

		blocks.starts[0] = array + 1;
		blocks.starts[1] = array + 1 + DIV_ROUND_UP(PARALLEL - 1, FJQ_SORT_BLOCKS);
		KUNIT_EXPECT_EQ(test, sorts[n](pool, array, PARALLEL, sizeof(*array), cmp_meeting,
					       NULL, &blocks), 0);
		KUNIT_EXPECT_EQ(test, atomic_read(&blocks.arrived), 2);
		KUNIT_EXPECT_EQ(test, atomic_read(&blocks.lonely), 0);
	}
}

#define FEW_SLOW	200

struct slow_order {
	atomic_t comparisons;
	atomic_t arrived;
	atomic_t lonely;
};

/* Soon after the first cut, a comparison waits for one on the other side. */
static int cmp_slowly(const void *a, const void *b, const void *priv)
{
	struct slow_order *slow = (struct slow_order *)priv;

	udelay(5);
	if (atomic_inc_return(&slow->comparisons) > FEW_SLOW + 32 &&
	    atomic_read(&slow->arrived) < 2 && meet(&slow->arrived, 2))
		atomic_inc(&slow->lonely);
	return *(const u32 *)a - *(const u32 *)b;
}

/* thrust#63 */
static void a_few_slow_elements_are_shared(struct kunit *test)
{
	u32 *array = fixture_array(test, FEW_SLOW, sizeof(*array));
	struct fjq_pool *pool = make_pool(test, ALONE);

	for (int n = 0; n < ARRAY_SIZE(sorts); n++) {
		struct slow_order slow = { };
		int wrong = 0;

		for (int i = 0; i < FEW_SLOW; i++)
			array[i] = FEW_SLOW - 1 - i;
		KUNIT_EXPECT_EQ(test, sorts[n](pool, array, FEW_SLOW, sizeof(*array), cmp_slowly,
					       NULL, &slow), 0);
		for (int i = 0; i < FEW_SLOW; i++)
			wrong += array[i] != i;
		KUNIT_EXPECT_EQ(test, wrong, 0);
		KUNIT_EXPECT_EQ(test, atomic_read(&slow.arrived), 2);
		KUNIT_EXPECT_EQ(test, atomic_read(&slow.lonely), 0);
	}
}

/*
 * In the first partition, the first half of the blocks keeps the sorting thread busy for a
 * while.  The thief of the second half gets through some at once, and then takes far longer.
 */
static int cmp_uneven(const void *a, const void *b, const void *array)
{
	size_t index = (const u32 *)a - (const u32 *)array - 1;

	if (b == array && index % DIV_ROUND_UP(PARALLEL - 1, FJQ_SORT_BLOCKS) == 0)
		udelay(index < PARALLEL / 2 ? 100 : index < PARALLEL / 4 * 3 ? 0 : 1000);
	return *(const u32 *)a - *(const u32 *)b;
}

struct sorter {
	struct fjq_task task;
	u32 *array;
	bool started;
};

static int sorter_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct sorter *s = container_of(task, struct sorter, task);

	WRITE_ONCE(s->started, true);
	return fjq_sort(fjq_pool_of(w), s->array, PARALLEL, sizeof(u32), cmp_uneven, NULL, s->array);
}

/* The join helps the sort, at some of these depths with too little stack for what it steals. */
JOB_TEST(a_partition_survives_hand_offs_at_any_depth, .nr_workers = 2)
{
	u32 *array = fixture_array(test, PARALLEL, sizeof(*array));

	for (unsigned long room = 0; room < THREAD_SIZE / 4; room += THREAD_SIZE / 64) {
		struct sorter s = { .array = array };
		size_t wrong = 0;

		for (size_t i = 0; i < PARALLEL; i++)
			array[i] = i % 2;
		fjq_task_init(&s.task, sorter_run);
		fjq_fork(w, &s.task);
		EXPECT_SOON(test, READ_ONCE(s.started));
		KUNIT_EXPECT_EQ(test, join_from_below(w, &s.task, room), 0);
		for (size_t i = 0; i < PARALLEL; i++)
			wrong += array[i] != (i >= PARALLEL / 2);
		KUNIT_EXPECT_EQ_MSG(test, wrong, 0, "with %lu bytes of stack to spare", room);
	}
}

#define WIDE	1028

static int cmp_wide(const void *a, const void *b, const void *swaps)
{
	return memcmp(a, b, sizeof(__be32));
}

static void swap_counted(void *a, void *b, int size, const void *swaps)
{
	swap(*(u32 *)a, *(u32 *)b);
	atomic_inc((atomic_t *)swaps);
}

/* Moving them is most of the cost of wide elements.  Only their keys move while we count. */
static void wide_elements_move_less_than_in_the_kernels_sort(struct kunit *test)
{
	atomic_t ours = ATOMIC_INIT(0), kernels = ATOMIC_INIT(0);
	size_t num = ROUNDS(5000);
	u8 *array = fixture_array(test, num + 1, WIDE);

	check_large_sort(test, NULL, fjq_sort, array + 1, num, WIDE, RANDOM);
	fill(array, num, WIDE, RANDOM);
	KUNIT_EXPECT_EQ(test, fjq_sort(NULL, array, num, WIDE, cmp_wide, swap_counted, &ours), 0);
	fill(array, num, WIDE, RANDOM);
	sort_r(array, num, WIDE, cmp_wide, swap_counted, &kernels);
	KUNIT_EXPECT_LT(test, atomic_read(&ours), atomic_read(&kernels));
}

/* McIlroy's adversary settles each value as late as it can, so that every pivot is bad. */
struct adversary {
	u32 value[LARGE];	/* 0: not settled, and greater than all that are */
	u32 settled;
	u32 candidate;
	unsigned long comparisons;
	struct fjq_worker *w;
	unsigned long late_swaps;
};

static int cmp_adversary(const void *a, const void *b, const void *priv)
{
	struct adversary *adv = (struct adversary *)priv;
	u32 x = *(const u32 *)a, y = *(const u32 *)b;

	adv->comparisons++;
	if (!adv->value[x] && !adv->value[y])
		adv->value[x == adv->candidate ? x : y] = ++adv->settled;
	if (!adv->value[x])
		adv->candidate = x;
	else if (!adv->value[y])
		adv->candidate = y;
	return (int)(adv->value[x] ?: LARGE + 1) - (int)(adv->value[y] ?: LARGE + 1);
}

static u32 *make_sequence(struct kunit *test)
{
	u32 *array = fixture_array(test, LARGE, sizeof(*array));

	for (u32 i = 0; i < LARGE; i++)
		array[i] = i;
	return array;
}

JOB_TEST(never_quadratic, ALONE)
{
	struct adversary *adv = fixture_array(test, 1, sizeof(*adv));
	u32 *array = make_sequence(test), wrong = 0;

	KUNIT_EXPECT_EQ(test, fjq_sort(fjq_pool_of(w), array, LARGE, sizeof(*array), cmp_adversary,
				       NULL, adv), 0);
	KUNIT_EXPECT_LT(test, adv->comparisons, 4 * LARGE * ilog2(LARGE));
	for (int i = 1; i < LARGE; i++)
		wrong += cmp_adversary(&array[i - 1], &array[i], adv) > 0;
	KUNIT_EXPECT_EQ(test, wrong, 0);
}

/* Quicksort has given up well before this many comparisons. */
#define IN_HEAPSORT	(2 * LARGE * ilog2(LARGE) + 2 * LARGE)

static void swap_and_abort(void *a, void *b, int size, const void *priv)
{
	struct adversary *adv = (struct adversary *)priv;

	swap(*(u32 *)a, *(u32 *)b);
	if (adv->comparisons > IN_HEAPSORT) {
		fjq_abort(adv->w);
		adv->late_swaps++;
	}
}

JOB_TEST(even_the_worst_case_stops_when_cancelled, ALONE)
{
	struct adversary *adv = fixture_array(test, 1, sizeof(*adv));

	adv->w = w;
	KUNIT_EXPECT_EQ(test, fjq_sort(fjq_pool_of(w), make_sequence(test), LARGE, sizeof(u32),
				       cmp_adversary, swap_and_abort, adv), -ECANCELED);
	KUNIT_EXPECT_LT(test, adv->late_swaps, LARGE / 4);
}

static int cmp_fickle(const void *a, const void *b, const void *priv)
{
	return priv ? *(const int *)priv : (int)(get_random_u32() % 3) - 1;
}

static void an_inconsistent_order_loses_nothing(struct kunit *test)
{
	const int *verdicts[] = { NULL, &(int){ -1 }, &(int){ 1 } };
	unsigned long *seen = fixture_array(test, BITS_TO_LONGS(LARGE), sizeof(*seen));
	u32 *array = make_sequence(test);

	for (int i = 0; i < ARRAY_SIZE(verdicts); i++)
		KUNIT_EXPECT_EQ(test, fjq_sort(NULL, array, LARGE, sizeof(*array), cmp_fickle, NULL,
					       verdicts[i]), 0);
	for (int i = 0; i < LARGE; i++)
		__set_bit(array[i] % LARGE, seen);
	KUNIT_EXPECT_TRUE(test, bitmap_full(seen, LARGE));
}

static struct kunit_case sort_cases[] = {
	KUNIT_CASE(agrees_with_the_kernels_sort),
	KUNIT_CASE(every_shape_survives_the_parallel_partition),
	KUNIT_CASE(the_first_partition_is_shared_by_the_block),
	KUNIT_CASE(a_few_slow_elements_are_shared),
	KUNIT_CASE(a_partition_survives_hand_offs_at_any_depth),
	KUNIT_CASE(wide_elements_move_less_than_in_the_kernels_sort),
	KUNIT_CASE(never_quadratic),
	KUNIT_CASE(even_the_worst_case_stops_when_cancelled),
	KUNIT_CASE(an_inconsistent_order_loses_nothing),
	{ }
};

static struct kunit_suite sort_suite = {
	.name = "fjq-sort",
	.test_cases = sort_cases,
};

kunit_test_suite(sort_suite);
