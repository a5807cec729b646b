// SPDX-License-Identifier: GPL-2.0
/*
 * Submitting a job.  A job is a work item with a status, a callback and a cancellation.  It is in
 * progress for as long as its @pool is set, which is longer than its item is pending.
 *
 * REFUSE	A submitter claims the job, clears its cancellation and then looks for cancellers.
 *		fjq_cancel_sync() counts itself and then cancels the job.  So either the job is
 *		refused, or it stays cancelled.
 */

#include <linux/topology.h>
#include <trace/events/fjq.h>

#include "queues.h"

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
	*job = (struct fjq_job) { .root = root, .done = done, .status = -EINVAL };
	job->scope.is_job = true;
	INIT_LIST_HEAD(&job->work.node);
}
EXPORT_SYMBOL_GPL(fjq_job_init);

/*
 * This may be under a raw spinlock, so it wakes nobody.  A thread that began to wait for the job
 * in this very moment looks again within a second.
 */
static void fjq_job_unclaim(struct fjq_job *job)
{
	/* Pairs with fjq_job_claim() and fjq_job_over(). */
	fjq_store_release(&job->pool, NULL);
}

/* Make @job @pool's, ready to start. */
int fjq_job_claim(struct fjq_pool *pool, struct fjq_job *job)
{
	/* Pairs with the release in fjq_job_complete(). */
	if (cmpxchg(&job->pool, NULL, pool))
		return -EBUSY;
	/* A stray fjq_cancel() may race with this. */
	WRITE_ONCE(job->scope.cancelled, false);
	/* REFUSE: pairs with the atomic_inc_return() in fjq_cancel_sync(). */
	fjq_mb();
	if (atomic_read(&job->nr_cancelling)) {
		fjq_job_unclaim(job);
		return -ECANCELED;
	}
	atomic_set(&job->scope.error, 0);
	job->scope.pool = pool;
	job->memalloc = in_task() ? current->flags & FJQ_MEMALLOC_FLAGS : 0;
	job->root->scope = &job->scope;
	return 0;
}

/* The first seat on @node that is free and has no long thread, or NULL. */
static struct fjq_seat *fjq_free_seat_on(struct fjq_pool *pool, int node)
{
	unsigned int id;

	if ((unsigned int)node >= nr_node_ids)
		return NULL;
	fjq_for_each_id(id, pool->free, pool->nr_seats, 0) {
		struct fjq_seat *seat = &pool->seats[id];

		if (cpu_to_node(READ_ONCE(seat->cpu)) == node && !READ_ONCE(seat->nr_long))
			return seat;
	}
	return NULL;
}

static int __fjq_submit(struct fjq_queue *queue, struct fjq_job *job, enum fjq_when_full when_full,
			int node)
{
	struct fjq_run run;
	struct fjq_submitter submitter = { .work = &job->work, .when_full = when_full, .run = &run };
	struct fjq_pool *pool = queue ? queue->pool : NULL;
	int result = pool ? fjq_job_claim(pool, job) : -ESHUTDOWN;

	if (result)
		return result;
	trace_fjq_submit(pool->name, job, fjq_task_function(job->root));
	result = fjq_inbox_add(queue, fjq_free_seat_on(pool, node), &job->work, &submitter);
	if (result == FJQ_SUBMIT_WAIT) {
		/* The pool may be destroyed meanwhile, so this does not touch it again. */
		fjq_wait_for(&submitter.done);
		result = submitter.result;
	} else if (result == FJQ_SUBMIT_RUN) {
		fjq_as_caller(pool, fjq_current_thread(), fjq_run_here, &run);
		fjq_run_end(&run);
		return 0;
	}
	if (result)
		fjq_job_unclaim(job);
	return result;
}

/**
 * fjq_queue_job() - fjq_try_submit() to a queue
 * @queue: NULL for the common pool's own
 * @job: from fjq_job_init()
 *
 * Context: Any but NMI.
 * Return: As fjq_submit().
 */
int fjq_queue_job(struct fjq_queue *queue, struct fjq_job *job)
{
	return __fjq_submit(queue ?: fjq_pool_or_common(NULL)->queue, job, FJQ_FULL_REFUSE,
			    NUMA_NO_NODE);
}
EXPORT_SYMBOL_GPL(fjq_queue_job);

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
	return __fjq_submit(fjq_pool_or_common(pool)->queue, job, FJQ_FULL_REFUSE, NUMA_NO_NODE);
}
EXPORT_SYMBOL_GPL(fjq_try_submit);

/* What the current thread can do if @pool is full. */
static enum fjq_when_full fjq_when_full_here(const struct fjq_pool *pool)
{
	/* Threaded interrupts and offloaded RCU callbacks are tasks, with bottom halves off. */
	if (pool->when_full == FJQ_FULL_REFUSE || !in_task() || softirq_count())
		return FJQ_FULL_REFUSE;
	might_sleep();
	/* The caller may be holding up the only thread that could make room. */
	if (pool->when_full == FJQ_FULL_WAIT && fjq_working_in(pool))
		return FJQ_FULL_REFUSE;
	/* Callbacks that resubmit would recurse until a job had no stack to start on. */
	if (pool->when_full == FJQ_FULL_RUN &&
	    fjq_stack_free() < FJQ_STACK_RESERVE + 2 * FJQ_STACK_SLACK + sizeof(struct fjq_thread))
		return FJQ_FULL_REFUSE;
	return pool->when_full;
}

/**
 * fjq_submit() - have a pool run a job
 * @pool: NULL for the common pool
 * @job: from fjq_job_init()
 *
 * Context: Any but NMI.  If the pool waits or runs the job when it is full, this
 * may sleep, so under a spinlock use fjq_try_submit().  It refuses instead in an
 * interrupt or with bottom halves off; rather than wait in one of @pool's own tasks
 * or callbacks or in what they invoke; and rather than run the job on a short stack.
 * Return: 0 if the job was accepted, and so will complete.  -EAGAIN if the queue
 * is full, -ESHUTDOWN if the pool is shut down, -EBUSY if @job is in progress, and
 * -ECANCELED during fjq_cancel_sync() of it.
 */
int fjq_submit(struct fjq_pool *pool, struct fjq_job *job)
{
	return fjq_submit_near(pool, job, NUMA_NO_NODE);
}
EXPORT_SYMBOL_GPL(fjq_submit);

/**
 * fjq_submit_near() - fjq_submit(), to start on a NUMA node if a worker there is free
 * @pool: NULL for the common pool
 * @job: from fjq_job_init()
 * @node: one that is invalid, offline or has none of @pool's workers means anywhere
 *
 * Context: As fjq_submit().
 * Return: As fjq_submit().
 */
int fjq_submit_near(struct fjq_pool *pool, struct fjq_job *job, int node)
{
	pool = fjq_pool_or_common(pool);
	return __fjq_submit(pool->queue, job, fjq_when_full_here(pool), node);
}
EXPORT_SYMBOL_GPL(fjq_submit_near);
