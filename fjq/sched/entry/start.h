/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_START_H
#define _FJQ_START_H

#include <linux/fjq.h>

int fjq_sched_init(void);
bool fjq_sched_started(void);
void fjq_sched_exit(void);
struct fjq_pool *fjq_pool_create_from_params(const char *name);

#endif /* _FJQ_START_H */
