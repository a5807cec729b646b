// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: fuzz-bpf SEED PROGRAMS
 *
 * Make up BPF programs that write random values all over their context and their map, and
 * return what they please.  Run each as a few jobs at once, while its map is rewritten from
 * here and its descriptors are closed.  The kernel's checkers find most faults; this looks for
 * a wrong refusal or status.  The instructions are assembled here, so the kernel needs no JIT
 * or BTF.  The seed fixes the programs, but not the numbers that they draw.  Run it in a guest.
 */

#include <err.h>
#include <errno.h>
#include <libfjq.h>
#include <linux/bpf.h>
#include <linux/fjq_bpf.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_JOBS	3
#define MAX_STORES	24
#define DATA_SIZE	(400 << 10)
#define CERTAIN		1024		/* chances are out of this */
#define ARRAY_SIZE(a)	(sizeof(a) / sizeof((a)[0]))
#define PICK(...)	({ int64_t __all[] = { __VA_ARGS__ }; __all[roll(ARRAY_SIZE(__all))]; })

/* The registers that outlast a helper's call. */
#define CTX		BPF_REG_6
#define CALL		BPF_REG_7
#define SLOT		BPF_REG_8

static const int endings[] = { 0, EACCES, ECANCELED, ENOBUFS, EPROTO };

struct program {
	bool is_tree;
	bool overreaches;		/* its context, so fjq must refuse it */
	int map;			/* or -1 */
	unsigned int value_size;
	unsigned int nr_slots;
	int fd;
};

static struct bpf_insn code[512];
static unsigned int length, seed, state;
static long outcomes[2][ARRAY_SIZE(endings)];
static int devices[2], file;
static char data[DATA_SIZE];

static unsigned int roll(unsigned int limit)
{
	return rand_r(&state) % limit;
}

/* Make the call, and clear @attr for the next. */
static int bpf(int command, union bpf_attr *attr, const char *what)
{
	int ret = syscall(SYS_bpf, command, attr, sizeof(*attr));

	if (ret < 0)
		err(EXIT_FAILURE, "seed %u: cannot %s", seed, what);
	memset(attr, 0, sizeof(*attr));
	return ret;
}

static void emit(int op, int dst, int src, int offset, int imm)
{
	code[length++] = (struct bpf_insn) {
		.code = op, .dst_reg = dst, .src_reg = src, .off = offset, .imm = imm,
	};
}

static void emit_random(void)
{
	emit(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_prandom_u32);
}

/* Store a random value somewhere from @start to before @end, which are multiples of 8. */
static void emit_store(int base, unsigned int start, unsigned int end)
{
	static const int sizes[] = { BPF_B, BPF_H, BPF_W, BPF_DW };
	unsigned int order = PICK(0, 1, 2, 3, 3, 3);
	unsigned int offset = (start + roll(end - start)) >> order << order;

	emit_random();
	emit(BPF_ALU64 | PICK(BPF_MUL, BPF_MUL, BPF_AND, BPF_MOV) | BPF_K, BPF_REG_0, 0, 0,
	     PICK(0, 1, -1, 7, INT32_MIN, INT32_MAX, -(int)roll(RAND_MAX)));
	emit(BPF_STX | BPF_MEM | sizes[order], base, BPF_REG_0, offset, 0);
}

/* Scribble on the call's own slot, or on some other. */
static void emit_slot_stores(const struct program *program)
{
	unsigned int jump;

	if (roll(4))
		emit(BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_0, CTX, offsetof(struct fjq_bpf_range, slot), 0);
	else
		emit(BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, roll(4));
	emit(BPF_STX | BPF_MEM | BPF_W, BPF_REG_10, BPF_REG_0, -4, 0);
	emit(BPF_LD | BPF_IMM | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD, 0, program->map);
	emit(0, 0, 0, 0, 0);
	emit(BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_2, BPF_REG_10, 0, 0);
	emit(BPF_ALU64 | BPF_ADD | BPF_K, BPF_REG_2, 0, 0, -4);
	emit(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_map_lookup_elem);
	jump = length;
	emit(BPF_JMP | BPF_JEQ | BPF_K, BPF_REG_0, 0, 0, 0);
	emit(BPF_ALU64 | BPF_MOV | BPF_X, SLOT, BPF_REG_0, 0, 0);
	for (unsigned int n = roll(MAX_STORES); n; n--)
		emit_store(SLOT, roll(2) * sizeof(struct fjq_bpf_slot), program->value_size);
	code[jump].off = length - jump - 1;
}

/* If this is a call of that kind, and the number in r0 is below @chance, return @value. */
static void emit_return(int call, int chance, int value)
{
	emit(BPF_JMP | BPF_JNE | BPF_K, CALL, 0, 3, call);
	emit(BPF_JMP | BPF_JGE | BPF_K, BPF_REG_0, 0, 2, chance);
	emit(BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, value);
	emit(BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

/* Mostly what is allowed.  A tree whose steps fork over half the time may never end. */
static void emit_returns(void)
{
	int forks = PICK(0, 400, 500, 520, 700, CERTAIN);

	emit_random();
	emit(BPF_ALU64 | BPF_AND | BPF_K, BPF_REG_0, 0, 0, CERTAIN - 1);
	if (!roll(3))
		emit_return(1 + roll(FJQ_BPF_GATHER), PICK(1, 50, CERTAIN),
			    PICK(-1, -512, 0, 1, 2, 3, 12, 64, 4096, INT32_MIN, roll(RAND_MAX)));
	emit_return(FJQ_BPF_IDENTITY, CERTAIN / 2, FJQ_BPF_LOOK_BACK);
	emit_return(FJQ_BPF_INDICES, PICK(0, 0, 10), FJQ_BPF_STOP);
	emit_return(FJQ_BPF_BYTES, PICK(0, 0, 100), FJQ_BPF_STOP);
	emit_return(FJQ_BPF_ROOT, CERTAIN, 8 * (1 + roll(FJQ_BPF_NODE_WORDS)));
	emit_return(FJQ_BPF_STEP, forks, FJQ_BPF_FORK);
	emit_return(FJQ_BPF_STEP, forks + PICK(0, 20, 200), FJQ_BPF_JOIN);
	emit(BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, 0);
	emit(BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

static void make_map(struct program *program)
{
	unsigned int words = PICK(1, 16, 17, FJQ_BPF_MAX_RESULT / 8, 1 + roll(FJQ_BPF_MAX_RESULT / 8));
	static union bpf_attr attr;

	program->value_size = sizeof(struct fjq_bpf_slot) + 8 * words;
	program->nr_slots = 1 + roll(4);
	attr.map_type = BPF_MAP_TYPE_ARRAY;
	attr.key_size = sizeof(__u32);
	attr.value_size = program->value_size;
	attr.max_entries = program->nr_slots;
	memcpy(attr.map_name, FJQ_BPF_SLOTS_NAME, sizeof(FJQ_BPF_SLOTS_NAME));
	program->map = bpf(BPF_MAP_CREATE, &attr, "make a map");
}

static void make_program(struct program *program)
{
	static union bpf_attr attr;
	unsigned int ctx_size;

	*program = (struct program) { .is_tree = roll(2), .map = -1 };
	program->overreaches = !roll(10);
	ctx_size = program->is_tree ? sizeof(struct fjq_bpf_tree) : sizeof(struct fjq_bpf_range);

	length = 0;
	emit(BPF_ALU64 | BPF_MOV | BPF_X, CTX, BPF_REG_1, 0, 0);
	emit(BPF_LDX | BPF_MEM | BPF_DW, CALL, CTX, 0, 0);
	if (!program->is_tree) {
		make_map(program);
		emit_slot_stores(program);
	}
	for (unsigned int n = 1 + roll(MAX_STORES); n; n--)
		emit_store(CTX, 0, ctx_size);
	if (program->overreaches)
		emit_store(CTX, ctx_size, ctx_size + PICK(8, 8, 4096));
	emit_returns();

	attr.prog_type = BPF_PROG_TYPE_SYSCALL;
	attr.prog_flags = BPF_F_SLEEPABLE;
	attr.insns = (uintptr_t)code;
	attr.insn_cnt = length;
	attr.license = (uintptr_t)"GPL";
	program->fd = bpf(BPF_PROG_LOAD, &attr, "load a program");
}

static void rewrite_slot(const struct program *program)
{
	__u32 key = roll(program->nr_slots);
	static union bpf_attr attr;

	attr.map_fd = program->map;
	attr.key = (uintptr_t)&key;
	attr.value = (uintptr_t)(data + roll(DATA_SIZE - program->value_size));
	bpf(BPF_MAP_UPDATE_ELEM, &attr, "rewrite a slot");
}

static void count(const struct program *program, const struct fjq_result *result, int status)
{
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		if (-status == endings[i] && (status == -EACCES) == program->overreaches) {
			outcomes[program->is_tree][i]++;
			return;
		}
	}
	errx(EXIT_FAILURE, "seed %u: a program that %s its context ended with %d: %s", seed,
	     program->overreaches ? "exceeds" : "stays within", status,
	     fjq_result_error(result, status));
}

/* Returns the job's id, or 0 if it was refused. */
static uint64_t submit(const struct program *program, int device)
{
	uint64_t start = PICK(0, 1, UINT32_MAX, -100000), size = roll(1 + (DATA_SIZE >> roll(16)));
	struct fjq_request request;
	int ret;

	fjq_request_init(&request, program->is_tree ? "bpf_tree" : "bpf_range");
	fjq_request_arg(&request, FJQ_BPF_PROGRAM, program->fd);
	if (!program->is_tree)
		fjq_request_arg(&request, FJQ_BPF_IN_ORDER, !roll(4));
	if (!program->is_tree && roll(2)) {
		fjq_request_arg(&request, FJQ_BPF_START, start);
		fjq_request_arg(&request, FJQ_BPF_END, roll(4) ? start + size % 100000 : UINT64_MAX);
	} else if (!program->is_tree && roll(2)) {
		fjq_request_file(&request, 0, file, DATA_SIZE - size, size);
	} else if (!program->is_tree) {
		fjq_request_memory(&request, 0, data + DATA_SIZE - size, size);
	}
	ret = fjq_submit(device, &request);
	if (ret)
		count(program, &request.result, ret);
	return ret ? 0 : request.result.id;
}

static void collect(const struct program *program, int device, uint64_t id)
{
	struct fjq_result result = { };
	int ret = fjq_wait(device, id, PICK(0, 1, 10, 20), &result);

	if (ret == -ETIMEDOUT)
		ret = fjq_cancel(device, id) ?: fjq_wait(device, id, -1, &result);
	if (ret)
		errx(EXIT_FAILURE, "seed %u: cannot wait for a job: %s", seed, strerror(-ret));
	count(program, &result, result.status);
}

static void try_program(void)
{
	unsigned int nr_jobs = 1 + roll(MAX_JOBS), first = roll(2);
	struct program program;
	uint64_t ids[MAX_JOBS];

	make_program(&program);
	for (unsigned int i = 0; i < nr_jobs; i++)
		ids[i] = submit(&program, devices[(first + i) % 2]);
	close(program.fd);
	if (program.map >= 0) {
		for (unsigned int n = roll(8); n; n--)
			rewrite_slot(&program);
		close(program.map);
	}
	for (unsigned int i = 0; i < nr_jobs; i++) {
		if (ids[i])
			collect(&program, devices[(first + i) % 2], ids[i]);
	}
}

int main(int argc, char **argv)
{
	struct fjq_loan *loan;
	long programs;

	if (argc != 3)
		errx(2, "usage: fuzz-bpf SEED PROGRAMS");
	seed = atoi(argv[1]);
	state = seed;
	programs = atol(argv[2]);
	for (int i = 0; i < DATA_SIZE; i++)
		data[i] = roll(256);
	file = memfd_create("data", 0);
	devices[0] = fjq_open();
	devices[1] = fjq_open();
	if (write(file, data, DATA_SIZE) != DATA_SIZE || fjq_lend(devices[1], 3, &loan))
		errx(EXIT_FAILURE, "cannot start");

	for (long n = 0; n < programs; n++)
		try_program();
	fjq_end_loan(loan);

	printf("seed %u, %ld BPF programs", seed, programs);
	for (int is_tree = 0; is_tree < 2; is_tree++) {
		printf("; %s:", is_tree ? "trees" : "ranges");
		for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
			printf(" %s %ld", i ? strerrorname_np(endings[i]) : "success",
			       outcomes[is_tree][i]);
	}
	putchar('\n');
	return !outcomes[0][0] || !outcomes[1][0];
}
