/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_FIND_H
#define _FJQ_FIND_H

#include "../base/pool.h"

bool fjq_run_next_job(struct fjq_thread *t, bool only_awaited);
bool fjq_run_next_task(struct fjq_thread *t);

#endif /* _FJQ_FIND_H */
