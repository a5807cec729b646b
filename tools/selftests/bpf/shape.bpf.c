// SPDX-License-Identifier: GPL-2.0
/* A full tree of any width and depth, which counts its nodes and what happens out of order. */

#include <fjq.bpf.h>

const volatile __u64 width = 2;
const volatile __u64 depth = 10;
const volatile _Bool join;		/* before the last step of each node */
const volatile __u64 fail_at = -1;	/* a depth */

struct node {
	struct {
		__u64 nodes;
		__u64 faults;
	} result;
	__u64 level;
	__u64 rank;			/* among its parent's children */
	__u64 forked;
	__u64 gathered;
	__u64 joined;
};

static int root(struct node *node)
{
	node->result.nodes = 1;
	return 0;
}

static int step(struct node *node, struct node *child)
{
	if (node->level == fail_at)
		return -1;
	if (node->level < depth && node->forked < width) {
		child->result.nodes = 1;
		child->level = node->level + 1;
		child->rank = node->forked++;
		return FJQ_BPF_FORK;
	}
	if (join && !node->joined) {
		node->joined = 1;
		return FJQ_BPF_JOIN;
	}
	if (join && node->gathered != node->forked)
		node->result.faults++;
	return FJQ_BPF_DONE;
}

static void gather(struct node *node, const struct node *child)
{
	node->result.nodes += child->result.nodes;
	node->result.faults += child->result.faults;
	if (child->rank != node->gathered++)
		node->result.faults++;
}

FJQ_TREE(struct node, root, step, gather);
