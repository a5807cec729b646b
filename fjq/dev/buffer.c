// SPDX-License-Identifier: GPL-2.0
/* A job's buffers: ranges of files, and pinned user memory. */

#include <linux/backing-dev.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>

#include "../compat.h"
#include "request.h"

/* Pages to pin between looks at the signals. */
#define FJQ_PIN_BATCH		4096

/* Overlayfs passes O_DIRECT on to the file below, whatever a read asks for, so open it anew. */
static int fjq_buf_drop_direct(struct fjq_req *req, struct fjq_buf *buf, const char *name)
{
	struct file *file = dentry_open(&buf->file->f_path, O_RDONLY | O_LARGEFILE,
					buf->file->f_cred);

	if (IS_ERR(file))
		return fjq_req_fail(req, PTR_ERR(file), "%s: cannot be opened without O_DIRECT", name);
	fput(buf->file);
	buf->file = file;
	return 0;
}

static int fjq_buf_get_file(struct fjq_req *req, struct fjq_buf *buf, const struct fjq_buffer *from,
			    const char *name)
{
	umode_t mode;
	u64 size;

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
	/* A block device's size is in the inode behind its node's. */
	size = i_size_read(S_ISBLK(mode) ? buf->file->f_mapping->host : file_inode(buf->file));
	if (from->type == FJQ_BUFFER_WHOLE_FILE) {
		if (from->start || from->length)
			return fjq_req_fail(req, -EINVAL, "%s: a whole file has no start or length",
					    name);
		if (!size)
			return fjq_req_fail(req, -ENODATA, "%s: the file is empty, or hides its size",
					    name);
		buf->length = size;
	}
	if (from->start > size || from->length > size - from->start)
		return fjq_req_fail(req, -ENODATA, "%s: the file has only %llu bytes", name, size);
	buf->offset = from->start;
	if (S_ISREG(mode) && buf->file->f_flags & O_DIRECT)
		return fjq_buf_drop_direct(req, buf, name);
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

/* Writeback could clean such a page and lose our later writes.  6.1 would let us pin it. */
static bool fjq_page_has_writeback(struct page *page)
{
	struct folio *folio = page_folio(page);
	bool has;

	if (folio_test_anon(folio) || folio_test_swapbacked(folio) || folio_test_hugetlb(folio))
		return false;
	folio_lock(folio);
	has = folio->mapping && mapping_can_writeback(folio->mapping);
	folio_unlock(folio);
	return has;
}

static int fjq_buf_pin(struct fjq_buf *buf, unsigned long address, unsigned long nr_pages)
{
	unsigned int flags = FOLL_LONGTERM | (buf->written ? FOLL_WRITE : 0);

	while (buf->nr_pinned < nr_pages) {
		int batch = min_t(unsigned long, nr_pages - buf->nr_pinned, FJQ_PIN_BATCH);
		int got = pin_user_pages_fast(address + buf->nr_pinned * PAGE_SIZE, batch, flags,
					      buf->pages + buf->nr_pinned);

		/* fsdax refuses with EOPNOTSUPP, which from this device means "no such operation". */
		if (got <= 0)
			return !got || got == -EOPNOTSUPP ? -EFAULT : got;
		buf->nr_pinned += got;
		for (; buf->written && got; got--) {
			if (fjq_page_has_writeback(buf->pages[buf->nr_pinned - got]))
				return -EFAULT;
		}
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
				    buf->written ? "writable, and private or shared memory" :
						   "mapped, and memory that can be pinned");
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
	if (from->type != FJQ_BUFFER_FILE && from->type != FJQ_BUFFER_WHOLE_FILE)
		return fjq_req_fail(req, -EINVAL, "%s: unknown type %u", info->name, from->type);
	if (buf->written)
		return fjq_req_fail(req, -EINVAL, "%s: is changed in place, so must be memory",
				    info->name);
	return fjq_buf_get_file(req, buf, from, info->name);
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
	return fjq_buf_get_memory(req, buf, from, info->name);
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
