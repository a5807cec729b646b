// SPDX-License-Identifier: GPL-2.0
/*
 * Task groups.  A group is a tree of completers that is one level deep: every task is a child
 * of the root, whoever spawned it, and so is freed as soon as it has run.
 */

#include <linux/slab.h>

#include "../base/thread.h"
#include "../tasks/completer.h"
#include "invoke.h"

struct fjq_spawned {
	struct fjq_completer c;
	struct fjq_group *group;	/* constant */
	fjq_group_fn fn;		/* NULL once it has run */
	u8 args[] __aligned(ARCH_KMALLOC_MINALIGN);
};

static int fjq_group_call(struct fjq_worker *w, struct fjq_group *group, fjq_group_fn fn,
			  void *args)
{
	int err = fn(w, group, args);

	if (err)
		fjq_completer_fail(w, &group->root, err);
	return 0;
}

static int fjq_spawned_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	struct fjq_spawned *task = container_of(c, struct fjq_spawned, c);
	fjq_group_fn fn = task->fn;

	task->fn = NULL;
	return fjq_group_call(w, task->group, fn, task->args);
}

static void fjq_spawned_release(struct fjq_completer *c)
{
	struct fjq_spawned *task = container_of(c, struct fjq_spawned, c);

	if (task->fn && task->group->discard)
		task->group->discard(task->group, task->fn, task->args);
	kfree(task);
}

/**
 * fjq_spawn() - add a task to a group
 * @w: the worker that the calling task was given
 * @group: the group that the calling task belongs to
 * @fn: returns 0, or a negative errno, which cancels the rest of the group
 * @args: what @fn gets a copy of; may be NULL if @size is 0
 * @size: of @args
 *
 * Context: A task of the group, or anything that one forks, calls or invokes.  May sleep.
 * Return: 0, or -EINVAL without @fn, or -ENOMEM.  After an error nothing is spawned or
 * discarded, and the group goes on unless the caller returns that error.
 */
int fjq_spawn(struct fjq_worker *w, struct fjq_group *group, fjq_group_fn fn, const void *args,
	      size_t size)
{
	static const struct fjq_completer_ops ops = {
		.compute = fjq_spawned_compute,
		.release = fjq_spawned_release,
	};
	struct fjq_spawned *task;

	if (!fn)
		return -EINVAL;
	task = kmalloc(struct_size(task, args, size), GFP_KERNEL | __GFP_NOWARN);
	if (!task)
		return -ENOMEM;
	task->group = group;
	task->fn = fn;
	if (size)
		memcpy(task->args, args, size);
	fjq_completer_init(&task->c, &ops);
	fjq_completer_spawn(fjq_thread_of(w), &group->root, &task->c);
	return 0;
}
EXPORT_SYMBOL_GPL(fjq_spawn);

static int fjq_group_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	struct fjq_group *group = container_of(c, struct fjq_group, root);

	return fjq_group_call(w, group, group->first, group->first_args);
}

/**
 * fjq_group_run() - run a task, and wait for all that it and they spawn
 * @pool: NULL for the common pool
 * @group: zeroed, but for the settings that are wanted; embed it to share data
 * @fn: the first task, which runs as the root of an invoke does
 * @args: passed to @fn as it is
 *
 * Context: Any that may sleep.
 * Return: 0, or the first error from a task.  Otherwise as fjq_invoke(), or -EINVAL
 * without @fn.
 */
int fjq_group_run(struct fjq_pool *pool, struct fjq_group *group, fjq_group_fn fn, void *args)
{
	static const struct fjq_completer_ops ops = { .compute = fjq_group_compute };

	if (!fn)
		return -EINVAL;
	group->first = fn;
	group->first_args = args;
	fjq_completer_init(&group->root, &ops);
	/*
	 * While it waits, this thread may take one of the group's loose tasks.  That is a steal,
	 * and helpers count on a thief's deque being empty: see tasks/search.c.
	 */
	return fjq_invoke_tree(pool, &group->root,
			       FJQ_INVOKE_EMPTY | (group->killable ? FJQ_INVOKE_KILLABLE : 0));
}
EXPORT_SYMBOL_GPL(fjq_group_run);
