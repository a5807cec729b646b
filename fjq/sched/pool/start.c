// SPDX-License-Identifier: GPL-2.0
/* Starting and ending the scheduler, and the common pool. */

#include <linux/moduleparam.h>

#include "main.h"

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
static bool param_max_spares_given;

static int fjq_set_max_spares(const char *text, const struct kernel_param *param)
{
	param_max_spares_given = true;
	return param_set_uint(text, param);
}

static const struct kernel_param_ops fjq_max_spares_ops = {
	.set = fjq_set_max_spares,
	.get = param_get_uint,
};
module_param_cb(max_spares, &fjq_max_spares_ops, &param_max_spares, 0444);
MODULE_PARM_DESC(max_spares, "Most spare threads in each (default: 1024, or more rather than stall)");

static unsigned int param_keep_alive_ms = FJQ_DEFAULT_KEEP_ALIVE_MS;
module_param_named(keep_alive_ms, param_keep_alive_ms, uint, 0444);
MODULE_PARM_DESC(keep_alive_ms, "How long an idle spare stays (default: 5000)");

struct fjq_pool *fjq_pool_create_from_params(const char *name)
{
	struct fjq_pool_attrs attrs = {
		.nr_workers = param_workers,
		.nice = param_nice,
		.keep_alive_ms = param_keep_alive_ms,
	};
	struct fjq_pool *pool = ERR_PTR(-EINVAL);
	cpumask_var_t cpus;

	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return ERR_PTR(-ENOMEM);
	if (param_max_spares_given)
		attrs.max_spares = min(param_max_spares, FJQ_MAX_SPARES + 1U) ?: FJQ_NO_SPARES;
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
	struct fjq_pool *pool;
	int err = -ENOMEM;

	/* A job may be waiting for these to make a spare or move a worker, with every CPU busy. */
	fjq_wq = alloc_workqueue("fjq", WQ_UNBOUND | WQ_HIGHPRI, 0);
	/* An ordered queue's kworker is not confined to one node: see fjq_find_isolated(). */
	fjq_place_wq = alloc_ordered_workqueue("fjq_place", WQ_HIGHPRI);
	fjq_stack_wq = alloc_workqueue("fjq_stack", WQ_UNBOUND | WQ_MEM_RECLAIM, WQ_MAX_ACTIVE);
	if (!fjq_wq || !fjq_place_wq || !fjq_stack_wq)
		goto err_wq;
	err = fjq_hotplug_init();
	if (err)
		goto err_wq;
	pool = fjq_pool_create_from_params("common");
	err = PTR_ERR_OR_ZERO(pool);
	if (err)
		goto err_hotplug;
	WRITE_ONCE(fjq_common_pool, pool);
	return 0;

err_hotplug:
	fjq_hotplug_exit();
err_wq:
	if (fjq_stack_wq)
		destroy_workqueue(fjq_stack_wq);
	if (fjq_place_wq)
		destroy_workqueue(fjq_place_wq);
	if (fjq_wq)
		destroy_workqueue(fjq_wq);
	fjq_stack_wq = NULL;
	fjq_wq = NULL;
	return err;
}

void fjq_sched_exit(void)
{
	fjq_highpri_exit();
	fjq_pool_destroy(fjq_common_pool);
	fjq_freezer_exit();
	destroy_workqueue(fjq_stack_wq);
	fjq_hotplug_exit();
	destroy_workqueue(fjq_place_wq);
	/* For the work that fjq_lent_pool_destroy() has yet to queue. */
	rcu_barrier();
	destroy_workqueue(fjq_wq);
}
