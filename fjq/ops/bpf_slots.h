/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_BPF_SLOTS_H
#define _FJQ_BPF_SLOTS_H

#include "bpf_prog.h"

struct fjq_bpf_slots;

struct fjq_bpf_slots *fjq_bpf_slots_get(struct fjq_req *req, struct bpf_prog *prog, size_t *acc_size);
void fjq_bpf_slots_put(struct fjq_bpf_slots *slots);
struct fjq_bpf_slot *fjq_bpf_slot_lock(struct fjq_bpf_slots *slots, u32 *key);
void fjq_bpf_slot_unlock(struct fjq_bpf_slots *slots, u32 key);

#endif /* _FJQ_BPF_SLOTS_H */
