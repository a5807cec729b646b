// SPDX-License-Identifier: GPL-2.0
/* Opening the device, with or without threads of our own, and explaining its refusals. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "fjqctl.h"

#define LENT_ONLY	"/sys/module/fjq/parameters/lent_only"

/* For the return value of a call that only a broken or outdated device fails. */
int device_check(int ret, const char *what)
{
	if (ret == -ENOTTY)
		die(EXIT_FAILURE, "the loaded fjq module is older than this program; reload it");
	if (ret < 0)
		die(EXIT_FAILURE, "cannot %s: %s", what, strerror(-ret));
	return ret;
}

int open_device(void)
{
	/* It lasts until the process exits. */
	static struct fjq_loan *loan;
	int device = fjq_open();

	if (device < 0)
		die(EXIT_FAILURE, "%s", fjq_open_error(device));
	if (options.own_threads)
		device_check(fjq_lend(device, options.nr_threads, &loan), "start its own threads");
	return device;
}

/* After a job has failed with @err: say, once, if an option would have let it run. */
void device_advise(int err)
{
	static bool looked;
	FILE *file;

	if (err != -EPERM || options.own_threads || looked)
		return;
	looked = true;
	file = fopen(LENT_ONLY, "re");
	if (!file)
		return;
	if (getc(file) == 'Y')
		complain("this machine keeps the kernel's workers for root; add --own-threads");
	fclose(file);
}
