/* SPDX-License-Identifier: GPL-2.0 */
/* The N-Queens puzzle, in C that the benchmarks' peers can share. */
#ifndef _NQUEENS_BOARD_H
#define _NQUEENS_BOARD_H

/* Some rows are filled.  Each field has a bit for each square of the next. */
struct board {
	u32 vacant;		/* columns without a queen */
	u32 left;		/* attacked along a diagonal */
	u32 right;
	u32 choices;		/* still to be tried */
};

static inline struct board board_empty(unsigned int n)
{
	struct board b = { (1U << n) - 1, 0, 0, (1U << n) - 1 };

	return b;
}

/* Strike out the first of @b's choices, and return the board with a queen there. */
static inline struct board board_place(struct board *b)
{
	u32 queen = b->choices & -b->choices;
	struct board next = { b->vacant ^ queen, (b->left | queen) << 1, (b->right | queen) >> 1, 0 };

	next.choices = next.vacant & ~(next.left | next.right);
	b->choices ^= queen;
	return next;
}

#endif /* _NQUEENS_BOARD_H */
