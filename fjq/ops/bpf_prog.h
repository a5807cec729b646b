/* SPDX-License-Identifier: GPL-2.0 */
/* What the two BPF operations share. */
#ifndef _FJQ_BPF_PROG_H
#define _FJQ_BPF_PROG_H

#include <linux/bpf.h>
#include <linux/filter.h>
#include <linux/fjq.h>
#include <linux/rcupdate_trace.h>
#include <uapi/linux/fjq_bpf.h>

extern const struct fjq_op fjq_bpf_range_op;
extern const struct fjq_op fjq_bpf_tree_op;

/* The default is never an open descriptor, so a request has to give one. */
#define FJQ_BPF_PROGRAM_ARG \
	{ "program", "The descriptor of a BPF program", .max = INT_MAX, .default_value = INT_MAX }

#define FJQ_BPF_RESULT_OUTPUT \
	{ "result", "The whole result, of which the value has up to 128 bytes" }
#define FJQ_BPF_LAYOUT_OUTPUT \
	{ "layout", "The result's type, if the program's loader described it" }

/* A job's hold on its program.  It is constant from the job's check on. */
struct fjq_bpf {
	struct bpf_prog *prog;
	const u32 *overruns;		/* in the map FJQ_BPF_OVERRUNS_NAME, or NULL */
	u32 overruns_before;		/* as the job began */
};

int fjq_bpf_get(struct fjq_req *req, size_t ctx_size, struct fjq_bpf *bpf);
void fjq_bpf_put(struct fjq_bpf *bpf);
int fjq_bpf_finish(struct fjq_req *req, const struct fjq_bpf *bpf, const void *result, size_t size);
struct bpf_map *fjq_bpf_find_map(struct bpf_prog *prog, bool (*match)(const struct bpf_map *map));
int fjq_bpf_bad_return(struct fjq_req *req, unsigned int call, u32 value);

/*
 * Call @prog as BPF_PROG_TEST_RUN would.  It may sleep, and may write all of @ctx, so
 * nothing in there can be relied on afterwards.
 */
static __always_inline u32 fjq_bpf_call(const struct bpf_prog *prog, void *ctx)
{
	u32 value;

	rcu_read_lock_trace();
	value = bpf_prog_run_pin_on_cpu(prog, ctx);
	rcu_read_unlock_trace();
	return value;
}

#endif /* _FJQ_BPF_PROG_H */
