// SPDX-License-Identifier: GPL-2.0
/* The table of operations. */

#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/wait.h>

#include "../compat.h"
#include "registry.h"

#define FJQ_BUFFER_FLAGS	(FJQ_BUFFER_F_OPTIONAL | FJQ_BUFFER_F_IN_PLACE)

static LIST_HEAD(fjq_ops);
static DEFINE_MUTEX(fjq_ops_mutex);
static DECLARE_WAIT_QUEUE_HEAD(fjq_ops_unused);

/* @name is an array of FJQ_NAME_LEN.  A valid one is safe to print anywhere. */
bool fjq_op_name_valid(const char *name)
{
	size_t len = strnlen(name, FJQ_NAME_LEN);

	return len && len < FJQ_NAME_LEN &&
	       strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") == len;
}

static bool fjq_label_valid(const char *name, const char *help)
{
	return !name[0] || (fjq_op_name_valid(name) && strnlen(help, FJQ_HELP_LEN) < FJQ_HELP_LEN);
}

#define FJQ_BAD_LABEL	"name is not 1 to 31 of a-z, 0-9, _ and -, or its help has no end"

/* Returns what is wrong, or NULL. */
static const char *fjq_op_problem(const struct fjq_op *op)
{
	const struct fjq_op_info *info = &op->info;

	if (!info->name[0] || !fjq_label_valid(info->name, info->help))
		return "its " FJQ_BAD_LABEL;
	if (!op->run == !op->step)
		return "it must have either run or step";
	if (op->state_size > INT_MAX)
		return "its state_size is above INT_MAX";
	for (int i = 0; i < FJQ_MAX_ARGS; i++) {
		const struct fjq_arg_info *arg = &info->args[i];

		if (!fjq_label_valid(arg->name, arg->help))
			return "an argument's " FJQ_BAD_LABEL;
		if (arg->default_value < arg->min || arg->default_value > arg->max)
			return "an argument's default is not from its min to its max";
	}
	for (int i = 0; i < FJQ_MAX_BUFFERS; i++) {
		if (!fjq_label_valid(info->buffers[i].name, info->buffers[i].help))
			return "a buffer's " FJQ_BAD_LABEL;
		if (info->buffers[i].flags & ~FJQ_BUFFER_FLAGS)
			return "a buffer has an unknown flag";
	}
	for (int i = 0; i < FJQ_MAX_OUTPUTS; i++) {
		if (!fjq_label_valid(op->outputs[i].name, op->outputs[i].help))
			return "an output's " FJQ_BAD_LABEL;
		if (op->outputs[i].flags)
			return "an output has a flag";
	}
	for (int i = 0; i < FJQ_MAX_VALUES; i++) {
		const struct fjq_value_info *value = &info->values[i];

		if (!fjq_label_valid(value->name, ""))
			return "a value's " FJQ_BAD_LABEL;
		if (value->name[0] && (!value->type || value->type > FJQ_VALUE_BYTES))
			return "a value has an unknown type";
	}
	return NULL;
}

static struct fjq_op_entry *fjq_op_find(const char *name)
{
	struct fjq_op_entry *entry;

	lockdep_assert_held(&fjq_ops_mutex);
	list_for_each_entry(entry, &fjq_ops, node) {
		if (!strcmp(entry->op->info.name, name))
			return entry;
	}
	return NULL;
}

/**
 * fjq_op_register() - offer an operation on /dev/fjq
 * @op: must last until fjq_op_unregister()
 *
 * Context: Any that may sleep.
 * Return: 0, -EEXIST if the name is taken, -EINVAL if @op is malformed (the log says
 * how), or -ENOMEM.
 */
int fjq_op_register(const struct fjq_op *op)
{
	const char *problem = fjq_op_problem(op);
	struct fjq_op_entry *entry;
	bool taken;

	if (problem) {
		pr_err("cannot register the operation \"%*pE\": %s\n",
		       (int)strnlen(op->info.name, FJQ_NAME_LEN), op->info.name, problem);
		return -EINVAL;
	}
	entry = kzalloc_obj(*entry, GFP_KERNEL);
	if (!entry)
		return -ENOMEM;
	entry->op = op;

	mutex_lock(&fjq_ops_mutex);
	taken = fjq_op_find(op->info.name);
	if (!taken)
		list_add_tail(&entry->node, &fjq_ops);
	mutex_unlock(&fjq_ops_mutex);
	if (taken)
		kfree(entry);
	return taken ? -EEXIST : 0;
}
EXPORT_SYMBOL_GPL(fjq_op_register);

/**
 * fjq_op_unregister() - withdraw an operation, and wait for its jobs
 * @op: one that is registered
 *
 * Context: Any that may sleep.
 */
void fjq_op_unregister(const struct fjq_op *op)
{
	struct fjq_op_entry *entry;

	mutex_lock(&fjq_ops_mutex);
	entry = fjq_op_find(op->info.name);
	if (!WARN_ON(!entry || entry->op != op)) {
		list_del(&entry->node);
		wait_event_cmd(fjq_ops_unused, !entry->users, mutex_unlock(&fjq_ops_mutex),
			       mutex_lock(&fjq_ops_mutex));
		kfree(entry);
	}
	mutex_unlock(&fjq_ops_mutex);
}
EXPORT_SYMBOL_GPL(fjq_op_unregister);

struct fjq_op_entry *fjq_op_get(const char *name)
{
	struct fjq_op_entry *entry;

	mutex_lock(&fjq_ops_mutex);
	entry = fjq_op_find(name);
	if (entry && try_module_get(entry->op->owner))
		entry->users++;
	else
		entry = NULL;
	mutex_unlock(&fjq_ops_mutex);
	return entry;
}

void fjq_op_put(struct fjq_op_entry *entry)
{
	mutex_lock(&fjq_ops_mutex);
	module_put(entry->op->owner);
	if (!--entry->users)
		wake_up_all(&fjq_ops_unused);
	mutex_unlock(&fjq_ops_mutex);
}

/* Fill in the outputs of the operation that @info names. */
int fjq_op_describe_outputs(struct fjq_output_info *info)
{
	struct fjq_op_entry *entry;

	if (!fjq_op_name_valid(info->op))
		return -EINVAL;
	mutex_lock(&fjq_ops_mutex);
	entry = fjq_op_find(info->op);
	if (entry)
		memcpy(info->outputs, entry->op->outputs, sizeof(info->outputs));
	mutex_unlock(&fjq_ops_mutex);
	return entry ? 0 : -EOPNOTSUPP;
}

/* Fill in the operation at @info->index. */
int fjq_op_describe(struct fjq_op_info *info)
{
	struct fjq_op_entry *entry;
	int err = -ENOENT;
	u32 index = 0;

	mutex_lock(&fjq_ops_mutex);
	list_for_each_entry(entry, &fjq_ops, node) {
		if (index == info->index) {
			*info = entry->op->info;
			info->index = index;
			err = 0;
			break;
		}
		index++;
	}
	mutex_unlock(&fjq_ops_mutex);
	return err;
}
