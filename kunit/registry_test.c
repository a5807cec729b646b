// SPDX-License-Identifier: GPL-2.0
/* Registering operations.  tools/selftests runs them. */

#include "fixture.h"

static int nothing_run(struct fjq_worker *w, struct fjq_req *req)
{
	return 0;
}

static struct fjq_op *make_op(struct kunit *test)
{
	struct fjq_op *op = fixture_array(test, 1, sizeof(*op));

	strscpy(op->info.name, "kunit", FJQ_NAME_LEN);
	op->run = nothing_run;
	return op;
}

static void a_name_is_taken_until_it_is_withdrawn(struct kunit *test)
{
	struct fjq_op *first = make_op(test), *second = make_op(test);

	KUNIT_ASSERT_EQ(test, fjq_op_register(first), 0);
	KUNIT_EXPECT_EQ(test, fjq_op_register(second), -EEXIST);
	fjq_op_unregister(first);
	KUNIT_ASSERT_EQ(test, fjq_op_register(second), 0);
	fjq_op_unregister(second);
}

static void malformed_operations_are_refused(struct kunit *test)
{
	struct fjq_op *op[7];

	for (int i = 0; i < ARRAY_SIZE(op); i++)
		op[i] = make_op(test);
	op[0]->run = NULL;
	op[1]->info.name[0] = '\0';
	op[2]->info.name[1] = '"';
	memset(op[3]->info.help, 'x', FJQ_HELP_LEN);
	op[4]->info.args[0] = (struct fjq_arg_info) { "n", "", .min = 1, .max = 2 };
	op[5]->info.buffers[0] = (struct fjq_buffer_info) { "data", "", .flags = 4 };
	op[6]->info.values[0] = (struct fjq_value_info) { "value", FJQ_VALUE_BYTES + 1 };
	for (int i = 0; i < ARRAY_SIZE(op); i++)
		KUNIT_EXPECT_EQ_MSG(test, fjq_op_register(op[i]), -EINVAL, "case %d", i);
}

static struct kunit_case registry_cases[] = {
	KUNIT_CASE(a_name_is_taken_until_it_is_withdrawn),
	KUNIT_CASE(malformed_operations_are_refused),
	{ }
};

static struct kunit_suite registry_suite = {
	.name = "fjq-registry",
	.test_cases = registry_cases,
};

kunit_test_suite(registry_suite);
