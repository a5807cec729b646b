/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FJQCTL_BPF_H
#define FJQCTL_BPF_H

#include <linux/fjq_bpf.h>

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

/* One integer of a result.  A pinned program keeps these, so they must stay as they are. */
struct field {
	uint16_t offset;
	uint8_t size;
	uint8_t is_signed;
};

struct layout {
	struct field fields[FJQ_BPF_MAX_RESULT];
	size_t count;
};

/* Any function below ends fjqctl if it fails. */

/* bpf_load.c */

void program_open(struct program *program, const char *path);
void program_load(struct program *program);
void program_close(struct program *program);
void program_pin(const struct program *program, const char *path);

/* bpf_check.c */

bool program_has_state(const struct program *program);
void program_refuse_state(const struct program *program, const char *why);
void program_check_loops(const struct program *program);

/* bpf_globals.c */

bool program_has_global(const struct program *program, const char *name);
void program_set(const struct program *program, const char *name, const char *value);

/* bpf_layout.c */

void layout_find(struct layout *layout, const struct program *program);
void layout_bind(const struct layout *layout, const struct program *program);
void layout_print(const struct layout *layout, const void *result, size_t size);

#endif /* FJQCTL_BPF_H */
