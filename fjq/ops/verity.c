// SPDX-License-Identifier: GPL-2.0
/*
 * The fs-verity digest of a file: see Documentation/filesystems/fsverity.rst in
 * the kernel.  The Merkle tree is the tree of tasks.  A block of the tree exists
 * only while its children are being hashed, so memory grows with the depth and the
 * threads, not the file.
 */

#include <crypto/hash.h>
#include <crypto/sha2.h>
#include <linux/log2.h>
#include <linux/module.h>
#include <linux/sizes.h>

#include "ops.h"

#define VERITY_MAX_SALT		32

/* The digest is the hash of this. */
struct verity_descriptor {
	u8 version;
	u8 hash_algorithm;
	u8 log_block_size;
	u8 salt_size;
	__le32 reserved;
	__le64 data_size;
	u8 root_hash[64];
	u8 salt[VERITY_MAX_SALT];
	u8 padding[144];
};

struct verity {
	struct fjq_req *req;
	struct crypto_shash *tfm;
	unsigned int digest_size;
	unsigned int log_block;		/* of the bytes in a block */
	unsigned int log_arity;		/* of the digests in a block */
	u64 nr_blocks;			/* of data */
	unsigned int salt_size;		/* padded to the hash's block, or 0 */
	u8 salt[SHA512_BLOCK_SIZE];
	struct verity_descriptor descriptor;
};

/* Hash @count blocks of one level, from @first on.  Level 0 is the data. */
struct verity_span {
	struct fjq_task task;
	const struct verity *v;
	unsigned int level;
	unsigned int count;
	u64 first;
	u8 *digests;
};

/* Hashes a stream of bytes, block by block. */
struct verity_hasher {
	const struct verity *v;
	struct shash_desc *desc;
	size_t filled;			/* of the current block */
	u8 *digests;			/* where its digest goes */
};

static int verity_consume(const void *data, size_t len, void *arg)
{
	struct verity_hasher *h = arg;
	const struct verity *v = h->v;
	int err = 0;

	while (len && !err) {
		size_t room = BIT(v->log_block) - h->filled;
		size_t n = min3(len, room, (size_t)FJQ_READ_SIZE);

		if (!h->filled)
			err = crypto_shash_init(h->desc) ?:
			      crypto_shash_update(h->desc, v->salt, v->salt_size);
		if (n < room) {
			err = err ?: crypto_shash_update(h->desc, data, n);
			h->filled += n;
		} else {
			err = err ?: crypto_shash_finup(h->desc, data, n, h->digests);
			h->digests += v->digest_size;
			h->filled = 0;
		}
		data += n;
		len -= n;
	}
	return err;
}

/* Fill the last block with zeros. */
static int verity_pad(struct verity_hasher *h)
{
	static const u8 zeros[512];
	int err = 0;

	while (h->filled && !err)
		err = verity_consume(zeros, min_t(size_t, sizeof(zeros),
						  BIT(h->v->log_block) - h->filled), h);
	return err;
}

/* These two are not inlined, to keep the hash's state out of the recursion's frames. */
static noinline_for_stack int verity_hash_data(struct fjq_worker *w, const struct verity_span *span)
{
	const struct verity *v = span->v;
	SHASH_DESC_ON_STACK(desc, v->tfm);
	struct verity_hasher h = { .v = v, .desc = desc, .digests = span->digests };
	u64 end = min((span->first + span->count) << v->log_block,
		      fjq_req_length(v->req, FJQ_VERITY_DATA));

	desc->tfm = v->tfm;
	return fjq_req_read(w, v->req, FJQ_VERITY_DATA, span->first << v->log_block, end,
			    verity_consume, &h) ?: verity_pad(&h);
}

static noinline_for_stack int verity_hash_block(const struct verity *v, const u8 *block, size_t len,
						u8 *digest)
{
	SHASH_DESC_ON_STACK(desc, v->tfm);
	struct verity_hasher h = { .v = v, .desc = desc, .digests = digest };

	desc->tfm = v->tfm;
	return verity_consume(block, len, &h) ?: verity_pad(&h);
}

static u64 verity_blocks_in(const struct verity *v, unsigned int level)
{
	unsigned int shift = level * v->log_arity;

	return shift < 64 ? ((v->nr_blocks - 1) >> shift) + 1 : 1;
}

static int verity_span_run(struct fjq_worker *w, struct fjq_task *task);

/* @span is one block of the tree: gather its children's digests, and hash those. */
static int verity_hash_node(struct fjq_worker *w, const struct verity_span *span)
{
	const struct verity *v = span->v;
	struct verity_span children = {
		.v = v,
		.level = span->level - 1,
		.first = span->first << v->log_arity,
	};
	size_t len;
	int err;

	children.count = min(verity_blocks_in(v, children.level) - children.first,
			     BIT_ULL(v->log_arity));
	len = children.count * v->digest_size;
	children.digests = fjq_req_alloc(v->req, len);
	if (IS_ERR(children.digests))
		return PTR_ERR(children.digests);

	fjq_task_init(&children.task, verity_span_run);
	err = fjq_call(w, &children.task) ?:
	      verity_hash_block(v, children.digests, len, span->digests);
	fjq_req_free(v->req, children.digests, len);
	return err;
}

/* The left half recurses directly, but no deeper than log2 of a block's digests. */
static int verity_split(struct fjq_worker *w, struct verity_span *span)
{
	const struct verity *v = span->v;
	unsigned int half = span->count / 2;
	struct verity_span right = {
		.v = v,
		.level = span->level,
		.count = span->count - half,
		.first = span->first + half,
		.digests = span->digests + half * v->digest_size,
	};
	int left_err, right_err;

	fjq_task_init(&right.task, verity_span_run);
	fjq_fork(w, &right.task);
	span->count = half;
	left_err = verity_span_run(w, &span->task);
	right_err = fjq_join(w, &right.task);
	/* A cancellation may be only the result of the other side's error. */
	return left_err == -ECANCELED ? right_err ?: left_err : left_err ?: right_err;
}

static int verity_span_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct verity_span *span = container_of(task, struct verity_span, task);
	int err;

	if (!span->level && (u64)span->count << span->v->log_block <= FJQ_LEAF_BYTES)
		err = verity_hash_data(w, span);
	else if (span->count == 1)
		err = verity_hash_node(w, span);
	else
		err = verity_split(w, span);
	if (err)
		fjq_abort(w);
	return err;
}

static int verity_take_salt(const void *data, size_t len, void *arg)
{
	struct verity *v = arg;

	memcpy(v->salt, data, len);
	memcpy(v->descriptor.salt, v->salt, len);
	v->descriptor.salt_size = len;
	v->salt_size = crypto_shash_blocksize(v->tfm);
	return 0;
}

static int verity_digest(struct fjq_worker *w, struct verity *v)
{
	struct verity_span root = { .v = v, .count = 1, .digests = v->descriptor.root_hash };
	u64 size = fjq_req_length(v->req, FJQ_VERITY_DATA);
	u8 digest[SHA512_DIGEST_SIZE];
	int err;

	v->digest_size = crypto_shash_digestsize(v->tfm);
	v->log_block = ilog2(fjq_req_arg(v->req, FJQ_VERITY_BLOCK_SIZE));
	v->log_arity = v->log_block - ilog2(v->digest_size);
	v->nr_blocks = (size + BIT(v->log_block) - 1) >> v->log_block;
	v->descriptor.version = 1;
	v->descriptor.hash_algorithm = fjq_req_arg(v->req, FJQ_VERITY_HASH);
	v->descriptor.log_block_size = v->log_block;
	v->descriptor.data_size = cpu_to_le64(size);
	err = fjq_req_read(w, v->req, FJQ_VERITY_SALT, 0, fjq_req_length(v->req, FJQ_VERITY_SALT),
			   verity_take_salt, v);

	/* The root hash of an empty file is all zeros. */
	if (!err && size) {
		while (verity_blocks_in(v, root.level) > 1)
			root.level++;
		fjq_task_init(&root.task, verity_span_run);
		err = fjq_call(w, &root.task);
	}
	err = err ?: crypto_shash_tfm_digest(v->tfm, (u8 *)&v->descriptor, sizeof(v->descriptor),
					     digest);
	if (!err)
		fjq_req_result(v->req, digest, v->digest_size);
	return err;
}

static int verity_run(struct fjq_worker *w, struct fjq_req *req)
{
	bool sha512 = fjq_req_arg(req, FJQ_VERITY_HASH) == FJQ_HASH_SHA512;
	struct verity *v = fjq_req_alloc(req, sizeof(*v));
	int err;

	if (IS_ERR(v))
		return PTR_ERR(v);
	memset(v, 0, sizeof(*v));
	v->req = req;
	v->tfm = fjq_op_hash(req, sha512 ? "sha512" : "sha256");
	err = PTR_ERR_OR_ZERO(v->tfm);
	if (!err) {
		err = verity_digest(w, v);
		crypto_free_shash(v->tfm);
	}
	fjq_req_free(req, v, sizeof(*v));
	return err;
}

static int verity_check(struct fjq_req *req)
{
	bool sha512 = fjq_req_arg(req, FJQ_VERITY_HASH) == FJQ_HASH_SHA512;
	u64 block_size = fjq_req_arg(req, FJQ_VERITY_BLOCK_SIZE);

	if (!is_power_of_2(block_size))
		return fjq_req_fail(req, -EDOM, "block_size must be a power of two");
	if (sha512 && block_size < 2 * SHA512_DIGEST_SIZE)
		return fjq_req_fail(req, -EDOM, "block_size must hold two digests");
	if (fjq_req_length(req, FJQ_VERITY_SALT) > VERITY_MAX_SALT)
		return fjq_req_fail(req, -EMSGSIZE, "a salt is at most %d bytes", VERITY_MAX_SALT);
	return 0;
}

const struct fjq_op fjq_verity_op = {
	.info = {
		.name = "verity",
		.help = "The fs-verity digest",
		.args[FJQ_VERITY_HASH] = {
			"hash", "1: SHA-256, 2: SHA-512",
			FJQ_HASH_SHA256, FJQ_HASH_SHA512, FJQ_HASH_SHA256,
		},
		.args[FJQ_VERITY_BLOCK_SIZE] = {
			"block_size", "Bytes in a block of the tree; a power of two",
			2 * SHA256_DIGEST_SIZE, FJQ_LEAF_BYTES, SZ_4K,
		},
		.buffers[FJQ_VERITY_DATA] = { "data", "What to digest" },
		.buffers[FJQ_VERITY_SALT] = { "salt", "Up to 32 bytes", FJQ_BUFFER_F_OPTIONAL },
		.values = { { "digest", FJQ_VALUE_BYTES } },
	},
	.owner = THIS_MODULE,
	.check = verity_check,
	.run = verity_run,
};
