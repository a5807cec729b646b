// SPDX-License-Identifier: GPL-2.0
/*
 * Starting and stopping a pool's kthreads.  For spares, work items do both: a spare is asked
 * for from contexts that cannot sleep, and a thread that ended itself could still be in this
 * module's code when it is unloaded.
 */

#include <linux/kthread.h>
#include <linux/topology.h>

#include "../base/wake.h"
#include "create.h"
#include "main.h"
#include "place.h"

static int fjq_kthread_start(struct fjq_thread *t)
{
	struct fjq_kthread *k = container_of(t, struct fjq_kthread, t);
	struct fjq_pool *pool = t->pool;
	struct task_struct *kthread;

	lockdep_assert_held(&pool->mutex);
	if (t->kind == FJQ_WORKER) {
		k->main = fjq_worker_main;
		kthread = kthread_create_on_node(fjq_kthread_main, k, cpu_to_node(t->cpu),
						 "fjq-%s/%d", pool->name, t->cpu);
	} else if (t->kind == FJQ_SPARE) {
		k->main = fjq_spare_main;
		kthread = kthread_create(fjq_kthread_main, k, "fjq-%s/s%u", pool->name,
					 t->id - pool->first_spare);
	} else {
		k->main = fjq_rescuer_main;
		kthread = kthread_create(fjq_kthread_main, k, "fjq-%s/r", pool->name);
	}
	if (IS_ERR(kthread))
		return PTR_ERR(kthread);

	/* Binding is what keeps the kthread core, and taskset, from placing it. */
	kthread_bind(kthread, cpumask_first(pool->usable));
	set_user_nice(kthread, pool->nice);
	t->kthread = kthread;
	fjq_thread_place(t);
	wake_up_process(kthread);
	return 0;
}

static void fjq_kthread_stop(struct fjq_thread *t)
{
	lockdep_assert_held(&t->pool->mutex);
	if (t->kthread)
		kthread_stop(t->kthread);
	t->kthread = NULL;
}

static bool fjq_spare_create(struct fjq_pool *pool)
{
	struct list_head *retired = &pool->spares.retired;
	struct fjq_thread *t = list_first_entry_or_null(retired, struct fjq_thread, spare_node);

	if (t)
		list_del(&t->spare_node);
	else
		t = fjq_thread_add(pool, FJQ_SPARE, NUMA_NO_NODE);
	if (!t)
		return false;
	if (fjq_kthread_start(t)) {
		list_add(&t->spare_node, retired);
		return false;
	}
	fjq_spare_rest(t, true);
	return true;
}

static void fjq_spares_grow(struct work_struct *work)
{
	struct fjq_pool *pool = container_of(work, struct fjq_pool, spares.grow);
	bool needed;

	do {
		/* Under the mutex, a spare that is being retired cannot overlap the new one. */
		mutex_lock(&pool->mutex);
		needed = fjq_spare_needed(pool);
		if (needed && fjq_spare_create(pool))
			fjq_rescan(pool, FJQ_PICK_REMOTE);
		else if (needed)
			fjq_spare_failed(pool);
		mutex_unlock(&pool->mutex);
	} while (needed);
}

/* The spare that has been idle longest, if its time is up or the cap has been lowered. */
static struct fjq_thread *fjq_spare_take_expired(struct fjq_pool *pool)
{
	unsigned long keep_alive = msecs_to_jiffies(pool->keep_alive_ms);
	struct fjq_spares *spares = &pool->spares;
	struct fjq_thread *t = NULL;

	raw_spin_lock_irq(&pool->lock);
	if (!list_empty(&spares->idle)) {
		unsigned long idle_for;

		t = list_last_entry(&spares->idle, struct fjq_thread, spare_node);
		idle_for = jiffies - t->idle_since;
		if (idle_for >= keep_alive || spares->nr > spares->max) {
			list_del(&t->spare_node);
			WRITE_ONCE(spares->nr, spares->nr - 1);
		} else {
			queue_delayed_work(fjq_wq, &spares->shrink, keep_alive - idle_for);
			t = NULL;
		}
	}
	raw_spin_unlock_irq(&pool->lock);
	return t;
}

static void fjq_spares_shrink(struct work_struct *work)
{
	struct fjq_pool *pool = container_of(work, struct fjq_pool, spares.shrink.work);
	struct fjq_thread *t;

	mutex_lock(&pool->mutex);
	while ((t = fjq_spare_take_expired(pool))) {
		fjq_kthread_stop(t);
		list_add(&t->spare_node, &pool->spares.retired);
	}
	mutex_unlock(&pool->mutex);
}

void fjq_spares_init(struct fjq_pool *pool, unsigned int max)
{
	struct fjq_spares *spares = &pool->spares;

	spares->max = max;
	INIT_LIST_HEAD(&spares->idle);
	INIT_LIST_HEAD(&spares->retired);
	INIT_LIST_HEAD(&spares->handoffs);
	INIT_WORK(&spares->grow, fjq_spares_grow);
	INIT_DELAYED_WORK(&spares->shrink, fjq_spares_shrink);
}

/* Spares beyond a lower cap finish what they are doing first. */
void fjq_spares_set_max(struct fjq_pool *pool, unsigned int max)
{
	raw_spin_lock_irq(&pool->lock);
	WRITE_ONCE(pool->spares.max, max);
	raw_spin_unlock_irq(&pool->lock);
	mod_delayed_work(fjq_wq, &pool->spares.shrink, 0);
	fjq_rescan(pool, FJQ_PICK_REMOTE);
}

/* Start the workers and the rescuer.  Even after a failure, fjq_kthreads_stop() must follow. */
int fjq_kthreads_start(struct fjq_pool *pool)
{
	int err;

	bitmap_fill(pool->idle, pool->nr_workers);
	mutex_lock(&pool->mutex);
	err = fjq_kthread_start(fjq_rescuer(pool));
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
