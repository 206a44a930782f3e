/* What every file needs: errors, memory, containers and strings. */
#pragma once

#include <inttypes.h>
#include <stdarg.h>
#include <stdckdint.h>
#include <stdcountof.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/context.h"
#include "base/error.h"
#include "os/libc.h"
#include "os/path.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tensor data is copied from little-endian files");

/* These allocate from the default arena. */
void *arena_memdup(const void *bytes, size_t size);
#define NEW_ARRAY(type, count) ((type *)arena_alloc(get_default_arena(), (size_t)(count), sizeof(type)))
#define NEW(type) NEW_ARRAY(type, 1)

/* Growing arrays (arrput, arrlen) and maps (hmput, shput) are stb_ds's, in the default arena. */
void *resize_container(void *old, size_t size);
#define STBDS_REALLOC(context, old, size) resize_container(old, size)
#define STBDS_FREE(context, old) arena_free_block(get_default_arena(), old)
#include <stb/stb_ds.h>

static inline uint64_t mix_hash(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 29;
}

/* Iterates with a pointer to each item of an stb_ds array. */
#define for_each(item, array)                                                                                          \
	for (typeof (&*(array))(item) = (array); (item) && (item) < (array) + arrlen(array); (item)++)

[[gnu::format(printf, 1, 2)]] char *format(const char *pattern, ...);
[[gnu::format(printf, 1, 0)]] char *vformat(const char *pattern, va_list arguments);
char *copy_string(const char *text, size_t length);
/* The directory of `path`: "", or ending in "/". */
const char *get_directory(const char *path);
/*
 * The byte length of the control character at the start of the UTF-8 `text`, or 0. That covers DEL, C1, and the
 * format characters that reorder or hide text; C0 is left to the caller.
 */
size_t decode_control_character(const char *text, unsigned *code_point);
/* Each such character starts with one of these bytes. */
#define CONTROL_LEAD_BYTES "\x7f\xc2\xd8\xe2\xef"
/* `text` with control characters and invalid UTF-8 written as \xNN, which is safe for a terminal. */
const char *escape_string(const char *text);
bool is_valid_utf8(const char *text);
/* An stb_ds array of names for a message: "a, b and 7 more", or "none". */
const char *format_names(const char **names);
/* The index of `token` in a space-separated list, or -1. */
int find_token(const char *tokens, const char *token);

static inline bool is_same_string(const char *a, const char *b)
{
	return *a == *b && strcmp(a, b) == 0;
}

/* Sizes come from untrusted files, so overflow is an error rather than a wrap. */
static inline int64_t checked_add(int64_t a, int64_t b)
{
	int64_t sum;

	if (ckd_add(&sum, a, b))
		raise_error("a size overflows 64 bits");
	return sum;
}

static inline int64_t checked_mul(int64_t a, int64_t b)
{
	int64_t product;

	if (ckd_mul(&product, a, b))
		raise_error("a size overflows 64 bits");
	return product;
}

static inline int64_t min_int(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static inline int64_t max_int(int64_t a, int64_t b)
{
	return a > b ? a : b;
}
