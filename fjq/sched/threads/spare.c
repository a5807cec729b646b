// SPDX-License-Identifier: GPL-2.0
/*
 * Who gets a spare thread.  This works in any context; pool/create.c makes the threads.
 *
 * Below the cap anyone does, but work that has started comes first.  A cap that the user chose is
 * never exceeded.  The default one must be, or started work would deadlock: every thread may be
 * waiting for a stack or a job that needs one thread more.  So past the default cap:
 *
 *  - One thread is let through for each kind of need, and has an "overdraft": each stack or item
 *    that it goes on to wait for, in any pool, gets a thread at once, which inherits the right.
 *    So one chain of waits runs to its end, and the others get the threads that it then frees.
 *  - That chain may itself be blocked by one that waits, so another is let through when none has
 *    come or gone for FJQ_STALL, times the number that are through.  The chain may only be slow,
 *    and that keeps those which join it few.
 *  - A queue with nothing started gets a thread, so that one queue cannot stop another.
 *
 * tools/model/threads.pml checks that this never stalls.
 */

#include "threads.h"

#define FJQ_STALL		(HZ / 10)
/* Creating a thread can wait for memory reclaim, which may be waiting for the task that asks. */
#define FJQ_GIVE_UP		(10 * HZ)
/* Only so many of the idle spares are candidates, so that the others can expire. */
#define FJQ_SPARE_CANDIDATES	8

#define FJQ_STARTED		(BIT(FJQ_FOR_QUEUE) - 1)

/* How many times the cap each need may reach.  Each leaves a whole cap for those before it. */
static const u8 fjq_caps[FJQ_NR_NEEDS] = {
	[FJQ_FOR_OVERDRAFT] = FJQ_MOST_CAPS,
	[FJQ_FOR_STACK] = 3, [FJQ_FOR_AWAITED] = 3, [FJQ_FOR_SLEEPER] = 3, [FJQ_FOR_QUEUE] = 3,
	[FJQ_FOR_ITEM] = 2,
	[FJQ_FOR_STEAL] = 1,
};

/* Is work that has started waiting for a spare?  The tick repeats a seat's request. */
bool fjq_spares_owed(struct fjq_pool *pool)
{
	struct fjq_spares *spares = &pool->spares;
	unsigned long refused = READ_ONCE(spares->refused);

	return atomic_read(&spares->nr_waiting) || time_in_range(jiffies, refused, refused + 1);
}

static bool fjq_spare_allowed(struct fjq_pool *pool, enum fjq_need need)
{
	struct fjq_spares *spares = &pool->spares;

	if (spares->busy < spares->max && (need <= FJQ_FOR_QUEUE || !fjq_spares_owed(pool)))
		return true;
	if (!spares->elastic || spares->busy >= fjq_caps[need] * spares->max)
		return false;
	if (need == FJQ_FOR_OVERDRAFT || need == FJQ_FOR_QUEUE ||
	    (BIT(need) & FJQ_STARTED && !spares->nr_past[need]))
		return true;
	return !time_in_range(jiffies, spares->moved[need],
			      spares->moved[need] + FJQ_STALL * max(spares->nr_past[need], 1U));
}

/* The kernel mostly wakes a thread on the CPU where it last ran, even if another is idle. */
static struct fjq_thread *fjq_spare_pick(struct fjq_spares *spares, int cpu)
{
	unsigned int left = FJQ_SPARE_CANDIDATES;
	struct fjq_thread *t;

	list_for_each_entry(t, &spares->idle, pool_node) {
		if (task_cpu(t->kthread.task) == cpu)
			return t;
		if (!--left)
			break;
	}
	return list_first_entry_or_null(&spares->idle, struct fjq_thread, pool_node);
}

static void fjq_spares_moved(struct fjq_spares *spares, enum fjq_need need)
{
	spares->moved[need] = jiffies;
	/* An overdraft goes back to one of these, whose chain is therefore not blocked. */
	if (need == FJQ_FOR_OVERDRAFT) {
		spares->moved[FJQ_FOR_STACK] = jiffies;
		spares->moved[FJQ_FOR_AWAITED] = jiffies;
	}
}

static void fjq_spare_take(struct fjq_spares *spares, struct fjq_thread *t, enum fjq_need need)
{
	bool past = spares->busy >= spares->max;

	list_del(&t->pool_node);
	WRITE_ONCE(spares->busy, spares->busy + 1);
	t->kthread.need = need;
	t->own_shift.only = past ? BIT(need) : 0;
	spares->nr_past[need] += past;
	fjq_spares_moved(spares, need);
}

/* Take an idle spare for the first of @needs that is allowed one.  The caller must wake it. */
struct fjq_thread *fjq_spare_get(struct fjq_pool *pool, unsigned int needs, int cpu)
{
	struct fjq_spares *spares = &pool->spares;
	struct fjq_thread *t = NULL;
	unsigned long flags;
	enum fjq_need need;

	if (!READ_ONCE(spares->max))
		return NULL;
	flags = fjq_pool_lock(pool);
	for (need = 0; need < FJQ_NR_NEEDS; need++) {
		if (needs & BIT(need) && fjq_spare_allowed(pool, need))
			break;
	}
	if (need < FJQ_NR_NEEDS) {
		t = fjq_spare_pick(spares, cpu);
		if (t)
			fjq_spare_take(spares, t, need);
		/* Keep one in hand, since creating it takes longer than most items do. */
		if (!t || (list_empty(&spares->idle) && spares->nr < spares->max)) {
			spares->wanted = true;
			queue_work(fjq_wq, &spares->grow);
		}
	} else if (needs & FJQ_STARTED) {
		WRITE_ONCE(spares->refused, jiffies);
	}
	fjq_pool_unlock(pool, flags);
	return t;
}

/*
 * Wait for a spare to hand a task to.  Returns NULL at a cap that the user chose, if none can be
 * created, if the pool's spares have stood still for FJQ_GIVE_UP, or @briefly after FJQ_STALL.
 */
struct fjq_thread *fjq_spare_await(struct fjq_pool *pool, bool overdraft, bool briefly)
{
	enum fjq_need need = overdraft ? FJQ_FOR_OVERDRAFT : FJQ_FOR_STACK;
	struct fjq_spares *spares = &pool->spares;
	unsigned int failures = READ_ONCE(spares->failures), busy = 0;
	struct fjq_thread *t = fjq_spare_get(pool, BIT(need), raw_smp_processor_id());
	unsigned long deadline = jiffies + (briefly ? FJQ_STALL : FJQ_GIVE_UP);
	DEFINE_WAIT(wait);

	if (t || !READ_ONCE(spares->max))
		return t;
	atomic_inc(&spares->nr_waiting);
	do {
		if (overdraft)
			prepare_to_wait(&spares->wait, &wait, TASK_IDLE);
		else
			prepare_to_wait_exclusive(&spares->wait, &wait, TASK_IDLE);
		t = fjq_spare_get(pool, BIT(need), raw_smp_processor_id());
		if (t || READ_ONCE(spares->failures) != failures ||
		    (!READ_ONCE(spares->elastic) && READ_ONCE(spares->busy) >= READ_ONCE(spares->max)))
			break;
		if ((schedule_timeout(FJQ_STALL) || READ_ONCE(spares->busy) != busy) && !briefly)
			deadline = jiffies + FJQ_GIVE_UP;
		busy = READ_ONCE(spares->busy);
	} while (time_before(jiffies, deadline));
	finish_wait(&spares->wait, &wait);
	atomic_dec(&spares->nr_waiting);
	return t;
}

/* Spare @t has just been created, or has left its seat or finished its hand-off. */
void fjq_spare_rest(struct fjq_thread *t, bool is_new)
{
	struct fjq_pool *pool = t->pool;
	struct fjq_spares *spares = &pool->spares;
	unsigned long flags = fjq_pool_lock(pool);

	if (is_new) {
		WRITE_ONCE(spares->nr, spares->nr + 1);
	} else {
		WRITE_ONCE(spares->busy, spares->busy - 1);
		spares->nr_past[t->kthread.need] -= !!t->own_shift.only;
		fjq_spares_moved(spares, t->kthread.need);
	}
	spares->wanted = false;
	t->kthread.idle_since = jiffies;
	list_add(&t->pool_node, &spares->idle);
	if (!delayed_work_pending(&spares->shrink))
		queue_delayed_work(fjq_wq, &spares->shrink, msecs_to_jiffies(pool->keep_alive_ms));
	fjq_pool_unlock(pool, flags);
	/* A waiter joins the list before it takes the pool's lock, so this sees it. */
	if (waitqueue_active(&spares->wait))
		wake_up(&spares->wait);
}

/* Should another spare be created? */
bool fjq_spare_wanted(struct fjq_pool *pool)
{
	struct fjq_spares *spares = &pool->spares;
	unsigned long flags = fjq_pool_lock(pool);
	bool wanted = spares->wanted &&
		      spares->nr < (spares->elastic ? FJQ_MOST_CAPS : 1) * spares->max;

	fjq_pool_unlock(pool, flags);
	return wanted;
}

/* It could not be.  The hand-offs that wait for one fail, and the tick asks again for seats. */
void fjq_spare_failed(struct fjq_pool *pool)
{
	unsigned long flags = fjq_pool_lock(pool);

	pool->spares.wanted = false;
	WRITE_ONCE(pool->spares.failures, pool->spares.failures + 1);
	fjq_pool_unlock(pool, flags);
	wake_up_all(&pool->spares.wait);
}
