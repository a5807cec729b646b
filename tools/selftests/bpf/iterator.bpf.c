// SPDX-License-Identifier: GPL-2.0
/* Begins a loop as bpf_for() does, which libbpf 1.1 lacks. */

#include <fjq.bpf.h>

int bpf_iter_num_new(__u64 *iterator, int start, int end) __ksym;

static int add(__u64 *sum, __u64 index)
{
	__u64 iterator;

	return bpf_iter_num_new(&iterator, 0, index);
}

static void combine(__u64 *sum, const __u64 *next)
{
	*sum += *next;
}

FJQ_INDICES(__u64, fjq_zeros, add, combine);
