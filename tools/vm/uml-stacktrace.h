/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Included ahead of stacktrace.c in the kernel uml-debug.
 *
 * KASAN saves a stack trace for each allocation, and UML makes one by asking of every word on
 * the stack whether it is code.  With lockdep, each such question costs system calls on the
 * host, and an allocation takes milliseconds.  UML's modules are in the vmalloc area, so most
 * words can be ruled out first.
 */
#include <linux/kernel.h>
#include <linux/mm.h>

static inline bool uml_text_address(unsigned long addr)
{
	return core_kernel_text(addr) || (is_vmalloc_addr((void *)addr) && kernel_text_address(addr));
}

#define __kernel_text_address uml_text_address
