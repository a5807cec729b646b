/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_SCOPE_H
#define _FJQ_SCOPE_H

#include "../base/thread.h"

/* What fjq_scope_enter() replaced. */
struct fjq_outer {
	struct fjq_scope *scope;
	const void *running;
	struct fjq_tree *draining;
	unsigned int flags;
	bool metering;
};

void fjq_scope_enter(struct fjq_thread *t, struct fjq_scope *scope, const void *fn,
		     struct fjq_outer *outer);
void fjq_scope_leave(struct fjq_thread *t, const struct fjq_outer *outer);
void fjq_raise_floors(struct fjq_pool *pool);
void fjq_scope_cancel(struct fjq_scope *scope, struct fjq_pool *pool);
bool fjq_scope_cancelled(struct fjq_scope *scope);
void fjq_attend(struct fjq_thread *t);

/* fjq_poll(), for fjq's own use. */
static inline int fjq_check(struct fjq_thread *t)
{
	struct fjq_scope *scope = t->scope;

	if (unlikely(READ_ONCE(t->w.floor) == FJQ_FLOOR_RAISED))
		return fjq_poll(&t->w);
	return unlikely(READ_ONCE(scope->cancelled) || scope->parent) && fjq_cancelled(&t->w) ?
	       -ECANCELED : 0;
}

/* The status of a job or invoke, given its root's. */
static inline int fjq_scope_status(const struct fjq_scope *scope, int status)
{
	return !status || status == -ECANCELED ? atomic_read(&scope->error) ?: status : status;
}

#endif /* _FJQ_SCOPE_H */
