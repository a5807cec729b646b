// SPDX-License-Identifier: GPL-2.0
/*
 * The tick: a timer that looks at a pool once a millisecond, for as long as a thread is runnable
 * or work is waiting.  An idle pool has none.  There is one for each FJQ_SHARD seats, and the
 * threads are dealt out among those by id, so no one interrupt visits all of a large machine.
 *
 * It does what the fast paths cannot afford and what a task may never get round to: it has every
 * thread poll, notices threads that are asleep or long, and wakes a thread for any work that a
 * race or a wrong guess has left waiting.  So progress depends on the tick, and on no heuristic.
 */

#include "../../compat.h"
#include "main.h"

/* The kernel tells no module when a CPU is isolated, so a pool in use looks this often. */
#define FJQ_PLACE_INTERVAL	(HZ / 10)

/* What one tick has found. */
struct fjq_survey {
	bool busy;			/* it must run again */
	bool tasks;			/* some deque has tasks */
	bool sleepers_tasks;		/* and its owner is asleep */
};

/* A program's thread may be throttled for most of the time, and nobody pays for its ticks. */
static bool fjq_needs_tick(struct fjq_pool *pool, struct fjq_shift *shift)
{
	struct task_struct *task = fjq_shift_task(shift);

	return task && (pool->lent ? fjq_task_on_cpu(task) : task_is_running(task));
}

static void fjq_tick_seat(struct fjq_seat *seat, unsigned int us, struct fjq_survey *seen)
{
	struct fjq_pool *pool = seat->pool;
	struct fjq_shift *shift;
	u8 caller_ticks = READ_ONCE(seat->caller_ticks);
	bool stalled;

	if (caller_ticks)
		WRITE_ONCE(seat->caller_ticks, caller_ticks - 1);
	seen->busy |= caller_ticks > 1;
	if (!caller_ticks && list_empty(&seat->awake) && list_empty(&seat->asleep) &&
	    !fjq_inbox_has_work(seat) && !READ_ONCE(seat->sleepy))
		return;
	raw_spin_lock(&seat->lock);
	fjq_seat_tick(seat, us);
	stalled = fjq_inbox_tick(seat, us);
	if (pool->lent) {
		list_for_each_entry(shift, &seat->awake, node)
			seen->busy |= fjq_needs_tick(pool, shift);
	} else {
		seen->busy |= !list_empty(&seat->awake) || !list_empty(&seat->inbox.lanes);
	}
	raw_spin_unlock(&seat->lock);
	fjq_seat_refill(seat);
	if (stalled || fjq_id_test(pool->backlogs, seat->id))
		fjq_inbox_share(seat);
}

static void fjq_tick_thread(struct fjq_thread *t, struct fjq_survey *seen)
{
	struct fjq_shift *shift = READ_ONCE(t->shift);

	seen->busy |= fjq_needs_tick(t->pool, shift);
	/*
	 * The tick stops while every thread sleeps.  These two bring a thread that wakes to a
	 * slow path, which starts the tick again.
	 */
	if (READ_ONCE(t->w.floor) != FJQ_FLOOR_RAISED)
		fjq_raise_floor(t);
	fjq_doorbell_set(t, FJQ_BELL_THIEF);
	if (!fjq_leaves_tasks(t))
		return;
	if (!fjq_deque_empty(t))
		fjq_id_add(t->pool->offering, t->id);
	seen->tasks = true;
	seen->sleepers_tasks |= !fjq_shift_awake(shift);
}

/* What only a pool's first tick sees to. */
static void fjq_tick_pool(struct fjq_pool *pool, struct fjq_survey *seen)
{
	struct fjq_placement *place = &pool->place;
	struct fjq_thread *t;

	if (!list_empty(&pool->lone)) {
		unsigned long flags = fjq_pool_lock(pool);

		list_for_each_entry(t, &pool->lone, pool_node)
			fjq_tick_thread(t, seen);
		fjq_pool_unlock(pool, flags);
	}
	if (!pool->lent && !time_in_range(jiffies, place->last, place->last + FJQ_PLACE_INTERVAL)) {
		place->last = jiffies;
		queue_work(fjq_place_wq, &place->work);
	}
}

/* Returns true if it must run again. */
static bool fjq_tick_work(struct fjq_pool *pool, unsigned int first, unsigned int us)
{
	unsigned int nr_ids = fjq_nr_ids(pool), id, from;
	struct fjq_survey seen = { };

	for (from = first; from < nr_ids; from += fjq_nr_ticks(pool) * FJQ_SHARD) {
		unsigned int end = min(from + FJQ_SHARD, nr_ids);

		for (id = from; (id = fjq_next_id(pool->active, end, id)) < end; id++)
			fjq_tick_thread(pool->threads[id], &seen);
	}
	if (!first)
		fjq_tick_pool(pool, &seen);
	if (seen.sleepers_tasks)
		WRITE_ONCE(pool->sleeper_has_tasks, true);
	for (id = first; id < min(first + FJQ_SHARD, pool->nr_seats); id++)
		fjq_tick_seat(&pool->seats[id], us, &seen);

	if (seen.tasks || !list_empty(&pool->loose_trees)) {
		if (!seen.sleepers_tasks || !fjq_wake_one(pool, FJQ_FOR_SLEEPER, first))
			fjq_wake_one(pool, FJQ_FOR_STEAL, first);
		/* A loan's work may wait for ever for a thread. */
		seen.busy |= !pool->lent;
	}
	return seen.busy;
}

static enum hrtimer_restart fjq_tick(struct hrtimer *timer)
{
	struct fjq_tick *tick = container_of(timer, struct fjq_tick, timer);
	unsigned int first = (tick - tick->pool->ticks) * FJQ_SHARD;
	u64 now = ktime_get_ns(), ns = tick->last_ns ? now - tick->last_ns : FJQ_TICK_NS;
	unsigned long flags;
	bool again;

	/* With PREEMPT_RT this runs in a thread.  However late it is, it makes nothing long alone. */
	local_irq_save(flags);
	rcu_read_lock();
	again = fjq_tick_work(tick->pool, first,
			      (u32)min_t(u64, ns, FJQ_LONG_US * NSEC_PER_USEC / 2) / NSEC_PER_USEC);
	rcu_read_unlock();
	if (again)
		fjq_tick_request(tick->pool, first);
	tick->last_ns = 0;
	/* At zero the timer is for fjq_tick_request() to start. */
	again = !atomic_dec_and_test(&tick->left);
	if (again && unlikely(cpumask_test_cpu(smp_processor_id(), &fjq_isolated))) {
		fjq_tick_start(tick);
		again = false;
	}
	local_irq_restore(flags);
	if (!again)
		return HRTIMER_NORESTART;
	tick->last_ns = now;
	/* Not hrtimer_forward_now(), which makes up for lateness with a short period. */
	hrtimer_set_expires(timer, ktime_add_ns(ktime_get(), FJQ_TICK_NS));
	return HRTIMER_RESTART;
}

static void fjq_tick_relay(struct timer_list *relay)
{
	hrtimer_start(&container_of(relay, struct fjq_tick, relay)->timer, FJQ_TICK_NS,
		      HRTIMER_MODE_REL);
}

void fjq_ticks_init(struct fjq_pool *pool)
{
	for (struct fjq_tick *tick = pool->ticks; tick < pool->ticks + fjq_nr_ticks(pool); tick++) {
		tick->pool = pool;
		hrtimer_setup(&tick->timer, fjq_tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
		timer_setup(&tick->relay, fjq_tick_relay, TIMER_PINNED);
	}
}

/* The pool has no work and no threads left, so each tick ends of itself, but that takes a while. */
void fjq_ticks_stop(struct fjq_pool *pool)
{
	for (struct fjq_tick *tick = pool->ticks; tick < pool->ticks + fjq_nr_ticks(pool); tick++) {
		/* Either timer may start the other. */
		do {
			hrtimer_cancel(&tick->timer);
			timer_delete_sync(&tick->relay);
		} while (hrtimer_active(&tick->timer) || timer_pending(&tick->relay));
	}
}
