/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_REGISTRY_H
#define _FJQ_REGISTRY_H

#include <linux/fjq.h>

struct fjq_op_entry {
	const struct fjq_op *op;	/* constant */
	struct list_head node;		/* fjq_ops_mutex */
	unsigned int users;		/* fjq_ops_mutex */
};

struct fjq_op_entry *fjq_op_get(const char *name);
void fjq_op_put(struct fjq_op_entry *entry);
int fjq_op_describe(struct fjq_op_info *info);
int fjq_op_describe_outputs(struct fjq_output_info *info);
bool fjq_op_name_valid(const char *name);

#endif /* _FJQ_REGISTRY_H */
