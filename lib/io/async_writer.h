/* Writes blocks on a thread while the caller fills the next, so that reading and writing overlap. */
#pragma once

#include <stdatomic.h>

#include "base/base.h"
#include "os/thread.h"

/* Each block is followed by spare bytes, which are not written. */
constexpr int WRITER_BLOCK_BYTES = 512 << 10;
constexpr int WRITER_SPARE_BYTES = 4096;

/* A zeroed one is closed. */
typedef struct {
	int fd;
	char *blocks;
	_Atomic int64_t submitted_count;
	Semaphore *full_blocks, *free_blocks;
	Thread *thread;
	atomic_bool is_writing;
	atomic_int error; /* an errno. Once it is set, blocks are discarded */
} AsyncWriter;

void async_writer_open(AsyncWriter *writer, int fd);
/* The block to fill. */
char *async_writer_get_block(const AsyncWriter *writer);
/* Queues the block, which is full. Returns 0, or the errno of a failed write, as does the next. */
int async_writer_submit(AsyncWriter *writer);
/* Waits for the queued blocks, and writes the first `size` bytes of the current one. */
int async_writer_finish(AsyncWriter *writer, size_t size);
/* Waits for the write in progress, and lets no other start. Async-signal-safe. */
void async_writer_cancel(AsyncWriter *writer);
/* Discards what has not been written. */
void async_writer_close(AsyncWriter *writer);
