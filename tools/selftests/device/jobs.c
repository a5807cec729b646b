// SPDX-License-Identifier: GPL-2.0
/* Submitting, watching, cancelling and collecting. */

#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/resource.h>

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
	/* It has slept, so this comes from the kernel's scheduler. */
	CHECK(result.cpu_ns);
	EQUAL(wait_for(id, 0, &result), -ENOENT);
	EQUAL(wait_for(FJQ_ANY_JOB, -1, &result), -ENOENT);
	EQUAL(fjq_cancel(dev, id), -ENOENT);
	EQUAL(fjq_get_progress(dev, id, &progress), -ENOENT);
}

TEST(a_wait_ends_at_its_deadline_however_often_it_is_interrupted)
{
	struct fjq_wait wait = { .id = submit(request_for("hold")) };

	wait.deadline_ns = now_ns() + 50000000;
	EQUAL(TEMP_FAILURE_RETRY(ioctl(dev, FJQ_IOC_WAIT, &wait)), -1);
	EQUAL(errno, ETIMEDOUT);
	CHECK(now_ns() >= wait.deadline_ns);
}

/* The alarm ends a wait that takes its deadline for one in the far future. */
static void check_deadlines(uint64_t id)
{
	struct fjq_long_result result = { };
	struct fjq_wait_many many = { .results = (uintptr_t)&result, .count = 1, .least = 1 };
	struct fjq_wait wait = { .id = id, .deadline_ns = now_ns() + 200000000 };

	alarm(60);
	EQUAL(ioctl(dev, FJQ_IOC_WAIT, &wait) ? errno : 0, ETIMEDOUT);
	CHECK(now_ns() >= wait.deadline_ns);
	many.deadline_ns = now_ns() + 200000000;
	EQUAL(ioctl(dev, FJQ_IOC_WAIT_MANY, &many) ? errno : 0, ETIMEDOUT);
	CHECK(now_ns() >= many.deadline_ns);
	wait.deadline_ns = 0;
	EQUAL(ioctl(dev, FJQ_IOC_WAIT, &wait) ? errno : 0, ETIMEDOUT);
}

/* It is the children of a process that enter its new time namespace. */
TEST_IN("stock", a_deadline_is_on_the_clock_of_the_time_namespace)
{
	static const int offsets[] = { 100000, -1 };
	uint64_t id = submit(request_for("hold"));

	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
		pid_t pid;

		EQUAL(unshare(CLONE_NEWTIME), 0);
		CHECK(dprintf(open("/proc/self/timens_offsets", O_WRONLY), "monotonic %d 0\n",
			      offsets[i]) > 0);
		pid = fork();
		if (!pid) {
			check_deadlines(id);
			_exit(EXIT_SUCCESS);
		}
		EQUAL(reap(pid), 0);
	}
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

TEST(usage_adds_up)
{
	struct fjq_request request = request_for("chain");
	unsigned int rows = get_number("/sys/kernel/fjq/dev/workers", "") + 1;
	struct fjq_worker_usage *usage = map((rows + 1) * sizeof(*usage));
	uint64_t cpu_ns = 0, tasks = 0;

	fjq_request_arg(&request, 0, 3);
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

#define WAITERS		100

static struct waiter {
	pthread_t thread;
	uint64_t id;
	long sleeps;
} waiters[WAITERS];
static int nr_waiting;

static void *wait_and_count_sleeps(void *arg)
{
	struct waiter *waiter = arg;
	struct rusage before, after;

	__atomic_add_fetch(&nr_waiting, 1, __ATOMIC_RELAXED);
	getrusage(RUSAGE_THREAD, &before);
	EQUAL(collect(waiter->id), -ECANCELED);
	getrusage(RUSAGE_THREAD, &after);
	waiter->sleeps = after.ru_nvcsw - before.ru_nvcsw;
	return NULL;
}

/*
 * With no thread to run them, the jobs end one by one as they are cancelled.  If each woke
 * every waiter, those would sleep some 50 times each.  One sleep is needed, and a lock may
 * add another.
 */
TEST(a_waiter_is_woken_only_for_its_own_job)
{
	long sleeps = 0;

	block_signals();
	EQUAL(lend(dev, 1), 0);
	for (int i = 0; i < WAITERS; i++) {
		waiters[i].id = submit(on_memory("crc32c", "", 0));
		waiters[i].thread = start_thread(wait_and_count_sleeps, &waiters[i]);
	}
	SOON(__atomic_load_n(&nr_waiting, __ATOMIC_RELAXED) == WAITERS);
	for (int i = 0; i < WAITERS; i++) {
		nap_us(2000);
		EQUAL(fjq_cancel(dev, waiters[i].id), 0);
		pthread_join(waiters[i].thread, NULL);
		sleeps += waiters[i].sleeps;
	}
	printf("# %ld sleeps for %d jobs\n", sleeps, WAITERS);
	CHECK(sleeps <= 4 * WAITERS);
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
