/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The types that callers embed and the inline paths need.  Their fields are
 * fjq's own.  Include <linux/fjq.h> instead.
 */
#ifndef _LINUX_FJQ_TYPES_H
#define _LINUX_FJQ_TYPES_H

#include <linux/bits.h>
#include <linux/cache.h>
#include <linux/completion.h>
#include <linux/rcuwait.h>
#include <linux/spinlock_types.h>
#include <linux/types.h>

struct fjq_completer_ops;
struct fjq_pool;
struct fjq_task;
struct fjq_tree;
struct fjq_usage;
struct fjq_worker;

typedef int (*fjq_fn)(struct fjq_worker *w, struct fjq_task *task);

/* What the tasks of one job or invoke share.  Only @cancelled ever changes. */
struct fjq_scope {
	struct fjq_scope *parent;	/* whose cancellation this inherits */
	bool cancelled;			/* anyone may set it; orders nothing */
	unsigned int memalloc;		/* PF_MEMALLOC_NOFS and _NOIO */
	struct task_struct *signalled;	/* a fatal signal to it cancels */
	struct fjq_pool *invoked_from;	/* a thread of it waits for these tasks, or NULL */
	struct fjq_usage *usage;	/* where to add up the cost, or NULL */
};

/* fjq_task.state: none of these means "in the ring". */
#define FJQ_TASK_SPILLED	BIT(0)	/* went to the spill list */
#define FJQ_TASK_COMPLETER	BIT(1)	/* nobody will join it */
#define FJQ_TASK_TREE		BIT(2)	/* stands for a tree of completers */
#define FJQ_TASK_DONE		BIT(3)
#define FJQ_TASK_JOINED		BIT(4)	/* kept only by the debug checks */
#define FJQ_TASK_THIEF_SHIFT	8	/* above it: the thief's id, plus one */

struct fjq_task {
	fjq_fn fn;
	struct fjq_scope *scope;	/* set by fork */
	unsigned int state;		/* written by whoever holds the task */
	int status;			/* published by FJQ_TASK_DONE */
	struct list_head spill_node;	/* fjq_deque.spill_lock */
};

struct fjq_completer {
	struct fjq_task task;
	const struct fjq_completer_ops *ops;
	struct fjq_completer *parent;
	struct fjq_tree *tree;
	int forked;			/* children; its compute's alone */
	atomic_t pending;		/* @forked once the compute ends, less those done */
	atomic_t status;		/* the first error at or below it */
};

struct fjq_job {
	struct fjq_scope scope;
	struct fjq_task *root;
	void (*done)(struct fjq_job *job, int status);
	struct fjq_pool *queued_on;	/* that pool's lock; RCU to find the lock */
	struct list_head node;		/* likewise */
	u64 ticket;			/* likewise */
	atomic_t busy;			/* set from submission to completion */
	int status;			/* published by @finished */
	struct completion finished;
};

/* The ring holds the tasks at indices [base, top).  See fjq/sched/deque.c. */
struct fjq_deque {
	unsigned long top;		/* the owner writes, thieves read */
	unsigned long limit;		/* owner: no room is known from here on */
	struct fjq_task **ring;		/* slots: the owner writes, thieves read */
	unsigned long mask;		/* constant */

	unsigned long base ____cacheline_aligned_in_smp;	/* cmpxchg() only */
	unsigned long capacity;		/* constant */
	raw_spinlock_t spill_lock;
	struct list_head spill;		/* spill_lock; oldest first */
	bool spilled;			/* @spill is not empty; written under the lock */
};

/**
 * enum fjq_stat - what a pool counts, for fjq_pool_stat()
 * @FJQ_STAT_JOIN_TOP: joins and unforks that took back the newest task
 * @FJQ_STAT_JOIN_DEEP: joins that took the task from deeper in the deque
 * @FJQ_STAT_JOIN_DONE: joins that found the task finished
 * @FJQ_STAT_JOIN_STOLEN: joins that found the task with a thief
 * @FJQ_STAT_JOIN_SLEEP: sleeps of a join with nothing to help
 * @FJQ_STAT_HELP_THIEF: steals by a join from its task's thief
 * @FJQ_STAT_HELP_CHAIN: steals by a join from the thief's thief, or beyond
 * @FJQ_STAT_POP: tasks that their owner ran without joining them
 * @FJQ_STAT_STEAL: all steals
 * @FJQ_STAT_SPILL: forks that found the ring full
 * @FJQ_STAT_JOB: submitted jobs started
 * @FJQ_STAT_INVOKE: invokes and loops, but for those run serially
 * @FJQ_STAT_IDLE_SLEEP: sleeps of a worker with no work
 * @FJQ_STAT_BLOCK: outermost calls of fjq_block_begin()
 * @FJQ_STAT_HANDOFF: tasks that a spare ran because the stack was short
 * @FJQ_NR_STATS: the number of counters
 */
enum fjq_stat {
	FJQ_STAT_JOIN_TOP,
	FJQ_STAT_JOIN_DEEP,
	FJQ_STAT_JOIN_DONE,
	FJQ_STAT_JOIN_STOLEN,
	FJQ_STAT_JOIN_SLEEP,
	FJQ_STAT_HELP_THIEF,
	FJQ_STAT_HELP_CHAIN,
	FJQ_STAT_POP,
	FJQ_STAT_STEAL,
	FJQ_STAT_SPILL,
	FJQ_STAT_JOB,
	FJQ_STAT_INVOKE,
	FJQ_STAT_IDLE_SLEEP,
	FJQ_STAT_BLOCK,
	FJQ_STAT_HANDOFF,
	FJQ_NR_STATS
};

/* The readings with which a thread began its part in a job.  See meter.c. */
struct fjq_meter {
	bool running;
	u64 clock_ns;
	u64 runtime_ns;
	unsigned long switches;
	unsigned long tasks;
	unsigned long steals;
};

/*
 * A deque and the thread that owns it: a pool's worker, a spare, or a caller
 * that borrows it for one invoke.  It lives as long as its pool.
 *
 * O: the owner only.
 * P: the owner writes, with WRITE_ONCE(), and others may peek.
 * C: constant.
 */
struct fjq_worker {
	struct fjq_deque deque;

	/* With the deque, all that the inline paths touch. */
	struct fjq_scope *scope ____cacheline_aligned_in_smp;	/* O */
	unsigned long inline_floor;	/* O: @stack_floor, or ~0 when debugging */
	struct thread_info *info;	/* O */
	atomic_t doorbell;		/* who wants to hear of a fork: see wake.c */
	unsigned long stats[FJQ_NR_STATS];	/* P */

	struct fjq_pool *pool;		/* C */
	unsigned int id;		/* C: index in the pool */
	unsigned int block_depth;	/* P */
	unsigned long stack_floor;	/* O: no task starts below it */
	struct task_struct *thread;	/* P: the owner; RCU keeps it for others */
	struct hlist_node thread_node;	/* the lock of its bucket in worker.c */
	struct fjq_worker *outer;	/* O: the thread's worker before it took this one */
	struct fjq_worker *host;	/* O: the worker on this caller's CPU */
	unsigned int nr_unjoined;	/* O: kept only by the debug checks */
	unsigned int next_victim;	/* O */
	struct fjq_meter meter;		/* O */
	unsigned long polls;		/* P: moves while the owner is not stuck */
	const void *running;		/* P: the function of its root or stolen task */

	/* For helpers: see help.c. */
	struct fjq_task *joining;	/* P: stays valid while @join_lock is held */
	raw_spinlock_t join_lock;
	struct fjq_tree *tree;		/* P: all in the deque descends from it */
	unsigned long *watchers;	/* atomic bits: ids to wake at the next fork */
	struct rcuwait wait;		/* where the owner sleeps */
};

#endif /* _LINUX_FJQ_TYPES_H */
