// SPDX-License-Identifier: GPL-2.0
/* fjqctl bpf and bpf-pin. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bpf.h"

#ifdef FJQ_HAVE_LIBBPF

#define NAME_LETTERS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct answer {
	uint64_t result[FJQ_BPF_MAX_RESULT / sizeof(uint64_t)];
	size_t size;			/* of @result, in bytes */
	struct layout layout;
};

/* The operands that follow a program, sorted.  Each list ends with NULL. */
struct operands {
	char **settings;
	char **files;
};

/* If @operand is NAME=VALUE, return the name, from malloc(). */
static char *setting_name(const char *operand)
{
	size_t length = strspn(operand, NAME_LETTERS);

	return length && operand[length] == '=' ? must(strndup(operand, length)) : NULL;
}

/* @operands begin with the program. */
static bool is_setting(const struct program *program, char **operands, char **operand)
{
	char *name = setting_name(*operand);
	bool setting = name;

	if (setting && program->kind == PROGRAM_BYTES) {
		/* date=2026/log is a path, but text=/usr/bin sets a global that is called text. */
		setting = may_be_setting(operands, operand) &&
			  (!strchr(*operand, '/') || program_has_global(program, name));
		if (setting)
			refuse_if_file(operands, *operand);
	}
	free(name);
	return setting;
}

static struct operands sort_operands(const struct program *program, char **operands)
{
	size_t count = 0, nr_settings = 0, nr_files = 0;
	struct operands sorted;

	while (operands[count])
		count++;
	sorted.settings = must(calloc(count + 1, sizeof(char *)));
	sorted.files = must(calloc(count + 1, sizeof(char *)));
	for (char **operand = operands + 1; *operand; operand++) {
		if (is_setting(program, operands, operand))
			sorted.settings[nr_settings++] = *operand;
		else
			sorted.files[nr_files++] = *operand;
	}
	return sorted;
}

/* @request may be NULL. */
static void take_settings(const struct program *program, struct fjq_request *request,
			  char **settings)
{
	bool has_bounds = request && program->kind == PROGRAM_INDICES;

	for (; *settings; settings++) {
		char *name = setting_name(*settings);
		const char *value;

		if (!name)
			die(EXIT_USAGE, "'%s' is not NAME=VALUE", *settings);
		value = *settings + strlen(name) + 1;
		if (has_bounds && !strcmp(name, "start"))
			fjq_request_arg(request, FJQ_BPF_START, parse_count(name, value));
		else if (has_bounds && !strcmp(name, "end"))
			fjq_request_arg(request, FJQ_BPF_END, parse_count(name, value));
		else
			program_set(program, name, value);
		free(name);
	}
}

static void bpf_print(const struct batch *batch, const struct job *job)
{
	bool named = !options.json && job->name && batch->names[1];
	const struct answer *answer = batch->data;

	if (options.json)
		fputs(", \"result\": ", stdout);
	if (named)
		print_name_mark(job->name);
	layout_print(&answer->layout, answer->result, answer->size);
	if (named) {
		fputs("  ", stdout);
		print_name(job->name);
	}
	if (!options.json)
		putchar('\n');
}

static void bpf_submit(int device, const struct program *program, struct job *job,
		       struct answer *answer)
{
	struct fjq_long_request request = { .request = job->request };
	const struct fjq_result *result = &request.request.result;
	struct layout *layout = &answer->layout;
	int err;

	fjq_request_arg(&request.request, FJQ_BPF_PROGRAM, program->fd);
	fjq_request_output(&request, FJQ_BPF_RESULT, answer->result, sizeof(answer->result));
	fjq_request_output(&request, FJQ_BPF_LAYOUT, layout->fields, sizeof(layout->fields));
	err = fjq_run_long(device, &request);
	job->request.result = *result;
	answer->size = request.output_lengths[FJQ_BPF_RESULT];
	layout->count = request.output_lengths[FJQ_BPF_LAYOUT] / sizeof(struct field);
	if (err)
		job_fail(job, "%s", fjq_result_error(result, err));
	else if (!layout->count)
		job_fail(job, "the program's checks and type are missing; pin it with fjqctl bpf-pin");
}

/* Give the program new globals and maps, as it had before its first job. */
static void bpf_reload(struct program *program, char **settings)
{
	program_close(program);
	program_open(program, program->path);
	take_settings(program, NULL, settings);
	program_load(program);
}

/* One file at a time, since each keeps every CPU busy. */
static int bpf_run(struct batch *batch, struct program *program, char **settings)
{
	static char *no_file[2];
	static struct answer answer;
	char **name = batch->names ?: no_file;
	struct fjq_worker_usage *usage;
	int status = EXIT_SUCCESS;
	struct fjq_info info;

	device_check(fjq_get_info(batch->device, &info), "ask the device for its limits");
	usage = must(calloc(info.nr_workers + 1, sizeof(*usage)));
	batch->data = &answer;
	do {
		struct job job = { .name = *name, .request = batch->request, .files = { -1, -1 } };

		job.request.result.usage = (uintptr_t)usage;
		job.request.result.nr_usage = info.nr_workers + 1;
		if (!job.name || input_file(&job, 0, job.name))
			bpf_submit(batch->device, program, &job, &answer);
		if (job.files[0] >= 0)
			close(job.files[0]);
		print_job(batch, &job);
		if (job.failed)
			status = EXIT_FAILURE;
		if (name[1] && program_has_state(program))
			bpf_reload(program, settings);
	} while (*++name);
	free(usage);
	return status;
}

static void bpf_find_op(struct batch *batch, const char *op)
{
	struct fjq_output_info info;
	int err = fjq_get_outputs(batch->device, op, &info);

	if (err == -EOPNOTSUPP)
		die(EXIT_FAILURE, "this kernel cannot run BPF programs in fjq: it needs %s",
		    "CONFIG_BPF_SYSCALL, and fjq built with CONFIG_FJQ_BPF");
	/* A module that gives no layout is as outdated as one that lacks the ioctl. */
	if (!err && !info.outputs[FJQ_BPF_LAYOUT].name[0])
		err = -ENOTTY;
	device_check(err ?: fjq_find_op(batch->device, op, &batch->op), "find the operation");
}

int bpf_main(char **operands)
{
	struct batch batch = { .print = bpf_print };
	struct operands sorted;
	struct program program;
	const char *op;
	int status;

	if (!*operands)
		die(EXIT_USAGE, "bpf needs a program: an object file, or one that is pinned");
	program_open(&program, *operands);
	op = program.kind == PROGRAM_TREE ? "bpf_tree" : "bpf_range";
	fjq_request_init(&batch.request, op);
	sorted = sort_operands(&program, operands);
	take_settings(&program, &batch.request, sorted.settings);
	if (program.kind == PROGRAM_BYTES)
		batch.names = or_stdin(sorted.files);
	else if (*sorted.files)
		die(EXIT_USAGE, "%s: takes no file, and '%s' is not NAME=VALUE", program.path,
		    *sorted.files);
	if (program.kind == PROGRAM_INDICES && !(batch.request.args_given & 1U << FJQ_BPF_END))
		die(EXIT_USAGE, "%s: folds indices, so give it end=NUMBER", program.path);
	/* Threads would race for that state, and see the items in any order. */
	if (program_has_state(&program))
		fjq_request_arg(&batch.request, FJQ_BPF_IN_ORDER, 1);

	batch.device = open_device();
	bpf_find_op(&batch, op);
	program_load(&program);
	status = bpf_run(&batch, &program, sorted.settings);
	free(sorted.settings);
	free(sorted.files);
	return status;
}

int bpf_pin_main(char **operands)
{
	struct program program;

	if (!operands[0] || !operands[1])
		die(EXIT_USAGE, "bpf-pin needs an object file, and a path to pin its program at");
	program_open(&program, operands[0]);
	/* Two pins of one program would share its slots. */
	if (!program.object)
		die(EXIT_USAGE, "%s: is pinned already; make each pin from the object file",
		    program.path);
	program_refuse_state(&program, "which a pin would keep from one job to the next");
	take_settings(&program, NULL, operands + 2);
	program_load(&program);
	program_pin(&program, operands[1]);
	return EXIT_SUCCESS;
}

#else

int bpf_main(char **operands)
{
	die(EXIT_FAILURE, "this fjqctl was built without libbpf; install %s, and build it again",
	    "libbpf 1.0 or later and pkg-config (on Debian, libbpf-dev and pkgconf)");
}

int bpf_pin_main(char **operands)
{
	return bpf_main(operands);
}

#endif /* FJQ_HAVE_LIBBPF */
