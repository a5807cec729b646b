// SPDX-License-Identifier: GPL-2.0
/* Failing each allocation in turn, on a kernel with fault injection. */

#include <dirent.h>
#include <sys/resource.h>

#include "harness.h"

#define DEBUGFS	"/sys/kernel/debug/"

static char victims[256][32];
static int nr_victims;

/* Choose the threads whose names begin so, or with NULL this one. */
static void choose(const char *prefix)
{
	DIR *proc = opendir("/proc");
	struct dirent *entry;

	nr_victims = 0;
	while ((entry = readdir(proc)) && nr_victims < (int)ARRAY_SIZE(victims)) {
		int pid = atoi(entry->d_name), fd;
		char path[32], name[64] = "";

		snprintf(path, sizeof(path), "/proc/%d/comm", pid);
		fd = open(path, O_RDONLY);
		if (read(fd, name, sizeof(name) - 1) > 0 &&
		    (prefix ? !strncmp(name, prefix, strlen(prefix)) : pid == getpid()))
			snprintf(victims[nr_victims++], sizeof(*victims), "/proc/%d/fail-nth", pid);
		close(fd);
	}
	closedir(proc);
	CHECK(nr_victims);
}

/* Returns whether any of the victims met its failure.  Nothing else here allocates. */
static bool attempt(int nth, int (*action)(void), int *err)
{
	int fds[ARRAY_SIZE(victims)];
	bool met = false;
	char text[16];

	snprintf(text, sizeof(text), "%d", nth);
	for (int i = 0; i < nr_victims; i++)
		fds[i] = open(victims[i], O_RDWR);
	for (int i = 0; i < nr_victims; i++)
		(void)!write(fds[i], text, strlen(text));
	*err = action();
	for (int i = 0; i < nr_victims; i++) {
		met |= pread(fds[i], text, 1, 0) == 1 && text[0] == '0';
		(void)!write(fds[i], "0", 1);
		close(fds[i]);
	}
	return met;
}

/* @action checks its own result when it succeeds. */
static void sweep(const char *threads, int (*action)(void))
{
	int nth = 1, err;

	for (const char * const *kind = (const char *[]){ "failslab", "fail_page_alloc", NULL };
	     *kind; kind++) {
		char path[64];

		snprintf(path, sizeof(path), DEBUGFS "%s/ignore-gfp-wait", *kind);
		set_number(path, 0);
		snprintf(path, sizeof(path), DEBUGFS "%s/verbose", *kind);
		set_number(path, 0);
	}
	choose(threads);
	for (; attempt(nth, action, &err); nth++) {
		if (err && err != -EOVERFLOW && err != -EAGAIN && err != -EFAULT)
			EQUAL(err, -ENOMEM);
	}
	EQUAL(err, 0);
	CHECK(nth > 1);
	printf("# failed %d allocations of %s in turn\n", nth - 1, threads ?: "the caller");
}

static struct fjq_request request;
static struct fjq_result want;

static int run_request(void)
{
	struct fjq_request copy = request;
	int fd = fjq_open(), err = fd < 0 ? fd : fjq_submit(fd, &copy);

	while (!err && fjq_wait(fd, copy.result.id, -1, &copy.result))
		;
	close(fd);
	err = err ?: copy.result.status;
	CHECK(err || !memcmp(copy.result.data, want.data, sizeof(want.data)));
	return err;
}

static void sweep_request(struct fjq_request r, const char *threads)
{
	request = r;
	EQUAL(fjq_run(dev, &r), 0);
	want = r.result;
	sweep(threads, run_request);
}

TEST_IN("faults", submitting_without_memory)
{
	sweep_request(on_memory("crc32c", random_bytes(MIB), MIB), NULL);
}

static int run_alone(void)
{
	struct fjq_request copy = request;
	int fd = fjq_open(), err = fd < 0 ? fd : fjq_run(fd, &copy);

	close(fd);
	CHECK(err || !memcmp(copy.result.data, want.data, sizeof(want.data)));
	return err;
}

/* The data is over the limit and is copied; the salt is pinned. */
TEST_IN("faults", running_alone_without_memory)
{
	struct fjq_request first = on_memory("verity", random_bytes(4 * PAGE), 4 * PAGE);

	fjq_request_memory(&first, FJQ_VERITY_SALT, random_bytes(8), 8);
	request = first;
	EQUAL(fjq_run(dev, &first), 0);
	want = first.result;
	EQUAL(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ PAGE, PAGE }), 0);
	drop_capabilities();
	sweep(NULL, run_alone);
}

TEST_IN("faults", operations_without_memory)
{
	int file = file_of(random_bytes(2 * MIB + 8), 2 * MIB + 8);

	sweep_request(on_file("verity", file, 0, MIB + 8), "fjq-dev");
	sweep_request(on_file("crc32c", file, 0, 2 * MIB + 8), "fjq-dev");
	sweep_request(on_file("sum", file, 0, 2 * MIB + 8), "fjq-dev");
	sweep_request(on_memory("scan", map(2 * MIB), 2 * MIB), "fjq-dev");
}

TEST_IN("faults", pools_without_memory)
{
	sweep_request(request_for("deep"), "fjq-dev");
}

TEST_IN("faults", spares_without_memory)
{
	sweep_request(request_for("deep"), "kworker/u");
}

TEST_IN("faults", no_threads_to_be_had)
{
	sweep_request(request_for("deep"), "kthreadd");
}
