// SPDX-License-Identifier: GPL-2.0
/* Files that change under a job, or whose size the kernel has only cached. */

#include <linux/fuse.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "harness.h"

static void check_stale(uint64_t id)
{
	struct fjq_result result = { };

	open_gate();
	EQUAL(wait_for(id, -1, &result), 0);
	EQUAL(result.status, -ESTALE);
	CHECK(strstr(result.message, "changed"));
}

TEST(a_file_that_grows_during_a_job_is_an_error)
{
	int file = sparse_file(PAGE);
	uint64_t id = submit(on_file("late_read", file, 0, PAGE));

	EQUAL(pwrite(file, "x", 1, PAGE), 1);
	check_stale(id);
}

/* Some kernels take a file's times from a clock that moves only at each tick. */
static void await_tick(void)
{
	struct timespec then, now;

	clock_gettime(CLOCK_REALTIME_COARSE, &then);
	SOON(!clock_gettime(CLOCK_REALTIME_COARSE, &now) && memcmp(&then, &now, sizeof(now)));
}

TEST(a_file_that_is_rewritten_during_a_job_is_an_error_whatever_its_mtime)
{
	int file = sparse_file(PAGE);
	uint64_t id = submit(on_file("late_read", file, 0, PAGE));
	struct stat st;

	EQUAL(fstat(file, &st), 0);
	await_tick();
	EQUAL(pwrite(file, "x", 1, 0), 1);
	EQUAL(futimens(file, (struct timespec []){ st.st_atim, st.st_mtim }), 0);
	check_stale(id);
}

TEST(a_read_that_task_work_cuts_short_is_made_again_from_its_start)
{
	struct fjq_result result = { };

	lend_and_start(1);
	EQUAL(wait_for(submit(on_file("crc32c", open("/proc/fjq_nudged", O_RDONLY), 0, 9)), -1,
		       &result), 0);
	EQUAL(result.status, 0);
	EQUAL(crc_of(&result), 0xe3069283);
}

/* A FUSE filesystem that is one file.  It lets the kernel cache the size for an hour. */

#define REMOTE		"/tmp/remote"
#define SMALL		100000
#define GROWN		150000

static char *remote_bytes;
static size_t *remote_size;

static void answer(int fuse, const struct fuse_in_header *in, int err, void *data, size_t len)
{
	struct fuse_out_header out = { sizeof(out) + len, err, in->unique };

	/* This fails if the request has been interrupted meanwhile. */
	(void)!writev(fuse, (struct iovec []){ { &out, sizeof(out) }, { data, len } }, 2);
}

static void serve(int fuse, const struct fuse_in_header *in)
{
	uint64_t size = __atomic_load_n(remote_size, __ATOMIC_RELAXED);
	struct fuse_init_out init = { .major = 7, .minor = 31, .max_write = PAGE };
	struct fuse_attr_out attr = {
		.attr_valid = 3600,
		.attr = { .ino = FUSE_ROOT_ID, .size = size, .mode = S_IFREG | 0444, .nlink = 1 },
	};
	const struct fuse_read_in *range = (const void *)(in + 1);
	struct fuse_open_out opened = { };
	uint64_t left;

	switch (in->opcode) {
	case FUSE_INIT:
		answer(fuse, in, 0, &init, sizeof(init));
		break;
	case FUSE_GETATTR:
		answer(fuse, in, 0, &attr, sizeof(attr));
		break;
	case FUSE_OPEN:
		answer(fuse, in, 0, &opened, sizeof(opened));
		break;
	case FUSE_READ:
		left = range->offset < size ? size - range->offset : 0;
		answer(fuse, in, 0, remote_bytes + range->offset,
		       left < range->size ? left : range->size);
		break;
	case FUSE_FORGET:
	case FUSE_INTERRUPT:
		break;
	default:
		answer(fuse, in, -EOPNOTSUPP, NULL, 0);
	}
}

static int open_remote(void)
{
	int fuse = open("/dev/fuse", O_RDWR), file;
	char options[64];
	struct stat st;

	CHECK(fuse >= 0);
	remote_bytes = random_bytes(GROWN);
	remote_size = map_shared(sizeof(*remote_size));
	*remote_size = SMALL;
	close(creat(REMOTE, 0600));
	snprintf(options, sizeof(options), "fd=%d,rootmode=100000,user_id=0,group_id=0", fuse);
	EQUAL(mount("remote", REMOTE, "fuse", 0, options), 0);
	if (!fork()) {
		void *request = map(MIB);

		close(dev);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		while (read(fuse, request, MIB) > 0)
			serve(fuse, request);
		_exit(EXIT_SUCCESS);
	}
	close(fuse);
	file = open(REMOTE, O_RDONLY);
	EQUAL(umount2(REMOTE, MNT_DETACH), 0);
	EQUAL(fstat(file, &st), 0);
	EQUAL(st.st_size, SMALL);
	return file;
}

TEST_IN("fuse", a_whole_file_has_the_size_that_its_server_gives)
{
	struct fjq_request request = on_file("crc32c", open_remote(), 0, 0);

	request.buffers[0].type = FJQ_BUFFER_WHOLE_FILE;
	__atomic_store_n(remote_size, GROWN, __ATOMIC_RELAXED);
	EQUAL(fjq_run(dev, &request), 0);
	EQUAL(crc_of(&request.result), crc_reference(remote_bytes, GROWN));
}

TEST_IN("fuse", a_file_that_grows_on_its_server_during_a_job_is_an_error)
{
	uint64_t id = submit(on_file("late_read", open_remote(), 0, SMALL));

	__atomic_store_n(remote_size, GROWN, __ATOMIC_RELAXED);
	check_stale(id);
}
