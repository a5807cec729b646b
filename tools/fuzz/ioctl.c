// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: fuzz-ioctl SEED CALLS
 *
 * Threads make right requests of /dev/fjq, spoil some, and pull descriptors, files
 * and memory from under each other.  The kernel's checkers find most faults; this
 * looks only for an undocumented errno.  Run it in a guest.
 */

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libfjq.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define THREADS		4
#define DEVICES		2
#define ARENA		(3 << 20)
#define ARRAY_SIZE(a)	(sizeof(a) / sizeof((a)[0]))
#define PICK(...)	({ uint64_t __all[] = { __VA_ARGS__ }; __all[roll(ARRAY_SIZE(__all))]; })

static const int documented[] = {
	0, E2BIG, EAGAIN, EBADF, ECANCELED, EDOM, EFAULT, EFBIG, EINVAL, EISDIR, EMSGSIZE, ENODATA,
	ENOENT, ENOMEM, ENOTTY, EOPNOTSUPP, ERANGE, ESPIPE, ETIMEDOUT,
};

static int devices[DEVICES], file;
static char *arena;
static unsigned int seed;
static long calls_each, outcomes[ARRAY_SIZE(documented)];
static __thread unsigned int state;
static __thread uint64_t last_id;

union argument {
	struct fjq_request request;
	struct fjq_wait wait;
	struct fjq_cancel cancel;
	struct fjq_progress progress;
	struct fjq_op_info op;
	uint32_t words[1 << _IOC_SIZEBITS >> 2];
};

static unsigned int roll(unsigned int limit)
{
	return rand_r(&state) % limit;
}

static void make_request(struct fjq_request *request)
{
	static const char * const ops[] = { "verity", "crc32c", "sum", "scan", "sort" };
	uint64_t length = roll(2000) ? roll(1 << roll(13)) & PICK(~0, ~7, ~7) : roll(ARENA / 2) & ~7;
	uint64_t start = roll(ARENA / 2) & PICK(~0, ~7, ~7, ~4095);
	unsigned int op = roll(ARRAY_SIZE(ops));

	fjq_request_init(request, ops[op]);
	if (op < 3 && roll(2))
		fjq_request_file(request, 0, file, start, length);
	else
		fjq_request_memory(request, 0, arena + start, length);
	if (op != 1 && roll(2))
		fjq_request_arg(request, 0, roll(4));
	if (op == 0 && roll(2)) {
		fjq_request_arg(request, FJQ_VERITY_BLOCK_SIZE, 32 << roll(10));
		fjq_request_memory(request, FJQ_VERITY_SALT, arena + roll(ARENA / 2), roll(36));
	}
}

static unsigned long make_call(union argument *arg)
{
	unsigned long cmd = PICK(FJQ_IOC_INFO, FJQ_IOC_OP_INFO, FJQ_IOC_RUN, FJQ_IOC_SUBMIT,
				 FJQ_IOC_SUBMIT, FJQ_IOC_WAIT, FJQ_IOC_WAIT, FJQ_IOC_WAIT,
				 FJQ_IOC_CANCEL, FJQ_IOC_PROGRESS);
	uint64_t id = PICK(FJQ_ANY_JOB, last_id, last_id - roll(4));

	memset(arg, 0, sizeof(arg->op));
	if (cmd == FJQ_IOC_RUN || cmd == FJQ_IOC_SUBMIT) {
		make_request(&arg->request);
	} else if (cmd == FJQ_IOC_WAIT) {
		arg->wait = (struct fjq_wait) { .id = id, .deadline_ns = PICK(0, FJQ_NO_DEADLINE) };
		arg->wait.result.usage = (uintptr_t)arena + roll(ARENA / 2);
		arg->wait.result.nr_usage = roll(4);
	} else if (cmd == FJQ_IOC_OP_INFO) {
		arg->op.index = roll(7);
	} else if (cmd != FJQ_IOC_INFO) {
		arg->cancel.id = id;
	}
	return cmd;
}

/* A buffer that is written is left alone, lest it come to name this program's own data. */
static unsigned long spoil(unsigned long cmd, union argument *arg)
{
	bool is_request = cmd == FJQ_IOC_RUN || cmd == FJQ_IOC_SUBMIT;
	uint32_t *word = &arg->words[roll(is_request ? 44 : cmd == FJQ_IOC_WAIT ? 6 : 4)];

	if (!roll(8))
		return cmd ^ 1UL << (8 + roll(24));
	if (is_request && arg->request.op[0] == 's' && arg->request.op[1] != 'u' &&
	    word >= (uint32_t *)arg->request.buffers)
		word = &arg->request.args_given;
	*word = PICK(0, 1, ~0U, INT32_MAX, *word + 1, *word - 1, *word ^ 1U << roll(32), roll(1000));
	return cmd;
}

static void upheaval(void)
{
	char *page = arena + (roll(ARENA) & ~4095);
	int fresh;

	switch (roll(5)) {
	case 0:
		fresh = fjq_open();
		dup2(fresh, devices[roll(DEVICES)]);
		close(fresh);
		break;
	case 1:
		(void)!ftruncate(file, PICK(ARENA, ARENA, roll(ARENA)));
		break;
	case 2:
		mprotect(page, 4096, PICK(PROT_NONE, PROT_READ));
		break;
	default:
		mmap(page, arena + ARENA - page, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
		(void)!pread(file, page, arena + ARENA - page, 0);
	}
}

static void count(int err)
{
	for (size_t i = 0; i < ARRAY_SIZE(documented); i++) {
		if (err == documented[i]) {
			__atomic_add_fetch(&outcomes[i], 1, __ATOMIC_RELAXED);
			return;
		}
	}
	errx(EXIT_FAILURE, "seed %u: the errno %d is not documented", seed, err);
}

static void *fuzz(void *number)
{
	union argument arg = { };

	state = seed * THREADS + (long)number;
	for (long call = 0; call < calls_each; call++) {
		unsigned long right = make_call(&arg), cmd = roll(4) ? right : spoil(right, &arg);
		int err = ioctl(devices[roll(DEVICES)], cmd, roll(100) ? &arg : NULL) ? errno : 0;

		count(err);
		if (!err && cmd == FJQ_IOC_SUBMIT)
			last_id = arg.request.result.id;
		if (!err && cmd == FJQ_IOC_WAIT)
			count(-arg.wait.result.status);
		if (!roll(1000))
			upheaval();
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];

	if (argc != 3)
		errx(2, "usage: fuzz-ioctl SEED CALLS");
	seed = atoi(argv[1]);
	state = seed;
	calls_each = (atol(argv[2]) + THREADS - 1) / THREADS;
	arena = mmap(NULL, ARENA, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (int i = 0; i < ARENA; i++)
		arena[i] = roll(256);
	file = open("/tmp", O_TMPFILE | O_RDWR, 0600);
	for (int i = 0; i < DEVICES; i++)
		devices[i] = fjq_open();
	if (write(file, arena, ARENA) != ARENA || devices[DEVICES - 1] < 0)
		err(EXIT_FAILURE, "cannot start");

	for (long i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, fuzz, (void *)i);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);

	printf("seed %u, %ld calls; outcomes of calls and jobs:", seed, calls_each * THREADS);
	for (size_t i = 0; i < ARRAY_SIZE(documented); i++)
		printf(" %s %ld", i ? strerrorname_np(documented[i]) : "success", outcomes[i]);
	putchar('\n');
	return outcomes[0] < calls_each;
}
