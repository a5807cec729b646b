// SPDX-License-Identifier: GPL-2.0
/* Jobs on lent threads: their results, and what becomes of them when a thread goes. */

#include "harness.h"

#define LENGTH		(3 * MIB + 8)
#define SLOW_READS	"/sys/module/fjq_test_ops/parameters/slow_reads"

static long long work_of_kthreads(void)
{
	return get_number(POOL "stats/job", "") + get_number(POOL "stats/steal", "") +
	       get_number("/sys/kernel/fjq/common/stats/job", "");
}

/* Run @request on "dev", and send signals to @stormed of its threads all the while. */
static struct fjq_result run_lent(struct fjq_request request, struct lent *lent, int stormed)
{
	long long before = work_of_kthreads();
	struct fjq_result result = { };
	uint64_t id = submit(request);

	while (wait_for(id, stormed ? 0 : -1, &result) == -ETIMEDOUT) {
		for (int i = 0; i < stormed; i++)
			interrupt(&lent[i]);
		nap_us(500);
	}
	EQUAL(result.id, id);
	EQUAL(result.status, 0);
	EQUAL(work_of_kthreads(), before);
	return result;
}

/* operations.c checks what the kernel's workers give, so they can be the reference here. */
static void compare_with_kthreads(int nr_threads, bool storm)
{
	struct lent *lent = lend_and_start(nr_threads);
	char *bytes = random_bytes(LENGTH), *want = map(LENGTH), *got = map(LENGTH);
	int file = file_of(bytes, LENGTH), plain = fjq_open(), stormed = storm ? nr_threads : 0;
	struct fjq_request readers[] = {
		on_file("verity", file, 0, LENGTH), on_memory("verity", bytes, LENGTH),
		on_file("crc32c", file, 0, LENGTH), on_memory("sum", bytes, LENGTH),
	};
	struct fjq_request writers[] = {
		on_memory("sort", want, MIB / 2), on_memory("scan", want, LENGTH),
	};

	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		struct fjq_result result = run_lent(readers[i], lent, stormed);

		EQUAL(fjq_run(plain, &readers[i]), 0);
		EQUAL(result.data_len, readers[i].result.data_len);
		EQUAL(memcmp(result.data, readers[i].result.data, result.data_len), 0);
	}

	/* Small enough numbers for their running totals to fit. */
	for (size_t i = 0; i < LENGTH / sizeof(int64_t); i++)
		((int64_t *)bytes)[i] >>= 24;
	for (size_t i = 0; i < ARRAY_SIZE(writers); i++) {
		memcpy(want, bytes, LENGTH);
		memcpy(got, bytes, LENGTH);
		run_lent(on_memory(writers[i].op, got, writers[i].buffers[0].length), lent, stormed);
		EQUAL(fjq_run(plain, &writers[i]), 0);
		EQUAL(memcmp(got, want, LENGTH), 0);
	}
	for (int i = 0; i < nr_threads; i++)
		recall(&lent[i]);
}

TEST(every_operation_is_right_on_one_lent_thread)
{
	compare_with_kthreads(1, false);
}

TEST(every_operation_is_right_on_two_lent_threads)
{
	compare_with_kthreads(2, false);
}

TEST(every_operation_is_right_on_eight_lent_threads)
{
	compare_with_kthreads(8, false);
}

TEST(every_operation_is_right_on_one_thread_that_keeps_leaving)
{
	compare_with_kthreads(1, true);
}

TEST(every_operation_is_right_on_two_threads_that_keep_leaving)
{
	compare_with_kthreads(2, true);
}

TEST(every_operation_is_right_on_eight_threads_that_keep_leaving)
{
	compare_with_kthreads(8, true);
}

TEST(lent_threads_share_a_job_and_nobody_else_does)
{
	struct lent *lent = lend_and_start(2);
	struct stamp *stamps = new_stamps();
	uint64_t id = submit(stamping(stamps));

	SOON(stamped(stamps, lent[0].tid) && stamped(stamps, lent[1].tid));
	open_gate();
	EQUAL(collect(id), 0);
	check_stamped_once(stamps);
	EQUAL(stamped(stamps, lent[0].tid) + stamped(stamps, lent[1].tid), STAMPS);
}

TEST(lent_threads_work_only_for_their_own_descriptor)
{
	struct fjq_request theirs = on_memory("crc32c", "123456789", 9), ours = theirs;
	struct fjq_result result = { };
	int other = fjq_open();

	EQUAL(lend(other, 1), 0);
	EQUAL(fjq_submit(other, &theirs), 0);
	lend_and_start(2);
	EQUAL(fjq_run(dev, &ours), 0);
	EQUAL(crc_of(&ours.result), 0xe3069283);
	nap_us(50000);
	EQUAL(fjq_wait(other, theirs.result.id, 0, &result), -ETIMEDOUT);
}

TEST(usage_and_info_count_the_lent_threads)
{
	struct fjq_request request = on_file("verity", sparse_file(MIB), 0, MIB);
	struct fjq_worker_usage usage[5];
	struct fjq_info info;

	lend_and_start(3);
	EQUAL(fjq_get_info(dev, &info), 0);
	EQUAL(info.nr_workers, 3);
	request.result.usage = (uintptr_t)usage;
	request.result.nr_usage = ARRAY_SIZE(usage);
	EQUAL(fjq_run(dev, &request), 0);
	EQUAL(request.result.nr_usage, 4);
	CHECK(request.result.cpu_ns);
	/* The last row has the caller's part. */
	EQUAL(usage[0].cpu_ns + usage[1].cpu_ns + usage[2].cpu_ns + usage[3].cpu_ns,
	      request.result.cpu_ns);
}

/* Returns a job of which some leaves are done, and whose threads have all gone. */
static uint64_t abandoned_job(struct stamp *stamps)
{
	struct lent *lent = lend_and_start(2);
	uint64_t id = submit(stamping(stamps));
	int done;

	SOON(stamped(stamps, 0) >= 4);
	recall(&lent[0]);
	recall(&lent[1]);
	done = stamped(stamps, 0);
	open_gate();
	nap_us(50000);
	EQUAL(stamped(stamps, 0), done);
	EQUAL(state_of(id), FJQ_STATE_RUNNING);
	return id;
}

TEST(a_new_thread_finishes_an_abandoned_job)
{
	struct stamp *stamps = new_stamps();
	uint64_t id = abandoned_job(stamps);

	start_lent(1);
	EQUAL(collect(id), 0);
	check_stamped_once(stamps);
}

TEST(an_abandoned_job_can_be_cancelled)
{
	struct stamp *stamps = new_stamps();
	uint64_t id = abandoned_job(stamps);
	int done = stamped(stamps, 0);

	cancel(id);
	EQUAL(collect(id), -ECANCELED);
	EQUAL(stamped(stamps, 0), done);
}

TEST(an_abandoned_job_ends_at_close)
{
	abandoned_job(new_stamps());
	close(dev);
	SOON(!jobs_held());
}

TEST(the_threads_that_stay_take_over_from_one_that_leaves)
{
	struct lent *lent = lend_and_start(2);
	struct stamp *stamps = new_stamps();
	uint64_t id = submit(stamping(stamps));

	SOON(stamped(stamps, lent[0].tid) && stamped(stamps, lent[1].tid));
	recall(&lent[0]);
	open_gate();
	EQUAL(collect(id), 0);
	check_stamped_once(stamps);
}

TEST(a_job_without_a_thread_waits_for_one_or_for_its_end)
{
	uint64_t cancelled, finished;
	struct lent *lent;

	EQUAL(lend(dev, 2), 0);
	cancelled = submit(on_memory("unary", "abc", 3));
	finished = submit(on_memory("unary", "abc", 3));
	nap_us(50000);
	EQUAL(state_of(finished), FJQ_STATE_QUEUED);
	cancel(cancelled);
	EQUAL(collect(cancelled), -ECANCELED);

	lent = start_lent(1);
	EQUAL(collect(finished), 0);
	recall(lent);
	submit(on_memory("unary", "abc", 3));
	submit(request_for("hold"));
	close(dev);
	SOON(!jobs_held());
}

/* A child that runs "stamp" on two threads that it lends to "dev", and exits with its status. */
static pid_t stamp_in_child(struct stamp *stamps)
{
	struct fjq_request request = stamping(stamps);
	pid_t pid = fork();

	if (!pid) {
		lend_and_start(2);
		_exit(-fjq_run(dev, &request));
	}
	SOON(stamped(stamps, 0) >= 4);
	return pid;
}

static void stay_out(int sig)
{
	for (;;)
		pause();
}

/* The leaves are counted after the signal is sent, so a test that is held up counts fewer. */
TEST(a_thread_leaves_after_at_most_one_more_leaf)
{
	struct lent *lent = lend_and_start(1);
	struct stamp *stamps = new_stamps();
	int done;

	signal(SIGUSR1, stay_out);
	submit(stamping(stamps));
	SOON(stamped(stamps, 0) >= 4);
	EQUAL(pthread_kill(lent->thread, SIGUSR1), 0);
	done = stamped(stamps, 0);
	nap_us(500000);
	CHECK(stamped(stamps, 0) <= done + 1);
}

TEST(a_stopped_process_stops_its_job_and_loses_nothing)
{
	struct stamp *stamps = new_stamps();
	pid_t pid = stamp_in_child(stamps);
	int done;

	kill(pid, SIGSTOP);
	await_stop(pid);
	done = stamped(stamps, 0);
	CHECK(done < STAMPS);
	open_gate();
	nap_us(50000);
	EQUAL(stamped(stamps, 0), done);
	kill(pid, SIGCONT);
	EQUAL(reap(pid), 0);
	check_stamped_once(stamps);
}

TEST(a_killed_lender_takes_its_run_along_though_the_descriptor_lives)
{
	pid_t pid = stamp_in_child(new_stamps());

	kill(pid, SIGKILL);
	EQUAL(reap(pid), SIGKILL);
	SOON(!jobs_held());
}

TEST(another_process_can_cancel_what_a_killed_lender_left)
{
	struct stamp *stamps = new_stamps();
	pid_t pid = fork();

	if (!pid) {
		EQUAL(lend(dev, 1), 0);
		submit(stamping(stamps));
		_exit(-work(dev));
	}
	SOON(stamped(stamps, 0));
	kill(pid, SIGKILL);
	EQUAL(reap(pid), SIGKILL);
	EQUAL(fjq_cancel(dev, FJQ_ANY_JOB), 0);
	EQUAL(collect(FJQ_ANY_JOB), -ECANCELED);
}

TEST(a_run_operation_forks_and_joins_on_lent_threads)
{
	struct fjq_request request = request_for("chain");

	lend_and_start(2);
	fjq_request_arg(&request, 0, 5);
	EQUAL(fjq_run(dev, &request), 0);
}

TEST(a_run_operation_has_only_the_stacks_that_are_lent)
{
	struct fjq_request request = request_for("chain");

	lend_and_start(1);
	fjq_request_arg(&request, 0, 100000);
	EQUAL(fjq_run(dev, &request), -EOVERFLOW);
}

TEST(a_run_operation_keeps_its_thread_through_a_signal)
{
	struct lent *lent = lend_and_start(1);
	char *memory = map(PAGE);
	uint64_t id = submit(on_memory("hold", memory, PAGE));

	SOON(state_of(id) == FJQ_STATE_RUNNING);
	interrupt(lent);
	nap_us(50000);
	EQUAL(state_of(id), FJQ_STATE_RUNNING);
	open_gate();
	EQUAL(collect(id), 0);
	EQUAL(memory[0], 'x');
	SOON(__atomic_load_n(&lent->returns, __ATOMIC_RELAXED));
}

/* The parent keeps the descriptor open, so it is not a close() that cancels the job. */
TEST(a_fatal_signal_cancels_a_run_operation)
{
	unsigned long *id = map_shared(sizeof(*id));
	pid_t pid = fork();

	if (!pid) {
		EQUAL(lend(dev, 1), 0);
		__atomic_store_n(id, submit(request_for("hold")), __ATOMIC_RELAXED);
		_exit(-work(dev));
	}
	SOON(__atomic_load_n(id, __ATOMIC_RELAXED) && state_of(*id) == FJQ_STATE_RUNNING);
	kill(pid, SIGKILL);
	SOON(state_of(*id) == FJQ_STATE_FINISHED);
	EQUAL(reap(pid), SIGKILL);
	EQUAL(collect(*id), -ECANCELED);
}

static void busy_lender(int file, void *memory, struct stamp *stamps)
{
	dev = fjq_open();
	lend_and_start(2);
	submit(on_memory("sort", memory, MIB / 4));
	submit(on_file(rand() % 2 ? "verity" : "crc32c", file, 0, 1ULL << 40));
	submit(stamping(stamps));
	submit(on_memory("unary", memory, MIB / 4));
	for (;;)
		pause();
}

TEST_IN("long", lenders_are_killed_at_random)
{
	void *memory = random_bytes(MIB / 4);
	struct stamp *stamps = new_stamps();
	int file = sparse_file(1ULL << 40);

	for (int round = 0; round < 100; round++) {
		pid_t pid = fork();

		if (!pid)
			busy_lender(file, memory, stamps);
		SOON(jobs_held());
		nap_us(rand() % 20000);
		if (round % 4 == 0) {
			kill(pid, SIGSTOP);
			await_stop(pid);
		}
		kill(pid, SIGKILL);
		EQUAL(reap(pid), SIGKILL);
		SOON(!jobs_held());
	}
}

TEST(a_signal_does_not_fail_a_read_that_it_cuts_short)
{
	long long reads = get_number(SLOW_READS, "");
	struct lent *lent = lend_and_start(1);
	uint64_t id = submit(on_file("crc32c", open("/proc/fjq_slow", O_RDONLY), 0, 9));
	struct fjq_result result = { };

	SOON(get_number(SLOW_READS, "") > reads);
	interrupt(lent);
	SOON(get_number(SLOW_READS, "") > reads + 1);
	open_gate();
	EQUAL(wait_for(id, -1, &result), 0);
	EQUAL(result.status, 0);
	EQUAL(crc_of(&result), 0xe3069283);
	/* The signal was only put off. */
	SOON(__atomic_load_n(&lent->returns, __ATOMIC_RELAXED));
}
