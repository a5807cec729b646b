/* SPDX-License-Identifier: GPL-2.0 */
/* Looking at a bitmap or a list without its lock, while other threads change it. */
#ifndef _FJQ_IDS_H
#define _FJQ_IDS_H

#include <linux/bitmap.h>
#include <linux/list.h>

static inline bool fjq_peek_empty(const struct list_head *list)
{
	/* The list helpers' writes are plain.  Either answer will do: the caller then locks. */
	return data_race(list->next) == list;
}

static inline unsigned long fjq_next_id(const unsigned long *ids, unsigned long nr,
					unsigned long from)
{
	/*
	 * Its reads are plain, and either value of a changing bit will do.  Callers
	 * check what they find, and their barriers decide which changes they must see.
	 */
	return data_race(find_next_bit(ids, nr, from));
}

/* Positions run from @first up to @nr + @first, and @nr + n stands for bit n. */
static inline unsigned long fjq_next_position(const unsigned long *ids, unsigned long nr,
					      unsigned long first, unsigned long from)
{
	if (from < nr)
		from = fjq_next_id(ids, nr, from);
	return from < nr ? from : nr + fjq_next_id(ids, first, from - nr);
}

/* Like for_each_set_bit().  @nr must not change meanwhile. */
#define fjq_for_each_id(id, ids, nr) \
	for ((id) = 0; ((id) = fjq_next_id(ids, nr, id)) < (nr); (id)++)

/* Like for_each_set_bit_wrap().  Nor must @first. */
#define fjq_for_each_id_wrap(id, ids, nr, first)			\
	for (unsigned long __at = (first);				\
	     __at = fjq_next_position(ids, nr, first, __at),		\
	     (id) = __at < (nr) ? __at : __at - (nr), __at < (nr) + (first); __at++)

#endif /* _FJQ_IDS_H */
