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
	KUNIT_CASE(the_tick_keeps_off_an_isolated_cpu_that_submits),
	{ }
};

static struct kunit_suite place_suite = {
	.name = "fjq-place",
	.test_cases = place_cases,
};

kunit_test_suite(place_suite);
