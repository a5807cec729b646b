// SPDX-License-Identifier: GPL-2.0
/*
 * /sys/kernel/fjq/POOL: settings and counters.  A pool's kobject is the kernel's own plain
 * kind.  It can be released long after it is removed, so it must need none of our code.
 */

#include <linux/kobject.h>
#include <linux/sysfs.h>
#include <linux/xarray.h>

#include "../../compat.h"
#include "../pool/main.h"
#include "watch.h"

/* Both are written under fjq_pools_mutex. */
static struct kobject *fjq_kobj;
static DEFINE_XARRAY(fjq_dirs);		/* pools, by the address of their kobject */

static struct fjq_pool *fjq_pool_from(struct kobject *kobj)
{
	return xa_load(&fjq_dirs, (unsigned long)kobj / sizeof(*kobj));
}

static ssize_t cpus_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	struct fjq_pool *pool = fjq_pool_from(kobj);
	ssize_t len;

	mutex_lock(&pool->mutex);
	len = sysfs_emit(buf, "%*pbl\n", cpumask_pr_args(pool->place.cpus));
	mutex_unlock(&pool->mutex);
	return len;
}

static ssize_t cpus_store(struct kobject *kobj, struct kobj_attribute *attr, const char *buf,
			  size_t len)
{
	cpumask_var_t cpus;
	int err;

	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;
	err = cpulist_parse(buf, cpus) ?: fjq_pool_set_cpus(fjq_pool_from(kobj), cpus);
	free_cpumask_var(cpus);
	return err ?: len;
}

static ssize_t nice_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", READ_ONCE(fjq_pool_from(kobj)->place.nice));
}

static ssize_t nice_store(struct kobject *kobj, struct kobj_attribute *attr, const char *buf,
			  size_t len)
{
	int nice;

	if (kstrtoint(buf, 10, &nice) || nice < MIN_NICE || nice > MAX_NICE)
		return -EINVAL;
	fjq_pool_set_nice(fjq_pool_from(kobj), nice);
	return len;
}

static ssize_t max_spares_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(fjq_pool_from(kobj)->spares.max));
}

static ssize_t max_spares_store(struct kobject *kobj, struct kobj_attribute *attr,
				const char *buf, size_t len)
{
	unsigned int max;

	if (kstrtouint(buf, 10, &max) || max > FJQ_MAX_SPARES)
		return -EINVAL;
	fjq_spares_set_max(fjq_pool_from(kobj), max);
	return len;
}

static ssize_t when_full_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	static const char * const names[] = {
		[FJQ_FULL_REFUSE] = "refuse",
		[FJQ_FULL_WAIT] = "wait",
		[FJQ_FULL_RUN] = "run",
	};

	return sysfs_emit(buf, "%s\n", names[fjq_pool_from(kobj)->when_full]);
}

static ssize_t queued_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	struct fjq_pool *pool = fjq_pool_from(kobj);
	unsigned int queued = 0;

	for (unsigned int id = 0; id < pool->nr_seats; id++)
		/* A sum that is a moment old will do. */
		queued += data_race(pool->seats[id].inbox.nr_queued);
	return sysfs_emit(buf, "%u\n", queued);
}

static struct kobj_attribute queued_attr = __ATTR_RO(queued);
static struct kobj_attribute cpus_attr = __ATTR_RW(cpus);
static struct kobj_attribute nice_attr = __ATTR_RW(nice);
static struct kobj_attribute max_spares_attr = __ATTR_RW(max_spares);
static struct kobj_attribute when_full_attr = __ATTR_RO(when_full);

#define FJQ_NUMBER_ATTR(name, field)								\
static ssize_t name##_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)	\
{												\
	return sysfs_emit(buf, "%u\n", READ_ONCE(fjq_pool_from(kobj)->field));			\
}												\
static struct kobj_attribute name##_attr = __ATTR_RO(name)

FJQ_NUMBER_ATTR(workers, nr_workers);
FJQ_NUMBER_ATTR(spares, spares.nr);
FJQ_NUMBER_ATTR(keep_alive_ms, keep_alive_ms);
FJQ_NUMBER_ATTR(max_queued, max_queued);
FJQ_NUMBER_ATTR(oldest_first, oldest_first);

static struct attribute *fjq_settings[] = {
	&cpus_attr.attr,
	&nice_attr.attr,
	&workers_attr.attr,
	&spares_attr.attr,
	&max_spares_attr.attr,
	&keep_alive_ms_attr.attr,
	&queued_attr.attr,
	&max_queued_attr.attr,
	&when_full_attr.attr,
	&oldest_first_attr.attr,
	NULL
};

static ssize_t fjq_stat_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf);

#define FJQ_STAT_ATTR(name)	__ATTR(name, 0444, fjq_stat_show, NULL)

static struct kobj_attribute fjq_stat_attrs[FJQ_NR_STATS] = {
	[FJQ_STAT_JOIN_TOP]	= FJQ_STAT_ATTR(join_top),
	[FJQ_STAT_JOIN_DEEP]	= FJQ_STAT_ATTR(join_deep),
	[FJQ_STAT_JOIN_DONE]	= FJQ_STAT_ATTR(join_done),
	[FJQ_STAT_JOIN_STOLEN]	= FJQ_STAT_ATTR(join_stolen),
	[FJQ_STAT_JOIN_SLEEP]	= FJQ_STAT_ATTR(join_sleep),
	[FJQ_STAT_HELP_THIEF]	= FJQ_STAT_ATTR(help_thief),
	[FJQ_STAT_HELP_CHAIN]	= FJQ_STAT_ATTR(help_chain),
	[FJQ_STAT_POP]		= FJQ_STAT_ATTR(pop),
	[FJQ_STAT_STEAL]	= FJQ_STAT_ATTR(steal),
	[FJQ_STAT_SPILL]	= FJQ_STAT_ATTR(spill),
	[FJQ_STAT_JOB]		= FJQ_STAT_ATTR(job),
	[FJQ_STAT_INVOKE]	= FJQ_STAT_ATTR(invoke),
	[FJQ_STAT_IDLE_SLEEP]	= FJQ_STAT_ATTR(idle_sleep),
	[FJQ_STAT_BLOCK]	= FJQ_STAT_ATTR(block),
	[FJQ_STAT_HANDOFF]	= FJQ_STAT_ATTR(handoff),
	[FJQ_STAT_STEAL_ATTEMPT] = FJQ_STAT_ATTR(steal_attempt),
	[FJQ_STAT_OFFER]	= FJQ_STAT_ATTR(offer),
	[FJQ_STAT_ASK]		= FJQ_STAT_ATTR(ask),
	[FJQ_STAT_FORCE]	= FJQ_STAT_ATTR(force),
	[FJQ_STAT_IPI]		= FJQ_STAT_ATTR(ipi),
	[FJQ_STAT_JOB_STEAL]	= FJQ_STAT_ATTR(job_steal),
	[FJQ_STAT_POOL_LOCK]	= FJQ_STAT_ATTR(pool_lock),
};

static ssize_t fjq_stat_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%lu\n", fjq_pool_stat(fjq_pool_from(kobj), attr - fjq_stat_attrs));
}

static struct attribute *fjq_stats[FJQ_NR_STATS + 1];

static const struct attribute_group fjq_settings_group = { .attrs = fjq_settings };
static const struct attribute_group fjq_stats_group = { .name = "stats", .attrs = fjq_stats };
static struct attribute *fjq_no_attrs[] = { NULL };
static const struct attribute_group fjq_backlog_group = { .name = "backlog", .attrs = fjq_no_attrs };
static const struct attribute_group *fjq_groups[] = {
	&fjq_settings_group, &fjq_stats_group, &fjq_backlog_group, NULL
};

static ssize_t fjq_backlog_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	unsigned int queued, active;

	fjq_queue_count(container_of(attr, struct fjq_queue, attr), &queued, &active);
	return sysfs_emit(buf, "%u\n", queued);
}

/* Each queue has one file in its pool's folder "backlog", from when the pool has a folder. */
int fjq_sysfs_add_queue(struct fjq_queue *queue)
{
	struct kobject *dir = queue->pool->dir;

	lockdep_assert_held(&fjq_pools_mutex);
	sysfs_attr_init(&queue->attr.attr);
	queue->attr.attr.name = queue->name;
	queue->attr.attr.mode = 0444;
	queue->attr.show = fjq_backlog_show;
	return dir ? sysfs_add_file_to_group(dir, &queue->attr.attr, "backlog") : 0;
}

void fjq_sysfs_remove_queue(struct fjq_queue *queue)
{
	if (queue->pool->dir && queue->attr.show)
		sysfs_remove_file_from_group(queue->pool->dir, &queue->attr.attr, "backlog");
}

/* This also undoes the part of fjq_sysfs_add() that succeeded. */
void fjq_sysfs_remove(struct fjq_pool *pool)
{
	lockdep_assert_held(&fjq_pools_mutex);
	if (!pool->dir)
		return;
	/* It waits for whoever is in one of the files. */
	kobject_del(pool->dir);
	xa_erase(&fjq_dirs, (unsigned long)pool->dir / sizeof(*pool->dir));
	kobject_put(pool->dir);
	pool->dir = NULL;
}

/* Pools may share a name.  While one has the plain name, the next is NAME@2, and so on. */
static int fjq_dir_create(struct fjq_pool *pool)
{
	char text[FJQ_POOL_NAME_LEN + sizeof("@4294967295")];
	unsigned int last = 0;
	struct fjq_pool *other;
	bool taken = false;

	list_for_each_entry(other, &fjq_pools, node) {
		if (!strcmp(other->name, pool->name)) {
			taken |= other->number == 1;
			last = max(last, other->number);
		}
	}
	pool->number = taken ? last + 1 : 1;
	snprintf(text, sizeof(text), "%s@%u", pool->name, pool->number);
	pool->dir = kobject_create_and_add(taken ? text : pool->name, fjq_kobj);
	if (!pool->dir)
		return -ENOMEM;
	return xa_insert(&fjq_dirs, (unsigned long)pool->dir / sizeof(*pool->dir), pool,
			 GFP_KERNEL) ?: sysfs_create_groups(pool->dir, fjq_groups);
}

/* A pool that is made before fjq_sysfs_init() gets its folder then. */
int fjq_sysfs_add(struct fjq_pool *pool)
{
	int err = fjq_kobj && !pool->lent ? fjq_dir_create(pool) : 0;
	struct fjq_queue *queue;

	lockdep_assert_held(&fjq_pools_mutex);
	list_for_each_entry(queue, &pool->queues, node)
		err = err ?: fjq_sysfs_add_queue(queue);
	if (err)
		fjq_sysfs_remove(pool);
	return err;
}

/* Even after a failure, fjq_sysfs_exit() may follow. */
int fjq_sysfs_init(void)
{
	struct fjq_pool *pool;
	int err;

	for (int stat = 0; stat < FJQ_NR_STATS; stat++)
		fjq_stats[stat] = &fjq_stat_attrs[stat].attr;
	mutex_lock(&fjq_pools_mutex);
	fjq_kobj = kobject_create_and_add("fjq", kernel_kobj);
	err = fjq_kobj ? 0 : -ENOMEM;
	list_for_each_entry(pool, &fjq_pools, node)
		err = err ?: fjq_sysfs_add(pool);
	mutex_unlock(&fjq_pools_mutex);
	return err;
}

/* No pool is left. */
void fjq_sysfs_exit(void)
{
	kobject_del(fjq_kobj);
	kobject_put(fjq_kobj);
}
