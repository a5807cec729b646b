/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FJQCTL_BPF_H
#define FJQCTL_BPF_H

#include "fjqctl.h"

/* Which of the macros in fjq.bpf.h defined a program. */
enum program_kind {
	PROGRAM_INDICES,
	PROGRAM_BYTES,
	PROGRAM_TREE,
	NR_PROGRAM_KINDS
};

struct program {
	const char *path;
	enum program_kind kind;
	struct bpf_object *object;	/* NULL if it is pinned */
	struct bpf_program *entry;	/* likewise */
	int fd;				/* once it is loaded */
};

/* bpf_load.c: each ends fjqctl if it fails. */

void program_open(struct program *program, const char *path);
void program_load(struct program *program);
void program_pin(const struct program *program, const char *path);

/* bpf_globals.c: likewise. */

void program_set(const struct program *program, const char *name, const char *value);

#endif /* FJQCTL_BPF_H */
