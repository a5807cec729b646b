// SPDX-License-Identifier: GPL-2.0
/* A set of pages on several NUMA nodes, and how a run of them is scrubbed. */

#include <linux/nodemask.h>
#include <linux/topology.h>

#include "jobs.h"

/* The pages come from @node, or with NUMA_NO_NODE from each node in turn.  May return NULL. */
struct page_set *pages_create(size_t count, int node)
{
	gfp_t gfp = GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN;
	struct page_set *set;
	int from = node;

	set = kvzalloc(struct_size(set, pages, count), GFP_KERNEL | __GFP_NOWARN);
	for (; set && set->count < count; set->count++) {
		if (node == NUMA_NO_NODE && set->count % PAGES_BATCH == 0)
			from = next_node_in(from, node_states[N_MEMORY]);
		set->pages[set->count] = alloc_pages_node(from, gfp, 0);
		if (!set->pages[set->count]) {
			pages_destroy(set);
			return NULL;
		}
		cond_resched();
	}
	return set;
}

/* Makes the set ready for a scrub. */
void pages_soil(struct page_set *set)
{
	for (size_t i = 0; i < set->count; i++) {
		memset(page_address(set->pages[i]), 0xa5, PAGE_SIZE);
		cond_resched();
	}
	atomic_long_set(&set->nr_local, 0);
}

static bool pages_is_clear(struct page *page)
{
	return !memchr_inv(page_address(page), 0, PAGE_SIZE);
}

/* Returns 0, or -EIO if a page does not stay clear. */
int pages_scrub(struct page_set *set, size_t start, size_t end)
{
	long nr_local = 0;

	for (size_t i = start; i < end; i++) {
		clear_page(page_address(set->pages[i]));
		if (!pages_is_clear(set->pages[i]))
			return -EIO;
		nr_local += page_to_nid(set->pages[i]) == numa_node_id();
	}
	atomic_long_add(nr_local, &set->nr_local);
	return 0;
}

size_t pages_count_clear(const struct page_set *set)
{
	size_t count = 0;

	for (size_t i = 0; i < set->count; i++) {
		count += pages_is_clear(set->pages[i]);
		cond_resched();
	}
	return count;
}

void pages_destroy(struct page_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		__free_page(set->pages[i]);
	kvfree(set);
}
