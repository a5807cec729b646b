// SPDX-License-Identifier: GPL-2.0
/*
 * Where a pool's kthreads run, as CPUs come, go and are isolated.
 *
 * Workers are never parked: kthread_park() would wait for a task that may itself
 * be waiting in cpus_read_lock().  A worker moves off a dying CPU with whatever
 * it is running, and back when the CPU returns.  Nothing else in the scheduler
 * relies on where a thread runs.
 */

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/sched/isolation.h>

#include "../../compat.h"
#include "../base/wake.h"
#include "place.h"

static enum cpuhp_state fjq_hotplug_state;

/*
 * Runs on fjq_place_wq.  No export says which CPUs a cpuset partition has isolated since
 * boot.  But the kernel keeps unbound work off them, so this kworker's own affinity does.
 */
static void fjq_find_isolated(void)
{
	int cpu;

	rcu_read_lock();
	for_each_possible_cpu(cpu) {
		bool usable = housekeeping_cpu(cpu, HK_TYPE_DOMAIN) &&
			      housekeeping_cpu(cpu, HK_TYPE_WQ) &&
			      (!cpu_active(cpu) || cpumask_test_cpu(cpu, current->cpus_ptr));

		if (usable == cpumask_test_cpu(cpu, &fjq_isolated))
			change_bit(cpu, cpumask_bits(&fjq_isolated));
	}
	rcu_read_unlock();
}

struct fjq_look {
	struct work_struct work;
	struct completion done;
};

static void fjq_look_work(struct work_struct *work)
{
	fjq_find_isolated();
	complete(&container_of(work, struct fjq_look, work)->done);
}

/* Not by flush_work(), which warns if the caller is a work item that serves reclaim. */
static void fjq_find_isolated_now(void)
{
	struct fjq_look look;

	init_completion(&look.done);
	INIT_WORK_ONSTACK(&look.work, fjq_look_work);
	queue_work(fjq_place_wq, &look.work);
	wait_for_completion(&look.done);
	destroy_work_on_stack(&look.work);
}

/* Those of @from that are not isolated, or else all of @from. */
static void fjq_housekeeping(struct cpumask *cpus, const struct cpumask *from)
{
	/* A CPU that is changing may go either way: the next placing corrects it. */
	if (!data_race(cpumask_andnot(cpus, from, &fjq_isolated)))
		cpumask_copy(cpus, from);
}

int fjq_home_cpu(const struct fjq_pool *pool, unsigned int id)
{
	return cpumask_nth((pool->first_home + id) % cpumask_weight(pool->cpus), pool->cpus);
}

static bool fjq_has_home(const struct fjq_thread *t)
{
	return t->kind == FJQ_WORKER && cpumask_test_cpu(t->cpu, t->pool->online);
}

void fjq_thread_place(struct fjq_thread *t)
{
	const struct cpumask *cpus = t->pool->usable;

	lockdep_assert_held(&t->pool->mutex);
	if (fjq_has_home(t) && !READ_ONCE(t->roaming))
		cpus = cpumask_of(t->cpu);
	/* If this races with a CPU's going and fails, the hotplug callback is next. */
	if (!data_race(cpumask_equal(&t->kthread->cpus_mask, cpus)))
		set_cpus_allowed_ptr(t->kthread, cpus);
}

/* Forbidding a CPU is the only way for a module to have a thread moved off it now. */
static void fjq_thread_rescue(struct fjq_thread *t)
{
	struct fjq_pool *pool = t->pool;

	lockdep_assert_held(&pool->mutex);
	WRITE_ONCE(t->stranded, false);
	if (fjq_task_on_cpu(t->kthread) ||
	    !cpumask_andnot(pool->elsewhere, pool->usable, cpumask_of(task_cpu(t->kthread))))
		return;
	set_cpus_allowed_ptr(t->kthread, pool->elsewhere);
}

static void fjq_assign_homes(struct fjq_pool *pool)
{
	int cpu = fjq_home_cpu(pool, 0);
	unsigned int nr_cpus = cpumask_weight(pool->cpus);

	for (unsigned int id = 0; id < pool->nr_workers; id++) {
		WRITE_ONCE(pool->threads[id]->cpu, cpu);
		if (id < nr_cpus)
			WRITE_ONCE(pool->on_cpu[cpu], pool->threads[id]);
		cpu = cpumask_next(cpu, pool->cpus);
		if (cpu >= nr_cpu_ids)
			cpu = cpumask_first(pool->cpus);
	}
	for_each_possible_cpu(cpu) {
		if (pool->on_cpu[cpu] && pool->on_cpu[cpu]->cpu != cpu)
			WRITE_ONCE(pool->on_cpu[cpu], NULL);
	}
}

/*
 * Unless it was asked for a number of workers, a pool has a turn for each of its CPUs that
 * is online, and one worker awake on each.  If it has gained CPUs, spares use their turns.
 */
static void fjq_count_turns(struct fjq_pool *pool, bool any_online)
{
	if (!pool->worker_per_cpu) {
		WRITE_ONCE(pool->turns.nr, pool->nr_workers);
		return;
	}
	WRITE_ONCE(pool->turns.nr, any_online ? pool->nr_usable : 1);
	for (unsigned int id = 0; id < pool->nr_workers; id++) {
		struct fjq_thread *t = pool->threads[id];
		bool needed = fjq_has_home(t) && pool->on_cpu[t->cpu] == t;

		/* A pool without spares must keep some worker. */
		if (!id && !any_online)
			needed = true;
		if (t->dormant == needed) {
			WRITE_ONCE(t->dormant, !needed);
			rcuwait_wake_up(&t->wait);
		}
	}
}

/* Settle where every thread belongs.  It does nothing if nothing has changed. */
static void fjq_pool_place(struct fjq_pool *pool)
{
	bool any_at_home = false;

	lockdep_assert_held(&pool->mutex);
	if (pool->default_cpus)
		fjq_housekeeping(pool->cpus, cpu_present_mask);
	if (!cpumask_and(pool->usable, pool->cpus, pool->online))
		fjq_housekeeping(pool->usable, pool->online);
	WRITE_ONCE(pool->nr_usable, cpumask_weight(pool->usable));
	fjq_assign_homes(pool);
	for (unsigned int id = 0; id < pool->nr_workers; id++)
		any_at_home |= fjq_has_home(pool->threads[id]);
	fjq_count_turns(pool, any_at_home);

	for (unsigned int id = 0; id < pool->nr_ids; id++) {
		struct fjq_thread *t = pool->threads[id];

		if (t->kthread && READ_ONCE(t->stranded))
			fjq_thread_rescue(t);
		if (t->kthread)
			fjq_thread_place(t);
	}
}

static void fjq_place_work(struct work_struct *work)
{
	struct fjq_pool *pool = container_of(work, struct fjq_pool, place);

	fjq_find_isolated();
	mutex_lock(&pool->mutex);
	fjq_pool_place(pool);
	mutex_unlock(&pool->mutex);
}

/* Choose @pool's CPUs and its number of workers.  @cpus and @nr_workers may be zero. */
void fjq_place_init(struct fjq_pool *pool, const struct cpumask *cpus, unsigned int nr_workers)
{
	static atomic_t next_home;

	INIT_WORK(&pool->place, fjq_place_work);
	pool->default_cpus = !cpus;
	if (cpus) {
		cpumask_and(pool->cpus, cpus, cpu_present_mask);
	} else {
		fjq_find_isolated_now();
		fjq_housekeeping(pool->cpus, cpu_present_mask);
	}
	pool->worker_per_cpu = !nr_workers;
	pool->nr_workers = nr_workers ?: cpumask_weight(pool->cpus);
	/* Small pools take the CPUs in rotation, so that they do not all crowd the first. */
	if (pool->nr_workers < cpumask_weight(pool->cpus))
		pool->first_home = atomic_fetch_add(pool->nr_workers, &next_home) & INT_MAX;
}

int fjq_pool_set_cpus(struct fjq_pool *pool, const struct cpumask *cpus)
{
	if (!cpumask_intersects(cpus, cpu_present_mask))
		return -EINVAL;

	mutex_lock(&pool->mutex);
	/* The last of them may just have been removed. */
	pool->default_cpus = !cpumask_and(pool->cpus, cpus, cpu_present_mask);
	fjq_pool_place(pool);
	mutex_unlock(&pool->mutex);
	return 0;
}

void fjq_pool_set_nice(struct fjq_pool *pool, int nice)
{
	mutex_lock(&pool->mutex);
	WRITE_ONCE(pool->nice, nice);
	for (unsigned int id = 0; id < pool->nr_ids; id++) {
		if (pool->threads[id]->kthread)
			set_user_nice(pool->threads[id]->kthread, nice);
	}
	mutex_unlock(&pool->mutex);
}

static void fjq_cpu_changed(unsigned int cpu, struct hlist_node *node, bool online)
{
	struct fjq_pool *pool = hlist_entry(node, struct fjq_pool, hotplug_node);

	mutex_lock(&pool->mutex);
	assign_bit(cpu, cpumask_bits(pool->online), online);
	fjq_pool_place(pool);
	mutex_unlock(&pool->mutex);
}

static int fjq_cpu_online(unsigned int cpu, struct hlist_node *node)
{
	fjq_cpu_changed(cpu, node, true);
	return 0;
}

static int fjq_cpu_offline(unsigned int cpu, struct hlist_node *node)
{
	fjq_cpu_changed(cpu, node, false);
	return 0;
}

/* Place @pool's threads, which have no kthreads yet, and follow CPU hotplug from now on. */
int fjq_place_start(struct fjq_pool *pool)
{
	int err;

	/* A callback may come at once.  With no kthread to place, what it decides does no harm. */
	err = cpuhp_state_add_instance_nocalls(fjq_hotplug_state, &pool->hotplug_node);
	if (err)
		return err;
	cpus_read_lock();
	mutex_lock(&pool->mutex);
	cpumask_copy(pool->online, cpu_online_mask);
	fjq_pool_place(pool);
	mutex_unlock(&pool->mutex);
	cpus_read_unlock();
	return 0;
}

void fjq_place_stop(struct fjq_pool *pool)
{
	cpuhp_state_remove_instance_nocalls(fjq_hotplug_state, &pool->hotplug_node);
	cancel_work_sync(&pool->place);
}

int fjq_hotplug_init(void)
{
	int state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "fjq:online", fjq_cpu_online,
					    fjq_cpu_offline);

	if (state < 0)
		return state;
	fjq_hotplug_state = state;
	return 0;
}

void fjq_hotplug_exit(void)
{
	cpuhp_remove_multi_state(fjq_hotplug_state);
}
