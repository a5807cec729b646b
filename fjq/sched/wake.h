/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_WAKE_H
#define _FJQ_WAKE_H

#include "pool.h"

/* fjq_worker.doorbell: why its next fork takes the slow path. */
#define FJQ_BELL_IDLE		BIT(0)	/* a worker or a spare may be there to wake */
#define FJQ_BELL_JOINER		BIT(1)	/* someone is in @watchers */
#define FJQ_BELL_DEBUG		BIT(2)	/* never cleared */

/* Returns true if it was clear.  Looks first, as the line is its owner's. */
static inline bool fjq_doorbell_set(struct fjq_worker *w, int bell)
{
	if (atomic_read(&w->doorbell) & bell)
		return false;
	atomic_or(bell, &w->doorbell);
	return true;
}

void fjq_doorbell_ring(struct fjq_worker *w);
void fjq_wake_watchers(struct fjq_worker *w);
bool fjq_wake_one(struct fjq_pool *pool, bool politely);
void fjq_leave_host(struct fjq_worker *w);
bool fjq_work_queued(struct fjq_pool *pool);
bool fjq_listen(struct fjq_pool *pool);
void fjq_rescan(struct fjq_pool *pool);
void fjq_tick_init(struct fjq_pool *pool);
void fjq_tick_request(struct fjq_pool *pool);

#endif /* _FJQ_WAKE_H */
