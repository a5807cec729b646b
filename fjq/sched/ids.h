/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sets of threads or seats, by id.  A set is a bitmap with FJQ_SHARD ids in each cache line, so
 * that no line is written by more CPUs than that.  Readers take no lock: they check what they
 * find, and their barriers decide which changes they must see.
 */
#ifndef _FJQ_IDS_H
#define _FJQ_IDS_H

#include <linux/bitops.h>
#include <linux/cache.h>
#include <linux/minmax.h>

#define FJQ_SHARD	32

struct fjq_ids {
	unsigned long bits;
} ____cacheline_aligned_in_smp;

static inline bool fjq_id_test(const struct fjq_ids *ids, unsigned int id)
{
	return READ_ONCE(ids[id / FJQ_SHARD].bits) & BIT(id % FJQ_SHARD);
}

/* These two return true, and are a full barrier, if they changed the set. */
static inline bool fjq_id_add(struct fjq_ids *ids, unsigned int id)
{
	return !fjq_id_test(ids, id) &&
	       !test_and_set_bit(id % FJQ_SHARD, &ids[id / FJQ_SHARD].bits);
}

static inline bool fjq_id_remove(struct fjq_ids *ids, unsigned int id)
{
	return fjq_id_test(ids, id) && test_and_clear_bit(id % FJQ_SHARD, &ids[id / FJQ_SHARD].bits);
}

/* The first member from @from on and below @nr, or else @nr. */
static inline unsigned int fjq_next_id(const struct fjq_ids *ids, unsigned int nr,
				       unsigned int from)
{
	for (; from < nr; from += FJQ_SHARD - from % FJQ_SHARD) {
		unsigned long bits = READ_ONCE(ids[from / FJQ_SHARD].bits) >> from % FJQ_SHARD;

		if (bits)
			return min_t(unsigned int, from + __ffs(bits), nr);
	}
	return nr;
}

/* Positions run from @first up to @nr + @first, and @nr + n stands for id n. */
static inline unsigned int fjq_next_position(const struct fjq_ids *ids, unsigned int nr,
					     unsigned int first, unsigned int from)
{
	if (from < nr)
		from = fjq_next_id(ids, nr, from);
	return from < nr ? from : nr + fjq_next_id(ids, first, from - nr);
}

/* Like for_each_set_bit_wrap().  Neither @nr nor @first may change meanwhile. */
#define fjq_for_each_id(id, ids, nr, first)				\
	for (unsigned int __at = (first);				\
	     __at = fjq_next_position(ids, nr, first, __at),		\
	     (id) = __at < (nr) ? __at : __at - (nr), __at < (nr) + (first); __at++)

#endif /* _FJQ_IDS_H */
