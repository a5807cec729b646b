// SPDX-License-Identifier: GPL-2.0
/* Random trees of tasks, each of which checks that fjq kept its promises to it. */

#include <linux/delay.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "torture.h"

#define MAX_CHILDREN	4
#define MAX_DEPTH	200
#define MAX_JOBS	4
/* Children at once, so many that a caller's ring spills. */
#define FLOOD		(FJQ_SMALL_RING + 100)

static int node_run(struct fjq_worker *w, struct fjq_task *task);

static void node_init(struct node *node, struct node *parent, u32 size)
{
	*node = (struct node) {
		.trial = parent->trial,
		.parent = parent,
		.arena = parent->arena,
		.random = roll(&parent->random, U32_MAX) * 2654435761U | 1,
		.size = size,
		.depth = parent->depth + 1,
		.jobs = parent->jobs,
		.narrow = parent->narrow && parent->depth < MAX_DEPTH,
	};
	fjq_task_init(&node->task, node_run);
}

void root_init(struct node *root, struct trial *trial, struct arena *arena, u32 size)
{
	struct node above = { .trial = trial, .arena = arena, .random = trial->seed | 1 };

	trial->size = size;
	above.narrow = !roll(&above.random, 8);
	node_init(root, &above, size);
	root->parent = NULL;
	root->is_root = true;
}

/* It ran once and its status came through, or it did not run, for a reason. */
void node_verify(const struct node *node, int status)
{
	const struct trial *trial = node->trial;

	if (node->starts) {
		/* What was aborted fails, even if its root returns 0. */
		bool aborted = node->is_root && !node->returned && status == -ECANCELED &&
			       excused(trial, status);

		VERIFY(trial->seed, node->starts == 1 && node->finished);
		VERIFY(trial->seed, status == node->returned || aborted);
		VERIFY(trial->seed, node->whole == (node->ran == node->size));
	} else {
		VERIFY(trial->seed, excused(trial, status));
	}
}

void node_collect(struct node *node, const struct node *child, int status)
{
	node_verify(child, status);
	node->ran += child->ran;
	node->whole &= child->whole;
	node->returned = node->returned ?: status;
}

static bool descends(const struct node *node, const struct node *from)
{
	while (node && node != from)
		node = node->parent;
	return node;
}

/* These threads use no filesystem, so journal_info can name the task that each is in. */
static struct node *node_enter(struct fjq_worker *w, struct node *node, unsigned long frame)
{
	struct node *outer = current->journal_info;
	u32 trial = node->trial->seed;

	VERIFY(trial, !node->starts++);
	VERIFY(trial, !outer || descends(node, outer));
	VERIFY(trial, frame - (unsigned long)end_of_stack(current) >= FJQ_STACK_RESERVE);
	VERIFY(trial, fjq_pool_of(w) == (node->arena->pool ?: fjq_pool_of(w)));
	current->journal_info = node;
	node->ran = 1;
	node->whole = true;
	return outer;
}

static void mischief(struct fjq_worker *w, struct node *node)
{
	u32 dice = roll(&node->random, 100000);

	if (dice < 200) {
		node->returned = -EIO;
	} else if (dice < 250) {
		udelay(dice - 200);
	} else if (dice < 254) {
		fjq_block_begin(w);
		usleep_range(10, 200);
		fjq_block_end(w);
	} else if (dice < 260) {
		/* Unmarked, and in half of the cases long enough for the tick to notice. */
		usleep_range(dice % 2 ? 10 : 1500, dice % 2 ? 200 : 2500);
	} else if (dice < 330) {
		/* A long leaf, which answers no thief.  What its thread has forked takes force. */
		udelay(dice < 264 ? 100 + roll(&node->random, 1000) : 60);
	} else if (dice < 332 && trial_aborts(node->trial)) {
		WRITE_ONCE(node->trial->may_cancel, true);
		fjq_abort(w);
	}
}

/* Share out the rest of @node's size, and return how many children that made. */
int node_split(struct node *node, struct node *children, int most)
{
	u32 left = node->size - 1;
	int count = 0;

	for (; left; count++) {
		u32 size;

		if (count == most - 1)
			size = left;
		else if (most == FLOOD || node->narrow)
			size = 1;
		else if (most > MAX_CHILDREN)
			size = DIV_ROUND_UP(left, most - count);
		else
			size = 1 + roll(&node->random, left);
		node_init(&children[count], node, size);
		left -= size;
	}
	return count;
}

static void child_call(struct fjq_worker *w, struct node *node, struct node *child)
{
	int status;

	if (roll(&node->random, 8)) {
		status = fjq_call(w, &child->task);
	} else {
		child->arena = &node->trial->arenas[roll(&node->random, NR_ARENAS)];
		child->is_root = true;
		status = fjq_invoke(child->arena->pool, &child->task);
	}
	node_collect(node, child, status);
}

/* Fork all but perhaps the last, and join them in a random rotation, either way round. */
static void fork_and_join(struct fjq_worker *w, struct node *node, struct node *children, int count)
{
	int forks = count - roll(&node->random, 2), first = roll(&node->random, forks);
	bool backwards = roll(&node->random, 2);

	for (int i = 0; i < forks; i++) {
		if (roll(&node->random, 16))
			fjq_fork(w, &children[i].task);
		else
			fjq_fork_lazy(w, &children[i].task);
	}
	count_forks(node->arena, counted(w) ? forks : 0);
	if (forks < count)
		child_call(w, node, &children[forks]);

	for (int i = 0; i < forks; i++) {
		struct node *child = &children[(first + (backwards ? forks - i : i)) % forks];

		if (roll(&node->random, 2) && fjq_unfork(w, &child->task)) {
			VERIFY(node->trial->seed, !child->starts);
			node_collect(node, child, fjq_call(w, &child->task));
		} else {
			node_collect(node, child, fjq_join(w, &child->task));
		}
	}
}

/* A completer with its children, which are completers too. */
struct brood {
	struct node node;
	struct brood *children;
	int count;
	bool released;
};

static const struct fjq_completer_ops brood_ops;

static void brood_init(struct brood *brood, struct node *parent, u32 size)
{
	node_init(&brood->node, parent, size);
	fjq_completer_init(&brood->node.completer, &brood_ops);
}

static int brood_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	struct brood *brood = container_of(c, struct brood, node.completer);
	struct node *node = &brood->node;
	struct node *outer = node_enter(w, node, ULONG_MAX);
	u32 left = node->size - 1;

	mischief(w, node);
	if (left > MAX_CHILDREN && !roll(&node->random, 8)) {
		/* Or an ordinary task, to mix the two kinds in one deque. */
		struct node child;

		node_init(&child, node, left / 2);
		left -= child.size;
		fork_and_join(w, node, &child, 1);
	}
	if (left)
		brood->children = kzalloc(sizeof(*brood) * MAX_CHILDREN, GFP_KERNEL | __GFP_NOFAIL);
	for (; left; brood->count++) {
		struct brood *child = &brood->children[brood->count];

		brood_init(child, node,
			   brood->count < MAX_CHILDREN - 1 ? 1 + roll(&node->random, left) : left);
		left -= child->node.size;
		fjq_completer_fork(w, c, &child->node.completer);
	}
	count_forks(node->arena, counted(w) ? brood->count : 0);
	current->journal_info = outer;
	return node->returned;
}

static void brood_release(struct fjq_completer *c)
{
	struct brood *brood = container_of(c, struct brood, node.completer);
	struct node *node = &brood->node;

	for (int i = 0; i < brood->count; i++) {
		VERIFY(node->trial->seed, brood->children[i].released);
		node->ran += brood->children[i].node.ran;
		node->whole &= brood->children[i].node.whole;
	}
	VERIFY(node->trial->seed, !brood->released);
	kfree(brood->children);
	brood->released = true;
}

static const struct fjq_completer_ops brood_ops = {
	.compute = brood_compute,
	.release = brood_release,
};

static noinline void run_completers(struct fjq_worker *w, struct node *node)
{
	struct brood root = { };
	int status;

	brood_init(&root, node, node->size - 1);
	status = fjq_completer_call(w, &root.node.completer);
	VERIFY(node->trial->seed, root.released && (status || root.node.whole));
	node->ran += root.node.ran;
	node->whole &= root.node.whole;
	node->returned = node->returned ?: status;
}

static noinline void run_flood(struct fjq_worker *w, struct node *node)
{
	struct node *children = vmalloc_array(FLOOD, sizeof(*children));

	if (!WARN_ON(!children))
		fork_and_join(w, node, children, node_split(node, children, FLOOD));
	vfree(children);
}

static noinline void run_few(struct fjq_worker *w, struct node *node)
{
	struct node children[MAX_CHILDREN];

	fork_and_join(w, node, children,
		      node_split(node, children, 1 + roll(&node->random, MAX_CHILDREN)));
}

/* A wait can take a time-out, so only the few nodes near the root of some trees make one. */
static bool may_submit(const struct node *node)
{
	return node->trial->seed % 4 < 2 && node->size >= node->trial->size / 16 &&
	       node->jobs < MAX_JOBS;
}

/* Inlined, so that it adds no frame to a deep chain. */
static __always_inline void run_subtree(struct fjq_worker *w, struct node *node)
{
	u32 dice = roll(&node->random, 256);

	if (dice < 4 && node->size > FLOOD)
		run_flood(w, node);
	else if (dice >= 4 && dice < 8)
		run_completers(w, node);
	else if (dice >= 8 && dice < 10 && node->size <= MAX_TYPED)
		run_typed(node);
	else if (dice >= 10 && dice < 12)
		run_group(node);
	else if (dice == 12)
		run_pipeline(node);
	else if (dice >= 224 && may_submit(node))
		run_job(w, node);
	else
		run_few(w, node);
}

static int node_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct node *node = container_of(task, struct node, task);
	struct node *outer = node_enter(w, node, (unsigned long)__builtin_frame_address(0));

	mischief(w, node);
	if (node->size > 1)
		run_subtree(w, node);
	current->journal_info = outer;
	node->finished = true;
	return node->returned;
}
