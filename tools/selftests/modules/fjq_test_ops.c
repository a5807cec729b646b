// SPDX-License-Identifier: GPL-2.0
/* Operations that let a selftest put a job in the state that it needs. */

#include <linux/delay.h>
#include <linux/fjq.h>
#include <linux/module.h>
#include <linux/proc_fs.h>

static bool gate;
module_param(gate, bool, 0644);
MODULE_PARM_DESC(gate, "Set it to let the held jobs go");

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
		.info.name = "late_read",
		.info.buffers = { { "data", "To read once the gate opens" } },
		.owner = THIS_MODULE,
		.run = late_read_run,
	}, {
		.info.name = "deep",
		.owner = THIS_MODULE,
		.run = deep_run,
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

static int __init test_ops_init(void)
{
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
}

module_init(test_ops_init);
module_exit(test_ops_exit);

MODULE_DESCRIPTION("Operations for fjq's selftests");
MODULE_LICENSE("GPL");
