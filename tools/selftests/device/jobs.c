// SPDX-License-Identifier: GPL-2.0
/* Submitting, watching, cancelling and collecting. */

#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <time.h>

#include "harness.h"

static int ready_now(void)
{
	struct pollfd p = { dev, POLLIN | POLLOUT, 0 };

	CHECK(TEMP_FAILURE_RETRY(poll(&p, 1, 0)) >= 0);
	return p.revents;
}

TEST(a_job_is_watched_and_collected_once)
{
	struct fjq_request request = on_memory("hold", map(PAGE), 100);
	struct fjq_progress progress;
	struct fjq_result result = { };
	uint64_t id;

	request.tag = 0x123456789a;
	id = submit(request);
	SOON(!fjq_get_progress(dev, id, &progress) && progress.done == 50);
	EQUAL(progress.state, FJQ_STATE_RUNNING);
	EQUAL(progress.total, 100);
	EQUAL(wait_for(id, 0, &result), -ETIMEDOUT);
	open_gate();
	SOON(state_of(id) == FJQ_STATE_FINISHED);
	EQUAL(wait_for(id, 0, &result), 0);
	CHECK(result.id == id && result.tag == request.tag && !result.status && result.elapsed_ns);
	EQUAL(wait_for(id, 0, &result), -ENOENT);
	EQUAL(wait_for(FJQ_ANY_JOB, -1, &result), -ENOENT);
	EQUAL(fjq_cancel(dev, id), -ENOENT);
	EQUAL(fjq_get_progress(dev, id, &progress), -ENOENT);
}

TEST(a_wait_ends_at_its_deadline_however_often_it_is_interrupted)
{
	struct fjq_wait wait = { .id = submit(request_for("hold")) };
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	wait.deadline_ns = now.tv_sec * 1000000000ULL + now.tv_nsec + 50000000;
	EQUAL(TEMP_FAILURE_RETRY(ioctl(dev, FJQ_IOC_WAIT, &wait)), -1);
	EQUAL(errno, ETIMEDOUT);
	clock_gettime(CLOCK_MONOTONIC, &now);
	CHECK(now.tv_sec * 1000000000ULL + now.tv_nsec >= wait.deadline_ns);
}

TEST(poll_and_epoll_report_completion_and_room)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	int epoll = epoll_create1(0);

	set_number(PARAMETERS "max_jobs", 1);
	EQUAL(epoll_ctl(epoll, EPOLL_CTL_ADD, dev, &event), 0);
	EQUAL(ready_now(), POLLOUT);
	submit(request_for("hold"));
	EQUAL(ready_now(), 0);
	open_gate();
	EQUAL(TEMP_FAILURE_RETRY(epoll_wait(epoll, &event, 1, 60000)), 1);
	EQUAL(ready_now(), POLLIN);
	EQUAL(collect(FJQ_ANY_JOB), 0);
	EQUAL(ready_now(), POLLOUT);
}

TEST(cancel_stops_one_job_or_all)
{
	uint64_t a = submit(request_for("hold")), b = submit(request_for("hold"));
	uint64_t c = submit(on_file("verity", sparse_file(1ULL << 42), 0, 1ULL << 42));

	EQUAL(fjq_cancel(dev, a), 0);
	EQUAL(collect(a), -ECANCELED);
	CHECK(state_of(b) != FJQ_STATE_FINISHED);
	SOON(state_of(c) == FJQ_STATE_RUNNING);
	EQUAL(fjq_cancel(dev, FJQ_ANY_JOB), 0);
	EQUAL(collect(b), -ECANCELED);
	EQUAL(collect(c), -ECANCELED);
}

TEST(descriptors_do_not_see_each_others_jobs)
{
	uint64_t id = submit(request_for("hold"));
	struct fjq_result result = { };

	EQUAL(fjq_cancel(fjq_open(), id), -ENOENT);
	EQUAL(fjq_wait(fjq_open(), id, 0, &result), -ENOENT);
	EQUAL(fjq_cancel(dev, id + (1ULL << 32)), -ENOENT);
}

TEST(a_small_job_passes_large_ones)
{
	struct fjq_request request = on_memory("crc32c", "123456789", 9);
	uint64_t id = submit(on_file("crc32c", sparse_file(1ULL << 42), 0, 1ULL << 42));

	SOON(state_of(id) == FJQ_STATE_RUNNING);
	nap_us(20000);
	EQUAL(fjq_run(fjq_open(), &request), 0);
	EQUAL(state_of(id), FJQ_STATE_RUNNING);
}

TEST(a_fault_while_collecting_loses_no_job)
{
	uint64_t id = submit(on_memory("crc32c", "123456789", 9));
	struct fjq_result result = { .usage = 8, .nr_usage = 1 };

	EQUAL(wait_for(id, -1, &result), -EFAULT);
	result.nr_usage = 0;
	EQUAL(wait_for(id, -1, &result), 0);
	EQUAL(crc_of(&result), 0xe3069283);
}

/* Four leaves of a megabyte make three forks. */
TEST(usage_adds_up)
{
	struct fjq_request request = on_file("verity", sparse_file(4 * MIB), 0, 4 * MIB);
	unsigned int rows = get_number("/sys/kernel/fjq/dev/workers", "") + 1;
	struct fjq_worker_usage *usage = map((rows + 1) * sizeof(*usage));
	uint64_t cpu_ns = 0, tasks = 0;

	fjq_request_arg(&request, FJQ_VERITY_BLOCK_SIZE, 65536);
	request.result.usage = (uintptr_t)usage;
	request.result.nr_usage = rows + 1;
	EQUAL(fjq_run(dev, &request), 0);
	EQUAL(request.result.nr_usage, rows);
	for (unsigned int i = 0; i < request.result.nr_usage; i++) {
		cpu_ns += usage[i].cpu_ns;
		tasks += usage[i].tasks;
	}
	EQUAL(tasks, 3);
	EQUAL(cpu_ns, request.result.cpu_ns);
}

#define THREADS		4
#define EACH		25

static char *bytes;
static int collected[THREADS * EACH];

static void *submit_and_collect(void *first)
{
	struct fjq_result result = { };

	for (long tag = (long)first; tag < (long)first + EACH; tag++) {
		struct fjq_request request = on_memory("crc32c", bytes, tag * 100);

		request.tag = tag;
		submit(request);
	}
	for (int i = 0; i < EACH; i++) {
		EQUAL(wait_for(FJQ_ANY_JOB, -1, &result), 0);
		EQUAL(crc_of(&result), crc_reference(bytes, result.tag * 100));
		__atomic_add_fetch(&collected[result.tag], 1, __ATOMIC_RELAXED);
	}
	return NULL;
}

TEST(threads_share_a_descriptor)
{
	pthread_t threads[THREADS];

	bytes = random_bytes(THREADS * EACH * 100);
	for (long i = 0; i < THREADS; i++)
		EQUAL(pthread_create(&threads[i], NULL, submit_and_collect, (void *)(i * EACH)), 0);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	for (int i = 0; i < THREADS * EACH; i++)
		EQUAL(collected[i], 1);
}
