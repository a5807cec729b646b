// SPDX-License-Identifier: GPL-2.0
/* The compressor on workqueues: the caller reads, @wq packs, and an ordered queue writes. */

#include <linux/sched/signal.h>

#include "jobs.h"

struct wq_writer {
	struct workqueue_struct *ordered;
	struct file *out;
	int err;			/* the ordered queue writes it, and the caller peeks */
};

struct wq_chunk {
	struct work_struct pack;
	struct work_struct write;
	struct wq_writer *writer;
	struct chunk chunk;
};

static void wq_chunk_pack(struct work_struct *work)
{
	chunk_pack(&container_of(work, struct wq_chunk, pack)->chunk);
}

static void wq_chunk_write(struct work_struct *work)
{
	struct wq_chunk *item = container_of(work, struct wq_chunk, write);
	struct wq_writer *writer = item->writer;

	flush_work(&item->pack);
	if (!writer->err)
		WRITE_ONCE(writer->err, chunk_write(&item->chunk, writer->out));
}

int compress_on_wq(struct workqueue_struct *wq, struct file *in, struct file *out)
{
	struct wq_writer writer = { .ordered = alloc_ordered_workqueue("writer", 0), .out = out };
	unsigned int window = CHUNK_WINDOW;
	struct wq_chunk *ring = kvcalloc(window, sizeof(*ring), GFP_KERNEL);
	int err = ring && writer.ordered ? frame_begin(out) : -ENOMEM;

	for (unsigned int i = 0; !err && i < window; i++) {
		INIT_WORK(&ring[i].pack, wq_chunk_pack);
		INIT_WORK(&ring[i].write, wq_chunk_write);
		ring[i].writer = &writer;
	}
	for (unsigned int i = 0; !err && !READ_ONCE(writer.err); i = (i + 1) % window) {
		flush_work(&ring[i].write);
		err = fatal_signal_pending(current) ? -EINTR : chunk_read(&ring[i].chunk, in);
		if (err || !ring[i].chunk.len)
			break;
		queue_work(wq, &ring[i].pack);
		queue_work(writer.ordered, &ring[i].write);
	}
	if (writer.ordered)
		destroy_workqueue(writer.ordered);
	kvfree(ring);
	return err ?: writer.err ?: frame_end(out);
}
