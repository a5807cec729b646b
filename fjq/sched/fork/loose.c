// SPDX-License-Identifier: GPL-2.0
/*
 * Loose tasks: completers that are in no deque.  A group's task is loose if it could not go into
 * one, or must not stay there.  So is whatever a thread had in its deque when it had to leave a
 * tree.  They wait on their tree's list.  A thread that waits for the tree looks there, and threads
 * with no task look through the pool's list of trees.
 */

#include "fork.h"

/* A tree is on the pool's list if and only if it has loose tasks and is not withheld. */
static void fjq_loose_update(struct fjq_tree *tree)
{
	lockdep_assert_held(&tree->pool->lock);
	if (list_empty(&tree->loose) || tree->withheld)
		list_del_init(&tree->node);
	else if (list_empty(&tree->node))
		list_add_tail(&tree->node, &tree->pool->loose_trees);
}

/* @task is to be taken next, or else @last. */
void fjq_loose_add(struct fjq_tree *tree, struct fjq_task *task, bool last)
{
	unsigned long flags = fjq_pool_lock(tree->pool);

	list_add(&task->spill_node, last ? tree->loose.prev : &tree->loose);
	WRITE_ONCE(tree->nr_loose, tree->nr_loose + 1);
	fjq_loose_update(tree);
	fjq_pool_unlock(tree->pool, flags);
}

void fjq_loose_withhold(struct fjq_tree *tree, bool withhold)
{
	unsigned long flags = fjq_pool_lock(tree->pool);

	WRITE_ONCE(tree->withheld, withhold);
	fjq_loose_update(tree);
	fjq_pool_unlock(tree->pool, flags);
}

static struct fjq_task *fjq_loose_pop(struct fjq_tree *tree)
{
	struct fjq_task *task = list_first_entry_or_null(&tree->loose, struct fjq_task, spill_node);

	if (task) {
		list_del(&task->spill_node);
		WRITE_ONCE(tree->nr_loose, tree->nr_loose - 1);
		/* The tree goes to the back of the pool's list, so that it starves no other. */
		list_del_init(&tree->node);
		fjq_loose_update(tree);
	}
	return task;
}

struct fjq_task *fjq_loose_take(struct fjq_tree *tree)
{
	struct fjq_task *task;
	unsigned long flags;

	if (!READ_ONCE(tree->nr_loose))
		return NULL;
	flags = fjq_pool_lock(tree->pool);
	task = fjq_loose_pop(tree);
	fjq_pool_unlock(tree->pool, flags);
	return task;
}

/* Take one of any tree; with @only_unowned, of any that no task waits for. */
struct fjq_task *fjq_loose_take_any(struct fjq_pool *pool, bool only_unowned)
{
	struct fjq_task *task = NULL;
	struct fjq_tree *tree;
	unsigned long flags;

	if (list_empty(&pool->loose_trees))
		return NULL;
	flags = fjq_pool_lock(pool);
	list_for_each_entry(tree, &pool->loose_trees, node) {
		if (!tree->owner || !only_unowned) {
			task = fjq_loose_pop(tree);
			break;
		}
	}
	fjq_pool_unlock(pool, flags);
	return task;
}
