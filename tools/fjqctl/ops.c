// SPDX-License-Identifier: GPL-2.0
/* fjqctl ops: what the kernel says of each operation. */

#include <stdlib.h>

#include "fjqctl.h"

#define for_each_named(item, array) \
	for (item = (array); item < (array) + ARRAY_SIZE(array) && item->name[0]; item++)

static void op_print_text(const struct fjq_op_info *op, const struct fjq_output_info *info)
{
	const struct fjq_buffer_info *buffer;
	const struct fjq_value_info *value;
	const struct fjq_arg_info *arg;

	printf("%-10s %s\n", op->name, op->help);
	for_each_named(arg, op->args)
		printf("    %s=NUMBER  %s (%llu to %llu, default %llu)\n", arg->name, arg->help,
		       arg->min, arg->max, arg->default_value);
	for_each_named(buffer, op->buffers)
		printf("    %s=FILE  %s%s%s\n", buffer->name, buffer->help,
		       buffer->flags & FJQ_BUFFER_F_OPTIONAL ? " (optional)" : "",
		       buffer->flags & FJQ_BUFFER_F_IN_PLACE ? " (a changed copy is printed)" : "");
	for_each_named(buffer, info->outputs)
		printf("    %s=FILE  %s (optional, written)\n", buffer->name, buffer->help);
	for_each_named(value, op->values)
		printf("%s%s", value == op->values ? "    gives " : ", ", value->name);
	fputs(op->values->name[0] ? "\n" : "", stdout);
}

static void open_object(bool first, const char *name, const char *help)
{
	printf("%s{\"name\": \"%s\", \"help\": ", first ? "" : ", ", name);
	print_json_string(stdout, help);
}

static void op_print_json(const struct fjq_op_info *op, const struct fjq_output_info *info)
{
	const struct fjq_buffer_info *buffer;
	const struct fjq_value_info *value;
	const struct fjq_arg_info *arg;

	open_object(true, op->name, op->help);
	fputs(", \"args\": [", stdout);
	for_each_named(arg, op->args) {
		open_object(arg == op->args, arg->name, arg->help);
		printf(", \"min\": %llu, \"max\": %llu, \"default\": %llu}", arg->min, arg->max,
		       arg->default_value);
	}
	fputs("], \"buffers\": [", stdout);
	for_each_named(buffer, op->buffers) {
		open_object(buffer == op->buffers, buffer->name, buffer->help);
		printf(", \"optional\": %s, \"in_place\": %s}",
		       buffer->flags & FJQ_BUFFER_F_OPTIONAL ? "true" : "false",
		       buffer->flags & FJQ_BUFFER_F_IN_PLACE ? "true" : "false");
	}
	fputs("], \"values\": [", stdout);
	for_each_named(value, op->values)
		printf("%s\"%s\"", value == op->values ? "" : ", ", value->name);
	if (options.all)
		fputs("], \"outputs\": [", stdout);
	for_each_named(buffer, info->outputs) {
		open_object(buffer == info->outputs, buffer->name, buffer->help);
		putchar('}');
	}
	puts("]}");
}

int ops_main(char **operands)
{
	struct fjq_output_info info = { };
	struct fjq_op_info op;
	int device;

	if (*operands)
		die(EXIT_USAGE, "ops takes no operands");
	device = open_bare_device();
	for (unsigned int index = 0; !fjq_get_op(device, index, &op); index++) {
		if (options.all)
			device_check(fjq_get_outputs(device, op.name, &info), "ask for the outputs");
		if (options.json)
			op_print_json(&op, &info);
		else
			op_print_text(&op, &info);
	}
	return EXIT_SUCCESS;
}
