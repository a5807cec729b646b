// SPDX-License-Identifier: GPL-2.0
/*
 * A cache that fills the guest's memory, and can be shrunk only by an item of a reclaim queue.
 * Loading makes the pool and the queue.  Writing to "armed" then puts every thread of the pool
 * to sleep and fills the cache, so a test can make thread creation fail in between.
 */

#include <linux/fjq.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/shrinker.h>
#include <linux/sizes.h>
#include <linux/swap.h>

#define NR_SLEEPERS	64
#define BATCH		512
/* What the cache leaves, for the test's shell. */
#define HEADROOM	(SZ_16M / PAGE_SIZE)

static int asleep;
module_param(asleep, int, 0444);
MODULE_PARM_DESC(asleep, "How many of the 64 sleeping items have got a thread");

static unsigned long freed;
module_param(freed, ulong, 0444);
MODULE_PARM_DESC(freed, "Pages that the shrinker's item has freed");

static unsigned long missed;
module_param(missed, ulong, 0444);
MODULE_PARM_DESC(missed, "Pages that it had not freed when its flush returned");

static struct fjq_pool *pool;
static struct fjq_queue *ordinary, *reclaim;
static struct shrinker *shrinker;

static struct fjq_work sleepers[NR_SLEEPERS];
static DEFINE_SPINLOCK(asleep_lock);
static DECLARE_COMPLETION(gate);

/* Once the shrinker is registered, the mutex protects all of these, and the two counts above. */
static DEFINE_MUTEX(cache_mutex);
static LIST_HEAD(cache);
static unsigned long nr_cached;
static struct fjq_work evictor;
static struct page *batch[BATCH];
static unsigned int batch_size;

static void sleep_at_gate(struct fjq_worker *w, struct fjq_work *work)
{
	spin_lock(&asleep_lock);
	asleep++;
	spin_unlock(&asleep_lock);
	/* Interruptible only so that it does not count as a hung task. */
	wait_for_completion_interruptible(&gate);
}

static int evict_body(struct fjq_worker *w, u64 start, u64 end, void *unused)
{
	for (u64 i = start; i < end; i++) {
		__free_page(batch[i]);
		batch[i] = NULL;
	}
	return 0;
}

static void evict(struct fjq_worker *w, struct fjq_work *work)
{
	fjq_for(fjq_pool_of(w), 0, batch_size, 8, evict_body, NULL);
}

static unsigned long cache_count(struct shrinker *s, struct shrink_control *sc)
{
	return READ_ONCE(nr_cached);
}

static unsigned long cache_scan(struct shrinker *s, struct shrink_control *sc)
{
	unsigned long gone = 0;

	/* As a filesystem's shrinker does. */
	if (!(sc->gfp_mask & __GFP_FS))
		return SHRINK_STOP;
	mutex_lock(&cache_mutex);
	for (batch_size = 0; batch_size < BATCH && !list_empty(&cache); batch_size++) {
		batch[batch_size] = list_first_entry(&cache, struct page, lru);
		list_del(&batch[batch_size]->lru);
	}
	WRITE_ONCE(nr_cached, nr_cached - batch_size);
	fjq_queue_work(reclaim, &evictor);
	fjq_flush_work(&evictor);
	for (unsigned int i = 0; i < batch_size; i++)
		gone += !batch[i];
	freed += gone;
	missed += batch_size - gone;
	mutex_unlock(&cache_mutex);
	mm_account_reclaimed_pages(gone);
	return gone;
}

static int arm(const char *value, const struct kernel_param *param)
{
	if (!reclaim || shrinker)
		return -EBUSY;
	shrinker = shrinker_alloc(0, "fjq-selftest");
	if (!shrinker)
		return -ENOMEM;
	for (int i = 0; i < NR_SLEEPERS; i++) {
		fjq_init_work(&sleepers[i], sleep_at_gate);
		fjq_queue_work(ordinary, &sleepers[i]);
	}
	while (global_zone_page_state(NR_FREE_PAGES) > HEADROOM) {
		struct page *page = alloc_page(GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN);

		if (!page)
			break;
		list_add(&page->lru, &cache);
		nr_cached++;
	}
	shrinker->count_objects = cache_count;
	shrinker->scan_objects = cache_scan;
	shrinker_register(shrinker);
	return 0;
}

module_param_call(armed, arm, NULL, NULL, 0200);

static int __init cache_init(void)
{
	struct fjq_queue *queue;

	fjq_init_work(&evictor, evict);
	pool = fjq_pool_create("shrinker", &(struct fjq_pool_attrs){ .nr_workers = 2 });
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	queue = fjq_queue_create("sleepers", pool, 0, 0);
	if (IS_ERR(queue))
		goto destroy_pool;
	ordinary = queue;
	queue = fjq_queue_create("evictor", pool, FJQ_QUEUE_RECLAIM, 0);
	if (IS_ERR(queue))
		goto destroy_ordinary;
	reclaim = queue;
	return 0;

destroy_ordinary:
	fjq_queue_destroy(ordinary);
destroy_pool:
	fjq_pool_destroy(pool);
	return PTR_ERR(queue);
}

static void __exit cache_exit(void)
{
	struct page *page, *next;

	shrinker_free(shrinker);
	list_for_each_entry_safe(page, next, &cache, lru)
		__free_page(page);
	complete_all(&gate);
	fjq_queue_destroy(reclaim);
	fjq_queue_destroy(ordinary);
	fjq_pool_destroy(pool);
}

module_init(cache_init);
module_exit(cache_exit);

MODULE_DESCRIPTION("A shrinker that waits for a reclaim queue, for fjq's selftests");
MODULE_LICENSE("GPL");
