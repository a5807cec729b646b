/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_LINK_H
#define _FJQ_LINK_H

#include "../base/pool.h"

void fjq_link(struct fjq_thread *t, struct fjq_task *task);
void fjq_unlink(struct fjq_thread *t);
void fjq_nudge(struct fjq_thread *owner, struct fjq_task *task);
void fjq_task_claim(struct fjq_thread *thief, struct fjq_thread *owner, struct fjq_task *task);
void fjq_task_finish(struct fjq_thread *owner, struct fjq_task *task, int status);

#endif /* _FJQ_LINK_H */
