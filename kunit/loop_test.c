// SPDX-License-Identifier: GPL-2.0
/* The parallel loop. */

#include <linux/math64.h>
#include <linux/mutex.h>
#include <linux/prandom.h>

#include "fixture.h"

#define MAX_ITEMS	600
#define MAX_SLOTS	4

struct audit {
	struct fjq_loop loop;
	atomic_t visits[MAX_ITEMS];
	atomic_t slots[MAX_SLOTS];
	atomic_t faults;
};

static u64 modulo(u64 n, u64 divisor)
{
	div64_u64_rem(n, divisor ?: 1, &n);
	return n;
}

/* Could a shorter chunk from @start have kept to the minimum and the alignment? */
static bool could_be_shorter(const struct fjq_loop *loop, u64 start, u64 end)
{
	for (u64 len = loop->min_chunk ?: 1; len < end - start; len++) {
		if (!modulo(start + len, loop->align))
			return true;
	}
	return false;
}

static int audit_body(struct fjq_worker *w, u64 start, u64 end, unsigned int slot, void *arg)
{
	struct audit *a = arg;
	const struct fjq_loop *loop = &a->loop;
	bool fault = start >= end || start < loop->start || end > loop->end;

	if (fault || (loop->max_threads && slot >= loop->max_threads))
		return -ERANGE;
	if (end != loop->end)
		fault |= end - start < loop->min_chunk || modulo(end, loop->align);
	if (loop->max_chunk && end - start > loop->max_chunk)
		fault |= could_be_shorter(loop, start, end);
	if (slot < MAX_SLOTS)
		fault |= atomic_xchg(&a->slots[slot], 1);
	for (u64 i = start; i < end; i++)
		atomic_inc(&a->visits[i - loop->start]);
	udelay(2);
	if (slot < MAX_SLOTS)
		atomic_set(&a->slots[slot], 0);
	atomic_add(fault, &a->faults);
	return 0;
}

/* 0 as often as anything else. */
static u32 maybe(struct rnd_state *rnd, u32 limit)
{
	return prandom_u32_state(rnd) % 2 ? 1 + prandom_u32_state(rnd) % limit : 0;
}

static void random_shapes_keep_their_rules(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 3);
	struct audit *a = fixture_array(test, 1, sizeof(*a));
	struct fjq_loop *loop = &a->loop;
	struct rnd_state rnd;

	prandom_seed_state(&rnd, 3);
	for (int round = 0; round < ROUNDS(4000); round++) {
		u32 count = prandom_u32_state(&rnd) % MAX_ITEMS, wrong = 0;

		memset(a, 0, sizeof(*a));
		loop->start = round % 4 ? maybe(&rnd, 100) : U64_MAX - count;
		loop->end = loop->start + count;
		loop->min_chunk = maybe(&rnd, 40);
		loop->max_chunk = maybe(&rnd, 40);
		loop->align = maybe(&rnd, 20);
		loop->max_threads = maybe(&rnd, MAX_SLOTS);
		loop->body = audit_body;
		loop->arg = a;
		KUNIT_ASSERT_EQ(test, fjq_loop_run(pool, loop), 0);
		for (int i = 0; i < count; i++)
			wrong += atomic_read(&a->visits[i]) != 1;
		KUNIT_ASSERT_EQ_MSG(test, wrong + atomic_read(&a->faults), 0,
				    "%llu to %llu, chunks of %llu to %llu, aligned to %llu",
				    loop->start, loop->end, loop->min_chunk, loop->max_chunk,
				    loop->align);
	}
}

static int count_body(struct fjq_worker *w, u64 start, u64 end, void *total)
{
	atomic64_add(end - start, total);
	return 0;
}

static void empty_backwards_and_vast_ranges(struct kunit *test)
{
	atomic64_t total = ATOMIC64_INIT(0);

	KUNIT_EXPECT_EQ(test, fjq_for(NULL, 5, 5, 0, count_body, &total), 0);
	KUNIT_EXPECT_EQ(test, fjq_for(NULL, 6, 5, 0, count_body, &total), -EINVAL);
	KUNIT_EXPECT_EQ(test, fjq_for(NULL, 0, U64_MAX, 0, count_body, &total), 0);
	KUNIT_EXPECT_EQ(test, (u64)atomic64_read(&total), U64_MAX);
	KUNIT_EXPECT_EQ(test, fjq_for(NULL, 0, 1, U64_MAX, count_body, &total), 0);
	KUNIT_EXPECT_EQ(test, atomic64_read(&total), 0);
}

static int meet_body(struct fjq_worker *w, u64 start, u64 end, void *arrived)
{
	atomic_inc(arrived);
	return eventually(atomic_read(arrived) >= 3) ? 0 : -ETIMEDOUT;
}

static void every_worker_takes_part_whatever_the_grain(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2, NO_SPARES);

	for (int grain = 0; grain < 2; grain++) {
		atomic_t arrived = ATOMIC_INIT(0);

		KUNIT_EXPECT_EQ(test, fjq_for(pool, 0, 3, grain, meet_body, &arrived), 0);
	}
}

static int failing_body(struct fjq_worker *w, u64 start, u64 end, void *arrived)
{
	if (atomic_inc_return(arrived) == 2)
		return -EIO;
	return eventually(fjq_cancelled(w)) ? -ECANCELED : -ETIMEDOUT;
}

JOB_TEST(the_first_error_cancels_the_loop_alone, .nr_workers = 2, NO_SPARES)
{
	unsigned long end = jiffies + PATIENCE;
	atomic_t arrived = ATOMIC_INIT(0);

	KUNIT_EXPECT_EQ(test, fjq_for(fjq_pool_of(w), 0, 1000, 1, failing_body, &arrived), -EIO);
	KUNIT_EXPECT_TRUE(test, time_before(jiffies, end));
	KUNIT_EXPECT_EQ(test, atomic_read(&arrived), 2);
	KUNIT_EXPECT_FALSE(test, fjq_cancelled(w));
}

static int endless_body(struct fjq_worker *w, u64 start, u64 end, unsigned int slot, void *arg)
{
	struct probe *p = arg;

	atomic_inc(&p->runs);
	return atomic_read(&p->runs) < 100000000 ? 0 : -ETIMEDOUT;
}

static int endless_loop(struct probe *p)
{
	struct fjq_loop loop = {
		.end = U64_MAX, .max_chunk = 1, .killable = true, .body = endless_body, .arg = p,
	};

	return fjq_loop_run(NULL, &loop);
}

static void a_killable_loop_is_killed(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, run_and_kill(test, endless_loop, make_probes(test, 1)), -EINTR);
}

struct guarded {
	struct mutex lock;	/* held across the inner loop */
	atomic64_t total;
};

static int slow_body(struct fjq_worker *w, u64 start, u64 end, void *total)
{
	udelay(20);
	return count_body(w, start, end, total);
}

static int locking_body(struct fjq_worker *w, u64 start, u64 end, void *arg)
{
	struct guarded *g = arg;
	int err;

	mutex_lock(&g->lock);
	err = fjq_for(fjq_pool_of(w), 0, 20, 1, slow_body, &g->total);
	mutex_unlock(&g->lock);
	return err;
}

/* rayon#592 */
static void a_mutex_may_be_held_across_an_inner_loop(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 4);
	struct guarded g = { };

	mutex_init(&g.lock);
	for (int round = 0; round < 50; round++)
		KUNIT_EXPECT_EQ(test, fjq_for(pool, 0, 3, 1, locking_body, &g), 0);
	KUNIT_EXPECT_EQ(test, atomic64_read(&g.total), 50 * 3 * 20);
}

static struct kunit_case loop_cases[] = {
	KUNIT_CASE(random_shapes_keep_their_rules),
	KUNIT_CASE(empty_backwards_and_vast_ranges),
	KUNIT_CASE(every_worker_takes_part_whatever_the_grain),
	KUNIT_CASE(the_first_error_cancels_the_loop_alone),
	KUNIT_CASE(a_killable_loop_is_killed),
	KUNIT_CASE(a_mutex_may_be_held_across_an_inner_loop),
	{ }
};

static struct kunit_suite loop_suite = {
	.name = "fjq-loop",
	.test_cases = loop_cases,
};

kunit_test_suite(loop_suite);
