/* SPDX-License-Identifier: GPL-2.0 */
/* Lending: all that the device needs of the scheduler, beyond <linux/fjq.h>. */
#ifndef _FJQ_LEND_H
#define _FJQ_LEND_H

#include "../pool/main.h"
#include "../watch/watch.h"

/* A job whose root is a completer.  No task waits in it, so any of its threads can leave. */
struct fjq_resumable {
	struct fjq_job job;
	struct fjq_tree tree;
	struct fjq_completer root;
};

/* resumable.c */
void fjq_resumable_init(struct fjq_resumable *r, struct fjq_pool *pool,
			const struct fjq_completer_ops *ops,
			void (*done)(struct fjq_job *job, int status));
int fjq_resumable_begin(struct fjq_resumable *r);
bool fjq_resumable_work(struct fjq_resumable *r);
void fjq_resumable_pause(struct fjq_resumable *r, bool pause);
void fjq_resumable_cancel(struct fjq_resumable *r);

/* lend.c */
struct fjq_pool *fjq_lent_pool_create(unsigned int nr_threads);
void fjq_lent_pool_destroy(struct fjq_pool *pool);
int fjq_lend_thread(struct fjq_pool *pool);
void fjq_end_loan(struct fjq_pool *pool);
struct fjq_queue *fjq_client_queue_create(struct fjq_pool *pool);
void fjq_client_queue_destroy(struct fjq_queue *queue);
void fjq_client_queues_wait(void);

#endif /* _FJQ_LEND_H */
