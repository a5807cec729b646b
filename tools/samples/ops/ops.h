/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SAMPLE_OPS_H
#define _SAMPLE_OPS_H

#include <linux/fjq.h>
#include <linux/module.h>

extern const struct fjq_op fib_op, nqueens_op, uts_op;

#endif /* _SAMPLE_OPS_H */
