// SPDX-License-Identifier: GPL-2.0
/* What a worker or a spare does: it sleeps until it is called, and works until it must leave. */

#include <linux/kthread.h>
#include <trace/events/fjq.h>

#include "main.h"

/* A thread stops spinning after other inboxes' items when so many spins in a row were vain ... */
#define FJQ_VAIN_SPINS		8
/* ... and tries it again after this many of them. */
#define FJQ_SPIN_AGAIN		16

static enum fjq_ran fjq_run_task(struct fjq_thread *t, bool from_sleepers)
{
	struct fjq_shift *shift = &t->own_shift;
	bool more;

	WRITE_ONCE(shift->pace, &shift->seat->steals);
	if (!fjq_steal(t, from_sleepers))
		return FJQ_RAN_NONE;
	raw_spin_lock_irq(&shift->seat->lock);
	more = fjq_shift_next(shift);
	raw_spin_unlock_irq(&shift->seat->lock);
	return more ? FJQ_RAN_ONE : FJQ_RAN_LAST;
}

static enum fjq_ran fjq_run_for_sleeper(struct fjq_thread *t)
{
	struct fjq_shift *shift = &t->own_shift;
	enum fjq_ran ran;

	if (!READ_ONCE(t->pool->sleeper_has_tasks) || READ_ONCE(shift->seat->steals.holds) ||
	    shift->only & ~BIT(FJQ_FOR_SLEEPER))
		return FJQ_RAN_NONE;
	WRITE_ONCE(shift->seat->inbox.items_next, true);
	WRITE_ONCE(t->chain.overdraft, shift->only);
	ran = fjq_run_task(t, true);
	WRITE_ONCE(t->chain.overdraft, false);
	return ran;
}

static enum fjq_ran fjq_run_backlog(struct fjq_thread *t)
{
	struct fjq_seat *seat = t->own_shift.seat;
	struct fjq_pool *pool = t->pool;
	unsigned int id;

	fjq_for_each_id(id, pool->backlogs, pool->nr_seats, seat->id) {
		struct fjq_seat *from = &pool->seats[id];
		enum fjq_ran ran;

		if (from == seat || fjq_seat_gives_way(seat, from))
			continue;
		ran = fjq_inbox_serve(t, from);
		if (ran)
			return ran;
	}
	return FJQ_RAN_NONE;
}

/*
 * A sleeper's tasks come first, but alternate with items so as to hold up no queue.  Then come
 * this seat's items, other seats', and last any task.  Sets *@spin if more work is likely to turn
 * up while this thread waits for it: that takes a submitter or forker on another CPU.
 */
static enum fjq_ran fjq_run_next(struct fjq_thread *t, bool *spin)
{
	struct fjq_shift *shift = &t->own_shift;
	struct fjq_seat *seat = shift->seat;
	bool items_first = READ_ONCE(seat->inbox.items_next);
	enum fjq_ran ran;

	ran = (items_first ? FJQ_RAN_NONE : fjq_run_for_sleeper(t)) ?: fjq_inbox_serve(t, seat);
	if (ran) {
		*spin = false;
		return ran;
	}
	ran = fjq_run_backlog(t);
	if (ran) {
		*spin = shift->vain_spins < FJQ_VAIN_SPINS || !(++shift->vain_spins % FJQ_SPIN_AGAIN);
		return ran;
	}
	ran = items_first ? fjq_run_for_sleeper(t) : FJQ_RAN_NONE;
	if (!ran && !shift->only && !READ_ONCE(seat->nr_long))
		ran = fjq_run_task(t, false);
	*spin |= ran != FJQ_RAN_NONE;
	return ran;
}

/*
 * Work at @t's seat until there is nothing to do, or another thread has the seat.  Returns false if
 * @t has gone idle already, and so may even have been called again.
 */
bool fjq_serve(struct fjq_thread *t)
{
	struct fjq_shift *shift = &t->own_shift;
	bool spin = false;
	u64 deadline = 0;

	shift->switches = READ_ONCE(t->owner)->nvcsw;
	fjq_inbox_arrive(shift->seat);
	while (!fjq_must_leave(t)) {
		enum fjq_ran ran = fjq_run_next(t, &spin);

		if (ran >= FJQ_RAN_LAST)
			return ran == FJQ_RAN_LAST;
		if (ran) {
			if (deadline)
				shift->vain_spins = 0;
			deadline = 0;
			fjq_relax(t);
		} else if (!spin || !fjq_spin(&deadline)) {
			shift->vain_spins += spin && shift->vain_spins < FJQ_VAIN_SPINS;
			break;
		}
	}
	return true;
}

/* Leave the seat, if still @seated.  Work that has come meanwhile may call this thread again. */
void fjq_rest(struct fjq_thread *t, bool seated)
{
	struct fjq_seat *seat = t->own_shift.seat;

	if (seated) {
		fjq_deactivate(t);
		fjq_shift_change(&t->own_shift, FJQ_IDLE);
	}
	if (t->kind == FJQ_SPARE)
		fjq_spare_rest(t, false);
	fjq_seat_refill(seat);
	if (fjq_called(t))
		return;
	fjq_let_roam(t, false);
	fjq_count(t, FJQ_STAT_IDLE_SLEEP);
	trace_fjq_sleep(t->id);
}

void fjq_thread_main(struct fjq_thread *t)
{
	for (;;) {
		struct fjq_handoff *handoff;

		rcuwait_wait_event(&t->wait, fjq_called(t) || kthread_should_stop(), TASK_IDLE);
		if (!fjq_called(t))
			return;
		handoff = READ_ONCE(t->kthread.handoff);
		if (handoff) {
			WRITE_ONCE(t->kthread.handoff, NULL);
			fjq_run_handoff(t, handoff);
			fjq_deactivate(t);
			/* First, so that the waiter's next hand-off finds this spare idle. */
			fjq_spare_rest(t, false);
			complete(&handoff->done);
		} else {
			if (t->kind == FJQ_SPARE)
				trace_fjq_spare(t->id, "seat");
			fjq_rest(t, fjq_serve(t));
		}
		if (fjq_called(t))
			fjq_relax(t);
	}
}
