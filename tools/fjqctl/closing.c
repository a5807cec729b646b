// SPDX-License-Identifier: GPL-2.0
/*
 * Closing many files with one system call.
 *
 * open() returns the lowest number that is free.  So files that are left open fill the low numbers
 * in a row, and once they reach a limit, close_range() takes each run of them at once.
 */

#include <pthread.h>
#include <sys/param.h>
#include <unistd.h>

#include "fjqctl.h"

/*
 * A process starts with room for 64 descriptors.  With threads, enlarging that table waits for
 * an RCU grace period.
 */
#define MAX_LIMIT	48

static int limit;			/* is set before there are threads to use it */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t unwanted;		/* a bit for each descriptor; under @lock */

void close_soon_below(int number)
{
	limit = MIN(number, MAX_LIMIT);
}

void close_soon(int fd)
{
	uint64_t due = 0;

	if (fd >= 64)
		close(fd);
	pthread_mutex_lock(&lock);
	if (fd < 64)
		unwanted |= 1ULL << fd;
	if (fd >= limit) {
		due = unwanted;
		unwanted = 0;
	}
	pthread_mutex_unlock(&lock);

	while (due) {
		/* Adding the lowest bit carries through its run of ones, and so clears that run. */
		uint64_t rest = due & (due + (due & -due)), run = due ^ rest;

		close_range(__builtin_ctzll(run), 63 - __builtin_clzll(run), 0);
		due = rest;
	}
}
