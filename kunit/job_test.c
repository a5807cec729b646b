// SPDX-License-Identifier: GPL-2.0
/* Submitting, waiting, callbacks, cancelling and flushing. */

#include <linux/irq_work.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "fixture.h"

static void errors_travel_up_to_the_waiter(struct kunit *test)
{
	struct probe *p = make_probes(test, 3);

	p[0].child = &p[1];
	p[1].late_child = &p[2];
	p[2].status = -EIO;
	KUNIT_ASSERT_EQ(test, probe_submit(make_pool(test, .nr_workers = 3), p), 0);
	KUNIT_EXPECT_EQ(test, fjq_wait(&p->job), -EIO);
}

static void a_timeout_is_not_a_status(struct kunit *test)
{
	struct probe *p = make_probes(test, 1);
	int status = 1;

	p->status = -ETIMEDOUT;
	probe_occupy(NULL, p);
	KUNIT_EXPECT_EQ(test, fjq_wait_timeout(&p->job, 1, &status), -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, status, 1);
	KUNIT_EXPECT_EQ(test, probe_submit(NULL, p), -EBUSY);
	let_go(p);
	KUNIT_EXPECT_EQ(test, fjq_wait_timeout(&p->job, PATIENCE, &status), 0);
	KUNIT_EXPECT_EQ(test, status, -ETIMEDOUT);
	KUNIT_EXPECT_EQ(test, runs(p), 1);
}

static int wait_killable(struct probe *p)
{
	int status;

	return fjq_wait_killable(&p->job, &status);
}

static void a_killed_wait_leaves_the_job_running(struct kunit *test)
{
	struct probe *p = make_probes(test, 1);

	probe_occupy(NULL, p);
	KUNIT_EXPECT_EQ(test, run_and_kill(test, wait_killable, p), -EINTR);
	KUNIT_EXPECT_EQ(test, probe_finish(p), 0);
}

struct errand {
	struct fjq_job job;
	struct fib fib;
	struct fjq_pool *pool;
	int repeats;
	atomic_t *returned;
};

static void errand_done(struct fjq_job *job, int status)
{
	struct errand *e = container_of(job, struct errand, job);
	atomic_t *returned = e->returned;

	if (e->repeats-- && !fjq_submit(e->pool, job))
		return;
	kfree(e);
	msleep(20);
	atomic_add(!status, returned);
}

static struct errand *make_errand(struct kunit *test, struct fjq_pool *pool, atomic_t *returned)
{
	struct errand errand = { .pool = pool, .returned = returned };
	struct errand *e = kmemdup(&errand, sizeof(errand), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, e);
	fjq_task_init(&e->fib.task, fib_run);
	fjq_job_init(&e->job, &e->fib.task, errand_done);
	return e;
}

/* oneTBB#371 */
static void flush_waits_for_callbacks_that_free_their_jobs(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);
	atomic_t *returned = fixture_array(test, 1, sizeof(*returned));

	for (int i = 0; i < 5; i++)
		KUNIT_EXPECT_EQ(test, fjq_submit(pool, &make_errand(test, pool, returned)->job), 0);
	fjq_pool_flush(pool);
	KUNIT_EXPECT_EQ(test, atomic_read(returned), 5);
}

static void a_callback_may_resubmit(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);
	atomic_t *returned = fixture_array(test, 1, sizeof(*returned));
	struct errand *e = make_errand(test, pool, returned);

	e->repeats = 99;
	KUNIT_ASSERT_EQ(test, fjq_submit(pool, &e->job), 0);
	EXPECT_SOON(test, atomic_read(returned));
	KUNIT_EXPECT_EQ(test, fjq_pool_stat(pool, FJQ_STAT_JOB), 100);
}

static void note_flags(struct fjq_job *job, int status)
{
	container_of(job, struct probe, job)->flags = current->flags;
}

static void a_callback_has_its_submitters_nofs_scope(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, ALONE);
	struct probe *p = make_probes(test, 2);
	unsigned int nofs = memalloc_nofs_save();

	fjq_job_init(&p[0].job, &p[0].task, note_flags);
	KUNIT_EXPECT_EQ(test, probe_submit(pool, &p[0]), 0);
	memalloc_nofs_restore(nofs);
	KUNIT_EXPECT_EQ(test, probe_submit(pool, &p[1]), 0);
	fjq_pool_flush(pool);
	KUNIT_EXPECT_TRUE(test, p[0].flags & PF_MEMALLOC_NOFS);
	KUNIT_EXPECT_FALSE(test, p[1].flags & PF_MEMALLOC_NOFS);
}

struct bell {
	struct irq_work work;
	struct fjq_pool *pool;
	struct probe *probes;
	int results[2];
	bool in_hardirq;
};

static void bell_ring(struct irq_work *work)
{
	struct bell *a = container_of(work, struct bell, work);

	a->in_hardirq = in_hardirq();
	for (int i = 0; i < 2; i++)
		a->results[i] = probe_submit(a->pool, &a->probes[i]);
}

/* The second finds the queue full, and an interrupt cannot wait. */
static void submit_from_an_interrupt(struct kunit *test)
{
	struct bell *a = fixture_array(test, 1, sizeof(*a));

	a->probes = make_probes(test, 3);
	a->pool = make_pool(test, ALONE, .max_queued = 1, .when_full = FJQ_FULL_WAIT);
	probe_occupy(a->pool, &a->probes[2]);
	a->work = IRQ_WORK_INIT_HARD(bell_ring);
	irq_work_queue(&a->work);
	irq_work_sync(&a->work);
	KUNIT_EXPECT_TRUE(test, a->in_hardirq);
	KUNIT_EXPECT_EQ(test, a->results[0], 0);
	KUNIT_EXPECT_EQ(test, a->results[1], -EAGAIN);
	probe_finish(&a->probes[2]);
	fjq_pool_flush(a->pool);
	KUNIT_EXPECT_EQ(test, runs(&a->probes[0]), 1);
}

/* As a force-threaded interrupt handler or an offloaded RCU callback would. */
static void submit_with_bottom_halves_off(struct kunit *test)
{
	for (enum fjq_when_full when = FJQ_FULL_WAIT; when <= FJQ_FULL_RUN; when++) {
		struct fjq_pool *pool = make_pool(test, ALONE, .max_queued = 1, .when_full = when);
		struct probe *p = make_probes(test, 3);
		int err;

		probe_occupy(pool, &p[0]);
		KUNIT_EXPECT_EQ(test, probe_submit(pool, &p[1]), 0);
		local_bh_disable();
		err = probe_submit(pool, &p[2]);
		local_bh_enable();
		KUNIT_EXPECT_EQ(test, err, -EAGAIN);
		fjq_pool_shutdown(pool, true);
	}
}

static int cancel_self_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct probe *p = container_of(task, struct probe, task);
	int status;

	stop_the_tick(fjq_pool_of(w));
	fjq_fork(w, &p[1].task);
	fjq_join(w, &p[1].task);
	fjq_poll(w);
	fjq_fork(w, &p[2].task);
	fjq_cancel(&p->job);
	status = fjq_join(w, &p[2].task);
	restart_the_tick(fjq_pool_of(w));
	return status;
}

static void a_cancel_reaches_the_very_next_join(struct kunit *test)
{
	struct probe *p = make_probes(test, 3);

	fjq_task_init(&p->task, cancel_self_run);
	KUNIT_ASSERT_EQ(test, probe_submit(make_pool(test, ALONE), p), 0);
	KUNIT_EXPECT_EQ(test, fjq_wait(&p->job), -ECANCELED);
	KUNIT_EXPECT_EQ(test, runs(&p[2]), 0);
}

static void cancelling_a_queued_job_does_not_wait_for_a_thread(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, ALONE);
	struct probe *p = make_probes(test, 2);

	probe_occupy(pool, &p[0]);
	KUNIT_EXPECT_EQ(test, probe_submit(pool, &p[1]), 0);
	KUNIT_EXPECT_EQ(test, fjq_cancel_sync(&p[1].job), -ECANCELED);
	KUNIT_EXPECT_EQ(test, runs(&p[1]), 0);
	/* The cancellation was of that submission alone. */
	KUNIT_EXPECT_EQ(test, probe_submit(pool, &p[1]), 0);
	KUNIT_EXPECT_EQ(test, probe_finish(&p[0]), 0);
	KUNIT_EXPECT_EQ(test, probe_finish(&p[1]), 0);
}

/* vavr#2085 */
static void a_cancelled_job_completes_only_when_all_has_stopped(struct kunit *test)
{
	struct probe *p = make_probes(test, 2);
	int status;

	p[0].child = &p[1];
	p[1].held = true;
	probe_occupy(make_pool(test, .nr_workers = 2), p);
	EXPECT_SOON(test, runs(&p[1]));
	fjq_cancel(&p->job);
	KUNIT_EXPECT_EQ(test, fjq_wait_timeout(&p->job, HZ / 20, &status), -ETIMEDOUT);
	let_go(&p[1]);
	KUNIT_EXPECT_EQ(test, fjq_cancel_sync(&p->job), -ECANCELED);
}

/* oneTBB#1759: the status says truly whether the failing task ran. */
static void a_cancel_races_with_a_failure(struct kunit *test)
{
	struct probe *p = make_probes(test, 2);

	p[0].child = &p[1];
	p[1].status = -EIO;
	for (int round = 0; round < ROUNDS(4000); round++) {
		int status;

		atomic_set(&p[1].runs, 0);
		KUNIT_ASSERT_EQ(test, probe_submit(NULL, p), 0);
		udelay(round % 200);
		status = fjq_cancel_sync(&p->job);
		KUNIT_ASSERT_EQ(test, status, runs(&p[1]) ? -EIO : -ECANCELED);
	}
}

static int busy_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct fib f = { .n = 15 };
	int err;

	fjq_task_init(&f.task, fib_run);
	do {
		err = fjq_call(w, &f.task);
	} while (!err);
	return err;
}

/* akka#31117.  There are too many to start one at each tick. */
static void jobs_start_while_others_fill_every_worker(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);
	struct probe *busy = make_probes(test, 2), *small = make_probes(test, 20000);
	int status = 1;

	for (int i = 0; i < 2; i++) {
		fjq_task_init(&busy[i].task, busy_run);
		KUNIT_EXPECT_EQ(test, probe_submit(pool, &busy[i]), 0);
	}
	for (int i = 0; i < 20000; i++)
		probe_submit(pool, &small[i]);
	KUNIT_EXPECT_EQ(test, fjq_wait_timeout(&small[19999].job, PATIENCE, &status), 0);
	KUNIT_EXPECT_EQ(test, status, 0);
	fjq_pool_shutdown(pool, true);
}

static struct kunit_case job_cases[] = {
	KUNIT_CASE(errors_travel_up_to_the_waiter),
	KUNIT_CASE(a_timeout_is_not_a_status),
	KUNIT_CASE(a_killed_wait_leaves_the_job_running),
	KUNIT_CASE(submit_with_bottom_halves_off),
	KUNIT_CASE(a_cancel_reaches_the_very_next_join),
	KUNIT_CASE(flush_waits_for_callbacks_that_free_their_jobs),
	KUNIT_CASE(a_callback_may_resubmit),
	KUNIT_CASE(a_callback_has_its_submitters_nofs_scope),
	KUNIT_CASE(submit_from_an_interrupt),
	KUNIT_CASE(cancelling_a_queued_job_does_not_wait_for_a_thread),
	KUNIT_CASE(a_cancelled_job_completes_only_when_all_has_stopped),
	KUNIT_CASE(a_cancel_races_with_a_failure),
	KUNIT_CASE(jobs_start_while_others_fill_every_worker),
	{ }
};

static struct kunit_suite job_suite = {
	.name = "fjq-job",
	.test_cases = job_cases,
};

kunit_test_suite(job_suite);
