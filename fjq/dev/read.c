// SPDX-License-Identifier: GPL-2.0
/* Reading a job's buffers, whether files or memory. */

#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/uio.h>

#include "../compat.h"
#include "request.h"

/*
 * A signal to a lent thread can cut short a read of a network or FUSE file.  The thread cannot
 * leave in the middle of a task, and the job must not fail for it.  So hide the signal, as 9p
 * does, and read again.  A fatal signal stays visible.
 */
static ssize_t fjq_read_iter(struct kiocb *kiocb, struct iov_iter *iter)
{
	bool hidden = false;
	ssize_t got;

	for (;;) {
		got = vfs_iocb_iter_read(kiocb->ki_filp, kiocb, iter);
		if ((got != -EINTR && got != -ERESTARTSYS) ||
		    !test_and_clear_thread_flag(TIF_SIGPENDING))
			break;
		hidden = true;
		if (__fatal_signal_pending(current)) {
			got = -ECANCELED;
			break;
		}
	}
	if (hidden)
		set_thread_flag(TIF_SIGPENDING);
	return got == -ERESTARTSYS ? -EINTR : got;
}

/*
 * As pread() would for the submitter, but never O_DIRECT, which @data does not suit.  A lent
 * thread keeps its own credentials.
 */
static int fjq_file_read(struct fjq_req *req, struct file *file, loff_t pos, void *data, size_t len)
{
	struct mem_cgroup *memcg = set_active_memcg(req->memcg);
	const struct cred *cred = override_creds(fjq_req_lent(req) ? current_cred() : req->cred);
	ssize_t got = 0;

	for (; len; pos += got, data += got, len -= got) {
		struct kvec vec = { data, len };
		struct iov_iter iter;
		struct kiocb kiocb;

		init_sync_kiocb(&kiocb, file);
		kiocb.ki_flags &= ~IOCB_DIRECT;
		kiocb.ki_pos = pos;
		iov_iter_kvec(&iter, ITER_DEST, &vec, 1, len);
		got = fjq_read_iter(&kiocb, &iter);
		if (got <= 0)
			break;
	}
	revert_creds(cred);
	set_active_memcg(memcg);

	if (!len)
		return 0;
	if (!got)
		return fjq_req_fail(req, -ENODATA, "the file shrank while it was being read");
	return fjq_req_fail(req, got, "reading at byte %lld failed", pos);
}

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
