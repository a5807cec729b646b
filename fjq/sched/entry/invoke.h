/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_INVOKE_H
#define _FJQ_INVOKE_H

#include "../base/pool.h"

void fjq_run_job_here(struct fjq_job *job);
bool fjq_working_in(const struct fjq_pool *pool);
bool fjq_callers_gone(struct fjq_pool *pool);

#endif /* _FJQ_INVOKE_H */
