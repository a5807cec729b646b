/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_REQUEST_H
#define _FJQ_REQUEST_H

#include <linux/fjq.h>
#include <linux/fs.h>
#include <linux/kref.h>
#include <linux/wait.h>

#include "../sched/lend/lend.h"
#include "buffer.h"

struct fjq_client;

/*
 * A job on the device.  The running job has a reference, and so has whoever will
 * collect it, so neither waits for the other.
 *
 * C: constant once submitted.
 * J: the job's tasks write it, and it is read once @state is FJQ_STATE_FINISHED.
 */
struct fjq_req {
	struct kref ref;
	struct fjq_pool *pool;		/* C */
	bool in_call;			/* C: its submitter waits for it in FJQ_IOC_RUN */
	bool confined;			/* C: see fjq_caller_confined() */
	struct fjq_resumable work;	/* only its job, if the operation has no step */
	struct fjq_task root;		/* in that case */
	struct fjq_task killable;	/* likewise, within @root on a lent thread */
	bool resumable;			/* C: it has a step */
	unsigned int phase;		/* that step's alone */
	u64 args[FJQ_MAX_ARGS];		/* C */
	u64 total;			/* C: bytes in its buffers */
	u64 submitted_ns;		/* C */

	/* Let go of at completion, before anyone is told; but see fjq_buf_put(). */
	struct fjq_op_entry *entry;
	const struct fjq_op *op;	/* NULL until it comes to the operation's check */
	void *op_state;
	struct fjq_buf bufs[FJQ_MAX_BUFFERS];
	struct fjq_buf outputs[FJQ_MAX_OUTPUTS];
	const struct cred *cred;
	struct mem_cgroup *memcg;

	struct mm_struct *mm;		/* C: the submitter's, with mmgrab() */

	atomic64_t progress;		/* bytes */
	atomic64_t scratch;		/* bytes */
	atomic_t first_error;		/* whoever sets it writes @result.message */
	struct fjq_result result;	/* J; its id and tag C */
	u64 output_lengths[FJQ_MAX_OUTPUTS];	/* J */
	struct fjq_usage *usage;	/* J */

	struct fjq_client *client;	/* C */
	unsigned int state;		/* FINISHED: client->lock.  Read it with READ_ONCE(). */
	struct list_head node;		/* client->lock: in client->finished or ->interrupted */
	u64 token;			/* client->lock: names it in the second of those */
	fl_owner_t caller;		/* client->lock: and whose call is to be restarted */
	wait_queue_head_t wait;		/* those who wait for this very job */
};

extern struct fjq_pool *fjq_dev_pool;
extern unsigned long fjq_max_scratch;

bool fjq_caller_confined(void);
struct fjq_req *fjq_req_create(void);
int fjq_req_prepare(struct fjq_req *req, const struct fjq_long_request *from,
		    void (*done)(struct fjq_job *job, int status));
void fjq_req_cancel(struct fjq_req *req);
void fjq_req_pause(struct fjq_req *req, bool pause);
void fjq_req_finish(struct fjq_req *req, int status);
void fjq_req_copy_back(struct fjq_req *req);
int fjq_req_report(struct fjq_req *req, struct fjq_result *result);
void fjq_req_destroy(struct fjq_req *req);

/* Does the thread that waits for it work on it too? */
static inline bool fjq_req_caller_works(const struct fjq_req *req)
{
	return req->in_call && req->resumable && fjq_req_lent(req);
}

static inline bool fjq_req_finished(const struct fjq_req *req)
{
	/* Pairs with the release in fjq_req_done(). */
	return smp_load_acquire(&req->state) == FJQ_STATE_FINISHED;
}

#endif /* _FJQ_REQUEST_H */
