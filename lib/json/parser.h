/* The state shared by parser.c, which handles yajl's events, and input.c, which passes the bytes to yajl. */
#pragma once

#include <yajl/yajl_parse.h>

#include "base/limits.h"
#include "json/object_cache.h"
#include "json/surrogates.h"

typedef struct {
	const char *name; /* of the input */
	yajl_handle handle;
	Arena *arena; /* `item_arena` in the array of items, else the process arena */
	Json *stack;
	size_t stack_size, stack_capacity;
	Json **heap_stack;                     /* the Context frees it; nullptr while `stack` is the initial one */
	int container_indices[MAX_JSON_DEPTH]; /* the stack index of each open container */
	int depth;
	const char *key; /* of the next value */

	JsonItemOptions options;
	int item_depth; /* -1 outside the array of items */
	bool has_item_array;
	JsonItem item;
	Arena item_arena;
	char *item_text; /* the part of the current item that was in earlier blocks, as an stb_ds array */

	ObjectCache *cache;
	size_t object_start; /* the block offset of the last object that opened */
	int min_depth;       /* since input.c last set it */

	const char *block;
	size_t block_size;
	int64_t block_offset;
	size_t slice_start;  /* the block offset of the bytes in the current yajl_parse() call */
	size_t counted_size; /* the prefix of the block whose newlines `line` includes */
	int64_t line;
	EscapeState escape;
	int64_t value_count, values_before_item, bytes_without_value;
} JsonParser;

/* `stack` is used until it is full, and `capacity` must be positive. */
void init_json_parser(JsonParser *parser, const char *name, JsonItemOptions options, Json *stack, size_t capacity);
/* Frees the memory of a JsonParser, which invalidates its stack. */
void free_json_parser(void *context);
/* Reallocates the stack, with capacity for `count` more values. */
void resize_json_stack(JsonParser *parser, size_t count);

/* Returns the first of `count` uninitialized values at the top of the stack. */
static inline Json *push_json_values(JsonParser *parser, size_t count)
{
	if (count > parser->stack_capacity - parser->stack_size)
		resize_json_stack(parser, count);
	parser->stack_size += count;
	return parser->stack + parser->stack_size - count;
}

/* Saves what is still needed of the current block. */
void end_json_block(JsonParser *parser);
/* Both report the current input position. */
[[noreturn]] void raise_json_error(JsonParser *parser, const char *problem);
[[noreturn]] void raise_long_string_error(JsonParser *parser);
