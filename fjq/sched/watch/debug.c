// SPDX-License-Identifier: GPL-2.0
/*
 * Checks for misuse of the API.  The inline paths know nothing of them: in a
 * pool that has them on, the doorbell is always set and the floor always raised,
 * so every call comes by a slow path.
 */

#include <linux/delay.h>
#include <linux/jhash.h>
#include <linux/moduleparam.h>
#include <linux/percpu.h>
#include <linux/sched.h>

#include "../fork/fork.h"
#include "watch.h"

bool fjq_debug_check_owner(struct fjq_thread *t)
{
	return !WARN(READ_ONCE(t->owner) != current || !in_task(),
		     "fjq: a worker was used outside the task that it was given to\n");
}

void fjq_debug_forked(struct fjq_thread *t)
{
	fjq_debug_check_owner(t);
	t->watched.nr_unjoined++;
}

bool fjq_debug_may_join(struct fjq_thread *t, struct fjq_task *task)
{
	might_sleep();
	return fjq_debug_check_owner(t) &&
	       !WARN(fjq_task_state(task) & FJQ_TASK_JOINED, "fjq: %ps was joined twice\n",
		     task->fn) &&
	       !WARN(!t->watched.nr_unjoined, "fjq: %ps was joined by a task that did not fork it\n",
		     task->fn);
}

void fjq_debug_joined(struct fjq_thread *t, struct fjq_task *task)
{
	t->watched.nr_unjoined--;
	WRITE_ONCE(task->state, FJQ_TASK_DONE | FJQ_TASK_JOINED);
}

void fjq_debug_enter(struct fjq_thread *t, struct fjq_debug_state *before, const void *fn)
{
	*before = (struct fjq_debug_state) {
		.fn = fn,
		.outer_unjoined = t->watched.nr_unjoined,
		.block_depth = t->shift->block_depth,
		.locks = lockdep_depth(current),
		.rcu_depth = rcu_preempt_depth(),
		.preempt_count = preempt_count(),
	};
	t->watched.nr_unjoined = 0;
}

void fjq_debug_leave(struct fjq_thread *t, const struct fjq_debug_state *before)
{
	const void *fn = before->fn;

	WARN(t->watched.nr_unjoined, "fjq: %ps returned with %u tasks unjoined\n", fn,
	     t->watched.nr_unjoined);
	t->watched.nr_unjoined = before->outer_unjoined;

	WARN(t->shift->block_depth != before->block_depth,
	     "fjq: %ps returned without fjq_block_end()\n", fn);
	if (WARN(preempt_count() != before->preempt_count ||
		 rcu_preempt_depth() != before->rcu_depth ||
		 lockdep_depth(current) != before->locks || irqs_disabled(),
		 "fjq: %ps leaked a lock or a preempt count\n", fn))
		debug_show_held_locks(current);
}

#ifdef CONFIG_FJQ_RACE_DELAYS
static unsigned int race_delay;
module_param(race_delay, uint, 0644);
MODULE_PARM_DESC(race_delay, "Dawdle in one race window out of this many (default: 0, never)");

static DEFINE_PER_CPU(u32, windows);	/* only through this_cpu operations */

/* Some windows are under a raw spinlock, where get_random_u32() may not take its lock. */
void fjq_race_window(void)
{
	unsigned int one_in = READ_ONCE(race_delay);
	u32 dice;

	if (!one_in)
		return;
	dice = jhash_1word(this_cpu_inc_return(windows), raw_smp_processor_id());
	if (!(dice % one_in))
		udelay(dice / one_in % 100);
}
EXPORT_SYMBOL_GPL(fjq_race_window);
#endif
