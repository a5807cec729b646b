/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_SYSFS_H
#define _FJQ_SYSFS_H

#include "../base/pool.h"

int fjq_sysfs_init(void);
void fjq_sysfs_exit(void);
int fjq_sysfs_add(struct fjq_pool *pool);
void fjq_sysfs_remove(struct fjq_pool *pool);

#endif /* _FJQ_SYSFS_H */
