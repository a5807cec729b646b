// SPDX-License-Identifier: GPL-2.0
/* Queues: their limits, their order, flushing them, and that one never holds up another. */

#include "crowd.h"

static void a_bad_name_or_flag_is_refused(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, ALONE);
	char *too_long = fixture_array(test, 300, 1);

	memset(too_long, 'q', 299);
	KUNIT_EXPECT_EQ(test, PTR_ERR(fjq_queue_create(NULL, NULL, 0, 0)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(fjq_queue_create("", NULL, 0, 0)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(fjq_queue_create(too_long, NULL, 0, 0)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(fjq_queue_create("kunit", NULL, BIT(31), 0)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(fjq_queue_create("kunit", pool, FJQ_QUEUE_HIGHPRI, 0)),
			-EINVAL);
}

static void every_mix_of_flags_runs_items_at_its_priority(struct kunit *test)
{
	unsigned int all = FJQ_QUEUE_RECLAIM | FJQ_QUEUE_FREEZABLE | FJQ_QUEUE_HIGHPRI;

	for (unsigned int flags = 0; flags <= all; flags++) {
		struct fjq_queue *queue = new_queue(test, NULL, flags, FJQ_MAX_ACTIVE);
		struct crowd *c = new_crowd(test, 1, RETURNS);

		queue_crowd(queue, c);
		fjq_queue_flush(queue);
		KUNIT_EXPECT_EQ(test, nr_finished(c), 1);
		/* A rescuer has a high priority, whatever its queue's. */
		if (flags & FJQ_QUEUE_HIGHPRI || !(flags & FJQ_QUEUE_RECLAIM))
			KUNIT_EXPECT_EQ(test, c->members[0].nice,
					flags & FJQ_QUEUE_HIGHPRI ? MIN_NICE : 0);
	}
}

/* Queue the members in order, from each CPU in turn, and every third as a job. */
static void queue_from_everywhere(struct fjq_queue *queue, struct crowd *c)
{
	for (int i = 0; i < c->count; i++) {
		if (i % 4 == 0)
			move_to_cpu(c->test, i / 4);
		if (i % 3)
			KUNIT_EXPECT_TRUE(c->test, fjq_queue_work(queue, work_of(c, i)));
		else
			KUNIT_EXPECT_EQ(c->test, fjq_queue_job(queue, &c->members[i].job), 0);
	}
}

static void max_active_counts_sleepers_over_all_cpus(struct kunit *test)
{
	static const int limits[] = { 1, 2, 7, ROUNDS(400) };
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);

	for (int i = 0; i < ARRAY_SIZE(limits); i++) {
		struct fjq_queue *queue = new_queue(test, pool, 0, limits[i]);
		struct crowd *c = new_crowd(test, limits[i] + 20, BLOCKS);

		queue_from_everywhere(queue, c);
		EXPECT_SOON(test, nr_started(c) >= limits[i]);
		linger();
		open_gate(c);
		fjq_queue_flush(queue);
		KUNIT_EXPECT_EQ(test, nr_finished(c), c->count);
		KUNIT_EXPECT_EQ(test, atomic_read(&c->active.most), limits[i]);
	}
}

static void the_default_max_active_is_a_few_hundred(struct kunit *test)
{
	struct fjq_queue *queue = new_queue(test, make_pool(test, .nr_workers = 2), 0, 0);
	struct crowd *c = new_crowd(test, 4 * LEAST_DEFAULT_ACTIVE, BLOCKS);

	/* They all come from one CPU, which must not get only its share of the limit. */
	move_to_cpu(test, 0);
	queue_crowd(queue, c);
	EXPECT_SOON(test, nr_started(c) >= LEAST_DEFAULT_ACTIVE);
	linger();
	KUNIT_EXPECT_LE(test, nr_started(c), 2 * LEAST_DEFAULT_ACTIVE);
	open_gate(c);
	fjq_queue_flush(queue);
	KUNIT_EXPECT_EQ(test, nr_finished(c), c->count);
}

static int nr_out_of_order(struct crowd *c)
{
	int count = 0;

	for (int i = 0; i < c->count; i++)
		count += c->members[i].rank != i + 1;
	return count;
}

static void an_ordered_queue_keeps_the_order_across_cpus(struct kunit *test)
{
	for (enum manner manner = RETURNS; manner <= NAPS; manner++) {
		struct fjq_queue *queue = new_queue(test, NULL, 0, 1);
		struct crowd *c = new_crowd(test, ROUNDS(1000), manner);

		queue_from_everywhere(queue, c);
		fjq_queue_flush(queue);
		KUNIT_EXPECT_EQ(test, nr_out_of_order(c), 0);
		KUNIT_EXPECT_EQ(test, atomic_read(&c->active.most), 1);
	}
}

/* With one thread, the order of starting can be seen. */
static void items_from_one_cpu_start_in_order(struct kunit *test)
{
	struct fjq_queue *queue = new_queue(test, make_pool(test, ALONE), 0, 0);
	struct crowd *ahead = occupy_queue(test, queue, 1, SLEEPS);
	struct crowd *c = new_crowd(test, 1000, RETURNS);

	move_to_cpu(test, 1);
	queue_crowd(queue, c);
	open_gate(ahead);
	fjq_queue_flush(queue);
	KUNIT_EXPECT_EQ(test, nr_out_of_order(c), 0);
}

static void a_job_on_a_full_pool_is_refused_without_a_wait(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, ALONE, .max_queued = 1, .when_full = FJQ_FULL_WAIT);
	struct fjq_queue *queue = new_queue(test, pool, 0, 0);
	struct crowd *ahead = occupy_queue(test, queue, 1, SLEEPS);
	struct crowd *c = new_crowd(test, 2, RETURNS);

	KUNIT_EXPECT_EQ(test, fjq_queue_job(queue, &c->members[0].job), 0);
	KUNIT_EXPECT_EQ(test, fjq_queue_job(queue, &c->members[1].job), -EAGAIN);
	/* Queuing an item never fails. */
	KUNIT_EXPECT_TRUE(test, fjq_queue_work(queue, work_of(c, 1)));
	open_gate(ahead);
	fjq_queue_flush(queue);
	KUNIT_EXPECT_EQ(test, nr_finished(c), 2);
}

static void a_job_in_progress_is_refused(struct kunit *test)
{
	struct crowd *c = new_crowd(test, 1, SLEEPS);
	struct fjq_job *job = &c->members[0].job;

	KUNIT_EXPECT_EQ(test, fjq_queue_job(NULL, job), 0);
	EXPECT_SOON(test, nr_started(c));
	KUNIT_EXPECT_EQ(test, fjq_queue_job(NULL, job), -EBUSY);
	open_gate(c);
	KUNIT_EXPECT_EQ(test, fjq_wait(job), 0);
	KUNIT_EXPECT_EQ(test, nr_finished(c), 1);
}

static void await_the_last(struct kunit *test, struct fjq_worker *w)
{
	struct crowd *c = test->priv;
	struct fjq_job *last = &c->members[c->count - 1].job;

	for (int i = 0; i < c->count - 1; i++)
		fjq_queue_work(c->home, work_of(c, i));
	KUNIT_EXPECT_EQ(test, fjq_queue_job(c->home, last), 0);
	KUNIT_EXPECT_EQ(test, fjq_wait(last), 0);
}

static void an_awaited_job_keeps_its_place_in_an_ordered_queue(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);
	struct crowd *c = new_crowd(test, 100, NAPS);

	c->home = new_queue(test, pool, 0, 1);
	test->priv = c;
	run_in_job(test, pool, await_the_last);
	fjq_queue_flush(c->home);
	KUNIT_EXPECT_EQ(test, nr_out_of_order(c), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&c->active.most), 1);
}

static int flush_errand(void *queue)
{
	fjq_queue_flush(queue);
	return 0;
}

/* There are more flushes at once than a workqueue has colours. */
static void a_flush_waits_for_earlier_items_of_its_queue_and_no_others(struct kunit *test)
{
	struct fjq_queue *queue = new_queue(test, NULL, 0, 0), *other = new_queue(test, NULL, 0, 0);
	struct crowd *foreign = occupy_queue(test, other, 1, BLOCKS), *earlier, *later;
	struct errand *flushes = fixture_array(test, 40, sizeof(*flushes));

	earlier = occupy_queue(test, queue, 3, BLOCKS);
	start_errand(test, &flushes[0], flush_errand, queue);
	KUNIT_EXPECT_TRUE(test, errand_sleeps(&flushes[0]));
	linger();
	later = occupy_queue(test, queue, 3, BLOCKS);
	for (int i = 1; i < 40; i++) {
		start_errand(test, &flushes[i], flush_errand, queue);
		KUNIT_EXPECT_TRUE(test, errand_sleeps(&flushes[i]));
	}

	open_gate(earlier);
	finish_errand(&flushes[0]);
	KUNIT_EXPECT_EQ(test, nr_finished(earlier), 3);
	linger();
	for (int i = 1; i < 40; i++)
		KUNIT_EXPECT_TRUE(test, errand_sleeps(&flushes[i]));
	open_gate(later);
	for (int i = 1; i < 40; i++)
		finish_errand(&flushes[i]);
	KUNIT_EXPECT_EQ(test, nr_finished(later), 3);
	KUNIT_EXPECT_EQ(test, nr_finished(foreign), 0);
	open_gate(foreign);
	fjq_queue_flush(other);
}

#define NR_FLUSHERS	101

/* Returns how many flushes returned before the member's run had ended. */
static int queue_and_flush(void *arg)
{
	struct member *m = arg;
	int early = 0;

	for (int round = 1; round <= ROUNDS(100); round++) {
		fjq_queue_work(m->crowd->home, &m->dwork.work);
		fjq_queue_flush(m->crowd->home);
		early += atomic_read(&m->runs) != round;
	}
	return early;
}

static void each_of_many_flushers_finds_its_item_finished(struct kunit *test)
{
	struct errand *flushers = fixture_array(test, NR_FLUSHERS, sizeof(*flushers));
	struct crowd *c = new_crowd(test, NR_FLUSHERS, RETURNS);

	c->home = new_queue(test, NULL, 0, 0);
	for (int i = 0; i < NR_FLUSHERS; i++)
		start_errand(test, &flushers[i], queue_and_flush, &c->members[i]);
	for (int i = 0; i < NR_FLUSHERS; i++)
		KUNIT_EXPECT_EQ(test, finish_errand(&flushers[i]), 0);
}

static int flush_pool_errand(void *pool)
{
	fjq_pool_flush(pool);
	return 0;
}

static unsigned long nr_sleeps(struct errand *flushers)
{
	unsigned long sum = 0;

	for (int i = 0; i < NR_FLUSHERS; i++) {
		/* The scheduler writes the count unmarked, and a stale one will do. */
		sum += flushers[i].thread ? data_race(flushers[i].thread->nvcsw) : 0;
	}
	return sum;
}

static void a_job_does_not_wake_the_flushers_that_wait_for_another(struct kunit *test)
{
	struct errand *flushers = fixture_array(test, NR_FLUSHERS, sizeof(*flushers));
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);
	struct crowd *ahead = new_crowd(test, 1, BLOCKS), *c = new_crowd(test, 1, RETURNS);
	unsigned long before;

	submit_crowd(pool, ahead);
	for (int i = 0; i < NR_FLUSHERS; i++) {
		start_errand(test, &flushers[i], flush_pool_errand, pool);
		KUNIT_EXPECT_TRUE(test, errand_sleeps(&flushers[i]));
	}
	before = nr_sleeps(flushers);
	for (int i = 0; i < 300; i++) {
		submit_crowd(pool, c);
		KUNIT_EXPECT_EQ(test, fjq_wait(&c->members[0].job), 0);
	}
	KUNIT_EXPECT_LT(test, nr_sleeps(flushers) - before, 300 * NR_FLUSHERS / 10);
	open_gate(ahead);
	for (int i = 0; i < NR_FLUSHERS; i++)
		finish_errand(&flushers[i]);
}

static void a_flush_ends_among_requeuers_and_a_drain_outlasts_them(struct kunit *test)
{
	struct crowd *c = new_crowd(test, 4, COMPUTES);

	c->home = new_queue(test, NULL, 0, 0);
	atomic_set(&c->requeues, INT_MAX);
	queue_crowd(c->home, c);
	fjq_queue_flush(c->home);
	KUNIT_EXPECT_GE(test, nr_finished(c), 4);
	atomic_set(&c->requeues, 80);
	fjq_queue_drain(c->home);
	KUNIT_EXPECT_EQ(test, atomic_read(&c->requeues), 0);
	KUNIT_EXPECT_EQ(test, nr_finished(c), nr_started(c));

	/* The queue is open again, and none of the items is pending. */
	queue_crowd(c->home, c);
	fjq_queue_flush(c->home);
}

static void destroying_a_queue_drains_it(struct kunit *test)
{
	for (int round = 0; round < ROUNDS(200); round++) {
		struct crowd *c = new_crowd(test, 4, round % 3);

		c->home = fjq_queue_create("kunit", NULL, round & 4 ? FJQ_QUEUE_RECLAIM : 0,
					   round % 2);
		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, c->home);
		atomic_set(&c->requeues, 8);
		queue_crowd(c->home, c);
		fjq_queue_destroy(c->home);
		KUNIT_EXPECT_EQ(test, nr_finished(c), 4 + 8);
		/* The items outlive the queue that they last ran on. */
		KUNIT_EXPECT_FALSE(test, fjq_flush_work(work_of(c, 0)));
		KUNIT_EXPECT_FALSE(test, fjq_cancel_work_sync(work_of(c, 1)));
		KUNIT_EXPECT_TRUE(test, fjq_queue_work(NULL, work_of(c, 2)));
		fjq_flush_work(work_of(c, 2));
	}
}

static void a_backlog_does_not_hold_up_another_queue(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, ALONE);
	struct fjq_queue *busy = new_queue(test, pool, 0, 0), *other = new_queue(test, pool, 0, 0);
	struct crowd *ahead = occupy_queue(test, busy, 1, SLEEPS);
	struct crowd *c = new_crowd(test, 1002, RETURNS);

	/* The other queue gets one item from the backlog's CPU, and one from the next. */
	move_to_cpu(test, 0);
	for (int i = 0; i <= 1000; i++)
		fjq_queue_work(i < 1000 ? busy : other, work_of(c, i));
	move_to_cpu(test, 1);
	fjq_queue_work(other, work_of(c, 1001));
	open_gate(ahead);
	fjq_queue_flush(other);
	fjq_queue_flush(busy);
	KUNIT_EXPECT_LT(test, c->members[1000].rank, 200);
	KUNIT_EXPECT_LT(test, c->members[1001].rank, 200);
}

/* Once @started of @count items are stuck on one queue, another queue's must still run. */
static void overtake(struct kunit *test, unsigned int max_active, enum manner manner, int count,
		     int started)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);
	struct fjq_queue *busy = new_queue(test, pool, 0, max_active);
	struct fjq_queue *other = new_queue(test, pool, 0, 0);
	struct crowd *stuck = new_crowd(test, count, manner), *c = new_crowd(test, 20, RETURNS);

	queue_crowd(busy, stuck);
	EXPECT_SOON(test, nr_started(stuck) >= min(started, count));
	linger();
	queue_crowd(other, c);
	EXPECT_SOON(test, nr_finished(c) == c->count);
	KUNIT_EXPECT_EQ(test, nr_finished(stuck), 0);
	open_gate(stuck);
	fjq_queue_flush(busy);
	fjq_queue_flush(other);
}

static void nor_do_a_hundred_endless_items(struct kunit *test)
{
	overtake(test, 0, POLLS, 100, 2);
}

static void nor_do_a_thousand_sleeping_items(struct kunit *test)
{
	overtake(test, 0, SLEEPS, 1000, ROUNDS(200));
}

static void nor_do_sleepers_that_have_taken_every_spare(struct kunit *test)
{
	overtake(test, FJQ_MAX_ACTIVE, BLOCKS, ROUNDS(1500), FJQ_DEFAULT_SPARES);
}

/* The queue is marked as a suspend would mark it, while two items wait for the one thread. */
static void a_freeze_lets_just_the_earlier_items_start(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, ALONE);
	struct fjq_queue *other = new_queue(test, pool, 0, 0), *queue = new_queue(test, pool, 0, 0);
	struct crowd *ahead = occupy_queue(test, other, 1, SLEEPS);
	struct crowd *early = new_crowd(test, 2, RETURNS), *late = new_crowd(test, 2, RETURNS);

	queue_crowd(queue, early);
	raw_spin_lock_irq(&pool->seats->lock);
	WRITE_ONCE(queue->frozen, true);
	fjq_lane_freeze(queue->lanes);
	raw_spin_unlock_irq(&pool->seats->lock);
	queue_crowd(queue, late);
	KUNIT_EXPECT_EQ(test, fjq_queue_job(queue, &late->members->job), 0);
	KUNIT_EXPECT_EQ(test, fjq_cancel_sync(&late->members->job), -ECANCELED);
	KUNIT_EXPECT_TRUE(test, fjq_cancel_work(work_of(late, 0)));
	KUNIT_EXPECT_TRUE(test, fjq_cancel_work(work_of(early, 0)));

	open_gate(ahead);
	EXPECT_SOON(test, nr_finished(early) == 1);
	linger();
	KUNIT_EXPECT_EQ(test, nr_started(late), 0);
	fjq_cancel_work_sync(work_of(early, 1));
	fjq_cancel_work_sync(work_of(late, 1));
	KUNIT_EXPECT_EQ(test, queue->lanes->nr_early, 0);
	fjq_queue_flush(other);
}

static struct kunit_case queue_cases[] = {
	KUNIT_CASE(a_bad_name_or_flag_is_refused),
	KUNIT_CASE(every_mix_of_flags_runs_items_at_its_priority),
	KUNIT_CASE(max_active_counts_sleepers_over_all_cpus),
	KUNIT_CASE(the_default_max_active_is_a_few_hundred),
	KUNIT_CASE(an_ordered_queue_keeps_the_order_across_cpus),
	KUNIT_CASE(items_from_one_cpu_start_in_order),
	KUNIT_CASE(a_job_on_a_full_pool_is_refused_without_a_wait),
	KUNIT_CASE(a_job_in_progress_is_refused),
	KUNIT_CASE(an_awaited_job_keeps_its_place_in_an_ordered_queue),
	KUNIT_CASE(a_flush_waits_for_earlier_items_of_its_queue_and_no_others),
	KUNIT_CASE(each_of_many_flushers_finds_its_item_finished),
	KUNIT_CASE(a_job_does_not_wake_the_flushers_that_wait_for_another),
	KUNIT_CASE(a_flush_ends_among_requeuers_and_a_drain_outlasts_them),
	KUNIT_CASE(destroying_a_queue_drains_it),
	KUNIT_CASE(a_backlog_does_not_hold_up_another_queue),
	KUNIT_CASE(nor_do_a_hundred_endless_items),
	KUNIT_CASE(nor_do_a_thousand_sleeping_items),
	KUNIT_CASE(nor_do_sleepers_that_have_taken_every_spare),
	KUNIT_CASE(a_freeze_lets_just_the_earlier_items_start),
	{ }
};

static struct kunit_suite queue_suite = {
	.name = "fjq-queue",
	.test_cases = queue_cases,
};

kunit_test_suite(queue_suite);
