// SPDX-License-Identifier: GPL-2.0
/* Fork and join, when the inline paths will not do. */

#include "../watch/watch.h"
#include "fork.h"

/* The inline path has put a task on the private list, and found the doorbell set. */
void __fjq_fork(struct fjq_worker *w)
{
	struct fjq_thread *t = fjq_thread_of(w);

	if (unlikely(t->pool->debug))
		fjq_debug_forked(t);
	fjq_deque_publish(t);
	fjq_doorbell_answer(t, false);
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
	struct fjq_thread *t = fjq_thread_of(w);

	if (unlikely(t->pool->debug))
		fjq_debug_forked(t);
	fjq_publish(t);
	task->scope = t->scope;
	task->state = fjq_memalloc_to_state(READ_ONCE(t->owner)->flags);
	fjq_deque_push(t, task);
	fjq_doorbell_answer(t, true);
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
	struct fjq_thread *t = fjq_thread_of(w);

	fjq_deque_publish(t);
	fjq_announce(t);
}
EXPORT_SYMBOL_GPL(fjq_recruit);

bool __fjq_unfork(struct fjq_worker *w, struct fjq_task *task)
{
	struct fjq_thread *t = fjq_thread_of(w);

	/* The debug checks want to see the task run, so have the caller join it. */
	if (fjq_check(t) || fjq_stack_short(t) || unlikely(t->pool->debug))
		return false;
	fjq_publish(t);
	if (!fjq_ring_unpush(&t->ring, task))
		return false;
	fjq_count(t, FJQ_STAT_JOIN_TOP);
	return true;
}
EXPORT_SYMBOL_GPL(__fjq_unfork);

/* Take @task back to run it here, or else see it done.  True: taken back. */
static bool fjq_take_back_or_wait(struct fjq_thread *t, struct fjq_task *task)
{
	if (fjq_task_done(task)) {
		fjq_count(t, FJQ_STAT_JOIN_DONE);
		return false;
	}
	if (!(fjq_task_state(task) >> FJQ_TASK_THIEF_SHIFT)) {
		bool removed;

		if (fjq_ring_unpush(&t->ring, task)) {
			fjq_count(t, FJQ_STAT_JOIN_TOP);
			return true;
		}
		removed = fjq_ring_remove(&t->ring, task);
		/* Even a removal that failed has hidden the newer tasks for a moment. */
		fjq_announce(t);
		if (removed) {
			fjq_count(t, FJQ_STAT_JOIN_DEEP);
			return true;
		}
	}
	fjq_count(t, FJQ_STAT_JOIN_STOLEN);
	fjq_help_until_done(t, task, !fjq_stack_short(t));
	return false;
}

int __fjq_join(struct fjq_worker *w, struct fjq_task *task)
{
	struct fjq_thread *t = fjq_thread_of(w);
	bool debug = t->pool->debug;
	int status;

	/* Only a published task has a state. */
	fjq_publish(t);
	if (unlikely(debug) && !fjq_debug_may_join(t, task))
		return -EINVAL;
	status = fjq_take_back_or_wait(t, task) ? __fjq_call(w, task) : task->status;
	if (unlikely(debug))
		fjq_debug_joined(t, task);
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
 * Return: 0, or the error of the first task in the array that failed.  That is -ECANCELED
 * only if no task has another error, which may be what caused the cancellation.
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

		if (!err || (err == -ECANCELED && status))
			err = status;
	}
	return fjq_scope_status(fjq_thread_of(w)->scope, err);
}
EXPORT_SYMBOL_GPL(fjq_call_all);
