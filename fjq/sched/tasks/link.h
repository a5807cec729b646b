/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_LINK_H
#define _FJQ_LINK_H

#include "../base/pool.h"

/* A tree of completers.  It is on the stack of the task that waits for it. */
struct fjq_tree {
	struct fjq_task task;		/* done when @holds is zero */
	struct fjq_thread *owner;	/* constant */
	atomic_t holds;			/* the root, and each thief still inside */
	int status;			/* the root's; published by dropping its hold */
};

void fjq_link(struct fjq_thread *t, struct fjq_task *task);
void fjq_unlink(struct fjq_thread *t);
void fjq_nudge(struct fjq_thread *owner, struct fjq_task *task);
void fjq_task_claim(struct fjq_thread *thief, struct fjq_thread *owner, struct fjq_task *task);
void fjq_task_finish(struct fjq_thread *owner, struct fjq_task *task, int status);

#endif /* _FJQ_LINK_H */
