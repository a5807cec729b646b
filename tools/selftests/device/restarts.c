// SPDX-License-Identifier: GPL-2.0
/* FJQ_IOC_RUN lets signals and the freezer in, and then goes on with the same job. */

#include <setjmp.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "harness.h"

#define CGROUPS		"/sys/fs/cgroup"
#define CGROUP		CGROUPS "/selftests"

static pthread_t caller;

static void *signal_the_caller(void *unused)
{
	SOON(jobs_held());
	pthread_kill(caller, SIGUSR1);
	return NULL;
}

/* Have @handler called once this thread has a job.  It is without SA_RESTART. */
static void during_the_job(void (*handler)(int))
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler }, NULL);
	caller = pthread_self();
	start_thread(signal_the_caller, NULL);
}

static void let_the_job_end(int sig)
{
	open_gate();
	SOON(!jobs_held());
}

/* Only the handler opens the gate, and the job is over before the call is restarted. */
TEST(a_handler_runs_during_a_run_and_the_job_runs_once)
{
	long long jobs = get_number(POOL "stats/job", "");
	struct fjq_request request = request_for("hold");

	request.tag = 7;
	during_the_job(let_the_job_end);
	EQUAL(fjq_run(dev, &request), 0);
	CHECK(request.result.tag == 7 && !request.result.id);
	EQUAL(get_number(POOL "stats/job", ""), jobs + 1);
}

TEST(a_batch_goes_on_after_a_handler_and_runs_each_job_once)
{
	long long jobs = get_number(POOL "stats/job", "");
	struct fjq_long_request requests[] = {
		{ .request = on_memory("crc32c", "a", 1) },
		{ .request = request_for("hold") },
		{ .request = on_memory("crc32c", "b", 1) },
	};

	during_the_job(let_the_job_end);
	EQUAL(fjq_run_many(dev, requests, 3), 0);
	EQUAL(requests[1].request.result.status, 0);
	EQUAL(crc_of(&requests[2].request.result), crc_reference("b", 1));
	EQUAL(get_number(POOL "stats/job", ""), jobs + 3);
}

static sigjmp_buf escape;

static void jump_out(int sig)
{
	siglongjmp(escape, 1);
}

TEST(a_run_that_a_handler_jumps_out_of_ends_at_close)
{
	static struct fjq_request request;

	request = request_for("hold");
	if (!sigsetjmp(escape, true)) {
		during_the_job(jump_out);
		fjq_run(dev, &request);
		_exit(EXIT_FAILURE);
	}
	close(dev);
	SOON(!jobs_held());
}

static void *signal_after_a_stamp(void *stamps)
{
	SOON(stamped(stamps, 0));
	pthread_kill(caller, SIGUSR1);
	return NULL;
}

TEST(a_half_done_run_in_place_does_not_start_again_on_another_descriptor)
{
	static struct fjq_request request;
	struct stamp *stamps = new_stamps();

	request = stamping(stamps);
	if (!sigsetjmp(escape, true)) {
		sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = jump_out }, NULL);
		caller = pthread_self();
		start_thread(signal_after_a_stamp, stamps);
		fjq_run(dev, &request);
		_exit(EXIT_FAILURE);
	}
	open_gate();
	EQUAL(fjq_run(fjq_open(), &request), -ECANCELED);
	EQUAL(request.result.id, 0);
}

/* A program may reuse a request without clearing its result. */
TEST(a_run_does_not_take_a_stale_id_for_its_own)
{
	struct fjq_request request = on_memory("crc32c", "123456789", 9);
	uint64_t held = submit(request_for("hold"));

	request.result.id = held;
	EQUAL(fjq_run(dev, &request), 0);
	EQUAL(crc_of(&request.result), 0xe3069283);
	EQUAL(request.result.id, 0);
	CHECK(state_of(held) != FJQ_STATE_FINISHED);
}

/* A child that runs "stamp" on the kernel's workers, and exits with its status. */
static pid_t stamp_in_child(struct stamp *stamps)
{
	struct fjq_request request = stamping(stamps);
	pid_t pid = fork();

	if (!pid)
		_exit(-fjq_run(dev, &request));
	SOON(stamped(stamps, 0));
	return pid;
}

TEST(a_run_can_be_stopped_and_continued)
{
	struct stamp *stamps = new_stamps();
	pid_t pid = stamp_in_child(stamps);

	kill(pid, SIGSTOP);
	await_stop(pid);
	CHECK(stamped(stamps, 0) < STAMPS);
	open_gate();
	kill(pid, SIGCONT);
	EQUAL(reap(pid), 0);
	check_stamped_once(stamps);
}

TEST(a_run_that_is_killed_while_stopped_ends_though_the_descriptor_is_shared)
{
	struct stamp *stamps = new_stamps();
	pid_t pid = stamp_in_child(stamps);

	kill(pid, SIGSTOP);
	await_stop(pid);
	kill(pid, SIGKILL);
	EQUAL(reap(pid), SIGKILL);
	SOON(!jobs_held());
	CHECK(stamped(stamps, 0) < STAMPS);
}

/* Once the gate is open, a job that had not paused would finish in a moment. */
TEST_IN("stock", freezing_the_caller_of_a_run_pauses_the_job)
{
	struct stamp *stamps = new_stamps();
	pid_t pid = stamp_in_child(stamps);
	int done;

	EQUAL(mount("none", CGROUPS, "cgroup2", 0, NULL), 0);
	EQUAL(mkdir(CGROUP, 0755), 0);
	set_number(CGROUP "/cgroup.procs", pid);
	set_number(CGROUP "/cgroup.freeze", 1);
	SOON(get_number(CGROUP "/cgroup.events", "frozen"));
	done = stamped(stamps, 0);
	CHECK(done < STAMPS / 2);
	nap_us(500000);
	open_gate();
	nap_us(500000);
	CHECK(stamped(stamps, 0) <= done + STAMP_THREADS);

	set_number(CGROUP "/cgroup.freeze", 0);
	EQUAL(reap(pid), 0);
	check_stamped_once(stamps);
	EQUAL(rmdir(CGROUP), 0);
	EQUAL(umount(CGROUPS), 0);
}
