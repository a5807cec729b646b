/* SPDX-License-Identifier: MIT */
/*
 * For BPF programs that fjq runs.  A program's source defines a type and three functions,
 * and ends with one of FJQ_INDICES(), FJQ_BYTES() and FJQ_TREE().  Compile it with
 * "clang -O2 -g -target bpf".  See Documentation/bpf.rst.
 *
 * Each function that returns int may fail the job, by returning a negative number.
 */
#ifndef FJQ_BPF_H
#define FJQ_BPF_H

#include <linux/bpf.h>
#include <linux/fjq_bpf.h>

#include <bpf/bpf_helpers.h>

/* For a member of a result that only the program needs, so that fjqctl does not print it. */
#define FJQ_HIDDEN	__attribute__((__btf_decl_tag__("fjq_hidden")))

/* For a writable global that any number of threads and jobs may use at once. */
#define FJQ_SHARED	SEC(".data.shared")

/* The identity of a range whose accumulator starts as zeros. */
static __always_inline int fjq_zeros(void *acc)
{
	return 0;
}

/**
 * FJQ_INDICES() - define a program that folds a range of indices
 * @T: the accumulator, of integers, arrays and structs.  Its size is a multiple of 8, up to
 *	FJQ_BPF_MAX_RESULT bytes.
 * @identity: ``int identity(T *acc)`` makes a zeroed accumulator that of no items
 * @add: ``int add(T *acc, __u64 index)`` returns 0, or FJQ_BPF_STOP to leave out every
 *	later index
 * @combine: ``void combine(T *acc, const T *next)`` adds the accumulator of the items that
 *	follow.  It must be associative, but need not be commutative.
 */
#define FJQ_INDICES(T, identity, add, combine)						\
	static __FJQ_FLAT long fjq_turn(__u32 fjq_n, struct fjq_walk *fjq_walk)		\
	{										\
		return fjq_ends(fjq_walk, add((T *)fjq_walk->slot->acc,			\
					      fjq_walk->start + fjq_n));		\
	}										\
	__FJQ_RANGE(fjq_indices, FJQ_BPF_INDICES, 1, T, identity, combine)

/**
 * FJQ_BYTES() - define a program that folds the bytes of a file or buffer
 * @T: as for FJQ_INDICES()
 * @identity: likewise
 * @add: ``int add(T *acc, const __u8 *byte, __u64 offset)`` returns 0 or FJQ_BPF_STOP.  It can
 *	also read the FJQ_BPF_BEFORE bytes that precede its own, which are zeros before the first.
 *	The verifier refuses a program that could read any other, such as ``byte[1]``.
 * @combine: as for FJQ_INDICES()
 */
#define FJQ_BYTES(T, identity, add, combine)						\
	static __FJQ_FLAT long fjq_turn(__u32 fjq_n, struct fjq_walk *fjq_walk)		\
	{										\
		/* The mask changes nothing, but shows the verifier a bound. */		\
		__u64 fjq_at = (fjq_n & (__FJQ_TURNS - 1)) * __FJQ_BLOCK;		\
		__u64 fjq_offset = fjq_walk->start + fjq_at;				\
		__u64 fjq_left = fjq_walk->count - fjq_at;				\
		const __u8 *fjq_data = fjq_walk->slot->data + fjq_at +			\
				       fjq_slack(fjq_walk, sizeof(T));			\
		T *fjq_acc = (T *)fjq_walk->slot->acc;					\
											\
		for (__u64 fjq_i = 0; fjq_i < __FJQ_BLOCK; fjq_i++) {			\
			/* Keep the two bounds apart: the verifier needs the constant. */ \
			barrier_var(fjq_left);						\
			if (fjq_i >= fjq_left ||					\
			    fjq_ends(fjq_walk, add(fjq_acc, fjq_data + fjq_i,		\
						   fjq_offset + fjq_i)))		\
				return 1;						\
		}									\
		return 0;								\
	}										\
	__FJQ_RANGE(fjq_bytes, FJQ_BPF_BYTES, __FJQ_BLOCK, T, identity, combine)

/**
 * FJQ_TREE() - define a program that grows a tree of tasks
 * @T: A node's state, of up to 56 bytes.  Its first member is called ``result``, and is made
 *	as an accumulator is.  The root's is the job's result.
 * @root: ``int root(T *node)`` fills in the zeroed root, and returns 0
 * @step: ``int step(T *node, T *child)`` returns FJQ_BPF_DONE.  Or it fills in the zeroed child
 *	and returns FJQ_BPF_FORK, to be called again.  Or it returns FJQ_BPF_JOIN, to be called
 *	again once its children so far have been gathered.
 * @gather: ``void gather(T *node, const T *child)`` takes the result of each child, in the
 *	order of their forks.  It may come between any two steps of @node, or after the last.
 */
#define FJQ_TREE(T, root, step, gather)							\
	SEC("syscall") __FJQ_FLAT int fjq_tree(struct fjq_bpf_tree *fjq_ctx)		\
	{										\
		union {									\
			__u64 words[FJQ_BPF_NODE_WORDS];				\
			T state;							\
		} fjq_node = { }, fjq_child = { };					\
		__u64 fjq_call = __FJQ_GET(call);					\
		int fjq_ret = 0;							\
											\
		__FJQ_EACH_WORD(__FJQ_LOAD, node);					\
		if (fjq_call == FJQ_BPF_STEP) {						\
			fjq_ret = step(&fjq_node.state, &fjq_child.state);		\
			if (fjq_ret == FJQ_BPF_FORK)					\
				__FJQ_EACH_WORD(__FJQ_STORE, child);			\
		} else if (fjq_call == FJQ_BPF_GATHER) {				\
			__FJQ_EACH_WORD(__FJQ_LOAD, child);				\
			gather(&fjq_node.state, &fjq_child.state);			\
		} else if (fjq_call == FJQ_BPF_ROOT) {					\
			fjq_ret = root(&fjq_node.state);				\
			if (fjq_ret >= 0)						\
				fjq_ret = sizeof(fjq_node.state.result);		\
		} else {								\
			return -1;							\
		}									\
		__FJQ_EACH_WORD(__FJQ_STORE, node);					\
		return fjq_ret;								\
	}										\
	__FJQ_RESULT(((T *)0)->result)							\
	_Static_assert(sizeof(T) <= FJQ_BPF_NODE_WORDS * 8, "a node has over 56 bytes"); \
	_Static_assert(!__builtin_offsetof(T, result) && sizeof(((T *)0)->result) % 8 == 0, \
		       "a node must begin with its result, of a multiple of 8 bytes")

/* The rest is for those macros alone. */

#define __FJQ_FLAT	__attribute__((__flatten__))

/* Never called: it is there so that a loader finds the result's type in the BTF. */
#define __FJQ_RESULT(result)								\
	int fjq_result_type(__typeof__(result) *fjq_result)				\
	{										\
		return 0;								\
	}

#define __FJQ_MAX_TURNS	(1 << 23)

static __u32 fjq_overruns __attribute__((__section__(FJQ_BPF_OVERRUNS_NAME)));

/*
 * Asked for too many turns, bpf_loop() makes none, and returns an error that few callers look at.
 * So a program's calls come here, where that fails the job.  A constant count costs nothing.
 */
static __always_inline long fjq_loop(__u64 turns, void *callback, void *arg, __u64 flags)
{
	if (turns <= __FJQ_MAX_TURNS && !flags)
		return bpf_loop(turns, callback, arg, 0);
	__sync_fetch_and_add(&fjq_overruns, 1);
	return -1;
}

#define bpf_loop(...)	fjq_loop(__VA_ARGS__)

/* A turn of bpf_loop() costs more than a byte does, so each takes this many. */
#define __FJQ_BLOCK	32
#define __FJQ_TURNS	(FJQ_BPF_PIECE / __FJQ_BLOCK)

/*
 * Older verifiers refuse a pointer into the middle of a context, which the compiler is free
 * to make for an access that is written in C.
 */
#define __FJQ_OFFSET(member)	__builtin_offsetof(__typeof__(*fjq_ctx), member)

#define __FJQ_GET(member) ({								\
	__u64 fjq_word;									\
											\
	__asm__ __volatile__("%0 = *(u64 *)(%1 + %2)"					\
			     : "=r"(fjq_word) : "r"(fjq_ctx), "i"(__FJQ_OFFSET(member))); \
	fjq_word;									\
})

#define __FJQ_LOAD(which, n)	(fjq_##which.words[n] = __FJQ_GET(which[n]))

#define __FJQ_STORE(which, n) ({							\
	__asm__ __volatile__("*(u64 *)(%0 + %1) = %2"					\
			     : : "r"(fjq_ctx), "i"(__FJQ_OFFSET(which[n])),		\
				 "r"(fjq_##which.words[n]));				\
})

#define __FJQ_WORD(move, which, n) do {							\
	if (sizeof(fjq_##which.state) > 8 * (n))					\
		move(which, n);								\
} while (0)

#define __FJQ_EACH_WORD(move, which) do {						\
	__FJQ_WORD(move, which, 0);							\
	__FJQ_WORD(move, which, 1);							\
	__FJQ_WORD(move, which, 2);							\
	__FJQ_WORD(move, which, 3);							\
	__FJQ_WORD(move, which, 4);							\
	__FJQ_WORD(move, which, 5);							\
	__FJQ_WORD(move, which, 6);							\
} while (0)

/* What a range's program passes through bpf_loop() to fjq_turn(). */
struct fjq_walk {
	struct fjq_bpf_slot *slot;
	__u64 start;
	__u64 count;
	long ret;
};

/* Returns 1 if @ret, from the program's add, ends the walk. */
static __always_inline long fjq_ends(struct fjq_walk *walk, int ret)
{
	if (!ret)
		return 0;
	walk->ret = ret;
	return 1;
}

/*
 * Returns 0, which the verifier takes for anything up to @size.  The accumulator follows the data
 * in a slot, so the verifier would let an add() read on into it.  With this added to the address
 * of its byte, that byte may seem to be the slot's last, and any read beyond it is refused.
 */
static __always_inline __u64 fjq_slack(const struct fjq_walk *walk, __u64 size)
{
	__u64 never = walk->count >> 63;

	barrier_var(never);
	return never * size;
}

/* A loader should give the map an entry for each thread; with fewer, threads wait. */
#define __FJQ_RANGE(name, fold_call, per_turn, T, identity, combine)			\
	struct {									\
		__uint(type, BPF_MAP_TYPE_ARRAY);					\
		__uint(max_entries, 64);						\
		__uint(key_size, sizeof(__u32));					\
		__uint(value_size, sizeof(struct fjq_bpf_slot) + sizeof(T));		\
	} fjq_slots SEC(".maps");							\
											\
	SEC("syscall") __FJQ_FLAT int name(struct fjq_bpf_range *fjq_ctx)		\
	{										\
		struct fjq_walk fjq_walk = { .start = __FJQ_GET(start) };		\
		__u64 fjq_call = __FJQ_GET(call);					\
		__u32 fjq_key = __FJQ_GET(slot);					\
											\
		fjq_walk.count = __FJQ_GET(end) - fjq_walk.start;			\
		fjq_walk.slot = bpf_map_lookup_elem(&fjq_slots, &fjq_key);		\
		if (!fjq_walk.slot)							\
			return -1;							\
		if (fjq_call == FJQ_BPF_IDENTITY)					\
			return identity((T *)fjq_walk.slot->acc);			\
		if (fjq_call == FJQ_BPF_COMBINE) {					\
			combine((T *)fjq_walk.slot->acc, (const T *)fjq_walk.slot->data); \
			return 0;							\
		}									\
		if (fjq_call != (fold_call))						\
			return -1;							\
		(bpf_loop)((fjq_walk.count + (per_turn) - 1) / (per_turn), fjq_turn,	\
			   &fjq_walk, 0);						\
		return fjq_walk.ret;							\
	}										\
	__FJQ_RESULT(T)									\
	_Static_assert(sizeof(T) <= FJQ_BPF_MAX_RESULT && sizeof(T) % 8 == 0,		\
		       "an accumulator must have a multiple of 8 bytes, up to 4096")

#endif /* FJQ_BPF_H */
