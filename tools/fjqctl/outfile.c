// SPDX-License-Identifier: GPL-2.0
/*
 * The files that get an operation's outputs.  The bytes stay in memory until every job has
 * succeeded, so neither a bad input nor a signal leaves part of a file behind.
 */

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "fjqctl.h"

#define MAX_LINKS	40	/* that the kernel follows in one path */

/* What an output would replace.  Names do not tell, as links give a file many. */
static struct target {
	struct stat st;		/* of the file, or if there is none yet, of its directory */
	char *base;		/* then its name in that directory; otherwise NULL */
} targets[FJQ_MAX_OUTPUTS];
static size_t nr_targets;

/* The length of @path's directory, with the slash. */
static int dir_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 - path : 0;
}

/* Through any symbolic links, so that a link stays one even if its target does not exist yet. */
static char *final_path(const char *name)
{
	char *path = must(strdup(name)), to[PATH_MAX], *next;
	ssize_t len;

	for (int n = 0; (len = readlink(path, to, sizeof(to))) > 0; n++) {
		if (n == MAX_LINKS)
			die(EXIT_FAILURE, "%s: %s", name, strerror(ELOOP));
		if (asprintf(&next, "%.*s%.*s", *to == '/' ? 0 : dir_length(path), path, (int)len,
			     to) < 0)
			die(EXIT_FAILURE, "%m");
		free(path);
		path = next;
	}
	return path;
}

static bool same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Would writing one overwrite what the other holds?  Not so for a pipe, a terminal or /dev/null. */
bool same_storage(const struct stat *a, const struct stat *b)
{
	if (S_ISBLK(a->st_mode) && S_ISBLK(b->st_mode))
		return a->st_rdev == b->st_rdev;
	return S_ISREG(a->st_mode) && same_inode(a, b);
}

/* Would one of the outputs that outfile_check() has seen replace this file? */
bool outfile_replaces(const struct stat *st)
{
	for (size_t i = 0; i < nr_targets; i++) {
		if (same_storage(&targets[i].st, st))
			return true;
	}
	return false;
}

static void target_add(const char *name, const struct target *new)
{
	struct stat st;

	for (const struct target *old = targets; old < targets + nr_targets; old++) {
		if (old->base && new->base ?
		    same_inode(&old->st, &new->st) && !strcmp(old->base, new->base) :
		    same_storage(&old->st, &new->st))
			die(EXIT_USAGE, "%s: two outputs would replace each other there", name);
	}
	if (!fstat(STDOUT_FILENO, &st) && same_storage(&st, &new->st))
		die(EXIT_USAGE, "%s: is standard output too, so what is printed would be lost",
		    name);
	targets[nr_targets++] = *new;
}

/* Find out before the work, rather than after, that @name cannot or must not be written. */
void outfile_check(const char *name)
{
	struct target target = { };
	bool exists = !stat(name, &target.st);

	if (!*name)
		die(EXIT_USAGE, "an output needs a file's name");
	if (exists && S_ISDIR(target.st.st_mode))
		die(EXIT_FAILURE, "%s: is a directory; name a file", name);
	if (exists && euidaccess(name, W_OK))
		die(EXIT_FAILURE, "%s: %m", name);
	if (!exists || S_ISREG(target.st.st_mode)) {
		char *path = final_path(name), *dir;

		if (!exists)
			target.base = must(strdup(path + dir_length(path)));
		dir = dirname(path);
		if (euidaccess(dir, W_OK) || (!exists && stat(dir, &target.st)))
			die(EXIT_FAILURE, "%s: cannot make a file in its directory: %m", name);
		free(path);
	}
	target_add(name, &target);
}

/* Append @more to @kept, which may take over its memory. */
void outfile_add(struct bytes *kept, struct bytes *more)
{
	if (!kept->length) {
		free(kept->memory);
		*kept = *more;
		more->memory = NULL;
	} else if (more->length) {
		kept->memory = must(realloc(kept->memory, kept->length + more->length));
		memcpy(kept->memory + kept->length, more->memory, more->length);
		kept->length += more->length;
	}
}

/* Returns false with errno set. */
static bool write_all(int fd, const struct bytes *bytes)
{
	ssize_t len = 0;

	for (size_t at = 0; at < bytes->length && len >= 0; at += len)
		len = write(fd, bytes->memory + at, bytes->length - at);
	return len >= 0;
}

/* The new file may have inherited an attribute from its directory, though @path has none. */
static bool copy_attribute(int fd, const char *path, const char *key)
{
	static char old[XATTR_SIZE_MAX], new[XATTR_SIZE_MAX];
	ssize_t new_len = fgetxattr(fd, key, new, sizeof(new));
	ssize_t len = getxattr(path, key, old, sizeof(old));

	if (len < 0)
		return (errno == ENODATA || errno == ENOTSUP) &&
		       (new_len < 0 || !fremovexattr(fd, key));
	return (len == new_len && !memcmp(old, new, len)) || !fsetxattr(fd, key, old, len, 0);
}

/* Give @fd all that decides who may use the file at @path.  Returns false with errno set. */
static bool copy_rights(int fd, const char *path, const struct stat *old)
{
	struct stat st;

	if (fstat(fd, &st))
		return false;
	if ((st.st_uid != old->st_uid || st.st_gid != old->st_gid) &&
	    fchown(fd, old->st_uid, old->st_gid))
		return false;
	return copy_attribute(fd, path, "system.posix_acl_access") &&
	       copy_attribute(fd, path, "security.selinux");
}

/* Returns false after a complaint.  @old is NULL if there is no file at @path yet. */
static bool fill(int fd, const char *name, const char *path, const struct stat *old,
		 const struct bytes *bytes)
{
	mode_t mask = umask(0);

	umask(mask);
	if (old && !copy_rights(fd, path, old)) {
		complain("%s: cannot keep its owner and permissions: %m; remove it first", name);
		return false;
	}
	/* A filesystem that has no modes refuses this, which does no harm. */
	fchmod(fd, old ? old->st_mode & ACCESSPERMS : DEFFILEMODE & ~mask);
	if (write_all(fd, bytes) && !fsync(fd))
		return true;
	complain("%s: %m", name);
	return false;
}

/* Signals wait while the temporary file exists, so only SIGKILL or a crash can leave it. */
static bool replace(const char *name, const struct stat *old, const struct bytes *bytes)
{
	char *path = final_path(name), *temp;
	sigset_t all, mask;
	bool done = false;
	int fd;

	if (asprintf(&temp, "%.*s.fjqctl.XXXXXX", dir_length(path), path) < 0)
		die(EXIT_FAILURE, "%m");
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &mask);
	fd = mkostemp(temp, O_CLOEXEC);
	if (fd < 0) {
		complain("%s: %m", name);
	} else if (!fill(fd, name, path, old, bytes)) {
		close(fd);
	} else {
		done = !close(fd) && !rename(temp, path);
		if (!done)
			complain("%s: %m", name);
	}
	if (!done && fd >= 0)
		unlink(temp);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	free(temp);
	free(path);
	return done;
}

/* Returns false after a complaint. */
bool outfile_save(const char *name, const struct bytes *bytes)
{
	struct stat st;
	int fd;

	if (stat(name, &st))
		return replace(name, NULL, bytes);
	if (S_ISREG(st.st_mode))
		return replace(name, &st, bytes);

	/* A pipe or a device cannot be replaced.  Only fsync() reports a disk's errors. */
	fd = open(name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	if (fd >= 0 && write_all(fd, bytes) && (!S_ISBLK(st.st_mode) || !fsync(fd)) && !close(fd))
		return true;
	complain("%s: %m", name);
	return false;
}
