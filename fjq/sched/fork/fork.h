/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Fork and join.  Read deque.c, steal.c and join.c first.  This part knows nothing of queues or
 * loans, and asks of threads/ only that it wake a thread, lend a stack or run the tick.
 */
#ifndef _FJQ_FORK_H
#define _FJQ_FORK_H

#include <linux/sched/mm.h>
#include <linux/sched/task_stack.h>

#include "../threads/threads.h"

/* Tasks in a ring.  All but workers have the smaller, as there are more of them. */
#define FJQ_WORKER_RING		8192
#define FJQ_SMALL_RING		1024

/*
 * Room for fjq's own frames between a stack check and the task that it admits.  They are deepest
 * where a tree's invoker helps with a stolen task under debug=1, which takes over 550 bytes.
 */
#define FJQ_STACK_SLACK		(THREAD_SIZE / 16)

/* fjq_worker.floor, when the owner's next join, call or poll is to take the slow path. */
#define FJQ_FLOOR_RAISED	ULONG_MAX

/* fjq_worker.doorbell: why the owner's next fork takes the slow path. */
#define FJQ_BELL_THIEF		BIT(0)	/* a thread may be there to steal it */
#define FJQ_BELL_JOINER		BIT(1)	/* a sleeping join is in @watchers */
#define FJQ_BELL_ISOLATED	BIT(2)	/* no thief may interrupt the owner's CPU */
#define FJQ_BELL_DEBUG		BIT(3)	/* never cleared */

#define FJQ_MEMALLOC_FLAGS	(PF_MEMALLOC_NOFS | PF_MEMALLOC_NOIO)

#define FJQ_INVOKE_F_KILLABLE	BIT(0)
#define FJQ_INVOKE_F_DETACHED	BIT(1)
#define FJQ_INVOKE_F_EMPTY	BIT(2)	/* the root must start with an empty deque */

/*
 * All the completers below one root.  It is on the stack of the task that waits for it, or else
 * has an @end, and then any thread may leave it between two tasks.  The letters are pool.h's.
 */
struct fjq_tree {
	struct fjq_task task;		/* done when @holds is zero */
	struct fjq_pool *pool;		/* C */
	struct fjq_thread *owner;	/* C: the thread that waits, or else NULL */
	void (*end)(struct fjq_tree *tree);	/* C: called instead of waking an owner */
	bool attended;			/* C: it has an @end, but a caller may wait for it too */
	bool withheld;			/* LR: no idle thread may take its loose tasks */
	atomic_t holds;			/* A: the root, and each thief still inside */
	int status;			/* the root's; published by dropping its hold */
	unsigned int nr_loose;		/* LR */
	struct list_head loose;		/* L: its completers that are in no deque */
	struct list_head node;		/* L: in pool->loose_trees, or else empty */
};

/* An ordinary task that runs a tree of completers, and waits for it. */
struct fjq_tree_call {
	struct fjq_task task;
	struct fjq_completer *root;	/* NULL once it has started */
};

/* A task that needs a fresh stack.  This is on the stack of the thread that waits for it. */
struct fjq_handoff {
	struct fjq_thread *from;	/* constant, down to @done */
	struct fjq_task *task;
	unsigned int flags;		/* the waiting thread's PF_MEMALLOC and its kin */
	struct fjq_chain chain;
	struct completion done;
	struct work_struct work;
};

/* What fjq_scope_enter() replaced. */
struct fjq_outer {
	struct fjq_scope *scope;
	const void *running;
	struct fjq_tree *draining;
	unsigned int added_flags;
	bool metering;
	bool charging;			/* and then: */
	struct fjq_charge charge;
	struct fjq_charge old_charge;
};

/* One look by a join for a task to help with. */
struct fjq_search {
	struct fjq_thread *t;		/* that is looking */
	bool watch;			/* ask to be woken by the threads that it passes */
	bool asked;			/* and one of them had not been asked before */
	bool incomplete;		/* a lock was busy: look again before sleeping */
	unsigned int depth;		/* of @victim along the chain */
	struct fjq_thread *victim;	/* the last thread that it looked at */
	struct fjq_thread *hoarder;	/* one whose tasks would do, but are all private */
	struct fjq_task *found;
};

/* deque.c.  The first two are for the owner alone. */
bool __fjq_deque_publish(struct fjq_thread *t);
void fjq_deque_lower_floor(struct fjq_thread *t);
void fjq_deque_force(struct fjq_thread *thief, struct fjq_thread *victim);

/* offer.c */
void fjq_activate(struct fjq_thread *t);
void fjq_deactivate(struct fjq_thread *t);
void fjq_caller_take_cpu(struct fjq_thread *t, bool for_long);
bool fjq_still_offering(struct fjq_thread *t, struct fjq_thread *by);
void fjq_wake_watchers(struct fjq_thread *t);
void fjq_doorbell_answer(struct fjq_thread *t, bool lazy);
void fjq_announce(struct fjq_thread *t);
void fjq_before_sleep(struct fjq_thread *t);
bool fjq_spin(u64 *deadline);

/* steal.c */
bool fjq_tasks_offered(struct fjq_pool *pool, bool by_sleepers);
bool fjq_steal(struct fjq_thread *t, bool from_sleepers);

/* help.c, search.c and link.c */
void fjq_help_until_done(struct fjq_thread *t, struct fjq_task *task, bool may_help);
void fjq_search(struct fjq_search *s, struct fjq_task *task);
void fjq_link(struct fjq_thread *t, struct fjq_task *task);
void fjq_unlink(struct fjq_thread *t);
void fjq_nudge(struct fjq_thread *owner, struct fjq_task *task);
void fjq_task_claim(struct fjq_thread *thief, struct fjq_thread *owner, struct fjq_task *task);
void fjq_task_finish(struct fjq_thread *owner, struct fjq_task *task, int status);

/* run.c and handoff.c */
int fjq_run_in_scope(struct fjq_thread *t, struct fjq_task *task, unsigned int memalloc);
void fjq_run_own(struct fjq_thread *t, struct fjq_task *task);
void fjq_run_stolen(struct fjq_thread *t, struct fjq_thread *victim, struct fjq_task *task);
int fjq_hand_off(struct fjq_thread *t, struct fjq_task *task, bool is_root);
void fjq_run_handoff(struct fjq_thread *t, struct fjq_handoff *handoff);

/* scope.c and charge.c */
void fjq_scope_enter(struct fjq_thread *t, struct fjq_scope *scope, const void *fn,
		     unsigned int memalloc, struct fjq_outer *outer);
void fjq_scope_leave(struct fjq_thread *t, struct fjq_outer *outer);
void fjq_raise_floors(struct fjq_pool *pool);
void fjq_scope_cancel(struct fjq_scope *scope, struct fjq_pool *pool);
bool fjq_charge_enter(struct fjq_thread *t, const struct fjq_scope *scope, struct fjq_outer *outer);
void fjq_charge_leave(struct fjq_outer *outer);

/* completer.c, tree.c and loose.c */
void fjq_completer_prepare(struct fjq_completer *c, struct fjq_scope *scope,
			   struct fjq_completer *parent, struct fjq_tree *tree);
void fjq_completer_run(struct fjq_thread *t, struct fjq_task *task);
void fjq_completer_drain(struct fjq_thread *t, struct fjq_tree *tree, bool all_ours);
void fjq_completer_drop(struct fjq_task *task);
void fjq_completer_spawn(struct fjq_thread *t, struct fjq_completer *parent,
			 struct fjq_completer *child, bool last);
void fjq_tree_init(struct fjq_tree *tree, struct fjq_pool *pool);
void fjq_tree_work(struct fjq_thread *t, struct fjq_task *task, bool stolen);
bool fjq_tree_put(struct fjq_tree *tree);
void fjq_tree_leave(struct fjq_thread *t, struct fjq_tree *tree, struct fjq_task *newest);
void fjq_tree_drop(struct fjq_pool *pool, struct fjq_tree *tree);
void fjq_tree_share(struct fjq_thread *t, struct fjq_task *task);
void fjq_tree_call_init(struct fjq_tree_call *call, struct fjq_completer *root);
void fjq_tree_call_end(struct fjq_tree_call *call);
void fjq_loose_add(struct fjq_tree *tree, struct fjq_task *task, bool last);
void fjq_loose_withhold(struct fjq_tree *tree, bool withhold);
struct fjq_task *fjq_loose_take(struct fjq_tree *tree);
struct fjq_task *fjq_loose_take_any(struct fjq_pool *pool, bool only_unowned);

/* owner.c and invoke.c */
struct fjq_thread *fjq_thread_add(struct fjq_pool *pool, enum fjq_kind kind, int node);
void fjq_thread_free(struct fjq_thread *t);
void fjq_thread_attach(struct fjq_thread *t, struct fjq_thread *outer);
void fjq_thread_detach(struct fjq_thread *t);
int fjq_kthread_main(void *arg);
struct fjq_thread *fjq_current_thread(void);
struct fjq_thread *fjq_caller_claim(struct fjq_pool *pool, struct fjq_thread *outer);
void fjq_caller_release(struct fjq_thread *t);
int fjq_alone(struct fjq_pool *pool, struct fjq_thread *outer,
	      int (*fn)(struct fjq_thread *t, void *arg), void *arg);
bool fjq_callers_gone(struct fjq_pool *pool);
bool fjq_working_in(const struct fjq_pool *pool);
int fjq_invoke_tree(struct fjq_pool *pool, struct fjq_completer *root, unsigned int flags);

/* Call @fn with a borrowed deque, or else alone.  Inlined, so that the call is direct. */
static __always_inline int fjq_as_caller(struct fjq_pool *pool, struct fjq_thread *outer,
					 int (*fn)(struct fjq_thread *t, void *arg), void *arg)
{
	struct fjq_thread *t = fjq_caller_claim(pool, outer);
	int status;

	if (!t)
		return fjq_alone(pool, outer, fn, arg);
	status = fn(t, arg);
	fjq_caller_release(t);
	return status;
}

/* The owner lowers it again when it polls. */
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
	return stat == FJQ_STAT_JOIN_TOP ? &t->w.joins : &t->watched.stats[stat];
}

static inline void fjq_count(struct fjq_thread *t, enum fjq_stat stat)
{
	WRITE_ONCE(*fjq_stat(t, stat), *fjq_stat(t, stat) + 1);
}

static inline struct fjq_completer *fjq_completer_of(struct fjq_task *task)
{
	return container_of(task, struct fjq_completer, task);
}

/* The function by which to name @task to a person. */
static inline const void *fjq_task_function(struct fjq_task *task)
{
	return task->fn ? (void *)task->fn : (void *)fjq_completer_of(task)->ops->compute;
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

/* A published task carries its forker's allocation scope in its state.  These two convert it. */
static inline unsigned int fjq_memalloc_to_state(unsigned int flags)
{
	BUILD_BUG_ON(FJQ_MEMALLOC_FLAGS / PF_MEMALLOC_NOFS != FJQ_TASK_MEMALLOC / FJQ_TASK_NOFS);
	return (flags & FJQ_MEMALLOC_FLAGS) / (PF_MEMALLOC_NOFS / FJQ_TASK_NOFS);
}

static inline unsigned int fjq_task_memalloc(const struct fjq_task *task)
{
	return (task->state & FJQ_TASK_MEMALLOC) * (PF_MEMALLOC_NOFS / FJQ_TASK_NOFS);
}

/* Push a task whose scope and state are set.  The private list must be empty. */
static inline void fjq_deque_push(struct fjq_thread *t, struct fjq_task *task)
{
	if (!fjq_ring_push(&t->ring, task))
		fjq_count(t, FJQ_STAT_SPILL);
}

/*
 * Move the private list into the ring.  The owner does this before anything else that
 * touches the ring.  Returns false if there was nothing to do.
 */
static inline bool fjq_deque_publish(struct fjq_thread *t)
{
	return unlikely(t->w.newest || READ_ONCE(t->forcer)) && __fjq_deque_publish(t);
}

/* The same, and tell whoever wants those tasks. */
static inline void fjq_publish(struct fjq_thread *t)
{
	if (fjq_deque_publish(t))
		fjq_announce(t);
}

/* For any thread but the owner, these two are hints. */
static inline bool fjq_deque_has_private(const struct fjq_thread *t)
{
	return READ_ONCE(t->w.newest) && !READ_ONCE(t->forced);
}

static inline bool fjq_deque_empty(const struct fjq_thread *t)
{
	return !fjq_deque_has_private(t) && fjq_ring_empty(&t->ring);
}

/* If its owner sleeps, are there tasks that may be waiting for a thread because of that? */
static inline bool fjq_leaves_tasks(const struct fjq_thread *t)
{
	return !t->alone && (!fjq_deque_empty(t) ||
			     (!READ_ONCE(t->joining) && !list_empty(&t->pool->loose_trees)));
}

/*
 * The next task of @t's own deque, or NULL.  The oldest task may belong to an ancestor of the
 * running task, which a join must not run.  So a pool's "oldest_first" applies only if the
 * caller knows that there is no such task, and says so with @all_ours.
 */
static inline struct fjq_task *fjq_take_own(struct fjq_thread *t, bool all_ours)
{
	struct fjq_task *task = NULL;

	fjq_publish(t);
	if (unlikely(t->pool->oldest_first) && all_ours)
		task = fjq_ring_steal(&t->ring, NULL, NULL);
	return task ?: fjq_ring_pop(&t->ring);
}

static inline unsigned long fjq_stack_free(void)
{
	return fjq_stack_pointer() - (unsigned long)end_of_stack(current);
}

static inline bool fjq_stack_short(const struct fjq_thread *t)
{
	return fjq_stack_pointer() < t->stack_floor;
}

/* read_thread_flags(), which under UML would cost a call to find the current thread. */
static inline unsigned long fjq_owner_flags(const struct fjq_thread *t)
{
	return read_task_thread_flags(READ_ONCE(t->owner));
}

/* Signals, CPU quotas and freezing take effect when a program's thread returns to user mode. */
#define FJQ_USER_MODE_WORK	(_TIF_SIGPENDING | _TIF_NOTIFY_SIGNAL | _TIF_NOTIFY_RESUME)

static inline bool fjq_must_leave(const struct fjq_thread *t)
{
	return unlikely(t->pool->lent) && fjq_owner_flags(t) & FJQ_USER_MODE_WORK;
}

/* A tree that a task waits for keeps its threads, since that task cannot leave anyway. */
static inline bool fjq_must_leave_tree(const struct fjq_thread *t, const struct fjq_tree *tree)
{
	return tree->end && (READ_ONCE(tree->withheld) || fjq_must_leave(t));
}

/* Let other threads run in every preemption model, and let RCU hear from this one. */
static inline void fjq_relax(struct fjq_thread *t)
{
	WRITE_ONCE(t->watched.polls, t->watched.polls + 1);
	cond_resched_tasks_rcu_qs();
}

/* fjq_poll(), for fjq's own use. */
static inline int fjq_check(struct fjq_thread *t)
{
	struct fjq_scope *scope = t->scope;

	if (unlikely(READ_ONCE(t->w.floor) == FJQ_FLOOR_RAISED))
		return fjq_poll(&t->w);
	return unlikely(READ_ONCE(scope->cancelled) || scope->parent) && fjq_cancelled(&t->w) ?
	       -ECANCELED : 0;
}

/* The status of a job or invoke, given its root's. */
static inline int fjq_scope_status(const struct fjq_scope *scope, int status)
{
	return !status || status == -ECANCELED ? atomic_read(&scope->error) ?: status : status;
}

/* Run the root of a job or invoke, and return that status. */
static inline int fjq_run_root(struct fjq_thread *t, struct fjq_task *task, unsigned int memalloc)
{
	struct fjq_scope *scope = task->scope;

	return fjq_scope_status(scope, fjq_run_in_scope(t, task, memalloc));
}

#endif /* _FJQ_FORK_H */
