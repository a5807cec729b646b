/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_DEVICE_H
#define _FJQ_DEVICE_H

int fjq_dev_init(void);
void fjq_dev_exit(void);

#endif /* _FJQ_DEVICE_H */
