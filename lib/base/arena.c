#include "base/base.h"

#include <stdlib.h>

#include "os/memory.h"

/*
 * A growing arena continues in huge pages, each of which costs about 50 page faults and saves 500. A persistent arena
 * does so after one small chunk, and a scratch arena after several.
 */
constexpr int SMALL_CHUNK_BYTES = 64 << 10;
constexpr int MAX_SMALL_CHUNKS = 4;
constexpr int MIN_MAPPED_BYTES = 2 * HUGE_PAGE_BYTES;

typedef struct Chunk {
	struct Chunk *older;            /* in its arena */
	struct Chunk *next, **previous; /* in the Context */
	size_t size, used;              /* `used` is for allocate_guarded() */
	int count;                      /* this chunk and the older ones */
	bool is_mapped;
	alignas(16) char bytes[];
} Chunk;

static int count_chunks(const Arena *arena)
{
	return arena->chunks ? arena->chunks->count : 0;
}

static char *add_chunk(Arena *arena, size_t size, bool is_mapped)
{
	if (is_mapped)
		size += -(sizeof(Chunk) + size) % HUGE_PAGE_BYTES;
	Chunk *chunk =
	        check_allocation(is_mapped ? os_map_huge_pages(sizeof *chunk + size) : calloc(1, sizeof *chunk + size));

	*chunk =
	        (Chunk){ arena->chunks, thread_context.chunks, &thread_context.chunks, size, 0, count_chunks(arena) + 1,
		         is_mapped };
	if (chunk->next)
		chunk->next->previous = &chunk->next;
	arena->chunks = thread_context.chunks = chunk;
	return chunk->bytes;
}

static void free_chunk(Chunk *chunk)
{
	*chunk->previous = chunk->next;
	if (chunk->next)
		chunk->next->previous = chunk->previous;
	if (chunk->is_mapped)
		os_unmap_pages(chunk, sizeof *chunk + chunk->size);
	else
		free(chunk);
}

#ifdef SANITIZED
#include <sanitizer/asan_interface.h>

/* A poisoned gap on each side shows AddressSanitizer every overrun. The capacity stays 0, so each call comes here. */
static void *allocate_guarded(Arena *arena, size_t bytes)
{
	constexpr int GAP_BYTES = 32;
	constexpr int MIN_CHUNK_BYTES = 4000;
	size_t padded_bytes = GAP_BYTES + bytes + -bytes % 16;

	if (!arena->chunks || arena->chunks->size - arena->chunks->used < padded_bytes) {
		size_t size = padded_bytes > MIN_CHUNK_BYTES ? padded_bytes : MIN_CHUNK_BYTES;

		ASAN_POISON_MEMORY_REGION(add_chunk(arena, size, false), size);
	}

	char *start = arena->chunks->bytes + arena->chunks->used + GAP_BYTES;

	arena->chunks->used += padded_bytes;
	ASAN_UNPOISON_MEMORY_REGION(start, bytes);
	return start;
}
#endif

Arena *arena_new(void)
{
	return NEW(Arena);
}

void *arena_grow(Arena *arena, size_t count, size_t size)
{
	bool is_growing = count_chunks(arena) >= (arena->is_persistent ? 1 : MAX_SMALL_CHUNKS);
	size_t bytes, chunk_size = is_growing ? HUGE_PAGE_BYTES - sizeof(Chunk) : SMALL_CHUNK_BYTES;
	/* A short-lived tensor gets a chunk of its own from malloc(), which reuses its pages. */
	size_t max_shared_bytes = arena->is_persistent ? chunk_size / 4 : SMALL_CHUNK_BYTES / 4;

	if (ckd_mul(&bytes, count, size) || bytes > PTRDIFF_MAX / 2)
		raise_error("a size overflows 64 bits");
#ifdef SANITIZED
	return allocate_guarded(arena, bytes);
#endif
	if (bytes >= max_shared_bytes)
		return add_chunk(arena, bytes, bytes >= MIN_MAPPED_BYTES);
	arena->next = add_chunk(arena, chunk_size, is_growing);
	arena->capacity = chunk_size;
	return arena_bump(arena, bytes);
}

void arena_free(Arena *arena)
{
	for (Chunk *chunk = arena->chunks, *older; chunk; chunk = older) {
		older = chunk->older;
		free_chunk(chunk);
	}
	*arena = (Arena){ .is_persistent = arena->is_persistent };
}

void arena_free_block(Arena *arena, void *block)
{
	/* A block of this size has a chunk of its own. */
	if (!block || get_block_size(block) < HUGE_PAGE_BYTES / 4)
		return;
	for (Chunk **link = &arena->chunks, *chunk; (chunk = *link); link = &chunk->older) {
		if (chunk->bytes + sizeof(size_t) == block) {
			*link = chunk->older;
			free_chunk(chunk);
			return;
		}
	}
}

void arena_reset(Arena *arena)
{
	Chunk *chunk = arena->chunks;

	if (!arena->next || chunk->older) {
		arena_free(arena);
		return;
	}
	memset(chunk->bytes, 0, chunk->size - arena->capacity);
	arena->next = chunk->bytes;
	arena->capacity = chunk->size;
}

void free_all_arenas(void)
{
	for (Chunk *chunk = thread_context.chunks, *next; chunk; chunk = next) {
		next = chunk->next;
		free_chunk(chunk);
	}
	thread_context.arena = (Arena){ .is_persistent = true };
}

void *arena_memdup(const void *bytes, size_t size)
{
	char *copy = NEW_ARRAY(char, size);

	return size ? memcpy(copy, bytes, size) : copy;
}
