// SPDX-License-Identifier: GPL-2.0
/* Waiting for a whole pool. */

#include "../base/queue.h"
#include "../tasks/scope.h"
#include "invoke.h"
#include "wait.h"

static bool fjq_would_wait_for_itself(const struct fjq_pool *pool, bool only_jobs)
{
	return WARN_ONCE(fjq_working_in(pool, only_jobs),
			 "fjq: a task of pool %s waits for that whole pool\n", pool->name);
}

/**
 * fjq_pool_flush() - wait for the jobs submitted so far, and their callbacks
 * @pool: NULL for the common pool
 *
 * Context: Any that may sleep, but for @pool's own jobs and their callbacks.  Those
 * would wait for ever, and get a warning instead.
 */
void fjq_pool_flush(struct fjq_pool *pool)
{
	struct fjq_thread *t;
	u64 ticket;

	might_sleep();
	pool = fjq_pool_or_common(pool);
	if (fjq_would_wait_for_itself(pool, true))
		return;
	ticket = fjq_queue_next_ticket(pool);
	t = fjq_wait_begin();
	fjq_wait_var(&pool->jobs, fjq_queue_done_before(pool, ticket), TASK_IDLE,
		     MAX_SCHEDULE_TIMEOUT);
	fjq_wait_end(t);
}
EXPORT_SYMBOL_GPL(fjq_pool_flush);

/* An invoke may submit a job as it ends, and a job may invoke, so look at the jobs twice. */
static bool fjq_pool_quiet(struct fjq_pool *pool)
{
	u64 ticket = fjq_queue_next_ticket(pool);

	return fjq_queue_done_before(pool, ticket) && fjq_callers_gone(pool) &&
	       fjq_queue_next_ticket(pool) == ticket;
}

/**
 * fjq_pool_quiesce() - wait until a pool has no job, callback or invoke at all
 * @pool: NULL for the common pool
 * @timeout: in jiffies, or MAX_SCHEDULE_TIMEOUT
 *
 * Unlike fjq_pool_flush(), this also waits for jobs that are submitted meanwhile,
 * such as by callbacks.  Other modules may keep the common pool busy for ever.
 *
 * Context: Any that may sleep, but for @pool's own tasks and callbacks.
 * Return: 0 if there was a moment of quiet, -ETIMEDOUT, or -EDEADLK with a warning
 * in one of those tasks.
 */
int fjq_pool_quiesce(struct fjq_pool *pool, unsigned long timeout)
{
	unsigned long start = jiffies;
	struct fjq_thread *t;
	bool quiet;

	might_sleep();
	pool = fjq_pool_or_common(pool);
	if (fjq_would_wait_for_itself(pool, false))
		return -EDEADLK;
	t = fjq_wait_begin();
	/* An invoke that ends wakes nobody, as that would cost it a barrier.  So poll. */
	do {
		quiet = fjq_wait_var(&pool->jobs, fjq_pool_quiet(pool), TASK_IDLE, !!timeout);
	} while (!quiet && jiffies - start < timeout);
	fjq_wait_end(t);
	return quiet ? 0 : -ETIMEDOUT;
}
EXPORT_SYMBOL_GPL(fjq_pool_quiesce);

/**
 * fjq_pool_shutdown() - refuse new jobs, and wait until a pool is quiet
 * @pool: a pool from fjq_pool_create()
 * @cancel: first cancel the jobs that it has accepted
 *
 * Invokes and loops that are running in @pool are not cancelled.  They are waited
 * for, unless the caller is part of one.
 *
 * Context: As fjq_pool_flush().
 */
void fjq_pool_shutdown(struct fjq_pool *pool, bool cancel)
{
	if (WARN_ONCE(!pool, "fjq: the common pool cannot be shut down\n"))
		return;
	fjq_queue_close(pool, cancel);
	if (cancel)
		fjq_raise_floors(pool);
	if (fjq_working_in(pool, false))
		fjq_pool_flush(pool);
	else
		fjq_pool_quiesce(pool, MAX_SCHEDULE_TIMEOUT);
}
EXPORT_SYMBOL_GPL(fjq_pool_shutdown);
