/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_TICK_H
#define _FJQ_TICK_H

#include "../base/pool.h"

void fjq_tick_init(struct fjq_pool *pool);

#endif /* _FJQ_TICK_H */
