// SPDX-License-Identifier: GPL-2.0
/* For a guest with a disk, /dev/vda.  It is on /mnt, and /tmp is on it or on an overlay of it. */

#include <linux/fs.h>

#include "harness.h"

/* Overlayfs has O_TMPFILE only since Linux 6.10. */
static int new_file(const char *path, const void *bytes, size_t length, int flags)
{
	int writer = open(path, O_CREAT | O_TRUNC | O_WRONLY, 0600), file;

	EQUAL(write(writer, bytes, length), length);
	EQUAL(fsync(writer), 0);
	close(writer);
	file = open(path, flags);
	CHECK(file >= 0);
	unlink(path);
	return file;
}

static void check_crc(int file, uint64_t offset, const void *bytes, size_t length)
{
	struct fjq_request request = on_file("crc32c", file, offset, length);

	EQUAL(fjq_run(dev, &request), 0);
	EQUAL(crc_of(&request.result), crc_reference(bytes, length));
}

/* Direct I/O would refuse a range that is not aligned. */
TEST_IN("disk", o_direct_is_read_through_the_cache)
{
	char *bytes = random_bytes(2 * MIB);
	int file = new_file("/tmp/direct", bytes, 2 * MIB, O_RDONLY | O_DIRECT);

	check_crc(file, 1, bytes + 1, MIB + 2);
	lend_and_start(2);
	check_crc(file, 3, bytes + 3, MIB + 4);
	CHECK(fcntl(file, F_GETFL) & O_DIRECT);
}

/* A second open would send SIGIO, which kills.  /mnt is never an overlay. */
TEST_IN("disk", o_direct_keeps_a_write_lease)
{
	char *bytes = random_bytes(MIB);
	int file = new_file("/mnt/leased", bytes, MIB, O_RDONLY | O_DIRECT);

	EQUAL(fcntl(file, F_SETLEASE, F_WRLCK), 0);
	check_crc(file, 1, bytes + 1, MIB - 2);
	EQUAL(fcntl(file, F_GETLEASE), F_WRLCK);
}

static void ignore(int sig)
{
}

static void *give_up_lease(void *file)
{
	block_signals();
	while (fcntl(*(int *)file, F_GETLEASE) == F_WRLCK)
		nap_us(1000);
	nap_us(50000);
	fcntl(*(int *)file, F_SETLEASE, F_UNLCK);
	return NULL;
}

/* On an overlay the file is opened again.  That waits for the lease, whose SIGIO interrupts it. */
TEST_IN("disk", a_signal_does_not_fail_the_second_open_of_an_o_direct_file)
{
	char *bytes = random_bytes(MIB);
	static int file;

	file = new_file("/tmp/leased", bytes, MIB, O_RDONLY | O_DIRECT);
	sigaction(SIGIO, &(struct sigaction){ .sa_handler = ignore }, NULL);
	EQUAL(fcntl(file, F_SETLEASE, F_WRLCK), 0);
	start_thread(give_up_lease, &file);
	check_crc(file, 1, bytes + 1, MIB - 2);
}

/* Writeback does not know of a pinned page that is written later, and may lose that. */
TEST_IN("disk", a_shared_mapping_of_a_file_is_read_but_not_written)
{
	int file = new_file("/tmp/mapped", map(PAGE), PAGE, O_RDWR);
	void *shared = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	void *private = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
	struct fjq_request sort = on_memory("sort", shared, PAGE);
	struct fjq_long_request output = {
		.request = on_memory("unary", "", 0),
		.outputs = { { FJQ_BUFFER_MEMORY, 0, (uintptr_t)shared, PAGE } },
	};

	CHECK(shared != MAP_FAILED && private != MAP_FAILED);
	/* A page that is writable and dirty already could be pinned without a fault. */
	memset(shared, 1, PAGE);
	EQUAL(fjq_run(dev, &sort), -EFAULT);
	CHECK(sort.result.message[0]);
	EQUAL(submit_many(&output, 1), 1);
	EQUAL(output.request.result.status, -EFAULT);
	EQUAL(collect(submit(on_memory("sum", shared, PAGE))), 0);
	EQUAL(collect(submit(on_memory("sort", private, PAGE))), 0);
	EQUAL(collect(submit(on_memory("sort", map_shared(PAGE), PAGE))), 0);
}

TEST_IN("disk", a_block_device_is_read_up_to_its_size)
{
	char *bytes = random_bytes(PAGE);
	int file = new_file("/mnt/block", bytes, PAGE, O_RDONLY), disk = open("/dev/vda", O_RDONLY);
	struct fjq_request request;
	struct fjq_progress progress;
	int block = 0, block_size;
	uint64_t size;

	EQUAL(ioctl(file, FIGETBSZ, &block_size), 0);
	EQUAL(ioctl(file, FIBMAP, &block), 0);
	check_crc(disk, (uint64_t)block * block_size + 1, bytes + 1, block_size - 1);

	EQUAL(ioctl(disk, BLKGETSIZE64, &size), 0);
	EQUAL(collect(submit(on_file("crc32c", disk, size - PAGE, PAGE))), 0);
	request = on_file("crc32c", disk, size - PAGE, PAGE + 1);
	EQUAL(fjq_run(dev, &request), -ENODATA);

	request.buffers[0] = (struct fjq_buffer) { .type = FJQ_BUFFER_WHOLE_FILE, .fd = disk };
	EQUAL(fjq_get_progress(dev, submit(request), &progress), 0);
	EQUAL(progress.total, size);
}
