// SPDX-License-Identifier: GPL-2.0
/* A compressor as a pipeline: reading, packing and writing all overlap. */

#include "jobs.h"

struct compress_files {
	struct file *in;
	struct file *out;
};

static int compress_read(struct fjq_worker *w, void *item, void *arg)
{
	struct compress_files *files = arg;
	struct chunk *chunk = item;

	return chunk_read(chunk, files->in) ?: (chunk->len ? 0 : FJQ_PIPELINE_END);
}

static int compress_pack(struct fjq_worker *w, void *item, unsigned int slot, void *arg)
{
	chunk_pack(item);
	return 0;
}

static int compress_write(struct fjq_worker *w, void *item, void *arg)
{
	struct compress_files *files = arg;

	return chunk_write(item, files->out);
}

int compress_on_fjq(struct file *in, struct file *out)
{
	struct compress_files files = { in, out };
	struct fjq_pipeline pipeline = {
		.source = compress_read,
		.work = compress_pack,
		.sink = compress_write,
		.item_size = sizeof(struct chunk),
		.window = CHUNK_WINDOW,
		.killable = true,
		.arg = &files,
	};

	return frame_begin(out) ?: fjq_pipeline_run(NULL, &pipeline) ?: frame_end(out);
}
