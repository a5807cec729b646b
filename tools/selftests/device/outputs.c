// SPDX-License-Identifier: GPL-2.0
/* Buffers that an operation returns.  guest/hashes.sh compares verity's with fsverity's. */

#include <endian.h>
#include <sys/resource.h>

#include "harness.h"

#define DIGEST		32
#define DESCRIPTOR	256
/* Offsets in a descriptor. */
#define DATA_SIZE	8
#define ROOT_HASH	16

/* With 128 digests in a block, 301 blocks of data need a level of three and the root's. */
#define DATA		(300 * PAGE + 5)
#define TREE		(4 * PAGE)

static struct fjq_buffer memory_at(void *memory, size_t length)
{
	return (struct fjq_buffer) { FJQ_BUFFER_MEMORY, 0, (uintptr_t)memory, length };
}

/* How @request ended, whether it was refused, which leaves the id 0, or run. */
static struct fjq_long_result run_long(struct fjq_long_request request)
{
	struct fjq_long_result end = { };

	EQUAL(submit_many(&request, 1), 1);
	if (!request.request.result.id) {
		end.result = request.request.result;
		memcpy(end.output_lengths, request.output_lengths, sizeof(end.output_lengths));
		return end;
	}
	EQUAL(wait_many((struct fjq_wait_many) {
		.results = (uintptr_t)&end, .count = 1, .least = 1, .deadline_ns = FJQ_NO_DEADLINE,
	}), 1);
	return end;
}

static struct fjq_long_request verity_of(const void *data, size_t length, struct fjq_buffer tree,
					 struct fjq_buffer descriptor)
{
	return (struct fjq_long_request) {
		.request = on_memory("verity", data, length),
		.outputs = { [FJQ_VERITY_TREE] = tree, [FJQ_VERITY_DESCRIPTOR] = descriptor },
	};
}

/* Data of one block has no tree, and its root hash is the hash of that block. */
static void check_hash(const char *block, size_t length, const char *digest)
{
	char descriptor[DESCRIPTOR];
	struct fjq_long_result end = run_long(verity_of(block, length, memory_at(NULL, 0),
							memory_at(descriptor, DESCRIPTOR)));

	EQUAL(end.result.status, 0);
	EQUAL(end.output_lengths[FJQ_VERITY_TREE], 0);
	EQUAL(memcmp(descriptor + ROOT_HASH, digest, DIGEST), 0);
}

static void check_verity_outputs(void)
{
	char *data = random_bytes(DATA), *descriptor = random_bytes(DESCRIPTOR);
	char *tree = memset(map(TREE + 1), '?', TREE + 1), *lower = tree + PAGE;
	struct fjq_request plain = on_memory("verity", data, DATA);
	struct fjq_long_result end = run_long(verity_of(data, DATA, memory_at(tree, TREE + 1),
							memory_at(descriptor, DESCRIPTOR)));

	EQUAL(end.result.status, 0);
	EQUAL(end.output_lengths[FJQ_VERITY_TREE], TREE);
	EQUAL(end.output_lengths[FJQ_VERITY_DESCRIPTOR], DESCRIPTOR);
	EQUAL(tree[TREE], '?');
	EQUAL(le64toh(*(uint64_t *)(descriptor + DATA_SIZE)), DATA);

	/* These hashes also show that the blocks of the tree are padded with zeros. */
	check_hash(tree, 3 * DIGEST, descriptor + ROOT_HASH);
	check_hash(tree, PAGE, descriptor + ROOT_HASH);
	for (int i = 0; i < 3; i++)
		check_hash(lower + i * PAGE, PAGE, tree + i * DIGEST);
	for (int i = 0; i <= 300; i += 50)
		check_hash(data + i * PAGE, i < 300 ? PAGE : 5, lower + i * DIGEST);

	EQUAL(fjq_run(dev, &plain), 0);
	EQUAL(memcmp(plain.result.data, end.result.data, DIGEST), 0);
}

TEST(verity_returns_a_tree_whose_hashes_hold)
{
	check_verity_outputs();
}

TEST(verity_returns_the_tree_on_lent_threads_too)
{
	lend_and_start(3);
	check_verity_outputs();
}

static void check_too_small(size_t tree, size_t descriptor)
{
	char *memory = map(TREE + DESCRIPTOR);
	struct fjq_long_result end = run_long(verity_of(map(DATA), DATA, memory_at(memory, tree),
							memory_at(memory + TREE, descriptor)));

	EQUAL(end.result.id, 0);
	EQUAL(end.result.status, -EMSGSIZE);
	CHECK(end.result.message[0]);
	EQUAL(end.output_lengths[FJQ_VERITY_TREE], TREE);
	EQUAL(end.output_lengths[FJQ_VERITY_DESCRIPTOR], DESCRIPTOR);
}

TEST(verity_refuses_a_small_output_and_gives_both_sizes)
{
	check_too_small(TREE - 1, DESCRIPTOR);
	check_too_small(TREE, DESCRIPTOR - 1);
	check_too_small(0, 0);
}

/* "unary" returns as many of the letter x as its bytes add up to, which is this. */
#define MARKS		(3 * 20000)

static struct fjq_long_result unary_into(struct fjq_buffer output)
{
	return run_long((struct fjq_long_request) {
		.request = on_memory("unary", memset(map(MARKS / 3), 3, MARKS / 3), MARKS / 3),
		.outputs = { output },
	});
}

static void check_late_size(void)
{
	char *marks = map(MARKS + 2);
	struct fjq_long_result end = unary_into(memory_at(marks, MARKS - 1));

	CHECK(end.result.id && end.result.message[0]);
	EQUAL(end.result.status, -EMSGSIZE);
	EQUAL(end.output_lengths[0], MARKS);
	EQUAL(marks[0], 0);

	for (int spare = 1; spare >= 0; spare--) {
		end = unary_into(memory_at(memset(marks, 0, MARKS), MARKS + spare));
		EQUAL(end.result.status, 0);
		CHECK(end.output_lengths[0] == MARKS && !end.output_lengths[1]);
		EQUAL(strspn(marks, "x"), MARKS);
	}
}

TEST(a_size_that_is_worked_out_late_comes_with_the_result)
{
	check_late_size();
}

TEST(a_late_size_comes_from_lent_threads_too)
{
	lend_and_start(2);
	check_late_size();
}

TEST(an_output_that_is_not_wanted_still_has_its_size)
{
	struct fjq_long_result end = unary_into((struct fjq_buffer) { });

	EQUAL(end.result.status, 0);
	EQUAL(end.output_lengths[0], MARKS);
	EQUAL(memcmp(end.result.data, &(uint64_t){ MARKS }, sizeof(uint64_t)), 0);
}

static void check_refused(struct fjq_buffer output, int err)
{
	struct fjq_long_result end = unary_into(output);

	EQUAL(end.result.id, 0);
	EQUAL(end.result.status, err);
	CHECK(end.result.message[0]);
}

TEST(refuses_an_output_that_is_not_writable_memory)
{
	void *memory = map(MARKS);

	check_refused((struct fjq_buffer) { FJQ_BUFFER_FILE, sparse_file(MARKS), 0, MARKS }, -EINVAL);
	check_refused((struct fjq_buffer) { .length = MARKS }, -EINVAL);
	EQUAL(mprotect(memory, MARKS, PROT_READ), 0);
	check_refused(memory_at(memory, MARKS), -EFAULT);
}

TEST(refuses_an_output_that_the_operation_lacks)
{
	struct fjq_long_request request = {
		.request = on_memory("unary", "", 0),
		.outputs[1] = memory_at(map(PAGE), PAGE),
	};

	EQUAL(run_long(request).result.status, -EINVAL);
}

TEST(a_submitted_output_is_held_to_memlock)
{
	EQUAL(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 32 * PAGE, 32 * PAGE }), 0);
	EQUAL(setuid(NOBODY), 0);
	lend_and_start(1);
	check_refused(memory_at(map(32 * PAGE), 32 * PAGE), -EDQUOT);
	EQUAL(unary_into(memory_at(map(MARKS), MARKS)).result.status, 0);
	EQUAL(get_number("/proc/self/status", "VmPin:"), 0);
}

static int describe(struct fjq_output_info *info)
{
	return ioctl(dev, FJQ_IOC_OUTPUT_INFO, info) ? -errno : 0;
}

TEST(outputs_are_described)
{
	struct fjq_output_info verity = { .op = "verity" }, crc = { .op = "crc32c" };
	struct fjq_output_info unary = { .op = "unary" }, wrong = { .op = "nothing" };

	EQUAL(describe(&verity), 0);
	for (int i = 0; i < FJQ_MAX_OUTPUTS; i++)
		CHECK(verity.outputs[i].name[0] && verity.outputs[i].help[0]);
	EQUAL(describe(&unary), 0);
	CHECK(!strcmp(unary.outputs[0].name, "marks") && !unary.outputs[1].name[0]);
	EQUAL(describe(&crc), 0);
	EQUAL(crc.outputs[0].name[0], 0);

	EQUAL(describe(&wrong), -EOPNOTSUPP);
	memset(wrong.op, 'a', sizeof(wrong.op));
	EQUAL(describe(&wrong), -EINVAL);
}
