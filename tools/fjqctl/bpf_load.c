// SPDX-License-Identifier: GPL-2.0
/* Getting a BPF program's descriptor, from its object file or from where it is pinned. */

#include "bpf.h"

#ifdef FJQ_HAVE_LIBBPF

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/*
 * Before 6.4 a log that overflows loses its end, which has the verdict.  So leave room for the
 * million instructions that the verifier may follow; only the pages that it fills are touched.
 */
#define LOG_SIZE	(256 << 20)
#define LOG_LINES	20

static const char * const entry_names[NR_PROGRAM_KINDS] = {
	[PROGRAM_INDICES] = "fjq_indices",
	[PROGRAM_BYTES] = "fjq_bytes",
	[PROGRAM_TREE] = "fjq_tree",
};

/* The first in a step names the cause, and those that follow only its results. */
static char first_warning[512];

static PRINTF(2, 0) int keep_warning(enum libbpf_print_level level, const char *fmt, va_list args)
{
	if (level == LIBBPF_WARN && !first_warning[0]) {
		vsnprintf(first_warning, sizeof(first_warning), fmt, args);
		first_warning[strcspn(first_warning, "\n")] = '\0';
	}
	return 0;
}

static const char *libbpf_cause(int err)
{
	return first_warning[0] ? first_warning : strerror(err);
}

static bool take_kind(struct program *program, const char *name)
{
	for (int kind = 0; kind < NR_PROGRAM_KINDS; kind++) {
		if (!strcmp(name, entry_names[kind])) {
			program->kind = kind;
			return true;
		}
	}
	return false;
}

/*
 * Whoever can open a pin can call its program with BPF_PROG_TEST_RUN, and so read or spoil the
 * slots through which another user's bytes are passing.
 */
static void check_private(const char *path)
{
	struct stat st;

	if (stat(path, &st))
		die(EXIT_FAILURE, "%s: %m", path);
	if (st.st_uid != geteuid() || (st.st_mode & 0077))
		die(EXIT_FAILURE, "%s: another user can open this pin, and so see your jobs; %s", path,
		    "have root pin a copy for you, with mode 600, and chown it to you");
}

static void open_pinned(struct program *program)
{
	struct bpf_prog_info info = { };
	__u32 size = sizeof(info);

	check_private(program->path);
	program->fd = bpf_obj_get(program->path);
	if (program->fd < 0 || bpf_obj_get_info_by_fd(program->fd, &info, &size))
		die(EXIT_FAILURE, "%s: %m", program->path);
	if (!take_kind(program, info.name))
		die(EXIT_FAILURE, "%s: what is pinned there is not a program for fjq", program->path);
}

static void open_object(struct program *program)
{
	struct bpf_program *each;

	program->object = bpf_object__open_file(program->path, NULL);
	if (!program->object)
		die(EXIT_FAILURE, "%s: not a BPF object from clang -O2 -g -target bpf (%s)",
		    program->path, libbpf_cause(errno));
	bpf_object__for_each_program(each, program->object) {
		if (take_kind(program, bpf_program__name(each)))
			program->entry = each;
		else
			bpf_program__set_autoload(each, false);
	}
	if (!program->entry)
		die(EXIT_FAILURE, "%s: has no program for fjq; end its source with %s", program->path,
		    "FJQ_INDICES(), FJQ_BYTES() or FJQ_TREE()");
	if (!bpf_object__btf(program->object))
		die(EXIT_FAILURE, "%s: has no types for its result and globals; compile it with -g",
		    program->path);
	if (program->kind == PROGRAM_TREE)
		program_refuse_state(program, "for which a tree's tasks would race");
}

void program_open(struct program *program, const char *path)
{
	struct statfs fs;

	*program = (struct program) { .path = path };
	libbpf_set_print(keep_warning);
	if (statfs(path, &fs))
		die(EXIT_FAILURE, "%s: %m", path);
	if ((uint32_t)fs.f_type == BPF_FS_MAGIC)
		open_pinned(program);
	else
		open_object(program);
}

/* Newer kernels follow the last instruction with an explanation, which is shown whole. */
static void show_log_end(char *log)
{
	char *start = strstr(log, "\nVerification failed") ?: log + strlen(log), *line;

	for (int lines = 0; start > log; start--) {
		if (start[-1] == '\n' && lines++ == LOG_LINES)
			break;
	}
	while ((line = strsep(&start, "\n"))) {
		if (*line)
			complain("  %s", line);
	}
}

void program_load(struct program *program)
{
	int cpus = libbpf_num_possible_cpus(), err;
	static struct layout layout;
	struct bpf_map *slots;
	char *log;

	if (!program->object)
		return;
	layout_find(&layout, program);
	log = must(calloc(1, LOG_SIZE));
	bpf_program__set_log_buf(program->entry, log, LOG_SIZE);
	/* One for each CPU, and as many for threads that were preempted in a call. */
	slots = bpf_object__find_map_by_name(program->object, FJQ_BPF_SLOTS_NAME);
	if (slots && cpus > 0)
		bpf_map__set_max_entries(slots, 2 * cpus);

	first_warning[0] = '\0';
	err = -bpf_object__load(program->object);
	program_check_loops(program);
	if (err && *log) {
		bool strays = strstr(log, "access to map value") || strstr(log, "min value is");

		complain("%s: the verifier refused the program; its log ends:", program->path);
		show_log_end(log);
		if (strays && program->kind == PROGRAM_BYTES)
			complain("add() can read from byte[-%d] to byte[0]; %s", FJQ_BPF_BEFORE,
				 "rather than look ahead, look back from the later byte");
		exit(EXIT_FAILURE);
	}
	if (err == EPERM)
		die(EXIT_FAILURE, "%s: loading a program needs CAP_BPF; have root pin it with %s",
		    program->path, "fjqctl bpf-pin");
	if (err)
		die(EXIT_FAILURE, "%s: cannot be loaded (%s)", program->path, libbpf_cause(err));
	free(log);
	program->fd = bpf_program__fd(program->entry);
	layout_bind(&layout, program);
}

/* For an object file only. */
void program_close(struct program *program)
{
	bpf_object__close(program->object);
}

void program_pin(const struct program *program, const char *path)
{
	if (bpf_obj_pin(program->fd, path))
		die(EXIT_FAILURE, "%s: %m; give a new name in a bpf filesystem, such as /sys/fs/bpf",
		    path);
}

#endif /* FJQ_HAVE_LIBBPF */
