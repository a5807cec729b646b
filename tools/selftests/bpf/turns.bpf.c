// SPDX-License-Identifier: GPL-2.0
/* For each index, counts to that index with bpf_loop(), and ignores what that returns. */

#include <fjq.bpf.h>

static long turn(__u32 n, __u64 **sum)
{
	++**sum;
	return 0;
}

static int add(__u64 *sum, __u64 index)
{
	bpf_loop(index, turn, &sum, 0);
	return 0;
}

static void combine(__u64 *sum, const __u64 *next)
{
	*sum += *next;
}

FJQ_INDICES(__u64, fjq_zeros, add, combine);
