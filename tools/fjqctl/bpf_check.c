// SPDX-License-Identifier: GPL-2.0
/* Finding what the verifier accepts in a BPF object, but would give a wrong result. */

#include "bpf.h"

#ifdef FJQ_HAVE_LIBBPF

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <stdlib.h>
#include <string.h>

#define SHARED_SECTION	".data.shared"		/* of FJQ_SHARED */
#define SHARED_PREFIX	"shared_"

/* BPF_JMP | BPF_JCOND, which the headers of kernels before 6.9 lack. */
#define MAY_GOTO	0xe5

/*
 * Could the program write something there that a later call reads, without having said that
 * this is safe?  libbpf makes a map of each section of globals, and calls those internal.
 */
static bool is_state(const struct bpf_map *map)
{
	const char *name = bpf_map__name(map);

	if (bpf_map__map_flags(map) & BPF_F_RDONLY_PROG)
		return false;
	if (bpf_map__is_internal(map))
		return strcmp(name, SHARED_SECTION) && strcmp(name, FJQ_BPF_OVERRUNS_NAME);
	return strcmp(name, FJQ_BPF_SLOTS_NAME) &&
	       strncmp(name, SHARED_PREFIX, strlen(SHARED_PREFIX));
}

static _Noreturn void refuse_map(const struct program *program, const struct bpf_map *map,
				 const char *why)
{
	if (bpf_map__is_internal(map))
		die(EXIT_FAILURE, "%s: has a writable global, %s; %s", program->path, why,
		    "make it const volatile, keep it in the result's type, or mark it FJQ_SHARED");
	die(EXIT_FAILURE, "%s: has the writable map '%s', %s; %s", program->path, bpf_map__name(map),
	    why, "if that is meant, begin its name with " SHARED_PREFIX);
}

static const struct bpf_map *find_state(const struct program *program)
{
	const struct bpf_map *found = NULL;
	struct bpf_map *map;

	if (!program->object)
		return NULL;
	bpf_object__for_each_map(map, program->object) {
		if (!is_state(map))
			continue;
		/* libbpf would reuse such a map, so loading the object again would not empty it. */
		if (bpf_map__pin_path(map))
			refuse_map(program, map, "which is pinned and outlasts a job");
		found = map;
	}
	return found;
}

/* Never true of a pinned program, since bpf-pin refuses one that has any. */
bool program_has_state(const struct program *program)
{
	return find_state(program);
}

void program_refuse_state(const struct program *program, const char *why)
{
	const struct bpf_map *map = find_state(program);

	if (map)
		refuse_map(program, map, why);
}

/*
 * Refuse the loops that the kernel cuts short without a word.  Call this after an attempt to
 * load, which is when libbpf appends to a program the functions that it calls.
 */
void program_check_loops(const struct program *program)
{
	const struct bpf_insn *insns = bpf_program__insns(program->entry);
	const struct btf *btf = bpf_object__btf(program->object);

	for (size_t i = 0; i < bpf_program__insn_cnt(program->entry); i++) {
		if (insns[i].code == MAY_GOTO)
			die(EXIT_FAILURE, "%s: %s; use bpf_loop()", program->path,
			    "may_goto, cond_break and can_loop end a long loop early");
	}
	if (btf__find_by_name_kind(btf, "bpf_iter_num_new", BTF_KIND_FUNC) > 0)
		die(EXIT_FAILURE, "%s: %s; use bpf_loop()", program->path,
		    "bpf_for() and bpf_repeat() skip a long loop");
}

#endif /* FJQ_HAVE_LIBBPF */
