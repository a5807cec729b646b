// SPDX-License-Identifier: GPL-2.0
/* Which BPF programs a job may run, and for whom.  Documentation/bpf.rst has the threat model. */

#include <linux/capability.h>

#include "bpf.h"
#include "bpf_prog.h"

/* The first of @prog's maps that @match accepts, or NULL.  It lasts as long as @prog. */
struct bpf_map *fjq_bpf_find_map(struct bpf_prog *prog, bool (*match)(const struct bpf_map *map))
{
	struct bpf_prog_aux *aux = prog->aux;
	struct bpf_map *map = NULL;

	/* BPF_PROG_BIND_MAP replaces the array with a longer one. */
	mutex_lock(&aux->used_maps_mutex);
	for (u32 i = 0; i < aux->used_map_cnt && !map; i++) {
		if (match(aux->used_maps[i]))
			map = aux->used_maps[i];
	}
	mutex_unlock(&aux->used_maps_mutex);
	return map;
}

static bool fjq_bpf_holds_programs(const struct bpf_map *map)
{
	return map->map_type == BPF_MAP_TYPE_PROG_ARRAY;
}

/*
 * Can fjq read @map's first value as plain bytes?  A BTF type could put kernel pointers there,
 * and an array that is offloaded to a device has no values in memory.
 */
static bool fjq_bpf_is_layout(const struct bpf_map *map)
{
	return !strcmp(map->name, FJQ_BPF_LAYOUT_NAME) && map->map_type == BPF_MAP_TYPE_ARRAY &&
	       !map->btf_value_type_id && map->ops->map_lookup_elem;
}

/* A global variable has a BTF type, but four bytes hold no pointer, and are only compared. */
static bool fjq_bpf_is_overruns(const struct bpf_map *map)
{
	return !strcmp(map->name, FJQ_BPF_OVERRUNS_NAME) && map->map_type == BPF_MAP_TYPE_ARRAY &&
	       map->value_size == sizeof(u32) && map->ops->map_lookup_elem;
}

/* An array has at least one value, which stays where it is. */
static const void *fjq_bpf_first_value(struct bpf_map *array)
{
	u32 key = 0;

	return array->ops->map_lookup_elem(array, &key);
}

static int fjq_bpf_give_layout(struct fjq_req *req, struct bpf_prog *prog)
{
	struct bpf_map *map = fjq_bpf_find_map(prog, fjq_bpf_is_layout);
	void *output = map ? fjq_req_output(req, FJQ_BPF_LAYOUT, map->value_size) : NULL;

	if (!IS_ERR_OR_NULL(output))
		memcpy(output, fjq_bpf_first_value(map), map->value_size);
	return PTR_ERR_OR_ZERO(output);
}

/* For an operation's check.  @bpf starts as zeros, and needs fjq_bpf_put() even after an error. */
int fjq_bpf_get(struct fjq_req *req, size_t ctx_size, struct fjq_bpf *bpf)
{
	int fd = fjq_req_arg(req, FJQ_BPF_PROGRAM);
	struct bpf_map *overruns;
	struct bpf_prog *found;

	/* Helpers act for the current thread, and a kernel thread has every privilege. */
	if (!fjq_req_lent(req) && !capable(CAP_SYS_ADMIN))
		return fjq_req_fail(req, -EPERM,
				    "without CAP_SYS_ADMIN, BPF runs only on lent threads; call fjq_lend()");

	found = bpf_prog_get_type_dev(fd, BPF_PROG_TYPE_SYSCALL, false);
	if (found == ERR_PTR(-EBADF))
		return fjq_req_fail(req, -EBADF, "program: not an open descriptor");
	if (IS_ERR(found))
		return fjq_req_fail(req, PTR_ERR(found),
				    "program: not a BPF program of the type \"syscall\"");
	bpf->prog = found;

	/* For this type the verifier only notes how far a program reaches; its caller checks. */
	if (found->aux->max_ctx_offset > ctx_size)
		return fjq_req_fail(req, -EACCES,
				    "the program uses %u bytes of its context, which has only %zu",
				    found->aux->max_ctx_offset, ctx_size);
	/* The target of a tail call gets the same context, and would escape that check. */
	if (fjq_bpf_find_map(found, fjq_bpf_holds_programs))
		return fjq_req_fail(req, -EACCES, "the program has a map for tail calls");

	overruns = fjq_bpf_find_map(found, fjq_bpf_is_overruns);
	if (overruns) {
		bpf->overruns = fjq_bpf_first_value(overruns);
		bpf->overruns_before = READ_ONCE(*bpf->overruns);
	}
	return fjq_bpf_give_layout(req, found);
}

void fjq_bpf_put(struct fjq_bpf *bpf)
{
	if (bpf->prog)
		bpf_prog_put(bpf->prog);
}

/* For a job's last step, after all its calls.  Give its result, unless a loop was skipped. */
int fjq_bpf_finish(struct fjq_req *req, const struct fjq_bpf *bpf, const void *result, size_t size)
{
	void *output;

	if (bpf->overruns && READ_ONCE(*bpf->overruns) != bpf->overruns_before)
		return fjq_req_fail(req, -E2BIG,
				    "bpf_loop() takes at most 8388608 turns, and no flags; split the loop, or nest two");
	output = fjq_req_output(req, FJQ_BPF_RESULT, size);
	if (IS_ERR(output))
		return PTR_ERR(output);
	if (output)
		memcpy(output, result, size);
	fjq_req_result(req, result, min_t(size_t, size, FJQ_DATA_LEN));
	return 0;
}

/* The errno is not the program's to choose: some, such as ERESTARTSYS, steer the kernel. */
int fjq_bpf_bad_return(struct fjq_req *req, unsigned int call, u32 value)
{
	static const char * const names[] = {
		[FJQ_BPF_IDENTITY] = "the identity",
		[FJQ_BPF_INDICES] = "a range of indices",
		[FJQ_BPF_BYTES] = "a range of bytes",
		[FJQ_BPF_COMBINE] = "a combination",
		[FJQ_BPF_ROOT] = "a tree's root",
		[FJQ_BPF_STEP] = "a step",
		[FJQ_BPF_GATHER] = "a child's result",
	};

	return fjq_req_fail(req, -EPROTO, "the program returned %d for %s", (int)value, names[call]);
}

int fjq_bpf_init(void)
{
	int err = fjq_op_register(&fjq_bpf_range_op);

	if (err)
		return err;
	err = fjq_op_register(&fjq_bpf_tree_op);
	if (err)
		fjq_op_unregister(&fjq_bpf_range_op);
	return err;
}

void fjq_bpf_exit(void)
{
	fjq_op_unregister(&fjq_bpf_tree_op);
	fjq_op_unregister(&fjq_bpf_range_op);
}
