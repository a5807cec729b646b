// SPDX-License-Identifier: GPL-2.0
/* Work items, delayed or not: what each call does and returns.  twin_test.c races them. */

#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "crowd.h"

/* A delay that no test outlasts. */
#define NEVER		(3600 * HZ)

static int flush_errand(void *work)
{
	return fjq_flush_work(work);
}

static int cancel_errand(void *work)
{
	return fjq_cancel_work_sync(work);
}

static void an_item_runs_once_each_time_that_it_is_queued(struct kunit *test)
{
	struct crowd *c = new_crowd(test, 1, RETURNS);
	struct fjq_work *work = work_of(c, 0);

	KUNIT_EXPECT_LE(test, sizeof(*work), 48);
	for (int round = 0; round < 100; round++) {
		KUNIT_EXPECT_FALSE(test, fjq_work_pending(work));
		KUNIT_EXPECT_FALSE(test, fjq_flush_work(work));
		KUNIT_EXPECT_FALSE(test, fjq_cancel_work(work));
		KUNIT_EXPECT_FALSE(test, fjq_cancel_work_sync(work));
		KUNIT_EXPECT_TRUE(test, fjq_queue_work(NULL, work));
		fjq_flush_work(work);
		KUNIT_EXPECT_EQ(test, nr_finished(c), round + 1);
	}
}

/* An item can be pending behind its queue's limit, or for want of a thread. */
static void a_pending_item_is_queued_once_and_can_be_cancelled(struct kunit *test)
{
	struct fjq_queue *queues[] = {
		new_queue(test, NULL, 0, 1),
		new_queue(test, make_pool(test, ALONE), 0, 0),
	};

	for (int i = 0; i < ARRAY_SIZE(queues); i++) {
		struct crowd *ahead = occupy_queue(test, queues[i], 1, SLEEPS);
		struct crowd *c = new_crowd(test, 3, RETURNS);

		queue_crowd(queues[i], c);
		KUNIT_EXPECT_TRUE(test, fjq_work_pending(work_of(c, 2)));
		KUNIT_EXPECT_FALSE(test, fjq_queue_work(queues[i], work_of(c, 2)));
		KUNIT_EXPECT_FALSE(test, fjq_queue_work(NULL, work_of(c, 2)));
		KUNIT_EXPECT_TRUE(test, fjq_cancel_work(work_of(c, 0)));
		KUNIT_EXPECT_TRUE(test, fjq_cancel_work_sync(work_of(c, 1)));
		KUNIT_EXPECT_FALSE(test, fjq_work_pending(work_of(c, 0)));
		KUNIT_EXPECT_FALSE(test, fjq_flush_work(work_of(c, 1)));

		open_gate(ahead);
		fjq_queue_flush(queues[i]);
		KUNIT_EXPECT_EQ(test, nr_finished(c), 1);
		KUNIT_EXPECT_EQ(test, atomic_read(&c->members[2].runs), 1);
	}
}

/* member_run() checks that the two runs do not overlap. */
static void queue_while_it_runs(struct kunit *test, struct fjq_queue *first,
				struct fjq_queue *second)
{
	struct crowd *c = occupy_queue(test, first, 1, BLOCKS);
	struct crowd *later = new_crowd(test, 1, RETURNS);

	KUNIT_EXPECT_FALSE(test, fjq_work_pending(work_of(c, 0)));
	KUNIT_EXPECT_TRUE(test, fjq_queue_work(second, work_of(c, 0)));
	KUNIT_EXPECT_FALSE(test, fjq_queue_work(second, work_of(c, 0)));
	/* The second run waits for the first, but holds up no other item. */
	queue_crowd(second, later);
	EXPECT_SOON(test, nr_finished(later));
	linger();
	KUNIT_EXPECT_EQ(test, nr_started(c), 1);
	KUNIT_EXPECT_TRUE(test, fjq_work_pending(work_of(c, 0)));

	open_gate(c);
	fjq_queue_flush(second);
	KUNIT_EXPECT_EQ(test, nr_finished(c), 2);
	fjq_queue_flush(first);
}

static void an_item_that_is_queued_while_it_runs_runs_again_afterwards(struct kunit *test)
{
	struct fjq_queue *queue = new_queue(test, NULL, 0, 0);

	for (int cpu = 0; cpu < 2; cpu++) {
		move_to_cpu(test, cpu);
		queue_while_it_runs(test, queue, queue);
	}
}

static void so_does_one_that_changes_its_queue(struct kunit *test)
{
	queue_while_it_runs(test, new_queue(test, NULL, 0, 0), new_queue(test, NULL, 0, 0));
}

static void so_does_one_that_changes_its_pool(struct kunit *test)
{
	struct fjq_pool *pool = make_pool(test, .nr_workers = 2);

	queue_while_it_runs(test, new_queue(test, NULL, 0, 0), new_queue(test, pool, 0, 0));
}

static void a_flush_waits_for_a_running_item_and_for_a_pending_one(struct kunit *test)
{
	struct fjq_queue *queue = new_queue(test, NULL, 0, 1);
	struct crowd *c = new_crowd(test, 2, SLEEPS);
	struct errand flushes[2];

	queue_crowd(queue, c);
	EXPECT_SOON(test, nr_started(c));
	for (int i = 0; i < 2; i++) {
		start_errand(test, &flushes[i], flush_errand, work_of(c, i));
		KUNIT_EXPECT_TRUE(test, errand_sleeps(&flushes[i]));
	}
	linger();
	open_gate(c);
	for (int i = 0; i < 2; i++) {
		KUNIT_EXPECT_EQ(test, finish_errand(&flushes[i]), true);
		KUNIT_EXPECT_EQ(test, atomic_read(&c->members[i].runs), 1);
	}
	fjq_queue_flush(queue);
}

static void a_flush_ends_though_its_item_is_cancelled(struct kunit *test)
{
	struct fjq_queue *queue = new_queue(test, NULL, 0, 1);
	struct crowd *ahead = occupy_queue(test, queue, 1, SLEEPS);
	struct crowd *c = new_crowd(test, 1, RETURNS);
	struct errand flush;

	queue_crowd(queue, c);
	start_errand(test, &flush, flush_errand, work_of(c, 0));
	KUNIT_EXPECT_TRUE(test, errand_sleeps(&flush));
	KUNIT_EXPECT_TRUE(test, fjq_cancel_work_sync(work_of(c, 0)));
	open_gate(ahead);
	finish_errand(&flush);
	fjq_queue_flush(queue);
	KUNIT_EXPECT_EQ(test, nr_started(c), 0);
}

static void an_item_that_requeues_itself_can_be_flushed_and_stopped(struct kunit *test)
{
	struct crowd *c = new_crowd(test, 1, COMPUTES);

	atomic_set(&c->requeues, INT_MAX);
	for (int round = 0; round < ROUNDS(600); round++) {
		int before = nr_finished(c);

		queue_crowd(NULL, c);
		if (round % 2) {
			fjq_flush_work(work_of(c, 0));
			KUNIT_EXPECT_GT(test, nr_finished(c), before);
		}
		udelay(round % 300);
		fjq_cancel_work_sync(work_of(c, 0));
		KUNIT_EXPECT_FALSE(test, fjq_work_pending(work_of(c, 0)));
		KUNIT_EXPECT_EQ(test, nr_finished(c), nr_started(c));
		KUNIT_EXPECT_FALSE(test, fjq_flush_work(work_of(c, 0)));
	}
}

/* An item that sleeps until @go, and then counts to 1000 in a loop. */
struct counter {
	struct fjq_work work;
	struct completion begun;
	struct completion go;
	atomic_t total;
	int status;
};

static int count_body(struct fjq_worker *w, u64 start, u64 end, void *total)
{
	atomic_add(end - start, total);
	return fjq_poll(w);
}

static void counter_run(struct fjq_worker *w, struct fjq_work *work)
{
	struct counter *c = container_of(work, struct counter, work);

	complete(&c->begun);
	c->status = wait_for_completion_timeout(&c->go, PATIENCE) ?
		    fjq_for(fjq_pool_of(w), 0, 1000, 1, count_body, &c->total) : -ETIMEDOUT;
}

static void counter_init(struct counter *c)
{
	*c = (struct counter) { .status = -EINPROGRESS };
	fjq_init_work(&c->work, counter_run);
	init_completion(&c->begun);
	init_completion(&c->go);
}

static void cancel_sync_lets_a_running_item_finish_its_loop(struct kunit *test)
{
	struct counter *c = fixture_array(test, 1, sizeof(*c));
	struct errand cancels[2];

	counter_init(c);
	KUNIT_EXPECT_TRUE(test, fjq_queue_work(NULL, &c->work));
	wait_for_completion(&c->begun);
	KUNIT_EXPECT_FALSE(test, fjq_cancel_work(&c->work));
	KUNIT_EXPECT_TRUE(test, fjq_queue_work(NULL, &c->work));
	for (int i = 0; i < 2; i++) {
		start_errand(test, &cancels[i], cancel_errand, &c->work);
		KUNIT_EXPECT_TRUE(test, errand_sleeps(&cancels[i]));
		linger();
	}
	KUNIT_EXPECT_FALSE(test, fjq_queue_work(NULL, &c->work));

	complete_all(&c->go);
	/* Only the first found the item pending. */
	KUNIT_EXPECT_EQ(test, finish_errand(&cancels[0]), true);
	KUNIT_EXPECT_EQ(test, finish_errand(&cancels[1]), false);
	KUNIT_EXPECT_EQ(test, c->status, 0);
	KUNIT_EXPECT_EQ(test, atomic_read(&c->total), 1000);
	KUNIT_EXPECT_TRUE(test, fjq_queue_work(NULL, &c->work));
	fjq_flush_work(&c->work);
	KUNIT_EXPECT_EQ(test, atomic_read(&c->total), 2000);
}

static void an_item_may_be_on_the_stack(struct kunit *test)
{
	struct counter c;

	counter_init(&c);
	complete(&c.go);
	KUNIT_EXPECT_TRUE(test, fjq_queue_work(NULL, &c.work));
	fjq_flush_work(&c.work);
	KUNIT_EXPECT_EQ(test, atomic_read(&c.total), 1000);
}

struct mortal {
	struct fjq_work work;
	atomic_t *total;
};

/* The poison is for kernels without KASAN.  The loop needs a scope that outlives the item. */
static void mortal_run(struct fjq_worker *w, struct fjq_work *work)
{
	struct mortal *m = container_of(work, struct mortal, work);
	atomic_t *total = m->total;

	memset(m, 0x6b, sizeof(*m));
	barrier_data(m);
	kfree(m);
	fjq_for(fjq_pool_of(w), 0, 4, 1, count_body, total);
}

static void an_item_may_free_itself(struct kunit *test)
{
	for (int max_active = 0; max_active < 3; max_active++) {
		struct fjq_queue *queue = new_queue(test, NULL, 0, max_active);
		atomic_t total = ATOMIC_INIT(0);

		for (int i = 0; i < ROUNDS(10000); i++) {
			struct mortal *m = kmalloc(sizeof(*m), GFP_KERNEL | __GFP_NOFAIL);

			m->total = &total;
			fjq_init_work(&m->work, mortal_run);
			fjq_queue_work(queue, &m->work);
		}
		fjq_queue_flush(queue);
		KUNIT_EXPECT_EQ(test, atomic_read(&total), 4 * ROUNDS(10000));
	}
}

static void release_counter(struct fjq_worker *w, struct fjq_work *work)
{
	complete(&container_of(work, struct counter, work)->go);
}

/* The first item might have freed itself, and then be waiting for the memory's next owner. */
static void another_function_at_the_same_address_is_another_item(struct kunit *test)
{
	struct fjq_queue *queue = new_queue(test, NULL, 0, 0);
	struct counter *c = fixture_array(test, 1, sizeof(*c));

	counter_init(c);
	KUNIT_EXPECT_TRUE(test, fjq_queue_work(queue, &c->work));
	wait_for_completion(&c->begun);
	fjq_init_work(&c->work, release_counter);
	KUNIT_EXPECT_FALSE(test, fjq_flush_work(&c->work));
	KUNIT_EXPECT_TRUE(test, fjq_queue_work(queue, &c->work));
	fjq_queue_flush(queue);
	KUNIT_EXPECT_EQ(test, c->status, 0);
}

FJQ_TASK(int, descend, int, levels)
{
	char frame[128];
	int below;

	barrier_data(frame);
	below = levels ? FJQ_CALL(w, descend, levels - 1) + 1 : 0;
	barrier_data(frame);
	return below;
}

struct diver {
	struct fjq_work work;
	int levels;
	int reached;
	int error;
};

static void diver_run(struct fjq_worker *w, struct fjq_work *work)
{
	struct diver *d = container_of(work, struct diver, work);

	d->reached = FJQ_CALL(w, descend, d->levels);
	d->error = fjq_error(w);
}

static void an_item_learns_that_a_typed_task_could_not_run(struct kunit *test)
{
	struct fjq_queue *queue = new_queue(test, make_pool(test, ALONE), 0, 0);
	struct diver *d = fixture_array(test, 2, sizeof(*d));

	for (int i = 0; i < 2; i++) {
		d[i].levels = i ? 3 : 100000;
		fjq_init_work(&d[i].work, diver_run);
		fjq_queue_work(queue, &d[i].work);
	}
	fjq_queue_flush(queue);
	KUNIT_EXPECT_EQ(test, d[0].error, -EOVERFLOW);
	/* The next item on that thread starts afresh. */
	KUNIT_EXPECT_EQ(test, d[1].error, 0);
	KUNIT_EXPECT_EQ(test, d[1].reached, 3);
}

static atomic_t nr_of_the_million;

static void one_of_a_million(struct fjq_worker *w, struct fjq_work *work)
{
	atomic_inc(&nr_of_the_million);
}

/* A pointer for each item would take 8 MB.  The rest of the kernel is allowed half of that. */
static void a_million_items_take_no_memory_but_their_own(struct kunit *test)
{
	struct fjq_queue *queue = new_queue(test, make_pool(test, ALONE), 0, 0);
	struct fjq_work *works = fixture_array(test, ROUNDS(1000000), sizeof(*works));
	struct crowd *ahead;
	unsigned long end;
	int queued = 0;
	long free;

	atomic_set(&nr_of_the_million, 0);
	for (int i = 0; i < ROUNDS(1000000); i++)
		fjq_init_work(&works[i], one_of_a_million);
	ahead = occupy_queue(test, queue, 1, SLEEPS);
	free = global_zone_page_state(NR_FREE_PAGES);
	/* An emulated arm64 would take minutes, so there it is fewer than a million. */
	end = jiffies + PATIENCE;
	while (queued < ROUNDS(1000000) && time_before(jiffies, end)) {
		fjq_queue_work(queue, &works[queued++]);
		cond_resched();
	}
	/* debugobjects keeps a record of each. */
	if (!IS_ENABLED(CONFIG_DEBUG_OBJECTS))
		KUNIT_EXPECT_LT(test, free - (long)global_zone_page_state(NR_FREE_PAGES),
				(long)(SZ_4M / PAGE_SIZE));
	open_gate(ahead);
	fjq_queue_flush(queue);
	KUNIT_EXPECT_EQ(test, atomic_read(&nr_of_the_million), queued);
}

static void a_delayed_item_runs_and_never_early(struct kunit *test)
{
	struct crowd *c = new_crowd(test, 8, RETURNS);
	unsigned long now = jiffies;

	for (int i = 0; i < c->count; i++)
		KUNIT_EXPECT_TRUE(test, fjq_queue_delayed_work(NULL, &c->members[i].dwork, i));
	EXPECT_SOON(test, nr_finished(c) == c->count);
	for (int i = 0; i < c->count; i++) {
		KUNIT_EXPECT_FALSE(test, fjq_cancel_delayed_work_sync(&c->members[i].dwork));
		KUNIT_EXPECT_GE(test, (long)(c->members[i].started_at - now), i);
	}
}

static void an_item_is_pending_during_its_delay_but_not_in_its_queue(struct kunit *test)
{
	struct fjq_queue *queue = new_queue(test, NULL, 0, 0);
	struct crowd *c = new_crowd(test, 1, RETURNS);
	struct fjq_delayed_work *dwork = &c->members[0].dwork;

	for (int sync = 0; sync < 2; sync++) {
		KUNIT_EXPECT_TRUE(test, fjq_queue_delayed_work(queue, dwork, NEVER));
		KUNIT_EXPECT_TRUE(test, fjq_work_pending(&dwork->work));
		KUNIT_EXPECT_FALSE(test, fjq_queue_delayed_work(queue, dwork, 0));
		KUNIT_EXPECT_FALSE(test, fjq_flush_work(&dwork->work));
		fjq_queue_drain(queue);
		KUNIT_EXPECT_TRUE(test, sync ? fjq_cancel_delayed_work_sync(dwork) :
					       fjq_cancel_delayed_work(dwork));
		KUNIT_EXPECT_FALSE(test, fjq_work_pending(&dwork->work));
		KUNIT_EXPECT_FALSE(test, fjq_cancel_delayed_work(dwork));
		KUNIT_EXPECT_FALSE(test, fjq_flush_delayed_work(dwork));
	}
	KUNIT_EXPECT_EQ(test, nr_started(c), 0);

	KUNIT_EXPECT_TRUE(test, fjq_queue_delayed_work(queue, dwork, NEVER));
	fjq_flush_delayed_work(dwork);
	KUNIT_EXPECT_EQ(test, nr_finished(c), 1);
	KUNIT_EXPECT_FALSE(test, fjq_cancel_delayed_work_sync(dwork));
}

static void a_delay_can_be_shortened_and_lengthened(struct kunit *test)
{
	struct fjq_queue *queue = new_queue(test, NULL, 0, 1);
	struct crowd *ahead = occupy_queue(test, queue, 1, SLEEPS);
	struct crowd *c = new_crowd(test, 1, RETURNS);
	struct fjq_delayed_work *dwork = &c->members[0].dwork;

	/* Out of the queue, and back to a timer. */
	KUNIT_EXPECT_FALSE(test, fjq_mod_delayed_work(queue, dwork, 0));
	KUNIT_EXPECT_TRUE(test, fjq_mod_delayed_work(queue, dwork, NEVER));
	/* To a queue that is not held up. */
	KUNIT_EXPECT_TRUE(test, fjq_mod_delayed_work(NULL, dwork, 1));
	EXPECT_SOON(test, nr_finished(c) == 1);

	KUNIT_EXPECT_FALSE(test, fjq_mod_delayed_work(queue, dwork, 0));
	KUNIT_EXPECT_TRUE(test, fjq_mod_delayed_work(queue, dwork, NEVER));
	open_gate(ahead);
	fjq_queue_flush(queue);
	KUNIT_EXPECT_EQ(test, nr_started(c), 1);
	/* With no delay, it is in the queue when the call returns. */
	KUNIT_EXPECT_TRUE(test, fjq_mod_delayed_work(queue, dwork, 0));
	fjq_queue_flush(queue);
	KUNIT_EXPECT_EQ(test, nr_finished(c), 2);
	KUNIT_EXPECT_FALSE(test, fjq_cancel_delayed_work_sync(dwork));
}

struct periodic {
	struct fjq_delayed_work dwork;
	atomic_t runs;
};

static void periodic_run(struct fjq_worker *w, struct fjq_work *work)
{
	struct periodic *p = container_of(fjq_to_delayed_work(work), struct periodic, dwork);

	atomic_inc(&p->runs);
	usleep_range(500, 600);
	fjq_mod_delayed_work(NULL, &p->dwork, 1);
}

static void cancel_sync_stops_an_item_that_sets_its_own_timer(struct kunit *test)
{
	struct periodic *p = fixture_array(test, 1, sizeof(*p));

	fjq_init_delayed_work(&p->dwork, periodic_run);
	for (int round = 0; round < 10; round++) {
		atomic_set(&p->runs, 0);
		KUNIT_EXPECT_TRUE(test, fjq_queue_delayed_work(NULL, &p->dwork, 0));
		EXPECT_SOON(test, atomic_read(&p->runs) >= 2);
		fjq_cancel_delayed_work_sync(&p->dwork);
		KUNIT_EXPECT_FALSE(test, fjq_work_pending(&p->dwork.work));
	}
	atomic_set(&p->runs, 0);
	linger();
	KUNIT_EXPECT_EQ(test, atomic_read(&p->runs), 0);
}

static struct kunit_case work_cases[] = {
	KUNIT_CASE(an_item_runs_once_each_time_that_it_is_queued),
	KUNIT_CASE(a_pending_item_is_queued_once_and_can_be_cancelled),
	KUNIT_CASE(an_item_that_is_queued_while_it_runs_runs_again_afterwards),
	KUNIT_CASE(so_does_one_that_changes_its_queue),
	KUNIT_CASE(so_does_one_that_changes_its_pool),
	KUNIT_CASE(a_flush_waits_for_a_running_item_and_for_a_pending_one),
	KUNIT_CASE(a_flush_ends_though_its_item_is_cancelled),
	KUNIT_CASE(an_item_that_requeues_itself_can_be_flushed_and_stopped),
	KUNIT_CASE(cancel_sync_lets_a_running_item_finish_its_loop),
	KUNIT_CASE(an_item_may_be_on_the_stack),
	KUNIT_CASE(an_item_may_free_itself),
	KUNIT_CASE(another_function_at_the_same_address_is_another_item),
	KUNIT_CASE(an_item_learns_that_a_typed_task_could_not_run),
	KUNIT_CASE(a_million_items_take_no_memory_but_their_own),
	KUNIT_CASE(a_delayed_item_runs_and_never_early),
	KUNIT_CASE(an_item_is_pending_during_its_delay_but_not_in_its_queue),
	KUNIT_CASE(a_delay_can_be_shortened_and_lengthened),
	KUNIT_CASE(cancel_sync_stops_an_item_that_sets_its_own_timer),
	{ }
};

static struct kunit_suite work_suite = {
	.name = "fjq-work",
	.test_cases = work_cases,
};

kunit_test_suite(work_suite);
