// SPDX-License-Identifier: GPL-2.0
/*
 * The parallel loop.
 *
 * The items are cut into units, the least that a body may get.  Each thread that takes part
 * has a runner, with a slot number and a range of units, and calls the body for one chunk of
 * that range after another.  A runner whose range is empty claims the next units from a
 * shared cursor, so the loop goes roughly in index order.  Once the cursor is at the end, it
 * takes half of another runner's range instead.  So only a chunk that has begun is tied to
 * one thread, wherever the slow items lie.
 *
 * Both the owner and the thief take from the front of a range, by cmpxchg() on its @next.
 * Its @end changes only under the loop's lock, which thieves hold.
 *
 * The loop is a completer, whose compute is the first runner.  Each runner begins by adding
 * one or two invitations to it.  A thread that steals one becomes a runner too, and those that
 * nobody stole find nothing left.  A runner can stop between two chunks, and go on later in
 * any thread.
 */

#include <linux/fjq.h>
#include <linux/log2.h>
#include <linux/math64.h>
#include <linux/slab.h>

#include "../compat.h"
#include "near.h"
#include "pace.h"

/* Within the limits that pace.c sets, there are 2 to this power chunks for each thread. */
#define FJQ_LOG_FINE_CHUNKS	8

static bool fjq_beyond_limit(const struct fjq_loop_state *state, u64 unit)
{
	const atomic64_t *limit = state->loop->limit;

	return limit && fjq_unit_start(state, unit) >= (u64)atomic64_read(limit);
}

/* Take the nearer half of some runner's range.  Returns its length. */
static u64 fjq_loop_steal(struct fjq_loop_state *state, u64 *first)
{
	struct fjq_runner *victim;

	lockdep_assert_held(&state->lock);
	while ((victim = list_first_entry_or_null(&state->ranges, struct fjq_runner, node))) {
		s64 next = atomic64_read(&victim->next);
		u64 left = victim->end - next, half = left - left / 2;

		if (!left) {
			list_del_init(&victim->node);
		} else if (atomic64_try_cmpxchg_relaxed(&victim->next, &next, next + half)) {
			list_move_tail(&victim->node, &state->ranges);
			*first = next;
			return half;
		}
	}
	return 0;
}

/*
 * Give @runner a new range, or return false.  Ranges grow with what it has done, so that the
 * lock is taken a logarithmic number of times, and no runner gets far ahead of the others.
 */
static bool fjq_runner_refill(struct fjq_loop_state *state, struct fjq_runner *runner)
{
	u64 first, count = max(runner->done / 4, 4 * min(runner->chunk, U64_MAX / 4));

	raw_spin_lock(&state->lock);
	first = state->cursor;
	if (!state->near && fjq_beyond_limit(state, first))
		count = U64_MAX;
	count = min(count, state->nr_claimable - first);
	WRITE_ONCE(state->cursor, first + count);
	if (!count)
		count = fjq_loop_steal(state, &first);
	if (count) {
		atomic64_set(&runner->next, first);
		runner->end = first + count;
		list_move_tail(&runner->node, &state->ranges);
	}
	raw_spin_unlock(&state->lock);
	return count;
}

/* Take the next chunk of the runner's own range.  Returns its length, from *@first on. */
static u64 fjq_runner_take(struct fjq_loop_state *state, struct fjq_runner *runner, u64 *first)
{
	u64 unclaimed = state->nr_claimable - READ_ONCE(state->cursor), count;
	/*
	 * Towards the end chunks shrink, so that all finish together: to a thread's share of
	 * what is left, or half of its own range.  If helpers are about, to half of that.
	 */
	unsigned int shift = (unclaimed ? state->log_threads : 1) + READ_ONCE(state->recruiting);
	s64 next = atomic64_read(&runner->next);

	do {
		u64 left = runner->end - next;

		if (!left)
			return 0;
		count = min3(left, runner->chunk, state->units_per_call);
		if (state->nr_slots > 1)
			count = min(count, ((unclaimed + left) >> shift) + runner->least_chunk);
		if (!state->near && fjq_beyond_limit(state, next))
			count = left;
	} while (!atomic64_try_cmpxchg_relaxed(&runner->next, &next, next + count));
	*first = next;
	return count;
}

static __always_inline int fjq_loop_call(struct fjq_worker *w, const struct fjq_loop_state *state,
					 unsigned int slot, u64 first, u64 count)
{
	const struct fjq_loop *loop = state->loop;
	int err = 0;

	while (count && !err && !fjq_beyond_limit(state, first)) {
		/* The first unit may be longer than the rest. */
		u64 n = first ? min(count, state->units_per_call) : 1;

		if (!fjq_all_clear(w))
			err = fjq_poll(w);
		err = err ?: loop->body(w, fjq_unit_start(state, first),
					fjq_unit_start(state, first + n), slot, loop->arg);
		first += n;
		count -= n;
	}
	if (unlikely(count) && !err && state->report_skipped)
		err = loop->body(w, fjq_unit_start(state, first),
				 fjq_unit_start(state, first + count), slot, loop->arg);
	return err;
}

static noinline int fjq_loop_call_near(struct fjq_worker *w, const struct fjq_loop_state *state,
				       unsigned int slot, u64 nr_cells)
{
	u64 cell_units = state->near->cell_units;
	int err = 0;

	while (nr_cells-- && !err) {
		u64 first = fjq_near_take(state->near) * cell_units;

		err = fjq_loop_call(w, state, slot, first,
				    min(cell_units, state->nr_units - first));
	}
	return err;
}

/* Returns 0, or FJQ_COMPLETER_AGAIN if its thread has to leave.  Errors go to the loop. */
static int fjq_runner_work(struct fjq_worker *w, struct fjq_loop_state *state,
			   struct fjq_runner *runner)
{
	runner->since_ns = fjq_rough_ns();
	runner->units = 0;
	do {
		u64 first, count;

		while ((count = fjq_runner_take(state, runner, &first))) {
			int err = state->near ? fjq_loop_call_near(w, state, runner->slot, count) :
						fjq_loop_call(w, state, runner->slot, first, count);

			if (err) {
				fjq_completer_fail(w, &state->c, err);
				return 0;
			}
			runner->done += count;
			runner->units += count;
			if (runner->units >= runner->budget)
				fjq_runner_pace(w, state, runner);
			if (fjq_should_yield(w))
				return FJQ_COMPLETER_AGAIN;
		}
	} while (fjq_runner_refill(state, runner));
	/* The last body may have called fjq_abort(). */
	if (!fjq_all_clear(w) && fjq_cancelled(w))
		fjq_completer_fail(w, &state->c, -ECANCELED);
	return 0;
}

static void fjq_runner_init(struct fjq_runner *runner)
{
	atomic64_set(&runner->next, 0);
	runner->end = 0;
	INIT_LIST_HEAD(&runner->node);
	runner->slot = 0;
	runner->done = 0;
	fjq_pace_init(runner);
}

/* Returns NULL if the loop has no work or slot for one, or there is no memory. */
static struct fjq_runner *fjq_runner_create(struct fjq_loop_state *state)
{
	struct fjq_runner *runner;
	bool has_slot;

	/* A peek without the lock.  If it is wrong, the loop only has one runner more or fewer. */
	if (data_race(state->ranges.next) == &state->ranges &&
	    READ_ONCE(state->cursor) == state->nr_claimable)
		return NULL;
	/* The loop waits for this thread, and memory reclaim may be waiting for the loop. */
	runner = kzalloc_obj(*runner, GFP_NOWAIT | __GFP_NOWARN);
	if (!runner)
		return NULL;
	fjq_runner_init(runner);

	raw_spin_lock(&state->lock);
	has_slot = state->nr_runners < state->nr_slots;
	if (has_slot) {
		runner->slot = state->nr_runners;
		WRITE_ONCE(state->nr_runners, state->nr_runners + 1);
		runner->older = state->newest;
		state->newest = runner;
	}
	raw_spin_unlock(&state->lock);
	if (has_slot)
		return runner;
	kfree(runner);
	return NULL;
}

static int fjq_invitation_compute(struct fjq_worker *w, struct fjq_completer *c);

static void fjq_invite(struct fjq_worker *w, struct fjq_loop_state *state,
		       struct fjq_invitation *invitation, struct fjq_runner *runner)
{
	static const struct fjq_completer_ops ops = { .compute = fjq_invitation_compute };

	invitation->runner = runner;
	fjq_completer_init(&invitation->c, &ops);
	fjq_completer_add(w, &state->c, &invitation->c, !READ_ONCE(state->recruiting));
}

static int fjq_runner_start(struct fjq_worker *w, struct fjq_loop_state *state,
			    struct fjq_runner *runner)
{
	/* A loop that may yet prove tiny pays for only one. */
	u64 wanted = READ_ONCE(state->recruiting) ? ARRAY_SIZE(runner->invitations) : 1;

	if (!fjq_runner_refill(state, runner))
		return 0;
	wanted = min3(wanted, state->nr_claimable - 1,
		      (u64)(state->nr_slots - READ_ONCE(state->nr_runners)));
	for (unsigned int n = 0; n < wanted; n++)
		fjq_invite(w, state, &runner->invitations[n], NULL);
	return fjq_runner_work(w, state, runner);
}

static int fjq_invitation_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	struct fjq_invitation *invitation = container_of(c, struct fjq_invitation, c);
	struct fjq_loop_state *state = container_of(c->parent, struct fjq_loop_state, c);

	if (invitation->runner)
		return fjq_runner_work(w, state, invitation->runner);
	invitation->runner = fjq_runner_create(state);
	return invitation->runner ? fjq_runner_start(w, state, invitation->runner) : 0;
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

static int fjq_loop_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	struct fjq_loop_state *state = container_of(c, struct fjq_loop_state, c);
	const struct fjq_loop *loop = state->loop;

	if (loop->start >= loop->end || !loop->body)
		return loop->start == loop->end ? 0 : -EINVAL;
	fjq_loop_cut(state, loop);
	if (loop->node_of)
		state->near = fjq_near_create(w, state);
	state->nr_claimable = state->near ? state->near->nr_cells : state->nr_units;
	state->nr_slots = loop->max_threads ?: UINT_MAX;
	state->log_threads = order_base_2(min(state->nr_slots,
					      max(fjq_pool_workers(fjq_pool_of(w)), 2U)));
	state->fine_chunk = state->nr_claimable >> (state->log_threads + FJQ_LOG_FINE_CHUNKS) ?: 1;
	state->recruiting = loop->min_chunk || state->near;
	raw_spin_lock_init(&state->lock);
	state->cursor = 0;
	INIT_LIST_HEAD(&state->ranges);
	state->nr_runners = 1;

	fjq_runner_init(&state->first);
	/* To run this compute again would be to wait for every invitation first. */
	if (fjq_runner_start(w, state, &state->first))
		fjq_invite(w, state, &state->resume, &state->first);
	return 0;
}

static void fjq_loop_release(struct fjq_completer *c)
{
	struct fjq_loop_state *state = container_of(c, struct fjq_loop_state, c);

	for (struct fjq_runner *runner = state->newest, *older; runner; runner = older) {
		older = runner->older;
		kfree(runner);
	}
	if (state->near)
		kvfree(state->near);
}

/**
 * fjq_loop_init() - prepare a loop as a completer
 * @state: fork or call its member ``c``, whose status is what fjq_loop_run() would return
 * @loop: must last until that completes; its @killable is not used
 *
 * The loop has no scope of its own, so an error cancels the job that it is part of.
 */
void fjq_loop_init(struct fjq_loop_state *state, const struct fjq_loop *loop)
{
	static const struct fjq_completer_ops ops = {
		.compute = fjq_loop_compute,
		.release = fjq_loop_release,
	};

	fjq_completer_init(&state->c, &ops);
	state->loop = loop;
	state->report_skipped = false;
	state->near = NULL;
	state->newest = NULL;
}
EXPORT_SYMBOL_GPL(fjq_loop_init);

/**
 * fjq_loop_run() - run a loop in parallel, with the caller taking part
 * @pool: NULL for the common pool
 * @loop: the range, how it may be cut, and the body
 *
 * With a @loop->min_chunk, or with nodes to follow, workers are woken at once.  Otherwise
 * the caller starts alone, and wakes them when the loop proves long enough.
 *
 * Context: Any that may sleep.
 * Return: 0, or the first error from a body, which cancels the others.  Otherwise
 * as fjq_invoke(), or -EINVAL if the range is backwards or its items have no body.
 */
int fjq_loop_run(struct fjq_pool *pool, const struct fjq_loop *loop)
{
	struct fjq_loop_state state;

	if (loop->start == loop->end)
		return 0;
	fjq_loop_init(&state, loop);
	return fjq_completer_invoke(pool, &state.c, loop->killable);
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

static int __fjq_for(struct fjq_pool *pool, u64 start, u64 end, u64 grain,
		     struct fjq_for_args *args, bool killable)
{
	struct fjq_loop loop = {
		.start = start,
		.end = end,
		.min_chunk = grain,
		.max_chunk = grain,
		.killable = killable,
		.body = args->body ? fjq_for_body : NULL,
		.arg = args,
	};

	return fjq_loop_run(pool, &loop);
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
	return __fjq_for(pool, start, end, grain, &(struct fjq_for_args) { body, arg }, false);
}
EXPORT_SYMBOL_GPL(fjq_for);

/**
 * fjq_for_killable() - fjq_for(), cancelled by a fatal signal
 * @pool: NULL for the common pool
 * @start: the first index
 * @end: one past the last
 * @grain: as for fjq_for()
 * @body: likewise
 * @arg: passed to @body
 *
 * Context: Any that may sleep.
 * Return: As fjq_for(), but -EINTR if a fatal signal cancelled it.
 */
int fjq_for_killable(struct fjq_pool *pool, u64 start, u64 end, u64 grain,
		     int (*body)(struct fjq_worker *w, u64 start, u64 end, void *arg), void *arg)
{
	return __fjq_for(pool, start, end, grain, &(struct fjq_for_args) { body, arg }, true);
}
EXPORT_SYMBOL_GPL(fjq_for_killable);
