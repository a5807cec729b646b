// SPDX-License-Identifier: GPL-2.0
/* fjqctl sum, scan and sort. */

#include <inttypes.h>
#include <string.h>

#include "fjqctl.h"

static unsigned int parse_type(const char *name)
{
	static const char * const names[] = {
		[FJQ_TYPE_S32] = "s32",
		[FJQ_TYPE_U32] = "u32",
		[FJQ_TYPE_S64] = "s64",
		[FJQ_TYPE_U64] = "u64",
	};

	for (unsigned int type = 0; type < ARRAY_SIZE(names); type++) {
		if (!strcmp(name, names[type]))
			return type;
	}
	die(EXIT_USAGE, "--binary must be s32, u32, s64 or u64, not '%s'", name);
}

static size_t element_size(const struct job *job)
{
	return job->request.args[0] >= FJQ_TYPE_S64 ? sizeof(int64_t) : sizeof(int32_t);
}

static void integers_init(struct batch *batch, const char *op)
{
	unsigned int type = parse_type(options.binary ?: "s64");

	batch_init(batch, op);
	fjq_request_arg(&batch->request, 0, type);
}

static bool sum_prepare(const struct batch *batch, struct job *job)
{
	return options.binary ? input_file(job, 0, job->name) :
				input_append(job, 0, job->name, true);
}

int sum_main(char **operands)
{
	struct batch batch;

	integers_init(&batch, "sum");
	batch.names = or_stdin(operands);
	batch.prepare = sum_prepare;
	batch.whole_files = options.binary;
	return batch_run(&batch);
}

/* All the files make one array, as they do for sort(1). */
static bool array_prepare(const struct batch *batch, struct job *job)
{
	for (char * const *name = batch->data; *name; name++) {
		job->name = *name;
		if (!input_append(job, 0, *name, !options.binary))
			return false;
		if (job->request.buffers[0].length % element_size(job))
			return job_fail(job, "not a whole number of %zu-byte integers",
					element_size(job));
	}
	job->name = NULL;
	return input_map(job, 0);
}

static void print_element(const void *element, unsigned int type)
{
	if (type == FJQ_TYPE_S32)
		printf("%" PRId32, *(const int32_t *)element);
	else if (type == FJQ_TYPE_U32)
		printf("%" PRIu32, *(const uint32_t *)element);
	else if (type == FJQ_TYPE_S64)
		printf("%" PRId64, *(const int64_t *)element);
	else
		printf("%" PRIu64, *(const uint64_t *)element);
}

static void array_print(const struct batch *batch, const struct job *job)
{
	if (options.binary && !options.json) {
		if (job->length)
			fwrite(job->memory, 1, job->length, stdout);
		return;
	}
	fputs(options.json ? ", \"data\": [" : "", stdout);
	for (size_t at = 0; at < job->length; at += element_size(job)) {
		if (options.json && at)
			fputs(", ", stdout);
		print_element(job->memory + at, job->request.args[0]);
		if (!options.json)
			putchar('\n');
	}
	fputs(options.json ? "]" : "", stdout);
}

static int array_main(const char *op, char **operands)
{
	struct batch batch;

	integers_init(&batch, op);
	batch.data = or_stdin(operands);
	batch.prepare = array_prepare;
	batch.print = array_print;
	return batch_run(&batch);
}

int scan_main(char **operands)
{
	return array_main("scan", operands);
}

int sort_main(char **operands)
{
	return array_main("sort", operands);
}
