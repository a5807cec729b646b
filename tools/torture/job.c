// SPDX-License-Identifier: GPL-2.0
/* A subtree as a job of its own, which a task submits and waits for. */

#include "torture.h"

/*
 * A wait without a time-out must be sure to end.  One of the pool's own threads runs the job
 * itself.  Any other waiter needs a spare, which only the default cap is sure to allow.
 */
static bool sure_to_run(struct fjq_worker *w, const struct node *node, const struct node *child)
{
	const struct fjq_thread *first = fjq_outermost(fjq_thread_of(w));

	if (child->arena == node->arena && first->pool == fjq_pool_of(w) && first->kind != FJQ_CALLER)
		return true;
	return child->arena->elastic;
}

static int wait_or_cancel(struct node *node, struct fjq_job *job, unsigned int ms)
{
	int status;

	if (!fjq_wait_timeout(job, msecs_to_jiffies(ms), &status))
		return status;
	WRITE_ONCE(node->trial->may_cancel, true);
	return fjq_cancel_sync(job);
}

void run_job(struct fjq_worker *w, struct node *node)
{
	unsigned int ms = 1 + roll(&node->random, 20);
	bool timed = !roll(&node->random, 8);
	struct fjq_pool *pool;
	struct fjq_job job;
	struct node child;
	int status;

	node_split(node, &child, 1);
	child.arena = some_arena(node);
	child.jobs++;
	child.is_root = true;
	pool = child.arena->pool;
	fjq_job_init(&job, &child.task, NULL);
	/* Two pools whose tasks waited for room in each other could deadlock. */
	status = child.arena == node->arena ? fjq_submit(pool, &job) : fjq_try_submit(pool, &job);
	if (status) {
		VERIFY(node->trial->seed, status == -EAGAIN && pool && pool->max_queued);
		status = fjq_invoke(pool, &child.task);
	} else if (timed || !sure_to_run(w, node, &child)) {
		status = wait_or_cancel(node, &job, ms);
	} else {
		status = fjq_wait(&job);
	}
	node_collect(node, &child, status);
}
