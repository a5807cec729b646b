// SPDX-License-Identifier: GPL-2.0
/*
 * A pool's threads, and where they run as CPUs come and go.
 *
 * Workers are never parked: kthread_park() would wait for a task that may itself
 * be waiting in cpus_read_lock().  A worker moves off a dying CPU with whatever
 * it is running, and back when the CPU returns.  Nothing else in the scheduler
 * relies on where a thread runs.
 */

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/kthread.h>
#include <linux/sched/isolation.h>

#include "affinity.h"

static enum cpuhp_state fjq_hotplug_state;

/* The CPUs that neither isolcpus= nor nohz_full= sets aside. */
void fjq_default_cpus(struct cpumask *cpus)
{
	rcu_read_lock();
	cpumask_and(cpus, cpu_present_mask, housekeeping_cpumask(HK_TYPE_DOMAIN));
	if (cpumask_intersects(cpus, housekeeping_cpumask(HK_TYPE_WQ)))
		cpumask_and(cpus, cpus, housekeeping_cpumask(HK_TYPE_WQ));
	rcu_read_unlock();
}

int fjq_home_cpu(const struct fjq_pool *pool, unsigned int id)
{
	return cpumask_nth(id % cpumask_weight(pool->cpus), pool->cpus);
}

static bool fjq_is_spare(const struct fjq_thread *t)
{
	return t->w.id >= t->w.pool->first_spare;
}

static void fjq_thread_place(struct fjq_thread *t)
{
	struct fjq_pool *pool = t->w.pool;
	bool at_home = !fjq_is_spare(t) && t->at_home;

	/* If this races with a CPU's going and fails, the hotplug callback is next. */
	set_cpus_allowed_ptr(t->kthread, at_home ? cpumask_of(t->cpu) : pool->usable_cpus);
}

int fjq_thread_start(struct fjq_thread *t, int (*fn)(void *arg))
{
	struct fjq_pool *pool = t->w.pool;
	struct task_struct *kthread;

	lockdep_assert_held(&pool->mutex);
	if (fjq_is_spare(t))
		kthread = kthread_create(fn, t, "fjq-%s/s%u", pool->name,
					 t->w.id - pool->first_spare);
	else
		kthread = kthread_create_on_node(fn, t, cpu_to_node(t->cpu), "fjq-%s/%d",
						 pool->name, t->cpu);
	if (IS_ERR(kthread))
		return PTR_ERR(kthread);

	/* Binding is what keeps the kthread core, and taskset, from placing it. */
	kthread_bind(kthread, cpumask_first(pool->usable_cpus));
	set_user_nice(kthread, pool->attrs.nice);
	t->kthread = kthread;
	fjq_thread_place(t);
	wake_up_process(kthread);
	return 0;
}

void fjq_thread_stop(struct fjq_thread *t)
{
	lockdep_assert_held(&t->w.pool->mutex);
	if (t->kthread)
		kthread_stop(t->kthread);
	t->kthread = NULL;
}

static void fjq_find_usable_cpus(struct fjq_pool *pool, int dying_cpu)
{
	struct cpumask *usable = pool->usable_cpus;

	cpumask_and(usable, pool->cpus, cpu_online_mask);
	if (dying_cpu >= 0)
		cpumask_clear_cpu(dying_cpu, usable);
	if (cpumask_empty(usable))
		fjq_default_cpus(usable);
}

/* Settle where every thread belongs.  @dying_cpu is about to go, or is -1. */
static void fjq_pool_place(struct fjq_pool *pool, int dying_cpu)
{
	bool any_at_home = false;
	int cpu;

	lockdep_assert_held(&pool->mutex);
	fjq_find_usable_cpus(pool, dying_cpu);
	for_each_possible_cpu(cpu)
		WRITE_ONCE(pool->on_cpu[cpu], NULL);

	for (unsigned int id = pool->nr_workers; id--;) {
		struct fjq_thread *t = fjq_thread_of(pool->workers[id]);

		t->cpu = fjq_home_cpu(pool, id);
		WRITE_ONCE(pool->on_cpu[t->cpu], t);
		t->at_home = cpu_online(t->cpu) && t->cpu != dying_cpu;
		any_at_home |= t->at_home;
	}

	for (unsigned int id = 0; id < pool->nr_ids; id++) {
		struct fjq_thread *t = fjq_thread_of(pool->workers[id]);

		/* Unless it was asked for a number, a pool has one worker awake on a CPU. */
		if (id < pool->nr_workers && !pool->attrs.nr_workers) {
			bool needed = any_at_home ? t->at_home && pool->on_cpu[t->cpu] == t : !id;

			WRITE_ONCE(t->dormant, !needed);
			rcuwait_wake_up(&t->w.wait);
		}
		if (t->kthread)
			fjq_thread_place(t);
	}
}

static void fjq_pool_replace(struct hlist_node *node, int dying_cpu)
{
	struct fjq_pool *pool = hlist_entry(node, struct fjq_pool, hotplug_node);

	mutex_lock(&pool->mutex);
	fjq_pool_place(pool, dying_cpu);
	mutex_unlock(&pool->mutex);
}

static int fjq_cpu_online(unsigned int cpu, struct hlist_node *node)
{
	fjq_pool_replace(node, -1);
	return 0;
}

static int fjq_cpu_offline(unsigned int cpu, struct hlist_node *node)
{
	fjq_pool_replace(node, cpu);
	return 0;
}

int fjq_pool_set_cpus(struct fjq_pool *pool, const struct cpumask *cpus)
{
	if (!cpumask_intersects(cpus, cpu_present_mask))
		return -EINVAL;

	cpus_read_lock();
	mutex_lock(&pool->mutex);
	cpumask_and(pool->cpus, cpus, cpu_present_mask);
	fjq_pool_place(pool, -1);
	mutex_unlock(&pool->mutex);
	cpus_read_unlock();
	return 0;
}

void fjq_pool_set_nice(struct fjq_pool *pool, int nice)
{
	mutex_lock(&pool->mutex);
	WRITE_ONCE(pool->attrs.nice, nice);
	for (unsigned int id = 0; id < pool->nr_ids; id++) {
		struct fjq_thread *t = fjq_thread_of(pool->workers[id]);

		if (t->kthread)
			set_user_nice(t->kthread, nice);
	}
	mutex_unlock(&pool->mutex);
}

int fjq_hotplug_add(struct fjq_pool *pool)
{
	int err = cpuhp_state_add_instance_nocalls(fjq_hotplug_state, &pool->hotplug_node);

	if (err)
		return err;
	cpus_read_lock();
	fjq_pool_replace(&pool->hotplug_node, -1);
	cpus_read_unlock();
	return 0;
}

void fjq_hotplug_remove(struct fjq_pool *pool)
{
	cpuhp_state_remove_instance_nocalls(fjq_hotplug_state, &pool->hotplug_node);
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
