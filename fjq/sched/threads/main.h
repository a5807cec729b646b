/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_MAIN_H
#define _FJQ_MAIN_H

#include "../base/pool.h"

void fjq_worker_main(struct fjq_thread *t);
void fjq_lent_main(struct fjq_thread *t);
void fjq_spare_main(struct fjq_thread *t);
void fjq_rescuer_main(struct fjq_thread *t);

#endif /* _FJQ_MAIN_H */
