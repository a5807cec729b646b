/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_THREAD_H
#define _FJQ_THREAD_H

#include <linux/ktime.h>
#include <linux/sched.h>
#include <linux/sched/stat.h>
#include <linux/sched/task_stack.h>

#include "pool.h"

/* Tasks in a ring.  All but workers have the smaller, as there are more of them. */
#define FJQ_WORKER_RING		8192
#define FJQ_SMALL_RING		1024

/* Room for fjq's own frames between a stack check and the task that it admits. */
#define FJQ_STACK_SLACK		(THREAD_SIZE / 32)

/* How long a thread looks for work before it sleeps: about the cost of a wake-up. */
#define FJQ_SPIN_NS		(30 * NSEC_PER_USEC)

/* fjq_worker.floor, when the owner's next join, call or poll is to take the slow path. */
#define FJQ_FLOOR_RAISED	ULONG_MAX

/* fjq_worker.doorbell: why the owner's next fork takes the slow path. */
#define FJQ_BELL_THIEF		BIT(0)	/* a thread may be there to steal it */
#define FJQ_BELL_JOINER		BIT(1)	/* a sleeping join is in @watchers */
#define FJQ_BELL_ISOLATED	BIT(2)	/* no thief may interrupt the owner's CPU */
#define FJQ_BELL_DEBUG		BIT(3)	/* never cleared */

void fjq_thread_init(struct fjq_thread *t, struct fjq_pool *pool, enum fjq_kind kind);
struct fjq_thread *fjq_thread_add(struct fjq_pool *pool, enum fjq_kind kind, int node);
void fjq_thread_free(struct fjq_thread *t);
void fjq_thread_attach(struct fjq_thread *t, struct fjq_thread *outer);
void fjq_thread_detach(struct fjq_thread *t);
struct fjq_thread *fjq_current_thread(void);
int fjq_kthread_main(void *arg);

/* What a pool's kthread is created with.  See fjq_kthread_main(). */
struct fjq_kthread {
	struct fjq_thread t;
	void (*main)(struct fjq_thread *t);
};

/* The owner lowers it again: see fjq_attend(). */
static inline void fjq_raise_floor(struct fjq_thread *t)
{
	WRITE_ONCE(t->w.floor, FJQ_FLOOR_RAISED);
}

/* Returns true if it was clear.  It looks first, so as not to take the owner's cache line. */
static inline bool fjq_doorbell_set(struct fjq_thread *t, int bell)
{
	if (atomic_read(&t->w.doorbell) & bell)
		return false;
	atomic_or(bell, &t->w.doorbell);
	return true;
}

/* The inline paths keep one counter, so that one lives apart from the rest. */
static inline unsigned long *fjq_stat(struct fjq_thread *t, enum fjq_stat stat)
{
	return stat == FJQ_STAT_JOIN_TOP ? &t->w.joins : &t->stats[stat];
}

static inline void fjq_count(struct fjq_thread *t, enum fjq_stat stat)
{
	WRITE_ONCE(*fjq_stat(t, stat), *fjq_stat(t, stat) + 1);
}

/* The function by which to name @task to a person. */
static inline const void *fjq_task_function(struct fjq_task *task)
{
	if (task->fn)
		return task->fn;
	return container_of(task, struct fjq_completer, task)->ops->compute;
}

static inline unsigned int fjq_task_state(const struct fjq_task *task)
{
	/* DONE and CLAIM: pairs with the releases in fjq_task_finish() and _claim(). */
	return fjq_load_acquire(&task->state);
}

static inline bool fjq_task_done(const struct fjq_task *task)
{
	return fjq_task_state(task) & FJQ_TASK_DONE;
}

static inline unsigned long fjq_stack_free(void)
{
	return fjq_stack_pointer() - (unsigned long)end_of_stack(current);
}

static inline bool fjq_stack_short(const struct fjq_thread *t)
{
	return fjq_stack_pointer() < t->stack_floor;
}

/* Signals, CPU quotas and freezing take effect when a lent thread returns to user mode. */
static inline bool fjq_must_leave(const struct fjq_thread *t)
{
	return unlikely(t->kind == FJQ_LENT) &&
	       read_ti_thread_flags(t->info) &
	       (_TIF_SIGPENDING | _TIF_NOTIFY_SIGNAL | _TIF_NOTIFY_RESUME);
}

/* A tree that a task waits for keeps its threads, since that task cannot leave anyway. */
static inline bool fjq_must_leave_tree(const struct fjq_thread *t, const struct fjq_tree *tree)
{
	return tree->job && (READ_ONCE(tree->withheld) || fjq_must_leave(t));
}

/* Let other threads run in every preemption model, and let RCU hear from this one. */
static inline void fjq_relax(struct fjq_thread *t)
{
	WRITE_ONCE(t->polls, t->polls + 1);
	cond_resched_tasks_rcu_qs();
}

/* Spin once more, unless it is time to sleep.  @deadline starts as 0. */
static inline bool fjq_spin(const struct fjq_pool *pool, u64 *deadline)
{
	u64 now;

	if (need_resched() || !single_task_running() || READ_ONCE(pool->turns.nr_waiting))
		return false;
	now = ktime_get_ns();
	if (!*deadline)
		*deadline = now + FJQ_SPIN_NS;
	cpu_relax();
	return now < *deadline;
}

#endif /* _FJQ_THREAD_H */
