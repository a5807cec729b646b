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

/* For an operation's check.  If this sets *@prog, the caller must put it, even after an error. */
int fjq_bpf_get(struct fjq_req *req, size_t ctx_size, struct bpf_prog **prog)
{
	int fd = fjq_req_arg(req, FJQ_BPF_PROGRAM);
	struct bpf_prog *found;

	/* Helpers act for the current thread, and a kernel thread has every privilege. */
	if (!fjq_req_lent(req) && !capable(CAP_SYS_ADMIN))
		return fjq_req_fail(req, -EPERM,
				    "without CAP_SYS_ADMIN, BPF runs only on lent threads; use --own-threads or fjq_lend()");

	found = bpf_prog_get_type_dev(fd, BPF_PROG_TYPE_SYSCALL, false);
	if (found == ERR_PTR(-EBADF))
		return fjq_req_fail(req, -EBADF, "program: not an open descriptor");
	if (IS_ERR(found))
		return fjq_req_fail(req, PTR_ERR(found),
				    "program: not a BPF program of the type \"syscall\"");
	*prog = found;

	/* For this type the verifier only notes how far a program reaches; its caller checks. */
	if (found->aux->max_ctx_offset > ctx_size)
		return fjq_req_fail(req, -EACCES,
				    "the program uses %u bytes of its context, which has only %zu",
				    found->aux->max_ctx_offset, ctx_size);
	/* The target of a tail call gets the same context, and would escape that check. */
	if (fjq_bpf_find_map(found, fjq_bpf_holds_programs))
		return fjq_req_fail(req, -EACCES, "the program has a map for tail calls");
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
