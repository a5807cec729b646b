/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A pool and its threads, with a struct inside each for every part of the scheduler that keeps
 * state there.  Documentation/design.rst explains the parts and their terms.
 *
 * What protects each field:
 *
 * C: it is constant once the pool or thread exists.
 * O: only the thread's owner touches it.
 * S: the lock of the seat.
 * L: pool->lock.
 * M: pool->mutex.
 * T: only one of the pool's ticks touches it.
 * A: atomic operations.
 * H: nothing.  It is a hint, which several threads write with WRITE_ONCE().
 * R: after another letter, that others may read it with READ_ONCE() or list_empty().
 */
#ifndef _FJQ_SCHED_POOL_H
#define _FJQ_SCHED_POOL_H

#include <linux/fjq.h>
#include <linux/hrtimer.h>
#include <linux/mutex.h>
#include <linux/rcuwait.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "fork/ring.h"
#include "ids.h"

enum fjq_kind {
	FJQ_WORKER,			/* a seat's own thread: a kthread, or else a program's */
	FJQ_CALLER,			/* any thread, for as long as one invoke takes */
	FJQ_SPARE,			/* a kthread that comes and goes with the need for it */
};

/* What a thread is wanted for, the most pressing first.  See threads/spare.c. */
enum fjq_need {
	FJQ_FOR_OVERDRAFT,		/* by a thread that was itself let past the cap */
	FJQ_FOR_STACK,			/* a task that needs a fresh stack */
	FJQ_FOR_AWAITED,		/* a queued item that a task waits for */
	FJQ_FOR_SLEEPER,		/* the tasks of a thread that is asleep */
	FJQ_FOR_QUEUE,			/* an item of a queue that has nothing started */
	FJQ_FOR_ITEM,			/* any item */
	FJQ_FOR_STEAL,			/* any task */
	FJQ_NR_NEEDS
};

/* What a thread inherits from the one that waits for it. */
struct fjq_chain {
	u16 stacks;			/* threads that wait, one for the next, above this one */
	bool overdraft;			/* one of them was let past the cap */
	bool rescued;			/* one of them is the kworker of fork/handoff.c */
} __aligned(4);

enum fjq_state {
	FJQ_AWAY,			/* it has no seat, and cannot be called to one */
	FJQ_IDLE,			/* it sleeps until it is called to a seat */
	FJQ_RUNNING,
	FJQ_LONG,			/* it has run one item or task for FJQ_LONG_US */
	FJQ_ASLEEP,			/* it was found asleep in a task */
	FJQ_BLOCKED,			/* it is in fjq_block_begin() */
};

/* How one queue's long items hold back its others, at one seat.  See threads/seat.c. */
struct fjq_pace {
	unsigned int holds;		/* SR: none may start unless this is zero */
	atomic_t *nr_long;		/* C: the queue's count, over all seats */
};

/* A thread's time at a seat.  Nested invokes and hand-offs go on with the same shift. */
struct fjq_shift {
	struct task_struct *deputy;	/* OR, and RCU: the spare that has taken over, or NULL */
	struct fjq_thread *thief;	/* OR: whom it sleeps behind in a join, or NULL */
	unsigned int block_depth;	/* OR */
	bool passing;			/* OR: to or from a deputy, so neither may be running */
	unsigned long switches;		/* O: its nvcsw when it began, or 0 after an announced sleep */
	u8 vain_spins;			/* O: after other inboxes' items, in a row */
	unsigned int only;		/* O: past the cap, BIT() of the need it was called for */

	struct fjq_seat *seat;		/* set by whoever calls it */
	enum fjq_state state;		/* SR */
	struct list_head node;		/* S: in one of the seat's two lists, or else empty */
	struct fjq_pace *pace;		/* OR, reset under S: of what it runs; NULL in between */
	struct fjq_pace *long_pace;	/* S: that, when it turned long */
	u32 age_us;			/* S: time that it has been runnable in what it runs */
	u32 cpu_us;			/* S: and on a CPU */
	u32 hold_us;			/* S: it holds @long_pace until that CPU time, or 0 */
	u8 ticks_off_cpu;		/* S: in a row, although runnable */
	bool stranded;			/* H: its task is to be moved off that CPU */
	unsigned long switches_seen;	/* S */
};

/* A worker's or spare's kthread. */
struct fjq_kthread {
	struct task_struct *task;	/* M, and L while idle: NULL while a spare is retired */
	bool roaming;			/* H: a worker that may leave its seat's CPU */
	enum fjq_need need;		/* L: what a spare was called for */
	struct fjq_handoff *handoff;	/* given to an idle spare by a release */
	unsigned long idle_since;	/* L */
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

struct fjq_watched {
	unsigned long stats[FJQ_NR_STATS];	/* OR, but see fjq_stat() */
	unsigned long polls;		/* OR: moves while the owner is not stuck */
	const void *running;		/* OR: the function of its item, root or stolen task */
	pid_t pid;			/* OR: the owner's, or the last one's */
	bool waits;			/* OR: for jobs, or in another pool, so it is not stuck */
	unsigned int nr_unjoined;	/* O: kept only by the debug checks */
	struct fjq_meter meter;		/* O */
	unsigned long progress_seen;	/* only the watchdog touches these two */
	bool stall_reported;
};

/*
 * A deque, and what fork and join know of the thread that owns it.  It lives as long as the
 * pool, so any thread may look into it, although its owners come and go.
 */
struct fjq_thread {
	struct fjq_worker w;		/* what tasks are given */
	struct fjq_scope *scope;	/* OR: of the task that is running */
	struct fjq_tree *draining;	/* O: its task is a completer of this tree, or NULL */
	struct fjq_pool *pool;		/* C */
	struct task_struct *owner;	/* OR, and RCU keeps it; a caller claims it by cmpxchg() */
	unsigned long stack_floor;	/* O: no task starts below it */
	unsigned int id;		/* C: its index in pool->threads */
	enum fjq_kind kind;		/* C */
	bool alone;			/* C: it has no id, so no other thread learns of its tasks */
	bool active;			/* O: it is in pool->active, or if @alone in pool->lone */
	struct fjq_chain chain;		/* OR */
	unsigned int nr_claimed;	/* O: tasks that it runs for other threads' joins */
	unsigned int next_victim;	/* O */
	unsigned int generation;	/* O: of the spawned task that it runs; see algo/group.c */
	unsigned int nr_spawns;		/* O: these two are for fjq_hold_back() there */
	unsigned int vain_stops;
	const struct fjq_charge *charge;	/* O: whom the owner charges, or NULL */

	/* An invoke in another pool gives the owner a second fjq_thread, and so on. */
	struct fjq_thread *outer;	/* O: the one that it had before this */
	struct fjq_thread *innermost;	/* O: its newest; valid only in its first */
	struct fjq_seat *displaced;	/* O: the seat whose CPU this caller is using */
	struct fjq_shift *shift;	/* OR, and RCU: @own_shift, or that of whom it works for */
	struct hlist_node owner_node;	/* the lock of its bucket in fork/owner.c */
	struct list_head pool_node;	/* L: in pool->lone or spares.idle; M: in spares.retired */

	struct fjq_watched watched;

	struct fjq_ring ring;
	struct fjq_thread *forcer;	/* ring.lock, R: the thief that asked for the list */
	struct fjq_task *forced;	/* ring.lock, R: the newest task that it took */
	int node;			/* OR: where the owner was when it last offered tasks */
	struct rcuwait wait;		/* where the owner sleeps */

	/* For joins that help it: see fork/search.c. */
	struct fjq_task *joining;	/* OR: stays valid while @join_lock is held */
	raw_spinlock_t join_lock;
	struct fjq_tree *tree;		/* OR: all in the deque descends from it */
	atomic_t watchers;		/* A: bit (id % FJQ_SHARD) of each join to wake */

	struct fjq_shift own_shift ____cacheline_aligned_in_smp;
	struct fjq_kthread kthread;
};

/* The items that were queued at one seat.  See queues/inbox.c.  All of it is S. */
struct fjq_inbox {
	struct list_head lanes;		/* R: those with an item that may start, in rotation */
	unsigned int nr_queued;
	unsigned int stalled_us;	/* for which ticks have seen items here, and none start */
	unsigned long accepted;		/* items, ever */
	unsigned long ended;
	bool started;			/* an item, since the last tick */
	bool forced;			/* a thread has been called for this stall */
	bool items_next;		/* H: a sleeper's task went last, so an item goes next */
	u8 crowded;			/* so many more items go to other CPUs first */
	u8 crowded_next;		/* and so many after the next late start */
	u64 woken_ns;			/* H: when a submitter on this CPU called a thread, or 0 */
	u64 busy_since_ns;		/* when a thread last began an item here, or was called */
};

/* The right to run one thread, and to start items on one CPU. */
struct fjq_seat {
	raw_spinlock_t lock;
	unsigned int nr_running;	/* SR: shifts that are FJQ_RUNNING */
	unsigned int nr_long;		/* SR: FJQ_LONG */
	unsigned int nr_holding;	/* SR: those of the long ones that hold their pace */
	unsigned int sleepy;		/* SR: not zero if a thread has lately slept unannounced */
	struct list_head awake;		/* SR: shifts that are running or long */
	struct list_head asleep;	/* SR: FJQ_ASLEEP */
	struct fjq_pace steals;		/* as a queue's, for threads that run stolen tasks */
	struct fjq_inbox inbox;

	struct fjq_pool *pool;		/* C */
	unsigned int id;		/* C */
	struct fjq_thread *worker;	/* C: NULL if it is for a CPU that the pool may gain */
	int cpu;			/* MR */
	bool open;			/* M and S, R: its CPU is online, and has no other seat */
	u8 caller_ticks;		/* H: for so many more, thieves leave its CPU to a caller */
} ____cacheline_aligned_in_smp;

/* Each of the @nr spares is in @idle, or counted in @busy. */
struct fjq_spares {
	unsigned int max;		/* LR: the cap */
	bool elastic;			/* LR: the cap is the default, and so may be exceeded */
	unsigned int nr;		/* LR */
	unsigned int busy;		/* LR */
	bool wanted;			/* L: another is to be created */
	unsigned int failures;		/* LR: to create one */
	unsigned int nr_past[FJQ_NR_NEEDS];	/* L: busy ones that were let past the cap */
	unsigned long moved[FJQ_NR_NEEDS];	/* L: jiffies when one of those came or went */
	unsigned long refused;		/* LR: jiffies when work that has started got none */
	struct list_head idle;		/* L: the most recently used first */
	struct list_head retired;	/* M: without a kthread */
	atomic_t nr_waiting;		/* A: hand-offs that have no spare yet, */
	wait_queue_head_t wait;		/* which sleep here */
	struct work_struct grow;
	struct delayed_work shrink;
};

/* The timer of FJQ_SHARD seats. */
struct fjq_tick {
	atomic_t left;			/* A: see fjq_tick_request() */
	struct hrtimer timer;
	struct timer_list relay;	/* starts @timer, for a CPU that is isolated */
	struct fjq_pool *pool;		/* C */
	u64 last_ns;			/* T: when it last ran, or 0 if it has stopped since */
} ____cacheline_aligned_in_smp;

/* Where a pool's kthreads run.  See threads/place.c. */
struct fjq_placement {
	int nice;			/* MR */
	bool default_cpus;		/* M: @cpus follows the housekeeping CPUs */
	bool worker_per_cpu;		/* C: no number of workers was asked for */
	unsigned int first_home;	/* C: seat 0 has this one of @cpus */
	cpumask_var_t cpus;		/* M */
	cpumask_var_t online;		/* M: as the hotplug callbacks have told it */
	cpumask_var_t usable;		/* M: those of @cpus that are online, or else others */
	cpumask_var_t elsewhere;	/* M: scratch */
	unsigned int nr_usable;		/* MR: how many are in @usable */
	unsigned long last;		/* T: jiffies when the first tick last queued @work */
	struct work_struct work;
	struct hlist_node hotplug_node;	/* the CPU hotplug core's */
};

/* Thread ids run through the workers, the callers and then the spares. */
struct fjq_pool {
	struct fjq_thread **threads;	/* by id; C below @nr_ids */
	unsigned int nr_workers;	/* C */
	unsigned int nr_callers;	/* C */
	unsigned int nr_ids;		/* M; grows by a release, for fjq_nr_ids() */
	unsigned int max_ids;		/* C */
	struct fjq_ids *active;		/* A: threads that the tick and a cancellation must reach */
	struct fjq_ids *offering;	/* A: threads whose deques may have tasks */
	struct fjq_ids *watching;	/* A: threads that sleep in a join and could help */

	struct fjq_seat *seats;		/* C: a worker's has its id */
	unsigned int nr_seats;		/* C */
	unsigned int nr_open;		/* MR */
	struct fjq_seat **seat_of;	/* MR: by CPU, where that CPU's items go */
	struct fjq_ids *free;		/* S: open seats that have room for a thread */
	struct fjq_ids *backlogs;	/* S: seats whose items other seats may take */
	struct fjq_tick *ticks;		/* C */
	void (*thread_main)(struct fjq_thread *t);	/* C: what its kthreads run */

	struct fjq_queue *queue;	/* C: for fjq_submit() */
	unsigned int max_queued;	/* C */
	enum fjq_when_full when_full;	/* C */
	unsigned int keep_alive_ms;	/* C */
	bool oldest_first;		/* C */
	bool debug;			/* C */
	bool lent;			/* C: its threads are a program's, and it has no spares */
	bool closed;			/* set once: it refuses jobs */
	bool cancelled;			/* set once: and cancels those that it has */
	bool sleeper_has_tasks;		/* H: see fork/steal.c */

	raw_spinlock_t lock ____cacheline_aligned_in_smp;
	unsigned long nr_locks;		/* LR: FJQ_STAT_POOL_LOCK */
	struct list_head loose_trees;	/* LR: see fork/loose.c */
	struct list_head lone;		/* LR: active callers that got no deque */
	atomic_t nr_lone;		/* A: all callers that got none */
	unsigned int next_sleeper;	/* H: the id from which to look for a sleeper's tasks */
	atomic_t nr_long_thieves;	/* A: for each seat's @steals */
	struct fjq_spares spares;

	struct mutex mutex ____cacheline_aligned_in_smp;	/* see M above */
	struct fjq_placement place;
	struct rcu_work destroy;	/* only if it is lent */
	atomic_t nr_lent;		/* likewise: threads that are in fjq_lend_thread() */

	struct list_head node;		/* fjq_pools_mutex, as are the next three */
	struct list_head queues;
	struct kobject *dir;
	unsigned int number;		/* of @dir, from 1, among those of its name */
	char name[FJQ_POOL_NAME_LEN];	/* C */
};

extern struct fjq_pool *fjq_common_pool;	/* changes only while fjq starts and ends */
extern struct list_head fjq_pools;		/* fjq_pools_mutex */
extern struct mutex fjq_pools_mutex;
extern struct workqueue_struct *fjq_wq;		/* for fjq's own chores, which may allocate */
extern struct workqueue_struct *fjq_place_wq;
extern struct workqueue_struct *fjq_stack_wq;	/* lends a stack under reclaim */
extern struct cpumask fjq_isolated;		/* A: CPUs that the administrator has set aside */

static inline struct fjq_pool *fjq_pool_or_common(struct fjq_pool *pool)
{
	return pool ?: READ_ONCE(fjq_common_pool);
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

static inline struct fjq_thread *fjq_thread_of(struct fjq_worker *w)
{
	return container_of(w, struct fjq_thread, w);
}

/* The first fjq_thread that @t's owner took, which may be @t. */
static inline struct fjq_thread *fjq_outermost(struct fjq_thread *t)
{
	while (t->outer)
		t = t->outer;
	return t;
}

static inline unsigned long fjq_pool_lock(struct fjq_pool *pool) __acquires(&pool->lock)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	WRITE_ONCE(pool->nr_locks, pool->nr_locks + 1);
	return flags;
}

static inline void fjq_pool_unlock(struct fjq_pool *pool, unsigned long flags)
	__releases(&pool->lock)
{
	raw_spin_unlock_irqrestore(&pool->lock, flags);
}

#endif /* _FJQ_SCHED_POOL_H */
