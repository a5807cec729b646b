// SPDX-License-Identifier: GPL-2.0
/*
 * "bpf_range": a reduce over indices or a buffer's bytes, with a BPF program as its callbacks.
 *
 * The accumulators are the job's own memory.  One is copied to a slot of the program's map only
 * for the length of a call, together with the bytes to add, and the slot is cleared afterwards.
 */

#include <linux/module.h>
#include <linux/sizes.h>

#include "bpf_slots.h"

/* A lent thread can leave only between two leaves: a millisecond, at 8 ns for a byte. */
#define RANGE_LEAF_BYTES	SZ_128K
/* Likewise for indices that are added in order, whose cost no reduce is there to measure. */
#define RANGE_LEAF_INDICES	256

/*
 * Pieces after one that returned FJQ_BPF_STOP may have been added already, by other threads.  So
 * an accumulator records the stop, and takes in nothing that follows it.
 */
struct range_acc {
	u64 stopped;
	u8 value[];			/* the program's accumulator */
};

/* Only the check and the steps write this, while no reduce is running, but for the two atomics. */
struct range_job {
	struct fjq_req *req;
	struct fjq_bpf bpf;
	struct fjq_bpf_slots *slots;
	size_t size;			/* of the program's accumulator */
	struct range_acc *identity;	/* and in the same allocation: */
	struct range_acc *total;
	atomic64_t limit;		/* the first item that is not needed */
	atomic_t error;			/* of a combination, which has no way to return one */
	struct fjq_fold fold;
	struct fjq_fold_state reduce;
};

/* What the program is to add to an accumulator. */
struct range_input {
	unsigned int call;
	u64 start;
	u64 end;
	const u8 *before;		/* FJQ_BPF_BEFORE bytes, or NULL */
	const void *data;
	size_t len;			/* at most FJQ_BPF_PIECE */
};

/* Returns what the program did, which may be from 0 to @most, or else a negative errno. */
static int range_call(struct range_job *job, const struct range_input *in, struct range_acc *acc,
		      u32 most)
{
	struct fjq_bpf_range ctx = { .call = in->call, .start = in->start, .end = in->end };
	size_t size = job->size;
	struct fjq_bpf_slot *slot;
	u32 key, value;

	slot = fjq_bpf_slot_lock(job->slots, &key);
	if (!slot)
		return -ECANCELED;
	ctx.slot = key;
	if (in->before)
		memcpy(slot->before, in->before, sizeof(slot->before));
	if (in->len)
		memcpy(slot->data, in->data, in->len);
	memcpy(slot->acc, acc->value, size);

	value = fjq_bpf_call(job->bpf.prog, &ctx);

	memcpy(acc->value, slot->acc, size);
	/* The next call in this slot may be for another user. */
	memset(slot->before, 0, sizeof(slot->before));
	memset(slot->data, 0, in->len);
	memset(slot->acc, 0, size);
	fjq_bpf_slot_unlock(job->slots, key);
	if (value > most)
		return fjq_bpf_bad_return(job->req, in->call, value);
	return value;
}

static int range_add(struct range_job *job, const struct range_input *in, struct range_acc *acc)
{
	int ret = atomic_read(&job->error);

	if (ret || in->start >= (u64)atomic64_read(&job->limit))
		return ret;
	ret = range_call(job, in, acc, FJQ_BPF_STOP);
	if (ret == FJQ_BPF_STOP) {
		acc->stopped = true;
		fjq_lower_limit(&job->limit, in->end);
	}
	return min(ret, 0);
}

static void range_combine(void *first, const void *second, void *arg)
{
	const struct range_acc *next = second;
	struct range_acc *acc = first;
	struct range_job *job = arg;
	struct range_input in = { .call = FJQ_BPF_COMBINE, .data = next->value, .len = job->size };
	int err;

	BUILD_BUG_ON(FJQ_BPF_MAX_RESULT > FJQ_BPF_PIECE);
	if (acc->stopped)
		return;
	acc->stopped = next->stopped;
	err = range_call(job, &in, acc, 0);
	if (err)
		atomic_set(&job->error, err);
}

static int range_fold_indices(struct fjq_worker *w, u64 start, u64 end, void *acc, void *job)
{
	struct range_input in = { .call = FJQ_BPF_INDICES, .start = start, .end = end };

	return range_add(job, &in, acc);
}

struct range_reader {
	struct range_job *job;
	struct range_acc *acc;
	u64 next;			/* the offset of the next byte to add */
	u8 before[FJQ_BPF_BEFORE];	/* the bytes that precede it */
};

static int range_remember(const void *data, size_t len, void *arg)
{
	struct range_reader *reader = arg;
	size_t fresh = min(len, sizeof(reader->before)), old = sizeof(reader->before) - fresh;

	memmove(reader->before, reader->before + fresh, old);
	memcpy(reader->before + old, data + len - fresh, fresh);
	return 0;
}

static int range_consume(const void *data, size_t len, void *arg)
{
	struct range_reader *reader = arg;
	int err = 0;

	while (len && !err) {
		size_t n = min_t(size_t, len, FJQ_BPF_PIECE);
		struct range_input in = {
			.call = FJQ_BPF_BYTES,
			.start = reader->next,
			.end = reader->next + n,
			.before = reader->before,
			.data = data,
			.len = n,
		};

		err = range_add(reader->job, &in, reader->acc);
		range_remember(data, n, reader);
		reader->next += n;
		data += n;
		len -= n;
	}
	return err;
}

static int range_fold_bytes(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg)
{
	struct range_reader reader = { .job = arg, .acc = acc, .next = start };
	u64 back = min_t(u64, start, FJQ_BPF_BEFORE);
	struct fjq_req *req = reader.job->req;

	if (back) {
		int err = fjq_req_read(w, req, 0, start - back, start, range_remember, &reader);

		if (err)
			return err;
		/* The leaf before this one counts those bytes too. */
		fjq_req_progress(req, -back);
	}
	return fjq_req_read(w, req, 0, start, end, range_consume, &reader);
}

static int range_begin(struct range_job *job)
{
	struct range_input in = { .call = FJQ_BPF_IDENTITY };
	size_t size = job->fold.size;
	void *accs = fjq_req_alloc(job->req, 2 * size);
	int ret;

	if (IS_ERR(accs))
		return PTR_ERR(accs);
	job->identity = memset(accs, 0, size);
	job->fold.identity = job->identity;

	ret = range_call(job, &in, job->identity, FJQ_BPF_LOOK_BACK);
	job->total = memcpy(accs + size, job->identity, size);
	return min(ret, 0);
}

/*
 * Add leaf after leaf to the total, with no reduce, and move the fold's start past them.
 * Returns FJQ_COMPLETER_AGAIN if the thread has to leave.
 */
static int range_add_in_order(struct fjq_worker *w, struct range_job *job)
{
	struct fjq_fold *fold = &job->fold;
	u64 leaf = fold->min_chunk ?: RANGE_LEAF_INDICES;

	while (fold->start < fold->end && !job->total->stopped) {
		u64 end = fold->start + min(leaf, fold->end - fold->start);
		int err = fold->fold(w, fold->start, end, job->total, job) ?: fjq_poll(w);

		if (err)
			return err;
		fold->start = end;
		if (fjq_should_yield(w))
			return FJQ_COMPLETER_AGAIN;
	}
	return 0;
}

static int range_step(struct fjq_worker *w, struct fjq_req *req, struct fjq_completer *c,
		      unsigned int phase)
{
	struct range_job *job = fjq_req_state(req);
	int ret = job->identity ? atomic_read(&job->error) : range_begin(job);

	if (ret)
		return ret;
	if (fjq_req_arg(req, FJQ_BPF_IN_ORDER)) {
		ret = range_add_in_order(w, job);
	} else if (!phase) {
		fjq_reduce_init(&job->reduce, &job->fold, job->total);
		fjq_completer_fork(w, c, &job->reduce.c);
		ret = FJQ_COMPLETER_AGAIN;
	}
	return ret ?: fjq_bpf_finish(req, &job->bpf, job->total->value, job->size);
}

static int range_check(struct fjq_req *req)
{
	u64 start = fjq_req_arg(req, FJQ_BPF_START), end = fjq_req_arg(req, FJQ_BPF_END);
	struct range_job *job = fjq_req_state(req);
	u64 length = fjq_req_length(req, 0);
	struct fjq_bpf_slots *slots;
	int err;

	if (length && (start || end))
		return fjq_req_fail(req, -EINVAL, "give either data, or start and end");
	if (start > end)
		return fjq_req_fail(req, -EDOM, "start is beyond end");
	err = fjq_bpf_get(req, sizeof(struct fjq_bpf_range), &job->bpf);
	if (err)
		return err;
	slots = fjq_bpf_slots_get(req, job->bpf.prog, &job->size);
	if (IS_ERR(slots))
		return PTR_ERR(slots);

	job->req = req;
	job->slots = slots;
	atomic64_set(&job->limit, length ?: end);
	job->fold = (struct fjq_fold) {
		.start = start,
		.end = length ?: end,
		.min_chunk = length ? RANGE_LEAF_BYTES : 0,
		.max_chunk = length ? RANGE_LEAF_BYTES : FJQ_BPF_PIECE,
		.size = sizeof(struct range_acc) + job->size,
		.fold = length ? range_fold_bytes : range_fold_indices,
		.combine = range_combine,
		.arg = job,
		.limit = &job->limit,
	};
	/* Refuse too small an output now, rather than after all the work. */
	return PTR_ERR_OR_ZERO(fjq_req_output(req, FJQ_BPF_RESULT, job->size));
}

static void range_release(struct fjq_req *req)
{
	struct range_job *job = fjq_req_state(req);

	fjq_req_free(req, job->identity, 2 * job->fold.size);
	if (job->slots)
		fjq_bpf_slots_put(job->slots);
	fjq_bpf_put(&job->bpf);
}

const struct fjq_op fjq_bpf_range_op = {
	.info = {
		.name = "bpf_range",
		.help = "Fold indices or bytes with a BPF program; see fjqctl bpf",
		.args = {
			FJQ_BPF_PROGRAM_ARG,
			{ "start", "The first index", .max = U64_MAX },
			{ "end", "One past the last index", .max = U64_MAX },
			{ "in_order", "1 to add one piece at a time, in order", .max = 1 },
		},
		.buffers = { { "data", "Bytes to fold, instead of indices", FJQ_BUFFER_F_OPTIONAL } },
		.values = { { "result", FJQ_VALUE_BYTES } },
	},
	.owner = THIS_MODULE,
	.check = range_check,
	.step = range_step,
	.state_size = sizeof(struct range_job),
	.release = range_release,
	.outputs = {
		[FJQ_BPF_RESULT] = FJQ_BPF_RESULT_OUTPUT,
		[FJQ_BPF_LAYOUT] = FJQ_BPF_LAYOUT_OUTPUT,
	},
};
