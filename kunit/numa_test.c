// SPDX-License-Identifier: GPL-2.0
/* Loops and jobs near a NUMA node.  fjq-near runs on any machine, and fjq-numa on two nodes. */

#include <linux/nodemask.h>
#include <linux/topology.h>

#include "fixture.h"

#define ITEMS		1000
/* One node may get this many items ahead of the other. */
#define LEAD		20

/* Each number from a few below the first node to a few beyond the last, and the extremes. */
#define NR_ODD_NODES	(nr_node_ids + 8)

static int odd_node(unsigned int n)
{
	n %= NR_ODD_NODES;
	return n == 0 ? INT_MIN : n == 1 ? INT_MAX : n == 2 ? MAX_NUMNODES : (int)n - 6;
}

struct scattered {
	struct fjq_loop loop;
	atomic_t asked;
	atomic_t visits[ITEMS];
};

/* It gives another answer each time that it is asked. */
static int fickle_node_of(u64 index, void *arg)
{
	struct scattered *s = arg;

	return odd_node(atomic_inc_return(&s->asked));
}

static int scattered_body(struct fjq_worker *w, u64 start, u64 end, unsigned int slot, void *arg)
{
	struct scattered *s = arg;

	if (start < s->loop.start || end > s->loop.end ||
	    (s->loop.max_chunk && end - start > s->loop.max_chunk))
		return -ERANGE;
	for (u64 i = start; i < end; i++)
		atomic_inc(&s->visits[i - s->loop.start]);
	return 0;
}

/* That takes in whichever nodes of this machine are offline or have no CPU. */
static void a_loop_loses_no_item_to_an_odd_node(struct kunit *test)
{
	struct scattered *s = fixture_array(test, 1, sizeof(*s));

	for (int chunk = 0; chunk < 10; chunk++) {
		int wrong = 0;

		memset(s, 0, sizeof(*s));
		s->loop = (struct fjq_loop) {
			.start = 7, .end = 7 + ITEMS, .min_chunk = chunk, .max_chunk = chunk,
			.body = scattered_body, .node_of = fickle_node_of, .arg = s,
		};
		KUNIT_EXPECT_EQ(test, fjq_loop_run(NULL, &s->loop), 0);
		for (int i = 0; i < ITEMS; i++)
			wrong += atomic_read(&s->visits[i]) != 1;
		KUNIT_EXPECT_EQ(test, wrong, 0);
		if (nr_online_nodes > 1)
			KUNIT_EXPECT_GT(test, atomic_read(&s->asked), 0);
	}
}

static void a_job_near_an_odd_node_runs_anywhere(struct kunit *test)
{
	struct probe *p = make_probes(test, 1);

	for (unsigned int n = 0; n < NR_ODD_NODES; n++) {
		KUNIT_ASSERT_EQ(test, fjq_submit_near(NULL, &p->job, odd_node(n)), 0);
		KUNIT_EXPECT_EQ(test, fjq_wait(&p->job), 0);
		KUNIT_EXPECT_EQ(test, runs(p), n + 1);
	}
}

static struct kunit_case near_cases[] = {
	KUNIT_CASE(a_loop_loses_no_item_to_an_odd_node),
	KUNIT_CASE(a_job_near_an_odd_node_runs_anywhere),
	{ }
};

static struct kunit_suite near_suite = {
	.name = "fjq-near",
	.test_cases = near_cases,
};

/* Each case of fjq-numa finds this in test->priv. */
struct machine {
	int nodes[2];
	bool lopsided;			/* every item is on nodes[0] */
	atomic_t begun[2];		/* items, by the node that they ran on */
	atomic_t at_home;
};

static int find_two_nodes(struct kunit *test)
{
	struct machine *m = fixture_array(test, 1, sizeof(*m));
	int node, cpu, found = 0;

	for_each_online_node(node) {
		bool usable = false;

		for_each_cpu_and(cpu, cpumask_of_node(node), cpu_online_mask)
			usable |= !isolated_at_boot(cpu);
		if (usable && found++ < 2)
			m->nodes[found - 1] = node;
	}
	if (found != 2)
		kunit_skip(test, "needs two nodes with CPUs");
	test->priv = m;
	return 0;
}

static int striped_node_of(u64 index, void *arg)
{
	const struct machine *m = arg;

	return m->nodes[!m->lopsided && index & 8];
}

/*
 * In a guest, a host that is busy makes one node slower than the other, and the faster would
 * rightly take its items.  So each waits for the other, which makes the items equal.  They
 * spin, so that the kernel moves no thread to a node that seems idle.
 */
static int in_step_body(struct fjq_worker *w, u64 start, u64 end, unsigned int slot, void *arg)
{
	struct machine *m = arg;
	int node = numa_node_id(), here = node == m->nodes[1];
	int rank = atomic_inc_return(&m->begun[here]);

	if (node == striped_node_of(start, m))
		atomic_inc(&m->at_home);
	return spin_until(atomic_read(&m->begun[!here]) + LEAD >= rank ||
			  atomic_read(&m->begun[0]) + atomic_read(&m->begun[1]) == ITEMS) ?
	       0 : -ETIMEDOUT;
}

static void run_in_step(struct kunit *test, struct machine *m)
{
	struct fjq_loop loop = {
		.end = ITEMS, .max_chunk = 1, .body = in_step_body, .node_of = striped_node_of,
		.arg = m,
	};

	KUNIT_EXPECT_EQ(test, fjq_loop_run(make_pool(test, NO_SPARES), &loop), 0);
}

static void evenly_spread_items_run_on_their_own_node(struct kunit *test)
{
	struct machine *m = test->priv;

	run_in_step(test, m);
	kunit_info(test, "%d of %d items ran on their own node\n", atomic_read(&m->at_home), ITEMS);
	KUNIT_EXPECT_GE(test, atomic_read(&m->at_home), ITEMS * 9 / 10);
}

static void the_other_node_helps_with_items_that_are_all_on_one(struct kunit *test)
{
	struct machine *m = test->priv;

	m->lopsided = true;
	run_in_step(test, m);
	KUNIT_EXPECT_GE(test, atomic_read(&m->begun[1]), ITEMS / 4);
}

static bool all_asleep(struct fjq_pool *pool)
{
	for (unsigned int id = 0; id < pool->nr_workers; id++) {
		struct fjq_thread *t = pool->threads[id];

		if (READ_ONCE(t->own_shift.state) != FJQ_IDLE || task_is_running(t->kthread.task))
			return false;
	}
	return true;
}

/*
 * A job that waits for a tick is offered to other nodes, so nobody else must wake up to take it.  The
 * tick would wake someone, and so would a wait that found it queued.
 */
static void a_job_starts_on_the_node_that_it_asks_for(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, NO_SPARES);
	struct probe *p = make_probes(test, 1);
	struct machine *m = test->priv;

	stop_the_tick(pool);
	for (int round = 0; round < 20; round++) {
		int node = m->nodes[round / 2 % 2];

		EXPECT_SOON(test, all_asleep(pool));
		/* Nor does it matter if the pool's jobs have lately been long. */
		for (unsigned int id = 0; round >= 10 && id < pool->nr_seats; id++)
			WRITE_ONCE(pool->queue->lanes[id].cost_ns, FJQ_TICK_NS);
		KUNIT_EXPECT_EQ(test, fjq_submit_near(pool, &p->job, node), 0);
		EXPECT_SOON(test, runs(p) > round);
		KUNIT_EXPECT_EQ(test, fjq_wait(&p->job), 0);
		KUNIT_EXPECT_EQ(test, cpu_to_node(p->cpu), node);
	}
	restart_the_tick(pool);
}

static void a_job_starts_elsewhere_if_its_node_has_no_worker(struct kunit *test)
{
	struct machine *m = test->priv;
	struct fjq_pool *pool = make_pool(test, .cpus = cpumask_of_node(m->nodes[0]));
	struct probe *p = make_probes(test, 1);

	KUNIT_ASSERT_EQ(test, fjq_submit_near(pool, &p->job, m->nodes[1]), 0);
	KUNIT_EXPECT_EQ(test, fjq_wait(&p->job), 0);
	KUNIT_EXPECT_EQ(test, cpu_to_node(p->cpu), m->nodes[0]);
}

/* On one node a loop does not even ask node_of(), so the odd nodes are tried here too. */
static struct kunit_case numa_cases[] = {
	KUNIT_CASE(evenly_spread_items_run_on_their_own_node),
	KUNIT_CASE(the_other_node_helps_with_items_that_are_all_on_one),
	KUNIT_CASE(a_job_starts_on_the_node_that_it_asks_for),
	KUNIT_CASE(a_job_starts_elsewhere_if_its_node_has_no_worker),
	KUNIT_CASE(a_loop_loses_no_item_to_an_odd_node),
	KUNIT_CASE(a_job_near_an_odd_node_runs_anywhere),
	{ }
};

static struct kunit_suite numa_suite = {
	.name = "fjq-numa",
	.init = find_two_nodes,
	.test_cases = numa_cases,
};

kunit_test_suites(&near_suite, &numa_suite);
