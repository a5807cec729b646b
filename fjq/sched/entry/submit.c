// SPDX-License-Identifier: GPL-2.0
/* Submitting a job. */

#include "../base/queue.h"
#include "../base/wake.h"
#include "invoke.h"
#include "wait.h"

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
}
EXPORT_SYMBOL_GPL(fjq_job_init);

/* The pool may be destroyed meanwhile, so this does not touch it. */
static int fjq_wait_for_room(struct fjq_submitter *submitter)
{
	struct fjq_thread *t = fjq_wait_begin();
	int result;

	for (;;) {
		set_current_state(TASK_IDLE);
		/* Pairs with the release in fjq_queue_admit(). */
		result = fjq_load_acquire(&submitter->result);
		if (result != FJQ_SUBMIT_WAIT)
			break;
		schedule();
	}
	__set_current_state(TASK_RUNNING);
	fjq_wait_end(t);
	return result;
}

static int __fjq_submit(struct fjq_pool *pool, struct fjq_job *job, enum fjq_when_full when_full,
			int node)
{
	struct fjq_thread *near = fjq_free_worker_on(pool, node);
	struct fjq_submitter submitter = {
		.job = job,
		.near = near ? node : NUMA_NO_NODE,
		.memalloc = in_task() ? current->flags & FJQ_MEMALLOC_FLAGS : 0,
		.when_full = when_full,
		.thread = current,
	};
	int result;

	/* The job may complete at once, so hold off fjq_pool_destroy(). */
	rcu_read_lock();
	result = fjq_queue_submit(pool, &submitter);
	if (!result) {
		/* If that worker is just going to sleep and misses this, the tick makes up. */
		if (near)
			fjq_wake_worker(near);
		else
			fjq_rescan(pool, FJQ_PICK_REMOTE);
		/* Every turn may be taken, and it is the tick that ends one. */
		fjq_tick_request(pool);
	}
	rcu_read_unlock();

	if (result == FJQ_SUBMIT_WAIT)
		return fjq_wait_for_room(&submitter);
	if (result == FJQ_SUBMIT_RUN) {
		fjq_run_job_here(job, fjq_caller_claim(pool, fjq_current_thread()));
		return 0;
	}
	return result;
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
	return __fjq_submit(fjq_pool_or_common(pool), job, FJQ_FULL_REFUSE, NUMA_NO_NODE);
}
EXPORT_SYMBOL_GPL(fjq_try_submit);

/* What the current thread can do if @pool is full. */
static enum fjq_when_full fjq_when_full_here(const struct fjq_pool *pool)
{
	/* Threaded interrupts and offloaded RCU callbacks are tasks, with bottom halves off. */
	if (pool->when_full == FJQ_FULL_REFUSE || !in_task() || softirq_count())
		return FJQ_FULL_REFUSE;
	might_sleep();
	/* We may be holding up the only thread that could make room. */
	if (pool->when_full == FJQ_FULL_WAIT && fjq_working_in(pool, false))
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
	return __fjq_submit(pool, job, fjq_when_full_here(pool), node);
}
EXPORT_SYMBOL_GPL(fjq_submit_near);
