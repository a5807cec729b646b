// SPDX-License-Identifier: GPL-2.0

#include "ops.h"
#include "uts.h"

enum { ARG_TREE, ARG_COMPLETERS };

static int uts_check(struct fjq_req *req)
{
	return fjq_req_arg(req, ARG_TREE) == 2 ? fjq_req_fail(req, -EDOM, "tree must be 1 or 3") : 0;
}

static int uts_run(struct fjq_worker *w, struct fjq_req *req)
{
	unsigned int tree = fjq_req_arg(req, ARG_TREE);
	struct uts_count sum;
	int err = fjq_req_arg(req, ARG_COMPLETERS) ? uts_by_completers(w, tree, &sum) :
						     uts_by_joins(w, tree, &sum);
	u64 values[] = { sum.nodes, sum.leaves };

	fjq_req_result(req, values, sizeof(values));
	return err;
}

const struct fjq_op uts_op = {
	.info = {
		.name = "uts",
		.help = "Count a tree of the Unbalanced Tree Search benchmark",
		.args[ARG_TREE] = { "tree", "1: T1, 3: T3", .min = 1, .max = 3, .default_value = 1 },
		.args[ARG_COMPLETERS] = { "completers", "1: use completers, not joins", .max = 1 },
		.values = { { "nodes", FJQ_VALUE_U64 }, { "leaves", FJQ_VALUE_U64 } },
	},
	.owner = THIS_MODULE,
	.check = uts_check,
	.run = uts_run,
};
