/* SPDX-License-Identifier: GPL-2.0 */
/* N-Queens with fjq_unfork(): a task that nobody stole is just the next turn of a loop. */
#ifndef _NQUEENS_H
#define _NQUEENS_H

#include <linux/fjq.h>

#include "nqueens_board.h"

struct queens {
	struct fjq_task task;
	struct board board;
	s64 solutions;
};

static int queens_task(struct fjq_worker *w, struct fjq_task *task);

/* Returns the solutions, or a negative errno.  Its direct calls nest once for each row. */
static s64 queens_count(struct fjq_worker *w, struct board board)
{
	struct queens rest;
	s64 total = 0;

	fjq_task_init(&rest.task, queens_task);
	while (board.choices) {
		struct board next = board_place(&board);
		s64 below;
		int err;

		if (!board.choices) {
			board = next;
			continue;
		}
		rest.board = board;
		fjq_fork(w, &rest.task);
		below = queens_count(w, next);
		if (unlikely(!fjq_unfork(w, &rest.task))) {
			err = fjq_join(w, &rest.task);
			return err ?: below < 0 ? below : total + below + rest.solutions;
		}
		if (unlikely(below < 0))
			return below;
		total += below;
	}
	return total + !board.vacant;
}

static int queens_task(struct fjq_worker *w, struct fjq_task *task)
{
	struct queens *q = container_of(task, struct queens, task);

	q->solutions = queens_count(w, q->board);
	return min_t(s64, q->solutions, 0);
}

#endif /* _NQUEENS_H */
