/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_WATCHDOG_H
#define _FJQ_WATCHDOG_H

void fjq_watchdog_init(void);
void fjq_watchdog_exit(void);

#endif /* _FJQ_WATCHDOG_H */
