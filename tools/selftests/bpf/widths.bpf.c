// SPDX-License-Identifier: GPL-2.0
/* Has a result with integers of each width and sign, padding, and a hidden member. */

#include <fjq.bpf.h>

struct widths {
	__s8 s8;
	__u16 u16;
	struct {
		__u8 u8;
		__s16 s16;
	} pairs[2];
	__u32 hidden FJQ_HIDDEN;
	__u32 u32[2];
	__s32 s32;
	__u64 u64;
	__s64 s64;
};

static int begin(struct widths *widths)
{
	__builtin_memset(widths, 0xff, sizeof(*widths));
	widths->pairs[1].s16 = -300;
	widths->u32[1] = 7;
	widths->u64 = 1ULL << 63;
	return FJQ_BPF_LOOK_BACK;
}

static int add(struct widths *widths, __u64 index)
{
	return 0;
}

static void combine(struct widths *widths, const struct widths *next)
{
}

FJQ_INDICES(struct widths, begin, add, combine);
