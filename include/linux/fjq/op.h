/* SPDX-License-Identifier: GPL-2.0 */
/* Operations that userspace can ask for through /dev/fjq. */
#ifndef _LINUX_FJQ_OP_H
#define _LINUX_FJQ_OP_H

#include <linux/fjq/completer.h>
#include <uapi/linux/fjq.h>

struct fjq_req;

/* The most that fjq_req_read() passes on at once. */
#define FJQ_READ_SIZE		65536

/**
 * struct fjq_op - a computation that userspace can ask for by name
 * @info: its name, arguments, buffers and values; requests are checked against it
 * @owner: THIS_MODULE, which cannot be unloaded while a job runs
 * @check: Optional.  Refuses a request for reasons that @info cannot express, in
 *	the submitter's context.  Returns 0 or fjq_req_fail().
 * @run: The job's root task.  Returns 0 or a negative errno.  It keeps its thread until it
 *	returns, so a thread that a program has lent cannot be stopped or throttled meanwhile.
 *	For that reason a request for such an operation needs CAP_SYS_ADMIN.
 * @step: Instead of @run: the compute of @c, a completer that is the job's root and that no
 *	thread waits in.  @phase is 0 at the first call, and one more after each
 *	FJQ_COMPLETER_AGAIN.  No compute in the tree should take much over a millisecond.
 * @state_size: of the zeroed memory that fjq_req_state() gives, from @check on
 * @release: Optional.  Frees what that state holds, once nothing of the job runs any more.
 *	It is called for every request that reached @check, even if that refused it.
 * @outputs: the buffers that it can return, by position: see fjq_req_output()
 */
struct fjq_op {
	struct fjq_op_info info;
	struct module *owner;
	int (*check)(struct fjq_req *req);
	int (*run)(struct fjq_worker *w, struct fjq_req *req);
	int (*step)(struct fjq_worker *w, struct fjq_req *req, struct fjq_completer *c,
		    unsigned int phase);
	size_t state_size;
	void (*release)(struct fjq_req *req);
	struct fjq_buffer_info outputs[FJQ_MAX_OUTPUTS];
};

int fjq_op_register(const struct fjq_op *op);
void fjq_op_unregister(const struct fjq_op *op);

u64 fjq_req_arg(const struct fjq_req *req, unsigned int index);
void *fjq_req_state(const struct fjq_req *req);
bool fjq_req_lent(const struct fjq_req *req);
void *fjq_req_output(struct fjq_req *req, unsigned int output, u64 size);
u64 fjq_req_length(const struct fjq_req *req, unsigned int buffer);
void *fjq_req_memory(const struct fjq_req *req, unsigned int buffer);
int fjq_req_read(struct fjq_worker *w, struct fjq_req *req, unsigned int buffer, u64 start, u64 end,
		 int (*consume)(const void *data, size_t len, void *arg), void *arg);
void *fjq_req_alloc(struct fjq_req *req, size_t size);
void fjq_req_free(struct fjq_req *req, void *scratch, size_t size);
void fjq_req_progress(struct fjq_req *req, u64 bytes);
void fjq_req_result(struct fjq_req *req, const void *value, size_t size);
__printf(3, 4) int fjq_req_fail(struct fjq_req *req, int err, const char *fmt, ...);

#endif /* _LINUX_FJQ_OP_H */
