/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_BLOCK_H
#define _FJQ_BLOCK_H

#include "../base/pool.h"

void fjq_sleep_begin(struct fjq_thread *t, struct fjq_thread *heir);
void fjq_sleep_end(struct fjq_thread *t);
void fjq_wait_for_turn(struct fjq_thread *t);

#endif /* _FJQ_BLOCK_H */
