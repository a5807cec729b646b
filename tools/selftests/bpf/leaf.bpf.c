// SPDX-License-Identifier: GPL-2.0
/* A tree of one node, which makes some turns of bpf_loop().  Its result is 2^63. */

#include <fjq.bpf.h>

const volatile __u64 turns = 1;

struct node {
	__u64 result;
};

static long turn(__u32 n, void *unused)
{
	return 0;
}

static int root(struct node *node)
{
	node->result = 1ULL << 63;
	return 0;
}

static int step(struct node *node, struct node *child)
{
	bpf_loop(turns, turn, NULL, 0);
	return FJQ_BPF_DONE;
}

static void gather(struct node *node, const struct node *child)
{
}

FJQ_TREE(struct node, root, step, gather);
