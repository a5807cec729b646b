/* SPDX-License-Identifier: GPL-2.0 */
/* Counting a UTS tree in two ways: by joins, and by completers. */
#ifndef _UTS_H
#define _UTS_H

#include <linux/fjq.h>
#include <linux/slab.h>

#include "uts_tree.h"

struct uts_count {
	u32 nodes;
	u32 leaves;
};

static inline void uts_add(struct uts_count *sum, struct uts_count part)
{
	sum->nodes += part.nodes;
	sum->leaves += part.leaves;
}

/* Counts the subtrees of @parent's first @count children. */
struct uts_siblings {
	struct fjq_task task;
	const struct uts_node *parent;
	u32 count;
	struct uts_count sum;
};

/* T3 is far deeper than one stack, so every level goes through fjq_call(). */
static int uts_siblings_task(struct fjq_worker *w, struct fjq_task *task)
{
	struct uts_siblings *s = container_of(task, struct uts_siblings, task), rest, children;
	struct uts_node node;
	int err = 0;

	fjq_task_init(&rest.task, uts_siblings_task);
	fjq_task_init(&children.task, uts_siblings_task);
	rest.parent = s->parent;
	rest.sum = (struct uts_count) { };
	children.parent = &node;
	s->sum = rest.sum;

	for (u32 i = s->count; i-- && !err;) {
		rest.count = i;
		if (i)
			fjq_fork(w, &rest.task);
		uts_child(&node, s->parent, i);
		children.count = uts_children(&node);
		children.sum = (struct uts_count) { 0, 1 };
		if (children.count)
			err = fjq_call(w, &children.task);
		children.sum.nodes++;
		uts_add(&s->sum, children.sum);
		if (i && !fjq_unfork(w, &rest.task)) {
			err = fjq_join(w, &rest.task) ?: err;
			uts_add(&s->sum, rest.sum);
			break;
		}
	}
	return err;
}

static inline int uts_by_joins(struct fjq_worker *w, unsigned int tree, struct uts_count *sum)
{
	struct uts_node root;
	struct uts_siblings all = { .parent = &root };
	int err;

	uts_root(&root, tree);
	all.count = uts_children(&root);
	err = uts_siblings_task(w, &all.task);
	*sum = all.sum;
	sum->nodes++;
	return err;
}

/* A node's completer lives in its parent's array, which the parent's release frees. */
struct uts_completer {
	struct fjq_completer c;
	struct uts_completer *parent;
	struct uts_completer *children;
	struct uts_node node;
	u32 nr_children;
	struct uts_count sum;
};

static const struct fjq_completer_ops uts_ops;

static int uts_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	struct uts_completer *u = container_of(c, struct uts_completer, c);

	if (u->parent)
		uts_child(&u->node, &u->parent->node, u - u->parent->children);
	u->nr_children = uts_children(&u->node);
	if (!u->nr_children)
		return 0;
	u->children = kvmalloc(array_size(u->nr_children, sizeof(*u)), GFP_KERNEL);
	if (!u->children)
		return -ENOMEM;
	for (struct uts_completer *child = u->children; child < u->children + u->nr_children; child++) {
		child->parent = u;
		child->nr_children = 0;
		fjq_completer_init(&child->c, &uts_ops);
		fjq_completer_fork(w, c, &child->c);
	}
	return 0;
}

static int uts_complete(struct fjq_worker *w, struct fjq_completer *c)
{
	struct uts_completer *u = container_of(c, struct uts_completer, c);

	u->sum = (struct uts_count) { 1, !u->nr_children };
	for (u32 i = 0; i < u->nr_children; i++)
		uts_add(&u->sum, u->children[i].sum);
	return 0;
}

static void uts_release(struct fjq_completer *c)
{
	struct uts_completer *u = container_of(c, struct uts_completer, c);

	if (u->nr_children)
		kvfree(u->children);
}

static const struct fjq_completer_ops uts_ops = {
	.compute = uts_compute,
	.complete = uts_complete,
	.release = uts_release,
};

static inline int uts_by_completers(struct fjq_worker *w, unsigned int tree, struct uts_count *sum)
{
	struct uts_completer root = { };
	int err;

	uts_root(&root.node, tree);
	fjq_completer_init(&root.c, &uts_ops);
	err = fjq_completer_call(w, &root.c);
	*sum = root.sum;
	return err;
}

#endif /* _UTS_H */
