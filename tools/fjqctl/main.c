// SPDX-License-Identifier: GPL-2.0
/* fjqctl's command line. */

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fjqctl.h"

struct options options;

static const char help[] =
"Usage: fjqctl COMMAND [OPTION]... [OPERAND]...\n"
"Run computations in parallel in the kernel, through /dev/fjq.\n"
"\n"
"  verity [FILE]...   the fs-verity digest, as \"fsverity digest\" prints it\n"
"      --hash-alg=sha256|sha512  --block-size=BYTES  --salt=HEX  --compact\n"
"      --out-merkle-tree=FILE  --out-descriptor=FILE  --for-builtin-sig\n"
"  crc32c [FILE]...   the CRC-32C\n"
"      Both take -r, --recursive for directories, and --files0-from=LIST.\n"
"  sum [FILE]...      the count, exact sum, least and greatest of each file's integers\n"
"  scan [FILE]...     the running totals of all the integers\n"
"  sort [FILE]...     all the integers, the least first\n"
"      One signed 64-bit decimal a line, or with --binary=s32|u32|s64|u64 a raw array.\n"
"  ops                list the operations that the kernel offers\n"
"      --all also lists the files that they can write\n"
"  run OP [NAME=VALUE]... [FILE]...\n"
"                     run any of them\n"
"  bpf PROGRAM [NAME=VALUE]... [FILE]...\n"
"                     run your own computation: a BPF object file, or a pinned program\n"
"  bpf-pin OBJECT PATH [NAME=VALUE]...\n"
"                     load one and pin it, for users who may not load programs\n"
"  top                watch the kernel's workers and queues\n"
"      --interval=MILLISECONDS  --count=SCREENS\n"
"  trace -- COMMAND   record a timeline for Perfetto\n"
"      -o, --output=FILE (default: fjq-trace.json)\n"
"\n"
"Jobs run on this process's own threads, so its limits apply.\n"
"  --own-threads=N    use N of them, rather than one for each CPU\n"
"  --kernel-threads   use the kernel's per-CPU threads instead; needs CAP_SYS_ADMIN\n"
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
"  fjqctl trace -o run.json -- fjqctl verity --kernel-threads disk.img\n";

static const struct option long_options[] = {
	{ "stats", no_argument, NULL, 's' },
	{ "json", no_argument, NULL, 'j' },
	{ "compact", no_argument, NULL, 'c' },
	{ "hash-alg", required_argument, NULL, 'a' },
	{ "block-size", required_argument, NULL, 'b' },
	{ "salt", required_argument, NULL, 'S' },
	{ "out-merkle-tree", required_argument, NULL, 'M' },
	{ "out-descriptor", required_argument, NULL, 'D' },
	{ "for-builtin-sig", no_argument, NULL, 'G' },
	{ "recursive", no_argument, NULL, 'r' },
	{ "files0-from", required_argument, NULL, '0' },
	{ "own-threads", optional_argument, NULL, 'T' },
	{ "kernel-threads", no_argument, NULL, 'K' },
	{ "all", no_argument, NULL, 'A' },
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
	{ "verity", verity_main, "KTsjcabSMDGr0" },
	{ "crc32c", crc32c_main, "KTsjr0" },
	{ "sum", sum_main, "KTsjB" },
	{ "scan", scan_main, "KTsjB" },
	{ "sort", sort_main, "KTsjB" },
	{ "ops", ops_main, "jA" },
	{ "run", run_main, "KTsj" },
	{ "top", top_main, "jin" },
	{ "trace", trace_main, "o" },
	{ "bpf", bpf_main, "KTsj" },
	{ "bpf-pin", bpf_pin_main, "" },
};

bool parse_number(const char *text, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, 10);
	return isdigit((unsigned char)*text) && !*end && !errno;
}

uint64_t parse_range(const char *what, const char *text, uint64_t min, uint64_t max)
{
	uint64_t value;

	if (!parse_number(text, &value) || value < min || value > max)
		die(EXIT_USAGE, "%s must be a number from %" PRIu64 " to %" PRIu64 ", not '%s'", what,
		    min, max, text);
	return value;
}

uint64_t parse_count(const char *what, const char *text)
{
	return parse_range(what, text, 0, UINT64_MAX);
}

/* @operands begin with an operation or a program.  What follows a "--" after that is a file. */
static bool files_are_marked(char **operands)
{
	return options.after_dashes > operands && *options.after_dashes;
}

bool may_be_setting(char **operands, char **operand)
{
	return !files_are_marked(operands) || operand < options.after_dashes;
}

/* A pattern such as * can match a file whose name reads as NAME=VALUE. */
void refuse_if_file(char **operands, const char *setting)
{
	struct stat st;

	if (!files_are_marked(operands) && !lstat(setting, &st))
		die(EXIT_USAGE, "'%s' is both a setting and a file; put -- before the files",
		    setting);
}

/* getopt_long() moves options forward, so the operands after "--" keep their places in @argv. */
static char **find_dashes(char **argv)
{
	while (*argv && strcmp(*argv++, "--"))
		;
	return argv;
}

static void setup_streams(void)
{
	static char buffer[65536];

	/*
	 * If one is closed, the next file to be opened would take its place.  Fill it with one
	 * that is open the wrong way round, so that using it still fails.
	 */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", O_CLOEXEC | (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY)) < 0)
			die(EXIT_FAILURE, "/dev/null: %m");
	}
	if (!isatty(STDOUT_FILENO))
		setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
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
	case 'M':
		options.out_merkle_tree = optarg;
		break;
	case 'D':
		options.out_descriptor = optarg;
		break;
	case 'G':
		options.for_builtin_sig = true;
		break;
	case 'r':
		options.recursive = true;
		break;
	case '0':
		options.files0_from = optarg;
		break;
	case 'T':
		if (optarg)
			options.nr_threads = parse_range("--own-threads", optarg, 1, FJQ_MAX_LENT);
		break;
	case 'K':
		options.kernel_threads = true;
		break;
	case 'A':
		options.all = true;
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

	setup_streams();
	options.progress = isatty(STDERR_FILENO);
	options.after_dashes = find_dashes(argv);
	while ((letter = getopt_long(argc, argv, "o:rhV", long_options, NULL)) != -1) {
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
		if (options.files0_from && argv[optind + 1])
			die(EXIT_USAGE, "name the files as operands or with --files0-from, not both");
		if (given['K'] && given['T'])
			die(EXIT_USAGE, "give --own-threads or --kernel-threads, not both");
		options.can_recurse = strchr(c->accepts, 'r');
		return finish(c->main(argv + optind + 1));
	}
	die(EXIT_USAGE, "no command '%s'; see fjqctl --help", argv[optind]);
}
