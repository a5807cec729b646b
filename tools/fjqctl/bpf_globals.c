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
	__u32 qualified_type;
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
		global->qualified_type = var->type;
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

/* Is the type const and not volatile?  An array's qualifiers may be on its elements. */
static bool is_plain_const(const struct btf *btf, __u32 id)
{
	bool is_const = false;

	for (;;) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (!type || btf_is_volatile(type))
			return false;
		is_const |= btf_is_const(type);
		if (btf_is_array(type))
			id = btf_array(type)->type;
		else if (btf_is_mod(type) || btf_is_typedef(type))
			id = type->type;
		else
			return is_const;
	}
}

static bool find_global(const struct program *program, struct global *global)
{
	const struct btf *btf = bpf_object__btf(program->object);

	for (__u32 id = 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_is_datasec(type) && find_in_section(program, btf, type, global))
			return global->size;
	}
	return false;
}

bool program_has_global(const struct program *program, const char *name)
{
	return program->object && find_global(program, &(struct global) { .name = name });
}

void program_set(const struct program *program, const char *name, const char *value)
{
	struct global global = { .name = name };
	const struct btf *btf;

	if (!program->object)
		die(EXIT_USAGE, "%s: cannot set '%s': a pinned program's globals are set as it is pinned",
		    program->path, name);
	btf = bpf_object__btf(program->object);
	if (!find_global(program, &global))
		die(EXIT_USAGE, "%s: has no global variable '%s'; %s", program->path, name,
		    "a setting is declared const volatile, and a file of such a name goes after --");
	if (is_plain_const(btf, global.qualified_type))
		die(EXIT_USAGE, "%s: the compiler has built in the value of '%s'; %s", program->path,
		    name, "declare it const volatile");
	if (btf_is_int(global.type) && global.size <= sizeof(uint64_t))
		set_integer(&global, value);
	else if (is_string(btf, global.type))
		set_string(&global, value);
	else
		die(EXIT_USAGE, "%s: '%s' is neither an integer nor an array of char", program->path,
		    name);
}

#endif /* FJQ_HAVE_LIBBPF */
