/* SPDX-License-Identifier: GPL-2.0 */
/* The serial code that the kernel's side and userspace's are each measured against. */
#ifndef _BENCH_SERIAL_H
#define _BENCH_SERIAL_H

#include "../samples/ops/nqueens_board.h"
#include "../samples/ops/uts_tree.h"

#define FIB_N		35
#define FIB_RESULT	9227465
#define QUEENS_N	13
#define QUEENS_RESULT	73712
#define T1_NODES	4130071
#define T3_NODES	4112897
#define T3_DEPTH	1572

/* Keeps the compiler from turning a call into a loop, or working it out. */
#define opaque(value)	({ long __v = (value); asm volatile("" : "+r"(__v)); __v; })

static noinline long fib_serial(long n)
{
	long b;

	if (n < 2)
		return n;
	b = fib_serial(n - 2);
	return opaque(fib_serial(n - 1)) + b;
}

static long queens_serial(struct board board)
{
	long total = 0;

	while (board.choices) {
		struct board next = board_place(&board);

		if (board.choices)
			total += queens_serial(next);
		else
			board = next;
	}
	return total + !board.vacant;
}

/* With a stack of its own, as the kernel's is too small for T3. */
static long uts_serial(unsigned int tree)
{
	static struct {
		struct uts_node node;
		u32 left;
	} path[T3_DEPTH + 1];
	long nodes = 1;

	uts_root(&path[0].node, tree);
	path[0].left = uts_children(&path[0].node);
	for (int depth = 0; depth >= 0;) {
		if (!path[depth].left) {
			depth--;
			continue;
		}
		uts_child(&path[depth + 1].node, &path[depth].node, --path[depth].left);
		depth++;
		path[depth].left = uts_children(&path[depth].node);
		nodes++;
	}
	return nodes;
}

#endif /* _BENCH_SERIAL_H */
