/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_DEVICE_H
#define _FJQ_DEVICE_H

#ifdef CONFIG_FJQ_DEV
int fjq_dev_init(void);
void fjq_dev_exit(void);
#else
static inline int fjq_dev_init(void) { return 0; }
static inline void fjq_dev_exit(void) { }
#endif

#endif /* _FJQ_DEVICE_H */
