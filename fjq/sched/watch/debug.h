/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_DEBUG_H
#define _FJQ_DEBUG_H

#include "../base/pool.h"

/* How things stood when a task began, which is how it must leave them. */
struct fjq_debug_state {
	const void *fn;
	unsigned int outer_unjoined;
	unsigned int block_depth;
	int locks;
	int rcu_depth;
	int preempt_count;
};

bool fjq_debug_check_owner(struct fjq_thread *t);
void fjq_debug_forked(struct fjq_thread *t);
bool fjq_debug_may_join(struct fjq_thread *t, struct fjq_task *task);
void fjq_debug_joined(struct fjq_thread *t, struct fjq_task *task);
void fjq_debug_enter(struct fjq_thread *t, struct fjq_debug_state *before, const void *fn);
void fjq_debug_leave(struct fjq_thread *t, const struct fjq_debug_state *before);

#endif /* _FJQ_DEBUG_H */
