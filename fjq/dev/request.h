/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_REQUEST_H
#define _FJQ_REQUEST_H

#include <linux/fjq.h>
#include <linux/kref.h>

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
	struct fjq_job job;
	struct fjq_task root;
	u64 args[FJQ_MAX_ARGS];		/* C */
	u64 total;			/* C: bytes in its buffers */
	u64 submitted_ns;		/* C */

	/* Let go of at completion, before anyone is told. */
	struct fjq_op_entry *entry;
	struct fjq_buf bufs[FJQ_MAX_BUFFERS];
	const struct cred *cred;
	struct mem_cgroup *memcg;
	struct mm_struct *mm;

	atomic64_t progress;		/* bytes */
	atomic64_t scratch;		/* bytes */
	atomic_t first_error;		/* whoever sets it writes @result.message */
	struct fjq_result result;	/* J; its id and tag C */
	struct fjq_usage *usage;	/* J */

	struct fjq_client *client;	/* C */
	unsigned int state;		/* FINISHED: client->lock.  Read it with READ_ONCE(). */
	struct list_head node;		/* client->lock: in client->finished */
};

extern struct fjq_pool *fjq_dev_pool;
extern unsigned long fjq_max_scratch;

struct fjq_req *fjq_req_create(void (*done)(struct fjq_job *job, int status));
int fjq_req_prepare(struct fjq_req *req, const struct fjq_request *from);
void fjq_req_finish(struct fjq_req *req, int status);
int fjq_req_report(struct fjq_req *req, struct fjq_result *result);
void fjq_req_destroy(struct fjq_req *req);

#endif /* _FJQ_REQUEST_H */
