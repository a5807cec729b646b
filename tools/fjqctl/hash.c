// SPDX-License-Identifier: GPL-2.0
/* fjqctl verity and crc32c. */

#include <stdlib.h>
#include <string.h>

#include "fjqctl.h"

#define MAX_SALT	32

static bool hash_prepare(const struct batch *batch, struct job *job)
{
	return input_file(job, 0, job->name);
}

static void verity_print(const struct batch *batch, const struct job *job)
{
	const struct fjq_result *result = &job->request.result;
	const char *algorithm = batch->data;

	if (options.json) {
		printf(", \"hash_alg\": \"%s\"", algorithm);
		print_values(batch, job);
	} else if (options.compact) {
		print_hex(result->data, result->data_len);
		putchar('\n');
	} else {
		printf("%s:", algorithm);
		print_hex(result->data, result->data_len);
		printf(" %s\n", job->name);
	}
}

static size_t parse_salt(const char *hex, uint8_t *salt)
{
	size_t digits = strlen(hex);

	if (digits % 2 || digits > 2 * MAX_SALT || strspn(hex, "0123456789abcdefABCDEF") != digits)
		die(EXIT_USAGE, "--salt must be up to %d bytes, as pairs of hex digits", MAX_SALT);
	for (size_t i = 0; i < digits / 2; i++)
		salt[i] = strtoul((char []){ hex[2 * i], hex[2 * i + 1], '\0' }, NULL, 16);
	return digits / 2;
}

int verity_main(char **operands)
{
	uint64_t block_size = parse_count("--block-size", options.block_size ?: "4096");
	const char *algorithm = options.hash_alg ?: "sha256";
	bool sha512 = !strcmp(algorithm, "sha512");
	uint8_t salt[MAX_SALT];
	size_t salt_size = parse_salt(options.salt ?: "", salt);
	struct batch batch;

	if (!sha512 && strcmp(algorithm, "sha256"))
		die(EXIT_USAGE, "--hash-alg must be sha256 or sha512, not '%s'", algorithm);
	batch_init(&batch, "verity");
	fjq_request_arg(&batch.request, FJQ_VERITY_HASH, sha512 ? FJQ_HASH_SHA512 : FJQ_HASH_SHA256);
	fjq_request_arg(&batch.request, FJQ_VERITY_BLOCK_SIZE, block_size);
	fjq_request_memory(&batch.request, FJQ_VERITY_SALT, salt, salt_size);
	batch.names = or_stdin(operands);
	batch.prepare = hash_prepare;
	batch.print = verity_print;
	batch.data = algorithm;
	return batch_run(&batch);
}

/* A name that would break its line is escaped as sha256sum does it. */
static void crc32c_print(const struct batch *batch, const struct job *job)
{
	bool escaped = strpbrk(job->name, "\n\r");

	if (options.json) {
		print_values(batch, job);
		return;
	}
	fputs(escaped ? "\\" : "", stdout);
	print_hex(job->request.result.data, job->request.result.data_len);
	fputs("  ", stdout);
	for (const char *c = job->name; *c; c++) {
		if (escaped && strchr("\n\r\\", *c))
			printf("\\%c", *c == '\n' ? 'n' : *c == '\r' ? 'r' : *c);
		else
			putchar(*c);
	}
	putchar('\n');
}

int crc32c_main(char **operands)
{
	struct batch batch;

	batch_init(&batch, "crc32c");
	batch.names = or_stdin(operands);
	batch.prepare = hash_prepare;
	batch.print = crc32c_print;
	return batch_run(&batch);
}
