// SPDX-License-Identifier: GPL-2.0
/*
 * The pool's tick: a timer that looks at each active thread once a millisecond, for as long
 * as one is runnable or work is waiting.  An idle pool has none.
 *
 * It does what the inline paths cannot afford and what a task may never get round to: it
 * has every thread poll, offers the tasks that a race left unseen, ends turns, and notices
 * threads that are asleep or kept off their CPU.  A module gets no word from the kernel's
 * scheduler, as workqueues do, so it has to sample.
 */

#include "../../compat.h"
#include "../base/ids.h"
#include "../base/queue.h"
#include "../base/turn.h"
#include "../base/wake.h"
#include "tick.h"

/* A turn is over at the second tick that finds the thread running. */
#define FJQ_TURN_TICKS		2
/* A thread is stranded when this many ticks in a row find it waiting for its CPU. */
#define FJQ_STRANDED_TICKS	3
/* A queue that has stood still this long gets a turn too many.  See fjq_tick_queue(). */
#define FJQ_STALL_TICKS		4
#define FJQ_MAX_STALL_SHIFT	8
/* The kernel tells no module when a CPU is isolated, so a pool in use looks this often. */
#define FJQ_PLACE_INTERVAL	(HZ / 10)

/* What one tick has found. */
struct fjq_survey {
	bool contended;			/* someone wants a turn, or too many have one */
	bool any_runnable;
	unsigned int new_sleepers;	/* went to sleep since the last tick, without saying so */
};

/* A pool with fewer workers than CPUs leaves some alone even when every turn is taken. */
static bool fjq_cpu_likely_free(const struct fjq_pool *pool)
{
	return fjq_turns_free(pool) > 0 ||
	       atomic_read(&pool->turns.held) < READ_ONCE(pool->nr_usable);
}

static void fjq_tick_turn(struct fjq_thread *t, struct task_struct *owner, struct fjq_survey *seen)
{
	unsigned long switches = READ_ONCE(owner->nvcsw) + READ_ONCE(owner->nivcsw);
	bool switched = switches != t->switches_seen;

	t->switches_seen = switches;
	if (!task_is_running(owner)) {
		fjq_turn_change(t, FJQ_TURN_HELD, FJQ_TURN_ASLEEP);
		seen->new_sleepers += switched && atomic_read(&t->turn) == FJQ_TURN_ASLEEP;
		t->ticks_off_cpu = 0;
		return;
	}

	if (fjq_turn_change(t, FJQ_TURN_ASLEEP, FJQ_TURN_HELD))
		WRITE_ONCE(t->turn_granted, false);
	WRITE_ONCE(t->turn_ticks, min(READ_ONCE(t->turn_ticks) + 1, FJQ_TURN_TICKS + 0U));
	WRITE_ONCE(t->turn_over, seen->contended && READ_ONCE(t->turn_ticks) == FJQ_TURN_TICKS);

	t->ticks_off_cpu = switched || fjq_task_on_cpu(owner) ? 0 : t->ticks_off_cpu + 1;
	if (t->ticks_off_cpu < FJQ_STRANDED_TICKS || t->pool->lent)
		return;
	fjq_let_roam(t, true);
	/* The kernel may take seconds to move it, even to a CPU that is mostly idle. */
	if (fjq_cpu_likely_free(t->pool)) {
		t->ticks_off_cpu = 0;
		WRITE_ONCE(t->stranded, true);
		queue_work(fjq_place_wq, &t->pool->place);
	}
}

static void fjq_tick_thread(struct fjq_thread *t, struct fjq_survey *seen)
{
	struct task_struct *owner;

	rcu_read_lock();
	owner = READ_ONCE(t->owner);
	/* A kthread that has not run yet has no owner, and is runnable. */
	seen->any_runnable |= !owner || task_is_running(owner);
	if (owner && t->kind != FJQ_CALLER)
		fjq_tick_turn(t, owner, seen);
	rcu_read_unlock();

	/*
	 * The tick stops while every thread sleeps.  These two bring a thread that wakes to a
	 * slow path, which starts the tick again.
	 */
	fjq_raise_floor(t);
	fjq_doorbell_set(t, FJQ_BELL_THIEF);
	if (!fjq_deque_empty(t))
		fjq_offer(t, NULL);
}

/*
 * Replacing each sleeper a tick late would add only a few threads each millisecond, and
 * tasks that mostly sleep need hundreds.  So while sleepers leave turns unused, lend two more
 * for each new one.  The threads then multiply until the CPUs are busy, and no further.
 */
static void fjq_tick_sleepers(struct fjq_pool *pool, const struct fjq_survey *seen)
{
	bool cpus_idle = atomic_read(&pool->turns.held) < READ_ONCE(pool->turns.nr);

	WRITE_ONCE(pool->turns.extra, cpus_idle ? 2 * seen->new_sleepers : 0);
}

/*
 * Threads that never poll, or that work for a caller, do not pass their turns on.  So a queue
 * that stands still gets a turn although none is free.  Each such turn takes four times as
 * long to come as the last, so that a backlog of jobs which never poll swamps nothing.
 */
static void fjq_tick_queue(struct fjq_pool *pool)
{
	unsigned int served = READ_ONCE(pool->turns.served);
	int shift = clamp(-2 * fjq_turns_free(pool), 0, FJQ_MAX_STALL_SHIFT);

	if (served != pool->tick.served_seen ||
	    !(fjq_job_queued(pool) || READ_ONCE(pool->turns.nr_waiting)))
		pool->tick.stalled = 0;
	else
		pool->tick.stalled++;
	pool->tick.served_seen = served;

	if (pool->tick.stalled >= FJQ_STALL_TICKS << shift)
		fjq_pass_turn(pool, FJQ_PICK_REMOTE);
	else
		fjq_rescan(pool, FJQ_PICK_REMOTE);
}

/* Returns true if it must run again. */
static bool fjq_tick_work(struct fjq_pool *pool)
{
	struct fjq_survey seen = {
		.contended = fjq_job_queued(pool) || READ_ONCE(pool->turns.nr_waiting) ||
			     fjq_turns_free(pool) < 0,
	};
	unsigned int nr_ids = fjq_nr_ids(pool);
	unsigned long id;

	fjq_for_each_id(id, pool->active, nr_ids)
		fjq_tick_thread(pool->threads[id], &seen);
	fjq_tick_sleepers(pool, &seen);
	fjq_tick_queue(pool);
	/* Lent threads place themselves, and work may wait for one for ever. */
	if (pool->lent)
		return seen.any_runnable || seen.new_sleepers;
	if (!time_in_range(jiffies, pool->tick.placed, pool->tick.placed + FJQ_PLACE_INTERVAL)) {
		pool->tick.placed = jiffies;
		queue_work(fjq_place_wq, &pool->place);
	}
	return seen.any_runnable || seen.new_sleepers || fjq_work_waiting(pool);
}

static enum hrtimer_restart fjq_tick(struct hrtimer *timer)
{
	struct fjq_pool *pool = container_of(timer, struct fjq_pool, tick.timer);

	if (fjq_tick_work(pool))
		fjq_tick_request(pool);
	/* At zero the timer is for fjq_tick_request() to start. */
	if (atomic_dec_and_test(&pool->tick.left))
		return HRTIMER_NORESTART;
	/* Not hrtimer_forward_now(), which makes up for lateness with a short period. */
	hrtimer_set_expires(timer, ktime_add_ns(ktime_get(), FJQ_TICK_NS));
	return HRTIMER_RESTART;
}

void fjq_tick_init(struct fjq_pool *pool)
{
	pool->tick.placed = jiffies;
	hrtimer_setup(&pool->tick.timer, fjq_tick, CLOCK_MONOTONIC, FJQ_TICK_MODE);
}
