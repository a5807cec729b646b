// SPDX-License-Identifier: GPL-2.0
/*
 * The scope that a thread is working in, its cancellation, and the poll.
 *
 * The inline join and call test one thing, the floor.  Whoever needs more of a thread raises
 * its floor: a thief that wants its tasks, a cancellation, and the tick, every millisecond.
 * The thread then polls, which sees to all of those and lowers the floor.
 */

#include <linux/sched/signal.h>
#include <trace/events/fjq.h>

#include "../watch/watch.h"
#include "fork.h"

/*
 * Take on @scope and the PF_ flags @memalloc, for an item, a root or a task from another thread.
 * @fn names that task.
 */
void fjq_scope_enter(struct fjq_thread *t, struct fjq_scope *scope, const void *fn,
		     unsigned int memalloc, struct fjq_outer *outer)
{
	struct task_struct *self = READ_ONCE(t->owner);

	/* Private tasks get their scope when they are published, so that cannot wait. */
	fjq_publish(t);
	outer->scope = t->scope;
	outer->running = t->watched.running;
	outer->draining = t->draining;
	outer->added_flags = memalloc & ~self->flags;
	outer->metering = scope->usage && fjq_meter_start(t);
	outer->charging = scope->payer && scope->payer != self && fjq_charge_enter(t, scope, outer);
	t->draining = NULL;
	WRITE_ONCE(t->scope, scope);
	WRITE_ONCE(t->watched.running, fn);
	if (outer->added_flags)
		self->flags |= outer->added_flags;
	trace_fjq_task_start(t->id, fn);
}

/* Do this before reporting the task as done, which may end its scope. */
void fjq_scope_leave(struct fjq_thread *t, struct fjq_outer *outer)
{
	trace_fjq_task_end(t->id);
	if (outer->metering)
		fjq_meter_stop(t, t->scope->usage);
	if (outer->charging)
		fjq_charge_leave(outer);
	if (outer->added_flags)
		current->flags &= ~outer->added_flags;
	/*
	 * If the outer scope was cancelled meanwhile, and this one did not inherit that, a poll
	 * has lowered the floor again.  So have the outer task look once more.
	 */
	if (outer->scope && t->scope != outer->scope &&
	    (t->scope->detached || t->scope->parent != outer->scope))
		fjq_raise_floor(t);
	t->draining = outer->draining;
	WRITE_ONCE(t->scope, outer->scope);
	WRITE_ONCE(t->watched.running, outer->running);
}

/* A scope has been cancelled, so have every thread of @pool look at its own. */
void fjq_raise_floors(struct fjq_pool *pool)
{
	unsigned int nr_ids = fjq_nr_ids(pool), id;

	/* CANCEL: pairs with the barrier in fjq_attend(). */
	fjq_mb();
	fjq_for_each_id(id, pool->active, nr_ids, 0)
		fjq_raise_floor(pool->threads[id]);
}

/* Lone callers, and invokes nested in pools other than @pool, hear of it at their next tick. */
void fjq_scope_cancel(struct fjq_scope *scope, struct fjq_pool *pool)
{
	if (READ_ONCE(scope->cancelled))
		return;
	WRITE_ONCE(scope->cancelled, true);
	if (pool)
		fjq_raise_floors(pool);
}

static bool fjq_scope_cancelled(struct fjq_scope *scope)
{
	for (; scope; scope = scope->detached ? NULL : scope->parent) {
		if (READ_ONCE(scope->cancelled) ||
		    (scope->is_job && READ_ONCE(scope->pool->cancelled)) ||
		    (scope->signalled && fatal_signal_pending(scope->signalled)))
			return true;
	}
	return false;
}

/* Do what a raised floor may stand for.  The caller then looks for cancellation. */
static void fjq_attend(struct fjq_thread *t)
{
	fjq_publish(t);
	fjq_activate(t);
	/* Only the tick would raise it again, and the debug checks are all on the slow paths. */
	if (likely(t->active && !t->pool->debug))
		fjq_deque_lower_floor(t);
	/* CANCEL: this thread sees the cancellation, or the floor goes up again. */
	fjq_mb();
	fjq_relax(t);
}

/**
 * fjq_cancelled() - has the calling task's job been cancelled?
 * @w: the worker that the task was given
 *
 * Context: A task.  Never sleeps.
 * Return: True if it should stop, and return -ECANCELED.
 */
bool fjq_cancelled(struct fjq_worker *w)
{
	struct fjq_thread *t = fjq_thread_of(w);

	WRITE_ONCE(t->watched.polls, t->watched.polls + 1);
	if (likely(!fjq_scope_cancelled(t->scope)))
		return false;
	/* From now on no task may start by an inline path. */
	fjq_raise_floor(t);
	return true;
}
EXPORT_SYMBOL_GPL(fjq_cancelled);

/**
 * fjq_poll() - let other threads run, and look for cancellation
 * @w: the worker that the task was given
 *
 * A task that computes for long without a join calls this every millisecond or
 * so, as other kernel code calls cond_resched().
 *
 * Context: A task.  May sleep.
 * Return: 0, or -ECANCELED if the task should stop.
 */
int fjq_poll(struct fjq_worker *w)
{
	struct fjq_thread *t = fjq_thread_of(w);

	if (READ_ONCE(w->floor) == FJQ_FLOOR_RAISED || fjq_owner_flags(t) & _TIF_NEED_RESCHED)
		fjq_attend(t);
	return fjq_cancelled(w) ? -ECANCELED : 0;
}
EXPORT_SYMBOL_GPL(fjq_poll);

/**
 * fjq_abort() - cancel the job, invoke or loop that the calling task is part of
 * @w: the worker that the task was given
 *
 * Only the innermost is cancelled, with whatever is nested in it.  It then fails with
 * -ECANCELED, unless it has another error.
 *
 * Context: A task.  Never sleeps.
 */
void fjq_abort(struct fjq_worker *w)
{
	struct fjq_thread *t = fjq_thread_of(w);

	atomic_cmpxchg(&t->scope->error, 0, -ECANCELED);
	fjq_scope_cancel(t->scope, t->pool);
	fjq_raise_floor(t);
}
EXPORT_SYMBOL_GPL(fjq_abort);

/**
 * fjq_should_yield() - should a completer stop for now?
 * @w: the worker that its compute was given
 *
 * A thread that a program has lent must be able to go back to it, and a job on the
 * device pauses while its submitter is frozen.  A compute that may take over a
 * millisecond asks this that often.  If it is true, the compute notes how far it
 * has come and returns FJQ_COMPLETER_AGAIN.
 *
 * Context: A completer's compute.  Never sleeps.
 * Return: True if its thread is wanted elsewhere.
 */
bool fjq_should_yield(struct fjq_worker *w)
{
	struct fjq_thread *t = fjq_thread_of(w);

	return t->draining && fjq_must_leave_tree(t, t->draining);
}
EXPORT_SYMBOL_GPL(fjq_should_yield);

/* A typed task has no way to return @err, so its job or invoke will. */
void __fjq_fail(struct fjq_worker *w, int err)
{
	atomic_cmpxchg(&fjq_thread_of(w)->scope->error, 0, err);
	fjq_abort(w);
}
EXPORT_SYMBOL_GPL(__fjq_fail);

/**
 * fjq_error() - has every typed task run?
 * @w: the worker that the calling task was given
 *
 * A work item has no status to fail with, so it asks this before it trusts a typed task's result.
 *
 * Context: A task.  Never sleeps.
 * Return: 0, or -EOVERFLOW or -ECANCELED if a typed task of the same item, job or invoke could not
 * run, or one of its tasks has called fjq_abort().
 */
int fjq_error(struct fjq_worker *w)
{
	return atomic_read(&fjq_thread_of(w)->scope->error);
}
EXPORT_SYMBOL_GPL(fjq_error);
