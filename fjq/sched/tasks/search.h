/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_SEARCH_H
#define _FJQ_SEARCH_H

#include "../base/pool.h"

/* One look for a task to help with. */
struct fjq_search {
	struct fjq_thread *t;		/* that is looking */
	bool watch;			/* ask to be woken by the threads that it passes */
	bool asked;			/* and one of them had not been asked before */
	bool incomplete;		/* a lock was busy: look again before sleeping */
	unsigned int depth;		/* of @victim along the chain */
	struct fjq_thread *victim;	/* the last thread that it looked at */
	struct fjq_thread *hoarder;	/* one whose tasks would do, but are all private */
	struct fjq_task *found;
};

void fjq_search(struct fjq_search *s, struct fjq_task *task);

#endif /* _FJQ_SEARCH_H */
