// SPDX-License-Identifier: GPL-2.0
/* Counts the bytes before the first that is last, with a combine() that ignores stops. */

#include <fjq.bpf.h>

const volatile __u8 last;

/* Neither of these can be set. */
const __u32 step = 1;
const __u8 word[8] = { 1 };

static int add(__u64 *sum, const __u8 *byte, __u64 offset)
{
	if (*byte == last)
		return FJQ_BPF_STOP;
	*sum += step;
	return 0;
}

static void combine(__u64 *sum, const __u64 *next)
{
	*sum += *next;
}

FJQ_BYTES(__u64, fjq_zeros, add, combine);
