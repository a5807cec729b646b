/* SPDX-License-Identifier: GPL-2.0 */
/* A flow is a pipeline of numbered items that checks every rule as it goes. */
#ifndef _FJQ_FLOW_H
#define _FJQ_FLOW_H

#include "fixture.h"

#define FLOW_SLOTS	4

enum kind { SOURCE, WORK, SINK, NR_STEPS };

struct flow {
	struct fjq_pipeline pipeline;
	struct kunit *test;
	int count;
	bool hasty;			/* its steps take next to no time */
	/* Optional.  Each step calls it for item @n, and fails if it does. */
	int (*hook)(struct fjq_worker *w, struct flow *f, enum kind step, int n);
	enum kind failing_step;		/* these five are for the hook */
	int failing_item;
	struct probe *probe;
	unsigned long deadline;
	atomic_t arrived;

	atomic_t done[NR_STEPS];	/* the last step's counts its failures, too */
	atomic_t inside[NR_STEPS];
	atomic_t running;		/* in all steps */
	atomic_t slots[FLOW_SLOTS];
	int discarded;
	atomic_t faults;
};

struct parcel {
	int n;
	int square;			/* the work's result */
	bool in_use;
};

int flow_source(struct fjq_worker *w, void *item, void *arg);
int flow_work(struct fjq_worker *w, void *item, unsigned int slot, void *arg);
int flow_sink(struct fjq_worker *w, void *item, void *arg);
void flow_discard(void *item, void *arg);
int flow_run(struct fjq_pool *pool, struct flow *f);

#define FLOW(kunit, items, ...) {							\
	.pipeline.source = flow_source, .pipeline.work = flow_work,			\
	.pipeline.sink = flow_sink, .pipeline.discard = flow_discard,			\
	.pipeline.item_size = sizeof(struct parcel), .test = (kunit), .count = (items),	\
	__VA_ARGS__									\
}

static inline enum kind flow_last_step(const struct flow *f)
{
	return f->pipeline.sink ? SINK : WORK;
}

/* The items that have had their last step. */
static inline int flow_finished(const struct flow *f)
{
	return atomic_read(&f->done[flow_last_step(f)]);
}

#endif /* _FJQ_FLOW_H */
