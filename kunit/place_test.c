// SPDX-License-Identifier: GPL-2.0
/* Which CPUs a pool's workers and its tick run on, when they may not use the usual one. */

#include <linux/hrtimer_bases.h>

#include "crowd.h"

/* At real-time priority, keep the worker's CPU from it until it runs on another. */
static int bully(void *arg)
{
	struct fjq_thread *worker = arg;
	struct task_struct *task = worker->kthread.task;
	int cpu = READ_ONCE(worker->own_shift.seat->cpu);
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
		start_errand(test, &errand, bully, pool->threads[0]);
		KUNIT_EXPECT_EQ(test, finish_errand(&errand), 0);
	}
	open_gate(crowd);
	fjq_queue_flush(queue);
	EXPECT_SOON(test, READ_ONCE(task->nr_cpus_allowed) == 1 &&
			  cpumask_test_cpu(pool->seats->cpu, task->cpus_ptr));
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
	struct fjq_kthread *worker = &pool->threads[0]->kthread;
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
