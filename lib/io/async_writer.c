#include "io/async_writer.h"

#include <errno.h>

#include "os/file.h"
#include "os/memory.h"

constexpr int STRIDE = WRITER_BLOCK_BYTES + WRITER_SPARE_BYTES;
constexpr int BLOCK_COUNT = HUGE_PAGE_BYTES / STRIDE;

static char *get_block(const AsyncWriter *writer, int64_t index)
{
	return writer->blocks + index % BLOCK_COUNT * STRIDE;
}

static void write_block(AsyncWriter *writer, int64_t index, size_t size)
{
	if (!writer->error && !os_write(writer->fd, get_block(writer, index), size))
		writer->error = errno;
}

/* A wake-up with no queued block ends the thread. */
static void write_blocks(void *argument)
{
	AsyncWriter *writer = argument;

	for (int64_t index = 0;; index++) {
		os_wait_semaphore(writer->full_blocks, NO_TIMEOUT);
		if (index == writer->submitted_count)
			return;
		writer->is_writing = true;
		write_block(writer, index, WRITER_BLOCK_BYTES);
		writer->is_writing = false;
		os_post_semaphore(writer->free_blocks);
	}
}

static void start_thread(AsyncWriter *writer)
{
	writer->full_blocks = check_allocation(os_create_semaphore(0));
	writer->free_blocks = check_allocation(os_create_semaphore(BLOCK_COUNT - 1));
	writer->thread = os_start_thread(write_blocks, writer);
}

static void join_thread(AsyncWriter *writer)
{
	if (!writer->thread)
		return;
	os_post_semaphore(writer->full_blocks);
	os_join_thread(writer->thread);
	writer->thread = nullptr;
}

void async_writer_open(AsyncWriter *writer, int fd)
{
	*writer = (AsyncWriter){ .fd = fd, .blocks = check_allocation(os_map_huge_pages(HUGE_PAGE_BYTES)) };
	/* The caller is about to wait for its input, so the page fault costs nothing now. */
	*writer->blocks = 0;
}

char *async_writer_get_block(const AsyncWriter *writer)
{
	return get_block(writer, writer->submitted_count);
}

int async_writer_submit(AsyncWriter *writer)
{
	if (!writer->submitted_count)
		start_thread(writer);

	int64_t index = writer->submitted_count++;

	if (writer->thread) {
		os_post_semaphore(writer->full_blocks);
		os_wait_semaphore(writer->free_blocks, NO_TIMEOUT);
	} else {
		write_block(writer, index, WRITER_BLOCK_BYTES);
	}
	return writer->error;
}

int async_writer_finish(AsyncWriter *writer, size_t size)
{
	join_thread(writer);
	write_block(writer, writer->submitted_count, size);
	return writer->error;
}

void async_writer_cancel(AsyncWriter *writer)
{
	writer->error = ECANCELED;
	while (writer->is_writing)
		os_sleep(1);
}

void async_writer_close(AsyncWriter *writer)
{
	writer->error = ECANCELED;
	join_thread(writer);
	os_destroy_semaphore(writer->full_blocks);
	os_destroy_semaphore(writer->free_blocks);
	if (writer->blocks)
		os_unmap_pages(writer->blocks, HUGE_PAGE_BYTES);
	*writer = (AsyncWriter){};
}
