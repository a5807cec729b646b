// SPDX-License-Identifier: GPL-2.0
/* Turns: a pool keeps to its share, and still starts every job.  These count, and do not time. */

#include <linux/mutex.h>

#include "fixture.h"

#define BACKLOG		60

struct backlog {
	struct fjq_pool *pool;
	struct hog *hogs;
	bool polite;			/* they poll */
	struct mutex *mutex;		/* if set, each holds this throughout */
	atomic_t started;
	atomic_t finished;
	atomic_t steps;
	atomic_t runnable;		/* the sum, over the steps, of the hogs that were */
	atomic_t awake;
};

struct hog {
	struct fjq_task task;
	struct fjq_job job;
	struct backlog *all;
	int steps;			/* of 100 us each, still to go */
	int rank;			/* in the order that they finished, from 1 */
};

static int hog_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct hog *h = container_of(task, struct hog, task);
	struct backlog *b = h->all;
	int err = 0;

	atomic_inc(&b->started);
	if (b->mutex)
		mutex_lock(b->mutex);
	atomic_inc(&b->awake);
	while (h->steps && !err) {
		WRITE_ONCE(h->steps, h->steps - 1);
		udelay(100);
		atomic_inc(&b->steps);
		atomic_add(atomic_read(&b->awake) - READ_ONCE(b->pool->turns.nr_waiting),
			   &b->runnable);
		if (b->polite)
			err = fjq_poll(w);
		else
			cond_resched();
	}
	atomic_dec(&b->awake);
	if (b->mutex)
		mutex_unlock(b->mutex);
	h->rank = atomic_inc_return(&b->finished);
	return err;
}

static struct backlog *make_backlog(struct kunit *test, struct fjq_pool *pool, bool polite)
{
	struct backlog *b = fixture_array(test, 1, sizeof(*b));

	b->pool = pool;
	b->polite = polite;
	b->hogs = fixture_array(test, BACKLOG, sizeof(*b->hogs));
	return b;
}

static void submit_hogs(struct kunit *test, struct backlog *b, int first, int count, int steps)
{
	for (struct hog *h = b->hogs + first; count--; h++) {
		h->all = b;
		h->steps = steps;
		fjq_task_init(&h->task, hog_run);
		fjq_job_init(&h->job, &h->task, NULL);
		KUNIT_EXPECT_EQ(test, fjq_submit(b->pool, &h->job), 0);
	}
}

/* scala#4090, zfs#258.  On a busy host a few threads more are let in, but never the lot. */
static void a_backlog_runs_a_few_at_once_and_the_oldest_first(struct kunit *test)
{
	struct backlog *b = make_backlog(test, make_pool(test, .nr_workers = 2), true);

	submit_hogs(test, b, 0, BACKLOG, 200);
	fjq_pool_flush(b->pool);
	KUNIT_EXPECT_LE(test, atomic_read(&b->runnable) / atomic_read(&b->steps), 6);
	KUNIT_EXPECT_LE(test, b->hogs[0].rank, BACKLOG / 4);
	KUNIT_EXPECT_GT(test, fjq_pool_stat(b->pool, FJQ_STAT_TURN_WAIT), 0);
}

static void so_does_one_that_never_polls(struct kunit *test)
{
	struct backlog *b = make_backlog(test, make_pool(test, .nr_workers = 2), false);

	submit_hogs(test, b, 0, BACKLOG, 200);
	fjq_pool_flush(b->pool);
	KUNIT_EXPECT_LE(test, atomic_read(&b->runnable) / atomic_read(&b->steps), 8);
}

static void a_job_starts_behind_one_that_never_polls(struct kunit *test)
{
	struct backlog *b = make_backlog(test, make_pool(test, .nr_workers = 1), false);

	submit_hogs(test, b, 0, 1, 100000);
	submit_hogs(test, b, 1, 1, 1);
	KUNIT_EXPECT_EQ(test, fjq_wait(&b->hogs[1].job), 0);
	KUNIT_EXPECT_EQ(test, b->hogs[1].rank, 1);
	WRITE_ONCE(b->polite, true);
	fjq_pool_shutdown(b->pool, true);
}

/* The hogs' steps are the clock.  A turn is some 20 of them, and each hog may have two. */
static void a_job_behind_endless_ones_waits_a_turn_for_each(struct kunit *test)
{
	struct backlog *b = make_backlog(test, make_pool(test, .nr_workers = 2), true);
	int last = BACKLOG - 1;

	submit_hogs(test, b, 0, last, INT_MAX);
	submit_hogs(test, b, last, 1, 0);
	KUNIT_EXPECT_TRUE(test, eventually(atomic_read(&b->finished)));
	KUNIT_EXPECT_LT(test, fjq_pool_stat(b->pool, FJQ_STAT_TURN_WAIT), 10 * BACKLOG);

	/* And the youngest of them is not starved. */
	last = READ_ONCE(b->hogs[last - 1].steps);
	EXPECT_SOON(test, READ_ONCE(b->hogs[BACKLOG - 2].steps) < last - 100);
	fjq_pool_shutdown(b->pool, true);
}

static void past_their_share_of_the_cap_jobs_stay_queued(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 1, .max_spares = 16);
	struct backlog *b = make_backlog(test, pool, true);

	submit_hogs(test, b, 0, 20, INT_MAX);
	EXPECT_SOON(test, atomic_read(&b->started) >= 1 + 16 / 2);
	msleep(50);
	KUNIT_EXPECT_EQ(test, atomic_read(&b->started), 1 + 16 / 2);
	fjq_pool_shutdown(pool, true);
}

static void a_job_that_holds_a_mutex_across_its_polls_ends(struct kunit *test)
{
	struct backlog *b = make_backlog(test, make_pool(test, .nr_workers = 2), true);
	struct backlog *lockers = make_backlog(test, b->pool, true);
	static DEFINE_MUTEX(mutex);

	submit_hogs(test, b, 0, 10, INT_MAX);
	lockers->mutex = &mutex;
	submit_hogs(test, lockers, 0, 3, 100);
	EXPECT_SOON(test, atomic_read(&lockers->finished) == 3);
	fjq_pool_shutdown(b->pool, true);
}

struct urgent {
	struct backlog *hogs;
	struct task_struct *caller;
	atomic_t helpers;
	atomic_t waits;			/* for a turn, by those */
};

static int urgent_body(struct fjq_worker *w, u64 start, u64 end, void *arg)
{
	struct fjq_thread *t = fjq_thread_of(w);
	unsigned long waits = t->stats[FJQ_STAT_TURN_WAIT];
	struct urgent *u = arg;

	if (current == u->caller) {
		eventually(atomic_read(&u->helpers));
		return 0;
	}
	atomic_inc(&u->helpers);
	/* It has the only turn, and every hog wants that. */
	if (!spin_until(fjq_poll(w) || atomic_read(&u->hogs->steps) > 500))
		return -ETIMEDOUT;
	atomic_add(t->stats[FJQ_STAT_TURN_WAIT] - waits, &u->waits);
	return 0;
}

static int submit_when_helped(struct fjq_worker *w, struct fjq_task *task)
{
	struct probe *p = container_of(task, struct probe, task);
	struct urgent *u = p->test->priv;

	EXPECT_SOON(p->test, atomic_read(&u->helpers));
	submit_hogs(p->test, u->hogs, 0, 10, INT_MAX);
	return 0;
}

static void a_helper_of_a_loop_never_waits_for_its_turn(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 1);
	struct urgent u = { .hogs = make_backlog(test, pool, true), .caller = current };
	struct probe *p = make_probes(test, 1);

	test->priv = &u;
	fjq_task_init(&p->task, submit_when_helped);
	KUNIT_EXPECT_EQ(test, probe_submit(NULL, p), 0);
	KUNIT_EXPECT_EQ(test, fjq_for(pool, 0, 2, 1, urgent_body, &u), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&u.waits), 0);
	fjq_wait(&p->job);
	fjq_pool_shutdown(pool, true);
}

/* With coarse timers, a sleep must outlast a jiffy, or it is over before the tick looks. */
static int nap_run(struct fjq_worker *w, struct fjq_task *task)
{
	unsigned long us = 500 + hrtimer_resolution / NSEC_PER_USEC;

	usleep_range(us, us + 100);
	return 0;
}

static void jobs_that_sleep_get_spares_while_the_queue_moves(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);
	struct probe *p = make_probes(test, 2000);

	for (int i = 0; i < 2000; i++) {
		fjq_task_init(&p[i].task, nap_run);
		KUNIT_EXPECT_EQ(test, probe_submit(pool, &p[i]), 0);
	}
	fjq_pool_flush(pool);
	KUNIT_EXPECT_GE(test, nr_spares(pool), 2);
}

struct bully {
	struct hog *victim;
	struct fjq_thread *worker;
	bool victim_moved_on;
};

static bool shares_my_cpu(const struct fjq_thread *t)
{
	return task_cpu(t->kthread) == raw_smp_processor_id();
}

/*
 * Keep a CPU from a job until that has taken ten steps elsewhere.  The kernel gives ordinary
 * threads a moment of this CPU each second, and the steps that it takes then do not count.
 */
static int bully_main(void *arg)
{
	unsigned long end = jiffies + (fjq_pool_workers(NULL) > 1 ? 10 * HZ : HZ / 2);
	struct bully *b = arg;
	int left_at;

	/* The kernel mostly moves a worker that may roam.  Hold that off until fjq insists. */
	mutex_lock(&b->worker->pool->mutex);
	while (shares_my_cpu(b->worker) && !READ_ONCE(b->worker->stranded) &&
	       time_before(jiffies, end))
		cond_resched();
	mutex_unlock(&b->worker->pool->mutex);

	left_at = READ_ONCE(b->victim->steps);
	while (!b->victim_moved_on && time_before(jiffies, end)) {
		int steps = READ_ONCE(b->victim->steps);

		if (shares_my_cpu(b->worker))
			left_at = steps;
		WRITE_ONCE(b->victim_moved_on, steps <= left_at - 10);
		cond_resched();
	}
	return 0;
}

static void a_worker_leaves_a_cpu_that_is_taken_and_comes_back(struct kunit *test)
{
	struct backlog *b = make_backlog(test, make_pool(test, ALONE), true);
	struct fjq_thread *worker = b->pool->threads[0];
	struct bully bully = { .victim = b->hogs, .worker = worker };
	struct task_struct *thread = kthread_create(bully_main, &bully, "fjq-bully");

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, thread);
	submit_hogs(test, b, 0, 1, INT_MAX);
	EXPECT_SOON(test, atomic_read(&b->steps));
	kthread_bind(get_task_struct(thread), worker->cpu);
	sched_set_fifo(thread);
	wake_up_process(thread);
	EXPECT_SOON(test, READ_ONCE(thread->exit_state));
	put_task_struct(thread);
	KUNIT_EXPECT_EQ(test, READ_ONCE(bully.victim_moved_on), fjq_pool_workers(NULL) > 1);
	/* A worker that was moved and pinned again would also have taken a few steps elsewhere. */
	EXPECT_SOON(test,
		    READ_ONCE(worker->kthread->nr_cpus_allowed) == READ_ONCE(b->pool->nr_usable));
	fjq_cancel_wait(&b->hogs->job);
	EXPECT_SOON(test, READ_ONCE(worker->kthread->nr_cpus_allowed) == 1);
}

static struct kunit_case turn_cases[] = {
	KUNIT_CASE(a_backlog_runs_a_few_at_once_and_the_oldest_first),
	KUNIT_CASE(so_does_one_that_never_polls),
	KUNIT_CASE(a_job_starts_behind_one_that_never_polls),
	KUNIT_CASE(a_job_behind_endless_ones_waits_a_turn_for_each),
	KUNIT_CASE(past_their_share_of_the_cap_jobs_stay_queued),
	KUNIT_CASE(a_job_that_holds_a_mutex_across_its_polls_ends),
	KUNIT_CASE(a_helper_of_a_loop_never_waits_for_its_turn),
	KUNIT_CASE(jobs_that_sleep_get_spares_while_the_queue_moves),
	KUNIT_CASE(a_worker_leaves_a_cpu_that_is_taken_and_comes_back),
	{ }
};

static struct kunit_suite turn_suite = {
	.name = "fjq-turn",
	.test_cases = turn_cases,
};

kunit_test_suite(turn_suite);
