// SPDX-License-Identifier: GPL-2.0
/*
 * Seats: how a pool runs about as many threads as it has workers, however many it has.
 *
 * A pool has a seat for each worker.  A thread is called to a seat, starts items and tasks
 * there, and goes idle when there are none or another thread is running at the same seat.  The
 * seat is free while no thread counts as running there, and only a free seat calls a thread:
 * its worker if that is idle, or else a spare.  Nothing that has started is ever stopped, so a
 * thread that wakes in the middle of a task simply counts again, and the kernel shares the CPU.
 *
 * A thread stops counting when it sleeps, and when it turns long.  A long thread must not let
 * a whole backlog of its own kind in, so it holds back its queue at its seat until it has had
 * FJQ_LONG_US of CPU time, times FJQ_HOLD_FACTOR for each seat's worth of that queue's items
 * that were long before it.  Other queues go ahead meanwhile.
 *
 * The kernel tells a workqueue when its worker sleeps, but tells a module nothing.  So a seat
 * looks at its threads at each tick.  That is too late for short sleeps, so after one of those
 * a seat is "sleepy" for a while: it looks whenever it starts something, and keeps a second
 * thread runnable, which gets the CPU as soon as the first sleeps.
 */

#include <linux/topology.h>
#include <trace/events/fjq.h>

#include "../../compat.h"
#include "threads.h"

#define FJQ_HOLD_FACTOR		8
/* However little CPU time a long thread gets, it holds its queue back for no longer. */
#define FJQ_MAX_HOLD_US		(500 * USEC_PER_MSEC)
/* A seat stays sleepy for this many starts, and a tick counts as a few of those. */
#define FJQ_SLEEPY_STARTS	64U
#define FJQ_STARTS_PER_TICK	4U
/* A tick looks at this many of a seat's sleepers, in rotation, to see if they have woken. */
#define FJQ_SLEEPERS_PER_TICK	32
/* A thread is stranded when this many ticks in a row find it waiting for its CPU. */
#define FJQ_STRANDED_TICKS	3
/* For each such thread, a tick looks at this many seats to see if one has an idle CPU. */
#define FJQ_STRANDED_LOOKS	8
/* The next tick may be about to fire, so it takes two to span a period. */
#define FJQ_TICKS		2

static unsigned int fjq_seat_room(const struct fjq_seat *seat)
{
	return seat->open ? 1 + !!seat->sleepy : 0;
}

static void fjq_seat_update(struct fjq_seat *seat)
{
	if (seat->nr_running < fjq_seat_room(seat))
		fjq_id_add(seat->pool->free, seat->id);
	else
		fjq_id_remove(seat->pool->free, seat->id);
}

void fjq_seat_open(struct fjq_seat *seat, bool open)
{
	raw_spin_lock_irq(&seat->lock);
	WRITE_ONCE(seat->open, open);
	fjq_seat_update(seat);
	raw_spin_unlock_irq(&seat->lock);
}

static void fjq_shift_hold(struct fjq_shift *shift, u32 us)
{
	int change = !!us - !!shift->hold_us;

	shift->hold_us = us;
	WRITE_ONCE(shift->long_pace->holds, shift->long_pace->holds + change);
	WRITE_ONCE(shift->seat->nr_holding, shift->seat->nr_holding + change);
}

static void fjq_shift_turn_long(struct fjq_shift *shift)
{
	unsigned int seats = READ_ONCE(shift->seat->pool->nr_open), before;
	u32 us = FJQ_LONG_US;

	shift->long_pace = READ_ONCE(shift->pace);
	before = atomic_fetch_inc_relaxed(shift->long_pace->nr_long);
	for (; before >= seats && us < FJQ_MAX_HOLD_US; before -= seats)
		us *= FJQ_HOLD_FACTOR;
	fjq_shift_hold(shift, us);
}

void fjq_shift_set(struct fjq_shift *shift, enum fjq_state state)
{
	struct fjq_seat *seat = shift->seat;
	enum fjq_state old = shift->state;

	lockdep_assert_held(&seat->lock);
	if (old == state)
		return;
	if (old == FJQ_LONG) {
		fjq_shift_hold(shift, 0);
		atomic_dec(shift->long_pace->nr_long);
	} else if (state == FJQ_LONG) {
		fjq_shift_turn_long(shift);
	}
	WRITE_ONCE(seat->nr_long, seat->nr_long + (state == FJQ_LONG) - (old == FJQ_LONG));
	WRITE_ONCE(seat->nr_running,
		   seat->nr_running + (state == FJQ_RUNNING) - (old == FJQ_RUNNING));
	fjq_seat_update(seat);

	if (state == FJQ_RUNNING || state == FJQ_LONG)
		list_move(&shift->node, &seat->awake);
	else if (state == FJQ_ASLEEP)
		list_move_tail(&shift->node, &seat->asleep);
	else
		list_del_init(&shift->node);
	/* CALL: pairs with the acquire in fjq_called(). */
	fjq_store_release(&shift->state, state);
}

/* The same without the lock, for the thread itself. */
void fjq_shift_change(struct fjq_shift *shift, enum fjq_state state)
{
	struct fjq_seat *seat = shift->seat;
	unsigned long flags;

	raw_spin_lock_irqsave(&seat->lock, flags);
	fjq_shift_set(shift, state);
	raw_spin_unlock_irqrestore(&seat->lock, flags);
}

/* A thread sets its state before its last look for a reason to go on, so that alone is no sleep. */
static bool fjq_shift_runnable(struct fjq_shift *shift)
{
	struct task_struct *task = fjq_shift_task(shift);

	return !task || task_is_running(task) || fjq_task_on_cpu(task) || READ_ONCE(shift->passing);
}

/* A join that sleeps behind a running thief is no reason to start anything, so it counts. */
bool fjq_shift_awake(struct fjq_shift *shift)
{
	struct fjq_thread *thief;
	bool awake;

	rcu_read_lock();
	thief = READ_ONCE(shift->thief);
	awake = !READ_ONCE(shift->block_depth) &&
		(fjq_shift_runnable(shift) || (thief && fjq_shift_runnable(READ_ONCE(thief->shift))));
	rcu_read_unlock();
	return awake;
}

static void fjq_seat_find_sleepers(struct fjq_seat *seat)
{
	struct fjq_shift *shift, *next;

	list_for_each_entry_safe(shift, next, &seat->awake, node) {
		/* One that is in no item or task may be waking, but does not sleep. */
		if (!READ_ONCE(shift->pace))
			continue;
		/* Once a join is long, its thief no longer keeps the CPU from other tasks. */
		if (fjq_shift_runnable(shift) || (shift->state != FJQ_LONG && fjq_shift_awake(shift)))
			continue;
		if (!READ_ONCE(shift->thief))
			WRITE_ONCE(seat->sleepy, FJQ_SLEEPY_STARTS);
		fjq_shift_set(shift, FJQ_ASLEEP);
	}
}

static void fjq_seat_less_sleepy(struct fjq_seat *seat, unsigned int starts)
{
	WRITE_ONCE(seat->sleepy, seat->sleepy - min(seat->sleepy, starts));
	fjq_seat_find_sleepers(seat);
	fjq_seat_update(seat);
}

static void fjq_shift_begin(struct fjq_shift *shift)
{
	shift->age_us = 0;
	shift->cpu_us = 0;
	WRITE_ONCE(shift->pace, NULL);
	fjq_shift_set(shift, FJQ_RUNNING);
}

/* The calling thread has finished an item or a task.  Returns true if it may start another. */
bool fjq_shift_next(struct fjq_shift *shift)
{
	struct fjq_thread *t = fjq_shift_thread(shift);
	unsigned long switches = READ_ONCE(t->owner)->nvcsw;
	struct fjq_seat *seat = shift->seat;

	if (unlikely(switches != shift->switches) && shift->switches)
		WRITE_ONCE(seat->sleepy, FJQ_SLEEPY_STARTS);
	shift->switches = switches;
	fjq_shift_begin(shift);
	if (unlikely(seat->sleepy))
		fjq_seat_less_sleepy(seat, 1);
	return seat->nr_running <= fjq_seat_room(seat) && !shift->only &&
	       !(t->kind == FJQ_SPARE && fjq_spares_owed(t->pool));
}

/* Call a thread, whether or not @seat is free.  @needs has BIT() of each enum fjq_need. */
bool fjq_seat_call(struct fjq_seat *seat, unsigned int needs)
{
	struct fjq_thread *t = seat->worker;

	lockdep_assert_held(&seat->lock);
	if (!t || t->own_shift.state != FJQ_IDLE) {
		/* If a spare has first to be created, the tick or its creator calls again. */
		t = fjq_spare_get(seat->pool, needs, READ_ONCE(seat->cpu));
		if (!t)
			return false;
		t->own_shift.seat = seat;
	}
	fjq_shift_begin(&t->own_shift);
	fjq_tick_request(seat->pool, seat->id);
	trace_fjq_wake(t->id);
	rcuwait_wake_up(&t->wait);
	return true;
}

/* Call a thread if @seat is free. */
bool fjq_seat_wake(struct fjq_seat *seat, unsigned int needs)
{
	unsigned long flags;
	bool called;

	raw_spin_lock_irqsave(&seat->lock, flags);
	called = fjq_seat_free(seat) && fjq_seat_call(seat, needs);
	raw_spin_unlock_irqrestore(&seat->lock, flags);
	return called;
}

static bool fjq_seat_suits(const struct fjq_seat *seat, enum fjq_need need)
{
	if (need == FJQ_FOR_SLEEPER)
		return !READ_ONCE(seat->steals.holds);
	if (need != FJQ_FOR_STEAL)
		return !READ_ONCE(seat->nr_holding);
	return fjq_seat_suits_thief(seat);
}

/* Call a thread to some free seat: on this NUMA node if possible, and from id @first on. */
bool fjq_wake_one(struct fjq_pool *pool, enum fjq_need need, unsigned int first)
{
	unsigned int id;

	first = first < pool->nr_seats ? first : 0;
	for (int near = nr_online_nodes > 1; near >= 0; near--) {
		fjq_for_each_id(id, pool->free, pool->nr_seats, first) {
			struct fjq_seat *seat = &pool->seats[id];
			int cpu = READ_ONCE(seat->cpu);

			if (near && (cpu == raw_smp_processor_id() || cpu_to_node(cpu) != numa_node_id()))
				continue;
			if (fjq_seat_suits(seat, need) && fjq_seat_wake(seat, BIT(need)))
				return true;
		}
	}
	return false;
}

/* The kernel may take seconds to move a thread that waits, even to a CPU that is mostly idle. */
static void fjq_shift_check_stranded(struct fjq_shift *shift, struct task_struct *task)
{
	unsigned long switches = READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);
	struct fjq_thread *t = fjq_shift_thread(shift);
	struct fjq_pool *pool = t->pool;
	unsigned int id, first, looks = 0;
	bool cpu_idle;

	if (switches != shift->switches_seen || fjq_task_on_cpu(task) || !task_is_running(task))
		shift->ticks_off_cpu = 0;
	shift->switches_seen = switches;
	if (shift->ticks_off_cpu++ < FJQ_STRANDED_TICKS || pool->lent)
		return;
	shift->ticks_off_cpu = 0;
	fjq_let_roam(t, true);

	cpu_idle = READ_ONCE(pool->nr_open) < READ_ONCE(pool->place.nr_usable);
	first = (t->id + jiffies * FJQ_STRANDED_LOOKS) % pool->nr_seats;
	fjq_for_each_id(id, pool->free, pool->nr_seats, first) {
		if (cpu_idle || looks++ == FJQ_STRANDED_LOOKS)
			break;
		cpu_idle = !READ_ONCE(pool->seats[id].nr_long);
	}
	if (cpu_idle) {
		WRITE_ONCE(shift->stranded, true);
		queue_work(fjq_place_wq, &pool->place.work);
	}
}

/* @us have passed since the last tick.  The caller is in an RCU read section. */
void fjq_seat_tick(struct fjq_seat *seat, unsigned int us)
{
	struct fjq_shift *shift, *next;

	lockdep_assert_held(&seat->lock);
	for (int n = 0; n < FJQ_SLEEPERS_PER_TICK && !list_empty(&seat->asleep); n++) {
		shift = list_first_entry(&seat->asleep, struct fjq_shift, node);
		if (fjq_shift_runnable(shift))
			fjq_shift_set(shift, FJQ_RUNNING);
		else
			list_rotate_left(&seat->asleep);
	}
	/* The next work to come to an idle seat may be of another kind. */
	fjq_seat_less_sleepy(seat, list_empty(&seat->awake) && list_empty(&seat->asleep) ?
				   FJQ_SLEEPY_STARTS : FJQ_STARTS_PER_TICK);

	list_for_each_entry_safe(shift, next, &seat->awake, node) {
		struct task_struct *task = fjq_shift_task(shift);

		/* One that turned long while it waited for a CPU between items would hold no queue back. */
		if (READ_ONCE(shift->pace))
			shift->age_us = min_t(u32, shift->age_us + us, FJQ_MAX_HOLD_US);
		if (task && fjq_task_on_cpu(task))
			shift->cpu_us = min_t(u32, shift->cpu_us + us, FJQ_MAX_HOLD_US);
		if (shift->age_us >= FJQ_LONG_US)
			fjq_shift_set(shift, FJQ_LONG);
		if (shift->hold_us &&
		    (shift->cpu_us >= shift->hold_us || shift->age_us == FJQ_MAX_HOLD_US))
			fjq_shift_hold(shift, 0);
		if (task)
			fjq_shift_check_stranded(shift, task);
	}
}

/*
 * The timer is a hard one.  A softirq can be left to ksoftirqd, and on a kernel that does not
 * preempt, ksoftirqd waits for the running task to poll, which it does when the tick tells it to.
 * The timer runs on the CPU that starts it, so an isolated CPU has another CPU do that.
 */
void fjq_tick_start(struct fjq_tick *tick)
{
	int cpu = smp_processor_id();

	if (unlikely(cpumask_test_cpu(cpu, &fjq_isolated))) {
		for_each_online_cpu(cpu) {
			if (cpumask_test_cpu(cpu, &fjq_isolated))
				continue;
			tick->relay.expires = jiffies;
			add_timer_on(&tick->relay, cpu);
			return;
		}
	}
	hrtimer_start(&tick->timer, FJQ_TICK_NS, HRTIMER_MODE_REL);
}

/* Have the tick of a seat or thread run at least one whole period from now.  See pool/tick.c. */
void fjq_tick_request(struct fjq_pool *pool, unsigned int id)
{
	struct fjq_tick *tick = pool->ticks;

	if (unlikely(id >= FJQ_SHARD))
		tick += id / FJQ_SHARD % fjq_nr_ticks(pool);
	if (atomic_read(&tick->left) == FJQ_TICKS)
		return;
	/* From the xchg() on, every other thread counts on this one to start the timer. */
	preempt_disable();
	if (!atomic_xchg(&tick->left, FJQ_TICKS))
		fjq_tick_start(tick);
	preempt_enable();
}
