// SPDX-License-Identifier: GPL-2.0
/* Messages, and results as text or JSON. */

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "fjqctl.h"

#define LAST_CODE_POINT	0x10ffff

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

/*
 * JSON holds only Unicode, so what is not UTF-8 in @text becomes U+FFFD.  Returns false if any
 * did.  One thread at a time may call this.
 */
bool print_json_string(FILE *out, const char *text)
{
	static iconv_t decoder;
	const char *end = text + strlen(text);
	bool exact = true;

	decoder = decoder ?: iconv_open("WCHAR_T", "UTF-8");
	if (decoder == (iconv_t)-1)
		die(EXIT_FAILURE, "cannot decode UTF-8: %m");
	putc('"', out);
	for (char *next; text < end; text = next) {
		wchar_t c = 0;
		size_t left = end - text, room = sizeof(c);

		/* There is room for one character.  If none is valid, @c and @next stay. */
		next = (char *)text;
		iconv(decoder, &next, &left, &(char *){ (char *)&c }, &room);
		if (!c || c > LAST_CODE_POINT) {
			fputs("\\ufffd", out);
			exact = false;
			next = (char *)text + 1;
		} else if (iscntrl((unsigned char)*text)) {
			fprintf(out, "\\u%04x", *text);
		} else {
			fprintf(out, "%s%.*s", strchr("\"\\", *text) ? "\\" : "",
				(int)(next - text), text);
		}
	}
	putc('"', out);
	return exact;
}

/*
 * A name that would break its line is escaped as sha256sum does it.  A backslash at the start of
 * the line says so, and this prints that.
 */
void print_name_mark(const char *name)
{
	if (strpbrk(name, "\n\r"))
		putchar('\\');
}

void print_name(const char *name)
{
	if (!strpbrk(name, "\n\r")) {
		fputs(name, stdout);
		return;
	}
	for (const char *c = name; *c; c++) {
		if (strchr("\n\r\\", *c))
			printf("\\%c", *c == '\n' ? 'n' : *c == '\r' ? 'r' : *c);
		else
			putchar(*c);
	}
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
	bool named = !options.json && result->data_len && job->name && batch->names[1];
	size_t at = 0;

	if (named)
		print_name_mark(job->name);
	for (int i = 0; i < FJQ_MAX_VALUES && at < result->data_len; i++) {
		const struct fjq_value_info *value = &batch->op.values[i];

		if (options.json)
			printf(", \"%s\": ", value->name);
		else
			printf("%s%s=", i ? " " : "", value->name);
		at += print_value(value->type, result->data + at, result->data_len - at);
	}
	if (named) {
		fputs("  ", stdout);
		print_name(job->name);
	}
	if (!options.json && at)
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

/* Names that are not UTF-8 can look alike as strings, so their bytes are given too. */
static void print_json_name(const char *name)
{
	fputs(", \"file\": ", stdout);
	if (print_json_string(stdout, name))
		return;
	fputs(", \"file_hex\": \"", stdout);
	print_hex((const uint8_t *)name, strlen(name));
	putchar('"');
}

void print_job(const struct batch *batch, const struct job *job)
{
	bool bad_argument = job->request.result.status == -EDOM;
	const char *message = job->request.result.message;

	if (job->failed)
		complain("%s: %s", job->name && !bad_argument ? job->name : batch->op.name, message);
	if (options.json) {
		printf("{\"op\": \"%s\"", batch->op.name);
		if (job->name)
			print_json_name(job->name);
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
