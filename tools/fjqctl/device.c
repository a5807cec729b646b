// SPDX-License-Identifier: GPL-2.0
/* Opening the device, lending it threads, and explaining its refusals. */

#include <errno.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fjqctl.h"

/* For the return value of a call that only a broken or outdated device fails. */
int device_check(int ret, const char *what)
{
	if (ret == -ENOTTY)
		die(EXIT_FAILURE, "the loaded fjq module is older than this program; reload it");
	if (ret < 0)
		die(EXIT_FAILURE, "cannot %s: %s", what, strerror(-ret));
	return ret;
}

static bool is_administrator(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = { };

	return !syscall(SYS_capget, &header, data) &&
	       (data[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN));
}

/* With no threads lent: for a command that runs no jobs. */
int open_bare_device(void)
{
	int device = fjq_open();

	if (device < 0)
		die(EXIT_FAILURE, "%s", fjq_open_error(device));
	return device;
}

/* For running jobs: on threads of this process, unless --kernel-threads says otherwise. */
int open_device(void)
{
	/* It lasts until the process exits. */
	static struct fjq_loan *loan;
	int count, device, err;

	if (options.kernel_threads && !is_administrator())
		die(EXIT_FAILURE, "--kernel-threads needs CAP_SYS_ADMIN, as %s; leave it out",
		    "no limit of yours applies to those threads");
	if (options.kernel_threads)
		return open_bare_device();

	count = options.nr_threads ?: (unsigned int)device_check(fjq_default_threads(),
								 "count the CPUs");
	/* pids.max may allow fewer threads than CPUs.  A failed loan spoils its descriptor. */
	for (;; count /= 2) {
		device = open_bare_device();
		err = fjq_lend(device, count, &loan);
		if (err != -EAGAIN || options.nr_threads || count == 1)
			break;
		close(device);
	}
	if (err == -EAGAIN)
		die(EXIT_FAILURE, "cannot start %d more threads; raise ulimit -u or pids.max",
		    count);
	device_check(err, "start its own threads");
	return device;
}

/* After a job has failed with @err: say, once, if an option would have let it run. */
void device_advise(int err)
{
	static bool said;

	if (err != -EOVERFLOW || options.kernel_threads || said)
		return;
	said = true;
	complain("if the job is too deep for this process's threads, try --kernel-threads");
}
