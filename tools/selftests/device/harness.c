// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: selftests GROUP|TEST [signals]
 *
 * Prints TAP.  With "signals", a handler without SA_RESTART interrupts every test all
 * the time.
 */

#include <endian.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

#include "harness.h"

#define TEST_OPS	"/sys/module/fjq_test_ops/"
#define GATE		TEST_OPS "parameters/gate"

static struct test {
	const char *group, *name;
	void (*run)(void);
} tests[256];
static int nr_tests;

int dev;

void test_add(const char *group, const char *name, void (*run)(void))
{
	CHECK(nr_tests < (int)ARRAY_SIZE(tests));
	tests[nr_tests++] = (struct test) { group, name, run };
}

void check_equal(long long got, long long want, const char *what, const char *file, int line)
{
	if (got == want)
		return;
	printf("# %s:%d: %s is %lld, not %lld (errno %d)\n", file, line, what, got, want, errno);
	_exit(EXIT_FAILURE);
}

void nap_us(long us)
{
	struct timespec until;

	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_sec += (until.tv_nsec + us * 1000) / 1000000000;
	until.tv_nsec = (until.tv_nsec + us * 1000) % 1000000000;
	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL))
		;
}

void set_number(const char *path, long long value)
{
	int fd = open(path, O_WRONLY);

	CHECK(dprintf(fd, "%lld\n", value) > 0);
	close(fd);
}

/* The number that follows @key in a file. */
long long get_number(const char *path, const char *key)
{
	int fd = open(path, O_RDONLY);
	char text[16384] = "";
	ssize_t got, len = 0;

	while ((got = read(fd, text + len, sizeof(text) - 1 - len)) > 0)
		len += got;
	close(fd);
	CHECK(len && strstr(text, key));
	return atoll(strstr(text, key) + strlen(key));
}

void open_gate(void)
{
	set_number(GATE, 1);
}

/* Of the operations of fjq_test_ops.ko, those that have not ended. */
long long jobs_held(void)
{
	return get_number(TEST_OPS "refcnt", "");
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* Be an ordinary user to fjq, in this thread and those that it starts, but keep root's files. */
void drop_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { };

	EQUAL(syscall(SYS_capset, &header, none), 0);
}

/* Spare this thread, and those that it starts, the interruptions of "signals". */
void block_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGALRM);
	EQUAL(pthread_sigmask(SIG_BLOCK, &set, NULL), 0);
}

int reap(pid_t pid)
{
	int status;

	EQUAL(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)), pid);
	return status;
}

void await_stop(pid_t pid)
{
	int status;

	EQUAL(TEMP_FAILURE_RETRY(waitpid(pid, &status, WUNTRACED)), pid);
	CHECK(WIFSTOPPED(status));
}

/* With a small stack, so that a 32-bit test can have many. */
pthread_t start_thread(void *(*run)(void *), void *arg)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	EQUAL(pthread_attr_setstacksize(&attr, MIB / 4), 0);
	EQUAL(pthread_create(&thread, &attr, run, arg), 0);
	pthread_attr_destroy(&attr);
	return thread;
}

void *map(size_t length)
{
	void *memory = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(memory != MAP_FAILED);
	return memory;
}

void *map_shared(size_t length)
{
	void *memory = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	CHECK(memory != MAP_FAILED);
	return memory;
}

void *unmapped_after(size_t length)
{
	void *memory = map(length + PAGE);

	munmap(memory + length, PAGE);
	return memory;
}

void *random_bytes(size_t length)
{
	static uint64_t x = 1;
	uint64_t *words = map(length + sizeof(x));

	for (size_t i = 0; i <= length / sizeof(x); i++) {
		x = x * 6364136223846793005 + 1;
		words[i] = x ^ x >> 32;
	}
	return words;
}

int sparse_file(uint64_t length)
{
	int fd = open("/tmp", O_TMPFILE | O_RDWR, 0600);

	EQUAL(ftruncate(fd, length), 0);
	return fd;
}

int file_of(const void *bytes, size_t length)
{
	int fd = sparse_file(0);

	EQUAL(write(fd, bytes, length), length);
	return fd;
}

struct fjq_request request_for(const char *op)
{
	struct fjq_request request;

	fjq_request_init(&request, op);
	return request;
}

struct fjq_request on_memory(const char *op, const void *memory, size_t length)
{
	struct fjq_request request = request_for(op);

	fjq_request_memory(&request, 0, memory, length);
	return request;
}

struct fjq_request on_file(const char *op, int file, uint64_t offset, uint64_t length)
{
	struct fjq_request request = request_for(op);

	fjq_request_file(&request, 0, file, offset, length);
	return request;
}

uint64_t submit(struct fjq_request request)
{
	EQUAL(fjq_submit(dev, &request), 0);
	return request.result.id;
}

int wait_for(uint64_t id, int timeout_ms, struct fjq_result *result)
{
	int err;

	do {
		err = fjq_wait(dev, id, timeout_ms, result);
	} while (err == -EINTR);
	return err;
}

/* Returns the job's status. */
int collect(uint64_t id)
{
	struct fjq_result result = { };

	EQUAL(wait_for(id, -1, &result), 0);
	return result.status;
}

/* Returns once the job has finished, and leaves it to be collected. */
void cancel(uint64_t id)
{
	EQUAL(fjq_cancel(dev, id), 0);
	SOON(state_of(id) == FJQ_STATE_FINISHED);
}

/* These two return a count or a negative errno. */
int submit_many(struct fjq_long_request *requests, unsigned int count)
{
	struct fjq_submit_many many = { .requests = (uintptr_t)requests, .count = count };
	int ret = ioctl(dev, FJQ_IOC_SUBMIT_MANY, &many);

	return ret < 0 ? -errno : ret;
}

int wait_many(struct fjq_wait_many wait)
{
	int ret = TEMP_FAILURE_RETRY(ioctl(dev, FJQ_IOC_WAIT_MANY, &wait));

	return ret < 0 ? -errno : ret;
}

unsigned int state_of(uint64_t id)
{
	struct fjq_progress progress;

	EQUAL(fjq_get_progress(dev, id, &progress), 0);
	return progress.state;
}

/* The processor's own CRC-32C. */
__attribute__((__target__("sse4.2"))) uint32_t crc_reference(const void *bytes, size_t length)
{
	uint32_t crc = ~0U, word;

	for (; length >= sizeof(word); length -= sizeof(word), bytes += sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		crc = __builtin_ia32_crc32si(crc, word);
	}
	for (; length; length--)
		crc = __builtin_ia32_crc32qi(crc, *(const uint8_t *)bytes++);
	return ~crc;
}

uint32_t crc_of(const struct fjq_result *result)
{
	uint32_t crc;

	EQUAL(result->data_len, sizeof(crc));
	memcpy(&crc, result->data, sizeof(crc));
	return be32toh(crc);
}

/* Shared, so that a test can watch the job of a child. */
struct stamp *new_stamps(void)
{
	return map_shared(STAMPS * sizeof(struct stamp));
}

struct fjq_request stamping(struct stamp *stamps)
{
	return on_memory("stamp", stamps, STAMPS * sizeof(*stamps));
}

/* How many leaves @thread has finished so far; or with 0, all threads. */
int stamped(const struct stamp *stamps, pid_t thread)
{
	int count = 0;

	for (int i = 0; i < STAMPS; i++) {
		pid_t by = __atomic_load_n(&stamps[i].thread, __ATOMIC_RELAXED);

		count += by && (!thread || by == thread);
	}
	return count;
}

void check_stamped_once(const struct stamp *stamps)
{
	for (int i = 0; i < STAMPS; i++)
		EQUAL(stamps[i].runs, 1);
}

static void ignore(int sig)
{
}

long long pinned_pages(void)
{
	set_number("/proc/sys/vm/stat_refresh", 1);
	return get_number("/proc/vmstat", "nr_foll_pin_acquired") -
	       get_number("/proc/vmstat", "nr_foll_pin_released");
}

/* Returns "" if @test passes, and otherwise words to follow its name. */
static const char *verdict_on(const struct test *test, bool signals)
{
	long long pinned = pinned_pages();
	long long max_jobs = get_number(PARAMETERS "max_jobs", "");
	long long max_scratch = get_number(PARAMETERS "max_scratch", "");
	long long max_spares = get_number(POOL "max_spares", "");
	long long references = get_number("/sys/module/fjq/refcnt", "");
	pid_t pid;
	int status;

	set_number(GATE, 0);
	pid = fork();
	if (!pid) {
		sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL);
		if (signals)
			setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 1000 }, { 0, 1000 } }, NULL);
		dev = fjq_open();
		CHECK(dev >= 0);
		test->run();
		_exit(EXIT_SUCCESS);
	}
	status = reap(pid);

	open_gate();
	set_number(PARAMETERS "max_jobs", max_jobs);
	set_number(PARAMETERS "max_scratch", max_scratch);
	set_number(PARAMETERS "lent_only", 1);
	set_number(POOL "max_spares", max_spares);
	if (!EVENTUALLY(!jobs_held()))
		return ": leaks a job";
	if (get_number(TEST_OPS "parameters/unreleased", ""))
		return ": leaks an operation's state";
	if (!EVENTUALLY(get_number("/sys/module/fjq/refcnt", "") == references))
		return ": leaks a reference to fjq.ko";
	if (pinned_pages() != pinned)
		return ": leaks pinned pages";
	if (WIFSIGNALED(status))
		return ": was killed";
	return status ? ": failed" : "";
}

static bool chosen(const struct test *test, const char *choice)
{
	return !strcmp(test->group, choice) || !strcmp(test->name, choice);
}

int main(int argc, char **argv)
{
	bool all_passed = true;
	int planned = 0;

	setlinebuf(stdout);
	CHECK(argc > 1);
	/* It must be on by default, which only shows before the first test has reset it. */
	get_number(PARAMETERS "lent_only", "Y");
	for (const struct test *test = tests; test < tests + nr_tests; test++)
		planned += chosen(test, argv[1]);
	CHECK(planned);
	printf("1..%d\n", planned);

	for (const struct test *test = tests; test < tests + nr_tests; test++) {
		const char *verdict;

		if (!chosen(test, argv[1]))
			continue;
		verdict = verdict_on(test, argc > 2);
		printf("%s - %s%s\n", *verdict ? "not ok" : "ok", test->name, verdict);
		all_passed &= !*verdict;
	}
	return !all_passed;
}
