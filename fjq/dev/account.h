/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_ACCOUNT_H
#define _FJQ_ACCOUNT_H

#include <linux/types.h>

struct fjq_account;
struct folio;

struct fjq_account *fjq_account_get(void);
void fjq_account_put(struct fjq_account *account);
int fjq_account_pin(struct fjq_account *account, long nr_pages);
int fjq_account_spend(struct fjq_account *account, long nr_pages, long *credit);
int fjq_account_hold_folio(struct fjq_account *account, struct folio *folio, long *credit);
void fjq_account_drop_folio(struct fjq_account *account, struct folio *folio);
int fjq_account_copy(struct fjq_account *account, long nr_pages);

#endif /* _FJQ_ACCOUNT_H */
