// SPDX-License-Identifier: GPL-2.0
/*
 * A lane: the items that one queue has in one inbox, from when they are queued until they end.
 * This file only keeps the lists, under the seat's lock.  Its callers wake threads and run items.
 *
 * A flush must wait for the items that came before it, and for no others, without a count that
 * all CPUs write.  So it begins a new epoch of its queue, each item notes the epoch in which it
 * came, and the flush waits at each lane until the oldest item there is of its own epoch.
 */

#include "../../compat.h"
#include "../watch/watch.h"
#include "queues.h"

struct fjq_flusher {
	struct list_head node;		/* S */
	u32 epoch;
	struct completion done;
};

static bool fjq_epoch_before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

/* Add @new to a list that goes by epoch.  It nearly always belongs at the end. */
#define fjq_add_by_epoch(new, list) do {				\
	typeof(new) __new = (new), __at;				\
									\
	list_for_each_entry_reverse(__at, list, node) {			\
		if (!fjq_epoch_before(__new->epoch, __at->epoch))	\
			break;						\
	}								\
	list_add(&__new->node, &__at->node);				\
} while (0)

/* If @work is in a lane, return that with its seat's lock held. */
struct fjq_lane *fjq_work_lock(struct fjq_work *work, unsigned long *flags)
{
	struct fjq_lane *lane;
	long state;

	/* The item may leave meanwhile, and its queue and pool go, but those are freed by RCU. */
	rcu_read_lock();
	/* Pairs with the releases in fjq_lane_add() and fjq_lane_start(). */
	while ((state = atomic_long_read_acquire(&work->state)) & FJQ_WORK_QUEUED) {
		lane = (struct fjq_lane *)(state & -FJQ_WORK_CANCELLER);
		raw_spin_lock_irqsave(&lane->seat->lock, *flags);
		if (atomic_long_read(&work->state) == state) {
			/* Sparse cannot follow a lock that is held on some returns only. */
			__release(&lane->seat->lock);
			rcu_read_unlock();
			return lane;
		}
		raw_spin_unlock_irqrestore(&lane->seat->lock, *flags);
	}
	rcu_read_unlock();
	return NULL;
}

static bool fjq_lane_has_room(const struct fjq_lane *lane)
{
	return lane->nr_active < lane->queue->lane_limit;
}

/* A lane is in its inbox's rotation if and only if its queue would let one of its items start. */
void fjq_lane_update(struct fjq_lane *lane)
{
	struct fjq_seat *seat = lane->seat;

	lockdep_assert_held(&seat->lock);
	if (lane->nr_queued && (!READ_ONCE(lane->queue->frozen) || lane->nr_early) &&
	    (fjq_lane_has_room(lane) || !list_empty(&lane->awaited))) {
		if (list_empty(&lane->node))
			list_add_tail(&lane->node, &seat->inbox.lanes);
	} else if (!list_empty(&lane->node)) {
		list_del_init(&lane->node);
		if (list_empty(&seat->inbox.lanes))
			fjq_id_remove(seat->pool->backlogs, seat->id);
	}
}

/* The caller has made @work pending. */
void fjq_lane_add(struct fjq_lane *lane, struct fjq_work *work)
{
	fjq_debug_work_queued(work);
	work->epoch = atomic_read(&lane->queue->epoch);
	list_add_tail(&work->node, &lane->items);
	WRITE_ONCE(lane->nr_queued, lane->nr_queued + 1);
	lane->accepted++;
	lane->seat->inbox.nr_queued++;
	lane->seat->inbox.accepted++;
	/* Pairs with the acquire in fjq_work_lock(). */
	fjq_store_release(&work->state.counter, (long)lane | FJQ_WORK_QUEUED | FJQ_WORK_PENDING);
	fjq_lane_update(lane);
}

/* A task waits for @work, so let it start whatever the default limit and the queue's pace. */
void fjq_lane_await(struct fjq_lane *lane, struct fjq_work *work, bool overdraft)
{
	long state = atomic_long_read(&work->state);

	if (!(state & FJQ_WORK_AWAITED)) {
		list_del(&work->node);
		fjq_add_by_epoch(work, &lane->awaited);
	}
	atomic_long_set(&work->state, state | FJQ_WORK_AWAITED | (overdraft ? FJQ_WORK_OVERDRAFT : 0));
	fjq_lane_update(lane);
}

static void fjq_lane_mark_early(struct fjq_lane *lane, struct list_head *list, unsigned int most)
{
	struct fjq_work *work;

	list_for_each_entry(work, list, node) {
		if (!most--)
			break;
		lane->nr_early += !(atomic_long_fetch_or(FJQ_WORK_EARLY, &work->state) & FJQ_WORK_EARLY);
	}
}

/*
 * @lane's queue has just been frozen.  As on a workqueue, the items that its limit would let start
 * still do, since a flush of one must not wait for the thaw.
 */
void fjq_lane_freeze(struct fjq_lane *lane)
{
	fjq_lane_mark_early(lane, &lane->awaited, UINT_MAX);
	if (fjq_lane_has_room(lane))
		fjq_lane_mark_early(lane, &lane->items, lane->queue->lane_limit - lane->nr_active);
}
FJQ_EXPORT_FOR_KUNIT(fjq_lane_freeze);

/*
 * Whoever makes room queues the job of the thread that has waited longest.  So nobody overtakes
 * that thread, it sleeps only once, and it need not touch the pool again, which may be gone.
 * A job that is being cancelled, or whose pool is closed, is turned away.  Only with
 * @everyone does this look past the first thread that must go on waiting.
 */
void fjq_lane_admit(struct fjq_lane *lane, bool everyone)
{
	struct fjq_pool *pool = lane->queue->pool;
	struct fjq_submitter *submitter, *next;

	list_for_each_entry_safe(submitter, next, &lane->queue->submitters, node) {
		int result = READ_ONCE(pool->closed) ? -ESHUTDOWN :
			     atomic_read(&fjq_job_of(submitter->work)->nr_cancelling) ? -ECANCELED : 0;

		if (!result && lane->nr_queued >= pool->max_queued) {
			if (!everyone)
				break;
			continue;
		}
		if (!result)
			fjq_lane_add(lane, submitter->work);
		list_del(&submitter->node);
		submitter->result = result;
		complete(&submitter->done);
	}
}

static void fjq_lane_remove(struct fjq_lane *lane, struct fjq_work *work)
{
	fjq_debug_work_dequeued(work);
	list_del_init(&work->node);
	WRITE_ONCE(lane->nr_queued, lane->nr_queued - 1);
	lane->seat->inbox.nr_queued--;
	lane->nr_early -= !!(atomic_long_read(&work->state) & FJQ_WORK_EARLY);
	if (lane->queue->only_lane)
		fjq_lane_admit(lane, false);
	fjq_lane_update(lane);
}

/* The first of @list that has those @flags, and is not still running from an earlier time. */
static struct fjq_work *fjq_lane_first(struct fjq_lane *lane, struct list_head *list, long flags)
{
	struct fjq_work *work;

	if (unlikely(READ_ONCE(lane->queue->frozen)))
		flags |= FJQ_WORK_EARLY;
	list_for_each_entry(work, list, node) {
		if ((atomic_long_read(&work->state) & flags) != flags)
			continue;
		if (!fjq_running(work))
			return work;
		/* The thread that is running it may be at another seat, and is to look here next. */
		fjq_id_add(lane->seat->pool->backlogs, lane->seat->id);
		if (lane->queue->max_active == 1)
			break;
	}
	return NULL;
}

static bool fjq_queue_has_started(const struct fjq_queue *queue)
{
	for (unsigned int id = 0; id < queue->pool->nr_seats; id++) {
		if (READ_ONCE(queue->lanes[id].nr_active))
			return true;
	}
	return false;
}

/* The item that should start next, of those that meet one of @needs.  @lane is in rotation. */
struct fjq_work *fjq_lane_pick(struct fjq_lane *lane, unsigned int needs)
{
	struct fjq_work *awaited = NULL, *plain = NULL;

	if (needs & (BIT(FJQ_FOR_AWAITED) | BIT(FJQ_FOR_OVERDRAFT)))
		awaited = fjq_lane_first(lane, &lane->awaited,
					 needs & BIT(FJQ_FOR_AWAITED) ? 0 : FJQ_WORK_OVERDRAFT);
	/* The two kinds alternate, so that awaited items cannot overtake another for ever. */
	if ((!awaited || lane->overtaken) && fjq_lane_has_room(lane) &&
	    (needs & BIT(FJQ_FOR_ITEM) ||
	     (needs & BIT(FJQ_FOR_QUEUE) && !fjq_queue_has_started(lane->queue))))
		plain = fjq_lane_first(lane, &lane->items, 0);
	return plain ?: awaited;
}

/* Begin a run of @work.  From here on the item may be queued again. */
void fjq_lane_start(struct fjq_lane *lane, struct fjq_work *work, struct fjq_run *run)
{
	long state = atomic_long_read(&work->state);

	run->work = work;
	run->fn = work->fn;
	run->lane = lane;
	run->epoch = work->epoch;
	run->overdraft = state & FJQ_WORK_OVERDRAFT;
	lane->overtaken = state & FJQ_WORK_AWAITED;
	fjq_add_by_epoch(run, &lane->running);
	WRITE_ONCE(lane->nr_active, lane->nr_active + 1);
	fjq_lane_remove(lane, work);
	fjq_running_add(run);
	/* PENDING: a full barrier, which pairs with the one in fjq_work_claim(). */
	atomic_long_xchg(&work->state, 0);
}

static bool fjq_lane_has_older(struct fjq_lane *lane, u32 epoch)
{
	struct fjq_work *plain = list_first_entry_or_null(&lane->items, struct fjq_work, node);
	struct fjq_work *awaited = list_first_entry_or_null(&lane->awaited, struct fjq_work, node);
	struct fjq_run *run = list_first_entry_or_null(&lane->running, struct fjq_run, node);

	return (plain && fjq_epoch_before(plain->epoch, epoch)) ||
	       (awaited && fjq_epoch_before(awaited->epoch, epoch)) ||
	       (run && fjq_epoch_before(run->epoch, epoch));
}

static void fjq_lane_item_gone(struct fjq_lane *lane)
{
	struct fjq_flusher *flusher, *next;

	lane->seat->inbox.ended++;
	list_for_each_entry_safe(flusher, next, &lane->flushers, node) {
		if (fjq_lane_has_older(lane, flusher->epoch))
			break;
		list_del(&flusher->node);
		complete(&flusher->done);
	}
}

/* Once the seat's lock is dropped after this, the lane's queue may be freed. */
void fjq_lane_end(struct fjq_run *run)
{
	struct fjq_lane *lane = run->lane;
	struct fjq_seat *seat = lane->seat;

	list_del(&run->node);
	WRITE_ONCE(lane->nr_active, lane->nr_active - 1);
	if (unlikely(lane->nr_queued && list_empty(&lane->node))) {
		/* The limit held its items back, so no thread has been called for them. */
		fjq_lane_update(lane);
		if (!list_empty(&lane->node)) {
			fjq_id_add(seat->pool->backlogs, seat->id);
			fjq_tick_request(seat->pool, seat->id);
		}
	}
	fjq_lane_item_gone(lane);
}

/* Take @work out, and leave it pending.  Its flushers go on to wait for an earlier run, if any. */
void fjq_lane_cancel(struct fjq_lane *lane, struct fjq_work *work)
{
	if (work->waiters && !fjq_running_watch(work, work->waiters))
		fjq_waiters_wake(work->waiters);
	work->waiters = NULL;
	fjq_lane_remove(lane, work);
	atomic_long_set(&work->state, FJQ_WORK_PENDING);
	fjq_lane_item_gone(lane);
}

/* Sleep until the items from before @epoch have ended.  This one takes the lock itself. */
void fjq_lane_flush(struct fjq_lane *lane, u32 epoch)
{
	struct fjq_flusher flusher = { .epoch = epoch };
	bool must_wait;

	init_completion(&flusher.done);
	raw_spin_lock_irq(&lane->seat->lock);
	must_wait = fjq_lane_has_older(lane, epoch);
	if (must_wait)
		fjq_add_by_epoch(&flusher, &lane->flushers);
	raw_spin_unlock_irq(&lane->seat->lock);
	if (must_wait)
		wait_for_completion_state(&flusher.done, TASK_IDLE);
}
