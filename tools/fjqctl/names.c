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
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fjqctl.h"

void names_init(struct names *names, char **operands)
{
	const char *list = options.files0_from;
	struct stat st;

	*names = (struct names) { .operands = list ? NULL : operands };
	if (list)
		names->list = strcmp(list, "-") ? fopen(list, "re") : stdin;
	if (list && !names->list)
		die(EXIT_FAILURE, "%s: %m", list);
	if (list && !fstat(fileno(names->list), &st) && outfile_replaces(&st))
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

/* The last name need not end with a NUL.  A fault is reported as a job of the list's name. */
static bool next_listed(struct names *names, struct job *job)
{
	char name[PATH_MAX + 1];
	size_t len = 0;
	int c;

	while ((c = getc_unlocked(names->list)) > 0 && len < PATH_MAX)
		name[len++] = c;
	name[len] = '\0';

	if (ferror(names->list))
		job_fail(job, "cannot read the list: %m");
	else if (c > 0 || (c == EOF && strchr(name, '\n') && access(name, F_OK)))
		job_fail(job, "each name must end with a NUL, as from find -print0");
	else if (!c && !len)
		job_fail(job, "the list has an empty name");
	else if (names->list == stdin && !strcmp(name, "-"))
		job_fail(job, "standard input is the list, so it cannot be in it");
	if (c) {
		if (names->list != stdin)
			fclose(names->list);
		names->list = NULL;
	}
	if (!job->failed && !len)
		return false;
	job->path = must(strdup(job->failed ? options.files0_from : name));
	return true;
}

static bool next_given(struct names *names, struct job *job)
{
	if (names->list)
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
