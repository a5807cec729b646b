/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of queues and of load share.  They use only fjq's public interface. */
#ifndef _FJQ_CROWD_H
#define _FJQ_CROWD_H

#include <linux/completion.h>

#include "fixture.h"

/* A queue's default max_active is at least this. */
#define LEAST_DEFAULT_ACTIVE	256

/* What each member of a crowd does when it runs. */
enum manner {
	RETURNS,
	COMPUTES,	/* for 100 us */
	NAPS,		/* for about as long, without telling fjq */
	SLEEPS,		/* until open_gate(), without telling fjq */
	BLOCKS,		/* the same, inside fjq_block_begin() */
	POLLS,		/* computes and polls until open_gate() */
};

/* It can be queued as a work item, delayed or not, or submitted as a job. */
struct member {
	struct fjq_delayed_work dwork;
	struct fjq_task task;
	struct fjq_job job;
	struct crowd *crowd;
	atomic_t inside;		/* runs in progress */
	atomic_t runs;			/* finished; publishes the fields below */
	int rank;			/* of its last start among the crowd's, from 1 */
	int nice;
	unsigned long started_at;	/* in jiffies */
};

/* How many threads are in some section, and the most that have been. */
struct gauge {
	atomic_t now;
	atomic_t most;
};

struct crowd {
	struct kunit *test;
	enum manner manner;
	int count;
	struct completion gate;
	bool open;
	struct fjq_queue *home;		/* set before any member is queued */
	atomic_t requeues;		/* how many more runs queue their member on @home again */
	atomic_t started;
	atomic_t finished;
	atomic_t parked;		/* voluntary context switches of members that poll */
	struct gauge active;
	struct member members[];
};

struct fjq_queue *new_queue(struct kunit *test, struct fjq_pool *pool, unsigned int flags,
			    unsigned int max_active);
struct crowd *new_crowd(struct kunit *test, int count, enum manner manner);
void queue_crowd(struct fjq_queue *queue, struct crowd *crowd);
void submit_crowd(struct fjq_pool *pool, struct crowd *crowd);
struct crowd *occupy_queue(struct kunit *test, struct fjq_queue *queue, int count,
			   enum manner manner);
void open_gate(struct crowd *crowd);
void gauge_enter(struct gauge *gauge);
void move_to_cpu(struct kunit *test, unsigned int nth);

static inline void gauge_leave(struct gauge *gauge)
{
	atomic_dec(&gauge->now);
}

static inline struct fjq_work *work_of(struct crowd *crowd, int index)
{
	return &crowd->members[index].dwork.work;
}

static inline int nr_started(struct crowd *crowd)
{
	return atomic_read(&crowd->started);
}

static inline int nr_finished(struct crowd *crowd)
{
	/* Pairs with the increment in member_run(). */
	return atomic_read_acquire(&crowd->finished);
}

/* Give what must not happen the time to.  A slow host can only make a test pass wrongly. */
static inline void linger(void)
{
	msleep(50);
}

/* A call that a thread of its own makes, so that the test can go on while the call waits. */
struct errand {
	int (*fn)(void *arg);
	void *arg;
	struct task_struct *thread;
	bool begun;
	struct completion done;
	int result;			/* published by @done */
};

void start_errand(struct kunit *test, struct errand *errand, int (*fn)(void *arg), void *arg);
bool errand_sleeps(struct errand *errand);
int finish_errand(struct errand *errand);

#endif /* _FJQ_CROWD_H */
