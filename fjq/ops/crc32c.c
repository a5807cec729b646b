// SPDX-License-Identifier: GPL-2.0
/* CRC-32C, as a reduction: the CRCs of two pieces give the CRC of the whole. */

#include <linux/module.h>

#include "../compat.h"
#include "ops.h"

/* Polynomials over GF(2), reflected: the top bit is x^0. */
#define CRC_POLY	0x82f63b78
#define CRC_ONE		BIT(31)
#define CRC_X8		(CRC_ONE >> 8)

struct crc_piece {
	u32 crc;
	u64 length;
};

struct crc_job {
	struct fjq_op_fold op;
	struct crypto_shash *tfm;
	struct crc_piece total;
};

struct crc_reader {
	struct crypto_shash *tfm;
	u32 crc;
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

static int crc_consume(const void *data, size_t len, void *arg)
{
	struct crc_reader *reader = arg;

	return fjq_crc32c(reader->tfm, &reader->crc, data, len);
}

/* The accumulator ends where this chunk starts, so its CRC simply goes on. */
static int crc_fold(struct fjq_worker *w, u64 start, u64 end, void *acc, void *req)
{
	const struct crc_job *job = fjq_req_state(req);
	struct crc_piece *piece = acc;
	struct crc_reader reader = { job->tfm, ~piece->crc };
	int err = fjq_req_read(w, req, 0, start, end, crc_consume, &reader);

	piece->crc = ~reader.crc;
	piece->length += end - start;
	return err;
}

static int crc_step(struct fjq_worker *w, struct fjq_req *req, struct fjq_completer *c,
		    unsigned int phase)
{
	struct crc_job *job = fjq_req_state(req);
	__be32 crc = cpu_to_be32(job->total.crc);

	if (phase) {
		fjq_req_result(req, &crc, sizeof(crc));
		return 0;
	}
	job->op.fold = (struct fjq_fold) {
		.end = fjq_req_length(req, 0),
		.size = sizeof(job->total),
		.fold = crc_fold,
		.combine = crc_combine,
		.arg = req,
	};
	fjq_op_cut(&job->op, 1);
	fjq_reduce_init(&job->op.state, &job->op.fold, &job->total);
	return fjq_op_await(w, c, &job->op.state.c);
}

static int crc_check(struct fjq_req *req)
{
	struct crc_job *job = fjq_req_state(req);

	job->tfm = fjq_op_hash(req, FJQ_OP_CRC32C);
	return PTR_ERR_OR_ZERO(job->tfm);
}

const struct fjq_op fjq_crc32c_op = {
	.info = {
		.name = "crc32c",
		.help = "The CRC-32C, most significant byte first",
		.buffers = { { "data", "What to check" } },
		.values = { { "crc", FJQ_VALUE_BYTES } },
	},
	.owner = THIS_MODULE,
	.check = crc_check,
	.step = crc_step,
	.state_size = sizeof(struct crc_job),
};
