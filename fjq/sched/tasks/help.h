/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_HELP_H
#define _FJQ_HELP_H

#include "../base/wake.h"

void fjq_help_until_done(struct fjq_thread *t, struct fjq_task *task, bool may_help);

/* The next task of @t's own, or NULL.  Only if @all_ours may that be the oldest. */
static inline struct fjq_task *fjq_take_own(struct fjq_thread *t, bool all_ours)
{
	struct fjq_task *task = NULL;

	fjq_publish(t);
	if (unlikely(t->pool->oldest_first) && all_ours)
		task = fjq_ring_steal(&t->ring, NULL, NULL);
	return task ?: fjq_ring_pop(&t->ring);
}

#endif /* _FJQ_HELP_H */
