/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_SPARE_H
#define _FJQ_SPARE_H

#include "pool.h"

/* What came of looking for a thread to give a turn to. */
enum fjq_found {
	FJQ_FOUND_NONE,
	FJQ_FOUND_SOON,			/* a spare is being created, and will look for work */
	FJQ_FOUND_ONE,
};

/* A task that needs a fresh stack.  It is on the stack of the thread that waits for it. */
struct fjq_handoff {
	struct fjq_thread *from;	/* constant, as are the next two */
	struct fjq_task *task;
	unsigned int flags;		/* the waiting thread's PF_MEMALLOC and its kin */
	struct list_head node;		/* pool->lock; empty unless it waits for a spare */
	bool over;			/* set by a release, after the task's status */
};

enum fjq_found fjq_spare_call(struct fjq_pool *pool, enum fjq_use use, enum fjq_pick pick);
bool fjq_spare_hand_off(struct fjq_pool *pool, struct fjq_handoff *handoff);
bool fjq_spare_withdraw(struct fjq_pool *pool, struct fjq_handoff *handoff);
void fjq_spare_rest(struct fjq_thread *t, bool is_new);
bool fjq_spare_needed(struct fjq_pool *pool);
void fjq_spare_failed(struct fjq_pool *pool);
void fjq_handoff_end(struct fjq_handoff *handoff);

#endif /* _FJQ_SPARE_H */
