// SPDX-License-Identifier: GPL-2.0
/* Running one task, in each of the ways that a thread can come by it. */

#include "../base/queue.h"
#include "../watch/debug.h"
#include "completer.h"
#include "handoff.h"
#include "link.h"
#include "run.h"
#include "scope.h"

static noinline_for_stack int fjq_run_checked(struct fjq_thread *t, struct fjq_task *task)
{
	struct fjq_debug_state before;
	int status;

	fjq_debug_enter(t, &before, task->fn);
	status = task->fn(&t->w, task);
	fjq_debug_leave(t, &before);
	return status;
}

/* The scope is @task's, it is not cancelled, and the stack is long enough. */
static int fjq_run(struct fjq_thread *t, struct fjq_task *task)
{
	return unlikely(t->pool->debug) ? fjq_run_checked(t, task) : task->fn(&t->w, task);
}

int __fjq_call(struct fjq_worker *w, struct fjq_task *task)
{
	struct fjq_thread *t = fjq_thread_of(w);

	if (unlikely(t->pool->debug))
		fjq_debug_check_owner(t);
	return fjq_check(t) ?: fjq_stack_short(t) ? fjq_hand_off(t, task) : fjq_run(t, task);
}
EXPORT_SYMBOL_GPL(__fjq_call);

/* Run the root of a job or invoke, in the scope that it names. */
int fjq_run_root(struct fjq_thread *t, struct fjq_task *task)
{
	struct fjq_scope *scope = task->scope;
	struct fjq_outer outer;
	int status;

	fjq_scope_enter(t, scope, task->fn, &outer);
	if (fjq_cancelled(&t->w))
		status = -ECANCELED;
	else if (unlikely(fjq_stack_short(t)))
		status = fjq_hand_off_root(t, task);
	else
		status = fjq_run(t, task);
	fjq_scope_leave(t, &outer);
	return fjq_scope_status(scope, status);
}

/* Run and complete a job that has left the queue. */
void fjq_run_job(struct fjq_thread *t, struct fjq_job *job)
{
	fjq_count(t, FJQ_STAT_JOB);
	fjq_job_complete(job, fjq_run_root(t, job->root));
}

/* Run a root with a deque that no other thread knows of.  @outer is the current one, or NULL. */
noinline_for_stack int fjq_run_alone(struct fjq_pool *pool, struct fjq_thread *outer,
				     struct fjq_task *task)
{
	struct fjq_thread t;
	int status;

	atomic_inc(&pool->nr_lone_callers);
	fjq_thread_init(&t, pool, FJQ_CALLER);
	t.alone = true;
	t.owner = current;
	fjq_thread_attach(&t, outer);
	status = fjq_run_root(&t, task);
	fjq_thread_detach(&t);
	/* Pairs with the acquire in fjq_callers_gone(). */
	atomic_dec_return_release(&pool->nr_lone_callers);
	return status;
}

/* Run a task from the thread's own deque, ahead of its join if it has one. */
void fjq_run_own(struct fjq_thread *t, struct fjq_task *task)
{
	fjq_count(t, FJQ_STAT_POP);
	if (task->state & FJQ_TASK_COMPLETER) {
		fjq_completer_run(t, task);
	} else {
		task->status = fjq_check(t) ?: fjq_run(t, task);
		WRITE_ONCE(task->state, FJQ_TASK_DONE);
	}
}

/* @t's deque is empty. */
void fjq_run_stolen(struct fjq_thread *t, struct fjq_thread *victim, struct fjq_task *task)
{
	struct fjq_outer outer;
	int status;

	if (task->state & FJQ_TASK_COMPLETER) {
		fjq_completer_run_stolen(t, task);
		return;
	}
	fjq_task_claim(t, victim, task);
	t->nr_claimed++;
	fjq_scope_enter(t, task->scope, task->fn, &outer);
	fjq_count(t, FJQ_STAT_STEAL);
	status = fjq_check(t) ?: fjq_run(t, task);
	fjq_scope_leave(t, &outer);
	t->nr_claimed--;
	fjq_task_finish(victim, task, status);
}

/* Lend @t's stack to a task, which is to notice no difference.  fjq_handoff_end() follows. */
void fjq_run_handoff(struct fjq_thread *t, struct fjq_handoff *handoff)
{
	struct fjq_task *task = handoff->task;
	unsigned int flags = current->flags;

	fjq_count(t, FJQ_STAT_HANDOFF);
	fjq_task_claim(t, handoff->from, task);
	t->nr_claimed++;
	current->flags |= handoff->flags;
	/* Helpers would not share the right to the memory reserves. */
	if (handoff->flags & PF_MEMALLOC)
		task->status = fjq_run_alone(t->pool, t, task);
	else
		task->status = fjq_run_root(t, task);
	current_restore_flags(flags, FJQ_MEMALLOC_FLAGS | PF_MEMALLOC);
	t->nr_claimed--;
	/* DONE: pairs with fjq_task_state().  Our deque is no longer the task's. */
	fjq_store_release(&task->state, FJQ_TASK_DONE);
}
