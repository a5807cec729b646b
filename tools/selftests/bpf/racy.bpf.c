// SPDX-License-Identifier: GPL-2.0
/* A tree that has a writable global. */

#include <fjq.bpf.h>

__u64 calls;

SEC("syscall") int fjq_tree(struct fjq_bpf_tree *ctx)
{
	calls++;
	return -1;
}
