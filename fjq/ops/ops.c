// SPDX-License-Identifier: GPL-2.0
/* The built-in operations. */

#include <crypto/hash.h>
#include <linux/kmod.h>

#include "../compat.h"
#include "ops.h"

static const struct fjq_op * const fjq_builtin_ops[] = {
	&fjq_verity_op,
	&fjq_crc32c_op,
	&fjq_sum_op,
	&fjq_scan_op,
	&fjq_sort_op,
};

/* By the crypto API, as the library calls of older kernels are not accelerated. */
static const char * const fjq_drivers[FJQ_OP_NR_HASHES] = {
	[FJQ_OP_SHA256] = "sha256",
	[FJQ_OP_SHA512] = "sha512",
	[FJQ_OP_CRC32C] = FJQ_CRC32C_DRIVER,
};

/* Each is set once, by cmpxchg(), and then serves every job. */
static struct crypto_shash *fjq_hashes[FJQ_OP_NR_HASHES];

/* Returns NULL for a hash that needs no driver. */
struct crypto_shash *fjq_op_hash(struct fjq_req *req, enum fjq_op_hash hash)
{
	/* Pairs with the cmpxchg() below. */
	struct crypto_shash *tfm = smp_load_acquire(&fjq_hashes[hash]), *other;
	const char *name = fjq_drivers[hash];

	if (tfm || !name)
		return tfm;
	tfm = crypto_alloc_shash(name, 0, 0);
	if (tfm == ERR_PTR(-ENOENT))
		return ERR_PTR(fjq_req_fail(req, -ENOPKG, "the kernel has no %s; load its module",
					    name));
	other = IS_ERR(tfm) ? NULL : cmpxchg(&fjq_hashes[hash], NULL, tfm);
	if (other)
		crypto_free_shash(tfm);
	return other ?: tfm;
}

static void fjq_ops_unregister(size_t count)
{
	while (count--)
		fjq_op_unregister(fjq_builtin_ops[count]);
}

int fjq_ops_init(void)
{
	/* The crypto API loads no accelerated driver if a generic one is built in. */
	for (int hash = 0; hash < FJQ_OP_NR_HASHES; hash++) {
		if (__is_defined(MODULE) && fjq_drivers[hash])
			request_module("crypto-%s", fjq_drivers[hash]);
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
	for (int hash = 0; hash < FJQ_OP_NR_HASHES; hash++)
		crypto_free_shash(fjq_hashes[hash]);
}
