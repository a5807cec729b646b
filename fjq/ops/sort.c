// SPDX-License-Identifier: GPL-2.0
/* Sorting integers in place.  The sort stays in bounds whatever happens to them. */

#include <linux/module.h>

#include "../algo/sort.h"
#include "integer.h"
#include "ops.h"

static int sort_step(struct fjq_worker *w, struct fjq_req *req, struct fjq_completer *c,
		     unsigned int phase)
{
	unsigned int type = fjq_req_arg(req, 0);
	struct fjq_completer *sort;

	if (phase)
		return 0;
	sort = fjq_sort_create_integers(fjq_req_memory(req, 0), fjq_array_count(req),
					fjq_type_size(type),
					type == FJQ_TYPE_S32 || type == FJQ_TYPE_S64);
	return PTR_ERR_OR_ZERO(sort) ?: fjq_op_await(w, c, sort);
}

const struct fjq_op fjq_sort_op = {
	.info = {
		.name = "sort",
		.help = "Sort integers, the least first",
		.args = { FJQ_TYPE_ARG },
		.buffers = { { "data", "An array of that type", FJQ_BUFFER_F_IN_PLACE } },
	},
	.owner = THIS_MODULE,
	.check = fjq_array_check,
	.step = sort_step,
};
