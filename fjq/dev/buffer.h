/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FJQ_BUFFER_H
#define _FJQ_BUFFER_H

#include <linux/fjq.h>

/* In one memory buffer.  Its page array is then 128 MiB, which kvmalloc() can give. */
#define FJQ_MAX_MEMORY		(BITS_PER_LONG == 64 ? 64ULL << 30 : 1ULL << 30)

/* Constant from the submission of its job to the completion. */
struct fjq_buf {
	u64 length;

	struct file *file;
	loff_t offset;

	struct page **pages;
	unsigned long nr_pinned;
	unsigned long nr_charged;	/* to the request's mm */
	void *mapping;			/* of @pages */
	void *memory;			/* the first byte, within @mapping */
	bool written;
};

int fjq_buf_get(struct fjq_req *req, struct fjq_buf *buf, const struct fjq_buffer *from,
		const struct fjq_buffer_info *info);
int fjq_output_get(struct fjq_req *req, struct fjq_buf *buf, const struct fjq_buffer *from,
		   const struct fjq_buffer_info *info);
void fjq_buf_put(struct fjq_req *req, struct fjq_buf *buf);

#endif /* _FJQ_BUFFER_H */
