// SPDX-License-Identifier: GPL-2.0
/* The killable forms of the algorithms, and fjq_abort() from their last callback. */

#include <linux/sched/signal.h>

#include "../fjq/algo/cut.h"
#include "sweep.h"

/* It reports no error, so the algorithm has to notice the cancellation by itself. */
static int wait_for_the_kill(struct fjq_worker *w, struct probe *p)
{
	atomic_inc(&p->runs);
	return eventually(fjq_cancelled(w)) ? 0 : -ETIMEDOUT;
}

static int range_waits(struct fjq_worker *w, u64 start, u64 end, void *p)
{
	return wait_for_the_kill(w, p);
}

static int run_for(struct probe *p)
{
	return fjq_for_killable(NULL, 0, 1, 0, range_waits, p);
}

static void *only_thing(void *container, void *prev, unsigned long *index)
{
	return prev ? NULL : container;
}

static int thing_waits(struct fjq_worker *w, void *p, unsigned long index, void *arg)
{
	return wait_for_the_kill(w, p);
}

static int run_each(struct probe *p)
{
	return fjq_each_killable(NULL, p, only_thing, thing_waits, NULL);
}

static int fold_waits(struct fjq_worker *w, u64 start, u64 end, void *acc, void *p)
{
	return wait_for_the_kill(w, p);
}

static void combine_nothing(void *acc, const void *next, void *p)
{
}

static int run_fold(struct probe *p, bool scan)
{
	struct fjq_fold fold = {
		.end = 1, .size = 1, .fold = fold_waits, .combine = combine_nothing, .arg = p,
		.killable = true,
	};
	u8 total;

	return scan ? fjq_scan(NULL, &fold, fold_waits, &total) : fjq_reduce(NULL, &fold, &total);
}

static int run_reduce(struct probe *p)
{
	return run_fold(p, false);
}

static int run_scan(struct probe *p)
{
	return run_fold(p, true);
}

/* The caller makes the first comparison. */
static int cmp_waits(const void *a, const void *b, const void *priv)
{
	struct probe *p = (struct probe *)priv;

	if (atomic_inc_return(&p->runs) == 1)
		EXPECT_SOON(p->test, fatal_signal_pending(current));
	return 0;
}

static int run_sort(struct probe *p)
{
	return fjq_sort_killable(NULL, p->test->priv, 2 * FJQ_SORT_FORK, 1, cmp_waits, NULL, p);
}

static void every_killable_form_is_killed(struct kunit *test)
{
	static int (*const forms[])(struct probe *p) = {
		run_for, run_each, run_reduce, run_scan, run_sort,
	};

	test->priv = fixture_array(test, 2 * FJQ_SORT_FORK, 1);
	for (int i = 0; i < ARRAY_SIZE(forms); i++)
		KUNIT_EXPECT_EQ_MSG(test, run_and_kill(test, forms[i], make_probes(test, 1)),
				    -EINTR, "%ps", forms[i]);
}

static int range_aborts(struct fjq_worker *w, struct sweep *s, u64 start, u64 end)
{
	fjq_abort(w);
	return 0;
}

static void an_abort_in_the_last_call_is_no_success(struct kunit *test)
{
	for_each_stage(stage) {
		struct sweep s = { .stage = stage, .end = 1, .hook = range_aborts };

		KUNIT_EXPECT_EQ_MSG(test, sweep_run(NULL, &s), -ECANCELED, "stage %d", stage);
	}
}

static struct kunit_case kill_cases[] = {
	KUNIT_CASE(every_killable_form_is_killed),
	KUNIT_CASE(an_abort_in_the_last_call_is_no_success),
	{ }
};

static struct kunit_suite kill_suite = {
	.name = "fjq-kill",
	.test_cases = kill_cases,
};

kunit_test_suite(kill_suite);
