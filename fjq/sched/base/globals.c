// SPDX-License-Identifier: GPL-2.0
/* What all pools share.  entry/start.c sets it up, and the layers between use it. */

#include "pool.h"

/*
 * A pool with no threads, in which a caller runs its job alone and nothing can be
 * submitted.  When fjq is built in, it stands for the common pool until that exists.
 */
static struct fjq_pool fjq_no_pool = {
	.nr_workers = 1,
	.lock = __RAW_SPIN_LOCK_UNLOCKED(fjq_no_pool.lock),
	.jobs = {
		.queued = LIST_HEAD_INIT(fjq_no_pool.jobs.queued),
		.awaited = LIST_HEAD_INIT(fjq_no_pool.jobs.awaited),
		.running = LIST_HEAD_INIT(fjq_no_pool.jobs.running),
		.callbacks = LIST_HEAD_INIT(fjq_no_pool.jobs.callbacks),
		.submitters = LIST_HEAD_INIT(fjq_no_pool.jobs.submitters),
		.closed = true,
	},
	.spares.rescuer_taken = ATOMIC_INIT(1),
	.name = "none",
};

struct fjq_pool *fjq_common_pool = &fjq_no_pool;
LIST_HEAD(fjq_pools);
DEFINE_MUTEX(fjq_pools_mutex);
struct workqueue_struct *fjq_wq;
struct workqueue_struct *fjq_place_wq;
struct cpumask fjq_isolated;
