// SPDX-License-Identifier: GPL-2.0
/* Buffers that are ranges of files. */

#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/stat.h>
#include <linux/uio.h>

#include "../compat.h"
#include "request.h"

/*
 * A signal can cut short a call into a network or FUSE filesystem, and so can io_uring's task
 * work, which counts as one.  A thread cannot leave in the middle of a task, and neither the job
 * nor its submission may fail for it.  So hide the signal, as 9p does, and make the call again.
 */
struct fjq_hidden {
	bool sigpending;
	bool notify_signal;
};

static bool fjq_interrupted(ssize_t ret)
{
	return ret == -EINTR || ret == -ERESTARTSYS || ret == -ERESTARTNOINTR ||
	       ret == -ERESTARTNOHAND || ret == -ERESTART_RESTARTBLOCK;
}

/* A call has returned @ret.  Returns true if it is to be made again. */
static bool fjq_hide_signals(struct fjq_hidden *hidden, ssize_t ret)
{
	bool sigpending, notify_signal;

	if (!fjq_interrupted(ret))
		return false;
	sigpending = test_and_clear_thread_flag(TIF_SIGPENDING);
	notify_signal = test_and_clear_thread_flag(TIF_NOTIFY_SIGNAL);
	hidden->sigpending |= sigpending;
	hidden->notify_signal |= notify_signal;
	return (sigpending || notify_signal) && !__fatal_signal_pending(current);
}

/* Returns the last call's @ret, but never one of the kernel's own errors that ask for a restart. */
static ssize_t fjq_show_signals(const struct fjq_hidden *hidden, ssize_t ret)
{
	if (hidden->sigpending)
		set_thread_flag(TIF_SIGPENDING);
	if (hidden->notify_signal)
		set_thread_flag(TIF_NOTIFY_SIGNAL);
	if (!fjq_interrupted(ret))
		return ret;
	return fatal_signal_pending(current) ? -ECANCELED : -EINTR;
}

/* A kthread acts with the submitter's credentials.  A program's thread keeps its own. */
static const struct cred *fjq_act_as_submitter(struct fjq_req *req)
{
	return override_creds(fjq_req_lent(req) ? current_cred() : req->cred);
}

/* On a network or FUSE filesystem the inode's size and times are only a cache, so ask. */
static int fjq_file_version(struct file *file, struct fjq_file_version *version)
{
	struct fjq_hidden hidden = { };
	struct kstat stat;
	int err;

	do {
		err = vfs_getattr_nosec(&file->f_path, &stat,
					STATX_SIZE | STATX_MTIME | STATX_CTIME, AT_STATX_FORCE_SYNC);
	} while (fjq_hide_signals(&hidden, err));
	if (!err)
		*version = (struct fjq_file_version) { stat.size, stat.mtime, stat.ctime };
	return fjq_show_signals(&hidden, err);
}

/*
 * A stacked filesystem, such as overlayfs, passes O_DIRECT on to the file below whatever a read
 * asks for, so its file must be opened anew.  No other is, since an open breaks a write lease.
 */
static int fjq_file_drop_direct(struct fjq_req *req, struct fjq_buf *buf, const char *name)
{
	struct fjq_hidden hidden = { };
	struct file *file;
	int err;

	if (!(buf->file->f_flags & O_DIRECT) || !file_inode(buf->file)->i_sb->s_stack_depth)
		return 0;
	do {
		file = dentry_open(&buf->file->f_path, O_RDONLY | O_LARGEFILE, buf->file->f_cred);
		err = PTR_ERR_OR_ZERO(file);
	} while (fjq_hide_signals(&hidden, err));
	err = fjq_show_signals(&hidden, err);
	if (err)
		return fjq_req_fail(req, err, "%s: cannot be opened without O_DIRECT", name);
	fput(buf->file);
	buf->file = file;
	return 0;
}

/* Even after a failure, fjq_buf_put() must follow. */
int fjq_file_get(struct fjq_req *req, struct fjq_buf *buf, const struct fjq_buffer *from,
		 const char *name)
{
	umode_t mode;
	u64 size;
	int err;

	buf->file = fget(from->fd);
	if (!buf->file || !(buf->file->f_mode & FMODE_READ))
		return fjq_req_fail(req, -EBADF, "%s: descriptor %d is not open for reading", name,
				    from->fd);
	mode = file_inode(buf->file)->i_mode;
	if (!(S_ISREG(mode) || S_ISBLK(mode)) || !buf->file->f_op->read_iter)
		return fjq_req_fail(req, S_ISDIR(mode) ? -EISDIR : -ESPIPE,
				    "%s: not a regular file; pass its contents as memory", name);
	if (!(buf->file->f_mode & FMODE_PREAD))
		return fjq_req_fail(req, -ESPIPE, "%s: cannot seek; pass its contents as memory",
				    name);
	if (S_ISBLK(mode)) {
		/* A block device's size is in the inode behind its node's. */
		size = i_size_read(buf->file->f_mapping->host);
	} else {
		err = fjq_file_version(buf->file, &buf->version);
		if (err)
			return fjq_req_fail(req, err, "%s: the file's size cannot be read", name);
		size = buf->version.size;
	}
	if (from->type == FJQ_BUFFER_WHOLE_FILE) {
		if (from->start || from->length)
			return fjq_req_fail(req, -EINVAL, "%s: a whole file has no start or length",
					    name);
		if (!size)
			return fjq_req_fail(req, -ENODATA,
					    "%s: the file is empty, or hides its size", name);
		buf->length = size;
	}
	if (from->start > size || from->length > size - from->start)
		return fjq_req_fail(req, -ENODATA, "%s: the file has only %llu bytes", name, size);
	buf->offset = from->start;
	return S_ISREG(mode) ? fjq_file_drop_direct(req, buf, name) : 0;
}

static int fjq_file_shrank(struct fjq_req *req)
{
	return fjq_req_fail(req, -ENODATA, "the file shrank while it was being read");
}

/* Never O_DIRECT, which @data does not suit. */
static ssize_t fjq_file_read_once(struct file *file, loff_t pos, void *data, size_t len)
{
	struct kvec vec = { data, len };
	struct iov_iter iter;
	struct kiocb kiocb;

	init_sync_kiocb(&kiocb, file);
	kiocb.ki_flags &= ~IOCB_DIRECT;
	kiocb.ki_pos = pos;
	iov_iter_kvec(&iter, ITER_DEST, &vec, 1, len);
	return vfs_iocb_iter_read(file, &kiocb, &iter);
}

/* Read all of @len bytes, as pread() would for the submitter. */
int fjq_file_read(struct fjq_req *req, struct file *file, loff_t pos, void *data, size_t len)
{
	struct mem_cgroup *memcg = set_active_memcg(req->memcg);
	const struct cred *cred = fjq_act_as_submitter(req);
	struct fjq_hidden hidden = { };
	ssize_t got = 0;

	for (; len; pos += got, data += got, len -= got) {
		/* Each try has a new iterator, since netfs advances one even if it then fails. */
		do {
			got = fjq_file_read_once(file, pos, data, len);
		} while (fjq_hide_signals(&hidden, got));
		if (got <= 0)
			break;
	}
	got = fjq_show_signals(&hidden, got);
	revert_creds(cred);
	set_active_memcg(memcg);

	if (!len)
		return 0;
	if (!got)
		return fjq_file_shrank(req);
	return fjq_req_fail(req, got, "reading at byte %lld failed", pos);
}

/* After the last read.  If the file has changed, the job may have read parts of two versions. */
int fjq_file_check_unchanged(struct fjq_req *req, const struct fjq_buf *buf)
{
	const struct fjq_file_version *then = &buf->version;
	struct fjq_file_version now = { };
	const struct cred *cred;
	int err;

	if (!buf->file || !S_ISREG(file_inode(buf->file)->i_mode))
		return 0;
	cred = fjq_act_as_submitter(req);
	err = fjq_file_version(buf->file, &now);
	revert_creds(cred);
	if (err)
		return fjq_req_fail(req, err, "cannot tell whether the file has changed");
	if (now.size < buf->offset + buf->length)
		return fjq_file_shrank(req);
	if (now.size != then->size || !timespec64_equal(&now.mtime, &then->mtime) ||
	    !timespec64_equal(&now.ctime, &then->ctime))
		return fjq_req_fail(req, -ESTALE, "the file changed while it was being read");
	return 0;
}
