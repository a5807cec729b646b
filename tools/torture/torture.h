/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TORTURE_H
#define _TORTURE_H

#include <linux/fjq.h>

/* A pool, and what its counters must come to. */
struct arena {
	struct fjq_pool *pool;		/* NULL: the common pool, which is not ours to count */
	atomic_long_t forks;
};

#define NR_ARENAS	3

/* One random tree of tasks. */
struct trial {
	u32 seed;			/* settles its shape, but not who runs what */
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

void root_init(struct node *root, struct trial *trial, struct arena *arena, u32 size);
void node_verify(const struct node *node, int status);
int driver_main(void *number);

#endif /* _TORTURE_H */
