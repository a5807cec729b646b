// SPDX-License-Identifier: GPL-2.0
/* Count a file's lines, as "wc -l" does:  fjqctl bpf lines.bpf.o FILE */

#include <fjq.bpf.h>

static int add(__u64 *lines, const __u8 *byte, __u64 offset)
{
	if (*byte == '\n')
		++*lines;
	return 0;
}

static void combine(__u64 *lines, const __u64 *next)
{
	*lines += *next;
}

FJQ_BYTES(__u64, fjq_zeros, add, combine);
