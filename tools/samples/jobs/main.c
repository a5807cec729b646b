// SPDX-License-Identifier: GPL-2.0
/*
 * Loading this module runs one job.  Try each of these, with "rmmod fjq_jobs" in between:
 *
 *	insmod fjq_jobs.ko job=compress <file >file.lz4
 *	insmod fjq_jobs.ko job=walk count=10000 fetch_us=1000
 *	insmod fjq_jobs.ko job=scrub workqueue=1
 */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/file.h>
#include <linux/module.h>

#include "jobs.h"

#define MAX_NODES	SZ_1M

static char *job = "";
module_param(job, charp, 0);
MODULE_PARM_DESC(job, "compress (standard input to standard output), walk or scrub");

static bool workqueue;
module_param(workqueue, bool, 0);
MODULE_PARM_DESC(workqueue, "Run the workqueue version");

static unsigned int count = 10000;
module_param(count, uint, 0);
MODULE_PARM_DESC(count, "Nodes to walk, or pages to scrub (default: 10000)");

static unsigned short fetch_us;
module_param(fetch_us, ushort, 0);
MODULE_PARM_DESC(fetch_us, "How long each node of the walk sleeps (default: 0)");

/* In these three, @wq is NULL for the version on fjq. */
static int run_compress(struct workqueue_struct *wq)
{
	struct file *in = fget(0), *out = fget(1);
	int err = -EBADF;

	if (in && in->f_mode & FMODE_READ && out && out->f_mode & FMODE_WRITE)
		err = wq ? compress_on_wq(wq, in, out) : compress_on_fjq(in, out);
	if (in)
		fput(in);
	if (out)
		fput(out);
	return err;
}

static int run_walk(struct workqueue_struct *wq)
{
	struct tree_node *root;
	int err;

	if (!count || count > MAX_NODES) {
		pr_err("a tree has from 1 to %u nodes\n", MAX_NODES);
		return -ERANGE;
	}
	root = tree_create(count, fetch_us);
	if (!root)
		return -ENOMEM;
	err = wq ? walk_on_wq(wq, root) : walk_on_fjq(root);
	if (!err)
		pr_info("the hashes of %u nodes add up to %08x\n", count, tree_collect(root, count));
	kvfree(root);
	return err;
}

static int run_scrub(struct workqueue_struct *wq)
{
	struct page_set *set;
	int err;

	if (count > si_mem_available() / 2) {
		pr_err("%u pages are more than half of the available memory\n", count);
		return -ENOMEM;
	}
	set = pages_create(count, NUMA_NO_NODE);
	if (!set)
		return -ENOMEM;
	pages_soil(set);
	err = wq ? scrub_on_wq(wq, set) : scrub_on_fjq(set);
	if (!err)
		pr_info("%zu pages are clear, %ld of them by their own node\n",
			pages_count_clear(set), atomic_long_read(&set->nr_local));
	pages_destroy(set);
	return err;
}

static int __init jobs_init(void)
{
	struct workqueue_struct *wq = NULL;
	int err = -EINVAL;

	if (workqueue) {
		wq = alloc_workqueue("fjq_jobs", WQ_UNBOUND, WQ_MAX_ACTIVE);
		if (!wq)
			return -ENOMEM;
	}
	if (!strcmp(job, "compress"))
		err = run_compress(wq);
	else if (!strcmp(job, "walk"))
		err = run_walk(wq);
	else if (!strcmp(job, "scrub"))
		err = run_scrub(wq);
	else
		pr_err("job must be compress, walk or scrub\n");
	if (wq)
		destroy_workqueue(wq);
	return err;
}

static void __exit jobs_exit(void)
{
}

module_init(jobs_init);
module_exit(jobs_exit);

MODULE_DESCRIPTION("Three sample jobs, on fjq and on workqueues");
MODULE_LICENSE("GPL");
