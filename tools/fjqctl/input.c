// SPDX-License-Identifier: GPL-2.0
/* Turning files, pipes and text into a job's buffers. */

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "fjqctl.h"

char **or_stdin(char **names)
{
	static char *just_stdin[2] = { "-" };

	return *names ? names : just_stdin;
}

/* What -r found may have been replaced since, by a link or by a FIFO that would block. */
static int open_flags(const struct job *job)
{
	return O_RDONLY | O_CLOEXEC | O_NOCTTY | (job->found ? O_NOFOLLOW | O_NONBLOCK : 0);
}

static void give_whole_file(struct job *job, unsigned int buffer, int fd)
{
	job->files[buffer] = fd;
	job->request.buffers[buffer] =
		(struct fjq_buffer) { .type = FJQ_BUFFER_WHOLE_FILE, .fd = fd };
}

/*
 * Make the job's file its first buffer, with no system call but open().  If that fails, or for
 * standard input, this returns false, and input_file() gets its turn.
 *
 * Opening a FIFO must not wait for its writer, who may be waiting for us to read an earlier one.
 */
bool input_quickly(struct job *job)
{
	if (strcmp(job->name, "-"))
		give_whole_file(job, 0, open(job->name, open_flags(job) | O_NONBLOCK));
	return job->files[0] >= 0;
}

/* Undo input_quickly()'s O_NONBLOCK.  Until it has had a writer, a FIFO reads as empty. */
static void make_blocking(int fd, const struct stat *st)
{
	if (S_ISFIFO(st->st_mode))
		TEMP_FAILURE_RETRY(poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, -1));
	fcntl(fd, F_SETFL, 0);
}

/* Returns a descriptor, or -1.  It is @fd, unless that is -1. */
static int input_open(struct job *job, const char *name, int fd, struct stat *st)
{
	bool is_stdin = !strcmp(name, "-");

	if (fd < 0)
		fd = is_stdin ? dup(STDIN_FILENO) : open(name, open_flags(job));
	if (fd < 0 || fstat(fd, st))
		job_fail(job, "%m");
	else if (is_stdin && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY)
		job_fail(job, "standard input is closed, or not open for reading");
	else if (S_ISDIR(st->st_mode))
		job_fail(job, "is a directory, not a regular file; %s",
			 options.can_recurse && !options.recursive ?
			 "add -r for the files below it" : "name the files in it");
	else if (outfile_replaces(st))
		job_fail(job, "is an output too, which would replace it");
	else if (job->found && !S_ISREG(st->st_mode))
		job_fail(job, "is no longer a regular file");
	else if (!is_stdin && S_ISCHR(st->st_mode))
		job_fail(job, "is a device, not a regular file; pipe in the part that you want");
	else
		return fd;
	if (fd >= 0)
		close(fd);
	return -1;
}

/*
 * Is this file of @size bytes made up as it is read?  Then the device cannot read it: sysfs
 * claims a page for each file, and those in /proc that have a size take only read().
 */
static bool is_generated(int fd, off_t size)
{
	struct statfs fs;

	return !pread(fd, &(char){ 0 }, 1, size - 1) ||
	       (!fstatfs(fd, &fs) && fs.f_type == PROC_SUPER_MAGIC);
}

/* This tells such a file from one that really shrank while the device read it. */
bool input_is_generated(int fd)
{
	struct stat st;

	return !fstat(fd, &st) && st.st_size && is_generated(fd, st.st_size);
}

/* As the device judges the files that it reads itself. */
static bool has_changed(int fd, const struct stat *old)
{
	struct stat st;

	if (!S_ISREG(old->st_mode))
		return false;
	return fstat(fd, &st) || st.st_size != old->st_size ||
	       st.st_mtim.tv_sec != old->st_mtim.tv_sec ||
	       st.st_mtim.tv_nsec != old->st_mtim.tv_nsec ||
	       st.st_ctim.tv_sec != old->st_ctim.tv_sec ||
	       st.st_ctim.tv_nsec != old->st_ctim.tv_nsec;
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

/* Add what @fd holds to the job's own file for @buffer, and close @fd, of which @st is. */
static bool spool(struct job *job, unsigned int buffer, int fd, const struct stat *st,
		  bool numbers)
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
	else if (has_changed(fd, st))
		job_fail(job, "the file changed while it was being read");
	else if (fault)
		job_fail(job, "line %llu: %s", line, fault);
	else if (ferror(out) || fflush(out))
		job_fail(job, "cannot keep a copy of it, in memory or TMPDIR: %m");
	else
		fjq_request_file(&job->request, buffer, job->files[buffer], 0,
				 lseek(job->files[buffer], 0, SEEK_END));
	job->input_bytes = MAX(job->input_bytes, job->request.buffers[buffer].length);
	fclose(in);
	fclose(out);
	return !job->failed;
}

/* Make the bytes of @name a file buffer.  input_quickly() may have opened it already. */
bool input_file(struct job *job, unsigned int buffer, const char *name)
{
	int early = job->files[buffer], fd;
	uint64_t size = 0;
	struct stat st;
	off_t start;

	job->files[buffer] = -1;
	fd = input_open(job, name, early, &st);
	if (fd < 0)
		return false;
	if (S_ISREG(st.st_mode)) {
		size = st.st_size;
	} else if (S_ISBLK(st.st_mode) && (ioctl(fd, BLKGETSIZE64, &size) || !size)) {
		close(fd);
		return job_fail(job, "is a block device with nothing in it");
	}

	/* Most files in /proc say that they are empty, so read those as pipes too. */
	start = lseek(fd, 0, SEEK_CUR);
	if (start >= 0 && (uint64_t)start < size && !is_generated(fd, size)) {
		/* The size may change before the job starts, so let the device find it. */
		give_whole_file(job, buffer, fd);
		if (start)
			fjq_request_file(&job->request, buffer, fd, start, size - start);
		job->input_bytes = MAX(job->input_bytes, size - start);
		return true;
	}
	if (!pread(fd, &(char){ 0 }, 1, start)) {
		fjq_request_memory(&job->request, buffer, NULL, 0);
		close(fd);
		return true;
	}

	if (early >= 0)
		make_blocking(fd, &st);
	job->files[buffer] = spool_create();
	if (job->files[buffer] >= 0)
		return spool(job, buffer, fd, &st, false);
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
	fd = input_open(job, name, -1, &st);
	return fd >= 0 && spool(job, buffer, fd, &st, numbers);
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
