// SPDX-License-Identifier: GPL-2.0
/* What a caller passes on to its tasks and callbacks, what it must not, and callers in bulk. */

#include <linux/prandom.h>
#include <linux/sched/mm.h>

#include "crowd.h"

static void a_job_that_was_never_submitted_is_not_waited_for(struct kunit *test)
{
	struct probe *p = make_probes(test, 1);

	KUNIT_EXPECT_EQ(test, fjq_wait(&p->job), -EINVAL);
	KUNIT_EXPECT_EQ(test, fjq_cancel_sync(&p->job), -EINVAL);
	/* Neither has spoilt the job.  Once it is over, both give its status. */
	p->status = -EIO;
	KUNIT_EXPECT_EQ(test, probe_submit(NULL, p), 0);
	KUNIT_EXPECT_EQ(test, fjq_wait(&p->job), -EIO);
	KUNIT_EXPECT_EQ(test, fjq_cancel_sync(&p->job), -EIO);
}

static int do_nothing(struct fjq_worker *w, struct fjq_task *task)
{
	return 0;
}

/* A job whose callback cleans up 1000 items in a loop. */
struct tidy {
	struct fjq_task task;
	struct fjq_job job;
	struct fjq_pool *pool;		/* for the loop */
	atomic_t cleaned;
};

static int clean_body(struct fjq_worker *w, u64 start, u64 end, void *cleaned)
{
	atomic_add(end - start, cleaned);
	return fjq_poll(w);
}

static void tidy_done(struct fjq_job *job, int status)
{
	struct tidy *t = container_of(job, struct tidy, job);

	fjq_for(t->pool, 0, 1000, 10, clean_body, &t->cleaned);
}

JOB_TEST(a_callback_is_not_cancelled_with_the_task_that_cancels_its_job, ALONE)
{
	fjq_abort(w);
	for (int own_pool = 0; own_pool < 2; own_pool++) {
		struct tidy t = { .pool = own_pool ? fjq_pool_of(w) : NULL };

		fjq_task_init(&t.task, do_nothing);
		fjq_job_init(&t.job, &t.task, tidy_done);
		KUNIT_EXPECT_EQ(test, fjq_submit(fjq_pool_of(w), &t.job), 0);
		KUNIT_EXPECT_EQ(test, fjq_cancel_sync(&t.job), -ECANCELED);
		KUNIT_EXPECT_EQ(test, atomic_read(&t.cleaned), 1000);
		KUNIT_EXPECT_TRUE(test, fjq_cancelled(w));
	}
}

/* Memory that holds one job after another, as a slab's object does. */
struct tenancy {
	struct fjq_task task;
	struct fjq_job job;
	struct kunit *test;
	atomic_t callbacks;
	struct completion unlocked;
};

/* The first job's callback acts as if it had freed the job and then waited for a mutex. */
static void tenant_done(struct fjq_job *job, int status)
{
	struct tenancy *t = container_of(job, struct tenancy, job);

	if (atomic_inc_return(&t->callbacks) == 1)
		KUNIT_EXPECT_NE(t->test, wait_for_completion_timeout(&t->unlocked, PATIENCE), 0);
}

static void a_new_job_does_not_wait_for_the_callback_of_an_old_one_there(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);
	struct tenancy *t = fixture_array(test, 1, sizeof(*t));
	int status;

	t->test = test;
	init_completion(&t->unlocked);
	fjq_task_init(&t->task, do_nothing);
	fjq_job_init(&t->job, &t->task, tenant_done);
	KUNIT_EXPECT_EQ(test, fjq_submit(pool, &t->job), 0);
	/* Pairs with the increment in tenant_done(). */
	EXPECT_SOON(test, atomic_read_acquire(&t->callbacks));

	fjq_job_init(&t->job, &t->task, tenant_done);
	KUNIT_EXPECT_EQ(test, fjq_cancel_sync(&t->job), -EINVAL);
	KUNIT_EXPECT_EQ(test, fjq_submit(pool, &t->job), 0);
	status = fjq_cancel_sync(&t->job);
	KUNIT_EXPECT_TRUE(test, !status || status == -ECANCELED);
	KUNIT_EXPECT_EQ(test, atomic_read(&t->callbacks), 2);

	/* Nor does one that is left to run. */
	fjq_job_init(&t->job, &t->task, tenant_done);
	KUNIT_EXPECT_EQ(test, fjq_submit(pool, &t->job), 0);
	EXPECT_SOON(test, atomic_read(&t->callbacks) == 3);
	complete(&t->unlocked);
	fjq_pool_flush(pool);
}

#define NR_SCOPED	50
#define SCOPE_FLAGS	(PF_MEMALLOC_NOFS | PF_MEMALLOC_NOIO)

/* The last has no flag, and shows that thieves do not keep one. */
static const unsigned int scopes[] = { PF_MEMALLOC_NOFS, PF_MEMALLOC_NOIO, 0 };

static unsigned int enter_scope(unsigned int scope)
{
	if (scope == PF_MEMALLOC_NOFS)
		return memalloc_nofs_save();
	return scope ? memalloc_noio_save() : 0;
}

static void leave_scope(unsigned int scope, unsigned int saved)
{
	if (scope == PF_MEMALLOC_NOFS)
		memalloc_nofs_restore(saved);
	else if (scope)
		memalloc_noio_restore(saved);
}

static void fork_in_each_scope(struct kunit *test, struct fjq_worker *w)
{
	struct probe *p = test->priv;

	for (int s = 0; s < ARRAY_SIZE(scopes); s++, p += NR_SCOPED) {
		unsigned int saved = enter_scope(scopes[s]);
		int kept = 0;

		for (int i = 0; i < NR_SCOPED; i++)
			fjq_fork(w, &p[i].task);
		for (int i = 0; i < NR_SCOPED; i++)
			EXPECT_SOON(test, runs(&p[i]));
		for (int i = NR_SCOPED; i--;) {
			KUNIT_EXPECT_EQ(test, fjq_join(w, &p[i].task), 0);
			kept += (p[i].flags & SCOPE_FLAGS) == scopes[s];
		}
		leave_scope(scopes[s], saved);
		KUNIT_EXPECT_EQ_MSG(test, kept, NR_SCOPED, "scope %#x", scopes[s]);
	}
}

static void forks_carry_the_allocation_scope_to_thieves(struct kunit *test)
{
	test->priv = make_probes(test, ARRAY_SIZE(scopes) * NR_SCOPED);
	run_in_job(test, make_pool(test, .nr_workers = 2), fork_in_each_scope);
}

struct scoped_group {
	struct fjq_group group;
	struct kunit *test;
	atomic_t ran;
	atomic_t kept;
};

static int check_scope(struct fjq_worker *w, struct fjq_group *group, void *scope)
{
	struct scoped_group *g = container_of(group, struct scoped_group, group);

	if ((current->flags & SCOPE_FLAGS) == *(unsigned int *)scope)
		atomic_inc(&g->kept);
	atomic_inc(&g->ran);
	return 0;
}

static int spawn_in_each_scope(struct fjq_worker *w, struct fjq_group *group, void *unused)
{
	struct scoped_group *g = container_of(group, struct scoped_group, group);
	int err = 0;

	for (int s = 0; s < ARRAY_SIZE(scopes) && !err; s++) {
		unsigned int saved = enter_scope(scopes[s]);

		for (int i = 0; i < NR_SCOPED && !err; i++)
			err = fjq_spawn(w, group, check_scope, &scopes[s], sizeof(scopes[s]));
		EXPECT_SOON(g->test, err || atomic_read(&g->ran) == (s + 1) * NR_SCOPED);
		leave_scope(scopes[s], saved);
	}
	return err;
}

/* From another group's task, a spawn cannot go onto the deque. */
static int spawn_for_outer_group(struct fjq_worker *w, struct fjq_group *inner, void *outer)
{
	return spawn_in_each_scope(w, outer, NULL);
}

static int spawn_from_inner_group(struct fjq_worker *w, struct fjq_group *group, void *unused)
{
	return fjq_group_run(fjq_pool_of(w), &(struct fjq_group){ }, spawn_for_outer_group, group);
}

static void so_do_spawns(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);

	for (int nested = 0; nested < 2; nested++) {
		fjq_group_fn first = nested ? spawn_from_inner_group : spawn_in_each_scope;
		struct scoped_group g = { .test = test };

		KUNIT_EXPECT_EQ(test, fjq_group_run(pool, &g.group, first, NULL), 0);
		KUNIT_EXPECT_EQ(test, atomic_read(&g.kept), ARRAY_SIZE(scopes) * NR_SCOPED);
	}
}

#define NR_CALLERS	ROUNDS(2000)
#define TREE_LEVELS	12

struct census {
	unsigned int leaves;
	unsigned int slow;		/* forks that the inline paths could not handle alone */
};

FJQ_TASK(struct census, take_census, int, levels)
{
	FJQ_FUTURE(take_census) forked;
	struct census a, b;
	bool slow;

	if (!levels)
		return (struct census) { .leaves = 1 };
	slow = atomic_read(&w->doorbell) || !fjq_all_clear(w);
	FJQ_FORK(w, take_census, &forked, levels - 1);
	a = FJQ_CALL(w, take_census, levels - 1);
	b = FJQ_JOIN(w, take_census, &forked);
	return (struct census) { a.leaves + b.leaves, a.slow + b.slow + slow };
}

struct callers {
	struct fjq_pool *pool;
	atomic_t arrived;
	atomic_t leaves;
	atomic_t slow;
};

/* All the callers are inside their invokes at once, so most of them have no deque of the pool's. */
FJQ_TASK(int, meet_and_fork, struct callers *, all)
{
	int err = meet(&all->arrived, NR_CALLERS);
	struct census census = FJQ_CALL(w, take_census, TREE_LEVELS);

	atomic_add(census.leaves, &all->leaves);
	atomic_add(census.slow, &all->slow);
	return err;
}

static int caller_main(void *arg)
{
	struct callers *all = arg;
	int result = 0;

	return FJQ_INVOKE(all->pool, &result, meet_and_fork, all) ?: result;
}

static void two_thousand_callers_fork_on_the_fast_path(struct kunit *test)
{
	struct errand *threads = fixture_array(test, NR_CALLERS, sizeof(*threads));
	struct callers all = { .pool = make_pool(test, .nr_workers = 2) };
	int failed = 0, leaves = NR_CALLERS << TREE_LEVELS;

	for (int i = 0; i < NR_CALLERS; i++)
		start_errand(test, &threads[i], caller_main, &all);
	for (int i = 0; i < NR_CALLERS; i++)
		failed += !!finish_errand(&threads[i]);
	KUNIT_EXPECT_EQ(test, failed, 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&all.leaves), leaves);
	KUNIT_EXPECT_LT(test, atomic_read(&all.slow), leaves / 10);
	KUNIT_EXPECT_LT(test, fjq_pool_stat(all.pool, FJQ_STAT_POOL_LOCK), leaves / 10);
}

#define NR_SHUFFLED	ROUNDS(400000)

struct shuffled {
	struct fjq_task task;
	int turn;			/* which task is joined at this one's index */
	int runs;
};

static int shuffled_run(struct fjq_worker *w, struct fjq_task *task)
{
	container_of(task, struct shuffled, task)->runs++;
	return 0;
}

/* If a join searched the outstanding tasks, this would take minutes rather than a moment. */
static void fork_all_and_join_in_turn(struct kunit *test, struct fjq_worker *w)
{
	unsigned long end = jiffies + PATIENCE;
	struct shuffled *s = test->priv;
	int wrong = 0;

	for (int i = 0; i < NR_SHUFFLED; i++)
		fjq_fork(w, &s[i].task);
	for (int i = 0; i < NR_SHUFFLED; i++) {
		wrong += fjq_join(w, &s[s[i].turn].task) || s[s[i].turn].runs != 1;
		cond_resched();
	}
	KUNIT_EXPECT_EQ(test, wrong, 0);
	KUNIT_EXPECT_TRUE(test, time_before(jiffies, end));
}

static void very_many_tasks_are_joined_in_random_order(struct kunit *test)
{
	struct shuffled *s = fixture_array(test, NR_SHUFFLED, sizeof(*s));
	struct rnd_state random;

	prandom_seed_state(&random, 1);
	for (int i = 0; i < NR_SHUFFLED; i++) {
		int other = prandom_u32_state(&random) % (i + 1);

		fjq_task_init(&s[i].task, shuffled_run);
		s[i].turn = s[other].turn;
		s[other].turn = i;
	}
	test->priv = s;
	run_in_job(test, make_pool(test, ALONE), fork_all_and_join_in_turn);
}

static struct kunit_case caller_cases[] = {
	KUNIT_CASE(a_job_that_was_never_submitted_is_not_waited_for),
	KUNIT_CASE(a_callback_is_not_cancelled_with_the_task_that_cancels_its_job),
	KUNIT_CASE(a_new_job_does_not_wait_for_the_callback_of_an_old_one_there),
	KUNIT_CASE(forks_carry_the_allocation_scope_to_thieves),
	KUNIT_CASE(so_do_spawns),
	KUNIT_CASE(two_thousand_callers_fork_on_the_fast_path),
	KUNIT_CASE(very_many_tasks_are_joined_in_random_order),
	{ }
};

static struct kunit_suite caller_suite = {
	.name = "fjq-caller",
	.test_cases = caller_cases,
};

kunit_test_suite(caller_suite);
