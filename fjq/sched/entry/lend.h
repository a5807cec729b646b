/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_LEND_H
#define _FJQ_LEND_H

#include "../base/pool.h"

/* A job whose root is a completer.  No thread waits in it, so any of them can leave. */
struct fjq_resumable {
	struct fjq_job job;
	struct fjq_tree tree;
	struct fjq_completer root;
};

void fjq_resumable_init(struct fjq_resumable *r, struct fjq_pool *pool,
			const struct fjq_completer_ops *ops,
			void (*done)(struct fjq_job *job, int status));
void fjq_resumable_pause(struct fjq_resumable *r, bool pause);
void fjq_resumable_cancel(struct fjq_resumable *r);

struct fjq_pool *fjq_lent_pool_create(unsigned int nr_threads);
void fjq_lent_pool_destroy(struct fjq_pool *pool);
int fjq_lend_thread(struct fjq_pool *pool);
void fjq_end_loan(struct fjq_pool *pool);

#endif /* _FJQ_LEND_H */
