// SPDX-License-Identifier: GPL-2.0
/* Slow items that lie together, in a loop, a reduce and a scan; and pipelines of short items. */

#include <linux/delay.h>

#include "bench.h"

/* The items from @first to @end take @us each, and the rest next to nothing. */
struct clump {
	u64 items;
	u64 first;
	u64 end;
	unsigned int us;
	u64 grain;			/* of the loop */
	bool slow_emit;			/* in a scan, only the emit is slow */
};

static const struct clump clumps[] = {
	{ 10, 2, 4, 16000, 1 },
	{ 1000, 400, 416, 2000, 1 },
	{ 100000, 70000, 74000, 10, 0 },
	{ BIT_ULL(32) + 200000, BIT_ULL(32), BIT_ULL(32) + 200000, 1, 0 },
};

static int clump_body(struct fjq_worker *w, u64 start, u64 end, void *arg)
{
	const struct clump *c = arg;

	start = max(start, c->first);
	end = min(end, c->end);
	return start < end ? burn_us((end - start) * c->us) : 0;
}

static int clump_emit(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg)
{
	*(u64 *)acc += end - start;
	return clump_body(w, start, end, arg);
}

static int clump_fold(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg)
{
	if (!((struct clump *)arg)->slow_emit)
		return clump_emit(w, start, end, acc, arg);
	*(u64 *)acc += end - start;
	return 0;
}

static void clump_combine(void *acc, const void *next, void *arg)
{
	*(u64 *)acc += *(const u64 *)next;
}

static long clump_loop(struct fjq_worker *w, void *arg)
{
	const struct clump *c = arg;

	return fjq_for(fjq_pool_of(w), 0, c->items, c->grain, clump_body, arg);
}

static long clump_sum(struct fjq_worker *w, struct clump *c, bool scan)
{
	struct fjq_fold fold = {
		.end = c->items,
		.size = sizeof(u64),
		.fold = clump_fold,
		.combine = clump_combine,
		.arg = c,
	};
	u64 total;

	return fjq_scan(fjq_pool_of(w), &fold, scan ? clump_emit : NULL, &total) ?:
	       total != c->items;
}

static long clump_reduce(struct fjq_worker *w, void *c)
{
	return clump_sum(w, c, false);
}

static long clump_scan(struct fjq_worker *w, void *c)
{
	return clump_sum(w, c, true);
}

void bench_clump(struct seq_file *m, long which)
{
	struct clump c = clumps[which];

	time_in_pools(m, "loop", clump_loop, &c, 0, 1);
	time_in_pools(m, "reduce", clump_reduce, &c, 0, 1);
	time_in_pools(m, "scan", clump_scan, &c, 0, 1);
	c.slow_emit = true;
	time_in_pools(m, "emit", clump_scan, &c, 0, 1);
}

static int some_block_body(struct fjq_worker *w, u64 start, u64 end, void *count)
{
	if (start - 50000 < (long)count) {
		fjq_block_begin(w);
		usleep_range(2000, 2010);
		fjq_block_end(w);
	}
	return 0;
}

/* 200 items that block for 2 ms, amid 100,000 that take no time, and without those. */
void bench_amid(struct seq_file *m, long unused)
{
	for (int amid = -1; amid < 2; amid++) {
		struct stopwatch watch = stopwatch_start();

		WARN_ON(fjq_for(pools[ALL], amid > 0 ? 0 : 50000, amid > 0 ? 100000 : 50200, 1,
				some_block_body, (void *)200));
		/* The first run makes the spares. */
		if (amid >= 0)
			report_time(m, amid ? "amid" : "alone", watch, 1);
	}
}

struct stream {
	long left;
	long us;
};

static int stream_source(struct fjq_worker *w, void *item, void *arg)
{
	*(long *)item = ((struct stream *)arg)->us;
	return ((struct stream *)arg)->left-- ? 0 : FJQ_PIPELINE_END;
}

static int stream_work(struct fjq_worker *w, void *item, unsigned int slot, void *arg)
{
	return burn_us(*(long *)item);
}

static int stream_sink(struct fjq_worker *w, void *item, void *arg)
{
	return 0;
}

void bench_stream(struct seq_file *m, long us)
{
	long count = us ? 100000 / us : 500000;
	struct stream s = { count, us };
	struct fjq_pipeline pipeline = {
		.source = stream_source,
		.work = stream_work,
		.sink = stream_sink,
		.item_size = sizeof(long),
		.arg = &s,
	};
	struct stopwatch watch = stopwatch_start();

	for (long i = 0; i < count; i++)
		burn_us(us);
	report_time(m, "serial", watch, count);
	watch = stopwatch_start();
	WARN_ON(fjq_pipeline_run(pools[ALL], &pipeline));
	report_time(m, "fjq", watch, count);
}
