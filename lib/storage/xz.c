#include "storage/xz.h"

#include "base/base.h"
#include "base/limits.h"
#include "os/file.h"

struct XzReader {
	int fd;
	int64_t offset;
	lzma_stream stream;
	lzma_action action; /* LZMA_FINISH once the file has been read */
	bool has_ended;
	uint8_t block[64 << 10];
};

XzReader *xz_open(int fd)
{
	XzReader *reader = NEW(XzReader);

	reader->fd = fd;
	reader->action = LZMA_RUN;
	if (lzma_stream_decoder(&reader->stream, MAX_DECOMPRESSOR_BYTES, LZMA_CONCATENATED) != LZMA_OK)
		raise_io_error("out of memory");
	return reader;
}

size_t xz_read(XzReader *reader, void *bytes, size_t size, lzma_ret *status)
{
	lzma_stream *stream = &reader->stream;

	stream->next_out = bytes;
	stream->avail_out = size;
	for (*status = LZMA_OK; *status == LZMA_OK && stream->avail_out && !reader->has_ended;) {
		if (!stream->avail_in && reader->action == LZMA_RUN) {
			int64_t count = os_read_at(reader->fd, reader->block, sizeof reader->block, reader->offset);

			if (count < 0) {
				*status = LZMA_PROG_ERROR;
				return 0;
			}
			reader->offset += count;
			stream->next_in = reader->block;
			stream->avail_in = (size_t)count;
			reader->action = count ? LZMA_RUN : LZMA_FINISH;
		}
		*status = lzma_code(stream, reader->action);
		reader->has_ended = *status == LZMA_STREAM_END;
	}
	if (reader->has_ended)
		*status = LZMA_OK;
	return size - stream->avail_out;
}

void xz_close(XzReader *reader)
{
	lzma_end(&reader->stream);
}
