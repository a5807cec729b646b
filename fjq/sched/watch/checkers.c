// SPDX-License-Identifier: GPL-2.0
/* What fjq tells the kernel's own checkers, lockdep and debugobjects, of its items. */

#include <linux/debugobjects.h>
#include <linux/hash.h>
#include <linux/sched/task_stack.h>

#include "watch.h"

#ifdef CONFIG_LOCKDEP
#define FJQ_FUNCTION_BITS	10

/* To lockdep, all the items of one function are one lock, which they hold while they run. */
static struct fjq_function {
	const void *fn;			/* claimed by cmpxchg(), for good */
	struct lockdep_map map;		/* it is static, so its address is its key */
} fjq_functions[] = {
	[0 ... BIT(FJQ_FUNCTION_BITS) - 1].map.name = "(fjq_work)",
};

/* Returns NULL, and so checks nothing, if the table is full. */
struct lockdep_map *fjq_function_map(const void *fn)
{
	for (unsigned int n = 0; n < ARRAY_SIZE(fjq_functions); n++) {
		unsigned int at = (hash_ptr(fn, FJQ_FUNCTION_BITS) + n) % ARRAY_SIZE(fjq_functions);
		struct fjq_function *entry = &fjq_functions[at];
		const void *found = READ_ONCE(entry->fn) ?: cmpxchg(&entry->fn, NULL, fn);

		if (!found || found == fn)
			return &entry->map;
	}
	return NULL;
}

/* The caller will wait for an item of @fn.  One such item may well wait for another. */
void fjq_lockdep_wait(const void *fn)
{
	struct lockdep_map *map = fjq_function_map(fn);

	if (map && lock_is_held(map) == LOCK_STATE_NOT_HELD) {
		lock_map_acquire(map);
		lock_map_release(map);
	}
}
#endif

#ifdef CONFIG_DEBUG_OBJECTS_WORK
static bool (*fjq_cancel_hook)(struct fjq_work *work);	/* always set to the same */

static void *fjq_work_hint(void *work)
{
	return ((struct fjq_work *)work)->fn;
}

/* It is being freed or initialised while queued.  A job has no function, and cannot be saved. */
static bool fjq_work_fixup(void *work, enum debug_obj_state state)
{
	return state == ODEBUG_STATE_ACTIVE && fjq_work_hint(work) && READ_ONCE(fjq_cancel_hook)(work);
}

/* An item is tracked only while it is queued, so that one on the stack needs no destructor. */
static const struct debug_obj_descr fjq_work_descr = {
	.name = "fjq_work",
	.debug_hint = fjq_work_hint,
	.fixup_init = fjq_work_fixup,
	.fixup_free = fjq_work_fixup,
};

static void fjq_debug_work_track(struct fjq_work *work)
{
	if (object_is_on_stack(work))
		debug_object_init_on_stack(work, &fjq_work_descr);
	else
		debug_object_init(work, &fjq_work_descr);
}

void fjq_debug_work_init(struct fjq_work *work, bool (*cancel)(struct fjq_work *work))
{
	WRITE_ONCE(fjq_cancel_hook, cancel);
	fjq_debug_work_track(work);
	debug_object_free(work, &fjq_work_descr);
}

void fjq_debug_work_queued(struct fjq_work *work)
{
	fjq_debug_work_track(work);
	debug_object_activate(work, &fjq_work_descr);
}

void fjq_debug_work_dequeued(struct fjq_work *work)
{
	debug_object_deactivate(work, &fjq_work_descr);
	debug_object_free(work, &fjq_work_descr);
}
#endif
