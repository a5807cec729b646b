// SPDX-License-Identifier: GPL-2.0
/* Counts distinct bytes, and those that come out of order, by means of globals. */

#include <fjq.bpf.h>

const volatile __u64 weight = 1;

static __u8 seen[256];
static __u64 expected;

struct counts {
	__u64 distinct;
	__u64 disorder;
};

static int add(struct counts *counts, const __u8 *byte, __u64 offset)
{
	__u8 *mark = &seen[*byte];

	counts->distinct += weight * (1 - *mark);
	*mark = 1;
	counts->disorder |= offset ^ expected;
	expected = offset + 1;
	return 0;
}

static void combine(struct counts *counts, const struct counts *next)
{
	counts->distinct += next->distinct;
	counts->disorder |= next->disorder;
}

FJQ_BYTES(struct counts, fjq_zeros, add, combine);
