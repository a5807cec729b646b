// SPDX-License-Identifier: GPL-2.0
/*
 * Short of stack, a thread hands the task to a spare and sleeps.  Left in the
 * deque, the task would wait while the spare stole the oldest one and went deep
 * in its turn.  To helpers a hand-off looks like a steal and a join.
 */

#include "../base/queue.h"
#include "../base/turn.h"
#include "../base/wake.h"
#include "block.h"
#include "handoff.h"
#include "link.h"

/* Creating a thread can wait for memory reclaim, which may be waiting for us. */
#define FJQ_HANDOFF_TIMEOUT	(10 * HZ)
/* A root waits only this long before it turns to the rescuer. */
#define FJQ_RESCUE_TIMEOUT	(HZ / 10)

/* Returns false if @timeout passed first. */
static bool fjq_handoff_wait(struct fjq_handoff *handoff, long timeout)
{
	bool over;

	fjq_sleep_begin(handoff->from, NULL);
	for (;;) {
		set_current_state(TASK_IDLE);
		/* Pairs with the release in fjq_handoff_end(). */
		over = fjq_load_acquire(&handoff->over);
		if (over || !timeout)
			break;
		timeout = schedule_timeout(timeout);
	}
	__set_current_state(TASK_RUNNING);
	fjq_sleep_end(handoff->from);
	return over;
}

/* These two return true if the task has run. */
static bool fjq_try_spare(struct fjq_handoff *handoff, long timeout)
{
	struct fjq_pool *pool = handoff->from->pool;

	/* The memory reserves are for a few threads, and making a spare needs memory. */
	if (handoff->flags & PF_MEMALLOC || !fjq_spare_hand_off(pool, handoff))
		return false;
	if (!fjq_handoff_wait(handoff, timeout) && !fjq_spare_withdraw(pool, handoff))
		fjq_handoff_wait(handoff, MAX_SCHEDULE_TIMEOUT);
	WRITE_ONCE(handoff->over, false);
	return fjq_task_done(handoff->task);
}

static bool fjq_try_rescuer(struct fjq_handoff *handoff)
{
	struct fjq_pool *pool = handoff->from->pool;

	/* Pairs with the release in fjq_rescuer_main(). */
	if (atomic_cmpxchg(&pool->spares.rescuer_taken, 0, 1))
		return false;
	fjq_rescuer(pool)->handoff = handoff;
	fjq_turn_grant(fjq_rescuer(pool));
	return fjq_handoff_wait(handoff, MAX_SCHEDULE_TIMEOUT);
}

static int __fjq_hand_off(struct fjq_thread *t, struct fjq_task *task, bool is_root)
{
	struct fjq_handoff handoff = {
		.from = t,
		.task = task,
		.flags = current->flags & (FJQ_MEMALLOC_FLAGS | PF_MEMALLOC),
	};

	fjq_publish(t);
	task->scope = t->scope;
	task->status = -EOVERFLOW;
	WRITE_ONCE(task->state, 0);
	fjq_link(t, task);
	if (!is_root || !(fjq_try_spare(&handoff, FJQ_RESCUE_TIMEOUT) || fjq_try_rescuer(&handoff)))
		fjq_try_spare(&handoff, FJQ_HANDOFF_TIMEOUT);
	fjq_unlink(t);
	return task->status;
}

/* Returns the task's status, or -EOVERFLOW if no spare could be had. */
int fjq_hand_off(struct fjq_thread *t, struct fjq_task *task)
{
	return __fjq_hand_off(t, task, false);
}

/* A caller cannot know how deep its stack is, so its root may also use the rescuer. */
int fjq_hand_off_root(struct fjq_thread *t, struct fjq_task *task)
{
	return __fjq_hand_off(t, task, true);
}
