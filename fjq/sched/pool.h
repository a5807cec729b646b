/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_POOL_H
#define _FJQ_POOL_H

#include <linux/fjq.h>
#include <linux/hrtimer.h>
#include <linux/kobject.h>
#include <linux/mutex.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

/*
 * C: constant once the pool exists.
 * L: pool->lock.
 * M: pool->mutex.
 * R: others may also peek, with READ_ONCE().
 * A: atomic operations.
 */

/* What the pool keeps about each worker, beside what its owner needs. */
struct fjq_thread {
	struct fjq_worker w;
	struct task_struct *kthread;	/* M: NULL while a spare is retired */
	unsigned long progress_seen;	/* the watchdog's */
	bool stall_reported;		/* likewise */

	/* Per-CPU workers. */
	int cpu;			/* M: its home */
	bool at_home;			/* M: which is online */
	bool dormant;			/* MR: the pool is better off without it */
	bool has_guest;			/* a hint: a caller is running on its CPU */

	/* Spares. */
	struct list_head node;		/* L: in spares.idle; M: in spares.retired */
	bool summoned;			/* LR */
	unsigned long idle_since;	/* L */
};

struct fjq_job_queue {
	struct list_head queued;	/* L: by ticket */
	unsigned int nr_queued;		/* LR */
	struct list_head running;	/* L: of struct fjq_run */
	u64 next_ticket;		/* L */
	u64 head_at_tick;		/* L: first in the queue at the last tick */
	bool closed;			/* L: shut down */
	bool cancelled;			/* L: and every job is to be cancelled */
	wait_queue_head_t changed;	/* a job started or finished */
};

struct fjq_spares {
	unsigned int max;		/* LR */
	unsigned int nr;		/* LR: alive, or about to be */
	unsigned int nr_busy;		/* L: on an errand */
	unsigned int nr_summoned;	/* L: about to choose one */
	unsigned int nr_unborn;		/* L: summoned, and still to be created */
	struct list_head idle;		/* L: the most recently used first */
	struct list_head retired;	/* M: without a thread */

	/* What they are wanted for. */
	struct list_head handoffs;	/* L */
	unsigned int nr_handoffs;	/* L */
	bool job_starved;		/* L */
	unsigned int nr_feeding;	/* L: spares that run a starved job */
	atomic_t nr_blocked;		/* A: threads in fjq_block_begin() */
	atomic_t nr_joining;		/* A: pool threads asleep in a join */
	unsigned int nr_stand_ins;	/* LR: spares that replace those two */

	struct work_struct grow;
	struct delayed_work shrink;
};

/*
 * Ids run through the per-CPU workers, then the slots that callers borrow, then
 * the spares.  A worker is never freed before its pool, so any thread may look
 * into any other's.
 */
struct fjq_pool {
	struct fjq_worker **workers;	/* by id; C below @nr_ids */
	unsigned int nr_workers;	/* C */
	unsigned int first_spare;	/* C */
	unsigned int nr_ids;		/* M; grows by a release, for fjq_nr_ids() */
	unsigned long *active;		/* A: ids whose deque may hold tasks */
	unsigned long *idle;		/* A: per-CPU workers that want to be woken */
	struct fjq_thread **on_cpu;	/* MR: by CPU, a worker whose home it is */
	struct fjq_pool_attrs attrs;	/* C, but for .nice: M; no .cpus or .max_spares */

	raw_spinlock_t lock ____cacheline_aligned_in_smp;
	struct fjq_job_queue jobs;
	struct fjq_spares spares;

	atomic_t ticks_left ____cacheline_aligned_in_smp;	/* A: see wake.c */
	struct hrtimer tick;

	struct mutex mutex ____cacheline_aligned_in_smp;	/* see M above */
	cpumask_var_t cpus;		/* M */
	cpumask_var_t usable_cpus;	/* M: those online, or else others that are */
	struct hlist_node hotplug_node;	/* the CPU hotplug core's */
	struct list_head node;		/* fjq_pools_mutex */
	char name[FJQ_POOL_NAME_LEN];	/* C */
	struct kobject kobj;		/* its release frees the pool */
};

extern struct fjq_pool *fjq_common_pool;
extern struct workqueue_struct *fjq_wq;
extern struct list_head fjq_pools;	/* fjq_pools_mutex */
extern struct mutex fjq_pools_mutex;

int fjq_sched_init(void);
void fjq_sched_exit(void);
struct fjq_pool *fjq_pool_create_from_params(const char *name);
void fjq_pool_free(struct fjq_pool *pool);

static inline unsigned int fjq_max_ids(const struct fjq_pool *pool)
{
	return pool->first_spare + FJQ_MAX_SPARES;
}

static inline unsigned int fjq_nr_ids(const struct fjq_pool *pool)
{
	/* Pairs with the release in fjq_spare_alloc(). */
	return fjq_load_acquire(&pool->nr_ids);
}

static inline bool fjq_is_caller(const struct fjq_worker *w)
{
	return w->id >= w->pool->nr_workers && w->id < w->pool->first_spare;
}

static inline struct fjq_thread *fjq_thread_of(struct fjq_worker *w)
{
	return container_of(w, struct fjq_thread, w);
}

#endif /* _FJQ_POOL_H */
