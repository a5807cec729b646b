// SPDX-License-Identifier: GPL-2.0
/* Count each of the 256 byte values in a file:  fjqctl bpf histogram.bpf.o FILE */

#include <fjq.bpf.h>

struct histogram {
	__u64 counts[256];
};

static int add(struct histogram *h, const __u8 *byte, __u64 offset)
{
	h->counts[*byte]++;
	return 0;
}

static void combine(struct histogram *h, const struct histogram *next)
{
	for (int i = 0; i < 256; i++)
		h->counts[i] += next->counts[i];
}

FJQ_BYTES(struct histogram, fjq_zeros, add, combine);
