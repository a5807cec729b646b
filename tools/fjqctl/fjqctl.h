/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FJQCTL_H
#define FJQCTL_H

#include <libfjq.h>
#include <stdbool.h>
#include <stdio.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define PRINTF(fmt, first)	__attribute__((__format__(__printf__, fmt, first)))

#define EXIT_USAGE		2

/* main.c */

struct options {
	bool stats;
	bool json;
	bool compact;
	const char *hash_alg;
	const char *block_size;
	const char *salt;
	const char *binary;
	const char *interval;
	const char *count;
	const char *output;
};

extern struct options options;

uint64_t parse_count(const char *what, const char *text);
int open_device(void);

/* The commands.  Each takes its operands, which end with NULL, and returns the exit status. */

int verity_main(char **operands);
int crc32c_main(char **operands);
int sum_main(char **operands);
int scan_main(char **operands);
int sort_main(char **operands);
int ops_main(char **operands);
int run_main(char **operands);
int top_main(char **operands);
int trace_main(char **operands);

/* batch.c */

struct job {
	const char *name;		/* of its input, or NULL */
	struct fjq_request request;
	int files[FJQ_MAX_BUFFERS];	/* that it owns, or -1 */
	void *memory;			/* a mapping that it owns, or NULL */
	size_t length;			/* of @memory */
	bool failed;			/* the result's message says why */
};

/* Jobs that are submitted together and printed in order. */
struct batch {
	int device;
	struct fjq_op_info op;
	struct fjq_request request;	/* what each job starts from */
	char **names;			/* one job for each; none: a single job */
	bool (*prepare)(const struct batch *batch, struct job *job);
	void (*print)(const struct batch *batch, const struct job *job);
	const void *data;		/* for those two */
};

void batch_init(struct batch *batch, const char *op);
int batch_run(const struct batch *batch);
PRINTF(2, 3) bool job_fail(struct job *job, const char *fmt, ...);

/* input.c: each returns false after job_fail(). */

char **or_stdin(char **names);
bool input_file(struct job *job, unsigned int buffer, const char *name);
bool input_append(struct job *job, unsigned int buffer, const char *name, bool numbers);
bool input_map(struct job *job, unsigned int buffer);

/* numbers.c */

const char *read_numbers(FILE *in, FILE *out, unsigned long long *line);

/* timeline.c */

unsigned long timeline_write(FILE *trace, FILE *out);

/* output.c */

PRINTF(1, 2) void complain(const char *fmt, ...);
_Noreturn PRINTF(2, 3) void die(int status, const char *fmt, ...);
void print_json_string(FILE *out, const char *text);
void print_hex(const uint8_t *bytes, size_t len);
void print_values(const struct batch *batch, const struct job *job);
void print_stats(const struct job *job);

#endif /* FJQCTL_H */
