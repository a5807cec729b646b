// SPDX-License-Identifier: GPL-2.0
/*
 * Which uses get a spare thread, and the list of idle ones.  All of this works in any
 * context, and threads/create.c makes the threads that it asks for.
 *
 * Without shares, whoever reached the cap first would stall all the others.  So:
 *
 *  - hand-offs, awaited jobs and other jobs each have a sixteenth of the cap in reserve;
 *  - jobs that no task waits for get at most half of it;
 *  - stand-ins for threads that sleep in a join get at most an eighth.  Each such stand-in
 *    soon sleeps in a join of its own, so they would otherwise breed without end.
 */

#include "spare.h"
#include "turn.h"

#define FJQ_RESERVE_SHARE	16
#define FJQ_JOB_SHARE		2
#define FJQ_JOIN_SHARE		8
/* A smaller cap cannot spare a thread for each of the three reserves. */
#define FJQ_LEAST_WITH_RESERVES	4

/* Only so many of the idle spares are candidates, so that the others can expire. */
#define FJQ_SPARE_CANDIDATES	8

static bool fjq_spare_within_share(const struct fjq_pool *pool, enum fjq_use use)
{
	const struct fjq_spares *spares = &pool->spares;
	int more_cpus = READ_ONCE(pool->turns.nr) - pool->nr_workers, busy = spares->busy[use];

	if (use == FJQ_USE_JOB)
		return busy < DIV_ROUND_UP(spares->max, FJQ_JOB_SHARE);
	if (use == FJQ_USE_STAND_IN)
		return busy < atomic_read(&pool->turns.blocked) + READ_ONCE(pool->turns.extra) +
			      max(more_cpus, 0) + DIV_ROUND_UP(spares->max, FJQ_JOIN_SHARE);
	return true;
}

static bool fjq_spare_allowed(const struct fjq_pool *pool, enum fjq_use use)
{
	const struct fjq_spares *spares = &pool->spares;
	unsigned int reserve = 0, taken = 0;

	lockdep_assert_held(&pool->lock);
	if (spares->max >= FJQ_LEAST_WITH_RESERVES)
		reserve = DIV_ROUND_UP(spares->max, FJQ_RESERVE_SHARE);
	for (enum fjq_use other = 0; other < FJQ_NR_USES; other++) {
		bool reserved = other != use && other != FJQ_USE_STAND_IN;

		taken += max(spares->busy[other], reserved ? reserve : 0);
	}
	return taken < spares->max && fjq_spare_within_share(pool, use);
}

static void fjq_spare_start(struct fjq_thread *t, enum fjq_use use, struct fjq_handoff *handoff)
{
	t->use = use;
	t->handoff = handoff;
	fjq_turn_grant(t);
}

static struct fjq_thread *fjq_spare_pick(struct fjq_pool *pool, enum fjq_pick pick)
{
	unsigned int left = FJQ_SPARE_CANDIDATES;
	struct fjq_thread *t;

	list_for_each_entry(t, &pool->spares.idle, spare_node) {
		if (fjq_suits_pick(t, pick))
			return t;
		if (!--left)
			break;
	}
	return list_first_entry_or_null(&pool->spares.idle, struct fjq_thread, spare_node);
}

/* Start an idle spare, or else ask for one to be created and return false. */
static bool fjq_spare_start_idle(struct fjq_pool *pool, enum fjq_use use,
				 struct fjq_handoff *handoff, enum fjq_pick pick)
{
	struct fjq_thread *t = fjq_spare_pick(pool, pick);

	lockdep_assert_held(&pool->lock);
	if (t) {
		list_del(&t->spare_node);
		fjq_spare_start(t, use, handoff);
	} else {
		queue_work(fjq_wq, &pool->spares.grow);
	}
	return t;
}

/* Give a turn to a spare, for any use but a hand-off. */
enum fjq_found fjq_spare_call(struct fjq_pool *pool, enum fjq_use use, enum fjq_pick pick)
{
	enum fjq_found found = FJQ_FOUND_NONE;
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	if (fjq_spare_allowed(pool, use)) {
		if (fjq_spare_start_idle(pool, use, NULL, pick)) {
			pool->spares.busy[use]++;
			found = FJQ_FOUND_ONE;
		} else {
			pool->spares.wanted = true;
			found = FJQ_FOUND_SOON;
		}
	}
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return found;
}

/* Returns false if no spare can be had.  Otherwise fjq_handoff_end() will be called. */
bool fjq_spare_hand_off(struct fjq_pool *pool, struct fjq_handoff *handoff)
{
	bool allowed;

	INIT_LIST_HEAD(&handoff->node);
	raw_spin_lock_irq(&pool->lock);
	allowed = fjq_spare_allowed(pool, FJQ_USE_HANDOFF);
	if (allowed) {
		pool->spares.busy[FJQ_USE_HANDOFF]++;
		if (!fjq_spare_start_idle(pool, FJQ_USE_HANDOFF, handoff, FJQ_PICK_LOCAL))
			list_add_tail(&handoff->node, &pool->spares.handoffs);
	}
	raw_spin_unlock_irq(&pool->lock);
	return allowed;
}

/* Undo that, unless a spare has the hand-off already. */
bool fjq_spare_withdraw(struct fjq_pool *pool, struct fjq_handoff *handoff)
{
	bool waiting;

	raw_spin_lock_irq(&pool->lock);
	waiting = !list_empty(&handoff->node);
	if (waiting) {
		list_del_init(&handoff->node);
		pool->spares.busy[FJQ_USE_HANDOFF]--;
	}
	raw_spin_unlock_irq(&pool->lock);
	return waiting;
}

/* Let the waiting thread go.  @handoff and its fjq_thread may vanish at once. */
void fjq_handoff_end(struct fjq_handoff *handoff)
{
	struct task_struct *waiter = READ_ONCE(handoff->from->owner);

	rcu_read_lock();
	/* Pairs with the acquire in fjq_handoff_wait(). */
	fjq_store_release(&handoff->over, true);
	fjq_race_window();
	wake_up_process(waiter);
	rcu_read_unlock();
}

static struct fjq_handoff *fjq_spare_next_handoff(struct fjq_pool *pool)
{
	struct fjq_handoff *handoff = list_first_entry_or_null(&pool->spares.handoffs,
							       struct fjq_handoff, node);

	lockdep_assert_held(&pool->lock);
	if (handoff)
		list_del_init(&handoff->node);
	return handoff;
}

/* Spare @t has just been created, or is done with its use.  The caller then looks for work. */
void fjq_spare_rest(struct fjq_thread *t, bool is_new)
{
	struct fjq_pool *pool = t->pool;
	struct fjq_spares *spares = &pool->spares;
	struct fjq_handoff *handoff;

	raw_spin_lock_irq(&pool->lock);
	if (is_new)
		WRITE_ONCE(spares->nr, spares->nr + 1);
	else
		spares->busy[t->use]--;
	fjq_turn_set(t, FJQ_TURN_NONE);

	handoff = fjq_spare_next_handoff(pool);
	if (handoff) {
		fjq_spare_start(t, FJQ_USE_HANDOFF, handoff);
	} else {
		spares->wanted = false;
		t->idle_since = jiffies;
		t->last_cpu = smp_processor_id();
		list_add(&t->spare_node, &spares->idle);
		queue_delayed_work(fjq_wq, &spares->shrink, msecs_to_jiffies(pool->keep_alive_ms));
	}
	raw_spin_unlock_irq(&pool->lock);
}

/* Should another spare be created? */
bool fjq_spare_needed(struct fjq_pool *pool)
{
	struct fjq_spares *spares = &pool->spares;
	bool needed;

	raw_spin_lock_irq(&pool->lock);
	needed = (spares->wanted || !list_empty(&spares->handoffs)) && spares->nr < spares->max;
	raw_spin_unlock_irq(&pool->lock);
	return needed;
}

/* It could not be.  Fail a hand-off that was waiting for it; the tick retries other uses. */
void fjq_spare_failed(struct fjq_pool *pool)
{
	struct fjq_handoff *handoff;

	raw_spin_lock_irq(&pool->lock);
	pool->spares.wanted = false;
	handoff = fjq_spare_next_handoff(pool);
	if (handoff)
		pool->spares.busy[FJQ_USE_HANDOFF]--;
	raw_spin_unlock_irq(&pool->lock);
	if (handoff)
		fjq_handoff_end(handoff);
}
