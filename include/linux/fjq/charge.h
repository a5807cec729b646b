/* SPDX-License-Identifier: GPL-2.0 */
/* Doing a user's work on another thread, without letting it escape that user's limits. */
#ifndef _LINUX_FJQ_CHARGE_H
#define _LINUX_FJQ_CHARGE_H

#include <linux/types.h>

struct cgroup_subsys_state;
struct fjq_pool;
struct mem_cgroup;

/* Who pays for memory and I/O, and at what I/O priority.  The fields are fjq's own. */
struct fjq_charge {
	struct mem_cgroup *memcg;
	struct cgroup_subsys_state *blkcg;
	int ioprio;
	const struct fjq_charge *outer;
};

void fjq_charge_get(struct fjq_charge *charge);
void fjq_charge_put(struct fjq_charge *charge);
void fjq_charge_begin(const struct fjq_charge *charge, struct fjq_charge *saved);
void fjq_charge_end(struct fjq_charge *saved);
bool fjq_may_offload(struct fjq_pool *pool);

#endif /* _LINUX_FJQ_CHARGE_H */
