// SPDX-License-Identifier: GPL-2.0
/* Tasks that finish their parent instead of being joined. */

#include "fixture.h"

/* Node n has the children n * arity + 1 and on. */
struct tree {
	struct node *nodes;
	int count;
	int arity;
	int failing;			/* the node whose compute fails, or 0 */
	int failing_late;		/* or whose completion does */
	int aborting;
	atomic_t computed;
	atomic_t released;
};

struct node {
	struct fjq_completer c;
	struct tree *tree;
	int rank;			/* among the computes, from 1 */
	int size;			/* of its subtree, once complete */
};

static const struct fjq_completer_ops node_ops;

#define for_each_child(i, t, n) \
	for (int i = (n) * (t)->arity + 1; i <= ((n) + 1) * (t)->arity && i < (t)->count; i++)

static int node_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	struct node *node = container_of(c, struct node, c);
	struct tree *t = node->tree;
	int n = node - t->nodes;

	node->rank = atomic_inc_return(&t->computed);
	if (n && n == t->aborting)
		fjq_abort(w);
	for_each_child(i, t, n) {
		t->nodes[i].tree = t;
		fjq_completer_init(&t->nodes[i].c, &node_ops);
		fjq_completer_fork(w, c, &t->nodes[i].c);
	}
	return n && n == t->failing ? -EIO : 0;
}

static int node_complete(struct fjq_worker *w, struct fjq_completer *c)
{
	struct node *node = container_of(c, struct node, c);
	struct tree *t = node->tree;
	int n = node - t->nodes;

	node->size = 1;
	for_each_child(i, t, n)
		node->size += t->nodes[i].size;
	return n && n == t->failing_late ? -EPERM : 0;
}

static void node_release(struct fjq_completer *c)
{
	atomic_inc(&container_of(c, struct node, c)->tree->released);
	memset(c, 0x6b, sizeof(*c));
}

static const struct fjq_completer_ops node_ops = { node_compute, node_complete, node_release };

static int tree_call(struct kunit *test, struct fjq_worker *w, struct tree *t)
{
	t->nodes = fixture_array(test, t->count, sizeof(*t->nodes));
	t->nodes->tree = t;
	fjq_completer_init(&t->nodes->c, &node_ops);
	return fjq_completer_call(w, &t->nodes->c);
}

JOB_TEST(a_chain_of_a_million_needs_no_stack, .nr_workers = 2, NO_SPARES)
{
	struct tree t = { .count = ROUNDS(1000000), .arity = 1 };

	KUNIT_EXPECT_EQ(test, tree_call(test, w, &t), 0);
	KUNIT_EXPECT_EQ(test, t.nodes->size, t.count);
	KUNIT_EXPECT_EQ(test, atomic_read(&t.released), t.count);
}

JOB_TEST(parents_complete_after_their_children, .nr_workers = 4)
{
	struct tree t = { .count = ROUNDS(200000), .arity = 3 };

	KUNIT_EXPECT_EQ(test, tree_call(test, w, &t), 0);
	KUNIT_EXPECT_EQ(test, t.nodes->size, t.count);
	KUNIT_EXPECT_EQ(test, atomic_read(&t.computed), t.count);
}

JOB_TEST(an_error_skips_the_completions_above_it, .nr_workers = 2)
{
	struct tree t = { .count = 15, .arity = 2, .failing = 3 };
	struct tree late = { .count = 15, .arity = 2, .failing_late = 3 };

	KUNIT_EXPECT_EQ(test, tree_call(test, w, &t), -EIO);
	KUNIT_EXPECT_EQ(test, t.nodes[0].size + t.nodes[1].size + t.nodes[3].size, 0);
	KUNIT_EXPECT_EQ(test, t.nodes[2].size, 7);
	KUNIT_EXPECT_EQ(test, atomic_read(&t.released), 15);
	KUNIT_EXPECT_EQ(test, tree_call(test, w, &late), -EPERM);
}

JOB_TEST(release_runs_for_the_cancelled, ALONE)
{
	struct tree t = { .count = 7, .arity = 2, .aborting = 2 }, unstarted = { .count = 7 };

	KUNIT_EXPECT_EQ(test, tree_call(test, w, &t), -ECANCELED);
	KUNIT_EXPECT_EQ(test, atomic_read(&t.computed), 2);
	KUNIT_EXPECT_EQ(test, atomic_read(&t.released), 5);
	KUNIT_EXPECT_EQ(test, tree_call(test, w, &unstarted), -ECANCELED);
	KUNIT_EXPECT_EQ(test, atomic_read(&unstarted.released), 1);
}

JOB_TEST(newest_first_by_default, ALONE)
{
	struct tree t = { .count = 4, .arity = 3 };

	KUNIT_EXPECT_EQ(test, tree_call(test, w, &t), 0);
	for (int n = 1; n < t.count; n++)
		KUNIT_EXPECT_EQ(test, t.nodes[n].rank, 5 - n);
}

JOB_TEST(oldest_first_on_request, ALONE, .oldest_first = true)
{
	struct tree t = { .count = 13, .arity = 3 }, above = t;
	struct probe *older = make_probes(test, 1);

	KUNIT_EXPECT_EQ(test, tree_call(test, w, &t), 0);
	for (int n = 0; n < t.count; n++)
		KUNIT_EXPECT_EQ(test, t.nodes[n].rank, n + 1);

	/* But never a task from outside the tree. */
	fjq_fork(w, &older->task);
	KUNIT_EXPECT_EQ(test, tree_call(test, w, &above), 0);
	KUNIT_EXPECT_EQ(test, runs(older), 0);
	fjq_join(w, &older->task);
}

/* Each of a chain waits until its child has started, so only another thread can run that. */
struct relay {
	struct fjq_completer c;
	struct kunit *test;
	struct relay *child;
	struct task_struct *thread;
};

static int relay_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	struct relay *r = container_of(c, struct relay, c);

	WRITE_ONCE(r->thread, current);
	if (r->child) {
		fjq_completer_fork(w, c, &r->child->c);
		EXPECT_SOON(r->test, READ_ONCE(r->child->thread));
	}
	return 0;
}

JOB_TEST(the_caller_helps_its_tree, .nr_workers = 2, NO_SPARES)
{
	static const struct fjq_completer_ops ops = { .compute = relay_compute };
	struct relay r[3] = { { .child = &r[1] }, { .child = &r[2] } };

	for (int i = 0; i < 3; i++) {
		r[i].test = test;
		fjq_completer_init(&r[i].c, &ops);
	}
	KUNIT_EXPECT_EQ(test, fjq_completer_call(w, &r->c), 0);
	KUNIT_EXPECT_PTR_EQ(test, r[2].thread, current);
	KUNIT_EXPECT_EQ(test, counted(w, HELP_THIEF), 1);
}

static struct kunit_case completer_cases[] = {
	KUNIT_CASE(a_chain_of_a_million_needs_no_stack),
	KUNIT_CASE(parents_complete_after_their_children),
	KUNIT_CASE(an_error_skips_the_completions_above_it),
	KUNIT_CASE(release_runs_for_the_cancelled),
	KUNIT_CASE(newest_first_by_default),
	KUNIT_CASE(oldest_first_on_request),
	KUNIT_CASE(the_caller_helps_its_tree),
	{ }
};

static struct kunit_suite completer_suite = {
	.name = "fjq-completer",
	.test_cases = completer_cases,
};

kunit_test_suite(completer_suite);
