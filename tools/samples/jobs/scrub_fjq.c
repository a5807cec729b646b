// SPDX-License-Identifier: GPL-2.0
/* Scrubbing as a loop.  A thread takes its own node's pages, and then helps other nodes. */

#include "jobs.h"

static int scrub_body(struct fjq_worker *w, u64 start, u64 end, unsigned int slot, void *arg)
{
	return pages_scrub(arg, start, end);
}

static int scrub_node_of(u64 index, void *arg)
{
	struct page_set *set = arg;

	return page_to_nid(set->pages[index]);
}

int scrub_on_fjq(struct page_set *set)
{
	struct fjq_loop loop = {
		.end = set->count,
		.min_chunk = PAGES_BATCH,
		.body = scrub_body,
		.node_of = scrub_node_of,
		.arg = set,
	};

	return fjq_loop_run(NULL, &loop);
}
