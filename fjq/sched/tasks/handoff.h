/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_HANDOFF_H
#define _FJQ_HANDOFF_H

#include "../base/pool.h"

int fjq_hand_off(struct fjq_thread *t, struct fjq_task *task);
int fjq_hand_off_root(struct fjq_thread *t, struct fjq_task *task);

#endif /* _FJQ_HANDOFF_H */
