/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_PLACE_H
#define _FJQ_PLACE_H

#include "../base/pool.h"

int fjq_hotplug_init(void);
void fjq_hotplug_exit(void);
int fjq_place_start(struct fjq_pool *pool);
void fjq_place_stop(struct fjq_pool *pool);

void fjq_place_init(struct fjq_pool *pool, const struct cpumask *cpus, unsigned int nr_workers);
int fjq_home_cpu(const struct fjq_pool *pool, unsigned int id);
void fjq_thread_place(struct fjq_thread *t);
int fjq_pool_set_cpus(struct fjq_pool *pool, const struct cpumask *cpus);
void fjq_pool_set_nice(struct fjq_pool *pool, int nice);

#endif /* _FJQ_PLACE_H */
