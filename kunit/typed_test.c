// SPDX-License-Identifier: GPL-2.0
/* Tasks that are declared by their arguments and result. */

#include "fixture.h"

/* What a result holds while nothing has written it. */
#define UNTOUCHED	12345

/* So many levels of descend() need two stacks at least. */
#define DEEP		((int)THREAD_SIZE / 128)

FJQ_TASK(u64, fibonacci, unsigned int, n)
{
	FJQ_FUTURE(fibonacci) first;
	u64 second;

	if (n < 2)
		return n;
	FJQ_FORK(w, fibonacci, &first, n - 1);
	second = FJQ_CALL(w, fibonacci, n - 2);
	return FJQ_JOIN(w, fibonacci, &first) + second;
}

static void check_fibonacci(struct kunit *test, struct fjq_pool *pool)
{
	for (int round = 0; round < ROUNDS(20); round++) {
		u64 result = 0;

		KUNIT_EXPECT_EQ(test, FJQ_INVOKE(pool, &result, fibonacci, 20), 0);
		KUNIT_EXPECT_EQ(test, result, 6765);
	}
}

static void results_come_back(struct kunit *test)
{
	check_fibonacci(test, NULL);
	check_fibonacci(test, make_pool(test, .nr_workers = 5));
	/* Here every call and join takes the slow path. */
	check_fibonacci(test, make_pool(test, .debug = true));
}

/* Each argument is one digit of the result, so that a mix-up shows. */
FJQ_TASK(int, digits2, int, a, u8, b)
{
	return 10 * a + b;
}

FJQ_TASK(long, digits3, u8, a, u64, b, const int *, c)
{
	return 100 * a + 10 * b + *c;
}

FJQ_TASK(u16, digits4, bool, a, short, b, size_t, c, char, d)
{
	return 1000 * a + 100 * b + 10 * c + d;
}

FJQ_TASK(u32, digits5, int, a, int, b, int, c, int, d, int, e)
{
	return 10000 * a + 1000 * b + 100 * c + 10 * d + e;
}

struct digits {
	u64 high;
	u64 low;
};

FJQ_TASK(struct digits, digits6, u8, a, u64, b, u16, c, struct digits, d, u32, e, s8, f)
{
	return (struct digits) { 100 * a + 10 * b + c, 1000 * d.high + 100 * d.low + 10 * e + f };
}

/* All joins but the last are out of order, and so run the task through its future. */
JOB_TEST(up_to_six_arguments_of_any_type_arrive, ALONE)
{
	FJQ_FUTURE(digits2) two;
	FJQ_FUTURE(digits3) three;
	FJQ_FUTURE(digits4) four;
	FJQ_FUTURE(digits5) five;
	FJQ_FUTURE(digits6) six;
	struct digits in = { 4, 5 }, out;
	const int third = 3;

	FJQ_FORK(w, digits6, &six, 1, 2, 3, in, 6, 7);
	FJQ_FORK(w, digits5, &five, 1, 2, 3, 4, 5);
	FJQ_FORK(w, digits4, &four, true, 2, 3, 4);
	FJQ_FORK(w, digits3, &three, 1, 2, &third);
	FJQ_FORK(w, digits2, &two, 1, 2);
	out = FJQ_JOIN(w, digits6, &six);
	KUNIT_EXPECT_EQ(test, 10000 * out.high + out.low, 1234567);
	KUNIT_EXPECT_EQ(test, FJQ_JOIN(w, digits5, &five), 12345);
	KUNIT_EXPECT_EQ(test, FJQ_JOIN(w, digits4, &four), 1234);
	KUNIT_EXPECT_EQ(test, FJQ_JOIN(w, digits3, &three), 123);
	KUNIT_EXPECT_EQ(test, FJQ_JOIN(w, digits2, &two), 12);

	FJQ_FORK(w, digits6, &six, 7, 6, 3, in, 2, 1);
	out = FJQ_JOIN(w, digits6, &six);
	KUNIT_EXPECT_EQ(test, 10000 * out.high + out.low, 7634521);
	KUNIT_EXPECT_EQ(test, FJQ_CALL(w, digits5, 5, 4, 3, 2, 1), 54321);
	KUNIT_EXPECT_EQ(test, digits2(w, 2, 1), 21);
}

FJQ_TASK(struct task_struct *, who_runs, atomic_t *, started)
{
	atomic_inc(started);
	return current;
}

JOB_TEST(an_unstolen_task_runs_in_its_join, ALONE)
{
	FJQ_FUTURE(who_runs) future;
	atomic_t started = ATOMIC_INIT(0);

	FJQ_FORK(w, who_runs, &future, &started);
	KUNIT_EXPECT_EQ(test, atomic_read(&started), 0);
	KUNIT_EXPECT_PTR_EQ(test, FJQ_JOIN(w, who_runs, &future), current);
	KUNIT_EXPECT_EQ(test, atomic_read(&started), 1);
	KUNIT_EXPECT_EQ(test, counted(w, JOIN_TOP), 1);
}

JOB_TEST(a_stolen_task_returns_its_result, .nr_workers = 2, NO_SPARES)
{
	FJQ_FUTURE(who_runs) future;
	struct task_struct *other = fjq_pool_of(w)->threads[!fjq_thread_of(w)->id]->kthread.task;
	atomic_t started = ATOMIC_INIT(0);

	FJQ_FORK(w, who_runs, &future, &started);
	EXPECT_SOON(test, atomic_read(&started));
	KUNIT_EXPECT_PTR_EQ(test, FJQ_JOIN(w, who_runs, &future), other);
	KUNIT_EXPECT_EQ(test, atomic_read(&started), 1);
	KUNIT_EXPECT_EQ(test, counted(w, STEAL), 1);
}

FJQ_TASK(int, abort_midway, struct kunit *, test)
{
	FJQ_FUTURE(who_runs) future;
	atomic_t started = ATOMIC_INIT(0);

	memset(&future, 0x6b, sizeof(future));
	FJQ_FORK(w, who_runs, &future, &started);
	fjq_abort(w);
	KUNIT_EXPECT_NULL(test, FJQ_CALL(w, who_runs, &started));
	KUNIT_EXPECT_NULL(test, FJQ_JOIN(w, who_runs, &future));
	KUNIT_EXPECT_EQ(test, atomic_read(&started), 0);
	return 1;
}

JOB_TEST(a_cancelled_task_gives_zeros_and_fails_the_invoke, ALONE)
{
	int result = UNTOUCHED;

	KUNIT_EXPECT_EQ(test, FJQ_INVOKE(fjq_pool_of(w), &result, abort_midway, test), -ECANCELED);
	KUNIT_EXPECT_EQ(test, result, UNTOUCHED);
	KUNIT_EXPECT_FALSE(test, fjq_cancelled(w));

	fjq_abort(w);
	KUNIT_EXPECT_EQ(test, FJQ_INVOKE(fjq_pool_of(w), &result, digits2, 1, 2), -ECANCELED);
	KUNIT_EXPECT_EQ(test, result, UNTOUCHED);
}

FJQ_TASK(int, descend, int, levels)
{
	char frame[256];
	int below;

	barrier_data(frame);
	below = levels > 1 ? FJQ_CALL(w, descend, levels - 1) : 0;
	barrier_data(frame);
	return below + 1;
}

static void a_result_comes_back_from_a_spares_stack(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 1);
	int result = UNTOUCHED;

	KUNIT_EXPECT_EQ(test, FJQ_INVOKE(pool, &result, descend, DEEP), 0);
	KUNIT_EXPECT_EQ(test, result, DEEP);
	KUNIT_EXPECT_GT(test, fjq_pool_stat(pool, FJQ_STAT_HANDOFF), 0);
}

/* It cannot tell that a task below did not run, and returns the probe's status. */
static int descend_run(struct fjq_worker *w, struct fjq_task *task)
{
	FJQ_CALL(w, descend, DEEP);
	return container_of(task, struct probe, task)->status;
}

static void without_stack_the_whole_job_fails(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, ALONE);
	struct probe *p = make_probes(test, 1);
	int result = UNTOUCHED;

	KUNIT_EXPECT_EQ(test, FJQ_INVOKE(pool, &result, descend, DEEP), -EOVERFLOW);
	KUNIT_EXPECT_EQ(test, result, UNTOUCHED);

	fjq_task_init(&p->task, descend_run);
	KUNIT_ASSERT_EQ(test, probe_submit(pool, p), 0);
	KUNIT_EXPECT_EQ(test, fjq_wait(&p->job), -EOVERFLOW);
	/* The root's own error comes first, also when the job runs again. */
	p->status = -EIO;
	KUNIT_ASSERT_EQ(test, probe_submit(pool, p), 0);
	KUNIT_EXPECT_EQ(test, fjq_wait(&p->job), -EIO);
}

static struct kunit_case typed_cases[] = {
	KUNIT_CASE(results_come_back),
	KUNIT_CASE(up_to_six_arguments_of_any_type_arrive),
	KUNIT_CASE(an_unstolen_task_runs_in_its_join),
	KUNIT_CASE(a_stolen_task_returns_its_result),
	KUNIT_CASE(a_cancelled_task_gives_zeros_and_fails_the_invoke),
	KUNIT_CASE(a_result_comes_back_from_a_spares_stack),
	KUNIT_CASE(without_stack_the_whole_job_fails),
	{ }
};

static struct kunit_suite typed_suite = {
	.name = "fjq-typed",
	.test_cases = typed_cases,
};

kunit_test_suite(typed_suite);
