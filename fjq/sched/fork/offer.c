// SPDX-License-Identifier: GPL-2.0
/*
 * How threads with nothing to do learn of a fork.
 *
 * Such a thread does not look into every deque, which would cost the square of the threads.  It
 * looks into those that are "on offer", which are the members of pool->offering.  A fork cannot
 * afford to test that shared bitmap, so it reads a word of its own, the doorbell, which is set
 * whenever its deque is not on offer:
 *
 *  - A thief that finds a deque empty takes it off offer, sets its doorbell and looks again.
 *  - A fork that finds its doorbell set clears it, offers its deque, and wakes a thread if a seat
 *    is free.  If one was, it sets the doorbell again, since there may be another.
 *  - A thread that has just stolen wakes another if there are more tasks.
 *
 * OFFER	The owner clears the doorbell and then tests the bit.  The thief clears the
 *		bit and then tests the doorbell.  So they do not both end up clear.
 * IDLE		One thread offers work, and then looks for a free seat.  Another frees a seat,
 *		and then looks for work.  So one sees the other.
 *
 * That leaves one race, which is the price of a fork without a barrier: a fork can read its
 * doorbell before the thief sets it, while its task is not yet visible to the thief's second
 * look.  So while any thread runs tasks, the pool's tick looks at each of their deques once
 * a millisecond.  The litmus tests of those names and tools/model/wake.pml check all this.
 */

#include <linux/sched/stat.h>
#include <linux/topology.h>
#include <trace/events/fjq.h>

#include "../../compat.h"
#include "fork.h"

/* How long a thread looks for work before it sleeps: about the cost of a wake-up. */
#define FJQ_SPIN_NS		(30 * NSEC_PER_USEC)

/* Spin once more, unless it is time to sleep.  @deadline starts as 0. */
bool fjq_spin(u64 *deadline)
{
	u64 now;

	if (need_resched() || !single_task_running())
		return false;
	now = ktime_get_ns();
	if (!*deadline)
		*deadline = now + FJQ_SPIN_NS;
	cpu_relax();
	return now < *deadline;
}
FJQ_EXPORT_FOR_KUNIT(fjq_spin);

static void fjq_set_active(struct fjq_thread *t, bool active)
{
	struct fjq_pool *pool = t->pool;
	unsigned long flags;

	t->active = active;
	if (likely(!t->alone)) {
		if (active)
			fjq_id_add(pool->active, t->id);
		else
			fjq_id_remove(pool->active, t->id);
		return;
	}
	flags = fjq_pool_lock(pool);
	if (active)
		list_add(&t->pool_node, &pool->lone);
	else
		list_del(&t->pool_node);
	fjq_pool_unlock(pool, flags);
}

/*
 * Make @t known to the tick and to fjq_scope_cancel().  An inactive thread has its floor raised
 * and its doorbell set, so its first fork, join or poll comes here, and an invoke or item that
 * does none of them writes no shared line.  Before fjq has started there is no tick.
 */
void fjq_activate(struct fjq_thread *t)
{
	int isolated = cpumask_test_cpu(raw_smp_processor_id(), &fjq_isolated) && !t->alone ?
		       FJQ_BELL_ISOLATED : 0;

	if (unlikely(!t->pool->ticks))
		return;
	if (unlikely((atomic_read(&t->w.doorbell) & FJQ_BELL_ISOLATED) != isolated))
		atomic_xor(FJQ_BELL_ISOLATED, &t->w.doorbell);
	if (unlikely(t->node != numa_node_id()))
		WRITE_ONCE(t->node, numa_node_id());
	if (!t->active)
		fjq_set_active(t, true);
	fjq_tick_request(t->pool, t->id);
}

/* A caller is about to sleep or return, so its CPU is free for that CPU's worker. */
static void fjq_caller_leave_cpu(struct fjq_thread *t)
{
	if (t->displaced)
		WRITE_ONCE(t->displaced->caller_ticks, 0);
	t->displaced = NULL;
}

/* Undo fjq_activate(), once @t has no task left and its deque is empty. */
void fjq_deactivate(struct fjq_thread *t)
{
	if (!t->active)
		return;
	fjq_caller_leave_cpu(t);
	fjq_raise_floor(t);
	fjq_doorbell_set(t, FJQ_BELL_THIEF);
	if (!t->alone)
		fjq_id_remove(t->pool->offering, t->id);
	fjq_set_active(t, false);
}

/*
 * If @t is a caller, a thief on its CPU would gain nothing.  So wake none there until the next tick,
 * or if @for_long, for FJQ_LONG_US.  A caller that goes on renewing that keeps thieves away as a long
 * worker does.  It is not granted if the pool has CPUs without a seat, to which the kernel could
 * move the thief.
 */
void fjq_caller_take_cpu(struct fjq_thread *t, bool for_long)
{
	struct fjq_pool *pool = t->pool;
	struct fjq_seat *seat;
	u8 ticks = 1;

	if (t->kind != FJQ_CALLER || t->alone || !t->active)
		return;
	seat = fjq_local_seat(pool);
	if (seat != t->displaced)
		fjq_caller_leave_cpu(t);
	/* A program's threads have no CPUs of their own. */
	if (pool->lent || READ_ONCE(seat->cpu) != raw_smp_processor_id())
		return;
	if (for_long && READ_ONCE(pool->nr_open) == READ_ONCE(pool->place.nr_usable))
		ticks = FJQ_LONG_US * NSEC_PER_USEC / FJQ_TICK_NS;
	if (READ_ONCE(seat->caller_ticks) < ticks)
		WRITE_ONCE(seat->caller_ticks, ticks);
	fjq_tick_request(pool, seat->id);
	t->displaced = seat;
}

/* @by, if given, is the current thread, to count it. */
static void fjq_offer(struct fjq_thread *t, struct fjq_thread *by)
{
	/* IDLE: a full barrier, which pairs with the one in fjq_seat_refill(). */
	if (fjq_id_add(t->pool->offering, t->id) && by)
		fjq_count(by, FJQ_STAT_OFFER);
}

/* @t's deque is on offer.  Take it off, and return false, if it is empty. */
bool fjq_still_offering(struct fjq_thread *t, struct fjq_thread *by)
{
	if (!fjq_deque_empty(t))
		return true;
	/* OFFER: a full barrier, which pairs with the one in fjq_doorbell_answer(). */
	if (!fjq_id_remove(t->pool->offering, t->id))
		return false;
	if (by)
		fjq_count(by, FJQ_STAT_OFFER);
	fjq_doorbell_set(t, FJQ_BELL_THIEF);
	/* Pairs with the barrier in fjq_announce(): it sees the doorbell, or this sees its tasks. */
	fjq_mb();
	fjq_race_window();
	if (fjq_deque_empty(t))
		return false;
	fjq_offer(t, by);
	return true;
}

/* Wake the joins that wait for something to help @t with. */
void fjq_wake_watchers(struct fjq_thread *t)
{
	struct fjq_pool *pool = t->pool;
	unsigned int watchers, nr_ids, id;

	if (!(atomic_read(&t->w.doorbell) & FJQ_BELL_JOINER))
		return;
	/* WATCH: a full barrier, which pairs with the one in fjq_watch(). */
	atomic_fetch_andnot(FJQ_BELL_JOINER, &t->w.doorbell);
	watchers = atomic_xchg(&t->watchers, 0);
	nr_ids = fjq_nr_ids(pool);
	/* Ids that are FJQ_SHARD apart share a bit, so a few of these may wake for nothing. */
	fjq_for_each_id(id, pool->watching, nr_ids, 0) {
		if (watchers & BIT(id % FJQ_SHARD)) {
			trace_fjq_wake(id);
			rcuwait_wake_up(&pool->threads[id]->wait);
		}
	}
}

/*
 * @t has pushed a task into its ring, and its doorbell may be set.  If the task is @lazy, it is
 * not worth waking an idle thread for until the tick does, so the doorbell stays set.
 */
void fjq_doorbell_answer(struct fjq_thread *t, bool lazy)
{
	fjq_wake_watchers(t);
	if (!(atomic_read(&t->w.doorbell) & FJQ_BELL_THIEF))
		return;
	fjq_activate(t);
	if (unlikely(t->alone)) {
		atomic_andnot(FJQ_BELL_THIEF, &t->w.doorbell);
		return;
	}
	if (lazy) {
		fjq_offer(t, t);
		return;
	}

	fjq_caller_take_cpu(t, false);
	/* OFFER: a full barrier, which pairs with the one in fjq_still_offering(). */
	atomic_fetch_andnot(FJQ_BELL_THIEF, &t->w.doorbell);
	/* A forcer counts on the bell to bring the next fork here.  See fjq_deque_ask(). */
	if (READ_ONCE(t->forcer))
		fjq_doorbell_set(t, FJQ_BELL_THIEF);
	fjq_race_window();
	fjq_offer(t, t);
	if (fjq_wake_remote(t->pool, FJQ_FOR_STEAL))
		fjq_doorbell_set(t, FJQ_BELL_THIEF);
}

/* Tasks have appeared in @t's ring that a thief may just have failed to find. */
void fjq_announce(struct fjq_thread *t)
{
	/* Pairs with the barrier in fjq_still_offering(). */
	fjq_mb();
	if (!fjq_ring_empty(&t->ring))
		fjq_doorbell_answer(t, false);
}

/*
 * The owner of @t is about to sleep inside a task, so it leaves its tasks where others will find
 * them.  It may have invoked its way through several pools, and then has a deque in each.
 */
void fjq_before_sleep(struct fjq_thread *t)
{
	t->shift->switches = 0;
	for (; t; t = t->outer) {
		fjq_deque_publish(t);
		fjq_caller_leave_cpu(t);
		if (t->alone || fjq_ring_empty(&t->ring))
			continue;
		/* Pairs with the barrier in fjq_still_offering(). */
		fjq_mb();
		fjq_doorbell_answer(t, true);
		fjq_tick_request(t->pool, t->id);
	}
}
