/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pool and its threads.  Documentation/design.rst defines the terms.
 *
 * What protects each field:
 *
 * C: it is constant once the pool or thread exists.
 * O: only the thread's owner touches it.
 * L: pool->lock.
 * M: pool->mutex.
 * T: only the pool's tick touches it.
 * A: atomic operations.
 * H: nothing.  It is a hint, which several threads write with WRITE_ONCE().
 * R: after another letter, that others may read it with READ_ONCE().
 */
#ifndef _FJQ_POOL_H
#define _FJQ_POOL_H

#include <linux/fjq.h>
#include <linux/hrtimer.h>
#include <linux/mutex.h>
#include <linux/rcuwait.h>
#include <linux/workqueue.h>

#include "ring.h"

enum fjq_kind {
	FJQ_WORKER,			/* a kthread with a home CPU */
	FJQ_CALLER,			/* any thread, for as long as one invoke takes */
	FJQ_LENT,			/* a program's thread, until it must return to user mode */
	FJQ_RESCUER,			/* a kthread kept back for invokes that lack stack */
	FJQ_SPARE,			/* a kthread that comes and goes with the need for it */
};

/* What a spare is called for.  Each use has its share of the cap: see spare.c. */
enum fjq_use {
	FJQ_USE_HANDOFF,		/* run a task that needs a fresh stack */
	FJQ_USE_AWAITED,		/* run a queued job that a task is waiting for */
	FJQ_USE_JOB,			/* run any queued job */
	FJQ_USE_STAND_IN,		/* steal, in the place of a thread that sleeps */
	FJQ_NR_USES
};

/*
 * Which of several sleeping threads to wake.  The kernel mostly wakes a thread on the CPU where
 * it last ran, even if that is busy and the waker's is about to be idle.
 */
enum fjq_pick {
	FJQ_PICK_REMOTE,		/* another CPU's, as the waker goes on running */
	FJQ_PICK_LOCAL,			/* this CPU's, as the waker is about to sleep */
	FJQ_PICK_FREE_CPU,		/* like REMOTE, but no worker whose CPU a caller is using */
};

/* The readings with which a thread began its part in a job.  See watch/meter.c. */
struct fjq_meter {
	bool running;
	u64 clock_ns;
	u64 runtime_ns;
	unsigned long switches;
	unsigned long tasks;
	unsigned long steals;
};

/* A tree of completers.  It is on the stack of the task that waits for it, unless none does. */
struct fjq_tree {
	struct fjq_task task;		/* done when @holds is zero */
	struct fjq_pool *pool;		/* C */
	struct fjq_thread *owner;	/* C: the thread that waits, or else NULL */
	struct fjq_job *job;		/* C: if none does, the job that completes with it */
	bool withheld;			/* LR: its job is paused, or its owner works alone */
	atomic_t holds;			/* A: the root, and each thief still inside */
	int status;			/* the root's; published by dropping its hold */
	struct list_head loose;		/* L: its completers that are in no deque */
	struct list_head node;		/* L: in pool->loose_trees, or else empty */
};

/*
 * A deque, and what the pool knows of the thread that owns it.  It lives as long as the
 * pool, so any thread may look into it, although its owners come and go.
 */
struct fjq_thread {
	struct fjq_worker w;		/* what tasks are given */
	struct fjq_scope *scope;	/* OR: of the task that is running */
	unsigned long stack_floor;	/* O: no task starts below it */
	struct thread_info *info;	/* O: the owner's */
	unsigned long stats[FJQ_NR_STATS];	/* OR, but see fjq_stat() */
	unsigned long polls;		/* OR: moves while the owner is not stuck */
	const void *running;		/* OR: the function of its root or stolen task */
	unsigned int block_depth;	/* OR */
	bool awaits_jobs;		/* OR: it is blocked in one of fjq's own waits */
	unsigned int nr_unjoined;	/* O: kept only by the debug checks */
	unsigned int nr_claimed;	/* O: tasks that it runs for other threads' joins */
	unsigned int next_victim;	/* O */
	struct fjq_tree *draining;	/* O: its task is a completer of this tree, or NULL */
	bool active;			/* O: it has set its bit in pool->active */
	bool alone;			/* C: it has no id, so no other thread learns of its tasks */
	struct fjq_meter meter;		/* O */

	/* An invoke in another pool gives the owner a second fjq_thread, and so on. */
	struct fjq_thread *outer;	/* O: the one that it had before this */
	struct fjq_thread *outermost;	/* O: its first, which may be this */
	struct fjq_thread *innermost;	/* O: its newest; valid in the outermost */
	bool nested;			/* OR: it has a newer one than this */
	struct fjq_thread *displaced;	/* O: the worker whose CPU this caller is using */
	struct hlist_node owner_node;	/* the lock of its bucket in thread.c */

	struct fjq_ring ring;
	struct fjq_thread *forcer;	/* ring.lock, R: the thief that asked for the list */
	struct fjq_task *forced;	/* ring.lock, R: the newest task that it took */

	struct fjq_pool *pool;		/* C */
	unsigned int id;		/* C: its index in pool->threads */
	enum fjq_kind kind;		/* C */
	struct task_struct *owner;	/* OR, and RCU keeps it; a caller claims it by cmpxchg() */
	pid_t pid;			/* OR: the owner's, or the last one's */
	int node;			/* OR: where the owner was when it last offered tasks */
	struct rcuwait wait;		/* where the owner sleeps */

	/* For joins that help it: see tasks/search.c. */
	struct fjq_task *joining;	/* OR: stays valid while @join_lock is held */
	raw_spinlock_t join_lock;
	struct fjq_tree *tree;		/* OR: all in the deque descends from it */
	atomic_long_t watchers;		/* A: bit (id % BITS_PER_LONG) of each join to wake */

	/* Taking turns, for all but callers: see turn.c. */
	atomic_t turn;			/* A: enum fjq_turn */
	unsigned int turn_ticks;	/* H: ticks that found it running in this turn */
	bool turn_over;			/* H: it should pass the turn on */
	bool turn_granted;		/* H: it has not slept since it was given the turn */
	u64 ticket;			/* L: of its job, while it waits for a turn */
	int last_cpu;			/* L: likewise, or while it is an idle spare */
	struct list_head turn_node;	/* L: in turns.waiting, or else empty */
	unsigned long switches_seen;	/* T */
	unsigned int ticks_off_cpu;	/* T: in a row, although runnable */

	/* Kthreads. */
	struct task_struct *kthread;	/* M: NULL while a spare is retired */
	int cpu;			/* MR: a worker's home */
	bool dormant;			/* MR: a worker that has no CPU to itself */
	bool roaming;			/* H: a worker that may leave its home */
	bool stranded;			/* H: it is to be moved off its CPU, which it does not get */
	bool caller_on_cpu;		/* H: a caller is running on this worker's home */

	/* Spares and the rescuer.  Whoever calls one sets the first two. */
	enum fjq_use use;
	struct fjq_handoff *handoff;
	struct list_head spare_node;	/* L: in spares.idle; M: in spares.retired */
	unsigned long idle_since;	/* L */

	unsigned long progress_seen;	/* only the watchdog touches these two */
	bool stall_reported;
};

/* Every accepted job is in one of the first three lists until it completes. */
struct fjq_queue {
	struct list_head queued;	/* L: by ticket */
	struct list_head awaited;	/* L: queued too, but a task waits for each */
	struct list_head running;	/* L */
	struct list_head callbacks;	/* L: of struct fjq_callback */
	struct list_head submitters;	/* L: of struct fjq_submitter; empty unless it is full */
	unsigned int nr_queued;		/* LR: in the first two lists */
	u64 next_ticket;		/* L */
	bool closed;			/* LR: shut down */
	bool cancelled;			/* L: and every job is to be cancelled */
};

/* @held and @blocked count the threads in those states of enum fjq_turn. */
struct fjq_turns {
	atomic_t held;			/* A: may exceed @nr for a while */
	atomic_t blocked;		/* A: BLOCKED or ASLEEP */
	unsigned int nr;		/* MR: see fjq_count_turns() */
	unsigned int extra;		/* TR: more turns, until the next tick */
	struct list_head waiting;	/* L: threads that passed their turn on, in that order */
	unsigned int nr_waiting;	/* LR */
	unsigned int overtakes;		/* L: of the first of those, when its turn was due */
	atomic_t passes;		/* A: turns handed out while some waited */
	unsigned int served;		/* LR: jobs started in turn, and threads resumed */
};

/*
 * Each of the @nr spares is in @idle or counted in @busy.  A hand-off is counted in @busy
 * from the moment it is accepted, so each one in @handoffs is sure to get a spare.  The sum
 * of @busy, and @nr, exceed @max only when that has just been lowered.
 */
struct fjq_spares {
	unsigned int max;		/* LR */
	unsigned int nr;		/* LR */
	unsigned int busy[FJQ_NR_USES];	/* L */
	bool wanted;			/* L: a use other than a hand-off found none idle */
	struct list_head handoffs;	/* L: those that wait for a spare to be created */
	struct list_head idle;		/* L: the most recently used first */
	struct list_head retired;	/* M: without a kthread */
	atomic_t rescuer_taken;		/* A */
	struct work_struct grow;
	struct delayed_work shrink;
};

struct fjq_tick {
	atomic_t left;			/* A: see fjq_tick_request() */
	struct hrtimer timer;
	unsigned int served_seen;	/* T */
	unsigned int stalled;		/* T: ticks in a row with a queue that did not move */
	unsigned long placed;		/* T: jiffies when it last had the threads placed */
};

/* Ids run through the workers, the callers, the rescuer and then the spares. */
struct fjq_pool {
	struct fjq_thread **threads;	/* by id; C below @nr_ids */
	unsigned int nr_workers;	/* C */
	unsigned int nr_callers;	/* C */
	unsigned int first_spare;	/* C */
	unsigned int nr_ids;		/* M; grows by a release, for fjq_nr_ids() */
	unsigned long *active;		/* A: ids that run tasks or look for them */
	unsigned long *offering;	/* A: ids whose deques may have tasks: see wake.c */
	unsigned long *idle;		/* A: workers that sleep for lack of work */
	unsigned long *watching;	/* A: ids that sleep in a join and could help */
	struct fjq_thread **on_cpu;	/* MR: by CPU, a worker whose home it is */
	unsigned int max_queued;	/* C */
	enum fjq_when_full when_full;	/* C */
	unsigned int keep_alive_ms;	/* C */
	bool oldest_first;		/* C */
	bool debug;			/* C */
	bool lent;			/* C: its workers are a program's threads, and it has no other */

	raw_spinlock_t lock ____cacheline_aligned_in_smp;
	struct fjq_queue jobs;
	struct list_head loose_trees;	/* LR: see loose.c */
	struct fjq_spares spares;
	struct fjq_turns turns ____cacheline_aligned_in_smp;
	struct fjq_tick tick ____cacheline_aligned_in_smp;

	struct mutex mutex ____cacheline_aligned_in_smp;	/* see M above */
	atomic_t nr_lone_callers;	/* A: those that got no id */
	int nice;			/* MR */
	bool default_cpus;		/* M: @cpus follows the housekeeping CPUs */
	bool worker_per_cpu;		/* C: no number of workers was asked for */
	unsigned int first_home;	/* C: worker 0's home is this one of @cpus */
	cpumask_var_t cpus;		/* M */
	cpumask_var_t online;		/* M: as the hotplug callbacks have told it */
	cpumask_var_t usable;		/* M: those of @cpus that are online, or else others */
	unsigned int nr_usable;		/* MR: how many those are */
	cpumask_var_t elsewhere;	/* M: scratch, for fjq_thread_rescue() */
	struct work_struct place;	/* unless it is lent */
	struct rcu_work destroy;	/* only if it is */
	atomic_t nr_lent;		/* likewise: threads that are in fjq_lend_thread() */
	struct hlist_node hotplug_node;	/* the CPU hotplug core's */

	struct list_head node;		/* fjq_pools_mutex, as are the next three */
	struct kobject *dir;
	struct fjq_dir_name *dir_name;
	int dir_number;
	char name[FJQ_POOL_NAME_LEN];	/* C */
};

extern struct fjq_pool *fjq_common_pool;	/* changes only while fjq starts and ends */
extern struct list_head fjq_pools;	/* fjq_pools_mutex */
extern struct mutex fjq_pools_mutex;
extern struct workqueue_struct *fjq_wq;
extern struct workqueue_struct *fjq_place_wq;
extern struct cpumask fjq_isolated;	/* A: CPUs that the administrator has set aside */

static inline struct fjq_pool *fjq_pool_or_common(struct fjq_pool *pool)
{
	return pool ?: READ_ONCE(fjq_common_pool);
}

static inline unsigned int fjq_max_ids(const struct fjq_pool *pool)
{
	return pool->first_spare + (pool->lent ? 0 : FJQ_MAX_SPARES);
}

/* Any user can have a lent pool made, so its memory is charged to them. */
static inline gfp_t fjq_pool_gfp(const struct fjq_pool *pool)
{
	return pool->lent ? GFP_KERNEL_ACCOUNT : GFP_KERNEL;
}

static inline unsigned int fjq_nr_ids(const struct fjq_pool *pool)
{
	/* Pairs with the release in fjq_thread_add(). */
	return fjq_load_acquire(&pool->nr_ids);
}

static inline struct fjq_thread *fjq_rescuer(const struct fjq_pool *pool)
{
	return pool->threads[pool->first_spare - 1];
}

static inline struct fjq_thread *fjq_thread_of(struct fjq_worker *w)
{
	return container_of(w, struct fjq_thread, w);
}

/* The caller holds the pool's lock, and @t is on one of its lists of sleepers. */
static inline bool fjq_suits_pick(const struct fjq_thread *t, enum fjq_pick pick)
{
	return (t->last_cpu == smp_processor_id()) == (pick == FJQ_PICK_LOCAL);
}

#endif /* _FJQ_POOL_H */
