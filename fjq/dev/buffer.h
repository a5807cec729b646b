/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_BUFFER_H
#define _FJQ_BUFFER_H

#include <linux/fjq.h>
#include <linux/fjq/op.h>
#include <linux/time64.h>

/* In one memory buffer.  Its page array is then 128 MiB, which kvmalloc() can give. */
#define FJQ_MAX_MEMORY		(BITS_PER_LONG == 64 ? 64ULL << 30 : 1ULL << 30)

/* What shows that a regular file has changed. */
struct fjq_file_version {
	u64 size;
	struct timespec64 mtime;
	struct timespec64 ctime;
};

/* Constant from the submission of its job to the completion. */
struct fjq_buf {
	u64 length;
	bool written;

	struct file *file;
	loff_t offset;
	struct fjq_file_version version;	/* at submission */

	void __user *address;
	void *memory;			/* the first byte, within @mapping or @copy */
	struct fjq_account *account;	/* NULL with CAP_IPC_LOCK */

	/* Memory is either pinned, */
	struct page **pages;
	unsigned long nr_pinned;
	unsigned long nr_charged;	/* the first so many of those, to @account */
	void *mapping;			/* of @pages */

	/* or copied. */
	void *copy;
};

/* buffer.c */
int fjq_buf_get(struct fjq_req *req, struct fjq_buf *buf, const struct fjq_buffer *from,
		const struct fjq_buffer_info *info);
int fjq_output_get(struct fjq_req *req, struct fjq_buf *buf, const struct fjq_buffer *from,
		   const struct fjq_buffer_info *info);
void fjq_buf_put(struct fjq_req *req, struct fjq_buf *buf);

/* file.c */
int fjq_file_get(struct fjq_req *req, struct fjq_buf *buf, const struct fjq_buffer *from,
		 const char *name);
int fjq_file_read(struct fjq_req *req, struct file *file, loff_t pos, void *data, size_t len);
int fjq_file_check_unchanged(struct fjq_req *req, const struct fjq_buf *buf);

/* memory.c */
int fjq_memory_get(struct fjq_req *req, struct fjq_buf *buf, const struct fjq_buffer *from,
		   const char *name);
int fjq_memory_copy_back(const struct fjq_buf *buf, u64 length);
void fjq_memory_put(struct fjq_req *req, struct fjq_buf *buf);

#endif /* _FJQ_BUFFER_H */
