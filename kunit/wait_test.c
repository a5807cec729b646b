// SPDX-License-Identifier: GPL-2.0
/* Jobs that wait for jobs, and the waits that users of workqueues look for. */

#include "fixture.h"

/* Submits the next of its array and waits for that, @depth times over. */
struct waiter {
	struct fjq_task task;
	struct fjq_job job;
	struct fjq_pool *pool;		/* to submit the next one to */
	unsigned long timeout;		/* or 0 for none */
	int depth;
	struct task_struct *thread;
};

static int waiter_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct waiter *self = container_of(task, struct waiter, task), *next = self + 1;
	int err, status;

	self->thread = current;
	if (!self->depth)
		return 0;
	err = fjq_submit(self->pool, &next->job);
	if (err || !self->timeout)
		return err ?: fjq_wait(&next->job);
	return fjq_wait_timeout(&next->job, self->timeout, &status) ?: status;
}

/* @count chains, which start in @pool and go on in @other.  Returns how many failed. */
static int run_chains(struct kunit *test, struct fjq_pool *pool, struct fjq_pool *other, int count,
		      int depth, unsigned long timeout)
{
	struct waiter *all = fixture_array(test, count * (depth + 1), sizeof(*all));
	int failed = 0;

	test->priv = all;
	for (int i = 0; i < count * (depth + 1); i++) {
		all[i].depth = depth - i % (depth + 1);
		all[i].pool = i % (depth + 1) % 2 ? pool : other;
		all[i].timeout = timeout;
		fjq_task_init(&all[i].task, waiter_run);
		fjq_job_init(&all[i].job, &all[i].task, NULL);
	}
	for (int i = 0; i < count; i++)
		failed += !!fjq_submit(pool, &all[i * (depth + 1)].job);
	for (int i = 0; i < count; i++)
		failed += !!fjq_wait(&all[i * (depth + 1)].job);
	fjq_pool_flush(other);
	fjq_pool_flush(pool);
	return failed;
}

/* taskflow#575 */
static void ten_thousand_jobs_each_wait_for_another(struct kunit *test)
{
	struct fjq_pool *one = make_pool(test, .nr_workers = 1);
	int count = max(ROUNDS(10000), 500);

	KUNIT_EXPECT_EQ(test, run_chains(test, NULL, NULL, count, 1, 0), 0);
	KUNIT_EXPECT_EQ(test, run_chains(test, one, one, count, 1, 0), 0);
	KUNIT_EXPECT_EQ(test, run_chains(test, NULL, NULL, count, 1, PATIENCE), 0);
	KUNIT_EXPECT_EQ(test, run_chains(test, one, one, count, 1, PATIENCE), 0);
}

static void a_waiter_runs_the_job_itself_and_needs_no_spare(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, ALONE);
	struct waiter *all;

	KUNIT_EXPECT_EQ(test, run_chains(test, pool, pool, 100, 2, 0), 0);
	all = test->priv;
	KUNIT_EXPECT_PTR_EQ(test, all[0].thread, all[2].thread);
}

/* There are more links than spares and callers' deques together. */
static void a_chain_of_waits_outgrows_one_stack_and_the_cap(struct kunit *test)
{
	struct fjq_pool *one = make_pool(test, .nr_workers = 1);

	KUNIT_EXPECT_EQ(test, run_chains(test, one, one, 1, 1000, 0), 0);
	/* A link takes a thread only when the stack of the last is used up. */
	KUNIT_EXPECT_LT(test, nr_spares(one), 500);
	KUNIT_EXPECT_EQ(test, run_chains(test, NULL, NULL, 1, 1000, 0), 0);
	KUNIT_EXPECT_EQ(test, run_chains(test, one, one, 5, 200, 0), 0);
}

static void a_waiter_from_another_pool_leaves_the_job_to_its_own(struct kunit *test)
{
	struct fjq_pool *a = make_pool(test, .nr_workers = 1), *b = make_pool(test, .nr_workers = 1);
	struct waiter *all;

	KUNIT_EXPECT_EQ(test, run_chains(test, a, b, 500, 3, 0), 0);
	all = test->priv;
	KUNIT_EXPECT_PTR_NE(test, all[0].thread, all[1].thread);
}

JOB_TEST(a_timed_wait_in_a_task_still_times_out, ALONE)
{
	struct probe *p = make_probes(test, 1);
	int status;

	KUNIT_EXPECT_EQ(test, probe_submit(fjq_pool_of(w), p), 0);
	KUNIT_EXPECT_EQ(test, fjq_wait_timeout(&p->job, 2, &status), -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, fjq_wait(&p->job), 0);
}

static int wait_for_child(struct fjq_worker *w, struct fjq_task *task)
{
	struct probe *p = container_of(task, struct probe, task);

	atomic_inc(&p->runs);
	return fjq_wait(&p->child->job);
}

static int submit_and_wait(struct fjq_worker *w, struct fjq_task *task)
{
	struct probe *p = container_of(task, struct probe, task);

	return probe_submit(fjq_pool_of(w), p->child) ?: wait_for_child(w, task);
}

/* Promise 4: the job's fork is no descendant of the task that is being joined. */
JOB_TEST(a_helper_of_the_waiter_leaves_the_job_alone, .nr_workers = 2, NO_SPARES)
{
	struct probe *p = make_probes(test, 3);

	fjq_task_init(&p[0].task, submit_and_wait);
	p[0].child = &p[1];
	p[1].child = &p[2];
	p[1].held = true;
	fjq_fork(w, &p[0].task);
	EXPECT_SOON(test, runs(&p[1]));
	KUNIT_EXPECT_EQ(test, join_and_sleep(w, &p[0].task, &p[1]), 0);
	KUNIT_EXPECT_PTR_NE(test, p[2].thread, current);
}

/* A tree whose root leaves its one child to a thief.  The child submits a job and waits. */
struct waiting_tree {
	struct fjq_completer root;
	struct fjq_completer child;
	struct probe *waiter;
};

static int child_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	return submit_and_wait(w, &container_of(c, struct waiting_tree, child)->waiter->task);
}

static int root_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	static const struct fjq_completer_ops child_ops = { .compute = child_compute };
	struct waiting_tree *tree = container_of(c, struct waiting_tree, root);

	fjq_completer_init(&tree->child, &child_ops);
	fjq_completer_fork(w, c, &tree->child);
	EXPECT_SOON(tree->waiter->test, runs(tree->waiter->child));
	return 0;
}

static int call_waiting_tree(struct fjq_worker *w, struct fjq_task *task)
{
	static const struct fjq_completer_ops root_ops = { .compute = root_compute };
	struct waiting_tree tree = { .waiter = container_of(task, struct probe, task) };

	fjq_completer_init(&tree.root, &root_ops);
	return fjq_completer_call(w, &tree.root);
}

static void so_does_a_helper_of_the_waiters_tree(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2, NO_SPARES);
	struct probe *p = make_probes(test, 3);

	fjq_task_init(&p[0].task, call_waiting_tree);
	p[0].child = &p[1];
	p[1].child = &p[2];
	p[1].held = true;
	KUNIT_EXPECT_EQ(test, probe_submit(pool, &p[0]), 0);
	EXPECT_SOON(test, fjq_pool_stat(pool, FJQ_STAT_JOIN_SLEEP) >= 2);
	KUNIT_EXPECT_EQ(test, runs(&p[2]), 0);
	let_go(&p[1]);
	KUNIT_EXPECT_EQ(test, fjq_wait(&p[0].job), 0);
}

/* The job runs on the waiter's deque, above a task that is not its own. */
JOB_TEST(a_job_leaves_the_waiters_forks_and_scope_alone, ALONE)
{
	struct probe *p = make_probes(test, 3);

	fjq_fork(w, &p[0].task);
	p[1].child = &p[2];
	KUNIT_EXPECT_EQ(test, probe_submit(fjq_pool_of(w), &p[1]), 0);
	KUNIT_EXPECT_EQ(test, fjq_wait(&p[1].job), 0);
	KUNIT_EXPECT_EQ(test, runs(&p[0]), 0);

	stop_the_tick(fjq_pool_of(w));
	fjq_abort(w);
	KUNIT_EXPECT_EQ(test, probe_submit(fjq_pool_of(w), &p[1]), 0);
	KUNIT_EXPECT_EQ(test, fjq_wait(&p[1].job), 0);
	KUNIT_EXPECT_EQ(test, runs(&p[2]), 2);
	KUNIT_EXPECT_EQ(test, fjq_call(w, &p[2].task), -ECANCELED);
	restart_the_tick(fjq_pool_of(w));
	KUNIT_EXPECT_EQ(test, fjq_join(w, &p[0].task), -ECANCELED);
}

static int timed_wait_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct probe *p = container_of(task, struct probe, task);
	int status;

	WRITE_ONCE(p->thread, current);
	return fjq_wait_timeout(&p->child->job, PATIENCE, &status);
}

/* zfs#4633: in state D it would count as load, and as a hung task. */
static void a_timed_wait_is_idle(struct kunit *test)
{
	struct probe *p = make_probes(test, 2);

	probe_occupy(NULL, &p[1]);
	fjq_task_init(&p[0].task, timed_wait_run);
	p[0].child = &p[1];
	KUNIT_EXPECT_EQ(test, probe_submit(NULL, &p[0]), 0);
	EXPECT_SOON(test, READ_ONCE(p->thread) && READ_ONCE(p->thread->__state) == TASK_IDLE);
	let_go(&p[1]);
	KUNIT_EXPECT_EQ(test, fjq_wait(&p[0].job), 0);
}

/* A job whose callback submits it again, to each of two pools in turn. */
struct repeater {
	struct fjq_job job;
	struct fib fib;
	struct fjq_pool *pools[2];
	int repeats;
	atomic_t submitted;
	atomic_t returned;
};

static void repeater_submit(struct repeater *r)
{
	int count = atomic_inc_return(&r->submitted);

	if (fjq_submit(r->pools[count % 2], &r->job))
		atomic_dec(&r->submitted);
}

static void repeater_done(struct fjq_job *job, int status)
{
	struct repeater *r = container_of(job, struct repeater, job);

	if (r->repeats--)
		repeater_submit(r);
	usleep_range(50, 100);
	atomic_inc(&r->returned);
}

static struct repeater *make_repeater(struct kunit *test, struct fjq_pool *a, struct fjq_pool *b)
{
	struct repeater *r = fixture_array(test, 1, sizeof(*r));

	*r = (struct repeater) { .fib.n = 5, .pools = { a, b }, .repeats = INT_MAX };
	fjq_task_init(&r->fib.task, fib_run);
	fjq_job_init(&r->job, &r->fib.task, repeater_done);
	return r;
}

/* spl#453 */
static void cancel_sync_stops_a_job_that_resubmits_itself(struct kunit *test)
{
	struct repeater *r = make_repeater(test, make_pool(test, ALONE), NULL);

	fjq_cancel_sync(&r->job);
	for (int round = 0; round < ROUNDS(600); round++) {
		repeater_submit(r);
		udelay(round % 300);
		fjq_cancel_sync(&r->job);
		KUNIT_EXPECT_EQ(test, atomic_read(&r->returned), atomic_read(&r->submitted));
	}
	KUNIT_EXPECT_GE(test, atomic_read(&r->returned), ROUNDS(600));
	fjq_cancel_sync(&r->job);
}

static void cancel_sync_does_not_wait_for_a_thread(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, ALONE);
	struct repeater *r = make_repeater(test, pool, pool);
	struct probe *p = make_probes(test, 1);

	probe_occupy(pool, p);
	repeater_submit(r);
	fjq_cancel_sync(&r->job);
	KUNIT_EXPECT_EQ(test, atomic_read(&r->returned), 1);
	KUNIT_EXPECT_EQ(test, r->fib.result, 0);
	KUNIT_EXPECT_EQ(test, probe_finish(p), 0);
}

static void quiesce_outlasts_the_resubmissions(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);
	struct repeater *r = make_repeater(test, pool, pool);

	KUNIT_EXPECT_EQ(test, fjq_pool_quiesce(pool, 0), 0);
	r->repeats = 99;
	repeater_submit(r);
	KUNIT_EXPECT_EQ(test, fjq_pool_quiesce(pool, PATIENCE), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&r->returned), 100);

	r->repeats = INT_MAX;
	repeater_submit(r);
	KUNIT_EXPECT_EQ(test, fjq_pool_quiesce(pool, 2), -ETIMEDOUT);
	fjq_cancel_sync(&r->job);
}

static void cancel_sync_refuses_a_job_that_was_never_submitted(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, fjq_cancel_sync(&make_probes(test, 1)->job), -EINVAL);
}

static struct kunit_case wait_cases[] = {
	KUNIT_CASE(ten_thousand_jobs_each_wait_for_another),
	KUNIT_CASE(a_waiter_runs_the_job_itself_and_needs_no_spare),
	KUNIT_CASE(a_chain_of_waits_outgrows_one_stack_and_the_cap),
	KUNIT_CASE(a_waiter_from_another_pool_leaves_the_job_to_its_own),
	KUNIT_CASE(a_timed_wait_in_a_task_still_times_out),
	KUNIT_CASE(a_helper_of_the_waiter_leaves_the_job_alone),
	KUNIT_CASE(so_does_a_helper_of_the_waiters_tree),
	KUNIT_CASE(a_job_leaves_the_waiters_forks_and_scope_alone),
	KUNIT_CASE(a_timed_wait_is_idle),
	KUNIT_CASE(cancel_sync_stops_a_job_that_resubmits_itself),
	KUNIT_CASE(cancel_sync_does_not_wait_for_a_thread),
	KUNIT_CASE(quiesce_outlasts_the_resubmissions),
	KUNIT_CASE(cancel_sync_refuses_a_job_that_was_never_submitted),
	{ }
};

static struct kunit_suite wait_suite = {
	.name = "fjq-wait",
	.test_cases = wait_cases,
};

kunit_test_suite(wait_suite);
