/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The unstolen path.  fjq/sched/fork/deque.c explains the protocol and its labels.
 * Include <linux/fjq.h> instead.
 */
#ifndef _LINUX_FJQ_INLINE_H
#define _LINUX_FJQ_INLINE_H

#include <linux/fjq/arch.h>
#include <linux/fjq/types.h>

void __fjq_fork(struct fjq_worker *w);
bool __fjq_unfork(struct fjq_worker *w, struct fjq_task *task);
int __fjq_join(struct fjq_worker *w, struct fjq_task *task);
int __fjq_call(struct fjq_worker *w, struct fjq_task *task);
void __fjq_fail(struct fjq_worker *w, int err);
gfp_t fjq_gfp(struct fjq_worker *w);

/*
 * May a task start here with no more ado?  The floor is the lowest address with enough
 * stack below it.  Whoever wants the slow path for another reason raises it to the top.
 */
static __always_inline bool fjq_all_clear(struct fjq_worker *w)
{
	return fjq_stack_pointer() >= READ_ONCE(w->floor);
}

static __always_inline void fjq_push_private(struct fjq_worker *w, struct fjq_task *task)
{
	task->older = w->newest;
	/* LIST: pairs with the acquire in fjq_deque_take_list(). */
	fjq_store_release(&w->newest, task);
	/* FORCE: the thief's interrupt makes this a full barrier. */
	barrier();
}

/* Take @task back, if it is the newest of the private list and may start here. */
static __always_inline bool fjq_try_unfork(struct fjq_worker *w, struct fjq_task *task)
{
	if (unlikely(w->newest != task))
		return false;
	WRITE_ONCE(w->newest, task->older);
	/* FORCE: the thief's interrupt makes this a full barrier. */
	barrier();
	fjq_race_window();
	if (unlikely(!fjq_all_clear(w))) {
		/* A thief may have seen the task.  Put it back, for the slow path to find out. */
		fjq_store_release(&w->newest, task);
		return false;
	}
	WRITE_ONCE(w->joins, w->joins + 1);
	return true;
}

#endif /* _LINUX_FJQ_INLINE_H */
