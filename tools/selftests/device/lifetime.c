// SPDX-License-Identifier: GPL-2.0
/* What a caller may do in the middle of a job.  The harness checks for what is left. */

#include <sys/syscall.h>

#include "harness.h"

static struct fjq_request deaf_job(void)
{
	struct fjq_request request = on_memory("hold", map(PAGE), PAGE);

	fjq_request_arg(&request, 0, true);
	return request;
}

static void kill_during(struct fjq_request request)
{
	long long started = get_number("/sys/kernel/fjq/dev/stats/job", "");
	pid_t pid = fork();

	if (!pid)
		_exit(fjq_run(dev, &request));
	SOON(get_number("/sys/kernel/fjq/dev/stats/job", "") > started);
	nap_us(20000);
	kill(pid, SIGKILL);
	EQUAL(reap(pid), SIGKILL);
}

TEST(close_cancels)
{
	submit(request_for("hold"));
	EQUAL(jobs_held(), 1);
	close(dev);
	SOON(!jobs_held());
}

TEST(sigkill_cancels_a_run_though_the_descriptor_lives)
{
	kill_during(request_for("hold"));
	SOON(!jobs_held());
}

TEST(neither_close_nor_sigkill_waits_for_a_stuck_job)
{
	uint64_t id = submit(deaf_job());

	SOON(state_of(id) == FJQ_STATE_RUNNING);
	kill_during(deaf_job());
	close(dev);
	CHECK(jobs_held());
}

/* Give every worker a job that it cannot leave, and let no spare in.  Returns how many. */
static int occupy_the_pool(void)
{
	int workers = get_number(POOL "workers", "");

	set_number(POOL "max_spares", 0);
	SOON(!get_number(POOL "spares", ""));
	for (int i = 0; i < workers; i++) {
		uint64_t id = submit(deaf_job());

		SOON(state_of(id) == FJQ_STATE_RUNNING);
	}
	return workers;
}

TEST(a_queued_job_is_withdrawn_without_waiting_for_a_worker)
{
	int stuck = occupy_the_pool();
	long long pinned = get_number("/proc/self/status", "VmPin:");
	uint64_t id = submit(on_memory("crc32c", map(MIB), MIB));

	EQUAL(state_of(id), FJQ_STATE_QUEUED);
	cancel(id);
	EQUAL(get_number("/proc/self/status", "VmPin:"), pinned);
	EQUAL(collect(id), -ECANCELED);

	/* The first descriptor stays open. */
	dev = fjq_open();
	submit(on_memory("hold", map(MIB), MIB));
	close(dev);
	SOON(jobs_held() == stuck);
	SOON(get_number("/proc/self/status", "VmPin:") == pinned);
}

TEST(a_module_cannot_go_while_its_job_runs)
{
	submit(request_for("hold"));
	EQUAL(syscall(SYS_delete_module, "fjq_test_ops", O_NONBLOCK), -1);
	EQUAL(errno, EWOULDBLOCK);
}

TEST(munmap_and_close_leave_a_job_its_buffers)
{
	int file = sparse_file(MIB);
	void *memory = map(MIB);
	uint64_t a = submit(on_memory("hold", memory, MIB));
	uint64_t b = submit(on_file("late_read", file, 0, MIB));

	EQUAL(munmap(memory, MIB), 0);
	close(file);
	open_gate();
	EQUAL(collect(a), 0);
	EQUAL(collect(b), 0);
}

TEST(after_fork_the_parent_gets_the_result)
{
	char *memory = map(PAGE);
	uint64_t id = submit(on_memory("hold", memory, PAGE - 1));
	pid_t pid = fork();

	if (!pid) {
		SOON(state_of(id) == FJQ_STATE_FINISHED);
		_exit(memory[0]);
	}
	memory[PAGE - 1] = 'y';
	open_gate();
	EQUAL(reap(pid), 0);
	EQUAL(collect(id), 0);
	CHECK(memory[0] == 'x' && memory[PAGE - 1] == 'y');
}

TEST(truncation_is_an_error)
{
	int file = sparse_file(MIB);
	uint64_t id = submit(on_file("late_read", file, 0, MIB));
	struct fjq_result result = { };

	EQUAL(ftruncate(file, MIB - 1), 0);
	open_gate();
	EQUAL(wait_for(id, -1, &result), 0);
	EQUAL(result.status, -ENODATA);
	CHECK(strstr(result.message, "shrank"));
}

static void busy_client(int file, void *memory)
{
	int own = fjq_open();

	for (;;) {
		struct fjq_request requests[] = {
			on_memory("hold", memory, PAGE),
			on_memory("sort", memory + PAGE, 4 * PAGE),
			on_file("verity", file, 0, 1ULL << 40),
		};

		fjq_submit(own, &requests[0]);
		fjq_run(own, &requests[1]);
		fjq_run(own, &requests[2]);
	}
}

TEST_IN("long", a_thousand_clients_are_killed_at_random)
{
	long long jobs = get_number("/sys/kernel/fjq/dev/stats/job", "");
	void *memory = random_bytes(5 * PAGE);
	int file = sparse_file(1ULL << 40);

	for (int round = 0; round < 250; round++) {
		pid_t pids[4];

		for (int i = 0; i < 4; i++) {
			pids[i] = fork();
			if (!pids[i])
				busy_client(file, memory);
		}
		for (int i = 0; i < 4; i++) {
			nap_us(rand() % 3000);
			kill(pids[i], SIGKILL);
		}
		for (int i = 0; i < 4; i++)
			EQUAL(reap(pids[i]), SIGKILL);
	}
	SOON(!jobs_held());
	CHECK(get_number("/sys/kernel/fjq/dev/stats/job", "") > jobs + 100);
}

/* For guest/suspend.sh, which opens the gate. */
TEST_IN("held", a_run_outlasts_a_suspend)
{
	struct fjq_request request = deaf_job();
	pid_t user = fork();

	/* That one is on the kernel's workers, and this one on its caller. */
	if (!user) {
		request = stamping(new_stamps());
		drop_capabilities();
		_exit(-fjq_run(dev, &request));
	}
	EQUAL(fjq_run(dev, &request), 0);
	EQUAL(reap(user), 0);
}
