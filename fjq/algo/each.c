// SPDX-License-Identifier: GPL-2.0
/*
 * A loop over whatever an iterator yields.  It is a pipeline with no sink, whose source fills
 * a batch from the iterator, and whose work calls the body for each thing in a batch.
 */

#include <linux/fjq.h>
#include <linux/math64.h>
#include <linux/minmax.h>

/* What a batch should take: long beside a step of a pipeline, and short beside a wake-up. */
#define FJQ_BATCH_NS		(25 * NSEC_PER_USEC)
/* However cheap the things so far, slow ones may follow, so a batch has at most this many. */
#define FJQ_BATCH_THINGS	63U
/* Nor more than this many times as many as the one that was timed. */
#define FJQ_BATCH_FACTOR	4

struct fjq_thing {
	void *thing;
	unsigned long index;
};

struct fjq_batch {
	unsigned int count;
	struct fjq_thing things[FJQ_BATCH_THINGS];
};

struct fjq_each_state {
	void *container;		/* constant, down to @arg */
	fjq_next_fn next;
	fjq_each_fn body;
	void *arg;
	struct fjq_thing ahead;		/* the source's: yielded, but in no batch yet */
	unsigned int batch_size;	/* a hint, which any work may set */
};

static int fjq_each_source(struct fjq_worker *w, void *item, void *arg)
{
	struct fjq_batch *batch = item;
	struct fjq_each_state *each = arg;
	unsigned int size = READ_ONCE(each->batch_size), count = 0;
	struct fjq_thing ahead = each->ahead;

	while (ahead.thing && count < size) {
		batch->things[count++] = ahead;
		ahead.thing = each->next(each->container, ahead.thing, &ahead.index);
	}
	each->ahead = ahead;
	batch->count = count;
	return count ? 0 : FJQ_PIPELINE_END;
}

static int fjq_each_work(struct fjq_worker *w, void *item, unsigned int slot, void *arg)
{
	const struct fjq_batch *batch = item;
	struct fjq_each_state *each = arg;
	u64 start = fjq_rough_ns(), size;
	fjq_each_fn body = each->body;
	void *body_arg = each->arg;

	for (unsigned int n = 0; n < batch->count; n++) {
		int err = fjq_all_clear(w) ? 0 : fjq_poll(w);

		err = err ?: body(w, batch->things[n].thing, batch->things[n].index, body_arg);
		if (err)
			return err;
	}
	size = div64_u64(batch->count * FJQ_BATCH_NS, (fjq_rough_ns() - start) ?: 1);
	size = clamp_t(u64, size, 1, min(batch->count * FJQ_BATCH_FACTOR, FJQ_BATCH_THINGS));
	WRITE_ONCE(each->batch_size, size);
	return 0;
}

static int __fjq_each(struct fjq_pool *pool, void *container, fjq_next_fn next, fjq_each_fn body,
		      void *arg, bool killable)
{
	struct fjq_each_state each = { container, next, body, arg, .batch_size = 1 };
	struct fjq_pipeline pipeline = {
		.source = fjq_each_source,
		.work = fjq_each_work,
		.item_size = sizeof(struct fjq_batch),
		.killable = killable,
		.arg = &each,
	};

	if (!next || !body)
		return -EINVAL;
	each.ahead.thing = next(container, NULL, &each.ahead.index);
	return each.ahead.thing ? fjq_pipeline_run(pool, &pipeline) : 0;
}

/**
 * fjq_each() - handle each thing that an iterator yields, in parallel
 * @pool: NULL for the common pool
 * @container: passed to @next
 * @next: Returns the thing after @prev, or the first if @prev is NULL, or NULL at the end.
 *	It may keep its place in @index, which begins at 0.  Its calls come one at a
 *	time, but on any thread, and it may sleep.
 * @body: Handles one thing, and returns 0 or a negative errno.  It gets the @index that
 *	@next left with that thing.  @next is done with the thing, so @body may free it.
 * @arg: passed to @body
 *
 * The things go to the threads in batches, which fjq sizes by how long @body takes.  After
 * an error, some that @next has yielded never reach @body, so @next should take no reference.
 *
 * Context: Any that may sleep.
 * Return: 0, or the first error from @body, which cancels the rest.  Otherwise as
 * fjq_invoke(); or -EINVAL if a callback is missing; or -ENOMEM, before any @body has run.
 */
int fjq_each(struct fjq_pool *pool, void *container, fjq_next_fn next, fjq_each_fn body, void *arg)
{
	return __fjq_each(pool, container, next, body, arg, false);
}
EXPORT_SYMBOL_GPL(fjq_each);

/**
 * fjq_each_killable() - fjq_each(), cancelled by a fatal signal
 * @pool: NULL for the common pool
 * @container: passed to @next
 * @next: as for fjq_each()
 * @body: likewise
 * @arg: passed to @body
 *
 * Context: Any that may sleep.
 * Return: As fjq_each(), but -EINTR if a fatal signal cancelled it.
 */
int fjq_each_killable(struct fjq_pool *pool, void *container, fjq_next_fn next, fjq_each_fn body,
		      void *arg)
{
	return __fjq_each(pool, container, next, body, arg, true);
}
EXPORT_SYMBOL_GPL(fjq_each_killable);
