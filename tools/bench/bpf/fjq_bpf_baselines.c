// SPDX-License-Identifier: GPL-2.0
/* What tools/bench/instructions compares the BPF operations with. */

#include <linux/bpf.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/fjq.h>
#include <linux/module.h>
#include <linux/rcupdate_trace.h>
#include <linux/sizes.h>
#include <uapi/linux/fjq_bpf.h>

#define PINNED_TREE	"/sys/fs/bpf/tree"
#define MAX_CALLS	8192
#define MAX_DEPTH	12

/* "lines": the loop of lines.bpf.c, as a built-in operation would have it. */

static int lines_consume(const void *data, size_t len, void *acc)
{
	const u8 *bytes = data;
	u64 lines = 0;

	for (size_t i = 0; i < len; i++)
		lines += bytes[i] == '\n';
	*(u64 *)acc += lines;
	return 0;
}

static int lines_fold(struct fjq_worker *w, u64 start, u64 end, void *acc, void *req)
{
	return fjq_req_read(w, req, 0, start, end, lines_consume, acc);
}

static void lines_combine(void *acc, const void *next, void *req)
{
	*(u64 *)acc += *(const u64 *)next;
}

static int lines_run(struct fjq_worker *w, struct fjq_req *req)
{
	struct fjq_fold fold = {
		.end = fjq_req_length(req, 0),
		.min_chunk = SZ_1M,
		.size = sizeof(u64),
		.fold = lines_fold,
		.combine = lines_combine,
		.arg = req,
	};
	u64 lines = 0;
	int err = fjq_reduce(fjq_pool_of(w), &fold, &lines);

	fjq_req_result(req, &lines, sizeof(lines));
	return err;
}

/*
 * "calls": what a tree's program costs without fjq.  It walks a small tree and records the
 * context of every call.  Then it times those same calls, made one after another in a loop.
 */

struct recording {
	struct bpf_prog *prog;
	u64 nodes;
	unsigned int nr_calls;
	struct fjq_bpf_tree path[MAX_DEPTH];
	struct fjq_bpf_tree calls[MAX_CALLS];
};

static __always_inline u32 call_program(const struct bpf_prog *prog, struct fjq_bpf_tree *ctx)
{
	u32 value;

	rcu_read_lock_trace();
	value = bpf_prog_run_pin_on_cpu(prog, ctx);
	rcu_read_unlock_trace();
	return value;
}

static u32 record_call(struct recording *r, struct fjq_bpf_tree *ctx, unsigned int call)
{
	if (r->nr_calls == MAX_CALLS)
		return U32_MAX;
	ctx->call = call;
	r->calls[r->nr_calls++] = *ctx;
	return call_program(r->prog, ctx);
}

static bool record_node(struct recording *r, unsigned int depth)
{
	struct fjq_bpf_tree *ctx = &r->path[depth], *child = ctx + 1;
	u32 value;

	r->nodes++;
	while ((value = record_call(r, ctx, FJQ_BPF_STEP)) == FJQ_BPF_FORK) {
		if (depth + 1 == MAX_DEPTH)
			return false;
		memcpy(child->node, ctx->child, sizeof(child->node));
		if (!record_node(r, depth + 1))
			return false;
		memcpy(ctx->child, child->node, sizeof(ctx->child));
		if (record_call(r, ctx, FJQ_BPF_GATHER))
			return false;
	}
	return value == FJQ_BPF_DONE;
}

static u64 replay_ns(struct recording *r)
{
	struct fjq_bpf_tree *end = r->calls + r->nr_calls;
	const struct bpf_prog *prog = r->prog;
	u64 start = ktime_get_ns();

	for (struct fjq_bpf_tree *ctx = r->calls; ctx != end; ctx++)
		call_program(prog, ctx);
	return ktime_get_ns() - start;
}

static int calls_check(struct fjq_req *req)
{
	struct bpf_prog *prog = bpf_prog_get_type_path(PINNED_TREE, BPF_PROG_TYPE_SYSCALL);

	if (IS_ERR(prog))
		return fjq_req_fail(req, PTR_ERR(prog), "pin a tree's program at " PINNED_TREE);
	*(struct bpf_prog **)fjq_req_state(req) = prog;
	if (!capable(CAP_SYS_ADMIN) || prog->aux->max_ctx_offset > sizeof(struct fjq_bpf_tree))
		return -EPERM;
	return 0;
}

static int calls_run(struct fjq_worker *w, struct fjq_req *req)
{
	struct recording *r = fjq_req_alloc(req, sizeof(*r));
	int err = 0;
	u64 ns;

	if (IS_ERR(r))
		return PTR_ERR(r);
	memset(r, 0, sizeof(*r));
	r->prog = *(struct bpf_prog **)fjq_req_state(req);
	record_call(r, r->path, FJQ_BPF_ROOT);
	if (record_node(r, 0)) {
		ns = replay_ns(r);
		fjq_req_result(req, &r->nodes, sizeof(r->nodes));
		fjq_req_result(req, &ns, sizeof(ns));
	} else {
		err = fjq_req_fail(req, -E2BIG, "the tree is too large, or does more than fork");
	}
	fjq_req_free(req, r, sizeof(*r));
	return err;
}

static void calls_release(struct fjq_req *req)
{
	struct bpf_prog *prog = *(struct bpf_prog **)fjq_req_state(req);

	if (prog)
		bpf_prog_put(prog);
}

static const struct fjq_op lines_op = {
	.info.name = "lines",
	.info.buffers = { { "data", "What to count the lines of" } },
	.info.values = { { "lines", FJQ_VALUE_U64 } },
	.owner = THIS_MODULE,
	.run = lines_run,
};

static const struct fjq_op calls_op = {
	.info.name = "calls",
	.info.values = { { "nodes", FJQ_VALUE_U64 }, { "ns", FJQ_VALUE_U64 } },
	.owner = THIS_MODULE,
	.check = calls_check,
	.run = calls_run,
	.state_size = sizeof(struct bpf_prog *),
	.release = calls_release,
};

static int __init baselines_init(void)
{
	int err = fjq_op_register(&lines_op);

	if (err)
		return err;
	err = fjq_op_register(&calls_op);
	if (err)
		fjq_op_unregister(&lines_op);
	return err;
}

static void __exit baselines_exit(void)
{
	fjq_op_unregister(&calls_op);
	fjq_op_unregister(&lines_op);
}

module_init(baselines_init);
module_exit(baselines_exit);

MODULE_DESCRIPTION("Baselines for fjq's BPF operations");
MODULE_LICENSE("GPL");
