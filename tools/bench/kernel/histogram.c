// SPDX-License-Identifier: GPL-2.0

#include <linux/bitops.h>
#include <linux/math.h>
#include <linux/minmax.h>

#include "histogram.h"

void histogram_add(struct histogram *h, u64 ns)
{
	int dropped = max(fls64(ns) - HISTOGRAM_BITS - 1, 0);

	h->buckets[(dropped << HISTOGRAM_BITS) + (ns >> dropped)]++;
	h->count++;
}

static u64 middle_of(int bucket)
{
	int dropped = max((bucket >> HISTOGRAM_BITS) - 1, 0);

	return ((u64)(bucket - (dropped << HISTOGRAM_BITS)) << dropped) + BIT_ULL(dropped) / 2;
}

void histogram_merge(struct histogram *to, const struct histogram *from)
{
	for (int i = 0; i < HISTOGRAM_BUCKETS; i++)
		to->buckets[i] += from->buckets[i];
	to->count += from->count;
}

/* With a @percent of 100, the longest time. */
u64 histogram_percentile(const struct histogram *h, unsigned int percent)
{
	u64 rank = DIV_ROUND_UP(h->count * percent, 100), seen = h->buckets[0];
	int bucket = 0;

	while (seen < rank)
		seen += h->buckets[++bucket];
	return middle_of(bucket);
}
