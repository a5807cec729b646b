// SPDX-License-Identifier: GPL-2.0
/* What a free worker does: look for work, spin a little, sleep. */

#include <linux/kthread.h>
#include <linux/topology.h>
#include <trace/events/fjq.h>

#include "completer.h"
#include "deque.h"
#include "idle.h"
#include "ids.h"
#include "job.h"
#include "task.h"
#include "wake.h"
#include "worker.h"

static bool fjq_steal_from(struct fjq_worker *w, struct fjq_worker *victim)
{
	struct fjq_task *task;

	if (victim == w)
		return false;
	task = fjq_deque_steal(&victim->deque, NULL, NULL);
	if (!task)
		return false;

	w->next_victim = victim->id;
	if (!fjq_deque_empty(&victim->deque))
		fjq_wake_one(w->pool, true);
	trace_fjq_steal(w, victim, fjq_task_function(task));
	fjq_run_stolen(w, victim, task);
	return true;
}

static bool fjq_steal_near(struct fjq_worker *w, const struct cpumask *cpus, int self)
{
	int cpu;

	fjq_for_each_id_wrap(cpu, cpumask_bits(cpus), nr_cpu_ids, self) {
		struct fjq_thread *t = READ_ONCE(w->pool->on_cpu[cpu]);

		if (t && test_bit(t->w.id, w->pool->active) && fjq_steal_from(w, &t->w))
			return true;
	}
	return false;
}

/* Run one job or stolen task.  Jobs come first, so that none starves. */
bool fjq_find_work(struct fjq_worker *w)
{
	struct fjq_pool *pool = w->pool;
	unsigned int nr_ids = fjq_nr_ids(pool), first = w->next_victim;
	int cpu = raw_smp_processor_id();
	unsigned long id;

	if (fjq_job_run_next(w))
		return true;
	if (fjq_steal_near(w, topology_sibling_cpumask(cpu), cpu))
		return true;
	if (nr_node_ids > 1 && fjq_steal_near(w, cpumask_of_node(cpu_to_node(cpu)), cpu))
		return true;
	fjq_for_each_id_wrap(id, pool->active, nr_ids, first) {
		if (fjq_steal_from(w, pool->workers[id]))
			return true;
	}
	return false;
}

static void fjq_worker_sleep(struct fjq_worker *w)
{
	struct fjq_pool *pool = w->pool;

	/* Step A of wake.c; fjq_listen() has the barrier. */
	set_bit(w->id, pool->idle);
	if (!fjq_listen(pool)) {
		fjq_count(w, FJQ_STAT_IDLE_SLEEP);
		trace_fjq_sleep(w);
		rcuwait_wait_event(&w->wait, !test_bit(w->id, pool->idle) || kthread_should_stop() ||
				   READ_ONCE(fjq_thread_of(w)->dormant), TASK_IDLE);
	}
	clear_bit(w->id, pool->idle);
}

/* Sit out while its CPU is offline, so that the others are not crowded. */
static void fjq_worker_hibernate(struct fjq_thread *t)
{
	/* It may have been woken for a task. */
	fjq_rescan(t->w.pool);
	rcuwait_wait_event(&t->w.wait, !READ_ONCE(t->dormant) || kthread_should_stop(), TASK_IDLE);
}

static void fjq_worker_work(struct fjq_thread *t)
{
	u64 deadline = 0;

	fjq_worker_activate(&t->w);
	while (!READ_ONCE(t->dormant)) {
		if (fjq_find_work(&t->w)) {
			fjq_relax(&t->w);
			deadline = 0;
		} else if (!fjq_spin(&deadline)) {
			break;
		}
	}
	fjq_worker_deactivate(&t->w);
}

int fjq_worker_main(void *arg)
{
	struct fjq_thread *t = arg;

	fjq_worker_attach(&t->w);
	while (!kthread_should_stop()) {
		fjq_worker_work(t);
		if (READ_ONCE(t->dormant))
			fjq_worker_hibernate(t);
		else
			fjq_worker_sleep(&t->w);
		fjq_relax(&t->w);
	}
	fjq_worker_detach(&t->w);
	return 0;
}
