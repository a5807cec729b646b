/* SPDX-License-Identifier: GPL-2.0 */
/* Watching: misuse checks, what a job costs, sysfs, debugfs and the watchdog. */
#ifndef _FJQ_WATCH_H
#define _FJQ_WATCH_H

#include "../pool.h"

/* How things stood when a task began, which is how it must leave them. */
struct fjq_debug_state {
	const void *fn;
	unsigned int outer_unjoined;
	unsigned int block_depth;
	int locks;
	int rcu_depth;
	int preempt_count;
};

struct fjq_usage_row {
	atomic64_t cpu_ns;
	atomic64_t tasks;
	atomic64_t steals;
};

/* What a job cost: a row for each worker, and a last for all other threads. */
struct fjq_usage {
	unsigned int nr_rows;		/* constant */
	struct fjq_usage_row rows[];
};

/* debug.c */
bool fjq_debug_check_owner(struct fjq_thread *t);
void fjq_debug_forked(struct fjq_thread *t);
bool fjq_debug_may_join(struct fjq_thread *t, struct fjq_task *task);
void fjq_debug_joined(struct fjq_thread *t, struct fjq_task *task);
void fjq_debug_enter(struct fjq_thread *t, struct fjq_debug_state *before, const void *fn);
void fjq_debug_leave(struct fjq_thread *t, const struct fjq_debug_state *before);

/* checkers.c */
#ifdef CONFIG_LOCKDEP
struct lockdep_map *fjq_function_map(const void *fn);
void fjq_lockdep_wait(const void *fn);
#else
static inline void fjq_lockdep_wait(const void *fn) { }
#endif
#ifdef CONFIG_DEBUG_OBJECTS_WORK
void fjq_debug_work_init(struct fjq_work *work, bool (*cancel)(struct fjq_work *work));
void fjq_debug_work_queued(struct fjq_work *work);
void fjq_debug_work_dequeued(struct fjq_work *work);
#else
static inline void fjq_debug_work_init(struct fjq_work *work, bool (*cancel)(struct fjq_work *work))
{
}

static inline void fjq_debug_work_queued(struct fjq_work *work) { }
static inline void fjq_debug_work_dequeued(struct fjq_work *work) { }
#endif

/* meter.c */
struct fjq_usage *fjq_usage_alloc(unsigned int nr_rows, gfp_t gfp);
void fjq_show_as(struct fjq_worker *w, const void *fn);
unsigned long fjq_tasks_run(struct fjq_thread *t);
bool fjq_meter_start(struct fjq_thread *t);
void fjq_meter_stop(struct fjq_thread *t, struct fjq_usage *usage);

/* sysfs.c, debugfs.c and watchdog.c */
int fjq_sysfs_init(void);
void fjq_sysfs_exit(void);
int fjq_sysfs_add(struct fjq_pool *pool);
void fjq_sysfs_remove(struct fjq_pool *pool);
int fjq_sysfs_add_queue(struct fjq_queue *queue);
void fjq_sysfs_remove_queue(struct fjq_queue *queue);
const char *fjq_kind_name(const struct fjq_thread *t);
void fjq_debugfs_init(void);
void fjq_debugfs_exit(void);
void fjq_watchdog_init(void);
void fjq_watchdog_exit(void);

#endif /* _FJQ_WATCH_H */
