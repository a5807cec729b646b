// SPDX-License-Identifier: GPL-2.0
/* Running a job on the calling thread, with the pool's workers stealing from it. */

#include <linux/sched/signal.h>

#include "invoke.h"
#include "task.h"
#include "wake.h"
#include "worker.h"

static struct fjq_worker *fjq_slot_borrow(struct fjq_pool *pool)
{
	unsigned int nr = pool->first_spare - pool->nr_workers;
	unsigned int slot = raw_smp_processor_id() * 2 % nr;

	for (unsigned int tried = 0; tried < nr; tried++) {
		unsigned int id = pool->nr_workers + slot;

		/*
		 * Pairs with clear_bit_unlock() in fjq_invoke_borrowed().  It is
		 * also a full barrier, so a sleeper that passed this slot over is
		 * seen by the first fork (IDLE).
		 */
		if (!test_bit(id, pool->active) && !test_and_set_bit(id, pool->active))
			return pool->workers[id];
		if (++slot == nr)
			slot = 0;
	}
	return NULL;
}

static int fjq_invoke_on(struct fjq_worker *w, struct fjq_task *task)
{
	fjq_count(w, FJQ_STAT_INVOKE);
	return fjq_run_root(w, task);
}

static int fjq_invoke_borrowed(struct fjq_worker *w, struct fjq_worker *outer,
			       struct fjq_task *task)
{
	int status;

	w->outer = outer;
	fjq_worker_attach(w);
	fjq_doorbell_set(w, FJQ_BELL_IDLE);
	status = fjq_invoke_on(w, task);
	fjq_leave_host(w);
	fjq_worker_detach(w);
	clear_bit_unlock(w->id, w->pool->active);
	return status;
}

/* Nobody knows of this worker, so nobody steals from it. */
static noinline_for_stack int fjq_invoke_serially(struct fjq_pool *pool, struct fjq_worker *outer,
						  struct fjq_task *task)
{
	struct fjq_worker w;
	int status;

	fjq_worker_init(&w, pool, pool->nr_workers);
	w.outer = outer;
	fjq_worker_attach(&w);
	status = fjq_run_root(&w, task);
	fjq_worker_detach(&w);
	return status;
}

/* Run @task, whose scope is set, here.  @w is the current worker, or NULL. */
int fjq_run_here(struct fjq_pool *pool, struct fjq_worker *w, struct fjq_task *task)
{
	struct fjq_worker *slot;

	/* Helpers would not share our right to the memory reserves. */
	if (unlikely(current->flags & PF_MEMALLOC))
		return fjq_invoke_serially(pool, w, task);
	if (w && w->pool == pool)
		return fjq_invoke_on(w, task);

	slot = fjq_slot_borrow(pool);
	return slot ? fjq_invoke_borrowed(slot, w, task) : fjq_invoke_serially(pool, w, task);
}

static int __fjq_invoke(struct fjq_pool *pool, struct fjq_task *task, bool killable)
{
	struct fjq_worker *w;
	struct fjq_scope scope;

	might_sleep();
	pool = pool ?: fjq_common_pool;
	w = fjq_current_worker();
	fjq_scope_init(&scope, w ? w->scope : NULL);
	scope.signalled = killable ? current : NULL;
	scope.invoked_from = w ? w->pool : NULL;
	scope.usage = scope.parent && w->pool == pool ? scope.parent->usage : NULL;
	task->scope = &scope;
	return fjq_run_here(pool, w, task);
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
	return __fjq_invoke(pool, task, false);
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
	int status = __fjq_invoke(pool, task, true);

	return status == -ECANCELED && fatal_signal_pending(current) ? -EINTR : status;
}
EXPORT_SYMBOL_GPL(fjq_invoke_killable);
