// SPDX-License-Identifier: GPL-2.0
/*
 * Resumable jobs.  A program's CPU quota, its signals and the freezers take effect when its thread
 * returns to user mode, which a thread inside a join cannot do.  So a job that is to run on such
 * threads is a tree of completers, which a thread can leave between any two tasks.
 */

#include <trace/events/fjq.h>

#include "lend.h"

static void fjq_resumable_end(struct fjq_tree *tree)
{
	struct fjq_job *job = &container_of(tree, struct fjq_resumable, tree)->job;

	fjq_job_complete(job, NULL, fjq_scope_status(&job->scope, tree->status));
}

/*
 * Prepare @r->job for one submission to @pool, which has no max_queued.  The root may never start,
 * so @ops has no release hook: @done stands for it.
 */
void fjq_resumable_init(struct fjq_resumable *r, struct fjq_pool *pool,
			const struct fjq_completer_ops *ops,
			void (*done)(struct fjq_job *job, int status))
{
	fjq_completer_init(&r->root, ops);
	fjq_job_init(&r->job, &r->root.task, done);
	fjq_tree_init(&r->tree, pool);
	r->tree.end = fjq_resumable_end;
	fjq_completer_prepare(&r->root, &r->job.scope, NULL, &r->tree);
}

/*
 * In place of a submission to a lent pool, by a thread that will work on the job itself: the root
 * is loose, and nobody is woken for it.  Returns 0 or -ESHUTDOWN.  Never sleeps.
 */
int fjq_resumable_begin(struct fjq_resumable *r)
{
	struct fjq_pool *pool = r->tree.pool;
	int err = READ_ONCE(pool->closed) ? -ESHUTDOWN : fjq_job_claim(pool, &r->job);

	if (err)
		return err;
	trace_fjq_submit(pool->name, &r->job, r->root.ops->compute);
	r->tree.attended = true;
	fjq_loose_add(&r->tree, &r->root.task, false);
	return 0;
}

static int fjq_attend_tree(struct fjq_thread *t, void *arg)
{
	struct fjq_tree *tree = arg;
	/* One task at least, so that a stream of signals cannot stop the job. */
	struct fjq_task *task = fjq_loose_take(tree);

	if (task)
		fjq_tree_work(t, task, task != &container_of(tree, struct fjq_resumable, tree)->root.task);
	fjq_help_until_done(t, &tree->task, true);
	return 0;
}

/*
 * After that: work on the job, and sleep while other threads have all of it.  Returns false if the
 * thread must go back to user mode first; call it again afterwards, or cancel the job.  Otherwise
 * the job is over, though if it ended between two calls its callback may still be running.  The
 * caller keeps @r and its pool, and holds no lock that the callback takes.
 */
bool fjq_resumable_work(struct fjq_resumable *r)
{
	struct fjq_tree *tree = &r->tree;

	if (!atomic_inc_not_zero(&tree->holds))
		return true;
	fjq_as_caller(tree->pool, NULL, fjq_attend_tree, tree);
	/* This thread may never come back, so pass on what it has left loose. */
	if (READ_ONCE(tree->nr_loose))
		fjq_wake_one(tree->pool, FJQ_FOR_STEAL, 0);
	return fjq_tree_put(tree);
}

/* While it is paused, each thread leaves it at the end of the task that it is in. */
void fjq_resumable_pause(struct fjq_resumable *r, bool pause)
{
	fjq_loose_withhold(&r->tree, pause);
	if (pause)
		return;
	fjq_wake_one(r->tree.pool, FJQ_FOR_STEAL, 0);
	fjq_tick_request(r->tree.pool, 0);
}

/* If no thread is in the job, it completes in this call.  The caller keeps @r and its pool. */
void fjq_resumable_cancel(struct fjq_resumable *r)
{
	fjq_job_withdraw(&r->job);
	fjq_tree_drop(r->tree.pool, &r->tree);
}
