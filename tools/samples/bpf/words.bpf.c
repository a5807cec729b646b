// SPDX-License-Identifier: GPL-2.0
/* The manual's first program, which counts words:  fjqctl bpf words.bpf.o FILE */

#include <fjq.bpf.h>

enum { NOTHING, BLANK, LETTER };

struct count {
	__u64 words;

	/* What the piece begins and ends with. */
	__u32 first FJQ_HIDDEN, last FJQ_HIDDEN;
};

static void combine(struct count *count, const struct count *next)
{
	count->words += next->words;
	/* A word that straddles the two pieces was counted in both. */
	if (count->last == LETTER && next->first == LETTER)
		count->words--;
	if (count->first == NOTHING)
		count->first = next->first;
	if (next->last != NOTHING)
		count->last = next->last;
}

/* A byte that is neither blank nor printable does not begin a word, nor end one. */
static int add(struct count *count, const __u8 *byte, __u64 offset)
{
	if (*byte > ' ' && *byte <= '~')
		combine(count, &(struct count){ 1, LETTER, LETTER });
	else if (*byte == ' ' || (*byte >= '\t' && *byte <= '\r'))
		combine(count, &(struct count){ 0, BLANK, BLANK });
	return 0;
}

FJQ_BYTES(struct count, fjq_zeros, add, combine);
