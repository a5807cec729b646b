// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: fuzz-ioctl SEED CALLS
 *
 * Threads make right requests of /dev/fjq, spoil some, and pull descriptors, files
 * and memory from under each other.  Other threads are lent to the descriptors, and all
 * get signals at random.  Children do the same, half of them as ordinary users who may pin
 * little, and are stopped and killed at random.
 *
 * The kernel's checkers find most faults; this looks only for an undocumented errno.  Run
 * it in a guest.
 */

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libfjq.h>
#include <linux/capability.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS		4
#define DEVICES		2
#define LENT		(2 * DEVICES)
#define BATCH		4	/* so many requests, or twice as many results, fit a page */
#define ARENA		(3 << 20)
#define ARRAY_SIZE(a)	(sizeof(a) / sizeof((a)[0]))
#define PICK(...)	({ uint64_t __all[] = { __VA_ARGS__ }; __all[roll(ARRAY_SIZE(__all))]; })

static const int documented[] = {
	0, E2BIG, EAGAIN, EBADF, EBUSY, ECANCELED, EDOM, EFAULT, EFBIG, EINTR, EINVAL, EISDIR,
	EMSGSIZE, ENODATA, ENOENT, ENOMEM, ENOTTY, EOPNOTSUPP, EPERM, ERANGE, ESHUTDOWN, ESPIPE,
	ETIMEDOUT, EDQUOT, ESTALE,
};

static const char * const ops[] = { "verity", "crc32c", "sum", "scan", "sort" };

static int devices[DEVICES], file, small_file, nr_fuzzing;
static pthread_t threads[THREADS + LENT];
static char *arena;
static unsigned int seed;
static long calls_each, outcomes[ARRAY_SIZE(documented)], work_outcomes[ARRAY_SIZE(documented)];
static __thread unsigned int state;
static __thread uint64_t last_id;
static __thread char *array_end;

union argument {
	struct fjq_request request;
	struct fjq_long_request long_request;
	struct fjq_wait wait;
	struct fjq_cancel cancel;
	struct fjq_progress progress;
	struct fjq_op_info op;
	struct fjq_output_info outputs;
	struct fjq_submit_many submit_many;
	struct fjq_wait_many wait_many;
	struct fjq_lend lend;
	uint32_t words[1 << _IOC_SIZEBITS >> 2];
};

static unsigned int roll(unsigned int limit)
{
	return rand_r(&state) % limit;
}

static void make_request(struct fjq_request *request)
{
	uint64_t length = roll(2000) ? roll(1 << roll(13)) & PICK(~0, ~7, ~7) : roll(ARENA / 2) & ~7;
	uint64_t start = roll(ARENA / 2) & PICK(~0, ~7, ~7, ~4095);
	unsigned int op = roll(ARRAY_SIZE(ops));

	fjq_request_init(request, ops[op]);
	if (op < 3 && roll(2))
		fjq_request_file(request, 0, file, start, length);
	else
		fjq_request_memory(request, 0, arena + start, length);
	if (!roll(20))
		request->buffers[0] = (struct fjq_buffer) {
			.type = FJQ_BUFFER_WHOLE_FILE, .fd = roll(200) ? small_file : file,
		};
	if (op != 1 && roll(2))
		fjq_request_arg(request, 0, roll(4));
	if (op == 0 && roll(2)) {
		fjq_request_arg(request, FJQ_VERITY_BLOCK_SIZE, 32 << roll(10));
		fjq_request_memory(request, FJQ_VERITY_SALT, arena + roll(ARENA / 2), roll(36));
	}
}

static void make_output(struct fjq_buffer *output)
{
	*output = (struct fjq_buffer) {
		.type = roll(20) ? FJQ_BUFFER_MEMORY : PICK(0, FJQ_BUFFER_FILE, FJQ_BUFFER_WHOLE_FILE),
		.start = (uintptr_t)arena + roll(ARENA / 2),
		.length = PICK(256, 8192, 8192, roll(1 << roll(17))),
	};
}

static void make_long_request(struct fjq_long_request *r)
{
	make_request(&r->request);
	for (int i = 0; i < FJQ_MAX_OUTPUTS; i++) {
		if (r->request.op[0] == 'v' ? roll(2) : !roll(50))
			make_output(&r->outputs[i]);
	}
}

static void make_usage(struct fjq_result *result)
{
	result->usage = (uintptr_t)arena + roll(ARENA / 2);
	result->nr_usage = roll(4);
}

static void spoil_word(void *at)
{
	uint32_t word;

	memcpy(&word, at, sizeof(word));
	word = PICK(0, 1, ~0U, INT32_MAX, word + 1, word - 1, word ^ 1U << roll(32), roll(1000));
	memcpy(at, &word, sizeof(word));
}

/*
 * This reaches as far as the result's id, in which FJQ_IOC_RUN looks for its token.  A buffer
 * that is written is left alone, lest it come to name this program's own data.
 */
static void spoil_request(struct fjq_request *request)
{
	size_t at = roll(offsetof(struct fjq_request, result.tag)) & ~3;

	if (request->op[0] == 's' && request->op[1] != 'u' &&
	    at >= offsetof(struct fjq_request, buffers) && at < offsetof(struct fjq_request, tag))
		at = offsetof(struct fjq_request, args_given);
	spoil_word((char *)request + at);
}

/* An array ends at a page that faults, so a count that is too large harms nothing. */
static void *make_array(unsigned int count, size_t size)
{
	return memset(array_end - count * size, 0, count * size);
}

static void make_submit_many(struct fjq_submit_many *many)
{
	struct fjq_long_request *requests;

	many->count = 1 + roll(BATCH);
	requests = make_array(many->count, sizeof(*requests));
	many->requests = (uintptr_t)requests;
	for (struct fjq_long_request *r = requests; r < requests + many->count; r++) {
		make_long_request(r);
		if (!roll(8))
			spoil_request(&r->request);
	}
}

static void make_wait_many(struct fjq_wait_many *many, uint64_t id)
{
	struct fjq_long_result *results;

	many->count = 1 + roll(2 * BATCH);
	many->least = 1 + roll(many->count);
	many->id = many->count == 1 ? id : FJQ_ANY_JOB;
	many->deadline_ns = PICK(0, FJQ_NO_DEADLINE);
	results = make_array(many->count, sizeof(*results));
	many->results = (uintptr_t)results;
	make_usage(&results[roll(many->count)].result);
}

static unsigned long make_call(union argument *arg)
{
	unsigned long cmd = PICK(FJQ_IOC_INFO, FJQ_IOC_OP_INFO, FJQ_IOC_OUTPUT_INFO, FJQ_IOC_RUN,
				 FJQ_IOC_RUN, FJQ_IOC_SUBMIT, FJQ_IOC_SUBMIT, FJQ_IOC_SUBMIT_MANY,
				 FJQ_IOC_WAIT, FJQ_IOC_WAIT, FJQ_IOC_WAIT_MANY, FJQ_IOC_WAIT_MANY,
				 FJQ_IOC_CANCEL, FJQ_IOC_PROGRESS, FJQ_IOC_RUN_LONG, FJQ_IOC_WHERE,
				 FJQ_IOC_RUN_MANY);
	uint64_t id = PICK(FJQ_ANY_JOB, last_id, last_id - roll(4));

	/* These are rare, since one may end a loan and the other lasts until a signal. */
	if (!roll(100))
		cmd = PICK(FJQ_IOC_LEND, FJQ_IOC_WORK);
	memset(arg, 0, sizeof(arg->op));
	switch (cmd) {
	case FJQ_IOC_RUN:
	case FJQ_IOC_SUBMIT:
		make_request(&arg->request);
		break;
	case FJQ_IOC_RUN_LONG:
		make_long_request(&arg->long_request);
		break;
	case FJQ_IOC_SUBMIT_MANY:
	case FJQ_IOC_RUN_MANY:
		/* The two structs begin alike. */
		make_submit_many(&arg->submit_many);
		break;
	case FJQ_IOC_WAIT:
		arg->wait = (struct fjq_wait) { .id = id, .deadline_ns = PICK(0, FJQ_NO_DEADLINE) };
		make_usage(&arg->wait.result);
		break;
	case FJQ_IOC_WAIT_MANY:
		make_wait_many(&arg->wait_many, id);
		break;
	case FJQ_IOC_OP_INFO:
		arg->op.index = roll(7);
		break;
	case FJQ_IOC_OUTPUT_INFO:
		snprintf(arg->outputs.op, FJQ_NAME_LEN, "%s", ops[roll(ARRAY_SIZE(ops))]);
		break;
	case FJQ_IOC_LEND:
		arg->lend.nr_threads = PICK(0, 1, 2, 3, 8, FJQ_MAX_LENT + 1);
		break;
	case FJQ_IOC_CANCEL:
	case FJQ_IOC_PROGRESS:
		arg->cancel.id = id;
	}
	return cmd;
}

/* The address of an array, in the first two words, is written to and so is left alone. */
static unsigned long spoil(unsigned long cmd, union argument *arg)
{
	if (!roll(8))
		return cmd ^ 1UL << (8 + roll(24));
	if (cmd == FJQ_IOC_RUN || cmd == FJQ_IOC_RUN_LONG || cmd == FJQ_IOC_SUBMIT)
		spoil_request(&arg->request);
	else if (cmd == FJQ_IOC_SUBMIT_MANY || cmd == FJQ_IOC_RUN_MANY || cmd == FJQ_IOC_WAIT_MANY)
		spoil_word(&arg->words[2 + roll(_IOC_SIZE(cmd) / 4 - 2)]);
	else
		spoil_word(&arg->words[roll(cmd == FJQ_IOC_WAIT ? 6 : 4)]);
	return cmd;
}

static void reopen(int device, bool lent)
{
	int fresh = fjq_open();

	if (lent)
		ioctl(fresh, FJQ_IOC_LEND, &(struct fjq_lend){ .nr_threads = 1 + roll(4) });
	dup2(fresh, device);
	close(fresh);
}

static void upheaval(void)
{
	char *page = arena + (roll(ARENA) & ~4095);

	switch (roll(5)) {
	case 0:
		reopen(devices[roll(DEVICES)], roll(2));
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

static void check(int err, long *counts)
{
	for (size_t i = 0; i < ARRAY_SIZE(documented); i++) {
		if (err == documented[i]) {
			__atomic_add_fetch(&counts[i], 1, __ATOMIC_RELAXED);
			return;
		}
	}
	errx(EXIT_FAILURE, "seed %u: the errno %d is not documented", seed, err);
}

/* Look at what a call has returned in @arg; @ret is not negative. */
static void take_results(unsigned long cmd, const union argument *arg, int ret)
{
	if (cmd == FJQ_IOC_SUBMIT)
		last_id = arg->request.result.id;
	if (cmd == FJQ_IOC_WAIT)
		check(-arg->wait.result.status, outcomes);
	for (int i = 0; cmd == FJQ_IOC_WAIT_MANY && i < ret; i++) {
		const struct fjq_long_result *results = (void *)(uintptr_t)arg->wait_many.results;

		check(-results[i].result.status, outcomes);
	}
	for (int i = 0; cmd == FJQ_IOC_SUBMIT_MANY && i < ret; i++) {
		const struct fjq_long_request *batch = (void *)(uintptr_t)arg->submit_many.requests;

		if (batch[i].request.result.id)
			last_id = batch[i].request.result.id;
		else
			check(-batch[i].request.result.status, outcomes);
	}
}

static void *fuzz(void *first_state)
{
	char *pages = mmap(NULL, 2 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	union argument arg = { };

	state = (uintptr_t)first_state;
	array_end = pages + 4096;
	mprotect(array_end, 4096, PROT_NONE);
	for (long call = 0; call < calls_each; call++) {
		unsigned long right = make_call(&arg), cmd = roll(4) ? right : spoil(right, &arg);
		bool with_arg = right == FJQ_IOC_WORK ? !roll(10) : roll(100);
		int device = devices[roll(DEVICES)];
		int ret = ioctl(device, cmd, with_arg ? &arg : NULL), err = ret < 0 ? errno : 0;

		check(err, outcomes);
		if (!err)
			take_results(cmd, &arg, ret);
		if (err == EINTR &&
		    (cmd == FJQ_IOC_RUN || cmd == FJQ_IOC_RUN_LONG || cmd == FJQ_IOC_RUN_MANY))
			errx(EXIT_FAILURE, "seed %u: FJQ_IOC_RUN was interrupted", seed);
		/* The loan has ended or is another process's, so little more could be done. */
		if ((err == ESHUTDOWN || err == EPERM) && !roll(8))
			reopen(device, roll(2));
		if (!roll(1000))
			upheaval();
	}
	__atomic_sub_fetch(&nr_fuzzing, 1, __ATOMIC_RELAXED);
	/* Stay, so that the thread can still be sent signals. */
	for (;;)
		pause();
	return NULL;
}

/* Work for whatever file that descriptor is at the time. */
static void *serve(void *device)
{
	for (;;) {
		int err = ioctl(*(int *)device, FJQ_IOC_WORK, 0) ? errno : 0;

		check(err, work_outcomes);
		if (err)
			usleep(2000);
	}
	return NULL;
}

static void start_threads(void)
{
	nr_fuzzing = THREADS;
	for (int i = 0; i < THREADS + LENT; i++) {
		void *arg = i < THREADS ? (void *)(uintptr_t)roll(INT32_MAX) : &devices[i % DEVICES];

		if (pthread_create(&threads[i], NULL, i < THREADS ? fuzz : serve, arg))
			errx(EXIT_FAILURE, "cannot start a thread");
	}
}

/* The signals also free a thread that sleeps on a file whose descriptor has been replaced. */
static void send_signals(int count)
{
	while (count--) {
		pthread_kill(threads[roll(ARRAY_SIZE(threads))], PICK(SIGUSR1, SIGUSR2));
		usleep(roll(2000));
	}
}

static void become_user(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { };
	rlim_t memlock = roll(8) * 4096;

	if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ memlock, memlock }) ||
	    syscall(SYS_capset, &header, none))
		err(EXIT_FAILURE, "cannot become an ordinary user");
}

/* The child begins with this process's descriptors, and soon opens some of its own. */
static void kill_a_child(void)
{
	pid_t pid = fork();
	int status;

	if (pid < 0)
		err(EXIT_FAILURE, "cannot fork");
	if (!pid) {
		if (roll(2))
			become_user();
		if (roll(2))
			reopen(devices[roll(DEVICES)], true);
		start_threads();
		for (;;)
			send_signals(1);
	}
	for (int stops = roll(3); stops; stops--) {
		send_signals(roll(30));
		kill(pid, PICK(SIGSTOP, SIGCONT));
	}
	send_signals(roll(60));
	kill(pid, SIGKILL);
	if (waitpid(pid, &status, 0) != pid || status != SIGKILL)
		errx(EXIT_FAILURE, "seed %u: a child failed", seed);
}

static void ignore(int sig)
{
}

static int random_file(size_t length)
{
	int fd = open("/tmp", O_TMPFILE | O_RDWR, 0600);

	if (write(fd, arena, length) != (ssize_t)length)
		err(EXIT_FAILURE, "cannot make a file");
	return fd;
}

int main(int argc, char **argv)
{
	struct fjq_lend loan = { .nr_threads = 2 };
	long kills = 0;

	if (argc != 3)
		errx(2, "usage: fuzz-ioctl SEED CALLS");
	seed = atoi(argv[1]);
	state = seed;
	calls_each = (atol(argv[2]) + THREADS - 1) / THREADS;
	arena = mmap(NULL, ARENA, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	for (int i = 0; i < ARENA; i++)
		arena[i] = roll(256);
	file = random_file(ARENA);
	small_file = random_file(5000);
	for (int i = 0; i < DEVICES; i++)
		devices[i] = fjq_open();
	if (ioctl(devices[DEVICES - 1], FJQ_IOC_LEND, &loan))
		err(EXIT_FAILURE, "cannot start");
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = ignore }, NULL);
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = ignore, .sa_flags = SA_RESTART }, NULL);

	start_threads();
	do {
		kill_a_child();
		kills++;
		send_signals(roll(400));
	} while (__atomic_load_n(&nr_fuzzing, __ATOMIC_RELAXED));

	printf("seed %u, %ld calls, %ld kills, %ld returns of lent threads;", seed,
	       calls_each * THREADS, kills, work_outcomes[0]);
	printf(" outcomes of calls and jobs:");
	for (size_t i = 0; i < ARRAY_SIZE(documented); i++)
		printf(" %s %ld", i ? strerrorname_np(documented[i]) : "success", outcomes[i]);
	putchar('\n');
	return outcomes[0] < calls_each || !work_outcomes[0];
}
