// SPDX-License-Identifier: GPL-2.0
/* The pipeline: its order, limits and errors. */

#include "flow.h"

static int sleep_now_and_then(struct fjq_worker *w, struct flow *f, enum kind step, int n)
{
	if (atomic_inc_return(&f->arrived) % 32 == 0)
		usleep_range(20, 40);
	return 0;
}

static void any_window_and_number_of_threads_keeps_the_rules(struct kunit *test)
{
	static const unsigned int windows[] = { 0, 1, 2, 3, 7, 64 };
	struct fjq_pool *pool = make_pool(test, .nr_workers = 4);

	for (int i = 0; i < ARRAY_SIZE(windows); i++) {
		for (int threads = 0; threads <= FLOW_SLOTS; threads++) {
			struct flow f = FLOW(test, ROUNDS(600), .hook = sleep_now_and_then);

			f.pipeline.window = windows[i];
			f.pipeline.max_threads = threads;
			KUNIT_EXPECT_EQ(test, flow_run(pool, &f), 0);
		}
	}
}

static void no_item_one_item_and_a_flood_of_tiny_ones(struct kunit *test)
{
	static const int counts[] = { 0, 1, ROUNDS(200000) };

	for (int i = 0; i < ARRAY_SIZE(counts); i++) {
		struct flow f = FLOW(test, counts[i], .hasty = true);

		KUNIT_EXPECT_EQ(test, flow_run(NULL, &f), 0);
	}
}

/* The work on the first item of each windowful ends after that on all the others. */
static int hold_the_first(struct fjq_worker *w, struct flow *f, enum kind step, int n)
{
	int window = f->pipeline.window;

	if (step != WORK || n % window)
		return 0;
	return eventually(atomic_read(&f->done[WORK]) >= n + window - 1) ? 0 : -ETIMEDOUT;
}

static void a_slow_item_is_overtaken_by_a_windowful_and_still_sunk_first(struct kunit *test)
{
	struct flow f = FLOW(test, 40, .hook = hold_the_first, .pipeline.window = 8);

	KUNIT_EXPECT_EQ(test, flow_run(make_pool(test, .nr_workers = 2, NO_SPARES), &f), 0);
}

/* Then flow_source() would notice one item more. */
static int hold_the_sink(struct fjq_worker *w, struct flow *f, enum kind step, int n)
{
	if (step != SINK || n)
		return 0;
	if (!eventually(atomic_read(&f->done[WORK]) >= f->pipeline.window))
		return -ETIMEDOUT;
	usleep_range(5000, 6000);
	return 0;
}

static void a_slow_sink_fills_the_window_and_no_more(struct kunit *test)
{
	struct flow f = FLOW(test, 100, .hook = hold_the_sink, .pipeline.window = 10);

	KUNIT_EXPECT_EQ(test, flow_run(make_pool(test, .nr_workers = 2, NO_SPARES), &f), 0);
}

static int meet_in_every_step(struct fjq_worker *w, struct flow *f, enum kind step, int n)
{
	if ((step == SINK && n == 0) || (step == WORK && (n == 1 || n == 2)) ||
	    (step == SOURCE && n == 3))
		return meet(&f->arrived, 4);
	return 0;
}

static void source_sink_and_two_works_run_at_once(struct kunit *test)
{
	struct flow f = FLOW(test, 10, .hook = meet_in_every_step, .pipeline.window = 16);

	KUNIT_EXPECT_EQ(test, flow_run(make_pool(test, .nr_workers = 3, NO_SPARES), &f), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&f.arrived), 4);
}

static int outlast_the_rest(struct fjq_worker *w, struct flow *f, enum kind step, int n)
{
	if (step != WORK || n)
		return 0;
	return eventually(flow_finished(f) == f->count - 1) ? 0 : -ETIMEDOUT;
}

static void with_no_sink_a_slow_item_holds_up_no_other(struct kunit *test)
{
	struct flow f = FLOW(test, 100, .hook = outlast_the_rest, .pipeline.window = 2);

	f.pipeline.sink = NULL;
	KUNIT_EXPECT_EQ(test, flow_run(make_pool(test, ALONE), &f), 0);
}

static int fail_once(struct fjq_worker *w, struct flow *f, enum kind step, int n)
{
	return step == f->failing_step && n == f->failing_item ? -EIO : 0;
}

JOB_TEST(an_error_in_any_step_stops_the_pipeline_alone, .nr_workers = 3)
{
	static const int items[] = { 0, 1, 50, 99 };

	for (enum kind step = 0; step < NR_STEPS; step++) {
		for (int i = 0; i < ARRAY_SIZE(items); i++) {
			struct flow f = FLOW(test, 100, .hook = fail_once, .pipeline.window = 8);

			f.failing_step = step;
			f.failing_item = items[i];
			KUNIT_EXPECT_EQ(test, flow_run(fjq_pool_of(w), &f), -EIO);
			KUNIT_EXPECT_LE(test, atomic_read(&f.done[SINK]), items[i] + (step == SINK));
			KUNIT_EXPECT_LE(test, atomic_read(&f.done[SOURCE]),
					items[i] + (step == SOURCE ? 0 : 8));
		}
	}
	KUNIT_EXPECT_FALSE(test, fjq_cancelled(w));
}

/* The work on item 0 fails with the window full, and that on item 1 fails because of it. */
static int fail_when_full(struct fjq_worker *w, struct flow *f, enum kind step, int n)
{
	if (step != WORK || n > 1)
		return 0;
	if (n)
		return eventually(fjq_cancelled(w)) ? -EPIPE : -ETIMEDOUT;
	return eventually(atomic_read(&f->done[WORK]) == f->pipeline.window - 2) ? -EIO : -ETIMEDOUT;
}

static void the_first_error_wins_and_the_window_is_discarded(struct kunit *test)
{
	struct flow f = FLOW(test, 100, .hook = fail_when_full, .pipeline.window = 12);

	KUNIT_EXPECT_EQ(test, flow_run(make_pool(test, .nr_workers = 3, NO_SPARES), &f), -EIO);
	KUNIT_EXPECT_EQ(test, f.discarded, 12);
}

/* The other runners get time to see the cancellation, before this gives its error. */
static int abort_once(struct fjq_worker *w, struct flow *f, enum kind step, int n)
{
	if (step != f->failing_step || n != f->count - 1)
		return 0;
	fjq_abort(w);
	usleep_range(2000, 3000);
	return f->failing_item == n ? -EIO : 0;
}

static void an_abort_is_no_success_and_hides_no_error(struct kunit *test)
{
	for (enum kind step = 0; step < NR_STEPS; step++) {
		for (int fails = 0; fails < 2; fails++) {
			struct flow f = FLOW(test, 50, .hook = abort_once, .failing_step = step);

			f.failing_item = fails ? f.count - 1 : -1;
			KUNIT_EXPECT_EQ(test, flow_run(NULL, &f), fails ? -EIO : -ECANCELED);
		}
	}
}

static void the_discard_hook_is_optional(struct kunit *test)
{
	struct flow f = FLOW(test, 100, .hook = fail_once, .failing_step = WORK, .failing_item = 5);

	f.pipeline.discard = NULL;
	f.pipeline.arg = &f;
	KUNIT_EXPECT_EQ(test, fjq_pipeline_run(NULL, &f.pipeline), -EIO);
}

/* No callback looks for the cancellation, so it is the pipeline that has to. */
static int run_on(struct fjq_worker *w, struct flow *f, enum kind step, int n)
{
	if (step == SINK && n == 20)
		atomic_inc(&f->probe->runs);
	return time_before(jiffies, f->deadline) ? 0 : -ETIMEDOUT;
}

static int run_until_stopped(struct probe *p, bool killable)
{
	struct flow f = FLOW(p->test, INT_MAX, .hook = run_on, .probe = p);

	f.deadline = jiffies + PATIENCE;
	f.pipeline.killable = killable;
	return flow_run(NULL, &f);
}

static int run_until_killed(struct probe *p)
{
	return run_until_stopped(p, true);
}

static void a_killable_pipeline_is_killed(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, run_and_kill(test, run_until_killed, make_probes(test, 1)), -EINTR);
}

static int run_until_cancelled(struct fjq_worker *w, struct fjq_task *task)
{
	return run_until_stopped(container_of(task, struct probe, task), false);
}

static void a_pipeline_is_cancelled_with_its_job(struct kunit *test)
{
	struct probe *p = make_probes(test, 1);

	fjq_task_init(&p->task, run_until_cancelled);
	KUNIT_ASSERT_EQ(test, probe_submit(NULL, p), 0);
	EXPECT_SOON(test, runs(p));
	KUNIT_EXPECT_EQ(test, fjq_cancel_sync(&p->job), -ECANCELED);
}

JOB_TEST(in_a_cancelled_job_nothing_runs, ALONE)
{
	struct flow f = FLOW(test, 10);

	fjq_abort(w);
	KUNIT_EXPECT_EQ(test, flow_run(fjq_pool_of(w), &f), -ECANCELED);
	KUNIT_EXPECT_EQ(test, atomic_read(&f.done[SOURCE]), 0);
}

/* Every other inner pipeline fails, which is no concern of the outer one. */
static int run_inner(struct fjq_worker *w, struct flow *f, enum kind step, int n)
{
	struct flow inner = FLOW(f->test, 6, .hook = fail_once, .failing_step = step);

	inner.failing_item = n % 2 ? 3 : -1;
	return flow_run(fjq_pool_of(w), &inner) == (n % 2 ? -EIO : 0) ? 0 : -EILSEQ;
}

static int run_outer(struct fjq_worker *w, u64 start, u64 end, void *test)
{
	struct flow f = FLOW(test, ROUNDS(100), .hook = run_inner);

	return flow_run(fjq_pool_of(w), &f);
}

static void pipelines_nest_in_a_loop_and_in_each_step(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, fjq_for(make_pool(test, .nr_workers = 3), 0, 3, 1, run_outer, test), 0);
}

static void expect_refused(struct flow *f, const struct fjq_pipeline *good, int err)
{
	KUNIT_EXPECT_EQ(f->test, flow_run(NULL, f), err);
	KUNIT_EXPECT_EQ(f->test, atomic_read(&f->done[SOURCE]), 0);
	f->pipeline = *good;
}

static void bad_input_is_refused_before_anything_runs(struct kunit *test)
{
	static const size_t sizes[] = { 0, (size_t)INT_MAX + 1, SIZE_MAX / 2 + 1, SIZE_MAX };
	struct flow f = FLOW(test, 10);
	const struct fjq_pipeline good = f.pipeline;

	f.pipeline.source = NULL;
	expect_refused(&f, &good, -EINVAL);
	f.pipeline.work = NULL;
	expect_refused(&f, &good, -EINVAL);
	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		f.pipeline.item_size = sizes[i];
		expect_refused(&f, &good, -EINVAL);
	}
	f.pipeline.window = UINT_MAX;
	expect_refused(&f, &good, -EINVAL);
	f.pipeline.item_size = INT_MAX;
	expect_refused(&f, &good, -EINVAL);
	/* Their product is 0 in 32 bits. */
	f.pipeline.item_size = 1 << 16;
	f.pipeline.window = 1 << 16;
	expect_refused(&f, &good, -EINVAL);
	KUNIT_EXPECT_EQ(test, flow_run(NULL, &f), 0);
}

static struct kunit_case pipeline_cases[] = {
	KUNIT_CASE(any_window_and_number_of_threads_keeps_the_rules),
	KUNIT_CASE(no_item_one_item_and_a_flood_of_tiny_ones),
	KUNIT_CASE(a_slow_item_is_overtaken_by_a_windowful_and_still_sunk_first),
	KUNIT_CASE(a_slow_sink_fills_the_window_and_no_more),
	KUNIT_CASE(source_sink_and_two_works_run_at_once),
	KUNIT_CASE(with_no_sink_a_slow_item_holds_up_no_other),
	KUNIT_CASE(an_error_in_any_step_stops_the_pipeline_alone),
	KUNIT_CASE(the_first_error_wins_and_the_window_is_discarded),
	KUNIT_CASE(an_abort_is_no_success_and_hides_no_error),
	KUNIT_CASE(the_discard_hook_is_optional),
	KUNIT_CASE(a_killable_pipeline_is_killed),
	KUNIT_CASE(a_pipeline_is_cancelled_with_its_job),
	KUNIT_CASE(in_a_cancelled_job_nothing_runs),
	KUNIT_CASE(pipelines_nest_in_a_loop_and_in_each_step),
	KUNIT_CASE(bad_input_is_refused_before_anything_runs),
	{ }
};

static struct kunit_suite pipeline_suite = {
	.name = "fjq-pipeline",
	.test_cases = pipeline_cases,
};

kunit_test_suite(pipeline_suite);
