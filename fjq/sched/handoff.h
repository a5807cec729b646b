/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_HANDOFF_H
#define _FJQ_HANDOFF_H

#include "pool.h"

/* A task that needs a fresh stack.  On the stack of the thread that waits for it. */
struct fjq_handoff {
	struct fjq_worker *from;	/* constant */
	struct fjq_task *task;		/* constant */
	struct list_head node;		/* pool->lock; empty once it is off the list */
	bool over;			/* set by a release, after the task's status */
};

int fjq_hand_off(struct fjq_worker *w, struct fjq_task *task);
void fjq_handoff_run(struct fjq_worker *w, struct fjq_handoff *handoff);
void fjq_handoff_end(struct fjq_handoff *handoff);

#endif /* _FJQ_HANDOFF_H */
