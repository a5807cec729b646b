// SPDX-License-Identifier: GPL-2.0
/* Running one task, in each of the ways that a thread can come by it. */

#include "../watch/watch.h"
#include "fork.h"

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
	return fjq_check(t) ?: fjq_stack_short(t) ? fjq_hand_off(t, task, false) :
						    fjq_run(t, task);
}
EXPORT_SYMBOL_GPL(__fjq_call);

/* Run @task in the scope that it names, and with those PF_ flags. */
int fjq_run_in_scope(struct fjq_thread *t, struct fjq_task *task, unsigned int memalloc)
{
	struct fjq_outer outer;
	int status;

	fjq_scope_enter(t, task->scope, task->fn, memalloc, &outer);
	if (fjq_cancelled(&t->w))
		status = -ECANCELED;
	else if (unlikely(fjq_stack_short(t)))
		status = fjq_hand_off(t, task, true);
	else
		status = fjq_run(t, task);
	fjq_scope_leave(t, &outer);
	return status;
}

/* Run a task from the thread's own deque, ahead of its join if it has one. */
void fjq_run_own(struct fjq_thread *t, struct fjq_task *task)
{
	struct task_struct *self = READ_ONCE(t->owner);
	unsigned int added = fjq_task_memalloc(task) & ~self->flags;

	fjq_count(t, FJQ_STAT_POP);
	if (unlikely(added))
		self->flags |= added;
	if (task->state & FJQ_TASK_COMPLETER) {
		fjq_completer_run(t, task);
	} else {
		task->status = fjq_check(t) ?: fjq_run(t, task);
		WRITE_ONCE(task->state, FJQ_TASK_DONE);
	}
	if (unlikely(added))
		self->flags &= ~added;
}

static void fjq_run_claimed(struct fjq_thread *t, struct fjq_thread *victim, struct fjq_task *task)
{
	unsigned int memalloc = fjq_task_memalloc(task);
	struct fjq_outer outer;
	int status;

	fjq_task_claim(t, victim, task);
	t->nr_claimed++;
	fjq_scope_enter(t, task->scope, task->fn, memalloc, &outer);
	fjq_count(t, FJQ_STAT_STEAL);
	status = fjq_check(t) ?: fjq_run(t, task);
	fjq_scope_leave(t, &outer);
	t->nr_claimed--;
	fjq_task_finish(victim, task, status);
}

/* @t's deque is empty.  Whoever waits for @victim waits for this task too. */
void fjq_run_stolen(struct fjq_thread *t, struct fjq_thread *victim, struct fjq_task *task)
{
	struct fjq_chain chain = t->chain;

	WRITE_ONCE(t->chain.overdraft, chain.overdraft || READ_ONCE(victim->chain.overdraft));
	WRITE_ONCE(t->chain.rescued, chain.rescued || READ_ONCE(victim->chain.rescued));
	if (task->state & FJQ_TASK_COMPLETER)
		fjq_tree_work(t, task, true);
	else
		fjq_run_claimed(t, victim, task);
	WRITE_ONCE(t->chain, chain);
}
