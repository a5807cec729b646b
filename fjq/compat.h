/* SPDX-License-Identifier: GPL-2.0 */
/*
 * fjq is written for the newest kernel.  What differs in 6.1 and 6.12 is here.
 * Backports defeat version numbers, so fjq/Kbuild looks for each feature.
 */
#ifndef _FJQ_COMPAT_H
#define _FJQ_COMPAT_H

#include <crypto/hash.h>
#include <linux/cgroup.h>
#include <linux/crc32.h>
#include <linux/export.h>
#include <linux/hrtimer.h>
#include <linux/sched.h>
#include <linux/sched/stat.h>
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

/* Likewise. */
static inline bool fjq_migration_disabled(struct task_struct *p)
{
#ifdef CONFIG_SMP
	/* The field changes only while @p runs, and a stale answer costs only a wait. */
	return data_race(p->migration_disabled);
#else
	return false;
#endif
}

/* tools/intree/sched.patch adds this.  Without it, any cgroup but the root may have a quota. */
#ifndef FJQ_HAVE_CPU_QUOTA
static inline bool task_has_cpu_quota(struct task_struct *p)
{
	bool limited = false;

#ifdef CONFIG_CGROUP_SCHED
	rcu_read_lock();
	limited = task_css(p, cpu_cgrp_id)->parent;
	rcu_read_unlock();
#endif
	return limited;
}
#endif

/* The first releases of 6.1 lack these names. */
#ifndef FJQ_HAVE_TIMER_DELETE
#define timer_delete(timer)		del_timer(timer)
#define timer_delete_sync(timer)	del_timer_sync(timer)
#endif

/*
 * Before 6.15, crc32c() is in a module that a bare insmod would not load, so go through the
 * crypto API, whose state is the CRC itself.  Later kernels may have only the library.
 */
#if defined(FJQ_HAVE_CRC32C) && IS_BUILTIN(CONFIG_CRC32)
#define FJQ_CRC32C_DRIVER		NULL

static inline int fjq_crc32c(struct crypto_shash *tfm, u32 *crc, const void *data, size_t len)
{
	*crc = crc32c(*crc, data, len);
	return 0;
}
#else
#define FJQ_CRC32C_DRIVER		"crc32c"

static inline int fjq_crc32c(struct crypto_shash *tfm, u32 *crc, const void *data, size_t len)
{
	SHASH_DESC_ON_STACK(desc, tfm);
	u32 *state = shash_desc_ctx(desc);
	int err;

	desc->tfm = tfm;
	*state = *crc;
	err = crypto_shash_update(desc, data, len);
	*crc = *state;
	return err;
}
#endif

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

/* A user_struct counts pinned pages only in a kernel that has a use for that. */
#if defined(CONFIG_NET) || defined(CONFIG_IO_URING)
#define fjq_locked_vm(user, instead)	((void)(instead), &(user)->locked_vm)
#else
#define fjq_locked_vm(user, instead)	((void)(user), (instead))
#endif

#endif /* _FJQ_COMPAT_H */
