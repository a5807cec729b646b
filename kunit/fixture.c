// SPDX-License-Identifier: GPL-2.0

#include <kunit/resource.h>
#include <linux/module.h>
#include <linux/sched/isolation.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "fixture.h"

static void *keep(struct kunit *test, void *data, kunit_resource_free_t free)
{
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, data);
	KUNIT_ASSERT_NOT_NULL(test, kunit_alloc_resource(test, NULL, free, GFP_KERNEL, data));
	return data;
}

static void free_pool(struct kunit_resource *resource)
{
	fjq_pool_destroy(resource->data);
}

struct fjq_pool *fixture_pool(struct kunit *test, const struct fjq_pool_attrs *attrs)
{
	return keep(test, fjq_pool_create("kunit", attrs), free_pool);
}

static void free_array(struct kunit_resource *resource)
{
	kvfree(resource->data);
}

/* Zeroed, and of any size. */
void *fixture_array(struct kunit *test, size_t count, size_t size)
{
	return keep(test, kvcalloc(count, size, GFP_KERNEL), free_array);
}

struct test_task {
	struct fjq_task task;
	struct kunit *test;
	void (*body)(struct kunit *test, struct fjq_worker *w);
};

static int test_task_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct test_task *t = container_of(task, struct test_task, task);

	t->body(t->test, w);
	return -EALREADY;
}

void run_in_job(struct kunit *test, struct fjq_pool *pool,
		void (*body)(struct kunit *test, struct fjq_worker *w))
{
	struct test_task t = { .test = test, .body = body };
	struct fjq_job job;

	fjq_task_init(&t.task, test_task_run);
	fjq_job_init(&job, &t.task, NULL);
	KUNIT_ASSERT_EQ(test, fjq_submit(pool, &job), 0);
	KUNIT_EXPECT_EQ(test, fjq_wait(&job), -EALREADY);
}

struct victim {
	int (*fn)(struct probe *p);
	struct probe *p;
	struct completion ready;
};

static int victim_main(void *arg)
{
	struct victim *v = arg;

	allow_signal(SIGKILL);
	complete(&v->ready);
	return v->fn(v->p);
}

/* Call @fn on a thread that gets SIGKILL once @p has started. */
int run_and_kill(struct kunit *test, int (*fn)(struct probe *p), struct probe *p)
{
	struct victim v = { .fn = fn, .p = p };
	struct task_struct *thread;
	int status;

	init_completion(&v.ready);
	thread = kthread_create(victim_main, &v, "fjq-victim");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, thread);
	wake_up_process(get_task_struct(thread));
	wait_for_completion(&v.ready);
	EXPECT_SOON(test, runs(p));
	send_sig(SIGKILL, thread, 1);
	status = kthread_stop(thread);
	put_task_struct(thread);
	return status;
}

/*
 * Callers go on in parties of @party, each once all of it has come.  So they return 0 only
 * if that many ran at once, and otherwise -ETIMEDOUT.
 */
int meet(atomic_t *arrived, int party)
{
	int rank = atomic_inc_return(arrived), full = roundup(rank, party);

	if (rank == full)
		wake_up_var(arrived);
	return wait_var_event_timeout(arrived, atomic_read(arrived) >= full, PATIENCE) ?
	       0 : -ETIMEDOUT;
}

bool isolated_at_boot(int cpu)
{
	bool isolated;

	rcu_read_lock();
	isolated = !housekeeping_cpu(cpu, HK_TYPE_DOMAIN) || !housekeeping_cpu(cpu, HK_TYPE_WQ);
	rcu_read_unlock();
	return isolated;
}

/* While its count is not zero, nobody starts the timer. */
void stop_the_tick(struct fjq_pool *pool)
{
	do {
		hrtimer_cancel(&pool->ticks->timer);
		atomic_set(&pool->ticks->left, 1);
		/* Whoever found it zero is starting the timer, with preemption off. */
		synchronize_rcu();
	} while (hrtimer_active(&pool->ticks->timer) || !atomic_read(&pool->ticks->left));
}

void restart_the_tick(struct fjq_pool *pool)
{
	atomic_set(&pool->ticks->left, 0);
}

/* Call @fn with less stack than a task must start with. */
noinline int call_with_little_stack(int (*fn)(void *arg), void *arg)
{
	char frame[256];
	int result;

	barrier_data(frame);
	result = fjq_stack_free() < FJQ_STACK_RESERVE ? fn(arg) : call_with_little_stack(fn, arg);
	barrier_data(frame);
	return result;
}

static int probe_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct probe *p = container_of(task, struct probe, task);
	int status = p->status;

	p->thread = current;
	p->flags = current->flags;
	p->cpu = raw_smp_processor_id();
	p->nice = task_nice(current);
	if (p->child)
		fjq_fork(w, &p->child->task);
	/* Pairs with the acquire in runs(). */
	atomic_inc_return_release(&p->runs);
	EXPECT_SOON(p->test, !READ_ONCE(p->held) || (p->polls && fjq_cancelled(w)));
	if (p->polls && fjq_cancelled(w))
		status = -ECANCELED;
	if (p->late_child) {
		fjq_fork(w, &p->late_child->task);
		EXPECT_SOON(p->test, runs(p->late_child));
		status = fjq_join(w, &p->late_child->task) ?: status;
	}
	return p->child ? fjq_join(w, &p->child->task) ?: status : status;
}

struct probe *make_probes(struct kunit *test, size_t count)
{
	struct probe *p = fixture_array(test, count, sizeof(*p));

	for (size_t i = 0; i < count; i++) {
		p[i].test = test;
		fjq_task_init(&p[i].task, probe_run);
		fjq_job_init(&p[i].job, &p[i].task, NULL);
	}
	return p;
}

int probe_submit(struct fjq_pool *pool, struct probe *p)
{
	return fjq_submit(pool, &p->job);
}

/* Keep a thread of @pool busy until probe_finish() or a cancellation. */
void probe_occupy(struct fjq_pool *pool, struct probe *p)
{
	p->held = true;
	p->polls = true;
	KUNIT_EXPECT_EQ(p->test, probe_submit(pool, p), 0);
	EXPECT_SOON(p->test, runs(p));
}

int probe_finish(struct probe *p)
{
	let_go(p);
	return fjq_wait(&p->job);
}

/* Lets a probe go when joins have slept that often. */
struct releaser {
	struct work_struct work;
	struct fjq_pool *pool;
	struct probe *probe;
	unsigned long sleeps;
};

static void releaser_work(struct work_struct *work)
{
	struct releaser *r = container_of(work, struct releaser, work);

	EXPECT_SOON(r->probe->test, fjq_pool_stat(r->pool, FJQ_STAT_JOIN_SLEEP) >= r->sleeps);
	let_go(r->probe);
}

/*
 * Join @joined, and let @held go when that sleeps.  A join's first sleep has a
 * timeout, so only its second depends on being woken.
 */
int join_and_sleep(struct fjq_worker *w, struct fjq_task *joined, struct probe *held)
{
	struct releaser r = { .pool = fjq_pool_of(w), .probe = held };
	int status;

	r.sleeps = counted(w, JOIN_SLEEP) + 2;
	INIT_WORK_ONSTACK(&r.work, releaser_work);
	queue_work(system_long_wq, &r.work);
	status = fjq_join(w, joined);
	flush_work(&r.work);
	destroy_work_on_stack(&r.work);
	return status;
}

int fib_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct fib *f = container_of(task, struct fib, task);
	struct fib a = { .n = f->n - 1 }, b = { .n = f->n - 2 };
	int err;

	f->result = f->n;
	if (f->n < 2)
		return 0;
	fjq_task_init(&a.task, fib_run);
	fjq_task_init(&b.task, fib_run);
	fjq_fork(w, &a.task);
	err = fjq_call(w, &b.task);
	err = fjq_join(w, &a.task) ?: err;
	f->result = a.result + b.result;
	return err;
}

/* Join @task from so far down the stack that under @room bytes are left above its floor. */
noinline int join_from_below(struct fjq_worker *w, struct fjq_task *task, unsigned long room)
{
	char frame[128];
	int status;

	barrier_data(frame);
	if (fjq_stack_pointer() < fjq_thread_of(w)->stack_floor + room)
		status = fjq_join(w, task);
	else
		status = join_from_below(w, task, room);
	barrier_data(frame);
	return status;
}

MODULE_DESCRIPTION("KUnit tests of fjq");
MODULE_LICENSE("GPL");
