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
#include "threads.h"

static enum cpuhp_state fjq_hotplug_state;

/*
 * Runs on fjq_place_wq.  On 7.3, HK_TYPE_DOMAIN leaves out the CPUs that a cpuset partition has
 * isolated since boot, but on 6.12 no export tells of those.  Both kernels keep unbound work off
 * them, so this kworker's own affinity does.
 */
static void fjq_find_isolated(struct work_struct *unused)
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

static DECLARE_WORK(fjq_isolated_work, fjq_find_isolated);

/* Those of @from that are not isolated, or else all of @from. */
static void fjq_housekeeping(struct cpumask *cpus, const struct cpumask *from)
{
	/* A CPU that is changing may go either way: the next placing corrects it. */
	if (!data_race(cpumask_andnot(cpus, from, &fjq_isolated)))
		cpumask_copy(cpus, from);
}

/* The CPU of seat @id. */
int fjq_home_cpu(const struct fjq_pool *pool, unsigned int id)
{
	const struct fjq_placement *place = &pool->place;

	return cpumask_nth((place->first_home + id) % cpumask_weight(place->cpus), place->cpus);
}

/* Let a worker run on any of the pool's CPUs, or send it back to its seat's. */
void fjq_let_roam(struct fjq_thread *t, bool roam)
{
	if (t->kind != FJQ_WORKER || READ_ONCE(t->kthread.roaming) == roam)
		return;
	WRITE_ONCE(t->kthread.roaming, roam);
	queue_work(fjq_place_wq, &t->pool->place.work);
}

/*
 * To move a thread that has disabled migration is to wait for it, with the pool's mutex held and
 * every pool's placing queued behind.  Its pool is busy, so the tick will try again.
 */
static void fjq_thread_confine(struct task_struct *task, const struct cpumask *cpus)
{
	/* If this races with a CPU's going and fails, the hotplug callback is next. */
	if (!data_race(cpumask_equal(&task->cpus_mask, cpus)) && !fjq_migration_disabled(task))
		set_cpus_allowed_ptr(task, cpus);
}

/* Has a tick asked for @t's kthread to be moved?  After a hand-off, it has another's shift. */
static bool fjq_take_stranded(struct fjq_thread *t)
{
	struct fjq_shift *shift;
	bool stranded;

	rcu_read_lock();
	shift = READ_ONCE(t->shift);
	stranded = READ_ONCE(shift->stranded) && fjq_shift_task(shift) == t->kthread.task;
	if (stranded)
		WRITE_ONCE(shift->stranded, false);
	rcu_read_unlock();
	return stranded;
}

void fjq_thread_place(struct fjq_thread *t)
{
	struct fjq_placement *place = &t->pool->place;
	struct task_struct *task = t->kthread.task;
	const struct cpumask *cpus = place->usable;

	lockdep_assert_held(&t->pool->mutex);
	/* Forbidding a CPU is the only way for a module to have a thread moved off it now. */
	if (fjq_take_stranded(t) && !fjq_task_on_cpu(task) &&
	    cpumask_andnot(place->elsewhere, cpus, cpumask_of(task_cpu(task))))
		fjq_thread_confine(task, place->elsewhere);
	if (t->kind == FJQ_WORKER && !READ_ONCE(t->kthread.roaming) &&
	    cpumask_test_cpu(t->own_shift.seat->cpu, place->online))
		cpus = cpumask_of(t->own_shift.seat->cpu);
	fjq_thread_confine(task, cpus);
}

/*
 * Unless it was asked for a number of workers, a pool has one open seat on each of its CPUs that
 * is online.  If none is, seat 0 stays open, and its worker runs elsewhere.
 */
static void fjq_place_seats(struct fjq_pool *pool)
{
	struct fjq_placement *place = &pool->place;
	unsigned int nr_cpus = cpumask_weight(place->cpus), nr_open = 0, id;
	bool none_online = !cpumask_intersects(place->cpus, place->online);
	int cpu = fjq_home_cpu(pool, 0);

	for (id = 0; id < pool->nr_seats; id++) {
		struct fjq_seat *seat = &pool->seats[id];
		bool open = !place->worker_per_cpu || (none_online && !id) ||
			    (id < nr_cpus && cpumask_test_cpu(cpu, place->online));

		WRITE_ONCE(seat->cpu, cpu);
		if (open != seat->open)
			fjq_seat_open(seat, open);
		if (open && id < nr_cpus)
			WRITE_ONCE(pool->seat_of[cpu], seat);
		nr_open += open;
		cpu = cpumask_next(cpu, place->cpus);
		if (cpu >= nr_cpu_ids)
			cpu = cpumask_first(place->cpus);
	}
	WRITE_ONCE(pool->nr_open, nr_open);

	/* The CPUs that have no seat of their own are dealt out among the open ones. */
	for_each_possible_cpu(cpu) {
		if (pool->seat_of[cpu]->open && pool->seat_of[cpu]->cpu == cpu)
			continue;
		do
			id = (id + 1) % pool->nr_seats;
		while (!pool->seats[id].open);
		WRITE_ONCE(pool->seat_of[cpu], &pool->seats[id]);
	}
}

/* Settle where every thread belongs.  It changes nothing if nothing has changed. */
static void fjq_pool_place(struct fjq_pool *pool)
{
	struct fjq_placement *place = &pool->place;

	lockdep_assert_held(&pool->mutex);
	if (place->default_cpus)
		fjq_housekeeping(place->cpus, cpu_present_mask);
	if (!cpumask_and(place->usable, place->cpus, place->online))
		fjq_housekeeping(place->usable, place->online);
	WRITE_ONCE(place->nr_usable, cpumask_weight(place->usable));
	fjq_place_seats(pool);
	for (unsigned int id = 0; id < pool->nr_ids; id++) {
		if (pool->threads[id]->kthread.task)
			fjq_thread_place(pool->threads[id]);
	}
}

static void fjq_place_work(struct work_struct *work)
{
	struct fjq_pool *pool = container_of(work, struct fjq_pool, place.work);

	fjq_find_isolated(NULL);
	mutex_lock(&pool->mutex);
	fjq_pool_place(pool);
	mutex_unlock(&pool->mutex);
}

/*
 * Choose @pool's CPUs, and its numbers of workers and seats.  @cpus and @nr_workers may be zero.
 * Even after a failure, fjq_place_free() must follow.
 */
int fjq_place_init(struct fjq_pool *pool, const struct cpumask *cpus, unsigned int nr_workers)
{
	struct fjq_placement *place = &pool->place;
	static atomic_t next_home;

	if (!zalloc_cpumask_var(&place->cpus, GFP_KERNEL) ||
	    !zalloc_cpumask_var(&place->online, GFP_KERNEL) ||
	    !zalloc_cpumask_var(&place->usable, GFP_KERNEL) ||
	    !zalloc_cpumask_var(&place->elsewhere, GFP_KERNEL))
		return -ENOMEM;
	INIT_WORK(&place->work, fjq_place_work);
	place->last = jiffies;
	place->default_cpus = !cpus;
	if (cpus) {
		cpumask_and(place->cpus, cpus, cpu_present_mask);
	} else {
		queue_work(fjq_place_wq, &fjq_isolated_work);
		flush_work(&fjq_isolated_work);
		fjq_housekeeping(place->cpus, cpu_present_mask);
	}
	place->worker_per_cpu = !nr_workers;
	pool->nr_workers = nr_workers ?: cpumask_weight(place->cpus);
	/* The seats beyond the workers' are for CPUs that the pool may gain, and use spares. */
	pool->nr_seats = nr_workers ?: num_possible_cpus();
	/* Small pools take the CPUs in rotation, so that they do not all crowd the first. */
	if (pool->nr_workers < cpumask_weight(place->cpus))
		place->first_home = atomic_fetch_add(pool->nr_workers, &next_home) & INT_MAX;
	return 0;
}

void fjq_place_free(struct fjq_pool *pool)
{
	free_cpumask_var(pool->place.cpus);
	free_cpumask_var(pool->place.online);
	free_cpumask_var(pool->place.usable);
	free_cpumask_var(pool->place.elsewhere);
}

int fjq_pool_set_cpus(struct fjq_pool *pool, const struct cpumask *cpus)
{
	if (!cpumask_intersects(cpus, cpu_present_mask))
		return -EINVAL;

	mutex_lock(&pool->mutex);
	/* The last of them may just have been removed. */
	pool->place.default_cpus = !cpumask_and(pool->place.cpus, cpus, cpu_present_mask);
	fjq_pool_place(pool);
	mutex_unlock(&pool->mutex);
	return 0;
}

void fjq_pool_set_nice(struct fjq_pool *pool, int nice)
{
	mutex_lock(&pool->mutex);
	WRITE_ONCE(pool->place.nice, nice);
	for (unsigned int id = 0; id < pool->nr_ids; id++) {
		if (pool->threads[id]->kthread.task)
			set_user_nice(pool->threads[id]->kthread.task, nice);
	}
	mutex_unlock(&pool->mutex);
}

static void fjq_cpu_changed(unsigned int cpu, struct hlist_node *node, bool online)
{
	struct fjq_pool *pool = hlist_entry(node, struct fjq_pool, place.hotplug_node);

	mutex_lock(&pool->mutex);
	assign_bit(cpu, cpumask_bits(pool->place.online), online);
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

	/* A callback may come at once, and must find some CPU online. */
	cpumask_copy(pool->place.online, cpu_online_mask);
	err = cpuhp_state_add_instance_nocalls(fjq_hotplug_state, &pool->place.hotplug_node);
	if (err)
		return err;
	cpus_read_lock();
	mutex_lock(&pool->mutex);
	cpumask_copy(pool->place.online, cpu_online_mask);
	fjq_pool_place(pool);
	mutex_unlock(&pool->mutex);
	cpus_read_unlock();
	return 0;
}

void fjq_place_stop(struct fjq_pool *pool)
{
	cpuhp_state_remove_instance_nocalls(fjq_hotplug_state, &pool->place.hotplug_node);
	cancel_work_sync(&pool->place.work);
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

/**
 * fjq_may_offload() - may the current thread's work be moved to a pool's threads?
 * @pool: NULL for the common pool
 *
 * A pool's threads are bound by nobody's CPU limits.  So kernel code that works in a user's own
 * thread asks this first, and if the answer is no, does the work there as it did before.
 *
 * Context: Any but an interrupt.
 * Return: False if the thread has a CPU quota, a lower priority than the pool's or a real-time
 * one, or may not use all of the pool's CPUs.  False too if the pool has only one.
 */
bool fjq_may_offload(struct fjq_pool *pool)
{
	pool = fjq_pool_or_common(pool);
	return READ_ONCE(pool->place.nr_usable) > 1 &&
	       (current->policy == SCHED_NORMAL || current->policy == SCHED_BATCH) &&
	       task_nice(current) <= READ_ONCE(pool->place.nice) &&
	       /* Either mask may be changing, and then either answer is right. */
	       data_race(cpumask_subset(pool->place.usable, current->cpus_ptr)) &&
	       !task_has_cpu_quota(current);
}
EXPORT_SYMBOL_GPL(fjq_may_offload);
