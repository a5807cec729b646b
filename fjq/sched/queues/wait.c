// SPDX-License-Identifier: GPL-2.0
/*
 * Waiting for one job, and cancelling one.
 *
 * A task that waits for a queued job holds on to a thread that the job may need.  If enough
 * tasks did that, the pool would deadlock at its cap.  So one of the pool's own threads runs
 * the job itself.  Other tasks must not, as a job is to run on its pool's CPUs, and a wait
 * with a timeout cannot.  Those mark the job as awaited, which gets it a thread: see lane.c.
 */

#include "../watch/watch.h"
#include "queues.h"

/* How often a waiter looks again at a job that it could not run or withdraw at first. */
#define FJQ_WAIT_RECHECK	(HZ / 10)

static bool fjq_job_over(const struct fjq_job *job)
{
	/* Pairs with the release in fjq_job_complete(). */
	return !fjq_load_acquire(&job->pool);
}

/*
 * A join that helps @t takes whatever is in its deque for a descendant: see fork/search.c.
 * With no such join, a job that has no callback can share the deque, as a nested invoke does.
 * A pool has few deques to borrow, so a long chain of waits depends on that.
 */
static bool fjq_can_share_deque(const struct fjq_thread *t, const struct fjq_pool *pool)
{
	return t->pool == pool && !t->alone && !t->nr_claimed && !t->tree;
}

/* The job is not part of any sleep that its waiter has announced. */
static void fjq_run_unblocked(struct fjq_thread *t, struct fjq_run *run)
{
	struct fjq_shift *shift = t->shift;
	unsigned int depth = shift->block_depth;

	for (unsigned int n = 0; n < depth; n++)
		fjq_block_end(&t->w);
	fjq_run_here(t, run);
	fjq_run_end(run);
	while (depth--)
		fjq_block_begin(&t->w);
}

static int fjq_run_if_queued(struct fjq_thread *t, void *job)
{
	struct fjq_run run;
	bool taken = fjq_work_take(&((struct fjq_job *)job)->work, &run, false);

	if (taken)
		fjq_run_unblocked(t, &run);
	return taken;
}

/*
 * Returns true if the owner of @t was the right thread to run @job, and has.  With a short
 * stack or no deque to borrow, the job is better off with a spare, which the default cap is sure
 * to allow.  So then it runs here only under another cap, and when it has @waited for one.
 */
static bool fjq_run_awaited(struct fjq_thread *t, struct fjq_job *job, bool waited)
{
	struct fjq_thread *first = fjq_outermost(t), *borrowed;
	struct fjq_pool *pool = first->pool;
	bool desperate = waited && !READ_ONCE(pool->spares.elastic), ran;

	/* Under PF_MEMALLOC, the job would get this thread's right to the memory reserves. */
	if (first->kind == FJQ_CALLER || current->flags & PF_MEMALLOC ||
	    READ_ONCE(job->pool) != pool || (fjq_stack_short(t) && !desperate))
		return false;
	if (fjq_can_share_deque(t, pool))
		return fjq_run_if_queued(t, job);
	borrowed = fjq_caller_claim(pool, t);
	if (!borrowed)
		return desperate && fjq_alone(pool, t, fjq_run_if_queued, job);
	ran = fjq_run_if_queued(borrowed, job);
	fjq_caller_release(borrowed);
	return ran;
}

static void fjq_job_check_reclaim(struct fjq_job *job)
{
	unsigned long flags;
	struct fjq_lane *lane;

	rcu_read_lock();
	lane = fjq_work_lock(&job->work, &flags);
	if (lane) {
		__acquire(&lane->seat->lock);
		raw_spin_unlock_irqrestore(&lane->seat->lock, flags);
		fjq_check_reclaim(lane->queue);
	}
	rcu_read_unlock();
}

/* Returns as fjq_wait_var().  @t is the current thread's, or NULL if it is in no task. */
static long fjq_wait_until_over(struct fjq_thread *t, struct fjq_job *job, unsigned int state,
				long timeout)
{
	bool forever = timeout == MAX_SCHEDULE_TIMEOUT;
	long left;

	/* A task may do nothing but submit and wait, so this counts as a poll. */
	if (t)
		fjq_poll(&t->w);
	if (t && t->scope->for_reclaim)
		fjq_job_check_reclaim(job);
	for (bool again = false;; again = true) {
		long slice = min_t(long, timeout, again ? HZ : FJQ_WAIT_RECHECK);

		if (t && forever && fjq_run_awaited(t, job, again))
			return 1;
		fjq_work_hasten(&job->work, t);
		if (t)
			fjq_wait_begin();
		left = fjq_wait_var(job, fjq_job_over(job), state, slice);
		fjq_wait_end(t);
		if (!forever)
			timeout -= slice;
		if (left || !timeout)
			return left;
	}
}

static int __fjq_wait(struct fjq_job *job, unsigned int state, unsigned long timeout, int *status)
{
	struct fjq_thread *t = fjq_current_thread();
	long left = min_t(unsigned long, timeout, MAX_SCHEDULE_TIMEOUT);

	if (WARN_ONCE(job->done, "fjq: waiting for a job that has a callback\n"))
		return -EINVAL;
	might_sleep();
	if (left == MAX_SCHEDULE_TIMEOUT)
		fjq_lockdep_wait(fjq_task_function(job->root));
	left = fjq_wait_until_over(t, job, state, left);
	if (left <= 0)
		return left ? -EINTR : -ETIMEDOUT;
	*status = READ_ONCE(job->status);
	return 0;
}

/**
 * fjq_wait() - wait for a job that has no callback
 * @job: fjq never touches it after this
 *
 * Context: Any that may sleep.  One of the pool's own threads runs @job itself, if
 * that has not started.
 * Return: The job's status: as fjq_join(), for its root.  -EINVAL if it was never submitted.
 */
int fjq_wait(struct fjq_job *job)
{
	int status;

	return __fjq_wait(job, TASK_IDLE, MAX_SCHEDULE_TIMEOUT, &status) ?: status;
}
EXPORT_SYMBOL_GPL(fjq_wait);

/**
 * fjq_wait_timeout() - fjq_wait(), for a limited time
 * @job: a job that has no callback
 * @timeout: in jiffies
 * @status: gets the job's status, if it completed
 *
 * Return: 0 if it completed, or -ETIMEDOUT if it still runs.
 */
int fjq_wait_timeout(struct fjq_job *job, unsigned long timeout, int *status)
{
	return __fjq_wait(job, TASK_IDLE, timeout, status);
}
EXPORT_SYMBOL_GPL(fjq_wait_timeout);

/**
 * fjq_wait_killable() - fjq_wait(), unless a fatal signal comes
 * @job: a job that has no callback
 * @status: gets the job's status, if it completed
 *
 * Return: 0 if it completed, or -EINTR if it still runs.
 */
int fjq_wait_killable(struct fjq_job *job, int *status)
{
	return __fjq_wait(job, TASK_KILLABLE, MAX_SCHEDULE_TIMEOUT, status);
}
EXPORT_SYMBOL_GPL(fjq_wait_killable);

/**
 * fjq_cancel() - ask a submitted job to stop
 * @job: still completes as usual, once its running tasks have returned
 *
 * Context: Any.  The caller must know that no callback has freed @job.
 */
void fjq_cancel(struct fjq_job *job)
{
	struct fjq_pool *pool;

	rcu_read_lock();
	/* Once the job is cancelled, it may complete and be freed. */
	pool = READ_ONCE(job->pool);
	fjq_scope_cancel(&job->scope, pool);
	rcu_read_unlock();
}
EXPORT_SYMBOL_GPL(fjq_cancel);

/* Cancel @job.  If it is still queued, complete it here, so that it need not wait for a thread. */
void fjq_job_withdraw(struct fjq_job *job)
{
	struct fjq_run run;
	bool taken = fjq_work_take(&job->work, &run, true);

	fjq_cancel(job);
	if (taken) {
		fjq_job_complete(job, &run, -ECANCELED);
		fjq_run_end(&run);
	}
}

/**
 * fjq_cancel_sync() - cancel a job, and wait for it and for its callback
 * @job: in any state, even never submitted; its callback must not free it
 *
 * This is cancel_work_sync() for jobs.  Until it returns, submitting @job fails with
 * -ECANCELED, so a job that resubmits itself stops too.  If @job is still queued, its
 * callback runs in the calling thread, unless its queue has a max_active.
 *
 * Context: Any that may sleep, but for @job's own tasks and callback.
 * Return: As fjq_wait(), for its last submission.  That is not -ECANCELED if the job finished
 * anyway.
 */
int fjq_cancel_sync(struct fjq_job *job)
{
	int status;
	bool over;

	might_sleep();
	/* REFUSE: a full barrier, which pairs with the one in fjq_job_claim(). */
	atomic_inc_return(&job->nr_cancelling);
	/* A submission that got past that count may not have reached its queue, or wait for room. */
	do {
		struct fjq_thread *t;
		struct fjq_pool *pool;

		fjq_job_withdraw(job);
		rcu_read_lock();
		pool = READ_ONCE(job->pool);
		if (pool)
			fjq_pool_turn_away(pool);
		rcu_read_unlock();
		if (fjq_job_over(job))
			break;
		t = fjq_wait_begin();
		over = fjq_wait_var(job, fjq_job_over(job), TASK_IDLE, FJQ_WAIT_RECHECK);
		fjq_wait_end(t);
	} while (!over);
	status = READ_ONCE(job->status);
	while (__fjq_flush_work(&job->work, fjq_task_function(job->root), true))
		;
	/* The callback may have initialised the job again. */
	atomic_dec_if_positive(&job->nr_cancelling);
	return status;
}
EXPORT_SYMBOL_GPL(fjq_cancel_sync);
