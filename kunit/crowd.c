// SPDX-License-Identifier: GPL-2.0

#include <kunit/resource.h>
#include <linux/sched/task.h>

#include "crowd.h"

static void destroy_queue(struct kunit_resource *resource)
{
	fjq_queue_destroy(resource->data);
}

/*
 * It lasts as long as the test.  KUnit frees the newest resource first, so a test must itself
 * wait for the items that it made after their queue.
 */
struct fjq_queue *new_queue(struct kunit *test, struct fjq_pool *pool, unsigned int flags,
			    unsigned int max_active)
{
	struct fjq_queue *queue = fjq_queue_create("kunit", pool, flags, max_active);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, queue);
	KUNIT_ASSERT_NOT_NULL(test,
			      kunit_alloc_resource(test, NULL, destroy_queue, GFP_KERNEL, queue));
	return queue;
}

void gauge_enter(struct gauge *gauge)
{
	int now = atomic_inc_return(&gauge->now), most = atomic_read(&gauge->most);

	while (now > most && !atomic_try_cmpxchg(&gauge->most, &most, now))
		;
}

static void sleep_at_gate(struct crowd *crowd)
{
	KUNIT_EXPECT_NE_MSG(crowd->test, wait_for_completion_timeout(&crowd->gate, 2 * PATIENCE), 0,
			    "the gate never opened");
}

static void poll_at_gate(struct fjq_worker *w, struct crowd *crowd)
{
	unsigned long switches = current->nvcsw;
	bool opened = spin_until(fjq_poll(w) || READ_ONCE(crowd->open));

	atomic_add(current->nvcsw - switches, &crowd->parked);
	KUNIT_EXPECT_TRUE_MSG(crowd->test, opened, "the gate never opened");
}

static void member_run(struct fjq_worker *w, struct member *m)
{
	struct crowd *crowd = m->crowd;

	KUNIT_EXPECT_EQ_MSG(crowd->test, atomic_inc_return(&m->inside), 1, "it runs beside itself");
	gauge_enter(&crowd->active);
	m->started_at = jiffies;
	m->nice = task_nice(current);
	m->rank = atomic_inc_return(&crowd->started);
	if (atomic_dec_if_positive(&crowd->requeues) >= 0)
		fjq_queue_work(crowd->home, &m->dwork.work);

	switch (crowd->manner) {
	case RETURNS:
		break;
	case COMPUTES:
		udelay(100);
		break;
	case NAPS:
		usleep_range(100, 200);
		break;
	case SLEEPS:
		sleep_at_gate(crowd);
		break;
	case BLOCKS:
		fjq_block_begin(w);
		sleep_at_gate(crowd);
		fjq_block_end(w);
		break;
	case POLLS:
		poll_at_gate(w, crowd);
		break;
	}

	gauge_leave(&crowd->active);
	atomic_dec(&m->inside);
	atomic_inc_return_release(&m->runs);
	/* Pairs with the acquire in nr_finished(). */
	atomic_inc_return_release(&crowd->finished);
}

static void member_work(struct fjq_worker *w, struct fjq_work *work)
{
	member_run(w, container_of(fjq_to_delayed_work(work), struct member, dwork));
}

static int member_task(struct fjq_worker *w, struct fjq_task *task)
{
	member_run(w, container_of(task, struct member, task));
	return 0;
}

struct crowd *new_crowd(struct kunit *test, int count, enum manner manner)
{
	struct crowd *crowd = fixture_array(test, 1, struct_size(crowd, members, count));

	crowd->test = test;
	crowd->manner = manner;
	crowd->count = count;
	init_completion(&crowd->gate);
	for (struct member *m = crowd->members; count--; m++) {
		m->crowd = crowd;
		fjq_init_delayed_work(&m->dwork, member_work);
		fjq_task_init(&m->task, member_task);
		fjq_job_init(&m->job, &m->task, NULL);
	}
	return crowd;
}

void queue_crowd(struct fjq_queue *queue, struct crowd *crowd)
{
	for (int i = 0; i < crowd->count; i++)
		KUNIT_EXPECT_TRUE(crowd->test, fjq_queue_work(queue, work_of(crowd, i)));
}

void submit_crowd(struct fjq_pool *pool, struct crowd *crowd)
{
	for (int i = 0; i < crowd->count; i++)
		KUNIT_EXPECT_EQ(crowd->test, fjq_submit(pool, &crowd->members[i].job), 0);
}

/* Returns when all of a new crowd have started on @queue. */
struct crowd *occupy_queue(struct kunit *test, struct fjq_queue *queue, int count,
			   enum manner manner)
{
	struct crowd *crowd = new_crowd(test, count, manner);

	queue_crowd(queue, crowd);
	EXPECT_SOON(test, nr_started(crowd) == count);
	return crowd;
}

void open_gate(struct crowd *crowd)
{
	WRITE_ONCE(crowd->open, true);
	complete_all(&crowd->gate);
}

/* Pin the current thread, which must be the test's or an errand's.  @nth wraps around. */
void move_to_cpu(struct kunit *test, unsigned int nth)
{
	int cpu = cpumask_nth(nth % num_online_cpus(), cpu_online_mask);

	KUNIT_EXPECT_EQ(test, set_cpus_allowed_ptr(current, cpumask_of(cpu)), 0);
}

static int errand_main(void *arg)
{
	struct errand *errand = arg;

	WRITE_ONCE(errand->begun, true);
	errand->result = errand->fn(errand->arg);
	complete_all(&errand->done);
	return 0;
}

/* Every errand needs finish_errand(), even one that got no thread. */
void start_errand(struct kunit *test, struct errand *errand, int (*fn)(void *arg), void *arg)
{
	struct task_struct *thread = kthread_create(errand_main, errand, "fjq-errand");

	*errand = (struct errand) { .fn = fn, .arg = arg };
	init_completion(&errand->done);
	if (IS_ERR(thread)) {
		KUNIT_FAIL(test, "no thread for an errand: %pe", thread);
		errand->result = PTR_ERR(thread);
		complete_all(&errand->done);
		return;
	}
	errand->thread = get_task_struct(thread);
	wake_up_process(thread);
}

/* Wait until the call is asleep or over.  Returns true if it is asleep. */
bool errand_sleeps(struct errand *errand)
{
	return eventually(completion_done(&errand->done) ||
			  (READ_ONCE(errand->begun) && !task_is_running(errand->thread))) &&
	       !completion_done(&errand->done);
}

/* Returns what the call did. */
int finish_errand(struct errand *errand)
{
	wait_for_completion(&errand->done);
	if (errand->thread) {
		/* The thread must be out of this module's code before that is unloaded. */
		kthread_stop(errand->thread);
		put_task_struct(errand->thread);
	}
	return errand->result;
}
