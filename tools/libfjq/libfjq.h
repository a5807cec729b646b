/* SPDX-License-Identifier: MIT */
/*
 * libfjq: the ioctls of /dev/fjq as functions.  It keeps no state but a loan's, so threads may
 * share a descriptor.  Every function that returns int fails with a negative errno.
 */
#ifndef LIBFJQ_H
#define LIBFJQ_H

#include <linux/fjq.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Room for any struct fjq_s128 in decimal, with its sign and the NUL. */
#define FJQ_S128_LEN	41

/**
 * fjq_open() - open the device
 *
 * Return: A descriptor, which can be polled.  Closing it cancels its jobs.
 */
int fjq_open(void);

/**
 * fjq_open_error() - explain why fjq_open() failed
 * @err: what it returned
 *
 * Return: The cause, and the cure if there is one.
 */
const char *fjq_open_error(int err);

/**
 * fjq_default_threads() - how many threads this one can keep busy
 *
 * Return: One for each CPU in the caller's affinity mask, but no more than the tightest cpu.max
 * of its cgroup and those above allows, rounded up.  At most FJQ_MAX_LENT.
 */
int fjq_default_threads(void);

struct fjq_loan;

/**
 * fjq_lend() - have a descriptor's jobs run on new threads of this process
 * @fd: from fjq_open(), with no jobs yet
 * @nr_threads: up to FJQ_MAX_LENT; 0 means fjq_default_threads()
 * @loan: gets what fjq_end_loan() takes, or NULL after a failure
 *
 * The threads inherit the caller's cgroup, affinity, priority and credentials.  They block
 * every signal, so no handler runs on them, but they stop and die with the process.
 *
 * Return: 0.  -EBUSY if @fd has jobs or a loan.  -EAGAIN if the threads cannot be made, after
 * which @fd takes no more jobs.
 */
int fjq_lend(int fd, unsigned int nr_threads, struct fjq_loan **loan);

/**
 * fjq_end_loan() - cancel a descriptor's jobs, and wait for its threads to exit
 * @loan: from fjq_lend(), or NULL; it is freed
 *
 * The descriptor takes no more jobs.  Until this call the loan keeps the device open, by a
 * descriptor of its own, so the program's may be closed before or after.  A process that is about
 * to exit need not call it.  In the child of a fork(), it leaves the parent's loan alone.
 */
void fjq_end_loan(struct fjq_loan *loan);

/**
 * fjq_get_info() - read the device's version and limits
 * @fd: from fjq_open()
 * @info: gets them
 *
 * Return: 0.
 */
int fjq_get_info(int fd, struct fjq_info *info);

/**
 * fjq_get_op() - describe an operation
 * @fd: from fjq_open()
 * @index: which, counted from 0
 * @op: gets the description
 *
 * Return: 0, or -ENOENT past the last.
 */
int fjq_get_op(int fd, unsigned int index, struct fjq_op_info *op);

/**
 * fjq_find_op() - describe the operation of a name
 * @fd: from fjq_open()
 * @name: the name
 * @op: gets the description
 *
 * Return: 0, or -ENOENT if there is none.
 */
int fjq_find_op(int fd, const char *name, struct fjq_op_info *op);

/**
 * fjq_get_outputs() - describe the buffers that an operation can return
 * @fd: from fjq_open()
 * @op: the operation's name
 * @info: gets the description
 *
 * Return: 0, or an error if there is no such operation.
 */
int fjq_get_outputs(int fd, const char *op, struct fjq_output_info *info);

/**
 * fjq_request_init() - begin a request
 * @request: is cleared
 * @op: the operation's name; the device refuses one that is too long
 */
void fjq_request_init(struct fjq_request *request, const char *op);

/**
 * fjq_request_arg() - give an argument
 * @request: from fjq_request_init()
 * @index: its position, below FJQ_MAX_ARGS
 * @value: its value
 */
void fjq_request_arg(struct fjq_request *request, unsigned int index, uint64_t value);

/**
 * fjq_request_memory() - give memory as a buffer
 * @request: from fjq_request_init()
 * @index: its position, below FJQ_MAX_BUFFERS
 * @memory: pinned or copied while the job runs, and written if the operation works in place
 * @length: in bytes
 */
void fjq_request_memory(struct fjq_request *request, unsigned int index, const void *memory,
			size_t length);

/**
 * fjq_request_file() - give part of a regular file or block device as a buffer
 * @request: from fjq_request_init()
 * @index: its position, below FJQ_MAX_BUFFERS
 * @file: a descriptor, which may be closed once the request is submitted
 * @offset: the first byte
 * @length: in bytes
 */
void fjq_request_file(struct fjq_request *request, unsigned int index, int file, uint64_t offset,
		      uint64_t length);

/**
 * fjq_request_output() - ask for one of the buffers that an operation can return
 * @request: zeroed, and then its member of that name given to fjq_request_init()
 * @index: the output's position, below FJQ_MAX_OUTPUTS
 * @memory: pinned or copied while the job runs
 * @capacity: In bytes.  If that is too few, even 0, the status is -EMSGSIZE and the
 *	output_lengths say how many are needed.
 */
void fjq_request_output(struct fjq_long_request *request, unsigned int index, void *memory,
			size_t capacity);

/**
 * fjq_run() - run a job and wait for it; only a fatal signal interrupts this
 * @fd: from fjq_open()
 * @request: its result is filled in
 *
 * On a lent descriptor the calling thread works on the job, with the lent ones.  Without a loan
 * or CAP_SYS_ADMIN it works alone on a small job; for a large one, or one with no buffers to
 * tell its size by, this opens the device again and lends that threads until the job ends.  If
 * it cannot, the job runs alone.  A signal handler that jumps out leaves those threads behind.
 *
 * Return: 0, or why the request was refused or the job failed.
 */
int fjq_run(int fd, struct fjq_request *request);

/**
 * fjq_submit() - start a job
 * @fd: from fjq_open(); without CAP_SYS_ADMIN, after fjq_lend()
 * @request: its result gets the job's id, or a message
 *
 * Return: 0, or why the request was refused.
 */
int fjq_submit(int fd, struct fjq_request *request);

/**
 * fjq_wait() - collect a job
 * @fd: from fjq_open()
 * @id: the job's, or FJQ_ANY_JOB
 * @timeout_ms: negative to wait for ever
 * @result: Gets the job's status and values.  Zero it first, and then set its
 *	usage and nr_usage if you want those.
 *
 * Return: 0 if a job was collected, whatever its status.  -ETIMEDOUT, -EINTR, or
 * -ENOENT if there is no such job.
 */
int fjq_wait(int fd, uint64_t id, int timeout_ms, struct fjq_result *result);

/**
 * fjq_submit_many() - start several jobs with one system call
 * @fd: as for fjq_submit()
 * @requests: each one's result gets the job's id; or 0, a status and a message if it is refused
 * @count: from 1 to FJQ_MAX_BATCH
 *
 * Return: How many were dealt with, whether accepted or refused.
 */
int fjq_submit_many(int fd, struct fjq_long_request *requests, unsigned int count);

/**
 * fjq_wait_many() - collect several jobs with one system call
 * @fd: from fjq_open()
 * @results: filled in the order that the jobs finished; prepare each as for fjq_wait()
 * @count: from 1 to FJQ_MAX_BATCH
 * @least: wait until this many have finished, or all that there are; from 1 to @count
 * @timeout_ms: negative to wait for ever
 *
 * Return: How many were collected, which after a time-out or a signal may be fewer than
 * @least.  If none was, an error as from fjq_wait().
 */
int fjq_wait_many(int fd, struct fjq_long_result *results, unsigned int count, unsigned int least,
		  int timeout_ms);

/**
 * fjq_run_long() - fjq_run() for a job that may return buffers
 * @fd: from fjq_open()
 * @request: its result and output_lengths are filled in
 *
 * Return: 0, or why the request was refused or the job failed.
 */
int fjq_run_long(int fd, struct fjq_long_request *request);

/**
 * fjq_run_many() - run several small jobs, one after another, with one system call
 * @fd: from fjq_open()
 * @requests: each one's result gets its status, whether it ran or was refused
 * @count: from 1 to FJQ_MAX_BATCH
 *
 * Unlike fjq_run(), this lends no threads of its own accord.
 *
 * Return: 0 if every request has its result, or else -EINVAL, -EFAULT or -ENOMEM.
 */
int fjq_run_many(int fd, struct fjq_long_request *requests, unsigned int count);

/**
 * fjq_cancel() - ask a job to stop; it must still be collected
 * @fd: from fjq_open()
 * @id: the job's, or FJQ_ANY_JOB for all
 *
 * Return: 0, or -ENOENT.
 */
int fjq_cancel(int fd, uint64_t id);

/**
 * fjq_get_progress() - see how far a job has come
 * @fd: from fjq_open()
 * @id: the job's
 * @progress: gets its state and bytes
 *
 * Return: 0, or -ENOENT.
 */
int fjq_get_progress(int fd, uint64_t id, struct fjq_progress *progress);

/**
 * fjq_result_error() - explain a refusal or a failed job
 * @result: the request's, or from fjq_wait()
 * @err: the negative errno
 *
 * Return: The device's message, or else that of strerror().
 */
const char *fjq_result_error(const struct fjq_result *result, int err);

/**
 * fjq_s128_format() - write a 128-bit value in decimal
 * @value: the value
 * @buffer: FJQ_S128_LEN bytes
 *
 * Return: The text, somewhere in @buffer.
 */
const char *fjq_s128_format(struct fjq_s128 value, char *buffer);

#ifdef __cplusplus
}
#endif

#endif /* LIBFJQ_H */
