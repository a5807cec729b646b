/* SPDX-License-Identifier: GPL-2.0 */
/* The barriers of fjq's lock-free paths.  Include <linux/fjq.h> instead. */
#ifndef _LINUX_FJQ_BARRIER_H
#define _LINUX_FJQ_BARRIER_H

#include <linux/atomic.h>

#if defined(CONFIG_UML_X86) && defined(CONFIG_64BIT) && defined(CONFIG_SMP)
/*
 * UML makes an mfence of each of these, which costs several forks.  It runs on
 * x86, in ordinary memory, so give it the forms that x86 itself uses.
 */
#define fjq_mb()	asm volatile("lock addl $0,-4(%%rsp)" ::: "memory", "cc")
#define fjq_store_release(p, v)	do { barrier(); WRITE_ONCE(*(p), v); } while (0)
#define fjq_load_acquire(p)	({ __auto_type __v = READ_ONCE(*(p)); barrier(); __v; })
#else
#define fjq_mb()		smp_mb()		/* Each use names its partner. */
#define fjq_store_release(p, v)	smp_store_release(p, v)	/* Likewise. */
#define fjq_load_acquire(p)	smp_load_acquire(p)	/* Likewise. */
#endif

/* Marks a place where a race is open.  The torture test dawdles there. */
#ifdef CONFIG_FJQ_RACE_DELAYS
void fjq_race_window(void);
#else
static inline void fjq_race_window(void) { }
#endif

#endif /* _LINUX_FJQ_BARRIER_H */
