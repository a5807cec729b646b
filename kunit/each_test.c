// SPDX-License-Identifier: GPL-2.0
/* The loop over an iterator. */

#include <linux/slab.h>
#include <linux/xarray.h>

#include "fixture.h"

#define THINGS		ROUNDS(10000)

/* A container of the numbers from 1 to @count, and what happened to them. */
struct numbers {
	unsigned long count;
	unsigned long failing;
	atomic_t yielded;
	atomic_t handled;
	atomic_t in_next;
	atomic_t faults;
	int lead;			/* the most that were yielded and not handled */
	atomic_t *visits;
};

static void *next_number(void *container, void *prev, unsigned long *index)
{
	struct numbers *numbers = container;
	bool fault = atomic_xchg(&numbers->in_next, 1) || (unsigned long)prev != *index ||
		     *index > numbers->count;

	if (prev && numbers->visits)
		fault |= atomic_read(&numbers->visits[*index - 1]);
	atomic_add(fault, &numbers->faults);
	numbers->lead = max(numbers->lead,
			    atomic_inc_return(&numbers->yielded) - atomic_read(&numbers->handled));
	atomic_set(&numbers->in_next, 0);
	return ++*index > numbers->count ? NULL : (void *)*index;
}

static int visit_number(struct fjq_worker *w, void *thing, unsigned long index, void *arg)
{
	struct numbers *numbers = arg;

	if ((unsigned long)thing != index)
		return -EILSEQ;
	if (numbers->visits)
		atomic_inc(&numbers->visits[index - 1]);
	if (index % 500 == 0)
		usleep_range(50, 100);
	atomic_inc(&numbers->handled);
	return index == numbers->failing ? -EIO : 0;
}

static void each_thing_is_handled_once_after_the_iterator_has_left_it(struct kunit *test)
{
	static const unsigned long counts[] = { 0, 1, 2, 63, 64, THINGS };
	struct fjq_pool *pool = make_pool(test, .nr_workers = 3);

	for (int i = 0; i < ARRAY_SIZE(counts); i++) {
		struct numbers numbers = { .count = counts[i] };
		int wrong = 0;

		numbers.visits = fixture_array(test, counts[i] + 1, sizeof(*numbers.visits));
		KUNIT_EXPECT_EQ(test, fjq_each(pool, &numbers, next_number, visit_number,
					       &numbers), 0);
		for (int n = 0; n < counts[i]; n++)
			wrong += atomic_read(&numbers.visits[n]) != 1;
		KUNIT_EXPECT_EQ(test, wrong, 0);
		KUNIT_EXPECT_EQ(test, atomic_read(&numbers.faults), 0);
	}
}

/* On one thread, and with no batches, the iterator would be two things ahead at most. */
JOB_TEST(cheap_things_go_in_batches, ALONE)
{
	struct numbers numbers = { .count = THINGS };

	KUNIT_EXPECT_EQ(test, fjq_each(fjq_pool_of(w), &numbers, next_number, visit_number,
				       &numbers), 0);
	KUNIT_EXPECT_GT(test, numbers.lead, 2);
}

static void an_error_stops_an_endless_iterator(struct kunit *test)
{
	struct numbers numbers = { .count = ULONG_MAX, .failing = 300 };

	KUNIT_EXPECT_EQ(test, fjq_each(NULL, &numbers, next_number, visit_number, &numbers), -EIO);
}

static void a_missing_callback_is_refused(struct kunit *test)
{
	struct numbers numbers = { .count = 1 };

	KUNIT_EXPECT_EQ(test, fjq_each(NULL, &numbers, NULL, visit_number, &numbers), -EINVAL);
	KUNIT_EXPECT_EQ(test, fjq_each(NULL, &numbers, next_number, NULL, &numbers), -EINVAL);
	KUNIT_EXPECT_EQ(test, atomic_read(&numbers.yielded), 0);
}

static void *next_entry(void *xa, void *prev, unsigned long *index)
{
	if (prev)
		return xa_find_after(xa, index, ULONG_MAX, XA_PRESENT);
	return xa_find(xa, index, ULONG_MAX, XA_PRESENT);
}

/* Every entry is slow, so each has a batch to itself. */
static int meet_at_entry(struct fjq_worker *w, void *entry, unsigned long index, void *arrived)
{
	udelay(100);
	return xa_to_value(entry) == (u8)index ? meet(arrived, 2) : -EILSEQ;
}

static void entries_that_cluster_in_a_vast_range_are_shared(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, ALONE);
	atomic_t arrived = ATOMIC_INIT(0);
	struct xarray xa;
	int err = 0;

	xa_init(&xa);
	for (unsigned long index = 0x87654321; index < 0x87654321 + 20UL && !err; index++)
		err = xa_insert(&xa, index, xa_mk_value((u8)index), GFP_KERNEL);
	KUNIT_EXPECT_EQ(test, err ?: fjq_each(pool, &xa, next_entry, meet_at_entry, &arrived), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&arrived), 20);
	xa_destroy(&xa);
}

static struct kunit_case each_cases[] = {
	KUNIT_CASE(each_thing_is_handled_once_after_the_iterator_has_left_it),
	KUNIT_CASE(cheap_things_go_in_batches),
	KUNIT_CASE(an_error_stops_an_endless_iterator),
	KUNIT_CASE(a_missing_callback_is_refused),
	KUNIT_CASE(entries_that_cluster_in_a_vast_range_are_shared),
	{ }
};

static struct kunit_suite each_suite = {
	.name = "fjq-each",
	.test_cases = each_cases,
};

kunit_test_suite(each_suite);
