/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Three jobs, each written twice.  The work itself is in chunk.c, tree.c and pages.c, so
 * that each *_fjq.c and *_wq.c holds only what it takes to do that work in parallel.
 */
#ifndef _JOBS_H
#define _JOBS_H

#include <linux/cpumask.h>
#include <linux/fjq.h>
#include <linux/fs.h>
#include <linux/lz4.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

/* Compressing a file into an LZ4 frame */

#define CHUNK_BYTES	SZ_128K
#define CHUNK_WINDOW	(4 * num_online_cpus())	/* the most chunks in memory */

struct chunk {
	u64 workspace[LZ4_MEM_COMPRESS / sizeof(u64)];
	size_t len;			/* of @raw; 0 at the end of the file */
	char raw[CHUNK_BYTES];
	struct {
		__le32 len;
		char data[LZ4_COMPRESSBOUND(CHUNK_BYTES)];
	} packed;			/* as it is written */
};

int frame_begin(struct file *out);
int chunk_read(struct chunk *chunk, struct file *in);
void chunk_pack(struct chunk *chunk);
int chunk_write(const struct chunk *chunk, struct file *out);
int frame_end(struct file *out);

int compress_on_fjq(struct file *in, struct file *out);
int compress_on_wq(struct workqueue_struct *wq, struct file *in, struct file *out);

/* Walking a tree, parents before their children */

struct tree_node {
	struct tree_node *parent;
	struct tree_node *child;	/* the first */
	struct tree_node *sibling;	/* the next */
	unsigned int fetch_us;		/* how long it takes to fetch; 0 if it need not be */
	u32 key;
	u32 hash;			/* its visit writes it, and its children's read it */
};

struct tree_node *tree_create(unsigned int count, unsigned int fetch_us);
void tree_fetch(const struct tree_node *node);
void tree_visit(struct tree_node *node);
u32 tree_collect(struct tree_node *root, unsigned int count);

int walk_on_fjq(struct tree_node *root);
int walk_on_wq(struct workqueue_struct *wq, struct tree_node *root);

/* Scrubbing pages: clearing them, and checking that they read back as zeros */

#define PAGES_BATCH	256		/* so many in a row are on one node */

struct page_set {
	size_t count;
	atomic_long_t nr_local;		/* how many a CPU of their own node has scrubbed */
	struct page *pages[];
};

struct page_set *pages_create(size_t count, int node);
void pages_soil(struct page_set *set);
int pages_scrub(struct page_set *set, size_t start, size_t end);
size_t pages_count_clear(const struct page_set *set);
void pages_destroy(struct page_set *set);

int scrub_on_fjq(struct page_set *set);
int scrub_on_wq(struct workqueue_struct *wq, struct page_set *set);

#endif /* _JOBS_H */
