// SPDX-License-Identifier: GPL-2.0

#include <linux/module.h>

#include "dev/device.h"
#include "ops/bpf.h"
#include "ops/ops.h"
#include "sched/pool/main.h"
#include "sched/watch/watch.h"

/* What users see of fjq.  None of it is needed to run a job. */
static int __init fjq_interfaces_init(void)
{
	int err;

	/* Built in, the scheduler may have failed to start. */
	if (!fjq_wq)
		return -ENODEV;
	err = fjq_sysfs_init() ?: fjq_ops_init();
	if (err)
		return err;
	err = fjq_bpf_init();
	if (err)
		goto undo_ops;
	err = fjq_dev_init();
	if (err)
		goto undo_bpf;
	fjq_debugfs_init();
	fjq_watchdog_init();
	return 0;

undo_bpf:
	fjq_bpf_exit();
undo_ops:
	fjq_ops_exit();
	return err;
}

#ifdef MODULE
static int __init fjq_init(void)
{
	int err = fjq_sched_init();

	if (err)
		return err;
	err = fjq_interfaces_init();
	if (err) {
		fjq_sched_exit();
		fjq_sysfs_exit();
	}
	return err;
}
module_init(fjq_init);
#else
/*
 * The kernel's first parallel jobs run just after the other CPUs come up, and no initcall
 * lies between the two.  So start before those CPUs do: each worker joins in with its CPU.
 */
early_initcall(fjq_sched_init);
fs_initcall(fjq_interfaces_init);
#endif

static void __exit fjq_exit(void)
{
	fjq_watchdog_exit();
	fjq_debugfs_exit();
	fjq_dev_exit();
	fjq_bpf_exit();
	fjq_ops_exit();
	fjq_sched_exit();
	fjq_sysfs_exit();
}
module_exit(fjq_exit);

MODULE_DESCRIPTION("Fork/join parallelism with work stealing");
MODULE_LICENSE("GPL");
MODULE_VERSION("2.0.0");
