// SPDX-License-Identifier: GPL-2.0
/* Counts the indices that find their number in a map, where each leaves the next. */

#include <fjq.bpf.h>

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} memory SEC(".maps");

static int add(__u64 *sum, __u64 index)
{
	__u32 key = 0;
	__u64 *expected = bpf_map_lookup_elem(&memory, &key);

	if (!expected)
		return -1;
	*sum += *expected == index;
	*expected = index + 1;
	return 0;
}

static void combine(__u64 *sum, const __u64 *next)
{
	*sum += *next;
}

FJQ_INDICES(__u64, fjq_zeros, add, combine);
