// SPDX-License-Identifier: GPL-2.0
/* Making and destroying pools, and the list of them. */

#include <linux/ctype.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/topology.h>

#include "../../compat.h"
#include "../watch/watch.h"
#include "main.h"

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
bool fjq_name_valid(const char *name)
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

/* This also undoes the part of fjq_pool_populate() that succeeded. */
void fjq_pool_free(struct fjq_pool *pool)
{
	if (pool->queue)
		fjq_queue_free(pool->queue);
	for (unsigned int id = 0; id < pool->nr_ids; id++)
		fjq_thread_free(pool->threads[id]);
	kvfree(pool->threads);
	kvfree(pool->seats);
	kvfree(pool->seat_of);
	kvfree(pool->ticks);
	kvfree(pool->active);
	fjq_place_free(pool);
	kfree(pool);
}

struct fjq_pool *fjq_pool_alloc(const char *name, const struct fjq_pool_attrs *attrs, gfp_t gfp)
{
	struct fjq_pool *pool = kzalloc_obj(*pool, gfp);

	if (!pool)
		return NULL;
	strscpy(pool->name, name, sizeof(pool->name));
	pool->place.nice = attrs->nice;
	pool->keep_alive_ms = attrs->keep_alive_ms ?: FJQ_DEFAULT_KEEP_ALIVE_MS;
	pool->max_queued = attrs->max_queued;
	pool->when_full = attrs->when_full;
	pool->oldest_first = attrs->oldest_first;
	pool->debug = attrs->debug || param_debug;
	pool->thread_main = fjq_thread_main;
	raw_spin_lock_init(&pool->lock);
	mutex_init(&pool->mutex);
	INIT_LIST_HEAD(&pool->loose_trees);
	INIT_LIST_HEAD(&pool->lone);
	INIT_LIST_HEAD(&pool->queues);
	fjq_spares_init(pool, attrs->max_spares);
	return pool;
}

static int fjq_pool_alloc_tables(struct fjq_pool *pool)
{
	unsigned int thread_lines, seat_lines = fjq_nr_ticks(pool);
	gfp_t gfp = fjq_pool_gfp(pool);

	/* Sysfs may raise any cap to the highest. */
	BUILD_BUG_ON(FJQ_MOST_CAPS * FJQ_DEFAULT_SPARES < FJQ_MAX_SPARES);
	pool->max_ids = pool->nr_workers + pool->nr_callers +
			(pool->lent ? 0 : FJQ_MOST_CAPS * FJQ_DEFAULT_SPARES);
	thread_lines = DIV_ROUND_UP(pool->max_ids, FJQ_SHARD);
	pool->threads = kvzalloc_objs(*pool->threads, pool->max_ids, gfp);
	pool->seats = kvzalloc_objs(*pool->seats, pool->nr_seats, gfp);
	pool->seat_of = kvzalloc_objs(*pool->seat_of, nr_cpu_ids, gfp);
	pool->ticks = kvzalloc_objs(*pool->ticks, fjq_nr_ticks(pool), gfp);
	pool->active = kvzalloc_objs(*pool->active, 3 * thread_lines + 2 * seat_lines, gfp);
	if (!pool->threads || !pool->seats || !pool->seat_of || !pool->ticks || !pool->active)
		return -ENOMEM;
	pool->offering = pool->active + thread_lines;
	pool->watching = pool->offering + thread_lines;
	pool->free = pool->watching + thread_lines;
	pool->backlogs = pool->free + seat_lines;
	return 0;
}

static void fjq_seat_init(struct fjq_pool *pool, unsigned int id)
{
	struct fjq_seat *seat = &pool->seats[id];

	raw_spin_lock_init(&seat->lock);
	INIT_LIST_HEAD(&seat->awake);
	INIT_LIST_HEAD(&seat->asleep);
	INIT_LIST_HEAD(&seat->inbox.lanes);
	seat->steals.nr_long = &pool->nr_long_thieves;
	seat->pool = pool;
	seat->id = id;
	if (id < pool->nr_workers) {
		seat->worker = pool->threads[id];
		seat->worker->own_shift.seat = seat;
	}
}

/* Give @pool, which has its numbers of workers, callers and seats, all of those and its queue. */
int fjq_pool_populate(struct fjq_pool *pool)
{
	struct fjq_queue *queue;
	int err = fjq_pool_alloc_tables(pool), cpu;

	for (unsigned int id = 0; !err && id < pool->nr_workers + pool->nr_callers; id++) {
		bool worker = id < pool->nr_workers;
		/* A caller on CPU n tries the callers' deque 2n first. */
		unsigned int home = worker ? id : (id - pool->nr_workers) / 2;
		int node = pool->lent ? NUMA_NO_NODE : cpu_to_node(fjq_home_cpu(pool, home));

		err = fjq_thread_add(pool, worker ? FJQ_WORKER : FJQ_CALLER, node) ? 0 : -ENOMEM;
	}
	if (err)
		return err;
	for (unsigned int id = 0; id < pool->nr_seats; id++)
		fjq_seat_init(pool, id);
	for_each_possible_cpu(cpu)
		pool->seat_of[cpu] = &pool->seats[cpu % pool->nr_workers];
	fjq_ticks_init(pool);
	queue = fjq_queue_alloc(pool->name, pool, 0, 0, fjq_pool_gfp(pool));
	if (IS_ERR(queue))
		return PTR_ERR(queue);
	pool->queue = queue;
	list_add(&queue->node, &pool->queues);
	return 0;
}

int fjq_pool_register(struct fjq_pool *pool)
{
	int err;

	mutex_lock(&fjq_pools_mutex);
	err = fjq_sysfs_add(pool);
	if (!err)
		list_add_tail(&pool->node, &fjq_pools);
	mutex_unlock(&fjq_pools_mutex);
	return err;
}

void fjq_pool_unregister(struct fjq_pool *pool)
{
	mutex_lock(&fjq_pools_mutex);
	list_del(&pool->node);
	fjq_sysfs_remove(pool);
	mutex_unlock(&fjq_pools_mutex);
}

static void fjq_pool_stop(struct fjq_pool *pool)
{
	fjq_kthreads_stop(pool);
	/* Submitters, cancellers and other pools' ticks hold it by RCU. */
	synchronize_rcu();
	fjq_ticks_stop(pool);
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
	pool = fjq_pool_alloc(name, attrs, GFP_KERNEL);
	if (!pool)
		return ERR_PTR(-ENOMEM);

	err = fjq_place_init(pool, attrs->cpus, attrs->nr_workers);
	pool->nr_callers = 2 * pool->nr_workers + FJQ_EXTRA_CALLERS;
	err = err ?: fjq_pool_populate(pool) ?: fjq_place_start(pool);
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
	/* A leak is better than freeing the pool under the calling task, or under a queue. */
	if (WARN_ONCE(fjq_working_in(pool), "fjq: a task destroys its own pool %s\n",
		      pool->name) ||
	    WARN(!list_is_singular(&pool->queues), "fjq: pool %s is destroyed before its queues\n",
		 pool->name))
		return;
	fjq_pool_unregister(pool);
	fjq_pool_stop(pool);
	fjq_pool_free(pool);
}
EXPORT_SYMBOL_GPL(fjq_pool_destroy);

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
