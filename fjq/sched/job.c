// SPDX-License-Identifier: GPL-2.0
/* Submitted jobs: the queue, completion, waiting, cancelling and flushing. */

#include <trace/events/fjq.h>

#include "invoke.h"
#include "job.h"
#include "spare.h"
#include "task.h"
#include "wake.h"
#include "worker.h"

/* A job that has left the queue.  It outlives the job, which its callback may free. */
struct fjq_run {
	struct list_head node;		/* pool->lock */
	u64 ticket;			/* pool->lock */
	struct fjq_job *job;		/* pool->lock; NULL once it is being completed */
};

void fjq_jobs_init(struct fjq_pool *pool)
{
	INIT_LIST_HEAD(&pool->jobs.queued);
	INIT_LIST_HEAD(&pool->jobs.running);
	init_waitqueue_head(&pool->jobs.changed);
	pool->jobs.next_ticket = 1;
}

/**
 * fjq_job_init() - prepare a job
 * @job: may be submitted again, as it is, once it has completed
 * @root: its first task
 * @done: NULL if you will wait for the job.  Otherwise it is called once for each
 *	accepted submission, in process context and the submitter's nofs and noio
 *	scope, and may free or resubmit @job.
 */
void fjq_job_init(struct fjq_job *job, struct fjq_task *root,
		  void (*done)(struct fjq_job *job, int status))
{
	*job = (struct fjq_job) { .root = root, .done = done };
	init_completion(&job->finished);
}
EXPORT_SYMBOL_GPL(fjq_job_init);

static void fjq_jobs_changed(struct fjq_pool *pool)
{
	/* The lock that guards the change orders this against a waiter's check. */
	if (waitqueue_active(&pool->jobs.changed))
		wake_up_all(&pool->jobs.changed);
}

static void fjq_job_dequeue(struct fjq_pool *pool, struct fjq_job *job)
{
	lockdep_assert_held(&pool->lock);
	list_del(&job->node);
	WRITE_ONCE(job->queued_on, NULL);
	WRITE_ONCE(pool->jobs.nr_queued, pool->jobs.nr_queued - 1);
}

static void fjq_run_begin(struct fjq_pool *pool, struct fjq_run *run, struct fjq_job *job)
{
	lockdep_assert_held(&pool->lock);
	if (pool->jobs.cancelled)
		fjq_cancel(job);
	run->job = job;
	run->ticket = job->ticket;
	list_add_tail(&run->node, &pool->jobs.running);
}

/* The last that fjq does with @job. */
static void fjq_job_complete(struct fjq_job *job, int status)
{
	void (*done)(struct fjq_job *job, int status) = job->done;
	unsigned int memalloc = job->scope.memalloc, flags = current->flags;

	trace_fjq_complete(job, status);
	job->status = status;
	/* Pairs with atomic_xchg() in fjq_job_accept(). */
	atomic_set_release(&job->busy, 0);
	fjq_race_window();
	if (done) {
		current->flags |= memalloc;
		done(job, status);
		current_restore_flags(flags, FJQ_MEMALLOC_FLAGS);
	} else {
		complete_all(&job->finished);
	}
}

static void fjq_run_end(struct fjq_pool *pool, struct fjq_run *run, int status)
{
	struct fjq_job *job = run->job;

	raw_spin_lock_irq(&pool->lock);
	run->job = NULL;
	raw_spin_unlock_irq(&pool->lock);

	fjq_job_complete(job, status);
	fjq_race_window();

	/* A flush may return, and a destroy free the pool, as soon as we unlock. */
	rcu_read_lock();
	raw_spin_lock_irq(&pool->lock);
	list_del(&run->node);
	raw_spin_unlock_irq(&pool->lock);
	fjq_jobs_changed(pool);
	rcu_read_unlock();
}

/* Run the oldest queued job, if there is one. */
bool fjq_job_run_next(struct fjq_worker *w)
{
	struct fjq_pool *pool = w->pool;
	struct fjq_job *job;
	struct fjq_run run;

	if (!fjq_job_queued(pool))
		return false;

	raw_spin_lock_irq(&pool->lock);
	job = list_first_entry_or_null(&pool->jobs.queued, struct fjq_job, node);
	if (job) {
		fjq_job_dequeue(pool, job);
		fjq_run_begin(pool, &run, job);
	}
	raw_spin_unlock_irq(&pool->lock);
	if (!job)
		return false;

	fjq_jobs_changed(pool);
	fjq_count(w, FJQ_STAT_JOB);
	fjq_run_end(pool, &run, fjq_run_root(w, job->root));
	return true;
}

/* For the tick: get a spare if the queue has not moved.  True: look again. */
bool fjq_job_check_starved(struct fjq_pool *pool)
{
	struct fjq_job *job;
	unsigned long flags;

	if (!fjq_job_queued(pool))
		return false;

	raw_spin_lock_irqsave(&pool->lock, flags);
	job = list_first_entry_or_null(&pool->jobs.queued, struct fjq_job, node);
	if (job) {
		if (job->ticket == pool->jobs.head_at_tick)
			fjq_spare_feed_starved(pool);
		pool->jobs.head_at_tick = job->ticket;
	}
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return job;
}

static bool fjq_queue_full(const struct fjq_pool *pool)
{
	return pool->attrs.max_queued && READ_ONCE(pool->jobs.nr_queued) >= pool->attrs.max_queued;
}

/* Accept @job, into the queue or, if that is full and @run is given, into @run. */
static int fjq_job_accept(struct fjq_pool *pool, struct fjq_job *job, struct fjq_run *run)
{
	bool full = fjq_queue_full(pool);

	lockdep_assert_held(&pool->lock);
	if (pool->jobs.closed)
		return -ESHUTDOWN;
	if (full && !run)
		return -EAGAIN;
	/* Pairs with atomic_set_release() in fjq_job_complete(). */
	if (atomic_xchg(&job->busy, 1))
		return -EBUSY;

	/* Someone may be waiting already, for a job that has never been submitted. */
	if (job->ticket && !job->done) {
		/* Its last run may have cleared @busy, and have yet to say that it is over. */
		if (!completion_done(&job->finished)) {
			atomic_set(&job->busy, 0);
			return -EBUSY;
		}
		reinit_completion(&job->finished);
	}
	fjq_scope_init(&job->scope, NULL);
	job->root->scope = &job->scope;
	job->ticket = pool->jobs.next_ticket++;
	trace_fjq_submit(pool->name, job);
	if (full) {
		fjq_run_begin(pool, run, job);
	} else {
		list_add_tail(&job->node, &pool->jobs.queued);
		WRITE_ONCE(job->queued_on, pool);
		WRITE_ONCE(pool->jobs.nr_queued, pool->jobs.nr_queued + 1);
	}
	return 0;
}

static int fjq_job_offer(struct fjq_pool *pool, struct fjq_job *job, struct fjq_run *run)
{
	unsigned long flags;
	int err;

	raw_spin_lock_irqsave(&pool->lock, flags);
	err = fjq_job_accept(pool, job, run);
	/* The job may finish at once, so hold off fjq_pool_destroy(). */
	rcu_read_lock();
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	if (!err) {
		/* IDLE: pairs with the barrier in fjq_listen(). */
		fjq_mb();
		fjq_wake_one(pool, false);
		/* Whoever was woken may be held up, or find something else first. */
		fjq_tick_request(pool);
	}
	rcu_read_unlock();
	return err;
}

/**
 * fjq_try_submit() - fjq_submit() that refuses, whatever the pool does when full
 * @pool: NULL for the common pool
 * @job: from fjq_job_init()
 *
 * Context: Any but NMI.
 * Return: As fjq_submit().
 */
int fjq_try_submit(struct fjq_pool *pool, struct fjq_job *job)
{
	return fjq_job_offer(pool ?: fjq_common_pool, job, NULL);
}
EXPORT_SYMBOL_GPL(fjq_try_submit);

/* A task that waits for other jobs must not keep a thread from them. */
static struct fjq_worker *fjq_wait_begin(void)
{
	struct fjq_worker *w = fjq_current_worker();

	if (w)
		fjq_block_begin(w);
	return w;
}

static void fjq_wait_end(struct fjq_worker *w)
{
	if (w)
		fjq_block_end(w);
}

/* Is this a thread of @pool, or running part of an invoke that one of them made? */
static bool fjq_working_in(const struct fjq_pool *pool)
{
	for (struct fjq_worker *w = fjq_current_worker(); w; w = w->outer) {
		if (w->pool == pool)
			return true;
		for (struct fjq_scope *scope = w->scope; scope; scope = scope->parent) {
			if (scope->invoked_from == pool)
				return true;
		}
	}
	return false;
}

static int fjq_submit_when_room(struct fjq_pool *pool, struct fjq_job *job)
{
	struct fjq_worker *w;
	int err;

	/* We may be holding up the only thread that could make room. */
	if (fjq_working_in(pool))
		return -EAGAIN;

	/* fjq_pool_destroy() wakes us, but does not wait until we have looked. */
	kobject_get(&pool->kobj);
	w = fjq_wait_begin();
	wait_event_idle(pool->jobs.changed, (err = fjq_job_offer(pool, job, NULL)) != -EAGAIN);
	fjq_wait_end(w);
	kobject_put(&pool->kobj);
	return err;
}

static int fjq_submit_or_run(struct fjq_pool *pool, struct fjq_job *job)
{
	struct fjq_worker *w = fjq_current_worker();
	struct fjq_scope *scope;
	struct fjq_run run = { };
	int err;

	/* Callbacks that resubmit would recurse until a job had no stack to start on. */
	if (fjq_stack_free() < FJQ_STACK_RESERVE + 2 * FJQ_STACK_SLACK + sizeof(*w))
		return -EAGAIN;
	err = fjq_job_offer(pool, job, &run);
	if (!run.job)
		return err;

	/* Cancelling the submitter's job must not cancel a loop in this one's callback. */
	scope = w ? w->scope : NULL;
	if (w)
		w->scope = NULL;
	fjq_run_end(pool, &run, fjq_run_here(pool, w, job->root));
	if (w)
		w->scope = scope;
	return 0;
}

/**
 * fjq_submit() - have a pool run a job
 * @pool: NULL for the common pool
 * @job: from fjq_job_init()
 *
 * Context: Any but NMI.  If the pool waits or runs the job when it is full, this
 * may sleep, so under a spinlock use fjq_try_submit().  It refuses instead in an
 * interrupt, rather than wait in one of @pool's own tasks or callbacks or in what
 * they invoke, and rather than run the job on a stack that is short.
 * Return: 0 if the job was accepted, and so will complete.  -EAGAIN if the queue
 * is full, -ESHUTDOWN if the pool is shut down, -EBUSY if @job is in progress.
 */
int fjq_submit(struct fjq_pool *pool, struct fjq_job *job)
{
	int err;

	pool = pool ?: fjq_common_pool;
	if (pool->attrs.when_full == FJQ_FULL_REFUSE || !in_task())
		return fjq_job_offer(pool, job, NULL);

	might_sleep();
	err = fjq_job_offer(pool, job, NULL);
	if (err != -EAGAIN)
		return err;
	if (pool->attrs.when_full == FJQ_FULL_WAIT)
		return fjq_submit_when_room(pool, job);
	return fjq_submit_or_run(pool, job);
}
EXPORT_SYMBOL_GPL(fjq_submit);

/* Without a timeout this sleeps in @state, and with one uninterruptibly. */
static int __fjq_wait(struct fjq_job *job, unsigned int state, unsigned long timeout, int *status)
{
	struct fjq_worker *w;
	int err;

	if (WARN_ONCE(job->done, "fjq: waiting for a job that has a callback\n"))
		return -EINVAL;

	w = fjq_wait_begin();
	if (timeout < MAX_SCHEDULE_TIMEOUT)
		err = wait_for_completion_timeout(&job->finished, timeout) ? 0 : -ETIMEDOUT;
	else
		err = wait_for_completion_state(&job->finished, state) ? -EINTR : 0;
	fjq_wait_end(w);
	if (!err)
		*status = job->status;
	return err;
}

/**
 * fjq_wait() - wait for a job that has no callback
 * @job: fjq never touches it after this
 *
 * Context: Any that may sleep.  A task is replaced by a spare meanwhile.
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
	WRITE_ONCE(job->scope.cancelled, true);
}
EXPORT_SYMBOL_GPL(fjq_cancel);

/* Complete @job here if it is still queued, so that it need not wait its turn. */
static void fjq_job_withdraw(struct fjq_job *job)
{
	struct fjq_run run = { };
	struct fjq_pool *pool;

	rcu_read_lock();
	pool = READ_ONCE(job->queued_on);
	if (pool) {
		raw_spin_lock_irq(&pool->lock);
		if (READ_ONCE(job->queued_on) == pool) {
			fjq_job_dequeue(pool, job);
			fjq_run_begin(pool, &run, job);
		}
		raw_spin_unlock_irq(&pool->lock);
	}
	rcu_read_unlock();
	if (run.job)
		fjq_run_end(pool, &run, -ECANCELED);
}

/**
 * fjq_cancel_wait() - cancel a job that has no callback, and wait for it
 * @job: a job that was accepted
 *
 * Context: Any that may sleep.
 * Return: As fjq_wait().  It is not -ECANCELED if the job finished anyway.
 */
int fjq_cancel_wait(struct fjq_job *job)
{
	fjq_cancel(job);
	if (!job->done)
		fjq_job_withdraw(job);
	return fjq_wait(job);
}
EXPORT_SYMBOL_GPL(fjq_cancel_wait);

static bool fjq_jobs_flushed(struct fjq_pool *pool, u64 ticket)
{
	struct fjq_job *job;
	struct fjq_run *run;
	bool flushed;

	raw_spin_lock_irq(&pool->lock);
	job = list_first_entry_or_null(&pool->jobs.queued, struct fjq_job, node);
	flushed = !job || job->ticket >= ticket;
	list_for_each_entry(run, &pool->jobs.running, node)
		flushed &= run->ticket >= ticket;
	raw_spin_unlock_irq(&pool->lock);
	return flushed;
}

/**
 * fjq_pool_flush() - wait for the jobs submitted so far, and their callbacks
 * @pool: NULL for the common pool
 *
 * Context: Any that may sleep, but for @pool's own jobs and their callbacks.
 */
void fjq_pool_flush(struct fjq_pool *pool)
{
	struct fjq_worker *w = fjq_wait_begin();
	u64 ticket;

	pool = pool ?: fjq_common_pool;
	raw_spin_lock_irq(&pool->lock);
	ticket = pool->jobs.next_ticket;
	raw_spin_unlock_irq(&pool->lock);
	wait_event_idle(pool->jobs.changed, fjq_jobs_flushed(pool, ticket));
	fjq_wait_end(w);
}
EXPORT_SYMBOL_GPL(fjq_pool_flush);

/**
 * fjq_pool_shutdown() - refuse new jobs, and wait for those accepted
 * @pool: a pool from fjq_pool_create()
 * @cancel: cancel them first
 *
 * Context: As fjq_pool_flush().
 */
void fjq_pool_shutdown(struct fjq_pool *pool, bool cancel)
{
	struct fjq_run *run;

	if (WARN_ONCE(!pool, "fjq: the common pool cannot be shut down\n"))
		return;

	raw_spin_lock_irq(&pool->lock);
	pool->jobs.closed = true;
	if (cancel) {
		pool->jobs.cancelled = true;
		list_for_each_entry(run, &pool->jobs.running, node) {
			if (run->job)
				fjq_cancel(run->job);
		}
	}
	raw_spin_unlock_irq(&pool->lock);
	fjq_jobs_changed(pool);
	fjq_pool_flush(pool);
}
EXPORT_SYMBOL_GPL(fjq_pool_shutdown);
