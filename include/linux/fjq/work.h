/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Queues, and work items that can fork.  Each call means what the workqueue's of the same name
 * does: see Documentation/workqueues.rst.
 */
#ifndef _LINUX_FJQ_WORK_H
#define _LINUX_FJQ_WORK_H

#include <linux/container_of.h>
#include <linux/fjq/task.h>
#include <linux/list.h>
#include <linux/timer.h>

struct fjq_queue;
struct fjq_work;
struct fjq_work_waiter;

#define FJQ_QUEUE_RECLAIM	BIT(0)	/* as WQ_MEM_RECLAIM */
#define FJQ_QUEUE_FREEZABLE	BIT(1)	/* as WQ_FREEZABLE */
#define FJQ_QUEUE_HIGHPRI	BIT(2)	/* as WQ_HIGHPRI; the pool must be NULL */

#define FJQ_MAX_ACTIVE		2048

typedef void (*fjq_work_fn)(struct fjq_worker *w, struct fjq_work *work);

/* The fields are fjq's own.  See fjq/sched/queues/work.c. */
struct fjq_work {
	atomic_long_t state;
	struct list_head node;		/* these three: the lock of the inbox that it is in */
	struct fjq_work_waiter *waiters;
	u32 epoch;
	u32 last_run;			/* where to look for it if it is running, or 0 */
	fjq_work_fn fn;
};

struct fjq_delayed_work {
	struct fjq_work work;
	struct timer_list timer;
	struct fjq_queue *queue;	/* for whoever has made @work pending */
};

struct fjq_queue *fjq_queue_create(const char *name, struct fjq_pool *pool, unsigned int flags,
				   unsigned int max_active);
void fjq_queue_flush(struct fjq_queue *queue);
void fjq_queue_drain(struct fjq_queue *queue);
void fjq_queue_destroy(struct fjq_queue *queue);

void fjq_init_work(struct fjq_work *work, fjq_work_fn fn);
void fjq_init_delayed_work(struct fjq_delayed_work *dwork, fjq_work_fn fn);
bool fjq_queue_work(struct fjq_queue *queue, struct fjq_work *work);
bool fjq_queue_delayed_work(struct fjq_queue *queue, struct fjq_delayed_work *dwork,
			    unsigned long delay);
bool fjq_mod_delayed_work(struct fjq_queue *queue, struct fjq_delayed_work *dwork,
			  unsigned long delay);
bool fjq_work_pending(const struct fjq_work *work);
bool fjq_flush_work(struct fjq_work *work);
bool fjq_flush_delayed_work(struct fjq_delayed_work *dwork);
bool fjq_cancel_work(struct fjq_work *work);
bool fjq_cancel_work_sync(struct fjq_work *work);
bool fjq_cancel_delayed_work(struct fjq_delayed_work *dwork);
bool fjq_cancel_delayed_work_sync(struct fjq_delayed_work *dwork);

/**
 * fjq_to_delayed_work() - to_delayed_work()
 * @work: the member of a &struct fjq_delayed_work
 *
 * Return: That struct.
 */
static inline struct fjq_delayed_work *fjq_to_delayed_work(struct fjq_work *work)
{
	return container_of(work, struct fjq_delayed_work, work);
}

#endif /* _LINUX_FJQ_WORK_H */
