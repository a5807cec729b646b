// SPDX-License-Identifier: GPL-2.0
/*
 * A subtree of typed tasks.  They use no atomic operation, which would be a barrier, so this
 * is where an owner's inline forks and joins race most closely with a thief.
 */

#include <linux/delay.h>
#include <linux/slab.h>

#include "torture.h"

/* One for each task.  Plain, so that KCSAN checks that a join publishes them. */
struct tally {
	u8 starts;
	u8 forks;			/* that its pool's counters see */
	u8 delay_us;
};

/* Returns how many tasks ran. */
FJQ_TASK(u32, span, struct tally *, tally, u32, size)
{
	FJQ_FUTURE(span) future;
	u32 half = (size - 1) / 2, ran;

	tally->starts++;
	if (tally->delay_us)
		udelay(tally->delay_us);
	if (!half)
		return size == 1 ? 1 : 1 + FJQ_CALL(w, span, tally + 1, 1);
	FJQ_FORK(w, span, &future, tally + 1, half);
	tally->forks = counted(w);
	ran = FJQ_CALL(w, span, tally + 1 + half, size - 1 - half);
	return 1 + ran + FJQ_JOIN(w, span, &future);
}

/* In an invoke of their own, since a typed task that finds no stack cancels the rest. */
void run_typed(struct node *node)
{
	u32 size = node->size - 1, trial = node->trial->seed, result = 0, ran = 0, forks = 0;
	struct tally *tallies = kcalloc(size, sizeof(*tallies), GFP_KERNEL | __GFP_NOFAIL);
	struct arena *arena = some_arena(node);
	int status;

	if (size > 16)
		tallies[roll(&node->random, size)].delay_us = 10;
	status = FJQ_INVOKE(arena->pool, &result, span, tallies, size);
	for (u32 i = 0; i < size; i++) {
		VERIFY(trial, tallies[i].starts <= 1);
		ran += tallies[i].starts;
		forks += tallies[i].forks;
	}
	kfree(tallies);
	VERIFY(trial, status ? excused(node->trial, status) : ran == size && result == size);
	count_forks(arena, forks);
	node->ran += ran;
	node->whole &= ran == size;
	node->returned = node->returned ?: status;
}
