/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_OPS_H
#define _FJQ_OPS_H

#include <linux/fjq.h>

extern const struct fjq_op fjq_verity_op;
extern const struct fjq_op fjq_crc32c_op;
extern const struct fjq_op fjq_sum_op;
extern const struct fjq_op fjq_scan_op;
extern const struct fjq_op fjq_sort_op;

/* Bytes for one task: enough to suit readahead, and done in about a millisecond. */
#define FJQ_LEAF_BYTES		(1U << 20)

enum fjq_op_hash { FJQ_OP_SHA256, FJQ_OP_SHA512, FJQ_OP_CRC32C, FJQ_OP_NR_HASHES };

struct crypto_shash *fjq_op_hash(struct fjq_req *req, enum fjq_op_hash hash);

/* The state of an operation that is a reduce or a scan. */
struct fjq_op_fold {
	struct fjq_fold fold;
	struct fjq_fold_state state;
};

/* Cut @op->fold, whose items have @item_size bytes, into leaves. */
static inline void fjq_op_cut(struct fjq_op_fold *op, size_t item_size)
{
	op->fold.min_chunk = FJQ_LEAF_BYTES / item_size;
	op->fold.max_chunk = op->fold.min_chunk;
}

/* For a step to return: run @child, and come back.  It wakes threads itself if it needs them. */
static inline int fjq_op_await(struct fjq_worker *w, struct fjq_completer *c,
			       struct fjq_completer *child)
{
	fjq_completer_add(w, c, child, true);
	return FJQ_COMPLETER_AGAIN;
}

#ifdef CONFIG_FJQ_DEV
int fjq_ops_init(void);
void fjq_ops_exit(void);
#else
static inline int fjq_ops_init(void) { return 0; }
static inline void fjq_ops_exit(void) { }
#endif

#endif /* _FJQ_OPS_H */
