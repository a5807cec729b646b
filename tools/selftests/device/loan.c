// SPDX-License-Identifier: GPL-2.0
/* Lent threads for the tests.  Unlike those of libfjq, each can be watched and recalled. */

#include "harness.h"

int lend(int fd, unsigned int nr_threads)
{
	return ioctl(fd, FJQ_IOC_LEND, &(struct fjq_lend){ .nr_threads = nr_threads }) ? -errno : 0;
}

/* Work until that fails, and return the negative errno. */
int work(int fd)
{
	while (!ioctl(fd, FJQ_IOC_WORK, 0))
		;
	return -errno;
}

static void *work_until_recalled(void *arg)
{
	struct lent *lent = arg;

	__atomic_store_n(&lent->tid, gettid(), __ATOMIC_RELAXED);
	while (!__atomic_load_n(&lent->recalled, __ATOMIC_RELAXED)) {
		if (ioctl(dev, FJQ_IOC_WORK, 0)) {
			lent->err = -errno;
			break;
		}
		__atomic_add_fetch(&lent->returns, 1, __ATOMIC_RELAXED);
	}
	return NULL;
}

/* Returns an array of @count. */
struct lent *start_lent(unsigned int count)
{
	struct lent *lent = map(count * sizeof(*lent));

	for (unsigned int i = 0; i < count; i++)
		lent[i].thread = start_thread(work_until_recalled, &lent[i]);
	for (unsigned int i = 0; i < count; i++)
		SOON(__atomic_load_n(&lent[i].tid, __ATOMIC_RELAXED));
	return lent;
}

struct lent *lend_and_start(unsigned int count)
{
	EQUAL(lend(dev, count), 0);
	return start_lent(count);
}

/* The harness has a handler for this signal, which does nothing. */
void interrupt(struct lent *lent)
{
	pthread_kill(lent->thread, SIGALRM);
}

/* A signal may come just before the thread enters the kernel, so one is not always enough. */
void recall(struct lent *lent)
{
	__atomic_store_n(&lent->recalled, true, __ATOMIC_RELAXED);
	for (int tries = 0; pthread_tryjoin_np(lent->thread, NULL); tries++) {
		CHECK(tries < 30000);
		interrupt(lent);
		nap_us(2000);
	}
	EQUAL(lent->err, 0);
}
