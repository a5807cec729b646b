// SPDX-License-Identifier: GPL-2.0
/* Reduce and scan, with a sum that tells any change of order. */

#include "fixture.h"

/* The function x -> scale * x + shift.  Composing them does not commute. */
struct affine {
	u64 scale;
	u64 shift;
};

static const struct affine unchanged = { 1, 0 };
static const u64 sizes[] = { 0, 1, 2, 191, 192, 193, 1000, 100003 };

static void affine_combine(void *acc, const void *next, void *arg)
{
	const struct affine *b = next;
	struct affine *a = acc;

	*a = (struct affine) { b->scale * a->scale, b->scale * a->shift + b->shift };
}

static int affine_fold(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg)
{
	for (u64 i = start; i < end; i++)
		affine_combine(acc, &(struct affine) { 2 * i + 3, i }, NULL);
	return 0;
}

static int affine_emit(struct fjq_worker *w, u64 start, u64 end, void *acc, void *out)
{
	for (u64 i = start; i < end; i++) {
		affine_fold(w, i, i + 1, acc, NULL);
		((u64 *)out)[i] += ((struct affine *)acc)->shift;
	}
	return 0;
}

static struct fjq_fold affine_of(u64 start, u64 count)
{
	return (struct fjq_fold) {
		.start = start,
		.end = start + count,
		.size = sizeof(struct affine),
		.identity = &unchanged,
		.fold = affine_fold,
		.combine = affine_combine,
	};
}

static void check_reduce(struct kunit *test, u64 count, u64 min_chunk)
{
	struct fjq_fold fold = affine_of(7, count);
	struct affine want = unchanged, got;

	fold.min_chunk = min_chunk;
	affine_fold(NULL, fold.start, fold.end, &want, NULL);
	KUNIT_EXPECT_EQ(test, fjq_reduce(NULL, &fold, &got), 0);
	KUNIT_EXPECT_EQ(test, got.scale, want.scale);
	KUNIT_EXPECT_EQ(test, got.shift, want.shift);
}

static void reduce_combines_in_order(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		check_reduce(test, sizes[i], 0);
		check_reduce(test, sizes[i], 100);
	}
}

static void scan_gives_every_prefix_once(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		u64 *out = fixture_array(test, sizes[i] + 7, sizeof(*out));
		struct fjq_fold fold = affine_of(7, sizes[i]);
		struct affine want = unchanged, total;

		fold.arg = out;
		KUNIT_ASSERT_EQ(test, fjq_scan(NULL, &fold, affine_emit, &total), 0);
		for (u64 n = fold.start; n < fold.end; n++) {
			affine_fold(NULL, n, n + 1, &want, NULL);
			KUNIT_ASSERT_EQ(test, out[n], want.shift);
		}
		KUNIT_EXPECT_EQ(test, total.shift, want.shift);
	}
}

static int count_fold(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg)
{
	const struct fjq_fold *fold = arg;

	*(u64 *)acc += end - start;
	return end - start < fold->min_chunk && end != fold->end ? -ERANGE : 0;
}

static void count_combine(void *acc, const void *next, void *arg)
{
	*(u64 *)acc += *(const u64 *)next;
}

static void long_blocks_go_in_steps_of_the_minimum(struct kunit *test)
{
	struct fjq_fold fold = {
		.end = 5000000001,
		.min_chunk = 1000000,
		.size = sizeof(u64),
		.fold = count_fold,
		.combine = count_combine,
		.arg = &fold,
	};
	u64 total;

	KUNIT_EXPECT_EQ(test, fjq_reduce(NULL, &fold, &total), 0);
	KUNIT_EXPECT_EQ(test, total, fold.end);
}

static int failing_fold(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg)
{
	return start <= 500 && end > 500 ? -EIO : 0;
}

static void errors_and_nonsense_are_returned(struct kunit *test)
{
	struct fjq_fold fold = affine_of(0, 1000);
	struct affine total;

	KUNIT_EXPECT_EQ(test, fjq_scan(NULL, &fold, failing_fold, &total), -EIO);
	fold.fold = failing_fold;
	KUNIT_EXPECT_EQ(test, fjq_reduce(NULL, &fold, &total), -EIO);
	fold.start = 1001;
	KUNIT_EXPECT_EQ(test, fjq_reduce(NULL, &fold, &total), -EINVAL);
	fold.start = 0;
	fold.size = 0;
	KUNIT_EXPECT_EQ(test, fjq_reduce(NULL, &fold, &total), -EINVAL);
}

static struct kunit_case fold_cases[] = {
	KUNIT_CASE(reduce_combines_in_order),
	KUNIT_CASE(scan_gives_every_prefix_once),
	KUNIT_CASE(long_blocks_go_in_steps_of_the_minimum),
	KUNIT_CASE(errors_and_nonsense_are_returned),
	{ }
};

static struct kunit_suite fold_suite = {
	.name = "fjq-fold",
	.test_cases = fold_cases,
};

kunit_test_suite(fold_suite);
