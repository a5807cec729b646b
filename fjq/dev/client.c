// SPDX-License-Identifier: GPL-2.0
/* The jobs of one open descriptor: starting, finding and collecting them. */

#include <linux/module.h>
#include <linux/uaccess.h>
#include <linux/xarray.h>

#include "../compat.h"
#include "client.h"
#include "request.h"

unsigned int fjq_max_jobs = 1024;
module_param_named(max_jobs, fjq_max_jobs, uint, 0644);
MODULE_PARM_DESC(max_jobs, "Uncollected jobs on one descriptor (default: 1024)");

/* It outlives its file while a job is still stopping.  Each request has a reference. */
struct fjq_client {
	struct kref ref;
	struct mutex lock;		/* never held across a user access */
	struct xarray jobs;		/* lock: submitted and not collected, by id */
	u32 next_id;			/* lock */
	struct list_head finished;	/* lock: those of @jobs that are, oldest first */
	unsigned int nr_jobs;		/* lock: counting those of FJQ_IOC_RUN */
	unsigned long events;		/* lock; waiters peek: moves before each wake-up */
	wait_queue_head_t wait;
};

struct fjq_client *fjq_client_open(void)
{
	struct fjq_client *client = kzalloc_obj(*client, GFP_KERNEL_ACCOUNT);

	if (!client)
		return NULL;
	kref_init(&client->ref);
	mutex_init(&client->lock);
	xa_init_flags(&client->jobs, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	INIT_LIST_HEAD(&client->finished);
	init_waitqueue_head(&client->wait);
	return client;
}

static void fjq_client_release(struct kref *ref)
{
	struct fjq_client *client = container_of(ref, struct fjq_client, ref);

	xa_destroy(&client->jobs);
	kfree(client);
}

static void fjq_req_release(struct kref *ref)
{
	struct fjq_req *req = container_of(ref, struct fjq_req, ref);

	kref_put(&req->client->ref, fjq_client_release);
	fjq_req_destroy(req);
}

static void fjq_req_put(struct fjq_req *req)
{
	kref_put(&req->ref, fjq_req_release);
}

static void fjq_client_unlock_and_wake(struct fjq_client *client)
{
	WRITE_ONCE(client->events, client->events + 1);
	mutex_unlock(&client->lock);
	wake_up_all(&client->wait);
}

static bool fjq_client_holds(struct fjq_client *client, struct fjq_req *req)
{
	lockdep_assert_held(&client->lock);
	return xa_load(&client->jobs, req->result.id) == req;
}

static void fjq_req_done(struct fjq_job *job, int status)
{
	struct fjq_req *req = container_of(job, struct fjq_req, job);
	struct fjq_client *client = req->client;

	fjq_req_finish(req, status);
	/* An unload that this lets in still waits for us, in fjq_pool_destroy(). */
	module_put(THIS_MODULE);

	mutex_lock(&client->lock);
	/* Pairs with the acquire in fjq_client_run(). */
	smp_store_release(&req->state, FJQ_STATE_FINISHED);
	if (fjq_client_holds(client, req))
		list_add_tail(&req->node, &client->finished);
	fjq_client_unlock_and_wake(client);
	fjq_req_put(req);
}

/* Does not wait for the jobs that it cancels: one may be in a read that never ends. */
void fjq_client_close(struct fjq_client *client)
{
	struct fjq_req *req;
	unsigned long id;

	mutex_lock(&client->lock);
	xa_for_each(&client->jobs, id, req) {
		xa_erase(&client->jobs, id);
		list_del(&req->node);
		fjq_cancel(&req->job);
		fjq_req_put(req);
	}
	mutex_unlock(&client->lock);
	kref_put(&client->ref, fjq_client_release);
}

/* The user's struct may be longer than ours, and its tail is known to be zero. */
int fjq_reply(const struct fjq_reply *reply)
{
	return copy_to_user(reply->to, reply->from, reply->size) ? -EFAULT : 0;
}

/* Count @req against the limit, and if @with_id reserve an id for it. */
static int fjq_client_admit(struct fjq_client *client, struct fjq_req *req, bool with_id)
{
	unsigned int limit = READ_ONCE(fjq_max_jobs);
	int err = 0;
	u32 id = 0;

	mutex_lock(&client->lock);
	if (client->nr_jobs >= limit)
		err = fjq_req_fail(req, -EAGAIN, "%u jobs are uncollected; wait for one, or raise %s",
				   client->nr_jobs, "/sys/module/fjq/parameters/max_jobs");
	else if (with_id)
		err = min(xa_alloc_cyclic(&client->jobs, &id, NULL, xa_limit_31b, &client->next_id,
					  GFP_KERNEL_ACCOUNT), 0);
	if (!err)
		client->nr_jobs++;
	mutex_unlock(&client->lock);
	req->result.id = id;
	return err;
}

static void fjq_client_dismiss_and_unlock(struct fjq_client *client, struct fjq_req *req)
{
	if (req->result.id)
		xa_erase(&client->jobs, req->result.id);
	list_del_init(&req->node);
	client->nr_jobs--;
	fjq_client_unlock_and_wake(client);
}

static void fjq_client_dismiss(struct fjq_client *client, struct fjq_req *req)
{
	mutex_lock(&client->lock);
	fjq_client_dismiss_and_unlock(client, req);
}

/* Start a job, and return it with a reference: the table's, if it has an id. */
static struct fjq_req *fjq_client_start(struct fjq_client *client, struct fjq_request *request,
					const struct fjq_reply *reply, bool with_id)
{
	struct fjq_req *req = fjq_req_create(fjq_req_done);
	int err;

	if (!req)
		return ERR_PTR(-ENOMEM);
	req->client = client;
	kref_get(&client->ref);
	err = fjq_client_admit(client, req, with_id);
	if (err)
		goto err_refuse;
	err = fjq_req_prepare(req, request);
	if (err)
		goto err_dismiss;
	request->result.id = req->result.id;
	request->result.message[0] = '\0';
	err = fjq_reply(reply);
	if (err)
		goto err_dismiss;

	/* Neither call can fail: the id is reserved, and the pool has no limit. */
	kref_get(&req->ref);
	__module_get(THIS_MODULE);
	mutex_lock(&client->lock);
	if (with_id)
		xa_store(&client->jobs, req->result.id, req, GFP_KERNEL);
	WARN_ON_ONCE(fjq_submit(fjq_dev_pool, &req->job));
	mutex_unlock(&client->lock);
	return req;

err_dismiss:
	fjq_client_dismiss(client, req);
err_refuse:
	fjq_req_finish(req, err);
	request->result.id = 0;
	request->result.status = err;
	memcpy(request->result.message, req->result.message, FJQ_MESSAGE_LEN);
	fjq_reply(reply);
	fjq_req_put(req);
	return ERR_PTR(err);
}

int fjq_client_submit(struct fjq_client *client, struct fjq_request *request,
		      const struct fjq_reply *reply)
{
	return PTR_ERR_OR_ZERO(fjq_client_start(client, request, reply, true));
}

int fjq_client_run(struct fjq_client *client, struct fjq_request *request,
		   const struct fjq_reply *reply)
{
	struct fjq_req *req = fjq_client_start(client, request, reply, false);
	int err;

	if (IS_ERR(req))
		return PTR_ERR(req);
	/*
	 * Other signals must wait, as the call could not be restarted.  The
	 * acquire pairs with the release in fjq_req_done().
	 */
	if (wait_event_state(client->wait, smp_load_acquire(&req->state) == FJQ_STATE_FINISHED,
			     (TASK_KILLABLE | TASK_FREEZABLE))) {
		fjq_cancel(&req->job);
		err = -EINTR;
	} else {
		err = fjq_req_report(req, &request->result) ?: fjq_reply(reply) ?: req->result.status;
	}
	fjq_client_dismiss(client, req);
	fjq_req_put(req);
	return err;
}

static struct fjq_req *fjq_client_find(struct fjq_client *client, u64 id)
{
	lockdep_assert_held(&client->lock);
	return id <= INT_MAX ? xa_load(&client->jobs, id) : NULL;
}

/* A finished job, with a reference; NULL if there is none yet; or an error. */
static struct fjq_req *fjq_client_peek(struct fjq_client *client, u64 id, unsigned long *events)
{
	struct fjq_req *req;

	mutex_lock(&client->lock);
	*events = client->events;
	if (id != FJQ_ANY_JOB)
		req = fjq_client_find(client, id) ?: ERR_PTR(-ENOENT);
	else if (xa_empty(&client->jobs))
		req = ERR_PTR(-ENOENT);
	else
		req = list_first_entry_or_null(&client->finished, struct fjq_req, node);

	if (!IS_ERR_OR_NULL(req) && READ_ONCE(req->state) != FJQ_STATE_FINISHED)
		req = NULL;
	if (!IS_ERR_OR_NULL(req))
		kref_get(&req->ref);
	mutex_unlock(&client->lock);
	return req;
}

/* Returns false if another thread collected it first. */
static bool fjq_client_collect(struct fjq_client *client, struct fjq_req *req)
{
	mutex_lock(&client->lock);
	if (!fjq_client_holds(client, req)) {
		mutex_unlock(&client->lock);
		return false;
	}
	fjq_client_dismiss_and_unlock(client, req);
	fjq_req_put(req);
	return true;
}

static int fjq_client_sleep(struct fjq_client *client, unsigned long events, u64 deadline_ns)
{
	u64 now = ktime_get_ns();
	int err;

	if (deadline_ns <= now)
		return -ETIMEDOUT;
	err = wait_event_interruptible_hrtimeout(client->wait, READ_ONCE(client->events) != events,
						 min_t(u64, deadline_ns - now, KTIME_MAX));
	return err == -ETIME ? 0 : err;
}

int fjq_client_wait(struct fjq_client *client, struct fjq_wait *wait,
		    const struct fjq_reply *reply)
{
	bool collected = false;
	int err = 0;

	if (wait->flags || wait->result.reserved)
		return -EINVAL;
	while (!collected && !err) {
		unsigned long events;
		struct fjq_req *req = fjq_client_peek(client, wait->id, &events);

		if (IS_ERR(req))
			return PTR_ERR(req);
		if (req) {
			err = fjq_req_report(req, &wait->result) ?: fjq_reply(reply);
			collected = !err && fjq_client_collect(client, req);
			fjq_req_put(req);
		} else {
			err = fjq_client_sleep(client, events, wait->deadline_ns);
		}
	}
	return err;
}

int fjq_client_cancel(struct fjq_client *client, u64 id)
{
	struct fjq_req *req;
	unsigned long each;
	int err = 0;

	mutex_lock(&client->lock);
	if (id == FJQ_ANY_JOB) {
		xa_for_each(&client->jobs, each, req)
			fjq_cancel(&req->job);
	} else {
		req = fjq_client_find(client, id);
		if (req)
			fjq_cancel(&req->job);
		else
			err = -ENOENT;
	}
	mutex_unlock(&client->lock);
	return err;
}

int fjq_client_progress(struct fjq_client *client, struct fjq_progress *progress)
{
	struct fjq_req *req;

	mutex_lock(&client->lock);
	req = fjq_client_find(client, progress->id);
	if (req) {
		progress->state = READ_ONCE(req->state);
		progress->total = req->total;
		progress->done = min_t(u64, atomic64_read(&req->progress), req->total);
	}
	mutex_unlock(&client->lock);
	return req ? 0 : -ENOENT;
}

__poll_t fjq_client_poll(struct fjq_client *client, struct file *file, poll_table *table)
{
	__poll_t ready = 0;

	poll_wait(file, &client->wait, table);
	mutex_lock(&client->lock);
	if (!list_empty(&client->finished))
		ready |= EPOLLIN | EPOLLRDNORM;
	if (client->nr_jobs < READ_ONCE(fjq_max_jobs))
		ready |= EPOLLOUT | EPOLLWRNORM;
	mutex_unlock(&client->lock);
	return ready;
}
