// SPDX-License-Identifier: GPL-2.0
/* Keeping many jobs in flight, and printing them in order. */

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fjqctl.h"

#define WINDOW		64	/* the most jobs in flight */
#define BAR_WIDTH	40
#define BAR_PERIOD_MS	200

static const char erase_line[] = "\r\033[K";

void batch_init(struct batch *batch, const char *op)
{
	*batch = (struct batch) { .device = open_device(), .print = print_values };
	if (fjq_find_op(batch->device, op, &batch->op))
		die(EXIT_FAILURE, "no operation '%s'; load its module, or see fjqctl ops", op);
	fjq_request_init(&batch->request, op);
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

static void job_check(struct job *job, int err)
{
	job->failed = err;
	if (err && !job->request.result.message[0])
		job_fail(job, "%s", strerror(-err));
}

static void job_start(const struct batch *batch, struct job *job, const char *name)
{
	*job = (struct job) { .name = name, .request = batch->request, .files = { -1, -1 } };
	if (batch->prepare(batch, job))
		job_check(job, fjq_submit(batch->device, &job->request));
	for (int i = 0; i < FJQ_MAX_BUFFERS; i++) {
		if (job->files[i] >= 0)
			close(job->files[i]);
	}
}

/* Dying closes the device, which cancels the jobs.  All that is left to do is tidy up. */
static void interrupted(int sig)
{
	(void)!write(STDERR_FILENO, erase_line, sizeof(erase_line) - 1);
	raise(sig);
}

static void tidy_up_on(int sig)
{
	struct sigaction old, action = { .sa_handler = interrupted, .sa_flags = SA_RESETHAND };

	if (!sigaction(sig, NULL, &old) && old.sa_handler == SIG_DFL)
		sigaction(sig, &action, NULL);
}

static bool draw_bar(int device, uint64_t id)
{
	struct fjq_progress progress;
	char bar[BAR_WIDTH + 1] = "";
	double part;

	if (fjq_get_progress(device, id, &progress) || !progress.total)
		return false;
	tidy_up_on(SIGINT);
	tidy_up_on(SIGTERM);
	part = (double)progress.done / progress.total;
	memset(bar, '#', part * BAR_WIDTH);
	fflush(stdout);
	fprintf(stderr, "\r[%-*s] %3d%% of %.1f MiB", BAR_WIDTH, bar, (int)(part * 100),
		progress.total / 1048576.0);
	return true;
}

static void job_wait(int device, struct job *job)
{
	struct fjq_result *result = &job->request.result;
	int err, timeout = isatty(STDERR_FILENO) ? BAR_PERIOD_MS : -1;
	bool drawn = false;

	while ((err = fjq_wait(device, result->id, timeout, result)) == -ETIMEDOUT || err == -EINTR)
		drawn |= timeout > 0 && draw_bar(device, result->id);
	if (drawn)
		fputs(erase_line, stderr);
	job_check(job, err ?: result->status);
}

static void job_print(const struct batch *batch, const struct job *job)
{
	const char *message = job->request.result.message;

	if (job->failed)
		complain("%s: %s", job->name ?: batch->op.name, message);
	if (options.json) {
		printf("{\"op\": \"%s\"", batch->op.name);
		if (job->name) {
			fputs(", \"file\": ", stdout);
			print_json_string(stdout, job->name);
		}
		if (job->failed) {
			fputs(", \"error\": ", stdout);
			print_json_string(stdout, message);
		}
	}
	if (!job->failed)
		batch->print(batch, job);
	if (!job->failed && options.stats)
		print_stats(job);
	if (options.json)
		puts("}");
}

int batch_run(const struct batch *batch)
{
	size_t total = 1, started = 0, window;
	struct fjq_worker_usage *usage;
	int status = EXIT_SUCCESS;
	struct job jobs[WINDOW];
	struct fjq_info info;

	usage = fjq_get_info(batch->device, &info) ? NULL :
		calloc(info.nr_workers + 1, sizeof(*usage));
	if (!usage)
		die(EXIT_FAILURE, "cannot ask the device for its limits: %m");
	window = info.max_jobs < WINDOW ? info.max_jobs ?: 1 : WINDOW;
	while (batch->names && batch->names[total])
		total++;

	for (size_t done = 0; done < total; done++) {
		struct job *job = &jobs[done % WINDOW];

		for (; started < total && started - done < window; started++)
			job_start(batch, &jobs[started % WINDOW],
				  batch->names ? batch->names[started] : NULL);
		job->request.result.usage = (uintptr_t)usage;
		job->request.result.nr_usage = info.nr_workers + 1;
		if (!job->failed)
			job_wait(batch->device, job);
		job_print(batch, job);
		if (job->failed)
			status = EXIT_FAILURE;
		if (job->memory)
			munmap(job->memory, job->length);
	}
	free(usage);
	return status;
}
