// SPDX-License-Identifier: GPL-2.0
/* The jobs of tools/samples/jobs: on fjq, on workqueues and serially. */

#include <linux/anon_inodes.h>
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/prandom.h>
#include <linux/uio.h>
#include <linux/vmalloc.h>

#include "../../samples/jobs/pages.c"
#include "../../samples/jobs/scrub_fjq.c"
#include "../../samples/jobs/scrub_wq.c"
#include "../../samples/jobs/tree.c"
#include "../../samples/jobs/walk_fjq.c"
#include "../../samples/jobs/walk_wq.c"
#include "bench.h"

#if IS_ENABLED(CONFIG_LZ4_COMPRESS)

#include "../../samples/jobs/chunk.c"
#include "../../samples/jobs/compress_fjq.c"
#include "../../samples/jobs/compress_wq.c"

#define TEXT_CHUNKS	512
#define TEXT_BYTES	(TEXT_CHUNKS * CHUNK_BYTES)
#define TEXT_WORD	8
#define TEXT_WORDS	1024

/* A file of TEXT_BYTES in memory, which sleeps for @delay_us at each read or write. */
struct medium {
	char *data;
	unsigned long delay_us;
};

static ssize_t medium_transfer(struct kiocb *iocb, struct iov_iter *iter)
{
	struct medium *medium = iocb->ki_filp->private_data;
	size_t len = min_t(size_t, iov_iter_count(iter), TEXT_BYTES - iocb->ki_pos);
	char *data = medium->data + iocb->ki_pos;

	if (medium->delay_us)
		usleep_range(medium->delay_us, medium->delay_us);
	if (iov_iter_rw(iter) == READ)
		len = copy_to_iter(data, len, iter);
	else
		len = copy_from_iter(data, len, iter);
	iocb->ki_pos += len;
	return len;
}

static struct file *medium_open(struct medium *medium)
{
	static const struct file_operations fops = {
		.owner = THIS_MODULE,
		.read_iter = medium_transfer,
		.write_iter = medium_transfer,
	};

	return anon_inode_getfile("[fjq_bench]", &fops, medium, O_RDWR);
}

/* Random words, and then those again in random order, so that there is something to pack. */
static void text_fill(char *text)
{
	struct rnd_state rnd;

	prandom_seed_state(&rnd, 1);
	prandom_bytes_state(&rnd, text, TEXT_WORDS * TEXT_WORD);
	for (size_t i = TEXT_WORDS; i < TEXT_BYTES / TEXT_WORD; i++)
		memcpy(text + i * TEXT_WORD, text + prandom_u32_state(&rnd) % TEXT_WORDS * TEXT_WORD,
		       TEXT_WORD);
}

static int compress_serially(struct file *in, struct file *out)
{
	struct chunk *chunk = kvmalloc(sizeof(*chunk), GFP_KERNEL);
	int err = chunk ? frame_begin(out) : -ENOMEM;

	while (!err) {
		err = chunk_read(chunk, in);
		if (err || !chunk->len)
			break;
		chunk_pack(chunk);
		err = chunk_write(chunk, out);
	}
	kvfree(chunk);
	return err ?: frame_end(out);
}

/*
 * The scheme of save_compressed_image() in kernel/power/swap.c, with work items for its
 * threads and without its CRC.  The caller reads a chunk for each thread, and then waits for
 * each and writes its chunk, before it reads again.
 */
static int compress_in_lock_step(struct file *in, struct file *out, unsigned int nr_threads)
{
	struct wq_chunk *items = kvcalloc(nr_threads, sizeof(*items), GFP_KERNEL);
	int err = items ? frame_begin(out) : -ENOMEM;
	unsigned int started = nr_threads;

	while (!err && started == nr_threads) {
		for (started = 0; started < nr_threads; started++) {
			err = chunk_read(&items[started].chunk, in);
			if (err || !items[started].chunk.len)
				break;
			INIT_WORK(&items[started].pack, wq_chunk_pack);
			queue_work(queues[UNBOUND], &items[started].pack);
		}
		for (unsigned int i = 0; i < started; i++) {
			flush_work(&items[i].pack);
			err = err ?: chunk_write(&items[i].chunk, out);
		}
	}
	kvfree(items);
	return err ?: frame_end(out);
}

/* Hibernation leaves one CPU to the caller, and has three threads at most. */
static int compress_as_hibernation(struct file *in, struct file *out)
{
	return compress_in_lock_step(in, out, clamp(num_online_cpus() - 1, 1U, 3U));
}

static int compress_in_lock_step_on_all(struct file *in, struct file *out)
{
	return compress_in_lock_step(in, out, num_online_cpus());
}

static int compress_on_unbound(struct file *in, struct file *out)
{
	return compress_on_wq(queues[UNBOUND], in, out);
}

static const struct compressor {
	const char *name;
	int (*run)(struct file *in, struct file *out);
} compressors[] = {
	{ "serial", compress_serially },
	{ "lockstep", compress_as_hibernation },
	{ "lockstep-all", compress_in_lock_step_on_all },
	{ "unbound", compress_on_unbound },
	{ "fjq", compress_on_fjq },
};

static int compress_media(const struct compressor *who, struct medium *source, struct medium *sink)
{
	struct file *in = medium_open(source), *out = medium_open(sink);
	int err = PTR_ERR_OR_ZERO(in) ?: PTR_ERR_OR_ZERO(out) ?: who->run(in, out);

	if (!IS_ERR(in))
		fput(in);
	if (!IS_ERR(out))
		fput(out);
	return err;
}

/* The slow end, if there is one, sleeps for as long as the serial compressor takes for a chunk. */
void bench_compress(struct seq_file *m, long slow)
{
	struct medium source = { vmalloc(TEXT_BYTES) }, sink = { vmalloc(TEXT_BYTES) };
	struct medium want = { vzalloc(TEXT_BYTES) };
	u64 start, chunk_us;

	if (WARN_ON(!source.data || !sink.data || !want.data))
		goto out;
	text_fill(source.data);
	start = ktime_get_ns();
	WARN_ON(compress_media(&compressors[0], &source, &want));
	chunk_us = (ktime_get_ns() - start) / TEXT_CHUNKS / NSEC_PER_USEC;
	source.delay_us = slow == SLOW_SOURCE ? chunk_us : 0;
	sink.delay_us = slow == SLOW_SINK ? chunk_us : 0;

	for (int i = 0; i < ARRAY_SIZE(compressors); i++) {
		struct stopwatch watch;

		memset(sink.data, 0, TEXT_BYTES);
		watch = stopwatch_start();
		WARN_ON(compress_media(&compressors[i], &source, &sink));
		report_time(m, compressors[i].name, watch, 1);
		WARN_ON(memcmp(sink.data, want.data, TEXT_BYTES));
	}
out:
	vfree(source.data);
	vfree(sink.data);
	vfree(want.data);
}

#else

void bench_compress(struct seq_file *m, long slow)
{
	pr_warn_once("fjq_bench: this kernel has no LZ4_COMPRESS, so nothing is compressed\n");
}

#endif

/* Times are for each node.  The serial walk only computes. */
void bench_walk(struct seq_file *m, long fetch_us)
{
	unsigned int count = fetch_us ? 5000 : 200000;
	struct tree_node *root = tree_create(count, fetch_us);
	struct stopwatch watch = stopwatch_start();
	u32 want;

	if (WARN_ON(!root))
		return;
	for (unsigned int i = 0; i < count; i++)
		tree_visit(&root[i]);
	if (!fetch_us)
		report_time(m, "serial", watch, count);
	want = tree_collect(root, count);

	/* The last contender is fjq.  The first run of each makes its threads. */
	for (int who = 0; who <= NR_QUEUES; who++) {
		for (int timed = 0; timed < 2; timed++) {
			watch = stopwatch_start();
			WARN_ON(who < NR_QUEUES ? walk_on_wq(queues[who], root) : walk_on_fjq(root));
			if (timed)
				report_time(m, who < NR_QUEUES ? queue_names[who] : "fjq", watch, count);
			WARN_ON(tree_collect(root, count) != want);
		}
	}
	kvfree(root);
}

/* Times are for each page, and "local" is the per cent that their own node scrubbed. */
void bench_scrub(struct seq_file *m, long one_node)
{
	static const char * const names[] = { "serial", "unbound", "fjq" };
	struct page_set *set = pages_create(SZ_256M / PAGE_SIZE,
					    one_node ? first_memory_node : NUMA_NO_NODE);

	if (WARN_ON(!set))
		return;
	for (int who = 0; who < ARRAY_SIZE(names); who++) {
		struct stopwatch watch;

		pages_soil(set);
		watch = stopwatch_start();
		if (who == 0)
			WARN_ON(pages_scrub(set, 0, set->count));
		else
			WARN_ON(who == 1 ? scrub_on_wq(queues[UNBOUND], set) : scrub_on_fjq(set));
		report_time(m, names[who], watch, set->count);
		if (nr_online_nodes > 1)
			report(m, names[who], "local", 100 * atomic_long_read(&set->nr_local),
			       set->count);
		WARN_ON(pages_count_clear(set) != set->count);
	}
	pages_destroy(set);
}
