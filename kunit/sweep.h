/* SPDX-License-Identifier: GPL-2.0 */
/* A sweep is a loop, a reduce or a scan that checks itself, so that one test can try them all. */
#ifndef _FJQ_SWEEP_H
#define _FJQ_SWEEP_H

#include "fixture.h"

/* A callback that gets ranges of items, and so also the algorithm that has it. */
enum sweep_stage { IN_LOOP, IN_REDUCE, IN_SCAN_FOLD, IN_SCAN_EMIT, NR_STAGES };

#define for_each_stage(stage)	for (enum sweep_stage stage = 0; stage < NR_STAGES; stage++)

/* The accumulator.  Adding any items but the ones that come next breaks it for good. */
struct stretch {
	u64 start;
	u64 end;
	bool broken;
};

struct sweep {
	/* The test sets these, which are constant while it runs. */
	enum sweep_stage stage;
	u64 end;
	u64 min_chunk;
	u64 max_chunk;
	atomic64_t *limit;
	/* Optional.  Each call of @stage's callback begins with it. */
	int (*hook)(struct fjq_worker *w, struct sweep *s, u64 start, u64 end);
	bool both_passes;		/* and so does each of a scan's other callback */
	u64 from;			/* these two mark items for the hook */
	u64 to;

	atomic_t arrived;		/* these two are for the hook to count in */
	atomic64_t seen;

	atomic64_t squares[NR_STAGES];	/* the sum over the calls of end^2 - start^2 */
	atomic64_t longest[NR_STAGES];	/* the most items in one call */
	atomic_t combines;
	struct stretch total;
	struct fjq_loop loop;
	struct fjq_fold fold;
};

int sweep_run(struct fjq_pool *pool, struct sweep *s);
struct fjq_completer *sweep_completer(struct kunit *test, struct sweep *s);
void expect_swept(struct kunit *test, struct sweep *s);
void expect_sweep(struct kunit *test, struct fjq_pool *pool, struct sweep *s);

/* How many of the marked items lie from @start to before @end. */
static inline u64 sweep_marked(const struct sweep *s, u64 start, u64 end)
{
	return start < s->to && end > s->from ? min(end, s->to) - max(start, s->from) : 0;
}

#endif /* _FJQ_SWEEP_H */
