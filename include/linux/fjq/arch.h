/* SPDX-License-Identifier: GPL-2.0 */
/* What fjq's fast paths ask of the machine.  Include <linux/fjq.h> instead. */
#ifndef _LINUX_FJQ_ARCH_H
#define _LINUX_FJQ_ARCH_H

#include <linux/atomic.h>
#include <linux/ktime.h>
#include <linux/processor.h>
#include <linux/thread_info.h>

#if defined(CONFIG_UML_X86) && defined(CONFIG_64BIT) && defined(CONFIG_SMP)
/*
 * UML makes an mfence of each of these, which costs several forks.  It runs on
 * x86, in ordinary memory, so give it the forms that x86 itself uses.
 */
#define fjq_mb()	({ asm volatile("lock addl $0,-4(%%rsp)" ::: "memory", "cc"); })
#define fjq_store_release(p, v)	do { barrier(); WRITE_ONCE(*(p), v); } while (0)
#define fjq_load_acquire(p)	({ __auto_type __v = READ_ONCE(*(p)); barrier(); __v; })
#else
#define fjq_mb()		smp_mb()		/* Each use names its partner. */
#define fjq_store_release(p, v)	smp_store_release(p, v)	/* Likewise. */
#define fjq_load_acquire(p)	smp_load_acquire(p)	/* Likewise. */
#endif

static __always_inline unsigned long fjq_stack_pointer(void)
{
#if defined(CONFIG_ARCH_HAS_CURRENT_STACK_POINTER)
	return current_stack_pointer;
#elif defined(CONFIG_UML_X86)
	return (unsigned long)current_sp();
#else
	/* This may leave out the calling task's own frame. */
	return (unsigned long)__builtin_frame_address(0);
#endif
}

/*
 * Nanoseconds, to within a factor of two.  UML's clock is a system call that costs
 * as much as a tiny loop, so there count cycles.
 */
static inline u64 fjq_rough_ns(void)
{
#ifdef CONFIG_UML_X86
	return __builtin_ia32_rdtsc() / 2;
#else
	return ktime_get_ns();
#endif
}

/* Marks a place where a race is open.  The torture test dawdles there. */
#ifdef CONFIG_FJQ_RACE_DELAYS
void fjq_race_window(void);
#else
static inline void fjq_race_window(void) { }
#endif

#endif /* _LINUX_FJQ_ARCH_H */
