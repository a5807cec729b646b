// SPDX-License-Identifier: GPL-2.0
/*
 * Short of stack, a thread hands the task to a spare and sleeps.  The spare goes on with that
 * thread's shift, so the pool runs no more threads than before.  To helpers a hand-off looks
 * like a steal and a join.
 *
 * A caller cannot know how deep its stack is, so its root must run even when no spare can be
 * had.  It then goes to a work item of a workqueue that has a rescuer.
 */

#include <trace/events/fjq.h>

#include "fork.h"

static int fjq_run_handed(struct fjq_thread *t, void *task)
{
	return fjq_run_in_scope(t, task, 0);
}

/* Lend @t's stack to a task, which is to notice no difference.  The caller then completes @done. */
void fjq_run_handoff(struct fjq_thread *t, struct fjq_handoff *handoff)
{
	struct fjq_shift *shift = handoff->from->shift;
	struct task_struct *deputy = shift->deputy;
	struct fjq_task *task = handoff->task;
	unsigned int flags = current->flags;

	trace_fjq_spare(t->id, "handoff");
	fjq_count(t, FJQ_STAT_HANDOFF);
	WRITE_ONCE(t->chain, handoff->chain);
	/* Other threads follow t->shift, so it must not lead to a lone caller's stack. */
	if (!fjq_shift_thread(shift)->alone)
		WRITE_ONCE(t->shift, shift);
	WRITE_ONCE(shift->deputy, current);
	WRITE_ONCE(shift->passing, false);
	if (!t->alone)
		fjq_task_claim(t, handoff->from, task);
	t->nr_claimed++;
	current->flags |= handoff->flags;
	/* Helpers would not share the right to the memory reserves. */
	if (handoff->flags & PF_MEMALLOC)
		task->status = fjq_alone(t->pool, t, fjq_run_handed, task);
	else
		task->status = fjq_run_handed(t, task);
	current_restore_flags(flags, FJQ_MEMALLOC_FLAGS | PF_MEMALLOC);
	t->nr_claimed--;
	WRITE_ONCE(shift->passing, true);
	WRITE_ONCE(shift->deputy, deputy);
	WRITE_ONCE(t->shift, &t->own_shift);
	WRITE_ONCE(t->chain, (struct fjq_chain){ });
	/* DONE: pairs with fjq_task_state().  From here on, @t's deque is not the task's. */
	fjq_store_release(&task->state, FJQ_TASK_DONE);
}

static int fjq_run_rescued(struct fjq_thread *t, void *handoff)
{
	fjq_run_handoff(t, handoff);
	return 0;
}

static void fjq_handoff_work(struct work_struct *work)
{
	struct fjq_handoff *handoff = container_of(work, struct fjq_handoff, work);

	fjq_as_caller(handoff->from->pool, NULL, fjq_run_rescued, handoff);
	complete(&handoff->done);
}

/* Returns the task's status, or -EOVERFLOW if no stack could be had. */
int fjq_hand_off(struct fjq_thread *t, struct fjq_task *task, bool is_root)
{
	struct fjq_handoff handoff = {
		.from = t,
		.task = task,
		.flags = current->flags & (FJQ_MEMALLOC_FLAGS | PF_MEMALLOC),
		.chain = t->chain,
	};
	/* The workqueue has one rescuer, which must not come to wait for itself. */
	bool may_rescue = is_root && !t->chain.rescued && fjq_stack_wq;
	struct fjq_thread *spare = NULL;

	init_completion(&handoff.done);
	fjq_publish(t);
	fjq_before_sleep(t);
	task->scope = t->scope;
	task->status = -EOVERFLOW;
	WRITE_ONCE(task->state, 0);
	fjq_link(t, task);
	/*
	 * The memory reserves are for a few threads, and making a spare needs memory.  The default
	 * cap stretches for load, but not for one chain that outgrows it.
	 */
	if (!(handoff.flags & PF_MEMALLOC) &&
	    (handoff.chain.stacks++ < FJQ_DEFAULT_SPARES || !READ_ONCE(t->pool->spares.elastic)))
		spare = fjq_spare_await(t->pool, handoff.chain.overdraft, may_rescue);
	if (spare) {
		handoff.chain.overdraft |= !!spare->own_shift.only;
		WRITE_ONCE(t->shift->passing, true);
		/* CALL: pairs with the acquire in fjq_called(). */
		fjq_store_release(&spare->kthread.handoff, &handoff);
		trace_fjq_wake(spare->id);
		rcuwait_wake_up(&spare->wait);
		wait_for_completion_state(&handoff.done, TASK_IDLE);
	} else if (may_rescue) {
		handoff.chain.rescued = true;
		INIT_WORK_ONSTACK(&handoff.work, fjq_handoff_work);
		queue_work(fjq_stack_wq, &handoff.work);
		wait_for_completion_state(&handoff.done, TASK_IDLE);
		destroy_work_on_stack(&handoff.work);
	}
	WRITE_ONCE(t->shift->passing, false);
	fjq_unlink(t);
	return task->status;
}
