/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_OPS_H
#define _FJQ_OPS_H

#include <linux/fjq.h>

extern const struct fjq_op fjq_verity_op;
extern const struct fjq_op fjq_crc32c_op;
extern const struct fjq_op fjq_sum_op;
extern const struct fjq_op fjq_scan_op;
extern const struct fjq_op fjq_sort_op;

/* Bytes that one task reads in a row, to suit readahead. */
#define FJQ_LEAF_BYTES		(1U << 20)

struct crypto_shash *fjq_op_hash(struct fjq_req *req, const char *name);

#ifdef CONFIG_FJQ_DEV
int fjq_ops_init(void);
void fjq_ops_exit(void);
#else
static inline int fjq_ops_init(void) { return 0; }
static inline void fjq_ops_exit(void) { }
#endif

#endif /* _FJQ_OPS_H */
