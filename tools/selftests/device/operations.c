// SPDX-License-Identifier: GPL-2.0
/* The operations' results.  guest/hashes.sh compares verity with fsverity. */

#include "harness.h"

static const size_t sizes[] = {
	0, 1, 4095, 4096, 4097, 65535, 65536, 65537, MIB - 1, MIB, MIB + 1, 2 * MIB + 1,
};

static uint32_t crc_run(struct fjq_request request)
{
	EQUAL(fjq_run(dev, &request), 0);
	return crc_of(&request.result);
}

TEST(crc32c_gives_the_values_of_rfc_3720)
{
	char bytes[32] = { };

	EQUAL(crc_run(on_memory("crc32c", "123456789", 9)), 0xe3069283);
	EQUAL(crc_run(on_memory("crc32c", bytes, 32)), 0x8a9136aa);
	EQUAL(crc_run(on_memory("crc32c", memset(bytes, 0xff, 32), 32)), 0x62a8ab43);
}

TEST(crc32c_agrees_with_the_processor_on_files_and_memory)
{
	char *bytes = random_bytes(3 * MIB);
	int file = file_of(bytes, 3 * MIB);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		uint32_t want = crc_reference(bytes + i, sizes[i]);

		EQUAL(crc_run(on_memory("crc32c", bytes + i, sizes[i])), want);
		EQUAL(crc_run(on_file("crc32c", file, i, sizes[i])), want);
	}
}

TEST(a_range_beyond_4_gib_is_read_from_there)
{
	int file = sparse_file(0);

	EQUAL(pwrite(file, "123456789", 9, 5ULL << 30), 9);
	EQUAL(crc_run(on_file("crc32c", file, 5ULL << 30, 9)), 0xe3069283);
	EQUAL(lseek(file, 0, SEEK_CUR), 0);
}

TEST(a_whole_file_needs_no_length)
{
	char *bytes = random_bytes(MIB + 3);
	struct fjq_request request = on_file("crc32c", file_of(bytes, MIB + 3), 0, 0);

	request.buffers[0].type = FJQ_BUFFER_WHOLE_FILE;
	EQUAL(crc_run(request), crc_reference(bytes, MIB + 3));
}

TEST(verity_is_the_same_on_memory_as_on_a_file)
{
	char *bytes = random_bytes(MIB + 5);
	struct fjq_request a = on_memory("verity", bytes + 3, MIB + 2);
	struct fjq_request b = on_file("verity", file_of(bytes, MIB + 5), 3, MIB + 2);

	EQUAL(fjq_run(dev, &a), 0);
	EQUAL(fjq_run(dev, &b), 0);
	EQUAL(a.result.data_len, 32);
	EQUAL(memcmp(a.result.data, b.result.data, 32), 0);
}

static unsigned int type;

static size_t width(void)
{
	return type >= FJQ_TYPE_S64 ? 8 : 4;
}

/* On x86, a long double holds any 64-bit integer exactly. */
static long double element(const void *array, size_t i)
{
	switch (type) {
	case FJQ_TYPE_S32:
		return ((const int32_t *)array)[i];
	case FJQ_TYPE_U32:
		return ((const uint32_t *)array)[i];
	case FJQ_TYPE_S64:
		return ((const int64_t *)array)[i];
	}
	return ((const uint64_t *)array)[i];
}

static int compare(const void *a, const void *b)
{
	return (element(a, 0) > element(b, 0)) - (element(a, 0) < element(b, 0));
}

static int run_on_array(const char *op, void *array, size_t count, struct fjq_result *result)
{
	struct fjq_request request = on_memory(op, array, count * width());
	int err;

	fjq_request_arg(&request, 0, type);
	err = fjq_run(dev, &request);
	if (result)
		*result = request.result;
	return err;
}

static bool wide_is(const struct fjq_result *result, int index, long double want)
{
	struct fjq_s128 n;

	memcpy(&n, result->data + sizeof(uint64_t) + index * sizeof(n), sizeof(n));
	return n.high * 0x1p64L + n.low == want;
}

TEST(sum_is_exact_for_every_type)
{
	for (type = FJQ_TYPE_S32; type <= FJQ_TYPE_U64; type++) {
		size_t count = 140000;
		uint32_t *array = random_bytes(count * width());
		struct fjq_result result;

		long double sum = 0, min = 0x1p65L, max = -min;

		for (size_t i = 0; i < count; i++) {
			/* Few enough bits for the reference to stay exact. */
			if (width() == 8)
				array[2 * i] &= 0xfff00000;
			sum += element(array, i);
			min = element(array, i) < min ? element(array, i) : min;
			max = element(array, i) > max ? element(array, i) : max;
		}
		EQUAL(run_on_array("sum", array, count, &result), 0);
		EQUAL(memcmp(result.data, &(uint64_t){ count }, sizeof(uint64_t)), 0);
		CHECK(wide_is(&result, 0, sum) && wide_is(&result, 1, min) && wide_is(&result, 2, max));
	}
}

static void sort_agrees_with_qsort(void *got, size_t count)
{
	void *want = memcpy(map(count * width()), got, count * width());

	qsort(want, count, width(), compare);
	EQUAL(run_on_array("sort", got, count, NULL), 0);
	EQUAL(memcmp(got, want, count * width()), 0);
}

TEST(sort_agrees_with_qsort_for_every_type)
{
	for (type = FJQ_TYPE_S32; type <= FJQ_TYPE_U64; type++)
		sort_agrees_with_qsort(random_bytes(5000 * width()), 5000);
}

TEST(sort_orders_many_copies_of_each_extreme)
{
	for (type = FJQ_TYPE_S32; type <= FJQ_TYPE_U64; type++) {
		uint64_t sign = 1ULL << (8 * width() - 1), extremes[] = { 0, sign - 1, sign, ~0ULL };
		unsigned char *array = random_bytes(5000 * width());

		for (size_t at = 0; at < 5000 * width(); at += width())
			memcpy(array + at, &extremes[array[at] % 4], width());
		sort_agrees_with_qsort(array, 5000);
	}
}

TEST(sort_tells_copies_from_their_neighbours)
{
	uint32_t *array = random_bytes(5000 * sizeof(*array));

	type = FJQ_TYPE_U32;
	for (int i = 0; i < 5000; i++)
		array[i] %= 200;
	sort_agrees_with_qsort(array, 5000);
}

TEST(scan_gives_running_totals_for_every_type)
{
	for (type = FJQ_TYPE_S32; type <= FJQ_TYPE_U64; type++) {
		bool is_signed = type == FJQ_TYPE_S32 || type == FJQ_TYPE_S64;
		size_t count = 140000;
		void *array = map(count * width());
		int64_t total = 0;

		for (size_t i = 0; i < count; i++)
			memcpy(array + i * width(), &(int64_t){ (int)(i % 7) - 4 * is_signed }, width());
		EQUAL(run_on_array("scan", array, count, NULL), 0);
		for (size_t i = 0; i < count; i++) {
			total += (int)(i % 7) - 4 * is_signed;
			EQUAL(memcmp(array + i * width(), &total, width()), 0);
		}
	}
}

TEST(scan_that_would_overflow_changes_nothing)
{
	int32_t fits[] = { INT32_MAX, INT32_MIN, -INT32_MAX }, array[] = { 1, INT32_MAX, -5 };
	uint64_t *wide = map(2 * MIB);

	type = FJQ_TYPE_S32;
	EQUAL(run_on_array("scan", fits, 3, NULL), 0);
	EQUAL(fits[2], INT32_MIN);
	EQUAL(run_on_array("scan", array, 3, NULL), -ERANGE);
	EQUAL(array[2], -5);
	EQUAL(run_on_array("scan", (int32_t []){ -1, INT32_MIN }, 2, NULL), -ERANGE);

	/* The two halves go to different tasks. */
	type = FJQ_TYPE_U64;
	wide[0] = UINT64_MAX;
	wide[2 * MIB / 8 - 1] = 1;
	EQUAL(run_on_array("scan", wide, 2 * MIB / 8, NULL), -ERANGE);
}

TEST(scribbling_on_a_sort_spoils_only_its_result)
{
	size_t length = MIB / 2;
	uint32_t *guarded = random_bytes(length + 2 * 64), *array = guarded + 16, x = 1;
	uint32_t before = crc_reference(guarded, 64), after = crc_reference(&array[length / 4], 64);
	struct fjq_result result = { };
	uint64_t id = submit(on_memory("sort", array, length));

	while (wait_for(id, 0, &result)) {
		for (int i = 0; i < 10000; i++) {
			x = x * 1664525 + 1013904223;
			array[(x >> 8) % (length / 4)] = x;
		}
	}
	EQUAL(result.status, 0);
	EQUAL(crc_reference(guarded, 64), before);
	EQUAL(crc_reference(&array[length / 4], 64), after);
}

TEST(every_operation_is_described)
{
	static const char * const names[] = { "verity", "crc32c", "sum", "scan", "sort" };
	struct fjq_op_info op;
	struct fjq_info info;

	EQUAL(fjq_get_info(dev, &info), 0);
	EQUAL(info.abi_version, FJQ_ABI_VERSION);
	EQUAL(info.nr_workers, get_number("/sys/kernel/fjq/dev/workers", ""));
	EQUAL(info.max_jobs, 1024);
	EQUAL(info.max_scratch, 256 * MIB);
	EQUAL(info.max_memory, 64ULL << 30);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		CHECK(!fjq_find_op(dev, names[i], &op) && op.help[0] && op.buffers[0].name[0]);
	EQUAL(op.args[0].default_value, FJQ_TYPE_S64);
	EQUAL(fjq_get_op(dev, 1000, &op), -ENOENT);
}

TEST(wide_numbers_are_written_in_decimal)
{
	char text[FJQ_S128_LEN];

	CHECK(!strcmp(fjq_s128_format((struct fjq_s128){ 0, 0 }, text), "0"));
	CHECK(!strcmp(fjq_s128_format((struct fjq_s128){ 0, -1 }, text), "-18446744073709551616"));
	CHECK(!strcmp(fjq_s128_format((struct fjq_s128){ 0, INT64_MIN }, text),
		      "-170141183460469231731687303715884105728"));
}
