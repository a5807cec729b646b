// SPDX-License-Identifier: GPL-2.0
/*
 * A work-stealing deque, after Chase and Lev, over a fixed ring.
 *
 * The ring holds the indices [base, top), which wrap and are never reset.  The
 * owner pushes and takes at top.  Thieves claim the task at base by advancing
 * base with cmpxchg().  To take index i, the owner first lowers top to i and
 * then looks at base:
 *
 *	base < i	No thief can come as far as i.  The task is the owner's,
 *			and so are the slots above it until top rises again.
 *	base == i	It is the oldest task.  Race the thieves for it.
 *	base > i	It was stolen.
 *
 * Three pairs of barriers make this hold.  Each has a litmus test of its name
 * in tools/model/litmus, and tools/model/deque.pml checks the whole.
 *
 * PUBLISH	A thief that sees a new top sees the slots below it, and the tasks.
 * TAKE		The owner writes top and reads base; a thief reads base and then
 *		top.  If the owner missed the steal that made base i, the thief
 *		that starts from i sees the lowered top.
 * REUSE	A thief has read a slot before the owner fills it again.
 *
 * When the ring is full, tasks go to a locked list.  They keep going there
 * until it is empty, and thieves empty the ring first.  So tasks are stolen in
 * the order they were pushed, which join relies on.  The one exception does it
 * no harm: a spilled task can overtake those that a removal is hiding, but the
 * task that removes forked them all.
 */

#include "../compat.h"
#include "deque.h"

/* @capacity is a power of two, or 0 with a @ring of one NULL: all will spill. */
void fjq_deque_init(struct fjq_deque *dq, struct fjq_task **ring, unsigned long capacity)
{
	*dq = (struct fjq_deque) {
		.ring = ring,
		.mask = capacity ? capacity - 1 : 0,
		.capacity = capacity,
	};
	raw_spin_lock_init(&dq->spill_lock);
	INIT_LIST_HEAD(&dq->spill);
}
FJQ_EXPORT_FOR_KUNIT(fjq_deque_init);

/* Returns false if the task had to spill. */
bool fjq_deque_push(struct fjq_deque *dq, struct fjq_task *task)
{
	/* REUSE: pairs with the cmpxchg() in fjq_deque_steal(). */
	unsigned long base = fjq_load_acquire(&dq->base);

	if (!READ_ONCE(dq->spilled)) {
		dq->limit = base + dq->capacity;
		if (fjq_deque_try_push(dq, task))
			return true;
	}

	/* Top never rests below base, so every push now comes here. */
	dq->limit = base;
	task->state |= FJQ_TASK_SPILLED;
	raw_spin_lock(&dq->spill_lock);
	list_add_tail(&task->spill_node, &dq->spill);
	WRITE_ONCE(dq->spilled, true);
	raw_spin_unlock(&dq->spill_lock);
	return false;
}
FJQ_EXPORT_FOR_KUNIT(fjq_deque_push);

static void fjq_deque_unspill(struct fjq_deque *dq, struct fjq_task *task)
{
	lockdep_assert_held(&dq->spill_lock);
	list_del_init(&task->spill_node);
	WRITE_ONCE(dq->spilled, !list_empty(&dq->spill));
}

static bool fjq_deque_take_spilled(struct fjq_deque *dq, struct fjq_task *task, bool newest_only)
{
	bool taken;

	raw_spin_lock(&dq->spill_lock);
	taken = !list_empty(&task->spill_node) &&
		(!newest_only || list_is_last(&task->spill_node, &dq->spill));
	if (taken)
		fjq_deque_unspill(dq, task);
	raw_spin_unlock(&dq->spill_lock);
	return taken;
}

/*
 * Thieves had reached @index when the owner fenced it off.  Race them for it,
 * and put @top back: whoever wins, base moves past @index.
 */
bool __fjq_deque_settle(struct fjq_deque *dq, unsigned long index, unsigned long top)
{
	bool won = cmpxchg(&dq->base, index, index + 1) == index;

	fjq_race_window();
	/* PUBLISH: pairs with the acquire of top in fjq_deque_steal(). */
	fjq_store_release(&dq->top, top);
	return won;
}
EXPORT_SYMBOL_GPL(__fjq_deque_settle);

/* Take @task back if it is the newest. */
bool fjq_deque_unpush(struct fjq_deque *dq, struct fjq_task *task)
{
	if (READ_ONCE(task->state) & FJQ_TASK_SPILLED)
		return fjq_deque_take_spilled(dq, task, true);
	return fjq_deque_try_unpush(dq, task);
}
FJQ_EXPORT_FOR_KUNIT(fjq_deque_unpush);

/*
 * Take @task back from anywhere.  This hides newer tasks for a moment, so
 * afterwards the caller must wake sleepers as if it had pushed them again.
 *
 * The newer tasks slide down.  A tombstone would be quicker to leave, but
 * "fork n + 1, join n" above an older task would fill the ring with them.
 */
bool fjq_deque_remove(struct fjq_deque *dq, struct fjq_task *task)
{
	unsigned long base = READ_ONCE(dq->base), top = dq->top, index = base;

	if (READ_ONCE(task->state) & FJQ_TASK_SPILLED)
		return fjq_deque_take_spilled(dq, task, false);
	if (base == top)
		return false;

	if (dq->ring[base & dq->mask] != task) {
		for (index = top - 1; dq->ring[index & dq->mask] != task; index--) {
			if (index == base)
				return false;
		}
	}
	if (!fjq_deque_fence_off(dq, index))
		return __fjq_deque_settle(dq, index, top);

	for (; index + 1 != top; index++)
		WRITE_ONCE(dq->ring[index & dq->mask], dq->ring[(index + 1) & dq->mask]);
	fjq_race_window();
	/* PUBLISH: pairs with the acquire of top in fjq_deque_steal(). */
	fjq_store_release(&dq->top, index);
	return true;
}
FJQ_EXPORT_FOR_KUNIT(fjq_deque_remove);

/* Take the newest task.  NULL means that the deque is empty. */
struct fjq_task *fjq_deque_pop(struct fjq_deque *dq)
{
	struct fjq_task *task = NULL;

	if (READ_ONCE(dq->spilled)) {
		raw_spin_lock(&dq->spill_lock);
		if (dq->spilled) {
			task = list_last_entry(&dq->spill, struct fjq_task, spill_node);
			fjq_deque_unspill(dq, task);
		}
		raw_spin_unlock(&dq->spill_lock);
	}
	if (task || !fjq_deque_depth(dq))
		return task;

	task = dq->ring[(dq->top - 1) & dq->mask];
	return fjq_deque_try_unpush(dq, task) ? task : NULL;
}
FJQ_EXPORT_FOR_KUNIT(fjq_deque_pop);

static struct fjq_task *fjq_deque_steal_spilled(struct fjq_deque *dq,
						bool (*wanted)(const void *arg), const void *arg)
{
	struct fjq_task *task = NULL;

	if (!READ_ONCE(dq->spilled))
		return NULL;

	raw_spin_lock(&dq->spill_lock);
	if (dq->spilled && !fjq_deque_depth(dq) && (!wanted || wanted(arg))) {
		task = list_first_entry(&dq->spill, struct fjq_task, spill_node);
		fjq_deque_unspill(dq, task);
	}
	raw_spin_unlock(&dq->spill_lock);
	return task;
}

/*
 * Take the oldest task, or return NULL.  If @wanted is given it can veto that.
 * It is asked at a moment when the task that this returns was in the deque.
 */
struct fjq_task *fjq_deque_steal(struct fjq_deque *dq, bool (*wanted)(const void *arg),
				 const void *arg)
{
	while (fjq_deque_depth(dq)) {
		unsigned long base = READ_ONCE(dq->base);
		struct fjq_task *task;

		/* TAKE: pairs with the xchg() in fjq_deque_fence_off(). */
		fjq_mb();
		/* PUBLISH: pairs with every release of top. */
		if (!fjq_index_before(base, fjq_load_acquire(&dq->top)))
			break;
		task = READ_ONCE(dq->ring[base & dq->mask]);
		if (wanted && !wanted(arg))
			return NULL;
		fjq_race_window();
		/* REUSE: pairs with the acquire of base in fjq_deque_push(). */
		if (cmpxchg(&dq->base, base, base + 1) == base)
			return task;
	}
	return fjq_deque_steal_spilled(dq, wanted, arg);
}
FJQ_EXPORT_FOR_KUNIT(fjq_deque_steal);
