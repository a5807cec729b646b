// SPDX-License-Identifier: GPL-2.0
/*
 * How threads learn that there is work, and who gets a free turn.
 *
 * A thread with no task does not look into every deque, which would cost the square of the
 * threads.  It looks into those whose bit is set in pool->offering.  A fork cannot afford to
 * test that bit, so it reads a word of its own, the doorbell, which is set whenever the bit
 * is clear:
 *
 *  - A thief that finds a deque empty clears its bit, sets its doorbell and looks again.
 *  - A fork that finds its doorbell set clears it, sets its bit, and wakes a thread if a
 *    turn is free.  If one was, it sets the doorbell again, since there may be another.
 *  - A thread that frees a turn, or has just stolen, wakes another if there is more work.
 *
 * OFFER	The owner clears the doorbell and then tests the bit.  The thief clears the
 *		bit and then tests the doorbell.  So they do not both end up clear.
 * IDLE		One thread offers work or queues a job, and then looks for a free turn.
 *		Another frees a turn, and then looks for work.  So one sees the other.
 *
 * That leaves one race, which is the price of a fork without a barrier: a fork can read its
 * doorbell before the thief sets it, while its task is not yet visible to the thief's second
 * look.  So while any thread runs tasks, the pool's tick looks at each of their deques once
 * a millisecond.  The litmus tests of those names and tools/model/wake.pml check all this.
 */

#include <linux/topology.h>
#include <trace/events/fjq.h>

#include "ids.h"
#include "queue.h"
#include "turn.h"
#include "wake.h"

/* The next tick may be about to fire, so it takes two to span a period. */
#define FJQ_TICKS		2

/* One turn in this many goes to the thread that has waited longest, so that every wait ends. */
#define FJQ_ROUND_ROBIN		4

/* Have the tick run at least one whole period from now.  It stops when its count is zero. */
void fjq_tick_request(struct fjq_pool *pool)
{
	if (atomic_read(&pool->tick.left) == FJQ_TICKS)
		return;
	/* From the xchg() on, everyone else counts on us to start it. */
	preempt_disable();
	if (!atomic_xchg(&pool->tick.left, FJQ_TICKS))
		hrtimer_start(&pool->tick.timer, FJQ_TICK_NS, FJQ_TICK_MODE);
	preempt_enable();
}

/*
 * Make @t known to the tick and to fjq_scope_cancel().  An inactive thread has its floor
 * raised and its doorbell set, so its first fork, join or poll comes here, and an invoke
 * that does none of them writes no shared line.
 */
void fjq_activate(struct fjq_thread *t)
{
	int isolated = cpumask_test_cpu(raw_smp_processor_id(), &fjq_isolated) ?
		       FJQ_BELL_ISOLATED : 0;

	if (unlikely((atomic_read(&t->w.doorbell) & FJQ_BELL_ISOLATED) != isolated))
		atomic_xor(FJQ_BELL_ISOLATED, &t->w.doorbell);
	if (unlikely(t->node != numa_node_id()))
		WRITE_ONCE(t->node, numa_node_id());
	if (!t->active) {
		t->active = true;
		if (!test_bit(t->id, t->pool->active))
			set_bit(t->id, t->pool->active);
	}
	fjq_tick_request(t->pool);
}

/* Undo that, once @t has no task left and its deque is empty. */
void fjq_deactivate(struct fjq_thread *t)
{
	fjq_raise_floor(t);
	fjq_doorbell_set(t, FJQ_BELL_THIEF);
	if (test_bit(t->id, t->pool->offering))
		clear_bit(t->id, t->pool->offering);
	clear_bit(t->id, t->pool->active);
	t->active = false;
}

/* Let a worker run on any of the pool's CPUs, or send it home.  threads/place.c does it. */
void fjq_let_roam(struct fjq_thread *t, bool roam)
{
	if (t->kind != FJQ_WORKER || READ_ONCE(t->roaming) == roam)
		return;
	WRITE_ONCE(t->roaming, roam);
	queue_work(fjq_place_wq, &t->pool->place);
}

/* A caller is about to sleep or return, so its CPU is free for that CPU's worker. */
void fjq_caller_leave_cpu(struct fjq_thread *t)
{
	if (t->displaced)
		WRITE_ONCE(t->displaced->caller_on_cpu, false);
	t->displaced = NULL;
}

static void fjq_caller_take_cpu(struct fjq_thread *t)
{
	struct fjq_thread *worker = fjq_local_worker(t->pool);

	if (worker == t->displaced)
		return;
	fjq_caller_leave_cpu(t);
	if (worker)
		WRITE_ONCE(worker->caller_on_cpu, true);
	t->displaced = worker;
}

/* Say that @t's deque has tasks.  @by, if given, is the current thread, to count it. */
void fjq_offer(struct fjq_thread *t, struct fjq_thread *by)
{
	/* IDLE: a full barrier, which pairs with the one in fjq_rescan(). */
	if (!test_bit(t->id, t->pool->offering) && !test_and_set_bit(t->id, t->pool->offering) &&
	    by)
		fjq_count(by, FJQ_STAT_OFFER);
}

/* @t's bit is set.  Clear it, and return false, if its deque is empty. */
bool fjq_still_offering(struct fjq_thread *t, struct fjq_thread *by)
{
	if (!fjq_deque_empty(t))
		return true;
	/* OFFER: a full barrier, which pairs with the one in fjq_doorbell_answer(). */
	if (!test_and_clear_bit(t->id, t->pool->offering))
		return false;
	if (by)
		fjq_count(by, FJQ_STAT_OFFER);
	fjq_doorbell_set(t, FJQ_BELL_THIEF);
	/* Pairs with the barrier in fjq_announce(): it sees the doorbell, or we its tasks. */
	fjq_mb();
	fjq_race_window();
	if (fjq_deque_empty(t))
		return false;
	fjq_offer(t, by);
	return true;
}

static bool fjq_tasks_offered(struct fjq_pool *pool)
{
	unsigned int nr_ids = fjq_nr_ids(pool);
	unsigned long id;

	fjq_for_each_id(id, pool->offering, nr_ids) {
		if (fjq_still_offering(pool->threads[id], NULL))
			return true;
	}
	return !fjq_peek_empty(&pool->loose_trees);
}

/* Is there anything for a thread to do with a turn? */
bool fjq_work_waiting(struct fjq_pool *pool)
{
	return READ_ONCE(pool->turns.nr_waiting) || fjq_job_queued(pool) || fjq_tasks_offered(pool);
}

/* Returns false if @worker is not idle. */
bool fjq_wake_worker(struct fjq_thread *worker)
{
	bool idle;

	/* Whoever clears its bit is the only one who can wake it, so must not be held up. */
	preempt_disable();
	idle = test_bit(worker->id, worker->pool->idle) &&
	       test_and_clear_bit(worker->id, worker->pool->idle);
	if (idle)
		fjq_turn_grant(worker);
	preempt_enable();
	return idle;
}

/*
 * A short job is better off if its caller and a worker do not share a CPU.  So
 * FJQ_PICK_FREE_CPU leaves that worker for the tick to wake, if the job lasts so long.
 */
static enum fjq_found fjq_wake_idle_worker(struct fjq_pool *pool, enum fjq_pick pick)
{
	struct fjq_thread *local = fjq_local_worker(pool);
	unsigned int first = local ? (local->id + (pick != FJQ_PICK_LOCAL)) % pool->nr_workers : 0;
	enum fjq_found found = FJQ_FOUND_NONE;
	unsigned long id;

	fjq_for_each_id_wrap(id, pool->idle, pool->nr_workers, first) {
		struct fjq_thread *worker = pool->threads[id];

		if (pick == FJQ_PICK_FREE_CPU && READ_ONCE(worker->caller_on_cpu))
			found = FJQ_FOUND_SOON;
		else if (fjq_wake_worker(worker))
			return FJQ_FOUND_ONE;
	}
	return found;
}

/* A worker of @node that has no task, or NULL.  It need not be asleep. */
struct fjq_thread *fjq_free_worker_on(struct fjq_pool *pool, int node)
{
	int cpu;

	if ((unsigned int)node >= nr_node_ids || !node_online(node) || !pool->on_cpu)
		return NULL;
	for_each_cpu(cpu, cpumask_of_node(node)) {
		struct fjq_thread *worker = READ_ONCE(pool->on_cpu[cpu]);

		if (worker && !READ_ONCE(worker->running) && !READ_ONCE(worker->dormant))
			return worker;
	}
	return NULL;
}

static enum fjq_found fjq_call_spare_for_job(struct fjq_pool *pool, enum fjq_pick pick)
{
	enum fjq_found found = fjq_spare_call(pool, FJQ_USE_JOB, pick);

	if (!found && !fjq_peek_empty(&pool->jobs.awaited))
		found = fjq_spare_call(pool, FJQ_USE_AWAITED, pick);
	return found;
}

/*
 * Hand out one turn, whether or not it is free.  A job that has not started comes first, so
 * that a short one does not wait for long ones.  Then comes a waiting thread of the oldest
 * job, so that jobs end one by one and not all together, and last a thief.
 */
enum fjq_found fjq_pass_turn(struct fjq_pool *pool, enum fjq_pick pick)
{
	bool waiting = READ_ONCE(pool->turns.nr_waiting);
	enum fjq_found found;

	if (waiting && !(atomic_inc_return(&pool->turns.passes) % FJQ_ROUND_ROBIN) &&
	    fjq_turn_resume_next(pool, false, pick))
		return FJQ_FOUND_ONE;
	if (fjq_job_queued(pool)) {
		found = fjq_wake_idle_worker(pool, pick) ?: fjq_call_spare_for_job(pool, pick);
		if (found)
			return found;
	}
	if (waiting && fjq_turn_resume_next(pool, true, pick))
		return FJQ_FOUND_ONE;
	if (!fjq_tasks_offered(pool))
		return FJQ_FOUND_NONE;
	return fjq_wake_idle_worker(pool, pick) ?: fjq_spare_call(pool, FJQ_USE_STAND_IN, pick);
}

/* The caller has freed a turn, or made work.  If there are both now, bring them together. */
void fjq_rescan(struct fjq_pool *pool, enum fjq_pick pick)
{
	/* IDLE: pairs with itself, and with fjq_offer(). */
	fjq_mb();
	fjq_race_window();
	if (fjq_turns_free(pool) > 0 && fjq_pass_turn(pool, pick))
		fjq_tick_request(pool);
}

/* Wake the joins that wait for something to help @t with. */
void fjq_wake_watchers(struct fjq_thread *t)
{
	struct fjq_pool *pool = t->pool;
	unsigned long watchers, bit;

	if (!(atomic_read(&t->w.doorbell) & FJQ_BELL_JOINER))
		return;
	/* WATCH: a full barrier, which pairs with the one in fjq_watch(). */
	atomic_fetch_andnot(FJQ_BELL_JOINER, &t->w.doorbell);
	watchers = atomic_long_xchg(&t->watchers, 0);
	/* Ids that are a word apart share a bit, so a few of these may wake for nothing. */
	for (unsigned int word = 0; word < BITS_TO_LONGS(fjq_nr_ids(pool)); word++) {
		unsigned long ids = READ_ONCE(pool->watching[word]) & watchers;

		for_each_set_bit(bit, &ids, BITS_PER_LONG) {
			trace_fjq_wake(word * BITS_PER_LONG + bit);
			rcuwait_wake_up(&pool->threads[word * BITS_PER_LONG + bit]->wait);
		}
	}
}

/* @t has pushed a task into its ring, and its doorbell may be set. */
void fjq_doorbell_answer(struct fjq_thread *t)
{
	struct fjq_pool *pool = t->pool;

	fjq_wake_watchers(t);
	if (!(atomic_read(&t->w.doorbell) & FJQ_BELL_THIEF) || t->alone)
		return;

	fjq_activate(t);
	if (t->kind == FJQ_CALLER)
		fjq_caller_take_cpu(t);
	/* OFFER: a full barrier, which pairs with the one in fjq_still_offering(). */
	atomic_fetch_andnot(FJQ_BELL_THIEF, &t->w.doorbell);
	/* A forcer counts on the bell to bring the next fork here.  See fjq_deque_ask(). */
	if (READ_ONCE(t->forcer))
		fjq_doorbell_set(t, FJQ_BELL_THIEF);
	fjq_race_window();
	fjq_offer(t, t);
	if (fjq_turns_free(pool) > 0 && fjq_pass_turn(pool, FJQ_PICK_FREE_CPU) == FJQ_FOUND_ONE)
		fjq_doorbell_set(t, FJQ_BELL_THIEF);
}

/* The same for a task that is not worth waking an idle thread for, until the tick does. */
void fjq_doorbell_answer_lazily(struct fjq_thread *t)
{
	/* The tick does not know of sleeping joins. */
	fjq_wake_watchers(t);
	if (!(atomic_read(&t->w.doorbell) & FJQ_BELL_THIEF) || t->alone)
		return;
	fjq_activate(t);
	fjq_offer(t, t);
}

/* Tasks have appeared in @t's ring that a thief may just have failed to find. */
void fjq_announce(struct fjq_thread *t)
{
	/* Pairs with the barrier in fjq_still_offering(). */
	fjq_mb();
	if (!fjq_ring_empty(&t->ring))
		fjq_doorbell_answer(t);
}
