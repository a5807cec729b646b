/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the tests share.  While tasks are in flight they use KUNIT_EXPECT, as a
 * failed KUNIT_ASSERT would pull their memory from under them.
 */
#ifndef _FJQ_FIXTURE_H
#define _FJQ_FIXTURE_H

#include <kunit/test.h>
#include <linux/delay.h>
#include <linux/fjq.h>
#include <linux/kthread.h>

#include "../fjq/sched/queues/queues.h"

/* Far longer than anything here should take. */
#define PATIENCE	(20 * HZ)

/* Rounds of a stress test: fewer where the checkers make each slow. */
#define ROUNDS(n)	(IS_ENABLED(CONFIG_LOCKDEP) ? (n) / 20 : (n))

#define eventually(cond) ({						\
	unsigned long __end = jiffies + PATIENCE;			\
									\
	while (!(cond) && time_before(jiffies, __end))			\
		usleep_range(100, 200);					\
	time_before(jiffies, __end);					\
})

/* The same without sleeping or polling, as a long leaf would. */
#define spin_until(cond) ({						\
	unsigned long __end = jiffies + PATIENCE;			\
									\
	while (!(cond) && time_before(jiffies, __end))			\
		cond_resched();						\
	time_before(jiffies, __end);					\
})

#define EXPECT_SOON(test, cond) \
	KUNIT_EXPECT_TRUE_MSG(test, eventually(cond), "never true: %s", #cond)

/* A pool with these attributes, which lasts as long as the test. */
#define make_pool(test, ...)	fixture_pool(test, &(struct fjq_pool_attrs){ __VA_ARGS__ })

#define NO_SPARES		.max_spares = FJQ_NO_SPARES
/* Nobody can steal from a job in such a pool. */
#define ALONE			.nr_workers = 1, NO_SPARES

#define counted(w, stat)	fjq_pool_stat(fjq_pool_of(w), FJQ_STAT_##stat)
#define nr_spares(pool)		READ_ONCE((pool)->spares.nr)

/* A test whose body, with @test and @w, is the root of a job in such a pool. */
#define JOB_TEST(name, ...)							\
static void name##_body(struct kunit *test, struct fjq_worker *w);		\
static void name(struct kunit *test)						\
{										\
	run_in_job(test, make_pool(test, __VA_ARGS__), name##_body);		\
}										\
static void name##_body(struct kunit *test, struct fjq_worker *w)

/* A task that does as it is told, and says what happened to it. */
struct probe {
	struct fjq_task task;
	struct fjq_job job;		/* for probe_submit() */
	struct kunit *test;
	bool held;			/* it waits until this is cleared */
	bool polls;			/* or until it is cancelled */
	struct probe *child;		/* which it forks before that, and joins after */
	struct probe *late_child;	/* which it forks after, and leaves to a thief */
	int status;

	atomic_t runs;
	struct task_struct *thread;
	unsigned int flags;		/* its thread's */
	int cpu;
	int nice;
};

struct fjq_pool *fixture_pool(struct kunit *test, const struct fjq_pool_attrs *attrs);
void *fixture_array(struct kunit *test, size_t count, size_t size);
void run_in_job(struct kunit *test, struct fjq_pool *pool,
		void (*body)(struct kunit *test, struct fjq_worker *w));
int run_and_kill(struct kunit *test, int (*fn)(struct probe *p), struct probe *p);
int meet(atomic_t *arrived, int party);

bool isolated_at_boot(int cpu);
void stop_the_tick(struct fjq_pool *pool);
void restart_the_tick(struct fjq_pool *pool);
int call_with_little_stack(int (*fn)(void *arg), void *arg);

struct probe *make_probes(struct kunit *test, size_t count);
int probe_submit(struct fjq_pool *pool, struct probe *p);
void probe_occupy(struct fjq_pool *pool, struct probe *p);
int probe_finish(struct probe *p);
int join_and_sleep(struct fjq_worker *w, struct fjq_task *joined, struct probe *held);
int join_from_below(struct fjq_worker *w, struct fjq_task *task, unsigned long room);

static inline int runs(const struct probe *p)
{
	/* Pairs with the increment in probe_run(). */
	return atomic_read_acquire(&p->runs);
}

static inline void let_go(struct probe *p)
{
	WRITE_ONCE(p->held, false);
}

struct fib {
	struct fjq_task task;
	unsigned int n;
	u64 result;
};

int fib_run(struct fjq_worker *w, struct fjq_task *task);

#endif /* _FJQ_FIXTURE_H */
