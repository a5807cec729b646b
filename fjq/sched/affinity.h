/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_AFFINITY_H
#define _FJQ_AFFINITY_H

#include "pool.h"

int fjq_hotplug_init(void);
void fjq_hotplug_exit(void);
int fjq_hotplug_add(struct fjq_pool *pool);
void fjq_hotplug_remove(struct fjq_pool *pool);

void fjq_default_cpus(struct cpumask *cpus);
int fjq_home_cpu(const struct fjq_pool *pool, unsigned int id);
int fjq_thread_start(struct fjq_thread *t, int (*fn)(void *arg));
void fjq_thread_stop(struct fjq_thread *t);
int fjq_pool_set_cpus(struct fjq_pool *pool, const struct cpumask *cpus);
void fjq_pool_set_nice(struct fjq_pool *pool, int nice);

#endif /* _FJQ_AFFINITY_H */
