// SPDX-License-Identifier: GPL-2.0
/* Sorting integers in place.  fjq_sort() stays in bounds whatever happens to them. */

#include <linux/module.h>

#include "integer.h"
#include "ops.h"

#define DEFINE_SORT_CMP(type)							\
static int sort_cmp_##type(const void *a, const void *b, const void *priv)	\
{										\
	type x = *(const type *)a, y = *(const type *)b;			\
										\
	return (x > y) - (x < y);						\
}

DEFINE_SORT_CMP(s32)
DEFINE_SORT_CMP(u32)
DEFINE_SORT_CMP(s64)
DEFINE_SORT_CMP(u64)

static int sort_run(struct fjq_worker *w, struct fjq_req *req)
{
	static const cmp_r_func_t cmp[] = {
		[FJQ_TYPE_S32] = sort_cmp_s32,
		[FJQ_TYPE_U32] = sort_cmp_u32,
		[FJQ_TYPE_S64] = sort_cmp_s64,
		[FJQ_TYPE_U64] = sort_cmp_u64,
	};
	unsigned int type = fjq_req_arg(req, 0);

	return fjq_sort(fjq_pool_of(w), fjq_req_memory(req, 0), fjq_array_count(req),
			fjq_type_size(type), cmp[type], NULL, NULL);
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
	.run = sort_run,
};
