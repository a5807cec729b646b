// SPDX-License-Identifier: GPL-2.0
/* Which CPUs a pool's workers and its tick run on, when they may not use the usual one. */

#include <linux/hrtimer_bases.h>

#include "crowd.h"

/* At real-time priority, keep a thread's CPU from it until it runs on another. */
static int bully(void *arg)
{
	struct task_struct *task = arg;
	int cpu = task_cpu(task);
	int err = set_cpus_allowed_ptr(current, cpumask_of(cpu));

	if (err)
		return err;
	sched_set_fifo(current);
	err = spin_until(task_cpu(task) != cpu) ? 0 : -ETIMEDOUT;
	sched_set_normal(current, 0);
	return err;
}

static void a_worker_leaves_a_cpu_that_is_taken_and_comes_back(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, ALONE);
	struct fjq_queue *queue = new_queue(test, pool, 0, 0);
	struct task_struct *task = pool->threads[0]->kthread.task;
	struct crowd *crowd = occupy_queue(test, queue, 1, POLLS);
	struct errand errand;

	if (fjq_pool_workers(NULL) > 1) {
		start_errand(test, &errand, bully, task);
		KUNIT_EXPECT_EQ(test, finish_errand(&errand), 0);
	}
	open_gate(crowd);
	fjq_queue_flush(queue);
	EXPECT_SOON(test, READ_ONCE(task->nr_cpus_allowed) == 1 &&
			  cpumask_test_cpu(pool->seats->cpu, task->cpus_ptr));
}

struct deep {
	struct fjq_task task;
	struct fjq_worker *w;
	struct task_struct *spare;
	bool may_end;
};

static int poll_on_a_spare(struct fjq_worker *w, struct fjq_task *task)
{
	struct deep *d = container_of(task, struct deep, task);

	WRITE_ONCE(d->spare, current);
	while (!READ_ONCE(d->may_end))
		fjq_poll(w);
	return 0;
}

static int call_it(void *arg)
{
	struct deep *d = arg;

	fjq_task_init(&d->task, poll_on_a_spare);
	return fjq_call(d->w, &d->task);
}

static int go_deep(struct fjq_worker *w, struct fjq_task *task)
{
	struct deep *d = container_of(task, struct deep, task);

	d->w = w;
	return call_with_little_stack(call_it, d);
}

/* The kernel too moves it in the end, so see that fjq has acted on the tick's mark. */
static void a_spare_that_has_taken_over_leaves_such_a_cpu_too(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 1);
	struct fjq_shift *shift = &pool->threads[0]->own_shift;
	struct errand errand;
	struct fjq_job job;
	struct deep d = { };

	if (fjq_pool_workers(NULL) < 2)
		kunit_skip(test, "it needs two CPUs");
	fjq_task_init(&d.task, go_deep);
	fjq_job_init(&job, &d.task, NULL);
	KUNIT_ASSERT_EQ(test, fjq_submit(pool, &job), 0);
	if (eventually(READ_ONCE(d.spare))) {
		start_errand(test, &errand, bully, d.spare);
		KUNIT_EXPECT_EQ(test, finish_errand(&errand), 0);
		WRITE_ONCE(shift->stranded, true);
		EXPECT_SOON(test, !READ_ONCE(shift->stranded));
	}
	WRITE_ONCE(d.may_end, true);
	KUNIT_EXPECT_EQ(test, fjq_wait(&job), 0);
	KUNIT_EXPECT_EQ(test, fjq_pool_stat(pool, FJQ_STAT_HANDOFF), 1);
}

struct pinned {
	struct fjq_work work;
	bool began;
	bool may_end;
};

static void stay_pinned(struct fjq_worker *w, struct fjq_work *work)
{
	struct pinned *p = container_of(work, struct pinned, work);

	migrate_disable();
	WRITE_ONCE(p->began, true);
	while (!READ_ONCE(p->may_end))
		usleep_range(500, 1000);
	migrate_enable();
}

/* The worker is marked as a tick would mark it, and the ticks see to the placing. */
static void placing_does_not_wait_for_a_thread_that_cannot_move(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, ALONE);
	struct fjq_queue *queue = new_queue(test, pool, 0, 0);
	struct fjq_shift *worker = &pool->threads[0]->own_shift;
	struct pinned p = { };
	bool placed = true;

	fjq_init_work(&p.work, stay_pinned);
	fjq_queue_work(queue, &p.work);
	EXPECT_SOON(test, READ_ONCE(p.began));
	/* An item that waits keeps the pool ticking while the worker sleeps. */
	fjq_queue_work(queue, &p.work);
	/* A worker that is on its CPU just then is not moved at all. */
	for (int i = 0; i < 3 && placed; i++) {
		WRITE_ONCE(worker->stranded, true);
		placed = eventually(!READ_ONCE(worker->stranded) && !mutex_is_locked(&pool->mutex));
	}
	KUNIT_EXPECT_TRUE(test, placed);
	WRITE_ONCE(p.may_end, true);
	fjq_queue_flush(queue);
}

struct meeter {
	struct fjq_task task;
	atomic_t *missing;
};

static int meet_without_sleeping(struct fjq_worker *w, struct fjq_task *task)
{
	atomic_t *missing = container_of(task, struct meeter, task)->missing;
	struct meeter next = { .missing = missing };
	bool met;

	if (atomic_dec_and_test(missing))
		return 0;
	fjq_task_init(&next.task, meet_without_sleeping);
	fjq_fork(w, &next.task);
	/* Work that goes on meanwhile must not keep the thief away either. */
	met = spin_until((fjq_recruit(w), !atomic_read(missing)));
	return fjq_join(w, &next.task) ?: met ? 0 : -ETIMEDOUT;
}

/* The last task needs the worker on the caller's own CPU. */
static void a_caller_that_only_waits_shares_its_cpu_with_a_thief(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, NO_SPARES);
	atomic_t missing = ATOMIC_INIT(fjq_pool_workers(pool) + 1);
	struct meeter first = { .missing = &missing };

	fjq_task_init(&first.task, meet_without_sleeping);
	KUNIT_EXPECT_EQ(test, fjq_invoke(pool, &first.task), 0);
}

/* The CPU whose queue of timers the tick is in, or -1. */
static int tick_cpu(struct fjq_pool *pool)
{
	struct hrtimer *timer = &pool->ticks->timer;

	/* The timer may be on the move, and the caller then looks again. */
	return hrtimer_is_queued(timer) ? data_race(timer->base->cpu_base->cpu) : -1;
}

static void the_tick_keeps_off_an_isolated_cpu_that_submits(struct kunit *test)
{
	for (unsigned int nth = 0; nth < num_online_cpus(); nth++) {
		struct fjq_pool *pool = make_pool(test, ALONE);
		struct fjq_queue *queue = new_queue(test, pool, 0, 0);
		struct crowd *crowd;
		int cpu;

		move_to_cpu(test, nth);
		crowd = occupy_queue(test, queue, 1, POLLS);
		EXPECT_SOON(test, (cpu = tick_cpu(pool)) >= 0 && !isolated_at_boot(cpu));
		open_gate(crowd);
		fjq_queue_flush(queue);
	}
}

static struct kunit_case place_cases[] = {
	KUNIT_CASE(a_worker_leaves_a_cpu_that_is_taken_and_comes_back),
	KUNIT_CASE(a_spare_that_has_taken_over_leaves_such_a_cpu_too),
	KUNIT_CASE(placing_does_not_wait_for_a_thread_that_cannot_move),
	KUNIT_CASE(a_caller_that_only_waits_shares_its_cpu_with_a_thief),
	KUNIT_CASE(the_tick_keeps_off_an_isolated_cpu_that_submits),
	{ }
};

static struct kunit_suite place_suite = {
	.name = "fjq-place",
	.test_cases = place_cases,
};

kunit_test_suite(place_suite);
