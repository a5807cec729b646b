/* SPDX-License-Identifier: GPL-2.0 */
/* One piece of work, which can be handed to any of the contenders. */
#ifndef _BENCH_REQUEST_H
#define _BENCH_REQUEST_H

#include "bench.h"

/*
 * The three peers come first.  UML seldom moves a woken thread to an idle CPU, so an unbound
 * workqueue alone would flatter fjq: BY_TURNS sends per-CPU items to each CPU in turn.
 */
enum way { BY_PERCPU, BY_UNBOUND, BY_TURNS, BY_JOB, BY_WORK, NR_WAYS };

#define NR_PEERS	BY_JOB

extern const char * const way_names[NR_WAYS];

struct request {
	union {
		struct work_struct peer;
		struct fjq_work work;
		struct {
			struct fjq_task task;
			struct fjq_job job;
		};
	};
	/* @w is NULL on a workqueue. */
	void (*run)(struct fjq_worker *w, struct request *request);
	/* Follows @run.  From then on the request may be started again. */
	void (*end)(struct request *request);
};

void request_start(struct request *request, enum way way, unsigned int *last_cpu);
void request_flush(enum way way);

#endif /* _BENCH_REQUEST_H */
