// SPDX-License-Identifier: GPL-2.0
/* Checks that every index is added once, in order, and says whose thread added it. */

#include <fjq.bpf.h>

const volatile __u64 stop_at = -1;
const volatile __u64 fail_at = -1;
const volatile int failure = -1;

struct span {
	__u64 first;
	__u64 count;		/* up to stop_at */
	__u64 gaps;
	__u64 uids;		/* their sum */
};

static void combine(struct span *span, const struct span *next)
{
	if (!next->count)
		return;
	if (!span->count)
		span->first = next->first;
	span->gaps += next->gaps + (span->first + span->count != next->first);
	span->count += next->count;
	span->uids += next->uids;
}

static int add(struct span *span, __u64 index)
{
	struct span one = { .first = index, .count = 1, .uids = (__u32)bpf_get_current_uid_gid() };

	if (index == fail_at)
		return failure;
	if (index <= stop_at)
		combine(span, &one);
	return index == stop_at ? FJQ_BPF_STOP : 0;
}

FJQ_INDICES(struct span, fjq_zeros, add, combine);
