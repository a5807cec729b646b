// SPDX-License-Identifier: GPL-2.0
/* The caller takes part: invoking, from outside and from within a task. */

#include <linux/sched/mm.h>

#include "fixture.h"

static void invoke_runs_on_the_caller_and_is_stolen_from(struct kunit *test)
{
	struct probe *p = make_probes(test, 2);

	p[0].late_child = &p[1];
	p[1].status = -EIO;
	KUNIT_EXPECT_EQ(test, fjq_invoke(make_pool(test, ALONE), &p->task), -EIO);
	KUNIT_EXPECT_PTR_EQ(test, p[0].thread, current);
	KUNIT_EXPECT_PTR_NE(test, p[1].thread, current);
}

static void check_fib(struct kunit *test, struct fjq_pool *pool)
{
	struct fib f = { .n = 12 };

	fjq_task_init(&f.task, fib_run);
	KUNIT_EXPECT_EQ(test, fjq_invoke(pool, &f.task), 0);
	KUNIT_EXPECT_EQ(test, f.result, 144);
}

static int invoke_in_priv(struct fjq_worker *w, struct fjq_task *task)
{
	struct probe *p = container_of(task, struct probe, task);

	return fjq_invoke(p->test->priv, &p->child->task);
}

/* A pool of one worker has ten slots for callers. */
static void invoke_finishes_with_no_worker_or_slot_free(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, ALONE), *callers = make_pool(test, .nr_workers = 10);
	struct probe *p = make_probes(test, 21);

	test->priv = pool;
	probe_occupy(pool, &p[20]);
	check_fib(test, pool);
	for (int i = 0; i < 10; i++) {
		fjq_task_init(&p[i].task, invoke_in_priv);
		p[i].child = &p[10 + i];
		p[i].child->held = true;
		p[i].child->polls = true;
		probe_submit(callers, &p[i]);
		EXPECT_SOON(test, runs(p[i].child));
	}
	check_fib(test, pool);
	KUNIT_EXPECT_EQ(test, fjq_pool_stat(pool, FJQ_STAT_INVOKE), 11);

	/* Cancelling reaches them through the other pool. */
	for (int i = 0; i < 10; i++)
		KUNIT_EXPECT_EQ(test, fjq_cancel_sync(&p[i].job), -ECANCELED);
	probe_finish(&p[20]);
}

static void a_reclaiming_caller_gets_no_helpers(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);
	unsigned int flags = memalloc_noreclaim_save();

	check_fib(test, pool);
	memalloc_noreclaim_restore(flags);
	KUNIT_EXPECT_EQ(test, fjq_pool_stat(pool, FJQ_STAT_INVOKE), 0);
}

static void helpers_take_on_nofs_and_put_it_off(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, ALONE);
	struct probe *p = make_probes(test, 3);
	unsigned int flags = memalloc_nofs_save();

	p[0].late_child = &p[1];
	KUNIT_EXPECT_EQ(test, fjq_invoke(pool, &p->task), 0);
	KUNIT_EXPECT_TRUE(test, current->flags & PF_MEMALLOC_NOFS);
	memalloc_nofs_restore(flags);
	KUNIT_EXPECT_TRUE(test, p[1].flags & PF_MEMALLOC_NOFS);

	flags = memalloc_noio_save();
	KUNIT_EXPECT_EQ(test, probe_submit(pool, &p[2]), 0);
	memalloc_noio_restore(flags);
	KUNIT_EXPECT_EQ(test, probe_finish(&p[2]), 0);
	KUNIT_EXPECT_EQ(test, p[2].flags & (PF_MEMALLOC_NOFS | PF_MEMALLOC_NOIO), PF_MEMALLOC_NOIO);
}

static int invoke_killable(struct probe *p)
{
	return fjq_invoke_killable(NULL, &p->task);
}

static void a_fatal_signal_cancels_a_killable_invoke(struct kunit *test)
{
	struct probe *p = make_probes(test, 2);

	p[0].child = &p[1];
	p[1].held = true;
	p[1].polls = true;
	KUNIT_EXPECT_EQ(test, run_and_kill(test, invoke_killable, p), -EINTR);
}

static int abort_run(struct fjq_worker *w, struct fjq_task *task)
{
	fjq_abort(w);
	return fjq_poll(w);
}

JOB_TEST(cancellation_goes_inwards_only, ALONE)
{
	struct probe *p = make_probes(test, 2);

	fjq_task_init(&p[0].task, abort_run);
	KUNIT_EXPECT_EQ(test, fjq_invoke(fjq_pool_of(w), &p[0].task), -ECANCELED);
	KUNIT_EXPECT_FALSE(test, fjq_cancelled(w));
	fjq_abort(w);
	KUNIT_EXPECT_EQ(test, fjq_invoke(fjq_pool_of(w), &p[1].task), -ECANCELED);
	KUNIT_EXPECT_EQ(test, fjq_invoke(NULL, &p[1].task), -ECANCELED);
	KUNIT_EXPECT_EQ(test, runs(&p[1]), 0);
}

static int clean_up_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct probe *p = container_of(task, struct probe, task);

	return fjq_poll(w) ?: fjq_invoke(NULL, &p->child->task);
}

JOB_TEST(a_detached_invoke_outlives_the_cancellation, ALONE)
{
	struct probe *p = make_probes(test, 3);

	fjq_task_init(&p[0].task, clean_up_run);
	p[0].child = &p[1];
	fjq_abort(w);
	KUNIT_EXPECT_EQ(test, fjq_invoke_detached(fjq_pool_of(w), &p[0].task), 0);
	KUNIT_EXPECT_EQ(test, runs(&p[1]), 1);
	KUNIT_EXPECT_EQ(test, fjq_call(w, &p[2].task), -ECANCELED);
}

/* rayon#449 */
JOB_TEST(two_pools_invoke_each_other, ALONE)
{
	struct probe *p = make_probes(test, 3);

	test->priv = fjq_pool_of(w);
	fjq_task_init(&p[0].task, invoke_in_priv);
	p[0].child = &p[1];
	p[1].child = &p[2];
	p[2].status = -EIO;
	KUNIT_EXPECT_EQ(test, fjq_invoke(make_pool(test, ALONE), &p->task), -EIO);
}

static struct kunit_case invoke_cases[] = {
	KUNIT_CASE(invoke_runs_on_the_caller_and_is_stolen_from),
	KUNIT_CASE(invoke_finishes_with_no_worker_or_slot_free),
	KUNIT_CASE(a_reclaiming_caller_gets_no_helpers),
	KUNIT_CASE(helpers_take_on_nofs_and_put_it_off),
	KUNIT_CASE(a_fatal_signal_cancels_a_killable_invoke),
	KUNIT_CASE(cancellation_goes_inwards_only),
	KUNIT_CASE(a_detached_invoke_outlives_the_cancellation),
	KUNIT_CASE(two_pools_invoke_each_other),
	{ }
};

static struct kunit_suite invoke_suite = {
	.name = "fjq-invoke",
	.test_cases = invoke_cases,
};

kunit_test_suite(invoke_suite);
