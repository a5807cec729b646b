// SPDX-License-Identifier: MIT

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>

#include "libfjq.h"
#include "loan.h"

/* The kernel asserts the same, so a 32-bit build of this proves one layout. */
static_assert(sizeof(struct fjq_op_info) == 1784, "layout");
static_assert(sizeof(struct fjq_request) == 504, "layout");
static_assert(sizeof(struct fjq_wait) == 368, "layout");
static_assert(sizeof(struct fjq_long_request) == 568, "layout");
static_assert(sizeof(struct fjq_long_result) == 360, "layout");
static_assert(sizeof(struct fjq_wait_many) == 40, "layout");

static int call(int fd, unsigned long cmd, void *arg)
{
	int ret = ioctl(fd, cmd, arg);

	return ret < 0 ? -errno : ret;
}

static uint64_t deadline_after(int timeout_ms)
{
	struct timespec now;

	if (timeout_ms <= 0)
		return timeout_ms ? FJQ_NO_DEADLINE : 0;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (now.tv_sec * 1000ULL + timeout_ms) * 1000000 + now.tv_nsec;
}

int fjq_open(void)
{
	int fd = open("/dev/fjq", O_RDWR | O_CLOEXEC);

	if (fd < 0)
		return -errno;
	fjq_forget_lent(fd);
	return fd;
}

const char *fjq_open_error(int err)
{
	switch (-err) {
	case ENOENT:
	case ENODEV:
	case ENXIO:
		return "the fjq module is not loaded; run modprobe fjq as root";
	case EACCES:
	case EPERM:
		return "no permission to open /dev/fjq; run as root, or join the group fjq";
	}
	return strerror(-err);
}

int fjq_get_info(int fd, struct fjq_info *info)
{
	memset(info, 0, sizeof(*info));
	return call(fd, FJQ_IOC_INFO, info);
}

int fjq_get_op(int fd, unsigned int index, struct fjq_op_info *op)
{
	*op = (struct fjq_op_info) { .index = index };
	return call(fd, FJQ_IOC_OP_INFO, op);
}

int fjq_find_op(int fd, const char *name, struct fjq_op_info *op)
{
	unsigned int index = 0;
	int err;

	do {
		err = fjq_get_op(fd, index++, op);
	} while (!err && strcmp(op->name, name));
	return err;
}

int fjq_get_outputs(int fd, const char *op, struct fjq_output_info *info)
{
	memset(info, 0, sizeof(*info));
	memcpy(info->op, op, strnlen(op, sizeof(info->op)));
	return call(fd, FJQ_IOC_OUTPUT_INFO, info);
}

void fjq_request_init(struct fjq_request *request, const char *op)
{
	memset(request, 0, sizeof(*request));
	memcpy(request->op, op, strnlen(op, sizeof(request->op)));
}

void fjq_request_arg(struct fjq_request *request, unsigned int index, uint64_t value)
{
	assert(index < FJQ_MAX_ARGS);
	request->args[index] = value;
	request->args_given |= 1U << index;
}

void fjq_request_memory(struct fjq_request *request, unsigned int index, const void *memory,
			size_t length)
{
	assert(index < FJQ_MAX_BUFFERS);
	request->buffers[index] =
		(struct fjq_buffer) { FJQ_BUFFER_MEMORY, 0, (uintptr_t)memory, length };
}

void fjq_request_file(struct fjq_request *request, unsigned int index, int file, uint64_t offset,
		      uint64_t length)
{
	assert(index < FJQ_MAX_BUFFERS);
	request->buffers[index] = (struct fjq_buffer) { FJQ_BUFFER_FILE, file, offset, length };
}

void fjq_request_output(struct fjq_long_request *request, unsigned int index, void *memory,
			size_t capacity)
{
	assert(index < FJQ_MAX_OUTPUTS);
	request->outputs[index] =
		(struct fjq_buffer) { FJQ_BUFFER_MEMORY, 0, (uintptr_t)memory, capacity };
}

int fjq_submit(int fd, struct fjq_request *request)
{
	request->result.message[0] = '\0';
	return call(fd, FJQ_IOC_SUBMIT, request);
}

int fjq_wait(int fd, uint64_t id, int timeout_ms, struct fjq_result *result)
{
	struct fjq_wait wait = {
		.id = id,
		.deadline_ns = deadline_after(timeout_ms),
		.result = { .usage = result->usage, .nr_usage = result->nr_usage },
	};
	int err = call(fd, FJQ_IOC_WAIT, &wait);

	if (!err)
		*result = wait.result;
	return err;
}

int fjq_run_many(int fd, struct fjq_long_request *requests, unsigned int count)
{
	struct fjq_run_many run = { .requests = (uintptr_t)requests, .count = count };

	return call(fd, FJQ_IOC_RUN_MANY, &run);
}

int fjq_submit_many(int fd, struct fjq_long_request *requests, unsigned int count)
{
	struct fjq_submit_many submit = { .requests = (uintptr_t)requests, .count = count };

	return call(fd, FJQ_IOC_SUBMIT_MANY, &submit);
}

int fjq_wait_many(int fd, struct fjq_long_result *results, unsigned int count, unsigned int least,
		  int timeout_ms)
{
	struct fjq_wait_many wait = {
		.results = (uintptr_t)results,
		.count = count,
		.least = least,
		.deadline_ns = deadline_after(timeout_ms),
	};

	return call(fd, FJQ_IOC_WAIT_MANY, &wait);
}

int fjq_cancel(int fd, uint64_t id)
{
	struct fjq_cancel cancel = { .id = id };

	return call(fd, FJQ_IOC_CANCEL, &cancel);
}

int fjq_get_progress(int fd, uint64_t id, struct fjq_progress *progress)
{
	*progress = (struct fjq_progress) { .id = id };
	return call(fd, FJQ_IOC_PROGRESS, progress);
}

const char *fjq_result_error(const struct fjq_result *result, int err)
{
	return result->message[0] ? result->message : strerror(-err);
}

/* Long division in 32-bit digits, as a 32-bit compiler has no __int128. */
const char *fjq_s128_format(struct fjq_s128 value, char *buffer)
{
	bool negative = value.high < 0;
	uint64_t low = negative ? -value.low : value.low;
	uint64_t high = negative ? ~(uint64_t)value.high + !low : (uint64_t)value.high;
	uint32_t digits[] = { high >> 32, high, low >> 32, low };
	char *text = buffer + FJQ_S128_LEN;

	*--text = '\0';
	do {
		uint64_t rest = 0;

		for (int i = 0; i < 4; i++) {
			rest = rest << 32 | digits[i];
			digits[i] = rest / 10;
			rest %= 10;
		}
		*--text = '0' + rest;
	} while (digits[0] | digits[1] | digits[2] | digits[3]);
	if (negative)
		*--text = '-';
	return text;
}
