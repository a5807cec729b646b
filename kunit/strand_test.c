// SPDX-License-Identifier: GPL-2.0
/*
 * A pipeline strands no step.  Callbacks here wait for other steps, so a pipeline that left
 * a possible step untaken would fail with -ETIMEDOUT.
 */

#include <linux/jhash.h>
#include <linux/prandom.h>
#include <linux/sched/mm.h>

#include "flow.h"

static int wait_until_finished(struct flow *f, int count)
{
	return eventually(flow_finished(f) >= count) ? 0 : -ETIMEDOUT;
}

/* The sink is slow once, so that a backlog of tiny steps builds up while the source goes on. */
static int sleep_in_the_last_source(struct fjq_worker *w, struct flow *f, enum kind step, int n)
{
	if (step == SINK && !n)
		usleep_range(5000, 6000);
	return step == SOURCE && n == f->count - 1 ? wait_until_finished(f, n) : 0;
}

/* dotnet/dotnet-api-docs#4653 */
static void items_reach_the_sink_while_the_source_sleeps(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);

	for (int round = 0; round < ROUNDS(40); round++) {
		struct flow f = FLOW(test, 4096, .hook = sleep_in_the_last_source, .hasty = true);

		f.pipeline.window = round % 2 ? 0 : 4096;
		KUNIT_ASSERT_EQ(test, flow_run(pool, &f), 0);
	}
}

static int wait_for_the_reply(struct fjq_worker *w, struct flow *f, enum kind step, int n)
{
	return step == SOURCE ? wait_until_finished(f, n) : 0;
}

static void expect_replies(struct kunit *test, struct fjq_pool *pool)
{
	struct flow f = FLOW(test, 20, .hook = wait_for_the_reply);

	KUNIT_EXPECT_EQ(test, flow_run(pool, &f), 0);
}

/* rayon#847 */
JOB_TEST(a_source_may_wait_for_its_reply_with_or_without_help, ALONE)
{
	unsigned int flags;

	expect_replies(test, fjq_pool_of(w));
	expect_replies(test, NULL);
	flags = memalloc_noreclaim_save();
	expect_replies(test, NULL);
	memalloc_noreclaim_restore(flags);
}

static int meet_after_many(struct fjq_worker *w, struct flow *f, enum kind step, int n)
{
	return step == WORK && n % 2002 >= 2000 ? meet(&f->arrived, 2) : 0;
}

/* rayon#1204 */
static void slow_items_overlap_after_tiny_ones(struct kunit *test)
{
	struct flow f = FLOW(test, ROUNDS(60) * 2002, .hook = meet_after_many, .hasty = true);

	KUNIT_EXPECT_EQ(test, flow_run(make_pool(test, ALONE), &f), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&f.arrived), ROUNDS(60) * 2);
}

/* The source takes about as long as the other runner waits, before that gives up its slot. */
static int meet_in_pairs(struct fjq_worker *w, struct flow *f, enum kind step, int n)
{
	if (step == SOURCE && !(n % 2))
		udelay(n / 2 % 50);
	return step == WORK ? meet(&f->arrived, 2) : 0;
}

static void a_slot_that_was_just_left_is_filled_again(struct kunit *test)
{
	struct flow f = FLOW(test, ROUNDS(2000), .hook = meet_in_pairs, .hasty = true);

	f.pipeline.max_threads = 2;
	KUNIT_EXPECT_EQ(test, flow_run(make_pool(test, .nr_workers = 2), &f), 0);
}

static int refuse_a_lead(struct fjq_worker *w, struct flow *f, enum kind step, int n)
{
	return step == SOURCE && flow_finished(f) != n ? -EILSEQ : 0;
}

JOB_TEST(a_lone_runner_finishes_each_item_before_the_next, ALONE)
{
	struct flow f = FLOW(test, 100, .hook = refuse_a_lead, .pipeline.window = 8);

	KUNIT_EXPECT_EQ(test, flow_run(fjq_pool_of(w), &f), 0);
}

/* One pipeline of the property test.  What each step does follows from @seed. */
struct trial {
	struct flow flow;
	u32 seed;
	u32 one_in;			/* so few steps sleep, and as few wait for earlier items */
	enum kind holding_step;		/* for this step, all else that can be done must be */
	int holding_item;
};

/* Have all the steps been taken that do not need @step of item @n to end? */
static bool all_else_done(const struct flow *f, enum kind step, int n)
{
	int window = f->pipeline.window, reach = min(f->count, n + window);

	if (step == SOURCE)
		return flow_finished(f) == n;
	if (!f->pipeline.sink && window > 1)
		return flow_finished(f) == f->count - 1;
	return flow_finished(f) == n && atomic_read(&f->done[WORK]) == reach - (step == WORK);
}

/* Have all the items before @n had their last step?  With no sink, only the source can tell. */
static bool earlier_done(const struct flow *f, enum kind step, int n)
{
	return flow_finished(f) >= n || (!f->pipeline.sink && step != SOURCE);
}

static int trial_step(struct fjq_worker *w, struct flow *f, enum kind step, int n)
{
	struct trial *t = container_of(f, struct trial, flow);
	u32 dice = jhash_2words(step, n, t->seed) % t->one_in;

	if (step == t->holding_step && n == t->holding_item &&
	    !eventually(all_else_done(f, step, n) || fjq_cancelled(w)))
		return -ETIMEDOUT;
	if (dice == 0)
		usleep_range(20, 200);
	/* To wait for the holding item would be to wait for each other. */
	if (dice == 1 && (t->holding_item < 0 || n <= t->holding_item) &&
	    !eventually(earlier_done(f, step, n) || fjq_cancelled(w)))
		return -ETIMEDOUT;
	return step == f->failing_step && n == f->failing_item ? -EIO : 0;
}

static u32 below(struct rnd_state *rnd, u32 limit)
{
	return prandom_u32_state(rnd) % limit;
}

/* @helped says whether @pool can give the pipeline a second thread. */
static bool trial_passes(struct kunit *test, struct fjq_pool *pool, bool helped, u32 seed)
{
	struct trial t = { .flow = FLOW(test, 0, .hook = trial_step), .seed = seed };
	struct flow *f = &t.flow;
	struct rnd_state rnd;
	int want, got;

	prandom_seed_state(&rnd, seed);
	f->count = 1 + below(&rnd, 100);
	f->hasty = below(&rnd, 2);
	f->pipeline.window = 1 + below(&rnd, below(&rnd, 2) ? 4 : 64);
	f->pipeline.max_threads = below(&rnd, FLOW_SLOTS + 1);
	if (!below(&rnd, 3))
		f->pipeline.sink = NULL;
	f->failing_step = below(&rnd, flow_last_step(f) + 1);
	f->failing_item = below(&rnd, 3 * f->count);
	t.one_in = 8 << below(&rnd, 5);
	t.holding_step = below(&rnd, flow_last_step(f) + 1);
	t.holding_item = below(&rnd, f->count);
	if (!helped || f->pipeline.max_threads == 1 || !below(&rnd, 4))
		t.holding_item = -1;

	want = f->failing_item < f->count ? -EIO : 0;
	got = flow_run(pool, f);
	KUNIT_EXPECT_EQ_MSG(test, got, want, "seed %u, %s", seed, helped ? "helped" : "alone");
	return got == want;
}

static void random_pipelines_strand_nothing(struct kunit *test)
{
	struct fjq_pool *pools[] = {
		make_pool(test, ALONE),
		make_pool(test, .nr_workers = 3, NO_SPARES),
		make_pool(test, .nr_workers = 2),
	};

	for (u32 seed = 0; seed < ROUNDS(400); seed++) {
		if (!trial_passes(test, pools[seed % ARRAY_SIZE(pools)], true, seed))
			break;
	}
}

JOB_TEST(nor_do_they_with_no_help, ALONE)
{
	for (u32 seed = 0; seed < ROUNDS(140); seed++) {
		if (!trial_passes(test, fjq_pool_of(w), false, seed))
			break;
	}
}

static struct kunit_case strand_cases[] = {
	KUNIT_CASE(items_reach_the_sink_while_the_source_sleeps),
	KUNIT_CASE(a_source_may_wait_for_its_reply_with_or_without_help),
	KUNIT_CASE(slow_items_overlap_after_tiny_ones),
	KUNIT_CASE(a_slot_that_was_just_left_is_filled_again),
	KUNIT_CASE(a_lone_runner_finishes_each_item_before_the_next),
	KUNIT_CASE(random_pipelines_strand_nothing),
	KUNIT_CASE(nor_do_they_with_no_help),
	{ }
};

static struct kunit_suite strand_suite = {
	.name = "fjq-strand",
	.test_cases = strand_cases,
};

kunit_test_suite(strand_suite);
