/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state of each algorithm while it runs, for callers to embed.  The member @c of each is
 * theirs to fork or call, and the rest is fjq's own.
 */
#ifndef _LINUX_FJQ_STATES_H
#define _LINUX_FJQ_STATES_H

#include <linux/fjq/algo.h>
#include <linux/llist.h>
#include <linux/rbtree_types.h>
#include <linux/spinlock_types.h>

struct fjq_near;
struct fjq_piece;
struct fjq_runner;
struct fjq_scan_slot;

/* An invitation to one more thread, to take part in a loop.  See fjq/algo/loop.c. */
struct fjq_invitation {
	struct fjq_completer c;
	struct fjq_runner *runner;	/* its compute's alone; NULL until that has started */
};

/* O: only the thread that is running it.  L: the loop's lock. */
struct fjq_runner {
	atomic64_t next;		/* its range is the units from here to @end */
	u64 end;			/* L, and O reads it without */
	struct list_head node;		/* L: in the loop's @ranges, or else empty */
	struct fjq_runner *older;	/* L: in the loop's list of all but the first */
	unsigned int slot;		/* constant */
	u64 done;			/* O: units in all */
	u64 chunk;			/* O: units for one call, if nothing else limits it */
	u64 least_chunk;		/* O: which does not shrink below this at the loop's end */
	u64 budget;			/* O: units between two readings of the clock */
	u64 units;			/* O: since the last reading, */
	u64 since_ns;			/* O: which gave this */
	unsigned int readings;		/* O: in this round; see fjq/algo/pace.c */
	u64 longer_chunk;		/* O: the second chunk of a probe */
	u64 fixed_ns;			/* O: what a call costs, however few units it gets */
	struct fjq_invitation invitations[2];
};

/* All is constant while it runs, but for what names a lock or says otherwise. */
struct fjq_loop_state {
	struct fjq_completer c;
	const struct fjq_loop *loop;
	u64 origin;			/* unit n > 0 starts at origin + n * unit */
	u64 unit;
	u64 nr_units;
	u64 units_per_call;
	u64 nr_claimable;		/* @nr_units, or the cells of @near */
	u64 fine_chunk;			/* units in a chunk that is small enough to share well */
	struct fjq_near *near;
	unsigned int nr_slots;
	unsigned int log_threads;	/* of those expected to take part */
	bool report_skipped;		/* the body is told of each range beyond the limit too */
	bool recruiting;		/* a hint, which any runner may set */

	raw_spinlock_t lock;
	u64 cursor;			/* @lock, and peeked at: the first unit in no range yet */
	struct list_head ranges;	/* @lock: runners that may have units left */
	struct fjq_runner *newest;	/* @lock */
	unsigned int nr_runners;	/* @lock, and peeked at */

	struct fjq_runner first;
	struct fjq_invitation resume;	/* for @first, if its thread has to leave */
};

/* For reduce and scan.  See fjq/algo/reduce.c and scan.c. */
struct fjq_fold_state {
	struct fjq_completer c;
	const struct fjq_fold *fold;
	int (*emit)(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg);
	void *total;
	unsigned int phase;		/* its compute's alone */
	size_t stride;			/* between accumulators */
	void *memory;			/* for all the arrays below; NULL if it runs serially */
	void *accs;
	union {
		struct {
			struct fjq_piece **held;	/* by slot, each that slot's alone */
			spinlock_t lock;
			struct rb_root finished;	/* @lock */
			struct fjq_piece *unused;	/* @lock */
			unsigned int nr_taken;		/* @lock: of @accs, ever */
		} reduce;
		struct {
			u64 block_items;
			u32 nr_blocks;
			struct fjq_scan_slot *slots;	/* each that slot's alone */
			u32 *run_end;			/* by block: see scan.c */
			struct llist_head parts;	/* any fold may add one */
			struct fjq_fold_state *whole;	/* itself, unless it is a part */
			atomic_t nr_slow;		/* in the whole: blocks found slow */
			u64 since_ns;			/* in the whole: when it began */
		} scan;
	};
	struct fjq_loop loop;
	struct fjq_loop_state loop_state;
};

void fjq_loop_init(struct fjq_loop_state *state, const struct fjq_loop *loop);
void fjq_reduce_init(struct fjq_fold_state *state, const struct fjq_fold *fold, void *total);
void fjq_scan_init(struct fjq_fold_state *state, const struct fjq_fold *fold,
		   int (*emit)(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg),
		   void *total);
struct fjq_completer *fjq_sort_create(void *base, size_t num, size_t size, cmp_r_func_t cmp_func,
				      swap_r_func_t swap_func, const void *priv);

#endif /* _LINUX_FJQ_STATES_H */
