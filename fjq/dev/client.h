/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_CLIENT_H
#define _FJQ_CLIENT_H

#include <linux/fjq.h>
#include <linux/poll.h>

struct fjq_client;

extern unsigned int fjq_max_jobs;

struct fjq_client *fjq_client_open(void);
void fjq_client_close(struct fjq_client *client);
__poll_t fjq_client_poll(struct fjq_client *client, struct file *file, poll_table *table);

/*
 * A call that changes what the client holds copies its answer out through one of
 * these first, so that a fault loses no job.
 */
struct fjq_reply {
	void __user *to;
	const void *from;
	size_t size;
};

int fjq_reply(const struct fjq_reply *reply);

int fjq_client_run(struct fjq_client *client, struct fjq_request *request,
		   const struct fjq_reply *reply);
int fjq_client_submit(struct fjq_client *client, struct fjq_request *request,
		      const struct fjq_reply *reply);
int fjq_client_wait(struct fjq_client *client, struct fjq_wait *wait,
		    const struct fjq_reply *reply);
int fjq_client_cancel(struct fjq_client *client, u64 id);
int fjq_client_progress(struct fjq_client *client, struct fjq_progress *progress);

#endif /* _FJQ_CLIENT_H */
