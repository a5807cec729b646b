// SPDX-License-Identifier: GPL-2.0
/* How a thread with no task finds one.  Each function returns false if there was none. */

#include <linux/topology.h>
#include <trace/events/fjq.h>

#include "../base/ids.h"
#include "../base/loose.h"
#include "../base/queue.h"
#include "../base/wake.h"
#include "../tasks/completer.h"
#include "../tasks/run.h"
#include "find.h"

/* Start the job that is next in the queue. */
bool fjq_run_next_job(struct fjq_thread *t, bool only_awaited)
{
	struct fjq_job *job = fjq_queue_take_next(t->pool, only_awaited);

	if (!job)
		return false;
	if (fjq_job_queued(t->pool))
		fjq_rescan(t->pool, FJQ_PICK_REMOTE);
	if (job->root->fn)
		fjq_run_job(t, job);
	else
		fjq_completer_start_job(t, job);
	return true;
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
	fjq_rescan(t->pool, FJQ_PICK_FREE_CPU);
	trace_fjq_steal(t->id, victim->id, READ_ONCE(victim->pid), fjq_task_function(task));
	fjq_run_stolen(t, victim, task);
	return true;
}

/* Try each deque that is on offer; with a @node, only those whose owner last ran there. */
static bool fjq_steal_on(struct fjq_thread *t, int node)
{
	struct fjq_pool *pool = t->pool;
	unsigned int nr_ids = fjq_nr_ids(pool), first = t->next_victim;
	unsigned long id;

	fjq_for_each_id_wrap(id, pool->offering, nr_ids, first) {
		struct fjq_thread *victim = pool->threads[id];

		if ((node == NUMA_NO_NODE || READ_ONCE(victim->node) == node) &&
		    fjq_steal_from(t, victim))
			return true;
	}
	return false;
}

static bool fjq_run_loose(struct fjq_thread *t)
{
	struct fjq_task *task = fjq_loose_take_any(t->pool, false);

	if (!task)
		return false;
	fjq_rescan(t->pool, FJQ_PICK_FREE_CPU);
	fjq_run_stolen(t, t, task);
	return true;
}

/* Steal a task, from this NUMA node if possible, and run it. */
bool fjq_run_next_task(struct fjq_thread *t)
{
	return (nr_online_nodes > 1 && fjq_steal_on(t, numa_node_id())) ||
	       fjq_steal_on(t, NUMA_NO_NODE) || fjq_run_loose(t);
}
