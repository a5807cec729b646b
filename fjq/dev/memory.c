// SPDX-License-Identifier: GPL-2.0
/*
 * Buffers that are the submitter's memory.  They are pinned while the user's RLIMIT_MEMLOCK has
 * room, and otherwise the job works on a copy.
 *
 * Only a call that runs a job to its end may copy what the job writes, and it copies that back as
 * read() would.  After a submission the program may unmap the buffer, and a later copy back
 * would overwrite whatever had come to be at that address.
 */

#include <linux/backing-dev.h>
#include <linux/capability.h>
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>
#include <linux/user_namespace.h>
#include <linux/vmalloc.h>

#include "../compat.h"
#include "account.h"
#include "request.h"

/* Pages to pin, and bytes to copy, between looks at the signals and the scheduler. */
#define FJQ_PIN_BATCH		4096
#define FJQ_COPY_BATCH		SZ_1M

static unsigned long fjq_buf_nr_pages(const struct fjq_buf *buf)
{
	return PFN_UP(offset_in_page(buf->address) + buf->length);
}

/* How many of the pinned pages, from the one at @first on, lie in the same folio. */
static unsigned long fjq_folio_run(const struct fjq_buf *buf, unsigned long first)
{
	struct folio *folio = page_folio(buf->pages[first]);
	unsigned long end = first + 1;

	while (end < buf->nr_pinned && page_folio(buf->pages[end]) == folio)
		end++;
	return end - first;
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

/* Pay for the pages that have just been pinned.  Which folios are large shows only now. */
static int fjq_charge_pins(struct fjq_buf *buf, long *credit)
{
	while (buf->account && buf->nr_charged < buf->nr_pinned) {
		struct page **page = &buf->pages[buf->nr_charged];
		unsigned long run = fjq_folio_run(buf, buf->nr_charged);
		struct folio *folio = page_folio(*page);
		int err = 0;

		if (!folio_test_large(folio))
			err = fjq_account_spend(buf->account, run, credit);
		else if (!buf->nr_charged || page_folio(page[-1]) != folio)
			err = fjq_account_hold_folio(buf->account, folio, credit);
		if (err)
			return err;
		buf->nr_charged += run;
	}
	return 0;
}

static int fjq_pin_pages(struct fjq_req *req, struct fjq_buf *buf, unsigned long nr_pages,
			 long *credit)
{
	unsigned long start = untagged_addr((unsigned long)buf->address) & PAGE_MASK;
	unsigned int flags = FOLL_LONGTERM | (buf->written ? FOLL_WRITE : 0);

	while (buf->nr_pinned < nr_pages) {
		int batch = min_t(unsigned long, nr_pages - buf->nr_pinned, FJQ_PIN_BATCH);
		unsigned long address = start + buf->nr_pinned * PAGE_SIZE;
		struct page **pages = buf->pages + buf->nr_pinned;
		int got, err;

		/* A fault can block for ever, so take one only when all that is pinned is paid for. */
		got = pin_user_pages_fast(address, batch, flags | FOLL_NOFAULT, pages);
		if (got <= 0)
			got = pin_user_pages_fast(address, 1, flags, pages);
		/* fsdax gives EOPNOTSUPP, which from this device means "no such operation". */
		if (got <= 0)
			return !got || got == -EOPNOTSUPP ? -EFAULT : got;
		buf->nr_pinned += got;
		atomic64_add(got, &req->mm->pinned_vm);
		err = fjq_charge_pins(buf, credit);
		if (err)
			return err;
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

static void fjq_uncharge_pins(struct fjq_buf *buf)
{
	long singly = buf->nr_charged;

	for (unsigned long n = 0, run; n < buf->nr_charged; n += run) {
		struct folio *folio = page_folio(buf->pages[n]);

		run = fjq_folio_run(buf, n);
		if (folio_test_large(folio)) {
			fjq_account_drop_folio(buf->account, folio);
			singly -= run;
		}
		cond_resched();
	}
	if (singly)
		fjq_account_pin(buf->account, -singly);
	buf->nr_charged = 0;
}

/* Returns -EDQUOT if the user may pin no more.  Even after a failure, fjq_unpin() must follow. */
static int fjq_pin(struct fjq_req *req, struct fjq_buf *buf)
{
	unsigned long nr_pages = fjq_buf_nr_pages(buf);
	long credit = nr_pages;
	int err;

	/* Pay first.  Otherwise two buffers might each get half of the limit, and both fail. */
	if (buf->account && fjq_account_pin(buf->account, credit))
		return -EDQUOT;
	buf->pages = kvzalloc_objs(*buf->pages, nr_pages, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	err = buf->pages ? fjq_pin_pages(req, buf, nr_pages, &credit) : -ENOMEM;
	if (buf->account)
		fjq_account_pin(buf->account, -credit);
	if (err)
		return err;
	buf->mapping = vmap(buf->pages, nr_pages, VM_MAP,
			    buf->written ? PAGE_KERNEL : PAGE_KERNEL_RO);
	return buf->mapping ? 0 : -ENOMEM;
}

/* Where caches alias, the program would not otherwise see what was written through @mapping. */
static void fjq_flush_writes(const struct fjq_buf *buf)
{
	for (unsigned long n = 0; n < buf->nr_pinned; n += FJQ_PIN_BATCH) {
		unsigned long batch = min_t(unsigned long, buf->nr_pinned - n, FJQ_PIN_BATCH);

		flush_kernel_vmap_range(buf->mapping + n * PAGE_SIZE, batch * PAGE_SIZE);
	}
	for (unsigned long n = 0; n < buf->nr_pinned; n += fjq_folio_run(buf, n)) {
		flush_dcache_folio(page_folio(buf->pages[n]));
		cond_resched();
	}
}

static void fjq_unpin(struct fjq_req *req, struct fjq_buf *buf)
{
	bool dirty = buf->written && buf->mapping;

	if (dirty)
		fjq_flush_writes(buf);
	if (buf->mapping)
		vunmap(buf->mapping);
	fjq_uncharge_pins(buf);
	for (unsigned long n = 0; n < buf->nr_pinned; n += FJQ_PIN_BATCH) {
		unsigned long batch = min_t(unsigned long, buf->nr_pinned - n, FJQ_PIN_BATCH);

		unpin_user_pages_dirty_lock(buf->pages + n, batch, dirty);
		cond_resched();
	}
	atomic64_sub(buf->nr_pinned, &req->mm->pinned_vm);
	kvfree(buf->pages);
	buf->pages = NULL;
	buf->mapping = NULL;
	buf->nr_pinned = 0;
}

static int fjq_copy_in(struct fjq_buf *buf)
{
	void *to = buf->copy + offset_in_page(buf->address);

	for (size_t at = 0, len; at < buf->length; at += len) {
		len = min_t(size_t, buf->length - at, FJQ_COPY_BATCH);
		/* A copy back that failed half-way would leave neither the input nor the result. */
		if (buf->written && fault_in_safe_writeable(buf->address + at, len))
			return -EFAULT;
		if (copy_from_user(to + at, buf->address + at, len))
			return -EFAULT;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return 0;
}

/* The copy starts at the same offset in its page, so it is aligned as the user's memory is. */
static int fjq_copy(struct fjq_req *req, struct fjq_buf *buf, const char *name)
{
	long nr_pages = fjq_buf_nr_pages(buf);

	if (buf->written && !req->in_call)
		return fjq_req_fail(req, -EDQUOT,
				    "%s: this user may pin only %lu KiB; %s", name,
				    rlimit(RLIMIT_MEMLOCK) / SZ_1K,
				    "raise that with ulimit -l, or use fjq_run() or fjq_run_long()");
	if (fjq_account_copy(buf->account, nr_pages))
		return fjq_req_fail(req, -EDQUOT,
				    "%s: this user may pin only %lu KiB, and have %lu KiB copied; %s",
				    name, rlimit(RLIMIT_MEMLOCK) / SZ_1K,
				    READ_ONCE(fjq_max_scratch) / SZ_1K,
				    "raise ulimit -l or fjq.max_scratch");
	buf->copy = __vmalloc(nr_pages * PAGE_SIZE, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	if (buf->copy)
		return fjq_copy_in(buf);
	fjq_account_copy(buf->account, -nr_pages);
	return -ENOMEM;
}

/* @buf has its length, and whether it is written.  Even after a failure, it must be put. */
int fjq_memory_get(struct fjq_req *req, struct fjq_buf *buf, const struct fjq_buffer *from,
		   const char *name)
{
	int err;

	if (from->fd)
		return fjq_req_fail(req, -EINVAL, "%s: memory has no descriptor", name);
	if (from->length > FJQ_MAX_MEMORY)
		return fjq_req_fail(req, -EFBIG, "%s: memory is limited to %llu GiB; use a file",
				    name, FJQ_MAX_MEMORY >> 30);
	if (!from->length)
		return 0;
	buf->address = u64_to_user_ptr(from->start);
	if (from->start != (unsigned long)from->start || !access_ok(buf->address, from->length))
		return fjq_req_fail(req, -EFAULT, "%s: not an address of this process", name);

	if (!ns_capable_noaudit(&init_user_ns, CAP_IPC_LOCK)) {
		buf->account = fjq_account_get();
		if (!buf->account)
			return -ENOMEM;
	}
	err = fjq_pin(req, buf);
	if (err == -EDQUOT && buf->account) {
		fjq_unpin(req, buf);
		err = fjq_copy(req, buf, name);
	}
	if (err == -EFAULT)
		return fjq_req_fail(req, err, "%s: not all of it is %s", name,
				    buf->written ? "writable, and private or shared memory" :
						   "mapped, and memory that can be pinned");
	if (!err)
		buf->memory = (buf->mapping ?: buf->copy) + offset_in_page(buf->address);
	return err;
}

/* In the submitter: if the job wrote to a copy, bring its first @length bytes back. */
int fjq_memory_copy_back(const struct fjq_buf *buf, u64 length)
{
	if (!buf->copy || !buf->written)
		return 0;
	length = min(length, buf->length);
	for (size_t at = 0, len; at < length; at += len) {
		len = min_t(size_t, length - at, FJQ_COPY_BATCH);
		if (copy_to_user(buf->address + at, buf->memory + at, len))
			return -EFAULT;
		cond_resched();
	}
	return 0;
}

/* It may be called again, and for a buffer that is not memory. */
void fjq_memory_put(struct fjq_req *req, struct fjq_buf *buf)
{
	if (buf->pages)
		fjq_unpin(req, buf);
	if (buf->copy) {
		vfree(buf->copy);
		fjq_account_copy(buf->account, -(long)fjq_buf_nr_pages(buf));
	}
	if (buf->account)
		fjq_account_put(buf->account);
	buf->copy = NULL;
	buf->account = NULL;
}
