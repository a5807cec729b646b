/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_HELP_H
#define _FJQ_HELP_H

#include "pool.h"

/* One look for a task to help with. */
struct fjq_search {
	struct fjq_worker *w;
	bool watch;			/* ask to be woken by the workers it passes */
	bool asked;			/* and one of them had not been asked before */
	bool incomplete;		/* a lock was busy: look again before sleeping */
	unsigned int depth;		/* of @victim along the chain */
	struct fjq_worker *victim;
	struct fjq_task *found;
};

void fjq_search(struct fjq_search *s, struct fjq_task *task);
void fjq_help_until_done(struct fjq_worker *w, struct fjq_task *task);
void fjq_help_link(struct fjq_worker *w, struct fjq_task *task);
void fjq_help_unlink(struct fjq_worker *w);
void fjq_help_nudge(struct fjq_worker *owner, struct fjq_task *task);
struct fjq_task *fjq_take_own(struct fjq_worker *w, bool all_ours);

#endif /* _FJQ_HELP_H */
