// SPDX-License-Identifier: GPL-2.0
/* Setting a BPF program's global variables by name, before it is loaded. */

#include "bpf.h"

#ifdef FJQ_HAVE_LIBBPF

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <endian.h>
#include <stdlib.h>
#include <string.h>

struct global {
	const char *name;
	const struct btf_type *type;
	char *memory;			/* its initial value */
	size_t size;
};

/* Without typedefs and qualifiers.  NULL for void or a wrong id. */
static const struct btf_type *bare_type(const struct btf *btf, __u32 id)
{
	int bare = btf__resolve_type(btf, id);

	return bare < 0 ? NULL : btf__type_by_id(btf, bare);
}

/* libbpf makes a map of each section of variables, and names it after that. */
static bool find_in_section(const struct program *program, const struct btf *btf,
			    const struct btf_type *section, struct global *global)
{
	const char *section_name = btf__name_by_offset(btf, section->name_off) ?: "";
	struct bpf_map *map = bpf_object__find_map_by_name(program->object, section_name);
	size_t size = 0;
	char *memory = map ? (char *)bpf_map__initial_value(map, &size) : NULL;

	for (unsigned int i = 0; memory && i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *place = &btf_var_secinfos(section)[i];
		const struct btf_type *var = btf__type_by_id(btf, place->type);

		if (!var || strcmp(btf__name_by_offset(btf, var->name_off) ?: "", global->name) ||
		    place->offset > size || place->size > size - place->offset)
			continue;
		global->type = bare_type(btf, var->type);
		global->memory = memory + place->offset;
		global->size = place->size;
		return global->type;
	}
	return false;
}

static void set_integer(const struct global *global, const char *text)
{
	unsigned int encoding = btf_int_encoding(global->type);
	bool is_signed = encoding & BTF_INT_SIGNED, negative = is_signed && *text == '-';
	uint64_t max = UINT64_MAX >> (64 - 8 * global->size + is_signed), value;

	if (encoding & BTF_INT_BOOL)
		max = 1;
	if (!parse_number(text + negative, &value) || value > max + negative)
		die(EXIT_USAGE, "%s must be a number from %lld to %llu, not '%s'", global->name,
		    is_signed ? -(long long)max - 1 : 0, (unsigned long long)max, text);
	if (negative)
		value = -value;
	/* A big-endian machine keeps the low bytes last. */
	if (htobe16(1) == 1)
		value <<= 64 - 8 * global->size;
	memcpy(global->memory, &value, global->size);
}

static void set_string(const struct global *global, const char *text)
{
	if (strlen(text) >= global->size)
		die(EXIT_USAGE, "%s takes at most %zu bytes", global->name, global->size - 1);
	memset(global->memory, 0, global->size);
	memcpy(global->memory, text, strlen(text));
}

static bool is_string(const struct btf *btf, const struct btf_type *type)
{
	const struct btf_type *element;

	element = btf_is_array(type) ? bare_type(btf, btf_array(type)->type) : NULL;
	return element && btf_is_int(element) && element->size == 1;
}

void program_set(const struct program *program, const char *name, const char *value)
{
	struct global global = { .name = name };
	const struct btf *btf;
	bool found = false;

	if (!program->object)
		die(EXIT_USAGE, "%s: cannot set '%s': a pinned program's globals are set as it is pinned",
		    program->path, name);
	btf = bpf_object__btf(program->object);
	if (!btf)
		die(EXIT_FAILURE, "%s: has no names for its globals; compile it with -g",
		    program->path);
	for (__u32 id = 1; id < btf__type_cnt(btf) && !found; id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		found = btf_is_datasec(type) && find_in_section(program, btf, type, &global);
	}

	if (!found || !global.size)
		die(EXIT_USAGE, "%s: has no global variable '%s'", program->path, name);
	if (btf_is_int(global.type) && global.size <= sizeof(uint64_t))
		set_integer(&global, value);
	else if (is_string(btf, global.type))
		set_string(&global, value);
	else
		die(EXIT_USAGE, "%s: '%s' is neither an integer nor an array of char", program->path,
		    name);
}

#endif /* FJQ_HAVE_LIBBPF */
