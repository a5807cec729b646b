// SPDX-License-Identifier: GPL-2.0
/*
 * A tree is all the completers below one root.  Whoever starts on it, by calling its root or by
 * stealing a part, runs what those leave in its deque.  The tree is over when the root and each
 * such thief have dropped their holds.
 *
 * If no task waits for the tree, any thread may leave it between two tasks, and what that thread
 * had in its deque becomes loose.  The tree may be left with no thread at all, so after a
 * cancellation its loose tasks are dropped by whoever is there to see them:
 *
 * DROP		A thread that leaves adds its tasks and then looks for cancellation.  One that
 *		cancels does so and then looks for tasks.  So one of them sees the other.
 */

#include "fork.h"

void fjq_tree_init(struct fjq_tree *tree, struct fjq_pool *pool)
{
	*tree = (struct fjq_tree) {
		.task.state = FJQ_TASK_TREE,
		.pool = pool,
		.holds = ATOMIC_INIT(1),
		.loose = LIST_HEAD_INIT(tree->loose),
		.node = LIST_HEAD_INIT(tree->node),
	};
}

/* Wake the callers of @pool that attend the tree of @task.  Only its address is used. */
static void fjq_nudge_callers(struct fjq_pool *pool, struct fjq_task *task)
{
	for (unsigned int slot = 0; slot < pool->nr_callers; slot++)
		fjq_nudge(pool->threads[pool->nr_workers + slot], task);
}

static void fjq_tree_nudge(struct fjq_tree *tree)
{
	if (tree->owner)
		fjq_nudge(tree->owner, &tree->task);
	else if (tree->attended)
		fjq_nudge_callers(tree->pool, &tree->task);
}

/* Returns true if that was the last hold. */
bool fjq_tree_put(struct fjq_tree *tree)
{
	struct fjq_pool *attended_in = tree->attended ? tree->pool : NULL;
	/*
	 * A full barrier.  The last to drop a hold sees what the others did.  JOIN_SLEEP: it also
	 * pairs with set_current_state() in fjq_help_sleep().
	 */
	int left = atomic_dec_return(&tree->holds);

	if (left == 1 && attended_in)
		fjq_nudge_callers(attended_in, &tree->task);
	if (left)
		return false;
	if (tree->end)
		tree->end(tree);
	else
		fjq_task_finish(tree->owner, &tree->task, tree->status);
	return true;
}

/* Make a completer of a tree that the calling task is part of loose, for any thread to take. */
void fjq_tree_share(struct fjq_thread *t, struct fjq_task *task)
{
	struct fjq_tree *tree = fjq_completer_of(task)->tree;

	/* The calling task keeps the tree, and so its owner and its pool, from ending. */
	task->state &= ~FJQ_TASK_SPILLED;
	fjq_loose_add(tree, task, true);
	/* JOIN_SLEEP: pairs with set_current_state() in fjq_help_sleep(). */
	fjq_mb();
	fjq_tree_nudge(tree);
	/* If this thread goes on to sleep, the tick gets the task a thread. */
	fjq_activate(t);
	if (!tree->withheld)
		fjq_wake_remote(tree->pool, FJQ_FOR_STEAL);
}

/* Release the loose tasks of @tree as cancelled; or if that is NULL, of each that has an end. */
void fjq_tree_drop(struct fjq_pool *pool, struct fjq_tree *tree)
{
	struct fjq_task *task;

	/* DROP: pairs with the barrier in fjq_tree_leave(). */
	fjq_mb();
	while ((task = tree ? fjq_loose_take(tree) : fjq_loose_take_any(pool, true)))
		fjq_completer_drop(task);
}

/* Make loose all that is in the deque, and @newest, which has just left it. */
void fjq_tree_leave(struct fjq_thread *t, struct fjq_tree *tree, struct fjq_task *newest)
{
	struct fjq_task *task;

	/* The oldest first, so that whoever goes on with them keeps to the depth-first order. */
	while ((task = fjq_ring_steal(&t->ring, NULL, NULL))) {
		fjq_loose_add(tree, task, false);
		cond_resched();
	}
	fjq_race_window();
	fjq_loose_add(tree, newest, false);
	/* DROP: pairs with the barrier in fjq_tree_drop(). */
	fjq_mb();
	if (fjq_cancelled(&t->w))
		fjq_tree_drop(t->pool, tree);
	fjq_tree_nudge(tree);
}

static void fjq_set_tree(struct fjq_thread *t, struct fjq_tree *tree)
{
	/* The deque is empty.  The next push publishes this (STALE). */
	WRITE_ONCE(t->tree, tree);
	if (tree)
		fjq_tree_nudge(tree);
}

/* Run @task, which is not from @t's own deque, and then all that it leaves there. */
void fjq_tree_work(struct fjq_thread *t, struct fjq_task *task, bool stolen)
{
	struct fjq_tree *tree = fjq_completer_of(task)->tree, *outer_tree = t->tree;
	struct fjq_outer outer;

	/* The tree, and so its scope, must outlast this thread's last look at them. */
	atomic_inc(&tree->holds);
	fjq_set_tree(t, tree);
	fjq_scope_enter(t, task->scope, fjq_task_function(task), fjq_task_memalloc(task), &outer);
	fjq_count(t, stolen ? FJQ_STAT_STEAL : FJQ_STAT_JOB);
	t->draining = tree;
	/* Otherwise thieves could pass a paused job's tasks from one to the next. */
	if (unlikely(tree->end && READ_ONCE(tree->withheld))) {
		fjq_tree_leave(t, tree, task);
	} else {
		fjq_completer_run(t, task);
		fjq_completer_drain(t, tree, true);
	}
	fjq_scope_leave(t, &outer);
	fjq_set_tree(t, outer_tree);
	fjq_tree_put(tree);
}

static int fjq_tree_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct fjq_tree_call *call = container_of(task, struct fjq_tree_call, task);
	struct fjq_thread *t = fjq_thread_of(w);
	struct fjq_tree *outer_draining = t->draining;
	struct fjq_completer *root = call->root;
	struct fjq_tree tree;
	bool all_ours;

	fjq_tree_init(&tree, t->pool);
	tree.owner = t;
	tree.withheld = t->alone;
	fjq_publish(t);
	all_ours = fjq_ring_empty(&t->ring);
	call->root = NULL;
	t->draining = &tree;
	fjq_completer_prepare(root, t->scope, NULL, &tree);
	fjq_completer_run(t, &root->task);
	fjq_completer_drain(t, &tree, all_ours);
	/* This task had its stack checked, and completers do not nest, so it may help. */
	if (!fjq_task_done(&tree.task))
		fjq_help_until_done(t, &tree.task, true);
	t->draining = outer_draining;
	return tree.task.status;
}

void fjq_tree_call_init(struct fjq_tree_call *call, struct fjq_completer *root)
{
	fjq_task_init(&call->task, fjq_tree_run);
	call->root = root;
}

/* A root is released even if it never started. */
void fjq_tree_call_end(struct fjq_tree_call *call)
{
	if (call->root && call->root->ops->release)
		call->root->ops->release(call->root);
}

/**
 * fjq_completer_call() - run a tree of completers, and help until it is complete
 * @w: the worker that the calling task was given
 * @root: its release hook has run when this returns, like every other in the tree
 *
 * Context: A task.  May sleep.
 * Return: 0, or the first error to reach @root.  That is -ECANCELED if a compute was
 * skipped and none failed, and -EOVERFLOW if there was no stack to start on.
 */
int fjq_completer_call(struct fjq_worker *w, struct fjq_completer *root)
{
	struct fjq_tree_call call;
	int status;

	fjq_tree_call_init(&call, root);
	status = fjq_call(w, &call.task);
	fjq_tree_call_end(&call);
	return status;
}
EXPORT_SYMBOL_GPL(fjq_completer_call);
