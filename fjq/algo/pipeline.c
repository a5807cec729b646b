// SPDX-License-Identifier: GPL-2.0
/*
 * The pipeline.  A step is one call of the source, the work or the sink.  No thread belongs to
 * a stage: each thread that takes part is a runner, and takes whichever step is possible.
 * Any callback may block for good unless some other step is taken, so two rules hold:
 *
 * 1. While a step is possible and a slot is free, a thread that is in no callback is bound to
 *    come for that step.  Either an invitation is out, which is a task for the pool's threads
 *    to steal, or one runner is the watcher.  Only the end of a step makes another possible, so
 *    it is enough that a runner sees to this, under the lock, whenever it begins a step.
 * 2. The pool may never send help.  So the source is called ahead of an item that waits for its
 *    work only while another runner is in a callback, and so will come back for that item.
 *
 * Tiny steps are quickest on one thread.  A second runner cannot just leave them, as by rule 1
 * it would be invited straight back.  So it becomes the watcher, which takes a step only once
 * that has been left waiting, and naps between its looks.  The clock thus decides how soon a
 * step is taken, and never whether.  tools/model/pipeline.pml checks all this.
 */

#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/llist.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

#include "../sched/fork/fork.h"

#define FJQ_ITEMS_PER_THREAD	4
/* With help, the source stays this many items ahead of the work, so a slow one is never idle. */
#define FJQ_SOURCE_LEAD		2
/* Steps quicker than this gain less from a second thread than passing the lock costs. */
#define FJQ_WORTH_SHARING_NS	400
/* A runner times its steps whenever this many of them have overlapped with others' steps. */
#define FJQ_TIMED_OVERLAPS	16
/* The watcher looks this many times, a microsecond apart, and then naps or leaves. */
#define FJQ_LOOKS		16
/* Each nap is twice as long as the last, within these bounds. */
#define FJQ_MIN_NAP_NS		(50 * NSEC_PER_USEC)
#define FJQ_MAX_NAP_NS		NSEC_PER_MSEC
/* After this many invitations in a row that led to no step, the next ones wake no thread. */
#define FJQ_FUTILE_INVITATIONS	4
/* No pool has more threads than this, so more runners would be of no use. */
#define FJQ_MAX_RUNNERS		(FJQ_MAX_WORKERS + FJQ_MAX_SPARES + 0U)

/* What a runner does next.  From FJQ_SOURCE on they are steps. */
enum fjq_move { FJQ_LEAVE, FJQ_ARRIVE, FJQ_LOOK, FJQ_NAP, FJQ_SOURCE, FJQ_WORK, FJQ_SINK };

/* Stands for the item of the same index.  The pipe's lock protects it. */
struct fjq_pipe_item {
	struct list_head node;		/* in one of the pipe's lists, unless the source has it */
	bool worked;
};

/* A slot, and the invitation to take it. */
struct fjq_pipe_slot {
	struct fjq_completer c;
	struct fjq_pipe *pipe;		/* constant */
	struct llist_node node;		/* in pipe->free_slots */
};

struct fjq_pipe {
	struct fjq_completer c;
	const struct fjq_pipeline *pipeline;	/* constant, down to @items */
	void *memory;			/* begins with what the callbacks see of the items */
	size_t stride;
	unsigned int window;
	unsigned int nr_slots;
	struct fjq_pipe_slot *slots;	/* @c begins in slot 0 */
	struct fjq_pipe_item *items;

	struct llist_head free_slots;	/* only the runner that set @invited takes from it */
	wait_queue_head_t wait;		/* for @free_slots and @over */

	spinlock_t lock;		/* all that follows */
	struct list_head unstarted;	/* items that wait for their work, in the source's order */
	struct list_head started;	/* the older ones, likewise, until their last step ends */
	struct list_head spent;		/* those that the source may fill in again */
	unsigned int nr_fresh;		/* at the start of @items, which it has never had */
	unsigned int nr_unstarted;
	unsigned long nr_steps;		/* ever begun */
	unsigned int nr_busy;		/* runners that are in a step */
	unsigned int nr_futile;		/* invitations since the watcher last took a step */
	bool sourcing;
	bool sinking;
	bool ended;			/* the source is not to be called again */
	bool failed;			/* nor is anything else */
	bool over;			/* and no step is running; also read without the lock */
	bool invited;			/* an invitation is out */
	bool watched;			/* there is a watcher */
};

/* On the stack of the thread that it stands for. */
struct fjq_pipe_runner {
	enum fjq_move move;
	struct fjq_pipe_item *item;	/* of its step */
	unsigned long seen;		/* pipe->nr_steps when it last held the lock */

	u64 since_ns;			/* from then on it has taken */
	unsigned long steps;		/* this many steps, */
	unsigned int overlaps;		/* during this many of which others began one too */

	unsigned long seen_before_nap;	/* these three are for when it is the watcher */
	unsigned int looks;
	u64 nap_ns;
};

static void *fjq_pipe_data(const struct fjq_pipe *pipe, const struct fjq_pipe_item *item)
{
	return pipe->memory + (item - pipe->items) * pipe->stride;
}

static struct fjq_pipe_item *fjq_pipe_first(struct list_head *list)
{
	return list_first_entry(list, struct fjq_pipe_item, node);
}

/* The step to take next, or FJQ_LEAVE.  The sink comes first, as it makes room. */
static __always_inline enum fjq_move fjq_pipe_possible(struct fjq_pipe *pipe)
{
	/* Rule 2. */
	unsigned int lead = pipe->nr_busy ? FJQ_SOURCE_LEAD : 1;

	if (pipe->failed)
		return FJQ_LEAVE;
	if (!pipe->sinking && !list_empty(&pipe->started) && fjq_pipe_first(&pipe->started)->worked)
		return FJQ_SINK;
	if (!pipe->sourcing && !pipe->ended && pipe->nr_unstarted < lead &&
	    (!list_empty(&pipe->spent) || pipe->nr_fresh))
		return FJQ_SOURCE;
	return pipe->nr_unstarted ? FJQ_WORK : FJQ_LEAVE;
}

/* Returns the step's item. */
static struct fjq_pipe_item *fjq_pipe_begin(struct fjq_pipe *pipe, enum fjq_move step)
{
	struct fjq_pipe_item *item;

	pipe->nr_busy++;
	pipe->nr_steps++;
	if (step == FJQ_SINK) {
		pipe->sinking = true;
		return fjq_pipe_first(&pipe->started);
	}
	if (step == FJQ_WORK) {
		item = fjq_pipe_first(&pipe->unstarted);
		list_move_tail(&item->node, &pipe->started);
		pipe->nr_unstarted--;
		return item;
	}
	pipe->sourcing = true;
	if (list_empty(&pipe->spent))
		return &pipe->items[--pipe->nr_fresh];
	item = fjq_pipe_first(&pipe->spent);
	list_del(&item->node);
	return item;
}

static void fjq_pipe_end(struct fjq_pipe *pipe, enum fjq_move step, struct fjq_pipe_item *item,
			 int result)
{
	pipe->nr_busy--;
	if (step == FJQ_SOURCE) {
		pipe->sourcing = false;
		pipe->ended = result;
		if (result)
			return;
		item->worked = false;
		list_add_tail(&item->node, &pipe->unstarted);
		pipe->nr_unstarted++;
	} else if (step == FJQ_WORK && pipe->pipeline->sink) {
		item->worked = true;
	} else {
		pipe->sinking = false;
		list_move(&item->node, &pipe->spent);
	}
}

/* @r's last step overlapped with another runner's.  Are its steps too tiny for that to pay? */
static bool fjq_pipe_crowded(struct fjq_pipe_runner *r)
{
	bool tiny;
	u64 now;

	if (++r->overlaps < FJQ_TIMED_OVERLAPS)
		return false;
	now = fjq_rough_ns();
	tiny = now - r->since_ns < (u64)r->steps * FJQ_WORTH_SHARING_NS;
	r->since_ns = now;
	r->steps = 0;
	r->overlaps = 0;
	return tiny;
}

/* The watcher has looked.  @step is possible, or is FJQ_LEAVE. */
static enum fjq_move fjq_pipe_watch(struct fjq_pipe *pipe, struct fjq_pipe_runner *r,
				    enum fjq_move step)
{
	/* If no step has begun since the last look, this one has been waiting. */
	if (step && pipe->nr_steps == r->seen) {
		pipe->nr_futile = 0;
		return step;
	}
	if (++r->looks % FJQ_LOOKS)
		return FJQ_LOOK;
	/* The others are in long steps, and will invite a thread when they have work for one. */
	if (!step && pipe->nr_steps == r->seen_before_nap)
		return FJQ_LEAVE;
	r->seen_before_nap = pipe->nr_steps;
	return FJQ_NAP;
}

/* What @r does next.  It counts as neither busy nor the watcher at this point. */
static enum fjq_move fjq_pipe_choose(struct fjq_pipe *pipe, struct fjq_pipe_runner *r)
{
	enum fjq_move step = fjq_pipe_possible(pipe);

	if (!pipe->nr_busy || pipe->failed)
		return step;
	if (r->move == FJQ_LOOK || r->move == FJQ_NAP)
		return fjq_pipe_watch(pipe, r, step);
	if (step && r->move != FJQ_ARRIVE && (pipe->nr_steps == r->seen || !fjq_pipe_crowded(r)))
		return step;
	if (pipe->watched)
		return FJQ_LEAVE;
	r->looks = 0;
	r->nap_ns = FJQ_MIN_NAP_NS;
	/* If invitations have been futile, it naps once at least, and so holds off the next. */
	r->seen_before_nap = pipe->nr_steps - (pipe->nr_futile == FJQ_FUTILE_INVITATIONS);
	return FJQ_LOOK;
}

/* Rule 1, for a runner that has just begun a step.  Returns true if it must invite a thread. */
static bool fjq_pipe_needs_help(struct fjq_pipe *pipe)
{
	return !pipe->invited && !pipe->watched && pipe->nr_busy < pipe->nr_slots &&
	       fjq_pipe_possible(pipe);
}

static noinline void fjq_pipe_invite(struct fjq_worker *w, struct fjq_pipe *pipe, bool lazy)
{
	struct llist_node *node;

	/* A slot has no runner, but the thread that last had it may not have let go of it yet. */
	wait_event(pipe->wait, !llist_empty(&pipe->free_slots));
	node = llist_del_first(&pipe->free_slots);
	fjq_completer_add(w, &pipe->c, &llist_entry(node, struct fjq_pipe_slot, node)->c, lazy);
}

/* @r's move has ended with @result.  Give it the next one, which is to leave if it has @failed. */
static void fjq_pipe_advance(struct fjq_worker *w, struct fjq_pipe *pipe, struct fjq_pipe_runner *r,
			     int result, bool failed)
{
	bool invite = false, lazy = false;

	spin_lock(&pipe->lock);
	if (r->move >= FJQ_SOURCE)
		fjq_pipe_end(pipe, r->move, r->item, result);
	else if (r->move == FJQ_ARRIVE)
		pipe->invited = false;
	else
		pipe->watched = false;
	pipe->failed |= failed;

	r->move = fjq_pipe_choose(pipe, r);
	if (r->move >= FJQ_SOURCE) {
		r->item = fjq_pipe_begin(pipe, r->move);
		invite = fjq_pipe_needs_help(pipe);
	} else if (r->move != FJQ_LEAVE) {
		pipe->watched = true;
	} else if (!pipe->nr_busy) {
		WRITE_ONCE(pipe->over, true);
		wake_up(&pipe->wait);
	}
	if (invite) {
		pipe->invited = true;
		lazy = pipe->nr_futile == FJQ_FUTILE_INVITATIONS;
		pipe->nr_futile += !lazy;
	}
	r->seen = pipe->nr_steps;
	spin_unlock(&pipe->lock);

	if (invite)
		fjq_pipe_invite(w, pipe, lazy);
}

/*
 * A runner on the caller's CPU could be preempted with the oldest item, and the window would fill
 * behind it.  So the caller keeps its CPU for as long as it goes from one step to the next.
 */
static void fjq_pipe_take_cpu(struct fjq_worker *w)
{
	fjq_activate(fjq_thread_of(w));
	fjq_caller_take_cpu(fjq_thread_of(w), true);
}

/* The watcher lets time pass before its next look.  That time is no part of its steps'. */
static noinline void fjq_pipe_pause(struct fjq_worker *w, struct fjq_pipe *pipe,
				    struct fjq_pipe_runner *r)
{
	if (r->move == FJQ_NAP) {
		fjq_block_begin(w);
		wait_event_hrtimeout(pipe->wait, READ_ONCE(pipe->over), ns_to_ktime(r->nap_ns));
		fjq_block_end(w);
		fjq_pipe_take_cpu(w);
		r->nap_ns = min_t(u64, 2 * r->nap_ns, FJQ_MAX_NAP_NS);
	} else {
		udelay(1);
	}
	r->since_ns = fjq_rough_ns();
	r->steps = 0;
	r->overlaps = 0;
}

static int fjq_pipe_move(struct fjq_worker *w, struct fjq_pipe *pipe, struct fjq_pipe_runner *r,
			 unsigned int slot)
{
	const struct fjq_pipeline *pipeline = pipe->pipeline;

	r->steps++;
	if (r->move == FJQ_SOURCE)
		return pipeline->source(w, fjq_pipe_data(pipe, r->item), pipeline->arg);
	if (r->move == FJQ_WORK)
		return pipeline->work(w, fjq_pipe_data(pipe, r->item), slot, pipeline->arg);
	if (r->move == FJQ_SINK)
		return pipeline->sink(w, fjq_pipe_data(pipe, r->item), pipeline->arg);
	fjq_pipe_pause(w, pipe, r);
	return 0;
}

static int fjq_pipe_run(struct fjq_worker *w, struct fjq_pipe *pipe, unsigned int slot)
{
	struct fjq_pipe_runner r = { .move = FJQ_ARRIVE, .since_ns = fjq_rough_ns() };
	int result = 0, err = 0;

	fjq_pipe_take_cpu(w);
	for (;;) {
		fjq_pipe_advance(w, pipe, &r, result, err);
		/* The last step may have called fjq_abort(). */
		if (r.move == FJQ_LEAVE)
			return fjq_cancelled(w) ? -ECANCELED : 0;
		result = fjq_pipe_move(w, pipe, &r, slot);
		err = r.move == FJQ_SOURCE && result == FJQ_PIPELINE_END ? 0 : result;
		if (!err && !fjq_all_clear(w)) {
			fjq_pipe_take_cpu(w);
			err = fjq_poll(w);
		}
		if (err)
			fjq_completer_fail(w, &pipe->c, err);
	}
}

static int fjq_pipe_slot_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	struct fjq_pipe_slot *slot = container_of(c, struct fjq_pipe_slot, c);

	return fjq_pipe_run(w, slot->pipe, slot - slot->pipe->slots);
}

/* Only now is fjq done with the completer, so only now may it be added again. */
static void fjq_pipe_slot_release(struct fjq_completer *c)
{
	struct fjq_pipe_slot *slot = container_of(c, struct fjq_pipe_slot, c);
	struct fjq_pipe *pipe = slot->pipe;

	if (llist_add(&slot->node, &pipe->free_slots))
		wake_up(&pipe->wait);
}

static int fjq_pipe_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	struct fjq_pipe *pipe = container_of(c, struct fjq_pipe, c);
	int err = fjq_pipe_run(w, pipe, 0);

	fjq_pipe_slot_release(&pipe->slots[0].c);
	return err;
}

static int fjq_pipe_alloc(struct fjq_pipe *pipe)
{
	static const struct fjq_completer_ops ops = {
		.compute = fjq_pipe_slot_compute,
		.release = fjq_pipe_slot_release,
	};
	size_t slots = pipe->nr_slots * sizeof(*pipe->slots);
	size_t bytes = size_add(size_mul(pipe->stride + sizeof(*pipe->items), pipe->window), slots);

	if (bytes > INT_MAX)
		return -EINVAL;
	/* So large an allocation would not fail, but have the OOM killer make room for it. */
	if (bytes / PAGE_SIZE > si_mem_available())
		return -ENOMEM;
	pipe->memory = kvzalloc(bytes, GFP_KERNEL | __GFP_NOWARN);
	if (!pipe->memory)
		return -ENOMEM;
	pipe->slots = pipe->memory + pipe->stride * pipe->window;
	pipe->items = (void *)pipe->slots + slots;
	pipe->nr_fresh = pipe->window;
	for (unsigned int n = pipe->nr_slots; n--;) {
		fjq_completer_init(&pipe->slots[n].c, &ops);
		pipe->slots[n].pipe = pipe;
		if (n)
			__llist_add(&pipe->slots[n].node, &pipe->free_slots);
	}
	return 0;
}

/**
 * fjq_pipeline_run() - pass a stream of items from a source, through parallel work, to a sink
 * @pool: NULL for the common pool
 * @pipeline: the callbacks and the limits
 *
 * The caller takes part.  Source, work and sink overlap, and each may sleep.  A callback may
 * wait for the work or the sink of an earlier item, even if no other thread helps.  The first
 * error or a cancellation stops all three: the items that were sunk by then are the first few, in
 * order.  That earlier step may then never come, so such a wait must be timed, and end once
 * fjq_cancelled() is true.
 *
 * Context: Any that may sleep.
 * Return: 0, or the first error from a callback.  Otherwise as fjq_loop_run(); or -EINVAL if
 * the source or the work is missing, the item size is 0, or the window would take 2 GiB or
 * more; or -ENOMEM for the window.
 */
int fjq_pipeline_run(struct fjq_pool *pool, const struct fjq_pipeline *pipeline)
{
	static const struct fjq_completer_ops ops = { .compute = fjq_pipe_compute };
	struct fjq_pipe pipe = {
		.pipeline = pipeline,
		.stride = ALIGN(pipeline->item_size, SMP_CACHE_BYTES),
		.window = pipeline->window ?: FJQ_ITEMS_PER_THREAD * (fjq_pool_workers(pool) + 1),
		.unstarted = LIST_HEAD_INIT(pipe.unstarted),
		.started = LIST_HEAD_INIT(pipe.started),
		.spent = LIST_HEAD_INIT(pipe.spent),
	};
	struct fjq_pipe_item *item;
	int err;

	if (!pipeline->source || !pipeline->work || !pipeline->item_size ||
	    pipeline->item_size > INT_MAX)
		return -EINVAL;
	pipe.nr_slots = min3(pipeline->max_threads ?: UINT_MAX, pipe.window, FJQ_MAX_RUNNERS);
	err = fjq_pipe_alloc(&pipe);
	if (err)
		return err;
	spin_lock_init(&pipe.lock);
	init_waitqueue_head(&pipe.wait);
	fjq_completer_init(&pipe.c, &ops);
	err = fjq_completer_invoke(pool, &pipe.c, pipeline->killable);

	if (pipeline->discard) {
		list_splice_tail(&pipe.unstarted, &pipe.started);
		list_for_each_entry(item, &pipe.started, node)
			pipeline->discard(fjq_pipe_data(&pipe, item), pipeline->arg);
	}
	kvfree(pipe.memory);
	return err;
}
EXPORT_SYMBOL_GPL(fjq_pipeline_run);
