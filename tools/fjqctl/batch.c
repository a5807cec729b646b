// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping many jobs in flight, and printing them in order.
 *
 * A small file costs less to hash than a few system calls do.  So a batch that only reads whole
 * files first tries each the quick way: it is opened and not examined, and a group of such files
 * is submitted, closed and collected with one call each.  The device refuses what is not a plain
 * file with bytes in it, and that goes the careful way, through the batch's prepare().
 */

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "fjqctl.h"

/*
 * A group's descriptors fit in the 64 that a process starts with room for.  With threads,
 * enlarging that table waits for an RCU grace period.
 */
#define GROUP		48
#define WINDOW		(4 * GROUP)	/* the most jobs in flight */
#define CAREFUL_WINDOW	64		/* the same, if each may hold a copy of its input */
#define SPARE_FILES	4		/* descriptors that the careful way may need */
#define TERMINAL_MS	200		/* how often a terminal is brought up to date */

struct flight {
	const struct batch *batch;
	struct names names;
	bool quick;			/* try that way first */
	size_t window, group;		/* as above, or as the device's limit allows */
	rlim_t max_files;
	unsigned int nr_usage;
	int timeout_ms;

	bool more;			/* there may be jobs yet to start */
	uint64_t started, printed;	/* a job's number is its tag */
	size_t running;			/* submitted and not collected */
	bool failed;			/* any job */
	struct bytes outputs[FJQ_MAX_OUTPUTS];	/* of the jobs that were printed */

	struct job jobs[WINDOW];
	struct fjq_long_request requests[GROUP];
	struct fjq_long_result results[GROUP];
};

void batch_init(struct batch *batch, const char *op)
{
	*batch = (struct batch) { .device = open_device(), .print = print_values };
	if (fjq_find_op(batch->device, op, &batch->op))
		die(EXIT_FAILURE, "no operation '%s'; load its module, or see fjqctl ops", op);
	fjq_request_init(&batch->request, op);
}

static bool has_outputs(const struct batch *batch)
{
	for (int i = 0; i < FJQ_MAX_OUTPUTS; i++) {
		if (batch->outputs[i].name)
			return true;
	}
	return false;
}

bool job_fail(struct job *job, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(job->request.result.message, FJQ_MESSAGE_LEN, fmt, args);
	va_end(args);
	job->failed = true;
	return false;
}

static struct job *job_at(struct flight *f, uint64_t number)
{
	return &f->jobs[number % WINDOW];
}

/* Returns NULL after the last. */
static struct job *job_next(struct flight *f)
{
	struct job *job = job_at(f, f->started);

	*job = (struct job) { .request = f->batch->request, .files = { -1, -1 } };
	f->more = f->batch->names ? names_next(&f->names, job) : !f->started;
	if (!f->more)
		return NULL;
	job->name = job->path;
	job->request.tag = f->started++;
	return job;
}

static void job_close(struct job *job)
{
	for (int i = 0; i < FJQ_MAX_BUFFERS; i++) {
		if (job->files[i] >= 0)
			close(job->files[i]);
		job->files[i] = -1;
	}
}

static void job_describe(struct flight *f, const struct job *job, struct fjq_long_request *to)
{
	*to = (struct fjq_long_request) { .request = job->request };
	for (int i = 0; i < FJQ_MAX_OUTPUTS; i++) {
		if (f->batch->outputs[i].name)
			fjq_request_output(to, i, job->outputs[i].memory, job->outputs[i].length);
	}
}

/* Outputs start with no room, and the device says what they need.  Returns true if it did. */
static bool job_make_room(const struct batch *batch, struct job *job, int status,
			  const __u64 *lengths)
{
	bool grown = false;

	for (int i = 0; i < FJQ_MAX_OUTPUTS && status == -EMSGSIZE; i++) {
		if (!batch->outputs[i].name || lengths[i] <= job->outputs[i].length ||
		    lengths[i] > SSIZE_MAX)
			continue;
		free(job->outputs[i].memory);
		job->outputs[i] = (struct bytes) { must(calloc(1, lengths[i])), lengths[i] };
		grown = true;
	}
	return grown;
}

static void job_accepted(struct flight *f, struct job *job, uint64_t id)
{
	job->id = id;
	f->running++;
}

static void job_ended(struct job *job, const struct fjq_result *result)
{
	job->request.result = *result;
	job->failed = result->status;
	if (result->status && !result->message[0])
		job_fail(job, "%s", strerror(-result->status));
}

static void submit(struct flight *f, struct fjq_long_request *requests, size_t count)
{
	for (size_t at = 0; at < count;)
		at += device_check(fjq_submit_many(f->batch->device, requests + at, count - at),
				   "start a job");
}

static void job_submit(struct flight *f, struct job *job)
{
	struct fjq_long_request request;
	const struct fjq_result *result = &request.request.result;

	do {
		job_describe(f, job, &request);
		submit(f, &request, 1);
	} while (!result->id && job_make_room(f->batch, job, result->status, request.output_lengths));
	if (result->id)
		job_accepted(f, job, result->id);
	else
		job_ended(job, result);
}

static void job_start_carefully(struct flight *f, struct job *job)
{
	job->quick = false;
	if (f->batch->prepare(f->batch, job))
		job_submit(f, job);
	/* A job with outputs may have to be submitted again. */
	if (!has_outputs(f->batch))
		job_close(job);
}

/* Files that were opened one after another mostly have consecutive numbers. */
static void group_close_accepted(struct flight *f, size_t count)
{
	int first = 0, end = 0;

	for (size_t i = 0; i < count; i++) {
		struct job *job = job_at(f, f->requests[i].request.tag);

		if (!job->id)
			continue;
		if (job->files[0] != end) {
			if (first < end)
				close_range(first, end - 1, 0);
			first = job->files[0];
		}
		end = job->files[0] + 1;
		job->files[0] = -1;
	}
	if (first < end)
		close_range(first, end - 1, 0);
}

static void group_start(struct flight *f)
{
	size_t count = 0;
	struct job *job;

	for (size_t i = 0; i < f->group && (job = job_next(f)); i++) {
		if (job->failed)
			continue;
		if (!f->quick) {
			job_start_carefully(f, job);
			continue;
		}
		input_quickly(job);
		job_describe(f, job, &f->requests[count++]);
		if ((rlim_t)(job->files[0] + SPARE_FILES) >= f->max_files)
			break;
	}

	submit(f, f->requests, count);
	for (size_t i = 0; i < count; i++) {
		const struct fjq_request *request = &f->requests[i].request;

		if (request->result.id)
			job_accepted(f, job_at(f, request->tag), request->result.id);
	}
	group_close_accepted(f, count);
	for (size_t i = 0; i < count; i++) {
		job = job_at(f, f->requests[i].request.tag);
		if (!job->id)
			job_start_carefully(f, job);
	}
}

/* The job takes over the table of usage that @end points to, unless it has to run again. */
static void job_collect(struct flight *f, struct fjq_long_result *end)
{
	struct job *job = job_at(f, end->result.tag);
	int status = end->result.status;

	job->id = 0;
	f->running--;
	if (job->quick && status == -ENODATA && input_is_generated(job->name)) {
		job_start_carefully(f, job);
	} else if (!job->memory && job_make_room(f->batch, job, status, end->output_lengths)) {
		/* Not for work in place, where the first run may have changed the input. */
		job_submit(f, job);
	} else {
		job_ended(job, &end->result);
		end->result.usage = 0;
		for (int i = 0; i < FJQ_MAX_OUTPUTS; i++)
			job->outputs[i].length = MIN(job->outputs[i].length, end->output_lengths[i]);
	}
}

static void group_collect(struct flight *f)
{
	int device = f->batch->device, count;

	for (size_t i = 0; i < f->group && options.stats; i++) {
		struct fjq_result *result = &f->results[i].result;

		result->nr_usage = f->nr_usage;
		if (!result->usage)
			result->usage = (uintptr_t)must(calloc(f->nr_usage,
							       sizeof(struct fjq_worker_usage)));
	}
	count = fjq_wait_many(device, f->results, f->group, MIN(f->group, f->running),
			      f->timeout_ms);
	if (count == -ETIMEDOUT || count == -EINTR) {
		progress_draw(device, job_at(f, f->printed)->id);
		return;
	}
	progress_erase();
	device_check(count, "wait for a job");
	for (int i = 0; i < count; i++)
		job_collect(f, &f->results[i]);
}

static void job_retire(struct flight *f, struct job *job)
{
	print_job(f->batch, job);
	device_advise(job->request.result.status);
	f->failed |= job->failed;
	for (int i = 0; i < FJQ_MAX_OUTPUTS; i++) {
		struct bytes *kept = &f->outputs[i];

		if (!f->failed)
			outfile_add(kept, f->batch->outputs[i].overlaid ? 0 : kept->length,
				    &job->outputs[i]);
		free(job->outputs[i].memory);
	}
	job_close(job);
	if (job->memory)
		munmap(job->memory, job->length);
	free((void *)(uintptr_t)job->request.result.usage);
	free(job->path);
}

static void flight_init(struct flight *f, const struct batch *batch)
{
	struct fjq_info info;
	struct rlimit files;

	f->batch = batch;
	f->more = true;
	for (int i = 0; i < FJQ_MAX_OUTPUTS; i++) {
		if (batch->outputs[i].name)
			outfile_check(batch->outputs[i].name);
	}
	names_init(&f->names, batch->names);
	device_check(fjq_get_info(batch->device, &info), "ask the device for its limits");
	f->nr_usage = info.nr_workers + 1;
	f->max_files = getrlimit(RLIMIT_NOFILE, &files) ? 0 : files.rlim_cur;
	f->timeout_ms = isatty(STDERR_FILENO) || isatty(STDOUT_FILENO) ? TERMINAL_MS : -1;

	/* Outputs are pinned, which RLIMIT_MEMLOCK bounds, so such jobs go one at a time. */
	f->quick = batch->whole_files && !has_outputs(batch);
	f->window = f->quick ? WINDOW : has_outputs(batch) ? 1 : CAREFUL_WINDOW;
	f->window = MIN(f->window, MAX(info.max_jobs, 1U));
	/* With room for two groups, one is opened while the other is worked on. */
	f->group = f->quick ? MIN((f->window + 1) / 2, GROUP) : 1;
}

int batch_run(const struct batch *batch)
{
	struct flight *f = must(calloc(1, sizeof(*f)));
	bool failed;

	flight_init(f, batch);
	while (f->more || f->printed < f->started) {
		if (f->more && f->started - f->printed + f->group <= f->window)
			group_start(f);
		else
			group_collect(f);
		while (f->printed < f->started && !job_at(f, f->printed)->id)
			job_retire(f, job_at(f, f->printed++));
	}

	failed = f->failed;
	for (int i = 0; i < FJQ_MAX_OUTPUTS; i++) {
		const char *name = batch->outputs[i].name;

		if (name && failed)
			complain("%s: not written, because of the failure above", name);
		else if (name)
			failed = !outfile_save(name, &f->outputs[i]);
		free(f->outputs[i].memory);
	}
	for (size_t i = 0; i < f->group; i++)
		free((void *)(uintptr_t)f->results[i].result.usage);
	free(f->names.stack);
	free(f);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
