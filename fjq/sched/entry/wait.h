/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_WAIT_H
#define _FJQ_WAIT_H

#include "../base/thread.h"

void fjq_job_withdraw(struct fjq_job *job);

/* A task that waits for other jobs must not keep its turn from them. */
static inline struct fjq_thread *fjq_wait_begin(void)
{
	struct fjq_thread *t = fjq_current_thread();

	if (t) {
		WRITE_ONCE(t->awaits_jobs, true);
		fjq_block_begin(&t->w);
	}
	return t;
}

static inline void fjq_wait_end(struct fjq_thread *t)
{
	if (t) {
		fjq_block_end(&t->w);
		WRITE_ONCE(t->awaits_jobs, false);
		WRITE_ONCE(t->polls, t->polls + 1);
	}
}

#endif /* _FJQ_WAIT_H */
