// SPDX-License-Identifier: GPL-2.0
/*
 * Running a batch's jobs on several threads, and printing them in order.
 *
 * Each thread takes the next name, and tries that file the quick way (see job.c).  It takes twice as
 * many each time, up to a handful, so even a short list is spread over the threads.  The thread
 * that finishes the oldest unprinted job prints it, and then any later ones that are finished too.
 * So no thread hands a job to another, and none is woken for one.
 *
 * A job that the quick way cannot do is run the careful way by the thread that is about to print
 * it.  So pipes are read in the order of their names, and one copy of an input exists at a time.
 */

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "fjqctl.h"

#define WINDOW		256	/* the most jobs that are started and not printed */
#define SPARE_FILES	8	/* descriptors for the list, a directory and the careful way */

struct flight {
	const struct batch *batch;
	size_t window;			/* WINDOW, or fewer if descriptors are scarce */
	size_t nr_threads;
	bool quick;			/* try that way first */

	/* Reading a name can block, so this is not @lock, which printing needs. */
	pthread_mutex_t names_lock;	/* protects the next two; is taken before @lock */
	struct names names;
	uint64_t started;

	pthread_mutex_t lock;		/* protects the next two */
	uint64_t printed;
	bool finished[WINDOW];
	pthread_cond_t room;		/* @printed has risen */

	/* These two belong to the thread that has job number @printed. */
	bool failed;			/* any job */
	struct bytes outputs[FJQ_MAX_OUTPUTS];

	/* A job belongs to the thread that took it, and once finished to the one that prints. */
	struct job jobs[WINDOW];
};

void batch_init(struct batch *batch, const char *op)
{
	/* Enlarge the table of descriptors now.  With threads, that waits for an RCU grace period. */
	close(fcntl(STDERR_FILENO, F_DUPFD, WINDOW));
	*batch = (struct batch) { .device = open_device(), .print = print_values };
	if (fjq_find_op(batch->device, op, &batch->op))
		die(EXIT_FAILURE, "no operation '%s'; load its module, or see fjqctl ops", op);
	device_check(fjq_get_info(batch->device, &batch->info), "ask the device for its limits");
	fjq_request_init(&batch->request, op);
}

/* Returns how many it took, which is 0 after the last.  It waits only for the first. */
static size_t jobs_take(struct flight *f, struct job **jobs, size_t most)
{
	size_t count = 0;

	pthread_mutex_lock(&f->names_lock);
	pthread_mutex_lock(&f->lock);
	while (f->started - f->printed >= f->window)
		pthread_cond_wait(&f->room, &f->lock);
	most = MIN(most, f->window - (f->started - f->printed));
	pthread_mutex_unlock(&f->lock);

	while (count < most && (!count || names_at_hand(&f->names))) {
		struct job *job = &f->jobs[f->started % WINDOW];

		*job = (struct job) { .request = f->batch->request, .files = { -1, -1 }, .flight = f };
		if (f->batch->names ? !names_next(&f->names, job) : f->started > 0)
			break;
		job->name = job->path;
		job->number = f->started++;
		jobs[count++] = job;
	}
	pthread_mutex_unlock(&f->names_lock);
	return count;
}

/* If so, nothing is printed until @job has finished. */
bool batch_is_oldest(const struct job *job)
{
	struct flight *f = job->flight;
	bool oldest;

	pthread_mutex_lock(&f->lock);
	oldest = job->number == f->printed;
	pthread_mutex_unlock(&f->lock);
	return oldest;
}

static void job_retire(struct flight *f, struct job *job)
{
	const struct batch *batch = f->batch;

	for (int i = 0; i < FJQ_MAX_OUTPUTS; i++) {
		if (batch->outputs[i].single && job->number && !job->failed)
			job_fail(job, "%s can hold the output of only one file",
				 batch->outputs[i].name);
	}
	if (!job->failed && !job->ran)
		job_run_carefully(batch, job);
	print_job(batch, job);
	device_advise(job->request.result.status);
	f->failed |= job->failed;
	for (int i = 0; i < FJQ_MAX_OUTPUTS && !f->failed; i++)
		outfile_add(&f->outputs[i], &job->outputs[i]);
	job_free(job);
}

/* Only one job is the oldest, and it stays so until it has been printed.  So one thread prints. */
static void job_finish(struct flight *f, const struct job *job)
{
	bool print;

	pthread_mutex_lock(&f->lock);
	f->finished[job->number % WINDOW] = true;
	print = job->number == f->printed;
	while (print) {
		size_t slot = f->printed % WINDOW;

		pthread_mutex_unlock(&f->lock);
		job_retire(f, &f->jobs[slot]);
		pthread_mutex_lock(&f->lock);
		f->finished[slot] = false;
		print = f->finished[++f->printed % WINDOW];
		pthread_cond_signal(&f->room);
	}
	pthread_mutex_unlock(&f->lock);
}

static void *flight_work(void *flight)
{
	struct flight *f = flight;
	/* Every thread is to have its part of the window. */
	size_t most = MIN(f->window / f->nr_threads, HANDFUL), wanted = 1, count;
	struct job *jobs[HANDFUL];

	while ((count = jobs_take(f, jobs, wanted))) {
		bool small = f->quick && jobs_run_quickly(f->batch, jobs, count);

		wanted = small ? MIN(2 * wanted, most) : 1;
		for (size_t i = 0; i < count; i++)
			job_finish(f, jobs[i]);
	}
	return NULL;
}

/* How many jobs there may be, up to WINDOW. */
static size_t most_jobs(const struct batch *batch)
{
	size_t count = 0;

	if (options.recursive || options.files0_from)
		return WINDOW;
	while (batch->names && count < WINDOW && batch->names[count])
		count++;
	return MAX(count, 1U);
}

static void flight_init(struct flight *f, const struct batch *batch)
{
	struct rlimit limit = { };
	size_t files;

	f->batch = batch;
	pthread_mutex_init(&f->names_lock, NULL);
	pthread_mutex_init(&f->lock, NULL);
	pthread_cond_init(&f->room, NULL);
	for (int i = 0; i < FJQ_MAX_OUTPUTS; i++) {
		if (batch->outputs[i].name)
			outfile_check(batch->outputs[i].name);
	}
	names_init(&f->names, batch->names);
	f->quick = batch->whole_files && !batch_has_outputs(batch) && most_jobs(batch) > 1;

	/* An unprinted job may have a descriptor open for each of its two buffers. */
	getrlimit(RLIMIT_NOFILE, &limit);
	files = MIN(limit.rlim_cur, 4 * WINDOW);
	files -= MIN(files, (size_t)batch->device + SPARE_FILES);
	f->window = MAX(MIN(files / 2, WINDOW), 1U);
	f->nr_threads = f->quick ? MIN(most_jobs(batch), f->window) : 1;
	f->nr_threads = MIN(f->nr_threads, MIN(batch->info.nr_workers, batch->info.max_jobs)) ?: 1;
}

/* Each thread has one job in the device at a time.  If one cannot be made, the rest do its part. */
static void flight_run(struct flight *f)
{
	pthread_t threads[WINDOW];
	size_t made = 0;

	while (made + 1 < f->nr_threads && !pthread_create(&threads[made], NULL, flight_work, f))
		made++;
	flight_work(f);
	while (made)
		pthread_join(threads[--made], NULL);
}

int batch_run(const struct batch *batch)
{
	struct flight *f = must(calloc(1, sizeof(*f)));
	bool failed;

	flight_init(f, batch);
	flight_run(f);

	failed = f->failed;
	for (int i = 0; i < FJQ_MAX_OUTPUTS; i++) {
		const char *name = batch->outputs[i].name;

		if (name && (failed || !f->started)) {
			complain("%s: not written, because %s", name,
				 f->started ? "of the failure above" : "there was no file to read");
			failed = true;
		} else if (name) {
			failed = !outfile_save(name, &f->outputs[i]);
		}
		free(f->outputs[i].memory);
	}
	free(f->names.stack);
	free(f);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
