// SPDX-License-Identifier: GPL-2.0
/*
 * Spare threads, and the three errands they run, most urgent first:
 *
 *  - lend a stack to a task that is handed off;
 *  - start the queued jobs, when the first has been first for a whole tick;
 *  - stand in for a thread that is blocked, or asleep in a join.
 *
 * Whoever has an errand records it and summons a spare, which chooses for itself
 * when it runs, and again after each errand.
 */

#include <linux/kthread.h>
#include <trace/events/fjq.h>

#include "handoff.h"
#include "idle.h"
#include "job.h"
#include "spare.h"
#include "wake.h"
#include "worker.h"

/* Joins and starved jobs get a share of the cap.  Hand-offs and blockers may use it all. */
#define FJQ_JOIN_SHARE		8
#define FJQ_STARVED_SHARE	2

enum fjq_errand {
	FJQ_ERRAND_NONE,
	FJQ_ERRAND_HANDOFF,
	FJQ_ERRAND_JOB,
	FJQ_ERRAND_STAND_IN,
};

/* How many more stand-ins there should be.  Negative: there are too many. */
static int fjq_vacancies(struct fjq_pool *pool)
{
	struct fjq_spares *spares = &pool->spares;
	int for_joins = DIV_ROUND_UP(READ_ONCE(spares->max), FJQ_JOIN_SHARE);

	return atomic_read(&spares->nr_blocked) + min(atomic_read(&spares->nr_joining), for_joins) -
	       READ_ONCE(spares->nr_stand_ins);
}

bool fjq_spare_due(struct fjq_pool *pool)
{
	return fjq_vacancies(pool) > 0;
}

/* Wake an idle spare, or have one made.  Returns false at the cap. */
static bool fjq_spare_summon(struct fjq_pool *pool)
{
	struct fjq_spares *spares = &pool->spares;
	struct fjq_thread *t = list_first_entry_or_null(&spares->idle, struct fjq_thread, node);

	lockdep_assert_held(&pool->lock);
	if (spares->nr_busy + spares->nr_summoned >= spares->max)
		return false;

	spares->nr_summoned++;
	if (t) {
		list_del(&t->node);
		WRITE_ONCE(t->summoned, true);
		rcuwait_wake_up(&t->w.wait);
	} else {
		WRITE_ONCE(spares->nr, spares->nr + 1);
		spares->nr_unborn++;
		queue_work(fjq_wq, &spares->grow);
	}
	return true;
}

/* Is a spare on its way that no hand-off will claim? */
static bool fjq_spare_coming(struct fjq_pool *pool)
{
	return pool->spares.nr_summoned > pool->spares.nr_handoffs;
}

/*
 * There is work and no idle worker.  Returns true if that summoned a spare.  One
 * at a time is enough, as each looks again when it arrives.
 */
bool fjq_spare_stand_in(struct fjq_pool *pool)
{
	unsigned long flags;
	bool summoned;

	if (!fjq_spare_due(pool))
		return false;
	raw_spin_lock_irqsave(&pool->lock, flags);
	summoned = !fjq_spare_coming(pool) && fjq_spare_summon(pool);
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return summoned;
}

void fjq_spare_feed_starved(struct fjq_pool *pool)
{
	struct fjq_spares *spares = &pool->spares;

	lockdep_assert_held(&pool->lock);
	if (spares->nr_feeding >= DIV_ROUND_UP(spares->max, FJQ_STARVED_SHARE))
		return;
	spares->job_starved = fjq_spare_coming(pool) || fjq_spare_summon(pool);
}

/* Returns false if no spare can be had. */
bool fjq_spare_request(struct fjq_pool *pool, struct fjq_handoff *handoff)
{
	bool accepted;

	raw_spin_lock_irq(&pool->lock);
	accepted = fjq_spare_coming(pool) || fjq_spare_summon(pool);
	if (accepted) {
		list_add_tail(&handoff->node, &pool->spares.handoffs);
		pool->spares.nr_handoffs++;
	}
	raw_spin_unlock_irq(&pool->lock);
	return accepted;
}

static struct fjq_handoff *fjq_handoff_dequeue(struct fjq_pool *pool, struct list_head *node)
{
	lockdep_assert_held(&pool->lock);
	list_del_init(node);
	pool->spares.nr_handoffs--;
	return list_entry(node, struct fjq_handoff, node);
}

/* Returns false if it is too late: fjq_handoff_end() will be called. */
bool fjq_spare_withdraw(struct fjq_pool *pool, struct fjq_handoff *handoff)
{
	bool waiting;

	raw_spin_lock_irq(&pool->lock);
	waiting = !list_empty(&handoff->node);
	if (waiting)
		fjq_handoff_dequeue(pool, &handoff->node);
	raw_spin_unlock_irq(&pool->lock);
	return waiting;
}

/* A summoned spare could not be made.  Fail its hand-off; the tick retries the rest. */
void fjq_spare_stillborn(struct fjq_pool *pool)
{
	struct fjq_spares *spares = &pool->spares;
	struct fjq_handoff *handoff = NULL;

	raw_spin_lock_irq(&pool->lock);
	WRITE_ONCE(spares->nr, spares->nr - 1);
	if (--spares->nr_summoned < spares->nr_handoffs)
		handoff = fjq_handoff_dequeue(pool, spares->handoffs.prev);
	raw_spin_unlock_irq(&pool->lock);
	if (handoff)
		fjq_handoff_end(handoff);
	fjq_tick_request(pool);
}

static enum fjq_errand fjq_errand_choose(struct fjq_pool *pool, struct fjq_handoff **handoff)
{
	struct fjq_spares *spares = &pool->spares;

	if (spares->nr_handoffs) {
		*handoff = fjq_handoff_dequeue(pool, spares->handoffs.next);
		return FJQ_ERRAND_HANDOFF;
	}
	if (spares->nr_busy >= spares->max)
		return FJQ_ERRAND_NONE;
	if (spares->job_starved) {
		spares->job_starved = false;
		spares->nr_feeding++;
		return FJQ_ERRAND_JOB;
	}
	if (fjq_spare_due(pool) && fjq_work_queued(pool)) {
		WRITE_ONCE(spares->nr_stand_ins, spares->nr_stand_ins + 1);
		return FJQ_ERRAND_STAND_IN;
	}
	return FJQ_ERRAND_NONE;
}

/* Account for the end of errand @last, and begin the next or join the idle list. */
static enum fjq_errand fjq_errand_next(struct fjq_thread *t, enum fjq_errand last,
				       struct fjq_handoff **handoff)
{
	struct fjq_pool *pool = t->w.pool;
	struct fjq_spares *spares = &pool->spares;
	enum fjq_errand errand;

	raw_spin_lock_irq(&pool->lock);
	if (last == FJQ_ERRAND_NONE)
		spares->nr_summoned--;
	else
		spares->nr_busy--;
	if (last == FJQ_ERRAND_JOB)
		spares->nr_feeding--;
	if (last == FJQ_ERRAND_STAND_IN)
		WRITE_ONCE(spares->nr_stand_ins, spares->nr_stand_ins - 1);

	errand = fjq_errand_choose(pool, handoff);
	if (errand != FJQ_ERRAND_NONE) {
		spares->nr_busy++;
	} else {
		WRITE_ONCE(t->summoned, false);
		t->idle_since = jiffies;
		list_add(&t->node, &spares->idle);
		queue_delayed_work(fjq_wq, &spares->shrink,
				   msecs_to_jiffies(pool->attrs.keep_alive_ms));
	}
	raw_spin_unlock_irq(&pool->lock);
	return errand;
}

static void fjq_errand_run(struct fjq_worker *w, enum fjq_errand errand,
			   struct fjq_handoff *handoff)
{
	fjq_worker_activate(w);
	if (errand == FJQ_ERRAND_HANDOFF) {
		trace_fjq_spare(w, "handoff");
		fjq_handoff_run(w, handoff);
	} else if (errand == FJQ_ERRAND_JOB) {
		trace_fjq_spare(w, "job");
		/* Those behind it are no better off.  Later ones can call a spare of their own. */
		for (unsigned int n = READ_ONCE(w->pool->jobs.nr_queued); n && fjq_job_run_next(w); n--)
			fjq_relax(w);
	} else {
		trace_fjq_spare(w, "stand-in");
		while (fjq_vacancies(w->pool) >= 0 && fjq_find_work(w))
			fjq_relax(w);
	}
	fjq_worker_deactivate(w);
}

static void fjq_spare_work(struct fjq_thread *t)
{
	enum fjq_errand errand = FJQ_ERRAND_NONE;
	struct fjq_handoff *handoff = NULL;

	for (;;) {
		struct fjq_handoff *finished = handoff;

		handoff = NULL;
		errand = fjq_errand_next(t, errand, &handoff);
		/* Only now, so that its next hand-off finds this spare idle. */
		if (finished)
			fjq_handoff_end(finished);
		/* Forks stop ringing while a spare is on its way, or none can be had. */
		if (fjq_spare_due(t->w.pool))
			fjq_rescan(t->w.pool);
		if (errand == FJQ_ERRAND_NONE)
			return;
		fjq_errand_run(&t->w, errand, handoff);
		fjq_relax(&t->w);
	}
}

int fjq_spare_main(void *arg)
{
	struct fjq_thread *t = arg;

	fjq_worker_attach(&t->w);
	do {
		fjq_spare_work(t);
		rcuwait_wait_event(&t->w.wait, READ_ONCE(t->summoned) || kthread_should_stop(),
				   TASK_IDLE);
	} while (!kthread_should_stop());
	fjq_worker_detach(&t->w);
	return 0;
}
