// SPDX-License-Identifier: GPL-2.0
/*
 * How loop, reduce and scan share out their items.  A slow item here is one that waits until
 * others have begun, so it ends only if no thread keeps a stretch of them to itself.
 */

#include "sweep.h"

#define BLOCKED_AT_ONCE	25

static int slow_in_pairs(struct fjq_worker *w, struct sweep *s, u64 start, u64 end)
{
	return sweep_marked(s, start, end) ? meet(&s->arrived, 2) : 0;
}

/* The pool has one worker, so with the caller there are two threads. */
static void check_slow_items(struct kunit *test, struct fjq_pool *pool, u64 end, u64 from, int count)
{
	for_each_stage(stage) {
		struct sweep s = {
			.stage = stage, .end = end, .min_chunk = 1, .max_chunk = 1,
			.hook = slow_in_pairs, .from = from, .to = from + count,
		};

		expect_sweep(test, pool, &s);
		KUNIT_EXPECT_EQ(test, atomic_read(&s.arrived), count);
	}
}

/* dotnet/runtime#46146 */
static void two_slow_neighbours_run_at_once_wherever_they_lie(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, ALONE);

	for (int from = 0; from < 9; from++)
		check_slow_items(test, pool, 10, from, 2);
}

static void sixteen_slow_items_among_a_thousand_keep_both_threads_busy(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, ALONE);

	for (int from = 0; from <= 1000 - 16; from += 123)
		check_slow_items(test, pool, 1000, from, 16);
}

static int block_in_crowds(struct fjq_worker *w, struct sweep *s, u64 start, u64 end)
{
	int err;

	if (!sweep_marked(s, start, end))
		return 0;
	fjq_block_begin(w);
	err = meet(&s->arrived, BLOCKED_AT_ONCE);
	fjq_block_end(w);
	return err;
}

static void blocking_items_amid_cheap_ones_bring_in_spares(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);
	u64 end = ROUNDS(100000);

	for_each_stage(stage) {
		struct sweep s = {
			.stage = stage, .end = end, .min_chunk = 1, .max_chunk = 1,
			.hook = block_in_crowds, .from = end / 2, .to = end / 2 + 8 * BLOCKED_AT_ONCE,
		};

		expect_sweep(test, pool, &s);
		KUNIT_EXPECT_EQ(test, atomic_read(&s.arrived), 8 * BLOCKED_AT_ONCE);
	}
}

/* No call may get most of the marked items, and the first and last of them must run at once. */
static int slow_at_both_ends(struct fjq_worker *w, struct sweep *s, u64 start, u64 end)
{
	if (sweep_marked(s, start, end) > (s->to - s->from) / 2 + 1)
		return -E2BIG;
	if ((start <= s->from && s->from < end) || end == s->to)
		return meet(&s->arrived, 2);
	return 0;
}

/* As over an xarray whose entries all lie from index 2^32 on. */
static void the_far_end_of_a_sparse_range_is_shared(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, ALONE);

	for_each_stage(stage) {
		struct sweep s = { .stage = stage, .hook = slow_at_both_ends, .from = BIT_ULL(32) };

		s.to = s.from + 200000;
		s.end = s.to;
		expect_sweep(test, pool, &s);
		KUNIT_EXPECT_EQ(test, atomic_read(&s.arrived), 2);
	}
}

/* In a pool with one worker, a scan has this many blocks. */
#define SCAN_BLOCKS	512

/* The marked items are one block.  Its first is slow, and two later ones must run at once. */
static int slow_within_a_block(struct fjq_worker *w, struct sweep *s, u64 start, u64 end)
{
	u64 third = (s->to - s->from) / 3;

	/* Later blocks wait, so that no hiccup in them uses up what a scan may cut finer. */
	if (start >= s->to)
		return eventually(atomic64_read(&s->seen)) ? 0 : -ETIMEDOUT;
	/* A scan would take quicker items a whole block at a time. */
	udelay(25);
	if (start == s->from) {
		msleep(50);
		atomic64_set(&s->seen, 1);
	}
	if (s->from + third - start < end - start || s->to - third - start < end - start)
		return meet(&s->arrived, 2);
	return 0;
}

static void a_scan_shares_slow_items_that_lie_in_one_block(struct kunit *test)
{
	struct sweep s = {
		.stage = IN_SCAN_EMIT, .end = SCAN_BLOCKS * 64, .hook = slow_within_a_block,
		.both_passes = true, .from = 3 * 64, .to = 4 * 64,
	};

	expect_sweep(test, make_pool(test, ALONE), &s);
	KUNIT_EXPECT_EQ(test, atomic_read(&s.arrived), 4);
}

static int slow_now_and_then(struct fjq_worker *w, struct sweep *s, u64 start, u64 end)
{
	int call = atomic_inc_return(&s->arrived);

	if (call < 200 && call % 3 == 1)
		usleep_range(300, 400);
	return end - start < s->min_chunk && end != s->end ? -ERANGE : 0;
}

/* The blocks are so long that their parts have parts. */
static void a_scan_keeps_its_rules_in_blocks_that_it_cuts_finer(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2, NO_SPARES);

	for (int round = 0; round < 7; round++) {
		struct sweep s = {
			.stage = IN_SCAN_FOLD, .end = 100003 << (round % 3 * 4),
			.min_chunk = round, .hook = slow_now_and_then, .both_passes = true,
		};

		expect_sweep(test, pool, &s);
		s.stage = IN_SCAN_EMIT;
		expect_swept(test, &s);
	}
}

/* kokkos#6897 */
static void a_scan_of_one_block_folds_it_too(struct kunit *test)
{
	expect_sweep(test, NULL, &(struct sweep) { .stage = IN_SCAN_FOLD, .end = 1 });
	expect_sweep(test, NULL, &(struct sweep) { .stage = IN_SCAN_FOLD, .end = 9, .min_chunk = 9 });
}

static int seek_slowly(struct fjq_worker *w, struct sweep *s, u64 start, u64 end)
{
	atomic_inc(&s->arrived);
	udelay(100);
	return 0;
}

/* If the time of a call were all that counted, each would get one item. */
static void calls_with_a_fixed_cost_get_long_chunks(struct kunit *test)
{
	struct sweep s = { .stage = IN_LOOP, .end = 4096, .hook = seek_slowly };

	expect_sweep(test, make_pool(test, ALONE), &s);
	KUNIT_EXPECT_LT(test, atomic_read(&s.arrived), 4096 / 4);
}

static int sleep_now_and_then(struct fjq_worker *w, struct sweep *s, u64 start, u64 end)
{
	if (atomic_inc_return(&s->arrived) % 16 == 0)
		usleep_range(10, 20);
	return 0;
}

/* Each sleep lets another thread take part of the sleeper's range. */
static void order_is_kept_through_many_steals(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 4);

	for (int round = 0; round < ROUNDS(200); round++) {
		struct sweep s = {
			.stage = IN_REDUCE + round % 3, .end = 100 + 7 * round, .min_chunk = 1,
			.max_chunk = 1 + round % 5, .hook = sleep_now_and_then,
		};

		expect_sweep(test, pool, &s);
	}
	KUNIT_EXPECT_GT(test, fjq_pool_stat(pool, FJQ_STAT_STEAL), 0);
}

static void no_call_exceeds_max_chunk_unless_min_chunk_needs_it(struct kunit *test)
{
	static const u64 bounds[][2] = { { 0, 1 }, { 0, 7 }, { 3, 7 }, { 7, 7 }, { 10, 3 } };
	struct fjq_pool *pool = make_pool(test, ALONE);

	for (int i = 0; i < ARRAY_SIZE(bounds); i++) {
		for_each_stage(stage) {
			/* So many that, left to itself, each algorithm would give a call more. */
			struct sweep s = {
				.stage = stage, .end = 10000,
				.min_chunk = bounds[i][0], .max_chunk = bounds[i][1],
			};
			u64 most = max(s.min_chunk, s.max_chunk);

			expect_sweep(test, pool, &s);
			KUNIT_EXPECT_LE_MSG(test, (u64)atomic64_read(&s.longest[stage]), most,
					    "stage %d", stage);
		}
	}
}

static void a_limit_only_goes_down(struct kunit *test)
{
	atomic64_t limit = ATOMIC64_INIT(-1);

	/* Its value is unsigned. */
	fjq_lower_limit(&limit, BIT_ULL(63));
	KUNIT_EXPECT_EQ(test, (u64)atomic64_read(&limit), BIT_ULL(63));
	fjq_lower_limit(&limit, 5);
	fjq_lower_limit(&limit, 6);
	fjq_lower_limit(&limit, U64_MAX);
	KUNIT_EXPECT_EQ(test, atomic64_read(&limit), 5);
}

static int count_marked(struct fjq_worker *w, struct sweep *s, u64 start, u64 end)
{
	atomic64_add(sweep_marked(s, start, end), &s->seen);
	return start < s->to ? 0 : -ERANGE;
}

static void nothing_starts_beyond_the_limit(struct kunit *test)
{
	static const u64 limits[] = { 0, 1, 503, 10000 };

	for (int i = 0; i < ARRAY_SIZE(limits); i++) {
		for_each_stage(stage) {
			atomic64_t limit = ATOMIC64_INIT(limits[i]);
			struct sweep s = {
				.stage = stage, .end = 10000, .max_chunk = 10, .limit = &limit,
				.hook = count_marked, .to = limits[i],
			};
			bool scan = stage > IN_REDUCE;

			KUNIT_EXPECT_EQ(test, sweep_run(NULL, &s), scan ? -EINVAL : 0);
			KUNIT_EXPECT_EQ(test, (u64)atomic64_read(&s.seen), scan ? 0 : s.to);
			if (stage == IN_REDUCE)
				KUNIT_EXPECT_TRUE(test, !s.total.broken && !s.total.start &&
						  s.total.end >= s.to && s.total.end < s.to + 10);
		}
	}
}

/* Every item after the marked ones is a match. */
static int find_unmarked(struct fjq_worker *w, struct sweep *s, u64 start, u64 end)
{
	atomic64_add(sweep_marked(s, start, end), &s->seen);
	if (end <= s->to)
		return 0;
	fjq_lower_limit(s->limit, max(start, s->to));
	/* Each thread sees its own match, so this is far more than there can be. */
	return atomic_inc_return(&s->arrived) < 100 ? 0 : -ERANGE;
}

static void a_search_of_a_vast_range_stops_at_its_first_match(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 3, NO_SPARES);

	for (enum sweep_stage stage = IN_LOOP; stage <= IN_REDUCE; stage++) {
		atomic64_t limit = ATOMIC64_INIT(BIT_ULL(50));
		struct sweep s = {
			.stage = stage, .end = BIT_ULL(50), .limit = &limit,
			.hook = find_unmarked, .to = 100003,
		};

		KUNIT_EXPECT_EQ(test, sweep_run(pool, &s), 0);
		KUNIT_EXPECT_EQ(test, (u64)atomic64_read(&limit), s.to);
		KUNIT_EXPECT_EQ(test, (u64)atomic64_read(&s.seen), s.to);
	}
}

/* The matches are @from and @to, and the first is found only after the second. */
static int find_backwards(struct fjq_worker *w, struct sweep *s, u64 start, u64 end)
{
	if (start == s->from && !eventually(atomic64_read(s->limit) == s->to))
		return -ETIMEDOUT;
	if (start == s->from || start == s->to)
		fjq_lower_limit(s->limit, start);
	if (start < s->from)
		atomic64_inc(&s->seen);
	return 0;
}

static void a_later_match_does_not_hide_an_earlier(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, ALONE);

	for (enum sweep_stage stage = IN_LOOP; stage <= IN_REDUCE; stage++) {
		atomic64_t limit = ATOMIC64_INIT(1000);
		struct sweep s = {
			.stage = stage, .end = 1000, .max_chunk = 1, .limit = &limit,
			.hook = find_backwards, .from = 100, .to = 110,
		};

		KUNIT_EXPECT_EQ(test, sweep_run(pool, &s), 0);
		KUNIT_EXPECT_EQ(test, atomic64_read(&limit), 100);
		KUNIT_EXPECT_EQ(test, atomic64_read(&s.seen), 100);
	}
}

#define BUCKETS		(1 << 15)

static int histogram_fold(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arrived)
{
	for (u64 i = start; i < end; i++)
		((u32 *)acc)[i % BUCKETS]++;
	return start && end < 3 * BUCKETS ? 0 : meet(arrived, 2);
}

static void histogram_combine(void *acc, const void *next, void *arg)
{
	for (int i = 0; i < BUCKETS; i++)
		((u32 *)acc)[i] += ((const u32 *)next)[i];
}

/* Over a megabyte in all, which kvmalloc() may well have to take from vmalloc(). */
static void large_accumulators_still_run_in_parallel(struct kunit *test)
{
	u32 *total = fixture_array(test, BUCKETS, sizeof(*total)), wrong = 0;
	atomic_t arrived = ATOMIC_INIT(0);
	struct fjq_fold fold = {
		.end = 3 * BUCKETS,
		.size = BUCKETS * sizeof(*total),
		.fold = histogram_fold,
		.combine = histogram_combine,
		.arg = &arrived,
	};

	KUNIT_EXPECT_EQ(test, fjq_reduce(make_pool(test, ALONE), &fold, total), 0);
	for (int i = 0; i < BUCKETS; i++)
		wrong += total[i] != 3;
	KUNIT_EXPECT_EQ(test, wrong, 0);
}

static struct kunit_case share_cases[] = {
	KUNIT_CASE(two_slow_neighbours_run_at_once_wherever_they_lie),
	KUNIT_CASE(sixteen_slow_items_among_a_thousand_keep_both_threads_busy),
	KUNIT_CASE(blocking_items_amid_cheap_ones_bring_in_spares),
	KUNIT_CASE(the_far_end_of_a_sparse_range_is_shared),
	KUNIT_CASE(a_scan_shares_slow_items_that_lie_in_one_block),
	KUNIT_CASE(a_scan_keeps_its_rules_in_blocks_that_it_cuts_finer),
	KUNIT_CASE(a_scan_of_one_block_folds_it_too),
	KUNIT_CASE(calls_with_a_fixed_cost_get_long_chunks),
	KUNIT_CASE(order_is_kept_through_many_steals),
	KUNIT_CASE(no_call_exceeds_max_chunk_unless_min_chunk_needs_it),
	KUNIT_CASE(a_limit_only_goes_down),
	KUNIT_CASE(nothing_starts_beyond_the_limit),
	KUNIT_CASE(a_search_of_a_vast_range_stops_at_its_first_match),
	KUNIT_CASE(a_later_match_does_not_hide_an_earlier),
	KUNIT_CASE(large_accumulators_still_run_in_parallel),
	{ }
};

static struct kunit_suite share_suite = {
	.name = "fjq-share",
	.test_cases = share_cases,
};

kunit_test_suite(share_suite);
