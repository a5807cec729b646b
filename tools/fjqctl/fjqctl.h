/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FJQCTL_H
#define FJQCTL_H

#include <libfjq.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define PRINTF(fmt, first)	__attribute__((__format__(__printf__, fmt, first)))

#define EXIT_USAGE		2

/* main.c */

struct options {
	bool stats;
	bool json;
	bool compact;
	bool for_builtin_sig;
	bool recursive;
	bool can_recurse;		/* the command takes -r */
	bool all;
	bool kernel_threads;
	bool progress;			/* standard error is a terminal */
	unsigned int nr_threads;	/* of its own; 0 leaves that to libfjq */
	const char *files0_from;
	const char *out_merkle_tree;
	const char *out_descriptor;
	const char *hash_alg;
	const char *block_size;
	const char *salt;
	const char *binary;
	const char *interval;
	const char *count;
	const char *output;
	char **after_dashes;		/* the operands that followed "--", in argv */
};

extern struct options options;

bool parse_number(const char *text, uint64_t *value);
uint64_t parse_range(const char *what, const char *text, uint64_t min, uint64_t max);
uint64_t parse_count(const char *what, const char *text);
bool may_be_setting(char **operands, char **operand);
void refuse_if_file(char **operands, const char *setting);

/* The commands.  Each takes its operands, which end with NULL, and returns the exit status. */

int verity_main(char **operands);
int crc32c_main(char **operands);
int sum_main(char **operands);
int scan_main(char **operands);
int sort_main(char **operands);
int ops_main(char **operands);
int bpf_main(char **operands);
int bpf_pin_main(char **operands);
int run_main(char **operands);
int top_main(char **operands);
int trace_main(char **operands);

/* device.c */

int open_device(void);
int open_bare_device(void);
int device_check(int ret, const char *what);
void device_advise(int err);

/* batch.c */

struct bytes {
	void *memory;			/* from malloc(), or NULL */
	size_t length;
};

struct job {
	const char *name;		/* of its input, or NULL */
	struct fjq_request request;
	int files[FJQ_MAX_BUFFERS];	/* that it owns, or -1 */
	void *memory;			/* a mapping that it owns, or NULL */
	size_t length;			/* of @memory */
	bool failed;			/* the result's message says why */
	char *path;			/* what @name begins as, which it owns */
	bool found;			/* by -r, as a regular file */
	bool ran;			/* the device has given its result */
	uint64_t input_bytes;		/* of its largest buffer, once that has been examined */
	uint64_t number;		/* in its batch, from 0 */
	struct flight *flight;		/* batch.c's record of that batch */
	struct fjq_worker_usage *usage;	/* for --stats, which it owns */
	struct bytes outputs[FJQ_MAX_OUTPUTS];
};

/* Jobs that are run side by side and printed in order. */
struct batch {
	int device;
	struct fjq_info info;
	struct fjq_op_info op;
	struct fjq_request request;	/* what each job starts from */
	char **names;			/* one job for each; none: a single job */
	bool (*prepare)(const struct batch *batch, struct job *job);
	void (*print)(const struct batch *batch, const struct job *job);
	const void *data;		/* for those two */
	bool whole_files;		/* @prepare does nothing but input_file() for buffer 0 */
	struct {
		const char *name;	/* of its file, or NULL if it is not wanted */
		bool single;		/* it holds one job's bytes, not each job's in turn */
	} outputs[FJQ_MAX_OUTPUTS];
};

void batch_init(struct batch *batch, const char *op);
int batch_run(const struct batch *batch);
bool batch_is_oldest(const struct job *job);

/* job.c */

bool batch_has_outputs(const struct batch *batch);
PRINTF(2, 3) bool job_fail(struct job *job, const char *fmt, ...);
#define HANDFUL		16	/* the most jobs that go the quick way together */
bool jobs_run_quickly(const struct batch *batch, struct job **jobs, size_t count);
void job_run_carefully(const struct batch *batch, struct job *job);
void job_free(struct job *job);

/* names.c */

struct names {
	char **operands;		/* that are left, or NULL */
	int list;			/* of --files0-from, until its end; or -1 */
	char text[2 * PATH_MAX];	/* that was read from it, */
	size_t start, end;		/* and the part of that which is yet to be used */
	char **stack;			/* of paths that -r has yet to visit */
	size_t depth, room;
};

void names_init(struct names *names, char **operands);
bool names_at_hand(const struct names *names);
bool names_next(struct names *names, struct job *job);

/* outfile.c */

bool same_storage(const struct stat *a, const struct stat *b);
void outfile_check(const char *name);
bool outfile_replaces(const struct stat *st);
void outfile_add(struct bytes *kept, struct bytes *more);
bool outfile_save(const char *name, const struct bytes *bytes);

/* progress.c */

bool progress_draw(int device, uint64_t id);
void progress_erase(void);

/* input.c */

char **or_stdin(char **names);
bool input_quickly(struct job *job);
bool input_is_generated(int fd);
/* These three return false after job_fail(). */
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
__attribute__((__returns_nonnull__)) void *must(void *allocated);
bool print_json_string(FILE *out, const char *text);
void print_name_mark(const char *name);
void print_name(const char *name);
void print_hex(const uint8_t *bytes, size_t len);
void print_values(const struct batch *batch, const struct job *job);
void print_stats(const struct job *job);
void print_job(const struct batch *batch, const struct job *job);

#endif /* FJQCTL_H */
