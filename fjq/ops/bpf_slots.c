// SPDX-License-Identifier: GPL-2.0
/*
 * The map through which a range's program gets its bytes and accumulators.
 *
 * Any number of jobs may run one program, and programs may share a map.  So each map that is
 * in use has one set of locks, with one for each value, and a thread holds a value for one call.
 * User space can write the map regardless, so nothing that is read from it is more than data.
 */

#include <linux/mutex.h>
#include <linux/slab.h>

#include "bpf_slots.h"

/* Of a larger map, only this many values are used. */
#define FJQ_BPF_MAX_SLOTS	4096U

struct fjq_bpf_slot_lock {
	struct mutex mutex;		/* the map's value of the same index */
} ____cacheline_aligned_in_smp;

struct fjq_bpf_slots {
	struct list_head node;		/* fjq_bpf_slots_mutex */
	unsigned int users;		/* likewise: jobs, whose programs keep @map */
	struct bpf_map *map;		/* constant */
	u32 count;			/* constant */
	struct fjq_bpf_slot_lock locks[];
};

static LIST_HEAD(fjq_bpf_slots_list);
static DEFINE_MUTEX(fjq_bpf_slots_mutex);

static bool fjq_bpf_is_slots(const struct bpf_map *map)
{
	return !strcmp(map->name, FJQ_BPF_SLOTS_NAME);
}

/*
 * fjq writes whole values, past the checks that bpf(2) makes.  That is safe only if a value is
 * plain bytes.  Locks, timers and kernel pointers in one are declared by its BTF type, and
 * the verifier takes values for constant only if the map is flagged read-only.  An array that is
 * offloaded to a device has no values in memory at all.
 */
static bool fjq_bpf_map_is_plain(const struct bpf_map *map)
{
	return map->map_type == BPF_MAP_TYPE_ARRAY && !map->map_flags && !map->btf_value_type_id &&
	       !READ_ONCE(map->frozen) && map->ops->map_lookup_elem;
}

static struct fjq_bpf_slots *fjq_bpf_slots_of(struct bpf_map *map)
{
	u32 count = min(map->max_entries, FJQ_BPF_MAX_SLOTS);
	struct fjq_bpf_slots *slots;

	lockdep_assert_held(&fjq_bpf_slots_mutex);
	list_for_each_entry(slots, &fjq_bpf_slots_list, node) {
		if (slots->map == map)
			return slots;
	}

	slots = kvzalloc(struct_size(slots, locks, count), GFP_KERNEL_ACCOUNT);
	if (!slots)
		return NULL;
	slots->map = map;
	slots->count = count;
	for (u32 key = 0; key < count; key++)
		mutex_init(&slots->locks[key].mutex);
	list_add(&slots->node, &fjq_bpf_slots_list);
	return slots;
}

/* Returns the slots, which must be put before @prog is, or an ERR_PTR(). */
struct fjq_bpf_slots *fjq_bpf_slots_get(struct fjq_req *req, struct bpf_prog *prog, size_t *acc_size)
{
	struct bpf_map *map = fjq_bpf_find_map(prog, fjq_bpf_is_slots);
	size_t head = sizeof(struct fjq_bpf_slot);
	struct fjq_bpf_slots *slots;

	if (!map)
		return ERR_PTR(fjq_req_fail(req, -EINVAL, "the program uses no map called %s",
					    FJQ_BPF_SLOTS_NAME));
	if (!fjq_bpf_map_is_plain(map))
		return ERR_PTR(fjq_req_fail(req, -EINVAL,
					    "%s must be an array with no flags or BTF type, and not frozen",
					    FJQ_BPF_SLOTS_NAME));
	if (map->value_size <= head || map->value_size > head + FJQ_BPF_MAX_RESULT ||
	    map->value_size % sizeof(u64))
		return ERR_PTR(fjq_req_fail(req, -EINVAL,
					    "a value of %s must have %zu bytes, and then 1 to %zu 64-bit words",
					    FJQ_BPF_SLOTS_NAME, head,
					    FJQ_BPF_MAX_RESULT / sizeof(u64)));
	*acc_size = map->value_size - head;

	mutex_lock(&fjq_bpf_slots_mutex);
	slots = fjq_bpf_slots_of(map);
	if (slots)
		slots->users++;
	mutex_unlock(&fjq_bpf_slots_mutex);
	return slots ?: ERR_PTR(-ENOMEM);
}

void fjq_bpf_slots_put(struct fjq_bpf_slots *slots)
{
	mutex_lock(&fjq_bpf_slots_mutex);
	if (!--slots->users) {
		list_del(&slots->node);
		kvfree(slots);
	}
	mutex_unlock(&fjq_bpf_slots_mutex);
}

/*
 * Take a value, and set *@key.  Each CPU tries its own first, which is likely to be free and
 * in its cache.  If all are taken this waits, and returns NULL at a fatal signal.
 */
struct fjq_bpf_slot *fjq_bpf_slot_lock(struct fjq_bpf_slots *slots, u32 *key)
{
	u32 own = raw_smp_processor_id() % slots->count;

	*key = own;
	while (!mutex_trylock(&slots->locks[*key].mutex)) {
		*key = (*key + 1) % slots->count;
		if (*key != own)
			continue;
		if (mutex_lock_killable(&slots->locks[own].mutex))
			return NULL;
		break;
	}
	return slots->map->ops->map_lookup_elem(slots->map, key);
}

void fjq_bpf_slot_unlock(struct fjq_bpf_slots *slots, u32 key)
{
	mutex_unlock(&slots->locks[key].mutex);
}
