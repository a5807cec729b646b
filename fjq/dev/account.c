// SPDX-License-Identifier: GPL-2.0
/*
 * What the buffers of one user's jobs hold, over all of that user's processes and descriptors.
 * A count for each process would bound nothing, since a job can outlive its submitter.
 *
 * Pinned pages count against RLIMIT_MEMLOCK, in the counter that io_uring uses too.  Copies
 * count against max_scratch.
 */

#include <linux/cred.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/user.h>
#include <linux/xarray.h>

#include "../compat.h"
#include "account.h"
#include "request.h"

struct fjq_account {
	struct user_struct *user;	/* constant; the account has a reference */
	struct list_head node;		/* fjq_accounts_lock */
	unsigned int nr_buffers;	/* fjq_accounts_lock */
	atomic_long_t copied;		/* pages */
	atomic_long_t pinned;		/* pages, on a kernel whose @user has no such counter */
	struct mutex lock;
	struct xarray folios;		/* @lock: by PFN, the holds on each large folio */
};

static DEFINE_SPINLOCK(fjq_accounts_lock);
static LIST_HEAD(fjq_accounts);

static struct fjq_account *fjq_account_find(struct user_struct *user)
{
	struct fjq_account *account;

	list_for_each_entry(account, &fjq_accounts, node) {
		if (account->user == user)
			return account;
	}
	return NULL;
}

/* The calling user's account, with a reference, or NULL if there is no memory. */
struct fjq_account *fjq_account_get(void)
{
	struct fjq_account *fresh = kzalloc_obj(*fresh, GFP_KERNEL_ACCOUNT), *account;

	if (!fresh)
		return NULL;
	mutex_init(&fresh->lock);
	xa_init_flags(&fresh->folios, XA_FLAGS_ACCOUNT);

	spin_lock(&fjq_accounts_lock);
	account = fjq_account_find(current_user());
	if (!account) {
		swap(account, fresh);
		account->user = get_current_user();
		list_add(&account->node, &fjq_accounts);
	}
	account->nr_buffers++;
	spin_unlock(&fjq_accounts_lock);
	kfree(fresh);
	return account;
}

void fjq_account_put(struct fjq_account *account)
{
	bool last;

	spin_lock(&fjq_accounts_lock);
	last = !--account->nr_buffers;
	if (last)
		list_del(&account->node);
	spin_unlock(&fjq_accounts_lock);
	if (!last)
		return;
	xa_destroy(&account->folios);
	free_uid(account->user);
	kfree(account);
}

static int fjq_add_within(atomic_long_t *count, long nr_pages, unsigned long limit_bytes)
{
	long old = atomic_long_read(count);

	do {
		if (nr_pages > 0 && old + nr_pages > limit_bytes >> PAGE_SHIFT)
			return -EDQUOT;
	} while (!atomic_long_try_cmpxchg(count, &old, old + nr_pages));
	return 0;
}

/* Returns 0, or -EDQUOT at the caller's limit.  Any thread may give pages back, by a minus. */
int fjq_account_pin(struct fjq_account *account, long nr_pages)
{
	return fjq_add_within(fjq_locked_vm(account->user, &account->pinned), nr_pages,
			      rlimit(RLIMIT_MEMLOCK));
}

/* The same for pages of kernel memory that hold copies. */
int fjq_account_copy(struct fjq_account *account, long nr_pages)
{
	return fjq_add_within(&account->copied, nr_pages, READ_ONCE(fjq_max_scratch));
}

/* Pay for pinned pages out of *@credit, which fjq_account_pin() has charged, as far as it goes. */
int fjq_account_spend(struct fjq_account *account, long nr_pages, long *credit)
{
	int err = nr_pages > *credit ? fjq_account_pin(account, nr_pages - *credit) : 0;

	if (!err)
		*credit -= min(nr_pages, *credit);
	return err;
}

/*
 * A pin on one page of a large folio keeps all of it, so the user pays for all of it, but only
 * once however many buffers lie in it.  A pinned folio cannot be split.
 */
int fjq_account_hold_folio(struct fjq_account *account, struct folio *folio, long *credit)
{
	unsigned long pfn = folio_pfn(folio), holds;
	int err;

	mutex_lock(&account->lock);
	holds = xa_to_value(xa_load(&account->folios, pfn));
	err = xa_err(xa_store(&account->folios, pfn, xa_mk_value(holds + 1), GFP_KERNEL_ACCOUNT)) ?:
	      fjq_account_spend(account, holds ? 0 : folio_nr_pages(folio), credit);
	if (err && !holds)
		xa_erase(&account->folios, pfn);
	mutex_unlock(&account->lock);
	return err;
}

void fjq_account_drop_folio(struct fjq_account *account, struct folio *folio)
{
	unsigned long pfn = folio_pfn(folio), holds;

	mutex_lock(&account->lock);
	holds = xa_to_value(xa_load(&account->folios, pfn)) - 1;
	/* The entry exists, so this allocates nothing. */
	xa_store(&account->folios, pfn, holds ? xa_mk_value(holds) : NULL, GFP_KERNEL);
	if (!holds)
		fjq_account_pin(account, -(long)folio_nr_pages(folio));
	mutex_unlock(&account->lock);
}
