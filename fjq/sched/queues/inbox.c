// SPDX-License-Identifier: GPL-2.0
/*
 * Inboxes: which thread is woken for an item.
 *
 * An item goes into the inbox of its CPU's seat, and that seat calls a thread if it is free.  So
 * an item that comes alone stays on its CPU, and writes nothing that other CPUs write.  Threads at
 * other seats take from an inbox only once it is "shared", which is to be in pool->backlogs.  That
 * happens when an item would wait longer here than it takes to wake another CPU:
 *
 *  - the items ahead of it add up to that, going by what their queue's have lately taken;
 *  - or it would keep a task off this CPU for much longer than that;
 *  - or this CPU's submitters have lately gone on computing, and so kept its worker waiting;
 *  - or a whole tick has passed and no item has started, which mends any wrong guess.
 *
 * Sharing an inbox is to offering a deque as items are to tasks, and the IDLE barriers of
 * fork/offer.c serve both.
 */

#include <linux/sched/stat.h>

#include "queues.h"

/* A thread that was woken on its submitter's CPU has started late if it took this long. */
#define FJQ_LATE_NS		(50 * NSEC_PER_USEC)
/* Items that take less than this are short: moving one costs a good part of running it. */
#define FJQ_SHORT_NS		(200 * NSEC_PER_USEC)
/* After late starts, up to this many items go to other CPUs before one tries this CPU again. */
#define FJQ_MOST_CROWDED	63

/* What a thread at @seat could be called for, of @from's items; with NULL, one at any seat. */
static unsigned int fjq_inbox_needs(struct fjq_seat *from, struct fjq_seat *seat)
{
	static const u8 kinds[] = { FJQ_FOR_ITEM, FJQ_FOR_AWAITED, FJQ_FOR_OVERDRAFT, FJQ_FOR_QUEUE };
	const struct fjq_spares *spares = &from->pool->spares;
	/* Below the cap on spares, one need is as good as another. */
	bool at_cap = READ_ONCE(spares->max) && READ_ONCE(spares->nr) >= READ_ONCE(spares->max);
	unsigned int needs = 0;
	struct fjq_lane *lane;

	lockdep_assert_held(&from->lock);
	list_for_each_entry(lane, &from->inbox.lanes, node) {
		bool admitted = !seat || fjq_seat_admits(seat, lane->queue);

		for (int i = 0; i < ARRAY_SIZE(kinds); i++) {
			if (needs & BIT(kinds[i]) || (!admitted && kinds[i] > FJQ_FOR_AWAITED) ||
			    !fjq_lane_pick(lane, BIT(kinds[i])))
				continue;
			needs |= BIT(kinds[i]);
			if (!at_cap)
				return needs;
		}
	}
	return needs;
}

static bool fjq_seat_wake_for(struct fjq_seat *seat, struct fjq_seat *from)
{
	unsigned long flags;
	unsigned int needs;

	if (!fjq_inbox_has_work(from))
		return false;
	raw_spin_lock_irqsave(&from->lock, flags);
	needs = fjq_inbox_needs(from, seat);
	raw_spin_unlock_irqrestore(&from->lock, flags);
	return needs && fjq_seat_wake(seat, needs);
}

/*
 * Should @seat leave @from's items to the thread that is running there?  If this CPU has just had
 * items of its own and another thread wants it, that is likely to be their submitter, with more.
 * Then taking others' items would only move them.  If the guess is wrong, the next tick mends it.
 */
bool fjq_seat_gives_way(const struct fjq_seat *seat, const struct fjq_seat *from)
{
	return !seat->pool->lent && READ_ONCE(from->nr_running) && !single_task_running() &&
	       READ_ONCE(seat->cpu) == raw_smp_processor_id() &&
	       /* A stale or torn time only spoils the guess. */
	       fjq_rough_ns() - data_race(seat->inbox.busy_since_ns) < FJQ_SHORT_NS;
}

/* If @seat is free and there is work that it may start, call a thread.  Returns true if it did. */
bool fjq_seat_refill(struct fjq_seat *seat)
{
	struct fjq_pool *pool = seat->pool;
	unsigned int id;

	/* IDLE: pairs with the barriers in fjq_offer() and fjq_inbox_recruit(). */
	fjq_mb();
	fjq_race_window();
	if (!fjq_seat_free(seat))
		return false;
	if (!READ_ONCE(seat->steals.holds) && fjq_tasks_offered(pool, true) &&
	    fjq_seat_wake(seat, BIT(FJQ_FOR_SLEEPER)))
		return true;
	if (fjq_seat_wake_for(seat, seat))
		return true;
	fjq_for_each_id(id, pool->backlogs, pool->nr_seats, seat->id) {
		struct fjq_seat *from = &pool->seats[id];

		if (from != seat && !fjq_seat_gives_way(seat, from) && fjq_seat_wake_for(seat, from))
			return true;
	}
	return fjq_seat_suits_thief(seat) && fjq_tasks_offered(pool, false) &&
	       fjq_seat_wake(seat, BIT(FJQ_FOR_STEAL));
}

/* Wake a thread for @seat's items: best on an idle CPU, then at @seat, then beside long ones. */
static void fjq_inbox_recruit(struct fjq_seat *seat, unsigned int first)
{
	struct fjq_pool *pool = seat->pool;

	/* IDLE: pairs with the barrier in fjq_seat_refill(). */
	fjq_mb();
	if (fjq_any_seat_free(pool) && !fjq_wake_one(pool, FJQ_FOR_STEAL, first) &&
	    !fjq_seat_refill(seat))
		fjq_wake_one(pool, FJQ_FOR_ITEM, first);
}

/* Let other seats take @seat's items, if it has any that may start, and wake a thread for them. */
void fjq_inbox_share(struct fjq_seat *seat)
{
	unsigned long flags;
	bool any;

	if (!fjq_inbox_has_work(seat))
		return;
	raw_spin_lock_irqsave(&seat->lock, flags);
	any = fjq_inbox_needs(seat, NULL);
	if (any)
		fjq_id_add(seat->pool->backlogs, seat->id);
	raw_spin_unlock_irqrestore(&seat->lock, flags);
	if (any)
		fjq_inbox_recruit(seat, seat->id + 1);
}

/*
 * An item has just been added to @lane, at @seat.  Call a thread there if that is the best place
 * for it.  Returns true if the inbox is to be shared.
 */
static bool fjq_inbox_wake(struct fjq_seat *seat, struct fjq_lane *lane)
{
	bool local = READ_ONCE(seat->cpu) == smp_processor_id();
	struct fjq_inbox *inbox = &seat->inbox;
	u64 ahead = (u64)(inbox->nr_queued - 1) * lane->cost_ns, now = fjq_rough_ns();

	if (seat->pool->lent || !seat->open || (lane->queue->only_lane && !local))
		return true;
	if (!fjq_seat_free(seat)) {
		/* What is left of the running item, or else how far it has overrun. */
		ahead += abs((s64)(inbox->busy_since_ns + lane->cost_ns - now));
		return ahead >= FJQ_WORTH_WAKING_NS;
	}
	if (seat->nr_long)
		return true;
	if (local && inbox->crowded) {
		inbox->crowded--;
		return true;
	}
	if (!fjq_seat_call(seat, BIT(FJQ_FOR_ITEM)))
		return true;
	inbox->busy_since_ns = now;
	WRITE_ONCE(inbox->woken_ns, local ? now : 0);
	return ahead >= FJQ_WORTH_WAKING_NS;
}

/* A thread has come to @seat.  One late start may be chance, so the answer grows with each more. */
void fjq_inbox_arrive(struct fjq_seat *seat)
{
	struct fjq_inbox *inbox = &seat->inbox;
	u64 woken = READ_ONCE(inbox->woken_ns);
	bool late = woken && fjq_rough_ns() - woken > FJQ_LATE_NS;

	if (!woken)
		return;
	WRITE_ONCE(inbox->woken_ns, 0);
	/* The usual case needs no lock, and a stale count only spoils a guess. */
	if (!late && !data_race(inbox->crowded_next))
		return;
	raw_spin_lock_irq(&seat->lock);
	inbox->crowded = late ? inbox->crowded_next : 0;
	inbox->crowded_next = late ? min(2 * inbox->crowded_next + 1, FJQ_MOST_CROWDED) : 0;
	raw_spin_unlock_irq(&seat->lock);
}

static int fjq_inbox_refusal(struct fjq_lane *lane, struct fjq_submitter *submitter)
{
	struct fjq_pool *pool = lane->queue->pool;

	if (READ_ONCE(pool->closed))
		return -ESHUTDOWN;
	if (likely(!pool->max_queued) || lane->nr_queued < pool->max_queued)
		return 0;
	if (submitter->when_full == FJQ_FULL_RUN) {
		fjq_lane_add(lane, submitter->work);
		fjq_lane_start(lane, submitter->work, submitter->run);
		return FJQ_SUBMIT_RUN;
	}
	if (submitter->when_full != FJQ_FULL_WAIT)
		return -EAGAIN;
	init_completion(&submitter->done);
	list_add_tail(&submitter->node, &lane->queue->submitters);
	return FJQ_SUBMIT_WAIT;
}

/*
 * Queue @work, which the caller has made pending, at @seat or else at this CPU's.  Returns 0.  For
 * a job, which has a @submitter, it may also return FJQ_SUBMIT_WAIT, FJQ_SUBMIT_RUN or an error.
 */
int fjq_inbox_add(struct fjq_queue *queue, struct fjq_seat *seat, struct fjq_work *work,
		  struct fjq_submitter *submitter)
{
	struct fjq_pool *pool = queue->pool;
	struct fjq_seat *wanted = seat ?: fjq_local_seat(pool);
	struct fjq_lane *lane;
	unsigned long flags;
	bool share = false, away = false;
	int result = 0;

	/* Its drain may be over, so the item is safer on the pool's own queue. */
	if (WARN_ONCE(READ_ONCE(queue->dying) && !(in_task() && fjq_in_queue(queue)),
		      "fjq: queue %s is being destroyed\n", queue->name))
		queue = pool->queue;
	lane = queue->only_lane ?: &queue->lanes[wanted->id];
	seat = lane->seat;
	/* The item may end at once, so hold off fjq_pool_destroy(). */
	rcu_read_lock();
	raw_spin_lock_irqsave(&seat->lock, flags);
	if (submitter)
		result = fjq_inbox_refusal(lane, submitter);
	if (!result) {
		fjq_lane_add(lane, work);
		fjq_tick_request(pool, seat->id);
		if (!list_empty(&lane->node)) {
			/* A worker here might preempt the submitter, which may have more to queue. */
			away = lane->cost_ns >= FJQ_SHORT_NS && !is_idle_task(current) &&
			       wanted == fjq_local_seat(pool);
			share = away || fjq_inbox_wake(seat, lane);
			if (share || wanted != seat)
				fjq_id_add(pool->backlogs, seat->id);
		}
	}
	raw_spin_unlock_irqrestore(&seat->lock, flags);
	if (share)
		fjq_inbox_recruit(seat, wanted->id + (away || wanted == seat));
	rcu_read_unlock();
	return result;
}

/*
 * The calling thread is about to sleep until @work has run.  If it is in a task, @waiter, that
 * task has started and so its need comes before new work.  A queue's own limit and order hold.
 */
void fjq_work_hasten(struct fjq_work *work, struct fjq_thread *waiter)
{
	struct fjq_seat *seat;
	struct fjq_lane *lane;
	unsigned long flags;

	rcu_read_lock();
	lane = fjq_work_lock(work, &flags);
	if (lane) {
		__acquire(&lane->seat->lock);
		seat = lane->seat;
		if (waiter && !lane->queue->max_active) {
			fjq_lane_await(lane, work, waiter->chain.overdraft);
			fjq_tick_request(seat->pool, seat->id);
		}
		/* This submitter did not go on computing after all. */
		seat->inbox.crowded = 0;
		raw_spin_unlock_irqrestore(&seat->lock, flags);
		/* A waiter at this very seat is about to free it. */
		if (!fjq_seat_refill(seat) && waiter && waiter->shift->seat != seat)
			fjq_inbox_share(seat);
	}
	rcu_read_unlock();
}

/*
 * @us have passed since the last tick.  Returns true if items have waited through all of that.
 *
 * Threads that wake from sleeps can keep a seat taken for ever, though none of them is long.  So
 * an inbox that stands still for FJQ_LONG_US gets a thread anyway.  If that does not help either,
 * no thread can be had, and the queues that are for reclaim turn to their rescuers.
 */
bool fjq_inbox_tick(struct fjq_seat *seat, unsigned int us)
{
	struct fjq_inbox *inbox = &seat->inbox;
	bool stalled = !inbox->started && !list_empty(&inbox->lanes);
	struct fjq_lane *lane;

	lockdep_assert_held(&seat->lock);
	inbox->started = false;
	inbox->stalled_us = stalled ? min_t(u32, inbox->stalled_us + us, 2 * FJQ_LONG_US) : 0;
	if (inbox->stalled_us < FJQ_LONG_US) {
		inbox->forced = false;
	} else if (!inbox->forced) {
		unsigned int needs = fjq_inbox_needs(seat, seat);

		WRITE_ONCE(inbox->items_next, true);
		inbox->forced = needs && fjq_seat_call(seat, needs);
	}
	if (inbox->stalled_us == 2 * FJQ_LONG_US) {
		list_for_each_entry(lane, &inbox->lanes, node) {
			if (lane->queue->rescuer && !lane->pace.holds)
				queue_work(lane->queue->rescuer, &lane->queue->rescue);
		}
	}
	return stalled;
}
