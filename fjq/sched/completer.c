// SPDX-License-Identifier: GPL-2.0
/*
 * Completers: tasks that nobody joins.  The last child to finish completes its
 * parent, so a tree of any depth runs in constant stack.
 *
 * A completer returns with its children still in the deque.  Whoever started on
 * the tree, by calling its root or by stealing a part, runs those in a loop.
 */

#include "completer.h"
#include "debug.h"
#include "help.h"
#include "task.h"
#include "wake.h"
#include "worker.h"

static struct fjq_completer *fjq_completer_of(struct fjq_task *task)
{
	return container_of(task, struct fjq_completer, task);
}

static int fjq_completer_compute(struct fjq_worker *w, struct fjq_task *task)
{
	struct fjq_completer *c = fjq_completer_of(task);

	return c->ops->compute(w, c);
}

/* The function by which to name @task to a person. */
const void *fjq_task_function(struct fjq_task *task)
{
	if (task->fn == fjq_completer_compute)
		return fjq_completer_of(task)->ops->compute;
	return task->fn;
}

static void fjq_completer_prepare(struct fjq_worker *w, struct fjq_completer *c,
				  struct fjq_completer *parent, struct fjq_tree *tree)
{
	c->task.fn = fjq_completer_compute;
	c->task.scope = w->scope;
	c->task.state = FJQ_TASK_COMPLETER;
	c->parent = parent;
	c->tree = tree;
	c->forked = 0;
	atomic_set(&c->pending, 0);
	atomic_set(&c->status, 0);
}

static void fjq_tree_put(struct fjq_tree *tree)
{
	/* Fully ordered: the last to drop a hold sees what the others did. */
	if (atomic_dec_and_test(&tree->holds))
		fjq_task_finish(tree->owner, &tree->task, tree->status);
}

/* Run a completer, and complete each ancestor that was waiting only for it. */
void fjq_completer_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct fjq_completer *c = fjq_completer_of(task);
	struct fjq_tree *tree = c->tree;
	int status = fjq_run(w, task), step = c->forked;

	/* Children that finish early take the count below zero; the compute adds them all. */
	for (; c; step = -1) {
		struct fjq_completer *parent = c->parent;

		if (status)
			atomic_cmpxchg(&c->status, 0, status);
		/* Fully ordered: the last to arrive sees the others' results. */
		if (step && atomic_add_return(step, &c->pending))
			return;
		status = atomic_read(&c->status);
		if (!status && c->ops->complete)
			status = c->ops->complete(w, c);
		if (c->ops->release)
			c->ops->release(c);
		c = parent;
		if (unlikely(read_ti_thread_flags(w->info) & _TIF_NEED_RESCHED))
			fjq_relax(w);
	}
	tree->status = status;
	fjq_tree_put(tree);
}

static void fjq_set_tree(struct fjq_worker *w, struct fjq_tree *tree)
{
	/* The deque is empty.  The next push publishes this (STALE). */
	WRITE_ONCE(w->tree, tree);
	if (tree)
		fjq_help_nudge(tree->owner, &tree->task);
}

void fjq_completer_run_stolen(struct fjq_worker *w, struct fjq_task *task)
{
	struct fjq_tree *tree = fjq_completer_of(task)->tree, *outer_tree = w->tree;
	struct fjq_outer outer;

	/* The tree, and so its scope, must outlast our last look at them. */
	atomic_inc(&tree->holds);
	fjq_set_tree(w, tree);
	fjq_scope_enter(w, task, &outer);
	fjq_count(w, FJQ_STAT_STEAL);
	fjq_completer_run(w, task);
	while ((task = fjq_take_own(w, true)))
		fjq_run_own(w, task);
	fjq_scope_leave(w, &outer);
	fjq_set_tree(w, outer_tree);
	fjq_tree_put(tree);
}

/**
 * fjq_completer_fork() - give a completer a child
 * @w: the worker that @parent's compute was given
 * @parent: the completer whose compute is calling
 * @child: is not joined; @parent completes only after it
 *
 * Context: @parent's compute.  Never fails, allocates or sleeps.
 */
void fjq_completer_fork(struct fjq_worker *w, struct fjq_completer *parent,
			struct fjq_completer *child)
{
	if (unlikely(w->pool->attrs.debug))
		fjq_debug_check_owner(w);
	fjq_completer_prepare(w, child, parent, parent->tree);
	parent->forked++;
	fjq_push(w, &child->task);
	if (unlikely(atomic_read(&w->doorbell)))
		fjq_doorbell_ring(w);
}
EXPORT_SYMBOL_GPL(fjq_completer_fork);

struct fjq_tree_call {
	struct fjq_task task;
	struct fjq_completer *root;	/* NULL once it has started */
};

static int fjq_tree_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct fjq_tree_call *call = container_of(task, struct fjq_tree_call, task);
	struct fjq_tree tree = {
		.task.state = FJQ_TASK_TREE,
		.owner = w,
		.holds = ATOMIC_INIT(1),
	};
	struct fjq_completer *root = call->root;
	bool all_ours = fjq_deque_empty(&w->deque);

	call->root = NULL;
	fjq_completer_prepare(w, root, NULL, &tree);
	fjq_completer_run(w, &root->task);
	/* If the tree is not done, the newest task is ours, or older ones are gone. */
	while (!fjq_task_done(&tree.task) && (task = fjq_take_own(w, all_ours)))
		fjq_run_own(w, task);
	fjq_help_until_done(w, &tree.task);
	return tree.task.status;
}

/**
 * fjq_completer_call() - run a tree of completers, and help until it is complete
 * @w: the worker that the calling task was given
 * @root: its release hook has run when this returns, like every other in the tree
 *
 * Context: A task.  May sleep.
 * Return: 0, or the first error to reach @root.  That is -ECANCELED if any
 * compute was skipped, and -EOVERFLOW if there was no stack to start on.
 */
int fjq_completer_call(struct fjq_worker *w, struct fjq_completer *root)
{
	struct fjq_tree_call call = { .task.fn = fjq_tree_run, .root = root };
	int status = fjq_call(w, &call.task);

	if (call.root && root->ops->release)
		root->ops->release(root);
	return status;
}
EXPORT_SYMBOL_GPL(fjq_completer_call);
