/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_LOOSE_H
#define _FJQ_LOOSE_H

#include "pool.h"

void fjq_loose_add(struct fjq_tree *tree, struct fjq_task *task);
void fjq_loose_withhold(struct fjq_tree *tree, bool withhold);
struct fjq_task *fjq_loose_take(struct fjq_tree *tree);
struct fjq_task *fjq_loose_take_any(struct fjq_pool *pool, bool only_jobs);

#endif /* _FJQ_LOOSE_H */
