/* SPDX-License-Identifier: GPL-2.0 */
/* fjq: fork/join parallelism with work stealing.  See Documentation/guide.rst. */
#ifndef _LINUX_FJQ_H
#define _LINUX_FJQ_H

#include <linux/cpumask.h>
#include <linux/fjq/inline.h>
#include <uapi/linux/fjq.h>

/* Every task starts with at least this many bytes of stack free. */
#define FJQ_STACK_RESERVE	(THREAD_SIZE / 2)

/* Tasks */

/**
 * fjq_task_init() - prepare a task
 * @task: embedded in the struct that holds its arguments and results
 * @fn: what it does; returns 0 or a negative errno
 *
 * Once joined or taken back, a task may be forked again as it is.
 */
static inline void fjq_task_init(struct fjq_task *task, fjq_fn fn)
{
	task->fn = fn;
}

/**
 * fjq_fork() - let another thread run a task
 * @w: the worker that the calling task was given
 * @task: must be joined or taken back before the calling task returns
 *
 * Context: A task.  Never fails, allocates or sleeps.
 */
static __always_inline void fjq_fork(struct fjq_worker *w, struct fjq_task *task)
{
	fjq_push_private(w, task);
	if (unlikely(atomic_read(&w->doorbell)))
		__fjq_fork(w);
}

/**
 * fjq_join() - finish a forked task
 * @w: the worker that the calling task was given
 * @task: a task that the calling task forked; any of them, in any order
 *
 * Runs @task if it is still queued, and otherwise helps its thief.  Runs only
 * descendants of the calling task.  Afterwards fjq never touches @task again.
 *
 * Context: A task.  May sleep.
 * Return: What @task returned, or -ECANCELED or -EOVERFLOW if it did not run.
 */
static __always_inline int fjq_join(struct fjq_worker *w, struct fjq_task *task)
{
	if (likely(fjq_try_unfork(w, task)))
		return task->fn(w, task);
	return __fjq_join(w, task);
}

/**
 * fjq_unfork() - take back the newest task, to do its work by a direct call
 * @w: the worker that the calling task was given
 * @task: the newest task that the calling task has outstanding
 *
 * Context: A task.  May sleep.
 * Return: True if @task is the caller's again, unrun.  False if it was stolen,
 * the job is cancelled or the stack is short: join it.
 */
static __always_inline bool fjq_unfork(struct fjq_worker *w, struct fjq_task *task)
{
	return likely(fjq_try_unfork(w, task)) || __fjq_unfork(w, task);
}

/**
 * fjq_call() - run a task now, on another thread's stack if this one is short
 * @w: the worker that the calling task was given
 * @task: a task that is neither forked nor running, so not the calling one
 *
 * Context: A task.  May sleep.
 * Return: As fjq_join().
 */
static __always_inline int fjq_call(struct fjq_worker *w, struct fjq_task *task)
{
	if (likely(fjq_all_clear(w)))
		return task->fn(w, task);
	return __fjq_call(w, task);
}

int fjq_call_all(struct fjq_worker *w, struct fjq_task *first, size_t count, size_t stride);
void fjq_fork_lazy(struct fjq_worker *w, struct fjq_task *task);
void fjq_recruit(struct fjq_worker *w);
bool fjq_cancelled(struct fjq_worker *w);
int fjq_poll(struct fjq_worker *w);
void fjq_abort(struct fjq_worker *w);
void fjq_block_begin(struct fjq_worker *w);
void fjq_block_end(struct fjq_worker *w);
struct fjq_pool *fjq_pool_of(struct fjq_worker *w);

int fjq_invoke(struct fjq_pool *pool, struct fjq_task *task);
int fjq_invoke_killable(struct fjq_pool *pool, struct fjq_task *task);
int fjq_invoke_detached(struct fjq_pool *pool, struct fjq_task *task);

#include <linux/fjq/typed.h>

/* Completers */

#define FJQ_COMPLETER_AGAIN	1

/**
 * struct fjq_completer_ops - what a completer does
 * @compute: Its work, which may call fjq_completer_fork().  Skipped if the job
 *	is cancelled.  Returns 0 or a negative errno; or FJQ_COMPLETER_AGAIN, to be
 *	called again, for its next phase, once its children have all succeeded.
 * @complete: Optional.  Runs when @compute and every child have finished, if
 *	none of them failed.  Returns 0 or a negative errno.
 * @release: Optional.  Always runs, last, and may free the completer.  Its
 *	parent has not completed yet.
 */
struct fjq_completer_ops {
	int (*compute)(struct fjq_worker *w, struct fjq_completer *c);
	int (*complete)(struct fjq_worker *w, struct fjq_completer *c);
	void (*release)(struct fjq_completer *c);
};

/**
 * fjq_completer_init() - prepare a task that finishes its parent instead of being joined
 * @c: embedded in the struct that holds its arguments and results
 * @ops: what it does
 */
static inline void fjq_completer_init(struct fjq_completer *c,
				      const struct fjq_completer_ops *ops)
{
	c->ops = ops;
}

void fjq_completer_fork(struct fjq_worker *w, struct fjq_completer *parent,
			struct fjq_completer *child);
void fjq_completer_add(struct fjq_worker *w, struct fjq_completer *parent,
		       struct fjq_completer *child, bool lazy);
void fjq_completer_fail(struct fjq_worker *w, struct fjq_completer *c, int err);
int fjq_completer_call(struct fjq_worker *w, struct fjq_completer *root);
int fjq_completer_invoke(struct fjq_pool *pool, struct fjq_completer *root, bool killable);

/* Groups */

struct fjq_group;

typedef int (*fjq_group_fn)(struct fjq_worker *w, struct fjq_group *group, void *args);

/**
 * struct fjq_group - tasks that are spawned one by one, and waited for together
 * @discard: Optional.  Called instead of a spawned task that a cancellation keeps from
 *	running, with that task's function and arguments, to free what those hold.
 * @killable: a fatal signal to the caller cancels the group
 */
struct fjq_group {
	void (*discard)(struct fjq_group *group, fjq_group_fn fn, void *args);
	bool killable;
	/* private: constant while it runs */
	struct fjq_completer root;
	fjq_group_fn first;
	void *first_args;
};

int fjq_group_run(struct fjq_pool *pool, struct fjq_group *group, fjq_group_fn fn, void *args);
int fjq_spawn(struct fjq_worker *w, struct fjq_group *group, fjq_group_fn fn, const void *args,
	      size_t size);

/* Jobs */

void fjq_job_init(struct fjq_job *job, struct fjq_task *root,
		  void (*done)(struct fjq_job *job, int status));
int fjq_submit(struct fjq_pool *pool, struct fjq_job *job);
int fjq_try_submit(struct fjq_pool *pool, struct fjq_job *job);
int fjq_submit_near(struct fjq_pool *pool, struct fjq_job *job, int node);
int fjq_wait(struct fjq_job *job);
int fjq_wait_timeout(struct fjq_job *job, unsigned long timeout, int *status);
int fjq_wait_killable(struct fjq_job *job, int *status);
void fjq_cancel(struct fjq_job *job);
int fjq_cancel_wait(struct fjq_job *job);
void fjq_cancel_sync(struct fjq_job *job);

/* Pools */

#define FJQ_POOL_NAME_LEN	32	/* with the NUL */
#define FJQ_MAX_WORKERS		8192
#define FJQ_MAX_SPARES		2048
#define FJQ_DEFAULT_SPARES	256
#define FJQ_NO_SPARES		(-1)
#define FJQ_DEFAULT_KEEP_ALIVE_MS	5000

/**
 * enum fjq_when_full - what fjq_submit() does when the queue is at its limit
 * @FJQ_FULL_REFUSE: return -EAGAIN
 * @FJQ_FULL_WAIT: sleep until there is room, unless the caller works in this pool
 * @FJQ_FULL_RUN: run the job, and its callback, in the caller
 */
enum fjq_when_full {
	FJQ_FULL_REFUSE,
	FJQ_FULL_WAIT,
	FJQ_FULL_RUN,
};

/**
 * struct fjq_pool_attrs - a pool's settings; zero means the default for each
 * @cpus: where its threads run; the housekeeping CPUs by default
 * @nr_workers: up to FJQ_MAX_WORKERS; one for each of @cpus by default
 * @nice: of its threads
 * @max_spares: up to FJQ_MAX_SPARES, or FJQ_NO_SPARES; 256 by default
 * @keep_alive_ms: how long an idle spare stays; 5 seconds by default
 * @max_queued: the most jobs that may wait to start; no limit by default
 * @when_full: what happens at that limit
 * @oldest_first: a thread runs its own completers in the order it forked them, unless
 *	their tree began with older tasks still in its deque
 * @debug: warn of misuse, at several times the cost of a fork
 */
struct fjq_pool_attrs {
	const struct cpumask *cpus;
	unsigned int nr_workers;
	int nice;
	int max_spares;
	unsigned int keep_alive_ms;
	unsigned int max_queued;
	enum fjq_when_full when_full;
	bool oldest_first;
	bool debug;
};

struct fjq_pool *fjq_pool_create(const char *name, const struct fjq_pool_attrs *attrs);
void fjq_pool_flush(struct fjq_pool *pool);
int fjq_pool_quiesce(struct fjq_pool *pool, unsigned long timeout);
void fjq_pool_shutdown(struct fjq_pool *pool, bool cancel);
void fjq_pool_destroy(struct fjq_pool *pool);
unsigned int fjq_pool_workers(struct fjq_pool *pool);
unsigned long fjq_pool_stat(struct fjq_pool *pool, enum fjq_stat stat);

/* Algorithms */

/**
 * struct fjq_loop - a parallel loop, for fjq_loop_run()
 * @start: the first index
 * @end: one past the last
 * @min_chunk: no body gets fewer items, but the one that reaches @end
 * @max_chunk: no body gets more, unless @min_chunk or @align needs it; 0: any
 * @align: chunks meet at multiples of this, counted from index 0
 * @max_threads: the most bodies that run at once; 0: any number
 * @killable: a fatal signal to the caller cancels the loop
 * @body: Handles the items from @start to before @end, and returns 0 or a
 *	negative errno.  No other body has its @slot while it runs, and @slot is
 *	below @max_threads if that is set.
 * @arg: passed to @body and @node_of
 * @node_of: Optional.  The NUMA node that is near an item.  Before any body runs, it is
 *	asked about one item in each @min_chunk, or about 2^18 evenly spread ones if that
 *	is fewer.  A node that is invalid, offline or without CPUs means anywhere.
 * @limit: Optional.  No body starts at or beyond this index, which bodies may lower
 *	with fjq_lower_limit().  All items before it are still handled.
 */
struct fjq_loop {
	u64 start;
	u64 end;
	u64 min_chunk;
	u64 max_chunk;
	u64 align;
	unsigned int max_threads;
	bool killable;
	int (*body)(struct fjq_worker *w, u64 start, u64 end, unsigned int slot, void *arg);
	void *arg;
	int (*node_of)(u64 index, void *arg);
	atomic64_t *limit;
};

/**
 * fjq_lower_limit() - stop a loop or reduce at an index, unless it stops earlier already
 * @limit: the one in its &struct fjq_loop or &struct fjq_fold; its value counts as a u64
 * @index: the first item that is no longer wanted
 *
 * A search sets @limit to the end of its range, lowers it at each match, and finds the
 * first match there afterwards.
 */
static inline void fjq_lower_limit(atomic64_t *limit, u64 index)
{
	s64 old = atomic64_read(limit);

	while (index < (u64)old && !atomic64_try_cmpxchg_relaxed(limit, &old, index))
		;
}

int fjq_loop_run(struct fjq_pool *pool, const struct fjq_loop *loop);
int fjq_for(struct fjq_pool *pool, u64 start, u64 end, u64 grain,
	    int (*body)(struct fjq_worker *w, u64 start, u64 end, void *arg), void *arg);

/**
 * struct fjq_fold - how to sum up a range, for fjq_reduce() and fjq_scan()
 * @start: the first index
 * @end: one past the last
 * @min_chunk: no call gets fewer items, but the one that reaches @end
 * @size: of an accumulator, which must be fit to copy with memcpy()
 * @identity: the accumulator of no items; NULL if that is all zeros
 * @fold: adds a range of items to @acc, and returns 0 or a negative errno
 * @combine: Adds to @acc the accumulator @next, of the items that follow.  It
 *	must be associative, but need not be commutative.
 * @arg: passed to every callback
 * @max_chunk: As in a loop.  With 0, a call gets about a 256th of each thread's share.
 *	Give less if a stretch of items that short may be most of the work.
 * @limit: optional, and only for a reduce: as in a loop
 */
struct fjq_fold {
	u64 start;
	u64 end;
	u64 min_chunk;
	size_t size;
	const void *identity;
	int (*fold)(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg);
	void (*combine)(void *acc, const void *next, void *arg);
	void *arg;
	u64 max_chunk;
	atomic64_t *limit;
};

int fjq_reduce(struct fjq_pool *pool, const struct fjq_fold *fold, void *total);
int fjq_scan(struct fjq_pool *pool, const struct fjq_fold *fold,
	     int (*emit)(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg),
	     void *total);

int fjq_sort(struct fjq_pool *pool, void *base, size_t num, size_t size,
	     cmp_r_func_t cmp_func, swap_r_func_t swap_func, const void *priv);

#define FJQ_PIPELINE_END	1

/**
 * struct fjq_pipeline - a stream of items, for fjq_pipeline_run()
 * @source: Fills in the next item, one at a time.  Returns 0, FJQ_PIPELINE_END if there
 *	is no such item, or a negative errno.
 * @work: Handles an item, in parallel with others.  @slot is as in &struct fjq_loop.
 * @sink: Takes an item, one at a time and in the source's order.
 * @item_size: fjq allocates the items, zeroed, and reuses them
 * @window: the most items between the start of @source and the end of @sink; 0 for
 *	four for each thread
 * @max_threads: the most callbacks that run at once; 0: any number
 * @killable: a fatal signal to the caller cancels the pipeline
 * @arg: passed to every callback
 * @discard: Optional.  After an error or a kill it is called, in order, for each item that
 *	@source filled in and @sink was not given.
 */
struct fjq_pipeline {
	int (*source)(struct fjq_worker *w, void *item, void *arg);
	int (*work)(struct fjq_worker *w, void *item, unsigned int slot, void *arg);
	int (*sink)(struct fjq_worker *w, void *item, void *arg);
	size_t item_size;
	unsigned int window;
	unsigned int max_threads;
	bool killable;
	void *arg;
	void (*discard)(void *item, void *arg);
};

int fjq_pipeline_run(struct fjq_pool *pool, const struct fjq_pipeline *pipeline);

/* The algorithms as completers, which no thread has to wait in */

#include <linux/fjq/states.h>

void fjq_loop_init(struct fjq_loop_state *state, const struct fjq_loop *loop);
void fjq_reduce_init(struct fjq_fold_state *state, const struct fjq_fold *fold, void *total);
void fjq_scan_init(struct fjq_fold_state *state, const struct fjq_fold *fold,
		   int (*emit)(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg),
		   void *total);
struct fjq_completer *fjq_sort_create(void *base, size_t num, size_t size, cmp_r_func_t cmp_func,
				      swap_r_func_t swap_func, const void *priv);
bool fjq_should_yield(struct fjq_worker *w);

/* Operations for /dev/fjq */

struct fjq_req;

/* The most that fjq_req_read() passes on at once. */
#define FJQ_READ_SIZE		65536

/**
 * struct fjq_op - a computation that userspace can ask for by name
 * @info: its name, arguments, buffers and values; requests are checked against it
 * @owner: THIS_MODULE, which cannot be unloaded while a job runs
 * @check: Optional.  Refuses a request for reasons that @info cannot express, in
 *	the submitter's context.  Returns 0 or fjq_req_fail().
 * @run: The job's root task.  Returns 0 or a negative errno.  It keeps its thread until it
 *	returns, so a thread that a program has lent cannot be stopped or throttled meanwhile.
 * @step: Instead of @run: the compute of @c, a completer that is the job's root and that no
 *	thread waits in.  @phase is 0 at the first call, and one more after each
 *	FJQ_COMPLETER_AGAIN.  No compute in the tree should take much over a millisecond.
 * @state_size: of the zeroed memory that fjq_req_state() gives, from @check on
 * @release: Optional.  Frees what that state holds, once nothing of the job runs any more.
 *	It is called for every request that reached @check, even if that refused it.
 * @outputs: the buffers that it can return, by position: see fjq_req_output()
 */
struct fjq_op {
	struct fjq_op_info info;
	struct module *owner;
	int (*check)(struct fjq_req *req);
	int (*run)(struct fjq_worker *w, struct fjq_req *req);
	int (*step)(struct fjq_worker *w, struct fjq_req *req, struct fjq_completer *c,
		    unsigned int phase);
	size_t state_size;
	void (*release)(struct fjq_req *req);
	struct fjq_buffer_info outputs[FJQ_MAX_OUTPUTS];
};

int fjq_op_register(const struct fjq_op *op);
void fjq_op_unregister(const struct fjq_op *op);

u64 fjq_req_arg(const struct fjq_req *req, unsigned int index);
void *fjq_req_state(const struct fjq_req *req);
bool fjq_req_lent(const struct fjq_req *req);
void *fjq_req_output(struct fjq_req *req, unsigned int output, u64 size);
u64 fjq_req_length(const struct fjq_req *req, unsigned int buffer);
void *fjq_req_memory(const struct fjq_req *req, unsigned int buffer);
int fjq_req_read(struct fjq_worker *w, struct fjq_req *req, unsigned int buffer, u64 start, u64 end,
		 int (*consume)(const void *data, size_t len, void *arg), void *arg);
void *fjq_req_alloc(struct fjq_req *req, size_t size);
void fjq_req_free(struct fjq_req *req, void *scratch, size_t size);
void fjq_req_progress(struct fjq_req *req, u64 bytes);
void fjq_req_result(struct fjq_req *req, const void *value, size_t size);
__printf(3, 4) int fjq_req_fail(struct fjq_req *req, int err, const char *fmt, ...);

#endif /* _LINUX_FJQ_H */
