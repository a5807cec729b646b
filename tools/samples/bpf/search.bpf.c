// SPDX-License-Identifier: GPL-2.0
/*
 * The offset of a string's first match, or -1:  fjqctl bpf search.bpf.o text=STRING FILE
 *
 * Each byte is tried as the last of a match.  So a match that straddles two pieces is found
 * in the second, which can look back into the first.
 */

#include <fjq.bpf.h>

#define LONGEST 32

const volatile char text[LONGEST + 1];

/* Only begin() writes here, and for every job the same, so threads and jobs can share it. */
static __u8 backwards[LONGEST + 1] FJQ_SHARED;

static int begin(__s64 *first)
{
	long length = 0;

	while (length < LONGEST && text[length])
		length++;
	for (long i = 0; i < length; i++)
		backwards[i] = text[length - 1 - i];
	*first = -1;
	return length ? 0 : -1;
}

static int add(__s64 *first, const __u8 *byte, __u64 offset)
{
	for (long matched = 0; matched <= LONGEST; matched++) {
		if (!backwards[matched]) {
			*first = offset + 1 - matched;
			return FJQ_BPF_STOP;
		}
		if (byte[-matched] != backwards[matched])
			break;
	}
	return 0;
}

static void combine(__s64 *first, const __s64 *next)
{
	if (*first < 0)
		*first = *next;
}

FJQ_BYTES(__s64, begin, add, combine);
