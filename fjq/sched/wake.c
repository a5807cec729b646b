// SPDX-License-Identifier: GPL-2.0
/*
 * Who is woken when there is work.
 *
 * A fork looks at one word of its own worker, the doorbell.  Whoever becomes
 * available to run tasks (a worker about to sleep, or a thread that blocks and
 * so makes room for a spare) does this:
 *
 *	A. announces itself, in pool->idle or pool->spares;
 *	B. sets the doorbell of every active worker;
 *	C. looks for work once more.
 *
 * A fork that finds its doorbell set clears it, and then wakes one thread.  If
 * there was one to wake it sets the doorbell again, for the next.
 *
 * IDLE		Announcing and looking are separated by a full barrier, and so
 *		are offering work (clearing a doorbell, or queueing a job) and
 *		looking for a sleeper.  So one side sees the other.  The litmus
 *		tests of this name and tools/model/wake.pml check it.
 *
 * That leaves one race, which is the price of a fork without a barrier: a fork
 * can read its doorbell before B while its push is not yet visible to C.  So
 * after B the pool's tick repeats C, a whole period later.  The tick stops when
 * it has nothing to do, and an idle pool has none.
 */

#include <trace/events/fjq.h>

#include "../compat.h"
#include "deque.h"
#include "ids.h"
#include "job.h"
#include "spare.h"
#include "wake.h"

#define FJQ_TICK_NS	NSEC_PER_MSEC

/* The next tick may be about to fire, so it takes two to span a period. */
#define FJQ_TICKS	2

/* Have the tick run at least one whole period from now. */
void fjq_tick_request(struct fjq_pool *pool)
{
	if (atomic_read(&pool->ticks_left) == FJQ_TICKS)
		return;
	/* From the xchg() on, everyone else counts on us to start it. */
	preempt_disable();
	if (!atomic_xchg(&pool->ticks_left, FJQ_TICKS))
		hrtimer_start(&pool->tick, FJQ_TICK_NS, HRTIMER_MODE_REL_SOFT);
	preempt_enable();
}

/* Whoever clears a sleeper's bit is the only one who can wake it, so does so at once. */
static bool fjq_wake_marked(struct fjq_worker *w, unsigned long *sleepers)
{
	bool marked;

	preempt_disable();
	marked = test_and_clear_bit(w->id, sleepers);
	if (marked) {
		trace_fjq_wake(w);
		rcuwait_wake_up(&w->wait);
	}
	preempt_enable();
	return marked;
}

static struct fjq_thread *fjq_local_worker(struct fjq_pool *pool)
{
	return READ_ONCE(pool->on_cpu[raw_smp_processor_id()]);
}

/*
 * Wake an idle worker, this CPU's last, or else a spare if one is due.  Returns
 * false if there was nobody.  The caller has had the barrier of IDLE.
 *
 * @politely leaves to the tick a worker whose CPU a caller is using: a short job
 * is better off without the two taking turns.
 */
bool fjq_wake_one(struct fjq_pool *pool, bool politely)
{
	struct fjq_thread *local = fjq_local_worker(pool);
	unsigned int first = local ? (local->w.id + 1) % pool->nr_workers : 0;
	bool passed_over = false;
	unsigned long id;

	fjq_for_each_id_wrap(id, pool->idle, pool->nr_workers, first) {
		struct fjq_worker *w = pool->workers[id];

		if (politely && READ_ONCE(fjq_thread_of(w)->has_guest))
			passed_over = true;
		else if (fjq_wake_marked(w, pool->idle))
			return true;
	}
	if (!passed_over)
		return fjq_spare_stand_in(pool);
	fjq_tick_request(pool);
	return false;
}

/* A caller is about to sleep or return, so its CPU is free for its worker. */
void fjq_leave_host(struct fjq_worker *w)
{
	if (w->host)
		WRITE_ONCE(fjq_thread_of(w->host)->has_guest, false);
	w->host = NULL;
}

static void fjq_claim_host(struct fjq_worker *w)
{
	struct fjq_thread *host = fjq_local_worker(w->pool);

	fjq_leave_host(w);
	if (host) {
		WRITE_ONCE(host->has_guest, true);
		w->host = &host->w;
	}
}

/* Wake the joins that wait for something to help @w with. */
void fjq_wake_watchers(struct fjq_worker *w)
{
	unsigned long id, nr_ids;

	if (!(atomic_read(&w->doorbell) & FJQ_BELL_JOINER))
		return;
	/* WATCH: a full barrier, which pairs with those in fjq_watch(). */
	atomic_fetch_andnot(FJQ_BELL_JOINER, &w->doorbell);
	nr_ids = fjq_nr_ids(w->pool);
	fjq_for_each_id(id, w->watchers, nr_ids)
		fjq_wake_marked(w->pool->workers[id], w->watchers);
}

/* @w has pushed a task. */
void fjq_doorbell_ring(struct fjq_worker *w)
{
	fjq_wake_watchers(w);
	if (!(atomic_read(&w->doorbell) & FJQ_BELL_IDLE))
		return;

	if (fjq_is_caller(w))
		fjq_claim_host(w);
	/* IDLE: a full barrier, which pairs with the first in fjq_listen(). */
	atomic_fetch_andnot(FJQ_BELL_IDLE, &w->doorbell);
	fjq_race_window();
	if (fjq_wake_one(w->pool, true))
		fjq_doorbell_set(w, FJQ_BELL_IDLE);
}

bool fjq_work_queued(struct fjq_pool *pool)
{
	unsigned int nr_ids = fjq_nr_ids(pool);
	unsigned long id;

	if (fjq_job_queued(pool))
		return true;
	fjq_for_each_id(id, pool->active, nr_ids) {
		if (!fjq_deque_empty(&pool->workers[id]->deque))
			return true;
	}
	return false;
}

/* Steps B and C, for a thread that has just announced itself.  True: there is work. */
bool fjq_listen(struct fjq_pool *pool)
{
	unsigned int nr_ids = fjq_nr_ids(pool);
	bool anyone_active = false;
	unsigned long id;

	/* IDLE: pairs with fjq_doorbell_ring() and fjq_job_offer(). */
	fjq_mb();
	fjq_for_each_id(id, pool->active, nr_ids) {
		fjq_doorbell_set(pool->workers[id], FJQ_BELL_IDLE);
		anyone_active = true;
	}
	if (anyone_active)
		fjq_tick_request(pool);
	fjq_race_window();
	return fjq_work_queued(pool);
}

/* The same on behalf of others: someone who is asleep may have work to do. */
void fjq_rescan(struct fjq_pool *pool)
{
	if (fjq_listen(pool))
		fjq_wake_one(pool, false);
}

/* Returns true if it must run again. */
static bool fjq_tick_work(struct fjq_pool *pool)
{
	unsigned int nr_ids = fjq_nr_ids(pool);
	bool again = false;
	unsigned long id;

	if (fjq_next_id(pool->idle, pool->nr_workers, 0) < pool->nr_workers || fjq_spare_due(pool)) {
		/* A polite fork leaves its doorbell clear although a worker sleeps. */
		fjq_for_each_id(id, pool->active, nr_ids)
			again |= fjq_doorbell_set(pool->workers[id], FJQ_BELL_IDLE);
		if (fjq_work_queued(pool))
			again |= fjq_wake_one(pool, false);
	}
	return fjq_job_check_starved(pool) || again;
}

static enum hrtimer_restart fjq_tick(struct hrtimer *timer)
{
	struct fjq_pool *pool = container_of(timer, struct fjq_pool, tick);

	if (fjq_tick_work(pool))
		fjq_tick_request(pool);
	/* At zero the timer is for fjq_tick_request() to start. */
	if (atomic_dec_and_test(&pool->ticks_left))
		return HRTIMER_NORESTART;
	/* Not hrtimer_forward_now(), which makes up for lateness with a short period. */
	hrtimer_set_expires(timer, ktime_add_ns(ktime_get(), FJQ_TICK_NS));
	return HRTIMER_RESTART;
}

void fjq_tick_init(struct fjq_pool *pool)
{
	hrtimer_setup(&pool->tick, fjq_tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_SOFT);
}
