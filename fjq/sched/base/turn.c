// SPDX-License-Identifier: GPL-2.0
/*
 * Turns: how a pool keeps to its workers' share of the machine, however many threads it has.
 *
 * A pool has as many turns as workers, and one of its kthreads runs tasks only while it
 * holds one.  It gives the turn up when it runs out of work, sleeps in a join or blocks.
 * The tick takes it from one that sleeps without saying so, and tells one that has had it
 * for two ticks to pass it on at its next poll, if others want it.  wake.c chooses who is
 * next.  A caller needs no turn: it would be using its CPU anyway.
 *
 * A thread that wakes in the middle of a task cannot be made to wait, as it may not be at a
 * poll.  It takes a turn although none is free, and the tick then has threads stand down
 * until the count is right.  So the count need not be exact, and takes no lock.
 */

#include <trace/events/fjq.h>

#include "turn.h"

/* How often the thread that has waited longest may lose its turn to one on a better CPU. */
#define FJQ_MAX_OVERTAKES	4

void fjq_turn_count(struct fjq_pool *pool, enum fjq_turn turn, int change)
{
	if (turn == FJQ_TURN_HELD)
		atomic_add(change, &pool->turns.held);
	else if (turn != FJQ_TURN_NONE)
		atomic_add(change, &pool->turns.blocked);
}

/* Whoever changes a thread's state from one to another also moves it between the counts. */
void fjq_turn_set(struct fjq_thread *t, enum fjq_turn turn)
{
	fjq_turn_count(t->pool, turn, 1);
	/* GRANT: a full barrier, which pairs with the acquire in fjq_turn_came(). */
	fjq_turn_count(t->pool, atomic_xchg(&t->turn, turn), -1);
}

/* For the tick, which must lose any race with the thread itself. */
bool fjq_turn_change(struct fjq_thread *t, enum fjq_turn from, enum fjq_turn to)
{
	if (atomic_read(&t->turn) != from || atomic_cmpxchg(&t->turn, from, to) != from)
		return false;
	fjq_turn_count(t->pool, to, 1);
	fjq_turn_count(t->pool, from, -1);
	return true;
}

/* Give a fresh turn to @t, which the caller has taken off a list of sleepers, and wake it. */
void fjq_turn_grant(struct fjq_thread *t)
{
	WRITE_ONCE(t->turn_ticks, 0);
	WRITE_ONCE(t->turn_over, false);
	WRITE_ONCE(t->turn_granted, true);
	/* The tick must see it even if it never gets a CPU. */
	set_bit(t->id, t->pool->active);
	fjq_turn_set(t, FJQ_TURN_HELD);
	trace_fjq_wake(t->id);
	rcuwait_wake_up(&t->wait);
}

/* @t is back from a sleep in a task.  What it had used of its last turn still counts. */
void fjq_turn_retake(struct fjq_thread *t)
{
	WRITE_ONCE(t->turn_granted, false);
	fjq_turn_set(t, READ_ONCE(t->block_depth) ? FJQ_TURN_BLOCKED : FJQ_TURN_HELD);
}

/*
 * Between two tasks: may @t start another?  A turn that was granted lasts its two ticks even
 * if there are too many, or a job that was let in ahead of busy threads would get one task.
 */
bool fjq_turn_keep(struct fjq_thread *t)
{
	if (atomic_read(&t->turn) != FJQ_TURN_HELD)
		fjq_turn_retake(t);
	if (READ_ONCE(t->turn_over))
		return false;
	return READ_ONCE(t->turn_granted) || fjq_turns_free(t->pool) >= 0;
}

/* @t gives up its turn in the middle of a task of the job with @ticket, and waits for another. */
void fjq_turn_enqueue(struct fjq_thread *t, u64 ticket)
{
	struct fjq_pool *pool = t->pool;

	raw_spin_lock_irq(&pool->lock);
	t->ticket = ticket;
	t->last_cpu = smp_processor_id();
	list_add_tail(&t->turn_node, &pool->turns.waiting);
	WRITE_ONCE(pool->turns.nr_waiting, pool->turns.nr_waiting + 1);
	fjq_turn_set(t, FJQ_TURN_NONE);
	raw_spin_unlock_irq(&pool->lock);
}

static void fjq_turn_dequeue(struct fjq_thread *t)
{
	struct fjq_turns *turns = &t->pool->turns;

	lockdep_assert_held(&t->pool->lock);
	if (list_is_first(&t->turn_node, &turns->waiting))
		turns->overtakes = 0;
	list_del_init(&t->turn_node);
	WRITE_ONCE(turns->nr_waiting, turns->nr_waiting - 1);
	WRITE_ONCE(turns->served, turns->served + 1);
	fjq_turn_grant(t);
}

static struct fjq_thread *fjq_turn_longest_wait(struct fjq_turns *turns, enum fjq_pick pick)
{
	struct fjq_thread *t;

	if (turns->overtakes++ < FJQ_MAX_OVERTAKES) {
		list_for_each_entry(t, &turns->waiting, turn_node) {
			if (fjq_suits_pick(t, pick))
				return t;
		}
	}
	return list_first_entry_or_null(&turns->waiting, struct fjq_thread, turn_node);
}

static struct fjq_thread *fjq_turn_oldest_job(struct fjq_turns *turns, enum fjq_pick pick)
{
	struct fjq_thread *oldest[2] = { }, *t;

	list_for_each_entry(t, &turns->waiting, turn_node) {
		struct fjq_thread **best = &oldest[fjq_suits_pick(t, pick)];

		if (!*best || t->ticket < (*best)->ticket)
			*best = t;
	}
	return oldest[true] ?: oldest[false];
}

/* Of the threads that suit @pick, resume one of the oldest job, or the longest waiting. */
bool fjq_turn_resume_next(struct fjq_pool *pool, bool oldest_job, enum fjq_pick pick)
{
	struct fjq_thread *next;
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	next = oldest_job ? fjq_turn_oldest_job(&pool->turns, pick) :
			    fjq_turn_longest_wait(&pool->turns, pick);
	if (next)
		fjq_turn_dequeue(next);
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return next;
}

/* Resume @t, if it is waiting for a turn. */
bool fjq_turn_resume(struct fjq_thread *t)
{
	struct fjq_pool *pool = t->pool;
	bool waiting;

	if (!READ_ONCE(pool->turns.nr_waiting))
		return false;
	raw_spin_lock_irq(&pool->lock);
	waiting = !list_empty(&t->turn_node);
	if (waiting)
		fjq_turn_dequeue(t);
	raw_spin_unlock_irq(&pool->lock);
	return waiting;
}
