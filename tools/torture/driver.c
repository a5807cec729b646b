// SPDX-License-Identifier: GPL-2.0
/* A thread that makes random pools, starts trees in them in every way, and destroys them. */

#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/slab.h>

#include "torture.h"

#define MAX_BURST	6

enum ending { WAIT, WAIT_IN_STEPS, CANCEL, CALLBACK, INTERRUPT, NR_ENDINGS };

struct run {
	struct trial trial;
	struct node root;
	struct fjq_job job;
	struct irq_work interrupt;
	enum ending ending;
	int refusal;
	atomic_t *unreturned;		/* callbacks */
};

struct driver {
	u32 random;
	u32 log_size;			/* of the largest trees */
	struct arena arenas[NR_ARENAS];
	atomic_t unreturned;
};

static void run_end(struct run *run, int status)
{
	node_verify(&run->root, status);
	atomic_long_add(run->root.ran, &tasks_run);
	kfree(run);
}

static void run_done(struct fjq_job *job, int status)
{
	struct run *run = container_of(job, struct run, job);
	atomic_t *unreturned = run->unreturned;

	VERIFY(run->trial.seed, in_task());
	run_end(run, status);
	atomic_dec(unreturned);
}

static void run_interrupt(struct irq_work *work)
{
	struct run *run = container_of(work, struct run, interrupt);

	run->refusal = fjq_submit(run->root.arena->pool, &run->job);
}

static struct run *run_create(struct driver *d)
{
	struct run *run = kzalloc(sizeof(struct run), GFP_KERNEL | __GFP_NOFAIL);

	run->trial = (struct trial) { .seed = roll(&d->random, U32_MAX), .arenas = d->arenas };
	root_init(&run->root, &run->trial, &d->arenas[roll(&d->random, NR_ARENAS)],
		  1 + roll(&d->random, 1 << roll(&d->random, d->log_size)));
	run->ending = roll(&d->random, NR_ENDINGS);
	run->unreturned = &d->unreturned;
	return run;
}

/* Returns the run if it is still the driver's to wait for. */
static struct run *run_start(struct run *run)
{
	bool callback = run->ending == CALLBACK;
	int err;

	fjq_job_init(&run->job, &run->root.task, callback ? run_done : NULL);
	atomic_add(callback, run->unreturned);
	if (run->ending == INTERRUPT) {
		run->interrupt = IRQ_WORK_INIT_HARD(run_interrupt);
		irq_work_queue(&run->interrupt);
		irq_work_sync(&run->interrupt);
		err = run->refusal;
	} else {
		err = fjq_submit(run->root.arena->pool, &run->job);
	}
	if (!err)
		return callback ? NULL : run;

	VERIFY(run->trial.seed, err == -EAGAIN && run->root.arena->pool->max_queued);
	atomic_sub(callback, run->unreturned);
	run_end(run, fjq_invoke(run->root.arena->pool, &run->root.task));
	return NULL;
}

static void run_finish(struct driver *d, struct run *run)
{
	int status;

	if (run->ending == WAIT_IN_STEPS) {
		while (fjq_wait_timeout(&run->job, 1, &status))
			;
	} else if (run->ending == CANCEL) {
		udelay(roll(&d->random, 300));
		WRITE_ONCE(run->trial.may_cancel, true);
		status = fjq_cancel_sync(&run->job);
	} else {
		status = fjq_wait(&run->job);
	}
	run_end(run, status);
}

static void burst(struct driver *d)
{
	struct run *runs[MAX_BURST], *own = run_create(d);
	int count = roll(&d->random, MAX_BURST + 1);

	for (int i = 0; i < count; i++)
		runs[i] = run_start(run_create(d));
	run_end(own, fjq_invoke(own->root.arena->pool, &own->root.task));
	for (int i = 0; i < count; i++) {
		if (runs[i])
			run_finish(d, runs[i]);
	}
}

static void arena_init(struct arena *arena, u32 *random)
{
	static const int spares[] = { FJQ_NO_SPARES, 2, 30, 0 };
	struct fjq_pool_attrs attrs = { };
	struct fjq_pool *pool;

	attrs.nr_workers = roll(random, 5);
	attrs.max_spares = spares[roll(random, ARRAY_SIZE(spares))];
	attrs.keep_alive_ms = roll(random, 30);
	attrs.max_queued = roll(random, 3);
	attrs.when_full = attrs.max_queued ? roll(random, FJQ_FULL_RUN + 1) : 0;
	attrs.oldest_first = !roll(random, 4);
	attrs.debug = !roll(random, 8);
	pool = fjq_pool_create("torture", &attrs);
	*arena = (struct arena) {
		.pool = WARN_ON(IS_ERR(pool)) ? NULL : pool,
		.pipelines = !roll(random, 3),
		.elastic = !attrs.max_spares,
	};
}

/* No thread has a seat, looks for work or is in use as a spare, and no count has drifted. */
static bool at_rest(struct fjq_pool *pool)
{
	unsigned int busy = READ_ONCE(pool->spares.busy), nr_ids = fjq_nr_ids(pool);

	for (struct fjq_seat *seat = pool->seats; seat < pool->seats + pool->nr_seats; seat++)
		busy |= READ_ONCE(seat->nr_running) | READ_ONCE(seat->nr_long) |
			READ_ONCE(seat->nr_holding) | !list_empty(&seat->asleep);
	return !busy && !atomic_read(&pool->nr_long_thieves) &&
	       fjq_next_id(pool->active, nr_ids, 0) >= nr_ids;
}

/* The pool has no work left.  It comes to rest, and every fork was taken exactly once. */
static void verify_at_rest(struct arena *arena)
{
	unsigned long end = jiffies + 60 * HZ, forks = atomic_long_read(&arena->forks), taken;
	struct fjq_pool *pool = arena->pool;
	bool came_to_rest;

	while (!(came_to_rest = at_rest(pool)) && time_before(jiffies, end))
		usleep_range(500, 1000);
	VERIFY(0, came_to_rest);

	taken = fjq_pool_stat(pool, FJQ_STAT_JOIN_TOP) + fjq_pool_stat(pool, FJQ_STAT_JOIN_DEEP) +
		fjq_pool_stat(pool, FJQ_STAT_POP) + fjq_pool_stat(pool, FJQ_STAT_STEAL);
	VERIFY(0, arena->pipelines ? taken >= forks : taken == forks);
	VERIFY(0, list_empty(&pool->loose_trees));
	for (unsigned int id = 0; id < fjq_nr_ids(pool); id++) {
		struct fjq_thread *t = pool->threads[id];

		VERIFY(0, fjq_deque_empty(t) && !READ_ONCE(t->joining) &&
			  !READ_ONCE(t->own_shift.block_depth));
	}
}

int driver_main(void *number)
{
	struct driver d = { .random = (seed * NR_ARENAS + (long)number) * 2654435761U | 1 };

	d.arenas[0] = (struct arena) { .pipelines = true, .elastic = true };
	while (!kthread_should_stop()) {
		d.log_size = 12 + roll(&d.random, log_size - 11);
		for (int i = 1; i < NR_ARENAS; i++)
			arena_init(&d.arenas[i], &d.random);
		for (int n = roll(&d.random, 100); n && !kthread_should_stop(); n--)
			burst(&d);

		/* A job in one pool may invoke in the others, so flush all before any goes. */
		for (int i = 0; i < NR_ARENAS; i++)
			fjq_pool_flush(d.arenas[i].pool);
		VERIFY(0, !atomic_read(&d.unreturned));
		for (int i = 1; i < NR_ARENAS && d.arenas[i].pool; i++) {
			verify_at_rest(&d.arenas[i]);
			fjq_pool_destroy(d.arenas[i].pool);
		}
	}
	return 0;
}
