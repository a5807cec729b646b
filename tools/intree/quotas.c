// SPDX-License-Identifier: GPL-2.0
/* Usage: quotas DEVICE.  Prints "user ID INODES BYTES" for each user, and so for each group. */

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <sys/quota.h>

static void print_quotas(const char *device, unsigned int type, const char *name)
{
	unsigned int command = QCMD((unsigned int)Q_GETNEXTQUOTA, type);
	struct if_nextdqblk quota;

	for (int id = 0; !quotactl(command, device, id, (void *)&quota); id = quota.dqb_id + 1)
		printf("%s %u %llu %llu\n", name, quota.dqb_id, quota.dqb_curinodes,
		       quota.dqb_curspace);
	if (errno != ENOENT)
		err(1, "the %s quotas of %s", name, device);
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: quotas DEVICE");
	print_quotas(argv[1], USRQUOTA, "user");
	print_quotas(argv[1], GRPQUOTA, "group");
	return 0;
}
