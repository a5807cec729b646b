// SPDX-License-Identifier: GPL-2.0
/*
 * Starting and stopping a pool's kthreads.  For spares, work items do both: a spare is asked
 * for from contexts that cannot sleep, and a thread that ended itself could still be in this
 * module's code when it is unloaded.
 */

#include <linux/kthread.h>
#include <linux/topology.h>

#include "main.h"

static int fjq_kthread_start(struct fjq_thread *t)
{
	struct fjq_pool *pool = t->pool;
	struct task_struct *kthread;

	lockdep_assert_held(&pool->mutex);
	t->own_shift.state = FJQ_IDLE;
	if (t->kind == FJQ_WORKER)
		kthread = kthread_create_on_node(fjq_kthread_main, t, cpu_to_node(t->own_shift.seat->cpu),
						 "fjq-%s/%d", pool->name, t->own_shift.seat->cpu);
	else
		kthread = kthread_create(fjq_kthread_main, t, "fjq-%s/s%u", pool->name,
					 t->id - pool->nr_workers - pool->nr_callers);
	if (IS_ERR(kthread))
		return PTR_ERR(kthread);

	/* Binding is what keeps the kthread core, and taskset, from placing it. */
	kthread_bind(kthread, cpumask_first(pool->place.usable));
	set_user_nice(kthread, pool->place.nice);
	t->kthread.task = kthread;
	fjq_thread_place(t);
	wake_up_process(kthread);
	return 0;
}

static void fjq_kthread_stop(struct fjq_thread *t)
{
	lockdep_assert_held(&t->pool->mutex);
	if (t->kthread.task)
		kthread_stop(t->kthread.task);
	t->kthread.task = NULL;
}

static bool fjq_spare_create(struct fjq_pool *pool)
{
	struct list_head *retired = &pool->spares.retired;
	struct fjq_thread *t = list_first_entry_or_null(retired, struct fjq_thread, pool_node);

	if (t)
		list_del(&t->pool_node);
	else
		t = fjq_thread_add(pool, FJQ_SPARE, NUMA_NO_NODE);
	if (!t)
		return false;
	if (fjq_kthread_start(t)) {
		list_add(&t->pool_node, retired);
		return false;
	}
	fjq_spare_rest(t, true);
	return true;
}

/* Seats may have been refused a spare, because none was idle or because of the cap. */
static void fjq_seats_refill(struct fjq_pool *pool)
{
	unsigned int id;

	fjq_for_each_id(id, pool->free, pool->nr_seats, 0)
		fjq_seat_refill(&pool->seats[id]);
}

static void fjq_spares_grow(struct work_struct *work)
{
	struct fjq_pool *pool = container_of(work, struct fjq_pool, spares.grow);
	bool wanted;

	do {
		/* Under the mutex, a spare that is being retired cannot overlap the new one. */
		mutex_lock(&pool->mutex);
		wanted = fjq_spare_wanted(pool);
		if (wanted && fjq_spare_create(pool))
			fjq_seats_refill(pool);
		else if (wanted)
			fjq_spare_failed(pool);
		mutex_unlock(&pool->mutex);
	} while (wanted);
}

/* The spare that has been idle longest, if its time is up or the cap has been lowered. */
static struct fjq_thread *fjq_spare_take_expired(struct fjq_pool *pool)
{
	unsigned long keep_alive = msecs_to_jiffies(pool->keep_alive_ms);
	struct fjq_spares *spares = &pool->spares;
	unsigned long flags = fjq_pool_lock(pool);
	struct fjq_thread *t = NULL;

	if (!list_empty(&spares->idle)) {
		unsigned long idle_for;

		t = list_last_entry(&spares->idle, struct fjq_thread, pool_node);
		idle_for = jiffies - t->kthread.idle_since;
		if (idle_for >= keep_alive || (spares->nr > spares->max && !spares->elastic)) {
			list_del(&t->pool_node);
			WRITE_ONCE(spares->nr, spares->nr - 1);
		} else {
			queue_delayed_work(fjq_wq, &spares->shrink, keep_alive - idle_for);
			t = NULL;
		}
	}
	fjq_pool_unlock(pool, flags);
	return t;
}

static void fjq_spares_shrink(struct work_struct *work)
{
	struct fjq_pool *pool = container_of(work, struct fjq_pool, spares.shrink.work);
	struct fjq_thread *t;

	mutex_lock(&pool->mutex);
	while ((t = fjq_spare_take_expired(pool))) {
		fjq_kthread_stop(t);
		list_add(&t->pool_node, &pool->spares.retired);
	}
	mutex_unlock(&pool->mutex);
}

/* @max is as in struct fjq_pool_attrs. */
void fjq_spares_init(struct fjq_pool *pool, int max)
{
	struct fjq_spares *spares = &pool->spares;

	spares->max = max == FJQ_NO_SPARES ? 0 : max ?: FJQ_DEFAULT_SPARES;
	spares->elastic = !max;
	spares->refused = jiffies - HZ;
	INIT_LIST_HEAD(&spares->idle);
	INIT_LIST_HEAD(&spares->retired);
	init_waitqueue_head(&spares->wait);
	INIT_WORK(&spares->grow, fjq_spares_grow);
	INIT_DELAYED_WORK(&spares->shrink, fjq_spares_shrink);
}

/* Spares beyond a lower cap finish what they are doing first. */
void fjq_spares_set_max(struct fjq_pool *pool, unsigned int max)
{
	unsigned long flags = fjq_pool_lock(pool);

	WRITE_ONCE(pool->spares.max, max);
	WRITE_ONCE(pool->spares.elastic, false);
	fjq_pool_unlock(pool, flags);
	mod_delayed_work(fjq_wq, &pool->spares.shrink, 0);
	fjq_seats_refill(pool);
}

/* Start the workers.  Even after a failure, fjq_kthreads_stop() must follow. */
int fjq_kthreads_start(struct fjq_pool *pool)
{
	int err = 0;

	mutex_lock(&pool->mutex);
	for (unsigned int id = 0; id < pool->nr_workers && !err; id++)
		err = fjq_kthread_start(pool->threads[id]);
	mutex_unlock(&pool->mutex);
	return err;
}

/* The pool has no jobs or callers left, but a spare may still be on its way. */
void fjq_kthreads_stop(struct fjq_pool *pool)
{
	fjq_spares_set_max(pool, 0);
	flush_work(&pool->spares.grow);
	mutex_lock(&pool->mutex);
	for (unsigned int id = 0; id < pool->nr_ids; id++)
		fjq_kthread_stop(pool->threads[id]);
	mutex_unlock(&pool->mutex);
	cancel_delayed_work_sync(&pool->spares.shrink);
}
