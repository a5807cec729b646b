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

/* Only the check and the steps write this, while the reduce is not running, but for the two atomics. */
struct range_job {
	struct fjq_req *req;
	struct bpf_prog *prog;
	struct fjq_bpf_slots *slots;
	void *output;
	void *identity;			/* and in the same allocation: */
	void *total;
	bool look_back;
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
static int range_call(struct range_job *job, const struct range_input *in, void *acc, u32 most)
{
	struct fjq_bpf_range ctx = { .call = in->call, .start = in->start, .end = in->end };
	size_t size = job->fold.size;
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
	memcpy(slot->acc, acc, size);

	value = fjq_bpf_call(job->prog, &ctx);

	memcpy(acc, slot->acc, size);
	/* The next call in this slot may be for another user. */
	memset(slot->before, 0, sizeof(slot->before));
	memset(slot->data, 0, in->len);
	memset(slot->acc, 0, size);
	fjq_bpf_slot_unlock(job->slots, key);
	if (value > most)
		return fjq_bpf_bad_return(job->req, in->call, value);
	return value;
}

static int range_add(struct range_job *job, const struct range_input *in, void *acc)
{
	int ret = atomic_read(&job->error);

	if (ret || in->start >= (u64)atomic64_read(&job->limit))
		return ret;
	ret = range_call(job, in, acc, FJQ_BPF_STOP);
	if (ret == FJQ_BPF_STOP)
		fjq_lower_limit(&job->limit, in->end);
	return min(ret, 0);
}

static void range_combine(void *acc, const void *next, void *arg)
{
	struct range_job *job = arg;
	struct range_input in = { .call = FJQ_BPF_COMBINE, .data = next, .len = job->fold.size };
	int err = range_call(job, &in, acc, 0);

	BUILD_BUG_ON(FJQ_BPF_MAX_RESULT > FJQ_BPF_PIECE);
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
	void *acc;
	u64 start;			/* the bytes before it are read only for @before */
	u64 next;			/* the offset of the next byte to arrive */
	u8 before[FJQ_BPF_BEFORE];	/* the last that did */
};

static void range_remember(struct range_reader *reader, const void *data, size_t len)
{
	size_t fresh = min(len, sizeof(reader->before)), old = sizeof(reader->before) - fresh;

	memmove(reader->before, reader->before + fresh, old);
	memcpy(reader->before + old, data + len - fresh, fresh);
}

static int range_consume(const void *data, size_t len, void *arg)
{
	struct range_reader *reader = arg;
	int err = 0;

	while (len && !err) {
		bool wanted = reader->next >= reader->start;
		size_t n = min_t(u64, len, wanted ? FJQ_BPF_PIECE : reader->start - reader->next);
		struct range_input in = {
			.call = FJQ_BPF_BYTES,
			.start = reader->next,
			.end = reader->next + n,
			.before = reader->before,
			.data = data,
			.len = n,
		};

		if (wanted)
			err = range_add(reader->job, &in, reader->acc);
		if (reader->job->look_back)
			range_remember(reader, data, n);
		reader->next += n;
		data += n;
		len -= n;
	}
	return err;
}

static int range_fold_bytes(struct fjq_worker *w, u64 start, u64 end, void *acc, void *arg)
{
	struct range_job *job = arg;
	u64 back = job->look_back ? min_t(u64, start, FJQ_BPF_BEFORE) : 0;
	struct range_reader reader = { .job = job, .acc = acc, .start = start, .next = start - back };
	int err = fjq_req_read(w, job->req, 0, start - back, end, range_consume, &reader);

	/* The leaf before this one counts those bytes too. */
	if (!err && back)
		fjq_req_progress(job->req, -back);
	return err;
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
	job->total = accs + size;
	job->fold.identity = job->identity;

	ret = range_call(job, &in, job->identity, FJQ_BPF_LOOK_BACK);
	job->look_back = ret == FJQ_BPF_LOOK_BACK;
	return min(ret, 0);
}

static int range_step(struct fjq_worker *w, struct fjq_req *req, struct fjq_completer *c,
		      unsigned int phase)
{
	struct range_job *job = fjq_req_state(req);
	struct fjq_fold *fold = &job->fold;
	int err;

	err = phase ? atomic_read(&job->error) : range_begin(job);
	if (err)
		return err;

	if (!phase) {
		fjq_reduce_init(&job->reduce, fold, job->total);
		fjq_completer_fork(w, c, &job->reduce.c);
		return FJQ_COMPLETER_AGAIN;
	}
	fjq_req_result(req, job->total, min_t(size_t, fold->size, FJQ_DATA_LEN));
	if (job->output)
		memcpy(job->output, job->total, fold->size);
	return 0;
}

static int range_check(struct fjq_req *req)
{
	u64 start = fjq_req_arg(req, FJQ_BPF_START), end = fjq_req_arg(req, FJQ_BPF_END);
	struct range_job *job = fjq_req_state(req);
	u64 length = fjq_req_length(req, 0);
	struct fjq_bpf_slots *slots;
	size_t size;
	int err;

	if (length && (start || end))
		return fjq_req_fail(req, -EINVAL, "give either data, or start and end");
	if (start > end)
		return fjq_req_fail(req, -EDOM, "start is beyond end");
	err = fjq_bpf_get(req, sizeof(struct fjq_bpf_range), &job->prog);
	if (err)
		return err;
	slots = fjq_bpf_slots_get(req, job->prog, &size);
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
		.size = size,
		.fold = length ? range_fold_bytes : range_fold_indices,
		.combine = range_combine,
		.arg = job,
		.limit = &job->limit,
	};
	job->output = fjq_req_output(req, 0, size);
	return PTR_ERR_OR_ZERO(job->output);
}

static void range_release(struct fjq_req *req)
{
	struct range_job *job = fjq_req_state(req);

	fjq_req_free(req, job->identity, 2 * job->fold.size);
	if (job->slots)
		fjq_bpf_slots_put(job->slots);
	if (job->prog)
		bpf_prog_put(job->prog);
}

const struct fjq_op fjq_bpf_range_op = {
	.info = {
		.name = "bpf_range",
		.help = "Fold indices or bytes with a BPF program; see fjqctl bpf",
		.args = {
			FJQ_BPF_PROGRAM_ARG,
			{ "start", "The first index", .max = U64_MAX },
			{ "end", "One past the last index", .max = U64_MAX },
		},
		.buffers = { { "data", "Bytes to fold, instead of indices", FJQ_BUFFER_F_OPTIONAL } },
		.values = { { "result", FJQ_VALUE_BYTES } },
	},
	.owner = THIS_MODULE,
	.check = range_check,
	.step = range_step,
	.state_size = sizeof(struct range_job),
	.release = range_release,
	.outputs = { { "result", "The whole accumulator, of which the value has up to 128 bytes" } },
};
