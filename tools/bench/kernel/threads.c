// SPDX-License-Identifier: GPL-2.0
/* Who gets a thread: backlogs, nested waits, sleepers and a CPU that is taken away. */

#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/slab.h>

#include "bench.h"

#define BACKLOG		100
#define BACKLOG_MS	50
#define NESTED		10000
#define NAPS		2000
#define NAP_US		500

/* Something to do, as a job in @pool or, if that is NULL, on the unbound workqueue. */
struct item {
	struct fjq_task task;
	struct fjq_job job;
	struct work_struct work;
	struct fjq_pool *pool;
	int (*fn)(struct fjq_worker *w, struct item *item);
	long arg;
	u64 started_ns;
	u64 ended_ns;
};

static int item_run(struct fjq_worker *w, struct item *item)
{
	int err;

	WRITE_ONCE(item->started_ns, ktime_get_ns());
	err = item->fn ? item->fn(w, item) : 0;
	item->ended_ns = ktime_get_ns();
	return err;
}

static int item_task(struct fjq_worker *w, struct fjq_task *task)
{
	return item_run(w, container_of(task, struct item, task));
}

static void item_work(struct work_struct *work)
{
	item_run(NULL, container_of(work, struct item, work));
}

static void item_start(struct item *item, struct fjq_pool *pool,
		       int (*fn)(struct fjq_worker *w, struct item *item), long arg)
{
	*item = (struct item) { .pool = pool, .fn = fn, .arg = arg };
	fjq_task_init(&item->task, item_task);
	fjq_job_init(&item->job, &item->task, NULL);
	INIT_WORK(&item->work, item_work);
	if (pool)
		WARN_ON(fjq_submit(pool, &item->job));
	else
		queue_work(queues[UNBOUND], &item->work);
}

static int item_wait(struct item *item)
{
	if (item->pool)
		return fjq_wait(&item->job);
	flush_work(&item->work);
	return 0;
}

static struct item *items_start(int count, struct fjq_pool *pool,
				int (*fn)(struct fjq_worker *w, struct item *item), long arg)
{
	struct item *items = kvcalloc(count, sizeof(*items), GFP_KERNEL | __GFP_NOFAIL);

	for (int i = 0; i < count; i++)
		item_start(&items[i], pool, fn, arg);
	return items;
}

/* Returns when the first of them ended. */
static u64 items_finish(struct item *items, int count)
{
	u64 first = U64_MAX;

	for (int i = 0; i < count; i++) {
		WARN_ON_ONCE(item_wait(&items[i]));
		first = min(first, items[i].ended_ns);
	}
	kvfree(items);
	return first;
}

static const char *name_of(const struct fjq_pool *pool)
{
	return pool ? "fjq" : "unbound";
}

static struct fjq_pool *fresh_pool(const struct fjq_pool_attrs *attrs)
{
	struct fjq_pool *pool = fjq_pool_create("fresh", attrs);

	return WARN_ON(IS_ERR(pool)) ? NULL : pool;
}

static bool stop;

/* Compute for @arg milliseconds, or until told to stop, and poll after each. */
static int hog(struct fjq_worker *w, struct item *item)
{
	for (long ms = 0; ms < item->arg && !READ_ONCE(stop); ms++) {
		if (burn_us(USEC_PER_MSEC))
			return -EDOM;
		if (w)
			fjq_poll(w);
		else
			cond_resched();
	}
	return 0;
}

static int bystander_main(void *unused)
{
	while (!kthread_should_stop()) {
		burn_us(100);
		cond_resched();
	}
	return 0;
}

static void time_backlog(struct seq_file *m, const char *who, struct fjq_pool *pool)
{
	struct task_struct *bystander;
	u64 start = ktime_get_ns();

	report(m, who, "first", items_finish(items_start(BACKLOG, pool, hog, BACKLOG_MS), BACKLOG) -
	       start, 1);
	report(m, who, "ns", ktime_get_ns() - start, 1);

	bystander = kthread_run(bystander_main, NULL, "fjq-bystander");
	if (WARN_ON(IS_ERR(bystander)))
		return;
	start = ktime_get_ns();
	items_finish(items_start(BACKLOG, pool, hog, BACKLOG_MS), BACKLOG);
	report(m, who, "percent", 100 * bystander->se.sum_exec_runtime, ktime_get_ns() - start);
	kthread_stop(bystander);
}

void bench_backlog(struct seq_file *m, long unused)
{
	for (int spares = 0; spares < 2; spares++) {
		struct fjq_pool_attrs attrs = { .max_spares = spares ? 0 : FJQ_NO_SPARES };
		struct fjq_pool *pool = fresh_pool(&attrs);

		time_backlog(m, spares ? "fjq" : "no-spares", pool);
		fjq_pool_destroy(pool);
	}
	time_backlog(m, "unbound", NULL);
}

static int nap_body(struct fjq_worker *w, u64 start, u64 end, void *arg)
{
	if (READ_ONCE(stop))
		return -ECANCELED;
	fjq_block_begin(w);
	msleep(20);
	fjq_block_end(w);
	return 0;
}

static int blocking_loop(struct fjq_worker *w, struct item *item)
{
	fjq_for(item->pool, 0, U64_MAX, 1, nap_body, NULL);
	return 0;
}

static int spin_body(struct fjq_worker *w, u64 start, u64 end, void *arg)
{
	return burn_us(100 * (end - start));
}

/* From submitting an empty job to its start, behind @count endless ones, or a loop that blocks. */
void bench_behind(struct seq_file *m, long count)
{
	for (int is_fjq = !count; is_fjq < 2; is_fjq++) {
		struct fjq_pool *pool = is_fjq ? fresh_pool(NULL) : NULL;
		int ahead = count < 0 ? num_online_cpus() : count ?: 1;
		struct item *endless, *empty;
		u64 start;

		WRITE_ONCE(stop, false);
		endless = items_start(ahead, pool, count ? hog : blocking_loop, LONG_MAX);
		if (count <= 0)
			msleep(count ? 20 : 300);
		start = ktime_get_ns();
		empty = items_start(1, pool, NULL, 0);
		report(m, name_of(pool), "ns", items_finish(empty, 1) - start, 1);
		if (pool && count > 0) {
			start = ktime_get_ns();
			WARN_ON(fjq_for(pool, 0, 500, 1, spin_body, NULL));
			report(m, "loop", "ns", ktime_get_ns() - start, 1);
		}
		WRITE_ONCE(stop, true);
		items_finish(endless, ahead);
		fjq_pool_destroy(pool);
	}
	WRITE_ONCE(stop, false);
}

/* @arg is the wait's limit, or 0. */
static int submit_and_wait(struct fjq_worker *w, struct item *item)
{
	struct item *inner = items_start(1, item->pool, NULL, 0);
	int status;

	WARN_ON_ONCE(item->arg && fjq_wait_timeout(&inner->job, item->arg, &status));
	items_finish(inner, 1);
	return 0;
}

/* A workqueue deadlocks here once its items outnumber WQ_MAX_ACTIVE, so it gets fewer. */
void bench_nested(struct seq_file *m, long unused)
{
	static const char * const names[] = { "all", "all-timed", "one", "one-timed" };
	struct stopwatch watch;

	for (int i = 0; i < ARRAY_SIZE(names); i++) {
		watch = stopwatch_start();
		items_finish(items_start(NESTED, pools[i < 2 ? ALL : ONE], submit_and_wait,
					 i % 2 * HZ), NESTED);
		report_time(m, names[i], watch, NESTED);
	}
	watch = stopwatch_start();
	items_finish(items_start(200, NULL, submit_and_wait, 0), 200);
	report_time(m, "unbound", watch, 200);
}

static int nap(struct fjq_worker *w, struct item *item)
{
	usleep_range(NAP_US, NAP_US + 10);
	return 0;
}

/* A binary tree with @count nodes, each of which sleeps. */
FJQ_TASK(int, nap_tree, int, count, bool, marked)
{
	FJQ_FUTURE(nap_tree) left;

	if (!count--)
		return 0;
	if (marked)
		fjq_block_begin(w);
	nap(w, NULL);
	if (marked)
		fjq_block_end(w);
	FJQ_FORK(w, nap_tree, &left, count / 2, marked);
	count = FJQ_CALL(w, nap_tree, count - count / 2, marked);
	return FJQ_JOIN(w, nap_tree, &left) + count + 1;
}

static long nap_root(struct fjq_worker *w, void *marked)
{
	return nap_tree(w, NAPS, marked);
}

/* Each in a new pool, so that every spare has to be made. */
void bench_naps(struct seq_file *m, long unused)
{
	static const char * const names[] = { "unmarked", "marked", "jobs", "unbound" };

	for (long i = 0; i < ARRAY_SIZE(names); i++) {
		struct fjq_pool *pool = i < 3 ? fresh_pool(NULL) : NULL;
		struct stopwatch watch = stopwatch_start();

		if (i < 2)
			WARN_ON(run_as_job(pool, nap_root, (void *)i) != NAPS);
		else
			items_finish(items_start(NAPS, pool, nap, 0), NAPS);
		report_time(m, names[i], watch, 1);
		fjq_pool_destroy(pool);
	}
}

static int bully_main(void *unused)
{
	u64 end;

	usleep_range(10000, 10100);
	for (end = ktime_get_ns() + 400 * NSEC_PER_MSEC; ktime_get_ns() < end;)
		cond_resched();
	while (!kthread_should_stop())
		msleep(20);
	return 0;
}

static int half_the_loop(struct fjq_worker *w, struct item *item)
{
	for (atomic_t *left = (void *)item->arg; atomic_dec_return(left) >= 0; cond_resched())
		burn_us(100);
	return 0;
}

/* A loop of 50 ms on CPU 0.  After 10 ms a SCHED_FIFO thread takes CPU 1 for 400 ms. */
static long time_bullied(void *m)
{
	static const char * const names[] = { "serial", "fjq", "unbound" };

	for (int i = 0; i < ARRAY_SIZE(names); i++) {
		struct task_struct *bully = kthread_create(bully_main, NULL, "fjq-bully");
		atomic_t left = ATOMIC_INIT(500);
		struct item own = { .arg = (long)&left }, *helper;
		u64 start;

		if (WARN_ON(IS_ERR(bully)))
			break;
		kthread_bind(bully, 1);
		sched_set_fifo(bully);
		wake_up_process(bully);
		start = ktime_get_ns();
		if (i == 1) {
			WARN_ON(fjq_for(pools[ALL], 0, 500, 1, spin_body, NULL));
		} else {
			helper = items_start(!!i, NULL, half_the_loop, (long)&left);
			half_the_loop(NULL, &own);
			items_finish(helper, !!i);
		}
		report(m, names[i], "ns", ktime_get_ns() - start, 1);
		kthread_stop(bully);
	}
	return 0;
}

void bench_bullied(struct seq_file *m, long unused)
{
	if (num_online_cpus() > 1)
		work_on_cpu(0, time_bullied, m);
}

struct submitter {
	struct fjq_pool *pool;
	struct item *items;
	int count;
	struct completion *go;
	struct completion done;
};

static int brief(struct fjq_worker *w, struct item *item)
{
	return burn_us(10);
}

static int submitter_main(void *arg)
{
	struct submitter *s = arg;

	wait_for_completion(s->go);
	for (int i = 0; i < s->count; i++)
		item_start(&s->items[i], s->pool, brief, 0);
	complete(&s->done);
	while (!kthread_should_stop())
		schedule_timeout_idle(HZ);
	return 0;
}

/* Jobs of 10 us, through a queue of 16.  A workqueue has no limit to wait for. */
void bench_full(struct seq_file *m, long count)
{
	struct fjq_pool_attrs attrs = { .max_queued = 16, .when_full = FJQ_FULL_WAIT };
	struct submitter *all = kvcalloc(count, sizeof(*all), GFP_KERNEL | __GFP_NOFAIL);
	struct task_struct **threads = kvcalloc(count, sizeof(*threads), GFP_KERNEL | __GFP_NOFAIL);

	for (int is_fjq = 0; is_fjq < 2; is_fjq++) {
		struct item *items = kvcalloc(NESTED, sizeof(*items), GFP_KERNEL | __GFP_NOFAIL);
		struct fjq_pool *pool = is_fjq ? fresh_pool(&attrs) : NULL;
		DECLARE_COMPLETION_ONSTACK(go);
		struct stopwatch watch;

		for (int i = 0; i < count; i++) {
			all[i] = (struct submitter) { pool, items + i * (NESTED / count),
						      NESTED / count, &go };
			init_completion(&all[i].done);
			threads[i] = kthread_run(submitter_main, &all[i], "fjq-submitter");
		}
		watch = stopwatch_start();
		complete_all(&go);
		for (int i = 0; i < count; i++)
			wait_for_completion(&all[i].done);
		items_finish(items, NESTED);
		report_time(m, name_of(pool), watch, 1);
		for (int i = 0; i < count; i++)
			kthread_stop(threads[i]);
		fjq_pool_destroy(pool);
	}
	kvfree(threads);
	kvfree(all);
}
