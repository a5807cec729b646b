// SPDX-License-Identifier: GPL-2.0

#include "flow.h"

static void fault_if(struct flow *f, bool broken, const char *rule)
{
	if (broken && atomic_inc_return(&f->faults) == 1)
		KUNIT_FAIL(f->test, "expected %s", rule);
}

static int flow_step(struct fjq_worker *w, struct flow *f, enum kind step, int n)
{
	int inside = atomic_inc_return(&f->inside[step]), running = atomic_inc_return(&f->running);
	int err;

	fault_if(f, step != WORK && inside > 1, "one source and one sink at a time");
	fault_if(f, f->pipeline.max_threads && running > f->pipeline.max_threads,
		 "no more than max_threads callbacks");
	/* Steps that are quicker than passing a lock are left to one thread. */
	if (!f->hasty)
		udelay(5);
	err = f->hook ? f->hook(w, f, step, n) : 0;
	atomic_dec(&f->running);
	atomic_dec(&f->inside[step]);
	if (!err || step == flow_last_step(f))
		atomic_inc(&f->done[step]);
	return err;
}

int flow_source(struct fjq_worker *w, void *item, void *arg)
{
	struct parcel *parcel = item;
	struct flow *f = arg;
	int n = atomic_read(&f->done[SOURCE]), err;

	fault_if(f, parcel->in_use, "an item that is zeroed or is finished");
	fault_if(f, f->pipeline.window && n - flow_finished(f) >= f->pipeline.window,
		 "no more items than the window");
	if (n == f->count)
		return FJQ_PIPELINE_END;
	err = flow_step(w, f, SOURCE, n);
	if (!err)
		*parcel = (struct parcel) { .n = n, .square = -1, .in_use = true };
	return err;
}

int flow_work(struct fjq_worker *w, void *item, unsigned int slot, void *arg)
{
	struct parcel *parcel = item;
	struct flow *f = arg;
	int err;

	fault_if(f, !parcel->in_use || parcel->square != -1, "work once on each item");
	fault_if(f, f->pipeline.max_threads && slot >= f->pipeline.max_threads, "a slot in range");
	if (slot < FLOW_SLOTS)
		fault_if(f, atomic_xchg(&f->slots[slot], 1), "a slot to itself");
	err = flow_step(w, f, WORK, parcel->n);
	if (slot < FLOW_SLOTS)
		atomic_set(&f->slots[slot], 0);
	if (!err)
		parcel->square = (u8)parcel->n * (u8)parcel->n;
	parcel->in_use = f->pipeline.sink;
	return err;
}

int flow_sink(struct fjq_worker *w, void *item, void *arg)
{
	struct parcel *parcel = item;
	struct flow *f = arg;

	fault_if(f, parcel->n != atomic_read(&f->done[SINK]), "the source's order");
	fault_if(f, parcel->square != (u8)parcel->n * (u8)parcel->n, "work before the sink");
	parcel->in_use = false;
	return flow_step(w, f, SINK, parcel->n);
}

void flow_discard(void *item, void *arg)
{
	struct parcel *parcel = item;
	struct flow *f = arg;

	fault_if(f, atomic_read(&f->running), "no step beside a discard");
	fault_if(f, !parcel->in_use || parcel->n != flow_finished(f) + f->discarded,
		 "discards in order, from the first item that was not finished");
	f->discarded++;
}

/* Whatever the status, each item that the source gave is finished or discarded. */
int flow_run(struct fjq_pool *pool, struct flow *f)
{
	int status;

	f->pipeline.arg = f;
	status = fjq_pipeline_run(pool, &f->pipeline);
	KUNIT_EXPECT_EQ(f->test, flow_finished(f) + f->discarded, atomic_read(&f->done[SOURCE]));
	if (!status)
		KUNIT_EXPECT_EQ(f->test, flow_finished(f), f->count);
	return status;
}
