// SPDX-License-Identifier: GPL-2.0
/*
 * What one descriptor of the device gets: a loan, or a queue in the device's pool.
 *
 * No limit of a program's reaches a kthread, so a program lends its own threads to a pool that has
 * no others.  Each takes a worker's place, whose seat is open for as long as that thread stays.
 */

#include "lend.h"

static atomic_t fjq_nr_client_queues;

static void fjq_lent_pool_free(struct work_struct *work)
{
	struct fjq_pool *pool = container_of(to_rcu_work(work), struct fjq_pool, destroy);

	fjq_ticks_stop(pool);
	fjq_pool_free(pool);
}

/*
 * A pool for @nr_threads, with no kthreads or sysfs folder.  If that is 0, only callers of
 * fjq_resumable_work() run its jobs.
 */
struct fjq_pool *fjq_lent_pool_create(unsigned int nr_threads)
{
	static const struct fjq_pool_attrs attrs = { .max_spares = FJQ_NO_SPARES };
	struct fjq_pool *pool = fjq_pool_alloc("lent", &attrs, GFP_KERNEL_ACCOUNT);
	int err;

	if (!pool)
		return ERR_PTR(-ENOMEM);
	INIT_RCU_WORK(&pool->destroy, fjq_lent_pool_free);
	pool->lent = true;
	pool->nr_workers = nr_threads ?: 1;
	pool->nr_seats = pool->nr_workers;
	pool->nr_open = pool->nr_workers;
	pool->nr_callers = nr_threads + 1;
	err = fjq_pool_populate(pool) ?: fjq_pool_register(pool);
	if (!err)
		return pool;
	fjq_pool_free(pool);
	return ERR_PTR(err);
}

/* It has no thread or job left.  As in fjq_pool_stop(), RCU must pass, but close() need not wait. */
void fjq_lent_pool_destroy(struct fjq_pool *pool)
{
	fjq_pool_unregister(pool);
	queue_rcu_work(fjq_wq, &pool->destroy);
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

static void fjq_lent_main(struct fjq_thread *t)
{
	struct fjq_shift *shift = &t->own_shift;
	struct fjq_pool *pool = t->pool;
	unsigned int id;

	fjq_shift_change(shift, FJQ_RUNNING);
	fjq_seat_open(shift->seat, true);
	while (!fjq_must_leave(t) && !READ_ONCE(pool->closed)) {
		bool seated = fjq_serve(t);

		if (fjq_must_leave(t))
			break;
		fjq_rest(t, seated);
		rcuwait_wait_event(&t->wait, fjq_called(t) || READ_ONCE(pool->closed),
				   TASK_INTERRUPTIBLE);
		fjq_relax(t);
	}
	fjq_deactivate(t);
	fjq_seat_open(shift->seat, false);
	fjq_shift_change(shift, FJQ_AWAY);
	/* It may never come back, so pass on what it has left loose or was woken for. */
	fjq_mb();	/* IDLE: pairs with the barrier in fjq_seat_refill(). */
	fjq_for_each_id(id, pool->free, pool->nr_seats, 0) {
		if (fjq_seat_refill(&pool->seats[id]))
			break;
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
	if (READ_ONCE(pool->closed))
		return -ESHUTDOWN;
	return admitted ? 0 : -EBUSY;
}

/* Send a lent pool's threads away, and cancel its jobs.  Those with no thread complete here. */
void fjq_end_loan(struct fjq_pool *pool)
{
	unsigned int next_lane = 0;
	struct fjq_run run;

	fjq_pool_close(pool, true);
	for (unsigned int id = 0; id < pool->nr_workers; id++)
		rcuwait_wake_up(&pool->threads[id]->wait);
	while (fjq_queue_take(pool->queue, &run, &next_lane)) {
		fjq_job_complete(fjq_job_of(run.work), &run, -ECANCELED);
		fjq_run_end(&run);
	}
	fjq_tree_drop(pool, NULL);
}

static void fjq_client_queue_free(struct work_struct *work)
{
	fjq_queue_destroy(container_of(work, struct fjq_queue, destroy));
	if (atomic_dec_and_test(&fjq_nr_client_queues))
		wake_up_var(&fjq_nr_client_queues);
}

/* A queue that is named for the calling process and charged to it, and has no file in sysfs. */
struct fjq_queue *fjq_client_queue_create(struct fjq_pool *pool)
{
	char name[FJQ_POOL_NAME_LEN];
	struct fjq_queue *queue;

	snprintf(name, sizeof(name), "pid:%d", task_tgid_nr(current));
	queue = fjq_queue_alloc(name, pool, 0, 0, GFP_KERNEL_ACCOUNT);
	if (IS_ERR(queue))
		return queue;
	INIT_WORK(&queue->destroy, fjq_client_queue_free);
	atomic_inc(&fjq_nr_client_queues);
	mutex_lock(&fjq_pools_mutex);
	list_add_tail(&queue->node, &pool->queues);
	mutex_unlock(&fjq_pools_mutex);
	return queue;
}

/* Its jobs have completed, but this may be in the callback of one, which cannot wait for that. */
void fjq_client_queue_destroy(struct fjq_queue *queue)
{
	queue_work(fjq_wq, &queue->destroy);
}

/* Every descriptor is closed.  Wait until their queues are gone, so that their pool can go. */
void fjq_client_queues_wait(void)
{
	wait_var_event(&fjq_nr_client_queues, !atomic_read(&fjq_nr_client_queues));
}
