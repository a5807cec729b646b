// SPDX-License-Identifier: GPL-2.0
/*
 * Threads and interrupts make random calls on a few items, first of the kernel's workqueue and
 * then of fjq.  The checks are the same, so the first run shows that they ask no more than a
 * workqueue promises:
 *
 * - An item never runs beside itself, nor beside another of an ordered queue.
 * - It runs once for each call that made it pending, less those that cancelled it.
 * - Unless it is cancelled, some run begins after each call that queues it, even one that
 *   found it pending.  A flush returns only when that run has ended.
 * - After a cancellation that waits, an item that nobody else queues is idle.
 */

#include <linux/hash.h>
#include <linux/hrtimer.h>
#include <linux/prandom.h>
#include <linux/workqueue.h>

#include "crowd.h"

#define NR_DRIVERS	4
#define IRQ_PERIOD_US	(IS_ENABLED(CONFIG_LOCKDEP) ? 5000 : 250)

/* Those up to CANCEL may be made in an interrupt. */
enum call { QUEUE, DELAY, MODIFY, CANCEL, CANCEL_SYNC, FLUSH, FLUSH_QUEUE, PENDING };

/*
 * Which calls an item gets.  While a cancellation waits, mod_delayed_work() does nothing, and
 * kernels differ in what it then returns.  So the runs of an item that gets both go uncounted.
 */
enum treatment { NEVER_CANCELLED, NO_CANCEL_SYNC, NO_MODIFY, UNCOUNTED, NR_TREATMENTS, OWNED };

/* Each treatment, delayed or not, on each of two queues.  Then one item for each driver. */
#define NR_SHARED	(NR_TREATMENTS * 2 * 2)
#define NR_ITEMS	(NR_SHARED + NR_DRIVERS)

struct twin_item {
	struct delayed_work theirs;
	struct fjq_delayed_work ours;
	struct twin *twin;
	enum treatment treatment;
	bool delayed;
	bool ordered;			/* also the index of its queue */
	atomic_t owed;			/* calls that made it pending, less cancellations */
	atomic_t posted;		/* calls that tried to */
	atomic_t seen;			/* @posted, as the last run that has ended found it */
	atomic_t inside;
	int runs;			/* plain, so that KCSAN checks that runs never overlap */
};

struct driver {
	struct twin *twin;
	struct errand errand;
	struct rnd_state random;	/* the thread's */
	struct hrtimer timer;
	struct rnd_state irq_random;	/* the timer's */
	atomic_t interrupts;
};

struct twin {
	struct kunit *test;
	bool (*call)(struct twin_item *item, enum call call, unsigned long delay);
	struct workqueue_struct *workqueues[2];
	struct fjq_queue *queues[2];
	bool stopping;
	struct gauge ordered;
	atomic_t overlaps;
	atomic_t early_flushes;
	atomic_t busy_after_cancel;
	atomic_t cancelled;
	struct twin_item items[NR_ITEMS];
	struct driver drivers[NR_DRIVERS];
};

static bool call_workqueue(struct twin_item *item, enum call call, unsigned long delay)
{
	struct workqueue_struct *queue = item->twin->workqueues[item->ordered];
	struct delayed_work *dwork = &item->theirs;

	switch (call) {
	case QUEUE:
		return queue_work(queue, &dwork->work);
	case DELAY:
		return queue_delayed_work(queue, dwork, delay);
	case MODIFY:
		return mod_delayed_work(queue, dwork, delay);
	case CANCEL:
		return item->delayed ? cancel_delayed_work(dwork) : cancel_work(&dwork->work);
	case CANCEL_SYNC:
		return item->delayed ? cancel_delayed_work_sync(dwork) :
				       cancel_work_sync(&dwork->work);
	case FLUSH:
		return item->delayed ? flush_delayed_work(dwork) : flush_work(&dwork->work);
	case FLUSH_QUEUE:
		flush_workqueue(queue);
		return true;
	default:
		return work_pending(&dwork->work);
	}
}

static bool call_fjq(struct twin_item *item, enum call call, unsigned long delay)
{
	struct fjq_queue *queue = item->twin->queues[item->ordered];
	struct fjq_delayed_work *dwork = &item->ours;

	switch (call) {
	case QUEUE:
		return fjq_queue_work(queue, &dwork->work);
	case DELAY:
		return fjq_queue_delayed_work(queue, dwork, delay);
	case MODIFY:
		return fjq_mod_delayed_work(queue, dwork, delay);
	case CANCEL:
		return item->delayed ? fjq_cancel_delayed_work(dwork) :
				       fjq_cancel_work(&dwork->work);
	case CANCEL_SYNC:
		return item->delayed ? fjq_cancel_delayed_work_sync(dwork) :
				       fjq_cancel_work_sync(&dwork->work);
	case FLUSH:
		return item->delayed ? fjq_flush_delayed_work(dwork) : fjq_flush_work(&dwork->work);
	case FLUSH_QUEUE:
		fjq_queue_flush(queue);
		return true;
	default:
		return fjq_work_pending(&dwork->work);
	}
}

/* Queue @item in some way that suits it.  Returns the call's number if it made @item pending. */
static int post(struct twin_item *item, bool modify, u32 dice)
{
	enum call call = !item->delayed ? QUEUE : modify ? MODIFY : DELAY;
	int number = atomic_inc_return(&item->posted);

	/* mod_delayed_work() returns true if the item was pending already, and the others false. */
	if (item->twin->call(item, call, dice % 4 ? 0 : dice / 4 % 3) == (call == MODIFY))
		return 0;
	atomic_inc(&item->owed);
	return number;
}

static void cancel(struct twin_item *item, enum call call)
{
	if (item->twin->call(item, call, 0)) {
		atomic_dec(&item->owed);
		atomic_inc(&item->twin->cancelled);
	}
}

static void item_run(struct twin_item *item)
{
	struct twin *twin = item->twin;
	int posted = atomic_read(&item->posted);
	u32 dice;

	if (atomic_inc_return(&item->inside) != 1)
		atomic_inc(&twin->overlaps);
	if (item->ordered)
		gauge_enter(&twin->ordered);
	dice = hash_32(++item->runs, 16);
	if (dice % 4 == 0 && !READ_ONCE(twin->stopping))
		post(item, false, dice >> 8);
	if (dice / 4 % 16 == 0)
		usleep_range(20, 50);
	else
		udelay(dice / 4 % 8);
	if (item->ordered)
		gauge_leave(&twin->ordered);
	atomic_set(&item->seen, posted);
	atomic_dec(&item->inside);
}

static void their_work(struct work_struct *work)
{
	item_run(container_of(to_delayed_work(work), struct twin_item, theirs));
}

static void our_work(struct fjq_worker *w, struct fjq_work *work)
{
	item_run(container_of(fjq_to_delayed_work(work), struct twin_item, ours));
}

/*
 * A flush need not wait for a queueing that another CPU is still in the middle of, nor for one
 * that went back to a timer.  So only the caller that queued a plain item can judge its flush.
 */
static void post_and_flush(struct twin_item *item, enum call flush, u32 dice)
{
	int number = post(item, false, dice);

	item->twin->call(item, flush, 0);
	if (item->treatment == NEVER_CANCELLED && !item->delayed &&
	    atomic_read(&item->seen) < number)
		atomic_inc(&item->twin->early_flushes);
}

static void cancel_and_wait(struct twin_item *item)
{
	cancel(item, CANCEL_SYNC);
	if (item->treatment == OWNED &&
	    (atomic_read(&item->inside) || item->twin->call(item, PENDING, 0) ||
	     item->runs != atomic_read(&item->owed)))
		atomic_inc(&item->twin->busy_after_cancel);
}

static void step(struct twin_item *item, struct rnd_state *random, bool may_sleep)
{
	u32 choice = prandom_u32_state(random) % (may_sleep ? 16 : 10);
	u32 dice = prandom_u32_state(random);

	if (choice < 8)
		post(item, choice >= 5 && item->treatment != NO_MODIFY, dice);
	else if (choice < 10 && item->treatment != NEVER_CANCELLED)
		cancel(item, CANCEL);
	else if (choice < 10)
		post(item, false, dice);
	else if (choice < 13 && item->treatment >= NO_MODIFY)
		cancel_and_wait(item);
	else
		post_and_flush(item, choice == 15 ? FLUSH_QUEUE : FLUSH, dice);
}

static enum hrtimer_restart driver_interrupt(struct hrtimer *timer)
{
	struct driver *d = container_of(timer, struct driver, timer);

	for (int i = 0; i < 2; i++)
		step(&d->twin->items[prandom_u32_state(&d->irq_random) % NR_SHARED],
		     &d->irq_random, false);
	atomic_inc(&d->interrupts);
	hrtimer_forward_now(timer, ns_to_ktime(IRQ_PERIOD_US * NSEC_PER_USEC));
	return HRTIMER_RESTART;
}

static int driver_main(void *arg)
{
	struct driver *d = arg;
	struct twin *twin = d->twin;
	int index = d - twin->drivers;

	move_to_cpu(twin->test, index);
	hrtimer_setup(&d->timer, driver_interrupt, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED);
	hrtimer_start(&d->timer, 0, HRTIMER_MODE_REL_PINNED);
	for (int i = 0; i < ROUNDS(8000) || atomic_read(&d->interrupts) < 20; i++) {
		u32 pick = prandom_u32_state(&d->random) % (NR_SHARED + 2);

		step(&twin->items[pick < NR_SHARED ? pick : NR_SHARED + index], &d->random, true);
		cond_resched();
	}
	hrtimer_cancel(&d->timer);
	return 0;
}

static struct twin *new_twin(struct kunit *test)
{
	struct twin *twin = fixture_array(test, 1, sizeof(*twin));

	twin->test = test;
	for (int i = 0; i < NR_ITEMS; i++) {
		struct twin_item *item = &twin->items[i];

		item->twin = twin;
		item->delayed = i & 1;
		item->ordered = i & 2;
		item->treatment = i < NR_SHARED ? i / 4 : OWNED;
		INIT_DELAYED_WORK(&item->theirs, their_work);
		fjq_init_delayed_work(&item->ours, our_work);
	}
	return twin;
}

/* The queues' flushes outlast every run that may still requeue its item. */
static void settle(struct twin *twin)
{
	WRITE_ONCE(twin->stopping, true);
	for (int i = 0; i < NR_ITEMS; i++)
		twin->call(&twin->items[i], FLUSH_QUEUE, 0);
	for (int i = 0; i < NR_ITEMS; i++)
		twin->call(&twin->items[i], FLUSH, 0);
}

static void drive(struct twin *twin, u64 seed)
{
	struct kunit *test = twin->test;

	for (int i = 0; i < NR_DRIVERS; i++) {
		struct driver *d = &twin->drivers[i];

		d->twin = twin;
		prandom_seed_state(&d->random, hash_64(seed * 100 + i, 32));
		prandom_seed_state(&d->irq_random, hash_64(seed * 100 + NR_DRIVERS + i, 32));
		start_errand(test, &d->errand, driver_main, d);
	}
	for (int i = 0; i < NR_DRIVERS; i++)
		finish_errand(&twin->drivers[i].errand);
	settle(twin);

	KUNIT_EXPECT_EQ(test, atomic_read(&twin->overlaps), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&twin->ordered.most), 1);
	KUNIT_EXPECT_EQ(test, atomic_read(&twin->early_flushes), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&twin->busy_after_cancel), 0);
	KUNIT_EXPECT_GT(test, atomic_read(&twin->cancelled), 0);
	for (int i = 0; i < NR_ITEMS; i++) {
		struct twin_item *item = &twin->items[i];

		KUNIT_EXPECT_FALSE_MSG(test, twin->call(item, CANCEL_SYNC, 0), "item %d", i);
		if (item->treatment != UNCOUNTED)
			KUNIT_EXPECT_EQ_MSG(test, item->runs, atomic_read(&item->owed),
					    "item %d", i);
		if (item->treatment == NEVER_CANCELLED)
			KUNIT_EXPECT_EQ_MSG(test, atomic_read(&item->seen),
					    atomic_read(&item->posted), "item %d", i);
	}
}

static void the_kernels_workqueue_keeps_the_promises(struct kunit *test)
{
	struct twin *twin = new_twin(test);

	twin->call = call_workqueue;
	twin->workqueues[0] = alloc_workqueue("fjq-twin", WQ_UNBOUND, 0);
	twin->workqueues[1] = alloc_ordered_workqueue("fjq-twin-ordered", 0);
	if (twin->workqueues[0] && twin->workqueues[1])
		drive(twin, 1);
	else
		KUNIT_FAIL(test, "no memory for the workqueues");
	for (int i = 0; i < 2; i++) {
		if (twin->workqueues[i])
			destroy_workqueue(twin->workqueues[i]);
	}
}

static void drive_fjq(struct kunit *test, struct fjq_pool *pool, unsigned int flags, u64 seed)
{
	struct twin *twin = new_twin(test);

	twin->call = call_fjq;
	for (int ordered = 0; ordered < 2; ordered++)
		twin->queues[ordered] = new_queue(test, pool, flags, ordered);
	drive(twin, seed);
}

static void so_does_fjq(struct kunit *test)
{
	drive_fjq(test, NULL, 0, 1);
}

/* Items that nap leave this pool with no thread, so the rescuers race with its one worker. */
static void so_do_reclaim_queues_that_are_short_of_threads(struct kunit *test)
{
	drive_fjq(test, make_pool(test, ALONE), FJQ_QUEUE_RECLAIM | FJQ_QUEUE_FREEZABLE, 2);
}

static struct kunit_case twin_cases[] = {
	KUNIT_CASE(the_kernels_workqueue_keeps_the_promises),
	KUNIT_CASE(so_does_fjq),
	KUNIT_CASE(so_do_reclaim_queues_that_are_short_of_threads),
	{ }
};

static struct kunit_suite twin_suite = {
	.name = "fjq-twin",
	.test_cases = twin_cases,
};

kunit_test_suite(twin_suite);
