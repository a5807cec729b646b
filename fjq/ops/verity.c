// SPDX-License-Identifier: GPL-2.0
/*
 * The fs-verity digest of a file: see Documentation/filesystems/fsverity.rst in
 * the kernel.  The Merkle tree is the tree of completers.  A block of it exists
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

/* The state of a request.  All but @descriptor's root hash is constant after the first step. */
struct verity {
	struct fjq_req *req;
	struct crypto_shash *tfm;
	unsigned int digest_size;
	unsigned int log_block;		/* of the bytes in a block */
	unsigned int log_arity;		/* of the digests in a block */
	unsigned int top;		/* the level that is one block */
	u64 nr_blocks;			/* of data */
	unsigned int salt_size;		/* padded to the hash's block, or 0 */
	u8 salt[SHA512_BLOCK_SIZE];
	struct verity_descriptor descriptor;
	u8 *tree_out;			/* these two are NULL unless they are wanted */
	void *descriptor_out;
};

/* Hash @count blocks of one level, from @first on.  Level 0 is the data. */
struct verity_span {
	struct fjq_completer c;
	const struct verity *v;
	unsigned int level;
	unsigned int count;
	u64 first;
	u8 *digests;
	u8 *block;			/* once it is one block of the tree: its children's digests */
	size_t block_len;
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

static int verity_hash_data(struct fjq_worker *w, const struct verity *v, u64 first, u64 count,
			    u8 *digests)
{
	SHASH_DESC_ON_STACK(desc, v->tfm);
	struct verity_hasher h = { .v = v, .desc = desc, .digests = digests };
	u64 end = min((first + count) << v->log_block, fjq_req_length(v->req, FJQ_VERITY_DATA));

	desc->tfm = v->tfm;
	return fjq_req_read(w, v->req, FJQ_VERITY_DATA, first << v->log_block, end, verity_consume,
			    &h) ?: verity_pad(&h);
}

static u64 verity_blocks_in(const struct verity *v, unsigned int level)
{
	unsigned int shift = level * v->log_arity;

	return shift < 64 ? ((v->nr_blocks - 1) >> shift) + 1 : 1;
}

/* The levels are stored from the top down, and the data is not one of them. */
static u64 verity_bytes_above(const struct verity *v, unsigned int level)
{
	u64 blocks = 0;

	while (level++ < v->top)
		blocks += verity_blocks_in(v, level);
	return blocks << v->log_block;
}

static bool verity_is_leaf(const struct verity *v, unsigned int level, u64 count)
{
	return !level && count << v->log_block <= FJQ_LEAF_BYTES;
}

/* Every child's digest is in, so hash the block. */
static int verity_span_complete(struct fjq_worker *w, struct fjq_completer *c)
{
	struct verity_span *span = container_of(c, struct verity_span, c);
	const struct verity *v = span->v;
	SHASH_DESC_ON_STACK(desc, v->tfm);
	struct verity_hasher h = { .v = v, .desc = desc, .digests = span->digests };

	if (!span->block)
		return 0;
	if (v->tree_out)
		memcpy_and_pad(v->tree_out + verity_bytes_above(v, span->level) +
			       (span->first << v->log_block), BIT(v->log_block), span->block,
			       span->block_len, 0);
	desc->tfm = v->tfm;
	return verity_consume(span->block, span->block_len, &h) ?: verity_pad(&h);
}

static void verity_span_release(struct fjq_completer *c)
{
	struct verity_span *span = container_of(c, struct verity_span, c);

	fjq_req_free(span->v->req, span->block, span->block_len);
	fjq_req_free(span->v->req, span, sizeof(*span));
}

static int verity_span_run(struct fjq_worker *w, struct fjq_completer *c);

/* A span that stands for all of its parent's work is no reason to wake a thread. */
static int verity_span_add(struct fjq_worker *w, struct fjq_completer *parent,
			   const struct verity_span *like, bool only_child)
{
	static const struct fjq_completer_ops ops = {
		.compute = verity_span_run,
		.complete = verity_span_complete,
		.release = verity_span_release,
	};
	struct verity_span *span = fjq_req_alloc(like->v->req, sizeof(*span));

	if (IS_ERR(span))
		return PTR_ERR(span);
	*span = *like;
	fjq_completer_init(&span->c, &ops);
	fjq_completer_add(w, parent, &span->c, only_child);
	return 0;
}

/* @span is one block of the tree: have its children's digests gathered. */
static int verity_descend(struct fjq_worker *w, struct verity_span *span)
{
	const struct verity *v = span->v;
	struct verity_span children = {
		.v = v,
		.level = span->level - 1,
		.first = span->first << v->log_arity,
	};

	children.count = min(verity_blocks_in(v, children.level) - children.first,
			     BIT_ULL(v->log_arity));
	span->block_len = children.count * v->digest_size;
	children.digests = fjq_req_alloc(v->req, span->block_len);
	if (IS_ERR(children.digests))
		return PTR_ERR(children.digests);
	span->block = children.digests;
	if (verity_is_leaf(v, children.level, children.count))
		return verity_hash_data(w, v, children.first, children.count, children.digests);
	return verity_span_add(w, &span->c, &children, true);
}

/* Give away the second half until what is left is a leaf, or one block of the tree. */
static int verity_span_run(struct fjq_worker *w, struct fjq_completer *c)
{
	struct verity_span *span = container_of(c, struct verity_span, c);
	const struct verity *v = span->v;
	int err = 0;

	while (!err && span->count > 1 && !verity_is_leaf(v, span->level, span->count)) {
		unsigned int half = span->count / 2;
		struct verity_span right = {
			.v = v,
			.level = span->level,
			.count = span->count - half,
			.first = span->first + half,
			.digests = span->digests + half * v->digest_size,
		};

		span->count = half;
		err = verity_span_add(w, c, &right, false);
	}
	if (!err)
		err = span->level ? verity_descend(w, span) :
				    verity_hash_data(w, v, span->first, span->count, span->digests);
	if (err)
		fjq_completer_fail(w, c, err);
	return 0;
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

static int verity_step(struct fjq_worker *w, struct fjq_req *req, struct fjq_completer *c,
		       unsigned int phase)
{
	struct verity *v = fjq_req_state(req);
	u8 digest[SHA512_DIGEST_SIZE];
	int err;

	if (!phase) {
		struct verity_span root = {
			.v = v,
			.level = v->top,
			.count = 1,
			.digests = v->descriptor.root_hash,
		};

		err = fjq_req_read(w, req, FJQ_VERITY_SALT, 0, fjq_req_length(req, FJQ_VERITY_SALT),
				   verity_take_salt, v);
		/* The root hash of an empty file is all zeros. */
		if (!err && v->nr_blocks)
			err = verity_span_add(w, c, &root, true);
		return err ?: FJQ_COMPLETER_AGAIN;
	}
	if (v->descriptor_out)
		memcpy(v->descriptor_out, &v->descriptor, sizeof(v->descriptor));
	err = crypto_shash_tfm_digest(v->tfm, (u8 *)&v->descriptor, sizeof(v->descriptor), digest);
	if (!err)
		fjq_req_result(req, digest, v->digest_size);
	return err;
}

static int verity_prepare(struct fjq_req *req, bool sha512)
{
	u64 size = fjq_req_length(req, FJQ_VERITY_DATA);
	struct verity *v = fjq_req_state(req);

	v->req = req;
	v->tfm = fjq_op_hash(req, sha512 ? FJQ_OP_SHA512 : FJQ_OP_SHA256);
	if (IS_ERR(v->tfm))
		return PTR_ERR(v->tfm);
	v->digest_size = crypto_shash_digestsize(v->tfm);
	v->log_block = ilog2(fjq_req_arg(req, FJQ_VERITY_BLOCK_SIZE));
	v->log_arity = v->log_block - ilog2(v->digest_size);
	v->nr_blocks = (size + BIT(v->log_block) - 1) >> v->log_block;
	while (size && verity_blocks_in(v, v->top) > 1)
		v->top++;

	v->descriptor.version = 1;
	v->descriptor.hash_algorithm = fjq_req_arg(req, FJQ_VERITY_HASH);
	v->descriptor.log_block_size = v->log_block;
	v->descriptor.data_size = cpu_to_le64(size);

	v->tree_out = fjq_req_output(req, FJQ_VERITY_TREE, verity_bytes_above(v, 0));
	v->descriptor_out = fjq_req_output(req, FJQ_VERITY_DESCRIPTOR, sizeof(v->descriptor));
	return PTR_ERR_OR_ZERO(v->tree_out) ?: PTR_ERR_OR_ZERO(v->descriptor_out);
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
	return verity_prepare(req, sha512);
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
	.step = verity_step,
	.state_size = sizeof(struct verity),
	.outputs[FJQ_VERITY_TREE] = { "tree", "The Merkle tree, its top level first" },
	.outputs[FJQ_VERITY_DESCRIPTOR] = { "descriptor", "What the digest is the hash of" },
};
