// SPDX-License-Identifier: GPL-2.0
/* Turning files, pipes and text into a job's buffers. */

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fjqctl.h"

char **or_stdin(char **names)
{
	static char *just_stdin[2] = { "-" };

	return *names ? names : just_stdin;
}

/* Returns a descriptor, or -1. */
static int input_open(struct job *job, const char *name, struct stat *st)
{
	bool is_stdin = !strcmp(name, "-");
	int fd = is_stdin ? dup(STDIN_FILENO) : open(name, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0 || fstat(fd, st))
		job_fail(job, "%m");
	else if (S_ISDIR(st->st_mode))
		job_fail(job, "is a directory, not a regular file; name the files in it");
	else if (!is_stdin && (S_ISCHR(st->st_mode) || S_ISBLK(st->st_mode)))
		job_fail(job, "is a device, not a regular file; pipe in the part that you want");
	else
		return fd;
	if (fd >= 0)
		close(fd);
	return -1;
}

/* A pipe may be larger than memory, so its bytes go to a file without a name. */
static int spool_create(void)
{
	char *path;
	int fd;

	if (asprintf(&path, "%s/fjqctl.XXXXXX", getenv("TMPDIR") ?: P_tmpdir) < 0)
		return -1;
	fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	free(path);
	return fd;
}

static void copy(FILE *in, FILE *out)
{
	static char block[65536];
	size_t len;

	do {
		len = fread(block, 1, sizeof(block), in);
	} while (len && fwrite(block, 1, len, out) == len);
}

/* Add what @fd holds to the job's own file for @buffer, and close @fd. */
static bool spool(struct job *job, unsigned int buffer, int fd, bool numbers)
{
	FILE *in = fdopen(fd, "r"), *out = fdopen(dup(job->files[buffer]), "a");
	unsigned long long line = 0;
	const char *fault = NULL;

	if (!in || !out)
		die(EXIT_FAILURE, "%m");
	if (numbers)
		fault = read_numbers(in, out, &line);
	else
		copy(in, out);

	if (ferror(in))
		job_fail(job, "%m");
	else if (fault)
		job_fail(job, "line %llu: %s", line, fault);
	else if (ferror(out) || fflush(out))
		job_fail(job, "cannot keep a copy of it, in memory or TMPDIR: %m");
	else
		fjq_request_file(&job->request, buffer, job->files[buffer], 0,
				 lseek(job->files[buffer], 0, SEEK_END));
	fclose(in);
	fclose(out);
	return !job->failed;
}

/* Make the bytes of @name a file buffer. */
bool input_file(struct job *job, unsigned int buffer, const char *name)
{
	struct stat st;
	int fd = input_open(job, name, &st);
	off_t start;

	if (fd < 0)
		return false;
	/* A file in /proc says that it is empty, so read those as pipes. */
	start = lseek(fd, 0, SEEK_CUR);
	if (S_ISREG(st.st_mode) && start >= 0 && start < st.st_size) {
		job->files[buffer] = fd;
		fjq_request_file(&job->request, buffer, fd, start, st.st_size - start);
		return true;
	}
	if (!pread(fd, &(char){ 0 }, 1, start)) {
		fjq_request_memory(&job->request, buffer, NULL, 0);
		close(fd);
		return true;
	}

	job->files[buffer] = spool_create();
	if (job->files[buffer] >= 0)
		return spool(job, buffer, fd, false);
	job_fail(job, "cannot keep a copy of it: %m; set TMPDIR");
	close(fd);
	return false;
}

/* Add a copy of @name, or its numbers as an array of s64, to a file buffer in memory. */
bool input_append(struct job *job, unsigned int buffer, const char *name, bool numbers)
{
	struct stat st;
	int fd;

	if (job->files[buffer] < 0)
		job->files[buffer] = memfd_create("fjqctl", MFD_CLOEXEC);
	if (job->files[buffer] < 0)
		return job_fail(job, "%m");
	fd = input_open(job, name, &st);
	return fd >= 0 && spool(job, buffer, fd, numbers);
}

/* Make what input_append() gathered a memory buffer, for work in place. */
bool input_map(struct job *job, unsigned int buffer)
{
	uint64_t length = job->request.buffers[buffer].length;
	void *memory = NULL;

	if (length > SIZE_MAX)
		return job_fail(job, "too large for this machine's memory");
	if (length)
		memory = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, job->files[buffer], 0);
	if (memory == MAP_FAILED)
		return job_fail(job, "%m");
	job->memory = memory;
	job->length = length;
	fjq_request_memory(&job->request, buffer, memory, length);
	return true;
}
