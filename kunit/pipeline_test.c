// SPDX-License-Identifier: GPL-2.0
/* The pipeline. */

#include "fixture.h"

#define MAX_SLOTS	4

enum kind { SOURCE, WORK, SINK, NR_STEPS };

/* A pipeline of numbered items that checks every rule as it goes. */
struct flow {
	struct fjq_pipeline pipeline;
	struct kunit *test;
	int count;
	bool hasty;			/* its steps take next to no time */
	/* Optional.  Each step calls it for item @n, and fails if it does. */
	int (*hook)(struct fjq_worker *w, struct flow *f, enum kind step, int n);
	enum kind failing_step;		/* these five are for the hook */
	int failing_item;
	struct probe *probe;
	unsigned long deadline;
	atomic_t arrived;

	atomic_t done[NR_STEPS];	/* the sink's counts the item that it failed on, too */
	atomic_t inside[NR_STEPS];
	atomic_t running;		/* in all steps */
	atomic_t slots[MAX_SLOTS];
	int discarded;
	atomic_t faults;
};

struct parcel {
	int n;
	int square;			/* the work's result */
	bool in_use;
};

static void fault_if(struct flow *f, bool broken, const char *rule)
{
	if (broken && atomic_inc_return(&f->faults) == 1)
		KUNIT_FAIL(f->test, "expected %s", rule);
}

static int flow_step(struct fjq_worker *w, struct flow *f, enum kind step, int n)
{
	int inside = atomic_inc_return(&f->inside[step]), running = atomic_inc_return(&f->running);
	int err;

	fault_if(f, step != WORK && inside > 1, "one source and one sink at a time");
	fault_if(f, f->pipeline.max_threads && running > f->pipeline.max_threads,
		 "no more than max_threads callbacks");
	/* Steps that are quicker than passing a lock are left to one thread. */
	if (!f->hasty)
		udelay(5);
	err = f->hook ? f->hook(w, f, step, n) : 0;
	atomic_dec(&f->running);
	atomic_dec(&f->inside[step]);
	if (!err || step == SINK)
		atomic_inc(&f->done[step]);
	return err;
}

static int flow_source(struct fjq_worker *w, void *item, void *arg)
{
	struct parcel *parcel = item;
	struct flow *f = arg;
	int n = atomic_read(&f->done[SOURCE]), err;

	fault_if(f, parcel->in_use, "an item that is zeroed or has been sunk");
	fault_if(f, f->pipeline.window && n - atomic_read(&f->done[SINK]) >= f->pipeline.window,
		 "no more items than the window");
	if (n == f->count)
		return FJQ_PIPELINE_END;
	err = flow_step(w, f, SOURCE, n);
	if (!err)
		*parcel = (struct parcel) { .n = n, .square = -1, .in_use = true };
	return err;
}

static int flow_work(struct fjq_worker *w, void *item, unsigned int slot, void *arg)
{
	struct parcel *parcel = item;
	struct flow *f = arg;
	int err;

	fault_if(f, !parcel->in_use || parcel->square != -1, "work once on each item");
	fault_if(f, f->pipeline.max_threads && slot >= f->pipeline.max_threads, "a slot in range");
	if (slot < MAX_SLOTS)
		fault_if(f, atomic_xchg(&f->slots[slot], 1), "a slot to itself");
	err = flow_step(w, f, WORK, parcel->n);
	if (slot < MAX_SLOTS)
		atomic_set(&f->slots[slot], 0);
	if (!err)
		parcel->square = (u8)parcel->n * (u8)parcel->n;
	return err;
}

static int flow_sink(struct fjq_worker *w, void *item, void *arg)
{
	struct parcel *parcel = item;
	struct flow *f = arg;

	fault_if(f, parcel->n != atomic_read(&f->done[SINK]), "the source's order");
	fault_if(f, parcel->square != (u8)parcel->n * (u8)parcel->n, "work before the sink");
	parcel->in_use = false;
	return flow_step(w, f, SINK, parcel->n);
}

static void flow_discard(void *item, void *arg)
{
	struct parcel *parcel = item;
	struct flow *f = arg;

	fault_if(f, atomic_read(&f->running), "no step beside a discard");
	fault_if(f, !parcel->in_use || parcel->n != atomic_read(&f->done[SINK]) + f->discarded,
		 "discards in order, from the first item that was not sunk");
	f->discarded++;
}

#define FLOW(kunit, items, ...) {							\
	.pipeline.source = flow_source, .pipeline.work = flow_work,			\
	.pipeline.sink = flow_sink, .pipeline.discard = flow_discard,			\
	.pipeline.item_size = sizeof(struct parcel), .test = (kunit), .count = (items),	\
	__VA_ARGS__									\
}

/* Whatever the status, each item that the source gave is sunk or discarded. */
static int flow_run(struct fjq_pool *pool, struct flow *f)
{
	int status;

	f->pipeline.arg = f;
	status = fjq_pipeline_run(pool, &f->pipeline);
	KUNIT_EXPECT_EQ(f->test, atomic_read(&f->done[SINK]) + f->discarded,
			atomic_read(&f->done[SOURCE]));
	if (!status)
		KUNIT_EXPECT_EQ(f->test, atomic_read(&f->done[SINK]), f->count);
	return status;
}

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
		for (int threads = 0; threads <= MAX_SLOTS; threads++) {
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
	KUNIT_EXPECT_EQ(test, fjq_cancel_wait(&p->job), -ECANCELED);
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
	f.pipeline.sink = NULL;
	expect_refused(&f, &good, -EINVAL);
	for (int i = 0; i < ARRAY_SIZE(sizes); i++) {
		f.pipeline.item_size = sizes[i];
		expect_refused(&f, &good, -EINVAL);
	}
	f.pipeline.window = UINT_MAX;
	expect_refused(&f, &good, -ENOMEM);
	f.pipeline.item_size = INT_MAX;
	expect_refused(&f, &good, -ENOMEM);
	/* Their product is 0 in 32 bits. */
	f.pipeline.item_size = 1 << 16;
	f.pipeline.window = 1 << 16;
	expect_refused(&f, &good, -ENOMEM);
	KUNIT_EXPECT_EQ(test, flow_run(NULL, &f), 0);
}

static struct kunit_case pipeline_cases[] = {
	KUNIT_CASE(any_window_and_number_of_threads_keeps_the_rules),
	KUNIT_CASE(no_item_one_item_and_a_flood_of_tiny_ones),
	KUNIT_CASE(a_slow_item_is_overtaken_by_a_windowful_and_still_sunk_first),
	KUNIT_CASE(a_slow_sink_fills_the_window_and_no_more),
	KUNIT_CASE(source_sink_and_two_works_run_at_once),
	KUNIT_CASE(an_error_in_any_step_stops_the_pipeline_alone),
	KUNIT_CASE(the_first_error_wins_and_the_window_is_discarded),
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
