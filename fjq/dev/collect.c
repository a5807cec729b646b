// SPDX-License-Identifier: GPL-2.0
/*
 * The ioctls that wait for jobs and collect them.  A thread that waits for one job sleeps on
 * that job.  Those that wait for any sleep on the client, and each job wakes only one of them.
 */

#include <linux/hrtimer.h>
#include <linux/sched/signal.h>
#include <linux/time_namespace.h>

#include "client.h"

struct fjq_waiter {
	struct wait_queue_entry entry;
	struct fjq_client *client;
	struct fjq_req *req;		/* the one that it waits for; or NULL, and then */
	unsigned int least;		/* how many must have finished */
};

static bool fjq_waiter_satisfied(const struct fjq_waiter *waiter)
{
	const struct fjq_client *client = waiter->client;

	if (waiter->req)
		return fjq_req_finished(waiter->req);
	return READ_ONCE(client->nr_finished) >= min(waiter->least, READ_ONCE(client->nr_listed));
}

/* A waiter that declines does not use up an exclusive wake-up. */
static int fjq_waiter_wake(struct wait_queue_entry *entry, unsigned int mode, int flags, void *key)
{
	return fjq_waiter_satisfied(container_of(entry, struct fjq_waiter, entry)) &&
	       autoremove_wake_function(entry, mode, flags, key);
}

/* How long it is until @deadline_ns, on the caller's CLOCK_MONOTONIC. */
static ktime_t fjq_time_left(u64 deadline_ns)
{
	struct timespec64 now;

	ktime_get_ts64(&now);
	timens_add_monotonic(&now);
	return min_t(u64, deadline_ns, KTIME_MAX) - timespec64_to_ktime(now);
}

/* Returns 0 once @waiter is satisfied, -ETIMEDOUT or -ERESTARTSYS. */
static int fjq_waiter_sleep(struct fjq_waiter *waiter, u64 deadline_ns)
{
	wait_queue_head_t *queue = waiter->req ? &waiter->req->wait : &waiter->client->any;
	int err = 0;

	init_wait(&waiter->entry);
	waiter->entry.func = fjq_waiter_wake;
	while (!err && !fjq_waiter_satisfied(waiter)) {
		ktime_t left = fjq_time_left(deadline_ns);

		/* One that wants several jobs may take only some, so it must not use up a wake-up. */
		if (waiter->least > 1)
			prepare_to_wait(queue, &waiter->entry, TASK_INTERRUPTIBLE);
		else
			prepare_to_wait_exclusive(queue, &waiter->entry, TASK_INTERRUPTIBLE);
		if (fjq_waiter_satisfied(waiter))
			break;
		if (left <= 0)
			err = -ETIMEDOUT;
		else if (signal_pending(current))
			err = -ERESTARTSYS;
		else
			schedule_hrtimeout_range(deadline_ns == FJQ_NO_DEADLINE ? NULL : &left,
						 current->timer_slack_ns, HRTIMER_MODE_REL);
	}
	finish_wait(queue, &waiter->entry);
	/* A wake-up that came as it gave up must not be lost. */
	return fjq_waiter_satisfied(waiter) ? 0 : err;
}

/* The job that finished first, with a reference; NULL if none has; or an error. */
static struct fjq_req *fjq_first_finished(struct fjq_client *client)
{
	struct fjq_req *req;

	mutex_lock(&client->lock);
	req = list_first_entry_or_null(&client->finished, struct fjq_req, node);
	if (req)
		kref_get(&req->ref);
	else if (!client->nr_listed)
		req = ERR_PTR(-ENOENT);
	mutex_unlock(&client->lock);
	return req;
}

/* Wait for job @id, or for @least of any.  Returns a finished job with a reference, or an error. */
static struct fjq_req *fjq_await(struct fjq_client *client, u64 id, unsigned int least,
				 u64 deadline_ns)
{
	struct fjq_waiter waiter = { .client = client, .least = least };
	struct fjq_req *req;
	int err;

	if (id == FJQ_ANY_JOB) {
		do {
			err = fjq_waiter_sleep(&waiter, deadline_ns);
			req = fjq_first_finished(client);
		} while (!req && !err);
		return req ?: ERR_PTR(err);
	}
	waiter.req = fjq_client_get(client, id);
	if (!waiter.req)
		return ERR_PTR(-ENOENT);
	err = fjq_waiter_sleep(&waiter, deadline_ns);
	if (err)
		fjq_req_put(waiter.req);
	return err ? ERR_PTR(err) : waiter.req;
}

/*
 * Wait for a job, copy out its result through @reply, and only then take it from the table.
 * @output_lengths may be NULL.
 */
static int fjq_collect(struct fjq_client *client, const struct fjq_wait_many *how,
		       struct fjq_result *result, u64 *output_lengths, const struct fjq_reply *reply)
{
	u32 nr_usage = result->nr_usage;
	bool collected = false;
	int err = 0;

	if (result->reserved)
		return -EINVAL;
	while (!collected && !err) {
		struct fjq_req *req = fjq_await(client, how->id, how->least, how->deadline_ns);

		if (IS_ERR(req))
			return PTR_ERR(req);
		if (output_lengths)
			memcpy(output_lengths, req->output_lengths, sizeof(req->output_lengths));
		result->nr_usage = nr_usage;
		err = fjq_req_report(req, result) ?: fjq_reply(reply);

		mutex_lock(&client->lock);
		/* Another thread may have collected it first. */
		collected = !err && fjq_client_holds(client, req);
		if (collected)
			fjq_client_dismiss(client, req);
		mutex_unlock(&client->lock);
		if (collected)
			fjq_req_put(req);
		fjq_req_put(req);
	}
	/* The job is still there, and this thread may be the only one that it woke. */
	if (err)
		wake_up(&client->any);
	return err;
}

int fjq_client_wait(struct fjq_client *client, struct fjq_wait *wait, const struct fjq_reply *reply)
{
	struct fjq_wait_many how = { .least = 1, .id = wait->id, .deadline_ns = wait->deadline_ns };

	return wait->flags ? -EINVAL : fjq_collect(client, &how, &wait->result, NULL, reply);
}

int fjq_client_wait_many(struct fjq_client *client, const struct fjq_wait_many *many)
{
	struct fjq_long_result __user *user = u64_to_user_ptr(many->results);
	struct fjq_wait_many how = *many;
	struct fjq_long_result one;
	int err = 0, done = 0;

	if (many->flags || !many->least || many->least > many->count ||
	    many->count > (many->id == FJQ_ANY_JOB ? FJQ_MAX_BATCH : 1))
		return -EINVAL;
	while (done < many->count && !err) {
		struct fjq_reply reply = { user + done, &one, sizeof(one) };

		if (copy_from_user(&one, user + done, sizeof(one)))
			err = -EFAULT;
		else
			err = fjq_collect(client, &how, &one.result, one.output_lengths, &reply);
		done += !err;
		/* Only the first may wait. */
		how.least = 1;
		how.deadline_ns = 0;
	}
	return done ?: err;
}
