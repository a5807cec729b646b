// SPDX-License-Identifier: GPL-2.0
/* The steps of writing an LZ4 frame whose blocks do not depend on each other. */

#include "jobs.h"

static int write_all(struct file *out, const void *data, size_t len)
{
	while (len) {
		ssize_t n = kernel_write(out, data, len, &out->f_pos);

		if (n <= 0)
			return n ?: -EIO;
		data += n;
		len -= n;
	}
	return 0;
}

int frame_begin(struct file *out)
{
	static const u8 header[] = {
		0x04, 0x22, 0x4d, 0x18,	/* the magic number */
		0x60,			/* version 1, independent blocks, no checksums */
		0x50,			/* no block is over 256 KiB, even if packing grew it */
		0xfb,			/* a hash of those two bytes */
	};

	return write_all(out, header, sizeof(header));
}

/* Fills the chunk even from a pipe, so that the output depends on the data alone. */
int chunk_read(struct chunk *chunk, struct file *in)
{
	for (chunk->len = 0; chunk->len < CHUNK_BYTES;) {
		ssize_t n = kernel_read(in, chunk->raw + chunk->len, CHUNK_BYTES - chunk->len,
					&in->f_pos);

		if (n <= 0)
			return n;
		chunk->len += n;
	}
	return 0;
}

/* With room for the worst case, LZ4 cannot fail. */
void chunk_pack(struct chunk *chunk)
{
	int len = LZ4_compress_default(chunk->raw, chunk->packed.data, chunk->len,
				       sizeof(chunk->packed.data), chunk->workspace);

	chunk->packed.len = cpu_to_le32(len);
}

int chunk_write(const struct chunk *chunk, struct file *out)
{
	return write_all(out, &chunk->packed, sizeof(__le32) + le32_to_cpu(chunk->packed.len));
}

int frame_end(struct file *out)
{
	__le32 no_block = 0;

	return write_all(out, &no_block, sizeof(no_block));
}
