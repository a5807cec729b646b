// SPDX-License-Identifier: GPL-2.0
/*
 * A pool's jobs, from submission to completion.  This file only keeps the lists: its
 * callers wake threads and run the jobs.
 *
 * Waiters sleep on the address of the job or of the queue, not on anything inside them.  So
 * they can be woken after a callback has freed the job, or a flush has let the pool go.
 */

#include <linux/topology.h>
#include <trace/events/fjq.h>

#include "queue.h"
#include "thread.h"

/* How long a job is kept for a worker of its node, which was free when it was submitted. */
#define FJQ_NEAR_NS		(2 * NSEC_PER_MSEC)

/* Stands for a job whose callback is running, and may have freed it. */
struct fjq_callback {
	struct list_head node;		/* pool->lock */
	const struct fjq_job *job;	/* constant, and only to compare with */
	u64 ticket;			/* constant */
};

void fjq_queue_init(struct fjq_pool *pool)
{
	INIT_LIST_HEAD(&pool->jobs.queued);
	INIT_LIST_HEAD(&pool->jobs.awaited);
	INIT_LIST_HEAD(&pool->jobs.running);
	INIT_LIST_HEAD(&pool->jobs.callbacks);
	INIT_LIST_HEAD(&pool->jobs.submitters);
	pool->jobs.next_ticket = 1;
}

/* Make the job @pool's, and put it in the queue or, if @queue is false, count it as started. */
static int fjq_queue_accept(struct fjq_pool *pool, const struct fjq_submitter *submitter,
			    bool queue)
{
	struct fjq_job *job = submitter->job;

	lockdep_assert_held(&pool->lock);
	if (atomic_read(&job->nr_cancelling))
		return -ECANCELED;
	/* Pairs with the release in fjq_job_complete(). */
	if (cmpxchg(&job->pool, NULL, pool))
		return -EBUSY;
	/* Pairs with the acquire in fjq_job_over(). */
	fjq_store_release(&job->submitted, true);

	/* A stray fjq_cancel() may race with this. */
	WRITE_ONCE(job->scope.cancelled, false);
	atomic_set(&job->scope.error, 0);
	job->scope.memalloc = submitter->memalloc;
	job->scope.ticket = pool->jobs.next_ticket++;
	job->root->scope = &job->scope;
	job->queued = queue;
	job->near = submitter->near;
	if (job->near != NUMA_NO_NODE)
		job->near_until_ns = ktime_get_ns() + FJQ_NEAR_NS;
	list_add_tail(&job->node, queue ? &pool->jobs.queued : &pool->jobs.running);
	WRITE_ONCE(pool->jobs.nr_queued, pool->jobs.nr_queued + queue);
	trace_fjq_submit(pool->name, job, fjq_task_function(job->root));
	return 0;
}

static bool fjq_queue_full(const struct fjq_pool *pool)
{
	return pool->max_queued && pool->jobs.nr_queued >= pool->max_queued;
}

/* Returns 0 if the job is queued, FJQ_SUBMIT_WAIT, FJQ_SUBMIT_RUN, or an error. */
int fjq_queue_submit(struct fjq_pool *pool, struct fjq_submitter *submitter)
{
	unsigned long flags;
	int result = -EAGAIN;

	raw_spin_lock_irqsave(&pool->lock, flags);
	if (pool->jobs.closed) {
		result = -ESHUTDOWN;
	} else if (!fjq_queue_full(pool)) {
		result = fjq_queue_accept(pool, submitter, true);
	} else if (submitter->when_full == FJQ_FULL_RUN) {
		result = fjq_queue_accept(pool, submitter, false) ?: FJQ_SUBMIT_RUN;
	} else if (submitter->when_full == FJQ_FULL_WAIT) {
		result = FJQ_SUBMIT_WAIT;
		submitter->result = result;
		list_add_tail(&submitter->node, &pool->jobs.submitters);
	}
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return result;
}

/*
 * Whoever makes room submits for the thread that has waited longest.  So nobody overtakes
 * it, it sleeps only once, and it need not touch the pool again, which may be gone.
 */
static void fjq_queue_admit(struct fjq_pool *pool)
{
	struct fjq_submitter *submitter, *next;

	lockdep_assert_held(&pool->lock);
	list_for_each_entry_safe(submitter, next, &pool->jobs.submitters, node) {
		struct task_struct *thread = submitter->thread;
		int result = -ESHUTDOWN;

		if (!pool->jobs.closed) {
			if (fjq_queue_full(pool))
				break;
			result = fjq_queue_accept(pool, submitter, true);
		}
		list_del(&submitter->node);
		/* Pairs with the acquire in fjq_wait_for_room().  The lock holds off RCU. */
		fjq_store_release(&submitter->result, result);
		wake_up_process(thread);
	}
}

static void fjq_queue_start(struct fjq_pool *pool, struct fjq_job *job)
{
	lockdep_assert_held(&pool->lock);
	job->queued = false;
	list_move_tail(&job->node, &pool->jobs.running);
	WRITE_ONCE(pool->jobs.nr_queued, pool->jobs.nr_queued - 1);
	if (pool->jobs.cancelled)
		WRITE_ONCE(job->scope.cancelled, true);
	fjq_queue_admit(pool);
}

static struct fjq_job *fjq_queue_first_for_here(struct fjq_pool *pool)
{
	struct fjq_job *job;

	list_for_each_entry(job, &pool->jobs.queued, node) {
		if (job->near == NUMA_NO_NODE || job->near == numa_node_id() ||
		    ktime_get_ns() > job->near_until_ns)
			return job;
	}
	return NULL;
}

/* Take the job that should start next, or return NULL. */
struct fjq_job *fjq_queue_take_next(struct fjq_pool *pool, bool only_awaited)
{
	struct fjq_job *job;

	if (!fjq_job_queued(pool))
		return NULL;
	raw_spin_lock_irq(&pool->lock);
	job = list_first_entry_or_null(&pool->jobs.awaited, struct fjq_job, node);
	if (!job && !only_awaited)
		job = fjq_queue_first_for_here(pool);
	if (job) {
		fjq_queue_start(pool, job);
		WRITE_ONCE(pool->turns.served, pool->turns.served + 1);
	}
	raw_spin_unlock_irq(&pool->lock);
	return job;
}

static bool fjq_queue_holds(struct fjq_pool *pool, const struct fjq_job *job)
{
	lockdep_assert_held(&pool->lock);
	return READ_ONCE(job->pool) == pool && job->queued;
}

/* Take @job out of turn, if it is queued in @pool. */
bool fjq_queue_take(struct fjq_pool *pool, struct fjq_job *job)
{
	bool queued;

	raw_spin_lock_irq(&pool->lock);
	queued = fjq_queue_holds(pool, job);
	if (queued)
		fjq_queue_start(pool, job);
	raw_spin_unlock_irq(&pool->lock);
	return queued;
}

/*
 * A task waits for @job, so have it start next.  The last to be promoted comes first: when
 * waits nest, that finishes one chain of them before the next one takes more threads.
 */
void fjq_queue_promote(struct fjq_pool *pool, struct fjq_job *job)
{
	raw_spin_lock_irq(&pool->lock);
	if (fjq_queue_holds(pool, job))
		list_move(&job->node, &pool->jobs.awaited);
	raw_spin_unlock_irq(&pool->lock);
}

/* Refuse all further jobs.  With @cancel, the caller must then raise every thread's floor. */
void fjq_queue_close(struct fjq_pool *pool, bool cancel)
{
	struct fjq_job *job;

	raw_spin_lock_irq(&pool->lock);
	WRITE_ONCE(pool->jobs.closed, true);
	if (cancel) {
		pool->jobs.cancelled = true;
		list_for_each_entry(job, &pool->jobs.running, node)
			WRITE_ONCE(job->scope.cancelled, true);
	}
	fjq_queue_admit(pool);
	raw_spin_unlock_irq(&pool->lock);
}

/* The last that fjq does with @job, which has left the queue. */
void fjq_job_complete(struct fjq_job *job, int status)
{
	struct fjq_callback callback = { .job = job, .ticket = job->scope.ticket };
	unsigned int memalloc = job->scope.memalloc, flags = current->flags;
	void (*done)(struct fjq_job *job, int status) = job->done;
	struct fjq_pool *pool = READ_ONCE(job->pool);

	trace_fjq_complete(job, status);
	raw_spin_lock_irq(&pool->lock);
	list_del(&job->node);
	if (done)
		list_add(&callback.node, &pool->jobs.callbacks);
	WRITE_ONCE(job->status, status);
	/* Pairs with fjq_queue_accept() and fjq_job_over(). */
	fjq_store_release(&job->pool, NULL);
	raw_spin_unlock_irq(&pool->lock);
	fjq_race_window();

	if (done) {
		current->flags |= memalloc;
		done(job, status);
		current_restore_flags(flags, FJQ_MEMALLOC_FLAGS);
		raw_spin_lock_irq(&pool->lock);
		list_del(&callback.node);
		raw_spin_unlock_irq(&pool->lock);
	}
	/* Pairs with set_current_state() in fjq_wait_var(). */
	fjq_mb();
	wake_up_var(job);
	wake_up_var(&pool->jobs);
}

u64 fjq_queue_next_ticket(struct fjq_pool *pool)
{
	u64 ticket;

	raw_spin_lock_irq(&pool->lock);
	ticket = pool->jobs.next_ticket;
	raw_spin_unlock_irq(&pool->lock);
	return ticket;
}

/* Have all jobs with a lower ticket completed, and their callbacks returned? */
bool fjq_queue_done_before(struct fjq_pool *pool, u64 ticket)
{
	struct fjq_callback *callback;
	struct fjq_job *job;
	bool done = false;

	raw_spin_lock_irq(&pool->lock);
	job = list_first_entry_or_null(&pool->jobs.queued, struct fjq_job, node);
	if (job && job->scope.ticket < ticket)
		goto out;
	done = true;
	list_for_each_entry(job, &pool->jobs.awaited, node)
		done &= job->scope.ticket >= ticket;
	list_for_each_entry(job, &pool->jobs.running, node)
		done &= job->scope.ticket >= ticket;
	list_for_each_entry(callback, &pool->jobs.callbacks, node)
		done &= callback->ticket >= ticket;
out:
	raw_spin_unlock_irq(&pool->lock);
	return done;
}

bool fjq_queue_in_callback(struct fjq_pool *pool, const struct fjq_job *job)
{
	struct fjq_callback *callback;
	bool found = false;

	raw_spin_lock_irq(&pool->lock);
	list_for_each_entry(callback, &pool->jobs.callbacks, node)
		found |= callback->job == job;
	raw_spin_unlock_irq(&pool->lock);
	return found;
}
