// SPDX-License-Identifier: GPL-2.0
/* The exact sum of an array of integers, with its least and greatest. */

#include <linux/module.h>

#include "integer.h"
#include "ops.h"

struct sum_job {
	struct fjq_op_fold op;
	struct fjq_tally total;
};

struct sum_reader {
	unsigned int type;
	struct fjq_tally *tally;
};

static int sum_consume(const void *data, size_t len, void *arg)
{
	const struct sum_reader *reader = arg;
	struct fjq_tally tally = *reader->tally;
	unsigned int type = reader->type;

	for (size_t i = 0; i < len / fjq_type_size(type); i++) {
		struct fjq_s128 n = fjq_array_get(data, i, type);

		tally.sum = fjq_wide_add(tally.sum, n);
		fjq_tally_bound(&tally, n, n);
	}
	*reader->tally = tally;
	return 0;
}

static int sum_fold(struct fjq_worker *w, u64 start, u64 end, void *acc, void *req)
{
	struct sum_reader reader = { fjq_req_arg(req, 0), acc };
	size_t size = fjq_type_size(reader.type);

	return fjq_req_read(w, req, 0, start * size, end * size, sum_consume, &reader);
}

static void sum_combine(void *acc, const void *next, void *req)
{
	const struct fjq_tally *b = next;
	struct fjq_tally *a = acc;

	a->sum = fjq_wide_add(a->sum, b->sum);
	fjq_tally_bound(a, b->min, b->max);
}

static int sum_step(struct fjq_worker *w, struct fjq_req *req, struct fjq_completer *c,
		    unsigned int phase)
{
	static const struct fjq_tally nothing = { .min.high = S64_MAX, .max.high = S64_MIN };
	struct sum_job *job = fjq_req_state(req);
	u64 count = fjq_array_count(req);

	if (phase) {
		fjq_req_result(req, &count, sizeof(count));
		fjq_req_result(req, &job->total, count ? sizeof(job->total) : sizeof(job->total.sum));
		return 0;
	}
	job->op.fold = (struct fjq_fold) {
		.end = count,
		.size = sizeof(nothing),
		.identity = &nothing,
		.fold = sum_fold,
		.combine = sum_combine,
		.arg = req,
	};
	fjq_op_cut(&job->op, sizeof(u64));
	fjq_reduce_init(&job->op.state, &job->op.fold, &job->total);
	return fjq_op_await(w, c, &job->op.state.c);
}

const struct fjq_op fjq_sum_op = {
	.info = {
		.name = "sum",
		.help = "The exact sum of integers; and their least and greatest, if there are any",
		.args = { FJQ_TYPE_ARG },
		.buffers = { { "data", "An array of that type" } },
		.values = {
			{ "count", FJQ_VALUE_U64 },
			{ "sum", FJQ_VALUE_S128 },
			{ "min", FJQ_VALUE_S128 },
			{ "max", FJQ_VALUE_S128 },
		},
	},
	.owner = THIS_MODULE,
	.check = fjq_array_check,
	.step = sum_step,
	.state_size = sizeof(struct sum_job),
};
