// SPDX-License-Identifier: GPL-2.0
/* fjqctl run: any operation, going by its description. */

#include <string.h>

#include "fjqctl.h"

/* If @operand is NAME=VALUE for this @name, the value. */
static char *value_for(const char *name, char *operand)
{
	size_t len = strlen(name);

	return len && !strncmp(operand, name, len) && operand[len] == '=' ? operand + len + 1 : NULL;
}

static void take_arg(struct batch *batch, unsigned int index, const char *value)
{
	const struct fjq_arg_info *arg = &batch->op.args[index];
	uint64_t number;

	if (!parse_number(value, &number))
		die(EXIT_USAGE, "%s must be a number from %llu to %llu, not '%s' (%s)", arg->name,
		    arg->min, arg->max, value, arg->help);
	fjq_request_arg(&batch->request, index, number);
}

/* Returns false if @operand names no argument, buffer or output. */
static bool take_named(struct batch *batch, const struct fjq_output_info *info, char **files,
		       char *operand)
{
	for (int i = 0; i < FJQ_MAX_ARGS; i++) {
		char *value = value_for(batch->op.args[i].name, operand);

		if (value) {
			take_arg(batch, i, value);
			return true;
		}
	}
	for (int i = 0; i < FJQ_MAX_BUFFERS; i++) {
		char *value = value_for(batch->op.buffers[i].name, operand);

		if (value && files[i])
			die(EXIT_USAGE, "%s= is given twice", batch->op.buffers[i].name);
		if (value) {
			files[i] = value;
			return true;
		}
	}
	for (int i = 0; i < FJQ_MAX_OUTPUTS; i++) {
		char *value = value_for(info->outputs[i].name, operand);

		if (value) {
			batch->outputs[i].name = value;
			return true;
		}
	}
	return false;
}

static bool run_prepare(const struct batch *batch, struct job *job)
{
	char * const *files = batch->data;

	for (int i = 0; i < FJQ_MAX_BUFFERS; i++) {
		const char *name = i ? files[i] : job->name;
		bool in_place = batch->op.buffers[i].flags & FJQ_BUFFER_F_IN_PLACE;

		if (!name)
			continue;
		if (in_place && job->memory)
			return job_fail(job, "only one changed buffer can be printed; use libfjq");
		if (in_place ? !input_append(job, i, name, false) || !input_map(job, i) :
			       !input_file(job, i, name)) {
			job->name = name;
			return false;
		}
	}
	return true;
}

/* Of the buffer that run_prepare() mapped. */
static const char *changed_name(const struct batch *batch, const struct job *job)
{
	int i = 0;

	while (i < FJQ_MAX_BUFFERS - 1 && (job->request.buffers[i].type != FJQ_BUFFER_MEMORY ||
					   !job->request.buffers[i].length))
		i++;
	return batch->op.buffers[i].name;
}

static void run_print(const struct batch *batch, const struct job *job)
{
	print_values(batch, job);
	if (job->memory && options.json) {
		printf(", \"%s\": \"", changed_name(batch, job));
		print_hex(job->memory, job->length);
		putchar('"');
	} else if (job->memory) {
		fwrite(job->memory, 1, job->length, stdout);
	}
}

/* The operands that name nothing are files for the first buffer, or else the arguments. */
int run_main(char **operands)
{
	char *files[FJQ_MAX_BUFFERS] = { };
	struct fjq_output_info info;
	unsigned int unnamed = 0;
	struct batch batch;

	if (!*operands)
		die(EXIT_USAGE, "run needs an operation; see fjqctl ops");
	batch_init(&batch, *operands);
	device_check(fjq_get_outputs(batch.device, batch.op.name, &info), "ask for the outputs");
	for (char **operand = operands + 1; *operand; operand++) {
		bool takes_files = batch.op.buffers[0].name[0];
		bool setting = !takes_files || may_be_setting(operands, operand);

		if (setting && take_named(&batch, &info, files, *operand)) {
			if (takes_files)
				refuse_if_file(operands, *operand);
			continue;
		}
		if (setting && strchr(*operand, '=') && !strchr(*operand, '/'))
			die(EXIT_USAGE, "%s has no argument '%.*s'; see fjqctl ops", batch.op.name,
			    (int)strcspn(*operand, "="), *operand);
		if (takes_files)
			operands[unnamed++] = *operand;
		else if (unnamed < FJQ_MAX_ARGS && batch.op.args[unnamed].name[0])
			take_arg(&batch, unnamed++, *operand);
		else
			die(EXIT_USAGE, "too many arguments for %s; see fjqctl ops", batch.op.name);
	}

	if (batch.op.buffers[0].name[0]) {
		if (files[0])
			operands[unnamed++] = files[0];
		operands[unnamed] = NULL;
		if (unnamed || !(batch.op.buffers[0].flags & FJQ_BUFFER_F_OPTIONAL))
			batch.names = or_stdin(operands);
	}
	batch.prepare = run_prepare;
	batch.whole_files = batch.names && !files[1] &&
			    !(batch.op.buffers[0].flags & FJQ_BUFFER_F_IN_PLACE);
	batch.print = run_print;
	batch.data = files;
	return batch_run(&batch);
}
