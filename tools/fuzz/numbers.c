// SPDX-License-Identifier: GPL-2.0
/* For libFuzzer: fjqctl's number parser, against a regular expression and strtoll(). */

#include <errno.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "../fjqctl/fjqctl.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns the number of the first bad line, or 0. */
static unsigned long long reference(const char *text, const char *end, FILE *out)
{
	static regex_t good;

	if (!good.re_nsub)
		regcomp(&good, "^[ \t]*([-+]?[0-9]+)?[ \t\r]*$", REG_EXTENDED | REG_NOSUB);
	if (end - text >= 3 && !memcmp(text, "\xef\xbb\xbf", 3))
		text += 3;
	for (unsigned long long number = 1; text < end; number++) {
		size_t len = ((char *)memchr(text, '\n', end - text) ?: end) - text;
		char *line = strndup(text, len), *rest;
		int64_t value;
		bool bad;

		errno = 0;
		value = strtoll(line, &rest, 10);
		bad = errno || strlen(line) != len || regexec(&good, line, 0, NULL, 0);
		if (!bad && rest != line)
			fwrite(&value, sizeof(value), 1, out);
		free(line);
		if (bad)
			return number;
		text += len + 1;
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *got, *want;
	size_t got_size, want_size;
	FILE *in = fmemopen((void *)data, size, "r");
	FILE *got_file = open_memstream(&got, &got_size);
	FILE *want_file = open_memstream(&want, &want_size);
	unsigned long long line;
	bool refused = read_numbers(in, got_file, &line);

	if (reference((const char *)data, (const char *)data + size, want_file) != (refused ? line : 0))
		abort();
	fclose(in);
	fclose(got_file);
	fclose(want_file);
	if (got_size != want_size || memcmp(got, want, got_size))
		abort();
	free(got);
	free(want);
	return 0;
}
