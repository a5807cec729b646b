// SPDX-License-Identifier: GPL-2.0
/*
 * Progress when no thread can be had.  Each test has a pool without spares, whose workers are
 * all asleep in other jobs until the test ends.
 */

#include <linux/sched/mm.h>

#include "crowd.h"

#define NR_WORKERS	2
#define NR_LAYERS	4

struct famine {
	struct fjq_pool *pool;
	struct crowd *sleepers;
};

static struct famine begin_famine(struct kunit *test)
{
	struct famine f = { .pool = make_pool(test, .nr_workers = NR_WORKERS, NO_SPARES) };

	f.sleepers = new_crowd(test, NR_WORKERS, SLEEPS);
	submit_crowd(f.pool, f.sleepers);
	EXPECT_SOON(test, nr_started(f.sleepers) == NR_WORKERS);
	return f;
}

/* Whatever the test saw finish must have done so without the workers. */
static void end_famine(struct kunit *test, struct famine f)
{
	KUNIT_EXPECT_EQ(test, nr_finished(f.sleepers), 0);
	KUNIT_EXPECT_EQ(test, nr_spares(f.pool), 0);
	open_gate(f.sleepers);
	fjq_pool_flush(f.pool);
}

static void a_reclaim_queue_runs_while_an_ordinary_one_cannot(struct kunit *test)
{
	struct famine f = begin_famine(test);
	struct fjq_queue *ordinary = new_queue(test, f.pool, 0, 0);
	struct crowd *stuck = new_crowd(test, 1, RETURNS);

	queue_crowd(ordinary, stuck);
	for (int max_active = 0; max_active < 3; max_active++) {
		struct crowd *c = new_crowd(test, ROUNDS(1000), NAPS);

		c->home = new_queue(test, f.pool, FJQ_QUEUE_RECLAIM, max_active);
		atomic_set(&c->requeues, 8);
		move_to_cpu(test, max_active);
		queue_crowd(c->home, c);
		fjq_queue_drain(c->home);
		KUNIT_EXPECT_EQ(test, nr_finished(c), c->count + 8);
		if (max_active)
			KUNIT_EXPECT_LE(test, atomic_read(&c->active.most), max_active);
	}
	KUNIT_EXPECT_EQ(test, nr_started(stuck), 0);
	end_famine(test, f);
	fjq_queue_flush(ordinary);
}

/* Nobody waits for these, so it is not a waiter that finds them stuck. */
static void items_run_unasked_and_after_a_delay(struct kunit *test)
{
	struct famine f = begin_famine(test);
	struct fjq_queue *queue = new_queue(test, f.pool, FJQ_QUEUE_RECLAIM, 0);
	struct crowd *c = new_crowd(test, 3, RETURNS);

	for (int i = 0; i < c->count; i++) {
		fjq_queue_delayed_work(queue, &c->members[i].dwork, i);
		EXPECT_SOON(test, nr_finished(c) == i + 1);
		linger();
	}
	end_famine(test, f);
	fjq_queue_flush(queue);
}

/* The items are queued while the workers still compute, and these then fall asleep for good. */
static void compute_then_sleep(struct fjq_worker *w, struct fjq_work *work)
{
	struct crowd *c = container_of(work, struct member, dwork.work)->crowd;

	atomic_inc(&c->started);
	KUNIT_EXPECT_TRUE(c->test, spin_until(READ_ONCE(c->open)));
	KUNIT_EXPECT_NE(c->test, wait_for_completion_timeout(&c->gate, 2 * PATIENCE), 0);
}

static void items_run_if_the_famine_begins_after_they_were_queued(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = NR_WORKERS, NO_SPARES);
	struct fjq_queue *ordinary = new_queue(test, pool, 0, 0);
	struct fjq_queue *queue = new_queue(test, pool, FJQ_QUEUE_RECLAIM, 0);
	struct crowd *ahead = new_crowd(test, NR_WORKERS, RETURNS), *c = new_crowd(test, 20, NAPS);

	for (int i = 0; i < NR_WORKERS; i++)
		fjq_init_work(work_of(ahead, i), compute_then_sleep);
	queue_crowd(ordinary, ahead);
	EXPECT_SOON(test, nr_started(ahead) == NR_WORKERS);
	queue_crowd(queue, c);
	WRITE_ONCE(ahead->open, true);
	EXPECT_SOON(test, nr_finished(c) == c->count);
	open_gate(ahead);
	fjq_queue_flush(ordinary);
	fjq_queue_flush(queue);
}

static void a_shrinker_may_wait_for_an_item_and_for_a_job(struct kunit *test)
{
	struct famine f = begin_famine(test);
	struct fjq_queue *queue = new_queue(test, f.pool, FJQ_QUEUE_RECLAIM, 0);
	struct crowd *c = new_crowd(test, 2, RETURNS);
	unsigned int saved = memalloc_noreclaim_save();
	int status;

	fjq_queue_work(queue, work_of(c, 0));
	fjq_flush_work(work_of(c, 0));
	status = fjq_queue_job(queue, &c->members[1].job) ?: fjq_wait(&c->members[1].job);
	memalloc_noreclaim_restore(saved);
	KUNIT_EXPECT_EQ(test, status, 0);
	KUNIT_EXPECT_EQ(test, nr_finished(c), 2);
	end_famine(test, f);
}

static void a_reclaim_queue_that_is_stuck_does_not_stop_another(struct kunit *test)
{
	struct famine f = begin_famine(test);
	struct fjq_queue *first = new_queue(test, f.pool, FJQ_QUEUE_RECLAIM, 0);
	struct fjq_queue *second = new_queue(test, f.pool, FJQ_QUEUE_RECLAIM, 0);
	struct crowd *stuck = occupy_queue(test, first, 1, SLEEPS);
	struct crowd *c = new_crowd(test, 5, RETURNS);

	queue_crowd(second, c);
	EXPECT_SOON(test, nr_finished(c) == c->count);
	open_gate(stuck);
	end_famine(test, f);
	fjq_queue_flush(first);
	fjq_queue_flush(second);
}

/* One of a stack of devices: its item runs a loop and a tree, and waits for the layer below. */
struct layer {
	struct fjq_work work;
	struct fjq_queue *queue;
	struct layer *below;
	atomic_t total;
	struct fib fib;
	int status;
};

static int layer_body(struct fjq_worker *w, u64 start, u64 end, void *total)
{
	atomic_add(end - start, total);
	return 0;
}

static void layer_run(struct fjq_worker *w, struct fjq_work *work)
{
	struct layer *l = container_of(work, struct layer, work);

	l->fib.n = 8;
	fjq_task_init(&l->fib.task, fib_run);
	l->status = fjq_for(fjq_pool_of(w), 0, 1000, 1, layer_body, &l->total) ?:
		    fjq_call(w, &l->fib.task);
	if (l->below) {
		fjq_queue_work(l->below->queue, &l->below->work);
		fjq_queue_flush(l->below->queue);
	}
}

static void run_layers(struct kunit *test, int count)
{
	struct famine f = begin_famine(test);
	struct layer *l = fixture_array(test, count, sizeof(*l));

	for (int i = 0; i < count; i++) {
		l[i].queue = new_queue(test, f.pool, FJQ_QUEUE_RECLAIM, i % 2);
		l[i].below = i + 1 < count ? &l[i + 1] : NULL;
		fjq_init_work(&l[i].work, layer_run);
	}
	for (int round = 0; round < 3; round++) {
		fjq_queue_work(l->queue, &l->work);
		fjq_queue_flush(l->queue);
	}
	for (int i = 0; i < count; i++) {
		KUNIT_EXPECT_EQ(test, l[i].status, 0);
		KUNIT_EXPECT_EQ(test, atomic_read(&l[i].total), 3 * 1000);
		KUNIT_EXPECT_EQ(test, l[i].fib.result, 21);
	}
	end_famine(test, f);
}

static void an_item_may_loop_and_fork(struct kunit *test)
{
	run_layers(test, 1);
}

static void reclaim_queues_may_be_stacked(struct kunit *test)
{
	run_layers(test, NR_LAYERS);
}

static int is_for_reclaim(struct fjq_worker *w, struct fjq_task *task)
{
	return fjq_thread_of(w)->scope->for_reclaim ? 0 : -ENOMEM;
}

static void invoke_in_callback(struct fjq_job *job, int status)
{
	struct member *m = container_of(job, struct member, job);

	KUNIT_EXPECT_EQ(m->crowd->test, status, 0);
	KUNIT_EXPECT_EQ(m->crowd->test, fjq_invoke(NULL, &m->task), 0);
	atomic_inc(&m->runs);
}

/* The algorithms go by that flag, and then do not wait for memory. */
static void a_jobs_callback_is_for_reclaim_as_its_root_is(struct kunit *test)
{
	struct fjq_queue *queue = new_queue(test, NULL, FJQ_QUEUE_RECLAIM, 0);
	struct member *m = new_crowd(test, 1, RETURNS)->members;

	fjq_task_init(&m->task, is_for_reclaim);
	fjq_job_init(&m->job, &m->task, invoke_in_callback);
	KUNIT_ASSERT_EQ(test, fjq_queue_job(queue, &m->job), 0);
	fjq_queue_flush(queue);
	KUNIT_EXPECT_EQ(test, atomic_read(&m->runs), 1);
}

static int invoke_fib(void *pool)
{
	struct fib fib = { .n = 8 };

	fjq_task_init(&fib.task, fib_run);
	return fjq_invoke(pool, &fib.task) ?: fib.result;
}

static int deep_caller_main(void *pool)
{
	return call_with_little_stack(invoke_fib, pool);
}

static void several_deep_callers_invoke_at_once(struct kunit *test)
{
	struct errand *callers = fixture_array(test, 8, sizeof(*callers));
	struct famine f = begin_famine(test);

	for (int i = 0; i < 8; i++)
		start_errand(test, &callers[i], deep_caller_main, f.pool);
	for (int i = 0; i < 8; i++)
		KUNIT_EXPECT_EQ(test, finish_errand(&callers[i]), 21);
	end_famine(test, f);
}

static struct kunit_case reclaim_cases[] = {
	KUNIT_CASE(a_reclaim_queue_runs_while_an_ordinary_one_cannot),
	KUNIT_CASE(items_run_unasked_and_after_a_delay),
	KUNIT_CASE(items_run_if_the_famine_begins_after_they_were_queued),
	KUNIT_CASE(a_shrinker_may_wait_for_an_item_and_for_a_job),
	KUNIT_CASE(a_reclaim_queue_that_is_stuck_does_not_stop_another),
	KUNIT_CASE(an_item_may_loop_and_fork),
	KUNIT_CASE(reclaim_queues_may_be_stacked),
	KUNIT_CASE(a_jobs_callback_is_for_reclaim_as_its_root_is),
	KUNIT_CASE(several_deep_callers_invoke_at_once),
	{ }
};

static struct kunit_suite reclaim_suite = {
	.name = "fjq-reclaim",
	.test_cases = reclaim_cases,
};

kunit_test_suite(reclaim_suite);
