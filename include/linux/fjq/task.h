/* SPDX-License-Identifier: GPL-2.0 */
/* Tasks: fork, join and invoke. */
#ifndef _LINUX_FJQ_TASK_H
#define _LINUX_FJQ_TASK_H

#include <linux/fjq/inline.h>

/* Every task starts with at least this many bytes of stack free. */
#define FJQ_STACK_RESERVE	(THREAD_SIZE / 2)

/**
 * fjq_task_init() - prepare a task
 * @task: embedded in the struct that holds its arguments and results
 * @fn: what it does; returns 0 or a negative errno
 *
 * Once joined or taken back, a task may be forked again as it is.
 */
static inline void fjq_task_init(struct fjq_task *task, fjq_fn fn)
{
	task->fn = fn;
}

/**
 * fjq_fork() - let another thread run a task
 * @w: the worker that the calling task was given
 * @task: must be joined or taken back before the calling task returns
 *
 * Context: A task.  Never fails, allocates or sleeps.
 */
static __always_inline void fjq_fork(struct fjq_worker *w, struct fjq_task *task)
{
	fjq_push_private(w, task);
	if (unlikely(atomic_read(&w->doorbell)))
		__fjq_fork(w);
}

/**
 * fjq_join() - finish a forked task
 * @w: the worker that the calling task was given
 * @task: a task that the calling task forked; any of them, in any order
 *
 * Runs @task if it is still queued, and otherwise helps its thief.  Runs only
 * descendants of the calling task.  Afterwards fjq never touches @task again.
 *
 * Context: A task.  May sleep.
 * Return: What @task returned, or -ECANCELED or -EOVERFLOW if it did not run.
 */
static __always_inline int fjq_join(struct fjq_worker *w, struct fjq_task *task)
{
	if (likely(fjq_try_unfork(w, task)))
		return task->fn(w, task);
	return __fjq_join(w, task);
}

/**
 * fjq_unfork() - take back the newest task, to do its work by a direct call
 * @w: the worker that the calling task was given
 * @task: the newest task that the calling task has outstanding
 *
 * Context: A task.  May sleep.
 * Return: True if @task is the caller's again, unrun.  False if it was stolen,
 * the job is cancelled or the stack is short: join it.
 */
static __always_inline bool fjq_unfork(struct fjq_worker *w, struct fjq_task *task)
{
	return likely(fjq_try_unfork(w, task)) || __fjq_unfork(w, task);
}

/**
 * fjq_call() - run a task now, on another thread's stack if this one is short
 * @w: the worker that the calling task was given
 * @task: a task that is neither forked nor running, so not the calling one
 *
 * Context: A task.  May sleep.
 * Return: As fjq_join().
 */
static __always_inline int fjq_call(struct fjq_worker *w, struct fjq_task *task)
{
	if (likely(fjq_all_clear(w)))
		return task->fn(w, task);
	return __fjq_call(w, task);
}

int fjq_call_all(struct fjq_worker *w, struct fjq_task *first, size_t count, size_t stride);
void fjq_fork_lazy(struct fjq_worker *w, struct fjq_task *task);
void fjq_recruit(struct fjq_worker *w);
bool fjq_cancelled(struct fjq_worker *w);
int fjq_poll(struct fjq_worker *w);
int fjq_error(struct fjq_worker *w);
void fjq_abort(struct fjq_worker *w);
void fjq_block_begin(struct fjq_worker *w);
void fjq_block_end(struct fjq_worker *w);
struct fjq_pool *fjq_pool_of(struct fjq_worker *w);

int fjq_invoke(struct fjq_pool *pool, struct fjq_task *task);
int fjq_invoke_killable(struct fjq_pool *pool, struct fjq_task *task);
int fjq_invoke_detached(struct fjq_pool *pool, struct fjq_task *task);

#endif /* _LINUX_FJQ_TASK_H */
