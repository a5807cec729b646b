/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_TURN_H
#define _FJQ_TURN_H

#include "pool.h"

/* fjq_thread.turn */
enum fjq_turn {
	FJQ_TURN_NONE,			/* idle, waiting for a turn, or asleep in a join */
	FJQ_TURN_HELD,
	FJQ_TURN_BLOCKED,		/* in fjq_block_begin() */
	FJQ_TURN_ASLEEP,		/* the tick found it asleep in a task */
};

void fjq_turn_count(struct fjq_pool *pool, enum fjq_turn turn, int change);
void fjq_turn_set(struct fjq_thread *t, enum fjq_turn turn);
bool fjq_turn_change(struct fjq_thread *t, enum fjq_turn from, enum fjq_turn to);
void fjq_turn_grant(struct fjq_thread *t);
void fjq_turn_retake(struct fjq_thread *t);
bool fjq_turn_keep(struct fjq_thread *t);
void fjq_turn_enqueue(struct fjq_thread *t, u64 ticket);
bool fjq_turn_resume_next(struct fjq_pool *pool, bool oldest_job, enum fjq_pick pick);
bool fjq_turn_resume(struct fjq_thread *t);

/* Negative if more threads hold a turn than should. */
static inline int fjq_turns_free(const struct fjq_pool *pool)
{
	return READ_ONCE(pool->turns.nr) + READ_ONCE(pool->turns.extra) -
	       atomic_read(&pool->turns.held);
}

/* For a thread that sleeps until it is granted a turn. */
static inline bool fjq_turn_came(const struct fjq_thread *t)
{
	/* GRANT: pairs with the xchg() in fjq_turn_set(). */
	return atomic_read_acquire(&t->turn) != FJQ_TURN_NONE;
}

#endif /* _FJQ_TURN_H */
