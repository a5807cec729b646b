// SPDX-License-Identifier: GPL-2.0
/* One open descriptor: its table of jobs, and the threads that it lends them. */

#include <linux/module.h>
#include <linux/sched/mm.h>

#include "../compat.h"
#include "client.h"

unsigned int fjq_max_jobs = 1024;
module_param_named(max_jobs, fjq_max_jobs, uint, 0644);
MODULE_PARM_DESC(max_jobs, "Uncollected jobs on one descriptor (default: 1024)");

struct fjq_client *fjq_client_open(void)
{
	struct fjq_client *client = kzalloc_obj(*client, GFP_KERNEL_ACCOUNT);

	if (!client)
		return NULL;
	kref_init(&client->ref);
	mutex_init(&client->lock);
	xa_init_flags(&client->jobs, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	INIT_LIST_HEAD(&client->finished);
	INIT_LIST_HEAD(&client->interrupted);
	init_waitqueue_head(&client->any);
	init_waitqueue_head(&client->pollers);
	return client;
}

static void fjq_client_release(struct kref *ref)
{
	struct fjq_client *client = container_of(ref, struct fjq_client, ref);

	if (client->queue)
		fjq_client_queue_destroy(client->queue);
	xa_destroy(&client->jobs);
	kfree(client);
}

static void fjq_req_release(struct kref *ref)
{
	struct fjq_req *req = container_of(ref, struct fjq_req, ref);

	kref_put(&req->client->ref, fjq_client_release);
	fjq_req_destroy(req);
}

void fjq_req_put(struct fjq_req *req)
{
	kref_put(&req->ref, fjq_req_release);
}

/* Each job that finishes wakes one waiter, if there is one that it satisfies. */
static void fjq_client_wake(struct fjq_client *client, bool one_finished)
{
	lockdep_assert_held(&client->lock);
	if (!client->nr_listed)
		wake_up_all(&client->any);
	else if (one_finished || client->nr_finished == client->nr_listed)
		wake_up(&client->any);
	wake_up_all(&client->pollers);
}

/* Every job's callback.  It drops the job's reference. */
void fjq_req_done(struct fjq_job *job, int status)
{
	struct fjq_req *req = container_of(job, struct fjq_req, work.job);
	struct fjq_client *client = req->client;

	fjq_req_finish(req, status);
	/* An unload that this lets in still waits for us, in fjq_pool_destroy(). */
	module_put(THIS_MODULE);

	mutex_lock(&client->lock);
	/* Pairs with the acquire in fjq_req_finished(). */
	smp_store_release(&req->state, FJQ_STATE_FINISHED);
	if (fjq_client_holds(client, req)) {
		list_add_tail(&req->node, &client->finished);
		WRITE_ONCE(client->nr_finished, client->nr_finished + 1);
		fjq_client_wake(client, true);
	}
	mutex_unlock(&client->lock);
	wake_up_all(&req->wait);
	fjq_req_put(req);
}

/* Stop counting @req, and take it out of the table if it is there. */
void fjq_client_dismiss(struct fjq_client *client, struct fjq_req *req)
{
	if (fjq_client_holds(client, req)) {
		WRITE_ONCE(client->nr_listed, client->nr_listed - 1);
		WRITE_ONCE(client->nr_finished, client->nr_finished - !list_empty(&req->node));
	}
	if (req->result.id)
		xa_erase(&client->jobs, req->result.id);
	list_del_init(&req->node);
	client->nr_jobs--;
	fjq_client_wake(client, false);
}

/* A job in the table, with a reference, or NULL. */
struct fjq_req *fjq_client_get(struct fjq_client *client, u64 id)
{
	struct fjq_req *req;

	mutex_lock(&client->lock);
	req = id <= INT_MAX ? xa_load(&client->jobs, id) : NULL;
	if (req)
		kref_get(&req->ref);
	mutex_unlock(&client->lock);
	return req;
}

int fjq_client_cancel(struct fjq_client *client, u64 id)
{
	unsigned long each = id;
	struct fjq_req *req;

	if (id == FJQ_ANY_JOB) {
		/* This only finds the ids: the job may be gone before it is looked up again. */
		xa_for_each(&client->jobs, each, req) {
			req = fjq_client_get(client, each);
			if (req) {
				fjq_req_cancel(req);
				fjq_req_put(req);
			}
		}
		return 0;
	}
	req = fjq_client_get(client, id);
	if (!req)
		return -ENOENT;
	fjq_req_cancel(req);
	fjq_req_put(req);
	return 0;
}

/* Does not wait for the jobs that it cancels: one may be in a read that never ends. */
void fjq_client_close(struct fjq_client *client)
{
	struct fjq_req *req, *next;
	unsigned long id;

	/* No ioctl is running, so only callbacks look at the table, and none at the list. */
	mutex_lock(&client->lock);
	xa_for_each(&client->jobs, id, req) {
		fjq_client_dismiss(client, req);
		list_add_tail(&req->node, &client->interrupted);
	}
	mutex_unlock(&client->lock);
	list_for_each_entry_safe(req, next, &client->interrupted, node) {
		fjq_req_cancel(req);
		fjq_req_put(req);
	}
	/* No thread of the program's is working, so in these pools every job has completed by now. */
	if (client->solo_pool)
		fjq_lent_pool_destroy(client->solo_pool);
	if (client->lent_pool) {
		fjq_lent_pool_destroy(client->lent_pool);
		mmdrop(client->lender);
	}
	kref_put(&client->ref, fjq_client_release);
}

int fjq_client_progress(struct fjq_client *client, struct fjq_progress *progress)
{
	struct fjq_req *req = fjq_client_get(client, progress->id);

	if (!req)
		return -ENOENT;
	progress->state = READ_ONCE(req->state);
	progress->total = req->total;
	progress->done = min_t(u64, atomic64_read(&req->progress), req->total);
	fjq_req_put(req);
	return 0;
}

__poll_t fjq_client_poll(struct fjq_client *client, struct file *file, poll_table *table)
{
	__poll_t ready = 0;

	poll_wait(file, &client->pollers, table);
	mutex_lock(&client->lock);
	if (client->nr_finished)
		ready |= EPOLLIN | EPOLLRDNORM;
	if (client->nr_jobs < READ_ONCE(fjq_max_jobs))
		ready |= EPOLLOUT | EPOLLWRNORM;
	mutex_unlock(&client->lock);
	return ready;
}

/* Where its submitted jobs run. */
struct fjq_pool *fjq_client_pool(struct fjq_client *client)
{
	/* Pairs with the release in fjq_client_begin_loan(). */
	return smp_load_acquire(&client->lent_pool) ?: fjq_dev_pool;
}

/* Where the caller's FJQ_IOC_RUN would run. */
int fjq_client_where(struct fjq_client *client)
{
	if (fjq_client_pool(client) != fjq_dev_pool)
		return FJQ_ON_LOAN;
	return fjq_caller_confined() ? FJQ_ON_CALLER : FJQ_ON_KTHREADS;
}

static int fjq_client_place_on_kthreads(struct fjq_client *client, struct fjq_req *req)
{
	struct fjq_queue *queue = client->queue ?: fjq_client_queue_create(fjq_dev_pool);

	if (IS_ERR(queue))
		return PTR_ERR(queue);
	client->queue = queue;
	req->pool = fjq_dev_pool;
	return 0;
}

/* No thread runs another's job here, so unlike a loan this serves every process. */
static int fjq_client_place_on_caller(struct fjq_client *client, struct fjq_req *req)
{
	struct fjq_pool *pool = client->solo_pool ?: fjq_lent_pool_create(0);

	if (IS_ERR(pool))
		return PTR_ERR(pool);
	client->solo_pool = pool;
	req->pool = pool;
	return 0;
}

/* Choose the pool for a new request, or refuse it. */
int fjq_client_place(struct fjq_client *client, struct fjq_req *req)
{
	lockdep_assert_held(&client->lock);
	if (client->lent_pool) {
		req->pool = client->lent_pool;
		return 0;
	}
	if (!req->confined)
		return fjq_client_place_on_kthreads(client, req);
	if (req->in_call)
		return fjq_client_place_on_caller(client, req);
	return fjq_req_fail(req, -EPERM,
			    "without CAP_SYS_ADMIN, a submitted job needs lent threads; call fjq_lend() first, or use fjq_run()");
}

/*
 * A job has the credentials and the memory of whichever thread runs it.  So a loan is for one
 * address space, which a process leaves at exec() and does not share after fork().
 */
static struct fjq_pool *fjq_client_own_pool(struct fjq_client *client)
{
	struct fjq_pool *pool = fjq_client_pool(client);

	if (pool == fjq_dev_pool)
		return ERR_PTR(-EINVAL);
	return client->lender == current->mm ? pool : ERR_PTR(-EPERM);
}

static int fjq_client_begin_loan(struct fjq_client *client, unsigned int nr_threads)
{
	struct fjq_pool *pool;

	lockdep_assert_held(&client->lock);
	if (client->lent_pool)
		return PTR_ERR_OR_ZERO(fjq_client_own_pool(client)) ?: -EBUSY;
	if (client->nr_jobs)
		return -EBUSY;
	pool = fjq_lent_pool_create(nr_threads);
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	client->lender = current->mm;
	mmgrab(client->lender);
	/* Pairs with the acquire in fjq_client_pool(). */
	smp_store_release(&client->lent_pool, pool);
	return 0;
}

int fjq_client_lend(struct fjq_client *client, const struct fjq_lend *lend)
{
	struct fjq_pool *pool;
	int err;

	if (lend->flags || lend->nr_threads > FJQ_MAX_LENT)
		return -EINVAL;
	if (lend->nr_threads) {
		mutex_lock(&client->lock);
		err = fjq_client_begin_loan(client, lend->nr_threads);
		mutex_unlock(&client->lock);
		return err;
	}
	pool = fjq_client_own_pool(client);
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	mutex_lock(&client->lock);
	client->loan_ended = true;
	mutex_unlock(&client->lock);
	fjq_end_loan(pool);
	return 0;
}

int fjq_client_work(struct fjq_client *client)
{
	struct fjq_pool *pool = fjq_client_own_pool(client);

	return PTR_ERR_OR_ZERO(pool) ?: fjq_lend_thread(pool);
}
