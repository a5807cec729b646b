/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TORTURE_H
#define _TORTURE_H

#include <linux/fjq.h>

#include "../../fjq/sched/fork/fork.h"

/* A pool, and what its counters must come to. */
struct arena {
	struct fjq_pool *pool;		/* NULL: the common pool, which is not ours to count */
	atomic_long_t forks;
	bool pipelines;			/* may run here, although we cannot count their forks */
	bool elastic;			/* it has the default cap, so an awaited job gets a thread */
};

#define NR_ARENAS	3

/* One random tree of tasks. */
struct trial {
	u32 seed;			/* settles its shape, but not who runs what */
	u32 size;
	struct arena *arenas;
	bool may_cancel;		/* set before any cancellation */
};

struct node {
	union {
		struct fjq_task task;
		struct fjq_completer completer;
	};
	struct trial *trial;
	struct node *parent;
	struct arena *arena;		/* where it runs */
	u32 random;
	u32 size;			/* of its subtree */
	u16 depth;
	u8 jobs;			/* above it, that a task submitted and is waiting for */
	bool is_root;			/* of a job or invoke */
	bool narrow;			/* its subtree is nearly a chain */

	/* Plain, so that KCSAN checks that a join publishes them. */
	u8 starts;
	bool finished;
	bool whole;			/* all of its subtree ran */
	int returned;
	u32 ran;			/* tasks of its subtree */
};

extern unsigned int seed, log_size;
extern atomic_long_t tasks_run;

#define VERIFY(trial_seed, cond) \
	WARN_ONCE(!(cond), "fjq_torture: seed=%u, trial %u: not so: %s\n", seed, trial_seed, #cond)

/* A number below @limit, from a xorshift generator whose state is never 0. */
static inline u32 roll(u32 *random, u32 limit)
{
	*random ^= *random << 13;
	*random ^= *random >> 17;
	*random ^= *random << 5;
	return (u64)*random * limit >> 32;
}

/* A caller that works alone has a deque of its own, which no counter sees. */
static inline bool counted(struct fjq_worker *w)
{
	return !fjq_thread_of(w)->alone;
}

static inline void count_forks(struct arena *arena, long forks)
{
	if (forks && arena->pool)
		atomic_long_add(forks, &arena->forks);
}

/* Usually the one that @node is in. */
static inline struct arena *some_arena(struct node *node)
{
	if (roll(&node->random, 4))
		return node->arena;
	return &node->trial->arenas[roll(&node->random, NR_ARENAS)];
}

/* Is @status a reason for a task not to have run? */
static inline bool excused(const struct trial *trial, int status)
{
	return status == -EOVERFLOW || (status == -ECANCELED && READ_ONCE(trial->may_cancel));
}

/* Most trials never cancel themselves, so that a cancellation without a cause shows. */
static inline bool trial_aborts(const struct trial *trial)
{
	return trial->seed % 4 == 0;
}

void root_init(struct node *root, struct trial *trial, struct arena *arena, u32 size);
int node_split(struct node *node, struct node *children, int most);
void node_verify(const struct node *node, int status);
void node_collect(struct node *node, const struct node *child, int status);

/* Each of these runs all of @node's subtree but @node itself. */
#define MAX_TYPED	1024
void run_typed(struct node *node);
void run_job(struct fjq_worker *w, struct node *node);
void run_group(struct node *node);
void run_pipeline(struct node *node);

int driver_main(void *number);

#endif /* _TORTURE_H */
