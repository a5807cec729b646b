/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_INVOKE_H
#define _FJQ_INVOKE_H

#include "../base/pool.h"

#define FJQ_INVOKE_KILLABLE	BIT(0)
#define FJQ_INVOKE_DETACHED	BIT(1)
#define FJQ_INVOKE_EMPTY	BIT(2)	/* the root must start with an empty deque */

int fjq_invoke_tree(struct fjq_pool *pool, struct fjq_completer *root, unsigned int flags);
struct fjq_thread *fjq_caller_claim(struct fjq_pool *pool, struct fjq_thread *outer);
void fjq_caller_release(struct fjq_thread *t);
void fjq_run_job_here(struct fjq_job *job, struct fjq_thread *t);
bool fjq_working_in(const struct fjq_pool *pool, bool only_jobs);
bool fjq_callers_gone(struct fjq_pool *pool);

#endif /* _FJQ_INVOKE_H */
