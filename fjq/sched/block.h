/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_BLOCK_H
#define _FJQ_BLOCK_H

#include "pool.h"

void fjq_join_sleep_begin(struct fjq_worker *w);
void fjq_join_sleep_end(struct fjq_worker *w);

#endif /* _FJQ_BLOCK_H */
