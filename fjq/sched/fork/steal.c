// SPDX-License-Identifier: GPL-2.0
/*
 * How a thread with no task finds one: in a deque that is on offer, or among the loose tasks.
 *
 * A thread that sleeps may be waiting for a task that it has forked, so the tasks of sleepers
 * come before all other work.  Looking for those costs a walk, so it is done only while
 * pool->sleeper_has_tasks is set.  That is a hint: whoever looks in vain clears it, and the tick
 * sets it again if it was wrong.
 */

#include <linux/topology.h>
#include <trace/events/fjq.h>

#include "fork.h"

static bool fjq_sleeps(struct fjq_thread *t)
{
	bool asleep;

	rcu_read_lock();
	asleep = !fjq_shift_awake(READ_ONCE(t->shift));
	rcu_read_unlock();
	return asleep;
}

/* Would fjq_steal() find a task? */
bool fjq_tasks_offered(struct fjq_pool *pool, bool by_sleepers)
{
	unsigned int nr_ids = fjq_nr_ids(pool), id;

	if (by_sleepers && !READ_ONCE(pool->sleeper_has_tasks))
		return false;
	fjq_for_each_id(id, pool->offering, nr_ids, 0) {
		struct fjq_thread *t = pool->threads[id];

		if (fjq_still_offering(t, NULL) && (!by_sleepers || fjq_sleeps(t)))
			return true;
	}
	return !list_empty(&pool->loose_trees);
}

static void fjq_run_found(struct fjq_thread *t, struct fjq_thread *victim, struct fjq_task *task)
{
	struct fjq_pool *pool = t->pool;
	u16 stacks = t->chain.stacks;

	/* One fork wakes one thread, so each thief wakes the next. */
	if (fjq_next_id(pool->free, pool->nr_seats, 0) < pool->nr_seats) {
		if (!fjq_tasks_offered(pool, true) || !fjq_wake_remote(pool, FJQ_FOR_SLEEPER)) {
			if (fjq_tasks_offered(pool, false))
				fjq_wake_remote(pool, FJQ_FOR_STEAL);
		}
	}
	/* The victim will wait for a task that it joins, as it would after a hand-off. */
	if (t->kind == FJQ_SPARE && !(task->state & FJQ_TASK_COMPLETER))
		WRITE_ONCE(t->chain.stacks, READ_ONCE(victim->chain.stacks) + 1);
	fjq_run_stolen(t, victim, task);
	WRITE_ONCE(t->chain.stacks, stacks);
}

static bool fjq_steal_from(struct fjq_thread *t, struct fjq_thread *victim)
{
	struct fjq_task *task = NULL;

	if (victim != t) {
		fjq_count(t, FJQ_STAT_STEAL_ATTEMPT);
		if (fjq_ring_empty(&victim->ring) && fjq_deque_has_private(victim))
			fjq_deque_force(t, victim);
		task = fjq_ring_steal(&victim->ring, NULL, NULL);
	}
	if (!task) {
		fjq_still_offering(victim, t);
		return false;
	}
	t->next_victim = victim->id;
	trace_fjq_steal(t->id, victim->id, READ_ONCE(victim->watched.pid), fjq_task_function(task));
	fjq_run_found(t, victim, task);
	return true;
}

/* Try each deque that is on offer; with a @node, only those whose owner last ran there. */
static bool fjq_steal_on(struct fjq_thread *t, int node, bool from_sleepers)
{
	struct fjq_pool *pool = t->pool;
	unsigned int nr_ids = fjq_nr_ids(pool), first = t->next_victim, id;

	/* Sleepers are served in rotation, so that one with many tasks starves no other. */
	if (from_sleepers)
		first = READ_ONCE(pool->next_sleeper) % nr_ids;
	fjq_for_each_id(id, pool->offering, nr_ids, first) {
		struct fjq_thread *victim = pool->threads[id];

		if (from_sleepers ? !fjq_sleeps(victim) :
				    node != NUMA_NO_NODE && READ_ONCE(victim->node) != node)
			continue;
		if (from_sleepers)
			WRITE_ONCE(pool->next_sleeper, id + 1);
		if (fjq_steal_from(t, victim))
			return true;
	}
	return false;
}

static bool fjq_steal_loose(struct fjq_thread *t)
{
	struct fjq_task *task = fjq_loose_take_any(t->pool, false);

	if (task)
		fjq_run_found(t, t, task);
	return task;
}

/* Steal a task, from this NUMA node if possible, and run it.  Returns false if there was none. */
bool fjq_steal(struct fjq_thread *t, bool from_sleepers)
{
	struct fjq_pool *pool = t->pool;

	if (from_sleepers && !READ_ONCE(pool->sleeper_has_tasks))
		return false;
	/* Either kind of task may never run out, so loose ones come first every other time. */
	if (t->watched.stats[FJQ_STAT_STEAL] % 2 && fjq_steal_loose(t))
		return true;
	if (from_sleepers) {
		if (fjq_steal_on(t, NUMA_NO_NODE, true))
			return true;
		WRITE_ONCE(pool->sleeper_has_tasks, false);
	} else if ((nr_online_nodes > 1 && fjq_steal_on(t, numa_node_id(), false)) ||
		   fjq_steal_on(t, NUMA_NO_NODE, false)) {
		return true;
	}
	return fjq_steal_loose(t);
}
