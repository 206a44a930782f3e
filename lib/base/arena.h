/* Arenas: zeroed memory that is freed all at once. The thread's Context owns every arena, so an error leaks none. */
#pragma once

#include <stdckdint.h>
#include <stddef.h>
#include <string.h>

/* A zeroed one is empty. */
typedef struct {
	struct Chunk *chunks;
	char *next;
	size_t capacity;    /* the bytes left at `next`, a multiple of 8 */
	bool is_persistent; /* false for a scratch arena, which is reset often */
} Arena;

Arena *arena_new(void);
/* The slow path of arena_alloc(). */
void *arena_grow(Arena *arena, size_t count, size_t size);

static inline void *arena_bump(Arena *arena, size_t bytes)
{
	bytes = (bytes + 7) & ~(size_t)7;
	arena->next += bytes;
	arena->capacity -= bytes;
	return arena->next - bytes;
}

static inline void *arena_alloc(Arena *arena, size_t count, size_t size)
{
	size_t bytes;

	if (ckd_mul(&bytes, count, size) || bytes >= arena->capacity)
		return arena_grow(arena, count, size);
	return arena_bump(arena, bytes);
}

static inline char *arena_strndup(Arena *arena, const void *text, size_t length)
{
	return memcpy(arena_alloc(arena, length + 1, 1), text, length);
}

/* For libraries that take an allocator: get_block_size() returns `size`. */
static inline void *arena_alloc_sized(Arena *arena, size_t size)
{
	size_t *block = arena_alloc(arena, 1, sizeof *block + size);

	*block = size;
	return block + 1;
}

static inline size_t get_block_size(const void *block)
{
	return ((const size_t *)block)[-1];
}

/* Both leave the arena empty and usable. A reset keeps a single chunk for reuse. */
void arena_reset(Arena *arena);
void arena_free(Arena *arena);
/* Frees a block from arena_alloc_sized() if it is large and is in `arena`. Any other block stays allocated. */
void arena_free_block(Arena *arena, void *block);
/* For release_context(). */
void free_all_arenas(void);
