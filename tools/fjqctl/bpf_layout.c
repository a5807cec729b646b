// SPDX-License-Identifier: GPL-2.0
/*
 * Printing a BPF program's result by its type.
 *
 * Only an administrator may read a loaded program's BTF.  So the loader turns the type into a
 * list of integers, and binds that to the program in a map.  The device returns it with each job.
 */

#include "bpf.h"

#ifdef FJQ_HAVE_LIBBPF

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct walk {
	const struct program *program;
	const struct btf *btf;
	struct layout *layout;
};

static _Noreturn void refuse_type(const struct walk *walk)
{
	die(EXIT_FAILURE, "%s: cannot print its result; %s", walk->program->path,
	    "use integers of 8 to 64 bits, arrays and structs, and mark the rest FJQ_HIDDEN");
}

static void add_field(const struct walk *walk, size_t offset, size_t size, bool is_signed)
{
	struct layout *layout = walk->layout;

	if (size > sizeof(uint64_t) || offset + size > FJQ_BPF_MAX_RESULT ||
	    layout->count == ARRAY_SIZE(layout->fields))
		refuse_type(walk);
	layout->fields[layout->count++] = (struct field) { offset, size, is_signed };
}

static bool is_hidden(const struct btf *btf, __u32 struct_id, int member)
{
	for (__u32 id = 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *tag = btf__type_by_id(btf, id);

		if (btf_is_decl_tag(tag) && tag->type == struct_id &&
		    btf_decl_tag(tag)->component_idx == member &&
		    !strcmp(btf__name_by_offset(btf, tag->name_off) ?: "", "fjq_hidden"))
			return true;
	}
	return false;
}

static void add_type(const struct walk *walk, __u32 qualified_id, size_t offset)
{
	int id = btf__resolve_type(walk->btf, qualified_id);
	const struct btf_type *type = id < 0 ? NULL : btf__type_by_id(walk->btf, id);

	if (!type)
		refuse_type(walk);
	if (btf_is_int(type)) {
		add_field(walk, offset, type->size, btf_int_encoding(type) & BTF_INT_SIGNED);
	} else if (btf_is_array(type)) {
		const struct btf_array *array = btf_array(type);
		size_t size = btf__resolve_size(walk->btf, array->type);

		for (__u32 i = 0; i < array->nelems; i++)
			add_type(walk, array->type, offset + i * size);
	} else if (btf_is_struct(type)) {
		for (int i = 0; i < btf_vlen(type); i++) {
			if (is_hidden(walk->btf, id, i))
				continue;
			if (btf_member_bitfield_size(type, i))
				refuse_type(walk);
			add_type(walk, btf_members(type)[i].type,
				 offset + btf_member_bit_offset(type, i) / 8);
		}
	} else {
		refuse_type(walk);
	}
}

/* What the parameter of fjq_result_type(), the function of that @id, points to. */
static __u32 result_type(const struct walk *walk, __u32 id)
{
	const struct btf *btf = walk->btf;
	const struct btf_type *type = btf__type_by_id(btf, btf__type_by_id(btf, id)->type);

	if (!type || !btf_is_func_proto(type) || btf_vlen(type) != 1)
		refuse_type(walk);
	type = btf__type_by_id(btf, btf_params(type)->type);
	if (!type || !btf_is_ptr(type))
		refuse_type(walk);
	return type->type;
}

void layout_find(struct layout *layout, const struct program *program)
{
	struct walk walk = { program, bpf_object__btf(program->object), layout };
	int id = btf__find_by_name_kind(walk.btf, "fjq_result_type", BTF_KIND_FUNC);

	layout->count = 0;
	if (id > 0) {
		add_type(&walk, result_type(&walk, id), 0);
	} else {
		/* It does without fjq.bpf.h.  Words beyond its result's end will not be printed. */
		for (size_t offset = 0; offset < FJQ_BPF_MAX_RESULT; offset += sizeof(int64_t))
			add_field(&walk, offset, sizeof(int64_t), true);
	}
	if (!layout->count)
		die(EXIT_FAILURE, "%s: all of its result is FJQ_HIDDEN", program->path);
}

void layout_bind(const struct layout *layout, const struct program *program)
{
	__u32 key = 0;
	int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, FJQ_BPF_LAYOUT_NAME, sizeof(key),
				 layout->count * sizeof(struct field), 1, NULL);

	if (map < 0 || bpf_map_update_elem(map, &key, layout->fields, BPF_ANY) ||
	    bpf_prog_bind_map(program->fd, map, NULL))
		die(EXIT_FAILURE, "%s: cannot record its result's type: %m", program->path);
	close(map);
}

/* Whoever pinned a program chose its layout, so a field may be anything. */
static bool field_fits(const struct field *field, size_t size)
{
	return field->size && field->size <= sizeof(uint64_t) &&
	       (size_t)field->offset + field->size <= size;
}

static void print_field(const struct field *field, const char *result)
{
	unsigned int spare = 64 - 8 * field->size;
	uint64_t value = 0;

	/* Put it in the top bits, so that a signed shift down extends its sign. */
	memcpy(&value, result + field->offset, field->size);
	if (htole16(1) == 1)
		value <<= spare;
	if (field->is_signed)
		printf("%" PRId64, (int64_t)value >> spare);
	else
		printf("%" PRIu64, value >> spare);
}

/* Numbers with blanks between them; or for JSON, one number or an array. */
void layout_print(const struct layout *layout, const void *result, size_t size)
{
	size_t count = 0;
	bool array;

	while (count < layout->count && field_fits(&layout->fields[count], size))
		count++;
	array = options.json && count != 1;
	fputs(array ? "[" : "", stdout);
	for (size_t i = 0; i < count; i++) {
		fputs(!i ? "" : array ? ", " : " ", stdout);
		print_field(&layout->fields[i], result);
	}
	fputs(array ? "]" : "", stdout);
}

#endif /* FJQ_HAVE_LIBBPF */
