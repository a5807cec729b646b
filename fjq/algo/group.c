// SPDX-License-Identifier: GPL-2.0
/*
 * Task groups.  A group is a tree of completers that is one level deep: every task is a child
 * of the root, whoever spawned it, and so is freed as soon as it has run.
 *
 * A thread runs its newest task first, which keeps a walk's memory small, but would starve the
 * older ones behind a task that spawns itself for ever.  So a task has a generation, one more than
 * its spawner's, and every FJQ_GENERATIONS-th goes behind all the tasks that are waiting.
 */

#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "../sched/fork/fork.h"

#define FJQ_GENERATIONS		64
/* A thread is far ahead when this many of its spawns have not started.  A large one counts more. */
#define FJQ_FAR_AHEAD		32768
/* It then stops after every so many spawns, for as long as other threads are catching up. */
#define FJQ_SPAWNS_PER_STOP	1024
#define FJQ_MOST_VAIN_STOPS	5
/* Those tasks may take this part of the machine's memory. */
#define FJQ_MEMORY_SHARE	32

struct fjq_spawned {
	struct fjq_completer c;
	struct fjq_group *group;	/* constant */
	fjq_group_fn fn;		/* NULL once it has run */
	unsigned int generation;	/* constant */
	unsigned int extra;		/* constant: its part in fjq_group.extra */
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
	struct fjq_thread *t = fjq_thread_of(w);
	unsigned int outer_generation = t->generation;
	fjq_group_fn fn = task->fn;

	task->fn = NULL;
	t->generation = task->generation;
	fjq_group_call(w, task->group, fn, task->args);
	t->generation = outer_generation;
	return 0;
}

static void fjq_spawned_release(struct fjq_completer *c)
{
	struct fjq_spawned *task = container_of(c, struct fjq_spawned, c);

	if (task->fn && task->group->discard)
		task->group->discard(task->group, task->fn, task->args);
	if (unlikely(task->extra))
		atomic_long_sub(task->extra, &task->group->extra);
	kfree(task);
}

/*
 * The memory that @t's waiting tasks take, as a number of tasks that have no arguments.  Large
 * arguments count against all of the group's threads, until their task has ended.
 */
static unsigned long fjq_unstarted(const struct fjq_thread *t, const struct fjq_group *group)
{
	return fjq_ring_depth(&t->ring) + READ_ONCE(t->ring.spilled) +
	       READ_ONCE(group->root.tree->nr_loose) + atomic_long_read(&group->extra);
}

/*
 * @t is far ahead of the group's other threads.  It may hold a mutex that their tasks take, so it
 * waits only while it sees them start some.  Returns false if it must not spawn another.
 */
static noinline bool fjq_hold_back(struct fjq_thread *t, const struct fjq_group *group,
				   unsigned int extra)
{
	unsigned long ahead = fjq_unstarted(t, group), before;

	if ((u64)ahead * sizeof(struct fjq_spawned) >> PAGE_SHIFT >= totalram_pages() / FJQ_MEMORY_SHARE)
		return false;
	t->nr_spawns += 1 + extra;
	if (t->nr_spawns < FJQ_SPAWNS_PER_STOP << t->vain_stops)
		return true;
	t->nr_spawns = 0;
	/* Perhaps nobody helps, so after each stop that is in vain the next comes twice as late. */
	t->vain_stops += t->vain_stops < FJQ_MOST_VAIN_STOPS;
	do {
		usleep_range(USEC_PER_MSEC, 2 * USEC_PER_MSEC);
		before = ahead;
		ahead = fjq_unstarted(t, group);
		if (ahead < before)
			t->vain_stops = 0;
	} while (ahead < before && ahead > FJQ_FAR_AHEAD / 2);
	fjq_poll(&t->w);
	return true;
}

/**
 * fjq_spawn() - add a task to a group
 * @w: the worker that the calling task was given
 * @group: the group that the calling task belongs to
 * @fn: returns 0, or a negative errno, which cancels the rest of the group
 * @args: what @fn gets a copy of; may be NULL if @size is 0
 * @size: of @args
 *
 * This never runs a task.  A caller that is far ahead of the group's other threads sleeps while
 * they catch up.  If they do not, its tasks may fill about a 32nd of the memory.  Then it is refused.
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
	struct fjq_thread *t = fjq_thread_of(w);
	struct fjq_spawned *task;
	size_t bytes = struct_size(task, args, size);
	unsigned int extra = size / sizeof(*task);

	if (!fn)
		return -EINVAL;
	if (bytes > KMALLOC_MAX_SIZE ||
	    (unlikely(fjq_unstarted(t, group) >= FJQ_FAR_AHEAD) && !fjq_hold_back(t, group, extra)))
		return -ENOMEM;
	task = kmalloc(bytes, GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL);
	if (!task)
		return -ENOMEM;
	task->group = group;
	task->fn = fn;
	task->generation = (t->generation + 1) % FJQ_GENERATIONS;
	task->extra = extra;
	if (unlikely(extra))
		atomic_long_add(extra, &group->extra);
	if (size)
		memcpy(task->args, args, size);
	fjq_completer_init(&task->c, &ops);
	fjq_completer_spawn(t, &group->root, &task->c, !task->generation);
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
	atomic_long_set(&group->extra, 0);
	fjq_completer_init(&group->root, &ops);
	/*
	 * While it waits, this thread may take one of the group's loose tasks.  That is a steal,
	 * and helpers count on a thief's deque being empty: see sched/fork/search.c.
	 */
	return fjq_invoke_tree(pool, &group->root,
			       FJQ_INVOKE_F_EMPTY | (group->killable ? FJQ_INVOKE_F_KILLABLE : 0));
}
EXPORT_SYMBOL_GPL(fjq_group_run);
