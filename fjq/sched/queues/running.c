// SPDX-License-Identifier: GPL-2.0
/*
 * Which items are running, so that none starts beside itself and a flush can wait for one.
 *
 * An item may free itself, so the end of a run cannot be noted in the item.  Instead the run is
 * in a table of the CPU where it began, and the item says which table, and which run.  The tables
 * belong to no pool, so an item may move between pools and outlive them.
 */

#include <linux/hash.h>
#include <linux/percpu.h>

#include "queues.h"

#define FJQ_TABLE_BITS		6
/* A run's id has its CPU plus one in these low bits, and a serial number above. */
#define FJQ_ID_CPU_BITS		14

struct fjq_table {
	raw_spinlock_t lock;
	u32 serial;			/* @lock */
	struct hlist_head runs[BIT(FJQ_TABLE_BITS)];	/* @lock */
};

static DEFINE_PER_CPU(struct fjq_table, fjq_tables) = {
	.lock = __RAW_SPIN_LOCK_UNLOCKED(fjq_tables.lock),
};

static struct fjq_table *fjq_table_of(u32 id)
{
	BUILD_BUG_ON(CONFIG_NR_CPUS >> FJQ_ID_CPU_BITS);
	return per_cpu_ptr(&fjq_tables, id % BIT(FJQ_ID_CPU_BITS) - 1);
}

static struct hlist_head *fjq_bucket_in(struct fjq_table *table, const struct fjq_work *work)
{
	return &table->runs[hash_ptr(work, FJQ_TABLE_BITS)];
}

static struct fjq_run *fjq_run_find(const struct fjq_work *work, u32 id)
{
	struct fjq_run *run;

	hlist_for_each_entry(run, fjq_bucket_in(fjq_table_of(id), work), table_node) {
		if (run->work == work && run->id == id)
			break;
	}
	return run;
}

/*
 * Have the run of @work wake a list of @waiters, which may be empty.  Returns that run's queue,
 * which only RCU keeps, or NULL if there is no run.
 */
struct fjq_queue *fjq_running_watch(const struct fjq_work *work, struct fjq_work_waiter *waiters)
{
	u32 id = READ_ONCE(work->last_run);
	struct fjq_queue *queue = NULL;
	struct fjq_work_waiter *next;
	struct fjq_table *table;
	struct fjq_run *run;
	unsigned long flags;

	if (!id)
		return NULL;
	table = fjq_table_of(id);
	raw_spin_lock_irqsave(&table->lock, flags);
	run = fjq_run_find(work, id);
	if (run)
		queue = run->lane->queue;
	for (; run && waiters; waiters = next) {
		next = waiters->next;
		waiters->next = run->waiters;
		run->waiters = waiters;
	}
	raw_spin_unlock_irqrestore(&table->lock, flags);
	return queue;
}

/* @work is pending.  If this returns false, all that its last run did is visible. */
bool fjq_running(const struct fjq_work *work)
{
	u32 id = READ_ONCE(work->last_run);

	/* The list's own writes are plain. */
	if (!id || !data_race(fjq_bucket_in(fjq_table_of(id), work)->first)) {
		/* RAN: pairs with the barrier in fjq_running_remove(). */
		smp_rmb();
		return false;
	}
	return fjq_running_watch(work, NULL);
}

/*
 * Interrupts are off.  A job can be cancelled, or run by its submitter, while its last callback
 * is still running.  The two runs then share an id, so that fjq_cancel_sync() finds both.
 */
void fjq_running_add(struct fjq_run *run)
{
	struct fjq_work *work = run->work;
	bool again = !run->fn && fjq_running(work);
	u32 id = again ? work->last_run : smp_processor_id() + 1;
	struct fjq_table *table = fjq_table_of(id);

	raw_spin_lock(&table->lock);
	run->id = id;
	/* An item that was freed may still be running, at the address of this new one. */
	while (!again && (run->id == id || fjq_run_find(work, run->id)))
		run->id = id | ++table->serial << FJQ_ID_CPU_BITS;
	run->waiters = work->waiters;
	hlist_add_head(&run->table_node, fjq_bucket_in(table, work));
	raw_spin_unlock(&table->lock);
	work->waiters = NULL;
	WRITE_ONCE(work->last_run, run->id);
}

void fjq_waiters_wake(struct fjq_work_waiter *waiters)
{
	for (struct fjq_work_waiter *next; waiters; waiters = next) {
		next = waiters->next;
		complete(&waiters->done);
	}
}

/* Interrupts are off. */
void fjq_running_remove(struct fjq_run *run)
{
	struct fjq_table *table = fjq_table_of(run->id);

	raw_spin_lock(&table->lock);
	/* RAN: pairs with the barrier in fjq_running(). */
	smp_mb__after_spinlock();
	hlist_del(&run->table_node);
	raw_spin_unlock(&table->lock);
	fjq_waiters_wake(run->waiters);
}
