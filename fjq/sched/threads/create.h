/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_CREATE_H
#define _FJQ_CREATE_H

#include "../base/pool.h"

void fjq_spares_init(struct fjq_pool *pool, unsigned int max);
void fjq_spares_set_max(struct fjq_pool *pool, unsigned int max);
int fjq_kthreads_start(struct fjq_pool *pool);
void fjq_kthreads_stop(struct fjq_pool *pool);

#endif /* _FJQ_CREATE_H */
