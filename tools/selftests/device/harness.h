/* SPDX-License-Identifier: GPL-2.0 */
/* Each test runs in a process of its own, with the device open as "dev" and the gate shut. */
#ifndef HARNESS_H
#define HARNESS_H

#include <errno.h>
#include <fcntl.h>
#include <libfjq.h>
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
int reap(pid_t pid);
void *map(size_t length);
void *random_bytes(size_t length);
int file_of(const void *bytes, size_t length);
int sparse_file(uint64_t length);
struct fjq_request request_for(const char *op);
struct fjq_request on_memory(const char *op, const void *memory, size_t length);
struct fjq_request on_file(const char *op, int file, uint64_t offset, uint64_t length);
uint64_t submit(struct fjq_request request);
int wait_for(uint64_t id, int timeout_ms, struct fjq_result *result);
int collect(uint64_t id);
unsigned int state_of(uint64_t id);
uint32_t crc_reference(const void *bytes, size_t length);
uint32_t crc_of(const struct fjq_result *result);

#endif /* HARNESS_H */
