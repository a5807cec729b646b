/* SPDX-License-Identifier: GPL-2.0 */
/* Tasks that nobody joins: completers and groups. */
#ifndef _LINUX_FJQ_COMPLETER_H
#define _LINUX_FJQ_COMPLETER_H

#include <linux/fjq/task.h>

#define FJQ_COMPLETER_AGAIN	1

/**
 * struct fjq_completer_ops - what a completer does
 * @compute: Its work, which may call fjq_completer_fork().  Skipped if the job
 *	is cancelled.  Returns 0 or a negative errno; or FJQ_COMPLETER_AGAIN, to be
 *	called again, for its next phase, once its children have all succeeded.
 * @complete: Optional.  Runs when @compute and every child have finished, if
 *	none of them failed.  Returns 0 or a negative errno.
 * @release: Optional.  Always runs, last, and may free the completer.  Its
 *	parent has not completed yet.
 */
struct fjq_completer_ops {
	int (*compute)(struct fjq_worker *w, struct fjq_completer *c);
	int (*complete)(struct fjq_worker *w, struct fjq_completer *c);
	void (*release)(struct fjq_completer *c);
};

/**
 * fjq_completer_init() - prepare a task that finishes its parent instead of being joined
 * @c: embedded in the struct that holds its arguments and results
 * @ops: what it does
 */
static inline void fjq_completer_init(struct fjq_completer *c,
				      const struct fjq_completer_ops *ops)
{
	c->ops = ops;
}

void fjq_completer_fork(struct fjq_worker *w, struct fjq_completer *parent,
			struct fjq_completer *child);
void fjq_completer_add(struct fjq_worker *w, struct fjq_completer *parent,
		       struct fjq_completer *child, bool lazy);
void fjq_completer_fail(struct fjq_worker *w, struct fjq_completer *c, int err);
int fjq_completer_call(struct fjq_worker *w, struct fjq_completer *root);
int fjq_completer_invoke(struct fjq_pool *pool, struct fjq_completer *root, bool killable);
bool fjq_should_yield(struct fjq_worker *w);

struct fjq_group;

typedef int (*fjq_group_fn)(struct fjq_worker *w, struct fjq_group *group, void *args);

/**
 * struct fjq_group - tasks that are spawned one by one, and waited for together
 * @discard: Optional.  Called instead of a spawned task that a cancellation keeps from
 *	running, with that task's function and arguments, to free what those hold.
 * @killable: a fatal signal to the caller cancels the group
 */
struct fjq_group {
	void (*discard)(struct fjq_group *group, fjq_group_fn fn, void *args);
	bool killable;
	/* private: constant while it runs */
	struct fjq_completer root;
	fjq_group_fn first;
	void *first_args;
	atomic_long_t extra;	/* but for this: see fjq_unstarted() in algo/group.c */
};

int fjq_group_run(struct fjq_pool *pool, struct fjq_group *group, fjq_group_fn fn, void *args);
int fjq_spawn(struct fjq_worker *w, struct fjq_group *group, fjq_group_fn fn, const void *args,
	      size_t size);

#endif /* _LINUX_FJQ_COMPLETER_H */
