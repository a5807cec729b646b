/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_INVOKE_H
#define _FJQ_INVOKE_H

#include "pool.h"

int fjq_run_here(struct fjq_pool *pool, struct fjq_worker *w, struct fjq_task *task);

#endif /* _FJQ_INVOKE_H */
