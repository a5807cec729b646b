// SPDX-License-Identifier: GPL-2.0
/* Flat loops, even and skewed: serial, padata-style on each workqueue, and fjq_for(). */

#include <linux/delay.h>
#include <linux/slab.h>
#include <linux/sort.h>

#include "bench.h"

#define MAX_REPEATS	101
/* Between loops, long enough for every helper to have gone to sleep. */
#define GAP_US		300
/* What padata_do_multithreaded() aims at. */
#define CHUNKS_PER_THREAD	4

/* The last sixteenth of the items are @heavy, and the rest @light. */
struct load {
	u64 items;
	u64 light;
	u64 heavy;
};

static int load_body(struct fjq_worker *w, u64 start, u64 end, void *arg)
{
	const struct load *load = arg;
	u64 first_heavy = load->items - load->items / 16, x = 0;

	for (u64 i = start; i < end; i++)
		x = burn(x, i < first_heavy ? load->light : load->heavy);
	OPTIMIZER_HIDE_VAR(x);
	return x == 2 ? -EDOM : 0;
}

struct chunked {
	struct load *load;
	spinlock_t lock;	/* @next and @running */
	u64 next;
	u64 chunk;
	unsigned int running;
	struct completion done;
};

struct helper {
	struct work_struct work;
	struct chunked *loop;
};

static void helper_fn(struct work_struct *work)
{
	struct chunked *loop = container_of(work, struct helper, work)->loop;
	bool last;

	spin_lock(&loop->lock);
	while (loop->next < loop->load->items) {
		u64 start = loop->next, end = min(start + loop->chunk, loop->load->items);

		loop->next = end;
		spin_unlock(&loop->lock);
		load_body(NULL, start, end, loop->load);
		spin_lock(&loop->lock);
	}
	last = !--loop->running;
	spin_unlock(&loop->lock);
	if (last)
		complete(&loop->done);
}

static void run_chunked(struct load *load, int queue, struct helper *helpers)
{
	unsigned int threads = num_online_cpus();
	struct chunked loop = { .load = load, .running = threads };
	int self = raw_smp_processor_id(), cpu;

	loop.chunk = DIV_ROUND_UP(load->items, threads * CHUNKS_PER_THREAD);
	spin_lock_init(&loop.lock);
	init_completion(&loop.done);
	for_each_online_cpu(cpu) {
		helpers[cpu].loop = &loop;
		INIT_WORK(&helpers[cpu].work, helper_fn);
		if (cpu != self)
			queue_work_on(queue == PERCPU ? cpu : WORK_CPU_UNBOUND, queues[queue],
				      &helpers[cpu].work);
	}
	helper_fn(&helpers[self].work);
	wait_for_completion(&loop.done);
}

enum { SERIAL = NR_QUEUES, FJQ, NR_CONTENDERS };

static void run_loop(struct load *load, int who, struct helper *helpers)
{
	if (who == SERIAL)
		load_body(NULL, 0, load->items, load);
	else if (who == FJQ)
		WARN_ON(fjq_for(pools[ALL], 0, load->items, 0, load_body, load));
	else
		run_chunked(load, who, helpers);
}

static void time_loops(struct seq_file *m, struct load *load, long us)
{
	struct helper *helpers = kcalloc(nr_cpu_ids, sizeof(*helpers), GFP_KERNEL);
	int repeats = clamp(50000 / us, 1L, (long)MAX_REPEATS);
	static u64 times[MAX_REPEATS];

	for (int who = 0; helpers && who < NR_CONTENDERS; who++) {
		const char *name = who == SERIAL ? "serial" : who == FJQ ? "fjq" : queue_names[who];
		struct stopwatch watch = stopwatch_start();
		u64 gaps = 0, middle = 0;

		for (int i = 0; i < repeats; i++) {
			u64 start = ktime_get_ns(), end;

			run_loop(load, who, helpers);
			end = ktime_get_ns();
			udelay(GAP_US);
			times[i] = end - start;
			gaps += ktime_get_ns() - end;
		}
		report(m, name, "cpu", max_t(s64, stopwatch_cpu_ns(watch) - gaps, 0), repeats);
		sort(times, repeats, sizeof(*times), cmp_u64, NULL);
		/* The mean of the middle half, as UML's clock moves in steps of 256 ns. */
		for (int i = repeats / 4; i < repeats - repeats / 4; i++)
			middle += times[i];
		report(m, name, "ns", middle, repeats - repeats / 4 * 2);
		cond_resched();
	}
	kfree(helpers);
}

/* An item is 16 rounds in the shortest loop, and a microsecond from 1 ms up. */
static struct load even_load(long us)
{
	u64 items = max(us, us < 10 ? 64L : us < 100 ? 256L : 1000L);

	return (struct load) { items, us * 1000 / items, us * 1000 / items };
}

void bench_even(struct seq_file *m, long us)
{
	struct load load = even_load(us);

	time_loops(m, &load, us);
}

/* Seven eighths of the work are in the heavy items. */
void bench_skewed(struct seq_file *m, long us)
{
	struct load load = even_load(us);

	load.heavy *= 14;
	load.light = load.light * 2 / 15;
	time_loops(m, &load, us);
}

static long loop_root(struct fjq_worker *w, void *load)
{
	return fjq_for(fjq_pool_of(w), 0, ((struct load *)load)->items, 0, load_body, load);
}

void bench_loop(struct seq_file *m, long unused)
{
	struct load load = even_load(200000);

	time_in_pools(m, "fjq", loop_root, &load, 0, 1);
}
