// SPDX-License-Identifier: GPL-2.0
/* The ways to place n queens that do not attack each other:  fjqctl bpf nqueens.bpf.o n=11 */

#include <fjq.bpf.h>

const volatile __u32 n = 8;

/* Some rows are filled.  Each mask has a bit for each square of the next. */
struct board {
	__u64 result;		/* solutions that begin so */
	__u32 vacant;		/* columns without a queen */
	__u32 left, right;	/* attacked along a diagonal */
	__u32 choices;		/* still to be tried */
};

static int root(struct board *board)
{
	if (n > 31)
		return -1;
	board->vacant = (1U << n) - 1;
	board->choices = board->vacant;
	board->result = !board->vacant;
	return 0;
}

static int step(struct board *board, struct board *next)
{
	__u32 queen = board->choices & -board->choices;

	if (!queen)
		return FJQ_BPF_DONE;
	board->choices ^= queen;
	next->vacant = board->vacant ^ queen;
	next->left = (board->left | queen) << 1;
	next->right = (board->right | queen) >> 1;
	next->choices = next->vacant & ~(next->left | next->right);
	next->result = !next->vacant;
	return FJQ_BPF_FORK;
}

static void gather(struct board *board, const struct board *next)
{
	board->result += next->result;
}

FJQ_TREE(struct board, root, step, gather);
