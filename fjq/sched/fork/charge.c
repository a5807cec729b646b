// SPDX-License-Identifier: GPL-2.0
/*
 * Who pays for what a helper allocates and reads.  An invoke notes only its caller, which costs
 * nothing.  That caller waits until its helpers are done, so each can look up its cgroups.
 */

#include <linux/cgroup.h>
#include <linux/ioprio.h>
#include <linux/kthread.h>
#include <linux/memcontrol.h>

#include "fork.h"

/* A cgroup that is being removed is left out, and the helper then charges its own. */
static void fjq_charge_of(struct fjq_charge *charge, struct task_struct *task)
{
	*charge = (struct fjq_charge) { };
	rcu_read_lock();
#ifdef CONFIG_MEMCG
	if (!mem_cgroup_disabled())
		/* @task may be changing that, and then either will do. */
		charge->memcg = data_race(task->active_memcg) ?: mem_cgroup_from_task(task);
	if (charge->memcg && !css_tryget(&charge->memcg->css))
		charge->memcg = NULL;
#endif
#ifdef CONFIG_BLK_CGROUP
	charge->blkcg = task_css(task, io_cgrp_id);
	if (!charge->blkcg->parent || !css_tryget(charge->blkcg))
		charge->blkcg = NULL;
#endif
	rcu_read_unlock();
#ifdef CONFIG_BLOCK
	if (READ_ONCE(task->io_context))
		charge->ioprio = READ_ONCE(task->io_context->ioprio);
	if (IOPRIO_PRIO_CLASS(charge->ioprio) == IOPRIO_CLASS_NONE && task_nice(task))
		charge->ioprio = IOPRIO_PRIO_VALUE(task_nice_ioclass(task), task_nice_ioprio(task));
#endif
}

/**
 * fjq_charge_get() - note who pays for the current thread's memory and I/O
 * @charge: gets its memory and I/O cgroups, with references, and its I/O priority
 *
 * Context: Any but an interrupt.
 */
void fjq_charge_get(struct fjq_charge *charge)
{
	struct fjq_thread *t __maybe_unused = fjq_current_thread();

	fjq_charge_of(charge, current);
#ifdef CONFIG_BLK_CGROUP
	/* No export says which I/O cgroup a kthread has taken on. */
	if (t && t->charge && t->charge->blkcg && !charge->blkcg) {
		charge->blkcg = t->charge->blkcg;
		css_get(charge->blkcg);
	}
#endif
}
EXPORT_SYMBOL_GPL(fjq_charge_get);

/**
 * fjq_charge_put() - drop the references of fjq_charge_get()
 * @charge: which no thread is charging any more
 */
void fjq_charge_put(struct fjq_charge *charge)
{
	mem_cgroup_put(charge->memcg);
#ifdef CONFIG_BLK_CGROUP
	if (charge->blkcg)
		css_put(charge->blkcg);
#endif
}
EXPORT_SYMBOL_GPL(fjq_charge_put);

/* Both @from and @to have been filled in, if only with zeros. */
static void fjq_charge_io(const struct fjq_charge *from, const struct fjq_charge *to)
{
#ifdef CONFIG_BLK_CGROUP
	if (from->blkcg != to->blkcg)
		kthread_associate_blkcg(to->blkcg);
#endif
#ifdef CONFIG_BLOCK
	/* Without memory for an I/O context, the thread keeps its own priority. */
	if (from->ioprio != to->ioprio)
		set_task_ioprio(current, to->ioprio);
#endif
}

/**
 * fjq_charge_begin() - work for somebody else's account
 * @charge: from fjq_charge_get(); it must last until fjq_charge_end()
 * @saved: for fjq_charge_end()
 *
 * What this thread allocates and reads is charged there, and so is the work of the helpers of any
 * loop or invoke that it makes meanwhile.
 *
 * Context: A work item or job on one of a pool's threads.
 */
void fjq_charge_begin(const struct fjq_charge *charge, struct fjq_charge *saved)
{
	struct fjq_thread *t = fjq_current_thread();

	*saved = t->charge ? *t->charge : (struct fjq_charge) { };
	fjq_charge_io(saved, charge);
	saved->memcg = set_active_memcg(charge->memcg);
	saved->outer = t->charge;
	t->charge = charge;
}
EXPORT_SYMBOL_GPL(fjq_charge_begin);

/**
 * fjq_charge_end() - undo fjq_charge_begin()
 * @saved: from that call
 */
void fjq_charge_end(struct fjq_charge *saved)
{
	struct fjq_thread *t = fjq_current_thread();

	fjq_charge_io(t->charge, saved);
	set_active_memcg(saved->memcg);
	t->charge = saved->outer;
}
EXPORT_SYMBOL_GPL(fjq_charge_end);

/* @t is to help in @scope, which has a payer.  Returns false if it charges that one already. */
bool fjq_charge_enter(struct fjq_thread *t, const struct fjq_scope *scope, struct fjq_outer *outer)
{
	if (!(current->flags & PF_KTHREAD) || (t->scope && t->scope->payer == scope->payer &&
					       t->scope->charge == scope->charge))
		return false;
	outer->charge = (struct fjq_charge) { };
	if (!scope->charge)
		fjq_charge_of(&outer->charge, scope->payer);
	fjq_charge_begin(scope->charge ?: &outer->charge, &outer->old_charge);
	return true;
}

void fjq_charge_leave(struct fjq_outer *outer)
{
	fjq_charge_end(&outer->old_charge);
	fjq_charge_put(&outer->charge);
}
