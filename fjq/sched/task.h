/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_TASK_H
#define _FJQ_TASK_H

#include <linux/sched.h>

#include "deque.h"
#include "pool.h"

#define FJQ_MEMALLOC_FLAGS	(PF_MEMALLOC_NOFS | PF_MEMALLOC_NOIO)

/* What fjq_scope_enter() replaced. */
struct fjq_outer {
	struct fjq_scope *scope;
	const void *running;
	unsigned int flags;
	bool metering;
};

void fjq_scope_init(struct fjq_scope *scope, struct fjq_scope *parent);
void fjq_scope_enter(struct fjq_worker *w, struct fjq_task *task, struct fjq_outer *outer);
void fjq_scope_leave(struct fjq_worker *w, const struct fjq_outer *outer);
int fjq_run(struct fjq_worker *w, struct fjq_task *task);
int fjq_run_root(struct fjq_worker *w, struct fjq_task *task);
void fjq_run_own(struct fjq_worker *w, struct fjq_task *task);
void fjq_run_stolen(struct fjq_worker *w, struct fjq_worker *victim, struct fjq_task *task);
void fjq_task_claim(struct fjq_worker *thief, struct fjq_worker *owner, struct fjq_task *task);
void fjq_task_finish(struct fjq_worker *owner, struct fjq_task *task, int status);

static inline void fjq_push(struct fjq_worker *w, struct fjq_task *task)
{
	if (!fjq_deque_try_push(&w->deque, task) && !fjq_deque_push(&w->deque, task))
		fjq_count(w, FJQ_STAT_SPILL);
}

static inline unsigned int fjq_task_state(const struct fjq_task *task)
{
	/* DONE and CLAIM: pairs with the releases in fjq_task_finish() and _claim(). */
	return fjq_load_acquire(&task->state);
}

static inline bool fjq_task_done(const struct fjq_task *task)
{
	return fjq_task_state(task) & FJQ_TASK_DONE;
}

#endif /* _FJQ_TASK_H */
