// SPDX-License-Identifier: GPL-2.0
/* Gives its slots a BTF type, which is how a map's value gets locks and kernel pointers. */

#include <fjq.bpf.h>

struct typed_slot {
	__u64 words[sizeof(struct fjq_bpf_slot) / sizeof(__u64) + 1];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct typed_slot);
} fjq_slots SEC(".maps");

SEC("syscall") int fjq_bytes(struct fjq_bpf_range *ctx)
{
	__u32 key = 0;

	return bpf_map_lookup_elem(&fjq_slots, &key) ? 0 : -1;
}
