/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_DEBUGFS_H
#define _FJQ_DEBUGFS_H

void fjq_debugfs_init(void);
void fjq_debugfs_exit(void);

#endif /* _FJQ_DEBUGFS_H */
