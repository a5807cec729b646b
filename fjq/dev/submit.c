// SPDX-License-Identifier: GPL-2.0
/* The ioctls that start jobs. */

#include <linux/freezer.h>
#include <linux/jhash.h>
#include <linux/module.h>
#include <linux/sched/signal.h>

#include "../compat.h"
#include "client.h"

static int fjq_client_may_submit(struct fjq_client *client, struct fjq_req *req)
{
	if (client->lent_pool && client->lender != current->mm)
		return fjq_req_fail(req, -EPERM, "another process lends its threads to this descriptor");
	if (client->loan_ended)
		return fjq_req_fail(req, -ESHUTDOWN, "this descriptor's loan of threads has ended");
	if (client->nr_jobs >= READ_ONCE(fjq_max_jobs))
		return fjq_req_fail(req, -EAGAIN, "%u jobs are uncollected; wait for one, or raise %s",
				    client->nr_jobs, "/sys/module/fjq/parameters/max_jobs");
	return 0;
}

/* Count @req against the limit, and reserve an id for it if it is to be collected. */
static int fjq_client_admit(struct fjq_client *client, struct fjq_req *req)
{
	u32 id = 0;
	int err;

	mutex_lock(&client->lock);
	err = fjq_client_may_submit(client, req) ?: fjq_client_place(client, req);
	if (!err && !req->in_call)
		err = min(xa_alloc_cyclic(&client->jobs, &id, NULL, xa_limit_31b, &client->next_id,
					  GFP_KERNEL_ACCOUNT), 0);
	if (!err)
		client->nr_jobs++;
	mutex_unlock(&client->lock);
	req->result.id = id;
	return err;
}

static void fjq_client_forget(struct fjq_client *client, struct fjq_req *req)
{
	mutex_lock(&client->lock);
	fjq_client_dismiss(client, req);
	mutex_unlock(&client->lock);
}

static void fjq_client_launch(struct fjq_client *client, struct fjq_req *req)
{
	int err;

	kref_get(&req->ref);
	__module_get(THIS_MODULE);
	/* Under the lock, so that whoever finds it in the table can cancel it. */
	mutex_lock(&client->lock);
	if (req->result.id) {
		/* This cannot fail, as the id is reserved. */
		xa_store(&client->jobs, req->result.id, req, GFP_KERNEL);
		WRITE_ONCE(client->nr_listed, client->nr_listed + 1);
	}
	if (fjq_req_caller_works(req))
		err = fjq_resumable_begin(&req->work);
	else if (fjq_req_lent(req))
		err = fjq_submit(req->pool, &req->work.job);
	else
		err = fjq_queue_job(client->queue, &req->work.job);
	mutex_unlock(&client->lock);
	/* None of those has a limit, so a loan has ended since the job was admitted. */
	if (err)
		fjq_req_done(&req->work.job, -ECANCELED);
}

/*
 * FJQ_IOC_RUN never fails with EINTR, yet stop signals, the freezers and CPU quotas need its caller
 * back in user mode.  So the call is restarted, and its job waits on a list meanwhile.  A token in
 * the user's struct leads the restarted call to it.  A program might also jump out of a signal
 * handler and fill that struct with another request, so the token includes a hash of this one.
 */
static u64 fjq_run_token(const struct fjq_long_request *from, u32 serial)
{
	u32 hash = jhash(&from->request, offsetof(struct fjq_request, result), 0);

	return BIT_ULL(63) | (u64)serial << 32 | jhash(from->outputs, sizeof(from->outputs), hash);
}

static bool fjq_has_token(const struct fjq_long_request *from)
{
	u64 token = from->request.result.id;

	return token && token == fjq_run_token(from, upper_32_bits(token));
}

/*
 * A call with a token gets this far if its job is out of reach: a handler has forked, or the request
 * has come to another descriptor.  To start again would take that job's work for the input.
 */
static int fjq_check_afresh(struct fjq_req *req, const struct fjq_long_request *from)
{
	for (int i = 0; i < FJQ_MAX_BUFFERS; i++) {
		if (req->in_call && req->bufs[i].written && fjq_has_token(from))
			return fjq_req_fail(req, -ECANCELED,
					    "an interrupted run has partly changed the buffer");
	}
	return 0;
}

/*
 * Start a job, and return it with a reference: the table's, if it has an id.  Or else fill in
 * why not, which is for the caller to copy out.
 */
static struct fjq_req *fjq_client_start(struct fjq_client *client, struct fjq_long_request *from,
					const struct fjq_reply *reply, bool in_call)
{
	struct fjq_result *result = &from->request.result;
	struct fjq_req *req = fjq_req_create();
	int err = -ENOMEM;

	result->message[0] = '\0';
	memset(from->output_lengths, 0, sizeof(from->output_lengths));
	if (!req)
		goto err_out;
	req->in_call = in_call;
	req->client = client;
	kref_get(&client->ref);
	err = fjq_client_admit(client, req);
	if (err)
		goto err_refuse;
	err = fjq_req_prepare(req, from, fjq_req_done) ?: fjq_check_afresh(req, from);
	result->id = req->result.id;
	result->status = 0;
	err = err ?: fjq_reply(reply);
	if (err)
		goto err_dismiss;
	fjq_client_launch(client, req);
	return req;

err_dismiss:
	fjq_client_forget(client, req);
err_refuse:
	fjq_req_finish(req, err);
	memcpy(result->message, req->result.message, FJQ_MESSAGE_LEN);
	memcpy(from->output_lengths, req->output_lengths, sizeof(from->output_lengths));
	fjq_req_put(req);
err_out:
	result->id = 0;
	result->status = err;
	return ERR_PTR(err);
}

int fjq_client_submit(struct fjq_client *client, struct fjq_long_request *from,
		      const struct fjq_reply *reply)
{
	int err = PTR_ERR_OR_ZERO(fjq_client_start(client, from, reply, false));

	if (err)
		fjq_reply(reply);
	return err;
}

int fjq_client_submit_many(struct fjq_client *client, const struct fjq_submit_many *many)
{
	struct fjq_long_request __user *user = u64_to_user_ptr(many->requests);
	struct fjq_long_request *from;
	int err = 0, done = 0;

	if (many->flags || !many->count || many->count > FJQ_MAX_BATCH)
		return -EINVAL;
	from = kzalloc_obj(*from, GFP_KERNEL);
	if (!from)
		return -ENOMEM;
	while (done < many->count && !err) {
		struct fjq_reply reply = { user + done, from, sizeof(*from) };

		if (fatal_signal_pending(current))
			err = -EINTR;
		else if (copy_from_user(from, user + done, sizeof(*from)))
			err = -EFAULT;
		else if (IS_ERR(fjq_client_start(client, from, &reply, false)))
			err = fjq_reply(&reply);
		done += !err;
		cond_resched();
	}
	kfree(from);
	return done ?: err;
}

static int fjq_run_interrupt(struct fjq_client *client, struct fjq_req *req,
			     struct fjq_long_request *from, const struct fjq_reply *reply)
{
	struct fjq_request *request = &from->request;
	u32 serial;

	if (fatal_signal_pending(current))
		return -EINTR;
	mutex_lock(&client->lock);
	serial = client->nr_interrupts++;
	mutex_unlock(&client->lock);
	request->result.id = fjq_run_token(from, serial);
	if (fjq_reply(reply))
		return -EFAULT;
	if (freezing(current) || READ_ONCE(current->jobctl) & JOBCTL_TRAP_FREEZE)
		fjq_req_pause(req, true);
	mutex_lock(&client->lock);
	req->token = request->result.id;
	req->caller = current->files;
	list_add(&req->node, &client->interrupted);
	mutex_unlock(&client->lock);
	/* A quota raises no signal, and without one the kernel would not restart the call. */
	return restart_syscall();
}

/* The job that this call was waiting for before it was restarted, or NULL. */
static struct fjq_req *fjq_run_resume(struct fjq_client *client,
				      const struct fjq_long_request *from)
{
	struct fjq_req *req, *found = NULL;
	u64 token = from->request.result.id;

	if (!fjq_has_token(from))
		return NULL;
	mutex_lock(&client->lock);
	list_for_each_entry(req, &client->interrupted, node) {
		/* A handler may have forked.  Only the address is compared. */
		if (req->token == token && req->mm == current->mm)
			found = req;
	}
	if (found)
		list_del_init(&found->node);
	mutex_unlock(&client->lock);
	if (found)
		fjq_req_pause(found, false);
	return found;
}

/*
 * The process with the descriptor table @caller exits or execs, so no call will be restarted.
 * Another process may keep the descriptor open, and their jobs must not wait for that.
 */
void fjq_client_abandon(struct fjq_client *client, fl_owner_t caller)
{
	struct fjq_req *req, *next;
	LIST_HEAD(abandoned);

	mutex_lock(&client->lock);
	list_for_each_entry_safe(req, next, &client->interrupted, node) {
		if (req->caller == caller) {
			fjq_client_dismiss(client, req);
			list_add(&req->node, &abandoned);
		}
	}
	mutex_unlock(&client->lock);
	list_for_each_entry_safe(req, next, &abandoned, node) {
		fjq_req_cancel(req);
		fjq_req_put(req);
	}
}

/* Returns true once the job has finished, or false if the caller must visit user mode first. */
static bool fjq_run_await(struct fjq_req *req)
{
	/* A job that its pool refused is finished, though the scheduler never saw it. */
	if (fjq_req_caller_works(req) && !fjq_req_finished(req) && !fjq_resumable_work(&req->work))
		return false;
	return !wait_event_interruptible(req->wait, fjq_req_finished(req));
}

int fjq_client_run(struct fjq_client *client, struct fjq_long_request *from,
		   const struct fjq_reply *reply)
{
	struct fjq_req *req;
	int err;

	req = fjq_run_resume(client, from) ?: fjq_client_start(client, from, reply, true);
	if (IS_ERR(req)) {
		fjq_reply(reply);
		return PTR_ERR(req);
	}
	if (fjq_run_await(req)) {
		fjq_req_copy_back(req);
		memcpy(from->output_lengths, req->output_lengths, sizeof(from->output_lengths));
		err = fjq_req_report(req, &from->request.result) ?: fjq_reply(reply) ?:
		      req->result.status;
	} else {
		err = fjq_run_interrupt(client, req, from, reply);
		if (err == -ERESTARTNOINTR)
			return err;
		fjq_req_cancel(req);
	}
	fjq_client_forget(client, req);
	fjq_req_put(req);
	return err;
}

/* Returns 0 once @user has its result, whatever the job's status. */
static int fjq_run_one_of_many(struct fjq_client *client, struct fjq_long_request __user *user,
			       struct fjq_long_request *from)
{
	struct fjq_reply reply = { user, from, sizeof(*from) };
	int err;

	if (copy_from_user(from, user, sizeof(*from)))
		return -EFAULT;
	err = fjq_client_run(client, from, &reply);
	if (!err || err == -ERESTARTNOINTR)
		return err;
	from->request.result.status = err;
	return fjq_reply(&reply);
}

/* A restarted call goes on from @many->done, and finds that request's job by its token. */
int fjq_client_run_many(struct fjq_client *client, struct fjq_run_many *many,
			const struct fjq_reply *reply)
{
	struct fjq_long_request __user *user = u64_to_user_ptr(many->requests);
	struct fjq_long_request *from;
	int err;

	if (many->count > FJQ_MAX_BATCH || many->done >= many->count)
		return -EINVAL;
	/* If @done could not be stored, a restart would run some jobs twice. */
	err = fjq_reply(reply);
	if (err)
		return err;
	from = kzalloc_obj(*from, GFP_KERNEL);
	if (!from)
		return -ENOMEM;
	do {
		err = fjq_run_one_of_many(client, user + many->done, from);
		many->done += !err;
		/* A job of one task ends without ever looking for a reason to leave the kernel. */
		if (!err && many->done < many->count && read_thread_flags() & FJQ_USER_MODE_WORK)
			err = restart_syscall();
		cond_resched();
	} while (!err && many->done < many->count);
	kfree(from);
	return fjq_reply(reply) ?: err;
}
