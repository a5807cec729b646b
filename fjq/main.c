// SPDX-License-Identifier: GPL-2.0

#include <linux/module.h>

#include "dev/device.h"
#include "ops/ops.h"
#include "sched/debugfs.h"
#include "sched/pool.h"

static int __init fjq_init(void)
{
	int err;

	err = fjq_sched_init();
	if (err)
		return err;
	err = fjq_ops_init();
	if (err)
		goto err_sched;
	err = fjq_dev_init();
	if (err)
		goto err_ops;
	fjq_debugfs_init();
	return 0;

err_ops:
	fjq_ops_exit();
err_sched:
	fjq_sched_exit();
	return err;
}

static void __exit fjq_exit(void)
{
	fjq_debugfs_exit();
	fjq_dev_exit();
	fjq_ops_exit();
	fjq_sched_exit();
}

/* When built in, be ready before the drivers that use it. */
fs_initcall(fjq_init);
module_exit(fjq_exit);

MODULE_DESCRIPTION("Fork/join parallelism with work stealing");
MODULE_LICENSE("GPL");
MODULE_VERSION("1.0.0");
