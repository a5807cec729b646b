// SPDX-License-Identifier: GPL-2.0
/*
 * Completers: tasks that nobody joins.  The last child to finish completes its
 * parent, so a tree of any depth runs in constant stack.
 *
 * A completer returns with its children still in the deque.  Whoever started on
 * the tree, by calling its root or by stealing a part, runs those in a loop.
 * They go straight into the ring.  A thief may free one, so it cannot be on the
 * private list, whose owner follows the links without a lock.
 *
 * A completer's @pending starts far above zero, and each child that finishes takes one off.
 * When the compute returns it takes that bias off and adds the children that it forked, so
 * a fork needs no atomic operation.  Whoever brings the count to zero completes it.
 *
 * If the root is a job's, no thread waits for the tree.  Any thread may then leave it between
 * two tasks, and what it had in its deque becomes loose.  The tree may be left with no thread
 * at all, so after a cancellation its loose tasks are dropped by whoever is there to see them:
 *
 * DROP		A thread that leaves adds its tasks and then looks for cancellation.  One that
 *		cancels does so and then looks for tasks.  So one of them sees the other.
 */

#include "../base/loose.h"
#include "../base/queue.h"
#include "../watch/debug.h"
#include "completer.h"
#include "help.h"
#include "link.h"
#include "run.h"
#include "scope.h"

#define FJQ_PENDING_BIAS	(LONG_MAX / 2)

static struct fjq_completer *fjq_completer_of(struct fjq_task *task)
{
	return container_of(task, struct fjq_completer, task);
}

static void fjq_completer_prepare(struct fjq_completer *c, struct fjq_scope *scope,
				  struct fjq_completer *parent, struct fjq_tree *tree)
{
	c->task.fn = NULL;
	c->task.scope = scope;
	c->task.state = FJQ_TASK_COMPLETER;
	c->parent = parent;
	c->tree = tree;
	c->forked = 0;
	atomic_long_set(&c->pending, FJQ_PENDING_BIAS);
	atomic_set(&c->status, 0);
}

static __always_inline void fjq_completer_push(struct fjq_thread *t, struct fjq_completer *c,
					       bool lazy)
{
	fjq_publish(t);
	fjq_deque_push(t, &c->task);
	if (likely(!atomic_read(&t->w.doorbell)))
		return;
	if (unlikely(t->pool->debug))
		fjq_debug_check_owner(t);
	if (lazy)
		fjq_doorbell_answer_lazily(t);
	else
		fjq_doorbell_answer(t);
}

/* Keep the first error.  A cancellation gives way, as it may be only the result of one. */
static void fjq_completer_note(struct fjq_completer *c, int err)
{
	int old = 0;

	while (!atomic_try_cmpxchg(&c->status, &old, err) && old == -ECANCELED)
		;
}

static noinline_for_stack int fjq_compute_checked(struct fjq_thread *t, struct fjq_completer *c)
{
	struct fjq_debug_state before;
	int status;

	fjq_debug_enter(t, &before, c->ops->compute);
	status = c->ops->compute(&t->w, c);
	fjq_debug_leave(t, &before);
	return status;
}

/* Run @c's compute.  Returns true if it has no children left to wait for. */
static bool fjq_compute(struct fjq_thread *t, struct fjq_completer *c)
{
	int status = fjq_check(t);

	if (likely(!status))
		status = unlikely(t->pool->debug) ? fjq_compute_checked(t, c) :
						    c->ops->compute(&t->w, c);
	c->again = status == FJQ_COMPLETER_AGAIN;
	if (unlikely(status) && !c->again)
		fjq_completer_note(c, status);
	/* Only a live child could add another.  Pairs with the decrement of one that is done. */
	if (!c->forked && fjq_load_acquire(&c->pending.counter) == FJQ_PENDING_BIAS)
		return true;
	return !atomic_long_add_return(c->forked - FJQ_PENDING_BIAS, &c->pending);
}

static void fjq_tree_put(struct fjq_tree *tree)
{
	/* Fully ordered: the last to drop a hold sees what the others did. */
	if (!atomic_dec_and_test(&tree->holds))
		return;
	if (tree->job)
		fjq_job_complete(tree->job, fjq_scope_status(&tree->job->scope, tree->status));
	else
		fjq_task_finish(tree->owner, &tree->task, tree->status);
}

/* @c has ended with @status.  Returns its parent, if that was waiting only for it. */
static __always_inline struct fjq_completer *fjq_completer_end(struct fjq_completer *c, int status)
{
	struct fjq_completer *parent = c->parent;
	struct fjq_tree *tree = c->tree;

	if (c->ops->release)
		c->ops->release(c);
	if (!parent) {
		tree->status = status;
		fjq_tree_put(tree);
		return NULL;
	}
	if (unlikely(status))
		fjq_completer_note(parent, status);
	/* Fully ordered: the last to arrive sees the others' results. */
	return atomic_long_dec_and_test(&parent->pending) ? parent : NULL;
}

/* Run a completer, and complete each ancestor that was waiting only for it. */
void fjq_completer_run(struct fjq_thread *t, struct fjq_task *task)
{
	struct fjq_completer *c = fjq_completer_of(task);

	if (!fjq_compute(t, c))
		return;
	for (;;) {
		int status = atomic_read(&c->status);

		if (unlikely(c->again) && !status) {
			fjq_completer_prepare(c, c->task.scope, c->parent, c->tree);
			fjq_completer_push(t, c, true);
			return;
		}
		if (!status && c->ops->complete)
			status = c->ops->complete(&t->w, c);
		c = fjq_completer_end(c, status);
		if (!c)
			return;
		if (unlikely(read_ti_thread_flags(t->info) & _TIF_NEED_RESCHED))
			fjq_relax(t);
	}
}

/*
 * Release the loose tasks of @tree, or of every job in @pool if that is NULL, as cancelled.
 * No compute or complete hook runs after a failure, so this needs no deque.
 */
void fjq_tree_drop(struct fjq_pool *pool, struct fjq_tree *tree)
{
	struct fjq_task *task;

	/* DROP: pairs with the barrier in fjq_tree_leave(). */
	fjq_mb();
	while ((task = tree ? fjq_loose_take(tree) : fjq_loose_take_any(pool, true))) {
		struct fjq_completer *c = fjq_completer_of(task);

		fjq_completer_note(c, -ECANCELED);
		while ((c = fjq_completer_end(c, atomic_read(&c->status))))
			cond_resched();
		cond_resched();
	}
}

/* Make loose all that is in the deque, and @newest, which has just left it. */
static noinline void fjq_tree_leave(struct fjq_thread *t, struct fjq_tree *tree,
				    struct fjq_task *newest)
{
	struct fjq_task *task;

	/* The oldest first, so that whoever goes on with them keeps to the depth-first order. */
	while ((task = fjq_ring_steal(&t->ring, NULL, NULL))) {
		fjq_loose_add(tree, task);
		cond_resched();
	}
	fjq_race_window();
	fjq_loose_add(tree, newest);
	/* DROP: pairs with the barrier in fjq_tree_drop(). */
	fjq_mb();
	if (fjq_cancelled(&t->w))
		fjq_tree_drop(t->pool, tree);
}

static void fjq_set_tree(struct fjq_thread *t, struct fjq_tree *tree)
{
	/* The deque is empty.  The next push publishes this (STALE). */
	WRITE_ONCE(t->tree, tree);
	if (tree && tree->owner)
		fjq_nudge(tree->owner, &tree->task);
}

/* Run @task, which is not from @t's own deque, and then all that it leaves there. */
static void fjq_tree_work(struct fjq_thread *t, struct fjq_task *task, bool stolen)
{
	struct fjq_tree *tree = fjq_completer_of(task)->tree, *outer_tree = t->tree;
	struct fjq_outer outer;

	/* The tree, and so its scope, must outlast our last look at them. */
	atomic_inc(&tree->holds);
	fjq_set_tree(t, tree);
	fjq_scope_enter(t, task->scope, fjq_task_function(task), &outer);
	if (stolen)
		fjq_count(t, FJQ_STAT_STEAL);
	t->draining = tree;
	fjq_completer_run(t, task);
	while ((task = fjq_take_own(t, true))) {
		if (unlikely(fjq_must_leave_tree(t, tree))) {
			fjq_tree_leave(t, tree, task);
			break;
		}
		fjq_run_own(t, task);
	}
	fjq_scope_leave(t, &outer);
	fjq_set_tree(t, outer_tree);
	fjq_tree_put(tree);
}

void fjq_completer_run_stolen(struct fjq_thread *t, struct fjq_task *task)
{
	fjq_tree_work(t, task, true);
}

/* Begin a job whose root is a completer.  Whichever thread ends its tree completes it. */
void fjq_completer_start_job(struct fjq_thread *t, struct fjq_job *job)
{
	fjq_count(t, FJQ_STAT_JOB);
	fjq_tree_work(t, job->root, false);
}

/* Make @job, which fjq_job_init() has given @root's task, one that no thread waits in. */
void fjq_tree_init_for_job(struct fjq_tree *tree, struct fjq_pool *pool, struct fjq_job *job,
			   struct fjq_completer *root)
{
	*tree = (struct fjq_tree) { .pool = pool, .job = job, .holds = ATOMIC_INIT(1) };
	INIT_LIST_HEAD(&tree->loose);
	INIT_LIST_HEAD(&tree->node);
	fjq_completer_prepare(root, &job->scope, NULL, tree);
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
	fjq_completer_prepare(child, parent->task.scope, parent, parent->tree);
	parent->forked++;
	fjq_completer_push(fjq_thread_of(w), child, false);
}
EXPORT_SYMBOL_GPL(fjq_completer_fork);

/**
 * fjq_completer_add() - give a child to an ancestor of the calling completer
 * @w: the worker that the calling compute was given
 * @parent: that completer itself, or one of its ancestors
 * @child: is not joined; @parent completes only after it
 * @lazy: wake no thread for it yet, as with fjq_fork_lazy()
 *
 * The caller can then complete, or go on to its next phase, without waiting for
 * @child.  It costs an atomic operation more than fjq_completer_fork().  To the
 * caller's joins, @child counts as a descendant, so they may run it.
 *
 * Context: A completer's compute.  Never fails, allocates or sleeps.
 */
void fjq_completer_add(struct fjq_worker *w, struct fjq_completer *parent,
		       struct fjq_completer *child, bool lazy)
{
	fjq_completer_prepare(child, parent->task.scope, parent, parent->tree);
	atomic_long_inc(&parent->pending);
	fjq_completer_push(fjq_thread_of(w), child, lazy);
}
EXPORT_SYMBOL_GPL(fjq_completer_add);

/*
 * The same from any task below @parent.  Only a thread that will go on to drain its deque
 * may leave @child there: a thief would strand it, or a join run a task that it must not.
 */
void fjq_completer_spawn(struct fjq_thread *t, struct fjq_completer *parent,
			 struct fjq_completer *child)
{
	struct fjq_tree *tree = parent->tree;

	fjq_completer_prepare(child, parent->task.scope, parent, tree);
	atomic_long_inc(&parent->pending);
	if (likely(t->draining == tree)) {
		fjq_completer_push(t, child, false);
		return;
	}
	/* The calling task keeps the group, and so its owner and its pool, from ending. */
	fjq_loose_add(tree, &child->task);
	/* JOIN_SLEEP: pairs with set_current_state() in fjq_help_sleep(). */
	fjq_mb();
	fjq_nudge(tree->owner, &tree->task);
	if (!tree->owner->alone)
		fjq_rescan(tree->pool, FJQ_PICK_REMOTE);
}

/**
 * fjq_completer_fail() - give a completer its error now, and cancel the rest of the job
 * @w: the worker that the calling compute was given
 * @c: the calling completer, or one of its ancestors
 * @err: a negative errno
 *
 * This is fjq_abort(), but no error that the cancellation causes can reach @c first.
 *
 * Context: A completer's compute.  Never sleeps.
 */
void fjq_completer_fail(struct fjq_worker *w, struct fjq_completer *c, int err)
{
	fjq_completer_note(c, err);
	fjq_abort(w);
}
EXPORT_SYMBOL_GPL(fjq_completer_fail);

static int fjq_tree_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct fjq_tree_call *call = container_of(task, struct fjq_tree_call, task);
	struct fjq_thread *t = fjq_thread_of(w);
	struct fjq_tree tree = {
		.task.state = FJQ_TASK_TREE,
		.pool = t->pool,
		.owner = t,
		.withheld = t->alone,
		.holds = ATOMIC_INIT(1),
		.loose = LIST_HEAD_INIT(tree.loose),
		.node = LIST_HEAD_INIT(tree.node),
	};
	struct fjq_tree *outer_draining = t->draining;
	struct fjq_completer *root = call->root;
	bool all_ours;

	fjq_publish(t);
	all_ours = fjq_ring_empty(&t->ring);
	call->root = NULL;
	t->draining = &tree;
	fjq_completer_prepare(root, t->scope, NULL, &tree);
	fjq_completer_run(t, &root->task);
	/* If the tree is not done, the newest task is ours, or older ones are gone. */
	while (!fjq_task_done(&tree.task) && (task = fjq_take_own(t, all_ours)))
		fjq_run_own(t, task);
	/* This task had its stack checked, and completers do not nest. */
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
