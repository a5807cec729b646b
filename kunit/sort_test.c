// SPDX-License-Identifier: GPL-2.0
/* The sort, against the kernel's own and against an adversary. */

#include <linux/log2.h>
#include <linux/prandom.h>
#include <linux/random.h>
#include <linux/sort.h>

#include "fixture.h"

#define LARGE	20000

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
