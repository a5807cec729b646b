// SPDX-License-Identifier: GPL-2.0
/* Who gets a thread: long jobs, nested waits, sleepers and a CPU that is taken away. */

#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "bench.h"

#define BACKLOG		100
#define BACKLOG_MS	50
#define NESTED		2000
#define THROUGH_FULL	10000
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
};

static int item_run(struct fjq_worker *w, struct item *item)
{
	item->started_ns = ktime_get_ns();
	return item->fn ? item->fn(w, item) : 0;
}

static int item_task(struct fjq_worker *w, struct fjq_task *task)
{
	return item_run(w, container_of(task, struct item, task));
}

static void item_work(struct work_struct *work)
{
	item_run(NULL, container_of(work, struct item, work));
}

static void item_init(struct item *item, struct fjq_pool *pool,
		      int (*fn)(struct fjq_worker *w, struct item *item), long arg)
{
	*item = (struct item) { .pool = pool, .fn = fn, .arg = arg };
	fjq_task_init(&item->task, item_task);
	fjq_job_init(&item->job, &item->task, NULL);
	INIT_WORK(&item->work, item_work);
}

static void item_start(struct item *item, struct fjq_pool *pool,
		       int (*fn)(struct fjq_worker *w, struct item *item), long arg)
{
	item_init(item, pool, fn, arg);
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
	struct item *items = must_alloc(count, sizeof(*items));

	for (int i = 0; i < count; i++)
		item_start(&items[i], pool, fn, arg);
	return items;
}

/* Returns when the last of them started. */
static u64 items_finish(struct item *items, int count)
{
	u64 last = 0;

	for (int i = 0; i < count; i++) {
		WARN_ON_ONCE(item_wait(&items[i]));
		last = max(last, items[i].started_ns);
	}
	kvfree(items);
	return last;
}

/* Jobs on a new queue. */
struct batch {
	struct fjq_queue *queue;
	struct item *items;
	int count;
};

static struct batch batch_start(struct fjq_pool *pool, unsigned int max_active, int count,
				int (*fn)(struct fjq_worker *w, struct item *item), long arg)
{
	struct batch batch = { .queue = fjq_queue_create("batch", pool, 0, max_active) };

	if (WARN_ON(IS_ERR(batch.queue)))
		return batch;
	batch.items = must_alloc(count, sizeof(*batch.items));
	for (; batch.count < count; batch.count++) {
		item_init(&batch.items[batch.count], pool, fn, arg);
		WARN_ON_ONCE(fjq_queue_job(batch.queue, &batch.items[batch.count].job));
	}
	return batch;
}

static void batch_finish(struct batch batch)
{
	if (IS_ERR(batch.queue))
		return;
	items_finish(batch.items, batch.count);
	fjq_queue_destroy(batch.queue);
}

/* Completed when the jobs that have no end of their own are to stop. */
static DECLARE_COMPLETION(stop);

/* Compute for @arg milliseconds, or until told to stop, and poll after each. */
static int hog(struct fjq_worker *w, struct item *item)
{
	for (long ms = 0; ms < item->arg && !completion_done(&stop); ms++) {
		burn_us(USEC_PER_MSEC);
		fjq_poll(w);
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

static void time_bystander(struct seq_file *m, const char *who, unsigned int max_active)
{
	struct fjq_pool *pool = fresh_pool(NULL);
	struct task_struct *bystander = kthread_run(bystander_main, NULL, "fjq-bystander");
	u64 start = ktime_get_ns(), ns;

	if (!WARN_ON(IS_ERR(bystander))) {
		batch_finish(batch_start(pool, max_active, BACKLOG, hog, BACKLOG_MS));
		ns = ktime_get_ns() - start;
		report(m, who, "percent", 100 * bystander->se.sum_exec_runtime, ns);
		report(m, who, "ns", ns, 1);
		kthread_stop(bystander);
	}
	fjq_pool_destroy(pool);
}

/* The share of a CPU that a busy thread keeps, beside a backlog of long jobs. */
void bench_bystander(struct seq_file *m, long unused)
{
	reinit_completion(&stop);
	time_bystander(m, "default", 0);
	time_bystander(m, "limited", num_online_cpus());
}

static int nap_body(struct fjq_worker *w, u64 start, u64 end, void *arg)
{
	if (completion_done(&stop))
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

static int sleeper(struct fjq_worker *w, struct item *item)
{
	wait_for_completion(&stop);
	return 0;
}

/* From submitting an empty job on the pool's own queue to its start. */
static u64 time_empty_job(struct fjq_pool *pool)
{
	u64 start = ktime_get_ns();

	return items_finish(items_start(1, pool, NULL, 0), 1) - start;
}

/* The first job follows the other queue's at once, and the last finds those well under way. */
void bench_behind_others(struct seq_file *m, long doing)
{
	struct fjq_pool *pool = fresh_pool(NULL);
	struct batch others;
	u64 times[9];

	reinit_completion(&stop);
	if (doing == OTHERS_ENDLESS)
		others = batch_start(pool, 0, 100, hog, LONG_MAX);
	else if (doing == OTHERS_ASLEEP)
		others = batch_start(pool, 0, 1000, sleeper, 0);
	else
		others = batch_start(pool, 0, 1, blocking_loop, 0);
	for (int i = 0; i < ARRAY_SIZE(times); i++) {
		times[i] = time_empty_job(pool);
		msleep(50);
	}
	complete_all(&stop);
	batch_finish(others);
	fjq_pool_destroy(pool);

	sort(times, ARRAY_SIZE(times), sizeof(*times), cmp_u64, NULL);
	report(m, "fjq", "ns", times[ARRAY_SIZE(times) / 2], 1);
	report(m, "fjq", "worst", times[ARRAY_SIZE(times) - 1], 1);
}

void bench_behind_own(struct seq_file *m, long count)
{
	struct fjq_pool *pool = fresh_pool(NULL);
	struct item *endless;

	reinit_completion(&stop);
	endless = items_start(count, pool, hog, LONG_MAX);
	report(m, "fjq", "ns", time_empty_job(pool), 1);
	complete_all(&stop);
	items_finish(endless, count);
	fjq_pool_destroy(pool);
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

struct full {
	struct fjq_pool *pool;
	struct item *items;
	int each;			/* jobs from a submitter */
};

static int brief(struct fjq_worker *w, struct item *item)
{
	return burn_us(10);
}

static void submit_share(unsigned int index, void *full)
{
	const struct full *f = full;

	for (int i = 0; i < f->each; i++)
		item_start(&f->items[index * f->each + i], f->pool, brief, 0);
}

/* Jobs of 10 us from @count threads, which wait whenever 16 are queued. */
void bench_full(struct seq_file *m, long count)
{
	struct fjq_pool_attrs attrs = { .max_queued = 16, .when_full = FJQ_FULL_WAIT };
	struct full f = {
		.pool = fresh_pool(&attrs),
		.items = must_alloc(THROUGH_FULL, sizeof(*f.items)),
		.each = THROUGH_FULL / count,
	};

	report(m, "fjq", "ns", run_threads(count, false, submit_share, &f), 1);
	items_finish(f.items, THROUGH_FULL);
	fjq_pool_destroy(f.pool);
}
