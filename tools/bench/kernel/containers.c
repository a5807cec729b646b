// SPDX-License-Identifier: GPL-2.0
/* Loops over containers, pipelines whose steps are uneven, and a sort with slow comparisons. */

#include <linux/prandom.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "bench.h"

#define THINGS		4096
#define THING_US	3
/* Where the xarray's entries cluster, in a range of 2^32. */
#define FIRST_INDEX	0x87654321UL

struct walk {
	void *container;
	fjq_next_fn next;
};

static void *next_in_list(void *head, void *prev, unsigned long *index)
{
	struct list_head *node = prev ?: head;

	return list_is_last(node, head) ? NULL : node->next;
}

static void *next_in_xarray(void *xa, void *prev, unsigned long *index)
{
	if (prev)
		return xa_find_after(xa, index, ULONG_MAX, XA_PRESENT);
	return xa_find(xa, index, ULONG_MAX, XA_PRESENT);
}

static void *next_in_scatterlist(void *first, void *prev, unsigned long *index)
{
	return prev ? sg_next(prev) : first;
}

static int thing_body(struct fjq_worker *w, void *thing, unsigned long index, void *arg)
{
	return burn_us(THING_US);
}

static long walk_each(struct fjq_worker *w, void *arg)
{
	struct walk *walk = arg;

	return fjq_each(fjq_pool_of(w), walk->container, walk->next, thing_body, NULL);
}

static void time_walk(struct seq_file *m, void *container, fjq_next_fn next)
{
	struct stopwatch watch = stopwatch_start();
	unsigned long index = 0, count = 0;
	void *thing = NULL;

	for (; (thing = next(container, thing, &index)); count++)
		thing_body(NULL, thing, index, NULL);
	report_time(m, "serial", watch, 1);
	WARN_ON(count != THINGS);
	time_in_pools(m, "fjq", walk_each, &(struct walk) { container, next }, 0, 1);
}

void bench_list(struct seq_file *m, long unused)
{
	struct list_head *nodes = kvcalloc(THINGS, sizeof(*nodes), GFP_KERNEL);
	LIST_HEAD(list);

	if (!nodes)
		return;
	for (int i = 0; i < THINGS; i++)
		list_add(&nodes[i], &list);
	time_walk(m, &list, next_in_list);
	kvfree(nodes);
}

void bench_xarray(struct seq_file *m, long unused)
{
	struct xarray xa;
	int err = 0;

	xa_init(&xa);
	for (int i = 0; i < THINGS && !err; i++)
		err = xa_insert(&xa, FIRST_INDEX + i, xa_mk_value(i), GFP_KERNEL);
	if (!err)
		time_walk(m, &xa, next_in_xarray);
	xa_destroy(&xa);
}

/* A body for a range of indices has to seek to its start. */
static int seeking_body(struct fjq_worker *w, u64 start, u64 end, void *first)
{
	struct scatterlist *sg = first;

	for (u64 i = 0; i < end; i++, sg = sg_next(sg)) {
		barrier_data(sg);
		if (i >= start)
			burn_us(THING_US);
	}
	return 0;
}

static long walk_seeking(struct fjq_worker *w, void *first)
{
	return fjq_for(fjq_pool_of(w), 0, THINGS, 0, seeking_body, first);
}

void bench_scatterlist(struct seq_file *m, long unused)
{
	struct scatterlist *table = kvcalloc(THINGS, sizeof(*table), GFP_KERNEL);

	if (!table)
		return;
	sg_init_table(table, THINGS);
	time_walk(m, table, next_in_scatterlist);
	time_in_pools(m, "seeking", walk_seeking, table, 0, 1);
	kvfree(table);
}

#define SPIKE_EVERY	5000
#define SPIKE_US	2000

struct uneven_stream {
	long left;
	unsigned int source_us;
	unsigned int spike_us;
};

static int uneven_source(struct fjq_worker *w, void *item, void *arg)
{
	struct uneven_stream *s = arg;

	if (s->source_us)
		burn_us(s->source_us);
	*(unsigned int *)item = s->left % SPIKE_EVERY ? 0 : s->spike_us;
	return s->left-- ? 0 : FJQ_PIPELINE_END;
}

static int uneven_work(struct fjq_worker *w, void *item, unsigned int slot, void *arg)
{
	return *(unsigned int *)item ? burn_us(*(unsigned int *)item) : 0;
}

static int uneven_sink(struct fjq_worker *w, void *item, void *arg)
{
	return 0;
}

/* On one thread, and then on as many as it likes. */
static void time_stream(struct seq_file *m, struct uneven_stream stream, unsigned int window)
{
	for (int alone = 1; alone >= 0; alone--) {
		struct uneven_stream s = stream;
		struct fjq_pipeline pipeline = {
			.source = uneven_source,
			.work = uneven_work,
			.sink = uneven_sink,
			.item_size = sizeof(unsigned int),
			.window = window,
			.max_threads = alone,
			.arg = &s,
		};
		struct stopwatch watch = stopwatch_start();

		WARN_ON(fjq_pipeline_run(pools[ALL], &pipeline));
		report_time(m, alone ? "alone" : "fjq", watch, stream.left);
	}
}

void bench_spikes(struct seq_file *m, long unused)
{
	time_stream(m, (struct uneven_stream) { .left = 60 * SPIKE_EVERY, .spike_us = SPIKE_US },
		    3 * SPIKE_EVERY);
}

void bench_slow_source(struct seq_file *m, long us)
{
	time_stream(m, (struct uneven_stream) { .left = 100000 / us, .source_us = us }, 0);
}

/* One fewer than a sort of quick elements would share. */
#define SLOW_ELEMENTS	2047

static int cmp_slowly(const void *a, const void *b, const void *priv)
{
	burn_us(5);
	return cmp_u64(a, b);
}

static long sort_slowly(struct fjq_worker *w, void *array)
{
	struct rnd_state rnd;

	prandom_seed_state(&rnd, 1);
	prandom_bytes_state(&rnd, array, SLOW_ELEMENTS * sizeof(u64));
	return fjq_sort(fjq_pool_of(w), array, SLOW_ELEMENTS, sizeof(u64), cmp_slowly, NULL, NULL);
}

void bench_slow_sort(struct seq_file *m, long unused)
{
	u64 *array = kvcalloc(SLOW_ELEMENTS, sizeof(*array), GFP_KERNEL);

	if (array)
		time_in_pools(m, "fjq", sort_slowly, array, 0, 1);
	kvfree(array);
}
