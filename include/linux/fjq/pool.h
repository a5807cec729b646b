/* SPDX-License-Identifier: GPL-2.0 */
/* Pools of threads. */
#ifndef _LINUX_FJQ_POOL_H
#define _LINUX_FJQ_POOL_H

#include <linux/cpumask.h>
#include <linux/fjq/types.h>

#define FJQ_POOL_NAME_LEN	32	/* with the NUL */
#define FJQ_MAX_WORKERS		8192
#define FJQ_MAX_SPARES		2048
#define FJQ_DEFAULT_SPARES	1024
#define FJQ_NO_SPARES		(-1)
#define FJQ_DEFAULT_KEEP_ALIVE_MS	5000

/**
 * enum fjq_when_full - what fjq_submit() does when the queue is at its limit
 * @FJQ_FULL_REFUSE: return -EAGAIN
 * @FJQ_FULL_WAIT: sleep until there is room, unless the caller works in this pool
 * @FJQ_FULL_RUN: run the job, and its callback, in the caller
 */
enum fjq_when_full {
	FJQ_FULL_REFUSE,
	FJQ_FULL_WAIT,
	FJQ_FULL_RUN,
};

/**
 * struct fjq_pool_attrs - a pool's settings; zero means the default for each
 * @cpus: where its threads run; the housekeeping CPUs by default
 * @nr_workers: up to FJQ_MAX_WORKERS; one for each of @cpus by default
 * @nice: of its threads
 * @max_spares: up to FJQ_MAX_SPARES, or FJQ_NO_SPARES, and never exceeded.  The default
 *	is 1024, which work that has started may exceed rather than stall.
 * @keep_alive_ms: how long an idle spare stays; 5 seconds by default
 * @max_queued: the most jobs that may wait to start, in each of its queues; no limit by default
 * @when_full: what happens at that limit
 * @oldest_first: a thread runs its own completers in the order it forked them, unless
 *	their tree began with older tasks still in its deque
 * @debug: warn of misuse, at several times the cost of a fork
 */
struct fjq_pool_attrs {
	const struct cpumask *cpus;
	unsigned int nr_workers;
	int nice;
	int max_spares;
	unsigned int keep_alive_ms;
	unsigned int max_queued;
	enum fjq_when_full when_full;
	bool oldest_first;
	bool debug;
};

struct fjq_pool *fjq_pool_create(const char *name, const struct fjq_pool_attrs *attrs);
void fjq_pool_flush(struct fjq_pool *pool);
int fjq_pool_quiesce(struct fjq_pool *pool, unsigned long timeout);
void fjq_pool_shutdown(struct fjq_pool *pool, bool cancel);
void fjq_pool_destroy(struct fjq_pool *pool);
unsigned int fjq_pool_workers(struct fjq_pool *pool);
unsigned long fjq_pool_stat(struct fjq_pool *pool, enum fjq_stat stat);

#endif /* _LINUX_FJQ_POOL_H */
