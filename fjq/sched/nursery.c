// SPDX-License-Identifier: GPL-2.0
/*
 * Making and retiring spare threads.  Both happen in work items: a spare is
 * summoned from contexts that cannot sleep, and a thread that ended itself could
 * still be in this module's code when it is unloaded.
 */

#include <linux/kthread.h>

#include "affinity.h"
#include "spare.h"
#include "wake.h"
#include "worker.h"

static struct fjq_thread *fjq_spare_alloc(struct fjq_pool *pool)
{
	struct fjq_thread *t = list_first_entry_or_null(&pool->spares.retired,
							struct fjq_thread, node);
	unsigned int id = pool->nr_ids;
	struct fjq_worker *w;

	lockdep_assert_held(&pool->mutex);
	if (t) {
		list_del(&t->node);
		return t;
	}
	w = id < fjq_max_ids(pool) ? fjq_worker_alloc(pool, id, FJQ_SMALL_RING, NUMA_NO_NODE) : NULL;
	if (!w)
		return NULL;
	pool->workers[id] = w;
	/* Pairs with the acquire in fjq_nr_ids(). */
	fjq_store_release(&pool->nr_ids, id + 1);
	return fjq_thread_of(w);
}

static bool fjq_spare_create(struct fjq_pool *pool)
{
	struct fjq_thread *t;
	int err = -ENOMEM;

	mutex_lock(&pool->mutex);
	t = fjq_spare_alloc(pool);
	if (t) {
		err = fjq_thread_start(t, fjq_spare_main);
		if (err)
			list_add(&t->node, &pool->spares.retired);
	}
	mutex_unlock(&pool->mutex);
	return !err;
}

static bool fjq_spare_take_unborn(struct fjq_pool *pool)
{
	bool any;

	raw_spin_lock_irq(&pool->lock);
	any = pool->spares.nr_unborn;
	pool->spares.nr_unborn -= any;
	raw_spin_unlock_irq(&pool->lock);
	return any;
}

static void fjq_spares_grow(struct work_struct *work)
{
	struct fjq_pool *pool = container_of(work, struct fjq_pool, spares.grow);

	while (fjq_spare_take_unborn(pool)) {
		if (!fjq_spare_create(pool))
			fjq_spare_stillborn(pool);
	}
}

/* The spare that has been idle longest, if its time is up. */
static struct fjq_thread *fjq_spare_take_expired(struct fjq_pool *pool)
{
	unsigned long keep_alive = msecs_to_jiffies(pool->attrs.keep_alive_ms);
	struct fjq_spares *spares = &pool->spares;
	struct fjq_thread *t = NULL;

	raw_spin_lock_irq(&pool->lock);
	if (!list_empty(&spares->idle)) {
		unsigned long idle_for;

		t = list_last_entry(&spares->idle, struct fjq_thread, node);
		idle_for = jiffies - t->idle_since;
		if (idle_for >= keep_alive || spares->nr > spares->max) {
			list_del(&t->node);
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

	/* Held throughout, so that no new thread overlaps an old one beyond the cap. */
	mutex_lock(&pool->mutex);
	while ((t = fjq_spare_take_expired(pool))) {
		fjq_thread_stop(t);
		list_add(&t->node, &pool->spares.retired);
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

/* Spares beyond a lower cap finish their errands first. */
void fjq_spares_set_max(struct fjq_pool *pool, unsigned int max)
{
	raw_spin_lock_irq(&pool->lock);
	WRITE_ONCE(pool->spares.max, max);
	raw_spin_unlock_irq(&pool->lock);
	mod_delayed_work(fjq_wq, &pool->spares.shrink, 0);
	fjq_rescan(pool);
}

/* The pool has no jobs left, but a spare may still be on its way. */
void fjq_spares_stop(struct fjq_pool *pool)
{
	fjq_spares_set_max(pool, 0);
	flush_work(&pool->spares.grow);
	mutex_lock(&pool->mutex);
	for (unsigned int id = pool->first_spare; id < pool->nr_ids; id++)
		fjq_thread_stop(fjq_thread_of(pool->workers[id]));
	mutex_unlock(&pool->mutex);
	cancel_delayed_work_sync(&pool->spares.shrink);
}
