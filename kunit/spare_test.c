// SPDX-License-Identifier: GPL-2.0
/* Spare threads: standing in for blocked ones, and lending their stacks. */

#include <linux/sched/mm.h>

#include "fixture.h"

struct crowd {
	struct completion event;
	atomic_t waiting;
	atomic_t finished;
};

struct blocker {
	struct fjq_task task;
	struct crowd *crowd;
	bool silent;			/* it sleeps without saying so */
};

static int blocker_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct blocker *b = container_of(task, struct blocker, task);
	struct crowd *crowd = b->crowd;
	bool happened;

	atomic_inc(&crowd->waiting);
	if (!b->silent) {
		fjq_block_begin(w);
		fjq_block_begin(w);
		fjq_block_end(w);
	}
	happened = wait_for_completion_timeout(&crowd->event, 2 * PATIENCE);
	if (!b->silent)
		fjq_block_end(w);
	atomic_inc(&crowd->finished);
	return happened ? 0 : -ETIMEDOUT;
}

static struct blocker *make_blockers(struct kunit *test, int count)
{
	struct crowd *crowd = fixture_array(test, 1, sizeof(*crowd));
	struct blocker *b = fixture_array(test, count, sizeof(*b));

	init_completion(&crowd->event);
	for (int i = 0; i < count; i++) {
		b[i].crowd = crowd;
		b[i].silent = test->priv;
		fjq_task_init(&b[i].task, blocker_run);
	}
	return b;
}

struct parent {
	struct fjq_task task;
	struct blocker *blockers;
	int count;
};

static int parent_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct parent *p = container_of(task, struct parent, task);

	return fjq_call_all(w, &p->blockers->task, p->count, sizeof(*p->blockers));
}

/* Of @count tasks that block on one event, exactly @at_once must be waiting for it. */
static void check_crowd(struct kunit *test, struct fjq_pool *pool, int count, int at_once)
{
	struct parent parent = { .blockers = make_blockers(test, count), .count = count };
	struct crowd *crowd = parent.blockers->crowd;
	struct fjq_job job;

	fjq_task_init(&parent.task, parent_run);
	fjq_job_init(&job, &parent.task, NULL);
	KUNIT_ASSERT_EQ(test, fjq_submit(pool, &job), 0);
	EXPECT_SOON(test, atomic_read(&crowd->waiting) >= at_once);
	msleep(20);
	KUNIT_EXPECT_EQ(test, atomic_read(&crowd->waiting), at_once);
	KUNIT_EXPECT_LE(test, nr_spares(pool), pool->spares.max);
	complete_all(&crowd->event);
	KUNIT_EXPECT_EQ(test, fjq_wait(&job), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&crowd->finished), count);
}

static void check_retired(struct kunit *test, struct fjq_pool *pool)
{
	EXPECT_SOON(test, !nr_spares(pool));
	KUNIT_EXPECT_EQ(test, READ_ONCE(pool->spares.busy), 0);
	for (struct fjq_seat *seat = pool->seats; seat < pool->seats + pool->nr_seats; seat++)
		EXPECT_SOON(test, list_empty(&seat->awake) && list_empty(&seat->asleep));
	KUNIT_EXPECT_EQ(test, atomic_read(&pool->nr_long_thieves), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&pool->queue->nr_long), 0);
}

static void a_hundred_tasks_block_at_once(struct kunit *test)
{
	check_crowd(test, make_pool(test, .nr_workers = 2), 100, 100);
}

static void so_do_a_hundred_that_do_not_say_so(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2, .keep_alive_ms = 10);

	test->priv = "silent";
	check_crowd(test, pool, 100, 100);
	check_retired(test, pool);
}

/* evitaDB#1117 */
static void ten_thousand_blockers_stay_within_the_cap(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2, .max_spares = 200, .keep_alive_ms = 10);

	check_crowd(test, pool, 10000, 2 + 200);
	check_retired(test, pool);
}

static void without_spares_a_task_just_blocks(struct kunit *test)
{
	check_crowd(test, make_pool(test, ALONE), 10, 1);
}

/* JDK-8330017 */
static void spares_come_and_go(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 1, .max_spares = 36, .keep_alive_ms = 1);

	for (int round = 0; round < 10; round++) {
		check_crowd(test, pool, 40, 1 + 36);
		check_retired(test, pool);
	}
	KUNIT_EXPECT_EQ(test, fjq_pool_stat(pool, FJQ_STAT_BLOCK), 400);
	KUNIT_EXPECT_LE(test, pool->nr_ids - pool->nr_workers - pool->nr_callers, 36);
}

JOB_TEST(no_spare_without_work, .nr_workers = 1)
{
	fjq_block_begin(w);
	msleep(20);
	KUNIT_EXPECT_EQ(test, nr_spares(fjq_pool_of(w)), 0);
	fjq_block_end(w);
}

static int event_run(struct fjq_worker *w, struct fjq_task *task)
{
	complete_all(&container_of(task, struct blocker, task)->crowd->event);
	return 0;
}

JOB_TEST(blocking_in_another_pool_frees_this_one, .nr_workers = 1)
{
	struct blocker *b = make_blockers(test, 2);

	fjq_task_init(&b[0].task, event_run);
	fjq_fork(w, &b[0].task);
	KUNIT_EXPECT_EQ(test, fjq_invoke(NULL, &b[1].task), 0);
	KUNIT_EXPECT_EQ(test, fjq_join(w, &b[0].task), 0);
}

static int release_run(struct fjq_worker *w, struct fjq_task *task)
{
	let_go(container_of(task, struct probe, task)->child);
	return 0;
}

static int fork_and_wait_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct probe *p = container_of(task, struct probe, task);

	atomic_inc(&p->runs);
	EXPECT_SOON(p->test, runs(p->child->child));
	fjq_fork(w, &p->child->task);
	EXPECT_SOON(p->test, !READ_ONCE(p->child->child->held));
	return fjq_join(w, &p->child->task);
}

/* Two workers are busy, and the third joins one.  The other's fork needs a spare. */
JOB_TEST(a_spare_stands_in_for_a_sleeping_join, .nr_workers = 3)
{
	struct probe *p = make_probes(test, 3);

	fjq_task_init(&p[0].task, fork_and_wait_run);
	p[0].child = &p[1];
	fjq_task_init(&p[1].task, release_run);
	p[1].child = &p[2];
	p[2].held = true;
	fjq_fork(w, &p[0].task);
	EXPECT_SOON(test, runs(&p[0]));
	fjq_fork(w, &p[2].task);
	EXPECT_SOON(test, runs(&p[2]));
	KUNIT_EXPECT_EQ(test, fjq_join(w, &p[2].task), 0);
	KUNIT_EXPECT_EQ(test, fjq_join(w, &p[0].task), 0);
	KUNIT_EXPECT_GT(test, nr_spares(fjq_pool_of(w)), 0);
}

struct link {
	struct fjq_task task;
	int left;
	bool leaves;			/* fork a slow leaf beside each link */
	atomic_t *short_starts;
	unsigned int flags;		/* that its thread must have */
};

static int link_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct link *l = container_of(task, struct link, task);
	struct link next = *l, leaf = *l;
	int err;

	/* Its own frame comes out of its reserve. */
	if ((unsigned long)__builtin_frame_address(0) - (unsigned long)end_of_stack(current) <
	    FJQ_STACK_RESERVE)
		atomic_inc(l->short_starts);
	if ((current->flags & l->flags) != l->flags)
		return -EDEADLK;
	if (!l->left) {
		usleep_range(10, 20);
		return 0;
	}
	next.left--;
	leaf.left = 0;
	if (l->leaves)
		fjq_fork(w, &leaf.task);
	fjq_fork(w, &next.task);
	err = fjq_join(w, &next.task);
	return l->leaves ? fjq_join(w, &leaf.task) ?: err : err;
}

/* A chain with no forks, which no thief can take. */
static int call_link_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct link next = *container_of(task, struct link, task);
	int err;

	err = --next.left ? fjq_call(w, &next.task) : link_run(w, &next.task);
	barrier_data(&next);
	return err;
}

static int chain(struct kunit *test, struct fjq_pool *pool, int length, bool leaves)
{
	atomic_t short_starts = ATOMIC_INIT(0);
	struct link l = { .left = length, .leaves = leaves, .short_starts = &short_starts };
	int status;

	fjq_task_init(&l.task, link_run);
	status = fjq_invoke(pool, &l.task);
	KUNIT_EXPECT_EQ(test, atomic_read(&short_starts), 0);
	return status;
}

/* rayon#854 */
static void deep_trees_keep_their_reserve(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 3);

	for (int round = 0; round < 10; round++)
		KUNIT_EXPECT_EQ(test, chain(test, pool, 500, true), 0);
	KUNIT_EXPECT_GT(test, fjq_pool_stat(pool, FJQ_STAT_HANDOFF), 0);
}

static void a_million_joins_overflow_and_the_pool_lives(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .keep_alive_ms = 10);

	KUNIT_EXPECT_EQ(test, chain(test, pool, 1000000, false), -EOVERFLOW);
	KUNIT_EXPECT_EQ(test, chain(test, pool, 1000, false), 0);
	check_retired(test, pool);
}

static void without_spares_a_deep_task_overflows(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, ALONE);

	KUNIT_EXPECT_EQ(test, chain(test, pool, 5, false), 0);
	KUNIT_EXPECT_EQ(test, chain(test, pool, 1000, false), -EOVERFLOW);
}

JOB_TEST(a_hand_off_keeps_the_tasks_own_nofs_scope, .nr_workers = 1, .cpus = cpumask_of(0))
{
	struct link l = { .left = 300, .short_starts = &(atomic_t){ }, .flags = PF_MEMALLOC_NOFS };
	unsigned int nofs = memalloc_nofs_save();

	fjq_task_init(&l.task, call_link_run);
	KUNIT_EXPECT_EQ(test, fjq_call(w, &l.task), 0);
	memalloc_nofs_restore(nofs);
	KUNIT_EXPECT_GT(test, counted(w, HANDOFF), 0);
}

static void blockers_at_the_cap_stop_no_job_or_hand_off(struct kunit *test)
{
	struct parent parent = { .blockers = make_blockers(test, 2000), .count = 2000 };
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);
	struct crowd *crowd = parent.blockers->crowd;
	struct probe *p = make_probes(test, 1);
	struct fjq_job job;
	int status;

	fjq_task_init(&parent.task, parent_run);
	fjq_job_init(&job, &parent.task, NULL);
	KUNIT_ASSERT_EQ(test, fjq_submit(pool, &job), 0);
	/* In steps, since under KCSAN it takes long to create so many threads. */
	for (int spares = 0; spares <= FJQ_DEFAULT_SPARES; spares += FJQ_DEFAULT_SPARES / 8)
		EXPECT_SOON(test, atomic_read(&crowd->waiting) >= 2 + spares);
	KUNIT_EXPECT_EQ(test, probe_submit(pool, p), 0);
	KUNIT_EXPECT_EQ(test, fjq_wait_timeout(&p->job, PATIENCE, &status), 0);
	KUNIT_EXPECT_EQ(test, chain(test, pool, 100, false), 0);
	KUNIT_EXPECT_GT(test, fjq_pool_stat(pool, FJQ_STAT_HANDOFF), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&crowd->finished), 0);
	complete_all(&crowd->event);
	fjq_pool_flush(pool);
}

struct deep_loop {
	struct fjq_pool *pool;
	unsigned int flags;		/* that each body's thread must have */
	int nested;			/* what a second deep loop inside the first gave */
};

static int deep_loop(void *arg);

static int deep_body(struct fjq_worker *w, u64 start, u64 end, void *arg)
{
	struct deep_loop *d = arg;

	if (fjq_stack_free() < FJQ_STACK_RESERVE || (current->flags & d->flags) != d->flags)
		return -EDEADLK;
	if (!d->nested) {
		d->nested = 1;
		d->nested = call_with_little_stack(deep_loop, d) ?: 1;
	}
	return 0;
}

static int deep_loop(void *arg)
{
	return fjq_for(((struct deep_loop *)arg)->pool, 0, 1, 0, deep_body, arg);
}

/* Only a second deep invoke, inside the first, may fail. */
static void a_deep_caller_runs_at_the_cap(struct kunit *test)
{
	struct deep_loop d = { .pool = make_pool(test, ALONE) };

	for (int round = 0; round < 3; round++) {
		d.nested = 0;
		KUNIT_EXPECT_EQ(test, call_with_little_stack(deep_loop, &d), 0);
		KUNIT_EXPECT_EQ(test, d.nested, -EOVERFLOW);
	}
}

static void a_deep_caller_runs_in_reclaim(struct kunit *test)
{
	struct deep_loop d = { .pool = fixture_pool(test, NULL), .flags = PF_MEMALLOC, .nested = 1 };
	unsigned int flags = memalloc_noreclaim_save();
	int status = call_with_little_stack(deep_loop, &d);

	memalloc_noreclaim_restore(flags);
	KUNIT_EXPECT_EQ(test, status, 0);
	KUNIT_EXPECT_EQ(test, nr_spares(d.pool), 0);
}

static struct kunit_case spare_cases[] = {
	KUNIT_CASE(a_hand_off_keeps_the_tasks_own_nofs_scope),
	KUNIT_CASE(blockers_at_the_cap_stop_no_job_or_hand_off),
	KUNIT_CASE(a_deep_caller_runs_at_the_cap),
	KUNIT_CASE(a_deep_caller_runs_in_reclaim),
	KUNIT_CASE(a_hundred_tasks_block_at_once),
	KUNIT_CASE(so_do_a_hundred_that_do_not_say_so),
	KUNIT_CASE(ten_thousand_blockers_stay_within_the_cap),
	KUNIT_CASE(without_spares_a_task_just_blocks),
	KUNIT_CASE(spares_come_and_go),
	KUNIT_CASE(no_spare_without_work),
	KUNIT_CASE(blocking_in_another_pool_frees_this_one),
	KUNIT_CASE(a_spare_stands_in_for_a_sleeping_join),
	KUNIT_CASE(deep_trees_keep_their_reserve),
	KUNIT_CASE(a_million_joins_overflow_and_the_pool_lives),
	KUNIT_CASE(without_spares_a_deep_task_overflows),
	{ }
};

static struct kunit_suite spare_suite = {
	.name = "fjq-spare",
	.test_cases = spare_cases,
};

kunit_test_suite(spare_suite);
