// SPDX-License-Identifier: GPL-2.0
/* The tree walk on a workqueue, with a work item for each node. */

#include <linux/completion.h>

#include "jobs.h"

struct wq_walk {
	struct workqueue_struct *wq;
	atomic_t pending;		/* items that are queued or running */
	struct completion done;
	int err;			/* any item may set it */
};

struct wq_visit {
	struct work_struct work;
	struct wq_walk *walk;
	struct tree_node *node;
};

static void wq_visit_run(struct work_struct *work);

static int wq_visit_queue(struct wq_walk *walk, struct tree_node *node)
{
	struct wq_visit *visit = kmalloc(sizeof(*visit), GFP_KERNEL);

	if (!visit)
		return -ENOMEM;
	INIT_WORK(&visit->work, wq_visit_run);
	visit->walk = walk;
	visit->node = node;
	atomic_inc(&walk->pending);
	queue_work(walk->wq, &visit->work);
	return 0;
}

static void wq_visit_run(struct work_struct *work)
{
	struct wq_visit *visit = container_of(work, struct wq_visit, work);
	struct tree_node *node = visit->node;
	struct wq_walk *walk = visit->walk;

	kfree(visit);
	if (node->fetch_us)
		tree_fetch(node);
	tree_visit(node);
	for (node = node->child; node && !READ_ONCE(walk->err); node = node->sibling) {
		if (wq_visit_queue(walk, node))
			WRITE_ONCE(walk->err, -ENOMEM);
	}
	if (atomic_dec_and_test(&walk->pending))
		complete(&walk->done);
}

int walk_on_wq(struct workqueue_struct *wq, struct tree_node *root)
{
	struct wq_walk walk = { .wq = wq };

	init_completion(&walk.done);
	if (wq_visit_queue(&walk, root))
		return -ENOMEM;
	wait_for_completion(&walk.done);
	return walk.err;
}
