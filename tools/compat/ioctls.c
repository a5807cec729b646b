// SPDX-License-Identifier: GPL-2.0
/* Print those of IOCTLS, which is a list of X(NAME), that /dev/fjq knows. */

#include <errno.h>
#include <fcntl.h>
#include <linux/fjq.h>
#include <stdio.h>
#include <sys/ioctl.h>

/* The device checks the number and the size first, so only a known call gets to fault. */
static void try(int fd, unsigned long cmd, const char *name)
{
	if (ioctl(fd, cmd, NULL) && errno == EFAULT)
		puts(name);
}

#define X(cmd)	try(fd, cmd, #cmd)

int main(void)
{
	int fd = open("/dev/fjq", O_RDWR);

	IOCTLS;
	return fd < 0;
}
