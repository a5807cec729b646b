/* SPDX-License-Identifier: GPL-2.0 */
/* Each test runs in a process of its own, with the device open as "dev" and the gate shut. */
#ifndef HARNESS_H
#define HARNESS_H

#include <errno.h>
#include <fcntl.h>
#include <libfjq.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define MIB		(1 << 20)
#define PAGE		4096
#define ARRAY_SIZE(a)	(sizeof(a) / sizeof((a)[0]))
#define PARAMETERS	"/sys/module/fjq/parameters/"
#define POOL		"/sys/kernel/fjq/dev/"
#define NOBODY		65534

void test_add(const char *group, const char *name, void (*run)(void));

#define TEST_IN(group, name)					\
static void name(void);						\
static void __attribute__((__constructor__)) add_##name(void)	\
{								\
	test_add(group, #name, name);				\
}								\
static void name(void)

#define TEST(name)	TEST_IN("basic", name)

void check_equal(long long got, long long want, const char *what, const char *file, int line);

#define EQUAL(got, want)	check_equal(got, want, #got, __FILE__, __LINE__)
#define CHECK(cond)		check_equal(!!(cond), true, #cond, __FILE__, __LINE__)

/* Whether @cond comes true within about a minute. */
#define EVENTUALLY(cond) ({						\
	for (int tries = 0; tries < 30000 && !(cond); tries++)		\
		nap_us(2000);						\
	(cond);								\
})

#define SOON(cond)		check_equal(!!EVENTUALLY(cond), true, #cond, __FILE__, __LINE__)

extern int dev;

void nap_us(long us);
void set_number(const char *path, long long value);
long long get_number(const char *path, const char *key);
void open_gate(void);
long long jobs_held(void);
uint64_t now_ns(void);
long long pinned_pages(void);
void drop_capabilities(void);
void block_signals(void);
int reap(pid_t pid);
void await_stop(pid_t pid);
pthread_t start_thread(void *(*run)(void *), void *arg);
void *map(size_t length);
void *map_shared(size_t length);
void *unmapped_after(size_t length);
void *random_bytes(size_t length);
int file_of(const void *bytes, size_t length);
int sparse_file(uint64_t length);
struct fjq_request request_for(const char *op);
struct fjq_request on_memory(const char *op, const void *memory, size_t length);
struct fjq_request on_file(const char *op, int file, uint64_t offset, uint64_t length);
uint64_t submit(struct fjq_request request);
int wait_for(uint64_t id, int timeout_ms, struct fjq_result *result);
int collect(uint64_t id);
void cancel(uint64_t id);
unsigned int state_of(uint64_t id);
int submit_many(struct fjq_long_request *requests, unsigned int count);
int wait_many(struct fjq_wait_many wait);
uint32_t crc_reference(const void *bytes, size_t length);
uint32_t crc_of(const struct fjq_result *result);

/*
 * The operation "stamp" of fjq_test_ops.ko is resumable, and has a leaf for each of these.
 * A leaf takes 20 ms until the gate opens, so the job lasts 20 seconds on the most threads.
 */
struct stamp {
	pid_t thread;
	int runs;
};

#define STAMPS		8192
#define STAMP_THREADS	8

struct stamp *new_stamps(void);
struct fjq_request stamping(struct stamp *stamps);
int stamped(const struct stamp *stamps, pid_t thread);
void check_stamped_once(const struct stamp *stamps);

/* A thread that is lent to "dev".  It is in loan.c. */
struct lent {
	pthread_t thread;
	pid_t tid;
	bool recalled;
	int returns;		/* of 0, from FJQ_IOC_WORK */
	int err;		/* that ended its work, or 0 */
};

int lend(int fd, unsigned int nr_threads);
int work(int fd);
struct lent *start_lent(unsigned int count);
struct lent *lend_and_start(unsigned int count);
void interrupt(struct lent *lent);
void recall(struct lent *lent);

#endif /* HARNESS_H */
