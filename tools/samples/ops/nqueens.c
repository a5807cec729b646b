// SPDX-License-Identifier: GPL-2.0

#include "nqueens.h"
#include "ops.h"

static int nqueens_run(struct fjq_worker *w, struct fjq_req *req)
{
	struct queens q = { .board = board_empty(fjq_req_arg(req, 0)) };
	int err = queens_task(w, &q.task);

	fjq_req_result(req, &q.solutions, sizeof(q.solutions));
	return err;
}

const struct fjq_op nqueens_op = {
	.info = {
		.name = "nqueens",
		.help = "The ways to place n queens that do not attack each other",
		.args = { { "n", "The board's side", .min = 1, .max = 24, .default_value = 8 } },
		.values = { { "solutions", FJQ_VALUE_U64 } },
	},
	.owner = THIS_MODULE,
	.run = nqueens_run,
};
