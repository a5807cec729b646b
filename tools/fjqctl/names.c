// SPDX-License-Identifier: GPL-2.0
/*
 * The names of a batch's files, one at a time: from the operands or --files0-from, and with -r
 * from the directories among those.
 *
 * The walk keeps a stack of the paths that it has yet to visit.  A directory's path ends with a
 * slash, so sorting each directory's entries by their bytes sorts all the paths by theirs.
 */

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fjqctl.h"

void names_init(struct names *names, char **operands)
{
	const char *list = options.files0_from;
	struct stat st;

	*names = (struct names) { .operands = list ? NULL : operands, .list = -1 };
	if (list)
		names->list = strcmp(list, "-") ? open(list, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
	if (list && names->list < 0)
		die(EXIT_FAILURE, "%s: %m", list);
	if (list && !fstat(names->list, &st) && outfile_replaces(&st))
		die(EXIT_FAILURE, "%s: is an output too, which would replace it", list);
}

static void push(struct names *names, const char *dir, const char *entry, const char *end)
{
	char *path = must(malloc(strlen(dir) + strlen(entry) + strlen(end) + 1));

	stpcpy(stpcpy(stpcpy(path, dir), entry), end);
	if (names->depth == names->room) {
		names->room = 2 * names->room + 64;
		names->stack = must(reallocarray(names->stack, names->room, sizeof(*names->stack)));
	}
	names->stack[names->depth++] = path;
}

static int last_first(const void *a, const void *b)
{
	return strcmp(*(char * const *)b, *(char * const *)a);
}

/* Some filesystems do not say.  An entry that cannot be examined is left for open() to report. */
static int type_of(DIR *dir, const struct dirent *entry)
{
	struct stat st;

	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type;
	if (fstatat(dirfd(dir), entry->d_name, &st, AT_SYMLINK_NOFOLLOW))
		return DT_REG;
	return IFTODT(st.st_mode);
}

/* Push the regular files and the directories in @path.  Returns 0 or an errno. */
static int push_entries(struct names *names, const char *path)
{
	size_t base = names->depth;
	DIR *dir = opendir(path);
	struct dirent *entry;
	int err;

	if (!dir)
		return errno;
	for (errno = 0; (entry = readdir(dir)); errno = 0) {
		const char *name = entry->d_name;
		int type = type_of(dir, entry);

		if (type == DT_REG)
			push(names, path, name, "");
		else if (type == DT_DIR && strcmp(name, ".") && strcmp(name, ".."))
			push(names, path, name, "/");
	}
	err = errno;
	closedir(dir);
	qsort(names->stack + base, names->depth - base, sizeof(*names->stack), last_first);
	return err;
}

static bool ends_in_slash(const char *path)
{
	return path[strlen(path) - 1] == '/';
}

static bool next_found(struct names *names, struct job *job)
{
	while (names->depth) {
		char *path = names->stack[--names->depth];
		int err = 0;

		if (ends_in_slash(path)) {
			err = push_entries(names, path);
			if (!err) {
				free(path);
				continue;
			}
			job_fail(job, "%s", strerror(err));
		}
		job->path = path;
		job->found = true;
		return true;
	}
	return false;
}

static const char *listed_end(const struct names *names)
{
	return memchr(names->text + names->start, '\0', names->end - names->start);
}

/* Could names_next() return without waiting for the list's writer? */
bool names_at_hand(const struct names *names)
{
	/* An empty directory gives no name, so with -r even a name that is there is no promise. */
	return names->list < 0 || (listed_end(names) && !options.recursive);
}

/* Read until a whole name is there, or too long a one.  Returns 1; or 0 at the end, or -1. */
static int list_fill(struct names *names)
{
	while (!listed_end(names) && names->end - names->start <= PATH_MAX) {
		ssize_t got;

		names->end -= names->start;
		memmove(names->text, names->text + names->start, names->end);
		names->start = 0;
		got = read(names->list, names->text + names->end, sizeof(names->text) - names->end);
		if (got <= 0)
			return got;
		names->end += got;
	}
	return 1;
}

/* The last name need not end with a NUL.  A fault is reported as a job of the list's name. */
static bool next_listed(struct names *names, struct job *job)
{
	int filled = list_fill(names), err = errno;
	char *name = must(strndup(names->text + names->start, names->end - names->start));
	size_t len = strlen(name);

	if (filled < 0)
		job_fail(job, "cannot read the list: %s", strerror(err));
	else if (len > PATH_MAX || (!filled && strchr(name, '\n') && access(name, F_OK)))
		job_fail(job, "each name must end with a NUL, as from find -print0");
	else if (filled && !len)
		job_fail(job, "the list has an empty name");
	else if (names->list == STDIN_FILENO && !strcmp(name, "-"))
		job_fail(job, "standard input is the list, so it cannot be in it");
	names->start += len + 1;
	if (filled <= 0 || len > PATH_MAX) {
		if (names->list != STDIN_FILENO)
			close(names->list);
		names->list = -1;
	}
	if (job->failed || !len) {
		free(name);
		name = job->failed ? must(strdup(options.files0_from)) : NULL;
	}
	job->path = name;
	return name;
}

static bool next_given(struct names *names, struct job *job)
{
	if (names->list >= 0)
		return next_listed(names, job);
	if (!names->operands || !*names->operands)
		return false;
	job->path = must(strdup(*names->operands++));
	return true;
}

/* Give @job its path, and perhaps fail it.  Returns false if there are no more. */
bool names_next(struct names *names, struct job *job)
{
	struct stat st;

	while (!next_found(names, job)) {
		if (!next_given(names, job))
			return false;
		if (!options.recursive || job->failed || !strcmp(job->path, "-") ||
		    stat(job->path, &st) || !S_ISDIR(st.st_mode))
			break;
		push(names, job->path, "", ends_in_slash(job->path) ? "" : "/");
		free(job->path);
	}
	return true;
}
