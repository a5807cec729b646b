// SPDX-License-Identifier: GPL-2.0
/*
 * Misuses a queue or a work item in the way that it is asked for, while it loads.  fjq must
 * warn, and go on: if no work was lost, this logs that.
 */

#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/fjq.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

static char *misuse = "";
module_param(misuse, charp, 0444);

static struct fjq_queue *queue;		/* ordered, and made anew for each misuse */
static struct fjq_work first, second;
static DECLARE_COMPLETION(gate);
static atomic_t runs;

static void count(struct fjq_worker *w, struct fjq_work *work)
{
	atomic_inc(&runs);
}

static void wait_at_gate(struct fjq_worker *w, struct fjq_work *work)
{
	wait_for_completion(&gate);
	atomic_inc(&runs);
}

/* Returns true if @first ran once, and then the item behind it did. */
static bool run_both(struct fjq_queue *on, fjq_work_fn fn)
{
	atomic_set(&runs, 0);
	fjq_init_work(&first, fn);
	fjq_init_work(&second, count);
	fjq_queue_work(on, &first);
	fjq_queue_work(on, &second);
	fjq_queue_flush(on);
	return atomic_read(&runs) == 2;
}

static bool uninitialised(void)
{
	if (fjq_queue_work(queue, &first) || fjq_work_pending(&first))
		return false;
	return !fjq_flush_work(&first) && run_both(queue, count);
}

static struct task_struct *destroyer;
static bool accepted;

static void queue_too_late(struct work_struct *work)
{
	/* The destroyer sleeps only when it has begun to drain the queue. */
	do
		msleep(100);
	while (task_is_running(destroyer));
	accepted = fjq_queue_work(queue, &second);
	complete(&gate);
}

/* The late item may be refused or run, but not accepted and dropped. */
static bool destroying(void)
{
	static DECLARE_WORK(outsider, queue_too_late);

	fjq_init_work(&first, wait_at_gate);
	fjq_init_work(&second, count);
	fjq_queue_work(queue, &first);
	destroyer = current;
	queue_work(system_long_wq, &outsider);
	fjq_queue_destroy(queue);
	flush_work(&outsider);
	queue = NULL;
	return atomic_read(&runs) == 1 + accepted && !fjq_work_pending(&second);
}

static void flush_self(struct fjq_worker *w, struct fjq_work *work)
{
	fjq_flush_work(work);
	count(w, work);
}

static void cancel_self(struct fjq_worker *w, struct fjq_work *work)
{
	fjq_cancel_work_sync(work);
	count(w, work);
}

static void flush_own_queue(struct fjq_worker *w, struct fjq_work *work)
{
	fjq_queue_flush(queue);
	count(w, work);
}

static bool own_flush(void)
{
	return run_both(queue, flush_self) && run_both(queue, cancel_self);
}

static bool own_queue_flush(void)
{
	return run_both(queue, flush_own_queue);
}

static bool run_on_new_queue(const char *name, unsigned int flags, unsigned int max_active,
			     fjq_work_fn fn)
{
	struct fjq_queue *other = fjq_queue_create(name, NULL, flags, max_active);
	bool ran;

	if (IS_ERR(other))
		return false;
	ran = run_both(other, fn);
	fjq_queue_destroy(other);
	return ran;
}

static bool huge_limit(void)
{
	return run_on_new_queue("huge", 0, FJQ_MAX_ACTIVE + 1, count) &&
	       run_on_new_queue("negative", 0, -1, count);
}

static void nap(struct fjq_worker *w, struct fjq_work *work)
{
	msleep(100);
	count(w, work);
}

/* The other item counts for this one. */
static void wait_for_ordinary_queue(struct fjq_worker *w, struct fjq_work *work)
{
	static struct fjq_work below;

	fjq_init_work(&below, nap);
	fjq_queue_work(queue, &below);
	fjq_flush_work(&below);
}

static bool reclaim_waits(void)
{
	return run_on_new_queue("upper", FJQ_QUEUE_RECLAIM, 1, wait_for_ordinary_queue);
}

/* debugobjects reports it, and has fjq cancel the item, as it does for a workqueue's. */
static bool freed_pending(void)
{
	struct fjq_work *doomed = kmalloc(sizeof(*doomed), GFP_KERNEL);

	if (!doomed)
		return false;
	fjq_init_work(&first, wait_at_gate);
	fjq_init_work(doomed, count);
	fjq_init_work(&second, count);
	fjq_queue_work(queue, &first);
	fjq_queue_work(queue, doomed);
	fjq_queue_work(queue, &second);
	kfree(doomed);
	complete(&gate);
	fjq_queue_flush(queue);
	return atomic_read(&runs) == 2;
}

static int __init misqueue_init(void)
{
	static const struct {
		const char *name;
		bool (*commit)(void);
	} misuses[] = {
		{ "uninitialised", uninitialised }, { "destroying", destroying },
		{ "own_flush", own_flush }, { "own_queue_flush", own_queue_flush },
		{ "huge_limit", huge_limit }, { "reclaim_waits", reclaim_waits },
		{ "freed_pending", freed_pending },
	};

	for (int i = 0; i < ARRAY_SIZE(misuses); i++) {
		bool kept;

		if (strcmp(misuse, misuses[i].name))
			continue;
		queue = fjq_queue_create("misused", NULL, 0, 1);
		if (IS_ERR(queue))
			return PTR_ERR(queue);
		kept = misuses[i].commit();
		if (queue)
			fjq_queue_destroy(queue);
		pr_err("fjq_misqueue: %s lost %s\n", misuse, kept ? "nothing" : "work");
		return 0;
	}
	return -EINVAL;
}

static void __exit misqueue_exit(void)
{
}

module_init(misqueue_init);
module_exit(misqueue_exit);

MODULE_DESCRIPTION("Misuse of queues on request, for fjq's selftests");
MODULE_LICENSE("GPL");
