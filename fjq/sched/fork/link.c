// SPDX-License-Identifier: GPL-2.0
/*
 * The links that search.c follows: from a thread to the task that it waits for, and from
 * that task to its thief.  search.c also explains the labels of the barriers.
 */

#include "fork.h"

/* Let helpers follow @t to the thief of @task. */
void fjq_link(struct fjq_thread *t, struct fjq_task *task)
{
	/* STALE: pairs with the acquire in fjq_search_chain(). */
	fjq_store_release(&t->joining, task);
	fjq_wake_watchers(t);
}

/* After this no helper looks at the task that @t was joining. */
void fjq_unlink(struct fjq_thread *t)
{
	raw_spin_lock(&t->join_lock);
	WRITE_ONCE(t->joining, NULL);
	raw_spin_unlock(&t->join_lock);
}

/*
 * Another thread has begun on @owner's @task, so the joins that wait for it have a new deque
 * to look into.  This can miss one that is just going to sleep, as a fork can; that is why
 * a join's first sleep is short.
 */
void fjq_nudge(struct fjq_thread *owner, struct fjq_task *task)
{
	if (READ_ONCE(owner->joining) != task)
		return;
	rcuwait_wake_up(&owner->wait);
	fjq_wake_watchers(owner);
}

/* Record that @thief, whose deque is empty, is about to run @owner's @task. */
void fjq_task_claim(struct fjq_thread *thief, struct fjq_thread *owner, struct fjq_task *task)
{
	fjq_race_window();
	/* CLAIM: pairs with fjq_task_state().  Who sees it sees the thief's link cleared. */
	fjq_store_release(&task->state, (thief->id + 1) << FJQ_TASK_THIEF_SHIFT);
	fjq_nudge(owner, task);
}

/* After the release below, @task is @owner's to free and only its address is used. */
void fjq_task_finish(struct fjq_thread *owner, struct fjq_task *task, int status)
{
	task->status = status;
	/* DONE: pairs with fjq_task_state(). */
	fjq_store_release(&task->state, FJQ_TASK_DONE);
	fjq_race_window();
	/* JOIN_SLEEP: pairs with set_current_state() in fjq_help_sleep(). */
	fjq_mb();
	if (READ_ONCE(owner->joining) == task)
		rcuwait_wake_up(&owner->wait);
}
