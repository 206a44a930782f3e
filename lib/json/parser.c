/* Builds trees from yajl's events. Values stay on a stack until their container closes and its size is known. */
#include "json/parser.h"

#include <stdlib.h>

#include "json/allocator.h"

constexpr size_t MAX_UNUSED_STACK_CAPACITY = 1 << 16;

static void free_stack(void *resource)
{
	free(*(Json **)resource);
	free(resource);
}

/* realloc() remaps a large block, where a copy would need the memory of both stacks. */
void resize_json_stack(JsonParser *parser, size_t count)
{
	size_t capacity = parser->stack_size + parser->stack_size / 4 + count + 1024;

	if (!parser->heap_stack) {
		parser->heap_stack = check_allocation(calloc(1, sizeof *parser->heap_stack));
		add_cleanup(free_stack, parser->heap_stack);
	}
	Json *stack = check_allocation(realloc(*parser->heap_stack, capacity * sizeof *stack));

	if (!*parser->heap_stack)
		memcpy(stack, parser->stack, parser->stack_size * sizeof *stack);
	parser->stack = *parser->heap_stack = stack;
	parser->stack_capacity = capacity;
}

static void count_lines(JsonParser *parser, size_t end)
{
	while (parser->counted_size < end) {
		const char *newline = memchr(parser->block + parser->counted_size, '\n', end - parser->counted_size);

		parser->counted_size = newline ? (size_t)(newline + 1 - parser->block) : end;
		parser->line += newline != nullptr;
	}
}

static size_t get_consumed_size(const JsonParser *parser)
{
	return (size_t)min_int((int64_t)(parser->slice_start + yajl_get_bytes_consumed(parser->handle)),
	                       (int64_t)parser->block_size);
}

/* Advances `line` to the last byte that yajl has consumed, and returns the input offset of that byte. */
static int64_t update_position(JsonParser *parser)
{
	size_t end = get_consumed_size(parser);

	count_lines(parser, end ? end - 1 : 0);
	return parser->block_offset + (int64_t)end - 1;
}

[[noreturn]] void raise_json_error(JsonParser *parser, const char *problem)
{
	int64_t offset = max_int(update_position(parser), 0);

	/* In JSON Lines, a missing bracket is detected only on the next line, so report where the item starts. */
	if (parser->item_depth == 0)
		raise_error("%s: line %" PRId64 ": %s", parser->name, parser->depth ? parser->item.line : parser->line,
		            problem);
	raise_error("%s: line %" PRId64 ", byte %" PRId64 ": %s", parser->name, parser->line, offset, problem);
}

[[noreturn]] void raise_long_string_error(JsonParser *parser)
{
	raise_json_error(parser, format("a string, a number or a run of whitespace is longer than the limit of %d MiB",
	                                MAX_STRING_BYTES >> 20));
}

static void begin_item(JsonParser *parser)
{
	int64_t offset = update_position(parser);

	parser->item = (JsonItem){ .line = parser->line, .offset = offset, .arena = &parser->item_arena };
	parser->values_before_item = parser->value_count;
}

/* The outermost container with its complete members. A second container must be open. */
static Json get_partial_root(const JsonParser *parser)
{
	Json *root = parser->stack;

	return (Json){ .kind = root->kind, .count = parser->container_indices[1] - 1, .items = root + 1 };
}

static void save_item_text(JsonParser *parser, size_t end)
{
	size_t start = (size_t)max_int(parser->item.offset - parser->block_offset, 0);

	if (end > start)
		memcpy(arraddnptr(parser->item_text, end - start), parser->block + start, end - start);
}

static void end_item(JsonParser *parser)
{
	Json value = parser->stack[--parser->stack_size];

	if (parser->options.keeps_text && value.kind >= JSON_ARRAY) {
		save_item_text(parser, get_consumed_size(parser));
		parser->item.text = arena_strndup(parser->arena, parser->item_text, arrlenu(parser->item_text));
		arrdeln(parser->item_text, 0, arrlen(parser->item_text));
	}
	/* After a large array, the handler can use the memory of the stack. */
	if (parser->stack_capacity - parser->stack_size > MAX_UNUSED_STACK_CAPACITY + parser->stack_size)
		resize_json_stack(parser, 0);
	parser->item.value = &value;
	if (parser->depth > 1)
		parser->item.root = get_partial_root(parser);
	parser->options.handle_item(parser->options.context, &parser->item);
	parser->item.value = nullptr;
	arena_reset(parser->arena);
}

static inline void push_value(JsonParser *parser, JsonKind kind, const char *text, size_t length)
{
	if (parser->depth == parser->item_depth)
		begin_item(parser);
	*push_json_values(parser, 1) = (Json){ parser->key, kind, (int)length, { text } };
	parser->key = nullptr;
	parser->value_count++;
}

static inline int end_value(JsonParser *parser)
{
	if (parser->depth == parser->item_depth)
		end_item(parser);
	return true;
}

static inline const char *copy_token(JsonParser *parser, const void *text, size_t length)
{
	/* Only a token that yajl has unescaped or joined from several blocks can be invalid. It is outside the block.
	 */
	if ((uintptr_t)text - (uintptr_t)parser->block >= parser->block_size) {
		if (length > MAX_STRING_BYTES)
			raise_long_string_error(parser);
		if (memchr(text, 0, length))
			raise_json_error(parser, "a string contains \\u0000, which is not allowed");
	}
	return arena_strndup(parser->arena, text, length);
}

static int handle_null(void *parser)
{
	push_value(parser, JSON_NULL, nullptr, 0);
	return end_value(parser);
}

static int handle_boolean(void *parser, int value)
{
	push_value(parser, value ? JSON_TRUE : JSON_FALSE, nullptr, 0);
	return end_value(parser);
}

static int handle_number(void *parser, const char *text, size_t length)
{
	push_value(parser, JSON_NUMBER, copy_token(parser, text, length), length);
	return end_value(parser);
}

static int handle_string(void *parser, const unsigned char *text, size_t length)
{
	push_value(parser, JSON_STRING, copy_token(parser, text, length), length);
	return end_value(parser);
}

static int handle_key(void *context, const unsigned char *text, size_t length)
{
	JsonParser *parser = context;

	parser->key = copy_token(parser, text, length);
	return true;
}

static inline void open_container(JsonParser *parser, JsonKind kind)
{
	if (parser->depth == MAX_JSON_DEPTH)
		raise_json_error(parser, format("the nesting is deeper than the limit of %d", MAX_JSON_DEPTH));
	push_value(parser, kind, nullptr, 0);
	parser->container_indices[parser->depth++] = (int)parser->stack_size - 1;
}

/* Whether the keys of the open containers are `options.path`. */
static bool is_item_array(const JsonParser *parser)
{
	if (!parser->options.path || parser->depth != parser->options.path_length + 1)
		return false;
	for (int index = 0; index < parser->options.path_length; index++) {
		const char *key = parser->stack[parser->container_indices[index + 1]].key;
		const char *expected = parser->options.path[index];

		if (key && expected ? !is_same_string(key, expected) : key != expected)
			return false;
	}
	return true;
}

static void begin_item_array(JsonParser *parser)
{
	/* Of duplicate keys the last one is used, but the items of the first have been handled already. */
	if (parser->has_item_array)
		raise_json_error(parser, format("a second list of \"%s\" starts here, but only one is allowed",
		                                parser->stack[parser->stack_size - 1].key));
	parser->has_item_array = true;
	parser->item_depth = parser->depth;
	parser->arena = &parser->item_arena;
}

static int handle_object_start(void *context)
{
	JsonParser *parser = context;

	if (parser->cache)
		parser->object_start = get_consumed_size(parser) - 1;
	open_container(parser, JSON_OBJECT);
	return true;
}

static int handle_array_start(void *parser)
{
	open_container(parser, JSON_ARRAY);
	if (is_item_array(parser))
		begin_item_array(parser);
	return true;
}

static int handle_container_end(void *context)
{
	JsonParser *parser = context;

	if (parser->depth == parser->item_depth) {
		parser->item_depth = -1;
		parser->arena = get_default_arena();
	}

	int index = parser->container_indices[--parser->depth];
	Json *container = &parser->stack[index];
	size_t count = parser->stack_size - (size_t)index - 1;

	container->count = (int)count;
	container->items = memcpy(arena_alloc(parser->arena, count, sizeof(Json)), container + 1, count * sizeof(Json));
	parser->stack_size -= count;
	if (parser->depth < parser->min_depth)
		parser->min_depth = parser->depth;
	return end_value(parser);
}

void init_json_parser(JsonParser *parser, const char *name, JsonItemOptions options, Json *stack, size_t capacity)
{
	static const yajl_callbacks callbacks = {
		.yajl_null = handle_null,
		.yajl_boolean = handle_boolean,
		.yajl_number = handle_number,
		.yajl_string = handle_string,
		.yajl_map_key = handle_key,
		.yajl_start_map = handle_object_start,
		.yajl_end_map = handle_container_end,
		.yajl_start_array = handle_array_start,
		.yajl_end_array = handle_container_end,
	};

	*parser = (JsonParser){ .name = name,
		                .arena = get_default_arena(),
		                .stack = stack,
		                .stack_capacity = capacity,
		                .options = options,
		                .item_depth = -1,
		                .line = 1 };
	parser->handle = yajl_alloc(&callbacks, YAJL_ARENA, parser);
	parser->cache = options.find_cacheable ? NEW(ObjectCache) : nullptr;
	if (options.handle_item && !options.path) {
		begin_item_array(parser);
		yajl_config(parser->handle, yajl_allow_multiple_values, 1);
	}
}

void free_json_parser(void *context)
{
	JsonParser *parser = context;

	run_cleanup(free_stack, parser->heap_stack);
	arena_free(&parser->item_arena);
}

void end_json_block(JsonParser *parser)
{
	if (parser->options.keeps_text && parser->item_depth >= 0 && parser->depth > parser->item_depth)
		save_item_text(parser, parser->block_size);
	count_lines(parser, parser->block_size);
	parser->block_offset += (int64_t)parser->block_size;
	parser->block_size = parser->counted_size = 0;
}
