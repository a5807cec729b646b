// SPDX-License-Identifier: GPL-2.0
/*
 * Waiting for one job, and cancelling one.
 *
 * A task that waits for a queued job holds on to a thread that the job may need.  If enough
 * tasks did that, the pool would deadlock at its cap.  So one of the pool's own threads runs
 * the job itself.  Other tasks must not, as a job is to run on its pool's CPUs, and a wait
 * with a timeout cannot.  Those move the job to the front, where it has spares in reserve.
 */

#include "../base/queue.h"
#include "../base/wake.h"
#include "../tasks/run.h"
#include "../tasks/scope.h"
#include "invoke.h"
#include "wait.h"

/* How often a task looks again at a job that it could not run or promote at first. */
#define FJQ_WAIT_RECHECK	(HZ / 10)

static bool fjq_job_submitted(const struct fjq_job *job)
{
	/* Pairs with the release in fjq_queue_accept(). */
	return fjq_load_acquire(&job->submitted);
}

/* A wait may begin before the job is first submitted. */
static bool fjq_job_over(const struct fjq_job *job)
{
	/* Pairs with the release in fjq_job_complete(). */
	return fjq_job_submitted(job) && !fjq_load_acquire(&job->pool);
}

/*
 * A join that helps @t takes whatever is in its deque for a descendant: see tasks/search.c.
 * With no such join, a job that has no callback can share the deque, as a nested invoke does.
 * A pool has few deques to borrow, so a long chain of waits depends on that.
 */
static bool fjq_can_share_deque(const struct fjq_thread *t, const struct fjq_pool *pool)
{
	return t->pool == pool && !t->alone && !t->nr_claimed && !t->tree;
}

/*
 * Returns true if the owner of @t was the right thread to run @job, and has.  With a short
 * stack or no deque to borrow, the job is better off with a spare, so only if @desperate.
 */
static bool fjq_run_awaited(struct fjq_thread *t, struct fjq_job *job, bool desperate)
{
	struct fjq_pool *pool = t->outermost->pool;
	struct fjq_thread *borrowed;

	/* Under PF_MEMALLOC, the job would get our right to the memory reserves. */
	if (t->outermost->kind == FJQ_CALLER || current->flags & PF_MEMALLOC ||
	    READ_ONCE(job->pool) != pool || (fjq_stack_short(t) && !desperate))
		return false;
	if (fjq_can_share_deque(t, pool)) {
		if (!fjq_queue_take(pool, job))
			return false;
		fjq_run_job(t, job);
		return true;
	}
	borrowed = fjq_caller_claim(pool, t);
	if ((borrowed || desperate) && fjq_queue_take(pool, job)) {
		fjq_run_job_here(job, borrowed);
		return true;
	}
	if (borrowed)
		fjq_caller_release(borrowed);
	return false;
}

/* The caller is about to sleep until @job is over.  @in_task: it runs a task of some pool. */
static void fjq_hasten(struct fjq_job *job, bool in_task)
{
	struct fjq_pool *pool;

	rcu_read_lock();
	pool = READ_ONCE(job->pool);
	if (pool && in_task)
		fjq_queue_promote(pool, job);
	/* This CPU's worker starts sooner than the other one, which the submission has woken. */
	if (pool)
		fjq_rescan(pool, FJQ_PICK_LOCAL);
	rcu_read_unlock();
}

/* Returns as fjq_wait_var(). */
static long fjq_wait_in_task(struct fjq_thread *t, struct fjq_job *job, unsigned int state,
			     long timeout)
{
	bool forever = timeout == MAX_SCHEDULE_TIMEOUT, again = false;
	long left;

	/* A task may do nothing but submit and wait, so this counts as a poll. */
	if (t->scope)
		fjq_poll(&t->w);
	do {
		long slice = timeout;

		if (!fjq_job_submitted(job) || (forever && !again))
			slice = min_t(long, slice, FJQ_WAIT_RECHECK);
		if (forever && fjq_run_awaited(t, job, again))
			return 1;
		again = true;
		fjq_hasten(job, true);
		fjq_wait_begin();
		left = fjq_wait_var(job, fjq_job_over(job), state, slice);
		fjq_wait_end(t);
		if (!forever)
			timeout -= slice;
	} while (!left && timeout);
	return left;
}

static int __fjq_wait(struct fjq_job *job, unsigned int state, unsigned long timeout, int *status)
{
	struct fjq_thread *t = fjq_current_thread();
	long left = min_t(unsigned long, timeout, MAX_SCHEDULE_TIMEOUT);

	if (WARN_ONCE(job->done, "fjq: waiting for a job that has a callback\n"))
		return -EINVAL;
	might_sleep();
	if (t) {
		left = fjq_wait_in_task(t, job, state, left);
	} else {
		fjq_hasten(job, false);
		left = fjq_wait_var(job, fjq_job_over(job), state, left);
	}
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
 * Return: The job's status: as fjq_join(), for its root.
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

/* Cancel @job.  If it is still queued, complete it here, so that it need not wait its turn. */
void fjq_job_withdraw(struct fjq_job *job)
{
	struct fjq_pool *pool;
	bool taken;

	rcu_read_lock();
	pool = READ_ONCE(job->pool);
	taken = pool && fjq_queue_take(pool, job);
	rcu_read_unlock();
	/* After the pool's lock, so that a submission in progress cannot undo it. */
	fjq_cancel(job);
	if (taken)
		fjq_job_complete(job, -ECANCELED);
}

/**
 * fjq_cancel_wait() - cancel a job that has no callback, and wait for it
 * @job: a job that was accepted
 *
 * Context: Any that may sleep.
 * Return: As fjq_wait().  It is not -ECANCELED if the job finished anyway, and it is
 * -EINVAL if the job was never submitted.
 */
int fjq_cancel_wait(struct fjq_job *job)
{
	if (!fjq_job_submitted(job))
		return -EINVAL;
	if (job->done)
		fjq_cancel(job);
	else
		fjq_job_withdraw(job);
	return fjq_wait(job);
}
EXPORT_SYMBOL_GPL(fjq_cancel_wait);

/* A callback may have moved its job to another pool, so look in all of them. */
static bool fjq_in_callback(const struct fjq_job *job)
{
	struct fjq_pool *pool;
	bool found = false;

	rcu_read_lock();
	list_for_each_entry_rcu(pool, &fjq_pools, node)
		found |= fjq_queue_in_callback(pool, job);
	rcu_read_unlock();
	return found;
}

/**
 * fjq_cancel_sync() - cancel a job, and wait for it and for its callback
 * @job: in any state, even never submitted; its callback must not free it
 *
 * This is cancel_work_sync() for jobs.  Until it returns, submitting @job fails with
 * -ECANCELED, so a job that resubmits itself stops too.  If @job is still queued, its
 * callback runs in the calling thread.
 *
 * Context: Any that may sleep, but for @job's own tasks and callback.
 */
void fjq_cancel_sync(struct fjq_job *job)
{
	struct fjq_thread *t;

	might_sleep();
	/* A full barrier.  It pairs with the pool's lock, which every submission takes. */
	atomic_inc_return(&job->nr_cancelling);
	fjq_job_withdraw(job);
	t = fjq_wait_begin();
	/* A callback that is running may have got past that count, and resubmit once more. */
	fjq_wait_var(job, !fjq_in_callback(job), TASK_IDLE, MAX_SCHEDULE_TIMEOUT);
	fjq_job_withdraw(job);
	/* Pairs with the release in fjq_job_complete(). */
	fjq_wait_var(job, !fjq_load_acquire(&job->pool) && !fjq_in_callback(job), TASK_IDLE,
		     MAX_SCHEDULE_TIMEOUT);
	fjq_wait_end(t);
	atomic_dec(&job->nr_cancelling);
}
EXPORT_SYMBOL_GPL(fjq_cancel_sync);
