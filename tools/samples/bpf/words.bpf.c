// SPDX-License-Identifier: GPL-2.0
/* The manual's first program, which counts words:  fjqctl bpf words.bpf.o FILE */

#include <fjq.bpf.h>

static int begin(__u64 *words)
{
	return FJQ_BPF_LOOK_BACK;
}

/* Before the file's first byte there are zeros, which count as blanks. */
static int add(__u64 *words, const __u8 *byte, __u64 offset)
{
	if (byte[0] > ' ' && byte[-1] <= ' ')
		++*words;
	return 0;
}

static void combine(__u64 *words, const __u64 *next)
{
	*words += *next;
}

FJQ_BYTES(__u64, begin, add, combine);
