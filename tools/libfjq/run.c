// SPDX-License-Identifier: MIT
/*
 * Running one job.  Without a loan or CAP_SYS_ADMIN, the device would have the caller run it
 * alone, so lend threads for a large one.  A descriptor can be lent only once, and a loan shuts
 * out other processes, so that loan is made to a descriptor of its own.
 */

#include <errno.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libfjq.h"
#include "loan.h"

/* Of a job's buffers, so many bytes are worth the start of one more thread. */
#define BYTES_PER_HELPER	(512 << 10)

/* How many threads @buffer could keep busy, beside the caller. */
static uint64_t helpers_for(const struct fjq_buffer *buffer)
{
	struct stat st;

	if (buffer->type != FJQ_BUFFER_WHOLE_FILE)
		return buffer->length / BYTES_PER_HELPER;
	if (fstat(buffer->fd, &st))
		return 0;
	return S_ISBLK(st.st_mode) ? FJQ_MAX_LENT : st.st_size / BYTES_PER_HELPER;
}

static int helpers_to_lend(int fd, const struct fjq_request *request)
{
	bool has_buffers = false;
	uint64_t wanted = 0;
	int allowed;

	if (fjq_known_lent(fd))
		return 0;
	for (int i = 0; i < FJQ_MAX_BUFFERS; i++) {
		has_buffers |= request->buffers[i].type != FJQ_BUFFER_NONE;
		wanted += helpers_for(&request->buffers[i]);
	}
	/* Nothing tells the size of a search, or of a loop over indices. */
	if (!has_buffers)
		wanted = FJQ_MAX_LENT;
	if (!wanted || ioctl(fd, FJQ_IOC_WHERE, 0) != FJQ_ON_CALLER)
		return 0;
	allowed = fjq_default_threads() - 1;
	if (allowed <= 0)
		return 0;
	return wanted < (uint64_t)allowed ? (int)wanted : allowed;
}

/* @request is what @cmd takes, or the start of that. */
static int run(int fd, unsigned long cmd, struct fjq_request *request)
{
	struct fjq_loan *loan = NULL;
	int helpers, own = -1, cancel, err;

	/* A thread that was cancelled in here would leave the loan behind. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	helpers = helpers_to_lend(fd, request);
	if (helpers)
		own = fjq_open();
	/* The helpers only add speed, so the job runs whether or not they can be had. */
	if (own >= 0 && !fjq_lend(own, helpers, &loan))
		fd = own;
	request->result.message[0] = '\0';
	err = ioctl(fd, cmd, request) ? -errno : 0;
	fjq_end_loan(loan);
	if (own >= 0)
		close(own);
	pthread_setcancelstate(cancel, NULL);
	return err;
}

int fjq_run(int fd, struct fjq_request *request)
{
	return run(fd, FJQ_IOC_RUN, request);
}

int fjq_run_long(int fd, struct fjq_long_request *request)
{
	return run(fd, FJQ_IOC_RUN_LONG, &request->request);
}
