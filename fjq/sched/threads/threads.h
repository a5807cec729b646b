/* SPDX-License-Identifier: GPL-2.0 */
/* Threads: which of them count as running, waking one, spares, and where they run. */
#ifndef _FJQ_THREADS_H
#define _FJQ_THREADS_H

#include "../pool.h"

#define FJQ_TICK_NS		NSEC_PER_MSEC
/* A thread stops counting as running when it has spent this long on one item or task. */
#define FJQ_LONG_US		(10 * USEC_PER_MSEC)
/* The default cap on spares may be exceeded, up to this many times over.  See spare.c. */
#define FJQ_MOST_CAPS		4

/* seat.c.  The first four need the seat's lock. */
void fjq_shift_set(struct fjq_shift *shift, enum fjq_state state);
bool fjq_shift_next(struct fjq_shift *shift);
bool fjq_seat_call(struct fjq_seat *seat, unsigned int needs);
void fjq_seat_tick(struct fjq_seat *seat, unsigned int us);
void fjq_seat_open(struct fjq_seat *seat, bool open);
void fjq_shift_change(struct fjq_shift *shift, enum fjq_state state);
bool fjq_shift_awake(struct fjq_shift *shift);
bool fjq_seat_wake(struct fjq_seat *seat, unsigned int needs);
bool fjq_wake_one(struct fjq_pool *pool, enum fjq_need need, unsigned int first);
void fjq_tick_start(struct fjq_tick *tick);
void fjq_tick_request(struct fjq_pool *pool, unsigned int id);

/* spare.c */
struct fjq_thread *fjq_spare_get(struct fjq_pool *pool, unsigned int needs, int cpu);
struct fjq_thread *fjq_spare_await(struct fjq_pool *pool, bool overdraft, bool briefly);
void fjq_spare_rest(struct fjq_thread *t, bool is_new);
bool fjq_spare_wanted(struct fjq_pool *pool);
void fjq_spare_failed(struct fjq_pool *pool);
bool fjq_spares_owed(struct fjq_pool *pool);

/* place.c */
int fjq_hotplug_init(void);
void fjq_hotplug_exit(void);
int fjq_place_init(struct fjq_pool *pool, const struct cpumask *cpus, unsigned int nr_workers);
int fjq_place_start(struct fjq_pool *pool);
void fjq_place_stop(struct fjq_pool *pool);
void fjq_place_free(struct fjq_pool *pool);
int fjq_home_cpu(const struct fjq_pool *pool, unsigned int id);
void fjq_thread_place(struct fjq_thread *t);
void fjq_let_roam(struct fjq_thread *t, bool roam);
int fjq_pool_set_cpus(struct fjq_pool *pool, const struct cpumask *cpus);
void fjq_pool_set_nice(struct fjq_pool *pool, int nice);

static inline struct fjq_thread *fjq_shift_thread(struct fjq_shift *shift)
{
	return container_of(shift, struct fjq_thread, own_shift);
}

/* The task that is carrying @shift on, or NULL if its kthread has yet to run.  RCU keeps it. */
static inline struct task_struct *fjq_shift_task(struct fjq_shift *shift)
{
	return READ_ONCE(shift->deputy) ?: READ_ONCE(fjq_shift_thread(shift)->owner);
}

static inline struct fjq_seat *fjq_local_seat(const struct fjq_pool *pool)
{
	return READ_ONCE(pool->seat_of[raw_smp_processor_id()]);
}

static inline bool fjq_seat_free(const struct fjq_seat *seat)
{
	return fjq_id_test(seat->pool->free, seat->id);
}

/* A thief would gain nothing on a CPU that a long thread or a caller is using already. */
static inline bool fjq_seat_suits_thief(const struct fjq_seat *seat)
{
	return !READ_ONCE(seat->nr_long) && !READ_ONCE(seat->caller_ticks);
}

/* Wake a thread, if a seat is free, trying this CPU's seat last because the caller goes on. */
static inline bool fjq_wake_remote(struct fjq_pool *pool, enum fjq_need need)
{
	return fjq_wake_one(pool, need, fjq_local_seat(pool)->id + 1);
}

static inline unsigned int fjq_nr_ticks(const struct fjq_pool *pool)
{
	return DIV_ROUND_UP(pool->nr_seats, FJQ_SHARD);
}

#endif /* _FJQ_THREADS_H */
