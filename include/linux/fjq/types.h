/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The types that callers embed and the inline paths need.  Their fields are
 * fjq's own.  Include <linux/fjq.h> instead.
 */
#ifndef _LINUX_FJQ_TYPES_H
#define _LINUX_FJQ_TYPES_H

#include <linux/atomic.h>
#include <linux/bits.h>
#include <linux/types.h>

struct fjq_charge;
struct fjq_completer_ops;
struct fjq_pool;
struct fjq_run;
struct fjq_task;
struct fjq_thread;
struct fjq_tree;
struct fjq_usage;
struct fjq_worker;

typedef int (*fjq_fn)(struct fjq_worker *w, struct fjq_task *task);

/*
 * What the tasks of one job or invoke share.  Anyone may set @cancelled, and the first to
 * come sets @error.  The rest is constant while the tasks run.
 */
struct fjq_scope {
	struct fjq_scope *parent;	/* the scope of the task that made this invoke */
	bool cancelled;
	bool detached;			/* it is not cancelled with @parent */
	bool is_job;			/* it is cancelled with @pool */
	bool for_reclaim;		/* memory reclaim may be waiting for it */
	atomic_t error;			/* why it was aborted, or a typed task did not run */
	struct fjq_pool *pool;		/* a job's; or that of the task that made this invoke */
	const struct fjq_run *run;	/* of the job or work item that waits for it, or NULL */
	struct task_struct *signalled;	/* a fatal signal to it cancels */
	struct task_struct *payer;	/* helpers charge its cgroups, or else NULL */
	const struct fjq_charge *charge;	/* or these, if that thread has taken them on */
	struct fjq_usage *usage;	/* where to add up the cost, or NULL */
};

/* fjq_task.state: none of these means "in the ring". */
#define FJQ_TASK_SPILLED	BIT(0)	/* went to the spill list */
#define FJQ_TASK_COMPLETER	BIT(1)	/* nobody will join it */
#define FJQ_TASK_TREE		BIT(2)	/* stands for a tree of completers */
#define FJQ_TASK_DONE		BIT(3)
#define FJQ_TASK_JOINED		BIT(4)	/* kept only by the debug checks */
#define FJQ_TASK_NOFS		BIT(5)	/* forked under memalloc_nofs_save() */
#define FJQ_TASK_MEMALLOC	GENMASK(6, 5)	/* that, or memalloc_noio_save() */
#define FJQ_TASK_SPAWNED	BIT(7)	/* a group's, which no join may run */
#define FJQ_TASK_THIEF_SHIFT	8	/* above it: the thief's id, plus one */

/* A fork sets only @older.  The rest is filled in if the task is published: see deque.c. */
struct fjq_task {
	fjq_fn fn;			/* NULL in a completer */
	union {
		struct fjq_task *older;	/* the next in its owner's private list */
		unsigned long index;	/* the owner's alone: its place in the ring */
	};
	struct fjq_scope *scope;
	unsigned int state;		/* written by whoever holds the task */
	int status;			/* published by FJQ_TASK_DONE */
	struct list_head spill_node;	/* fjq_ring.lock */
};

struct fjq_completer {
	struct fjq_task task;
	const struct fjq_completer_ops *ops;
	struct fjq_completer *parent;
	struct fjq_tree *tree;
	long forked;			/* children; its compute's alone */
	atomic_long_t pending;		/* zero when it may complete: see completer.c */
	atomic_t status;		/* the first error at or below it */
	bool again;			/* its compute writes it, before it changes @pending */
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
 * @FJQ_STAT_JOB: jobs and work items started
 * @FJQ_STAT_INVOKE: invokes and loops, but for those run serially
 * @FJQ_STAT_IDLE_SLEEP: sleeps of a worker with no work
 * @FJQ_STAT_BLOCK: outermost calls of fjq_block_begin(), which a task's wait for a job makes too
 * @FJQ_STAT_HANDOFF: tasks that a spare ran because the stack was short
 * @FJQ_STAT_STEAL_ATTEMPT: looks into another thread's deque by a thread with no task
 * @FJQ_STAT_OFFER: writes to the pool's bitmap of deques that have tasks
 * @FJQ_STAT_ASK: requests to a thread to publish its private tasks
 * @FJQ_STAT_FORCE: those of them that it did not answer, so that the thief did it
 * @FJQ_STAT_IPI: interrupts sent for that
 * @FJQ_STAT_JOB_STEAL: jobs and work items that a thread took from another CPU's inbox
 * @FJQ_STAT_POOL_LOCK: acquisitions of the lock that all of the pool's threads share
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
	FJQ_STAT_STEAL_ATTEMPT,
	FJQ_STAT_OFFER,
	FJQ_STAT_ASK,
	FJQ_STAT_FORCE,
	FJQ_STAT_IPI,
	FJQ_STAT_JOB_STEAL,
	FJQ_STAT_POOL_LOCK,
	FJQ_NR_STATS
};

/*
 * What the inline paths need of the thread that runs a task, its owner.  Other threads
 * get the owner's attention through @doorbell and @floor: see fjq/sched/fork/deque.c.
 */
struct fjq_worker {
	struct fjq_task *newest;	/* of the private list; the owner writes, thieves read */
	unsigned long floor;		/* a join or call below it takes the slow path */
	atomic_t doorbell;		/* a fork takes the slow path unless this is zero */
	unsigned long joins;		/* FJQ_STAT_JOIN_TOP; the owner writes, others read */
};

#endif /* _LINUX_FJQ_TYPES_H */
