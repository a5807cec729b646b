// SPDX-License-Identifier: GPL-2.0
/*
 * Short of stack, a thread hands the task to a spare and sleeps.  Left in the
 * deque, the task would wait while the spare stole the oldest one and went deep
 * in its turn.  To helpers a hand-off looks like a steal and a join.
 */

#include "block.h"
#include "handoff.h"
#include "help.h"
#include "spare.h"
#include "task.h"
#include "wake.h"

/* Creating a thread can wait for memory reclaim, which may be waiting for us. */
#define FJQ_HANDOFF_TIMEOUT	(10 * HZ)

/* Returns false if @timeout passed first. */
static bool fjq_handoff_wait(struct fjq_handoff *handoff, long timeout)
{
	bool over;

	for (;;) {
		set_current_state(TASK_IDLE);
		/* Pairs with the release in fjq_handoff_end(). */
		over = fjq_load_acquire(&handoff->over);
		if (over || !timeout)
			break;
		timeout = schedule_timeout(timeout);
	}
	__set_current_state(TASK_RUNNING);
	return over;
}

int fjq_hand_off(struct fjq_worker *w, struct fjq_task *task)
{
	struct fjq_handoff handoff = { .from = w, .task = task };

	/* A spare would not share our right to the memory reserves. */
	if (current->flags & PF_MEMALLOC)
		return -EOVERFLOW;

	task->scope = w->scope;
	task->status = -EOVERFLOW;
	WRITE_ONCE(task->state, 0);
	fjq_leave_host(w);
	fjq_help_link(w, task);
	/* In this pool the spare takes our place.  In those further out nobody does. */
	fjq_join_sleep_begin(w->outer);
	if (fjq_spare_request(w->pool, &handoff) &&
	    !fjq_handoff_wait(&handoff, FJQ_HANDOFF_TIMEOUT) &&
	    !fjq_spare_withdraw(w->pool, &handoff))
		fjq_handoff_wait(&handoff, MAX_SCHEDULE_TIMEOUT);
	fjq_join_sleep_end(w->outer);
	fjq_help_unlink(w);
	return task->status;
}

void fjq_handoff_run(struct fjq_worker *w, struct fjq_handoff *handoff)
{
	struct fjq_task *task = handoff->task;

	fjq_count(w, FJQ_STAT_HANDOFF);
	fjq_task_claim(w, handoff->from, task);
	task->status = fjq_run_root(w, task);
	/* DONE: pairs with fjq_task_state().  Our deque is no longer the task's. */
	fjq_store_release(&task->state, FJQ_TASK_DONE);
}

/* Let the waiting thread go.  @handoff and its worker may vanish at once. */
void fjq_handoff_end(struct fjq_handoff *handoff)
{
	struct task_struct *thread = handoff->from->thread;

	rcu_read_lock();
	/* Pairs with the acquire in fjq_handoff_wait(). */
	fjq_store_release(&handoff->over, true);
	fjq_race_window();
	wake_up_process(thread);
	rcu_read_unlock();
}
