// SPDX-License-Identifier: GPL-2.0
/* The public part of a deque, without workers or pools. */

#include <linux/hash.h>
#include <linux/prandom.h>
#include <linux/sizes.h>

#include "../fjq/sched/fork/ring.h"
#include "fixture.h"

#define CAPACITY	8
#define NR_TASKS	32
#define NR_THIEVES	2
#define COLD_BYTES	SZ_32M

struct rig {
	struct fjq_ring ring;
	struct fjq_task *slots[CAPACITY];
	struct fjq_task tasks[NR_TASKS];
	atomic_t queued[NR_TASKS];	/* 1 from its push until somebody takes it */
	atomic_t taken_twice;
	atomic_t stolen;
	int hook_result;
};

/* Every test starts just below the wrap of the indices. */
static int ring_init(struct kunit *test)
{
	struct rig *r = fixture_array(test, 1, sizeof(*r));

	fjq_ring_init(&r->ring, r->slots, CAPACITY);
	r->ring.base = ULONG_MAX - 2;
	r->ring.top = r->ring.base;
	test->priv = r;
	return 0;
}

static int number(struct rig *r, struct fjq_task *task)
{
	return task ? task - r->tasks : -1;
}

static bool push(struct rig *r, int n)
{
	r->tasks[n].state = 0;
	return fjq_ring_push(&r->ring, &r->tasks[n]);
}

static void fill(struct rig *r, int count)
{
	for (int n = 0; n < count; n++)
		push(r, n);
}

static int pop(struct rig *r)
{
	return number(r, fjq_ring_pop(&r->ring));
}

static int steal(struct rig *r)
{
	return number(r, fjq_ring_steal(&r->ring, NULL, NULL));
}

static void empty_gives_nothing(struct kunit *test)
{
	struct rig *r = test->priv;

	KUNIT_EXPECT_EQ(test, pop(r), -1);
	KUNIT_EXPECT_EQ(test, steal(r), -1);
	KUNIT_EXPECT_FALSE(test, fjq_ring_unpush(&r->ring, &r->tasks[0]));
	KUNIT_EXPECT_FALSE(test, fjq_ring_remove(&r->ring, &r->tasks[0]));
	KUNIT_EXPECT_TRUE(test, fjq_ring_empty(&r->ring));
}

static void order_at_both_ends_across_the_wrap(struct kunit *test)
{
	struct rig *r = test->priv;

	fill(r, 6);
	KUNIT_EXPECT_LT(test, r->ring.top, r->ring.base);
	for (int n = 0; n < 3; n++) {
		KUNIT_EXPECT_EQ(test, pop(r), 5 - n);
		KUNIT_EXPECT_EQ(test, steal(r), n);
	}
	KUNIT_EXPECT_TRUE(test, fjq_ring_empty(&r->ring));
}

static void full_ring_spills_and_keeps_order(struct kunit *test)
{
	struct rig *r = test->priv;

	for (int n = 0; n < CAPACITY + 2; n++)
		KUNIT_EXPECT_EQ(test, push(r, n), n < CAPACITY);
	KUNIT_EXPECT_EQ(test, steal(r), 0);
	/* There is room, but a task in the ring would overtake those that spilled. */
	KUNIT_EXPECT_FALSE(test, push(r, CAPACITY + 2));
	KUNIT_EXPECT_EQ(test, pop(r), CAPACITY + 2);
	for (int n = 1; n < CAPACITY + 2; n++)
		KUNIT_EXPECT_EQ(test, steal(r), n);
	KUNIT_EXPECT_TRUE(test, push(r, 0));
}

static void unpush_takes_only_the_newest(struct kunit *test)
{
	struct rig *r = test->priv;

	fill(r, CAPACITY + 2);
	for (int n = CAPACITY + 1; n; n--) {
		KUNIT_EXPECT_FALSE(test, fjq_ring_unpush(&r->ring, &r->tasks[n - 1]));
		KUNIT_EXPECT_TRUE(test, fjq_ring_unpush(&r->ring, &r->tasks[n]));
	}
}

static void thief_wins_the_last_task(struct kunit *test)
{
	struct rig *r = test->priv;

	fill(r, 1);
	KUNIT_EXPECT_EQ(test, steal(r), 0);
	KUNIT_EXPECT_FALSE(test, fjq_ring_unpush(&r->ring, &r->tasks[0]));
	KUNIT_EXPECT_EQ(test, r->ring.top, r->ring.base);
}

/* A thief asks these between reading a slot and its cmpxchg(), so they stall it there. */
static bool owner_pops(const void *arg)
{
	struct rig *r = (struct rig *)arg;

	r->hook_result = pop(r);
	return true;
}

static bool ring_goes_round(const void *arg)
{
	struct rig *r = (struct rig *)arg;

	for (; r->hook_result < CAPACITY; r->hook_result++) {
		steal(r);
		push(r, r->hook_result + 1);
	}
	return true;
}

static bool veto(const void *arg)
{
	return false;
}

static void owner_wins_the_last_task(struct kunit *test)
{
	struct rig *r = test->priv;

	fill(r, 1);
	KUNIT_EXPECT_NULL(test, fjq_ring_steal(&r->ring, owner_pops, r));
	KUNIT_EXPECT_EQ(test, r->hook_result, 0);
}

/* tokio#5041 */
static void stalled_thief_takes_no_stale_task(struct kunit *test)
{
	struct rig *r = test->priv;

	fill(r, 1);
	KUNIT_EXPECT_EQ(test, number(r, fjq_ring_steal(&r->ring, ring_goes_round, r)), CAPACITY);
	KUNIT_EXPECT_TRUE(test, fjq_ring_empty(&r->ring));
}

static void veto_leaves_the_task(struct kunit *test)
{
	struct rig *r = test->priv;

	fill(r, CAPACITY + 1);
	for (int n = 0; n <= CAPACITY; n++) {
		KUNIT_EXPECT_NULL(test, fjq_ring_steal(&r->ring, veto, NULL));
		KUNIT_EXPECT_EQ(test, steal(r), n);
	}
}

static void removal_from_the_middle(struct kunit *test)
{
	struct rig *r = test->priv;

	fill(r, 5);
	KUNIT_EXPECT_TRUE(test, fjq_ring_remove(&r->ring, &r->tasks[2]));
	KUNIT_EXPECT_FALSE(test, fjq_ring_remove(&r->ring, &r->tasks[2]));
	KUNIT_EXPECT_TRUE(test, fjq_ring_remove(&r->ring, &r->tasks[0]));
	KUNIT_EXPECT_EQ(test, steal(r), 1);
	KUNIT_EXPECT_EQ(test, steal(r), 3);
	KUNIT_EXPECT_EQ(test, steal(r), 4);
}

static void pipeline_does_not_fill_the_ring(struct kunit *test)
{
	struct rig *r = test->priv;

	fill(r, 2);
	for (int n = 1; n < NR_TASKS - 1; n++) {
		KUNIT_EXPECT_TRUE(test, push(r, n + 1));
		KUNIT_EXPECT_TRUE(test, fjq_ring_remove(&r->ring, &r->tasks[n]));
	}
}

static int model_take(int *model, int *len, int at)
{
	int n;

	if (at < 0 || at >= *len)
		return -1;
	n = model[at];
	memmove(model + at, model + at + 1, (--*len - at) * sizeof(*model));
	return n;
}

static void agrees_with_an_array(struct kunit *test)
{
	int model[NR_TASKS], len = 0;
	struct rig *r = test->priv;
	struct rnd_state rnd;

	prandom_seed_state(&rnd, 1);
	for (int step = 0; step < 100000; step++) {
		u32 dice = prandom_u32_state(&rnd), action = dice / NR_TASKS % 8;
		int n = dice % NR_TASKS, at = 0;

		while (at < len && model[at] != n)
			at++;
		if (action == 0) {
			KUNIT_ASSERT_EQ(test, pop(r), model_take(model, &len, len - 1));
		} else if (action == 1) {
			KUNIT_ASSERT_EQ(test, steal(r), model_take(model, &len, 0));
		} else if (at < len) {
			KUNIT_ASSERT_TRUE(test, fjq_ring_remove(&r->ring, &r->tasks[n]));
			model_take(model, &len, at);
		} else {
			push(r, n);
			model[len++] = n;
		}
		KUNIT_ASSERT_EQ(test, fjq_ring_empty(&r->ring), !len);
	}
}

static void took(struct rig *r, int n)
{
	if (n >= 0 && !atomic_xchg(&r->queued[n], 0))
		atomic_inc(&r->taken_twice);
}

static int thief_main(void *arg)
{
	struct rig *r = arg;

	while (!kthread_should_stop()) {
		int n = steal(r);

		took(r, n);
		if (n >= 0)
			atomic_inc(&r->stolen);
		cond_resched();
	}
	return 0;
}

/*
 * Stores that miss the cache hold back those behind them, so a pop that lacked its
 * barrier would stay hidden from thieves for long.  took() is a barrier, and comes last.
 */
static void pop_all_behind_slow_stores(struct rig *r, u8 *cold, u32 dice)
{
	int popped[NR_TASKS], count = 0;

	for (int i = 0; i < 16; i++)
		WRITE_ONCE(cold[(dice + i * GOLDEN_RATIO_32) % COLD_BYTES], 1);
	while (count < NR_TASKS && (popped[count] = pop(r)) >= 0)
		count++;
	while (count--)
		took(r, popped[count]);
}

/* stdexec#1755: the depth swings across the ring's capacity. */
static void owner_against_thieves(struct kunit *test)
{
	u8 *cold = fixture_array(test, COLD_BYTES, 1);
	struct task_struct *thieves[NR_THIEVES];
	unsigned long end = jiffies + PATIENCE;
	struct rig *r = test->priv;
	struct rnd_state rnd;
	int lost = 0;

	for (int i = 0; i < NR_THIEVES; i++)
		thieves[i] = kthread_run(thief_main, r, "fjq-thief");
	prandom_seed_state(&rnd, 2);
	for (int round = 0; time_before(jiffies, end) &&
	     (round < ROUNDS(200000) || atomic_read(&r->stolen) < 10); round++) {
		int depth = 1 + prandom_u32_state(&rnd) % (round % 2 ? 3 : 2 * CAPACITY);
		int n, first = round % 4 < 2 ? 0 : NR_TASKS / 2;

		for (n = first; n < first + depth; n++) {
			if (!atomic_xchg(&r->queued[n], 1))
				push(r, n);
		}
		cond_resched();
		n = first + prandom_u32_state(&rnd) % depth;
		if (fjq_ring_remove(&r->ring, &r->tasks[n]))
			took(r, n);
		pop_all_behind_slow_stores(r, cold, prandom_u32_state(&rnd));
	}

	for (int i = 0; i < NR_THIEVES; i++) {
		if (!IS_ERR(thieves[i]))
			kthread_stop(thieves[i]);
	}
	for (int n = 0; n < NR_TASKS; n++)
		lost += atomic_read(&r->queued[n]);
	KUNIT_EXPECT_EQ(test, lost, 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&r->taken_twice), 0);
	KUNIT_EXPECT_GT(test, atomic_read(&r->stolen), 0);
}

static struct kunit_case ring_cases[] = {
	KUNIT_CASE(empty_gives_nothing),
	KUNIT_CASE(order_at_both_ends_across_the_wrap),
	KUNIT_CASE(full_ring_spills_and_keeps_order),
	KUNIT_CASE(unpush_takes_only_the_newest),
	KUNIT_CASE(thief_wins_the_last_task),
	KUNIT_CASE(owner_wins_the_last_task),
	KUNIT_CASE(stalled_thief_takes_no_stale_task),
	KUNIT_CASE(veto_leaves_the_task),
	KUNIT_CASE(removal_from_the_middle),
	KUNIT_CASE(pipeline_does_not_fill_the_ring),
	KUNIT_CASE(agrees_with_an_array),
	KUNIT_CASE(owner_against_thieves),
	{ }
};

static struct kunit_suite ring_suite = {
	.name = "fjq-ring",
	.init = ring_init,
	.test_cases = ring_cases,
};

kunit_test_suite(ring_suite);
