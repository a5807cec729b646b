// SPDX-License-Identifier: GPL-2.0
/* Commits the faults that it is asked for, to prove that each checker reports its own. */

#include <linux/delay.h>
#include <linux/fjq.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

static char *fault = "";
module_param(fault, charp, 0444);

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
	} faults[] = {
		{ "unjoined", unjoined }, { "joined_twice", joined_twice },
		{ "wrong_joiner", wrong_joiner }, { "left_blocked", left_blocked },
		{ "wrong_thread", wrong_thread }, { "leaked_lock", leaked_lock },
		{ "leaked_preempt", leaked_preempt }, { "use_after_free", use_after_free },
		{ "wide_shift", wide_shift }, { "lock_order", lock_order }, { "race", race },
		{ "leak", leak },
	};
	struct fjq_task task;

	for (int i = 0; i < ARRAY_SIZE(faults); i++) {
		if (!strcmp(fault, faults[i].name)) {
			fjq_task_init(&child, nothing);
			fjq_task_init(&task, faults[i].fn);
			fjq_invoke(NULL, &task);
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
