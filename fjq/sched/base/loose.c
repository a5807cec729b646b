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

/* Take the newest loose task of @tree, or of any tree if that is NULL. */
struct fjq_task *fjq_loose_take(struct fjq_pool *pool, struct fjq_tree *tree)
{
	struct fjq_task *task = NULL;

	if (fjq_peek_empty(tree ? &tree->loose : &pool->loose_trees))
		return NULL;
	raw_spin_lock_irq(&pool->lock);
	tree = tree ?: list_first_entry_or_null(&pool->loose_trees, struct fjq_tree, node);
	if (tree && !list_empty(&tree->loose)) {
		task = list_first_entry(&tree->loose, struct fjq_task, spill_node);
		list_del(&task->spill_node);
		fjq_loose_update(tree);
	}
	raw_spin_unlock_irq(&pool->lock);
	return task;
}
