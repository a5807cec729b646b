// SPDX-License-Identifier: GPL-2.0
/* Reduce and sort. */

#include <linux/prandom.h>
#include <linux/sort.h>
#include <linux/vmalloc.h>

#include "bench.h"

#define REDUCE_ITEMS	200000
#define SORT_ITEMS	4000000

static int reduce_fold(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg)
{
	for (u64 i = start; i < end; i++)
		*(u64 *)acc += burn(i, 1000) & 1;
	return 0;
}

static void reduce_combine(void *acc, const void *next, void *arg)
{
	*(u64 *)acc += *(const u64 *)next;
}

static long reduce_root(struct fjq_worker *w, void *unused)
{
	struct fjq_fold fold = {
		.end = REDUCE_ITEMS,
		.size = sizeof(u64),
		.fold = reduce_fold,
		.combine = reduce_combine,
	};
	u64 total;

	return fjq_reduce(fjq_pool_of(w), &fold, &total) ?: (long)total;
}

void bench_reduce(struct seq_file *m, long unused)
{
	time_in_pools(m, "fjq", reduce_root, NULL, REDUCE_ITEMS / 2, 1);
}

static int cmp_items(const void *a, const void *b, const void *priv)
{
	return (*(u64 *)a > *(u64 *)b) - (*(u64 *)a < *(u64 *)b);
}

static long sort_root(struct fjq_worker *w, void *array)
{
	return fjq_sort(fjq_pool_of(w), array, SORT_ITEMS, sizeof(u64), cmp_items, NULL, NULL);
}

#define WIDE_ITEMS	50000
#define WIDE_SIZE	1028

static int cmp_wide(const void *a, const void *b, const void *priv)
{
	return (*(u32 *)a > *(u32 *)b) - (*(u32 *)a < *(u32 *)b);
}

void bench_wide_sort(struct seq_file *m, long unused)
{
	void *array = vmalloc_array(WIDE_ITEMS, WIDE_SIZE);

	for (int is_fjq = 0; array && is_fjq < 2; is_fjq++) {
		struct stopwatch watch;
		struct rnd_state rnd;

		prandom_seed_state(&rnd, 1);
		prandom_bytes_state(&rnd, array, WIDE_ITEMS * WIDE_SIZE);
		watch = stopwatch_start();
		if (is_fjq)
			WARN_ON(fjq_sort(pools[ALL], array, WIDE_ITEMS, WIDE_SIZE, cmp_wide, NULL, NULL));
		else
			sort_r(array, WIDE_ITEMS, WIDE_SIZE, cmp_wide, NULL, NULL);
		report_time(m, is_fjq ? "fjq" : "kernel", watch, 1);
	}
	vfree(array);
}

void bench_sort(struct seq_file *m, long unused)
{
	static const char * const names[] = { [ONE] = "fjq-1", [TWO] = "fjq-2", "kernel" };
	u64 *array = vmalloc_array(SORT_ITEMS, sizeof(*array));

	for (int who = 0; array && who < ARRAY_SIZE(names); who++) {
		struct stopwatch watch;
		struct rnd_state rnd;

		prandom_seed_state(&rnd, 1);
		prandom_bytes_state(&rnd, array, SORT_ITEMS * sizeof(*array));
		watch = stopwatch_start();
		if (who <= TWO)
			WARN_ON(run_as_job(pools[who], sort_root, array));
		else
			sort_r(array, SORT_ITEMS, sizeof(*array), cmp_items, NULL, NULL);
		report_time(m, names[who], watch, 1);
		for (int i = 1; i < SORT_ITEMS; i++)
			WARN_ON_ONCE(array[i - 1] > array[i]);
	}
	vfree(array);
}
