/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR MIT) */
/*
 * The ioctls of /dev/fjq.  See Documentation/abi.rst.
 *
 * Every struct has one layout for 32-bit and 64-bit callers.  Zero it before
 * use: flags and reserved fields that are not zero are refused.
 */
#ifndef _UAPI_LINUX_FJQ_H
#define _UAPI_LINUX_FJQ_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define FJQ_ABI_VERSION		1

#define FJQ_NAME_LEN		32	/* these three include the NUL */
#define FJQ_HELP_LEN		96
#define FJQ_MESSAGE_LEN		160
#define FJQ_MAX_ARGS		8
#define FJQ_MAX_BUFFERS		2
#define FJQ_MAX_OUTPUTS		2
#define FJQ_MAX_VALUES		4
#define FJQ_DATA_LEN		128

/**
 * struct fjq_info - the device and its limits, from FJQ_IOC_INFO
 * @abi_version: FJQ_ABI_VERSION; later versions only add
 * @nr_workers: in the device's pool, or the most threads that this descriptor's loan takes
 * @max_jobs: submitted and not yet collected, on one descriptor
 * @reserved: zero
 * @max_scratch: bytes of kernel memory for one job, and for the copies of one user's buffers
 * @max_memory: bytes in one memory buffer
 */
struct fjq_info {
	__u32 abi_version;
	__u32 nr_workers;
	__u32 max_jobs;
	__u32 reserved;
	__aligned_u64 max_scratch;
	__aligned_u64 max_memory;
};

/**
 * struct fjq_arg_info - a number that an operation takes
 * @name: empty in the entries after the last
 * @help: what it means
 * @min: the least allowed
 * @max: the most allowed
 * @default_value: its value if the request does not give it
 */
struct fjq_arg_info {
	char name[FJQ_NAME_LEN];
	char help[FJQ_HELP_LEN];
	__aligned_u64 min;
	__aligned_u64 max;
	__aligned_u64 default_value;
};

#define FJQ_BUFFER_F_OPTIONAL	(1U << 0)
#define FJQ_BUFFER_F_IN_PLACE	(1U << 1)	/* must be memory, and is written */

/**
 * struct fjq_buffer_info - a buffer that an operation takes
 * @name: empty in the entries after the last
 * @help: what it holds
 * @flags: FJQ_BUFFER_F_OPTIONAL and FJQ_BUFFER_F_IN_PLACE
 * @reserved: zero
 */
struct fjq_buffer_info {
	char name[FJQ_NAME_LEN];
	char help[FJQ_HELP_LEN];
	__u32 flags;
	__u32 reserved;
};

#define FJQ_VALUE_U64		1
#define FJQ_VALUE_S128		2	/* struct fjq_s128 */
#define FJQ_VALUE_BYTES		3	/* all the rest of the data */

/**
 * struct fjq_s128 - the integer @high * 2^64 + @low
 * @low: unsigned
 * @high: signed
 */
struct fjq_s128 {
	__aligned_u64 low;
	__s64 high;
};

/**
 * struct fjq_value_info - a value that an operation returns
 * @name: empty in the entries after the last
 * @type: FJQ_VALUE_U64, FJQ_VALUE_S128 or FJQ_VALUE_BYTES
 * @reserved: zero
 */
struct fjq_value_info {
	char name[FJQ_NAME_LEN];
	__u32 type;
	__u32 reserved;
};

/**
 * struct fjq_op_info - an operation, from FJQ_IOC_OP_INFO
 * @index: in: which, counted from 0
 * @reserved: zero
 * @name: lower-case letters, digits, "_" and "-"
 * @help: what it does
 * @args: by position
 * @buffers: by position
 * @values: in the order that they follow each other in a result's data
 */
struct fjq_op_info {
	__u32 index;
	__u32 reserved;
	char name[FJQ_NAME_LEN];
	char help[FJQ_HELP_LEN];
	struct fjq_arg_info args[FJQ_MAX_ARGS];
	struct fjq_buffer_info buffers[FJQ_MAX_BUFFERS];
	struct fjq_value_info values[FJQ_MAX_VALUES];
};

/**
 * struct fjq_output_info - the buffers that an operation returns, from FJQ_IOC_OUTPUT_INFO
 * @op: in: the operation's name
 * @outputs: by position; each is optional, and has no flags
 */
struct fjq_output_info {
	char op[FJQ_NAME_LEN];
	struct fjq_buffer_info outputs[FJQ_MAX_OUTPUTS];
};

#define FJQ_BUFFER_NONE		0
#define FJQ_BUFFER_MEMORY	1
#define FJQ_BUFFER_FILE		2
#define FJQ_BUFFER_WHOLE_FILE	16

/**
 * struct fjq_buffer - what a job works on
 * @type: FJQ_BUFFER_NONE, FJQ_BUFFER_MEMORY or FJQ_BUFFER_FILE.  Or FJQ_BUFFER_WHOLE_FILE,
 *	with @start and @length zero, which saves a call of fstat().  That is refused with
 *	ENODATA if the file's size is 0, as files in /proc claim it to be.
 * @fd: of a regular file or block device that is open for reading; otherwise zero
 * @start: the address, or the offset in the file
 * @length: in bytes
 */
struct fjq_buffer {
	__u32 type;
	__s32 fd;
	__aligned_u64 start;
	__aligned_u64 length;
};

/**
 * struct fjq_worker_usage - one worker's part in a job
 * @cpu_ns: CPU time
 * @tasks: tasks that it ran
 * @steals: how many of them it stole
 */
struct fjq_worker_usage {
	__aligned_u64 cpu_ns;
	__aligned_u64 tasks;
	__aligned_u64 steals;
};

/**
 * struct fjq_result - how a job ended
 * @usage: in: the address of an array of &struct fjq_worker_usage, or 0
 * @nr_usage: In: its length.  Out: the entries filled, of one for each worker and
 *	a last for all spare threads.
 * @status: 0 or a negative errno
 * @id: the job's, unless it came from FJQ_IOC_RUN
 * @tag: from the request
 * @elapsed_ns: from submission to completion
 * @cpu_ns: CPU time, of all threads together
 * @data_len: bytes of @data
 * @reserved: zero
 * @data: the operation's values
 * @message: why the request was refused or the job failed; may be empty
 */
struct fjq_result {
	__aligned_u64 usage;
	__u32 nr_usage;
	__s32 status;
	__aligned_u64 id;
	__aligned_u64 tag;
	__aligned_u64 elapsed_ns;
	__aligned_u64 cpu_ns;
	__u32 data_len;
	__u32 reserved;
	__u8 data[FJQ_DATA_LEN];
	char message[FJQ_MESSAGE_LEN];
};

/**
 * struct fjq_request - a job, for FJQ_IOC_RUN and FJQ_IOC_SUBMIT
 * @op: the operation's name
 * @flags: zero
 * @args_given: a bit for each of @args that is given; the others are zero
 * @args: by position
 * @buffers: by position
 * @tag: comes back in the result
 * @result: FJQ_IOC_SUBMIT fills in only its id or message
 */
struct fjq_request {
	char op[FJQ_NAME_LEN];
	__u32 flags;
	__u32 args_given;
	__aligned_u64 args[FJQ_MAX_ARGS];
	struct fjq_buffer buffers[FJQ_MAX_BUFFERS];
	__aligned_u64 tag;
	struct fjq_result result;
};

#define FJQ_ANY_JOB		0
#define FJQ_NO_DEADLINE		(~0ULL)

/**
 * struct fjq_wait - for FJQ_IOC_WAIT, which collects a job
 * @id: a job of this descriptor's, or FJQ_ANY_JOB
 * @deadline_ns: on CLOCK_MONOTONIC; 0 does not wait, FJQ_NO_DEADLINE does for ever
 * @flags: zero
 * @result: the job's
 */
struct fjq_wait {
	__aligned_u64 id;
	__aligned_u64 deadline_ns;
	__aligned_u64 flags;
	struct fjq_result result;
};

/**
 * struct fjq_cancel - for FJQ_IOC_CANCEL
 * @id: a job of this descriptor's, or FJQ_ANY_JOB for all that it submitted
 * @flags: zero
 */
struct fjq_cancel {
	__aligned_u64 id;
	__aligned_u64 flags;
};

#define FJQ_STATE_QUEUED	0
#define FJQ_STATE_RUNNING	1
#define FJQ_STATE_FINISHED	2

/**
 * struct fjq_progress - for FJQ_IOC_PROGRESS
 * @id: in: a job of this descriptor's
 * @flags: zero
 * @state: FJQ_STATE_QUEUED, FJQ_STATE_RUNNING or FJQ_STATE_FINISHED
 * @done: bytes dealt with
 * @total: bytes in the job's buffers
 */
struct fjq_progress {
	__aligned_u64 id;
	__u32 flags;
	__u32 state;
	__aligned_u64 done;
	__aligned_u64 total;
};

/**
 * struct fjq_long_request - a job with outputs, for FJQ_IOC_RUN_LONG and FJQ_IOC_SUBMIT_MANY
 * @request: As for FJQ_IOC_RUN and FJQ_IOC_SUBMIT.  If it is refused, its result has id 0, the
 *	status and a message.
 * @output_lengths: as in &struct fjq_long_result, after a refusal or FJQ_IOC_RUN_LONG
 * @outputs: by position: FJQ_BUFFER_MEMORY, or FJQ_BUFFER_NONE for one that is not wanted
 */
struct fjq_long_request {
	struct fjq_request request;
	__aligned_u64 output_lengths[FJQ_MAX_OUTPUTS];
	struct fjq_buffer outputs[FJQ_MAX_OUTPUTS];
};

/**
 * struct fjq_long_result - how a job ended, from FJQ_IOC_WAIT_MANY
 * @result: as from FJQ_IOC_WAIT, with its usage and nr_usage as inputs
 * @output_lengths: The bytes at the start of each output that the job has filled.  For one
 *	that was not wanted, or is too small so that the status is -EMSGSIZE, those that it needs.
 */
struct fjq_long_result {
	struct fjq_result result;
	__aligned_u64 output_lengths[FJQ_MAX_OUTPUTS];
};

#define FJQ_MAX_BATCH		1024

/**
 * struct fjq_submit_many - for FJQ_IOC_SUBMIT_MANY, which starts several jobs in order
 * @requests: the address of an array of &struct fjq_long_request
 * @count: its length, from 1 to FJQ_MAX_BATCH
 * @flags: zero
 *
 * The ioctl returns how many it dealt with, each either accepted or refused.  That is fewer
 * than @count only after a fault or a fatal signal, and it fails if that would be none.
 */
struct fjq_submit_many {
	__aligned_u64 requests;
	__u32 count;
	__u32 flags;
};

/**
 * struct fjq_run_many - for FJQ_IOC_RUN_MANY, which runs several jobs, one after another
 * @requests: the address of an array of &struct fjq_long_request
 * @count: its length, from 1 to FJQ_MAX_BATCH
 * @done: In: how many to skip, usually none.  Out: how many have their results.
 *
 * Each is run as by FJQ_IOC_RUN_LONG, and one that is refused or fails does not stop the rest.
 */
struct fjq_run_many {
	__aligned_u64 requests;
	__u32 count;
	__u32 done;
};

/**
 * struct fjq_wait_many - for FJQ_IOC_WAIT_MANY, which collects several jobs
 * @results: the address of an array of &struct fjq_long_result
 * @count: its length, from 1 to FJQ_MAX_BATCH
 * @least: sleep until this many have finished, or all that there are; from 1 to @count
 * @id: FJQ_ANY_JOB; or the one job to collect, if @count is 1
 * @deadline_ns: as in &struct fjq_wait
 * @flags: zero
 *
 * The ioctl returns how many it collected, in the order that they finished.  At the deadline
 * or a signal it collects those that have, and fails as FJQ_IOC_WAIT does only if none has.
 */
struct fjq_wait_many {
	__aligned_u64 results;
	__u32 count;
	__u32 least;
	__aligned_u64 id;
	__aligned_u64 deadline_ns;
	__aligned_u64 flags;
};

#define FJQ_MAX_LENT		1024

/**
 * struct fjq_lend - for FJQ_IOC_LEND: this descriptor's jobs are to run on the caller's threads
 * @nr_threads: the most that may be in FJQ_IOC_WORK at once, up to FJQ_MAX_LENT
 * @flags: zero
 *
 * A descriptor that has no jobs can do this once; otherwise it gets EBUSY.  From then on, any
 * other process that uses it to submit, lend or work gets EPERM.  A second call with
 * @nr_threads 0 ends the loan: it cancels the jobs, and FJQ_IOC_WORK and further requests
 * fail with ESHUTDOWN.
 *
 * FJQ_IOC_WORK takes no argument.  The calling thread runs the descriptor's jobs, and sleeps
 * while there are none.  It returns 0 whenever the kernel wants the thread back in user mode,
 * as for a signal or a CPU limit, and is then to be called again.  It fails with EBUSY if
 * @nr_threads are in it already, and with EINVAL before FJQ_IOC_LEND.
 */
struct fjq_lend {
	__u32 nr_threads;
	__u32 flags;
};

/* What FJQ_IOC_WHERE returns: the threads that would run the caller's FJQ_IOC_RUN. */
#define FJQ_ON_KTHREADS		0	/* the kernel's workers */
#define FJQ_ON_LOAN		1	/* the caller, and the threads lent to the descriptor */
#define FJQ_ON_CALLER		2	/* the caller alone, which may not submit jobs */

#define FJQ_IOC_MAGIC		0xFA

#define FJQ_IOC_INFO		_IOWR(FJQ_IOC_MAGIC, 0, struct fjq_info)
#define FJQ_IOC_OP_INFO		_IOWR(FJQ_IOC_MAGIC, 1, struct fjq_op_info)
#define FJQ_IOC_RUN		_IOWR(FJQ_IOC_MAGIC, 2, struct fjq_request)
#define FJQ_IOC_SUBMIT		_IOWR(FJQ_IOC_MAGIC, 3, struct fjq_request)
#define FJQ_IOC_WAIT		_IOWR(FJQ_IOC_MAGIC, 4, struct fjq_wait)
#define FJQ_IOC_CANCEL		_IOW(FJQ_IOC_MAGIC, 5, struct fjq_cancel)
#define FJQ_IOC_PROGRESS	_IOWR(FJQ_IOC_MAGIC, 6, struct fjq_progress)
#define FJQ_IOC_OUTPUT_INFO	_IOWR(FJQ_IOC_MAGIC, 16, struct fjq_output_info)
#define FJQ_IOC_SUBMIT_MANY	_IOW(FJQ_IOC_MAGIC, 17, struct fjq_submit_many)
#define FJQ_IOC_WAIT_MANY	_IOW(FJQ_IOC_MAGIC, 18, struct fjq_wait_many)
#define FJQ_IOC_LEND		_IOW(FJQ_IOC_MAGIC, 19, struct fjq_lend)
#define FJQ_IOC_WORK		_IO(FJQ_IOC_MAGIC, 20)
#define FJQ_IOC_RUN_LONG	_IOWR(FJQ_IOC_MAGIC, 21, struct fjq_long_request)
#define FJQ_IOC_WHERE		_IO(FJQ_IOC_MAGIC, 22)
#define FJQ_IOC_RUN_MANY	_IOWR(FJQ_IOC_MAGIC, 23, struct fjq_run_many)

/* The arguments, buffers and outputs of "verity". */
#define FJQ_VERITY_HASH		0	/* FJQ_HASH_, numbered as in fs-verity */
#define FJQ_VERITY_BLOCK_SIZE	1
#define FJQ_VERITY_DATA		0
#define FJQ_VERITY_SALT		1
#define FJQ_VERITY_TREE		0	/* the Merkle tree, its root level first */
#define FJQ_VERITY_DESCRIPTOR	1	/* struct fsverity_descriptor, of 256 bytes */

#define FJQ_HASH_SHA256		1
#define FJQ_HASH_SHA512		2

/* The one argument of "sum", "scan" and "sort". */
#define FJQ_TYPE_S32		0
#define FJQ_TYPE_U32		1
#define FJQ_TYPE_S64		2
#define FJQ_TYPE_U64		3

#endif /* _UAPI_LINUX_FJQ_H */
