// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: load [-e] KIND PATH [MIB [CALLS]]
 *
 * Time one case of guest/bench.sh, and print the nanoseconds that passed and those of CPU time.
 * A file is read or written within its first MIB, once through unless CALLS is given.  A
 * directory is walked.  With -e, a process on each CPU takes its share of the file, or the entry
 * of the directory that has its number for a name.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/fsverity.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MIB		(1L << 20)
/* What cat asks for at a time. */
#define CAT_BYTES	(128L << 10)

static char buffer[MIB] __attribute__((aligned(4096)));

static void read_file(int fd, const char *path)
{
	ssize_t got;

	while ((got = read(fd, buffer, CAT_BYTES)) > 0)
		;
	if (got < 0)
		err(1, "reading %s", path);
}

static void enable_verity(int fd, const char *path)
{
	struct fsverity_enable_arg arg = {
		.version = 1,
		.hash_algorithm = FS_VERITY_HASH_ALG_SHA256,
		.block_size = 4096,
	};

	if (ioctl(fd, FS_IOC_ENABLE_VERITY, &arg))
		err(1, "enabling verity on %s", path);
}

static const struct kind {
	const char *name;
	int flags;
	long bytes;		/* for each call */
	bool random;
	void (*visit)(int fd, const char *path);	/* each file of a directory, instead */
} kinds[] = {
	{ "read", O_RDONLY, CAT_BYTES },
	{ "random", O_RDONLY, 4096, true },
	{ "direct-1m", O_RDONLY | O_DIRECT, MIB },
	{ "direct-4k", O_RDONLY | O_DIRECT, 4096 },
	{ "write", O_WRONLY, MIB },
	{ "write-4k", O_WRONLY | O_DIRECT, 4096 },
	{ "tree", .visit = read_file },
	{ "verity", .visit = enable_verity },
	{}
}, *kind;

static int must_open(const char *path, int flags)
{
	int fd = open(path, flags);

	if (fd < 0)
		err(1, "opening %s", path);
	return fd;
}

static int visit(const char *path, const struct stat *info, int type)
{
	if (type == FTW_F) {
		int fd = must_open(path, O_RDONLY);

		kind->visit(fd, path);
		close(fd);
	}
	return 0;
}

static void walk(const char *path, int me, int nr)
{
	char mine[4096];

	snprintf(mine, sizeof(mine), "%s/%d", path, me);
	if (ftw(nr == 1 ? path : mine, visit, 16))
		err(1, "walking %s", path);
}

/* The file is left open: a device's last close drops its cache, which is not to be timed. */
static void transfer(const char *path, long size, long calls, int me, int nr)
{
	long share = size / kind->bytes / nr;
	bool writing = kind->flags & O_WRONLY;
	int fd = must_open(path, kind->flags);

	for (long i = 0; i < (calls ?: share); i++) {
		off_t at = (me * share + (kind->random ? random() : i) % share) * kind->bytes;
		ssize_t done = writing ? pwrite(fd, buffer, kind->bytes, at) :
					 pread(fd, buffer, kind->bytes, at);

		if (done < 0)
			err(1, "%s at %ld", path, at);
		if (done != kind->bytes)
			errx(1, "%s ends before %ld", path, at + kind->bytes);
	}
	if (writing && fsync(fd))
		err(1, "syncing %s", path);
}

/* UML seldom moves a process.  It must not stay bound, or the patches would leave it alone. */
static void start_on(int cpu)
{
	cpu_set_t all, one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	if (sched_getaffinity(0, sizeof(all), &all) || sched_setaffinity(0, sizeof(one), &one) ||
	    sched_setaffinity(0, sizeof(all), &all))
		err(1, "moving to CPU %d", cpu);
}

/* Each stage is a pipe.  It is reached when every process has closed its end, or has died. */
enum { READY, GO, DONE, LEAVE, NR_STAGES };
static int stages[NR_STAGES][2];

static void reach(int stage)
{
	close(stages[stage][1]);
}

static void await(int stage)
{
	char byte;

	reach(stage);
	if (read(stages[stage][0], &byte, 1))
		err(1, "waiting for the other processes");
}

static long wall_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* All that the guest's kernel has used, on any thread. */
static long busy_ns(void)
{
	int fd = must_open("/sys/module/fjq_switch/parameters/cpu_ns", O_RDONLY);
	char text[32] = "";

	if (read(fd, text, sizeof(text) - 1) <= 0)
		err(1, "reading the CPU time");
	close(fd);
	return atol(text);
}

int main(int argc, char **argv)
{
	int nr = 1, status;
	long size, calls, wall, cpu;

	if (argc > 1 && !strcmp(argv[1], "-e")) {
		nr = sysconf(_SC_NPROCESSORS_ONLN);
		argc--;
		argv++;
	}
	if (argc < 3)
		errx(2, "usage: load [-e] KIND PATH [MIB [CALLS]]");
	for (kind = kinds; kind->name && strcmp(kind->name, argv[1]); kind++)
		;
	if (!kind->name)
		errx(2, "no kind '%s'", argv[1]);
	size = argc > 3 ? atol(argv[3]) * MIB : 0;
	calls = argc > 4 ? atol(argv[4]) : 0;
	if (size < kind->bytes * nr)
		errx(2, "'%s' needs a larger MIB", kind->name);

	for (int stage = 0; stage < NR_STAGES; stage++)
		if (pipe(stages[stage]))
			err(1, "pipe");
	for (int me = 0; me < nr; me++) {
		pid_t pid = fork();

		if (pid < 0)
			err(1, "fork");
		if (pid)
			continue;
		start_on(me);
		memset(buffer, 0x5a, sizeof(buffer));
		reach(READY);
		await(GO);
		if (kind->visit)
			walk(argv[2], me, nr);
		else
			transfer(argv[2], size, calls, me, nr);
		reach(DONE);
		await(LEAVE);
		return 0;
	}

	await(READY);
	cpu = busy_ns();
	wall = wall_ns();
	reach(GO);
	await(DONE);
	wall = wall_ns() - wall;
	cpu = busy_ns() - cpu;
	reach(LEAVE);
	while (wait(&status) > 0)
		if (status)
			return 1;
	printf("%ld %ld\n", wall, cpu);
	return 0;
}
