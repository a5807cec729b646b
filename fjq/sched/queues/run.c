// SPDX-License-Identifier: GPL-2.0
/* Taking an item out of its inbox and running it, whether it is a work item or a job. */

#include <trace/events/fjq.h>

#include "../watch/watch.h"
#include "queues.h"

/* After so many items a thread lets RCU hear from it, even if nothing else wants its CPU. */
#define FJQ_ITEMS_IN_A_ROW	64
/* Items that each wake their submitter would cost two context switches apiece, but for this. */
#define FJQ_LEAST_ROW_NS	(25 * NSEC_PER_USEC)

/* A callback is no part of the task that happens to run it, so it is not cancelled with that. */
static void fjq_job_call_back(struct fjq_job *job, void (*done)(struct fjq_job *job, int status),
			      const struct fjq_run *run, int status)
{
	struct fjq_thread *t = fjq_current_thread();
	struct fjq_scope scope = { .run = run, .for_reclaim = run && run->lane->queue->rescuer };
	struct fjq_scope *outer;

	if (!t) {
		done(job, status);
		return;
	}
	fjq_publish(t);
	outer = t->scope;
	WRITE_ONCE(t->scope, &scope);
	done(job, status);
	WRITE_ONCE(t->scope, outer);
	/* A poll that could not see the outer scope may have lowered the floor. */
	fjq_raise_floor(t);
}

/* The last that fjq does with @job.  @run is the one that this is part of, or NULL. */
void fjq_job_complete(struct fjq_job *job, const struct fjq_run *run, int status)
{
	void (*done)(struct fjq_job *job, int status) = job->done;
	unsigned int added = job->memalloc & ~current->flags;

	trace_fjq_complete(job, status);
	/* Without a callback, nothing of the job's is left to wait for when it is next submitted. */
	if (!done)
		WRITE_ONCE(job->work.last_run, 0);
	WRITE_ONCE(job->status, status);
	/* Pairs with fjq_job_claim() and fjq_job_over(). */
	fjq_store_release(&job->pool, NULL);
	fjq_race_window();
	if (done) {
		if (added)
			current->flags |= added;
		fjq_job_call_back(job, done, run, status);
		if (added)
			current->flags &= ~added;
	}
	/* Pairs with set_current_state() in fjq_wait_var(). */
	fjq_mb();
	wake_up_var(job);
}

static void fjq_run_job(struct fjq_thread *t, struct fjq_run *run)
{
	struct fjq_job *job = fjq_job_of(run->work);

	if (!job->root->fn) {
		/* Its root is a completer, so whichever thread ends that tree completes the job. */
		job->root->state |= fjq_memalloc_to_state(job->memalloc);
		fjq_tree_work(t, job->root, false);
		return;
	}
	fjq_count(t, FJQ_STAT_JOB);
	job->scope.run = run;
	job->scope.for_reclaim = run->lane->queue->rescuer;
	fjq_job_complete(job, run, fjq_run_root(t, job->root, job->memalloc));
}

/* Not inlined, so that a job does not pay for this frame. */
static noinline void fjq_run_work(struct fjq_thread *t, struct fjq_run *run)
{
	struct fjq_scope scope = { .run = run, .for_reclaim = run->lane->queue->rescuer };
	struct fjq_debug_state before;
	struct fjq_outer outer;

	fjq_count(t, FJQ_STAT_JOB);
	fjq_scope_enter(t, &scope, run->fn, 0, &outer);
	if (unlikely(t->pool->debug))
		fjq_debug_enter(t, &before, run->fn);
	run->fn(&t->w, run->work);
	if (unlikely(t->pool->debug))
		fjq_debug_leave(t, &before);
	fjq_scope_leave(t, &outer);
}

/* Carry out a run that has begun, in the middle of whatever @t is doing. */
int fjq_run_here(struct fjq_thread *t, void *run)
{
	if (((struct fjq_run *)run)->fn)
		fjq_run_work(t, run);
	else
		fjq_run_job(t, run);
	return 0;
}

/* The same by a thread with nothing else to do.  To lockdep it holds the queue and the item. */
static void fjq_run_afresh(struct fjq_thread *t, struct fjq_run *run)
{
#ifdef CONFIG_LOCKDEP
	struct lockdep_map *item =
		fjq_function_map(run->fn ?: fjq_task_function(fjq_job_of(run->work)->root));

	lock_map_acquire(&run->lane->queue->map);
	/* As a trylock, since items of one function may serve queues that flush one another. */
	if (item)
		lock_acquire(item, 0, 1, 0, 1, NULL, _THIS_IP_);
	fjq_run_here(t, run);
	if (item)
		lock_map_release(item);
	lock_map_release(&run->lane->queue->map);
#else
	fjq_run_here(t, run);
#endif
}

static struct fjq_lane *fjq_inbox_start(struct fjq_seat *from, struct fjq_shift *shift,
					struct fjq_run *run)
{
	struct fjq_lane *lane;

	list_for_each_entry(lane, &from->inbox.lanes, node) {
		unsigned int needs = shift->only ?: BIT(FJQ_FOR_AWAITED) | BIT(FJQ_FOR_ITEM);
		struct fjq_work *work;

		if (!fjq_seat_admits(shift->seat, lane->queue))
			needs &= BIT(FJQ_FOR_AWAITED) | BIT(FJQ_FOR_OVERDRAFT);
		work = fjq_lane_pick(lane, needs);
		if (!work)
			continue;
		list_move_tail(&lane->node, &from->inbox.lanes);
		fjq_lane_start(lane, work, run);
		from->inbox.started |= !shift->only;
		WRITE_ONCE(shift->pace, &lane->queue->lanes[shift->seat->id].pace);
		return lane;
	}
	return NULL;
}

/* May a thread at @seat go straight on to another of @from's items? */
static bool fjq_inbox_holds(const struct fjq_seat *from, const struct fjq_seat *seat)
{
	return from == seat ||
	       (!fjq_inbox_has_work(seat) && fjq_id_test(from->pool->backlogs, from->id) &&
		!fjq_seat_gives_way(seat, from));
}

/*
 * Run the items of @from's inbox one after another, until something else needs a look.  The end of
 * one item and the start of the next share a lock.
 */
enum fjq_ran fjq_inbox_serve(struct fjq_thread *t, struct fjq_seat *from)
{
	struct fjq_shift *shift = &t->own_shift;
	struct fjq_seat *seat = shift->seat;
	enum fjq_ran ran = FJQ_RAN_NONE;
	struct fjq_lane *lane;
	struct fjq_run run;
	u64 first, start, now;

	if (!fjq_inbox_has_work(from))
		return ran;
	now = fjq_rough_ns();
	first = now;
	raw_spin_lock_irq(&from->lock);
	while ((lane = fjq_inbox_start(from, shift, &run))) {
		bool more = !list_empty(&from->inbox.lanes);
		/*
		 * One submission wakes one thread, so a thread that leaves a backlog wakes the next.
		 * A seat that is just coming free may be missed here, but then looks for itself.
		 */
		bool share = more &&
			     (u64)from->inbox.nr_queued * lane->cost_ns >= FJQ_WORTH_WAKING_NS &&
			     (from == seat ? !fjq_id_test(t->pool->backlogs, from->id) :
					     fjq_any_seat_free(t->pool));

		start = now;
		if (from == seat)
			seat->inbox.busy_since_ns = start;
		else
			fjq_count(t, FJQ_STAT_JOB_STEAL);
		raw_spin_unlock_irq(&from->lock);
		if (share)
			fjq_inbox_share(from);
		/* A sleepy seat has room for a second thread. */
		if (more && fjq_seat_free(seat))
			fjq_seat_refill(seat);
		if (unlikely(READ_ONCE(seat->inbox.items_next)))
			WRITE_ONCE(seat->inbox.items_next, false);

		WRITE_ONCE(t->chain.overdraft, run.overdraft || shift->only);
		fjq_run_afresh(t, &run);
		WRITE_ONCE(t->chain.overdraft, false);
		now = fjq_rough_ns();

		raw_spin_lock_irq(&seat->lock);
		/* First, since the shift's pace is in the queue, which the end of the run may free. */
		ran = fjq_shift_next(shift) ? FJQ_RAN_ONE : FJQ_RAN_LAST;
		if (from != seat) {
			raw_spin_unlock(&seat->lock);
			raw_spin_lock(&from->lock);
		}
		lane->cost_ns = (3 * lane->cost_ns + min_t(u64, now - start, FJQ_TICK_NS)) / 4;
		fjq_running_remove(&run);
		fjq_lane_end(&run);
		if (ran == FJQ_RAN_LAST || READ_ONCE(t->pool->sleeper_has_tasks) || t->pool->lent ||
		    !fjq_inbox_holds(from, seat) ||
		    !(t->watched.stats[FJQ_STAT_JOB] % FJQ_ITEMS_IN_A_ROW) ||
		    (now - first >= FJQ_LEAST_ROW_NS && need_resched()))
			break;
	}
	/* This spares fjq_rest() the lock.  If there is other work, that calls the thread back. */
	if (ran && !lane && from == seat && t->kind == FJQ_WORKER && !t->active) {
		fjq_shift_set(shift, FJQ_IDLE);
		ran = FJQ_RAN_OUT;
	}
	raw_spin_unlock_irq(&from->lock);
	return ran;
}

/* Begin a run of a job's @work out of turn, if it is queued; perhaps only @to_cancel it. */
bool fjq_work_take(struct fjq_work *work, struct fjq_run *run, bool to_cancel)
{
	unsigned long flags;
	struct fjq_lane *lane = fjq_work_lock(work, &flags);
	bool taken;

	if (!lane)
		return false;
	__acquire(&lane->seat->lock);
	/* A queue's own limit and order, and a freeze, hold for a callback too. */
	taken = (to_cancel && !fjq_job_of(work)->done) ||
		!(lane->queue->max_active || READ_ONCE(lane->queue->frozen));
	if (taken)
		fjq_lane_start(lane, work, run);
	raw_spin_unlock_irqrestore(&lane->seat->lock, flags);
	return taken;
}

/* Begin a run of any of @queue's items that may start, trying its lanes from *@next_lane on. */
bool fjq_queue_take(struct fjq_queue *queue, struct fjq_run *run, unsigned int *next_lane)
{
	unsigned int nr_lanes = queue->pool->nr_seats;
	struct fjq_work *work = NULL;

	for (unsigned int tried = 0; tried < nr_lanes && !work; tried++) {
		struct fjq_lane *lane = &queue->lanes[(*next_lane)++ % nr_lanes];

		raw_spin_lock_irq(&lane->seat->lock);
		if (!list_empty(&lane->node))
			work = fjq_lane_pick(lane, BIT(FJQ_FOR_AWAITED) | BIT(FJQ_FOR_ITEM));
		if (work)
			fjq_lane_start(lane, work, run);
		raw_spin_unlock_irq(&lane->seat->lock);
	}
	return work;
}

/* End a run that one of those two began.  If that lets another item start, the tick sees to it. */
void fjq_run_end(struct fjq_run *run)
{
	struct fjq_seat *seat = run->lane->seat;

	raw_spin_lock_irq(&seat->lock);
	fjq_running_remove(run);
	fjq_lane_end(run);
	raw_spin_unlock_irq(&seat->lock);
}

static int fjq_rescue_items(struct fjq_thread *t, void *queue)
{
	unsigned int next_lane = 0;
	struct fjq_run run;

	while (fjq_queue_take(queue, &run, &next_lane)) {
		fjq_run_afresh(t, &run);
		fjq_run_end(&run);
		fjq_relax(t);
	}
	return 0;
}

/* A reclaim queue's own work item, whose workqueue has a rescuer.  It needs no memory. */
void fjq_queue_rescue(struct work_struct *work)
{
	struct fjq_queue *queue = container_of(work, struct fjq_queue, rescue);

	fjq_as_caller(queue->pool, NULL, fjq_rescue_items, queue);
}
