// SPDX-License-Identifier: GPL-2.0
/* What an operation may ask of its request, apart from reading a buffer. */

#include <linux/memcontrol.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>

#include "request.h"

/* The device has its own, as a job can block in a read for ever. */
struct fjq_pool *fjq_dev_pool;

unsigned long fjq_max_scratch = SZ_256M;
module_param_named(max_scratch, fjq_max_scratch, ulong, 0644);
MODULE_PARM_DESC(max_scratch,
		 "Bytes of kernel memory for one job, and for one user's copies (default: 256 MiB)");

/**
 * fjq_req_state() - the memory that an operation keeps for a request
 * @req: the request
 *
 * Return: &fjq_op.state_size bytes, which start as zeros and last until &fjq_op.release.
 */
void *fjq_req_state(const struct fjq_req *req)
{
	return req->op_state;
}
EXPORT_SYMBOL_GPL(fjq_req_state);

/**
 * fjq_req_lent() - does a request run on its submitter's own threads?
 * @req: the request
 *
 * Those are the threads that it has lent, and the one that is in FJQ_IOC_RUN.
 *
 * Return: False if it runs on kthreads, which have root's credentials and no limits.
 */
bool fjq_req_lent(const struct fjq_req *req)
{
	return req->pool != fjq_dev_pool;
}
EXPORT_SYMBOL_GPL(fjq_req_lent);

/**
 * fjq_req_length() - the size of a buffer
 * @req: the request
 * @buffer: its position in the operation's description
 *
 * Return: Bytes.  An optional buffer that is missing has none.
 */
u64 fjq_req_length(const struct fjq_req *req, unsigned int buffer)
{
	return WARN_ON_ONCE(buffer >= FJQ_MAX_BUFFERS) ? 0 : req->bufs[buffer].length;
}
EXPORT_SYMBOL_GPL(fjq_req_length);

/**
 * fjq_req_memory() - where a memory buffer is mapped
 * @req: the request
 * @buffer: its position in the operation's description
 *
 * Only a FJQ_BUFFER_F_IN_PLACE buffer may be written.  The submitter can change it
 * at any time, so no index or bound may rely on reading the same value twice.
 * It may also be a copy, which the submitter gets back only if the job succeeds.
 *
 * Return: A kernel address, aligned as the user's is.  NULL for a file or no bytes.
 */
void *fjq_req_memory(const struct fjq_req *req, unsigned int buffer)
{
	return WARN_ON_ONCE(buffer >= FJQ_MAX_BUFFERS) ? NULL : req->bufs[buffer].memory;
}
EXPORT_SYMBOL_GPL(fjq_req_memory);

/**
 * fjq_req_output() - say how long an output is, and get the memory for it
 * @req: the request
 * @output: its position in &fjq_op.outputs
 * @size: the bytes that the operation will fill
 *
 * The submitter can change that memory at any time, so nothing may be read back from it.
 *
 * Context: The operation's check or its root.
 * Return: A kernel address, or NULL if the submitter does not want this output or @size is 0.
 * Or ERR_PTR(-EMSGSIZE) if its buffer is too small; the submitter is then told @size.
 */
void *fjq_req_output(struct fjq_req *req, unsigned int output, u64 size)
{
	const struct fjq_buf *buf;

	if (WARN_ON_ONCE(output >= FJQ_MAX_OUTPUTS))
		return ERR_PTR(-EINVAL);
	buf = &req->outputs[output];
	req->output_lengths[output] = size;
	if (buf->written && size > buf->length)
		return ERR_PTR(fjq_req_fail(req, -EMSGSIZE, "%s: needs %llu bytes, and has %llu",
					    req->op->outputs[output].name, size, buf->length));
	return size ? buf->memory : NULL;
}
EXPORT_SYMBOL_GPL(fjq_req_output);

/**
 * fjq_req_arg() - one of a request's numbers
 * @req: the request
 * @index: its position in the operation's description
 *
 * Return: A value within the range that the description gives.
 */
u64 fjq_req_arg(const struct fjq_req *req, unsigned int index)
{
	return WARN_ON_ONCE(index >= FJQ_MAX_ARGS) ? 0 : req->args[index];
}
EXPORT_SYMBOL_GPL(fjq_req_arg);

/**
 * fjq_req_fail() - tell the submitter why a request is refused or has failed
 * @req: the request
 * @err: a negative errno
 * @fmt: a phrase that names the cause, and the cure if there is one
 * @...: for @fmt
 *
 * Only the first call counts.  If the job fails, its status is that call's @err.
 *
 * Return: @err.
 */
int fjq_req_fail(struct fjq_req *req, int err, const char *fmt, ...)
{
	va_list args;

	if (!atomic_cmpxchg(&req->first_error, 0, err)) {
		va_start(args, fmt);
		vsnprintf(req->result.message, sizeof(req->result.message), fmt, args);
		va_end(args);
	}
	return err;
}
EXPORT_SYMBOL_GPL(fjq_req_fail);

/**
 * fjq_req_result() - add the next of the operation's values to the result
 * @req: the request
 * @value: of the type that the operation's description gives
 * @size: of @value; they may come to FJQ_DATA_LEN in all
 *
 * Context: The operation's @run or @step.
 */
void fjq_req_result(struct fjq_req *req, const void *value, size_t size)
{
	if (WARN_ON_ONCE(size > FJQ_DATA_LEN - req->result.data_len))
		return;
	memcpy(req->result.data + req->result.data_len, value, size);
	req->result.data_len += size;
}
EXPORT_SYMBOL_GPL(fjq_req_result);

/**
 * fjq_req_progress() - count bytes that were dealt with other than by fjq_req_read()
 * @req: the request
 * @bytes: how many more
 */
void fjq_req_progress(struct fjq_req *req, u64 bytes)
{
	atomic64_add(bytes, &req->progress);
}
EXPORT_SYMBOL_GPL(fjq_req_progress);

/**
 * fjq_req_alloc() - get scratch memory, charged to the submitter
 * @req: the request
 * @size: bytes, which are not cleared
 *
 * Context: Any that may sleep.
 * Return: Memory for fjq_req_free(), or ERR_PTR() of -ENOMEM, or of -ENOBUFS at
 * the job's limit.
 */
void *fjq_req_alloc(struct fjq_req *req, size_t size)
{
	u64 limit = READ_ONCE(fjq_max_scratch);
	struct mem_cgroup *memcg;
	void *scratch;

	if (size > INT_MAX)
		return ERR_PTR(-ENOMEM);
	if (atomic64_add_return(size, &req->scratch) > limit) {
		atomic64_sub(size, &req->scratch);
		return ERR_PTR(fjq_req_fail(req, -ENOBUFS,
					    "the job needs over %llu bytes of scratch memory; raise %s",
					    limit, "/sys/module/fjq/parameters/max_scratch"));
	}

	memcg = set_active_memcg(req->memcg);
	scratch = kvmalloc(size, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	set_active_memcg(memcg);
	if (!scratch)
		atomic64_sub(size, &req->scratch);
	return scratch ?: ERR_PTR(-ENOMEM);
}
EXPORT_SYMBOL_GPL(fjq_req_alloc);

/**
 * fjq_req_free() - give back scratch memory
 * @req: the request
 * @scratch: from fjq_req_alloc(), or NULL
 * @size: as it was asked for
 */
void fjq_req_free(struct fjq_req *req, void *scratch, size_t size)
{
	if (scratch)
		atomic64_sub(size, &req->scratch);
	kvfree(scratch);
}
EXPORT_SYMBOL_GPL(fjq_req_free);
