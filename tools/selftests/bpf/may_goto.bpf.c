// SPDX-License-Identifier: GPL-2.0
/* Has a may_goto in a function that its entry calls.  clang 14 lacks the mnemonic. */

#include <fjq.bpf.h>

static int add(__u64 *sum, __u64 index)
{
	asm volatile(".byte 0xe5, 0, 0, 0, 0, 0, 0, 0");
	++*sum;
	return 0;
}

static void combine(__u64 *sum, const __u64 *next)
{
	*sum += *next;
}

FJQ_INDICES(__u64, fjq_zeros, add, combine);
