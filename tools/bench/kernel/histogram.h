/* SPDX-License-Identifier: GPL-2.0 */
/* Percentiles of any number of times, to within one per cent. */
#ifndef _BENCH_HISTOGRAM_H
#define _BENCH_HISTOGRAM_H

#include <linux/types.h>

/* Times share a bucket if they agree in this many bits after their highest set one. */
#define HISTOGRAM_BITS		6
#define HISTOGRAM_BUCKETS	((64 - HISTOGRAM_BITS + 1) << HISTOGRAM_BITS)

/* All zeros is an empty one. */
struct histogram {
	u64 count;
	u32 buckets[HISTOGRAM_BUCKETS];
};

void histogram_add(struct histogram *h, u64 ns);
void histogram_merge(struct histogram *to, const struct histogram *from);
u64 histogram_percentile(const struct histogram *h, unsigned int percent);

#endif /* _BENCH_HISTOGRAM_H */
