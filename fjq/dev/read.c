// SPDX-License-Identifier: GPL-2.0
/* Reading a job's buffers, whether files or memory. */

#include "request.h"

/**
 * fjq_req_read() - go through part of a buffer, whether file or memory
 * @w: the worker that the calling task was given
 * @req: the request
 * @buffer: its position in the operation's description
 * @start: the first byte
 * @end: one past the last
 * @consume: gets the bytes in order, FJQ_READ_SIZE at a time but for the last
 * @arg: passed to @consume
 *
 * This polls for cancellation and counts the progress.  Tasks share a file's
 * readahead, so give each a megabyte or more.
 *
 * Context: A task.  May sleep.
 * Return: 0, or the error of the read or of @consume.
 */
int fjq_req_read(struct fjq_worker *w, struct fjq_req *req, unsigned int buffer, u64 start, u64 end,
		 int (*consume)(const void *data, size_t len, void *arg), void *arg)
{
	size_t size = min_t(u64, end - start, FJQ_READ_SIZE);
	const struct fjq_buf *buf;
	void *bounce = NULL;
	int err = 0;

	if (WARN_ON_ONCE(buffer >= FJQ_MAX_BUFFERS || start > end ||
			 end > req->bufs[buffer].length))
		return -EINVAL;
	buf = &req->bufs[buffer];
	if (buf->file && size) {
		bounce = fjq_req_alloc(req, size);
		if (IS_ERR(bounce))
			return PTR_ERR(bounce);
	}

	for (size_t len; start < end && !err; start += len) {
		len = min_t(u64, end - start, size);
		err = fjq_poll(w);
		if (!err && bounce)
			err = fjq_file_read(req, buf->file, buf->offset + start, bounce, len);
		err = err ?: consume(bounce ?: buf->memory + start, len, arg);
		if (!err)
			fjq_req_progress(req, len);
	}
	fjq_req_free(req, bounce, size);
	return err;
}
EXPORT_SYMBOL_GPL(fjq_req_read);
