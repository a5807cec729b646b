// SPDX-License-Identifier: GPL-2.0
/* The built-in operations. */

#include <crypto/hash.h>
#include <linux/kmod.h>

#include "ops.h"

static const struct fjq_op * const fjq_builtin_ops[] = {
	&fjq_verity_op,
	&fjq_crc32c_op,
	&fjq_sum_op,
	&fjq_scan_op,
	&fjq_sort_op,
};

/*
 * By the crypto API rather than the library calls, which on older kernels are
 * not accelerated or in a module that a bare insmod would not load.
 */
struct crypto_shash *fjq_op_hash(struct fjq_req *req, const char *name)
{
	struct crypto_shash *tfm = crypto_alloc_shash(name, 0, 0);

	if (tfm == ERR_PTR(-ENOENT))
		return ERR_PTR(fjq_req_fail(req, -ENOPKG, "the kernel has no %s; load its module",
					    name));
	return tfm;
}

static void fjq_ops_unregister(size_t count)
{
	while (count--)
		fjq_op_unregister(fjq_builtin_ops[count]);
}

int fjq_ops_init(void)
{
	/* The crypto API loads no accelerated driver if a generic one is built in. */
	if (__is_defined(MODULE)) {
		request_module("crypto-sha256");
		request_module("crypto-sha512");
		request_module("crypto-crc32c");
	}

	for (size_t i = 0; i < ARRAY_SIZE(fjq_builtin_ops); i++) {
		int err = fjq_op_register(fjq_builtin_ops[i]);

		if (err) {
			fjq_ops_unregister(i);
			return err;
		}
	}
	return 0;
}

void fjq_ops_exit(void)
{
	fjq_ops_unregister(ARRAY_SIZE(fjq_builtin_ops));
}
