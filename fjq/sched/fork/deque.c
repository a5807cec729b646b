// SPDX-License-Identifier: GPL-2.0
/*
 * The private part of a deque.
 *
 * A deque's newest tasks are on a list, linked from w->newest through task->older, that the
 * owner works with plain loads and stores (see <linux/fjq/inline.h>):
 *
 *	fork:	store newest; load the doorbell; if it is set, take the slow path
 *	unfork:	store newest; load the floor; if it is raised, undo that and take the slow path
 *
 * An unfork is the pop with which an inline join takes its task back.
 *
 * Thieves take only from the ring, which has the older tasks.  To "publish" the list is to
 * move all of it there, and every slow path begins with that.  A thief that finds the ring
 * empty and the list not does this:
 *
 *	A. Under the ring's lock, it names itself the forcer and raises the floor.  Then it
 *	   rings the doorbell.  An owner that forks, joins or polls now publishes the list,
 *	   and clears the forcer under the lock.  That is nearly always the end of it.
 *	B. The owner is in a long leaf, asleep or preempted.  The thief has the owner's CPU
 *	   run a full barrier.
 *	C. Under the lock, if it is still the forcer, it reads newest and puts those tasks on
 *	   the ring's spill list, since the slots have only one producer.  It cannot write
 *	   newest, so it notes in @forced how far it came.
 *
 * FORCE	B's barrier falls somewhere in the owner's program.  If that is after the
 *		owner's store to newest, the thief sees the store.  If it is before, the
 *		owner's load sees the floor or the doorbell.  So an unfork that succeeds
 *		takes a task that the thief does not see, and no fork goes unnoticed by both.
 * LIST		A thief that sees a task in newest sees its link, its scope and its arguments.
 *
 * The floor comes down only under the lock and when there is no forcer.  So a thief that is
 * still the forcer at C knows that the floor has been up since A, and that the tasks it
 * walks stay in place: their owner cannot get past a join without the lock.  FORCE and LIST
 * have litmus tests of those names, and tools/model/deque.pml checks the whole.
 *
 * All tasks on the list belong to t->scope, as the owner publishes before it changes that.  They
 * take the allocation scope that the owner has when they are published: if it has left the scope
 * in which it forked one, it has also let go of whatever that scope was protecting.
 */

#include <linux/smp.h>

#include "../../compat.h"
#include "fork.h"

/* How long a thief waits between A and B.  An interrupt takes about as long. */
#define FJQ_ANSWER_NS		(4 * NSEC_PER_USEC)

/* Clear the forcer.  Returns the newest task that it published, or NULL. */
static struct fjq_task *fjq_deque_answer(struct fjq_thread *t)
{
	struct fjq_task *forced;

	raw_spin_lock(&t->ring.lock);
	forced = t->forced;
	WRITE_ONCE(t->forced, NULL);
	WRITE_ONCE(t->forcer, NULL);
	raw_spin_unlock(&t->ring.lock);
	return forced;
}

bool __fjq_deque_publish(struct fjq_thread *t)
{
	struct fjq_task *task = t->w.newest, *forced = NULL, *oldest = NULL, *next;
	unsigned int state = fjq_memalloc_to_state(READ_ONCE(t->owner)->flags);

	/* This is an unfork of the whole list. */
	WRITE_ONCE(t->w.newest, NULL);
	/* FORCE: the thief's interrupt makes this a full barrier. */
	barrier();
	fjq_race_window();
	if (READ_ONCE(t->forcer))
		forced = fjq_deque_answer(t);

	/* Turn the links round, so as to push the oldest first. */
	for (; task != forced; task = next) {
		next = task->older;
		task->older = oldest;
		oldest = task;
	}
	for (task = oldest; task; task = next) {
		next = task->older;
		task->scope = t->scope;
		task->state = state;
		fjq_deque_push(t, task);
	}
	return true;
}
FJQ_EXPORT_FOR_KUNIT(__fjq_deque_publish);

/* Let joins take the inline path again, unless a thief has asked since the last publication. */
void fjq_deque_lower_floor(struct fjq_thread *t)
{
	raw_spin_lock(&t->ring.lock);
	if (!t->forcer)
		WRITE_ONCE(t->w.floor, t->stack_floor);
	raw_spin_unlock(&t->ring.lock);
}

/* Step A.  Returns false if another thief is the forcer. */
static bool fjq_deque_ask(struct fjq_thread *thief, struct fjq_thread *victim)
{
	bool first;

	if (READ_ONCE(victim->forcer))
		return false;
	raw_spin_lock(&victim->ring.lock);
	first = !victim->forcer;
	if (first) {
		WRITE_ONCE(victim->forcer, thief);
		fjq_raise_floor(victim);
	}
	raw_spin_unlock(&victim->ring.lock);
	if (!first)
		return false;

	fjq_count(thief, FJQ_STAT_ASK);
	/*
	 * A full barrier on both sides.  The first pairs with the one in fjq_doorbell_answer(),
	 * so that an owner which clears the bell sees the forcer.  The second is the thief's
	 * half of FORCE, and comes before it looks at where the owner is.
	 */
	atomic_fetch_or(FJQ_BELL_THIEF, &victim->w.doorbell);
	return true;
}

/*
 * The CPU on which @t's owner may run without passing through the scheduler, or -1.  After it has
 * woken or moved a thread, and before that thread goes on, the scheduler runs a full barrier or
 * at least drops a runqueue's lock and takes one.  So if this answer is stale, the owner sees the
 * floor, on every machine where an unlock and a lock make a full barrier.
 */
static int fjq_owner_cpu(struct fjq_thread *t)
{
	struct task_struct *owner;
	bool runnable;
	int cpu = -1;

	rcu_read_lock();
	/* Pairs with the release in fjq_thread_detach(). */
	owner = fjq_load_acquire(&t->owner);
	if (owner) {
		/* A plain read of the scheduler's field, which may be stale: see above. */
		runnable = data_race(task_is_runnable(owner));
		/* As in try_to_wake_up(): pairs with smp_mb__after_spinlock() in __schedule(). */
		smp_rmb();
		if (runnable || fjq_task_on_cpu(owner))
			cpu = task_cpu(owner);
	}
	rcu_read_unlock();
	return cpu;
}

static void fjq_deque_barrier(void *unused)
{
	/* FORCE: in the owner's program, this stands where it has barrier(). */
	smp_mb();
}

/* Returns true if the owner has not answered in time. */
static bool fjq_deque_unanswered(struct fjq_thread *thief, struct fjq_thread *victim)
{
	u64 start = fjq_rough_ns();

	while (READ_ONCE(victim->forcer) == thief) {
		if (fjq_rough_ns() - start > FJQ_ANSWER_NS)
			return true;
		cpu_relax();
	}
	return false;
}

/* Step B.  Preemption is off, and @cpu is from fjq_owner_cpu(). */
static void fjq_deque_interrupt(struct fjq_thread *thief, int cpu)
{
	bool elsewhere = cpu >= 0 && cpu != smp_processor_id();

	/*
	 * A grace period has every CPU run a barrier.  It is the way on an isolated CPU, where an
	 * owner publishes each fork at once, so that this one has only just moved there.  And it
	 * is the only way on the machines where fjq_owner_cpu() cannot be relied on.
	 */
	if (elsewhere && cpumask_test_cpu(cpu, &fjq_isolated)) {
		preempt_enable();
		synchronize_rcu();
		preempt_disable();
	} else if (IS_ENABLED(CONFIG_ARCH_WEAK_RELEASE_ACQUIRE)) {
		preempt_enable();
		synchronize_rcu_expedited();
		preempt_disable();
	} else if (elsewhere) {
		fjq_count(thief, FJQ_STAT_IPI);
		smp_call_function_single(cpu, fjq_deque_barrier, NULL, true);
	}
}

/* Step C.  The tick has an owner publish every millisecond, which bounds the walk. */
static void fjq_deque_take_list(struct fjq_thread *victim)
{
	/* LIST: pairs with the release in fjq_push_private(). */
	struct fjq_task *newest = fjq_load_acquire(&victim->w.newest);
	struct list_head *last = victim->ring.spill.prev;
	unsigned int state;

	lockdep_assert_held(&victim->ring.lock);
	if (!newest) {
		WRITE_ONCE(victim->forcer, NULL);
		return;
	}
	/* The owner cannot leave while it has tasks, but may be changing its flags. */
	state = FJQ_TASK_SPILLED | fjq_memalloc_to_state(data_race(victim->owner->flags));
	for (struct fjq_task *task = newest; task; task = task->older) {
		task->scope = victim->scope;
		task->state = state;
		list_add(&task->spill_node, last);
		WRITE_ONCE(victim->ring.spilled, victim->ring.spilled + 1);
	}
	WRITE_ONCE(victim->forced, newest);
}

/*
 * See that @victim's private tasks are published.  The caller holds no spinlock, and looks
 * at the ring again afterwards.  It may find nothing yet, if another thread is at it.
 */
void fjq_deque_force(struct fjq_thread *thief, struct fjq_thread *victim)
{
	int cpu;

	/* Other thieves leave it to the forcer, so it must not be held up. */
	preempt_disable();
	if (!fjq_deque_ask(thief, victim))
		goto out;
	cpu = fjq_owner_cpu(victim);
	if (cpu >= 0 && cpu != smp_processor_id() && !fjq_deque_unanswered(thief, victim))
		goto out;
	fjq_deque_interrupt(thief, cpu);
	/* FORCE: the rest of the thief's half.  It pairs with fjq_deque_barrier(). */
	fjq_mb();
	fjq_race_window();

	raw_spin_lock(&victim->ring.lock);
	if (victim->forcer == thief) {
		fjq_count(thief, FJQ_STAT_FORCE);
		fjq_deque_take_list(victim);
	}
	raw_spin_unlock(&victim->ring.lock);
out:
	preempt_enable();
}
FJQ_EXPORT_FOR_KUNIT(fjq_deque_force);
