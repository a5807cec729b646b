// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/fjq/POOL: settings and counters. */

#include <linux/sysfs.h>

#include "affinity.h"
#include "spare.h"
#include "sysfs.h"

static struct kobject *fjq_kobj;

static struct fjq_pool *fjq_pool_from(struct kobject *kobj)
{
	return container_of(kobj, struct fjq_pool, kobj);
}

static ssize_t cpus_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	struct fjq_pool *pool = fjq_pool_from(kobj);
	ssize_t len;

	mutex_lock(&pool->mutex);
	len = sysfs_emit(buf, "%*pbl\n", cpumask_pr_args(pool->cpus));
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
	return sysfs_emit(buf, "%d\n", READ_ONCE(fjq_pool_from(kobj)->attrs.nice));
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

	return sysfs_emit(buf, "%s\n", names[fjq_pool_from(kobj)->attrs.when_full]);
}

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
FJQ_NUMBER_ATTR(keep_alive_ms, attrs.keep_alive_ms);
FJQ_NUMBER_ATTR(queued, jobs.nr_queued);
FJQ_NUMBER_ATTR(max_queued, attrs.max_queued);
FJQ_NUMBER_ATTR(oldest_first, attrs.oldest_first);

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
};

static ssize_t fjq_stat_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%lu\n", fjq_pool_stat(fjq_pool_from(kobj), attr - fjq_stat_attrs));
}

static struct attribute *fjq_stats[FJQ_NR_STATS + 1];

static const struct attribute_group fjq_settings_group = { .attrs = fjq_settings };
static const struct attribute_group fjq_stats_group = { .name = "stats", .attrs = fjq_stats };
static const struct attribute_group *fjq_groups[] = { &fjq_settings_group, &fjq_stats_group, NULL };

static void fjq_pool_release(struct kobject *kobj)
{
	fjq_pool_free(fjq_pool_from(kobj));
}

static const struct kobj_type fjq_pool_ktype = {
	.release = fjq_pool_release,
	.sysfs_ops = &kobj_sysfs_ops,
	.default_groups = fjq_groups,
};

/* From here on, kobject_put() is how the pool is freed. */
void fjq_sysfs_prepare(struct fjq_pool *pool)
{
	kobject_init(&pool->kobj, &fjq_pool_ktype);
}

static bool fjq_dir_taken(const char *dir)
{
	struct fjq_pool *pool;

	list_for_each_entry(pool, &fjq_pools, node) {
		if (!strcmp(kobject_name(&pool->kobj), dir))
			return true;
	}
	return false;
}

/* Pools may share a name.  The second is NAME@2, and so on. */
int fjq_sysfs_add(struct fjq_pool *pool)
{
	char dir[FJQ_POOL_NAME_LEN + sizeof("@4294967295")];
	int err;

	mutex_lock(&fjq_pools_mutex);
	strscpy(dir, pool->name, sizeof(dir));
	for (unsigned int n = 2; fjq_dir_taken(dir); n++)
		snprintf(dir, sizeof(dir), "%s@%u", pool->name, n);
	err = kobject_add(&pool->kobj, fjq_kobj, "%s", dir);
	if (!err)
		list_add_tail(&pool->node, &fjq_pools);
	mutex_unlock(&fjq_pools_mutex);
	return err;
}

void fjq_sysfs_remove(struct fjq_pool *pool)
{
	mutex_lock(&fjq_pools_mutex);
	list_del(&pool->node);
	kobject_del(&pool->kobj);
	mutex_unlock(&fjq_pools_mutex);
}

int fjq_sysfs_init(void)
{
	for (int stat = 0; stat < FJQ_NR_STATS; stat++)
		fjq_stats[stat] = &fjq_stat_attrs[stat].attr;
	fjq_kobj = kobject_create_and_add("fjq", kernel_kobj);
	return fjq_kobj ? 0 : -ENOMEM;
}

void fjq_sysfs_exit(void)
{
	kobject_put(fjq_kobj);
}
