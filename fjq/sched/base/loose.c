// SPDX-License-Identifier: GPL-2.0
/*
 * Loose tasks: completers that are in no deque.  A group's task is loose if it was spawned
 * where it could not go into one, such as in a stolen task or a loop's body.  So is whatever
 * a thread had in its deque when it had to leave a tree.  They wait on their tree's list.  A
 * thread that waits for the tree looks there, and threads with no task look through the pool's
 * list of trees.
 */

#include "ids.h"
#include "loose.h"

/* A tree is on the pool's list if and only if it has loose tasks and is not withheld. */
static void fjq_loose_update(struct fjq_tree *tree)
{
	lockdep_assert_held(&tree->pool->lock);
	if (list_empty(&tree->loose) || tree->withheld)
		list_del_init(&tree->node);
	else if (list_empty(&tree->node))
		list_add_tail(&tree->node, &tree->pool->loose_trees);
}

void fjq_loose_add(struct fjq_tree *tree, struct fjq_task *task)
{
	raw_spin_lock_irq(&tree->pool->lock);
	list_add(&task->spill_node, &tree->loose);
	fjq_loose_update(tree);
	raw_spin_unlock_irq(&tree->pool->lock);
}

void fjq_loose_withhold(struct fjq_tree *tree, bool withhold)
{
	raw_spin_lock_irq(&tree->pool->lock);
	WRITE_ONCE(tree->withheld, withhold);
	fjq_loose_update(tree);
	raw_spin_unlock_irq(&tree->pool->lock);
}

static struct fjq_task *fjq_loose_pop(struct fjq_tree *tree)
{
	struct fjq_task *task = list_first_entry_or_null(&tree->loose, struct fjq_task, spill_node);

	if (task) {
		list_del(&task->spill_node);
		fjq_loose_update(tree);
	}
	return task;
}

/* Take the newest loose task of @tree. */
struct fjq_task *fjq_loose_take(struct fjq_tree *tree)
{
	struct fjq_pool *pool = tree->pool;
	struct fjq_task *task;

	if (fjq_peek_empty(&tree->loose))
		return NULL;
	raw_spin_lock_irq(&pool->lock);
	task = fjq_loose_pop(tree);
	raw_spin_unlock_irq(&pool->lock);
	return task;
}

/* Or of any tree; with @only_jobs, of any whose root is a job's, so that no thread waits for it. */
struct fjq_task *fjq_loose_take_any(struct fjq_pool *pool, bool only_jobs)
{
	struct fjq_task *task = NULL;
	struct fjq_tree *tree;

	if (fjq_peek_empty(&pool->loose_trees))
		return NULL;
	raw_spin_lock_irq(&pool->lock);
	list_for_each_entry(tree, &pool->loose_trees, node) {
		if (tree->job || !only_jobs) {
			task = fjq_loose_pop(tree);
			break;
		}
	}
	raw_spin_unlock_irq(&pool->lock);
	return task;
}
