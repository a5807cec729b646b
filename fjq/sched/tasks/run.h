/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_RUN_H
#define _FJQ_RUN_H

#include "../base/spare.h"

int fjq_run_root(struct fjq_thread *t, struct fjq_task *task);
void fjq_run_job(struct fjq_thread *t, struct fjq_job *job);
int fjq_run_alone(struct fjq_pool *pool, struct fjq_thread *outer, struct fjq_task *task);
void fjq_run_own(struct fjq_thread *t, struct fjq_task *task);
void fjq_run_stolen(struct fjq_thread *t, struct fjq_thread *victim, struct fjq_task *task);
void fjq_run_handoff(struct fjq_thread *t, struct fjq_handoff *handoff);

#endif /* _FJQ_RUN_H */
