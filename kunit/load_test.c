// SPDX-License-Identifier: GPL-2.0
/* Who gets a thread under load.  These count, and do not time. */

#include "crowd.h"

#define NR_CHILDREN	20

/* Tasks that finish only if all of them have a thread at once. */
struct party {
	atomic_t arrived;
	bool marked;			/* they tell fjq of their sleeps */
	struct guest {
		struct fjq_task task;
		struct party *party;
	} guests[NR_CHILDREN];
};

static int attend(struct fjq_worker *w, struct party *party)
{
	int err;

	if (party->marked)
		fjq_block_begin(w);
	err = meet(&party->arrived, NR_CHILDREN + 1);
	if (party->marked)
		fjq_block_end(w);
	return err;
}

static int guest_run(struct fjq_worker *w, struct fjq_task *task)
{
	return attend(w, container_of(task, struct guest, task)->party);
}

static void host_party(struct kunit *test, struct fjq_worker *w)
{
	struct party *party = test->priv;

	for (int i = 0; i < NR_CHILDREN; i++) {
		party->guests[i].party = party;
		fjq_task_init(&party->guests[i].task, guest_run);
		fjq_fork(w, &party->guests[i].task);
	}
	KUNIT_EXPECT_EQ(test, attend(w, party), 0);
	for (int i = NR_CHILDREN; i--;)
		KUNIT_EXPECT_EQ(test, fjq_join(w, &party->guests[i].task), 0);
}

static void a_sleepers_tasks_get_threads_while_every_worker_polls(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);
	struct party *party = fixture_array(test, 1, sizeof(*party));
	struct crowd *pollers = new_crowd(test, 2, POLLS);

	test->priv = party;
	submit_crowd(pool, pollers);
	EXPECT_SOON(test, nr_started(pollers) == 2);
	for (int marked = 0; marked < 2; marked++) {
		party->marked = marked;
		run_in_job(test, pool, host_party);
	}
	open_gate(pollers);
	fjq_pool_flush(pool);
}

/* A job that is parked in a poll keeps its locks for as long. */
static void long_jobs_are_never_parked_and_their_backlog_stays_queued(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);
	struct crowd *c = new_crowd(test, 100, POLLS);

	submit_crowd(pool, c);
	EXPECT_SOON(test, nr_started(c) >= 6);
	KUNIT_EXPECT_LT(test, nr_started(c), 30);
	open_gate(c);
	fjq_pool_flush(pool);
	KUNIT_EXPECT_EQ(test, nr_finished(c), 100);
	KUNIT_EXPECT_EQ(test, atomic_read(&c->parked), 0);
}

static void short_jobs_flow_behind_ten_endless_ones_of_their_queue(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);
	struct crowd *endless = new_crowd(test, 10, POLLS), *c = new_crowd(test, 50, RETURNS);

	move_to_cpu(test, 0);
	submit_crowd(pool, endless);
	submit_crowd(pool, c);
	EXPECT_SOON(test, nr_finished(c) == c->count);
	open_gate(endless);
	fjq_pool_flush(pool);
}

/* On a busy host a short item can seem long, so a few threads more are let in. */
static void a_backlog_of_short_items_gets_about_a_thread_per_worker(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);
	struct fjq_queue *queue = new_queue(test, pool, 0, 0);
	struct crowd *c = new_crowd(test, ROUNDS(5000), COMPUTES);

	queue_crowd(queue, c);
	fjq_queue_flush(queue);
	KUNIT_EXPECT_LE(test, atomic_read(&c->active.most), 10);
	KUNIT_EXPECT_LE(test, nr_spares(pool), 10);
}

static void sleeping_jobs_are_replaced_though_they_do_not_say_so(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);
	struct crowd *sleepers = new_crowd(test, 130, SLEEPS), *c = new_crowd(test, 1, RETURNS);

	submit_crowd(pool, sleepers);
	submit_crowd(pool, c);
	EXPECT_SOON(test, nr_finished(c) && nr_started(sleepers) == sleepers->count);
	for (int id = 0; id < 2; id++)
		EXPECT_SOON(test, list_empty(&pool->seats[id].awake));
	open_gate(sleepers);
	fjq_pool_flush(pool);
}

/* Not even for a queue that has nothing started. */
static void an_explicit_max_spares_is_never_exceeded(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2, .max_spares = 4);
	struct fjq_queue *other = new_queue(test, pool, 0, 0);
	struct crowd *sleepers = new_crowd(test, 20, BLOCKS), *c = new_crowd(test, 1, RETURNS);

	submit_crowd(pool, sleepers);
	EXPECT_SOON(test, nr_started(sleepers) >= 2 + 4);
	queue_crowd(other, c);
	linger();
	KUNIT_EXPECT_EQ(test, nr_started(sleepers) + nr_started(c), 2 + 4);
	KUNIT_EXPECT_EQ(test, nr_spares(pool), 4);
	open_gate(sleepers);
	fjq_pool_flush(pool);
	fjq_queue_flush(other);
	KUNIT_EXPECT_EQ(test, nr_finished(sleepers) + nr_finished(c), 21);
}

/* Requests in a closed loop, each of which splits its work. */
struct stream {
	struct fjq_queue *queue;
	atomic_t left;
	atomic_t pieces;
	struct gauge active;
	struct split_request {
		struct fjq_work work;
		struct stream *stream;
	} requests[128];
};

static int piece_body(struct fjq_worker *w, u64 start, u64 end, void *pieces)
{
	udelay(4 * (end - start));
	atomic_add(end - start, pieces);
	return 0;
}

static void request_run(struct fjq_worker *w, struct fjq_work *work)
{
	struct stream *s = container_of(work, struct split_request, work)->stream;

	gauge_enter(&s->active);
	fjq_for(fjq_pool_of(w), 0, 32, 1, piece_body, &s->pieces);
	gauge_leave(&s->active);
	if (atomic_dec_if_positive(&s->left) >= 0)
		fjq_queue_work(s->queue, work);
}

/* A request's time in flight grows with the number that are started beside it. */
static void a_join_behind_a_running_thief_starts_no_other_request(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);
	struct stream *s = fixture_array(test, 1, sizeof(*s));
	int total = ARRAY_SIZE(s->requests) + ROUNDS(5000);

	s->queue = new_queue(test, pool, 0, 0);
	atomic_set(&s->left, ROUNDS(5000));
	for (int i = 0; i < ARRAY_SIZE(s->requests); i++) {
		s->requests[i].stream = s;
		fjq_init_work(&s->requests[i].work, request_run);
		fjq_queue_work(s->queue, &s->requests[i].work);
	}
	EXPECT_SOON(test, atomic_read(&s->pieces) == 32 * total);
	fjq_queue_drain(s->queue);
	KUNIT_EXPECT_LE(test, atomic_read(&s->active.most), 16);
	KUNIT_EXPECT_LE(test, nr_spares(pool), 16);
}

/* 64 levels take several stacks.  The leaf takes 8 ms. */
FJQ_TASK(int, deep, int, levels, bool, sleeps)
{
	char frame[512];
	int below = 0;

	barrier_data(frame);
	if (levels) {
		below = FJQ_CALL(w, deep, levels - 1, sleeps) + 1;
	} else if (sleeps) {
		fjq_block_begin(w);
		usleep_range(8000, 9000);
		fjq_block_end(w);
	} else {
		for (int i = 0; i < 80 && !fjq_poll(w); i++)
			udelay(100);
	}
	barrier_data(frame);
	return below;
}

struct deep_job {
	struct fjq_task task;
	struct fjq_job job;
	int levels;
	bool sleeps;
};

static int deep_job_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct deep_job *d = container_of(task, struct deep_job, task);

	return FJQ_CALL(w, deep, d->levels, d->sleeps) == d->levels ? 0 : fjq_error(w) ?: -EILSEQ;
}

/* Returns how many of the jobs ended with @status. */
static int run_deep_jobs(struct kunit *test, struct fjq_pool *pool, int count, int levels,
			 bool sleeps, int status)
{
	struct deep_job *d = fixture_array(test, count, sizeof(*d));
	int matches = 0;

	for (int i = 0; i < count; i++) {
		d[i].levels = levels;
		d[i].sleeps = sleeps;
		fjq_task_init(&d[i].task, deep_job_run);
		fjq_job_init(&d[i].job, &d[i].task, NULL);
		KUNIT_EXPECT_EQ(test, fjq_submit(pool, &d[i].job), 0);
	}
	for (int i = 0; i < count; i++)
		matches += fjq_wait(&d[i].job) == status;
	return matches;
}

/* Those that sleep start by the hundred, and together want more stacks than the cap. */
static void three_thousand_deep_jobs_all_succeed(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);

	KUNIT_EXPECT_EQ(test, run_deep_jobs(test, pool, ROUNDS(3000), 64, true, 0), ROUNDS(3000));
	KUNIT_EXPECT_EQ(test, run_deep_jobs(test, pool, ROUNDS(300), 64, false, 0), ROUNDS(300));
	KUNIT_EXPECT_GE(test, fjq_pool_stat(pool, FJQ_STAT_HANDOFF), ROUNDS(3000));
}

static void a_job_that_outgrows_the_cap_alone_fails(struct kunit *test)
{
	/* Under the checkers, a thousand threads take too long to make. */
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2,
					  .max_spares = IS_ENABLED(CONFIG_LOCKDEP) ? 16 : 0);

	KUNIT_EXPECT_EQ(test, run_deep_jobs(test, pool, 1, INT_MAX, true, -EOVERFLOW), 1);
	KUNIT_EXPECT_EQ(test, run_deep_jobs(test, pool, 1, 64, true, 0), 1);
}

/* A job that sleeps, and then submits the next of its array and waits for that. */
struct chain_link {
	struct fjq_task task;
	struct fjq_job job;
	struct fjq_pool *pool;
	unsigned int sleep_us;
	bool last;
};

static int link_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct chain_link *link = container_of(task, struct chain_link, task), *next = link + 1;

	if (link->sleep_us) {
		fjq_block_begin(w);
		usleep_range(link->sleep_us, link->sleep_us + 1000);
		fjq_block_end(w);
	}
	return link->last ? 0 : fjq_submit(next->pool, &next->job) ?: fjq_wait(&next->job);
}

/* The links alternate between the pools, and so do the chains' heads.  Returns the failures. */
static int run_chains(struct kunit *test, struct fjq_pool *a, struct fjq_pool *b, int count,
		      int waits, unsigned int sleep_us)
{
	int length = waits + 1, failed = 0;
	struct chain_link *links = fixture_array(test, count * length, sizeof(*links));

	for (int i = 0; i < count * length; i++) {
		links[i].pool = (i / length + i % length) % 2 ? b : a;
		links[i].sleep_us = sleep_us;
		links[i].last = i % length == waits;
		fjq_task_init(&links[i].task, link_run);
		fjq_job_init(&links[i].job, &links[i].task, NULL);
	}
	for (int i = 0; i < count * length; i += length)
		KUNIT_EXPECT_EQ(test, fjq_submit(links[i].pool, &links[i].job), 0);
	for (int i = 0; i < count * length; i += length)
		failed += !!fjq_wait(&links[i].job);
	return failed;
}

static void three_thousand_chains_of_waits_cross_two_pools(struct kunit *test)
{
	struct fjq_pool *a = make_pool(test, .nr_workers = 2);
	struct fjq_pool *b = make_pool(test, .nr_workers = 2);

	KUNIT_EXPECT_EQ(test, run_chains(test, a, b, ROUNDS(3000), 5, 20000), 0);
}

/* Across two pools each link needs a thread, and there are more than the default max_active. */
static void a_chain_of_a_thousand_waits_ends(struct kunit *test)
{
	struct fjq_pool *a = make_pool(test, .nr_workers = 1);
	struct fjq_pool *b = make_pool(test, .nr_workers = 1);

	KUNIT_EXPECT_EQ(test, run_chains(test, a, a, 1, ROUNDS(1000), 0), 0);
	KUNIT_EXPECT_EQ(test, run_chains(test, a, b, 1, ROUNDS(1000), 0), 0);
}

/* A job that submits a member of @awaited to @pool, and waits for it. */
struct patron {
	struct fjq_task task;
	struct fjq_job job;
	struct fjq_pool *pool;
	struct member *awaited;
};

static struct patron *start_patrons(struct kunit *test, struct fjq_pool *home, fjq_fn fn,
				    struct fjq_pool *pool, struct crowd *awaited)
{
	struct patron *p = fixture_array(test, awaited->count, sizeof(*p));

	for (int i = 0; i < awaited->count; i++) {
		p[i].pool = pool;
		p[i].awaited = &awaited->members[i];
		fjq_task_init(&p[i].task, fn);
		fjq_job_init(&p[i].job, &p[i].task, NULL);
		KUNIT_EXPECT_EQ(test, fjq_submit(home, &p[i].job), 0);
	}
	return p;
}

static int order_until_closed(struct fjq_worker *w, struct fjq_task *task)
{
	struct patron *p = container_of(task, struct patron, task);
	int err = 0;

	while (!err && !READ_ONCE(p->awaited->crowd->open))
		err = fjq_submit(p->pool, &p->awaited->job) ?: fjq_wait(&p->awaited->job);
	return err;
}

static void awaited_jobs_do_not_starve_a_plain_one(struct kunit *test)
{
	struct fjq_pool *home = make_pool(test, .nr_workers = 3);
	struct fjq_pool *pools[] = { make_pool(test, .nr_workers = 1), make_pool(test, ALONE) };

	for (int i = 0; i < ARRAY_SIZE(pools); i++) {
		struct crowd *awaited = new_crowd(test, 3, COMPUTES);
		struct crowd *plain = new_crowd(test, 1, RETURNS);
		struct patron *p = start_patrons(test, home, order_until_closed, pools[i], awaited);

		EXPECT_SOON(test, nr_finished(awaited) > 30);
		submit_crowd(pools[i], plain);
		EXPECT_SOON(test, nr_finished(plain));
		open_gate(awaited);
		for (int j = 0; j < awaited->count; j++)
			KUNIT_EXPECT_EQ(test, fjq_wait(&p[j].job), 0);
		fjq_pool_flush(pools[i]);
	}
}

static int compute_for_3_ms(struct fjq_worker *w, struct fjq_task *task)
{
	struct gauge *active = &container_of(task, struct member, task)->crowd->active;

	gauge_enter(active);
	for (int i = 0; i < 30; i++) {
		udelay(100);
		cond_resched();
	}
	gauge_leave(active);
	return 0;
}

static int order_while_blocked(struct fjq_worker *w, struct fjq_task *task)
{
	struct patron *p = container_of(task, struct patron, task);
	int err;

	fjq_task_init(&p->awaited->task, compute_for_3_ms);
	fjq_block_begin(w);
	err = fjq_submit(p->pool, &p->awaited->job) ?: fjq_wait(&p->awaited->job);
	fjq_block_end(w);
	return err;
}

static void a_job_that_its_blocked_waiter_runs_counts_as_running(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);
	struct crowd *awaited = new_crowd(test, 100, RETURNS);
	struct patron *p = start_patrons(test, pool, order_while_blocked, pool, awaited);

	for (int i = 0; i < awaited->count; i++)
		KUNIT_EXPECT_EQ(test, fjq_wait(&p[i].job), 0);
	KUNIT_EXPECT_LE(test, atomic_read(&awaited->active.most), 16);
}

/* Queue an item, and keep this CPU from every other thread until the item has run. */
static bool runs_elsewhere(struct fjq_queue *queue, struct member *m)
{
	unsigned long end = jiffies + PATIENCE / 2;
	bool ran;

	preempt_disable();
	fjq_queue_work(queue, &m->dwork.work);
	while (!(ran = atomic_read(&m->runs)) && time_before(jiffies, end))
		cpu_relax();
	preempt_enable();
	return ran;
}

static void an_item_is_not_stranded_behind_its_submitter(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test);
	struct fjq_queue *queue = new_queue(test, pool, 0, 0);
	struct crowd *lessons = new_crowd(test, 1, RETURNS), *c = new_crowd(test, 4, RETURNS);

	if (fjq_pool_workers(pool) < 2)
		kunit_skip(test, "it needs two CPUs");
	for (int i = 0; i < c->count; i++) {
		move_to_cpu(test, i);
		/* Teach fjq that submitters on this CPU go to sleep. */
		for (int lesson = 0; lesson < 50; lesson++) {
			queue_crowd(queue, lessons);
			fjq_flush_work(work_of(lessons, 0));
		}
		KUNIT_EXPECT_TRUE(test, runs_elsewhere(queue, &c->members[i]));
	}
	fjq_queue_flush(queue);
}

#define NR_LOCAL_JOBS	max(ROUNDS(4000), 500)

static int submit_from_own_cpu(void *arg)
{
	struct member *m = arg;
	struct kunit *test = m->crowd->test;
	struct fjq_pool *pool = test->priv;
	int err = 0, shared = 0;

	move_to_cpu(test, m - m->crowd->members);
	for (int i = 0; i < NR_LOCAL_JOBS && !err; i++) {
		unsigned int id;

		/* So that this CPU's worker cannot empty the inbox before the look. */
		preempt_disable();
		id = fjq_local_seat(pool)->id;
		err = fjq_submit(pool, &m->job);
		/* Under emulation even an empty job can take long enough to be worth moving. */
		if (data_race(pool->queue->lanes[id].cost_ns) < FJQ_WORTH_WAKING_NS)
			shared += fjq_id_test(pool->backlogs, id);
		preempt_enable();
		err = err ?: fjq_wait(&m->job);
	}
	KUNIT_EXPECT_LE(test, shared, NR_LOCAL_JOBS / 2);
	return err;
}

/* A slow host makes jobs late, and those rightly move.  So the benchmark has the exact share. */
static void jobs_that_each_cpu_submits_stay_there(struct kunit *test)
{
	struct crowd *c = new_crowd(test, num_online_cpus(), RETURNS);
	struct errand *submitters = fixture_array(test, c->count, sizeof(*submitters));
	struct fjq_pool *pool = make_pool(test, .cpus = cpu_online_mask);
	unsigned long locks = fjq_pool_stat(pool, FJQ_STAT_POOL_LOCK);
	int jobs = c->count * NR_LOCAL_JOBS;

	test->priv = pool;
	for (int i = 0; i < c->count; i++)
		start_errand(test, &submitters[i], submit_from_own_cpu, &c->members[i]);
	for (int i = 0; i < c->count; i++)
		KUNIT_EXPECT_EQ(test, finish_errand(&submitters[i]), 0);
	KUNIT_EXPECT_EQ(test, fjq_pool_stat(pool, FJQ_STAT_JOB), jobs);
	KUNIT_EXPECT_LE(test, fjq_pool_stat(pool, FJQ_STAT_JOB_STEAL), jobs / 2);
	/* Under KCSAN an empty job can outlast a tick, which then takes the lock to call a spare. */
	if (!IS_ENABLED(CONFIG_KCSAN))
		KUNIT_EXPECT_LE(test, fjq_pool_stat(pool, FJQ_STAT_POOL_LOCK) - locks, jobs / 2);
}

/* Until its CPU answers, a thread that is woken from another CPU is not TASK_RUNNING. */
static void a_worker_that_is_being_woken_is_not_taken_for_a_sleeper(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .cpus = cpumask_of(cpumask_last(cpu_online_mask)));
	struct fjq_job *job = &new_crowd(test, 1, RETURNS)->members->job;
	int sleepy = 0;

	move_to_cpu(test, 0);
	for (int i = 0; i < NR_LOCAL_JOBS; i++) {
		KUNIT_ASSERT_EQ(test, fjq_submit(pool, job) ?: fjq_wait(job), 0);
		sleepy += !!READ_ONCE(pool->seats->sleepy);
	}
	KUNIT_EXPECT_EQ(test, sleepy, 0);
}

static struct kunit_case load_cases[] = {
	KUNIT_CASE(a_sleepers_tasks_get_threads_while_every_worker_polls),
	KUNIT_CASE(long_jobs_are_never_parked_and_their_backlog_stays_queued),
	KUNIT_CASE(short_jobs_flow_behind_ten_endless_ones_of_their_queue),
	KUNIT_CASE(a_backlog_of_short_items_gets_about_a_thread_per_worker),
	KUNIT_CASE(sleeping_jobs_are_replaced_though_they_do_not_say_so),
	KUNIT_CASE(an_explicit_max_spares_is_never_exceeded),
	KUNIT_CASE(a_join_behind_a_running_thief_starts_no_other_request),
	KUNIT_CASE(three_thousand_deep_jobs_all_succeed),
	KUNIT_CASE(a_job_that_outgrows_the_cap_alone_fails),
	KUNIT_CASE(three_thousand_chains_of_waits_cross_two_pools),
	KUNIT_CASE(a_chain_of_a_thousand_waits_ends),
	KUNIT_CASE(awaited_jobs_do_not_starve_a_plain_one),
	KUNIT_CASE(a_job_that_its_blocked_waiter_runs_counts_as_running),
	KUNIT_CASE(an_item_is_not_stranded_behind_its_submitter),
	KUNIT_CASE(jobs_that_each_cpu_submits_stay_there),
	KUNIT_CASE(a_worker_that_is_being_woken_is_not_taken_for_a_sleeper),
	{ }
};

static struct kunit_suite load_suite = {
	.name = "fjq-load",
	.test_cases = load_cases,
};

kunit_test_suite(load_suite);
