// SPDX-License-Identifier: GPL-2.0
/* What bounds the memory that a user's jobs pin, and the copies that stand in for pins. */

#include <linux/userfaultfd.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "harness.h"

#define HUGE_PAGE	(2 * MIB)

static void become_user(rlim_t memlock)
{
	EQUAL(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ memlock, memlock }), 0);
	drop_capabilities();
}

static long long pinned_kib(void)
{
	return get_number("/proc/self/status", "VmPin:");
}

static void check_over_quota(struct fjq_request request, const char *cure)
{
	EQUAL(fjq_submit(dev, &request), -EDQUOT);
	CHECK(strstr(request.result.message, cure));
}

/* In these tests no thread enters the loan, so a submitted job keeps its buffers. */
TEST(a_submitted_job_writes_only_what_memlock_lets_it_pin)
{
	struct fjq_request request = on_memory("sort", map(10 * PAGE), 10 * PAGE);
	uint64_t id;

	become_user(16 * PAGE);
	EQUAL(lend(dev, 1), 0);
	id = submit(request);
	EQUAL(pinned_kib(), 40);
	check_over_quota(request, "ulimit -l");
	cancel(id);
	EQUAL(pinned_kib(), 0);
	submit(request);
}

TEST(cap_ipc_lock_pins_past_memlock)
{
	EQUAL(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 0, 0 }), 0);
	EQUAL(lend(dev, 1), 0);
	submit(on_memory("sort", map(10 * PAGE), 10 * PAGE));
	EQUAL(pinned_kib(), 40);
}

#define SHARE		(64 * PAGE)

/* A child leaves a job on @fd, and exits.  Returns why that job was refused, or 0. */
static int leave_a_job(int fd, uid_t user)
{
	pid_t pid = fork();

	if (!pid) {
		struct fjq_request request = on_memory("crc32c", random_bytes(SHARE), SHARE);

		EQUAL(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ SHARE, SHARE }), 0);
		EQUAL(setuid(user), 0);
		EQUAL(lend(fd, 1), 0);
		_exit(-fjq_submit(fd, &request));
	}
	return -(reap(pid) >> 8);
}

TEST(pins_and_copies_are_bounded_for_a_user_and_not_for_a_process)
{
	int pins = fjq_open(), copies = fjq_open();
	long long before = pinned_pages();

	set_number(PARAMETERS "max_scratch", SHARE);
	EQUAL(leave_a_job(pins, NOBODY), 0);
	EQUAL(leave_a_job(copies, NOBODY), 0);
	EQUAL(pinned_pages() - before, SHARE / PAGE);
	EQUAL(leave_a_job(fjq_open(), NOBODY), -EDQUOT);
	EQUAL(leave_a_job(fjq_open(), NOBODY - 1), 0);

	EQUAL(fjq_cancel(copies, FJQ_ANY_JOB), 0);
	EQUAL(leave_a_job(fjq_open(), NOBODY), 0);
	EQUAL(fjq_cancel(pins, FJQ_ANY_JOB), 0);
	EQUAL(leave_a_job(fjq_open(), NOBODY), 0);
	EQUAL(leave_a_job(fjq_open(), NOBODY), -EDQUOT);
}

static char *map_two_huge_pages(void)
{
	char *first;

	set_number("/proc/sys/vm/nr_overcommit_hugepages", 2);
	first = mmap(NULL, 2 * HUGE_PAGE, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);
	CHECK(first != MAP_FAILED);
	return first;
}

TEST_IN("stock", a_huge_page_is_charged_whole_and_once)
{
	char *first = map_two_huge_pages(), *second = first + HUGE_PAGE;
	uint64_t ids[2];

	become_user(HUGE_PAGE + MIB);
	EQUAL(lend(dev, 1), 0);

	for (int i = 0; i < 2; i++)
		ids[i] = submit(on_memory("sort", first + i * PAGE, 8));
	submit(on_memory("crc32c", second, 1));
	EQUAL(pinned_kib(), 8);
	for (int i = 0; i < 2; i++) {
		check_over_quota(on_memory("sort", second, 8), "ulimit -l");
		cancel(ids[i]);
	}
	submit(on_memory("sort", second, 8));
}

/* Its first page comes by a fault, and the others in a later batch. */
TEST_IN("stock", a_huge_page_that_is_pinned_in_parts_is_charged_once)
{
	char *first = map_two_huge_pages();

	become_user(HUGE_PAGE + PAGE);
	EQUAL(lend(dev, 1), 0);
	cancel(submit(on_memory("sort", first, HUGE_PAGE)));
	submit(on_memory("sort", first + HUGE_PAGE, HUGE_PAGE));
	submit(on_memory("sort", map(PAGE), PAGE));
	check_over_quota(on_memory("sort", map(PAGE), PAGE), "ulimit -l");
}

static void *run_on_two_bytes(void *first)
{
	struct fjq_request request = on_memory("crc32c", first, 2);

	EQUAL(fjq_run(dev, &request), 0);
	EQUAL(crc_of(&request.result), crc_reference("x", 2));
	return NULL;
}

/* The buffer is a huge page's last byte, and the first of a page that this test serves. */
TEST_IN("stock", no_huge_page_is_pinned_past_memlock_while_a_fault_blocks)
{
	char *slow = map_two_huge_pages() + HUGE_PAGE;
	struct uffdio_range range = { (uintptr_t)slow, PAGE };
	int faults = syscall(SYS_userfaultfd, 0);
	long long before = pinned_pages(), during;
	struct uffd_msg fault;
	pthread_t runner;

	slow[-1] = 'x';
	CHECK(mmap(slow, HUGE_PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == slow);
	EQUAL(ioctl(faults, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }), 0);
	EQUAL(ioctl(faults, UFFDIO_REGISTER,
		    &(struct uffdio_register){ range, UFFDIO_REGISTER_MODE_MISSING, 0 }), 0);
	become_user(MIB);
	runner = start_thread(run_on_two_bytes, slow - 1);
	EQUAL(read(faults, &fault, sizeof(fault)), sizeof(fault));
	during = pinned_pages();
	EQUAL(ioctl(faults, UFFDIO_ZEROPAGE, &(struct uffdio_zeropage){ .range = range }), 0);
	pthread_join(runner, NULL);
	EQUAL(during, before);
}

/* The array starts within a page, and has a number on each side that must stay. */
static void check_sort(int64_t count)
{
	int64_t *array = (int64_t *)map((count + 2) * sizeof(*array)) + 1;
	struct fjq_request request = on_memory("sort", array, count * sizeof(*array));

	for (int64_t i = -1; i <= count; i++)
		array[i] = count - 1 - i;
	EQUAL(fjq_run(dev, &request), 0);
	for (int64_t i = 0; i < count; i++)
		EQUAL(array[i], i);
	CHECK(array[-1] == count && array[count] == -1);
}

/* A copy that was not given back would leave no room for the next. */
TEST(a_run_past_memlock_works_on_a_copy)
{
	set_number(PARAMETERS "max_scratch", 16 * PAGE);
	become_user(PAGE);
	for (int i = 0; i < 3; i++)
		check_sort(5000);
}

TEST_IN("long", a_user_sorts_more_than_the_usual_memlock)
{
	become_user(8 * MIB);
	check_sort(1100000);
}

TEST(outputs_past_memlock_are_copied_back)
{
	char *data = random_bytes(8 * PAGE), *trees[] = { map(2 * PAGE), map(2 * PAGE) };

	for (int i = 0; i < 2; i++) {
		struct fjq_long_request request = { .request = on_memory("verity", data, 8 * PAGE) };

		fjq_request_output(&request, FJQ_VERITY_TREE, memset(trees[i], '?', 2 * PAGE),
				   2 * PAGE);
		EQUAL(fjq_run_long(dev, &request), 0);
		EQUAL(request.output_lengths[FJQ_VERITY_TREE], PAGE);
		become_user(0);
	}
	EQUAL(memcmp(trees[0], trees[1], 2 * PAGE), 0);
	EQUAL(trees[1][PAGE], '?');
}

TEST(a_submitted_job_reads_a_copy_past_memlock)
{
	char *bytes = random_bytes(MIB + 9);
	uint32_t want = crc_reference(bytes + 1, MIB + 8);
	struct fjq_result result = { };
	uint64_t id;

	become_user(0);
	EQUAL(lend(dev, 1), 0);
	id = submit(on_memory("crc32c", bytes + 1, MIB + 8));
	EQUAL(munmap(bytes, MIB + 9), 0);
	start_lent(1);
	EQUAL(wait_for(id, -1, &result), 0);
	EQUAL(crc_of(&result), want);
}

TEST(memory_that_could_not_all_be_copied_back_is_refused_untouched)
{
	char *array = random_bytes(2 * PAGE);
	struct fjq_request request = on_memory("sort", array, 2 * PAGE);
	uint32_t before = crc_reference(array, 2 * PAGE);

	become_user(0);
	EQUAL(mprotect(array + PAGE, PAGE, PROT_READ), 0);
	EQUAL(fjq_run(dev, &request), -EFAULT);
	CHECK(strstr(request.result.message, "writable"));
	EQUAL(crc_reference(array, 2 * PAGE), before);
}

TEST(a_copy_past_max_scratch_is_refused)
{
	set_number(PARAMETERS "max_scratch", 4 * PAGE);
	become_user(0);
	EQUAL(lend(dev, 1), 0);
	check_over_quota(on_memory("crc32c", map(5 * PAGE), 5 * PAGE), "max_scratch");
}
