// SPDX-License-Identifier: GPL-2.0
/* Offering operations on /dev/fjq.  Try: fjqctl run nqueens n=12 */

#include "ops.h"

static const struct fjq_op * const ops[] = { &fib_op, &nqueens_op, &uts_op };

static void unregister_first(size_t count)
{
	while (count--)
		fjq_op_unregister(ops[count]);
}

static int __init sample_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
		int err = fjq_op_register(ops[i]);

		if (err) {
			unregister_first(i);
			return err;
		}
	}
	return 0;
}

static void __exit sample_exit(void)
{
	unregister_first(ARRAY_SIZE(ops));
}

module_init(sample_init);
module_exit(sample_exit);

MODULE_DESCRIPTION("Sample operations for /dev/fjq");
MODULE_LICENSE("GPL");
