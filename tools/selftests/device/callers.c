// SPDX-License-Identifier: GPL-2.0
/* A thread in FJQ_IOC_RUN works on its own job, and libfjq lends it help with a large one. */

#include "harness.h"

static int where(void)
{
	return ioctl(dev, FJQ_IOC_WHERE, 0);
}

static int run_bare(struct fjq_request request)
{
	return ioctl(dev, FJQ_IOC_RUN, &request) ? -errno : 0;
}

static void check_runs_on_this_thread(void)
{
	struct stamp *stamps = new_stamps();

	open_gate();
	EQUAL(run_bare(stamping(stamps)), 0);
	check_stamped_once(stamps);
	EQUAL(stamped(stamps, gettid()), STAMPS);
}

TEST(a_user_without_a_loan_runs_alone_and_may_still_lend)
{
	EQUAL(where(), FJQ_ON_KTHREADS);
	drop_capabilities();
	EQUAL(where(), FJQ_ON_CALLER);
	check_runs_on_this_thread();
	lend_and_start(1);
	EQUAL(where(), FJQ_ON_LOAN);
	EQUAL(collect(submit(on_memory("crc32c", "", 0))), 0);
}

TEST(a_run_on_a_lent_descriptor_needs_no_other_thread)
{
	EQUAL(lend(dev, 1), 0);
	check_runs_on_this_thread();
}

/* A child that runs "stamp" as an ordinary user, with @helpers lent threads. */
static pid_t stamp_as_user(struct stamp *stamps, unsigned int helpers)
{
	pid_t pid = fork();

	if (!pid) {
		EQUAL(setuid(NOBODY), 0);
		if (helpers)
			lend_and_start(helpers);
		_exit(-run_bare(stamping(stamps)));
	}
	SOON(stamped(stamps, pid));
	return pid;
}

static bool two_threads_stamped(const struct stamp *stamps, size_t count)
{
	pid_t first = 0;

	for (size_t i = 0; i < count; i++) {
		pid_t by = __atomic_load_n(&stamps[i].thread, __ATOMIC_RELAXED);

		if (by && first && by != first)
			return true;
		first = first ?: by;
	}
	return false;
}

TEST(a_run_shares_its_job_with_the_lent_threads)
{
	struct stamp *stamps = new_stamps();
	pid_t pid = stamp_as_user(stamps, 1);

	SOON(two_threads_stamped(stamps, STAMPS));
	open_gate();
	EQUAL(reap(pid), 0);
	check_stamped_once(stamps);
}

TEST(processes_that_share_a_descriptor_run_only_their_own_jobs)
{
	struct stamp *stamps[] = { new_stamps(), new_stamps() };
	pid_t stopped = stamp_as_user(stamps[0], 0), other = stamp_as_user(stamps[1], 0);
	int done;

	kill(stopped, SIGSTOP);
	await_stop(stopped);
	done = stamped(stamps[0], 0);
	open_gate();
	EQUAL(reap(other), 0);
	EQUAL(stamped(stamps[1], other), STAMPS);
	EQUAL(stamped(stamps[0], 0), done);
	CHECK(done < STAMPS);

	kill(stopped, SIGCONT);
	EQUAL(reap(stopped), 0);
	EQUAL(stamped(stamps[0], stopped), STAMPS);
	check_stamped_once(stamps[0]);
}

TEST(a_user_who_is_killed_takes_its_run_along_though_the_descriptor_lives)
{
	for (int stop = 0; stop < 2; stop++) {
		pid_t pid = stamp_as_user(new_stamps(), 0);

		if (stop) {
			kill(pid, SIGSTOP);
			await_stop(pid);
		}
		kill(pid, SIGKILL);
		EQUAL(reap(pid), SIGKILL);
		SOON(!jobs_held());
	}
}

#define CALLERS		8
#define EACH		20

static void *run_many(void *bytes)
{
	char *marks = map(255);

	for (int i = 0; i < EACH; i++) {
		struct fjq_request crc = on_memory("crc32c", bytes, i * 500);
		struct fjq_long_request unary = { .request = on_memory("unary", bytes + i, 1) };

		EQUAL(fjq_run(dev, &crc), 0);
		EQUAL(crc_of(&crc.result), crc_reference(bytes, i * 500));
		fjq_request_output(&unary, 0, memset(marks, 0, 255), 255);
		EQUAL(fjq_run_long(dev, &unary), 0);
		EQUAL(unary.output_lengths[0], ((unsigned char *)bytes)[i]);
		EQUAL(strspn(marks, "x"), unary.output_lengths[0]);
	}
	return NULL;
}

static void run_from_many_threads(void)
{
	pthread_t threads[CALLERS];

	for (int i = 0; i < CALLERS; i++)
		threads[i] = start_thread(run_many, random_bytes(EACH * 500));
	for (int i = 0; i < CALLERS; i++)
		pthread_join(threads[i], NULL);
}

TEST(threads_run_at_once_on_one_descriptor_with_or_without_a_loan)
{
	EQUAL(setuid(NOBODY), 0);
	run_from_many_threads();
	lend_and_start(1);
	run_from_many_threads();
}

TEST(a_long_run_gives_the_size_that_an_output_needs)
{
	struct fjq_long_request early = { .request = on_memory("verity", map(PAGE), PAGE) };
	struct fjq_long_request late = { .request = on_memory("unary", "\x40\x02", 2) };

	EQUAL(setuid(NOBODY), 0);
	fjq_request_output(&early, FJQ_VERITY_DESCRIPTOR, NULL, 0);
	EQUAL(fjq_run_long(dev, &early), -EMSGSIZE);
	EQUAL(early.output_lengths[FJQ_VERITY_DESCRIPTOR], 256);
	fjq_request_output(&late, 0, map(PAGE), 0x41);
	EQUAL(fjq_run_long(dev, &late), -EMSGSIZE);
	EQUAL(late.output_lengths[0], 0x42);
}

/* The least for which libfjq lends a thread. */
#define LARGE		(MIB / 2)

static int lowest_free_descriptor(void)
{
	int fd = dup(dev);

	close(fd);
	return fd;
}

/* This needs two CPUs. */
TEST(fjq_run_lends_threads_for_a_large_job_and_leaves_nothing)
{
	struct stamp *stamps = map_shared(LARGE);
	pid_t pid = fork();

	if (!pid) {
		struct fjq_request request = on_memory("stamp", stamps, LARGE);
		int unused = lowest_free_descriptor();

		drop_capabilities();
		EQUAL(fjq_run(dev, &request), 0);
		SOON(get_number("/proc/self/status", "Threads:") == 1);
		for (int fd = unused; fd < unused + 2; fd++)
			EQUAL(fcntl(fd, F_GETFD), -1);
		EQUAL(lend(dev, 1), 0);
		_exit(EXIT_SUCCESS);
	}
	SOON(two_threads_stamped(stamps, LARGE / sizeof(*stamps)));
	open_gate();
	EQUAL(reap(pid), 0);
}

TEST(fjq_run_works_alone_if_it_cannot_open_the_device_again)
{
	char *bytes = random_bytes(MIB);
	struct fjq_request request = on_memory("crc32c", bytes, MIB);

	EQUAL(setuid(NOBODY), 0);
	EQUAL(fjq_open(), -EACCES);
	EQUAL(fjq_run(dev, &request), 0);
	EQUAL(crc_of(&request.result), crc_reference(bytes, MIB));
}

TEST(a_loan_that_ends_after_its_descriptor_is_closed_leaves_the_next_alone)
{
	struct fjq_loan *first, *second;

	EQUAL(fjq_lend(dev, 1, &first), 0);
	close(dev);
	EQUAL(fjq_open(), dev);
	EQUAL(fjq_lend(dev, 1, &second), 0);
	fjq_end_loan(first);
	EQUAL(collect(submit(on_memory("crc32c", "", 0))), 0);
	fjq_end_loan(second);
	SOON(get_number("/proc/self/status", "Threads:") == 1);
}
