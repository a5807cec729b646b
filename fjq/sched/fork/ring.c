// SPDX-License-Identifier: GPL-2.0
/*
 * The public part of a deque: a lock-free ring, after Chase and Lev.  deque.c has the
 * private part.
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
 * in tools/model/litmus, and tools/model/ring.pml checks the whole.
 *
 * PUBLISH	A thief that sees a new top sees the slots below it, and the tasks.
 * TAKE		The owner writes top and reads base; a thief reads base and then
 *		top.  If the owner missed the steal that made base i, the thief
 *		that starts from i sees the lowered top.
 * REUSE	A thief has read a slot before the owner fills it again.
 *
 * When the ring is full, tasks spill to a locked list.  They keep going there
 * until it is empty, and thieves empty the ring first.  So tasks are stolen in
 * the order they were pushed, which join relies on.  Two exceptions do it no
 * harm: a removal may move the newest task into the gap, and a spilled task can
 * overtake those that a removal is hiding.  The task that removes forked them all.
 */

#include "../../compat.h"
#include "ring.h"

/* The most tasks that a removal moves. */
#define FJQ_RING_SLIDE	64

/* @capacity is a power of two, or 0 if every task is to spill. */
void fjq_ring_init(struct fjq_ring *ring, struct fjq_task **slots, unsigned long capacity)
{
	*ring = (struct fjq_ring) { .slots = slots, .capacity = capacity };
	raw_spin_lock_init(&ring->lock);
	INIT_LIST_HEAD(&ring->spill);
}
FJQ_EXPORT_FOR_KUNIT(fjq_ring_init);

void fjq_ring_spill(struct fjq_ring *ring, struct fjq_task *task)
{
	task->state |= FJQ_TASK_SPILLED;
	raw_spin_lock(&ring->lock);
	list_add_tail(&task->spill_node, &ring->spill);
	WRITE_ONCE(ring->spilled, ring->spilled + 1);
	raw_spin_unlock(&ring->lock);
}
FJQ_EXPORT_FOR_KUNIT(fjq_ring_spill);

static void fjq_ring_unspill(struct fjq_ring *ring, struct fjq_task *task)
{
	lockdep_assert_held(&ring->lock);
	list_del_init(&task->spill_node);
	WRITE_ONCE(ring->spilled, ring->spilled - 1);
}

static bool fjq_ring_take_spilled(struct fjq_ring *ring, struct fjq_task *task, bool newest_only)
{
	bool taken;

	raw_spin_lock(&ring->lock);
	taken = !list_empty(&task->spill_node) &&
		(!newest_only || list_is_last(&task->spill_node, &ring->spill));
	if (taken)
		fjq_ring_unspill(ring, task);
	raw_spin_unlock(&ring->lock);
	return taken;
}

/*
 * Thieves had reached @index when the owner fenced it off.  Race them for it,
 * and put @top back: whoever wins, base moves past @index.
 */
bool fjq_ring_settle(struct fjq_ring *ring, unsigned long index, unsigned long top)
{
	bool won = cmpxchg(&ring->base, index, index + 1) == index;

	fjq_race_window();
	/* PUBLISH: pairs with the acquire of top in fjq_ring_steal(). */
	fjq_store_release(&ring->top, top);
	return won;
}
FJQ_EXPORT_FOR_KUNIT(fjq_ring_settle);

/* Take @task back if it is the newest. */
bool fjq_ring_unpush(struct fjq_ring *ring, struct fjq_task *task)
{
	if (READ_ONCE(task->state) & FJQ_TASK_SPILLED)
		return fjq_ring_take_spilled(ring, task, true);
	return fjq_ring_depth(ring) && *fjq_ring_slot(ring, ring->top - 1) == task &&
	       !READ_ONCE(ring->spilled) && fjq_ring_take_top(ring);
}
FJQ_EXPORT_FOR_KUNIT(fjq_ring_unpush);

/*
 * Take @task back from anywhere.  This hides newer tasks for a moment, so
 * afterwards the caller must wake sleepers as if it had pushed them again.
 *
 * The newer tasks slide down, or if there are many, the newest alone fills the gap.  The task that
 * removes forked them all, so their order matters to no join.
 */
bool fjq_ring_remove(struct fjq_ring *ring, struct fjq_task *task)
{
	unsigned long base = READ_ONCE(ring->base), top = ring->top, index = task->index;

	if (READ_ONCE(task->state) & FJQ_TASK_SPILLED)
		return fjq_ring_take_spilled(ring, task, false);
	if (index - base >= top - base || *fjq_ring_slot(ring, index) != task)
		return false;
	if (!fjq_ring_fence_off(ring, index))
		return fjq_ring_settle(ring, index, top);

	for (unsigned long from; index + 1 != top; index = from) {
		struct fjq_task *moved;

		from = top - index > FJQ_RING_SLIDE ? top - 1 : index + 1;
		moved = *fjq_ring_slot(ring, from);
		moved->index = index;
		WRITE_ONCE(*fjq_ring_slot(ring, index), moved);
	}
	fjq_race_window();
	/* PUBLISH: pairs with the acquire of top in fjq_ring_steal(). */
	fjq_store_release(&ring->top, index);
	return true;
}
FJQ_EXPORT_FOR_KUNIT(fjq_ring_remove);

struct fjq_task *fjq_ring_pop_spilled(struct fjq_ring *ring)
{
	struct fjq_task *task = NULL;

	raw_spin_lock(&ring->lock);
	if (ring->spilled) {
		task = list_last_entry(&ring->spill, struct fjq_task, spill_node);
		fjq_ring_unspill(ring, task);
	}
	raw_spin_unlock(&ring->lock);
	return task;
}
FJQ_EXPORT_FOR_KUNIT(fjq_ring_pop_spilled);

static struct fjq_task *fjq_ring_steal_spilled(struct fjq_ring *ring,
					       bool (*wanted)(const void *arg), const void *arg)
{
	struct fjq_task *task = NULL;

	if (!READ_ONCE(ring->spilled))
		return NULL;

	raw_spin_lock(&ring->lock);
	if (ring->spilled && !fjq_ring_depth(ring) && (!wanted || wanted(arg))) {
		task = list_first_entry(&ring->spill, struct fjq_task, spill_node);
		fjq_ring_unspill(ring, task);
	}
	raw_spin_unlock(&ring->lock);
	return task;
}

/*
 * Take the oldest task, or return NULL.  If @wanted is given it can veto that.
 * It is asked at a moment when the task that this returns was in the deque.
 */
struct fjq_task *fjq_ring_steal(struct fjq_ring *ring, bool (*wanted)(const void *arg),
				const void *arg)
{
	while (fjq_ring_depth(ring)) {
		unsigned long base = READ_ONCE(ring->base);
		struct fjq_task *task;

		/* TAKE: pairs with the xchg() in fjq_ring_fence_off(). */
		fjq_mb();
		/* PUBLISH: pairs with every release of top. */
		if (!fjq_index_before(base, fjq_load_acquire(&ring->top)))
			break;
		task = READ_ONCE(*fjq_ring_slot(ring, base));
		if (wanted && !wanted(arg))
			return NULL;
		fjq_race_window();
		/* REUSE: pairs with the acquire of base in fjq_ring_push(). */
		if (cmpxchg(&ring->base, base, base + 1) == base)
			return task;
	}
	return fjq_ring_steal_spilled(ring, wanted, arg);
}
FJQ_EXPORT_FOR_KUNIT(fjq_ring_steal);
