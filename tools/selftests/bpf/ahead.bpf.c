// SPDX-License-Identifier: GPL-2.0
/* Counts CR LF by looking ahead, which the verifier refuses. */

#include <fjq.bpf.h>

static int add(__u64 *sum, const __u8 *byte, __u64 offset)
{
	if (byte[0] == '\r' && byte[1] == '\n')
		++*sum;
	return 0;
}

static void combine(__u64 *sum, const __u64 *next)
{
	*sum += *next;
}

FJQ_BYTES(__u64, fjq_zeros, add, combine);
