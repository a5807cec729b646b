// SPDX-License-Identifier: GPL-2.0
/* One job on the device: checking it, starting its operation, and its result. */

#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/memcontrol.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/uaccess.h>
#include <linux/user_namespace.h>

#include "../compat.h"
#include "registry.h"
#include "request.h"

static bool fjq_lent_only = true;
module_param_named(lent_only, fjq_lent_only, bool, 0644);
MODULE_PARM_DESC(lent_only, "Without CAP_SYS_ADMIN, jobs run on their own threads (default: on)");

/*
 * Must the caller's jobs stay within its limits?  Those do not reach kthreads, or an operation
 * that keeps its thread in the kernel.  With CAP_SYS_ADMIN it could leave its cgroup anyway.
 */
bool fjq_caller_confined(void)
{
	return READ_ONCE(fjq_lent_only) && !ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
}

static int fjq_req_call(struct fjq_worker *w, struct fjq_req *req)
{
	WRITE_ONCE(req->state, FJQ_STATE_RUNNING);
	fjq_show_as(w, req->op->run);
	return req->op->run(w, req);
}

static int fjq_req_run_killable(struct fjq_worker *w, struct fjq_task *task)
{
	return fjq_req_call(w, container_of(task, struct fjq_req, killable));
}

static int fjq_req_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct fjq_req *req = container_of(task, struct fjq_req, root);
	int err;

	if (!fjq_req_lent(req))
		return fjq_req_call(w, req);
	/* This thread keeps the descriptor open, so no close() would ever cancel the job. */
	fjq_task_init(&req->killable, fjq_req_run_killable);
	err = fjq_invoke_killable(req->pool, &req->killable);
	return err == -EINTR ? -ECANCELED : err;
}

static int fjq_req_step(struct fjq_worker *w, struct fjq_completer *c)
{
	struct fjq_req *req = container_of(c, struct fjq_req, work.root);

	WRITE_ONCE(req->state, FJQ_STATE_RUNNING);
	fjq_show_as(w, req->op->step);
	return req->op->step(w, req, c, req->phase++);
}

/* After this, either the job or the caller must call fjq_req_finish(). */
struct fjq_req *fjq_req_create(void)
{
	struct fjq_req *req = kzalloc_obj(*req, GFP_KERNEL_ACCOUNT);

	if (!req)
		return NULL;
	kref_init(&req->ref);
	INIT_LIST_HEAD(&req->node);
	init_waitqueue_head(&req->wait);
	req->submitted_ns = ktime_get_ns();
	req->confined = fjq_caller_confined();
	req->cred = get_current_cred();
	req->memcg = get_mem_cgroup_from_mm(current->mm);
	req->mm = current->mm;
	mmgrab(req->mm);
	return req;
}

static void fjq_req_free_copies(struct fjq_req *req)
{
	for (int i = 0; i < FJQ_MAX_BUFFERS; i++)
		fjq_memory_put(req, &req->bufs[i]);
	for (int i = 0; i < FJQ_MAX_OUTPUTS; i++)
		fjq_memory_put(req, &req->outputs[i]);
}

void fjq_req_destroy(struct fjq_req *req)
{
	fjq_req_free_copies(req);
	mmdrop(req->mm);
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

static int fjq_req_permit(struct fjq_req *req, const struct fjq_op *op)
{
	if (op->step || !req->confined)
		return 0;
	return fjq_req_fail(req, -EPERM,
			    "%s cannot be stopped on lent threads, so with fjq.lent_only it needs CAP_SYS_ADMIN",
			    op->info.name);
}

static int fjq_req_take_buffers(struct fjq_req *req, const struct fjq_op *op,
				const struct fjq_long_request *from)
{
	int err = 0;

	for (int i = 0; i < FJQ_MAX_BUFFERS && !err; i++) {
		err = fjq_buf_get(req, &req->bufs[i], &from->request.buffers[i], &op->info.buffers[i]);
		req->total += req->bufs[i].length;
	}
	for (int i = 0; i < FJQ_MAX_OUTPUTS && !err; i++)
		err = fjq_output_get(req, &req->outputs[i], &from->outputs[i], &op->outputs[i]);
	return err;
}

static int fjq_req_init_job(struct fjq_req *req, const struct fjq_op *op,
			    void (*done)(struct fjq_job *job, int status))
{
	static const struct fjq_completer_ops ops = { .compute = fjq_req_step };

	req->usage = fjq_usage_alloc(fjq_pool_workers(req->pool) + 1, GFP_KERNEL_ACCOUNT);
	req->op_state = kvzalloc(op->state_size, GFP_KERNEL_ACCOUNT);
	if (!req->usage || !req->op_state)
		return -ENOMEM;
	req->resumable = op->step;
	if (req->resumable) {
		fjq_resumable_init(&req->work, req->pool, &ops, done);
	} else {
		fjq_task_init(&req->root, fjq_req_run);
		fjq_job_init(&req->work.job, &req->root, done);
	}
	req->work.job.scope.usage = req->usage;
	return 0;
}

/* Make @req, whose pool is set, ready to submit.  @done is its job's callback. */
int fjq_req_prepare(struct fjq_req *req, const struct fjq_long_request *from,
		    void (*done)(struct fjq_job *job, int status))
{
	const struct fjq_request *request = &from->request;
	const struct fjq_op *op;
	int err;

	req->result.tag = request->tag;
	if (request->flags || request->result.reserved)
		return fjq_req_fail(req, -EINVAL, "unknown flags, or a reserved field is set");
	if (!fjq_op_name_valid(request->op))
		return fjq_req_fail(req, -EINVAL, "an operation's name is 1 to 31 of a-z, 0-9, _ and -");
	req->entry = fjq_op_get(request->op);
	if (!req->entry)
		return fjq_req_fail(req, -EOPNOTSUPP, "no operation \"%s\"; is its module loaded?",
				    request->op);
	op = req->entry->op;
	err = fjq_req_permit(req, op) ?: fjq_req_take_args(req, request) ?:
	      fjq_req_take_buffers(req, op, from) ?: fjq_req_init_job(req, op, done);
	if (err)
		return err;
	req->op = op;
	return op->check ? op->check(req) : 0;
}

/* Unless a thread is in the job, it completes in this call, which so needs the client's lock. */
void fjq_req_cancel(struct fjq_req *req)
{
	if (req->resumable)
		fjq_resumable_cancel(&req->work);
	else
		fjq_job_withdraw(&req->work.job);
}

/* Lent threads are frozen with their program, so only a job on kthreads needs this. */
void fjq_req_pause(struct fjq_req *req, bool pause)
{
	if (req->resumable && !fjq_req_lent(req))
		fjq_resumable_pause(&req->work, pause);
}

static void fjq_req_set_failed(struct fjq_req *req, int status)
{
	req->result.status = status;
	req->result.data_len = 0;
	if (status != -EMSGSIZE)
		memset(req->output_lengths, 0, sizeof(req->output_lengths));
}

/* Settle the result, and let go of all that is the submitter's or another module's. */
void fjq_req_finish(struct fjq_req *req, int status)
{
	for (int i = 0; i < FJQ_MAX_BUFFERS && !status; i++)
		status = fjq_file_check_unchanged(req, &req->bufs[i]);
	if (req->op && req->op->release)
		req->op->release(req);
	kvfree(req->op_state);
	for (int i = 0; i < FJQ_MAX_BUFFERS; i++)
		fjq_buf_put(req, &req->bufs[i]);
	for (int i = 0; i < FJQ_MAX_OUTPUTS; i++)
		fjq_buf_put(req, &req->outputs[i]);
	if (req->entry)
		fjq_op_put(req->entry);
	mem_cgroup_put(req->memcg);
	put_cred(req->cred);

	if (status) {
		/* Another task's error may have reached the root first, or a cancellation. */
		fjq_req_set_failed(req, atomic_read(&req->first_error) ?: status);
	} else {
		req->result.message[0] = '\0';
		atomic64_set(&req->progress, req->total);
	}
	req->result.elapsed_ns = ktime_get_ns() - req->submitted_ns;
	for (unsigned int row = 0; req->usage && row < req->usage->nr_rows; row++)
		req->result.cpu_ns += atomic64_read(&req->usage->rows[row].cpu_ns);
}

/* In FJQ_IOC_RUN, once the job has finished: give the submitter what it wrote to copies. */
void fjq_req_copy_back(struct fjq_req *req)
{
	int err = req->result.status;

	for (int i = 0; i < FJQ_MAX_BUFFERS && !err; i++)
		err = fjq_memory_copy_back(&req->bufs[i], req->bufs[i].length);
	for (int i = 0; i < FJQ_MAX_OUTPUTS && !err; i++)
		err = fjq_memory_copy_back(&req->outputs[i], req->output_lengths[i]);
	if (err != req->result.status) {
		fjq_req_set_failed(req, err);
		strscpy(req->result.message, "a buffer stopped being writable during the job",
			sizeof(req->result.message));
	}
	/* Now, as the callback may still have a reference when the user's next job needs room. */
	fjq_req_free_copies(req);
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
