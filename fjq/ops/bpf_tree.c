// SPDX-License-Identifier: GPL-2.0
/*
 * "bpf_tree": a tree of completers, with a BPF program as their compute.
 *
 * A node calls the program's step until that is done, and forks a child at each.  A finished
 * child stays in its parent's list.  Once all have finished the parent gathers them, in the
 * order of their forks, and frees them.  So no two calls for one node ever run at once.
 *
 * A node holds the context that the program is called with, which saves copying its state.
 * Nodes come from blocks that the job keeps until it ends, through a free list on each CPU:
 * a charged kmalloc() and kfree() would cost more than all the rest of a node.
 */

#include <linux/module.h>
#include <linux/percpu.h>
#include <linux/sizes.h>
#include <linux/spinlock.h>

#include "bpf_prog.h"

/* A node waits for its children after this many forks, which bounds the memory of a wide one. */
#define TREE_MAX_CHILDREN	1024
/*
 * Gathering in the complete hook saves a trip through the deque, but a lent thread cannot
 * leave in there, nor between a node's hook and its parent's.  So a node with more than a few
 * children gathers in another phase of its compute instead, as do all at every so many levels.
 */
#define TREE_FEW_CHILDREN	8
#define TREE_HOOK_LEVELS	16

/* Only its own compute and hook use a node, and before and after those, its parent's. */
struct tree_node {
	struct fjq_completer c;
	struct tree_job *job;
	struct tree_node *children;	/* not gathered yet; in a free batch's first, the next batch */
	struct tree_node *next;		/* its parent's alone: in @children there, or a free list */
	u8 depth;			/* modulo 256 */
	bool done;			/* the program has no more steps for it */
	struct fjq_bpf_tree ctx;
};

/* The nodes in a block, and in a batch of free ones that CPUs pass to each other. */
#define TREE_BATCH		((SZ_16K - sizeof(u64)) / sizeof(struct tree_node))

struct tree_block {
	struct tree_block *next;
	struct tree_node nodes[TREE_BATCH];
};

/* For its CPU alone, with preemption off. */
struct tree_cache {
	struct tree_node *free;
	unsigned int count;
};

struct tree_job {
	struct fjq_req *req;		/* these four are constant while nodes run */
	struct fjq_bpf bpf;
	struct tree_cache __percpu *caches;
	u32 result_size;
	struct tree_node root;
	spinlock_t lock;		/* the two below */
	struct tree_node *batches;
	struct tree_block *blocks;
};

/* Thieves free nodes that other CPUs allocated, so a CPU that has too many passes some on. */
static noinline struct tree_node *tree_cache_trim(struct tree_cache *cache)
{
	struct tree_node *last = cache->free, *batch;

	for (unsigned int n = 1; n < TREE_BATCH; n++)
		last = last->next;
	batch = last->next;
	last->next = NULL;
	cache->count = TREE_BATCH;
	return batch;
}

static __always_inline void tree_node_free(struct tree_job *job, struct tree_node *node)
{
	struct tree_cache *cache = get_cpu_ptr(job->caches);
	struct tree_node *batch = NULL;

	node->next = cache->free;
	cache->free = node;
	if (unlikely(++cache->count == 2 * TREE_BATCH))
		batch = tree_cache_trim(cache);
	put_cpu_ptr(job->caches);
	if (likely(!batch))
		return;
	spin_lock(&job->lock);
	batch->children = job->batches;
	job->batches = batch;
	spin_unlock(&job->lock);
}

/* Returns the new block's nodes as a list, or an ERR_PTR(). */
static struct tree_node *tree_block_create(struct tree_job *job)
{
	struct tree_block *block = fjq_req_alloc(job->req, sizeof(*block));

	if (IS_ERR(block))
		return ERR_PTR(fjq_req_fail(job->req, PTR_ERR(block), "no memory for more nodes"));
	/* The program can read a context before it has written it. */
	memset(block, 0, sizeof(*block));
	for (unsigned int n = 0; n < TREE_BATCH; n++) {
		block->nodes[n].job = job;
		if (n)
			block->nodes[n - 1].next = &block->nodes[n];
	}
	spin_lock(&job->lock);
	block->next = job->blocks;
	job->blocks = block;
	spin_unlock(&job->lock);
	return block->nodes;
}

static noinline struct tree_node *tree_node_alloc_slow(struct tree_job *job)
{
	struct tree_node *batch;

	spin_lock(&job->lock);
	batch = job->batches;
	if (batch)
		job->batches = batch->children;
	spin_unlock(&job->lock);
	batch = batch ?: tree_block_create(job);
	if (IS_ERR(batch))
		return batch;
	for (struct tree_node *node = batch->next, *next; node; node = next) {
		next = node->next;
		tree_node_free(job, node);
	}
	return batch;
}

static __always_inline struct tree_node *tree_node_alloc(struct tree_job *job)
{
	struct tree_cache *cache = get_cpu_ptr(job->caches);
	struct tree_node *node = cache->free;

	if (likely(node)) {
		cache->free = node->next;
		cache->count--;
	}
	put_cpu_ptr(job->caches);
	return likely(node) ? node : tree_node_alloc_slow(job);
}

/* Without the abort, the rest of the tree would run on before the error reached the root. */
static int tree_fail(struct fjq_worker *w, int err)
{
	fjq_abort(w);
	return err;
}

/* Gather the oldest of @node's children. */
static __always_inline int tree_gather(struct fjq_worker *w, struct tree_node *node)
{
	struct tree_node *child = node->children;
	struct tree_job *job = node->job;
	u32 value;

	node->children = child->next;
	node->ctx.call = FJQ_BPF_GATHER;
	memcpy(node->ctx.child, child->ctx.node, sizeof(node->ctx.child));
	tree_node_free(job, child);
	value = fjq_bpf_call(job->bpf.prog, &node->ctx);
	if (unlikely(value))
		return tree_fail(w, fjq_bpf_bad_return(job->req, FJQ_BPF_GATHER, value));
	return 0;
}

static int tree_complete(struct fjq_worker *w, struct fjq_completer *c)
{
	struct tree_node *node = container_of(c, struct tree_node, c);
	int err = 0;

	while (node->children && !err)
		err = tree_gather(w, node);
	return err;
}

/* The same in a compute.  Returns FJQ_COMPLETER_AGAIN if the thread has to leave. */
static noinline int tree_gather_all(struct fjq_worker *w, struct tree_node *node)
{
	while (node->children) {
		int err = tree_gather(w, node) ?: fjq_poll(w);

		if (err)
			return err;
		if (fjq_should_yield(w))
			return FJQ_COMPLETER_AGAIN;
	}
	return 0;
}

static int tree_compute(struct fjq_worker *w, struct fjq_completer *c);

static const struct fjq_completer_ops tree_ops = {
	.compute = tree_compute,
	.complete = tree_complete,
};

static int tree_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	struct tree_node *node = container_of(c, struct tree_node, c), *child;
	struct tree_node **tail = &node->children;
	struct tree_job *job = node->job;
	unsigned int forked = 0;
	u32 value;

	if (unlikely(node->children || node->done)) {
		int ret = tree_gather_all(w, node);

		if (ret || node->done)
			return ret;
	}

	for (;;) {
		node->ctx.call = FJQ_BPF_STEP;
		value = fjq_bpf_call(job->bpf.prog, &node->ctx);
		if (value != FJQ_BPF_FORK)
			break;

		child = tree_node_alloc(job);
		if (IS_ERR(child))
			return tree_fail(w, PTR_ERR(child));
		child->children = NULL;
		child->next = NULL;
		child->depth = node->depth + 1;
		child->done = false;
		memcpy(child->ctx.node, node->ctx.child, sizeof(child->ctx.node));
		*tail = child;
		tail = &child->next;
		fjq_completer_init(&child->c, &tree_ops);
		fjq_completer_fork(w, c, &child->c);

		if (unlikely(++forked > TREE_FEW_CHILDREN) && fjq_poll(w))
			return -ECANCELED;
		if (unlikely(forked == TREE_MAX_CHILDREN || fjq_should_yield(w)))
			return FJQ_COMPLETER_AGAIN;
	}

	if (unlikely(value == FJQ_BPF_JOIN))
		return FJQ_COMPLETER_AGAIN;
	if (unlikely(value != FJQ_BPF_DONE))
		return tree_fail(w, fjq_bpf_bad_return(job->req, FJQ_BPF_STEP, value));
	if (!forked || (forked <= TREE_FEW_CHILDREN && node->depth % TREE_HOOK_LEVELS))
		return 0;
	node->done = true;
	return FJQ_COMPLETER_AGAIN;
}

static int tree_step(struct fjq_worker *w, struct fjq_req *req, struct fjq_completer *c,
		     unsigned int phase)
{
	struct tree_job *job = fjq_req_state(req);
	struct tree_node *root = &job->root;
	u32 size;

	if (phase)
		return fjq_bpf_finish(req, &job->bpf, root->ctx.node, job->result_size);
	root->ctx.call = FJQ_BPF_ROOT;
	size = fjq_bpf_call(job->bpf.prog, &root->ctx);
	if (!size || size > sizeof(root->ctx.node) || size % sizeof(u64))
		return fjq_bpf_bad_return(req, FJQ_BPF_ROOT, size);
	job->result_size = size;
	root->job = job;
	fjq_completer_init(&root->c, &tree_ops);
	fjq_completer_fork(w, c, &root->c);
	return FJQ_COMPLETER_AGAIN;
}

static int tree_check(struct fjq_req *req)
{
	struct tree_job *job = fjq_req_state(req);
	int err = fjq_bpf_get(req, sizeof(struct fjq_bpf_tree), &job->bpf);

	if (err)
		return err;
	job->req = req;
	spin_lock_init(&job->lock);
	job->caches = alloc_percpu_gfp(struct tree_cache, GFP_KERNEL_ACCOUNT);
	return job->caches ? 0 : -ENOMEM;
}

static void tree_release(struct fjq_req *req)
{
	struct tree_job *job = fjq_req_state(req);

	for (struct tree_block *block = job->blocks, *next; block; block = next) {
		next = block->next;
		fjq_req_free(req, block, sizeof(*block));
		cond_resched();
	}
	free_percpu(job->caches);
	fjq_bpf_put(&job->bpf);
}

const struct fjq_op fjq_bpf_tree_op = {
	.info = {
		.name = "bpf_tree",
		.help = "Grow a tree of tasks with a BPF program; see fjqctl bpf",
		.args = { FJQ_BPF_PROGRAM_ARG },
		.values = { { "result", FJQ_VALUE_BYTES } },
	},
	.owner = THIS_MODULE,
	.check = tree_check,
	.step = tree_step,
	.state_size = sizeof(struct tree_job),
	.release = tree_release,
	.outputs = {
		[FJQ_BPF_RESULT] = FJQ_BPF_RESULT_OUTPUT,
		[FJQ_BPF_LAYOUT] = FJQ_BPF_LAYOUT_OUTPUT,
	},
};
