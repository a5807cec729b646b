// SPDX-License-Identifier: GPL-2.0
/* Every case of a join, each forced, and proved by the counters. */

#include "fixture.h"

JOB_TEST(join_on_top, ALONE)
{
	struct probe *p = make_probes(test, 1);

	p->status = -EIO;
	fjq_fork(w, &p->task);
	KUNIT_EXPECT_EQ(test, runs(p), 0);
	KUNIT_EXPECT_EQ(test, fjq_join(w, &p->task), -EIO);
	KUNIT_EXPECT_EQ(test, runs(p), 1);
	KUNIT_EXPECT_EQ(test, counted(w, JOIN_TOP), 1);
}

JOB_TEST(unfork_takes_back_only_the_newest, ALONE)
{
	struct probe *p = make_probes(test, 2);

	fjq_fork(w, &p[0].task);
	fjq_fork(w, &p[1].task);
	KUNIT_EXPECT_FALSE(test, fjq_unfork(w, &p[0].task));
	KUNIT_EXPECT_TRUE(test, fjq_unfork(w, &p[1].task));
	KUNIT_EXPECT_TRUE(test, fjq_unfork(w, &p[0].task));
	KUNIT_EXPECT_EQ(test, runs(&p[0]) + runs(&p[1]), 0);
}

JOB_TEST(join_from_deeper, ALONE)
{
	struct probe *p = make_probes(test, 3);

	for (int i = 0; i < 3; i++)
		fjq_fork(w, &p[i].task);
	KUNIT_EXPECT_EQ(test, fjq_join(w, &p[1].task), 0);
	KUNIT_EXPECT_EQ(test, runs(&p[0]) + runs(&p[2]), 0);
	KUNIT_EXPECT_EQ(test, fjq_join(w, &p[0].task), 0);
	KUNIT_EXPECT_EQ(test, fjq_join(w, &p[2].task), 0);
	KUNIT_EXPECT_EQ(test, counted(w, JOIN_DEEP), 2);
	for (int i = 0; i < 3; i++)
		KUNIT_EXPECT_EQ(test, runs(&p[i]), 1);
}

/* tokio#4941: the owner does nothing to help the child run. */
JOB_TEST(join_already_done, .nr_workers = 2, NO_SPARES)
{
	struct probe *p = make_probes(test, 1);

	p->status = -EIO;
	fjq_fork(w, &p->task);
	EXPECT_SOON(test, READ_ONCE(p->task.state) & FJQ_TASK_DONE);
	KUNIT_EXPECT_FALSE(test, fjq_unfork(w, &p->task));
	KUNIT_EXPECT_EQ(test, fjq_join(w, &p->task), -EIO);
	KUNIT_EXPECT_EQ(test, counted(w, JOIN_DONE), 1);
	KUNIT_EXPECT_EQ(test, counted(w, STEAL), 1);
	KUNIT_EXPECT_PTR_NE(test, p->thread, current);
}

static void fork_until_stolen(struct fjq_worker *w, struct probe *p)
{
	fjq_fork(w, &p->task);
	EXPECT_SOON(p->test, runs(p));
}

JOB_TEST(join_sleeps_with_nothing_to_help, .nr_workers = 2, NO_SPARES)
{
	struct probe *p = make_probes(test, 1);

	p->held = true;
	p->status = -EIO;
	fork_until_stolen(w, p);
	KUNIT_EXPECT_EQ(test, join_and_sleep(w, &p->task, p), -EIO);
	KUNIT_EXPECT_EQ(test, counted(w, JOIN_STOLEN), 1);
	KUNIT_EXPECT_GE(test, counted(w, JOIN_SLEEP), 2);
}

JOB_TEST(join_runs_its_own_newer_tasks_first, .nr_workers = 2, NO_SPARES)
{
	struct probe *p = make_probes(test, 2);

	p[0].held = true;
	p[1].status = -EIO;
	fork_until_stolen(w, &p[0]);
	fjq_fork(w, &p[1].task);
	KUNIT_EXPECT_EQ(test, join_and_sleep(w, &p[0].task, &p[0]), 0);
	KUNIT_EXPECT_EQ(test, counted(w, POP), 1);
	KUNIT_EXPECT_EQ(test, fjq_join(w, &p[1].task), -EIO);
	KUNIT_EXPECT_EQ(test, runs(&p[1]), 1);
}

JOB_TEST(join_helps_the_thief, .nr_workers = 2, NO_SPARES)
{
	struct probe *p = make_probes(test, 2);

	p[0].held = true;
	p[0].child = &p[1];
	fork_until_stolen(w, &p[0]);
	KUNIT_EXPECT_EQ(test, join_and_sleep(w, &p[0].task, &p[0]), 0);
	KUNIT_EXPECT_PTR_EQ(test, p[1].thread, current);
	KUNIT_EXPECT_EQ(test, counted(w, HELP_THIEF), 1);
}

JOB_TEST(join_wakes_when_the_thief_forks, .nr_workers = 2, NO_SPARES)
{
	struct probe *p = make_probes(test, 2);

	p[0].held = true;
	p[0].late_child = &p[1];
	fork_until_stolen(w, &p[0]);
	KUNIT_EXPECT_EQ(test, join_and_sleep(w, &p[0].task, &p[0]), 0);
	KUNIT_EXPECT_PTR_EQ(test, p[1].thread, current);
	KUNIT_EXPECT_EQ(test, counted(w, HELP_THIEF), 1);
}

/* Forks its probe, and joins it from so far down the stack that it may not help. */
struct weary {
	struct fjq_task task;
	struct probe *probe;
};

static int weary_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct probe *p = container_of(task, struct weary, task)->probe;

	fork_until_stolen(w, p);
	return join_from_below(w, &p->task, 0);
}

JOB_TEST(join_helps_the_thiefs_thief, .nr_workers = 3, NO_SPARES)
{
	struct probe *p = make_probes(test, 2);
	struct weary thief = { .probe = p };

	p[0].held = true;
	p[0].child = &p[1];
	fjq_task_init(&thief.task, weary_run);
	fjq_fork(w, &thief.task);
	EXPECT_SOON(test, counted(w, JOIN_SLEEP) >= 2);
	KUNIT_EXPECT_EQ(test, runs(&p[1]), 0);
	KUNIT_EXPECT_EQ(test, join_and_sleep(w, &thief.task, &p[0]), 0);
	KUNIT_EXPECT_PTR_EQ(test, p[1].thread, current);
	KUNIT_EXPECT_EQ(test, counted(w, HELP_CHAIN), 1);
	KUNIT_EXPECT_EQ(test, counted(w, HELP_THIEF), 0);
}

/* There is another job's task to steal, and a queued job, and a join takes neither. */
JOB_TEST(join_leaves_strangers_alone, .nr_workers = 3, NO_SPARES)
{
	struct probe *p = make_probes(test, 4);

	p[0].held = true;
	fork_until_stolen(w, &p[0]);
	p[1].child = &p[2];
	probe_occupy(fjq_pool_of(w), &p[1]);
	KUNIT_EXPECT_EQ(test, probe_submit(fjq_pool_of(w), &p[3]), 0);
	KUNIT_EXPECT_EQ(test, join_and_sleep(w, &p[0].task, &p[0]), 0);
	KUNIT_EXPECT_EQ(test, probe_finish(&p[1]), 0);
	/* Unlike a join, a wait would run the job if it were still queued. */
	EXPECT_SOON(test, runs(&p[3]));
	KUNIT_EXPECT_EQ(test, probe_finish(&p[3]), 0);
	KUNIT_EXPECT_PTR_NE(test, p[2].thread, current);
	KUNIT_EXPECT_PTR_NE(test, p[3].thread, current);
}

/*
 * A task can finish just after a helper has read who its thief is.  A state that has
 * both stands for those two reads.  By then the thief's deque holds a stranger.
 */
JOB_TEST(a_helper_leaves_a_thief_that_has_finished, .nr_workers = 2, NO_SPARES)
{
	struct probe *p = make_probes(test, 3);
	struct fjq_search s = { .t = fjq_thread_of(w) };
	struct fjq_task seen;

	p[0].held = true;
	fork_until_stolen(w, &p[0]);
	seen.state = READ_ONCE(p[0].task.state) | FJQ_TASK_DONE;
	let_go(&p[0]);
	fjq_join(w, &p[0].task);

	p[1].child = &p[2];
	probe_occupy(fjq_pool_of(w), &p[1]);
	fjq_search(&s, &seen);
	KUNIT_EXPECT_PTR_EQ(test, s.victim, fjq_pool_of(w)->threads[!s.t->id]);
	KUNIT_EXPECT_NULL(test, s.found);
	KUNIT_EXPECT_EQ(test, probe_finish(&p[1]), 0);
}

struct tick {
	struct fjq_task task;
	int runs;
};

static int tick_run(struct fjq_worker *w, struct fjq_task *task)
{
	container_of(task, struct tick, task)->runs++;
	return 0;
}

/* parlaylib#99 */
JOB_TEST(a_million_forks_before_a_join, .nr_workers = 2, NO_SPARES)
{
	int count = ROUNDS(1000000), wrong = 0;
	struct tick *t = fixture_array(test, count, sizeof(*t));
	struct probe *p = make_probes(test, 1);

	probe_occupy(fjq_pool_of(w), p);
	for (int i = 0; i < count; i++) {
		fjq_task_init(&t[i].task, tick_run);
		fjq_fork(w, &t[i].task);
	}
	fjq_recruit(w);
	KUNIT_EXPECT_GT(test, counted(w, SPILL), count / 2);
	KUNIT_EXPECT_EQ(test, probe_finish(p), 0);
	for (int i = 0; i < count; i++) {
		struct tick *next = &t[i % 2 ? count - 1 - i / 2 : i / 2];

		wrong += fjq_join(w, &next->task) || next->runs != 1;
	}
	KUNIT_EXPECT_EQ(test, wrong, 0);
}

JOB_TEST(call_all_runs_all_and_returns_the_first_error, .nr_workers = 2)
{
	struct probe *p = make_probes(test, 5);

	p[1].status = -EIO;
	p[3].status = -EPERM;
	KUNIT_EXPECT_EQ(test, fjq_call_all(w, &p->task, 0, sizeof(*p)), 0);
	KUNIT_EXPECT_EQ(test, fjq_call_all(w, &p->task, 5, sizeof(*p)), -EIO);
	for (int i = 0; i < 5; i++)
		KUNIT_EXPECT_EQ(test, runs(&p[i]), 1);
}

JOB_TEST(cancelled_tasks_do_not_start, ALONE)
{
	struct probe *p = make_probes(test, 1);

	fjq_fork(w, &p->task);
	KUNIT_EXPECT_FALSE(test, fjq_cancelled(w));
	fjq_abort(w);
	KUNIT_EXPECT_EQ(test, fjq_poll(w), -ECANCELED);
	KUNIT_EXPECT_FALSE(test, fjq_unfork(w, &p->task));
	KUNIT_EXPECT_EQ(test, fjq_join(w, &p->task), -ECANCELED);
	KUNIT_EXPECT_EQ(test, fjq_call(w, &p->task), -ECANCELED);
	KUNIT_EXPECT_EQ(test, runs(p), 0);
}

/* Every fork is accounted for once, as run by its join or ahead of it. */
static void check_fib(struct kunit *test, struct fjq_pool *pool)
{
	struct fib f = { .n = 20 };

	fjq_task_init(&f.task, fib_run);
	for (int i = 0; i < 20; i++) {
		KUNIT_EXPECT_EQ(test, fjq_invoke(pool, &f.task), 0);
		KUNIT_EXPECT_EQ(test, f.result, 6765);
	}
	KUNIT_EXPECT_EQ(test, fjq_pool_stat(pool, FJQ_STAT_JOIN_TOP) +
			fjq_pool_stat(pool, FJQ_STAT_STEAL), 20 * 10945);
}

static void fib_with_many_workers(struct kunit *test)
{
	check_fib(test, make_pool(test, .nr_workers = 5));
}

static void debug_checks_pass_correct_code(struct kunit *test)
{
	check_fib(test, make_pool(test, .debug = true));
}

static struct kunit_case join_cases[] = {
	KUNIT_CASE(join_on_top),
	KUNIT_CASE(unfork_takes_back_only_the_newest),
	KUNIT_CASE(join_from_deeper),
	KUNIT_CASE(join_already_done),
	KUNIT_CASE(join_sleeps_with_nothing_to_help),
	KUNIT_CASE(join_runs_its_own_newer_tasks_first),
	KUNIT_CASE(join_helps_the_thief),
	KUNIT_CASE(join_wakes_when_the_thief_forks),
	KUNIT_CASE(join_helps_the_thiefs_thief),
	KUNIT_CASE(join_leaves_strangers_alone),
	KUNIT_CASE(a_helper_leaves_a_thief_that_has_finished),
	KUNIT_CASE(a_million_forks_before_a_join),
	KUNIT_CASE(call_all_runs_all_and_returns_the_first_error),
	KUNIT_CASE(cancelled_tasks_do_not_start),
	KUNIT_CASE(fib_with_many_workers),
	KUNIT_CASE(debug_checks_pass_correct_code),
	{ }
};

static struct kunit_suite join_suite = {
	.name = "fjq-join",
	.test_cases = join_cases,
};

kunit_test_suite(join_suite);
