// SPDX-License-Identifier: GPL-2.0
/* Who may lend threads and when, how a loan ends, and the parameter lent_only. */

#include <sys/syscall.h>

#include "harness.h"

TEST(a_descriptor_is_lent_once_and_only_while_it_has_no_jobs)
{
	uint64_t id = submit(on_memory("crc32c", "", 0));

	SOON(state_of(id) == FJQ_STATE_FINISHED);
	EQUAL(lend(dev, 1), -EBUSY);
	EQUAL(collect(id), 0);
	EQUAL(lend(dev, 1), 0);
	EQUAL(lend(dev, 1), -EBUSY);
	EQUAL(lend(dev, 2), -EBUSY);
}

TEST(there_is_no_work_and_no_end_before_a_loan)
{
	EQUAL(work(dev), -EINVAL);
	EQUAL(lend(dev, 0), -EINVAL);
	EQUAL(lend(dev, 1), 0);
}

TEST(a_loan_is_of_at_most_fjq_max_lent_threads)
{
	EQUAL(lend(dev, FJQ_MAX_LENT + 1), -EINVAL);
	EQUAL(lend(dev, UINT32_MAX), -EINVAL);
	EQUAL(lend(dev, FJQ_MAX_LENT), 0);
	start_lent(1);
	EQUAL(collect(submit(on_memory("crc32c", map(MIB), MIB))), 0);
}

/* "hold" keeps the first thread in the kernel. */
TEST(a_thread_too_many_is_refused_until_one_leaves)
{
	struct lent *lent = lend_and_start(1);
	uint64_t id = submit(request_for("hold"));

	SOON(state_of(id) == FJQ_STATE_RUNNING);
	EQUAL(work(dev), -EBUSY);
	open_gate();
	EQUAL(collect(id), 0);
	recall(lent);
	start_lent(1);
	EQUAL(collect(submit(request_for("hold"))), 0);
}

static void check_refused(struct fjq_request request, int err)
{
	struct fjq_long_request batch = { .request = request };
	struct fjq_request run = request;

	EQUAL(fjq_run(dev, &run), err);
	EQUAL(fjq_submit(dev, &request), err);
	CHECK(request.result.message[0]);
	EQUAL(submit_many(&batch, 1), 1);
	EQUAL(batch.request.result.status, err);
}

static void check_not_ours(void)
{
	check_refused(on_memory("crc32c", "", 0), -EPERM);
	EQUAL(work(dev), -EPERM);
	EQUAL(lend(dev, 1), -EPERM);
	EQUAL(lend(dev, 0), -EPERM);
}

TEST(a_child_cannot_use_the_loan_of_its_parent)
{
	pid_t pid;

	EQUAL(lend(dev, 2), 0);
	start_lent(1);
	pid = fork();
	if (!pid) {
		check_not_ours();
		_exit(EXIT_SUCCESS);
	}
	EQUAL(reap(pid), 0);
	EQUAL(collect(submit(on_memory("crc32c", "", 0))), 0);
}

/* Not even root's threads may run the jobs of another user, whether that one lives or not. */
TEST(a_passed_descriptor_does_not_pass_the_loan)
{
	pid_t pid = fork();

	if (!pid) {
		EQUAL(dup2(fjq_open(), dev), dev);
		EQUAL(setuid(NOBODY), 0);
		EQUAL(lend(dev, 1), 0);
		submit(on_memory("crc32c", "", 0));
		raise(SIGSTOP);
		_exit(EXIT_SUCCESS);
	}
	await_stop(pid);
	dev = syscall(SYS_pidfd_getfd, syscall(SYS_pidfd_open, pid, 0), dev, 0);
	CHECK(dev >= 0);
	check_not_ours();
	kill(pid, SIGKILL);
	EQUAL(reap(pid), SIGKILL);
	check_not_ours();
}

TEST(the_end_of_a_loan_cancels_the_jobs_and_returns_the_threads)
{
	struct lent *lent = lend_and_start(2);
	struct stamp *stamps = new_stamps();
	uint64_t resumable = submit(stamping(stamps)), other;

	SOON(stamped(stamps, 0));
	other = submit(request_for("hold"));
	EQUAL(lend(dev, 0), 0);
	for (int i = 0; i < 2; i++) {
		pthread_join(lent[i].thread, NULL);
		EQUAL(lent[i].err, -ESHUTDOWN);
	}
	EQUAL(collect(resumable), -ECANCELED);
	EQUAL(collect(other), -ECANCELED);
	EQUAL(work(dev), -ESHUTDOWN);
	check_refused(on_memory("crc32c", "", 0), -ESHUTDOWN);
	EQUAL(lend(dev, 1), -EBUSY);
}

TEST(the_end_of_a_loan_wakes_idle_threads_and_keeps_finished_jobs)
{
	struct lent *lent = lend_and_start(1);
	uint64_t id = submit(on_memory("crc32c", "", 0));

	SOON(state_of(id) == FJQ_STATE_FINISHED);
	nap_us(20000);
	EQUAL(lend(dev, 0), 0);
	pthread_join(lent->thread, NULL);
	EQUAL(lent->err, -ESHUTDOWN);
	EQUAL(collect(id), 0);
}

TEST(the_end_of_a_loan_needs_no_thread)
{
	uint64_t id;

	EQUAL(lend(dev, 1), 0);
	id = submit(on_memory("unary", "abc", 3));
	EQUAL(lend(dev, 0), 0);
	SOON(state_of(id) == FJQ_STATE_FINISHED);
	EQUAL(collect(id), -ECANCELED);
}

TEST(an_operation_can_tell_that_its_threads_are_lent)
{
	struct fjq_request request = on_memory("unary", "abc", 3);

	fjq_request_arg(&request, 0, true);
	check_refused(request, -EXDEV);
	lend_and_start(1);
	EQUAL(fjq_run(dev, &request), 0);
}

TEST(lent_only_leaves_an_administrator_alone)
{
	EQUAL(collect(submit(request_for("chain"))), 0);
	lend_and_start(1);
	EQUAL(collect(submit(request_for("chain"))), 0);
}

TEST(a_user_submits_only_resumable_operations_and_only_to_a_loan)
{
	static const char * const names[] = { "verity", "crc32c", "sum", "scan", "sort" };
	struct fjq_long_request batch = { .request = on_memory("crc32c", "", 0) };
	struct fjq_request request = batch.request;

	EQUAL(setuid(NOBODY), 0);
	EQUAL(fjq_submit(dev, &request), -EPERM);
	CHECK(strstr(request.result.message, "fjq_lend()"));
	EQUAL(submit_many(&batch, 1), 1);
	EQUAL(batch.request.result.status, -EPERM);
	check_refused(request_for("chain"), -EPERM);
	lend_and_start(1);
	check_refused(request_for("chain"), -EPERM);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		EQUAL(collect(submit(on_memory(names[i], map(PAGE), PAGE))), 0);
}

TEST(without_lent_only_a_user_gets_the_kthreads)
{
	set_number(PARAMETERS "lent_only", 0);
	EQUAL(setuid(NOBODY), 0);
	EQUAL(ioctl(dev, FJQ_IOC_WHERE, 0), FJQ_ON_KTHREADS);
	EQUAL(collect(submit(request_for("chain"))), 0);
}
