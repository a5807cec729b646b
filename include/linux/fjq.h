/* SPDX-License-Identifier: GPL-2.0 */
/*
 * fjq: fork/join parallelism with work stealing.  See Documentation/guide.rst.
 *
 * This is all of fjq.  Each of these headers also stands alone, so a user of work items and
 * loops need not see the algorithms' state or the device's operations.
 */
#ifndef _LINUX_FJQ_H
#define _LINUX_FJQ_H

#include <linux/fjq/algo.h>
#include <linux/fjq/charge.h>
#include <linux/fjq/completer.h>
#include <linux/fjq/job.h>
#include <linux/fjq/op.h>
#include <linux/fjq/pool.h>
#include <linux/fjq/states.h>
#include <linux/fjq/task.h>
#include <linux/fjq/typed.h>
#include <linux/fjq/work.h>

#endif /* _LINUX_FJQ_H */
