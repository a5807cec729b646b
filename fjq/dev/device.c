// SPDX-License-Identifier: GPL-2.0
/* /dev/fjq: the node, and getting each ioctl's struct in and out. */

#include <linux/file.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "client.h"
#include "device.h"
#include "registry.h"
#include "request.h"

/* With no implicit padding, the same sizes for every word size mean the same layout. */
static_assert(sizeof(struct fjq_info) == 32);
static_assert(sizeof(struct fjq_op_info) == 1784);
static_assert(sizeof(struct fjq_s128) == 16);
static_assert(sizeof(struct fjq_buffer) == 24);
static_assert(sizeof(struct fjq_worker_usage) == 24);
static_assert(sizeof(struct fjq_result) == 344);
static_assert(sizeof(struct fjq_request) == 504 && offsetof(struct fjq_request, result) == 160);
static_assert(sizeof(struct fjq_wait) == 368 && offsetof(struct fjq_wait, result) == 24);
static_assert(sizeof(struct fjq_cancel) == 16);
static_assert(sizeof(struct fjq_progress) == 32);
static_assert(sizeof(struct fjq_output_info) == 304);
static_assert(sizeof(struct fjq_long_request) == 568);
static_assert(sizeof(struct fjq_long_result) == 360);
static_assert(sizeof(struct fjq_submit_many) == 16);
static_assert(sizeof(struct fjq_run_many) == 16);
static_assert(sizeof(struct fjq_wait_many) == 40);
static_assert(sizeof(struct fjq_lend) == 8);

/* Those that take a struct. */
static const unsigned int fjq_ioctls[] = {
	FJQ_IOC_INFO, FJQ_IOC_OP_INFO, FJQ_IOC_RUN, FJQ_IOC_SUBMIT, FJQ_IOC_WAIT, FJQ_IOC_CANCEL,
	FJQ_IOC_PROGRESS, FJQ_IOC_OUTPUT_INFO, FJQ_IOC_SUBMIT_MANY, FJQ_IOC_WAIT_MANY, FJQ_IOC_LEND,
	FJQ_IOC_RUN_LONG, FJQ_IOC_RUN_MANY,
};

/* The one of those that differs from @user_cmd only in its size, or 0. */
static unsigned int fjq_dev_command(unsigned int user_cmd)
{
	for (size_t i = 0; i < ARRAY_SIZE(fjq_ioctls); i++) {
		if (!((fjq_ioctls[i] ^ user_cmd) & ~IOCSIZE_MASK))
			return fjq_ioctls[i];
	}
	return 0;
}

static int fjq_dev_info(struct fjq_client *client, struct fjq_info *info)
{
	if (info->reserved)
		return -EINVAL;
	*info = (struct fjq_info) {
		.abi_version = FJQ_ABI_VERSION,
		.nr_workers = fjq_pool_workers(fjq_client_pool(client)),
		.max_jobs = READ_ONCE(fjq_max_jobs),
		.max_scratch = READ_ONCE(fjq_max_scratch),
		.max_memory = FJQ_MAX_MEMORY,
	};
	return 0;
}

static int fjq_dev_dispatch(struct fjq_client *client, unsigned int cmd, void *arg,
			    const struct fjq_reply *reply)
{
	struct fjq_progress *progress = arg;
	struct fjq_cancel *cancel = arg;
	struct fjq_op_info *op = arg;

	switch (cmd) {
	case FJQ_IOC_INFO:
		return fjq_dev_info(client, arg) ?: fjq_reply(reply);
	case FJQ_IOC_OP_INFO:
		return op->reserved ? -EINVAL : fjq_op_describe(op) ?: fjq_reply(reply);
	case FJQ_IOC_RUN:
	case FJQ_IOC_RUN_LONG:
		return fjq_client_run(client, arg, reply);
	case FJQ_IOC_RUN_MANY:
		return fjq_client_run_many(client, arg, reply);
	case FJQ_IOC_SUBMIT:
		return fjq_client_submit(client, arg, reply);
	case FJQ_IOC_WAIT:
		return fjq_client_wait(client, arg, reply);
	case FJQ_IOC_CANCEL:
		return cancel->flags ? -EINVAL : fjq_client_cancel(client, cancel->id);
	case FJQ_IOC_PROGRESS:
		return progress->flags ? -EINVAL :
		       fjq_client_progress(client, progress) ?: fjq_reply(reply);
	case FJQ_IOC_OUTPUT_INFO:
		return fjq_op_describe_outputs(arg) ?: fjq_reply(reply);
	case FJQ_IOC_SUBMIT_MANY:
		return fjq_client_submit_many(client, arg);
	case FJQ_IOC_WAIT_MANY:
		return fjq_client_wait_many(client, arg);
	case FJQ_IOC_LEND:
		return fjq_client_lend(client, arg);
	}
	return -ENOTTY;
}

/* The size in @user_cmd is the caller's, which a later version may have made larger. */
static int fjq_dev_call(struct fjq_client *client, unsigned int user_cmd, unsigned long user_arg)
{
	struct fjq_reply reply = { .to = (void __user *)user_arg };
	unsigned int cmd = fjq_dev_command(user_cmd);
	void *arg;
	int err;

	if (user_cmd == FJQ_IOC_WORK)
		return fjq_client_work(client);
	if (user_cmd == FJQ_IOC_WHERE)
		return fjq_client_where(client);
	if (!cmd)
		return -ENOTTY;
	reply.size = _IOC_SIZE(cmd);
	if (_IOC_SIZE(user_cmd) < reply.size)
		return -EINVAL;

	/* A plain request is the start of a long one that wants no outputs. */
	arg = kzalloc(max(reply.size, sizeof(struct fjq_long_request)), GFP_KERNEL);
	if (!arg)
		return -ENOMEM;
	reply.from = arg;
	err = copy_struct_from_user(arg, reply.size, reply.to, _IOC_SIZE(user_cmd)) ?:
	      fjq_dev_dispatch(client, cmd, arg, &reply);
	kfree(arg);
	return err;
}

/*
 * A call that works on jobs may close descriptors, as a BPF program can.  In a process of one
 * thread, the descriptor is all that keeps the file during an ioctl, so take a reference.
 */
static long fjq_dev_ioctl(struct file *file, unsigned int user_cmd, unsigned long user_arg)
{
	int ret = fjq_dev_call(get_file(file)->private_data, user_cmd, user_arg);

	fput(file);
	return ret;
}

static __poll_t fjq_dev_poll(struct file *file, poll_table *table)
{
	return fjq_client_poll(file->private_data, file, table);
}

static int fjq_dev_open(struct inode *inode, struct file *file)
{
	file->private_data = fjq_client_open();
	return file->private_data ? nonseekable_open(inode, file) : -ENOMEM;
}

static int fjq_dev_flush(struct file *file, fl_owner_t owner)
{
	if (current->flags & PF_EXITING || current->in_execve)
		fjq_client_abandon(file->private_data, owner);
	return 0;
}

static int fjq_dev_release(struct inode *inode, struct file *file)
{
	fjq_client_close(file->private_data);
	return 0;
}

static const struct file_operations fjq_dev_fops = {
	.owner = THIS_MODULE,
	.open = fjq_dev_open,
	.flush = fjq_dev_flush,
	.release = fjq_dev_release,
	.poll = fjq_dev_poll,
	.unlocked_ioctl = fjq_dev_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

/* Root's alone by default, since whoever opens it can run every operation that is loaded. */
static struct miscdevice fjq_dev = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "fjq",
	.fops = &fjq_dev_fops,
	.mode = 0600,
};

int fjq_dev_init(void)
{
	int err;

	fjq_dev_pool = fjq_pool_create_from_params("dev");
	err = PTR_ERR_OR_ZERO(fjq_dev_pool) ?: misc_register(&fjq_dev);
	if (err)
		fjq_pool_destroy(fjq_dev_pool);
	return err;
}

void fjq_dev_exit(void)
{
	misc_deregister(&fjq_dev);
	fjq_client_queues_wait();
	fjq_pool_destroy(fjq_dev_pool);
}
