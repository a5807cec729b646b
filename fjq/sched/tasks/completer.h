/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_COMPLETER_H
#define _FJQ_COMPLETER_H

#include "../base/pool.h"

/* An ordinary task that runs a tree of completers, and waits for it. */
struct fjq_tree_call {
	struct fjq_task task;
	struct fjq_completer *root;	/* NULL once it has started */
};

void fjq_tree_call_init(struct fjq_tree_call *call, struct fjq_completer *root);
void fjq_tree_call_end(struct fjq_tree_call *call);
void fjq_completer_spawn(struct fjq_thread *t, struct fjq_completer *parent,
			 struct fjq_completer *child);
void fjq_completer_run(struct fjq_thread *t, struct fjq_task *task);
void fjq_completer_run_stolen(struct fjq_thread *t, struct fjq_task *task);
void fjq_completer_start_job(struct fjq_thread *t, struct fjq_job *job);
void fjq_tree_init_for_job(struct fjq_tree *tree, struct fjq_pool *pool, struct fjq_job *job,
			   struct fjq_completer *root);
void fjq_tree_drop(struct fjq_pool *pool, struct fjq_tree *tree);

#endif /* _FJQ_COMPLETER_H */
