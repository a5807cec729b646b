// SPDX-License-Identifier: MIT
/* Lending threads to a descriptor, and working out how many can be kept busy. */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "libfjq.h"
#include "loan.h"

#define CGROUP_ROOT	"/sys/fs/cgroup"
#define MAX_CPUS	8192		/* that a kernel can be built for */

struct fjq_loan {
	int lent_fd;			/* the program's */
	int fd;				/* a duplicate, which the program will not close or reuse */
	unsigned int nr_threads;	/* that were started */
	pthread_t threads[];
};

static int last_lent = -1;

bool fjq_known_lent(int fd)
{
	return __atomic_load_n(&last_lent, __ATOMIC_RELAXED) == fd;
}

void fjq_forget_lent(int fd)
{
	__atomic_compare_exchange_n(&last_lent, &fd, -1, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

/* @cpus, or fewer if the cpu.max of @cgroup pays for fewer.  Part of a CPU counts as one. */
static unsigned int within_quota(const char *cgroup, unsigned int cpus)
{
	char path[sizeof(CGROUP_ROOT "/cpu.max") + PATH_MAX];
	unsigned long long quota, period;
	FILE *file;

	snprintf(path, sizeof(path), CGROUP_ROOT "%s/cpu.max", cgroup);
	file = fopen(path, "re");
	if (!file)
		return cpus;
	/* With no limit, the first word is "max". */
	if (fscanf(file, "%llu %llu", &quota, &period) == 2 && quota < cpus * period)
		cpus = (quota + period - 1) / period;
	fclose(file);
	return cpus;
}

/* A cgroup is bound by the limits of all its ancestors too. */
static unsigned int within_cgroups(unsigned int cpus)
{
	FILE *file = fopen("/proc/thread-self/cgroup", "re");
	char line[PATH_MAX];

	if (!file)
		return cpus;
	while (fgets(line, sizeof(line), file)) {
		char *cgroup = line + strlen("0::");

		if (strncmp(line, "0::/", strlen("0::/")))
			continue;
		cgroup[strcspn(cgroup, "\n")] = '\0';
		cpus = within_quota(cgroup, cpus);
		for (char *slash; (slash = strrchr(cgroup, '/'));) {
			*slash = '\0';
			cpus = within_quota(cgroup, cpus);
		}
	}
	fclose(file);
	return cpus;
}

int fjq_default_threads(void)
{
	cpu_set_t mask[MAX_CPUS / CPU_SETSIZE];
	unsigned int cpus;

	if (sched_getaffinity(0, sizeof(mask), mask))
		return -errno;
	cpus = within_cgroups(CPU_COUNT_S(sizeof(mask), mask));
	return cpus < FJQ_MAX_LENT ? cpus : FJQ_MAX_LENT;
}

/* Each return to user mode is the kernel's chance to stop, freeze or throttle the thread. */
static void *work(void *fd)
{
	while (!ioctl((intptr_t)fd, FJQ_IOC_WORK, 0) || errno == EINTR)
		;
	return NULL;
}

/*
 * The threads inherit a mask that blocks every signal, so the program's own threads take them
 * all.  When one of those takes a signal that stops or kills, it acts on the whole process.
 */
static int start_threads(struct fjq_loan *loan, unsigned int count)
{
	sigset_t all, old;
	int err = 0;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	while (!err && loan->nr_threads < count) {
		err = pthread_create(&loan->threads[loan->nr_threads], NULL, work,
				     (void *)(intptr_t)loan->fd);
		if (!err)
			loan->nr_threads++;
	}
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return -err;
}

static void free_loan(struct fjq_loan *loan)
{
	if (loan->fd >= 0)
		close(loan->fd);
	free(loan);
}

int fjq_lend(int fd, unsigned int nr_threads, struct fjq_loan **loan)
{
	struct fjq_lend lend = { };
	struct fjq_loan *made;
	int count, err;

	*loan = NULL;
	if (nr_threads > FJQ_MAX_LENT)
		return -EINVAL;
	count = nr_threads ? (int)nr_threads : fjq_default_threads();
	if (count < 0)
		return count;
	made = calloc(1, sizeof(*made) + count * sizeof(made->threads[0]));
	if (!made)
		return -ENOMEM;
	made->lent_fd = fd;
	made->fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	lend.nr_threads = count;
	if (made->fd < 0 || ioctl(made->fd, FJQ_IOC_LEND, &lend)) {
		err = -errno;
		free_loan(made);
		return err;
	}
	__atomic_store_n(&last_lent, fd, __ATOMIC_RELAXED);
	err = start_threads(made, count);
	if (err)
		fjq_end_loan(made);
	else
		*loan = made;
	return err;
}

void fjq_end_loan(struct fjq_loan *loan)
{
	if (!loan)
		return;
	fjq_forget_lent(loan->lent_fd);
	/* The ioctl fails in the child of a fork(), which has none of the threads to wait for. */
	if (!ioctl(loan->fd, FJQ_IOC_LEND, &(struct fjq_lend){ })) {
		for (unsigned int i = 0; i < loan->nr_threads; i++)
			pthread_join(loan->threads[i], NULL);
	}
	free_loan(loan);
}
