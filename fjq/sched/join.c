// SPDX-License-Identifier: GPL-2.0
/* Fork and join, when the inline paths will not do. */

#include "debug.h"
#include "deque.h"
#include "help.h"
#include "task.h"
#include "wake.h"
#include "worker.h"

void __fjq_ring_doorbell(struct fjq_worker *w)
{
	if (unlikely(w->pool->attrs.debug))
		fjq_debug_forked(w);
	fjq_doorbell_ring(w);
}
EXPORT_SYMBOL_GPL(__fjq_ring_doorbell);

void __fjq_fork(struct fjq_worker *w, struct fjq_task *task)
{
	fjq_push(w, task);
	__fjq_ring_doorbell(w);
}
EXPORT_SYMBOL_GPL(__fjq_fork);

/**
 * fjq_fork_lazy() - fork a task that may not be worth a wake-up
 * @w: the worker that the calling task was given
 * @task: as for fjq_fork()
 *
 * Threads that are looking for work can take @task at once.  Sleeping ones are
 * woken for it by fjq_recruit(), by the next fjq_fork(), or within about two
 * milliseconds.
 *
 * Context: A task.  Never fails, allocates or sleeps.
 */
void fjq_fork_lazy(struct fjq_worker *w, struct fjq_task *task)
{
	task->scope = w->scope;
	task->state = 0;
	fjq_push(w, task);
	if (unlikely(w->pool->attrs.debug))
		fjq_debug_forked(w);
	/* The tick does not know of sleeping joins. */
	fjq_wake_watchers(w);
	if (atomic_read(&w->doorbell) & FJQ_BELL_IDLE)
		fjq_tick_request(w->pool);
}
EXPORT_SYMBOL_GPL(fjq_fork_lazy);

/**
 * fjq_recruit() - wake a thread for the tasks that were forked lazily
 * @w: the worker that the calling task was given
 *
 * Context: A task.  Never sleeps.
 */
void fjq_recruit(struct fjq_worker *w)
{
	if (!fjq_deque_empty(&w->deque))
		fjq_doorbell_ring(w);
}
EXPORT_SYMBOL_GPL(fjq_recruit);

bool __fjq_unfork(struct fjq_worker *w, struct fjq_task *task)
{
	if (fjq_poll(w) || fjq_stack_short(w))
		return false;
	/* The debug checks want to see the task run, so have the caller join it. */
	if (unlikely(w->pool->attrs.debug) || !fjq_deque_unpush(&w->deque, task))
		return false;
	fjq_count(w, FJQ_STAT_JOIN_TOP);
	return true;
}
EXPORT_SYMBOL_GPL(__fjq_unfork);

/* Take @task back to run it here, or else see it done.  True: taken back. */
static bool fjq_take_back_or_wait(struct fjq_worker *w, struct fjq_task *task)
{
	if (fjq_task_done(task)) {
		fjq_count(w, FJQ_STAT_JOIN_DONE);
		return false;
	}
	if (!(fjq_task_state(task) >> FJQ_TASK_THIEF_SHIFT)) {
		if (fjq_deque_unpush(&w->deque, task)) {
			fjq_count(w, FJQ_STAT_JOIN_TOP);
			return true;
		}
		if (fjq_deque_remove(&w->deque, task)) {
			fjq_count(w, FJQ_STAT_JOIN_DEEP);
			fjq_recruit(w);
			return true;
		}
		/* Even a removal that failed has hidden the newer tasks. */
		fjq_recruit(w);
	}
	fjq_count(w, FJQ_STAT_JOIN_STOLEN);
	fjq_help_until_done(w, task);
	return false;
}

int __fjq_join(struct fjq_worker *w, struct fjq_task *task)
{
	bool debug = w->pool->attrs.debug;
	int status;

	if (unlikely(debug) && !fjq_debug_may_join(w, task))
		return -EINVAL;
	status = fjq_take_back_or_wait(w, task) ? __fjq_call(w, task) : task->status;
	if (unlikely(debug))
		fjq_debug_joined(w, task);
	return status;
}
EXPORT_SYMBOL_GPL(__fjq_join);

/**
 * fjq_call_all() - run an array of tasks in parallel, and join them all
 * @w: the worker that the calling task was given
 * @first: the task in the array's first element
 * @count: the number of elements
 * @stride: the size of one
 *
 * Context: A task.  May sleep.
 * Return: 0, or the error of the first task in the array that failed.
 */
int fjq_call_all(struct fjq_worker *w, struct fjq_task *first, size_t count, size_t stride)
{
	int err;

	if (!count)
		return 0;
	/* Backwards, so that each is the newest when its turn comes. */
	for (size_t i = count - 1; i; i--)
		fjq_fork(w, (void *)first + i * stride);
	err = fjq_call(w, first);
	for (size_t i = 1; i < count; i++) {
		int status = fjq_join(w, (void *)first + i * stride);

		err = err ?: status;
	}
	return err;
}
EXPORT_SYMBOL_GPL(fjq_call_all);
