// SPDX-License-Identifier: GPL-2.0
/* The private part of a deque, and taking it by force. */

#include <linux/hash.h>
#include <linux/sizes.h>

#include "fixture.h"

struct child {
	struct fjq_task task;
	atomic_t *ran;
	int rank;			/* in the order that the children ran, from 1 */
};

static int child_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct child *c = container_of(task, struct child, task);

	c->rank = atomic_inc_return(c->ran);
	return 0;
}

static struct child *make_children(struct kunit *test, int count)
{
	struct child *c = fixture_array(test, count, sizeof(*c));
	atomic_t *ran = fixture_array(test, 1, sizeof(*ran));

	for (int i = 0; i < count; i++) {
		c[i].ran = ran;
		fjq_task_init(&c[i].task, child_run);
	}
	return c;
}

/* No other thread wants tasks, so from now on forks stay private. */
static void go_quiet(struct kunit *test, struct fjq_worker *w)
{
	struct child *c = make_children(test, 1);

	stop_the_tick(fjq_pool_of(w));
	fjq_fork(w, &c->task);
	fjq_join(w, &c->task);
	fjq_poll(w);
}

static void fork_all(struct fjq_worker *w, struct child *c, int count)
{
	for (int i = 0; i < count; i++)
		fjq_fork(w, &c[i].task);
}

static int join_all(struct fjq_worker *w, struct child *c, int count)
{
	int wrong = 0;

	while (count--)
		wrong += fjq_join(w, &c[count].task) || !c[count].rank;
	restart_the_tick(fjq_pool_of(w));
	return wrong;
}

JOB_TEST(an_unwanted_fork_stays_off_the_ring, ALONE)
{
	struct fjq_thread *t = fjq_thread_of(w);
	struct child *c = make_children(test, 3);
	unsigned long top;

	go_quiet(test, w);
	top = t->ring.top;
	fork_all(w, c, 3);
	KUNIT_EXPECT_TRUE(test, fjq_deque_has_private(t));
	KUNIT_EXPECT_EQ(test, t->ring.top, top);
	KUNIT_EXPECT_EQ(test, join_all(w, c, 3), 0);
	KUNIT_EXPECT_EQ(test, t->ring.top, top);
}

/* The owner plays the thief, in a caller's place, and so gets no answer from itself. */
static struct fjq_thread *force_own_list(struct fjq_worker *w)
{
	struct fjq_thread *t = fjq_thread_of(w);

	fjq_deque_force(t->pool->threads[t->pool->nr_workers], t);
	return t;
}

static int steal_number(struct fjq_thread *t, struct child *c)
{
	struct fjq_task *task = fjq_ring_steal(&t->ring, NULL, NULL);

	return task ? container_of(task, struct child, task) - c : -1;
}

JOB_TEST(forced_tasks_keep_their_place_in_the_order, ALONE)
{
	struct child *c = make_children(test, 5);
	struct fjq_thread *t;

	go_quiet(test, w);
	fjq_fork_lazy(w, &c[0].task);
	fork_all(w, &c[1], 2);
	t = force_own_list(w);
	KUNIT_EXPECT_FALSE(test, fjq_deque_has_private(t));
	fork_all(w, &c[3], 2);
	force_own_list(w);
	KUNIT_EXPECT_EQ(test, counted(w, FORCE), 2);
	for (int i = 0; i < 5; i++)
		KUNIT_EXPECT_EQ(test, steal_number(t, c), i);
	KUNIT_EXPECT_FALSE(test, fjq_unfork(w, &c[4].task));
	KUNIT_EXPECT_TRUE(test, fjq_deque_empty(t));
	restart_the_tick(t->pool);
}

JOB_TEST(the_owner_takes_back_what_was_forced_and_not_stolen, ALONE)
{
	struct child *c = make_children(test, 2);
	struct fjq_thread *t;

	go_quiet(test, w);
	fork_all(w, c, 2);
	t = force_own_list(w);
	KUNIT_EXPECT_EQ(test, steal_number(t, c), 0);
	KUNIT_EXPECT_TRUE(test, fjq_unfork(w, &c[1].task));
	KUNIT_EXPECT_FALSE(test, fjq_unfork(w, &c[0].task));
	KUNIT_EXPECT_EQ(test, steal_number(t, c), -1);
	restart_the_tick(t->pool);
}

/*
 * Fork while the other worker is busy, let that go, and wait without a poll.  Returns true if
 * the two were sure to be on different CPUs, which they are not once the tick has let one roam.
 */
static bool check_long_leaf(struct kunit *test, struct fjq_worker *w, bool asleep)
{
	struct fjq_thread **workers = fjq_pool_of(w)->threads;
	struct child *c = make_children(test, 1000);
	struct probe *busy = make_probes(test, 1);
	bool apart;

	probe_occupy(fjq_pool_of(w), busy);
	go_quiet(test, w);
	apart = fjq_pool_workers(NULL) > 1 && !READ_ONCE(workers[0]->kthread.roaming) &&
		!READ_ONCE(workers[1]->kthread.roaming);
	fork_all(w, c, 1000);
	KUNIT_EXPECT_TRUE(test, fjq_deque_has_private(fjq_thread_of(w)));
	let_go(busy);
	KUNIT_EXPECT_TRUE(test, asleep ? eventually(atomic_read(c->ran) == 1000) :
					 spin_until(atomic_read(c->ran) == 1000));
	KUNIT_EXPECT_EQ(test, counted(w, FORCE), 1);
	KUNIT_EXPECT_EQ(test, join_all(w, c, 1000), 0);
	KUNIT_EXPECT_EQ(test, c[0].rank, 1);
	KUNIT_EXPECT_EQ(test, c[999].rank, 1000);
	fjq_wait(&busy->job);
	return apart;
}

JOB_TEST(a_thousand_children_are_stolen_under_a_long_leaf, .nr_workers = 2, NO_SPARES)
{
	bool apart = check_long_leaf(test, w, false);

	KUNIT_EXPECT_GE(test, counted(w, IPI), apart);
	KUNIT_EXPECT_LE(test, counted(w, IPI), fjq_pool_workers(NULL) > 1);
}

JOB_TEST(and_from_a_sleeping_owner, .nr_workers = 2, NO_SPARES)
{
	check_long_leaf(test, w, true);
}

struct stranger {
	struct work_struct work;
	struct fjq_thread *victim;
	struct completion done;
};

static void stranger_work(struct work_struct *work)
{
	struct stranger *s = container_of(work, struct stranger, work);
	struct fjq_pool *pool = s->victim->pool;

	while (task_is_running(s->victim->owner) || READ_ONCE(s->victim->owner->on_cpu))
		usleep_range(1000, 2000);
	fjq_deque_force(pool->threads[pool->nr_workers], s->victim);
	complete(&s->done);
}

JOB_TEST(a_sleeping_owners_cpu_gets_no_interrupt, ALONE)
{
	struct stranger s = { .victim = fjq_thread_of(w) };
	struct child *c = make_children(test, 1);

	go_quiet(test, w);
	fork_all(w, c, 1);
	init_completion(&s.done);
	INIT_WORK_ONSTACK(&s.work, stranger_work);
	queue_work_on(cpumask_any_but(cpu_online_mask, raw_smp_processor_id()) % nr_cpu_ids,
		      system_long_wq, &s.work);
	wait_for_completion(&s.done);
	flush_work(&s.work);
	destroy_work_on_stack(&s.work);
	KUNIT_EXPECT_EQ(test, counted(w, FORCE), 1);
	KUNIT_EXPECT_EQ(test, counted(w, IPI), 0);
	KUNIT_EXPECT_EQ(test, join_all(w, c, 1), 0);
}

/* The last CPU is the one that a guest with isolcpus= sets aside. */
JOB_TEST(an_owner_on_an_isolated_cpu_keeps_nothing_private, ALONE,
	 .cpus = cpumask_of(cpumask_last(cpu_online_mask)))
{
	bool isolated = isolated_at_boot(raw_smp_processor_id());
	struct child *c = make_children(test, 2);

	go_quiet(test, w);
	fork_all(w, c, 2);
	KUNIT_EXPECT_EQ(test, fjq_deque_has_private(fjq_thread_of(w)), !isolated);
	KUNIT_EXPECT_EQ(test, join_all(w, c, 2), 0);
}

#define COLD_BYTES	SZ_32M

struct duel {
	struct fjq_thread *victim;
	struct fjq_task tasks[2];	/* in turn, so that a stale one is not also the next */
	atomic_t stolen;		/* times that a thief took it */
};

static int duel_main(void *arg)
{
	struct duel *d = arg;
	struct fjq_pool *pool = d->victim->pool;

	while (!kthread_should_stop()) {
		fjq_deque_force(pool->threads[pool->nr_workers], d->victim);
		if (fjq_ring_steal(&d->victim->ring, NULL, NULL))
			atomic_inc(&d->stolen);
		cond_resched();
	}
	return 0;
}

/*
 * The task is taken exactly once each round.  Stores that miss the cache hold back those
 * behind them, so without the thief's interrupt an unfork would stay unseen for long.
 */
JOB_TEST(an_owner_races_a_forcing_thief, ALONE)
{
	struct duel *d = fixture_array(test, 1, sizeof(*d));
	u8 *cold = fixture_array(test, COLD_BYTES, 1);
	unsigned long end = jiffies + HZ;
	struct task_struct *thief;
	int lost = 0;

	d->victim = fjq_thread_of(w);
	go_quiet(test, w);
	thief = kthread_run(duel_main, d, "fjq-thief");
	for (u32 round = 0; time_before(jiffies, end) || !lost; round++) {
		fjq_fork(w, &d->tasks[round % 2]);
		if (!(round % 64))
			udelay(round / 64 % 16);
		if (!(round % 1024))
			cond_resched();
		for (int i = 0; i < 16; i++)
			WRITE_ONCE(cold[(round * 16 + i) * GOLDEN_RATIO_32 % COLD_BYTES], 1);
		if (fjq_unfork(w, &d->tasks[round % 2]))
			continue;
		lost++;
		if (!spin_until(atomic_read(&d->stolen) >= lost))
			break;
	}
	if (!IS_ERR(thief))
		kthread_stop(thief);
	fjq_poll(w);
	KUNIT_EXPECT_EQ(test, atomic_read(&d->stolen), lost);
	KUNIT_EXPECT_GT(test, counted(w, FORCE), 0);
	restart_the_tick(fjq_pool_of(w));
}

static struct kunit_case deque_cases[] = {
	KUNIT_CASE(an_unwanted_fork_stays_off_the_ring),
	KUNIT_CASE(forced_tasks_keep_their_place_in_the_order),
	KUNIT_CASE(the_owner_takes_back_what_was_forced_and_not_stolen),
	KUNIT_CASE(a_thousand_children_are_stolen_under_a_long_leaf),
	KUNIT_CASE(and_from_a_sleeping_owner),
	KUNIT_CASE(a_sleeping_owners_cpu_gets_no_interrupt),
	KUNIT_CASE(an_owner_on_an_isolated_cpu_keeps_nothing_private),
	KUNIT_CASE(an_owner_races_a_forcing_thief),
	{ }
};

static struct kunit_suite deque_suite = {
	.name = "fjq-deque",
	.test_cases = deque_cases,
};

kunit_test_suite(deque_suite);
