/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR MIT) */
/*
 * How the operations "bpf_range" and "bpf_tree" of /dev/fjq call a program of the type
 * BPF_PROG_TYPE_SYSCALL.  See Documentation/bpf.rst.
 *
 * The first member of the context says what a call is for.  A program that returns
 * anything but the values that are named here fails its job with EPROTO.
 */
#ifndef _UAPI_LINUX_FJQ_BPF_H
#define _UAPI_LINUX_FJQ_BPF_H

#include <linux/types.h>

/* The arguments, of which "bpf_tree" has only the first. */
#define FJQ_BPF_PROGRAM		0	/* a descriptor, which may be closed after submission */
#define FJQ_BPF_START		1
#define FJQ_BPF_END		2
#define FJQ_BPF_IN_ORDER	3	/* 1: make one call at a time, from the first item on */

/* The outputs of both. */
#define FJQ_BPF_RESULT		0
#define FJQ_BPF_LAYOUT		1

/*
 * A loader may bind to a program an array of this name, with one value and no BTF type.  The
 * output FJQ_BPF_LAYOUT is a copy of that value, or empty if there is none.  So a user who may
 * not read a pinned program's BTF can still learn the type of its result.
 */
#define FJQ_BPF_LAYOUT_NAME	"fjq_layout"

/*
 * A program may have an array of this name, whose first value is a __u32.  If that changes while
 * a job runs, the job fails with E2BIG.  <fjq.bpf.h> counts there the loops that bpf_loop()
 * refuses, since it cannot return an error from wherever they are.
 */
#define FJQ_BPF_OVERRUNS_NAME	".data.fjq_loops"

/* "bpf_range" */

#define FJQ_BPF_IDENTITY	1	/* make the zeroed accumulator that of no items */
#define FJQ_BPF_INDICES		2	/* add the indices from start to before end */
#define FJQ_BPF_BYTES		3	/* add the bytes at those offsets, which are in data */
#define FJQ_BPF_COMBINE		4	/* add the following items' accumulator, which is in data */

/* Each returns 0, or else: */
#define FJQ_BPF_LOOK_BACK	1	/* from IDENTITY: the same as 0 */
#define FJQ_BPF_STOP		1	/* from INDICES or BYTES: leave out all later items */

#define FJQ_BPF_PIECE		16384	/* the most items in one call */
#define FJQ_BPF_BEFORE		64
#define FJQ_BPF_MAX_RESULT	4096	/* bytes in an accumulator */

/**
 * struct fjq_bpf_range - the context of "bpf_range"
 * @call: FJQ_BPF_IDENTITY, FJQ_BPF_INDICES, FJQ_BPF_BYTES or FJQ_BPF_COMBINE
 * @slot: the key of this call's &struct fjq_bpf_slot, which fjq gives no other call meanwhile
 * @start: the first item
 * @end: one past the last
 */
struct fjq_bpf_range {
	__aligned_u64 call;
	__aligned_u64 slot;
	__aligned_u64 start;
	__aligned_u64 end;
};

#define FJQ_BPF_SLOTS_NAME	"fjq_slots"

/**
 * struct fjq_bpf_slot - a value in the program's map FJQ_BPF_SLOTS_NAME
 * @before: the bytes that precede @data; zero before a buffer's first
 * @data: what is to be added
 * @acc: the accumulator, which fills the rest of the value
 *
 * Older verifiers allow only constant offsets into a context, so whatever a program may want
 * to index is passed in a map.  That is an array with no flags and no BTF type.
 */
struct fjq_bpf_slot {
	__u8 before[FJQ_BPF_BEFORE];
	__u8 data[FJQ_BPF_PIECE];
	__aligned_u64 acc[];
};

/* "bpf_tree" */

#define FJQ_BPF_ROOT		5	/* fill in the zeroed node; return its result's size */
#define FJQ_BPF_STEP		6	/* return one of the three below */
#define FJQ_BPF_GATHER		7	/* add a finished child's result to node; return 0 */

#define FJQ_BPF_DONE		0	/* the node has no more steps */
#define FJQ_BPF_FORK		1	/* start child, and step again */
#define FJQ_BPF_JOIN		2	/* step again once all children so far are gathered */

#define FJQ_BPF_NODE_WORDS	7

/**
 * struct fjq_bpf_tree - the context of "bpf_tree"
 * @call: FJQ_BPF_ROOT, FJQ_BPF_STEP or FJQ_BPF_GATHER
 * @node: kept from one call for this node to the next; the root's begins with the result
 * @child: For a step to fill in; until then it holds zeros or leftovers of the same job.
 *	Or the final state of the child to gather.
 */
struct fjq_bpf_tree {
	__aligned_u64 call;
	__aligned_u64 node[FJQ_BPF_NODE_WORDS];
	__aligned_u64 child[FJQ_BPF_NODE_WORDS];
};

#endif /* _UAPI_LINUX_FJQ_BPF_H */
