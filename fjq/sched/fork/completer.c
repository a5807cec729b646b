// SPDX-License-Identifier: GPL-2.0
/*
 * Completers: tasks that nobody joins.  The last child to finish completes its
 * parent, so a tree of any depth runs in constant stack.
 *
 * A completer returns with its children still in the deque, and its thread then "drains" the deque:
 * it runs those in a loop.  They go straight into the ring.  A thief may free one, so it cannot be
 * on the private list, whose owner follows the links without a lock.
 *
 * A completer's @pending starts far above zero, and each child that finishes takes one off.
 * When the compute returns it takes that bias off and adds the children that it forked, so
 * a fork needs no atomic operation.  Whoever brings the count to zero completes it.
 */

#include "../watch/watch.h"
#include "fork.h"

#define FJQ_PENDING_BIAS	(LONG_MAX / 2)

void fjq_completer_prepare(struct fjq_completer *c, struct fjq_scope *scope,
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
	c->task.state |= fjq_memalloc_to_state(READ_ONCE(t->owner)->flags);
	fjq_publish(t);
	fjq_deque_push(t, &c->task);
	if (likely(!atomic_read(&t->w.doorbell)))
		return;
	if (unlikely(t->pool->debug))
		fjq_debug_check_owner(t);
	fjq_doorbell_answer(t, lazy);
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
static __always_inline bool fjq_compute(struct fjq_thread *t, struct fjq_completer *c)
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

/* @c has ended with @status.  Returns its parent, whose count the caller must now lower. */
static __always_inline struct fjq_completer *fjq_completer_end(struct fjq_completer *c, int status)
{
	struct fjq_completer *parent = c->parent;
	struct fjq_tree *tree = c->tree;

	if (c->ops->release)
		c->ops->release(c);
	if (unlikely(!parent)) {
		tree->status = status;
		fjq_tree_put(tree);
	} else if (unlikely(status)) {
		fjq_completer_note(parent, status);
	}
	return parent;
}

/* @c has no children left to wait for.  Returns as fjq_completer_end(), or NULL if it goes on. */
static __always_inline struct fjq_completer *fjq_completer_finish(struct fjq_thread *t,
								  struct fjq_completer *c)
{
	int status = atomic_read(&c->status);

	if (unlikely(c->again) && !status) {
		fjq_completer_prepare(c, c->task.scope, c->parent, c->tree);
		fjq_completer_push(t, c, true);
		return NULL;
	}
	if (!status && c->ops->complete)
		status = c->ops->complete(&t->w, c);
	return fjq_completer_end(c, status);
}

/* @count children of @c have ended.  Complete it, and each ancestor that waited only for it. */
static void fjq_children_ended(struct fjq_thread *t, struct fjq_completer *c, long count)
{
	/* Fully ordered: the last to arrive sees the others' results. */
	for (; c && atomic_long_sub_and_test(count, &c->pending); count = 1) {
		c = fjq_completer_finish(t, c);
		if (unlikely(fjq_owner_flags(t) & _TIF_NEED_RESCHED))
			fjq_relax(t);
	}
}

void fjq_completer_run(struct fjq_thread *t, struct fjq_task *task)
{
	struct fjq_completer *c = fjq_completer_of(task);

	if (fjq_compute(t, c))
		fjq_children_ended(t, fjq_completer_finish(t, c), 1);
}

/*
 * Run what the completers of @tree have left in @t's deque.  Below those may lie the tasks of an
 * ancestor, unless @all_ours.  But thieves take the oldest first, so for as long as the tree is
 * not done, either the newest task is the tree's or the deque is empty.
 */
void fjq_completer_drain(struct fjq_thread *t, struct fjq_tree *tree, bool all_ours)
{
	struct fjq_task *task;

	while (!fjq_task_done(&tree->task) && (task = fjq_take_own(t, all_ours))) {
		struct fjq_completer *c = fjq_completer_of(task);

		if (unlikely(fjq_must_leave_tree(t, tree))) {
			fjq_tree_leave(t, tree, task);
			return;
		}
		if (unlikely((task->state & (FJQ_TASK_MEMALLOC | FJQ_TASK_COMPLETER)) != FJQ_TASK_COMPLETER)) {
			fjq_run_own(t, task);
			continue;
		}
		fjq_count(t, FJQ_STAT_POP);
		if (fjq_compute(t, c))
			fjq_children_ended(t, fjq_completer_finish(t, c), 1);
	}
}

/* End a completer as cancelled.  No hook but release runs after that, so it needs no deque. */
void fjq_completer_drop(struct fjq_task *task)
{
	struct fjq_completer *c = fjq_completer_of(task);

	fjq_completer_note(c, -ECANCELED);
	do {
		c = fjq_completer_end(c, atomic_read(&c->status));
		cond_resched();
	} while (c && atomic_long_dec_and_test(&c->pending));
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
 * The same from any task below @parent.  Only a thread that will go on to drain its deque may
 * leave @child there, since a thief would strand it.  With @last, the tasks that are in the deque
 * or loose already go first.
 */
void fjq_completer_spawn(struct fjq_thread *t, struct fjq_completer *parent,
			 struct fjq_completer *child, bool last)
{
	fjq_completer_prepare(child, parent->task.scope, parent, parent->tree);
	child->task.state |= FJQ_TASK_SPAWNED | fjq_memalloc_to_state(READ_ONCE(t->owner)->flags);
	atomic_long_inc(&parent->pending);
	if (likely(t->draining == parent->tree && !last))
		fjq_completer_push(t, child, false);
	else
		fjq_tree_share(t, &child->task);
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
