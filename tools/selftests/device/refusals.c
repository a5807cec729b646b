// SPDX-License-Identifier: GPL-2.0
/* Each way in which a request can be wrong: its errno, and what its message names. */

#include <sys/stat.h>

#include "harness.h"

static void refused(struct fjq_request request, int err, const char *names)
{
	EQUAL(fjq_run(dev, &request), err);
	if (!strstr(request.result.message, names))
		printf("# the message is: %s\n", request.result.message);
	CHECK(strstr(request.result.message, names));
}

/* A request for @op on some memory, which is right until @change is made to @r. */
#define REFUSAL(name, op, change, err, names)			\
static void refuses_##name(void);				\
TEST(refuses_##name)						\
{								\
	struct fjq_request r = on_memory(op, map(PAGE), 64);	\
								\
	change;							\
	refused(r, -(err), names);				\
}

static int pipe_end(void)
{
	int ends[2];

	EQUAL(pipe(ends), 0);
	return ends[0];
}

static struct fjq_buffer whole(int file, uint64_t start, uint64_t length)
{
	return (struct fjq_buffer) { FJQ_BUFFER_WHOLE_FILE, file, start, length };
}

#define MEMORY(r, at, length)	fjq_request_memory(&(r), 0, at, length)
#define RANGE(r, fd, at, len)	fjq_request_file(&(r), 0, fd, at, len)

REFUSAL(an_unknown_operation, "nothing", r.tag = 0, EOPNOTSUPP, "\"nothing\"")
REFUSAL(a_name_without_its_end, "crc32c", memset(r.op, 'a', sizeof(r.op)), EINVAL, "name")
REFUSAL(a_name_that_is_not_plain, "%s\n", r.tag = 0, EINVAL, "name")
REFUSAL(unknown_flags, "crc32c", r.flags = 1, EINVAL, "flags")
REFUSAL(a_reserved_field, "crc32c", r.result.reserved = 1, EINVAL, "reserved")
REFUSAL(too_many_arguments, "crc32c", fjq_request_arg(&r, 0, 0), EINVAL, "too many")
REFUSAL(an_argument_past_the_last, "sum", r.args_given = 1 << FJQ_MAX_ARGS, EINVAL, "too many")
REFUSAL(an_argument_not_marked, "sum", r.args[0] = 1, EINVAL, "args_given")
REFUSAL(an_argument_too_large, "sum", fjq_request_arg(&r, 0, 4), EDOM, "from 0 to 3")
REFUSAL(an_argument_too_small, "verity", fjq_request_arg(&r, 0, 0), EDOM, "from 1 to 2")
REFUSAL(an_odd_block_size, "verity", fjq_request_arg(&r, 1, 1000), EDOM, "power of two")
REFUSAL(a_block_too_small, "verity", (fjq_request_arg(&r, 0, 2), fjq_request_arg(&r, 1, 64)),
	EDOM, "two digests")
REFUSAL(a_long_salt, "verity", fjq_request_memory(&r, 1, map(PAGE), 33), EMSGSIZE, "32 bytes")
REFUSAL(a_missing_buffer, "crc32c", r.buffers[0] = r.buffers[1], EINVAL, "missing")
REFUSAL(too_many_buffers, "crc32c", r.buffers[1] = r.buffers[0], EINVAL, "too many")
REFUSAL(rubbish_in_an_unused_buffer, "crc32c", r.buffers[1].length = 1, EINVAL, "zero")
REFUSAL(an_unknown_type_of_buffer, "crc32c", r.buffers[0].type = 3, EINVAL, "type")
REFUSAL(memory_with_a_descriptor, "crc32c", r.buffers[0].fd = 1, EINVAL, "descriptor")
REFUSAL(too_much_memory, "crc32c", r.buffers[0].length = 65ULL << 30, EFBIG, "64 GiB")
REFUSAL(a_kernel_address, "crc32c", r.buffers[0].start = -4096, EFAULT, "address")
REFUSAL(unmapped_memory, "crc32c", MEMORY(r, unmapped_after(PAGE), PAGE + 1), EFAULT, "mapped")
REFUSAL(sorting_what_is_read_only, "sort",
	MEMORY(r, mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 8),
	EFAULT, "writable")
REFUSAL(part_of_an_integer, "sum", r.buffers[0].length = 9, EINVAL, "whole number")
REFUSAL(a_crooked_array, "sort", r.buffers[0].start++, EINVAL, "aligned")
REFUSAL(sorting_a_file, "sort", RANGE(r, sparse_file(8), 0, 8), EINVAL, "memory")
REFUSAL(a_closed_descriptor, "crc32c", RANGE(r, 999, 0, 0), EBADF, "999")
REFUSAL(a_write_only_file, "crc32c", RANGE(r, open("/tmp", O_TMPFILE | O_WRONLY, 0600), 0, 0),
	EBADF, "reading")
REFUSAL(a_path_descriptor, "crc32c", RANGE(r, open("/init", O_PATH), 0, 0), EBADF, "reading")
REFUSAL(a_directory, "crc32c", RANGE(r, open("/", O_RDONLY), 0, 0), EISDIR, "regular")
REFUSAL(a_pipe, "crc32c", RANGE(r, pipe_end(), 0, 0), ESPIPE, "regular")
REFUSAL(the_device_itself, "crc32c", RANGE(r, dev, 0, 0), ESPIPE, "regular")
REFUSAL(a_stream, "crc32c", RANGE(r, open("/proc/fjq_stream", O_RDONLY), 0, 0), ESPIPE, "seek")
REFUSAL(a_range_past_the_end, "crc32c", RANGE(r, sparse_file(8), 1, 8), ENODATA, "8 bytes")
REFUSAL(a_range_that_wraps, "crc32c", RANGE(r, sparse_file(8), 2, -1), ENODATA, "8 bytes")
REFUSAL(a_whole_file_of_size_0, "crc32c", r.buffers[0] = whole(sparse_file(0), 0, 0),
	ENODATA, "data")
REFUSAL(a_whole_file_with_a_start, "crc32c", r.buffers[0] = whole(sparse_file(8), 1, 0),
	EINVAL, "data")
REFUSAL(a_whole_file_with_a_length, "crc32c", r.buffers[0] = whole(sparse_file(8), 0, 8),
	EINVAL, "data")
REFUSAL(a_whole_pipe, "crc32c", r.buffers[0] = whole(pipe_end(), 0, 0), ESPIPE, "regular")
REFUSAL(sorting_a_whole_file, "sort", r.buffers[0] = whole(sparse_file(8), 0, 0), EINVAL, "memory")

/* The module registers its malformed operation of that index. */
static void registration_logs(unsigned int index, const char *word)
{
	int kmsg = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	struct fjq_request request = request_for("misregister");
	bool logged = false;
	char line[2048];
	ssize_t len;

	CHECK(lseek(kmsg, 0, SEEK_END) >= 0);
	fjq_request_arg(&request, 0, index);
	EQUAL(fjq_run(dev, &request), -EINVAL);
	while ((len = TEMP_FAILURE_RETRY(read(kmsg, line, sizeof(line) - 1))) > 0) {
		line[len] = '\0';
		logged |= strstr(line, "fjq") && strstr(line, word);
	}
	CHECK(logged);
}

TEST(refuses_a_malformed_operation_and_logs_why)
{
	registration_logs(0, "name");
	registration_logs(1, "default");
}

static int call(unsigned long cmd, void *arg)
{
	return ioctl(dev, cmd, arg) ? errno : 0;
}

TEST(refuses_malformed_ioctls)
{
	EQUAL(call(_IOWR(FJQ_IOC_MAGIC, 7, int), map(PAGE)), ENOTTY);
	EQUAL(call(_IOWR(FJQ_IOC_MAGIC + 1, 0, struct fjq_info), map(PAGE)), ENOTTY);
	EQUAL(call(_IOR(FJQ_IOC_MAGIC, 0, struct fjq_info), map(PAGE)), ENOTTY);
	EQUAL(call(_IOWR(FJQ_IOC_MAGIC, 0, int), map(PAGE)), EINVAL);
	EQUAL(call(FJQ_IOC_RUN, NULL), EFAULT);
	EQUAL(call(FJQ_IOC_INFO, &(struct fjq_info){ .reserved = 1 }), EINVAL);
	EQUAL(call(FJQ_IOC_OP_INFO, &(struct fjq_op_info){ .reserved = 1 }), EINVAL);
	EQUAL(call(FJQ_IOC_WAIT, &(struct fjq_wait){ .flags = 1 }), EINVAL);
	EQUAL(call(FJQ_IOC_CANCEL, &(struct fjq_cancel){ .flags = 1 }), EINVAL);
	EQUAL(call(FJQ_IOC_PROGRESS, &(struct fjq_progress){ .flags = 1 }), EINVAL);
	EQUAL(call(FJQ_IOC_LEND, &(struct fjq_lend){ .nr_threads = 1, .flags = 1 }), EINVAL);
	EQUAL(call(_IO(FJQ_IOC_MAGIC, 15), NULL), ENOTTY);
	EQUAL(call(_IO(FJQ_IOC_MAGIC, 255), NULL), ENOTTY);
}

TEST(a_longer_struct_works_if_the_rest_is_zero)
{
	struct {
		struct fjq_info info;
		uint64_t later;
	} grown = { };

	EQUAL(call(_IOWR(FJQ_IOC_MAGIC, 0, grown), &grown), 0);
	EQUAL(grown.info.abi_version, FJQ_ABI_VERSION);
	grown.later = 1;
	EQUAL(call(_IOWR(FJQ_IOC_MAGIC, 0, grown), &grown), E2BIG);
}

TEST(refuses_a_job_past_the_limit_until_one_is_collected)
{
	struct fjq_request request = on_memory("crc32c", "", 0);

	set_number(PARAMETERS "max_jobs", 2);
	submit(request);
	submit(request);
	EQUAL(fjq_submit(dev, &request), -EAGAIN);
	refused(request, -EAGAIN, PARAMETERS "max_jobs");
	EQUAL(collect(FJQ_ANY_JOB), 0);
	submit(request);
}

TEST(refuses_scratch_past_the_limit)
{
	set_number(PARAMETERS "max_scratch", 60000);
	refused(on_file("verity", sparse_file(4 * MIB), 0, 4 * MIB), -ENOBUFS, "max_scratch");
}

/* Each thread needs some 70,000 bytes for a leaf of a megabyte.  There are twice as many leaves. */
TEST(scratch_is_given_back_as_a_job_goes)
{
	uint64_t threads = get_number("/sys/kernel/fjq/dev/workers", "") + 4;
	uint64_t length = 2 * threads * MIB;
	struct fjq_request request = on_file("verity", sparse_file(length), 0, length);

	set_number(PARAMETERS "max_scratch", threads * 70000);
	EQUAL(fjq_run(dev, &request), 0);
}

TEST(only_root_may_open_the_device)
{
	struct stat st;

	EQUAL(fstat(dev, &st), 0);
	EQUAL(st.st_mode & 07777, 0600);
	EQUAL(setuid(NOBODY), 0);
	EQUAL(fjq_open(), -EACCES);
}
