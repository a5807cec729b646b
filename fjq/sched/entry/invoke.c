// SPDX-License-Identifier: GPL-2.0
/*
 * Running a job on the calling thread, with the pool's workers stealing from it.  The caller
 * borrows one of the pool's deques, as one on its own stack could vanish under a thief.
 */

#include <linux/sched/signal.h>

#include "../base/queue.h"
#include "../base/wake.h"
#include "../tasks/completer.h"
#include "../tasks/run.h"
#include "../tasks/scope.h"
#include "invoke.h"

/* @outer is the current fjq_thread, or NULL.  Returns NULL if the caller must work alone. */
struct fjq_thread *fjq_caller_claim(struct fjq_pool *pool, struct fjq_thread *outer)
{
	struct task_struct *self = current;
	unsigned int slot = 2 * raw_smp_processor_id();

	/* It will not answer a thief for a while. */
	if (outer)
		fjq_publish(outer);
	/* Helpers would not share our right to the memory reserves. */
	if (unlikely(self->flags & PF_MEMALLOC))
		return NULL;
	for (unsigned int tried = 0; tried < pool->nr_callers; tried++, slot++) {
		struct fjq_thread *t;

		if (unlikely(slot >= pool->nr_callers))
			slot %= pool->nr_callers;
		t = pool->threads[pool->nr_workers + slot];
		/* Pairs with the release in fjq_thread_detach(). */
		if (!READ_ONCE(t->owner) && !cmpxchg(&t->owner, NULL, self)) {
			fjq_thread_attach(t, outer);
			return t;
		}
	}
	return NULL;
}

void fjq_caller_release(struct fjq_thread *t)
{
	if (t->active) {
		fjq_caller_leave_cpu(t);
		fjq_deactivate(t);
	}
	fjq_thread_detach(t);
}

/* Is no outside caller running an invoke in @pool? */
bool fjq_callers_gone(struct fjq_pool *pool)
{
	for (unsigned int slot = 0; slot < pool->nr_callers; slot++) {
		/* Pairs with the release in fjq_thread_detach(). */
		if (fjq_load_acquire(&pool->threads[pool->nr_workers + slot]->owner))
			return false;
	}
	/* Pairs with the release in fjq_run_alone(). */
	return !atomic_read_acquire(&pool->nr_lone_callers);
}

/* A callback has no scope. */
static bool fjq_is_job(const struct fjq_scope *scope)
{
	return !scope || scope->ticket;
}

/*
 * Is this thread running a task or callback of @pool, or part of an invoke that one made?
 * With @only_jobs, the tasks of an outside caller's invoke do not count.
 */
bool fjq_working_in(const struct fjq_pool *pool, bool only_jobs)
{
	for (struct fjq_thread *t = fjq_current_thread(); t; t = t->outer) {
		if (t->pool == pool && (!only_jobs || fjq_is_job(t->scope)))
			return true;
		for (struct fjq_scope *scope = t->scope; scope; scope = scope->parent) {
			if (scope->invoked_from == pool && (!only_jobs || fjq_is_job(scope->parent)))
				return true;
		}
	}
	return false;
}

/*
 * Run and complete a job that the caller has taken from its pool's queue.  @t is from
 * fjq_caller_claim(), and is released.  With a deque of its own, the job's tasks are not found
 * by joins that help the calling task, and cancelling that task does not reach its callback.
 */
void fjq_run_job_here(struct fjq_job *job, struct fjq_thread *t)
{
	struct fjq_thread *outer;
	struct fjq_scope *scope;
	int status;

	if (t) {
		fjq_run_job(t, job);
		fjq_caller_release(t);
		return;
	}
	outer = fjq_current_thread();
	status = fjq_run_alone(READ_ONCE(job->pool), outer, job->root);
	/* The callback has no deque of its own, so hide the calling task's scope. */
	scope = outer ? xchg(&outer->scope, NULL) : NULL;
	fjq_job_complete(job, status);
	if (outer) {
		WRITE_ONCE(outer->scope, scope);
		/* A poll that could not see that scope may have lowered the floor. */
		fjq_raise_floor(outer);
	}
}

/* @scope is for an invoke that a task, or a callback, of @outer makes in @pool. */
static void fjq_scope_nest(struct fjq_scope *scope, struct fjq_thread *outer, struct fjq_pool *pool)
{
	scope->parent = outer->scope;
	scope->invoked_from = outer->pool;
	if (scope->parent && outer->pool == pool) {
		scope->ticket = scope->parent->ticket;
		scope->usage = scope->parent->usage;
	}
}

static bool fjq_deque_empty_now(struct fjq_thread *t)
{
	fjq_publish(t);
	return fjq_ring_empty(&t->ring);
}

static int __fjq_invoke(struct fjq_pool *pool, struct fjq_task *task, unsigned int flags)
{
	struct fjq_thread *outer = fjq_current_thread(), *t;
	struct task_struct *self = current;
	struct fjq_scope scope = {
		.detached = flags & FJQ_INVOKE_DETACHED,
		.memalloc = self->flags & FJQ_MEMALLOC_FLAGS,
		.signalled = flags & FJQ_INVOKE_KILLABLE ? self : NULL,
	};
	int status;

	might_sleep();
	pool = fjq_pool_or_common(pool);
	task->scope = &scope;
	if (outer) {
		fjq_scope_nest(&scope, outer, pool);
		/* A task may do nothing but invoke, so this counts as a poll. */
		if (READ_ONCE(outer->w.floor) == FJQ_FLOOR_RAISED && outer->scope)
			fjq_poll(&outer->w);
		if (outer->pool == pool && !(self->flags & PF_MEMALLOC) &&
		    (!(flags & FJQ_INVOKE_EMPTY) || fjq_deque_empty_now(outer))) {
			fjq_count(outer, FJQ_STAT_INVOKE);
			return fjq_run_root(outer, task);
		}
	}

	t = fjq_caller_claim(pool, outer);
	if (unlikely(!t))
		return fjq_run_alone(pool, outer, task);
	fjq_count(t, FJQ_STAT_INVOKE);
	status = fjq_run_root(t, task);
	fjq_caller_release(t);
	return status;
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
	return flags & FJQ_INVOKE_KILLABLE ? fjq_killed_status(status) : status;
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
	return fjq_killed_status(__fjq_invoke(pool, task, FJQ_INVOKE_KILLABLE));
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
	return __fjq_invoke(pool, task, FJQ_INVOKE_DETACHED);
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
	return fjq_invoke_tree(pool, root, killable ? FJQ_INVOKE_KILLABLE : 0);
}
EXPORT_SYMBOL_GPL(fjq_completer_invoke);
