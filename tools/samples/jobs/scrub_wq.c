// SPDX-License-Identifier: GPL-2.0
/* Scrubbing on an unbound workqueue, with each batch queued on its own node. */

#include "jobs.h"

struct wq_batch {
	struct work_struct work;
	struct page_set *set;
	size_t start;
	int err;			/* read after flush_work() */
};

static void wq_batch_run(struct work_struct *work)
{
	struct wq_batch *batch = container_of(work, struct wq_batch, work);
	size_t end = min(batch->start + PAGES_BATCH, batch->set->count);

	batch->err = pages_scrub(batch->set, batch->start, end);
}

int scrub_on_wq(struct workqueue_struct *wq, struct page_set *set)
{
	size_t count = DIV_ROUND_UP(set->count, PAGES_BATCH);
	struct wq_batch *batches = kvcalloc(count, sizeof(*batches), GFP_KERNEL);
	int err = 0;

	if (!batches)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		INIT_WORK(&batches[i].work, wq_batch_run);
		batches[i].set = set;
		batches[i].start = i * PAGES_BATCH;
		queue_work_node(page_to_nid(set->pages[i * PAGES_BATCH]), wq, &batches[i].work);
	}
	/* Last first: by the time that one is done most are, so the caller seldom sleeps. */
	while (count--) {
		flush_work(&batches[count].work);
		err = batches[count].err ?: err;
	}
	kvfree(batches);
	return err;
}
