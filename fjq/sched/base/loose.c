// SPDX-License-Identifier: GPL-2.0
/*
 * Loose tasks: those of a group that were spawned where they could not go into a deque, such
 * as in a stolen task or a loop's body.  They wait on their tree's list.  The thread that waits
 * for the tree looks there, and threads with no task look through the pool's list of trees.
 */

#include "ids.h"
#include "loose.h"

void fjq_loose_add(struct fjq_tree *tree, struct fjq_task *task)
{
	struct fjq_pool *pool = tree->owner->pool;

	raw_spin_lock_irq(&pool->lock);
	list_add(&task->spill_node, &tree->loose);
	if (list_empty(&tree->node) && !tree->owner->alone)
		list_add_tail(&tree->node, &pool->loose_trees);
	raw_spin_unlock_irq(&pool->lock);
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
		if (list_empty(&tree->loose))
			list_del_init(&tree->node);
	}
	raw_spin_unlock_irq(&pool->lock);
	return task;
}
