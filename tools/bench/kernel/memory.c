// SPDX-License-Identifier: GPL-2.0
/* The memory of workers, of queues and of a very long backlog. */

#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "bench.h"

#define MANY_WORKERS	512
#define MANY_QUEUES	500
#define MILLION		1000000

/* Pages on the CPUs' own lists count as free, or the first megabytes taken would not show. */
static s64 free_bytes(void)
{
	s64 pages = 0;
	int node, cpu;

	for_each_online_node(node) {
		for (int i = 0; i < MAX_NR_ZONES; i++) {
			struct zone *zone = &NODE_DATA(node)->node_zones[i];

			if (!populated_zone(zone))
				continue;
			pages += zone_page_state_snapshot(zone, NR_FREE_PAGES);
			for_each_online_cpu(cpu)
				pages += READ_ONCE(per_cpu_ptr(zone->per_cpu_pageset, cpu)->count);
		}
	}
	return pages * PAGE_SIZE;
}

static u64 used_since(s64 was_free)
{
	s64 used = was_free - free_bytes();

	return max(used, 0LL);
}

/* This includes each worker's task_struct, and its share of the callers' slots. */
void bench_memory(struct seq_file *m, long unused)
{
	struct fjq_pool_attrs attrs = { .nr_workers = MANY_WORKERS };
	s64 before = free_bytes();
	struct fjq_pool *pool = fjq_pool_create("many", &attrs);

	if (!WARN_ON(IS_ERR(pool)))
		report(m, "fjq", "KiB", used_since(before - MANY_WORKERS * THREAD_SIZE),
		       MANY_WORKERS * 1024);
	fjq_pool_destroy(pool);
	/* Threads are freed after a grace period. */
	msleep(200);
}

/*
 * Nothing is freed until all are made, so that no contender reuses another's memory.  The first
 * batch is not reported: it fills the holes that the slab and per-CPU allocators had before.
 */
void bench_queue_memory(struct seq_file *m, long unused)
{
	static const int kinds[] = { PERCPU, PERCPU, UNBOUND };
	static struct workqueue_struct *peers[ARRAY_SIZE(kinds)][MANY_QUEUES];
	static struct fjq_queue *made[MANY_QUEUES];
	s64 before;

	for (int batch = 0; batch < ARRAY_SIZE(kinds); batch++) {
		unsigned int flags = kinds[batch] == PERCPU ? WQ_PERCPU : WQ_UNBOUND;

		before = free_bytes();
		for (int i = 0; i < MANY_QUEUES; i++) {
			peers[batch][i] = alloc_workqueue("many", flags, 0);
			WARN_ON_ONCE(!peers[batch][i]);
		}
		if (batch)
			report(m, queue_names[kinds[batch]], "bytes", used_since(before), MANY_QUEUES);
	}
	before = free_bytes();
	for (int i = 0; i < MANY_QUEUES; i++) {
		char name[16];

		snprintf(name, sizeof(name), "many%d", i);
		made[i] = fjq_queue_create(name, pools[ALL], 0, 0);
	}
	report(m, "fjq", "bytes", used_since(before), MANY_QUEUES);

	for (int i = 0; i < MANY_QUEUES; i++) {
		if (!WARN_ON_ONCE(IS_ERR(made[i])))
			fjq_queue_destroy(made[i]);
		for (int batch = 0; batch < ARRAY_SIZE(kinds); batch++) {
			if (peers[batch][i])
				destroy_workqueue(peers[batch][i]);
		}
	}
}

static DECLARE_COMPLETION(gate_reached);
static DECLARE_COMPLETION(gate_opened);
static unsigned long items_run;		/* by the pool's only thread */

static void gate_work(struct fjq_worker *w, struct fjq_work *work)
{
	complete(&gate_reached);
	wait_for_completion(&gate_opened);
}

static void count_work(struct fjq_worker *w, struct fjq_work *work)
{
	items_run++;
}

/* The pool's only thread is held in the first item until all the others are queued. */
static void time_items(struct seq_file *m, const char *who, struct fjq_queue *queue,
		       struct fjq_work *items, unsigned long count)
{
	s64 before;
	u64 start;

	items_run = 0;
	for (unsigned long i = 0; i <= count; i++)
		fjq_init_work(&items[i], i ? count_work : gate_work);
	fjq_queue_work(queue, &items[0]);
	wait_for_completion(&gate_reached);

	before = free_bytes();
	start = ktime_get_ns();
	for (unsigned long i = 1; i <= count; i++) {
		fjq_queue_work(queue, &items[i]);
		cond_resched();
	}
	report(m, who, "bytes", used_since(before), count);
	complete(&gate_opened);
	fjq_queue_flush(queue);
	report(m, who, "ns", ktime_get_ns() - start, count);
	WARN_ON(items_run != count);
}

void bench_million(struct seq_file *m, long unused)
{
	struct fjq_pool_attrs attrs = { .nr_workers = 1, .max_spares = FJQ_NO_SPARES };
	struct fjq_work *items = vzalloc(array_size(MILLION + 1, sizeof(*items)));
	struct fjq_pool *pool = fresh_pool(&attrs);
	struct fjq_queue *queue = fjq_queue_create("million", pool, 0, 0);

	if (!WARN_ON(IS_ERR(queue))) {
		if (!WARN_ON(!items)) {
			time_items(m, "tenth", queue, items, MILLION / 10);
			time_items(m, "whole", queue, items, MILLION);
		}
		fjq_queue_destroy(queue);
	}
	fjq_pool_destroy(pool);
	vfree(items);
}
