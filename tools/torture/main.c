// SPDX-License-Identifier: GPL-2.0
/*
 * A torture test of fjq, which runs from loading to unloading.  A failure is a
 * kernel warning that gives the seed.  tools/torture/run drives it.
 */

#include <linux/kthread.h>
#include <linux/module.h>

#include "torture.h"

#define NR_DRIVERS	3

unsigned int seed = 1;
module_param(seed, uint, 0444);
MODULE_PARM_DESC(seed, "Settles every tree and every pool");

unsigned int log_size = 16;
module_param(log_size, uint, 0444);
MODULE_PARM_DESC(log_size, "From 12 to 30: no tree has more tasks than two to this power");

atomic_long_t tasks_run;

static int tasks_get(char *buffer, const struct kernel_param *param)
{
	return sysfs_emit(buffer, "%ld\n", atomic_long_read(&tasks_run));
}

static const struct kernel_param_ops tasks_ops = { .get = tasks_get };
module_param_cb(tasks, &tasks_ops, NULL, 0444);
MODULE_PARM_DESC(tasks, "Counts the tasks that have run");

static struct task_struct *drivers[NR_DRIVERS];

static int __init torture_init(void)
{
	if (log_size < 12 || log_size > 30)
		return -EINVAL;
	for (long i = 0; i < NR_DRIVERS; i++) {
		drivers[i] = kthread_run(driver_main, (void *)i, "torture/%ld", i);
		WARN_ON(IS_ERR(drivers[i]));
	}
	return 0;
}

static void __exit torture_exit(void)
{
	for (int i = 0; i < NR_DRIVERS; i++) {
		if (!IS_ERR(drivers[i]))
			kthread_stop(drivers[i]);
	}
}

module_init(torture_init);
module_exit(torture_exit);

MODULE_DESCRIPTION("Torture test of fjq");
MODULE_LICENSE("GPL");
