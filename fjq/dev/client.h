/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_CLIENT_H
#define _FJQ_CLIENT_H

#include <linux/poll.h>
#include <linux/uaccess.h>
#include <linux/xarray.h>

#include "request.h"

/*
 * One open descriptor.  It outlives its file while a job is still stopping, as each request
 * has a reference.  L: @lock.  R: others may read it with READ_ONCE().
 */
struct fjq_client {
	struct kref ref;
	struct mutex lock;		/* never held across a user access or a cancellation */
	struct xarray jobs;		/* L: submitted and not collected, by id */
	u32 next_id;			/* L */
	struct list_head finished;	/* L: those of @jobs that are, oldest first */
	struct list_head interrupted;	/* L: jobs whose FJQ_IOC_RUN is about to be restarted */
	u32 nr_interrupts;		/* L */
	unsigned int nr_jobs;		/* L: counting those of FJQ_IOC_RUN */
	unsigned int nr_listed;		/* LR: in @jobs */
	unsigned int nr_finished;	/* LR: in @finished */
	wait_queue_head_t any;		/* those who wait for any job: see collect.c */
	wait_queue_head_t pollers;

	/* Where its jobs run.  Each is made when it is first needed, and lasts until the close. */
	struct fjq_queue *queue;	/* L: on the kthreads */
	struct fjq_pool *solo_pool;	/* L: has no threads; each caller runs only its own job */
	struct fjq_pool *lent_pool;	/* L: NULL, or else set for good by a release */
	struct mm_struct *lender;	/* set before @lent_pool */
	bool loan_ended;		/* L */
};

/*
 * A call that changes what the client holds copies its answer out through one of
 * these first, so that a fault loses no job.
 */
struct fjq_reply {
	void __user *to;
	const void *from;
	size_t size;
};

/* The user's struct may be longer than ours, and its tail is known to be zero. */
static inline int fjq_reply(const struct fjq_reply *reply)
{
	return copy_to_user(reply->to, reply->from, reply->size) ? -EFAULT : 0;
}

extern unsigned int fjq_max_jobs;

/* client.c */
struct fjq_client *fjq_client_open(void);
void fjq_client_close(struct fjq_client *client);
__poll_t fjq_client_poll(struct fjq_client *client, struct file *file, poll_table *table);
int fjq_client_cancel(struct fjq_client *client, u64 id);
int fjq_client_progress(struct fjq_client *client, struct fjq_progress *progress);
int fjq_client_lend(struct fjq_client *client, const struct fjq_lend *lend);
int fjq_client_work(struct fjq_client *client);
struct fjq_pool *fjq_client_pool(struct fjq_client *client);
int fjq_client_where(struct fjq_client *client);
int fjq_client_place(struct fjq_client *client, struct fjq_req *req);
struct fjq_req *fjq_client_get(struct fjq_client *client, u64 id);
void fjq_client_dismiss(struct fjq_client *client, struct fjq_req *req);
void fjq_req_done(struct fjq_job *job, int status);
void fjq_req_put(struct fjq_req *req);

/* submit.c */
int fjq_client_run(struct fjq_client *client, struct fjq_long_request *from,
		   const struct fjq_reply *reply);
int fjq_client_run_many(struct fjq_client *client, struct fjq_run_many *many,
			const struct fjq_reply *reply);
void fjq_client_abandon(struct fjq_client *client, fl_owner_t caller);
int fjq_client_submit(struct fjq_client *client, struct fjq_long_request *from,
		      const struct fjq_reply *reply);
int fjq_client_submit_many(struct fjq_client *client, const struct fjq_submit_many *many);

/* collect.c */
int fjq_client_wait(struct fjq_client *client, struct fjq_wait *wait,
		    const struct fjq_reply *reply);
int fjq_client_wait_many(struct fjq_client *client, const struct fjq_wait_many *many);

static inline bool fjq_client_holds(struct fjq_client *client, struct fjq_req *req)
{
	lockdep_assert_held(&client->lock);
	return xa_load(&client->jobs, req->result.id) == req;
}

#endif /* _FJQ_CLIENT_H */
