/* SPDX-License-Identifier: GPL-2.0 */
/* Queues: inboxes, work items, jobs, waiting and flushing.  The letters are pool.h's. */
#ifndef _FJQ_QUEUES_H
#define _FJQ_QUEUES_H

#include <linux/kobject.h>
#include <linux/wait_bit.h>

#include "../fork/fork.h"

/* Started items that a queue without a limit of its own may have from each inbox, at least. */
#define FJQ_DEFAULT_ACTIVE	256U

/* Work that takes this long repays waking another CPU. */
#define FJQ_WORTH_WAKING_NS	(25 * NSEC_PER_USEC)

/* fjq_work.state.  See work.c. */
#define FJQ_WORK_PENDING	BIT(0)
#define FJQ_WORK_QUEUED		BIT(1)	/* the bits above the flags are its lane's address */
#define FJQ_WORK_AWAITED	BIT(2)
#define FJQ_WORK_OVERDRAFT	BIT(3)	/* by a thread that has one */
#define FJQ_WORK_EARLY		BIT(4)	/* it was due before its queue froze, so it may start */
#define FJQ_WORK_CANCELLER	BIT(5)	/* unless it is queued, the bits above count those */

/* One queue's part of one inbox.  All but the first two fields are S, and lists go by epoch. */
struct fjq_lane {
	struct fjq_queue *queue;
	struct fjq_seat *seat;
	struct list_head node;		/* in the inbox's rotation, or else empty */
	struct list_head items;
	struct list_head awaited;	/* items too, but a task waits for each */
	struct list_head running;	/* of struct fjq_run */
	unsigned int nr_queued;		/* R: in the first two lists */
	unsigned int nr_active;		/* R: in the third */
	unsigned int accepted;		/* ever, modulo 2^32 */
	unsigned int nr_early;		/* items that have FJQ_WORK_EARLY */
	u32 cost_ns;			/* what its items have lately taken */
	bool overtaken;			/* the last to start was awaited */
	struct fjq_pace pace;		/* for this seat's threads, whichever inbox they take from */
	struct list_head flushers;
} ____cacheline_aligned_in_smp __aligned(FJQ_WORK_CANCELLER);

struct fjq_queue {
	struct fjq_pool *pool;		/* C, down to @epoch */
	unsigned int flags;
	unsigned int max_active;	/* as the user gave it */
	unsigned int lane_limit;	/* of each lane's @nr_active */
	struct fjq_lane *only_lane;	/* if a limit needs all items in one place, or else NULL */
	atomic_t epoch;			/* A: each flush begins another */
	bool frozen;			/* set before each lane's lock is taken to act on it */
	bool dying;			/* set once */
	atomic_t nr_long;		/* A */
	struct list_head submitters;	/* S of @only_lane: they wait for room */

	struct workqueue_struct *rescuer;	/* C: if it is for reclaim */
	struct work_struct rescue;
	struct list_head freezer_node;	/* freeze.c's mutex */
	struct list_head node;		/* fjq_pools_mutex: in pool->queues */
	struct kobj_attribute attr;	/* likewise */
	struct work_struct destroy;	/* for a descriptor's queue */
	struct rcu_head rcu;
#ifdef CONFIG_LOCKDEP
	struct lock_class_key key;
	struct lockdep_map map;
#endif
	char name[FJQ_POOL_NAME_LEN + sizeof("@4294967295")];	/* C */
	struct fjq_lane lanes[];	/* by seat */
};

/* One run of an item, on its thread's stack.  The item may free itself, so this stands for it. */
struct fjq_run {
	struct fjq_work *work;		/* constant, down to @node; once it runs, only to compare */
	fjq_work_fn fn;			/* NULL for a job */
	struct fjq_lane *lane;
	u32 epoch;
	u32 id;				/* what fjq_work.last_run was set to */
	bool overdraft;
	struct list_head node;		/* S */
	struct hlist_node table_node;	/* these two: the lock of its table in running.c */
	struct fjq_work_waiter *waiters;
};

/* A thread in fjq_flush_work(). */
struct fjq_work_waiter {
	struct fjq_work_waiter *next;
	struct completion done;
};

/* The submission of a job, which unlike a work item can be refused. */
struct fjq_submitter {
	struct fjq_work *work;		/* constant, as are the next two */
	enum fjq_when_full when_full;
	struct fjq_run *run;		/* for FJQ_FULL_RUN */
	struct list_head node;		/* S */
	struct completion done;		/* for FJQ_FULL_WAIT, */
	int result;			/* and this is written before it is completed */
};

/* Results of fjq_inbox_add(), besides 0 and errors. */
#define FJQ_SUBMIT_WAIT		1	/* wait for @done */
#define FJQ_SUBMIT_RUN		2	/* @run has begun, and is the caller's to carry out */

/* What came of looking for something to run. */
enum fjq_ran {
	FJQ_RAN_NONE,
	FJQ_RAN_ONE,
	FJQ_RAN_LAST,			/* and the thread must now leave its seat */
	FJQ_RAN_OUT,			/* and the thread has left its seat */
};

/* lane.c.  The caller holds the seat's lock, but for the first and the last. */
struct fjq_lane *fjq_work_lock(struct fjq_work *work, unsigned long *flags);
void fjq_lane_update(struct fjq_lane *lane);
void fjq_lane_add(struct fjq_lane *lane, struct fjq_work *work);
void fjq_lane_await(struct fjq_lane *lane, struct fjq_work *work, bool overdraft);
void fjq_lane_freeze(struct fjq_lane *lane);
void fjq_lane_admit(struct fjq_lane *lane, bool everyone);
struct fjq_work *fjq_lane_pick(struct fjq_lane *lane, unsigned int needs);
void fjq_lane_start(struct fjq_lane *lane, struct fjq_work *work, struct fjq_run *run);
void fjq_lane_end(struct fjq_run *run);
void fjq_lane_cancel(struct fjq_lane *lane, struct fjq_work *work);
void fjq_lane_flush(struct fjq_lane *lane, u32 epoch);

/* running.c */
bool fjq_running(const struct fjq_work *work);
void fjq_running_add(struct fjq_run *run);
void fjq_running_remove(struct fjq_run *run);
struct fjq_queue *fjq_running_watch(const struct fjq_work *work, struct fjq_work_waiter *waiters);
void fjq_waiters_wake(struct fjq_work_waiter *waiters);

/* inbox.c */
int fjq_inbox_add(struct fjq_queue *queue, struct fjq_seat *seat, struct fjq_work *work,
		  struct fjq_submitter *submitter);
bool fjq_seat_gives_way(const struct fjq_seat *seat, const struct fjq_seat *from);
bool fjq_seat_refill(struct fjq_seat *seat);
void fjq_inbox_share(struct fjq_seat *seat);
void fjq_inbox_arrive(struct fjq_seat *seat);
bool fjq_inbox_tick(struct fjq_seat *seat, unsigned int us);
void fjq_work_hasten(struct fjq_work *work, struct fjq_thread *waiter);

/* run.c */
enum fjq_ran fjq_inbox_serve(struct fjq_thread *t, struct fjq_seat *from);
bool fjq_work_take(struct fjq_work *work, struct fjq_run *run, bool to_cancel);
bool fjq_queue_take(struct fjq_queue *queue, struct fjq_run *run, unsigned int *next_lane);
int fjq_run_here(struct fjq_thread *t, void *run);
void fjq_run_end(struct fjq_run *run);
void fjq_queue_rescue(struct work_struct *work);
void fjq_job_complete(struct fjq_job *job, const struct fjq_run *run, int status);

/* block.c */
struct fjq_thread *fjq_wait_begin(void);
void fjq_wait_end(struct fjq_thread *t);
void fjq_wait_for(struct completion *done);

/* queue.c, flush.c and freeze.c */
struct fjq_queue *fjq_queue_alloc(const char *name, struct fjq_pool *pool, unsigned int flags,
				  unsigned int max_active, gfp_t gfp);
void fjq_queue_free(struct fjq_queue *queue);
void fjq_queue_count(const struct fjq_queue *queue, unsigned int *queued, unsigned int *active);
bool fjq_queue_idle(struct fjq_queue *queue);
bool fjq_in_queue(const struct fjq_queue *queue);
void fjq_check_reclaim(const struct fjq_queue *target);
bool __fjq_flush_work(struct fjq_work *work, const void *fn, bool cancelling);
void fjq_pool_turn_away(struct fjq_pool *pool);
void fjq_pool_close(struct fjq_pool *pool, bool cancel);
int fjq_freezer_add(struct fjq_queue *queue);
void fjq_freezer_remove(struct fjq_queue *queue);
void fjq_freezer_exit(void);

/* job.c and wait.c */
int fjq_job_claim(struct fjq_pool *pool, struct fjq_job *job);
void fjq_job_withdraw(struct fjq_job *job);

static inline struct fjq_job *fjq_job_of(struct fjq_work *work)
{
	return container_of(work, struct fjq_job, work);
}

static inline bool fjq_inbox_has_work(const struct fjq_seat *seat)
{
	return !list_empty(&seat->inbox.lanes);
}

static inline bool fjq_any_seat_free(const struct fjq_pool *pool)
{
	return fjq_next_id(pool->free, pool->nr_seats, 0) < pool->nr_seats;
}

/* May a thread at @seat start an item of @queue that no task waits for? */
static inline bool fjq_seat_admits(const struct fjq_seat *seat, const struct fjq_queue *queue)
{
	return !READ_ONCE(queue->lanes[seat->id].pace.holds);
}

/*
 * Sleep in @state until @condition holds, for @timeout jiffies at most.  Waiters sleep on the
 * address of @job, so they can be woken after a callback has freed it.  The result is the time
 * left, which is at least 1 if @condition holds and 0 if not, or -ERESTARTSYS.
 */
#define fjq_wait_var(job, condition, state, timeout)				\
	___wait_var_event(job, ___wait_cond_timeout(condition), state, 0, timeout,	\
			  __ret = schedule_timeout(__ret))

#endif /* _FJQ_QUEUES_H */
