// SPDX-License-Identifier: GPL-2.0
/* fjqctl verity and crc32c. */

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fjqctl.h"

#define MAX_SALT	32
#define MAX_BLOCK	(1 << 20)

static bool hash_prepare(const struct batch *batch, struct job *job)
{
	return input_file(job, 0, job->name);
}

/* What a built-in signature signs: the kernel's struct fsverity_formatted_digest. */
static void print_for_signing(const struct job *job)
{
	const struct fjq_result *result = &job->request.result;

	print_hex((const uint8_t *)"FSVerity", 8);
	/* Two little-endian numbers of 16 bits. */
	printf("%02llx00%02x00", job->request.args[FJQ_VERITY_HASH], result->data_len);
	print_hex(result->data, result->data_len);
}

static void verity_print(const struct batch *batch, const struct job *job)
{
	const struct fjq_result *result = &job->request.result;
	const char *algorithm = batch->data;

	if (options.json) {
		printf(", \"hash_alg\": \"%s\"", algorithm);
		print_values(batch, job);
		if (options.for_builtin_sig) {
			fputs(", \"for_builtin_sig\": \"", stdout);
			print_for_signing(job);
			putchar('"');
		}
		return;
	}
	if (!options.compact)
		print_name_mark(job->name);
	if (options.for_builtin_sig) {
		print_for_signing(job);
	} else {
		if (!options.compact)
			printf("%s:", algorithm);
		print_hex(result->data, result->data_len);
	}
	if (!options.compact) {
		putchar(' ');
		print_name(job->name);
	}
	putchar('\n');
}

/* A block of the tree holds at least two digests. */
static uint64_t parse_block_size(const char *text, unsigned int digest_size)
{
	uint64_t size;

	if (!parse_number(text, &size) || size < 2 * digest_size || size > MAX_BLOCK ||
	    (size & (size - 1)))
		die(EXIT_USAGE, "--block-size must be a number of bytes, a power of two from %u to %d, not '%s'",
		    2 * digest_size, MAX_BLOCK, text);
	return size;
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

/* As a file, which unlike memory need not be pinned and mapped again for every job. */
static void give_salt(struct batch *batch, const uint8_t *salt, size_t size)
{
	int fd = memfd_create("salt", MFD_CLOEXEC);

	if (fd < 0 || write(fd, salt, size) != (ssize_t)size)
		die(EXIT_FAILURE, "cannot keep the salt: %m");
	fjq_request_file(&batch->request, FJQ_VERITY_SALT, fd, 0, size);
}

int verity_main(char **operands)
{
	const char *algorithm = options.hash_alg ?: "sha256";
	bool sha512 = !strcmp(algorithm, "sha512");
	uint64_t block_size = parse_block_size(options.block_size ?: "4096", sha512 ? 64 : 32);
	uint8_t salt[MAX_SALT];
	size_t salt_size = parse_salt(options.salt ?: "", salt);
	struct batch batch;

	if (!sha512 && strcmp(algorithm, "sha256"))
		die(EXIT_USAGE, "--hash-alg must be sha256 or sha512, not '%s'", algorithm);
	if (options.out_merkle_tree && operands[0] && operands[1])
		die(EXIT_USAGE, "--out-merkle-tree takes the tree of only one file");
	batch_init(&batch, "verity");
	fjq_request_arg(&batch.request, FJQ_VERITY_HASH, sha512 ? FJQ_HASH_SHA512 : FJQ_HASH_SHA256);
	fjq_request_arg(&batch.request, FJQ_VERITY_BLOCK_SIZE, block_size);
	if (salt_size)
		give_salt(&batch, salt, salt_size);
	/* Descriptors have one size, so they can follow one another.  Trees could not be parted. */
	batch.outputs[FJQ_VERITY_TREE].name = options.out_merkle_tree;
	batch.outputs[FJQ_VERITY_TREE].single = options.out_merkle_tree;
	batch.outputs[FJQ_VERITY_DESCRIPTOR].name = options.out_descriptor;
	batch.names = or_stdin(operands);
	batch.prepare = hash_prepare;
	batch.whole_files = true;
	batch.print = verity_print;
	batch.data = algorithm;
	return batch_run(&batch);
}

static void crc32c_print(const struct batch *batch, const struct job *job)
{
	if (options.json) {
		print_values(batch, job);
		return;
	}
	print_name_mark(job->name);
	print_hex(job->request.result.data, job->request.result.data_len);
	fputs("  ", stdout);
	print_name(job->name);
	putchar('\n');
}

int crc32c_main(char **operands)
{
	struct batch batch;

	batch_init(&batch, "crc32c");
	batch.names = or_stdin(operands);
	batch.prepare = hash_prepare;
	batch.whole_files = true;
	batch.print = crc32c_print;
	return batch_run(&batch);
}
