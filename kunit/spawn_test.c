// SPDX-License-Identifier: GPL-2.0
/* Groups under strain: floods of spawns, fairness, where tasks run, and which error is told. */

#include <linux/jhash.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/sizes.h>

#include "crowd.h"

/* A group refuses or holds back its producer somewhere between these many unstarted tasks. */
#define LEAST_BACKLOG	10000
#define MOST_BACKLOG	150000

struct flood {
	struct fjq_group group;
	struct kunit *test;
	struct mutex mutex;		/* taken by the producer and its tasks, in one test */
	atomic_t ran;
	int spawned;			/* the producer's alone, as are the next two */
	int refused;
	int most_ahead;
};

static struct flood *flood_of(struct fjq_group *group)
{
	return container_of(group, struct flood, group);
}

static int locking_drop(struct fjq_worker *w, struct fjq_group *group, void *unused)
{
	struct flood *f = flood_of(group);

	mutex_lock(&f->mutex);
	atomic_inc(&f->ran);
	mutex_unlock(&f->mutex);
	return 0;
}

/* It would deadlock if a spawn ran a task, or waited for one that is stuck on the mutex. */
static int flood_under_mutex(struct fjq_worker *w, struct fjq_group *group, void *unused)
{
	struct flood *f = flood_of(group);
	/* Its tasks may fill a 32nd of the memory. */
	unsigned long most = totalram_pages() / 32 * PAGE_SIZE / sizeof(struct fjq_completer);
	/* Where the checkers make each task slow, fewer and larger ones fill that. */
	static const char padding[768];
	size_t size = IS_ENABLED(CONFIG_LOCKDEP) ? sizeof(padding) : 0;
	int err = 0;

	mutex_lock(&f->mutex);
	while (f->spawned <= most && !err) {
		err = fjq_spawn(w, group, locking_drop, padding, size);
		f->spawned += !err;
	}
	mutex_unlock(&f->mutex);
	KUNIT_EXPECT_EQ(f->test, err, -ENOMEM);
	return 0;
}

static void flood_until_refused(struct kunit *test, struct fjq_pool *pool)
{
	struct flood f = { .test = test };

	mutex_init(&f.mutex);
	KUNIT_EXPECT_EQ(test, fjq_group_run(pool, &f.group, flood_under_mutex, NULL), 0);
	KUNIT_EXPECT_GE(test, f.spawned, LEAST_BACKLOG);
	KUNIT_EXPECT_EQ(test, atomic_read(&f.ran), f.spawned);
	mutex_destroy(&f.mutex);
}

static void flood_own_pool(struct kunit *test, struct fjq_worker *w)
{
	flood_until_refused(test, fjq_pool_of(w));
}

static void a_producer_with_no_helper_is_refused(struct kunit *test)
{
	run_in_job(test, make_pool(test, ALONE), flood_own_pool);
}

static void so_is_one_whose_helpers_wait_for_its_mutex(struct kunit *test)
{
	flood_until_refused(test, make_pool(test, .nr_workers = 2, .max_spares = 8));
}

static int many_small_then_one_large(struct fjq_worker *w, struct fjq_group *group, void *large)
{
	/* If they were all large, these would be twice the group's share of the memory. */
	unsigned long count = totalram_pages() / 16 / (SZ_256K / PAGE_SIZE);
	int err = 0;

	while (count-- && !err)
		err = fjq_spawn(w, group, locking_drop, NULL, 0);
	return err ?: fjq_spawn(w, group, locking_drop, large, SZ_256K);
}

JOB_TEST(small_tasks_leave_room_for_a_large_one, ALONE)
{
	void *large = kunit_kzalloc(test, SZ_256K, GFP_KERNEL);
	struct flood f = { .test = test };

	mutex_init(&f.mutex);
	if (large)
		KUNIT_EXPECT_EQ(test, fjq_group_run(fjq_pool_of(w), &f.group, many_small_then_one_large,
						    large), 0);
	KUNIT_EXPECT_GT(test, atomic_read(&f.ran), 1);
	mutex_destroy(&f.mutex);
}

static int slow_drop(struct fjq_worker *w, struct fjq_group *group, void *unused)
{
	udelay(3);
	atomic_inc(&flood_of(group)->ran);
	return 0;
}

static int flood_and_cope(struct fjq_worker *w, struct fjq_group *group, void *count)
{
	struct flood *f = flood_of(group);

	for (; f->spawned < *(int *)count; f->spawned++) {
		int err = fjq_spawn(w, group, slow_drop, NULL, 0);

		if (err == -ENOMEM) {
			f->refused++;
			err = slow_drop(w, group, NULL);
		}
		if (err)
			return err;
		f->most_ahead = max(f->most_ahead, f->spawned - atomic_read(&f->ran));
	}
	return 0;
}

/* A busy host can stop the helper for long enough that a few spawns are refused. */
static void a_producer_is_held_back_while_others_drain_the_group(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2, NO_SPARES);
	struct flood f = { .test = test };
	int count = 3 * MOST_BACKLOG;

	if (IS_ENABLED(CONFIG_LOCKDEP))
		kunit_skip(test, "under the checkers, a producer never gets far ahead");
	KUNIT_EXPECT_EQ(test, fjq_group_run(pool, &f.group, flood_and_cope, &count), 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&f.ran), count);
	KUNIT_EXPECT_LE(test, f.most_ahead, MOST_BACKLOG);
	KUNIT_EXPECT_LT(test, f.refused, count / 10);
}

/* A task of the group forks @child, spawns, and joins @child. */
struct joiner {
	struct fjq_group group;
	struct kunit *test;
	struct fjq_task child;
	bool stolen;			/* the joiner waits until a thief has @child */
	bool child_began;
	struct task_struct *joining;	/* the joiner's thread, during the join */
	atomic_t ran;
};

static int stay_out_of_the_join(struct fjq_worker *w, struct fjq_group *group, void *unused)
{
	struct joiner *j = container_of(group, struct joiner, group);

	KUNIT_EXPECT_PTR_NE(j->test, READ_ONCE(j->joining), current);
	atomic_inc(&j->ran);
	return 0;
}

/* While this lingers, the joiner looks for something to help with. */
static int spawn_and_linger(struct fjq_worker *w, struct fjq_task *task)
{
	struct joiner *j = container_of(task, struct joiner, child);
	int err = fjq_spawn(w, &j->group, stay_out_of_the_join, NULL, 0);

	WRITE_ONCE(j->child_began, true);
	linger();
	return err;
}

static int fork_spawn_and_join(struct fjq_worker *w, struct fjq_group *group, void *unused)
{
	struct joiner *j = container_of(group, struct joiner, group);
	int err;

	fjq_task_init(&j->child, spawn_and_linger);
	fjq_fork(w, &j->child);
	if (j->stolen)
		EXPECT_SOON(j->test, READ_ONCE(j->child_began));
	err = fjq_spawn(w, group, stay_out_of_the_join, NULL, 0);
	WRITE_ONCE(j->joining, current);
	err = fjq_join(w, &j->child) ?: err;
	WRITE_ONCE(j->joining, NULL);
	return err;
}

static int spawn_the_joiner(struct fjq_worker *w, struct fjq_group *group, void *unused)
{
	return fjq_spawn(w, group, fork_spawn_and_join, NULL, 0);
}

/* The joiner is the group's first task, and then a spawned one. */
static void run_joiners(struct kunit *test, struct fjq_pool *pool, bool stolen)
{
	static const fjq_group_fn firsts[] = { fork_spawn_and_join, spawn_the_joiner };

	for (int i = 0; i < ARRAY_SIZE(firsts); i++) {
		struct joiner j = { .test = test, .stolen = stolen };

		KUNIT_EXPECT_EQ(test, fjq_group_run(pool, &j.group, firsts[i], NULL), 0);
		KUNIT_EXPECT_EQ(test, atomic_read(&j.ran), 2);
	}
}

JOB_TEST(a_join_runs_no_spawned_task, ALONE)
{
	run_joiners(test, fjq_pool_of(w), false);
}

JOB_TEST(nor_does_one_that_helps_a_thief, .nr_workers = 2, NO_SPARES)
{
	run_joiners(test, fjq_pool_of(w), true);
}

struct relay {
	struct fjq_group group;
	int stopper_at;			/* among the first four tasks */
	bool stop;
	unsigned long end;		/* in jiffies */
};

static int respawn(struct fjq_worker *w, struct fjq_group *group, void *unused)
{
	struct relay *r = container_of(group, struct relay, group);

	if (READ_ONCE(r->stop))
		return 0;
	return time_before(jiffies, r->end) ? fjq_spawn(w, group, respawn, NULL, 0) : -ETIMEDOUT;
}

static int stop_respawning(struct fjq_worker *w, struct fjq_group *group, void *unused)
{
	WRITE_ONCE(container_of(group, struct relay, group)->stop, true);
	return 0;
}

static int start_relay(struct fjq_worker *w, struct fjq_group *group, void *unused)
{
	struct relay *r = container_of(group, struct relay, group);
	int err = 0;

	for (int i = 0; i < 4 && !err; i++)
		err = fjq_spawn(w, group, i == r->stopper_at ? stop_respawning : respawn, NULL, 0);
	return err;
}

static void run_relays(struct kunit *test, struct fjq_worker *w)
{
	for (int at = 0; at < 4; at++) {
		struct relay r = { .stopper_at = at, .end = jiffies + PATIENCE };
		int status = fjq_group_run(fjq_pool_of(w), &r.group, start_relay, NULL);

		KUNIT_EXPECT_EQ_MSG(test, status, 0, "the stopper is task %d", at);
	}
}

/* tokio#2349 */
static void tasks_that_respawn_themselves_starve_no_other(struct kunit *test)
{
	for (int workers = 1; workers <= 3; workers++)
		run_in_job(test, make_pool(test, .nr_workers = workers, NO_SPARES), run_relays);
}

static int abort_group(struct fjq_worker *w, struct fjq_group *group, void *unused)
{
	fjq_abort(w);
	return 0;
}

static int spawn_an_abort(struct fjq_worker *w, struct fjq_group *group, void *unused)
{
	return fjq_spawn(w, group, abort_group, NULL, 0);
}

static void a_group_whose_last_task_aborts_is_cancelled(struct kunit *test)
{
	struct fjq_group first = { }, second = { };

	KUNIT_EXPECT_EQ(test, fjq_group_run(NULL, &first, abort_group, NULL), -ECANCELED);
	KUNIT_EXPECT_EQ(test, fjq_group_run(NULL, &second, spawn_an_abort, NULL), -ECANCELED);
}

#define NR_SIBLINGS	3

struct siblings {
	struct fjq_task root;
	struct kunit *test;
	atomic_t arrived;
	int status;			/* of fjq_call_all() */
	struct sibling {
		struct fjq_task task;
		struct siblings *all;
		bool culprit;
	} each[NR_SIBLINGS];
};

static int sibling_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct sibling *s = container_of(task, struct sibling, task);
	int err = meet(&s->all->arrived, NR_SIBLINGS);

	if (s->culprit) {
		fjq_abort(w);
		return err ?: -EIO;
	}
	EXPECT_SOON(s->all->test, fjq_cancelled(w));
	return err ?: -ECANCELED;
}

static int call_siblings(struct fjq_worker *w, struct fjq_task *task)
{
	struct siblings *all = container_of(task, struct siblings, root);

	all->status = fjq_call_all(w, &all->each[0].task, NR_SIBLINGS, sizeof(all->each[0]));
	return all->status;
}

/* golang/go#27837 */
static void call_all_returns_the_error_that_cancelled_the_others(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = NR_SIBLINGS);

	for (int culprit = 0; culprit < NR_SIBLINGS; culprit++) {
		struct siblings all = { .test = test };

		for (int i = 0; i < NR_SIBLINGS; i++) {
			all.each[i] = (struct sibling) { .all = &all, .culprit = i == culprit };
			fjq_task_init(&all.each[i].task, sibling_run);
		}
		fjq_task_init(&all.root, call_siblings);
		KUNIT_EXPECT_EQ(test, fjq_invoke(pool, &all.root), -EIO);
		KUNIT_EXPECT_EQ(test, all.status, -EIO);
	}
}

#define MAX_NODES	100

/* A random tree of tasks.  Node n spawns those from n * @fanout + 1 on, in one of three ways. */
struct forest {
	struct fjq_group group;
	u32 seed;
	int nr_nodes;
	int fanout;
	int culprit;			/* the node that fails, if there is such a node */
	bool aborts;			/* it does so by fjq_abort(), and returns 0 */
	atomic_t nested;		/* tasks that started inside another */
	struct forest_node {
		struct fjq_task spawner;
		struct forest *forest;
		struct task_struct *thread;	/* while it runs */
		atomic_t spawned;
		atomic_t ran;
		atomic_t discarded;
	} nodes[MAX_NODES];
};

static u32 roll(const struct forest *f, int node, int question, u32 sides)
{
	return jhash_2words(node, question, f->seed) % sides;
}

static int node_run(struct fjq_worker *w, struct fjq_group *group, void *args);

static int spawn_nodes(struct fjq_worker *w, u64 start, u64 end, void *forest)
{
	struct forest *f = forest;

	for (int n = start; n < end && n < f->nr_nodes; n++) {
		int err = fjq_spawn(w, &f->group, node_run, &n, sizeof(n));

		if (err)
			return err;
		atomic_inc(&f->nodes[n].spawned);
	}
	return 0;
}

static int spawn_children(struct fjq_worker *w, struct fjq_task *task)
{
	struct forest_node *node = container_of(task, struct forest_node, spawner);
	struct forest *f = node->forest;
	int first = (node - f->nodes) * f->fanout + 1;

	return spawn_nodes(w, first, first + f->fanout, f);
}

static void maybe_nap(struct fjq_worker *w, u32 dice)
{
	if (dice == 0)
		fjq_block_begin(w);
	if (dice <= 1)
		usleep_range(50, 100);
	if (dice == 0)
		fjq_block_end(w);
}

static int node_run(struct fjq_worker *w, struct fjq_group *group, void *args)
{
	struct forest *f = container_of(group, struct forest, group);
	int n = *(int *)args, first = n * f->fanout + 1, err;
	struct forest_node *node = &f->nodes[n];

	for (int i = 0; i < f->nr_nodes; i++) {
		if (READ_ONCE(f->nodes[i].thread) == current)
			atomic_inc(&f->nested);
	}
	WRITE_ONCE(node->thread, current);
	atomic_inc(&node->ran);
	node->forest = f;
	fjq_task_init(&node->spawner, spawn_children);

	switch (roll(f, n, 0, 3)) {
	case 0:
		err = spawn_children(w, &node->spawner);
		break;
	case 1:
		fjq_fork(w, &node->spawner);
		maybe_nap(w, roll(f, n, 1, 8));
		err = fjq_join(w, &node->spawner);
		break;
	default:
		err = fjq_for(fjq_pool_of(w), first, first + f->fanout, 1, spawn_nodes, f);
	}
	maybe_nap(w, roll(f, n, 2, 16));
	WRITE_ONCE(node->thread, NULL);

	if (n != f->culprit)
		return err;
	if (!f->aborts)
		return -EIO;
	fjq_abort(w);
	return 0;
}

static void node_discard(struct fjq_group *group, fjq_group_fn fn, void *args)
{
	atomic_inc(&container_of(group, struct forest, group)->nodes[*(int *)args].discarded);
}

static void grow_forest(struct kunit *test, struct fjq_pool *pool, struct forest *f, u32 seed)
{
	int root = 0, wrong = 0, ran = 0, expected = 0, status;

	memset(f, 0, sizeof(*f));
	f->group.discard = node_discard;
	f->seed = seed;
	f->nr_nodes = 1 + roll(f, -1, 0, MAX_NODES);
	f->fanout = 1 + roll(f, -1, 1, 8);
	f->culprit = roll(f, -1, 2, 2 * f->nr_nodes);
	f->aborts = roll(f, -1, 3, 2);
	if (f->culprit < f->nr_nodes)
		expected = f->aborts ? -ECANCELED : -EIO;
	atomic_set(&f->nodes[root].spawned, 1);

	status = fjq_group_run(pool, &f->group, node_run, &root);
	for (struct forest_node *node = f->nodes; node < f->nodes + f->nr_nodes; node++) {
		ran += atomic_read(&node->ran);
		wrong += READ_ONCE(node->thread) ||
			 atomic_read(&node->ran) + atomic_read(&node->discarded) !=
			 atomic_read(&node->spawned);
	}
	KUNIT_EXPECT_EQ_MSG(test, status, expected, "seed %u", seed);
	KUNIT_EXPECT_EQ_MSG(test, wrong, 0, "seed %u", seed);
	KUNIT_EXPECT_EQ_MSG(test, atomic_read(&f->nested), 0, "seed %u", seed);
	if (!expected)
		KUNIT_EXPECT_EQ_MSG(test, ran, f->nr_nodes, "seed %u", seed);
}

/* Each task runs or is discarded once, none inside another, and the status names the cause. */
static void random_groups_keep_their_promises(struct kunit *test)
{
	struct forest *f = fixture_array(test, 1, sizeof(*f));
	struct fjq_pool *pools[] = {
		make_pool(test, ALONE),
		make_pool(test, .nr_workers = 2),
		make_pool(test, .nr_workers = 4, .max_spares = 2, .debug = true),
		make_pool(test, .nr_workers = 3, .oldest_first = true),
	};

	for (u32 seed = 0; seed < ROUNDS(800); seed++)
		grow_forest(test, pools[seed % ARRAY_SIZE(pools)], f, seed);
}

static struct kunit_case spawn_cases[] = {
	KUNIT_CASE(a_producer_with_no_helper_is_refused),
	KUNIT_CASE(so_is_one_whose_helpers_wait_for_its_mutex),
	KUNIT_CASE(small_tasks_leave_room_for_a_large_one),
	KUNIT_CASE(a_producer_is_held_back_while_others_drain_the_group),
	KUNIT_CASE(a_join_runs_no_spawned_task),
	KUNIT_CASE(nor_does_one_that_helps_a_thief),
	KUNIT_CASE(tasks_that_respawn_themselves_starve_no_other),
	KUNIT_CASE(a_group_whose_last_task_aborts_is_cancelled),
	KUNIT_CASE(call_all_returns_the_error_that_cancelled_the_others),
	KUNIT_CASE(random_groups_keep_their_promises),
	{ }
};

static struct kunit_suite spawn_suite = {
	.name = "fjq-spawn",
	.test_cases = spawn_cases,
};

kunit_test_suite(spawn_suite);
