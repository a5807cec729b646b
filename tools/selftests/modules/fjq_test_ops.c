// SPDX-License-Identifier: GPL-2.0
/* Operations that let a selftest put a job in the state that it needs. */

#include <linux/delay.h>
#include <linux/fjq.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/sched/signal.h>
#include <linux/string.h>
#include <linux/uio.h>

static bool gate;
module_param(gate, bool, 0644);
MODULE_PARM_DESC(gate, "Set it to let the held jobs go");

static atomic_t unreleased;
module_param_named(unreleased, unreleased.counter, int, 0444);
MODULE_PARM_DESC(unreleased, "Requests for \"unary\" that were checked and not yet released");

static atomic_t slow_reads;
module_param_named(slow_reads, slow_reads.counter, int, 0444);
MODULE_PARM_DESC(slow_reads, "Reads of /proc/fjq_slow that have begun");

/* A deaf job is like one in a read that never ends. */
static int hold_run(struct fjq_worker *w, struct fjq_req *req)
{
	u64 length = fjq_req_length(req, 0);
	bool deaf = fjq_req_arg(req, 0);

	fjq_req_progress(req, length / 2);
	while (!READ_ONCE(gate)) {
		if (!deaf && fjq_cancelled(w))
			return -ECANCELED;
		usleep_range(2000, 3000);
	}
	if (length)
		memset(fjq_req_memory(req, 0), 'x', length);
	return 0;
}

static int count_bytes(const void *data, size_t len, void *total)
{
	*(u64 *)total += len;
	return 0;
}

static int late_read_run(struct fjq_worker *w, struct fjq_req *req)
{
	u64 total = 0;

	while (!READ_ONCE(gate) && !fjq_cancelled(w))
		usleep_range(2000, 3000);
	return fjq_req_read(w, req, 0, 0, fjq_req_length(req, 0), count_bytes, &total);
}

struct link {
	struct fjq_task task;
	u64 left;
};

static int link_run(struct fjq_worker *w, struct fjq_task *task)
{
	struct link next = { .left = container_of(task, struct link, task)->left - 1 };
	int err;

	if (!next.left)
		return 0;
	fjq_task_init(&next.task, link_run);
	fjq_fork(w, &next.task);
	err = fjq_join(w, &next.task);
	barrier_data(&next);
	return err;
}

/* In a pool of its own, so that it makes every kind of thread. */
static int deep_run(struct fjq_worker *w, struct fjq_req *req)
{
	struct fjq_pool *pool = fjq_pool_create("deep", &(struct fjq_pool_attrs){ .nr_workers = 1 });
	struct link first = { .left = 300 };
	int err;

	fjq_task_init(&first.task, link_run);
	err = PTR_ERR_OR_ZERO(pool) ?: fjq_invoke(pool, &first.task);
	fjq_pool_destroy(pool);
	return err;
}

static int chain_run(struct fjq_worker *w, struct fjq_req *req)
{
	struct link first = { .left = fjq_req_arg(req, 0) + 1 };

	return link_run(w, &first.task);
}

/* These two are also in ../device/harness.h. */
#define STAMP_THREADS	8

struct stamp {
	u32 thread;
	atomic_t runs;
};

struct stamp_state {
	struct fjq_loop loop;
	struct fjq_loop_state loop_state;
};

/* While the gate is shut, the job goes on so slowly that a test can catch it half-way. */
static int stamp_body(struct fjq_worker *w, u64 start, u64 end, unsigned int slot, void *arg)
{
	struct stamp *stamps = arg;

	for (size_t i = start; i < end; i++) {
		if (!READ_ONCE(gate))
			usleep_range(20000, 21000);
		WRITE_ONCE(stamps[i].thread, current->pid);
		atomic_inc(&stamps[i].runs);
	}
	return 0;
}

static int stamp_step(struct fjq_worker *w, struct fjq_req *req, struct fjq_completer *c,
		      unsigned int phase)
{
	struct stamp_state *state = fjq_req_state(req);

	if (phase)
		return 0;
	state->loop = (struct fjq_loop) {
		.end = (size_t)fjq_req_length(req, 0) / sizeof(struct stamp),
		.min_chunk = 1,
		.max_chunk = 1,
		.max_threads = STAMP_THREADS,
		.body = stamp_body,
		.arg = fjq_req_memory(req, 0),
	};
	fjq_loop_init(&state->loop_state, &state->loop);
	fjq_completer_fork(w, c, &state->loop_state.c);
	return FJQ_COMPLETER_AGAIN;
}

/* "unary" knows the size of its output only once it has read all of its input. */
struct unary_state {
	u64 total;
	struct fjq_fold fold;
	struct fjq_fold_state fold_state;
	struct fjq_loop loop;
	struct fjq_loop_state loop_state;
};

static int add_bytes(const void *data, size_t len, void *total)
{
	for (size_t i = 0; i < len; i++)
		*(u64 *)total += ((const u8 *)data)[i];
	return 0;
}

static int unary_fold(struct fjq_worker *w, u64 start, u64 end, void *acc, void *req)
{
	return fjq_req_read(w, req, 0, start, end, add_bytes, acc);
}

static void unary_combine(void *acc, const void *next, void *req)
{
	*(u64 *)acc += *(const u64 *)next;
}

static int unary_fill(struct fjq_worker *w, u64 start, u64 end, unsigned int slot, void *output)
{
	memset(output + start, 'x', end - start);
	return 0;
}

static int unary_step(struct fjq_worker *w, struct fjq_req *req, struct fjq_completer *c,
		      unsigned int phase)
{
	struct unary_state *state = fjq_req_state(req);
	void *output;

	switch (phase) {
	case 0:
		state->fold = (struct fjq_fold) {
			.end = fjq_req_length(req, 0),
			.max_chunk = PAGE_SIZE,
			.size = sizeof(state->total),
			.fold = unary_fold,
			.combine = unary_combine,
			.arg = req,
		};
		fjq_reduce_init(&state->fold_state, &state->fold, &state->total);
		fjq_completer_fork(w, c, &state->fold_state.c);
		return FJQ_COMPLETER_AGAIN;
	case 1:
		output = fjq_req_output(req, 0, state->total);
		if (IS_ERR(output))
			return PTR_ERR(output);
		state->loop = (struct fjq_loop) {
			.end = output ? state->total : 0,
			.max_chunk = PAGE_SIZE,
			.body = unary_fill,
			.arg = output,
		};
		fjq_loop_init(&state->loop_state, &state->loop);
		fjq_completer_fork(w, c, &state->loop_state.c);
		return FJQ_COMPLETER_AGAIN;
	}
	WARN_ON(phase != 2);
	fjq_req_result(req, &state->total, sizeof(state->total));
	return 0;
}

static int unary_check(struct fjq_req *req)
{
	WARN_ON(memchr_inv(fjq_req_state(req), 0, sizeof(struct unary_state)));
	atomic_inc(&unreleased);
	if (fjq_req_arg(req, 0) && !fjq_req_lent(req))
		return fjq_req_fail(req, -EXDEV, "the threads are not lent");
	return 0;
}

static void unary_release(struct fjq_req *req)
{
	WARN_ON(atomic_dec_return(&unreleased) < 0);
}

static const struct fjq_op malformed[] = {
	{
		.info.name = "MyOp",
		.owner = THIS_MODULE,
		.run = chain_run,
	}, {
		.info.name = "my_op",
		.info.args = { { "links", "Too many", .max = 1, .default_value = 2 } },
		.owner = THIS_MODULE,
		.run = chain_run,
	},
};

static int misregister_run(struct fjq_worker *w, struct fjq_req *req)
{
	const struct fjq_op *op = &malformed[fjq_req_arg(req, 0)];
	int err = fjq_op_register(op);

	if (!err)
		fjq_op_unregister(op);
	return err;
}

static const struct fjq_op ops[] = {
	{
		.info.name = "hold",
		.info.args = { { "deaf", "Ignore cancellation", .max = 1 } },
		.info.buffers = {
			{ "data", "To fill", FJQ_BUFFER_F_OPTIONAL | FJQ_BUFFER_F_IN_PLACE },
		},
		.owner = THIS_MODULE,
		.run = hold_run,
	}, {
		.info.name = "two",
		.info.buffers = { { "data", "To read" }, { "out", "To keep", FJQ_BUFFER_F_IN_PLACE } },
		.owner = THIS_MODULE,
		.run = late_read_run,
	}, {
		.info.name = "late_read",
		.info.buffers = { { "data", "To read once the gate opens" } },
		.owner = THIS_MODULE,
		.run = late_read_run,
	}, {
		.info.name = "deep",
		.owner = THIS_MODULE,
		.run = deep_run,
	}, {
		.info.name = "chain",
		.info.args = { { "links", "Tasks, of which each forks the next", .max = 1000000 } },
		.owner = THIS_MODULE,
		.run = chain_run,
	}, {
		.info.name = "stamp",
		.info.buffers = { { "data", "A stamp for each leaf", FJQ_BUFFER_F_IN_PLACE } },
		.owner = THIS_MODULE,
		.step = stamp_step,
		.state_size = sizeof(struct stamp_state),
	}, {
		.info.name = "unary",
		.info.args = { { "lent", "Refuse the kernel's workers", .max = 1 } },
		.info.buffers = { { "data", "Bytes to add up" } },
		.info.values = { { "total", FJQ_VALUE_U64 } },
		.owner = THIS_MODULE,
		.check = unary_check,
		.step = unary_step,
		.state_size = sizeof(struct unary_state),
		.release = unary_release,
		.outputs = { { "marks", "As many of the letter x" } },
	}, {
		.info.name = "misregister",
		.info.args = { { "which", "Malformed operation", .max = ARRAY_SIZE(malformed) - 1 } },
		.owner = THIS_MODULE,
		.run = misregister_run,
	},
};

static ssize_t stream_read(struct kiocb *iocb, struct iov_iter *to)
{
	return 0;
}

/* A regular file that pread() refuses. */
static const struct proc_ops stream_ops = {
	.proc_open = nonseekable_open,
	.proc_read_iter = stream_read,
};

/* Like a file on a network, whose read a signal cuts short.  It has the digits 1 to 9. */
static ssize_t slow_read(struct kiocb *iocb, struct iov_iter *to)
{
	atomic_inc(&slow_reads);
	while (!READ_ONCE(gate)) {
		if (signal_pending(current))
			return -ERESTARTSYS;
		msleep_interruptible(20);
	}
	return copy_to_iter("123456789", 9, to);
}

static const struct proc_ops slow_ops = {
	.proc_read_iter = slow_read,
	.proc_lseek = default_llseek,
};

/*
 * The same digits.  The first read of each open file is cut short as io_uring's task work would
 * do it, and has used up part of its iterator by then, as netfs may have.
 */
static ssize_t nudged_read(struct kiocb *iocb, struct iov_iter *to)
{
	struct file *file = iocb->ki_filp;

	if (file->private_data)
		return copy_to_iter("123456789", 9, to);
	file->private_data = file;
	if (copy_to_iter("???", 3, to) != 3)
		return -EFAULT;
	set_thread_flag(TIF_NOTIFY_SIGNAL);
	return -ERESTARTSYS;
}

static const struct proc_ops nudged_ops = {
	.proc_read_iter = nudged_read,
	.proc_lseek = default_llseek,
};

static int __init test_ops_init(void)
{
	struct proc_dir_entry *slow = proc_create("fjq_slow", 0400, NULL, &slow_ops);
	struct proc_dir_entry *nudged = proc_create("fjq_nudged", 0400, NULL, &nudged_ops);

	if (!slow || !nudged) {
		proc_remove(slow);
		proc_remove(nudged);
		return -ENOMEM;
	}
	proc_set_size(slow, 9);
	proc_set_size(nudged, 9);
	WARN_ON(!proc_create("fjq_stream", 0400, NULL, &stream_ops));
	for (int i = 0; i < ARRAY_SIZE(ops); i++)
		WARN_ON(fjq_op_register(&ops[i]));
	return 0;
}

static void __exit test_ops_exit(void)
{
	for (int i = 0; i < ARRAY_SIZE(ops); i++)
		fjq_op_unregister(&ops[i]);
	remove_proc_entry("fjq_stream", NULL);
	remove_proc_entry("fjq_nudged", NULL);
	remove_proc_entry("fjq_slow", NULL);
}

module_init(test_ops_init);
module_exit(test_ops_exit);

MODULE_DESCRIPTION("Operations for fjq's selftests");
MODULE_LICENSE("GPL");
