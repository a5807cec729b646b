// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: bpf-lifetime [PINNED]
 *
 * Print how many BPF programs the kernel has.  Or run the endless tree that is pinned there,
 * take away its pin and its only descriptor, see that it goes on, and cancel it.
 */

#include <err.h>
#include <errno.h>
#include <libfjq.h>
#include <linux/bpf.h>
#include <linux/fjq_bpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static union bpf_attr attr;

/* The kernel wants the bytes of @attr that a command does not use to be zero. */
static int bpf(int command)
{
	int ret = syscall(SYS_bpf, command, &attr, sizeof(attr));

	if (ret < 0 && errno != ENOENT)
		err(EXIT_FAILURE, "command %d", command);
	return ret;
}

static unsigned int count_programs(void)
{
	unsigned int count = 0;

	for (; !bpf(BPF_PROG_GET_NEXT_ID); count++) {
		__u32 id = attr.next_id;

		memset(&attr, 0, sizeof(attr));
		attr.start_id = id;
	}
	return count;
}

static struct bpf_prog_info describe(int fd)
{
	struct bpf_prog_info info = { };

	memset(&attr, 0, sizeof(attr));
	attr.info.bpf_fd = fd;
	attr.info.info_len = sizeof(info);
	attr.info.info = (uintptr_t)&info;
	bpf(BPF_OBJ_GET_INFO_BY_FD);
	return info;
}

/* This needs kernel.bpf_stats_enabled, and holds a descriptor only while it looks. */
static uint64_t calls_so_far(__u32 id)
{
	uint64_t calls;
	int fd;

	memset(&attr, 0, sizeof(attr));
	attr.prog_id = id;
	fd = bpf(BPF_PROG_GET_FD_BY_ID);
	if (fd < 0)
		errx(EXIT_FAILURE, "the program is gone, although its job is not");
	calls = describe(fd).run_cnt;
	close(fd);
	return calls;
}

static void await_more_calls(__u32 id)
{
	uint64_t before = calls_so_far(id);

	do {
		usleep(10000);
	} while (calls_so_far(id) < before + 1000);
}

int main(int argc, char **argv)
{
	struct fjq_result result = { };
	struct fjq_request request;
	int device, program, ret;
	__u32 id;

	if (argc < 2) {
		printf("%u\n", count_programs());
		return EXIT_SUCCESS;
	}

	attr.pathname = (uintptr_t)argv[1];
	program = bpf(BPF_OBJ_GET);
	if (program < 0)
		err(EXIT_FAILURE, "%s", argv[1]);
	id = describe(program).id;
	device = fjq_open();
	fjq_request_init(&request, "bpf_tree");
	fjq_request_arg(&request, FJQ_BPF_PROGRAM, program);
	ret = fjq_submit(device, &request);
	if (ret)
		errx(EXIT_FAILURE, "%s", fjq_result_error(&request.result, ret));

	await_more_calls(id);
	if (close(program) || unlink(argv[1]))
		err(EXIT_FAILURE, "letting go of the program");
	await_more_calls(id);
	ret = fjq_cancel(device, request.result.id) ?: fjq_wait(device, FJQ_ANY_JOB, -1, &result);
	if (ret)
		errx(EXIT_FAILURE, "ending the job: %s", strerror(-ret));
	puts(strerror(-result.status));
	return EXIT_SUCCESS;
}
