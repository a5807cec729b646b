// SPDX-License-Identifier: GPL-2.0
/* Task groups. */

#include <linux/slab.h>

#include "fixture.h"

/* A group that counts what becomes of its tasks. */
struct crew {
	struct fjq_group group;
	struct kunit *test;
	struct probe *probe;
	atomic_t spawned;
	atomic_t ran;
	atomic_t discarded;
	atomic_t arrived;
	atomic_t tokens;		/* held by tasks that have neither run nor been discarded */
	struct fjq_task task;		/* a plain one, for a task of the group to fork */
};

/* Every spawned task's arguments. */
struct token {
	fjq_group_fn fn;
	int n;
};

static struct crew *crew_of(struct fjq_group *group)
{
	return container_of(group, struct crew, group);
}

static int spawn(struct fjq_worker *w, struct fjq_group *group, fjq_group_fn fn, int n)
{
	struct token token = { .fn = fn, .n = n };
	int err;

	atomic_inc(&crew_of(group)->spawned);
	atomic_add(n, &crew_of(group)->tokens);
	err = fjq_spawn(w, group, fn, &token, sizeof(token));
	/* The task has a copy. */
	memzero_explicit(&token, sizeof(token));
	return err;
}

/* Each spawned task begins with this, which returns its number. */
static int redeem(struct fjq_group *group, const struct token *token)
{
	atomic_sub(token->n, &crew_of(group)->tokens);
	atomic_inc(&crew_of(group)->ran);
	return token->n;
}

static void crew_discard(struct fjq_group *group, fjq_group_fn fn, void *args)
{
	struct crew *crew = crew_of(group);
	const struct token *token = args;

	KUNIT_EXPECT_TRUE(crew->test, fn == token->fn);
	atomic_sub(token->n, &crew->tokens);
	atomic_inc(&crew->discarded);
}

#define CREW(kunit)	{ .group.discard = crew_discard, .test = (kunit) }

/* Whatever the status, each task either ran or was discarded, with its own arguments. */
static int crew_run(struct fjq_pool *pool, struct crew *crew, fjq_group_fn fn, int n)
{
	int status = fjq_group_run(pool, &crew->group, fn, &n);

	KUNIT_EXPECT_EQ(crew->test, atomic_read(&crew->ran) + atomic_read(&crew->discarded),
			atomic_read(&crew->spawned));
	KUNIT_EXPECT_EQ(crew->test, atomic_read(&crew->tokens), 0);
	return status;
}

static int leaf(struct fjq_worker *w, struct fjq_group *group, void *args)
{
	redeem(group, args);
	return 0;
}

static int spawn_leaves(struct fjq_worker *w, struct fjq_group *group, void *count)
{
	int err = 0;

	for (int i = 0; i < *(int *)count && !err; i++)
		err = spawn(w, group, leaf, i % 1000);
	return err;
}

static void one_task_spawns_far_more_than_a_ring_holds(struct kunit *test)
{
	struct crew crew = CREW(test);
	int count = ROUNDS(200000);

	KUNIT_EXPECT_EQ(test, crew_run(make_pool(test, .nr_workers = 3), &crew, spawn_leaves, count),
			0);
	KUNIT_EXPECT_EQ(test, atomic_read(&crew.ran), count);
}

/* The root of a binary tree of so many levels. */
static int branch(struct fjq_worker *w, struct fjq_group *group, void *args)
{
	int below = redeem(group, args) - 1;

	return below ? spawn(w, group, branch, below) ?: spawn(w, group, branch, below) : 0;
}

static int spawn_tree(struct fjq_worker *w, struct fjq_group *group, void *levels)
{
	return spawn(w, group, branch, *(int *)levels);
}

static void every_task_may_spawn(struct kunit *test)
{
	int levels = ilog2(ROUNDS(200000));

	for (int debug = 0; debug < 2; debug++) {
		struct fjq_pool *pool = make_pool(test, .nr_workers = 4, .debug = debug);
		struct crew crew = CREW(test);

		KUNIT_EXPECT_EQ(test, crew_run(pool, &crew, spawn_tree, levels), 0);
		KUNIT_EXPECT_EQ(test, atomic_read(&crew.ran), (1 << levels) - 1);
	}
}

static int chain_link(struct fjq_worker *w, struct fjq_group *group, void *args)
{
	int left = redeem(group, args) - 1;

	return left ? spawn(w, group, chain_link, left) : 0;
}

static int spawn_chain(struct fjq_worker *w, struct fjq_group *group, void *length)
{
	return spawn(w, group, chain_link, *(int *)length);
}

/* Without spares there is no other stack to go on with. */
JOB_TEST(a_chain_of_a_hundred_thousand_needs_no_stack, .nr_workers = 2, NO_SPARES)
{
	struct crew crew = CREW(test);

	KUNIT_EXPECT_EQ(test, crew_run(fjq_pool_of(w), &crew, spawn_chain, ROUNDS(100000)), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&crew.ran), ROUNDS(100000));
	KUNIT_EXPECT_EQ(test, counted(w, HANDOFF), 0);
}

/* Task 1 fails while task 0 runs, which then fails too. */
static int fail_in_turn(struct fjq_worker *w, struct fjq_group *group, void *args)
{
	int n = redeem(group, args), err = meet(&crew_of(group)->arrived, 2);

	if (err || n)
		return err ?: -EIO;
	EXPECT_SOON(crew_of(group)->test, fjq_cancelled(w));
	return -EPIPE;
}

static int spawn_failures(struct fjq_worker *w, struct fjq_group *group, void *first)
{
	return spawn(w, group, fail_in_turn, *(int *)first) ?:
	       spawn(w, group, fail_in_turn, !*(int *)first);
}

JOB_TEST(the_first_error_wins_and_cancels_the_group_alone, .nr_workers = 2, NO_SPARES)
{
	for (int first = 0; first < 2; first++) {
		struct crew crew = CREW(test);

		KUNIT_EXPECT_EQ(test, crew_run(fjq_pool_of(w), &crew, spawn_failures, first), -EIO);
		KUNIT_EXPECT_FALSE(test, fjq_cancelled(w));
	}
}

static int spawn_and_fail(struct fjq_worker *w, struct fjq_group *group, void *count)
{
	return spawn_leaves(w, group, count) ?: -EIO;
}

static int spawn_around_an_abort(struct fjq_worker *w, struct fjq_group *group, void *count)
{
	int err = spawn_leaves(w, group, count);

	fjq_abort(w);
	return err ?: spawn_leaves(w, group, count);
}

JOB_TEST(tasks_that_cannot_run_are_discarded, ALONE)
{
	struct crew failed = CREW(test), aborted = CREW(test), no_hook = { .test = test };
	struct fjq_pool *pool = fjq_pool_of(w);
	int count = 100;

	KUNIT_EXPECT_EQ(test, crew_run(pool, &failed, spawn_and_fail, count), -EIO);
	KUNIT_EXPECT_EQ(test, atomic_read(&failed.discarded), count);
	KUNIT_EXPECT_EQ(test, crew_run(pool, &aborted, spawn_around_an_abort, count), -ECANCELED);
	KUNIT_EXPECT_EQ(test, atomic_read(&aborted.discarded), 2 * count);
	KUNIT_EXPECT_EQ(test, fjq_group_run(pool, &no_hook.group, spawn_and_fail, &count), -EIO);
	KUNIT_EXPECT_EQ(test, atomic_read(&no_hook.ran), 0);
}

/* Waits for the cancellation, and only then spawns, so that some tasks are sure not to run. */
static int spawn_too_late(struct fjq_worker *w, struct fjq_group *group, void *count)
{
	struct crew *crew = crew_of(group);
	int err = spawn(w, group, branch, 10);

	atomic_inc(&crew->probe->runs);
	EXPECT_SOON(crew->test, fjq_cancelled(w));
	return err ?: spawn_leaves(w, group, count);
}

static int run_until_stopped(struct probe *p, bool killable)
{
	struct crew crew = CREW(p->test);
	int status;

	crew.probe = p;
	crew.group.killable = killable;
	status = crew_run(NULL, &crew, spawn_too_late, 100);
	KUNIT_EXPECT_GE(p->test, atomic_read(&crew.discarded), 100);
	return status;
}

static int run_until_killed(struct probe *p)
{
	return run_until_stopped(p, true);
}

static void a_killable_group_is_killed(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, run_and_kill(test, run_until_killed, make_probes(test, 1)), -EINTR);
}

static int run_until_cancelled(struct fjq_worker *w, struct fjq_task *task)
{
	return run_until_stopped(container_of(task, struct probe, task), false);
}

static void a_group_is_cancelled_with_its_job(struct kunit *test)
{
	struct probe *p = make_probes(test, 1);

	fjq_task_init(&p->task, run_until_cancelled);
	KUNIT_ASSERT_EQ(test, probe_submit(NULL, p), 0);
	EXPECT_SOON(test, runs(p));
	KUNIT_EXPECT_EQ(test, fjq_cancel_sync(&p->job), -ECANCELED);
}

static int spawn_and_return(struct fjq_worker *w, struct fjq_task *task)
{
	struct crew *crew = container_of(task, struct crew, task);
	int count = 10, err = spawn_leaves(w, &crew->group, &count);

	/* This job is for the thief, which looks for jobs before it looks for tasks. */
	if (crew->probe)
		err = err ?: probe_submit(fjq_pool_of(w), crew->probe);
	atomic_inc(&crew->arrived);
	return err;
}

/* Without a probe this thread runs none of the spawned tasks.  With one, the thief runs none. */
static int fork_a_spawner(struct fjq_worker *w, struct fjq_group *group, void *unused)
{
	struct crew *crew = crew_of(group);

	fjq_task_init(&crew->task, spawn_and_return);
	fjq_fork(w, &crew->task);
	EXPECT_SOON(crew->test, atomic_read(&crew->arrived));
	if (crew->probe)
		EXPECT_SOON(crew->test, runs(crew->probe));
	else
		EXPECT_SOON(crew->test, atomic_read(&crew->ran) == 10);
	return fjq_join(w, &crew->task);
}

static void what_a_stolen_task_spawns_is_not_stranded(struct kunit *test)
{
	struct crew idle_thief = CREW(test), busy_thief = CREW(test);
	struct fjq_pool *pool = make_pool(test, ALONE);

	KUNIT_EXPECT_EQ(test, crew_run(pool, &idle_thief, fork_a_spawner, 0), 0);

	busy_thief.probe = make_probes(test, 1);
	busy_thief.probe->held = true;
	KUNIT_EXPECT_EQ(test, crew_run(pool, &busy_thief, fork_a_spawner, 0), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&busy_thief.ran), 10);
	KUNIT_EXPECT_EQ(test, probe_finish(busy_thief.probe), 0);
}

static int spawn_from_body(struct fjq_worker *w, u64 start, u64 end, void *group)
{
	return spawn(w, group, leaf, start);
}

/* A waiting task may hold a lock that the spawned ones take, so no wait here may run them. */
static int spawn_from_below(struct fjq_worker *w, struct fjq_group *group, void *unused)
{
	struct crew *crew = crew_of(group);
	int err;

	fjq_task_init(&crew->task, spawn_and_return);
	fjq_fork(w, &crew->task);
	err = spawn(w, group, leaf, 1);
	err = fjq_join(w, &crew->task) ?: err;
	err = err ?: fjq_for(fjq_pool_of(w), 0, 20, 1, spawn_from_body, group);
	/* The bodies of this loop run in another pool. */
	err = err ?: fjq_for(NULL, 0, 20, 1, spawn_from_body, group);
	KUNIT_EXPECT_EQ(crew->test, atomic_read(&crew->ran), 0);
	return err;
}

JOB_TEST(forks_and_loops_may_spawn_and_their_waits_run_none_of_it, ALONE)
{
	struct crew crew = CREW(test);

	KUNIT_EXPECT_EQ(test, crew_run(fjq_pool_of(w), &crew, spawn_from_below, 0), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&crew.ran), 1 + 10 + 20 + 20);
}

/* Every other inner group fails, which is no concern of the outer one. */
static int run_inner_group(struct fjq_worker *w, struct fjq_group *group, void *args)
{
	struct crew inner = CREW(crew_of(group)->test);

	if (redeem(group, args) % 2)
		return crew_run(fjq_pool_of(w), &inner, spawn_and_fail, 30) == -EIO ? 0 : -EILSEQ;
	return crew_run(fjq_pool_of(w), &inner, spawn_tree, 5) ?:
	       atomic_read(&inner.ran) == 31 ? 0 : -EILSEQ;
}

static int spawn_inner_groups(struct fjq_worker *w, struct fjq_group *group, void *count)
{
	int err = 0;

	for (int i = 0; i < *(int *)count && !err; i++)
		err = spawn(w, group, run_inner_group, i);
	return err;
}

static void groups_nest(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 3);
	struct crew crew = CREW(test);

	KUNIT_EXPECT_EQ(test, crew_run(pool, &crew, spawn_inner_groups, ROUNDS(1000)), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&crew.ran), ROUNDS(1000));
}

static int count_only(struct fjq_worker *w, struct fjq_group *group, void *args)
{
	atomic_inc(&crew_of(group)->arrived);
	return 0;
}

/* No kmalloc() gives so much, so the arguments are never read. */
static int spawn_badly(struct fjq_worker *w, struct fjq_group *group, void *args)
{
	struct kunit *test = crew_of(group)->test;

	KUNIT_EXPECT_EQ(test, fjq_spawn(w, group, NULL, NULL, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, fjq_spawn(w, group, count_only, args, KMALLOC_MAX_SIZE), -ENOMEM);
	KUNIT_EXPECT_EQ(test, fjq_spawn(w, group, count_only, args, SIZE_MAX), -ENOMEM);
	return fjq_spawn(w, group, count_only, NULL, 0);
}

static void a_failed_spawn_leaves_the_group_running(struct kunit *test)
{
	struct crew crew = CREW(test);

	KUNIT_EXPECT_EQ(test, crew_run(NULL, &crew, NULL, 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, crew_run(NULL, &crew, spawn_badly, 0), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&crew.arrived), 1);
}

static struct kunit_case group_cases[] = {
	KUNIT_CASE(one_task_spawns_far_more_than_a_ring_holds),
	KUNIT_CASE(every_task_may_spawn),
	KUNIT_CASE(a_chain_of_a_hundred_thousand_needs_no_stack),
	KUNIT_CASE(the_first_error_wins_and_cancels_the_group_alone),
	KUNIT_CASE(tasks_that_cannot_run_are_discarded),
	KUNIT_CASE(a_killable_group_is_killed),
	KUNIT_CASE(a_group_is_cancelled_with_its_job),
	KUNIT_CASE(what_a_stolen_task_spawns_is_not_stranded),
	KUNIT_CASE(forks_and_loops_may_spawn_and_their_waits_run_none_of_it),
	KUNIT_CASE(groups_nest),
	KUNIT_CASE(a_failed_spawn_leaves_the_group_running),
	{ }
};

static struct kunit_suite group_suite = {
	.name = "fjq-group",
	.test_cases = group_cases,
};

kunit_test_suite(group_suite);
