// SPDX-License-Identifier: GPL-2.0
/* Running one task: its scope, its stack, and telling its owner the result. */

#include <linux/sched/signal.h>
#include <trace/events/fjq.h>

#include "completer.h"
#include "debug.h"
#include "handoff.h"
#include "help.h"
#include "meter.h"
#include "task.h"
#include "worker.h"

/* RCU wants to hear from a thread now and then, even if no other wants its CPU. */
#define FJQ_RELAX_INTERVAL	16

void fjq_scope_init(struct fjq_scope *scope, struct fjq_scope *parent)
{
	/* A stray fjq_cancel() may race with a job's resubmission. */
	WRITE_ONCE(scope->cancelled, false);
	scope->parent = parent;
	scope->memalloc = in_task() ? current->flags & FJQ_MEMALLOC_FLAGS : 0;
	scope->signalled = NULL;
	scope->invoked_from = NULL;
}

/* Take on the scope of @task, which comes from another thread or is a root. */
void fjq_scope_enter(struct fjq_worker *w, struct fjq_task *task, struct fjq_outer *outer)
{
	struct fjq_scope *scope = task->scope;

	outer->scope = w->scope;
	outer->running = w->running;
	outer->flags = w->thread->flags;
	outer->metering = scope->usage && fjq_meter_start(w);
	w->scope = scope;
	WRITE_ONCE(w->running, fjq_task_function(task));
	if (scope->memalloc)
		w->thread->flags |= scope->memalloc;
	trace_fjq_task_start(w);
}

/* Do this before reporting the task as done, which may end its scope. */
void fjq_scope_leave(struct fjq_worker *w, const struct fjq_outer *outer)
{
	trace_fjq_task_end(w);
	if (outer->metering)
		fjq_meter_stop(w, w->scope->usage);
	if (w->scope->memalloc)
		current_restore_flags(outer->flags, FJQ_MEMALLOC_FLAGS);
	w->scope = outer->scope;
	WRITE_ONCE(w->running, outer->running);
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
	WRITE_ONCE(w->polls, w->polls + 1);
	for (struct fjq_scope *scope = w->scope; scope; scope = scope->parent) {
		if (READ_ONCE(scope->cancelled))
			return true;
		if (scope->signalled && fatal_signal_pending(scope->signalled)) {
			/* Let the inline paths see it too. */
			WRITE_ONCE(scope->cancelled, true);
			return true;
		}
	}
	return false;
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
	if (!(w->polls % FJQ_RELAX_INTERVAL) || read_ti_thread_flags(w->info) & _TIF_NEED_RESCHED)
		fjq_relax(w);
	return fjq_cancelled(w) ? -ECANCELED : 0;
}
EXPORT_SYMBOL_GPL(fjq_poll);

/**
 * fjq_abort() - cancel the job, invoke or loop that the calling task is part of
 * @w: the worker that the task was given
 *
 * Only the innermost is cancelled, with whatever is nested in it.
 *
 * Context: A task.  Never sleeps.
 */
void fjq_abort(struct fjq_worker *w)
{
	WRITE_ONCE(w->scope->cancelled, true);
}
EXPORT_SYMBOL_GPL(fjq_abort);

/* Run @task, in the current scope, on a stack that is known to be long enough. */
int fjq_run(struct fjq_worker *w, struct fjq_task *task)
{
	int err = fjq_poll(w);

	if (err)
		return err;
	if (unlikely(w->pool->attrs.debug))
		return fjq_debug_run(w, task);
	return task->fn(w, task);
}

int __fjq_call(struct fjq_worker *w, struct fjq_task *task)
{
	if (unlikely(w->pool->attrs.debug))
		fjq_debug_check_owner(w);
	if (unlikely(fjq_stack_short(w)))
		return fjq_poll(w) ?: fjq_hand_off(w, task);
	return fjq_run(w, task);
}
EXPORT_SYMBOL_GPL(__fjq_call);

/* Run @task in the scope that it names. */
int fjq_run_root(struct fjq_worker *w, struct fjq_task *task)
{
	struct fjq_outer outer;
	int status;

	fjq_scope_enter(w, task, &outer);
	status = __fjq_call(w, task);
	fjq_scope_leave(w, &outer);
	return status;
}

/* Record that @thief, whose deque is empty, is about to run @owner's @task. */
void fjq_task_claim(struct fjq_worker *thief, struct fjq_worker *owner, struct fjq_task *task)
{
	fjq_race_window();
	/* CLAIM: pairs with fjq_task_state().  Who sees it sees the thief's link cleared. */
	fjq_store_release(&task->state, (thief->id + 1) << FJQ_TASK_THIEF_SHIFT);
	fjq_help_nudge(owner, task);
}

/* After the release below, @task is @owner's to free and only its address is used. */
void fjq_task_finish(struct fjq_worker *owner, struct fjq_task *task, int status)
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

/* Run a task from the worker's own deque, ahead of its join if it has one. */
void fjq_run_own(struct fjq_worker *w, struct fjq_task *task)
{
	fjq_count(w, FJQ_STAT_POP);
	if (task->state & FJQ_TASK_COMPLETER) {
		fjq_completer_run(w, task);
	} else {
		task->status = fjq_run(w, task);
		WRITE_ONCE(task->state, FJQ_TASK_DONE);
	}
}

void fjq_run_stolen(struct fjq_worker *w, struct fjq_worker *victim, struct fjq_task *task)
{
	struct fjq_outer outer;
	int status;

	if (task->state & FJQ_TASK_COMPLETER) {
		fjq_completer_run_stolen(w, task);
		return;
	}
	fjq_task_claim(w, victim, task);
	fjq_scope_enter(w, task, &outer);
	fjq_count(w, FJQ_STAT_STEAL);
	status = fjq_run(w, task);
	fjq_scope_leave(w, &outer);
	fjq_task_finish(victim, task, status);
}
