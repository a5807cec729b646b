// SPDX-License-Identifier: GPL-2.0
/* Sleep and wake: no work waits for a sleeper, and no sleeper burns a CPU. */

#include "fixture.h"

#define PARTY	3

struct guest {
	struct fjq_task task;
	struct fjq_job job;
	atomic_t *arrived;
	struct completion *all_here;
};

static int guest_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct guest *g = container_of(task, struct guest, task);

	if (atomic_inc_return(g->arrived) == PARTY)
		complete_all(g->all_here);
	return wait_for_completion_timeout(g->all_here, PATIENCE) ? 0 : -ETIMEDOUT;
}

/* Run tasks that each wait until all have started.  @w forks them, or else they are jobs. */
static int party(struct fjq_pool *pool, struct fjq_worker *w)
{
	DECLARE_COMPLETION_ONSTACK(all_here);
	atomic_t arrived = ATOMIC_INIT(0);
	struct guest g[PARTY];
	int err = 0;

	for (int i = 0; i < PARTY; i++) {
		g[i].arrived = &arrived;
		g[i].all_here = &all_here;
		fjq_task_init(&g[i].task, guest_run);
		fjq_job_init(&g[i].job, &g[i].task, NULL);
		if (!w)
			fjq_submit(pool, &g[i].job);
	}
	if (w)
		return fjq_call_all(w, &g->task, PARTY, sizeof(*g));
	for (int i = 0; i < PARTY; i++)
		err = fjq_wait(&g[i].job) ?: err;
	return err;
}

/* golang/go#45867: the delay sweeps across the moment when workers go to sleep. */
JOB_TEST(forks_wake_every_worker, .nr_workers = PARTY, NO_SPARES)
{
	int err = 0;

	for (int round = 0; round < ROUNDS(2000) && !err; round++) {
		udelay(round % 100);
		err = party(NULL, w);
	}
	KUNIT_EXPECT_EQ(test, err, 0);
}

/* JDK-8292969 */
static void a_burst_of_jobs_wakes_every_worker(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = PARTY, NO_SPARES);

	for (int round = 0; round < ROUNDS(1000); round++) {
		udelay(round % 100);
		KUNIT_ASSERT_EQ(test, party(pool, NULL), 0);
	}
}

static bool all_asleep(struct fjq_pool *pool)
{
	for (int id = 0; id < pool->nr_workers; id++) {
		if (READ_ONCE(pool->threads[id]->kthread.task->__state) != TASK_IDLE ||
		    !fjq_seat_free(&pool->seats[id]))
			return false;
	}
	return true;
}

static bool at_rest(struct fjq_pool *pool)
{
	return all_asleep(pool) && !hrtimer_active(&pool->ticks->timer);
}

static int lazy_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct probe *p = container_of(task, struct probe, task)->child;

	fjq_fork_lazy(w, &p->task);
	EXPECT_SOON(p->test, runs(p));
	return fjq_join(w, &p->task);
}

static void a_lazy_fork_is_stolen_in_the_end(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, ALONE);
	struct probe *p = make_probes(test, 2);

	fjq_task_init(&p->task, lazy_run);
	p->child = &p[1];
	EXPECT_SOON(test, at_rest(pool));
	KUNIT_EXPECT_EQ(test, fjq_invoke(pool, &p->task), 0);
}

JOB_TEST(a_fork_wakes_without_the_tick, .nr_workers = 2, NO_SPARES)
{
	struct fjq_pool *pool = fjq_pool_of(w);
	struct probe *p = make_probes(test, 3);

	EXPECT_SOON(test, fjq_next_id(pool->free, 2, 0) < 2);
	stop_the_tick(pool);
	for (int i = 0; i < 2; i++) {
		unsigned long sleeps;

		p[i].held = true;
		fjq_fork(w, &p[i].task);
		EXPECT_SOON(test, runs(&p[i]));
		/* This fork finds nobody to wake, so the next sleeper must set the doorbell. */
		fjq_fork(w, &p[2].task);
		KUNIT_EXPECT_TRUE(test, fjq_unfork(w, &p[2].task));
		sleeps = counted(w, IDLE_SLEEP);
		let_go(&p[i]);
		EXPECT_SOON(test, counted(w, IDLE_SLEEP) > sleeps);
		fjq_join(w, &p[i].task);
	}
	restart_the_tick(pool);
}

/* oneTBB#86, and JDK-8330017: more sleeps than 16 bits count. */
JOB_TEST(jobs_run_beside_a_worker_that_is_taken, .nr_workers = 2, NO_SPARES,
	 .cpus = cpumask_of(0))
{
	struct fib f = { .n = 1 };
	int rounds = ROUNDS(100000), status = 0, err = 0;
	struct fjq_job job;

	fjq_task_init(&f.task, fib_run);
	fjq_job_init(&job, &f.task, NULL);
	for (int round = 0; round < rounds && !err; round++)
		err = fjq_submit(fjq_pool_of(w), &job) ?: fjq_wait_timeout(&job, PATIENCE, &status);
	fjq_cancel_sync(&job);
	KUNIT_EXPECT_EQ(test, err ?: status, 0);
	KUNIT_EXPECT_EQ(test, counted(w, JOB), rounds + 1);
	KUNIT_EXPECT_GE(test, counted(w, BLOCK), rounds);
}

/* rayon#642.  TASK_IDLE is what keeps a sleeper out of the load average. */
static void an_idle_pool_is_silent(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);
	struct probe *p = make_probes(test, 1);
	unsigned long sleeps;

	for (int round = 0; round < 10; round++) {
		KUNIT_ASSERT_EQ(test, probe_submit(pool, p), 0);
		KUNIT_EXPECT_EQ(test, probe_finish(p), 0);
		EXPECT_SOON(test, at_rest(pool));
	}
	sleeps = fjq_pool_stat(pool, FJQ_STAT_IDLE_SLEEP);
	msleep(100);
	KUNIT_EXPECT_TRUE(test, at_rest(pool));
	KUNIT_EXPECT_EQ(test, fjq_pool_stat(pool, FJQ_STAT_IDLE_SLEEP), sleeps);
}

static void spinning_ends_at_its_deadline(struct kunit *test)
{
	u64 deadline = 0;

	EXPECT_SOON(test, (deadline = 0, fjq_spin(&deadline)));
	KUNIT_EXPECT_LE(test, deadline, ktime_get_ns() + 100 * NSEC_PER_USEC);
	udelay(200);
	KUNIT_EXPECT_FALSE(test, fjq_spin(&deadline));
}

static int rival_main(void *arg)
{
	return 0;
}

/* cubecl#1545.  The rival is too humble to set need_resched. */
JOB_TEST(no_spinning_while_a_thread_wants_the_cpu, ALONE)
{
	struct task_struct *rival = kthread_create(rival_main, NULL, "fjq-rival");
	u64 deadline = 0;
	bool spun;

	if (IS_ERR(rival)) {
		KUNIT_FAIL(test, "no thread");
		return;
	}
	kthread_bind(get_task_struct(rival), raw_smp_processor_id());
	set_user_nice(rival, MAX_NICE);
	preempt_disable();
	wake_up_process(rival);
	spun = fjq_spin(&deadline);
	preempt_enable();
	KUNIT_EXPECT_FALSE(test, spun);
	kthread_stop(rival);
	put_task_struct(rival);
}

static void a_walk_meets_every_id_once_from_any_start(struct kunit *test)
{
	static const struct fjq_ids ids[] = { { 0x80000001 }, { 0 }, { 0xffffffff }, { 0x10 } };

	for (unsigned int nr = 1; nr <= ARRAY_SIZE(ids) * FJQ_SHARD; nr += 9) {
		for (unsigned int first = 0; first < nr; first++) {
			unsigned int id, step = 0;

			fjq_for_each_id(id, ids, nr, first) {
				while (!fjq_id_test(ids, (first + step) % nr))
					step++;
				KUNIT_ASSERT_EQ(test, id, (first + step++) % nr);
			}
			KUNIT_ASSERT_LE(test, step, nr);
			for (; step < nr; step++)
				KUNIT_ASSERT_FALSE(test, fjq_id_test(ids, (first + step) % nr));
		}
	}
}

static struct kunit_case wake_cases[] = {
	KUNIT_CASE(a_walk_meets_every_id_once_from_any_start),
	KUNIT_CASE(forks_wake_every_worker),
	KUNIT_CASE(a_burst_of_jobs_wakes_every_worker),
	KUNIT_CASE(a_lazy_fork_is_stolen_in_the_end),
	KUNIT_CASE(a_fork_wakes_without_the_tick),
	KUNIT_CASE(jobs_run_beside_a_worker_that_is_taken),
	KUNIT_CASE(an_idle_pool_is_silent),
	KUNIT_CASE(spinning_ends_at_its_deadline),
	KUNIT_CASE(no_spinning_while_a_thread_wants_the_cpu),
	{ }
};

static struct kunit_suite wake_suite = {
	.name = "fjq-wake",
	.test_cases = wake_cases,
};

kunit_test_suite(wake_suite);
