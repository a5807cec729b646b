// SPDX-License-Identifier: GPL-2.0
/* Checking a request's buffers against what its operation takes. */

#include <linux/file.h>

#include "request.h"

/* Even after a failure, fjq_buf_put() must follow. */
int fjq_buf_get(struct fjq_req *req, struct fjq_buf *buf, const struct fjq_buffer *from,
		const struct fjq_buffer_info *info)
{
	if (from->type == FJQ_BUFFER_NONE) {
		if (memchr_inv(from, 0, sizeof(*from)))
			return fjq_req_fail(req, -EINVAL, "a buffer without a type must be all zero");
		if (info->name[0] && !(info->flags & FJQ_BUFFER_F_OPTIONAL))
			return fjq_req_fail(req, -EINVAL, "the buffer \"%s\" is missing", info->name);
		return 0;
	}
	if (!info->name[0])
		return fjq_req_fail(req, -EINVAL, "too many buffers for this operation");

	buf->length = from->length;
	buf->written = info->flags & FJQ_BUFFER_F_IN_PLACE;
	if (from->type == FJQ_BUFFER_MEMORY)
		return fjq_memory_get(req, buf, from, info->name);
	if (from->type != FJQ_BUFFER_FILE && from->type != FJQ_BUFFER_WHOLE_FILE)
		return fjq_req_fail(req, -EINVAL, "%s: unknown type %u", info->name, from->type);
	if (buf->written)
		return fjq_req_fail(req, -EINVAL, "%s: is changed in place, so must be memory",
				    info->name);
	return fjq_file_get(req, buf, from, info->name);
}

/* The same for an output, which is always optional and always memory. */
int fjq_output_get(struct fjq_req *req, struct fjq_buf *buf, const struct fjq_buffer *from,
		   const struct fjq_buffer_info *info)
{
	if (!memchr_inv(from, 0, sizeof(*from)))
		return 0;
	if (!info->name[0])
		return fjq_req_fail(req, -EINVAL, "too many outputs for this operation");
	if (from->type != FJQ_BUFFER_MEMORY)
		return fjq_req_fail(req, -EINVAL, "%s: an output must be memory", info->name);
	buf->length = from->length;
	buf->written = true;
	return fjq_memory_get(req, buf, from, info->name);
}

/* At completion.  A copy that the job wrote stays until the submitter has copied it back. */
void fjq_buf_put(struct fjq_req *req, struct fjq_buf *buf)
{
	if (buf->file)
		fput(buf->file);
	if (!buf->copy || !buf->written)
		fjq_memory_put(req, buf);
}
