// SPDX-License-Identifier: GPL-2.0
/*
 * Commits the fault that it is asked for, while it loads, to prove that each checker reports
 * its own.  A few of them are things that fjq must bear without a report.
 */

#include <linux/delay.h>
#include <linux/fjq.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

static char *fault = "";
module_param(fault, charp, 0444);

static int status;
module_param(status, int, 0444);
MODULE_PARM_DESC(status, "What the fault's task returned");

static bool stop;
module_param(stop, bool, 0644);
MODULE_PARM_DESC(stop, "Set it to end loop_elsewhere");

static unsigned int refusals;
module_param(refusals, uint, 0444);
MODULE_PARM_DESC(refusals, "How often a starved group or pipeline gave -ENOMEM");

static struct fjq_task child;
static DEFINE_MUTEX(first);
static DEFINE_MUTEX(second);

static int nothing(struct fjq_worker *w, struct fjq_task *task)
{
	return 0;
}

static int unjoined(struct fjq_worker *w, struct fjq_task *task)
{
	fjq_fork(w, &child);
	/* Let a thief take it, so that the slot goes back empty. */
	while (!(READ_ONCE(child.state) & FJQ_TASK_DONE))
		usleep_range(1000, 2000);
	return 0;
}

static int joined_twice(struct fjq_worker *w, struct fjq_task *task)
{
	fjq_fork(w, &child);
	fjq_join(w, &child);
	return fjq_join(w, &child);
}

static int join_child(struct fjq_worker *w, struct fjq_task *task)
{
	return fjq_join(w, &child);
}

static int wrong_joiner(struct fjq_worker *w, struct fjq_task *task)
{
	struct fjq_task sibling;

	fjq_task_init(&sibling, join_child);
	fjq_fork(w, &child);
	fjq_call(w, &sibling);
	return fjq_join(w, &child);
}

static int begin_blocking(struct fjq_worker *w, struct fjq_task *task)
{
	fjq_block_begin(w);
	return 0;
}

static int left_blocked(struct fjq_worker *w, struct fjq_task *task)
{
	fjq_task_init(&child, begin_blocking);
	fjq_call(w, &child);
	fjq_block_end(w);
	return 0;
}

static struct fjq_worker *borrowed;

static void stranger_forks(struct work_struct *work)
{
	fjq_fork(borrowed, &child);
}

static int wrong_thread(struct fjq_worker *w, struct fjq_task *task)
{
	static DECLARE_WORK(work, stranger_forks);

	borrowed = w;
	queue_work(system_long_wq, &work);
	flush_work(&work);
	return fjq_join(w, &child);
}

static int take_lock(struct fjq_worker *w, struct fjq_task *task)
{
	mutex_lock(&first);
	return 0;
}

static int leaked_lock(struct fjq_worker *w, struct fjq_task *task)
{
	fjq_task_init(&child, take_lock);
	fjq_call(w, &child);
	mutex_unlock(&first);
	return 0;
}

static int stop_preemption(struct fjq_worker *w, struct fjq_task *task)
{
	preempt_disable();
	return 0;
}

static int leaked_preempt(struct fjq_worker *w, struct fjq_task *task)
{
	fjq_task_init(&child, stop_preemption);
	fjq_call(w, &child);
	preempt_enable();
	return 0;
}

static int run_in(struct fjq_pool *pool, fjq_fn fn, bool as_job)
{
	struct fjq_task root;
	struct fjq_job job;

	fjq_task_init(&root, fn);
	if (!as_job)
		return fjq_invoke(pool, &root);
	fjq_job_init(&job, &root, NULL);
	return fjq_submit(pool, &job) ?: fjq_wait(&job);
}

static int run_in_new_pool(fjq_fn fn, bool as_job)
{
	struct fjq_pool *pool = fjq_pool_create("faulty", NULL);
	int err = PTR_ERR_OR_ZERO(pool) ?: run_in(pool, fn, as_job);

	fjq_pool_destroy(pool);
	return err;
}

static int flush_this_pool(struct fjq_worker *w, struct fjq_task *task)
{
	fjq_pool_flush(fjq_pool_of(w));
	return 0;
}

static int own_flush(struct fjq_worker *w, struct fjq_task *task)
{
	return run_in_new_pool(flush_this_pool, true);
}

static int destroy_this_pool(struct fjq_worker *w, struct fjq_task *task)
{
	fjq_pool_destroy(fjq_pool_of(w));
	return 0;
}

static int own_destroy(struct fjq_worker *w, struct fjq_task *task)
{
	return run_in_new_pool(destroy_this_pool, false);
}

static int common_shutdown(struct fjq_worker *w, struct fjq_task *task)
{
	fjq_pool_shutdown(NULL, false);
	return 0;
}

static int stray_end(struct fjq_worker *w, struct fjq_task *task)
{
	fjq_block_end(w);
	return 0;
}

static void ignore_status(struct fjq_job *job, int err)
{
}

static int wait_for_callback(struct fjq_worker *w, struct fjq_task *task)
{
	struct fjq_job job;

	fjq_job_init(&job, &child, ignore_status);
	return fjq_wait(&job);
}

static int poll_until_stopped(struct fjq_worker *w, u64 start, u64 end, void *arg)
{
	while (!READ_ONCE(stop) && !fjq_poll(w))
		usleep_range(2000, 3000);
	return 0;
}

static int loop_here(struct fjq_worker *w, struct fjq_task *task)
{
	return fjq_for(fjq_pool_of(w), 0, 1, 1, poll_until_stopped, NULL);
}

/* No fault: in the common pool the job stands still, but in the other it polls. */
static int loop_elsewhere(struct fjq_worker *w, struct fjq_task *task)
{
	return run_in_new_pool(loop_here, false);
}

#define STARVED_ITEMS	8

/* Each item is a block of memory, which whoever gets the item frees. */
struct ledger {
	struct fjq_group group;
	int made;			/* by one thread at a time */
	atomic_t used;
	atomic_t discarded;
};

/* Fail this thread's @nth allocation from now, or none if 0.  Returns the old countdown. */
static unsigned int fail_nth(unsigned int nth)
{
#ifdef CONFIG_FAULT_INJECTION
	return xchg(&current->fail_nth, nth);
#else
	return 1;
#endif
}

/* Returns -EPROTO unless @run always accounts for every item, and fails only with -ENOMEM. */
static int starve(int (*run)(struct ledger *ledger))
{
	for (unsigned int nth = 1;; nth++) {
		struct ledger ledger = { };
		int err, used;
		bool met;

		fail_nth(nth);
		err = run(&ledger);
		met = !fail_nth(0);
		used = atomic_read(&ledger.used);
		if (ledger.made != used + atomic_read(&ledger.discarded) ||
		    (err ? err != -ENOMEM || !met : used != STARVED_ITEMS))
			return -EPROTO;
		refusals += !!err;
		if (!met)
			return 0;
	}
}

static int use_item(struct fjq_worker *w, void *item, void *ledger)
{
	kfree(*(void **)item);
	atomic_inc(&((struct ledger *)ledger)->used);
	return 0;
}

static void discard_item(void *item, void *ledger)
{
	kfree(*(void **)item);
	atomic_inc(&((struct ledger *)ledger)->discarded);
}

static int use_spawned(struct fjq_worker *w, struct fjq_group *group, void *item)
{
	return use_item(w, item, container_of(group, struct ledger, group));
}

static void discard_spawned(struct fjq_group *group, fjq_group_fn fn, void *item)
{
	discard_item(item, container_of(group, struct ledger, group));
}

static int spawn_items(struct fjq_worker *w, struct fjq_group *group, void *arg)
{
	struct ledger *ledger = arg;

	for (; ledger->made < STARVED_ITEMS; ledger->made++) {
		void *block = kmalloc(64, GFP_KERNEL);
		int err = block ? fjq_spawn(w, group, use_spawned, &block, sizeof(block)) : -ENOMEM;

		if (err) {
			kfree(block);
			return err;
		}
	}
	return 0;
}

static int run_group(struct ledger *ledger)
{
	ledger->group.discard = discard_spawned;
	return fjq_group_run(NULL, &ledger->group, spawn_items, ledger);
}

static int starved_group(struct fjq_worker *w, struct fjq_task *task)
{
	return starve(run_group);
}

static int make_item(struct fjq_worker *w, void *item, void *arg)
{
	struct ledger *ledger = arg;
	void **block = item;

	if (ledger->made == STARVED_ITEMS)
		return FJQ_PIPELINE_END;
	*block = kmalloc(64, GFP_KERNEL);
	if (!*block)
		return -ENOMEM;
	ledger->made++;
	return 0;
}

/* It allocates too, so that a failure finds items in the window. */
static int work_on_item(struct fjq_worker *w, void *item, unsigned int slot, void *arg)
{
	void **block = item, *copy = kmalloc(64, GFP_KERNEL);

	if (!copy)
		return -ENOMEM;
	kfree(*block);
	*block = copy;
	return 0;
}

static int run_pipeline(struct ledger *ledger)
{
	struct fjq_pipeline pipeline = {
		.source = make_item,
		.work = work_on_item,
		.sink = use_item,
		.discard = discard_item,
		.item_size = sizeof(void *),
		.window = 4,
		.arg = ledger,
	};

	return fjq_pipeline_run(NULL, &pipeline);
}

static int starved_pipeline(struct fjq_worker *w, struct fjq_task *task)
{
	return starve(run_pipeline);
}

static int use_after_free(struct fjq_worker *w, struct fjq_task *task)
{
	char *text = kstrdup(fault, GFP_KERNEL), *stale = text;

	OPTIMIZER_HIDE_VAR(stale);
	kfree(text);
	return READ_ONCE(*stale);
}

static int wide_shift(struct fjq_worker *w, struct fjq_task *task)
{
	return 1 << (strlen(fault) + 32);
}

static int lock_order(struct fjq_worker *w, struct fjq_task *task)
{
	for (int i = 0; i < 2; i++) {
		mutex_lock(i ? &first : &second);
		mutex_lock(i ? &second : &first);
		mutex_unlock(&first);
		mutex_unlock(&second);
	}
	return 0;
}

static int race_body(struct fjq_worker *w, u64 start, u64 end, void *counter)
{
	for (unsigned long until = jiffies + HZ; time_before(jiffies, until);) {
		++*(long *)counter;
		barrier();
	}
	return 0;
}

static int race(struct fjq_worker *w, struct fjq_task *task)
{
	static long counter;

	return fjq_for(NULL, 0, 2, 1, race_body, &counter);
}

/* Many, as a stale pointer on some stack can hide one. */
static int leak(struct fjq_worker *w, struct fjq_task *task)
{
	for (int i = 0; i < 100; i++) {
		if (!kstrdup(fault, GFP_KERNEL))
			return -ENOMEM;
	}
	return 0;
}

static int __init faulty_init(void)
{
	static const struct {
		const char *name;
		fjq_fn fn;
		bool as_job;
	} faults[] = {
		{ "unjoined", unjoined }, { "joined_twice", joined_twice },
		{ "wrong_joiner", wrong_joiner }, { "left_blocked", left_blocked },
		{ "wrong_thread", wrong_thread }, { "leaked_lock", leaked_lock },
		{ "leaked_preempt", leaked_preempt }, { "use_after_free", use_after_free },
		{ "wide_shift", wide_shift }, { "lock_order", lock_order }, { "race", race },
		{ "leak", leak }, { "own_flush", own_flush },
		{ "own_destroy", own_destroy }, { "common_shutdown", common_shutdown },
		{ "stray_end", stray_end }, { "wait_for_callback", wait_for_callback },
		{ "loop_elsewhere", loop_elsewhere, true }, { "starved_group", starved_group },
		{ "starved_pipeline", starved_pipeline },
	};

	for (int i = 0; i < ARRAY_SIZE(faults); i++) {
		if (!strcmp(fault, faults[i].name)) {
			fjq_task_init(&child, nothing);
			status = run_in(NULL, faults[i].fn, faults[i].as_job);
			return 0;
		}
	}
	return -EINVAL;
}

static void __exit faulty_exit(void)
{
}

module_init(faulty_init);
module_exit(faulty_exit);

MODULE_DESCRIPTION("Faults on request, for fjq's selftests");
MODULE_LICENSE("GPL");
