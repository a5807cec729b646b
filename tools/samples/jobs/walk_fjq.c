// SPDX-License-Identifier: GPL-2.0
/* A tree walk as a task group, with a task for each node. */

#include "jobs.h"

static int walk_node(struct fjq_worker *w, struct fjq_group *group, void *args)
{
	struct tree_node *node = *(struct tree_node **)args;
	int err = 0;

	if (node->fetch_us) {
		fjq_block_begin(w);
		tree_fetch(node);
		fjq_block_end(w);
	}
	tree_visit(node);
	for (node = node->child; node && !err; node = node->sibling)
		err = fjq_spawn(w, group, walk_node, &node, sizeof(node));
	return err;
}

int walk_on_fjq(struct tree_node *root)
{
	struct fjq_group group = {};

	return fjq_group_run(NULL, &group, walk_node, &root);
}
