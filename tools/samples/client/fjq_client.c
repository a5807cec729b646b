// SPDX-License-Identifier: GPL-2.0
/* Count the primes below a limit by fork and join, and log the answer. */

#include <linux/fjq.h>
#include <linux/module.h>

static unsigned int limit = 1000000;
module_param(limit, uint, 0444);

static bool is_prime(unsigned int n)
{
	for (unsigned int d = 2; d <= n / d; d++) {
		if (n % d == 0)
			return false;
	}
	return n >= 2;
}

/* unsigned int count_primes(struct fjq_worker *w, unsigned int start, unsigned int end) */
FJQ_TASK(unsigned int, count_primes, unsigned int, start, unsigned int, end)
{
	FJQ_FUTURE(count_primes) high;
	unsigned int middle = start + (end - start) / 2, primes = 0;

	if (end - start <= 64) {
		for (unsigned int n = start; n < end; n++)
			primes += is_prime(n);
		return primes;
	}

	FJQ_FORK(w, count_primes, &high, middle, end);	/* an idle CPU may take this half */
	primes = FJQ_CALL(w, count_primes, start, middle);
	return primes + FJQ_JOIN(w, count_primes, &high);
}

static int __init client_init(void)
{
	unsigned int primes = 0;
	int err = FJQ_INVOKE(NULL, &primes, count_primes, 0, limit);

	if (!err)
		pr_info("fjq_client: %u primes below %u\n", primes, limit);
	return err;
}

static void __exit client_exit(void)
{
}

module_init(client_init);
module_exit(client_exit);

MODULE_DESCRIPTION("A sample client of fjq");
MODULE_LICENSE("GPL");
