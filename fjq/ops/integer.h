/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_INTEGER_H
#define _FJQ_INTEGER_H

#include <linux/fjq.h>

/* What sum, scan and sort share: an array of one of four types, and exact arithmetic. */

#define FJQ_TYPE_ARG \
	{ "type", "0: s32, 1: u32, 2: s64, 3: u64", FJQ_TYPE_S32, FJQ_TYPE_U64, FJQ_TYPE_S64 }

static inline size_t fjq_type_size(unsigned int type)
{
	return type >= FJQ_TYPE_S64 ? sizeof(u64) : sizeof(u32);
}

/* How many elements the request's first buffer holds. */
static inline u64 fjq_array_count(const struct fjq_req *req)
{
	return fjq_req_length(req, 0) >> __ffs(fjq_type_size(fjq_req_arg(req, 0)));
}

static inline int fjq_array_check(struct fjq_req *req)
{
	size_t size = fjq_type_size(fjq_req_arg(req, 0));

	if (!IS_ALIGNED(fjq_req_length(req, 0), size))
		return fjq_req_fail(req, -EINVAL, "%llu bytes are not a whole number of %zu-byte integers",
				    fjq_req_length(req, 0), size);
	if (!IS_ALIGNED((unsigned long)fjq_req_memory(req, 0), size))
		return fjq_req_fail(req, -EINVAL, "the array is not aligned to %zu bytes", size);
	return 0;
}

static inline struct fjq_s128 fjq_wide(s64 n)
{
	return (struct fjq_s128) { n, n < 0 ? -1 : 0 };
}

/* Reads the element once, whatever the submitter is doing to it. */
static __always_inline struct fjq_s128 fjq_array_get(const void *array, size_t i, unsigned int type)
{
	switch (type) {
	case FJQ_TYPE_S32:
		return fjq_wide(READ_ONCE(((const s32 *)array)[i]));
	case FJQ_TYPE_U32:
		return fjq_wide(READ_ONCE(((const u32 *)array)[i]));
	case FJQ_TYPE_S64:
		return fjq_wide(READ_ONCE(((const s64 *)array)[i]));
	default:
		return (struct fjq_s128) { READ_ONCE(((const u64 *)array)[i]), 0 };
	}
}

/* No buffer is long enough to overflow this. */
static inline struct fjq_s128 fjq_wide_add(struct fjq_s128 a, struct fjq_s128 b)
{
	u64 low = a.low + b.low;

	return (struct fjq_s128) { low, a.high + b.high + (low < a.low) };
}

static inline bool fjq_wide_less(struct fjq_s128 a, struct fjq_s128 b)
{
	return a.high < b.high || (a.high == b.high && a.low < b.low);
}

/* A sum, and the bounds of whatever its operation keeps track of. */
struct fjq_tally {
	struct fjq_s128 sum;
	struct fjq_s128 min;
	struct fjq_s128 max;
};

static inline void fjq_tally_bound(struct fjq_tally *tally, struct fjq_s128 min, struct fjq_s128 max)
{
	if (fjq_wide_less(min, tally->min))
		tally->min = min;
	if (fjq_wide_less(tally->max, max))
		tally->max = max;
}

#endif /* _FJQ_INTEGER_H */
