// SPDX-License-Identifier: GPL-2.0
/*
 * Reading one decimal integer a line.  This goes a byte at a time, so that a file
 * which is not text is refused at its first byte, however long its first line is.
 */

#include <ctype.h>

#include "fjqctl.h"

static int skip_blanks(FILE *in, int c)
{
	while (c == ' ' || c == '\t')
		c = getc_unlocked(in);
	return c;
}

static const char *fault_at(int c, bool after_digits)
{
	if (c == 0xfe || c == 0xff || !c)
		return "not UTF-8 text; save it as that, or use --binary";
	if (c >= 0x80)
		return "a character that is not ASCII; use 0-9, - and plain spaces";
	if (c == '.' || c == ',')
		return "a point or comma; give one whole number a line, in digits alone";
	return after_digits ? "more text after the number; give one a line" : "not a decimal integer";
}

/* Read a line that begins with *@c, and leave there the byte that ended it. */
static const char *read_line(FILE *in, FILE *out, int *c)
{
	bool negative, has_sign, has_digits;
	int64_t value = 0;

	*c = skip_blanks(in, *c);
	negative = *c == '-';
	has_sign = negative || *c == '+';
	if (has_sign)
		*c = getc_unlocked(in);
	has_digits = isdigit(*c);
	for (; isdigit(*c); *c = getc_unlocked(in)) {
		if (__builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, negative ? '0' - *c : *c - '0', &value))
			return "does not fit in a signed 64-bit integer";
	}

	*c = skip_blanks(in, *c);
	while (*c == '\r') {
		*c = skip_blanks(in, getc_unlocked(in));
		if (*c != '\r' && *c != '\n' && *c != EOF)
			return "a carriage return without a line feed; end lines with LF or CRLF";
	}
	if (*c != '\n' && *c != EOF)
		return fault_at(*c, has_digits);
	if (has_sign && !has_digits)
		return "a sign without a number";
	if (has_digits)
		fwrite_unlocked(&value, sizeof(value), 1, out);
	return NULL;
}

/* Write the numbers of @in to @out as int64_t.  Returns NULL, or what is wrong on *@line. */
const char *read_numbers(FILE *in, FILE *out, unsigned long long *line)
{
	int c = getc_unlocked(in);

	*line = 1;
	/* The mark that Windows puts before UTF-8. */
	if (c == 0xef && getc_unlocked(in) == 0xbb && getc_unlocked(in) == 0xbf)
		c = getc_unlocked(in);
	for (;; ++*line, c = getc_unlocked(in)) {
		const char *fault = read_line(in, out, &c);

		if (fault || c == EOF || ferror_unlocked(out))
			return fault;
	}
}
