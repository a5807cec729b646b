// SPDX-License-Identifier: GPL-2.0
/* Makes a tail call. */

#include <fjq.bpf.h>

struct {
	__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} shared_targets SEC(".maps");

SEC("syscall") int fjq_tree(struct fjq_bpf_tree *ctx)
{
	bpf_tail_call(ctx, &shared_targets, 0);
	return -1;
}
