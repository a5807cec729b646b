// SPDX-License-Identifier: GPL-2.0
/*
 * Benchmarks of /dev/fjq, which run in the guest.
 * Usage: bench-device verity|lent|small|many|sort|growth|crowd|huge
 */

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libfjq.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MIB	(1ULL << 20)

static int device;

static double now_ns(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1e9 + t.tv_nsec;
}

static void check(int err, const struct fjq_result *result)
{
	if (err)
		errx(EXIT_FAILURE, "%s", fjq_result_error(result, err));
}

static void time_request(const char *name, const char *who, struct fjq_request request)
{
	double start = now_ns();

	check(fjq_run(device, &request), &request.result);
	printf("%s,%s,ns,%.0f\n", name, who, now_ns() - start);
}

static struct fjq_request on_file(const char *op, const char *name, uint64_t length)
{
	struct fjq_request request;

	fjq_request_init(&request, op);
	fjq_request_file(&request, 0, open(name, O_RDONLY), 0, length);
	return request;
}

static void use_cpus(const char *cpus)
{
	FILE *file = fopen("/sys/kernel/fjq/dev/cpus", "w");

	if (!file || fputs(cpus, file) < 0 || fclose(file))
		err(EXIT_FAILURE, "cannot set the pool's CPUs");
}

static void bench_verity(void)
{
	double start = now_ns();

	if (system("exec fsverity digest data >/dev/null"))
		errx(EXIT_FAILURE, "fsverity failed");
	printf("verity,fsverity,ns,%.0f\n", now_ns() - start);
	use_cpus("0");
	time_request("verity", "fjq-1", on_file("verity", "data", 256 * MIB));
	use_cpus("0-1");
	time_request("verity", "fjq-2", on_file("verity", "data", 256 * MIB));
	use_cpus("0-N");
}

/* @count files of 1 byte to 8 KiB, 500 to a directory, and a list of them.  Rounds share them. */
static void make_small_files(const char *list_name, int count)
{
	static char bytes[8192];
	char name[64];
	FILE *list;

	if (!access(list_name, F_OK))
		return;
	list = fopen(list_name, "w");
	if (!list)
		err(EXIT_FAILURE, "%s", list_name);
	for (int i = 0; i < count; i++) {
		ssize_t size = 1 + i * 2654435761U % sizeof(bytes);
		int fd;

		snprintf(name, sizeof(name), "small-%d", i / 500);
		if (i % 500 == 0)
			mkdir(name, 0777);
		snprintf(name, sizeof(name), "small-%d/%d", i / 500, i);
		fd = creat(name, 0666);
		memset(bytes, i, size);
		if (fd < 0 || write(fd, bytes, size) != size || close(fd))
			err(EXIT_FAILURE, "%s", name);
		fprintf(list, "%s%c", name, '\0');
	}
	if (fclose(list))
		err(EXIT_FAILURE, "%s", list_name);
}

/* Runs @argv with @input as its standard input, and returns its peak memory in KiB. */
static long time_command(const char *name, const char *who, const char *input,
			 char * const *argv)
{
	posix_spawn_file_actions_t files;
	struct rusage usage;
	double start;
	int status;
	pid_t pid;

	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_addopen(&files, STDIN_FILENO, input, O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	start = now_ns();
	if (posix_spawnp(&pid, argv[0], &files, NULL, argv, environ) ||
	    wait4(pid, &status, 0, &usage) < 0 || status)
		errx(EXIT_FAILURE, "%s failed", argv[0]);
	printf("%s,%s,ns,%.0f\n", name, who, now_ns() - start);
	posix_spawn_file_actions_destroy(&files);
	return usage.ru_maxrss;
}

static void small_files(const char *list, int count)
{
	/* Without -n, xargs would give all of a short list to one process. */
	static char * const xargs[] = { "xargs", "-0", "-P2", "-n2000", "fsverity", "digest", NULL };
	static char * const plain[] = { "fjqctl", "verity", "--files0-from=-", NULL };
	static char * const workers[] = {
		"fjqctl", "verity", "--files0-from=-", "--kernel-threads", NULL
	};
	static char * const one_tool[] = { "taskset", "1", "xargs", "-0", "fsverity", "digest", NULL };
	static char * const one_plain[] = {
		"taskset", "1", "fjqctl", "verity", "--files0-from=-", NULL
	};

	make_small_files(list, count);
	time_command(list, "fsverity", list, xargs);
	printf("%s,fjq,KiB,%ld\n", list, time_command(list, "fjq", list, plain));
	time_command(list, "workers", list, workers);
	/* UML lets only one of a process's threads into user mode at a time, but xargs has two. */
	time_command(list, "fsverity-1", list, one_tool);
	time_command(list, "fjq-1", list, one_plain);
}

/* The whole command is timed, so the default pays for making its threads. */
static void bench_lent(void)
{
	static char * const plain[] = { "fjqctl", "verity", "data", NULL };
	static char * const workers[] = { "fjqctl", "verity", "data", "--kernel-threads", NULL };

	time_command("lent", "workers", "/dev/null", workers);
	time_command("lent", "lent", "/dev/null", plain);
}

static void bench_small(void)
{
	small_files("files-4000", 4000);
}

static void bench_many(void)
{
	small_files("files-40000", 40000);
}

static struct fjq_request on_random(const char *op, size_t count)
{
	uint64_t *array = calloc(count, sizeof(*array)), x = 1;
	struct fjq_request request;

	for (size_t i = 0; array && i < count; i++) {
		x = x * 6364136223846793005 + 1;
		array[i] = x ^ x >> 32;
	}
	fjq_request_init(&request, op);
	fjq_request_arg(&request, 0, FJQ_TYPE_U64);
	fjq_request_memory(&request, 0, array, count * sizeof(*array));
	return request;
}

static void bench_sort(void)
{
	time_request("sort-op", "fjq", on_random("sort", 10000000));
	time_request("sort-op", "tenth", on_random("sort", 1000000));
}

/* Reports how far the free memory dips, looking every few milliseconds. */
static void watch_request(const char *name, const char *who, struct fjq_request request)
{
	struct sysinfo before, now;
	unsigned long least;
	int err;

	sysinfo(&before);
	least = before.freeram;
	check(fjq_submit(device, &request), &request.result);
	do {
		sysinfo(&now);
		least = now.freeram < least ? now.freeram : least;
		err = fjq_wait(device, FJQ_ANY_JOB, 5, &request.result);
	} while (err == -ETIMEDOUT);
	check(err ?: request.result.status, &request.result);
	printf("%s,%s,ns,%llu\n", name, who, request.result.elapsed_ns);
	printf("%s,%s,KiB,%lu\n", name, who, (before.freeram - least) * now.mem_unit / 1024);
}

static void bench_growth(void)
{
	watch_request("growth", "tenth", on_file("verity", "data", 256 * MIB / 10));
	watch_request("growth", "whole", on_file("verity", "data", 256 * MIB));
}

/* The file is all holes. */
static void bench_huge(void)
{
	watch_request("huge-crc32c", "1GB", on_file("crc32c", "huge", 1000000000));
	watch_request("huge-crc32c", "50GB", on_file("crc32c", "huge", 50000000000));
	watch_request("huge-verity", "1GB", on_file("verity", "huge", 1000000000));
	watch_request("huge-verity", "50GB", on_file("verity", "huge", 50000000000));
}

static void bench_crowd(void)
{
	struct fjq_request large = on_file("verity", "huge", 50000000000);
	int other = fjq_open();

	time_request("crowd", "alone", on_file("crc32c", "data", 4096));
	check(fjq_submit(other, &large), &large.result);
	usleep(50000);
	time_request("crowd", "behind", on_file("crc32c", "data", 4096));
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "verity", bench_verity }, { "sort", bench_sort }, { "growth", bench_growth },
		{ "crowd", bench_crowd }, { "huge", bench_huge }, { "lent", bench_lent },
		{ "small", bench_small }, { "many", bench_many },
	};

	device = fjq_open();
	if (device < 0)
		errx(EXIT_FAILURE, "%s", fjq_open_error(device));
	for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			cases[i].run();
			return EXIT_SUCCESS;
		}
	}
	errx(2, "no such case");
}
