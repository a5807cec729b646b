// SPDX-License-Identifier: GPL-2.0
/* Writes the first word beyond its context. */

#include <fjq.bpf.h>

SEC("syscall") int fjq_tree(struct fjq_bpf_tree *ctx)
{
	ctx[1].call = 1;
	return sizeof(__u64);
}
