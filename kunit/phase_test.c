// SPDX-License-Identifier: GPL-2.0
/* Completers that go in phases or add to their ancestors, and the algorithms as such. */

#include "sweep.h"

#define KIDS	4

/* Forks all its kids in each phase. */
struct phased {
	struct fjq_completer c;
	struct fjq_completer kids[KIDS];
	int nr_phases;
	int failing;			/* the phase, from 1, whose kids fail; or 0 */
	int phase;
	atomic_t kids_done;
	int completed;
	int released;
};

static int kid_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	struct phased *p = container_of(c->parent, struct phased, c);

	udelay(5);
	atomic_inc(&p->kids_done);
	return p->phase == p->failing ? -EIO : 0;
}

static int phased_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	static const struct fjq_completer_ops ops = { .compute = kid_compute };
	struct phased *p = container_of(c, struct phased, c);

	if (atomic_read(&p->kids_done) != p->phase * KIDS)
		return -EILSEQ;
	if (p->phase == p->nr_phases)
		return 0;
	p->phase++;
	for (int i = 0; i < KIDS; i++) {
		fjq_completer_init(&p->kids[i], &ops);
		fjq_completer_fork(w, c, &p->kids[i]);
	}
	return FJQ_COMPLETER_AGAIN;
}

static int phased_complete(struct fjq_worker *w, struct fjq_completer *c)
{
	container_of(c, struct phased, c)->completed++;
	return 0;
}

static void phased_release(struct fjq_completer *c)
{
	container_of(c, struct phased, c)->released++;
}

static int phased_invoke(struct kunit *test, struct phased *p)
{
	static const struct fjq_completer_ops ops = {
		.compute = phased_compute, .complete = phased_complete, .release = phased_release,
	};

	fjq_completer_init(&p->c, &ops);
	return fjq_completer_invoke(make_pool(test, .nr_workers = 3, NO_SPARES), &p->c, false);
}

static void a_phase_begins_when_the_last_ones_children_are_done(struct kunit *test)
{
	struct phased p = { .nr_phases = ROUNDS(5000) };

	KUNIT_EXPECT_EQ(test, phased_invoke(test, &p), 0);
	KUNIT_EXPECT_EQ(test, p.phase, p.nr_phases);
	KUNIT_EXPECT_EQ(test, p.completed, 1);
	KUNIT_EXPECT_EQ(test, p.released, 1);
}

static void a_failed_child_ends_the_phases(struct kunit *test)
{
	struct phased p = { .nr_phases = 10, .failing = 3 };

	KUNIT_EXPECT_EQ(test, phased_invoke(test, &p), -EIO);
	KUNIT_EXPECT_EQ(test, p.phase, 3);
	KUNIT_EXPECT_EQ(test, p.completed, 0);
	KUNIT_EXPECT_EQ(test, p.released, 1);
}

/* A root and two of its children. */
struct family {
	struct fjq_completer root;
	struct fjq_completer elder;
	struct fjq_completer younger;
	bool lazy;
	atomic_t started;		/* children, in these two */
	atomic_t released;
};

static struct family *family_of(struct fjq_completer *c)
{
	return container_of(c->parent ?: c, struct family, root);
}

static void child_release(struct fjq_completer *c)
{
	atomic_inc(&family_of(c)->released);
}

/* As the elder's child, this would wait for its own parent. */
static int outlive_the_elder(struct fjq_worker *w, struct fjq_completer *c)
{
	return eventually(atomic_read(&family_of(c)->released)) ? -EIO : -ETIMEDOUT;
}

static int add_the_younger(struct fjq_worker *w, struct fjq_completer *c)
{
	struct family *f = family_of(c);

	fjq_completer_add(w, &f->root, &f->younger, f->lazy);
	return 0;
}

static int fork_the_elder(struct fjq_worker *w, struct fjq_completer *c)
{
	fjq_completer_fork(w, c, &family_of(c)->elder);
	return 0;
}

static void an_added_child_holds_up_only_its_parent(struct kunit *test)
{
	static const struct fjq_completer_ops root = { .compute = fork_the_elder };
	static const struct fjq_completer_ops elder = {
		.compute = add_the_younger, .release = child_release,
	};
	static const struct fjq_completer_ops younger = {
		.compute = outlive_the_elder, .release = child_release,
	};

	for (int lazy = 0; lazy < 2; lazy++) {
		struct family f = { .lazy = lazy };

		fjq_completer_init(&f.root, &root);
		fjq_completer_init(&f.elder, &elder);
		fjq_completer_init(&f.younger, &younger);
		KUNIT_EXPECT_EQ(test, fjq_completer_invoke(NULL, &f.root, false), -EIO);
		KUNIT_EXPECT_EQ(test, atomic_read(&f.released), 2);
	}
}

static int fail_when_cancelled(struct fjq_worker *w, struct fjq_completer *c)
{
	atomic_inc(&family_of(c)->started);
	return eventually(fjq_cancelled(w)) ? -EPIPE : -ETIMEDOUT;
}

/* The elder has the only other thread, so the younger cannot start before the cancellation. */
static int fail_early(struct fjq_worker *w, struct fjq_completer *c)
{
	struct family *f = family_of(c);

	fjq_completer_add(w, c, &f->elder, true);
	if (!eventually(atomic_read(&f->started)))
		return -ETIMEDOUT;
	fjq_completer_add(w, c, &f->younger, false);
	fjq_completer_fail(w, c, -EIO);
	/* By then the elder's error has reached the root. */
	return eventually(atomic_read(&f->released) == 2) ? 0 : -ETIMEDOUT;
}

static void a_failure_comes_before_the_errors_that_it_causes(struct kunit *test)
{
	static const struct fjq_completer_ops root = { .compute = fail_early };
	static const struct fjq_completer_ops child = {
		.compute = fail_when_cancelled, .release = child_release,
	};
	struct family f = { };

	fjq_completer_init(&f.root, &root);
	fjq_completer_init(&f.elder, &child);
	fjq_completer_init(&f.younger, &child);
	KUNIT_EXPECT_EQ(test, fjq_completer_invoke(make_pool(test, ALONE), &f.root, false), -EIO);
	KUNIT_EXPECT_EQ(test, atomic_read(&f.started), 1);
	KUNIT_EXPECT_EQ(test, atomic_read(&f.released), 2);
}

struct endless {
	struct fjq_completer c;
	struct probe *p;
	unsigned long deadline;
};

static int endless_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	struct endless *e = container_of(c, struct endless, c);

	atomic_set(&e->p->runs, 1);
	return time_before(jiffies, e->deadline) ? FJQ_COMPLETER_AGAIN : -ETIMEDOUT;
}

static int invoke_endless(struct probe *p)
{
	static const struct fjq_completer_ops ops = { .compute = endless_compute };
	struct endless e = { .p = p, .deadline = jiffies + PATIENCE };

	fjq_completer_init(&e.c, &ops);
	return fjq_completer_invoke(NULL, &e.c, true);
}

static void endless_phases_are_killed(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, run_and_kill(test, invoke_endless, make_probes(test, 1)), -EINTR);
}

struct batch {
	struct fjq_completer c;
	struct fjq_completer *children[NR_STAGES + 1];
};

static int batch_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	struct batch *b = container_of(c, struct batch, c);

	for (int i = 0; i < ARRAY_SIZE(b->children); i++)
		fjq_completer_fork(w, c, b->children[i]);
	return 0;
}

static int cmp_u32(const void *a, const void *b, const void *priv)
{
	return (*(const u32 *)a > *(const u32 *)b) - (*(const u32 *)a < *(const u32 *)b);
}

static void the_algorithms_run_side_by_side_as_children(struct kunit *test)
{
	static const struct fjq_completer_ops ops = { .compute = batch_compute };
	struct fjq_pool *pool = make_pool(test, .nr_workers = 3);
	struct sweep *sweeps = fixture_array(test, NR_STAGES, sizeof(*sweeps));
	u32 num = 1 << 15, *array = fixture_array(test, num, sizeof(*array)), wrong = 0;
	struct batch b;

	for_each_stage(stage) {
		sweeps[stage].stage = stage;
		sweeps[stage].end = 10007;
		sweeps[stage].max_chunk = 5;
		b.children[stage] = sweep_completer(test, &sweeps[stage]);
	}
	/* An odd factor permutes the numbers below a power of two. */
	for (u32 i = 0; i < num; i++)
		array[i] = i * 20021 % num;
	b.children[NR_STAGES] = fjq_sort_create(array, num, sizeof(*array), cmp_u32, NULL, NULL);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, b.children[NR_STAGES]);

	fjq_completer_init(&b.c, &ops);
	KUNIT_EXPECT_EQ(test, fjq_completer_invoke(pool, &b.c, false), 0);
	for_each_stage(stage)
		expect_swept(test, &sweeps[stage]);
	for (u32 i = 0; i < num; i++)
		wrong += array[i] != i;
	KUNIT_EXPECT_EQ(test, wrong, 0);
}

static int fail_if_marked(struct fjq_worker *w, struct sweep *s, u64 start, u64 end)
{
	return sweep_marked(s, start, end) ? -EIO : 0;
}

static void error_body(struct kunit *test, struct fjq_worker *w)
{
	KUNIT_EXPECT_EQ(test, fjq_completer_call(w, test->priv), -EIO);
	KUNIT_EXPECT_TRUE(test, fjq_cancelled(w));
}

static void an_algorithms_error_cancels_the_job_around_it(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);

	for_each_stage(stage) {
		struct sweep s = {
			.stage = stage, .end = 1000, .hook = fail_if_marked, .from = 500, .to = 501,
		};

		test->priv = sweep_completer(test, &s);
		run_in_job(test, pool, error_body);
	}
}

static void nonsense_is_refused_as_a_completer_too(struct kunit *test)
{
	u32 array[2];

	for_each_stage(stage) {
		struct sweep s = { .stage = stage, .end = 10 };
		struct fjq_completer *c = sweep_completer(test, &s);

		s.loop.start = 11;
		s.fold.start = 11;
		KUNIT_EXPECT_EQ(test, fjq_completer_invoke(NULL, c, false), -EINVAL);
		KUNIT_EXPECT_EQ(test, atomic64_read(&s.longest[stage]), 0);
	}
	KUNIT_EXPECT_EQ(test, PTR_ERR(fjq_sort_create(array, 2, 0, cmp_u32, NULL, NULL)), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(fjq_sort_create(array, 2, 4, NULL, NULL, NULL)), -EINVAL);
}

static struct kunit_case phase_cases[] = {
	KUNIT_CASE(a_phase_begins_when_the_last_ones_children_are_done),
	KUNIT_CASE(a_failed_child_ends_the_phases),
	KUNIT_CASE(an_added_child_holds_up_only_its_parent),
	KUNIT_CASE(a_failure_comes_before_the_errors_that_it_causes),
	KUNIT_CASE(endless_phases_are_killed),
	KUNIT_CASE(the_algorithms_run_side_by_side_as_children),
	KUNIT_CASE(an_algorithms_error_cancels_the_job_around_it),
	KUNIT_CASE(nonsense_is_refused_as_a_completer_too),
	{ }
};

static struct kunit_suite phase_suite = {
	.name = "fjq-phase",
	.test_cases = phase_cases,
};

kunit_test_suite(phase_suite);
