// SPDX-License-Identifier: GPL-2.0
/* A job's buffers: ranges of files, and pinned user memory. */

#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/uio.h>
#include <linux/vmalloc.h>

#include "../compat.h"
#include "request.h"

/* Pages to pin between looks at the signals. */
#define FJQ_PIN_BATCH		4096

static int fjq_buf_get_file(struct fjq_req *req, struct fjq_buf *buf, const struct fjq_buffer *from,
			    const char *name)
{
	u64 size;

	buf->file = fget(from->fd);
	if (!buf->file || !(buf->file->f_mode & FMODE_READ))
		return fjq_req_fail(req, -EBADF, "%s: descriptor %d is not open for reading", name,
				    from->fd);
	if (!S_ISREG(file_inode(buf->file)->i_mode) || !buf->file->f_op->read_iter)
		return fjq_req_fail(req, S_ISDIR(file_inode(buf->file)->i_mode) ? -EISDIR : -ESPIPE,
				    "%s: not a regular file; pass its contents as memory", name);
	if (!(buf->file->f_mode & FMODE_PREAD))
		return fjq_req_fail(req, -ESPIPE, "%s: cannot seek; pass its contents as memory",
				    name);
	size = i_size_read(file_inode(buf->file));
	if (from->start > size || from->length > size - from->start)
		return fjq_req_fail(req, -ENODATA, "%s: the file has only %llu bytes", name, size);
	buf->offset = from->start;
	return 0;
}

static int fjq_buf_charge(struct fjq_req *req, struct fjq_buf *buf, unsigned long nr_pages)
{
	unsigned long limit = rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT;
	u64 pinned = atomic64_add_return(nr_pages, &req->mm->pinned_vm);

	buf->nr_charged = nr_pages;
	if (pinned > limit && !capable(CAP_IPC_LOCK))
		return fjq_req_fail(req, -EDQUOT,
				    "%llu KiB would be pinned, but RLIMIT_MEMLOCK is %llu KiB; raise it with ulimit -l",
				    pinned * (PAGE_SIZE / 1024), (u64)limit * (PAGE_SIZE / 1024));
	return 0;
}

static int fjq_buf_pin(struct fjq_buf *buf, unsigned long address, unsigned long nr_pages)
{
	unsigned int flags = FOLL_LONGTERM | (buf->written ? FOLL_WRITE : 0);

	while (buf->nr_pinned < nr_pages) {
		int batch = min_t(unsigned long, nr_pages - buf->nr_pinned, FJQ_PIN_BATCH);
		int got = pin_user_pages_fast(address + buf->nr_pinned * PAGE_SIZE, batch, flags,
					      buf->pages + buf->nr_pinned);

		if (got <= 0)
			return got ?: -EFAULT;
		buf->nr_pinned += got;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return 0;
}

static int fjq_buf_get_memory(struct fjq_req *req, struct fjq_buf *buf,
			      const struct fjq_buffer *from, const char *name)
{
	unsigned long address = untagged_addr((unsigned long)from->start), nr_pages;
	int err;

	if (from->fd)
		return fjq_req_fail(req, -EINVAL, "%s: memory has no descriptor", name);
	if (from->length > FJQ_MAX_MEMORY)
		return fjq_req_fail(req, -EFBIG, "%s: memory is limited to %llu GiB; use a file",
				    name, FJQ_MAX_MEMORY >> 30);
	if (!from->length)
		return 0;
	if (from->start != (unsigned long)from->start ||
	    !access_ok(u64_to_user_ptr(from->start), from->length))
		return fjq_req_fail(req, -EFAULT, "%s: not an address of this process", name);

	nr_pages = PFN_UP(offset_in_page(address) + from->length);
	err = fjq_buf_charge(req, buf, nr_pages);
	if (err)
		return err;
	buf->pages = kvzalloc_objs(*buf->pages, nr_pages, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!buf->pages)
		return -ENOMEM;
	err = fjq_buf_pin(buf, address & PAGE_MASK, nr_pages);
	if (err == -EFAULT)
		return fjq_req_fail(req, err, "%s: not all of it is %s", name,
				    buf->written ? "writable, and private or shared memory" : "mapped");
	if (err)
		return err;

	buf->mapping = vmap(buf->pages, nr_pages, VM_MAP,
			    buf->written ? PAGE_KERNEL : PAGE_KERNEL_RO);
	if (!buf->mapping)
		return -ENOMEM;
	buf->memory = buf->mapping + offset_in_page(address);
	return 0;
}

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
		return fjq_buf_get_memory(req, buf, from, info->name);
	if (from->type != FJQ_BUFFER_FILE)
		return fjq_req_fail(req, -EINVAL, "%s: unknown type %u", info->name, from->type);
	if (buf->written)
		return fjq_req_fail(req, -EINVAL, "%s: is changed in place, so must be memory",
				    info->name);
	return fjq_buf_get_file(req, buf, from, info->name);
}

void fjq_buf_put(struct fjq_req *req, struct fjq_buf *buf)
{
	if (buf->file)
		fput(buf->file);
	if (buf->mapping)
		vunmap(buf->mapping);
	for (unsigned long n = 0; n < buf->nr_pinned; n += FJQ_PIN_BATCH) {
		unpin_user_pages_dirty_lock(buf->pages + n,
					    min_t(unsigned long, buf->nr_pinned - n, FJQ_PIN_BATCH),
					    buf->written && buf->mapping);
		cond_resched();
	}
	kvfree(buf->pages);
	if (buf->nr_charged)
		atomic64_sub(buf->nr_charged, &req->mm->pinned_vm);
}

/**
 * fjq_req_length() - the size of a buffer
 * @req: the request
 * @buffer: its position in the operation's description
 *
 * Return: Bytes.  An optional buffer that is missing has none.
 */
u64 fjq_req_length(const struct fjq_req *req, unsigned int buffer)
{
	return WARN_ON_ONCE(buffer >= FJQ_MAX_BUFFERS) ? 0 : req->bufs[buffer].length;
}
EXPORT_SYMBOL_GPL(fjq_req_length);

/**
 * fjq_req_memory() - where a memory buffer is mapped
 * @req: the request
 * @buffer: its position in the operation's description
 *
 * Only a FJQ_BUFFER_F_IN_PLACE buffer may be written.  The submitter can change it
 * at any time, so no index or bound may rely on reading the same value twice.
 *
 * Return: A kernel address, aligned as the user's is.  NULL for a file or no bytes.
 */
void *fjq_req_memory(const struct fjq_req *req, unsigned int buffer)
{
	return WARN_ON_ONCE(buffer >= FJQ_MAX_BUFFERS) ? NULL : req->bufs[buffer].memory;
}
EXPORT_SYMBOL_GPL(fjq_req_memory);

/* As pread() would for the submitter, but never O_DIRECT, which @data does not suit. */
static int fjq_file_read(struct fjq_req *req, struct file *file, loff_t pos, void *data, size_t len)
{
	struct mem_cgroup *memcg = set_active_memcg(req->memcg);
	const struct cred *cred = override_creds(req->cred);
	ssize_t got = 0;

	for (; len; pos += got, data += got, len -= got) {
		struct kvec vec = { data, len };
		struct iov_iter iter;
		struct kiocb kiocb;

		init_sync_kiocb(&kiocb, file);
		kiocb.ki_flags &= ~IOCB_DIRECT;
		kiocb.ki_pos = pos;
		iov_iter_kvec(&iter, ITER_DEST, &vec, 1, len);
		got = vfs_iocb_iter_read(file, &kiocb, &iter);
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
