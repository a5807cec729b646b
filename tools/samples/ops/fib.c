// SPDX-License-Identifier: GPL-2.0

#include "ops.h"

struct fib {
	struct fjq_task task;
	unsigned int n;
	u64 result;
};

static int fib_task(struct fjq_worker *w, struct fjq_task *task)
{
	struct fib *f = container_of(task, struct fib, task);
	struct fib a = { .n = f->n - 1 }, b = { .n = f->n - 2 };
	int err;

	f->result = f->n;
	if (f->n < 2)
		return 0;
	fjq_task_init(&a.task, fib_task);
	fjq_task_init(&b.task, fib_task);
	fjq_fork(w, &a.task);
	err = fjq_call(w, &b.task);
	err = fjq_join(w, &a.task) ?: err;
	f->result = a.result + b.result;
	return err;
}

static int fib_run(struct fjq_worker *w, struct fjq_req *req)
{
	struct fib f = { .n = fjq_req_arg(req, 0) };
	int err = fib_task(w, &f.task);

	fjq_req_result(req, &f.result, sizeof(f.result));
	return err;
}

const struct fjq_op fib_op = {
	.info = {
		.name = "fib",
		.help = "A Fibonacci number, the slow way",
		.args = { { "n", "Which", .min = 0, .max = 93, .default_value = 30 } },
		.values = { { "fib", FJQ_VALUE_U64 } },
	},
	.owner = THIS_MODULE,
	.run = fib_run,
};
