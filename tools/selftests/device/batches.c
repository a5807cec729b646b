// SPDX-License-Identifier: GPL-2.0
/* Submitting and collecting many jobs in one call. */

#include "harness.h"

/* @count requests that are all right, each tagged with its position. */
static struct fjq_long_request *fill(struct fjq_long_request *requests, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		requests[i] = (struct fjq_long_request) { .request = on_memory("crc32c", "", 0) };
		requests[i].request.tag = i;
	}
	return requests;
}

static struct fjq_long_request *batch_of(unsigned int count)
{
	return fill(map(count * sizeof(struct fjq_long_request)), count);
}

static int collect_many(struct fjq_long_result *results, unsigned int count, unsigned int least,
			uint64_t deadline_ns)
{
	return wait_many((struct fjq_wait_many) {
		.results = (uintptr_t)results, .count = count, .least = least,
		.deadline_ns = deadline_ns,
	});
}

TEST(the_largest_batch_comes_back_once_each)
{
	struct fjq_long_result *results = map(FJQ_MAX_BATCH * sizeof(*results));
	struct fjq_long_request *requests = batch_of(FJQ_MAX_BATCH);
	char *bytes = random_bytes(FJQ_MAX_BATCH);
	int file = file_of(bytes, FJQ_MAX_BATCH);

	for (int i = 0; i < FJQ_MAX_BATCH; i++)
		fjq_request_file(&requests[i].request, 0, file, 0, i);
	EQUAL(submit_many(requests, FJQ_MAX_BATCH), FJQ_MAX_BATCH);
	for (int left = FJQ_MAX_BATCH, got; left; left -= got) {
		got = collect_many(results, FJQ_MAX_BATCH, 100, FJQ_NO_DEADLINE);
		CHECK(got > 0 && got <= left);
		for (int i = 0; i < got; i++) {
			const struct fjq_result *result = &results[i].result;

			CHECK(result->id && result->tag < FJQ_MAX_BATCH);
			EQUAL(result->id, requests[result->tag].request.result.id);
			EQUAL(crc_of(result), crc_reference(bytes, result->tag));
			requests[result->tag].request.result.id = 0;
		}
	}
	EQUAL(collect_many(results, 1, 1, FJQ_NO_DEADLINE), -ENOENT);
}

TEST(a_refusal_does_not_stop_a_batch)
{
	struct fjq_long_request *requests = batch_of(5);

	set_number(PARAMETERS "max_jobs", 3);
	requests[1].request = request_for("nothing");
	requests[1].request.result.id = 99;
	EQUAL(submit_many(requests, 5), 5);
	EQUAL(requests[1].request.result.id, 0);
	EQUAL(requests[1].request.result.status, -EOPNOTSUPP);
	CHECK(strstr(requests[1].request.result.message, "\"nothing\""));
	EQUAL(requests[4].request.result.id, 0);
	EQUAL(requests[4].request.result.status, -EAGAIN);
	for (int i = 0; i < 3; i++)
		EQUAL(collect(FJQ_ANY_JOB), 0);
}

TEST(a_fault_ends_a_batch_and_starts_no_job_unseen)
{
	void *end = unmapped_after(PAGE) + PAGE;
	struct fjq_long_request *requests = fill((struct fjq_long_request *)end - 2, 2);
	struct fjq_result result = { };

	EQUAL(submit_many(end, 1), -EFAULT);
	EQUAL(submit_many(requests, 3), 2);
	EQUAL(collect(requests[0].request.result.id), 0);
	EQUAL(collect(requests[1].request.result.id), 0);

	/* The id could not be told. */
	EQUAL(mprotect(end - PAGE, PAGE, PROT_READ), 0);
	EQUAL(submit_many(requests, 2), -EFAULT);
	EQUAL(wait_for(FJQ_ANY_JOB, 0, &result), -ENOENT);
}

static uint64_t ids[4];

/* These jobs have no thread to run them, so each ends when the test cancels it. */
static void submit_idle_jobs(void)
{
	struct fjq_long_request *requests = batch_of(ARRAY_SIZE(ids));

	EQUAL(lend(dev, 1), 0);
	EQUAL(submit_many(requests, ARRAY_SIZE(ids)), ARRAY_SIZE(ids));
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		ids[i] = requests[i].request.result.id;
}

TEST(jobs_are_collected_in_the_order_that_they_finished)
{
	struct fjq_long_result results[4] = { };

	submit_idle_jobs();
	cancel(ids[2]);
	cancel(ids[0]);
	cancel(ids[3]);
	EQUAL(collect_many(results, 2, 1, FJQ_NO_DEADLINE), 2);
	CHECK(results[0].result.id == ids[2] && results[1].result.id == ids[0]);
	EQUAL(results[0].result.status, -ECANCELED);
	EQUAL(results[2].result.id, 0);
	EQUAL(collect_many(results, 4, 1, FJQ_NO_DEADLINE), 1);
	EQUAL(results[0].result.id, ids[3]);
}

/* Cancel the two jobs whose ids start at @first, with a pause before each. */
static void *cancel_two_slowly(void *first)
{
	for (int i = 0; i < 2; i++) {
		nap_us(50000);
		EQUAL(fjq_cancel(dev, ((uint64_t *)first)[i]), 0);
	}
	return NULL;
}

TEST(a_wait_lasts_for_the_least_it_asks_or_for_all_there_are)
{
	struct fjq_long_result results[4] = { };

	block_signals();
	submit_idle_jobs();
	start_thread(cancel_two_slowly, &ids[0]);
	EQUAL(collect_many(results, 4, 2, FJQ_NO_DEADLINE), 2);
	start_thread(cancel_two_slowly, &ids[2]);
	EQUAL(collect_many(results, 4, 4, FJQ_NO_DEADLINE), 2);
}

TEST(a_deadline_or_a_signal_gives_what_has_finished)
{
	struct fjq_long_result results[4] = { };
	struct fjq_wait_many endless = {
		.results = (uintptr_t)results, .count = 4, .least = 4,
		.deadline_ns = FJQ_NO_DEADLINE,
	};
	uint64_t deadline_ns = now_ns() + 50000000;

	submit_idle_jobs();
	EQUAL(collect_many(results, 4, 4, deadline_ns), -ETIMEDOUT);
	CHECK(now_ns() >= deadline_ns);
	cancel(ids[0]);
	EQUAL(collect_many(results, 4, 4, now_ns() + 10000000), 1);

	ualarm(10000, 10000);
	EQUAL(ioctl(dev, FJQ_IOC_WAIT_MANY, &endless), -1);
	EQUAL(errno, EINTR);
	cancel(ids[1]);
	EQUAL(ioctl(dev, FJQ_IOC_WAIT_MANY, &endless), 1);
}

TEST(a_wait_for_many_can_name_one_job)
{
	struct fjq_worker_usage usage[3];
	struct fjq_long_result one = { .result = { .usage = (uintptr_t)usage, .nr_usage = 3 } };
	struct fjq_wait_many wait = { .results = (uintptr_t)&one, .count = 1, .least = 1 };

	submit_idle_jobs();
	wait.id = ids[1];
	cancel(ids[0]);
	EQUAL(wait_many(wait), -ETIMEDOUT);
	cancel(ids[1]);
	EQUAL(wait_many(wait), 1);
	EQUAL(one.result.id, ids[1]);
	EQUAL(one.result.nr_usage, 2);
	EQUAL(wait_many(wait), -ENOENT);
}

TEST(a_fault_while_collecting_many_loses_no_job)
{
	struct fjq_long_result *end, results[4] = { };

	submit_idle_jobs();
	end = unmapped_after(PAGE) + PAGE;
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		cancel(ids[i]);
	EQUAL(collect_many(end, 4, 1, 0), -EFAULT);
	EQUAL(collect_many(end - 1, 4, 1, 0), 1);
	EQUAL(end[-1].result.id, ids[0]);
	EQUAL(collect_many(results, 4, 1, 0), 3);
	EQUAL(results[0].result.id, ids[1]);
}

TEST(refuses_a_malformed_batch)
{
	struct fjq_long_request *requests = batch_of(FJQ_MAX_BATCH + 1);
	struct fjq_long_result *results = map((FJQ_MAX_BATCH + 1) * sizeof(*results));
	struct fjq_submit_many flagged = { (uintptr_t)requests, 1, 1 };
	struct fjq_wait_many wait = { .results = (uintptr_t)results, .count = 2, .least = 1 };

	EQUAL(submit_many(requests, 0), -EINVAL);
	EQUAL(submit_many(requests, FJQ_MAX_BATCH + 1), -EINVAL);
	EQUAL(ioctl(dev, FJQ_IOC_SUBMIT_MANY, &flagged), -1);
	EQUAL(errno, EINVAL);
	EQUAL(wait_many(wait), -ENOENT);

	EQUAL(collect_many(results, 0, 0, 0), -EINVAL);
	EQUAL(collect_many(results, FJQ_MAX_BATCH + 1, 1, 0), -EINVAL);
	EQUAL(collect_many(results, 2, 0, 0), -EINVAL);
	EQUAL(collect_many(results, 2, 3, 0), -EINVAL);
	wait.flags = 1;
	EQUAL(wait_many(wait), -EINVAL);
	wait.flags = 0;
	wait.id = submit(requests->request);
	EQUAL(wait_many(wait), -EINVAL);
}

TEST(a_batch_that_is_run_gives_each_its_result_or_its_refusal)
{
	struct fjq_long_request *requests = batch_of(FJQ_MAX_BATCH);
	char *bytes = random_bytes(FJQ_MAX_BATCH);
	int file = file_of(bytes, FJQ_MAX_BATCH);

	for (int i = 0; i < FJQ_MAX_BATCH; i++)
		fjq_request_file(&requests[i].request, 0, i % 100 ? file : -1, 0, i);
	drop_capabilities();
	EQUAL(fjq_run_many(dev, requests, FJQ_MAX_BATCH), 0);
	for (int i = 0; i < FJQ_MAX_BATCH; i++) {
		const struct fjq_result *result = &requests[i].request.result;

		EQUAL(result->status, i % 100 ? 0 : -EBADF);
		CHECK(i % 100 ? crc_of(result) == crc_reference(bytes, i) : result->message[0]);
	}
}

TEST(a_batch_that_is_run_says_how_far_it_got)
{
	struct fjq_long_request *end = unmapped_after(PAGE) + PAGE, *requests = fill(end - 2, 2);
	struct fjq_run_many run = { .requests = (uintptr_t)requests, .count = 3, .done = 1 };

	EQUAL(fjq_run_many(dev, requests, 0), -EINVAL);
	EQUAL(fjq_run_many(dev, requests, FJQ_MAX_BATCH + 1), -EINVAL);
	CHECK(ioctl(dev, FJQ_IOC_RUN_MANY, &run) && errno == EFAULT);
	EQUAL(run.done, 2);
	CHECK(!requests[0].request.result.data_len && requests[1].request.result.data_len);
}
