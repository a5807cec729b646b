/* SPDX-License-Identifier: GPL-2.0 */
/*
 * fjq is written for the newest kernel.  What differs in 6.1 and 6.12 is here.
 * Backports defeat version numbers, so fjq/Kbuild looks for each feature.
 */
#ifndef _FJQ_COMPAT_H
#define _FJQ_COMPAT_H

#include <linux/export.h>
#include <linux/hrtimer.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/uio.h>

#ifndef FJQ_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *timer),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifndef FJQ_HAVE_TASK_IS_RUNNABLE
#define task_is_runnable(p)		((p)->on_rq)
#endif

/* Before 6.17, only SMP kernels have the field. */
static inline bool fjq_task_on_cpu(struct task_struct *p)
{
#ifdef CONFIG_SMP
	/* Pairs with the release in the scheduler's finish_task(). */
	return smp_load_acquire(&p->on_cpu);
#else
	return p == current;
#endif
}

/* The first releases of 6.1 lack this name. */
#ifndef ITER_DEST
#define ITER_DEST			READ
#endif

#ifndef kzalloc_obj
#define kzalloc_obj(obj, gfp)		kzalloc(sizeof(obj), gfp)
#endif
#ifndef kvzalloc_objs
#define kvzalloc_objs(obj, count, gfp)	kvcalloc(count, sizeof(obj), gfp)
#endif

/* EXPORT_SYMBOL_IF_KUNIT() is not in 6.1, and its namespace is spelt two ways. */
#if IS_ENABLED(CONFIG_KUNIT)
#define FJQ_EXPORT_FOR_KUNIT(symbol)	EXPORT_SYMBOL_GPL(symbol)
#else
#define FJQ_EXPORT_FOR_KUNIT(symbol)
#endif

#endif /* _FJQ_COMPAT_H */
