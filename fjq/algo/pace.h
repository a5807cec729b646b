/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_PACE_H
#define _FJQ_PACE_H

#include <linux/fjq.h>

static inline void fjq_pace_init(struct fjq_runner *runner)
{
	runner->chunk = 1;
	runner->least_chunk = 1;
	runner->budget = 1;
	runner->readings = 0;
	runner->fixed_ns = 0;
}

void fjq_runner_pace(struct fjq_worker *w, struct fjq_loop_state *state, struct fjq_runner *runner);

#endif /* _FJQ_PACE_H */
