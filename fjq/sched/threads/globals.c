// SPDX-License-Identifier: GPL-2.0
/* What all pools share.  pool/start.c sets it up. */

#include "../pool.h"

/*
 * A pool with no threads, in which a caller works alone and nothing can be queued.  When fjq is
 * built in, it stands for the common pool until that exists.
 */
static struct fjq_pool fjq_no_pool = {
	.nr_workers = 1,
	.lock = __RAW_SPIN_LOCK_UNLOCKED(fjq_no_pool.lock),
	.loose_trees = LIST_HEAD_INIT(fjq_no_pool.loose_trees),
	.name = "none",
};

struct fjq_pool *fjq_common_pool = &fjq_no_pool;
LIST_HEAD(fjq_pools);
DEFINE_MUTEX(fjq_pools_mutex);
struct workqueue_struct *fjq_wq;
struct workqueue_struct *fjq_place_wq;
struct workqueue_struct *fjq_stack_wq;
struct cpumask fjq_isolated;
