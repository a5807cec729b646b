// SPDX-License-Identifier: GPL-2.0
/* Usage: swap MIB.  Fill that much memory, and print "intact" if it reads back. */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	size_t count = argc == 2 ? (atol(argv[1]) << 20) / sizeof(uint64_t) : 0;
	uint64_t *words = count ? malloc(count * sizeof(*words)) : NULL;

	if (!count)
		errx(2, "usage: swap MIB");
	if (!words)
		err(1, "allocating %s MiB", argv[1]);
	for (size_t i = 0; i < count; i++)
		words[i] = ~i;
	/* The compiler must not take the words as known. */
	asm volatile("" : : "r"(words) : "memory");
	/* Backwards, or each page would push out the next one that is needed. */
	for (size_t i = count; i--;)
		if (words[i] != ~i)
			errx(1, "word %zu has changed", i);
	puts("intact");
	return 0;
}
