// SPDX-License-Identifier: GPL-2.0
/* Running a task on the calling thread, with the pool's workers stealing from it. */

#include <linux/sched/signal.h>

#include "fork.h"

/* Is this thread running a task or callback of @pool, or part of an invoke that one made? */
bool fjq_working_in(const struct fjq_pool *pool)
{
	for (struct fjq_thread *t = fjq_current_thread(); t; t = t->outer) {
		if (t->pool == pool)
			return true;
		for (struct fjq_scope *scope = t->scope; scope; scope = scope->parent) {
			if (scope->pool == pool)
				return true;
		}
	}
	return false;
}

/* @scope is for an invoke that a task of @outer makes in @pool. */
static void fjq_scope_nest(struct fjq_scope *scope, struct fjq_thread *outer, struct fjq_pool *pool)
{
	struct fjq_scope *parent = outer->scope;

	scope->parent = parent;
	scope->pool = outer->pool;
	scope->run = parent->run;
	scope->for_reclaim = parent->for_reclaim;
	scope->charge = outer->charge;
	if (!scope->charge)
		scope->payer = parent->payer;
	if (outer->pool == pool)
		scope->usage = parent->usage;
}

static int fjq_run_invoked(struct fjq_thread *t, void *task)
{
	fjq_count(t, FJQ_STAT_INVOKE);
	return fjq_run_root(t, task, 0);
}

static bool fjq_deque_empty_now(struct fjq_thread *t)
{
	fjq_publish(t);
	return fjq_ring_empty(&t->ring);
}

static int __fjq_invoke(struct fjq_pool *pool, struct fjq_task *task, unsigned int flags)
{
	struct fjq_thread *outer = fjq_current_thread();
	struct task_struct *self = current;
	struct fjq_scope scope = {
		.detached = flags & FJQ_INVOKE_F_DETACHED,
		.payer = self,
		.signalled = flags & FJQ_INVOKE_F_KILLABLE ? self : NULL,
	};

	might_sleep();
	pool = fjq_pool_or_common(pool);
	task->scope = &scope;
	if (outer) {
		fjq_scope_nest(&scope, outer, pool);
		/* A task may do nothing but invoke, so this counts as a poll. */
		if (READ_ONCE(outer->w.floor) == FJQ_FLOOR_RAISED)
			fjq_poll(&outer->w);
		if (outer->pool == pool && !(self->flags & PF_MEMALLOC) &&
		    (!(flags & FJQ_INVOKE_F_EMPTY) || fjq_deque_empty_now(outer)))
			return fjq_run_invoked(outer, task);
	}
	return fjq_as_caller(pool, outer, fjq_run_invoked, task);
}

static int fjq_killed_status(int status)
{
	return status == -ECANCELED && fatal_signal_pending(current) ? -EINTR : status;
}

int fjq_invoke_tree(struct fjq_pool *pool, struct fjq_completer *root, unsigned int flags)
{
	struct fjq_tree_call call;
	int status;

	fjq_tree_call_init(&call, root);
	status = __fjq_invoke(pool, &call.task, flags);
	fjq_tree_call_end(&call);
	return flags & FJQ_INVOKE_F_KILLABLE ? fjq_killed_status(status) : status;
}

/**
 * fjq_invoke() - run a task on the calling thread, with a pool's help
 * @pool: NULL for the common pool
 * @task: the root of the job
 *
 * Called from a task, in any pool, it is cancelled when that task's job is.
 *
 * Context: Any that may sleep.
 * Return: As fjq_join().
 */
int fjq_invoke(struct fjq_pool *pool, struct fjq_task *task)
{
	return __fjq_invoke(pool, task, 0);
}
EXPORT_SYMBOL_GPL(fjq_invoke);

/**
 * fjq_invoke_killable() - fjq_invoke(), cancelled by a fatal signal
 * @pool: NULL for the common pool
 * @task: the root of the job
 *
 * Even when killed it returns only after every task has stopped.
 *
 * Context: Any that may sleep.
 * Return: As fjq_invoke(), but -EINTR if a fatal signal cancelled it.
 */
int fjq_invoke_killable(struct fjq_pool *pool, struct fjq_task *task)
{
	return fjq_killed_status(__fjq_invoke(pool, task, FJQ_INVOKE_F_KILLABLE));
}
EXPORT_SYMBOL_GPL(fjq_invoke_killable);

/**
 * fjq_invoke_detached() - fjq_invoke(), not cancelled with the calling task's job
 * @pool: NULL for the common pool
 * @task: the root of the job
 *
 * This is for clean-up, which has to run just when the job has been cancelled.
 * Loops and invokes that @task makes are safe from that cancellation too.
 *
 * Context: Any that may sleep.
 * Return: As fjq_invoke().
 */
int fjq_invoke_detached(struct fjq_pool *pool, struct fjq_task *task)
{
	return __fjq_invoke(pool, task, FJQ_INVOKE_F_DETACHED);
}
EXPORT_SYMBOL_GPL(fjq_invoke_detached);

/**
 * fjq_completer_invoke() - fjq_invoke() for a tree of completers
 * @pool: NULL for the common pool
 * @root: as for fjq_completer_call()
 * @killable: as with fjq_invoke_killable()
 *
 * Context: Any that may sleep.
 * Return: As fjq_completer_call(), but -EINTR if a fatal signal cancelled it.
 */
int fjq_completer_invoke(struct fjq_pool *pool, struct fjq_completer *root, bool killable)
{
	return fjq_invoke_tree(pool, root, killable ? FJQ_INVOKE_F_KILLABLE : 0);
}
EXPORT_SYMBOL_GPL(fjq_completer_invoke);
