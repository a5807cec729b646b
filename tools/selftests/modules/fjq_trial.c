// SPDX-License-Identifier: GPL-2.0
/*
 * Work for the tests that need a whole guest to be in some state: short of memory, suspending,
 * or with a cgroup.  Loading fails if the trial does.
 */

#include <linux/delay.h>
#include <linux/fjq.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

static char *trial = "";
module_param(trial, charp, 0444);

static unsigned int spawns = 3000000;
module_param(spawns, uint, 0444);
MODULE_PARM_DESC(spawns, "How many tasks a flood has");

static unsigned int refusals;
module_param(refusals, uint, 0444);
MODULE_PARM_DESC(refusals, "How many of them their producer had to run itself");

static atomic_t drops;

/* It is slower than a spawn, so that the producer gets ahead. */
static int drop(struct fjq_worker *w, struct fjq_group *group, void *unused)
{
	udelay(1);
	atomic_inc(&drops);
	return 0;
}

static int produce(struct fjq_worker *w, struct fjq_group *group, void *unused)
{
	int err = 0;

	for (unsigned int i = 0; i < spawns && !err; i++) {
		err = fjq_spawn(w, group, drop, &i, sizeof(i));
		if (err == -ENOMEM) {
			refusals++;
			err = drop(w, group, &i);
		}
		err = err ?: fjq_poll(w);
	}
	return err;
}

static int flood_in(struct fjq_pool *pool)
{
	struct fjq_group group = { };

	return fjq_group_run(pool, &group, produce, NULL) ?:
	       atomic_read(&drops) == spawns ? 0 : -EILSEQ;
}

static int flood(void)
{
	return flood_in(NULL);
}

static int flood_own_pool(struct fjq_worker *w, struct fjq_task *task)
{
	return flood_in(fjq_pool_of(w));
}

/* The producer is its pool's only thread, so nobody drains the group. */
static int lone_flood(void)
{
	struct fjq_pool_attrs attrs = { .nr_workers = 1, .max_spares = FJQ_NO_SPARES };
	struct fjq_pool *pool = fjq_pool_create("trial", &attrs);
	struct fjq_task task;
	struct fjq_job job;
	int err;

	if (IS_ERR(pool))
		return PTR_ERR(pool);
	fjq_task_init(&task, flood_own_pool);
	fjq_job_init(&job, &task, NULL);
	err = fjq_submit(pool, &job) ?: fjq_wait(&job);
	fjq_pool_destroy(pool);
	return err;
}

static void *helpers_memory;		/* kept until the module is unloaded */
static atomic_t helpers;
static DECLARE_COMPLETION(helped);

/* The caller's body allocates nothing, and waits until a helper's has. */
static int allocate_if_helper(struct fjq_worker *w, u64 start, u64 end, void *caller)
{
	if (current == caller)
		return wait_for_completion_timeout(&helped, 60 * HZ) ? 0 : -ETIMEDOUT;
	if (atomic_inc_return(&helpers) > 1)
		return 0;
	helpers_memory = __vmalloc(SZ_16M, GFP_KERNEL_ACCOUNT);
	complete_all(&helped);
	return helpers_memory ? 0 : -ENOMEM;
}

static int helped_loop(void)
{
	return fjq_for(NULL, 0, 2, 1, allocate_if_helper, current);
}

#define NR_TICKERS	4

/* Items that run until the module is unloaded, and log each step.  The last is not freezable. */
static struct ticker {
	struct fjq_work work;
	struct fjq_queue *queue;
	const char *kind;
} tickers[NR_TICKERS];

static struct fjq_queue *freezable;

static int tick_body(struct fjq_worker *w, u64 start, u64 end, void *arg)
{
	struct ticker *ticker = arg;

	msleep(20);
	pr_info("fjq_trial: %s item runs\n", ticker->kind);
	return 0;
}

static void tick(struct fjq_worker *w, struct fjq_work *work)
{
	struct ticker *ticker = container_of(work, struct ticker, work);

	fjq_for(fjq_pool_of(w), 0, 2, 1, tick_body, ticker);
	fjq_queue_work(ticker->queue, work);
}

static int start_tickers(void)
{
	struct fjq_queue *queue = fjq_queue_create("freezable", NULL, FJQ_QUEUE_FREEZABLE, 0);

	if (IS_ERR(queue))
		return PTR_ERR(queue);
	freezable = queue;
	for (int i = 0; i < NR_TICKERS; i++) {
		tickers[i].queue = i < NR_TICKERS - 1 ? freezable : NULL;
		tickers[i].kind = tickers[i].queue ? "a freezable" : "an ordinary";
		fjq_init_work(&tickers[i].work, tick);
		fjq_queue_work(tickers[i].queue, &tickers[i].work);
	}
	return 0;
}

static int __init trial_init(void)
{
	static const struct {
		const char *name;
		int (*run)(void);
	} trials[] = {
		{ "flood", flood }, { "lone_flood", lone_flood }, { "helped_loop", helped_loop },
		{ "tickers", start_tickers },
	};

	for (int i = 0; i < ARRAY_SIZE(trials); i++) {
		if (!strcmp(trial, trials[i].name)) {
			int err = trials[i].run();

			if (err)
				vfree(helpers_memory);
			return err;
		}
	}
	return -EINVAL;
}

static void __exit trial_exit(void)
{
	vfree(helpers_memory);
	if (!freezable)
		return;
	for (int i = 0; i < NR_TICKERS; i++)
		fjq_cancel_work_sync(&tickers[i].work);
	fjq_queue_destroy(freezable);
}

module_init(trial_init);
module_exit(trial_exit);

MODULE_DESCRIPTION("Floods, helpers and freezable items, for fjq's selftests");
MODULE_LICENSE("GPL");
