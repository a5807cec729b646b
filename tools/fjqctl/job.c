// SPDX-License-Identifier: GPL-2.0
/*
 * Running one job, in either of two ways.
 *
 * A small file costs less to hash than a few system calls do.  So the quick way makes little
 * more than one: it opens a handful of files, runs their jobs on the calling thread with one call,
 * and closes them with another.  The device refuses what is not a plain file with bytes in it.
 * That goes the careful way, through the batch's prepare().
 *
 * A job that is known to be large is submitted instead, and the calling thread sleeps.  It then
 * has an id, which the progress bar needs, and only the lent threads work on it.
 */

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fjqctl.h"

#define SMALL_BYTES	(256 << 10)	/* takes about as long as waking a thread and waiting */
#define PROGRESS_MS	200
#define PROGRESS_BYTES	(32 << 20)	/* may take that long */

bool job_fail(struct job *job, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(job->request.result.message, FJQ_MESSAGE_LEN, fmt, args);
	va_end(args);
	job->failed = true;
	return false;
}

bool batch_has_outputs(const struct batch *batch)
{
	for (int i = 0; i < FJQ_MAX_OUTPUTS; i++) {
		if (batch->outputs[i].name)
			return true;
	}
	return false;
}

/*
 * Only fjq_wait_many() gives the lengths of outputs, and it collects any job.  A batch with
 * outputs runs one job at a time, so it gets the right one.
 */
static int collect(const struct batch *batch, uint64_t id, struct fjq_long_result *end)
{
	int timeout_ms = options.progress ? PROGRESS_MS : -1;

	if (batch_has_outputs(batch))
		return fjq_wait_many(batch->device, end, 1, 1, timeout_ms);
	return fjq_wait(batch->device, id, timeout_ms, &end->result);
}

/* As fjq_run_long(), but with a progress bar. */
static int submit_and_wait(const struct batch *batch, const struct job *job,
			   struct fjq_long_request *request)
{
	struct fjq_result *result = &request->request.result;
	struct fjq_long_result end = { .result = *result };
	bool drawn = false;
	int ret;

	device_check(fjq_submit_many(batch->device, request, 1), "start a job");
	if (!result->id)
		return result->status;
	while ((ret = collect(batch, result->id, &end)) == -ETIMEDOUT || ret == -EINTR) {
		if (options.progress && batch_is_oldest(job))
			drawn |= progress_draw(batch->device, result->id);
	}
	if (drawn)
		progress_erase();
	device_check(ret, "wait for a job");
	*result = end.result;
	memcpy(request->output_lengths, end.output_lengths, sizeof(end.output_lengths));
	return result->status;
}

/* Outputs start with no room, and the device says what they need.  Returns true if it did. */
static bool job_make_room(const struct batch *batch, struct job *job, const __u64 *lengths)
{
	bool grown = false;

	for (int i = 0; i < FJQ_MAX_OUTPUTS; i++) {
		if (!batch->outputs[i].name || lengths[i] <= job->outputs[i].length ||
		    lengths[i] > SSIZE_MAX)
			continue;
		free(job->outputs[i].memory);
		job->outputs[i] = (struct bytes) { must(calloc(1, lengths[i])), lengths[i] };
		grown = true;
	}
	return grown;
}

/* Only the device sets a job's elapsed time, and only if it accepted the job. */
static bool was_refused(const struct fjq_long_request *request)
{
	return !request->request.result.elapsed_ns;
}

static void job_request(const struct batch *batch, struct job *job,
			struct fjq_long_request *request)
{
	*request = (struct fjq_long_request) { .request = job->request };
	if (options.stats) {
		size_t rows = batch->info.nr_workers + 1;

		job->usage = job->usage ?: must(calloc(rows, sizeof(*job->usage)));
		request->request.result.usage = (uintptr_t)job->usage;
		request->request.result.nr_usage = rows;
	}
	for (int i = 0; i < FJQ_MAX_OUTPUTS; i++) {
		if (batch->outputs[i].name)
			fjq_request_output(request, i, job->outputs[i].memory,
					   job->outputs[i].length);
	}
}

/* Fills in @request from @job, and runs it once.  Returns its status. */
static int job_try(const struct batch *batch, struct job *job, bool small,
		   struct fjq_long_request *request)
{
	job_request(batch, job, request);
	if (!small) {
		int status = submit_and_wait(batch, job, request);

		/* Only a call that waits can have memory copied back, in place of pinning it. */
		if (status != -EDQUOT || !was_refused(request))
			return status;
	}
	if (batch_has_outputs(batch))
		return fjq_run_long(batch->device, request);
	return fjq_run(batch->device, &request->request);
}

static void job_close(struct job *job)
{
	for (int i = 0; i < FJQ_MAX_BUFFERS; i++) {
		if (job->files[i] >= 0)
			close(job->files[i]);
		job->files[i] = -1;
	}
}

static void job_ended(struct job *job, const struct fjq_long_request *request, int status)
{
	job->request.result = request->request.result;
	job->request.result.status = status;
	job->ran = true;
	job->failed = status;
	if (status && !job->request.result.message[0])
		job_fail(job, "%s", strerror(-status));
	for (int i = 0; i < FJQ_MAX_OUTPUTS; i++)
		job->outputs[i].length = MIN(job->outputs[i].length, request->output_lengths[i]);
}

/* If this leaves @job not run, it leaves its file open too: closing a FIFO would lose its data. */
static void job_tried_quickly(struct job *job, const struct fjq_long_request *request, int status)
{
	if (!status || !(was_refused(request) || input_is_generated(job->files[0])))
		job_ended(job, request, status);
}

/* The size costs a system call.  Only the bar and an exact thread count need it. */
static uint64_t job_seeming_size(const struct job *job)
{
	struct stat st;

	if (!(options.progress || options.nr_threads) || fstat(job->files[0], &st))
		return 0;
	return S_ISBLK(st.st_mode) ? UINT64_MAX : (uint64_t)st.st_size;
}

/* open() returns the lowest number that is free, so files that were opened in turn are in rows. */
static void jobs_close_finished(struct job **jobs, size_t count)
{
	for (size_t i = 0, row = 0; i < count; i++) {
		int fd = jobs[i]->files[0];

		if (!jobs[i]->ran)
			continue;
		jobs[i]->files[0] = -1;
		if (i + 1 < count && jobs[i + 1]->ran && jobs[i + 1]->files[0] == fd + 1) {
			row++;
			continue;
		}
		close_range(fd - row, fd, 0);
		row = 0;
	}
}

/* Tries up to HANDFUL jobs.  Returns true if they all seemed small. */
bool jobs_run_quickly(const struct batch *batch, struct job **jobs, size_t count)
{
	struct fjq_long_request requests[HANDFUL];
	struct job *small[HANDFUL];
	size_t nr_small = 0;

	for (size_t i = 0; i < count; i++) {
		struct fjq_long_request *request = &requests[nr_small];
		uint64_t size;

		if (jobs[i]->failed || !input_quickly(jobs[i]))
			continue;
		size = job_seeming_size(jobs[i]);
		if (size <= SMALL_BYTES) {
			job_request(batch, jobs[i], request);
			small[nr_small++] = jobs[i];
		} else if (!i || size < PROGRESS_BYTES) {
			/* A larger one gets its bar only once those before it have been printed. */
			job_tried_quickly(jobs[i], request, job_try(batch, jobs[i], false, request));
		}
	}
	if (nr_small)
		device_check(fjq_run_many(batch->device, requests, nr_small), "run its jobs");
	for (size_t i = 0; i < nr_small; i++)
		job_tried_quickly(small[i], &requests[i], requests[i].request.result.status);
	jobs_close_finished(jobs, count);
	return nr_small == count;
}

void job_run_carefully(const struct batch *batch, struct job *job)
{
	struct fjq_long_request request;
	bool small;
	int status;

	if (!batch->prepare(batch, job))
		return;
	/* Nothing tells how long a job takes if it has no input. */
	small = job->request.buffers[0].type != FJQ_BUFFER_NONE && job->input_bytes <= SMALL_BYTES;
	/* Work in place cannot be repeated once it has run, as it may have changed its input. */
	do {
		status = job_try(batch, job, small, &request);
	} while (status == -EMSGSIZE && (!job->memory || was_refused(&request)) &&
		 job_make_room(batch, job, request.output_lengths));
	job_ended(job, &request, status);
}

void job_free(struct job *job)
{
	job_close(job);
	for (int i = 0; i < FJQ_MAX_OUTPUTS; i++)
		free(job->outputs[i].memory);
	if (job->memory)
		munmap(job->memory, job->length);
	free(job->usage);
	free(job->path);
}
