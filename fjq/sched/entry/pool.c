// SPDX-License-Identifier: GPL-2.0
/* Making and destroying pools, and the list of them. */

#include <linux/bitmap.h>
#include <linux/ctype.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/rculist.h>
#include <linux/topology.h>

#include "../../compat.h"
#include "../base/queue.h"
#include "../base/thread.h"
#include "../threads/create.h"
#include "../threads/place.h"
#include "../threads/tick.h"
#include "../watch/sysfs.h"
#include "invoke.h"
#include "lend.h"

/* Callers that can take part at once, besides two for each worker. */
#define FJQ_EXTRA_CALLERS	8

/* What a worker costs, with its two callers' deques, its stack and its task_struct. */
#define FJQ_WORKER_BYTES	((FJQ_WORKER_RING + 2 * FJQ_SMALL_RING) * sizeof(void *) + \
				 3 * sizeof(struct fjq_thread) + THREAD_SIZE + \
				 sizeof(struct task_struct))

static bool param_debug;
module_param_named(debug, param_debug, bool, 0444);
MODULE_PARM_DESC(debug, "Warn of misuse of the API, in every pool (default: off)");

/* A name ends up in thread names, sysfs paths and the log. */
static bool fjq_name_valid(const char *name)
{
	if (!name || !isalnum(name[0]) || strnlen(name, FJQ_POOL_NAME_LEN) == FJQ_POOL_NAME_LEN)
		return false;
	for (; *name; name++) {
		if (!isascii(*name) || !(isalnum(*name) || strchr("_-.:", *name)))
			return false;
	}
	return true;
}

/* Returns what is wrong, or NULL. */
static const char *fjq_attrs_problem(const char *name, const struct fjq_pool_attrs *attrs)
{
	if (!fjq_name_valid(name))
		return "its name must be 1 to 31 letters, digits and _-.:";
	if (attrs->cpus && !cpumask_intersects(attrs->cpus, cpu_present_mask))
		return "none of its cpus is present";
	if (attrs->nr_workers > FJQ_MAX_WORKERS)
		return "workers is above " __stringify(FJQ_MAX_WORKERS);
	if (attrs->nice < MIN_NICE || attrs->nice > MAX_NICE)
		return "nice is not from -20 to 19";
	if (attrs->max_spares < FJQ_NO_SPARES || attrs->max_spares > FJQ_MAX_SPARES)
		return "max_spares is not from 0 to " __stringify(FJQ_MAX_SPARES);
	if ((unsigned int)attrs->when_full > FJQ_FULL_RUN)
		return "when_full is unknown";
	if (attrs->when_full != FJQ_FULL_REFUSE && !attrs->max_queued)
		return "when_full needs max_queued";
	return NULL;
}

/* Many small allocations would not fail, but have the OOM killer make room for them. */
static bool fjq_pool_fits(unsigned int nr_workers)
{
	return (u64)nr_workers * FJQ_WORKER_BYTES <= (u64)si_mem_available() * PAGE_SIZE / 4;
}

static void fjq_pool_free(struct fjq_pool *pool)
{
	for (unsigned int id = 0; id < pool->nr_ids; id++)
		fjq_thread_free(pool->threads[id]);
	kvfree(pool->threads);
	kvfree(pool->on_cpu);
	bitmap_free(pool->active);
	bitmap_free(pool->offering);
	bitmap_free(pool->idle);
	bitmap_free(pool->watching);
	free_cpumask_var(pool->cpus);
	free_cpumask_var(pool->online);
	free_cpumask_var(pool->usable);
	free_cpumask_var(pool->elsewhere);
	kfree(pool);
}

static void fjq_pool_init(struct fjq_pool *pool, const char *name,
			  const struct fjq_pool_attrs *attrs)
{
	strscpy(pool->name, name, sizeof(pool->name));
	pool->nice = attrs->nice;
	pool->keep_alive_ms = attrs->keep_alive_ms ?: FJQ_DEFAULT_KEEP_ALIVE_MS;
	pool->max_queued = attrs->max_queued;
	pool->when_full = attrs->when_full;
	pool->oldest_first = attrs->oldest_first;
	pool->debug = attrs->debug || param_debug;
	raw_spin_lock_init(&pool->lock);
	mutex_init(&pool->mutex);
	INIT_LIST_HEAD(&pool->turns.waiting);
	INIT_LIST_HEAD(&pool->loose_trees);
	fjq_queue_init(pool);
	fjq_spares_init(pool, max(attrs->max_spares ?: FJQ_DEFAULT_SPARES, 0));
	fjq_tick_init(pool);
}

static int fjq_pool_add_threads(struct fjq_pool *pool)
{
	for (unsigned int id = 0; id < pool->first_spare; id++) {
		enum fjq_kind kind = id < pool->nr_workers ? FJQ_WORKER :
				     id < pool->first_spare - 1 ? FJQ_CALLER : FJQ_RESCUER;
		/* A caller on CPU n tries the callers' deque 2n first. */
		int cpu = fjq_home_cpu(pool, kind == FJQ_WORKER ? id : (id - pool->nr_workers) / 2);

		if (!fjq_thread_add(pool, kind, cpu_to_node(cpu)))
			return -ENOMEM;
	}
	return 0;
}

static int fjq_pool_alloc_tables(struct fjq_pool *pool)
{
	gfp_t gfp = fjq_pool_gfp(pool);

	pool->threads = kvzalloc_objs(*pool->threads, fjq_max_ids(pool), gfp);
	pool->on_cpu = kvzalloc_objs(*pool->on_cpu, nr_cpu_ids, gfp);
	pool->active = bitmap_zalloc(fjq_max_ids(pool), gfp);
	pool->offering = bitmap_zalloc(fjq_max_ids(pool), gfp);
	pool->watching = bitmap_zalloc(fjq_max_ids(pool), gfp);
	/* A whole cache line at least, so that it shares none with other data. */
	pool->idle = bitmap_zalloc(ALIGN(pool->nr_workers, 8 * SMP_CACHE_BYTES), gfp);
	return pool->threads && pool->on_cpu && pool->active && pool->offering && pool->watching &&
	       pool->idle ? 0 : -ENOMEM;
}

static int fjq_pool_alloc(struct fjq_pool *pool, const struct fjq_pool_attrs *attrs)
{
	if (!zalloc_cpumask_var(&pool->cpus, GFP_KERNEL) ||
	    !zalloc_cpumask_var(&pool->online, GFP_KERNEL) ||
	    !zalloc_cpumask_var(&pool->usable, GFP_KERNEL) ||
	    !zalloc_cpumask_var(&pool->elsewhere, GFP_KERNEL))
		return -ENOMEM;
	fjq_place_init(pool, attrs->cpus, attrs->nr_workers);
	pool->nr_callers = 2 * pool->nr_workers + FJQ_EXTRA_CALLERS;
	pool->first_spare = pool->nr_workers + pool->nr_callers + 1;
	return fjq_pool_alloc_tables(pool) ?: fjq_pool_add_threads(pool);
}

static int fjq_pool_register(struct fjq_pool *pool)
{
	int err;

	mutex_lock(&fjq_pools_mutex);
	err = pool->lent ? 0 : fjq_sysfs_add(pool);
	if (!err)
		list_add_tail_rcu(&pool->node, &fjq_pools);
	mutex_unlock(&fjq_pools_mutex);
	return err;
}

static void fjq_pool_unregister(struct fjq_pool *pool)
{
	mutex_lock(&fjq_pools_mutex);
	list_del_rcu(&pool->node);
	fjq_sysfs_remove(pool);
	mutex_unlock(&fjq_pools_mutex);
}

static void fjq_pool_stop(struct fjq_pool *pool)
{
	fjq_kthreads_stop(pool);
	/* Submitters, cancellers and readers of the list of pools hold it by RCU. */
	synchronize_rcu();
	hrtimer_cancel(&pool->tick.timer);
	fjq_place_stop(pool);
}

/**
 * fjq_pool_create() - make a private pool
 * @name: 1 to 31 letters, digits and ``_-.:``, for its threads and sysfs
 * @attrs: NULL for the defaults
 *
 * Context: Any that may sleep, without the CPU hotplug lock.
 * Return: The pool, or ERR_PTR() of -EINVAL (the log says why), -ENOMEM, -ENODEV if fjq is
 * built in and has not started, or the reason that a thread could not be made.
 */
struct fjq_pool *fjq_pool_create(const char *name, const struct fjq_pool_attrs *attrs)
{
	static const struct fjq_pool_attrs defaults;
	struct fjq_pool *pool;
	const char *problem;
	int err;

	if (!fjq_wq)
		return ERR_PTR(-ENODEV);
	attrs = attrs ?: &defaults;
	problem = fjq_attrs_problem(name, attrs);
	if (problem) {
		pr_err_ratelimited("cannot create a pool: %s\n", problem);
		return ERR_PTR(-EINVAL);
	}
	if (!fjq_pool_fits(attrs->nr_workers)) {
		pr_err_ratelimited("cannot create a pool: %u workers need over a quarter of the free memory\n",
				   attrs->nr_workers);
		return ERR_PTR(-ENOMEM);
	}
	pool = kzalloc_obj(*pool, GFP_KERNEL);
	if (!pool)
		return ERR_PTR(-ENOMEM);

	fjq_pool_init(pool, name, attrs);
	err = fjq_pool_alloc(pool, attrs) ?: fjq_place_start(pool);
	if (err)
		goto err_free;
	err = fjq_kthreads_start(pool) ?: fjq_pool_register(pool);
	if (err)
		goto err_stop;
	return pool;

err_stop:
	fjq_pool_stop(pool);
err_free:
	fjq_pool_free(pool);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(fjq_pool_create);

/**
 * fjq_pool_destroy() - let a pool finish its jobs and invokes, and free it
 * @pool: from fjq_pool_create(); NULL and error pointers are ignored
 *
 * Its jobs and their callbacks may still submit, and are refused, as is anyone
 * asleep waiting for room.  Nobody else may begin to use @pool: call
 * fjq_pool_shutdown() to turn them away, and see that they have gone.
 *
 * Context: As fjq_pool_quiesce(), and without the CPU hotplug lock.
 */
void fjq_pool_destroy(struct fjq_pool *pool)
{
	if (IS_ERR_OR_NULL(pool))
		return;
	fjq_pool_shutdown(pool, false);
	/* A leak is better than freeing the pool under the calling task. */
	if (WARN_ONCE(fjq_working_in(pool, false), "fjq: a task destroys its own pool %s\n",
		      pool->name))
		return;
	fjq_pool_unregister(pool);
	fjq_pool_stop(pool);
	fjq_pool_free(pool);
}
EXPORT_SYMBOL_GPL(fjq_pool_destroy);

static void fjq_lent_pool_free(struct work_struct *work)
{
	struct fjq_pool *pool = container_of(to_rcu_work(work), struct fjq_pool, destroy);

	hrtimer_cancel(&pool->tick.timer);
	fjq_pool_free(pool);
}

/* A pool with a deque for each of @nr_threads, but no kthreads, callers or sysfs folder. */
struct fjq_pool *fjq_lent_pool_create(unsigned int nr_threads)
{
	static const struct fjq_pool_attrs attrs = { .max_spares = FJQ_NO_SPARES };
	struct fjq_pool *pool = kzalloc_obj(*pool, GFP_KERNEL_ACCOUNT);
	int err;

	if (!pool)
		return ERR_PTR(-ENOMEM);
	fjq_pool_init(pool, "lent", &attrs);
	INIT_RCU_WORK(&pool->destroy, fjq_lent_pool_free);
	pool->lent = true;
	pool->nr_workers = nr_threads;
	pool->first_spare = nr_threads;
	pool->turns.nr = nr_threads;
	atomic_set(&pool->spares.rescuer_taken, 1);
	err = fjq_pool_alloc_tables(pool);
	while (!err && pool->nr_ids < nr_threads)
		err = fjq_thread_add(pool, FJQ_LENT, NUMA_NO_NODE) ? 0 : -ENOMEM;
	err = err ?: fjq_pool_register(pool);
	if (!err)
		return pool;
	fjq_pool_free(pool);
	return ERR_PTR(err);
}

/* It has no thread or job left.  As in fjq_pool_stop(), RCU must pass, but close() need not wait. */
void fjq_lent_pool_destroy(struct fjq_pool *pool)
{
	fjq_pool_unregister(pool);
	queue_rcu_work(fjq_wq, &pool->destroy);
}

/**
 * fjq_pool_workers() - count a pool's workers
 * @pool: NULL for the common pool
 *
 * Return: Their number, which never changes.  Spares and callers are not in it.  Before
 * built-in fjq has started, it is 1.
 */
unsigned int fjq_pool_workers(struct fjq_pool *pool)
{
	return fjq_pool_or_common(pool)->nr_workers;
}
EXPORT_SYMBOL_GPL(fjq_pool_workers);
