/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_IDLE_H
#define _FJQ_IDLE_H

#include "pool.h"

bool fjq_find_work(struct fjq_worker *w);
int fjq_worker_main(void *arg);

#endif /* _FJQ_IDLE_H */
