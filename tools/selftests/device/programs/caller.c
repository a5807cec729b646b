// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: caller fjq_run|ioctl FILE
 *
 * For guest/limits.sh: print a file's fs-verity digest, through libfjq or the bare ioctl.
 */

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libfjq.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

int main(int argc, char **argv)
{
	struct fjq_request request;
	int device = fjq_open(), file, status;

	if (argc != 3)
		errx(2, "usage: caller fjq_run|ioctl FILE");
	if (device < 0)
		errx(1, "%s", fjq_open_error(device));
	file = open(argv[2], O_RDONLY);
	if (file < 0)
		err(1, "%s", argv[2]);
	fjq_request_init(&request, "verity");
	request.buffers[0] = (struct fjq_buffer) { .type = FJQ_BUFFER_WHOLE_FILE, .fd = file };
	if (!strcmp(argv[1], "fjq_run"))
		status = fjq_run(device, &request);
	else
		status = ioctl(device, FJQ_IOC_RUN, &request) ? -errno : 0;
	if (status)
		errx(1, "%s", fjq_result_error(&request.result, status));
	for (unsigned int i = 0; i < request.result.data_len; i++)
		printf("%02x", request.result.data[i]);
	putchar('\n');
	return 0;
}
