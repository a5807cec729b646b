// SPDX-License-Identifier: GPL-2.0
/* One job on the device: checking it, what its operation may ask of it, and its result. */

#include <linux/cred.h>
#include <linux/memcontrol.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "../compat.h"
#include "../sched/watch/meter.h"
#include "registry.h"
#include "request.h"

unsigned long fjq_max_scratch = SZ_256M;
module_param_named(max_scratch, fjq_max_scratch, ulong, 0644);
MODULE_PARM_DESC(max_scratch, "Bytes of kernel memory for one device job (default: 256 MiB)");

static int fjq_req_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct fjq_req *req = container_of(task, struct fjq_req, root);

	WRITE_ONCE(req->state, FJQ_STATE_RUNNING);
	fjq_show_as(w, req->entry->op->run);
	return req->entry->op->run(w, req);
}

/* After this, either the job or the caller must call fjq_req_finish(). */
struct fjq_req *fjq_req_create(void (*done)(struct fjq_job *job, int status))
{
	struct fjq_req *req = kzalloc_obj(*req, GFP_KERNEL_ACCOUNT);

	if (!req)
		return NULL;
	req->usage = fjq_usage_alloc(fjq_pool_workers(fjq_dev_pool) + 1, GFP_KERNEL_ACCOUNT);
	if (!req->usage) {
		kfree(req);
		return NULL;
	}

	kref_init(&req->ref);
	INIT_LIST_HEAD(&req->node);
	fjq_task_init(&req->root, fjq_req_run);
	fjq_job_init(&req->job, &req->root, done);
	fjq_job_set_usage(&req->job, req->usage);
	req->submitted_ns = ktime_get_ns();
	req->cred = get_current_cred();
	req->memcg = get_mem_cgroup_from_mm(current->mm);
	req->mm = current->mm;
	mmgrab(req->mm);
	return req;
}

void fjq_req_destroy(struct fjq_req *req)
{
	kvfree(req->usage);
	kfree(req);
}

static int fjq_req_take_args(struct fjq_req *req, const struct fjq_request *from)
{
	const struct fjq_op_info *op = &req->entry->op->info;

	if (from->args_given >> FJQ_MAX_ARGS)
		return fjq_req_fail(req, -EINVAL, "too many arguments for %s", op->name);
	for (int i = 0; i < FJQ_MAX_ARGS; i++) {
		const struct fjq_arg_info *arg = &op->args[i];
		bool given = from->args_given & BIT(i);

		if (given && !arg->name[0])
			return fjq_req_fail(req, -EINVAL, "too many arguments for %s", op->name);
		if (!given && from->args[i])
			return fjq_req_fail(req, -EINVAL, "argument %d is not in args_given", i);
		req->args[i] = given ? from->args[i] : arg->default_value;
		if (req->args[i] < arg->min || req->args[i] > arg->max)
			return fjq_req_fail(req, -EDOM, "%s must be from %llu to %llu", arg->name,
					    arg->min, arg->max);
	}
	return 0;
}

int fjq_req_prepare(struct fjq_req *req, const struct fjq_request *from)
{
	const struct fjq_op *op;
	int err;

	req->result.tag = from->tag;
	if (from->flags || from->result.reserved)
		return fjq_req_fail(req, -EINVAL, "unknown flags, or a reserved field is set");
	if (!fjq_op_name_valid(from->op))
		return fjq_req_fail(req, -EINVAL, "an operation's name is 1 to 31 of a-z, 0-9, _ and -");
	req->entry = fjq_op_get(from->op);
	if (!req->entry)
		return fjq_req_fail(req, -EOPNOTSUPP, "no operation \"%s\"; is its module loaded?",
				    from->op);

	op = req->entry->op;
	err = fjq_req_take_args(req, from);
	for (int i = 0; i < FJQ_MAX_BUFFERS && !err; i++) {
		err = fjq_buf_get(req, &req->bufs[i], &from->buffers[i], &op->info.buffers[i]);
		req->total += req->bufs[i].length;
	}
	return !err && op->check ? op->check(req) : err;
}

/* Settle the result, and let go of all that is the submitter's or another module's. */
void fjq_req_finish(struct fjq_req *req, int status)
{
	for (int i = 0; i < FJQ_MAX_BUFFERS; i++)
		fjq_buf_put(req, &req->bufs[i]);
	if (req->entry)
		fjq_op_put(req->entry);
	mmdrop(req->mm);
	mem_cgroup_put(req->memcg);
	put_cred(req->cred);

	if (status) {
		/* Another task's error may have reached the root first, or a cancellation. */
		req->result.status = atomic_read(&req->first_error) ?: status;
		req->result.data_len = 0;
	} else {
		req->result.message[0] = '\0';
		atomic64_set(&req->progress, req->total);
	}
	req->result.elapsed_ns = ktime_get_ns() - req->submitted_ns;
	for (unsigned int row = 0; row < req->usage->nr_rows; row++)
		req->result.cpu_ns += atomic64_read(&req->usage->rows[row].cpu_ns);
}

/* Fill in @result, and the user's array that it points to, from a finished job. */
int fjq_req_report(struct fjq_req *req, struct fjq_result *result)
{
	u32 rows = min(result->nr_usage, req->usage->nr_rows);
	u64 address = result->usage;
	struct fjq_worker_usage __user *to = u64_to_user_ptr(address);

	*result = req->result;
	result->usage = address;
	result->nr_usage = rows;
	for (u32 row = 0; row < rows; row++) {
		struct fjq_worker_usage usage = {
			.cpu_ns = atomic64_read(&req->usage->rows[row].cpu_ns),
			.tasks = atomic64_read(&req->usage->rows[row].tasks),
			.steals = atomic64_read(&req->usage->rows[row].steals),
		};

		if (copy_to_user(&to[row], &usage, sizeof(usage)))
			return -EFAULT;
	}
	return 0;
}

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
 * Context: The operation's root task.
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
