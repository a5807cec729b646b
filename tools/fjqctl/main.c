// SPDX-License-Identifier: GPL-2.0
/* fjqctl's command line. */

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "fjqctl.h"

struct options options;

static const char help[] =
"Usage: fjqctl COMMAND [OPTION]... [OPERAND]...\n"
"Run computations in parallel in the kernel, through /dev/fjq.\n"
"\n"
"  verity [FILE]...   the fs-verity digest, as \"fsverity digest\" prints it\n"
"      --hash-alg=sha256|sha512  --block-size=BYTES  --salt=HEX  --compact\n"
"  crc32c [FILE]...   the CRC-32C\n"
"  sum [FILE]...      the count, exact sum, least and greatest of each file's integers\n"
"  scan [FILE]...     the running totals of all the integers\n"
"  sort [FILE]...     all the integers, the least first\n"
"      One signed 64-bit decimal a line, or with --binary=s32|u32|s64|u64 a raw array.\n"
"  ops                list the operations that the kernel offers\n"
"  run OP [NAME=VALUE]... [FILE]...\n"
"                     run any of them\n"
"  top                watch the workers\n"
"      --interval=MILLISECONDS  --count=SCREENS\n"
"  trace -- COMMAND   record a timeline for Perfetto\n"
"      -o, --output=FILE (default: fjq-trace.json)\n"
"\n"
"  --stats            add the time, CPU time, and each worker's tasks and steals\n"
"  --json             print one JSON object a line\n"
"  -h, --help         -V, --version\n"
"\n"
"With no FILE, or when FILE is -, read standard input.\n"
"The exit status is 0, or 1 if anything failed, or 2 for a wrong command line.\n"
"\n"
"Examples:\n"
"  fjqctl verity --stats disk.img\n"
"  tar c src | fjqctl crc32c\n"
"  seq 100 | fjqctl sum\n"
"  fjqctl run fib n=35\n"
"  fjqctl trace -o run.json -- fjqctl verity disk.img\n";

static const struct option long_options[] = {
	{ "stats", no_argument, NULL, 's' },
	{ "json", no_argument, NULL, 'j' },
	{ "compact", no_argument, NULL, 'c' },
	{ "hash-alg", required_argument, NULL, 'a' },
	{ "block-size", required_argument, NULL, 'b' },
	{ "salt", required_argument, NULL, 'S' },
	{ "binary", required_argument, NULL, 'B' },
	{ "interval", required_argument, NULL, 'i' },
	{ "count", required_argument, NULL, 'n' },
	{ "output", required_argument, NULL, 'o' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{ }
};

static const struct command {
	const char *name;
	int (*main)(char **operands);
	const char *accepts;	/* of the letters above */
} commands[] = {
	{ "verity", verity_main, "sjcabS" },
	{ "crc32c", crc32c_main, "sj" },
	{ "sum", sum_main, "sjB" },
	{ "scan", scan_main, "sjB" },
	{ "sort", sort_main, "sjB" },
	{ "ops", ops_main, "j" },
	{ "run", run_main, "sj" },
	{ "top", top_main, "jin" },
	{ "trace", trace_main, "o" },
};

uint64_t parse_count(const char *what, const char *text)
{
	uint64_t value;
	char *end;

	errno = 0;
	value = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno)
		die(EXIT_USAGE, "%s must be a number from 0 to 2^64 - 1, not '%s'", what, text);
	return value;
}

int open_device(void)
{
	int device = fjq_open();

	if (device < 0)
		die(EXIT_FAILURE, "%s", fjq_open_error(device));
	return device;
}

static int finish(int status)
{
	if (fflush(stdout) || ferror(stdout))
		die(EXIT_FAILURE, "cannot write the output: %m");
	return status;
}

static void take_option(int letter)
{
	switch (letter) {
	case 's':
		options.stats = true;
		break;
	case 'j':
		options.json = true;
		break;
	case 'c':
		options.compact = true;
		break;
	case 'a':
		options.hash_alg = optarg;
		break;
	case 'b':
		options.block_size = optarg;
		break;
	case 'S':
		options.salt = optarg;
		break;
	case 'B':
		options.binary = optarg;
		break;
	case 'i':
		options.interval = optarg;
		break;
	case 'n':
		options.count = optarg;
		break;
	case 'o':
		options.output = optarg;
		break;
	case 'h':
		fputs(help, stdout);
		exit(finish(EXIT_SUCCESS));
	case 'V':
		puts("fjqctl " FJQ_VERSION);
		exit(finish(EXIT_SUCCESS));
	default:
		die(EXIT_USAGE, "see fjqctl --help");
	}
}

int main(int argc, char **argv)
{
	bool given[128] = { };
	int letter;

	/* JSON is UTF-8, whatever the user's locale is. */
	setlocale(LC_CTYPE, "C.UTF-8");
	while ((letter = getopt_long(argc, argv, "o:hV", long_options, NULL)) != -1) {
		take_option(letter);
		given[letter] = true;
	}
	if (optind == argc) {
		fputs(help, stderr);
		return EXIT_USAGE;
	}

	for (const struct command *c = commands; c < commands + ARRAY_SIZE(commands); c++) {
		if (strcmp(c->name, argv[optind]))
			continue;
		for (const struct option *o = long_options; o->name; o++) {
			if (given[o->val] && !strchr(c->accepts, o->val))
				die(EXIT_USAGE, "%s does not take --%s", c->name, o->name);
		}
		return finish(c->main(argv + optind + 1));
	}
	die(EXIT_USAGE, "no command '%s'; see fjqctl --help", argv[optind]);
}
