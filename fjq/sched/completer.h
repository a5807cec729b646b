/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_COMPLETER_H
#define _FJQ_COMPLETER_H

#include "pool.h"

/* A tree of completers, on the stack of the task that waits for it. */
struct fjq_tree {
	struct fjq_task task;		/* done when @holds is zero */
	struct fjq_worker *owner;	/* constant */
	atomic_t holds;			/* the root, and each thief still inside */
	int status;			/* the root's; published by dropping its hold */
};

const void *fjq_task_function(struct fjq_task *task);
void fjq_completer_run(struct fjq_worker *w, struct fjq_task *task);
void fjq_completer_run_stolen(struct fjq_worker *w, struct fjq_task *task);

#endif /* _FJQ_COMPLETER_H */
