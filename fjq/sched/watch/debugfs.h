/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_DEBUGFS_H
#define _FJQ_DEBUGFS_H

#include "../base/pool.h"

const char *fjq_kind_name(const struct fjq_thread *t);
void fjq_debugfs_init(void);
void fjq_debugfs_exit(void);

#endif /* _FJQ_DEBUGFS_H */
