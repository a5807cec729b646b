// SPDX-License-Identifier: GPL-2.0
/*
 * Lent threads, and the jobs that suit them.
 *
 * No limit of a program's reaches a kthread, so a program may lend its own threads to a pool
 * that has no others.  Its CPU quota, its signals and the freezers take effect when a thread
 * returns to user mode, which a thread inside a join cannot do.  So such a pool's jobs should be
 * resumable: trees of completers, which a thread can leave between any two tasks.
 */

#include "../base/loose.h"
#include "../base/queue.h"
#include "../base/wake.h"
#include "../tasks/completer.h"
#include "../tasks/scope.h"
#include "../threads/main.h"
#include "lend.h"
#include "wait.h"

/*
 * Prepare @r->job for one fjq_submit() to @pool, whose queue has no limit.  The root may never
 * start, so @ops has no release hook: @done stands for it.
 */
void fjq_resumable_init(struct fjq_resumable *r, struct fjq_pool *pool,
			const struct fjq_completer_ops *ops,
			void (*done)(struct fjq_job *job, int status))
{
	fjq_completer_init(&r->root, ops);
	fjq_job_init(&r->job, &r->root.task, done);
	fjq_tree_init_for_job(&r->tree, pool, &r->job, &r->root);
}

/* While it is paused, each thread leaves it after one more task. */
void fjq_resumable_pause(struct fjq_resumable *r, bool pause)
{
	fjq_loose_withhold(&r->tree, pause);
	if (pause)
		return;
	fjq_rescan(r->tree.pool, FJQ_PICK_LOCAL);
	fjq_tick_request(r->tree.pool);
}

/* If no thread is in the job, it completes in this call.  The caller keeps @r and its pool. */
void fjq_resumable_cancel(struct fjq_resumable *r)
{
	fjq_job_withdraw(&r->job);
	fjq_tree_drop(r->tree.pool, &r->tree);
}

/* The caller is counted in @pool->nr_lent, so a deque is free, though others may race for it. */
static struct fjq_thread *fjq_lent_claim(struct fjq_pool *pool)
{
	/* Starting by the CPU, a thread mostly gets the deque that it had before. */
	for (unsigned int id = raw_smp_processor_id();; id++) {
		struct fjq_thread *t = pool->threads[id % pool->nr_workers];

		/* Pairs with the release in fjq_thread_detach(). */
		if (!READ_ONCE(t->owner) && !cmpxchg(&t->owner, NULL, current))
			return t;
		cpu_relax();
	}
}

/* Work in @pool, a lent one, until the kernel wants the calling thread back in user mode. */
int fjq_lend_thread(struct fjq_pool *pool)
{
	bool admitted = atomic_add_unless(&pool->nr_lent, 1, pool->nr_workers);

	if (admitted) {
		struct fjq_thread *t = fjq_lent_claim(pool);

		fjq_thread_attach(t, NULL);
		fjq_lent_main(t);
		fjq_thread_detach(t);
		atomic_dec(&pool->nr_lent);
	}
	if (READ_ONCE(pool->jobs.closed))
		return -ESHUTDOWN;
	return admitted ? 0 : -EBUSY;
}

/* Send a lent pool's threads away, and cancel its jobs.  Those with no thread complete here. */
void fjq_end_loan(struct fjq_pool *pool)
{
	struct fjq_job *job;

	fjq_queue_close(pool, true);
	fjq_raise_floors(pool);
	for (unsigned int id = 0; id < pool->nr_workers; id++)
		rcuwait_wake_up(&pool->threads[id]->wait);
	while ((job = fjq_queue_take_next(pool, false)))
		fjq_job_complete(job, -ECANCELED);
	fjq_tree_drop(pool, NULL);
}
