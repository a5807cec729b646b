// SPDX-License-Identifier: GPL-2.0
/*
 * The parallel loop.
 *
 * The range is cut into units, the least that a body may get.  Runners claim
 * batches of units from a shared cursor, in order.  Runner n has slot n, and
 * starts by forking runners 2n + 1 and 2n + 2, so there are as many as there are
 * free threads, and those that nobody stole find nothing left.
 *
 * A runner times its batches, and sizes them to make a claim cheap beside the
 * work.  Towards the end they shrink, so that all finish together.
 */

#include <linux/fjq.h>
#include <linux/log2.h>
#include <linux/math64.h>
#include <linux/sched/signal.h>

/* What a batch should take, for each thread that shares the cursor. */
#define FJQ_BATCH_NS		(10 * NSEC_PER_USEC)
/* How much larger than the last a batch may be. */
#define FJQ_BATCH_GROWTH	16
/* A batch that could have been larger is timed only once in this many. */
#define FJQ_TIMED_BATCHES	4
/* A shorter measurement is mostly the clock's own cost. */
#define FJQ_MEASURABLE_NS	NSEC_PER_USEC
/* Work that is over sooner than this does not repay a wake-up. */
#define FJQ_WORTH_WAKING_NS	(100 * NSEC_PER_USEC)
/* Keeps a rate within 64 bits, beyond which x86's division traps. */
#define FJQ_MAX_TIMED_UNITS	BIT_ULL(44)
/* Keeps 2n + 2 from overflowing. */
#define FJQ_MAX_SLOTS		(1U << 30)

struct fjq_loop_state {
	const struct fjq_loop *loop;
	u64 origin;			/* unit n > 0 starts at origin + n * unit */
	u64 unit;
	u64 nr_units;
	u64 units_per_call;
	unsigned int nr_slots;
	unsigned int log_threads;	/* of those expected to take part */
	bool recruiting;		/* a hint, which any runner may set */
	atomic64_t cursor;		/* the first unit that is not claimed */
	atomic_t error;			/* the first */
};

struct fjq_runner {
	struct fjq_task task;
	struct fjq_loop_state *state;
	unsigned int slot;
};

/* How one runner sizes its batches. */
struct fjq_pace {
	u64 batch;			/* units to ask for */
	u64 since_ns;			/* the last reading of the clock */
	u64 units;			/* run since then */
	unsigned int untimed;
};

static u64 fjq_unit_start(const struct fjq_loop_state *state, u64 n)
{
	if (n == state->nr_units)
		return state->loop->end;
	return n ? state->origin + n * state->unit : state->loop->start;
}

/* Returns how many units it got, from *@first on. */
static u64 fjq_loop_claim(struct fjq_loop_state *state, u64 want, u64 *first)
{
	/* A fair share of what is left; half of that in a loop long enough to bear it. */
	unsigned int shift = state->log_threads + READ_ONCE(state->recruiting);
	s64 cursor = atomic64_read(&state->cursor);
	u64 count;

	do {
		u64 left = state->nr_units - cursor;

		if (!left)
			return 0;
		count = min(state->nr_slots == 1 ? left : (left >> shift) + 1, want);
	} while (!atomic64_try_cmpxchg_relaxed(&state->cursor, &cursor, cursor + count));
	*first = cursor;
	return count;
}

static int fjq_loop_batch(struct fjq_worker *w, struct fjq_runner *runner, u64 first, u64 count)
{
	const struct fjq_loop_state *state = runner->state;
	const struct fjq_loop *loop = state->loop;
	int err = 0;

	while (count && !err) {
		/* The first unit may be longer than the rest. */
		u64 n = first ? min(count, state->units_per_call) : 1;

		err = fjq_poll(w) ?: loop->body(w, fjq_unit_start(state, first),
						fjq_unit_start(state, first + n), runner->slot,
						loop->arg);
		first += n;
		count -= n;
	}
	return err;
}

/* A batch of @count units is over, and @left followed it. */
static void fjq_loop_pace(struct fjq_worker *w, struct fjq_loop_state *state,
			  struct fjq_pace *pace, u64 count, u64 left)
{
	u64 now, ns, fit, most = min(count, U64_MAX / FJQ_BATCH_GROWTH) * FJQ_BATCH_GROWTH;

	pace->units = min(pace->units + count, FJQ_MAX_TIMED_UNITS);
	if (!left || (count < pace->batch && ++pace->untimed % FJQ_TIMED_BATCHES))
		return;
	now = fjq_rough_ns();
	ns = now - pace->since_ns;
	if (ns < FJQ_MEASURABLE_NS) {
		pace->batch = max(pace->batch, most);
		return;
	}

	fit = mul_u64_u64_div_u64(pace->units, (u64)FJQ_BATCH_NS << state->log_threads, ns);
	pace->batch = clamp_t(u64, fit, 1, most);
	if (!READ_ONCE(state->recruiting) &&
	    left > mul_u64_u64_div_u64(pace->units, FJQ_WORTH_WAKING_NS, ns)) {
		WRITE_ONCE(state->recruiting, true);
		fjq_recruit(w);
	}
	pace->since_ns = now;
	pace->units = 0;
}

static void fjq_runner_work(struct fjq_worker *w, struct fjq_runner *runner)
{
	struct fjq_pace pace = { .batch = 1, .since_ns = fjq_rough_ns() };
	struct fjq_loop_state *state = runner->state;
	u64 first, count;

	while ((count = fjq_loop_claim(state, pace.batch, &first))) {
		int err = fjq_loop_batch(w, runner, first, count);

		if (err) {
			/* Fully ordered, so no error that the abort causes can get in first. */
			if (!atomic_cmpxchg(&state->error, 0, err))
				fjq_abort(w);
			return;
		}
		fjq_loop_pace(w, state, &pace, count, state->nr_units - first - count);
	}
}

static int fjq_runner_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct fjq_runner *runner = container_of(task, struct fjq_runner, task);
	struct fjq_loop_state *state = runner->state;
	u64 left = state->nr_units - atomic64_read(&state->cursor);
	struct fjq_runner next[2];
	unsigned int n;

	for (n = 0; n < ARRAY_SIZE(next) && n + 1 < left; n++) {
		next[n].state = state;
		next[n].slot = 2 * runner->slot + 1 + n;
		if (next[n].slot >= state->nr_slots)
			break;
		fjq_task_init(&next[n].task, fjq_runner_run);
		if (READ_ONCE(state->recruiting))
			fjq_fork(w, &next[n].task);
		else
			fjq_fork_lazy(w, &next[n].task);
	}
	if (left)
		fjq_runner_work(w, runner);
	/* A runner that could not start has lost nothing: errors are in the state. */
	while (n--) {
		if (!fjq_unfork(w, &next[n].task))
			fjq_join(w, &next[n].task);
	}
	return 0;
}

/* What must be added to @n to make it a multiple of @align. */
static u64 fjq_padding(u64 n, u64 align)
{
	u64 rem = 0;

	if (align > 1)
		div64_u64_rem(n, align, &rem);
	return rem ? align - rem : 0;
}

static void fjq_loop_cut(struct fjq_loop_state *state, const struct fjq_loop *loop)
{
	u64 least = loop->min_chunk ?: 1, count = loop->end - loop->start, head;

	state->units_per_call = U64_MAX;
	state->nr_units = 1;
	if (least >= count ||
	    check_add_overflow(least, fjq_padding(loop->start + least, loop->align), &head) ||
	    head >= count ||
	    check_add_overflow(least, fjq_padding(least, loop->align), &state->unit))
		return;

	/* The first unit is @head, which ends on a boundary.  The rest are alike. */
	state->origin = loop->start + head - state->unit;
	state->nr_units = div64_u64(count - head - 1, state->unit) + 2;
	if (loop->max_chunk)
		state->units_per_call = div64_u64(loop->max_chunk, state->unit) ?: 1;
}

/**
 * fjq_loop_run() - run a loop in parallel, with the caller taking part
 * @pool: NULL for the common pool
 * @loop: the range, how it may be cut, and the body
 *
 * With a @loop->min_chunk, workers are woken at once.  Without, the caller starts
 * alone and wakes them when the loop proves long enough.
 *
 * Context: Any that may sleep.
 * Return: 0, or the first error from a body, which cancels the others.  Otherwise
 * as fjq_invoke(), or -EINVAL if the range is backwards.
 */
int fjq_loop_run(struct fjq_pool *pool, const struct fjq_loop *loop)
{
	struct fjq_loop_state state = {
		.loop = loop,
		.nr_slots = min(loop->max_threads ?: UINT_MAX, FJQ_MAX_SLOTS),
		.recruiting = loop->min_chunk,
	};
	struct fjq_runner first = { .state = &state };
	int err;

	if (loop->start >= loop->end)
		return loop->start == loop->end ? 0 : -EINVAL;
	fjq_loop_cut(&state, loop);
	state.log_threads = order_base_2(min(state.nr_slots, max(fjq_pool_workers(pool), 2U)));

	fjq_task_init(&first.task, fjq_runner_run);
	err = loop->killable ? fjq_invoke_killable(pool, &first.task) :
			       fjq_invoke(pool, &first.task);
	err = err ?: atomic_read(&state.error);
	return err == -ECANCELED && loop->killable && fatal_signal_pending(current) ? -EINTR : err;
}
EXPORT_SYMBOL_GPL(fjq_loop_run);

struct fjq_for_args {
	int (*body)(struct fjq_worker *w, u64 start, u64 end, void *arg);
	void *arg;
};

static int fjq_for_body(struct fjq_worker *w, u64 start, u64 end, unsigned int slot, void *arg)
{
	const struct fjq_for_args *args = arg;

	return args->body(w, start, end, args->arg);
}

/**
 * fjq_for() - the short form of fjq_loop_run()
 * @pool: NULL for the common pool
 * @start: the first index
 * @end: one past the last
 * @grain: the items for each call of @body, but the last; 0 to have it chosen
 * @body: handles a range of items, and returns 0 or a negative errno
 * @arg: passed to @body
 *
 * Context: Any that may sleep.
 * Return: As fjq_loop_run().
 */
int fjq_for(struct fjq_pool *pool, u64 start, u64 end, u64 grain,
	    int (*body)(struct fjq_worker *w, u64 start, u64 end, void *arg), void *arg)
{
	struct fjq_for_args args = { body, arg };
	struct fjq_loop loop = {
		.start = start,
		.end = end,
		.min_chunk = grain,
		.max_chunk = grain,
		.body = fjq_for_body,
		.arg = &args,
	};

	return fjq_loop_run(pool, &loop);
}
EXPORT_SYMBOL_GPL(fjq_for);
