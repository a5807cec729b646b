// SPDX-License-Identifier: GPL-2.0
/* Counts each LF that has a CR at a distance from it, without asking to look back. */

#include <fjq.bpf.h>

const volatile __s64 at = -1;

static int add(__u64 *sum, const __u8 *byte, __u64 offset)
{
	if (byte[0] == '\n' && byte[at] == '\r')
		++*sum;
	return 0;
}

static void combine(__u64 *sum, const __u64 *next)
{
	*sum += *next;
}

FJQ_BYTES(__u64, fjq_zeros, add, combine);
