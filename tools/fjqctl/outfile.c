// SPDX-License-Identifier: GPL-2.0
/*
 * The files that get an operation's outputs.  The bytes stay in memory until every job has
 * succeeded, so neither a bad input nor a signal leaves part of a file behind.
 */

#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fjqctl.h"

/* Through any symbolic links, so that a link stays one and its target is replaced. */
static char *final_path(const char *name)
{
	return realpath(name, NULL) ?: must(strdup(name));
}

/* Find out before the work, rather than after, that @name cannot be written. */
void outfile_check(const char *name)
{
	struct stat st;
	bool exists = !stat(name, &st);
	char *path;

	if (!*name)
		die(EXIT_USAGE, "an output needs a file's name");
	if (exists && S_ISDIR(st.st_mode))
		die(EXIT_FAILURE, "%s: is a directory; name a file", name);
	if (exists && euidaccess(name, W_OK))
		die(EXIT_FAILURE, "%s: %m", name);
	if (exists && !S_ISREG(st.st_mode))
		return;
	path = final_path(name);
	if (euidaccess(dirname(path), W_OK))
		die(EXIT_FAILURE, "%s: cannot make a file in its directory: %m", name);
	free(path);
}

/* Put @more in @kept at offset @at, which is not past its end.  @more is used up. */
void outfile_add(struct bytes *kept, size_t at, struct bytes *more)
{
	if (!kept->length) {
		free(kept->memory);
		*kept = *more;
		more->memory = NULL;
	} else if (more->length) {
		if (at + more->length > kept->length) {
			kept->length = at + more->length;
			kept->memory = must(realloc(kept->memory, kept->length));
		}
		memcpy(kept->memory + at, more->memory, more->length);
	}
}

/* Closes @fd.  Returns false with errno set. */
static bool write_all(int fd, const struct bytes *bytes, bool durably)
{
	ssize_t len = 0;

	for (size_t at = 0; at < bytes->length && len >= 0; at += len)
		len = write(fd, bytes->memory + at, bytes->length - at);
	if (len < 0 || (durably && fsync(fd))) {
		close(fd);
		return false;
	}
	return !close(fd);
}

/* Signals wait while the temporary file exists, so only SIGKILL or a crash can leave it. */
static bool replace(const char *name, mode_t mode, const struct bytes *bytes)
{
	char *path = final_path(name), *slash = strrchr(path, '/'), *temp;
	sigset_t all, old;
	bool done;
	int fd;

	if (asprintf(&temp, "%.*s.fjqctl.XXXXXX", slash ? (int)(slash + 1 - path) : 0, path) < 0)
		die(EXIT_FAILURE, "%m");
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	fd = mkostemp(temp, O_CLOEXEC);
	/* A filesystem that has no modes refuses this, which does no harm. */
	if (fd >= 0)
		fchmod(fd, mode);
	done = fd >= 0 && write_all(fd, bytes, true) && !rename(temp, path);
	if (!done)
		complain("%s: %m", name);
	if (!done && fd >= 0)
		unlink(temp);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	free(temp);
	free(path);
	return done;
}

/* Returns false after a complaint. */
bool outfile_save(const char *name, const struct bytes *bytes)
{
	mode_t mask = umask(0);
	struct stat st;
	int fd;

	umask(mask);
	if (stat(name, &st))
		return replace(name, DEFFILEMODE & ~mask, bytes);
	if (S_ISREG(st.st_mode))
		return replace(name, st.st_mode & ACCESSPERMS, bytes);

	/* A pipe or a device cannot be replaced. */
	fd = open(name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	if (fd >= 0 && write_all(fd, bytes, false))
		return true;
	complain("%s: %m", name);
	return false;
}
