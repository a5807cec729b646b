// SPDX-License-Identifier: GPL-2.0
/* Running totals, in place.  A first pass makes sure that all of them fit the type. */

#include <linux/module.h>

#include "integer.h"
#include "ops.h"

struct scan_job {
	struct fjq_op_fold op;
	struct fjq_tally bounds;
	u64 total;
};

/* The tally's bounds are those of the running total. */
static int scan_bounds_fold(struct fjq_worker *w, u64 start, u64 end, void *acc, void *req)
{
	struct fjq_tally tally = *(struct fjq_tally *)acc;
	const void *array = fjq_req_memory(req, 0);
	unsigned int type = fjq_req_arg(req, 0);

	for (size_t i = start; i < end; i++) {
		tally.sum = fjq_wide_add(tally.sum, fjq_array_get(array, i, type));
		fjq_tally_bound(&tally, tally.sum, tally.sum);
	}
	*(struct fjq_tally *)acc = tally;
	return 0;
}

static void scan_bounds_combine(void *acc, const void *next, void *req)
{
	const struct fjq_tally *b = next;
	struct fjq_tally *a = acc;

	fjq_tally_bound(a, fjq_wide_add(a->sum, b->min), fjq_wide_add(a->sum, b->max));
	a->sum = fjq_wide_add(a->sum, b->sum);
}

static int scan_check_bounds(struct fjq_req *req, const struct fjq_tally *bounds)
{
	static const struct {
		s64 min;
		u64 max;
	} limits[] = {
		[FJQ_TYPE_S32] = { S32_MIN, S32_MAX },
		[FJQ_TYPE_U32] = { 0, U32_MAX },
		[FJQ_TYPE_S64] = { S64_MIN, S64_MAX },
		[FJQ_TYPE_U64] = { 0, U64_MAX },
	};
	unsigned int type = fjq_req_arg(req, 0);

	if (fjq_wide_less(bounds->min, fjq_wide(limits[type].min)) ||
	    fjq_wide_less((struct fjq_s128) { limits[type].max, 0 }, bounds->max))
		return fjq_req_fail(req, -ERANGE, "a running total does not fit in %zu bits",
				    fjq_type_size(type) * BITS_PER_BYTE);
	return 0;
}

/* Totals that fit are the same modulo 2^64, signed or not. */
static __always_inline void scan_range(struct fjq_req *req, u64 start, u64 end, u64 *acc, bool store)
{
	unsigned int type = fjq_req_arg(req, 0);
	void *array = fjq_req_memory(req, 0);
	u64 sum = *acc;

	for (size_t i = start; i < end; i++) {
		sum += fjq_array_get(array, i, type).low;
		if (store && fjq_type_size(type) == sizeof(u64))
			((u64 *)array)[i] = sum;
		else if (store)
			((u32 *)array)[i] = sum;
	}
	*acc = sum;
}

static int scan_fold(struct fjq_worker *w, u64 start, u64 end, void *acc, void *req)
{
	scan_range(req, start, end, acc, false);
	return 0;
}

static int scan_emit(struct fjq_worker *w, u64 start, u64 end, void *acc, void *req)
{
	scan_range(req, start, end, acc, true);
	fjq_req_progress(req, (end - start) * fjq_type_size(fjq_req_arg(req, 0)));
	return 0;
}

static void scan_combine(void *acc, const void *next, void *req)
{
	*(u64 *)acc += *(const u64 *)next;
}

static int scan_step(struct fjq_worker *w, struct fjq_req *req, struct fjq_completer *c,
		     unsigned int phase)
{
	struct scan_job *job = fjq_req_state(req);
	struct fjq_fold *fold = &job->op.fold;
	int err;

	switch (phase) {
	case 0:
		*fold = (struct fjq_fold) {
			.end = fjq_array_count(req),
			.size = sizeof(job->bounds),
			.fold = scan_bounds_fold,
			.combine = scan_bounds_combine,
			.arg = req,
		};
		fjq_op_cut(&job->op, sizeof(u64));
		fjq_reduce_init(&job->op.state, fold, &job->bounds);
		break;
	case 1:
		err = scan_check_bounds(req, &job->bounds);
		if (err)
			return err;
		fold->size = sizeof(job->total);
		fold->fold = scan_fold;
		fold->combine = scan_combine;
		fjq_scan_init(&job->op.state, fold, scan_emit, &job->total);
		break;
	default:
		return 0;
	}
	return fjq_op_await(w, c, &job->op.state.c);
}

const struct fjq_op fjq_scan_op = {
	.info = {
		.name = "scan",
		.help = "Replace each integer by the total up to and including it",
		.args = { FJQ_TYPE_ARG },
		.buffers = { { "data", "An array of that type", FJQ_BUFFER_F_IN_PLACE } },
	},
	.owner = THIS_MODULE,
	.check = fjq_array_check,
	.step = scan_step,
	.state_size = sizeof(struct scan_job),
};
