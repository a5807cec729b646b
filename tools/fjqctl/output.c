// SPDX-License-Identifier: GPL-2.0
/* Messages, and results as text or JSON. */

#include <errno.h>
#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "fjqctl.h"

/* A file's name may hold anything, so keep its control characters from the terminal. */
static PRINTF(1, 0) void vcomplain(const char *fmt, va_list args)
{
	char text[8192];

	vsnprintf(text, sizeof(text), fmt, args);
	for (char *c = text; *c; c++) {
		if (iscntrl((unsigned char)*c))
			*c = '?';
	}
	fflush(stdout);
	fprintf(stderr, "fjqctl: %s\n", text);
}

void complain(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vcomplain(fmt, args);
	va_end(args);
}

void die(int status, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vcomplain(fmt, args);
	va_end(args);
	exit(status);
}

void *must(void *allocated)
{
	if (!allocated)
		die(EXIT_FAILURE, "out of memory");
	return allocated;
}

void print_json_string(FILE *out, const char *text)
{
	putc('"', out);
	for (int len; (len = mblen(text, MB_CUR_MAX)); text += abs(len)) {
		if (len < 0)
			fputs("\\ufffd", out);
		else if (iscntrl((unsigned char)*text))
			fprintf(out, "\\u%04x", *text);
		else
			fprintf(out, "%s%.*s", strchr("\"\\", *text) ? "\\" : "", len, text);
	}
	putc('"', out);
}

void print_hex(const uint8_t *bytes, size_t len)
{
	static const char digits[] = "0123456789abcdef";

	for (; len; len--, bytes++) {
		putchar_unlocked(digits[*bytes >> 4]);
		putchar_unlocked(digits[*bytes & 15]);
	}
}

/* Returns how many bytes of @data the value took. */
static size_t print_value(unsigned int type, const uint8_t *data, size_t len)
{
	struct fjq_s128 number = { };
	char text[FJQ_S128_LEN];

	if (type == FJQ_VALUE_U64 || type == FJQ_VALUE_S128) {
		size_t size = type == FJQ_VALUE_U64 ? sizeof(number.low) : sizeof(number);

		if (size <= len) {
			memcpy(&number, data, size);
			fputs(fjq_s128_format(number, text), stdout);
			return size;
		}
	}
	fputs(options.json ? "\"" : "", stdout);
	print_hex(data, len);
	fputs(options.json ? "\"" : "", stdout);
	return len;
}

/* A line of NAME=VALUE, or more members of the job's JSON object. */
void print_values(const struct batch *batch, const struct job *job)
{
	const struct fjq_result *result = &job->request.result;
	size_t at = 0;

	for (int i = 0; i < FJQ_MAX_VALUES && at < result->data_len; i++) {
		const struct fjq_value_info *value = &batch->op.values[i];

		if (options.json)
			printf(", \"%s\": ", value->name);
		else
			printf("%s%s=", i ? " " : "", value->name);
		at += print_value(value->type, result->data + at, result->data_len - at);
	}
	if (options.json || !at)
		return;
	if (job->name && batch->names[1])
		printf("  %s", job->name);
	putchar('\n');
}

/* As text this goes to standard error, which leaves the output fit for a pipe. */
void print_stats(const struct job *job)
{
	const struct fjq_result *result = &job->request.result;
	const struct fjq_worker_usage *usage = (void *)(uintptr_t)result->usage;

	if (options.json) {
		printf(", \"elapsed_ns\": %llu, \"cpu_ns\": %llu, \"workers\": [",
		       result->elapsed_ns, result->cpu_ns);
		for (unsigned int i = 0; i < result->nr_usage; i++)
			printf("%s{\"cpu_ns\": %llu, \"tasks\": %llu, \"steals\": %llu}",
			       i ? ", " : "", usage[i].cpu_ns, usage[i].tasks, usage[i].steals);
		putchar(']');
		return;
	}

	fflush(stdout);
	fprintf(stderr, "time %.3f ms, CPU time %.3f ms\n%-8s %12s %8s %12s\n",
		result->elapsed_ns / 1e6, result->cpu_ns / 1e6, "worker", "tasks", "steals",
		"CPU ms");
	for (unsigned int i = 0; i < result->nr_usage; i++) {
		if (i + 1 < result->nr_usage)
			fprintf(stderr, "%-8u", i);
		else if (usage[i].tasks || usage[i].cpu_ns)
			fprintf(stderr, "%-8s", "spares");
		else
			break;
		fprintf(stderr, " %12llu %8llu %12.3f\n", usage[i].tasks, usage[i].steals,
			usage[i].cpu_ns / 1e6);
	}
}

void print_job(const struct batch *batch, const struct job *job)
{
	bool bad_argument = job->request.result.status == -EDOM;
	const char *message = job->request.result.message;

	if (job->failed)
		complain("%s: %s", job->name && !bad_argument ? job->name : batch->op.name, message);
	if (options.json) {
		printf("{\"op\": \"%s\"", batch->op.name);
		if (job->name) {
			fputs(", \"file\": ", stdout);
			print_json_string(stdout, job->name);
		}
		if (job->failed) {
			fputs(", \"error\": ", stdout);
			print_json_string(stdout, message);
		}
	}
	if (!job->failed)
		batch->print(batch, job);
	if (!job->failed && options.stats)
		print_stats(job);
	if (options.json)
		puts("}");
}
