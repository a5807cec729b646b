// SPDX-License-Identifier: GPL-2.0
/* The examples of Documentation/guide.rst, which quotes the parts between the marks. */

#include <linux/delay.h>
#include <linux/fjq.h>
#include <linux/module.h>
#include <linux/slab.h>

#define COUNT	100000

/* [loop] */
static int fill(struct fjq_worker *w, u64 start, u64 end, void *arg)
{
	u32 *array = arg;

	for (u32 i = start; i < end; i++)
		array[i] = i * 7919 % COUNT;
	return 0;
}

static int fill_all(u32 *array)
{
	return fjq_for(NULL, 0, COUNT, 0, fill, array);
}

/* [reduce] */
static int add_items(struct fjq_worker *w, u64 start, u64 end, void *acc, void *array)
{
	for (u64 i = start; i < end; i++)
		*(u64 *)acc += ((u32 *)array)[i];
	return 0;
}

static void add_sums(void *acc, const void *next, void *array)
{
	*(u64 *)acc += *(const u64 *)next;
}

static int sum_all(u32 *array, u64 *sum)
{
	struct fjq_fold fold = {
		.end = COUNT,
		.size = sizeof(*sum),
		.fold = add_items,
		.combine = add_sums,
		.arg = array,
	};

	return fjq_reduce(NULL, &fold, sum);
}

/* [sort] */
static int compare(const void *a, const void *b, const void *priv)
{
	return (*(u32 *)a > *(u32 *)b) - (*(u32 *)a < *(u32 *)b);
}

static int sort_all(u32 *array)
{
	return fjq_sort(NULL, array, COUNT, sizeof(*array), compare, NULL, NULL);
}

/* [job] */
static struct fjq_task nap_task;
static struct fjq_job nap_job;

static int nap(struct fjq_worker *w, struct fjq_task *task)
{
	fjq_block_begin(w);
	msleep(50);
	fjq_block_end(w);
	return 0;
}

static void nap_done(struct fjq_job *job, int status)
{
	pr_info("fjq_tour: the nap ended with %d\n", status);
}

static int nap_start(struct fjq_pool *pool)
{
	fjq_task_init(&nap_task, nap);
	fjq_job_init(&nap_job, &nap_task, nap_done);
	return fjq_submit(pool, &nap_job);
}

/* [end] */

static int __init tour_init(void)
{
	u32 *array = kvmalloc(array_size(COUNT, sizeof(*array)), GFP_KERNEL);
	u64 sum;
	int err;

	if (!array)
		return -ENOMEM;
	err = fill_all(array) ?: sum_all(array, &sum) ?: sort_all(array);
	if (!err)
		pr_info("fjq_tour: sum %llu, median %u\n", sum, array[COUNT / 2]);
	kvfree(array);
	return err ?: nap_start(NULL);
}

/* The job's code is in this module, so it must be over before the module goes. */
static void __exit tour_exit(void)
{
	fjq_pool_flush(NULL);
}

module_init(tour_init);
module_exit(tour_exit);

MODULE_DESCRIPTION("A tour of fjq's loops, algorithms and jobs");
MODULE_LICENSE("GPL");
