// SPDX-License-Identifier: GPL-2.0
/* Making and destroying pools. */

#include <linux/bitmap.h>
#include <linux/ctype.h>
#include <linux/moduleparam.h>

#include "../compat.h"
#include "affinity.h"
#include "idle.h"
#include "job.h"
#include "spare.h"
#include "sysfs.h"
#include "wake.h"
#include "worker.h"

/* Callers that can take part at once, besides two for each worker. */
#define FJQ_EXTRA_SLOTS		8

struct fjq_pool *fjq_common_pool;
struct workqueue_struct *fjq_wq;
LIST_HEAD(fjq_pools);
DEFINE_MUTEX(fjq_pools_mutex);

static char *param_cpus;
module_param_named(cpus, param_cpus, charp, 0444);
MODULE_PARM_DESC(cpus, "CPUs of the common and device pools, as a list (default: housekeeping)");

static unsigned int param_workers;
module_param_named(workers, param_workers, uint, 0444);
MODULE_PARM_DESC(workers, "Workers in each of those pools (default: one for each CPU)");

static int param_nice;
module_param_named(nice, param_nice, int, 0444);
MODULE_PARM_DESC(nice, "Nice value of their threads (default: 0)");

static unsigned int param_max_spares = FJQ_DEFAULT_SPARES;
module_param_named(max_spares, param_max_spares, uint, 0444);
MODULE_PARM_DESC(max_spares, "Most spare threads in each (default: 256)");

static unsigned int param_keep_alive_ms = FJQ_DEFAULT_KEEP_ALIVE_MS;
module_param_named(keep_alive_ms, param_keep_alive_ms, uint, 0444);
MODULE_PARM_DESC(keep_alive_ms, "How long an idle spare stays (default: 5000)");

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

/* The last reference is gone, and the threads before it. */
void fjq_pool_free(struct fjq_pool *pool)
{
	for (unsigned int id = 0; id < pool->nr_ids; id++)
		fjq_worker_free(pool->workers[id]);
	kvfree(pool->workers);
	kvfree(pool->on_cpu);
	bitmap_free(pool->active);
	bitmap_free(pool->idle);
	free_cpumask_var(pool->cpus);
	free_cpumask_var(pool->usable_cpus);
	kfree(pool);
}

static void fjq_pool_init(struct fjq_pool *pool, const char *name,
			  const struct fjq_pool_attrs *attrs)
{
	strscpy(pool->name, name, sizeof(pool->name));
	pool->attrs = *attrs;
	pool->attrs.cpus = NULL;
	pool->attrs.keep_alive_ms = attrs->keep_alive_ms ?: FJQ_DEFAULT_KEEP_ALIVE_MS;
	pool->attrs.debug |= param_debug;
	raw_spin_lock_init(&pool->lock);
	mutex_init(&pool->mutex);
	fjq_jobs_init(pool);
	fjq_spares_init(pool, max(attrs->max_spares ?: FJQ_DEFAULT_SPARES, 0));
	fjq_tick_init(pool);
	fjq_sysfs_prepare(pool);
}

static int fjq_pool_alloc_workers(struct fjq_pool *pool, const struct cpumask *cpus)
{
	if (!zalloc_cpumask_var(&pool->cpus, GFP_KERNEL) ||
	    !zalloc_cpumask_var(&pool->usable_cpus, GFP_KERNEL))
		return -ENOMEM;
	if (cpus)
		cpumask_and(pool->cpus, cpus, cpu_present_mask);
	else
		fjq_default_cpus(pool->cpus);

	pool->nr_workers = pool->attrs.nr_workers ?: cpumask_weight(pool->cpus);
	pool->first_spare = 3 * pool->nr_workers + FJQ_EXTRA_SLOTS;
	pool->workers = kvzalloc_objs(*pool->workers, fjq_max_ids(pool), GFP_KERNEL);
	pool->on_cpu = kvzalloc_objs(*pool->on_cpu, nr_cpu_ids, GFP_KERNEL);
	pool->active = bitmap_zalloc(fjq_max_ids(pool), GFP_KERNEL);
	/* A whole cache line at least, as every thief reads it. */
	pool->idle = bitmap_zalloc(ALIGN(pool->nr_workers, 8 * SMP_CACHE_BYTES), GFP_KERNEL);
	if (!pool->workers || !pool->on_cpu || !pool->active || !pool->idle)
		return -ENOMEM;

	for (unsigned int id = 0; id < pool->first_spare; id++) {
		bool slot = id >= pool->nr_workers;
		/* CPU n tries slot 2n first. */
		int cpu = fjq_home_cpu(pool, slot ? (id - pool->nr_workers) / 2 : id);

		pool->workers[id] = fjq_worker_alloc(pool, id, slot ? FJQ_SMALL_RING : FJQ_WORKER_RING,
						     cpu_to_node(cpu));
		if (!pool->workers[id])
			return -ENOMEM;
		pool->nr_ids++;
	}
	return 0;
}

static int fjq_pool_start(struct fjq_pool *pool)
{
	int err = 0;

	mutex_lock(&pool->mutex);
	for (unsigned int id = 0; id < pool->nr_workers && !err; id++)
		err = fjq_thread_start(fjq_thread_of(pool->workers[id]), fjq_worker_main);
	mutex_unlock(&pool->mutex);
	return err;
}

static void fjq_pool_stop(struct fjq_pool *pool)
{
	fjq_hotplug_remove(pool);
	fjq_spares_stop(pool);
	mutex_lock(&pool->mutex);
	for (unsigned int id = 0; id < pool->nr_workers; id++)
		fjq_thread_stop(fjq_thread_of(pool->workers[id]));
	mutex_unlock(&pool->mutex);
	/* Whoever submitted or completed the last job lets go under rcu_read_lock(). */
	synchronize_rcu();
	hrtimer_cancel(&pool->tick);
}

/**
 * fjq_pool_create() - make a private pool
 * @name: 1 to 31 letters, digits and ``_-.:``, for its threads and sysfs
 * @attrs: NULL for the defaults
 *
 * Context: Any that may sleep, without the CPU hotplug lock.
 * Return: The pool, or ERR_PTR() of -EINVAL (the log says why), -ENOMEM, or the
 * reason that a thread could not be made.
 */
struct fjq_pool *fjq_pool_create(const char *name, const struct fjq_pool_attrs *attrs)
{
	static const struct fjq_pool_attrs defaults;
	struct fjq_pool *pool;
	const char *problem;
	int err;

	attrs = attrs ?: &defaults;
	problem = fjq_attrs_problem(name, attrs);
	if (problem) {
		pr_err_ratelimited("cannot create a pool: %s\n", problem);
		return ERR_PTR(-EINVAL);
	}
	pool = kzalloc_obj(*pool, GFP_KERNEL);
	if (!pool)
		return ERR_PTR(-ENOMEM);

	fjq_pool_init(pool, name, attrs);
	err = fjq_pool_alloc_workers(pool, attrs->cpus) ?: fjq_hotplug_add(pool);
	if (err)
		goto err_put;
	err = fjq_pool_start(pool) ?: fjq_sysfs_add(pool);
	if (err)
		goto err_stop;
	return pool;

err_stop:
	fjq_pool_stop(pool);
err_put:
	kobject_put(&pool->kobj);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(fjq_pool_create);

/**
 * fjq_pool_destroy() - let a pool finish its jobs, and free it
 * @pool: from fjq_pool_create(); NULL and error pointers are ignored
 *
 * Its jobs and their callbacks may still submit, and are refused, as is anyone
 * asleep waiting for room.  Nobody else may be using @pool: call
 * fjq_pool_shutdown() to turn them away, and see that they have gone.
 *
 * Context: As fjq_pool_flush(), and without the CPU hotplug lock.
 */
void fjq_pool_destroy(struct fjq_pool *pool)
{
	if (IS_ERR_OR_NULL(pool))
		return;
	fjq_pool_shutdown(pool, false);
	fjq_sysfs_remove(pool);
	fjq_pool_stop(pool);
	kobject_put(&pool->kobj);
}
EXPORT_SYMBOL_GPL(fjq_pool_destroy);

/**
 * fjq_pool_workers() - count a pool's workers
 * @pool: NULL for the common pool
 *
 * Return: Their number, which never changes.  Spares and callers are not in it.
 */
unsigned int fjq_pool_workers(struct fjq_pool *pool)
{
	return (pool ?: fjq_common_pool)->nr_workers;
}
EXPORT_SYMBOL_GPL(fjq_pool_workers);

struct fjq_pool *fjq_pool_create_from_params(const char *name)
{
	struct fjq_pool_attrs attrs = {
		.nr_workers = param_workers,
		.nice = param_nice,
		.max_spares = min(param_max_spares, FJQ_MAX_SPARES + 1U) ?: FJQ_NO_SPARES,
		.keep_alive_ms = param_keep_alive_ms,
	};
	struct fjq_pool *pool = ERR_PTR(-EINVAL);
	cpumask_var_t cpus;

	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return ERR_PTR(-ENOMEM);
	attrs.cpus = param_cpus ? cpus : NULL;
	if (param_cpus && cpulist_parse(param_cpus, cpus))
		pr_err("cpus=%*pE is not a list of this machine's CPUs\n", (int)strlen(param_cpus),
		       param_cpus);
	else
		pool = fjq_pool_create(name, &attrs);
	free_cpumask_var(cpus);
	return pool;
}

int fjq_sched_init(void)
{
	int err;

	fjq_owners_init();
	/* A starved job may be waiting for it to make a spare, with every CPU busy. */
	fjq_wq = alloc_workqueue("fjq", WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!fjq_wq)
		return -ENOMEM;
	err = fjq_hotplug_init();
	if (err)
		goto err_wq;
	err = fjq_sysfs_init();
	if (err)
		goto err_hotplug;
	fjq_common_pool = fjq_pool_create_from_params("common");
	err = PTR_ERR_OR_ZERO(fjq_common_pool);
	if (err)
		goto err_sysfs;
	return 0;

err_sysfs:
	fjq_sysfs_exit();
err_hotplug:
	fjq_hotplug_exit();
err_wq:
	destroy_workqueue(fjq_wq);
	return err;
}

void fjq_sched_exit(void)
{
	fjq_pool_destroy(fjq_common_pool);
	fjq_sysfs_exit();
	fjq_hotplug_exit();
	destroy_workqueue(fjq_wq);
}
