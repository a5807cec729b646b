/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_DEBUG_H
#define _FJQ_DEBUG_H

#include "pool.h"

bool fjq_debug_check_owner(struct fjq_worker *w);
void fjq_debug_forked(struct fjq_worker *w);
bool fjq_debug_may_join(struct fjq_worker *w, struct fjq_task *task);
void fjq_debug_joined(struct fjq_worker *w, struct fjq_task *task);
int fjq_debug_run(struct fjq_worker *w, struct fjq_task *task);

#endif /* _FJQ_DEBUG_H */
