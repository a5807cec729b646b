/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The trees T1 and T3 of the Unbalanced Tree Search benchmark (Olivier and others,
 * 2006), in C that the benchmarks' peers can share.  That is why it has its own
 * SHA-1: all must pay the same for a node.
 */
#ifndef _UTS_TREE_H
#define _UTS_TREE_H

#define UTS_T1_DEPTH	10
#define UTS_T3_FERTILE	268167021

struct uts_node {
	u32 state[5];		/* a SHA-1 digest */
	u16 depth;
	u16 tree;		/* 1 or 3 */
};

static inline u32 uts_rotate(u32 x, int bits)
{
	return x << bits | x >> (32 - bits);
}

/* The digest of the one block @w, which is padded already. */
static noinline void uts_sha1(u32 *digest, u32 *w)
{
	static const u32 start[] = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0 };
	u32 a = start[0], b = start[1], c = start[2], d = start[3], e = start[4];

#pragma GCC unroll 80
	for (int i = 0; i < 80; i++) {
		u32 mix = i < 20 ? (d ^ (b & (c ^ d))) + 0x5a827999 :
			  i < 40 ? (b ^ c ^ d) + 0x6ed9eba1 :
			  i < 60 ? ((b & c) | (d & (b | c))) + 0x8f1bbcdc : (b ^ c ^ d) + 0xca62c1d6;

		if (i >= 16)
			w[i % 16] = uts_rotate(w[(i + 13) % 16] ^ w[(i + 8) % 16] ^ w[(i + 2) % 16] ^
					       w[i % 16], 1);
		mix += uts_rotate(a, 5) + e + w[i % 16];
		e = d;
		d = c;
		c = uts_rotate(b, 30);
		b = a;
		a = mix;
	}
	digest[0] = start[0] + a;
	digest[1] = start[1] + b;
	digest[2] = start[2] + c;
	digest[3] = start[3] + d;
	digest[4] = start[4] + e;
}

static inline void uts_root(struct uts_node *root, unsigned int tree)
{
	u32 w[16] = { 0, 0, 0, 0, tree == 1 ? 19U : 42U, 0x80000000 };

	w[15] = 20 * 8;
	uts_sha1(root->state, w);
	root->depth = 0;
	root->tree = tree;
}

/* Not inlined, to keep the block out of a recursion's frames. */
static noinline void uts_child(struct uts_node *child, const struct uts_node *parent, u32 index)
{
	const u32 *s = parent->state;
	u32 w[16] = { s[0], s[1], s[2], s[3], s[4], index, 0x80000000 };

	w[15] = 24 * 8;
	uts_sha1(child->state, w);
	child->depth = parent->depth + 1;
	child->tree = parent->tree;
}

static inline u32 uts_children(const struct uts_node *node)
{
	u32 r = node->state[4] & 0x7fffffff, count = 0;
	u64 left = (u64)(0x80000000 - r) << 31;

	if (node->tree == 3)
		return !node->depth ? 2000 : r < UTS_T3_FERTILE ? 8 : 0;
	if (node->depth >= UTS_T1_DEPTH)
		return 0;
	/* The logarithm of 1 - r / 2^31 to the base 0.8, in fixed point. */
	for (left += left / 4; left <= 1ULL << 62; left += left / 4)
		count++;
	return count;
}

#endif /* _UTS_TREE_H */
