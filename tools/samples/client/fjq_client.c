// SPDX-License-Identifier: GPL-2.0
/* Count the primes below a limit in a work item that splits its loop, and log the answer. */

#include <linux/fjq.h>
#include <linux/module.h>

static unsigned int limit = 1000000;
module_param(limit, uint, 0444);

static struct fjq_work counter;

static bool is_prime(unsigned int n)
{
	for (unsigned int d = 2; d <= n / d; d++) {
		if (n % d == 0)
			return false;
	}
	return n >= 2;
}

/* Several CPUs may be in here at once, each with a range of its own. */
static int count_range(struct fjq_worker *w, u64 start, u64 end, void *total)
{
	unsigned int primes = 0;

	for (u64 n = start; n < end; n++)
		primes += is_prime(n);
	atomic_add(primes, total);
	return 0;
}

static void count_primes(struct fjq_worker *w, struct fjq_work *work)
{
	atomic_t total = ATOMIC_INIT(0);
	int err = fjq_for(fjq_pool_of(w), 0, limit, 0, count_range, &total);

	if (err)
		pr_err("fjq_client: counting failed: %pe\n", ERR_PTR(err));
	else
		pr_info("fjq_client: %d primes below %u\n", atomic_read(&total), limit);
}

static int __init client_init(void)
{
	fjq_init_work(&counter, count_primes);
	fjq_queue_work(NULL, &counter);
	/* A driver would not wait.  This does, so that insmod ends with the answer logged. */
	fjq_flush_work(&counter);
	return 0;
}

static void __exit client_exit(void)
{
}

module_init(client_init);
module_exit(client_exit);

MODULE_DESCRIPTION("A sample client of fjq");
MODULE_LICENSE("GPL");
