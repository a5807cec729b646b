// SPDX-License-Identifier: GPL-2.0
/*
 * Work items, with the meanings of the kernel's own.
 *
 * Whoever sets FJQ_WORK_PENDING in an item's state owns the item, and goes on to queue it, to
 * start its timer or to clear the bit again.  It keeps interrupts off meanwhile, so a canceller
 * that finds the item pending, but in no lane and with no timer, need only look again.  While a
 * canceller waits for a run to end, the state counts it, and so the item cannot be queued.
 *
 * PENDING	One thread writes what the item is to see, and finds it pending.  Another clears
 *		that bit and runs the item.  Each has a full barrier between, so the run sees it.
 *
 * tools/model/work.pml checks these states.
 */

#include <trace/events/fjq.h>

#include "../../compat.h"
#include "../watch/watch.h"
#include "queues.h"

/**
 * fjq_init_work() - INIT_WORK(), or INIT_WORK_ONSTACK()
 * @work: an item that is not pending; it needs no undoing
 * @fn: Runs as a task, so it may fork, join, loop and sleep.  It may free @work.
 */
void fjq_init_work(struct fjq_work *work, fjq_work_fn fn)
{
	BUILD_BUG_ON(sizeof(*work) > 48);
	fjq_debug_work_init(work, fjq_cancel_work);
	*work = (struct fjq_work) { .node = LIST_HEAD_INIT(work->node), .fn = fn };
}
EXPORT_SYMBOL_GPL(fjq_init_work);

static void fjq_work_add(struct fjq_queue *queue, struct fjq_work *work)
{
	trace_fjq_queue_work(queue->name, work);
	fjq_inbox_add(queue, NULL, work, NULL);
}

static void fjq_work_timer(struct timer_list *timer)
{
	struct fjq_delayed_work *dwork = container_of(timer, struct fjq_delayed_work, timer);

	fjq_work_add(dwork->queue, &dwork->work);
}

/**
 * fjq_init_delayed_work() - INIT_DELAYED_WORK(), or INIT_DELAYED_WORK_ONSTACK()
 * @dwork: is not pending; if it is on a stack, its timer needs timer_destroy_on_stack() at the end
 * @fn: as for fjq_init_work(); it gets @dwork's member ``work``
 */
void fjq_init_delayed_work(struct fjq_delayed_work *dwork, fjq_work_fn fn)
{
	fjq_init_work(&dwork->work, fn);
	if (object_is_on_stack(dwork))
		timer_setup_on_stack(&dwork->timer, fjq_work_timer, TIMER_IRQSAFE);
	else
		timer_setup(&dwork->timer, fjq_work_timer, TIMER_IRQSAFE);
}
EXPORT_SYMBOL_GPL(fjq_init_delayed_work);

/* Returns the queue that is meant, or NULL after a warning if @work cannot be queued there. */
static struct fjq_queue *fjq_work_check(struct fjq_queue *queue, const struct fjq_work *work)
{
	if (WARN(!work->fn, "fjq: a work item was never initialised\n"))
		return NULL;
	queue = queue ?: fjq_pool_or_common(NULL)->queue;
	WARN(!queue, "fjq: a work item was queued before fjq had started\n");
	return queue;
}

/* Make @work pending, unless it is already or is being cancelled.  Interrupts are off. */
static bool fjq_work_claim(struct fjq_work *work)
{
	if (likely(!atomic_long_cmpxchg(&work->state, 0, FJQ_WORK_PENDING)))
		return true;
	/* PENDING: pairs with the xchg() in fjq_lane_start().  A cmpxchg() that fails is none. */
	fjq_mb();
	return !atomic_long_cmpxchg(&work->state, 0, FJQ_WORK_PENDING);
}

/* With a @delay, @work is part of a delayed item. */
static void fjq_work_add_after(struct fjq_queue *queue, struct fjq_work *work, unsigned long delay)
{
	struct fjq_delayed_work *dwork = fjq_to_delayed_work(work);

	if (!delay) {
		fjq_work_add(queue, work);
		return;
	}
	dwork->queue = queue;
	dwork->timer.expires = jiffies + delay;
	add_timer(&dwork->timer);
}

static bool __fjq_queue_work(struct fjq_queue *queue, struct fjq_work *work, unsigned long delay)
{
	unsigned long flags;
	bool claimed;

	queue = fjq_work_check(queue, work);
	local_irq_save(flags);
	claimed = queue && fjq_work_claim(work);
	if (claimed)
		fjq_work_add_after(queue, work, delay);
	local_irq_restore(flags);
	return claimed;
}

/**
 * fjq_queue_work() - queue_work()
 * @queue: NULL for the common pool's own
 * @work: if it is running, it runs again afterwards
 *
 * Context: Any but NMI.  Never fails, sleeps or allocates.
 * Return: False if @work was pending already.
 */
bool fjq_queue_work(struct fjq_queue *queue, struct fjq_work *work)
{
	return __fjq_queue_work(queue, work, 0);
}
EXPORT_SYMBOL_GPL(fjq_queue_work);

/**
 * fjq_queue_delayed_work() - queue_delayed_work()
 * @queue: NULL for the common pool's own
 * @dwork: from fjq_init_delayed_work()
 * @delay: in jiffies
 *
 * Context: As fjq_queue_work().
 * Return: False if @dwork was pending already, and then its time stays as it was.
 */
bool fjq_queue_delayed_work(struct fjq_queue *queue, struct fjq_delayed_work *dwork,
			    unsigned long delay)
{
	return __fjq_queue_work(queue, &dwork->work, delay);
}
EXPORT_SYMBOL_GPL(fjq_queue_delayed_work);

/*
 * Come to own @work, from wherever it is, and return with interrupts off.  @timer is its timer, or
 * NULL.  Returns true if it was pending.
 */
static bool fjq_work_grab(struct fjq_work *work, struct timer_list *timer, unsigned long *flags)
{
	for (;;) {
		struct fjq_lane *lane;
		unsigned long inner;
		long state;

		local_irq_save(*flags);
		if (timer && timer_delete(timer))
			return true;
		state = atomic_long_read(&work->state);
		if (!(state & FJQ_WORK_PENDING) &&
		    atomic_long_try_cmpxchg(&work->state, &state, state | FJQ_WORK_PENDING))
			return false;
		lane = fjq_work_lock(work, &inner);
		if (lane) {
			__acquire(&lane->seat->lock);
			fjq_lane_cancel(lane, work);
			raw_spin_unlock_irqrestore(&lane->seat->lock, inner);
			return true;
		}
		local_irq_restore(*flags);
		cpu_relax();
	}
}

/* Give up an item that was grabbed, and add @cancellers to those that its state counts. */
static void fjq_work_release(struct fjq_work *work, long cancellers, unsigned long flags)
{
	/* PENDING: a full barrier, as in fjq_lane_start(). */
	atomic_long_add_return(cancellers * FJQ_WORK_CANCELLER - FJQ_WORK_PENDING, &work->state);
	local_irq_restore(flags);
}

/**
 * fjq_mod_delayed_work() - mod_delayed_work()
 * @queue: NULL for the common pool's own
 * @dwork: is queued after @delay, whether or not it was pending
 * @delay: in jiffies
 *
 * Context: As fjq_queue_work().
 * Return: True if @dwork was pending.
 */
bool fjq_mod_delayed_work(struct fjq_queue *queue, struct fjq_delayed_work *dwork,
			  unsigned long delay)
{
	unsigned long flags;
	bool pending;

	queue = fjq_work_check(queue, &dwork->work);
	if (!queue)
		return false;
	pending = fjq_work_grab(&dwork->work, &dwork->timer, &flags);
	if (atomic_long_read(&dwork->work.state) != FJQ_WORK_PENDING) {
		fjq_work_release(&dwork->work, 0, flags);
		return pending;
	}
	fjq_work_add_after(queue, &dwork->work, delay);
	local_irq_restore(flags);
	return pending;
}
EXPORT_SYMBOL_GPL(fjq_mod_delayed_work);

/**
 * fjq_work_pending() - work_pending(), and for a member ``work``, delayed_work_pending()
 * @work: the item
 *
 * Return: True if it is queued or its timer is running.
 */
bool fjq_work_pending(const struct fjq_work *work)
{
	return atomic_long_read(&work->state) & FJQ_WORK_PENDING;
}
EXPORT_SYMBOL_GPL(fjq_work_pending);

/**
 * fjq_flush_work() - flush_work()
 * @work: wait until the last time that it was queued has been run
 *
 * Context: Any that may sleep, but for @work's own tasks, which get a warning instead.
 * Return: False if @work was neither queued nor running.
 */
bool fjq_flush_work(struct fjq_work *work)
{
	return !WARN(!work->fn, "fjq: a work item was never initialised\n") &&
	       __fjq_flush_work(work, work->fn, false);
}
EXPORT_SYMBOL_GPL(fjq_flush_work);

/**
 * fjq_flush_delayed_work() - flush_delayed_work()
 * @dwork: if its timer is running, it is queued now
 *
 * Context: As fjq_flush_work().
 * Return: As fjq_flush_work().
 */
bool fjq_flush_delayed_work(struct fjq_delayed_work *dwork)
{
	local_irq_disable();
	if (timer_delete_sync(&dwork->timer))
		fjq_work_add(dwork->queue, &dwork->work);
	local_irq_enable();
	return fjq_flush_work(&dwork->work);
}
EXPORT_SYMBOL_GPL(fjq_flush_delayed_work);

static void fjq_work_uncount(struct fjq_work *work)
{
	long state = atomic_long_read(&work->state);

	do {
		if (WARN(state & FJQ_WORK_QUEUED || state < FJQ_WORK_CANCELLER,
			 "fjq: a work item was initialised while it was being cancelled\n"))
			return;
	} while (!atomic_long_try_cmpxchg(&work->state, &state, state - FJQ_WORK_CANCELLER));
}

static bool fjq_work_cancel(struct fjq_work *work, struct timer_list *timer, bool sync)
{
	unsigned long flags;
	bool pending;

	if (WARN(!work->fn, "fjq: a work item was never initialised\n"))
		return false;
	pending = fjq_work_grab(work, timer, &flags);
	fjq_work_release(work, sync, flags);
	if (sync) {
		__fjq_flush_work(work, work->fn, true);
		fjq_work_uncount(work);
	}
	return pending;
}

/**
 * fjq_cancel_work() - cancel_work()
 * @work: is no longer pending afterwards, but may still be running
 *
 * Context: Any but NMI.
 * Return: True if it was pending.
 */
bool fjq_cancel_work(struct fjq_work *work)
{
	return fjq_work_cancel(work, NULL, false);
}
EXPORT_SYMBOL_GPL(fjq_cancel_work);

/**
 * fjq_cancel_work_sync() - cancel_work_sync()
 * @work: is neither pending nor running afterwards, even if it queues itself
 *
 * A run that has begun is not cancelled: this waits for it, forks and all.
 *
 * Context: As fjq_flush_work().
 * Return: True if it was pending.
 */
bool fjq_cancel_work_sync(struct fjq_work *work)
{
	return fjq_work_cancel(work, NULL, true);
}
EXPORT_SYMBOL_GPL(fjq_cancel_work_sync);

/**
 * fjq_cancel_delayed_work() - cancel_delayed_work()
 * @dwork: as for fjq_cancel_work()
 *
 * Context: Any but NMI.
 * Return: True if it was pending.
 */
bool fjq_cancel_delayed_work(struct fjq_delayed_work *dwork)
{
	return fjq_work_cancel(&dwork->work, &dwork->timer, false);
}
EXPORT_SYMBOL_GPL(fjq_cancel_delayed_work);

/**
 * fjq_cancel_delayed_work_sync() - cancel_delayed_work_sync()
 * @dwork: as for fjq_cancel_work_sync()
 *
 * Context: As fjq_flush_work().
 * Return: True if it was pending.
 */
bool fjq_cancel_delayed_work_sync(struct fjq_delayed_work *dwork)
{
	return fjq_work_cancel(&dwork->work, &dwork->timer, true);
}
EXPORT_SYMBOL_GPL(fjq_cancel_delayed_work_sync);
