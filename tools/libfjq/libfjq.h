/* SPDX-License-Identifier: MIT */
/*
 * libfjq: the ioctls of /dev/fjq as functions.  It keeps no state, so threads may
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
 * @memory: pinned while the job runs, and written if the operation works in place
 * @length: in bytes
 */
void fjq_request_memory(struct fjq_request *request, unsigned int index, const void *memory,
			size_t length);

/**
 * fjq_request_file() - give part of a regular file as a buffer
 * @request: from fjq_request_init()
 * @index: its position, below FJQ_MAX_BUFFERS
 * @file: a descriptor, which may be closed once the request is submitted
 * @offset: the first byte
 * @length: in bytes
 */
void fjq_request_file(struct fjq_request *request, unsigned int index, int file, uint64_t offset,
		      uint64_t length);

/**
 * fjq_run() - run a job and wait for it; only a fatal signal interrupts this
 * @fd: from fjq_open()
 * @request: its result is filled in
 *
 * Return: 0, or why the request was refused or the job failed.
 */
int fjq_run(int fd, struct fjq_request *request);

/**
 * fjq_submit() - start a job
 * @fd: from fjq_open()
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
