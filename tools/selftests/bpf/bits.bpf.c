// SPDX-License-Identifier: GPL-2.0
/* Has bit-fields in its result, which fjqctl does not print. */

#include <fjq.bpf.h>

struct bits {
	__u64 low : 3, high : 61;
};

static int add(struct bits *bits, __u64 index)
{
	return 0;
}

static void combine(struct bits *bits, const struct bits *next)
{
}

FJQ_INDICES(struct bits, fjq_zeros, add, combine);
