// SPDX-License-Identifier: GPL-2.0
/* A node's children as the tasks of a group, or as the items of a pipeline. */

#include <linux/slab.h>

#include "torture.h"

#define MAX_CROWD	16

/* What became of one child.  Plain, so that KCSAN checks that fjq orders the accesses. */
struct fate {
	u8 spawns;
	u8 calls;
	u8 discards;
	int status;
};

struct crowd {
	struct trial *trial;
	struct arena *arena;
	int count;
	struct node children[MAX_CROWD];
	struct fate fates[MAX_CROWD];

	struct fjq_group group;
	bool counted;			/* the pool's counters see the group's tasks */
	atomic_t unspawned;		/* why some child was not spawned, or 0 */

	struct fjq_pipeline pipeline;
	int sourced;
	int retired;			/* sunk or discarded */
};

static struct crowd *crowd_create(struct node *node, struct arena *arena)
{
	struct crowd *crowd = kzalloc(sizeof(struct crowd), GFP_KERNEL | __GFP_NOFAIL);

	crowd->trial = node->trial;
	crowd->arena = arena;
	crowd->count = node_split(node, crowd->children, 1 + roll(&node->random, MAX_CROWD));
	for (int i = 0; i < crowd->count; i++)
		crowd->children[i].arena = arena;
	return crowd;
}

/* To return an error is to cancel the others, which only some trials do. */
static int crowd_call(struct fjq_worker *w, struct crowd *crowd, int i)
{
	struct fate *fate = &crowd->fates[i];

	VERIFY(crowd->trial->seed, !fate->calls++);
	fate->status = fjq_call(w, &crowd->children[i].task);
	if (!fate->status || !trial_aborts(crowd->trial))
		return 0;
	WRITE_ONCE(crowd->trial->may_cancel, true);
	return fate->status;
}

static void crowd_end(struct node *node, struct crowd *crowd, int status)
{
	u32 trial = node->trial->seed;

	VERIFY(trial, !status || excused(node->trial, status) ||
	       (status == -EIO && trial_aborts(node->trial)));
	for (int i = 0; i < crowd->count; i++) {
		const struct fate *fate = &crowd->fates[i];

		VERIFY(trial, status || (fate->calls && !fate->discards));
		if (fate->calls)
			node_collect(node, &crowd->children[i], fate->status);
		else
			node->whole = false;
	}
	node->returned = node->returned ?: status;
	kfree(crowd);
}

static int member_run(struct fjq_worker *w, struct fjq_group *group, void *args);

static int member_spawn(struct fjq_worker *w, struct crowd *crowd, int i)
{
	if (i >= crowd->count)
		return 0;
	crowd->fates[i].spawns++;
	count_forks(crowd->arena, crowd->counted);
	VERIFY(crowd->trial->seed, !fjq_spawn(w, &crowd->group, member_run, &i, sizeof(i)));
	return 0;
}

/* If this task is stolen, what it spawns cannot go into a deque. */
struct spawner {
	struct fjq_task task;
	struct crowd *crowd;
	int index;
};

static int spawner_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct spawner *spawner = container_of(task, struct spawner, task);

	return member_spawn(w, spawner->crowd, spawner->index);
}

/* Member i spawns 2i + 1 itself, and 2i + 2 from a fork. */
static int member_run(struct fjq_worker *w, struct fjq_group *group, void *args)
{
	struct crowd *crowd = container_of(group, struct crowd, group);
	int i = *(int *)args, status, err;
	struct spawner spawner = { .crowd = crowd, .index = 2 * i + 2 };

	fjq_task_init(&spawner.task, spawner_run);
	fjq_fork(w, &spawner.task);
	count_forks(crowd->arena, counted(w));
	member_spawn(w, crowd, 2 * i + 1);
	status = crowd_call(w, crowd, i);
	err = fjq_join(w, &spawner.task);
	if (err)
		atomic_set(&crowd->unspawned, err);
	return status;
}

static void member_discard(struct fjq_group *group, fjq_group_fn fn, void *args)
{
	container_of(group, struct crowd, group)->fates[*(int *)args].discards++;
}

static int group_begin(struct fjq_worker *w, struct fjq_group *group, void *args)
{
	struct crowd *crowd = container_of(group, struct crowd, group);

	crowd->counted = counted(w);
	return member_spawn(w, crowd, 0);
}

void run_group(struct node *node)
{
	struct crowd *crowd = crowd_create(node, some_arena(node));
	int status;

	crowd->group.discard = member_discard;
	status = fjq_group_run(crowd->arena->pool, &crowd->group, group_begin, NULL);
	for (int i = 0; i < crowd->count; i++) {
		const struct fate *fate = &crowd->fates[i];

		VERIFY(node->trial->seed, fate->calls + fate->discards == fate->spawns);
	}
	crowd_end(node, crowd, status ?: atomic_read(&crowd->unspawned));
}

static int item_source(struct fjq_worker *w, void *item, void *arg)
{
	struct crowd *crowd = arg;

	if (crowd->sourced == crowd->count)
		return FJQ_PIPELINE_END;
	*(int *)item = crowd->sourced++;
	return 0;
}

static int item_work(struct fjq_worker *w, void *item, unsigned int slot, void *arg)
{
	struct crowd *crowd = arg;

	VERIFY(crowd->trial->seed, slot < (crowd->pipeline.max_threads ?: UINT_MAX));
	return crowd_call(w, crowd, *(int *)item);
}

static int item_sink(struct fjq_worker *w, void *item, void *arg)
{
	struct crowd *crowd = arg;
	int i = *(int *)item;

	VERIFY(crowd->trial->seed, i == crowd->retired++ && crowd->fates[i].calls);
	return 0;
}

static void item_discard(void *item, void *arg)
{
	struct crowd *crowd = arg;
	int i = *(int *)item;

	VERIFY(crowd->trial->seed, i == crowd->retired++);
	crowd->fates[i].discards++;
}

void run_pipeline(struct node *node)
{
	struct arena *arena = some_arena(node);
	struct crowd *crowd = crowd_create(node, arena->pipelines ? arena : node->trial->arenas);
	struct fjq_pipeline *pipeline = &crowd->pipeline;
	int status;

	pipeline->source = item_source;
	pipeline->work = item_work;
	pipeline->sink = item_sink;
	pipeline->discard = item_discard;
	pipeline->arg = crowd;
	pipeline->item_size = sizeof(int);
	pipeline->window = roll(&node->random, 6);
	pipeline->max_threads = roll(&node->random, 4);
	status = fjq_pipeline_run(crowd->arena->pool, pipeline);
	VERIFY(node->trial->seed, crowd->retired == crowd->sourced);
	crowd_end(node, crowd, status);
}
