// SPDX-License-Identifier: GPL-2.0

#include "sweep.h"

static void stretch_add(struct stretch *acc, const struct stretch *next)
{
	acc->broken |= next->broken;
	if (next->start == next->end)
		return;
	if (acc->start == acc->end)
		acc->start = next->start;
	else
		acc->broken |= acc->end != next->start;
	acc->end = next->end;
}

static int sweep_visit(struct fjq_worker *w, struct sweep *s, enum sweep_stage stage, u64 start,
		       u64 end)
{
	s64 longest = atomic64_read(&s->longest[stage]);

	while (end - start > longest &&
	       !atomic64_try_cmpxchg(&s->longest[stage], &longest, end - start))
		;
	atomic64_add(end * end - start * start, &s->squares[stage]);
	return s->hook && (stage == s->stage || s->both_passes) ? s->hook(w, s, start, end) : 0;
}

static int sweep_body(struct fjq_worker *w, u64 start, u64 end, unsigned int slot, void *arg)
{
	return sweep_visit(w, arg, IN_LOOP, start, end);
}

static int sweep_fold(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg)
{
	struct sweep *s = arg;

	stretch_add(acc, &(struct stretch) { .start = start, .end = end });
	return sweep_visit(w, s, s->stage == IN_REDUCE ? IN_REDUCE : IN_SCAN_FOLD, start, end);
}

static int sweep_emit(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg)
{
	struct stretch *before = acc;

	if (before->broken || before->start || before->end != start)
		return -EILSEQ;
	before->end = end;
	return sweep_visit(w, arg, IN_SCAN_EMIT, start, end);
}

static void sweep_combine(void *acc, const void *next, void *arg)
{
	struct sweep *s = arg;

	atomic_inc(&s->combines);
	stretch_add(acc, next);
}

static void sweep_describe(struct sweep *s)
{
	s->loop = (struct fjq_loop) {
		.end = s->end,
		.min_chunk = s->min_chunk,
		.max_chunk = s->max_chunk,
		.limit = s->limit,
		.body = sweep_body,
		.arg = s,
	};
	s->fold = (struct fjq_fold) {
		.end = s->end,
		.min_chunk = s->min_chunk,
		.max_chunk = s->max_chunk,
		.limit = s->limit,
		.size = sizeof(s->total),
		.fold = sweep_fold,
		.combine = sweep_combine,
		.arg = s,
	};
}

int sweep_run(struct fjq_pool *pool, struct sweep *s)
{
	sweep_describe(s);
	if (s->stage == IN_LOOP)
		return fjq_loop_run(pool, &s->loop);
	if (s->stage == IN_REDUCE)
		return fjq_reduce(pool, &s->fold, &s->total);
	return fjq_scan(pool, &s->fold, sweep_emit, &s->total);
}

/* The same as a completer, for the test to fork or call. */
struct fjq_completer *sweep_completer(struct kunit *test, struct sweep *s)
{
	struct fjq_fold_state *fold;
	struct fjq_loop_state *loop;

	sweep_describe(s);
	if (s->stage == IN_LOOP) {
		loop = fixture_array(test, 1, sizeof(*loop));
		fjq_loop_init(loop, &s->loop);
		return &loop->c;
	}
	fold = fixture_array(test, 1, sizeof(*fold));
	if (s->stage == IN_REDUCE)
		fjq_reduce_init(fold, &s->fold, &s->total);
	else
		fjq_scan_init(fold, &s->fold, sweep_emit, &s->total);
	return &fold->c;
}

/* If the calls tile the range, all their squares but the last cancel out. */
void expect_swept(struct kunit *test, struct sweep *s)
{
	KUNIT_EXPECT_EQ_MSG(test, (u64)atomic64_read(&s->squares[s->stage]), s->end * s->end,
			    "stage %d", s->stage);
	if (s->stage != IN_LOOP)
		KUNIT_EXPECT_TRUE_MSG(test, !s->total.broken && !s->total.start &&
				      s->total.end == s->end, "stage %d", s->stage);
}

/* Run it, and expect every item to be handled once, and summed up in order. */
void expect_sweep(struct kunit *test, struct fjq_pool *pool, struct sweep *s)
{
	KUNIT_ASSERT_EQ_MSG(test, sweep_run(pool, s), 0, "stage %d, items %llu to %llu of %llu",
			    s->stage, s->from, s->to, s->end);
	expect_swept(test, s);
}
