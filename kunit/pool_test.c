// SPDX-License-Identifier: GPL-2.0
/* A pool's attributes, its queue's limit, and its end. */

#include <linux/kobject.h>

#include "fixture.h"

static void invalid_attributes_are_refused(struct kunit *test)
{
	static const struct cpumask no_cpus;
	static const struct fjq_pool_attrs bad[] = {
		{ .cpus = &no_cpus },
		{ .nr_workers = FJQ_MAX_WORKERS + 1 },
		{ .nice = MIN_NICE - 1 },
		{ .nice = MAX_NICE + 1 },
		{ .max_spares = -2 },
		{ .max_spares = FJQ_MAX_SPARES + 1 },
		{ .max_queued = 1, .when_full = FJQ_FULL_RUN + 1 },
		{ .when_full = FJQ_FULL_WAIT },
	};
	static const char * const names[] = {
		NULL, "", "..", "a/b", "a b", "%n", "a\n", "caf\xe9",
		"thirty-two-letters-are-too-many-",
	};

	for (int i = 0; i < ARRAY_SIZE(bad); i++)
		KUNIT_EXPECT_EQ(test, PTR_ERR(fjq_pool_create("bad", &bad[i])), -EINVAL);
	for (int i = 0; i < ARRAY_SIZE(names); i++)
		KUNIT_EXPECT_EQ(test, PTR_ERR(fjq_pool_create(names[i], NULL)), -EINVAL);
}

static void a_plain_pool_has_a_worker_per_housekeeping_cpu(struct kunit *test)
{
	struct fjq_pool *pool = fixture_pool(test, NULL);
	struct probe *p = make_probes(test, 1);
	unsigned int cpu, cpus = 0;

	for_each_present_cpu(cpu)
		cpus += !isolated_at_boot(cpu);
	KUNIT_EXPECT_EQ(test, fjq_pool_workers(pool), cpus);
	KUNIT_ASSERT_EQ(test, probe_submit(pool, p), 0);
	KUNIT_EXPECT_EQ(test, probe_finish(p), 0);
	KUNIT_EXPECT_EQ(test, p->nice, 0);
	KUNIT_EXPECT_TRUE(test, p->flags & PF_NOFREEZE);
}

static void workers_and_spares_keep_to_cpus_and_nice(struct kunit *test)
{
	int cpu = cpumask_last(cpu_online_mask);
	struct fjq_pool *pool = make_pool(test, .cpus = cpumask_of(cpu), .nice = 7);
	struct probe *p = make_probes(test, 2);

	KUNIT_EXPECT_EQ(test, fjq_pool_workers(pool), 1);
	for (int i = 0; i < 2; i++) {
		probe_occupy(pool, &p[i]);
		KUNIT_EXPECT_EQ(test, p[i].cpu, cpu);
		KUNIT_EXPECT_EQ(test, p[i].nice, 7);
		KUNIT_EXPECT_TRUE(test, str_has_prefix(p[i].thread->comm, "fjq-kunit/"));
	}
	KUNIT_EXPECT_GE(test, nr_spares(pool), 1);
	fjq_pool_shutdown(pool, true);
}

/* A pool whose worker has p[0] and whose queue is full with p[1]. */
static struct fjq_pool *full_pool(struct kunit *test, struct probe *p, enum fjq_when_full when_full)
{
	struct fjq_pool *pool = make_pool(test, ALONE, .max_queued = 1, .when_full = when_full);

	probe_occupy(pool, &p[0]);
	KUNIT_EXPECT_EQ(test, probe_submit(pool, &p[1]), 0);
	KUNIT_EXPECT_EQ(test, fjq_try_submit(pool, &p[2].job), -EAGAIN);
	return pool;
}

static void a_full_queue_refuses(struct kunit *test)
{
	struct probe *p = make_probes(test, 3);
	struct fjq_pool *pool = full_pool(test, p, FJQ_FULL_REFUSE);

	KUNIT_EXPECT_EQ(test, probe_submit(pool, &p[2]), -EAGAIN);
	let_go(p);
	fjq_pool_flush(pool);
	KUNIT_EXPECT_EQ(test, runs(&p[2]), 0);
}

static void a_full_queue_runs_in_the_caller(struct kunit *test)
{
	struct probe *p = make_probes(test, 3);

	KUNIT_EXPECT_EQ(test, probe_submit(full_pool(test, p, FJQ_FULL_RUN), &p[2]), 0);
	KUNIT_EXPECT_PTR_EQ(test, p[2].thread, current);
	KUNIT_EXPECT_EQ(test, probe_finish(&p[2]), 0);
	let_go(p);
}

static int submit_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct probe *p = container_of(task, struct probe, task);

	atomic_inc(&p->runs);
	return probe_submit(p->test->priv, p->child);
}

static struct probe *submit_to_a_waiting_queue(struct kunit *test)
{
	struct probe *p = make_probes(test, 4);
	int status;

	test->priv = full_pool(test, p, FJQ_FULL_WAIT);
	fjq_task_init(&p[3].task, submit_run);
	p[3].child = &p[2];
	KUNIT_EXPECT_EQ(test, probe_submit(NULL, &p[3]), 0);
	KUNIT_EXPECT_EQ(test, fjq_wait_timeout(&p[3].job, HZ / 20, &status), -ETIMEDOUT);
	return p;
}

static void a_full_queue_waits_for_room(struct kunit *test)
{
	struct probe *p = submit_to_a_waiting_queue(test);

	let_go(p);
	KUNIT_EXPECT_EQ(test, fjq_wait(&p[3].job), 0);
	fjq_pool_flush(test->priv);
	KUNIT_EXPECT_EQ(test, runs(&p[2]), 1);
}

static void shutdown_cancels_and_turns_waiters_away(struct kunit *test)
{
	struct probe *p = submit_to_a_waiting_queue(test);

	fjq_pool_shutdown(test->priv, true);
	KUNIT_EXPECT_EQ(test, fjq_wait(&p[0].job), -ECANCELED);
	KUNIT_EXPECT_EQ(test, fjq_wait(&p[1].job), -ECANCELED);
	KUNIT_EXPECT_EQ(test, fjq_wait(&p[3].job), -ESHUTDOWN);
	KUNIT_EXPECT_EQ(test, runs(&p[1]) + runs(&p[2]), 0);
}

static void destroy_turns_waiters_away(struct kunit *test)
{
	struct fjq_pool_attrs attrs = { ALONE, .max_queued = 1, .when_full = FJQ_FULL_WAIT };
	struct fjq_pool *pool = fjq_pool_create("brief", &attrs);
	struct probe *p = make_probes(test, 4);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pool);
	test->priv = pool;
	probe_occupy(pool, &p[0]);
	KUNIT_EXPECT_EQ(test, probe_submit(pool, &p[1]), 0);
	fjq_task_init(&p[3].task, submit_run);
	p[3].child = &p[2];
	KUNIT_EXPECT_EQ(test, probe_submit(NULL, &p[3]), 0);
	EXPECT_SOON(test, !list_empty(&pool->queue->submitters));
	fjq_pool_shutdown(pool, true);
	fjq_pool_destroy(pool);
	KUNIT_EXPECT_EQ(test, fjq_wait(&p[3].job), -ESHUTDOWN);
}

JOB_TEST(a_task_does_not_wait_for_room_in_its_own_pool, ALONE, .max_queued = 1,
	 .when_full = FJQ_FULL_WAIT)
{
	struct probe *p = make_probes(test, 2);

	KUNIT_EXPECT_EQ(test, probe_submit(fjq_pool_of(w), &p[0]), 0);
	KUNIT_EXPECT_EQ(test, probe_submit(fjq_pool_of(w), &p[1]), -EAGAIN);
	fjq_cancel_sync(&p[0].job);
}

JOB_TEST(nor_does_a_stolen_part_of_its_invoke, ALONE, .max_queued = 1, .when_full = FJQ_FULL_WAIT)
{
	struct fjq_pool *other = make_pool(test, .nr_workers = 2);
	struct probe *p = make_probes(test, 4);

	test->priv = fjq_pool_of(w);
	KUNIT_EXPECT_EQ(test, probe_submit(test->priv, &p[0]), 0);
	p[1].late_child = &p[2];
	fjq_task_init(&p[2].task, submit_run);
	p[2].child = &p[3];
	KUNIT_EXPECT_EQ(test, fjq_invoke(other, &p[1].task), -EAGAIN);
	fjq_cancel_sync(&p[0].job);
}

static void resubmit_until_refused(struct fjq_job *job, int status)
{
	struct probe *p = container_of(job, struct probe, job);
	struct fib nested = { .n = 2 };

	fjq_task_init(&nested.task, fib_run);
	KUNIT_EXPECT_EQ(p->test, status, 0);
	if (runs(p) == 1)
		KUNIT_EXPECT_EQ(p->test, fjq_invoke(NULL, &nested.task), 0);
	if (!status && fjq_submit(p->test->priv, job) == -EAGAIN)
		p->status = -EAGAIN;
}

/* Each job has the stack to start on, and owes nothing to the cancelled submitter. */
JOB_TEST(jobs_run_in_the_caller_stand_alone, ALONE)
{
	struct probe *p = make_probes(test, 3);

	test->priv = full_pool(test, p, FJQ_FULL_RUN);
	fjq_job_init(&p[2].job, &p[2].task, resubmit_until_refused);
	fjq_abort(w);
	KUNIT_EXPECT_EQ(test, probe_submit(test->priv, &p[2]), 0);
	KUNIT_EXPECT_GT(test, runs(&p[2]), 1);
	KUNIT_EXPECT_EQ(test, p[2].status, -EAGAIN);
	KUNIT_EXPECT_TRUE(test, fjq_cancelled(w));
	let_go(p);
}

/* Its join polls, and so lowers the floor of the submitter's deque. */
static void invoke_in_submitters_pool(struct fjq_job *job, int status)
{
	struct probe *p = container_of(job, struct probe, job);
	struct fib nested = { .n = 2 };

	fjq_task_init(&nested.task, fib_run);
	KUNIT_EXPECT_EQ(p->test, fjq_invoke(p->test->priv, &nested.task), 0);
}

static void set_owner_of_callers(struct fjq_pool *pool, struct task_struct *owner)
{
	for (unsigned int i = 0; i < pool->nr_callers; i++)
		WRITE_ONCE(pool->threads[pool->nr_workers + i]->owner, owner);
}

/* With no deque to borrow, the callback runs on the submitter's. */
JOB_TEST(a_callback_in_the_caller_does_not_hide_its_cancellation, ALONE)
{
	struct probe *p = make_probes(test, 4);
	struct fjq_pool *full = full_pool(test, p, FJQ_FULL_RUN);

	test->priv = fjq_pool_of(w);
	fjq_job_init(&p[2].job, &p[2].task, invoke_in_submitters_pool);
	set_owner_of_callers(full, current);
	stop_the_tick(test->priv);
	fjq_abort(w);
	KUNIT_EXPECT_EQ(test, probe_submit(full, &p[2]), 0);
	fjq_fork(w, &p[3].task);
	KUNIT_EXPECT_EQ(test, fjq_join(w, &p[3].task), -ECANCELED);
	restart_the_tick(test->priv);
	set_owner_of_callers(full, NULL);
	let_go(p);
}

static void shutdown_drains(struct kunit *test)
{
	struct probe *p = make_probes(test, 100);
	struct fjq_pool *pool = make_pool(test, ALONE);

	for (int i = 0; i < 100; i++)
		KUNIT_EXPECT_EQ(test, probe_submit(pool, &p[i]), 0);
	fjq_pool_shutdown(pool, false);
	for (int i = 0; i < 100; i++)
		KUNIT_EXPECT_EQ(test, runs(&p[i]), 1);
	KUNIT_EXPECT_EQ(test, probe_submit(pool, p), -ESHUTDOWN);
}

struct boomerang {
	struct fjq_job job;
	struct fib fib;
	struct fjq_pool *pool;
	atomic_t in_flight;
	int refusal;
};

static void boomerang_throw(struct boomerang *b)
{
	int err;

	atomic_inc(&b->in_flight);
	err = fjq_submit(b->pool, &b->job);
	if (err) {
		b->refusal = err;
		atomic_dec(&b->in_flight);
	}
}

static void boomerang_done(struct fjq_job *job, int status)
{
	struct boomerang *b = container_of(job, struct boomerang, job);

	atomic_dec(&b->in_flight);
	boomerang_throw(b);
}

/* tokio#3752, and under KASAN rayon#740: the pool goes as soon as its last task is done. */
static void destroy_races_with_submissions(struct kunit *test)
{
	for (int round = 0; round < 20; round++) {
		struct boomerang b = { .fib.n = 8, .pool = fjq_pool_create("brief", NULL) };

		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, b.pool);
		fjq_task_init(&b.fib.task, fib_run);
		fjq_job_init(&b.job, &b.fib.task, boomerang_done);
		boomerang_throw(&b);
		udelay(round * 20);
		fjq_pool_destroy(b.pool);
		KUNIT_EXPECT_EQ(test, atomic_read(&b.in_flight), 0);
		KUNIT_EXPECT_EQ(test, b.refusal, -ESHUTDOWN);
	}
}

#define SUBMITTERS	8

static unsigned int nr_submitters(struct fjq_pool *pool)
{
	struct list_head *node;
	unsigned int count = 0;

	raw_spin_lock_irq(&pool->queue->only_lane->seat->lock);
	list_for_each(node, &pool->queue->submitters)
		count++;
	raw_spin_unlock_irq(&pool->queue->only_lane->seat->lock);
	return count;
}

static int note_rank(struct fjq_worker *w, struct fjq_task *task)
{
	container_of(task, struct probe, task)->status = counted(w, JOB);
	return 0;
}

/* golang/go#11506.  The pool's one thread starts jobs in the order that they were accepted. */
static void submitters_are_served_in_order(struct kunit *test)
{
	struct probe *p = make_probes(test, 3), *jobs = make_probes(test, SUBMITTERS);
	struct probe *submitters = make_probes(test, SUBMITTERS);

	test->priv = full_pool(test, p, FJQ_FULL_WAIT);
	for (int i = 0; i < SUBMITTERS; i++) {
		fjq_task_init(&submitters[i].task, submit_run);
		submitters[i].child = &jobs[i];
		fjq_task_init(&jobs[i].task, note_rank);
		KUNIT_EXPECT_EQ(test, probe_submit(NULL, &submitters[i]), 0);
		EXPECT_SOON(test, nr_submitters(test->priv) == i + 1);
	}
	let_go(p);
	/* Nor does a newcomer overtake them. */
	KUNIT_EXPECT_EQ(test, probe_submit(test->priv, &p[2]), 0);
	for (int i = 0; i < SUBMITTERS; i++) {
		KUNIT_EXPECT_EQ(test, fjq_wait(&submitters[i].job), 0);
		KUNIT_EXPECT_EQ(test, fjq_wait(&jobs[i].job), 0);
		KUNIT_EXPECT_EQ(test, jobs[i].status, 3 + i);
	}
	fjq_pool_flush(test->priv);
}

static int held_body(struct fjq_worker *w, u64 start, u64 end, void *p)
{
	return fjq_call(w, &((struct probe *)p)->task);
}

static int loop_in_priv(struct fjq_worker *w, struct fjq_task *task)
{
	struct probe *p = container_of(task, struct probe, task);

	return fjq_for(p->test->priv, 0, 1, 0, held_body, p->child);
}

static int destroy_priv(struct fjq_worker *w, struct fjq_task *task)
{
	fjq_pool_destroy(container_of(task, struct probe, task)->test->priv);
	return 0;
}

static void destroy_waits_for_a_loop(struct kunit *test)
{
	struct probe *p = make_probes(test, 3);
	int status;

	test->priv = fjq_pool_create("brief", NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, test->priv);
	fjq_task_init(&p[0].task, loop_in_priv);
	fjq_task_init(&p[2].task, destroy_priv);
	p[0].child = &p[1];
	p[1].held = true;
	KUNIT_EXPECT_EQ(test, probe_submit(NULL, &p[0]), 0);
	EXPECT_SOON(test, runs(&p[1]));
	KUNIT_EXPECT_EQ(test, fjq_pool_quiesce(test->priv, 2), -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, probe_submit(NULL, &p[2]), 0);
	KUNIT_EXPECT_EQ(test, fjq_wait_timeout(&p[2].job, HZ / 4, &status), -ETIMEDOUT);
	let_go(&p[1]);
	KUNIT_EXPECT_EQ(test, fjq_wait(&p[0].job), 0);
	KUNIT_EXPECT_EQ(test, fjq_wait(&p[2].job), 0);
}

static void small_pools_spread_over_the_cpus(struct kunit *test)
{
	struct fjq_pool *first = make_pool(test, .nr_workers = 1);
	struct fjq_pool *second = make_pool(test, .nr_workers = 1);

	KUNIT_EXPECT_EQ(test, first->seats->cpu != second->seats->cpu,
			fjq_pool_workers(NULL) > 1);
}

static void pools_of_one_name_reuse_their_numbers(struct kunit *test)
{
	struct fjq_pool *first = fjq_pool_create("kunit", NULL), *second = make_pool(test, ALONE);

	KUNIT_EXPECT_STREQ(test, kobject_name(second->dir), "kunit@2");
	fjq_pool_destroy(first);
	KUNIT_EXPECT_STREQ(test, kobject_name(make_pool(test, ALONE)->dir), "kunit");
	KUNIT_EXPECT_STREQ(test, kobject_name(make_pool(test, ALONE)->dir), "kunit@3");
}

static struct kunit_case pool_cases[] = {
	KUNIT_CASE(submitters_are_served_in_order),
	KUNIT_CASE(destroy_waits_for_a_loop),
	KUNIT_CASE(small_pools_spread_over_the_cpus),
	KUNIT_CASE(pools_of_one_name_reuse_their_numbers),
	KUNIT_CASE(invalid_attributes_are_refused),
	KUNIT_CASE(a_plain_pool_has_a_worker_per_housekeeping_cpu),
	KUNIT_CASE(workers_and_spares_keep_to_cpus_and_nice),
	KUNIT_CASE(a_full_queue_refuses),
	KUNIT_CASE(a_full_queue_runs_in_the_caller),
	KUNIT_CASE(a_full_queue_waits_for_room),
	KUNIT_CASE(shutdown_cancels_and_turns_waiters_away),
	KUNIT_CASE(destroy_turns_waiters_away),
	KUNIT_CASE(a_task_does_not_wait_for_room_in_its_own_pool),
	KUNIT_CASE(nor_does_a_stolen_part_of_its_invoke),
	KUNIT_CASE(jobs_run_in_the_caller_stand_alone),
	KUNIT_CASE(a_callback_in_the_caller_does_not_hide_its_cancellation),
	KUNIT_CASE(shutdown_drains),
	KUNIT_CASE(destroy_races_with_submissions),
	{ }
};

static struct kunit_suite pool_suite = {
	.name = "fjq-pool",
	.test_cases = pool_cases,
};

kunit_test_suite(pool_suite);
