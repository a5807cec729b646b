// SPDX-License-Identifier: GPL-2.0
/* A lopsided tree, and what a walk does at each node. */

#include <linux/delay.h>
#include <linux/jhash.h>

#include "jobs.h"

#define TREE_HASH_ROUNDS	200

/*
 * Returns the root, which is the first of an array to be freed with kvfree(), or NULL.
 * Each node hangs from one of those before it, which its hash picks.
 */
struct tree_node *tree_create(unsigned int count, unsigned int fetch_us)
{
	struct tree_node *nodes = kvcalloc(count, sizeof(*nodes), GFP_KERNEL | __GFP_NOWARN);

	for (unsigned int i = 0; nodes && i < count; i++) {
		struct tree_node *node = &nodes[i];

		node->key = i;
		node->fetch_us = fetch_us;
		if (i) {
			node->parent = &nodes[jhash_1word(i, 0) % i];
			node->sibling = node->parent->child;
			node->parent->child = node;
		}
		cond_resched();
	}
	return nodes;
}

/* This sleep stands for a read from a disk. */
void tree_fetch(const struct tree_node *node)
{
	fsleep(node->fetch_us);
}

/* Hashes the path to @node.  The result differs if it comes twice, or before its parent. */
void tree_visit(struct tree_node *node)
{
	u32 hash = node->parent ? node->parent->hash : 0;

	for (int i = 0; i < TREE_HASH_ROUNDS; i++)
		hash = jhash_1word(node->key, hash);
	node->hash += hash;
}

/* Returns the sum of the hashes, and leaves the tree ready for another walk. */
u32 tree_collect(struct tree_node *root, unsigned int count)
{
	u32 sum = 0;

	for (unsigned int i = 0; i < count; i++) {
		sum += root[i].hash;
		root[i].hash = 0;
	}
	return sum;
}
