// SPDX-License-Identifier: GPL-2.0
/* fjqctl bpf and bpf-pin. */

#include <inttypes.h>
#include <linux/fjq_bpf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bpf.h"

#ifdef FJQ_HAVE_LIBBPF

#define NAME_LETTERS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct answer {
	int64_t words[FJQ_BPF_MAX_RESULT / sizeof(int64_t)];
	size_t count;
};

/* If @operand is NAME=VALUE, cut it in two and return the value. */
static char *cut_setting(char *operand)
{
	char *end = operand + strspn(operand, NAME_LETTERS);

	if (end == operand || *end != '=')
		return NULL;
	*end = '\0';
	return end + 1;
}

/* Apply the settings, and leave only the files in @operands.  @request may be NULL. */
static void take_settings(const struct program *program, struct fjq_request *request,
			  char **operands)
{
	bool has_bounds = request && program->kind == PROGRAM_INDICES;
	char **files = operands;

	for (; *operands; operands++) {
		char *name = *operands, *value = cut_setting(name);

		if (!value)
			*files++ = name;
		else if (has_bounds && !strcmp(name, "start"))
			fjq_request_arg(request, FJQ_BPF_START, parse_count(name, value));
		else if (has_bounds && !strcmp(name, "end"))
			fjq_request_arg(request, FJQ_BPF_END, parse_count(name, value));
		else
			program_set(program, name, value);
	}
	*files = NULL;
}

static void bpf_print(const struct batch *batch, const struct job *job)
{
	const struct answer *answer = batch->data;
	bool array = options.json && answer->count > 1;

	if (options.json)
		printf(", \"result\": %s", array ? "[" : "");
	for (size_t i = 0; i < answer->count; i++)
		printf("%s%" PRId64, !i ? "" : array ? ", " : " ", answer->words[i]);
	if (options.json)
		fputs(array ? "]" : "", stdout);
	else if (job->name && batch->names[1])
		printf("  %s\n", job->name);
	else
		putchar('\n');
}

/* A range's result may be too long for a value, so it comes as an output. */
static void bpf_submit(const struct batch *batch, bool is_range, struct job *job,
		       struct answer *answer)
{
	struct fjq_long_request request = { .request = job->request };
	const struct fjq_result *result = &request.request.result;
	int err;

	if (is_range)
		fjq_request_output(&request, 0, answer->words, sizeof(answer->words));
	err = fjq_run_long(batch->device, &request);
	job->request.result = *result;
	if (err)
		job_fail(job, "%s", fjq_result_error(result, err));
	else if (!is_range)
		memcpy(answer->words, result->data, result->data_len);
	answer->count = (is_range ? request.output_lengths[0] : result->data_len) / sizeof(int64_t);
}

/* One file at a time, since each keeps every CPU busy. */
static int bpf_run(struct batch *batch, bool is_range)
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
			bpf_submit(batch, is_range, &job, &answer);
		if (job.files[0] >= 0)
			close(job.files[0]);
		print_job(batch, &job);
		if (job.failed)
			status = EXIT_FAILURE;
	} while (*++name);
	free(usage);
	return status;
}

int bpf_main(char **operands)
{
	struct batch batch = { .print = bpf_print };
	struct program program;
	char **files = operands + 1;
	const char *op;

	if (!*operands)
		die(EXIT_USAGE, "bpf needs a program: an object file, or one that is pinned");
	program_open(&program, *operands);
	op = program.kind == PROGRAM_TREE ? "bpf_tree" : "bpf_range";
	fjq_request_init(&batch.request, op);
	take_settings(&program, &batch.request, files);
	if (program.kind == PROGRAM_BYTES)
		batch.names = or_stdin(files);
	else if (*files)
		die(EXIT_USAGE, "%s: takes no file, and '%s' is not NAME=VALUE", program.path, *files);
	if (program.kind == PROGRAM_INDICES && !(batch.request.args_given & 1U << FJQ_BPF_END))
		die(EXIT_USAGE, "%s: folds indices, so give it end=NUMBER", program.path);

	batch.device = open_device();
	if (fjq_find_op(batch.device, op, &batch.op))
		die(EXIT_FAILURE, "this kernel cannot run BPF programs in fjq: it needs %s",
		    "CONFIG_BPF_SYSCALL, and fjq built with CONFIG_FJQ_BPF");
	program_load(&program);
	fjq_request_arg(&batch.request, FJQ_BPF_PROGRAM, program.fd);
	return bpf_run(&batch, program.kind != PROGRAM_TREE);
}

int bpf_pin_main(char **operands)
{
	struct program program;

	if (!operands[0] || !operands[1])
		die(EXIT_USAGE, "bpf-pin needs an object file, and a path to pin its program at");
	program_open(&program, operands[0]);
	take_settings(&program, NULL, operands + 2);
	if (operands[2])
		die(EXIT_USAGE, "'%s' is not NAME=VALUE", operands[2]);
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
