// SPDX-License-Identifier: GPL-2.0
/*
 * The pipeline.  Items live in a ring as large as the window.  No thread belongs to a stage:
 * each runner takes whichever step is possible, and leaves when none is, so nothing waits
 * inside fjq.  A runner that leaves a possible step behind invites one more runner.
 */

#include <linux/fjq.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#define FJQ_ITEMS_PER_THREAD	4
/* The source stays this many items ahead of the work, so that a slow one is never idle. */
#define FJQ_SOURCE_LEAD		2
/* Steps quicker than this gain less from a second thread than passing the lock costs. */
#define FJQ_WORTH_SHARING_NS	400
/* No pool has more threads than this, so more runners would be of no use. */
#define FJQ_MAX_RUNNERS		(FJQ_MAX_WORKERS + FJQ_MAX_SPARES)

enum fjq_step { FJQ_STEP_NONE, FJQ_STEP_SOURCE, FJQ_STEP_WORK, FJQ_STEP_SINK };

struct fjq_pipe_runner {
	struct fjq_completer c;
	struct fjq_pipe *pipe;		/* constant */
	struct fjq_pipe_runner *next;	/* pipe->lock: in pipe->unused */
};

/*
 * The items from @sunk to @started are being worked on or wait for the sink, those from there to
 * @sourced wait for a runner, and the rest of the ring is free for the source.
 */
struct fjq_pipe {
	struct fjq_completer c;
	const struct fjq_pipeline *pipeline;	/* constant, down to @lock */
	void *items;
	size_t stride;
	unsigned int window;
	unsigned int nr_runners;
	struct fjq_pipe_runner *runners;	/* by slot; slot 0 is @c's */

	spinlock_t lock;		/* all that follows */
	bool *worked;			/* by position in the ring */
	unsigned int sunk;		/* these three are positions in the ring */
	unsigned int started;
	unsigned int sourced;
	unsigned int nr_in_window;	/* from @sunk to @sourced */
	unsigned int nr_unstarted;	/* from @started to @sourced */
	bool sourcing;
	bool sinking;
	bool ended;			/* the source is not to be called again */
	bool failed;			/* nor is anything else */
	bool invited;			/* a runner has been added, and has not started */
	bool tiny;			/* steps are so quick that one runner is best */
	unsigned int nr_running;
	struct fjq_pipe_runner *unused;
};

static void *fjq_pipe_item(const struct fjq_pipe *pipe, unsigned int position)
{
	return pipe->items + position * pipe->stride;
}

static unsigned int fjq_pipe_after(const struct fjq_pipe *pipe, unsigned int position)
{
	return position + 1 == pipe->window ? 0 : position + 1;
}

/* The sink comes first, as it makes room.  A lone runner finishes each item before the next. */
static enum fjq_step fjq_pipe_possible(const struct fjq_pipe *pipe)
{
	unsigned int lead = pipe->tiny || pipe->nr_runners == 1 ? 1 : FJQ_SOURCE_LEAD;

	if (pipe->failed)
		return FJQ_STEP_NONE;
	if (!pipe->sinking && pipe->worked[pipe->sunk])
		return FJQ_STEP_SINK;
	if (!pipe->sourcing && !pipe->ended && pipe->nr_in_window < pipe->window &&
	    pipe->nr_unstarted < lead)
		return FJQ_STEP_SOURCE;
	return pipe->nr_unstarted ? FJQ_STEP_WORK : FJQ_STEP_NONE;
}

/* Returns the position of the step's item. */
static unsigned int fjq_pipe_begin(struct fjq_pipe *pipe, enum fjq_step step)
{
	unsigned int position = pipe->started;

	if (step == FJQ_STEP_SOURCE) {
		pipe->sourcing = true;
		position = pipe->sourced;
	} else if (step == FJQ_STEP_SINK) {
		pipe->sinking = true;
		position = pipe->sunk;
	} else if (step == FJQ_STEP_WORK) {
		pipe->started = fjq_pipe_after(pipe, position);
		pipe->nr_unstarted--;
	}
	return position;
}

static int fjq_pipe_call(struct fjq_worker *w, struct fjq_pipe *pipe, enum fjq_step step,
			 unsigned int position, unsigned int slot)
{
	const struct fjq_pipeline *pipeline = pipe->pipeline;
	void *item = fjq_pipe_item(pipe, position);

	if (step == FJQ_STEP_SOURCE)
		return pipeline->source(w, item, pipeline->arg);
	if (step == FJQ_STEP_WORK)
		return pipeline->work(w, item, slot, pipeline->arg);
	return pipeline->sink(w, item, pipeline->arg);
}

static void fjq_pipe_end(struct fjq_pipe *pipe, enum fjq_step step, unsigned int position,
			 int result)
{
	if (step == FJQ_STEP_SOURCE) {
		pipe->sourcing = false;
		pipe->ended = result;
		if (!result) {
			pipe->sourced = fjq_pipe_after(pipe, position);
			pipe->nr_in_window++;
			pipe->nr_unstarted++;
		}
	} else if (step == FJQ_STEP_WORK) {
		pipe->worked[position] = !result;
	} else if (step == FJQ_STEP_SINK) {
		pipe->sinking = false;
		pipe->worked[position] = false;
		pipe->sunk = fjq_pipe_after(pipe, position);
		pipe->nr_in_window--;
	}
}

static struct fjq_pipe_runner *fjq_pipe_helper(struct fjq_pipe *pipe)
{
	struct fjq_pipe_runner *helper = pipe->unused;

	if (!helper || pipe->invited || pipe->tiny || !fjq_pipe_possible(pipe))
		return NULL;
	pipe->unused = helper->next;
	pipe->invited = true;
	return helper;
}

/* How quickly one runner has been taking steps. */
struct fjq_pipe_pace {
	u64 since_ns;
	unsigned long since_jiffies;
	u64 steps;
};

/* This is asked about every millisecond, or every jiffy if the callbacks do the polling. */
static bool fjq_pipe_steps_tiny(struct fjq_pipe_pace *pace)
{
	u64 now = fjq_rough_ns();
	bool tiny = now - pace->since_ns < pace->steps * FJQ_WORTH_SHARING_NS;

	*pace = (struct fjq_pipe_pace) { now, jiffies };
	return tiny;
}

static void fjq_pipe_work(struct fjq_worker *w, struct fjq_pipe *pipe, unsigned int slot)
{
	struct fjq_pipe_pace pace = { fjq_rough_ns(), jiffies };
	enum fjq_step step = FJQ_STEP_NONE;
	unsigned int position = 0;
	int result = 0;

	do {
		bool polled = !fjq_all_clear(w) || time_is_before_jiffies(pace.since_jiffies);
		bool tiny = polled && fjq_pipe_steps_tiny(&pace);
		int err = step == FJQ_STEP_SOURCE && result == FJQ_PIPELINE_END ? 0 : result;
		struct fjq_pipe_runner *helper;

		if (polled && !err)
			err = fjq_poll(w);
		if (err)
			fjq_completer_fail(w, &pipe->c, err);

		spin_lock(&pipe->lock);
		if (step == FJQ_STEP_NONE) {
			pipe->invited = false;
			pipe->nr_running++;
		} else if (polled) {
			pipe->tiny = tiny;
		}
		pipe->failed |= !!err;
		fjq_pipe_end(pipe, step, position, result);
		step = tiny && pipe->nr_running > 1 ? FJQ_STEP_NONE : fjq_pipe_possible(pipe);
		position = fjq_pipe_begin(pipe, step);
		pipe->nr_running -= !step;
		helper = step ? fjq_pipe_helper(pipe) : NULL;
		spin_unlock(&pipe->lock);

		if (helper)
			fjq_completer_add(w, &pipe->c, &helper->c, false);
		if (step)
			result = fjq_pipe_call(w, pipe, step, position, slot);
		pace.steps++;
	} while (step);
}

static int fjq_pipe_runner_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	struct fjq_pipe_runner *runner = container_of(c, struct fjq_pipe_runner, c);

	fjq_pipe_work(w, runner->pipe, runner - runner->pipe->runners);
	return 0;
}

/* Only now is fjq done with the completer, so only now may it be added again. */
static void fjq_pipe_runner_release(struct fjq_completer *c)
{
	struct fjq_pipe_runner *runner = container_of(c, struct fjq_pipe_runner, c);
	struct fjq_pipe *pipe = runner->pipe;

	spin_lock(&pipe->lock);
	runner->next = pipe->unused;
	pipe->unused = runner;
	spin_unlock(&pipe->lock);
}

static int fjq_pipe_compute(struct fjq_worker *w, struct fjq_completer *c)
{
	struct fjq_pipe *pipe = container_of(c, struct fjq_pipe, c);

	fjq_pipe_work(w, pipe, 0);
	fjq_pipe_runner_release(&pipe->runners[0].c);
	return 0;
}

static int fjq_pipe_alloc(struct fjq_pipe *pipe)
{
	static const struct fjq_completer_ops ops = {
		.compute = fjq_pipe_runner_compute,
		.release = fjq_pipe_runner_release,
	};
	size_t items = size_mul(pipe->stride, pipe->window);
	size_t runners = pipe->nr_runners * sizeof(*pipe->runners);
	size_t bytes = size_add(size_add(items, runners), pipe->window);

	/* So large an allocation would not fail, but have the OOM killer make room for it. */
	if (bytes > INT_MAX || bytes / PAGE_SIZE > si_mem_available())
		return -ENOMEM;
	pipe->items = kvzalloc(bytes, GFP_KERNEL | __GFP_NOWARN);
	if (!pipe->items)
		return -ENOMEM;
	pipe->runners = pipe->items + items;
	pipe->worked = pipe->items + items + runners;
	for (unsigned int slot = pipe->nr_runners; slot--;) {
		struct fjq_pipe_runner *runner = &pipe->runners[slot];

		fjq_completer_init(&runner->c, &ops);
		runner->pipe = pipe;
		if (slot) {
			runner->next = pipe->unused;
			pipe->unused = runner;
		}
	}
	return 0;
}

/**
 * fjq_pipeline_run() - pass a stream of items from a source, through parallel work, to a sink
 * @pool: NULL for the common pool
 * @pipeline: the callbacks and the limits
 *
 * The caller takes part.  Source, work and sink overlap, and each may sleep.  The first
 * error stops all three: the items that were sunk by then are the first few, in order.
 *
 * Context: Any that may sleep.
 * Return: 0, or the first error from a callback.  Otherwise as fjq_loop_run(); or -EINVAL if
 * a callback is missing or the item size is 0 or above INT_MAX; or -ENOMEM for the window.
 */
int fjq_pipeline_run(struct fjq_pool *pool, const struct fjq_pipeline *pipeline)
{
	static const struct fjq_completer_ops ops = { .compute = fjq_pipe_compute };
	struct fjq_pipe pipe = {
		.pipeline = pipeline,
		.stride = ALIGN(pipeline->item_size, SMP_CACHE_BYTES),
		.window = pipeline->window ?: FJQ_ITEMS_PER_THREAD * (fjq_pool_workers(pool) + 1),
	};
	int err;

	if (!pipeline->source || !pipeline->work || !pipeline->sink || !pipeline->item_size ||
	    pipeline->item_size > INT_MAX)
		return -EINVAL;
	pipe.nr_runners = min3(pipeline->max_threads ?: UINT_MAX, pipe.window, FJQ_MAX_RUNNERS + 0U);
	err = fjq_pipe_alloc(&pipe);
	if (err)
		return err;
	spin_lock_init(&pipe.lock);
	fjq_completer_init(&pipe.c, &ops);
	err = fjq_completer_invoke(pool, &pipe.c, pipeline->killable);

	for (; pipeline->discard && pipe.nr_in_window; pipe.nr_in_window--) {
		pipeline->discard(fjq_pipe_item(&pipe, pipe.sunk), pipeline->arg);
		pipe.sunk = fjq_pipe_after(&pipe, pipe.sunk);
	}
	kvfree(pipe.items);
	return err;
}
EXPORT_SYMBOL_GPL(fjq_pipeline_run);
