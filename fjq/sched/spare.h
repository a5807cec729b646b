/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_SPARE_H
#define _FJQ_SPARE_H

#include "pool.h"

struct fjq_handoff;

void fjq_spares_init(struct fjq_pool *pool, unsigned int max);
void fjq_spares_stop(struct fjq_pool *pool);
void fjq_spares_set_max(struct fjq_pool *pool, unsigned int max);

bool fjq_spare_due(struct fjq_pool *pool);
bool fjq_spare_stand_in(struct fjq_pool *pool);
void fjq_spare_feed_starved(struct fjq_pool *pool);
bool fjq_spare_request(struct fjq_pool *pool, struct fjq_handoff *handoff);
bool fjq_spare_withdraw(struct fjq_pool *pool, struct fjq_handoff *handoff);

/* Between spare.c, which gives spares their errands, and nursery.c, which makes them. */
int fjq_spare_main(void *arg);
void fjq_spare_stillborn(struct fjq_pool *pool);

#endif /* _FJQ_SPARE_H */
