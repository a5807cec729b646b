// SPDX-License-Identifier: GPL-2.0
/* CRC-32C, as a reduction: the CRCs of two pieces give the CRC of the whole. */

#include <crypto/hash.h>
#include <linux/module.h>

#include "ops.h"

/* Polynomials over GF(2), reflected: the top bit is x^0. */
#define CRC_POLY	0x82f63b78
#define CRC_ONE		BIT(31)
#define CRC_X8		(CRC_ONE >> 8)

struct crc_job {
	struct fjq_req *req;
	struct crypto_shash *tfm;
};

struct crc_piece {
	u32 crc;
	u64 length;
};

static u32 crc_multiply(u32 a, u32 b)
{
	u32 product = 0;

	for (; a; a <<= 1) {
		if (a & CRC_ONE)
			product ^= b;
		b = (b >> 1) ^ (b & 1 ? CRC_POLY : 0);
	}
	return product;
}

/* crc(A, B) is crc(A) * x^(8 * length of B) + crc(B): the inversions cancel out. */
static void crc_combine(void *acc, const void *next, void *arg)
{
	const struct crc_piece *b = next;
	struct crc_piece *a = acc;
	u32 power = CRC_X8;

	for (u64 n = b->length; n && a->crc; n >>= 1) {
		if (n & 1)
			a->crc = crc_multiply(a->crc, power);
		power = crc_multiply(power, power);
	}
	a->crc ^= b->crc;
	a->length += b->length;
}

static int crc_consume(const void *data, size_t len, void *desc)
{
	return crypto_shash_update(desc, data, len);
}

static int crc_fold(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg)
{
	struct crc_piece piece = { .length = end - start };
	const struct crc_job *job = arg;
	SHASH_DESC_ON_STACK(desc, job->tfm);
	__le32 crc;
	int err;

	desc->tfm = job->tfm;
	err = crypto_shash_init(desc) ?: fjq_req_read(w, job->req, 0, start, end, crc_consume, desc) ?:
	      crypto_shash_final(desc, (u8 *)&crc);
	if (err)
		return err;
	piece.crc = le32_to_cpu(crc);
	crc_combine(acc, &piece, NULL);
	return 0;
}

static int crc_run(struct fjq_worker *w, struct fjq_req *req)
{
	struct crc_job job = { req, fjq_op_hash(req, "crc32c") };
	struct fjq_fold fold = {
		.end = fjq_req_length(req, 0),
		.min_chunk = FJQ_LEAF_BYTES,
		.size = sizeof(struct crc_piece),
		.fold = crc_fold,
		.combine = crc_combine,
		.arg = &job,
	};
	struct crc_piece total;
	__be32 crc;
	int err;

	if (IS_ERR(job.tfm))
		return PTR_ERR(job.tfm);
	err = fjq_reduce(fjq_pool_of(w), &fold, &total);
	crypto_free_shash(job.tfm);
	crc = cpu_to_be32(total.crc);
	fjq_req_result(req, &crc, sizeof(crc));
	return err;
}

const struct fjq_op fjq_crc32c_op = {
	.info = {
		.name = "crc32c",
		.help = "The CRC-32C, most significant byte first",
		.buffers = { { "data", "What to check" } },
		.values = { { "crc", FJQ_VALUE_BYTES } },
	},
	.owner = THIS_MODULE,
	.run = crc_run,
};
