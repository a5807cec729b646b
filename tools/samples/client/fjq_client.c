// SPDX-License-Identifier: GPL-2.0
/* Count the primes below a limit by fork and join, and log the answer. */

#include <linux/fjq.h>
#include <linux/module.h>

static unsigned int limit = 1000000;
module_param(limit, uint, 0444);

/* A task is embedded in its arguments and results, like a work_struct. */
struct span {
	struct fjq_task task;
	unsigned int start, end;
	unsigned int primes;
};

static bool is_prime(unsigned int n)
{
	for (unsigned int d = 2; d <= n / d; d++) {
		if (n % d == 0)
			return false;
	}
	return n >= 2;
}

static int count_primes(struct fjq_worker *w, struct fjq_task *task)
{
	struct span *s = container_of(task, struct span, task);
	unsigned int middle = s->start + (s->end - s->start) / 2;
	struct span low = { .start = s->start, .end = middle };
	struct span high = { .start = middle, .end = s->end };
	int err;

	if (s->end - s->start <= 64) {
		for (unsigned int n = s->start; n < s->end; n++)
			s->primes += is_prime(n);
		return 0;
	}

	fjq_task_init(&low.task, count_primes);
	fjq_task_init(&high.task, count_primes);
	fjq_fork(w, &high.task);		/* an idle CPU may take this half */
	err = fjq_call(w, &low.task);
	err = fjq_join(w, &high.task) ?: err;	/* always join, even after an error */
	s->primes = low.primes + high.primes;
	return err;
}

static int __init client_init(void)
{
	struct span all = { .end = limit };
	int err;

	fjq_task_init(&all.task, count_primes);
	err = fjq_invoke_killable(NULL, &all.task);
	if (!err)
		pr_info("fjq_client: %u primes below %u\n", all.primes, limit);
	return err;
}

static void __exit client_exit(void)
{
}

module_init(client_init);
module_exit(client_exit);

MODULE_DESCRIPTION("A sample client of fjq");
MODULE_LICENSE("GPL");
