/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_HELP_H
#define _FJQ_HELP_H

#include "pool.h"

void fjq_help_until_done(struct fjq_worker *w, struct fjq_task *task);
void fjq_help_link(struct fjq_worker *w, struct fjq_task *task);
void fjq_help_unlink(struct fjq_worker *w);
void fjq_help_nudge(struct fjq_worker *owner, struct fjq_task *task);
struct fjq_task *fjq_take_own(struct fjq_worker *w, bool all_ours);

#endif /* _FJQ_HELP_H */
