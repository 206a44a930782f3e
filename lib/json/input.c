/* Passes the input to yajl in blocks, and skips the objects that are in the cache. */
#include "json/parser.h"

constexpr int BLOCK_BYTES = 64 << 10;
constexpr int SMALL_BLOCK_BYTES = 16 << 10;
constexpr int INITIAL_STACK_CAPACITY = 256;

/* The limits are checked once per block, so they can be exceeded by one block. */
static void check_limits(JsonParser *parser, bool has_new_value)
{
	parser->bytes_without_value = has_new_value ? 0 : parser->bytes_without_value + (int64_t)parser->block_size;
	if (parser->bytes_without_value > MAX_STRING_BYTES)
		raise_long_string_error(parser);
	if (parser->value_count - parser->values_before_item > MAX_JSON_VALUES)
		raise_json_error(parser, format("one record has more than the limit of %d values", MAX_JSON_VALUES));
	if (parser->block_offset - parser->item.offset > MAX_RECORD_BYTES)
		raise_json_error(parser,
		                 format("one record is longer than the limit of %d MiB", MAX_RECORD_BYTES >> 20));
}

static void parse_slice(JsonParser *parser, size_t start, size_t end)
{
	parser->slice_start = start;
	if (yajl_parse(parser->handle, (const unsigned char *)parser->block + start, end - start) != yajl_status_ok) {
		const char *cause = (const char *)yajl_get_error(parser->handle, false, nullptr, 0);

		raise_json_error(parser, format("this is not valid JSON (%.*s)", (int)strcspn(cause, ".\n"), cause));
	}
}

/* Parses from `start` up to and including `brace`. Returns whether the brace opens an object nested in an item. */
static bool parse_until_object(JsonParser *parser, size_t start, size_t brace)
{
	parser->object_start = SIZE_MAX;
	parse_slice(parser, start, brace + 1);
	return parser->object_start == brace && parser->item_depth >= 0 && parser->depth > parser->item_depth + 1;
}

/*
 * The opening brace at `start` has been parsed. Returns the offset at which yajl continues: on a cache hit, that of
 * the closing brace.
 */
static size_t parse_cacheable_object(JsonParser *parser, CacheEntry *entry, size_t start)
{
	int64_t values_before = parser->value_count;
	int depth = parser->depth, count = entry->value.count;
	size_t end = start + entry->size;

	if (depth + entry->size / 2 > MAX_JSON_DEPTH)
		return start + 1;
	if (entry->text) {
		memcpy(push_json_values(parser, (size_t)count), entry->value.items, count * sizeof(Json));
		parser->value_count += entry->value_count;
		return end - 1;
	}
	parser->min_depth = depth;
	parse_slice(parser, start + 1, end - 1);

	bool is_still_open = parser->min_depth == depth;

	parse_slice(parser, end - 1, end);
	if (is_still_open && parser->depth < depth)
		fill_cache_entry(entry, parser->block + start, &parser->stack[parser->stack_size - 1],
		                 parser->value_count - values_before);
	return end;
}

/* Returns the offset of the first byte that is not parsed yet. */
static size_t parse_with_cache(JsonParser *parser, size_t size)
{
	const char *block = parser->block, *next = block;
	size_t offset = 0;

	while ((next = parser->options.find_cacheable(next))) {
		CacheEntry *entry = find_cache_entry(parser->cache, next);
		size_t start = (size_t)(next++ - block);

		if (entry && start + entry->size <= size) {
			bool is_object = parse_until_object(parser, offset, start);

			offset = is_object ? parse_cacheable_object(parser, entry, start) : start + 1;
			next = block + offset;
		}
	}
	return offset;
}

static void parse_block(JsonParser *parser, const char *block, size_t size)
{
	int64_t values_before = parser->value_count;
	size_t valid_size = find_unpaired_surrogate(&parser->escape, block, size);

	parser->block = block;
	parser->block_size = size;
	parse_slice(parser, parser->cache ? parse_with_cache(parser, valid_size) : 0, valid_size);
	if (valid_size < size)
		raise_json_error(parser, "a string contains an unpaired surrogate (\\ud800 to \\udfff)");
	check_limits(parser, parser->value_count > values_before);
	end_json_block(parser);
}

/* Returns false if the JSON is truncated. */
static bool parse_input(JsonParser *parser, Stream input, const char *prefix, size_t size)
{
	char block[BLOCK_BYTES + 1];

	if (size)
		memcpy(block, prefix, size);
	else
		size = read_bytes(input, block, SMALL_BLOCK_BYTES);
	/* Spaces replace a byte-order mark, so that offsets don't change. */
	if (size >= 3 && memcmp(block, "\xef\xbb\xbf", 3) == 0)
		memset(block, ' ', 3);
	/* Small blocks reduce the latency in a pipeline. Large ones suit a long string, which yajl rescans per block.
	 */
	for (; size; size = read_bytes(input, block, parser->bytes_without_value ? BLOCK_BYTES : SMALL_BLOCK_BYTES)) {
		block[size] = '\0';
		parse_block(parser, block, size);
	}
	parser->block = nullptr;
	/* yajl ignores an unterminated string after the last value, but rejects a newline in it. */
	return yajl_parse(parser->handle, (const unsigned char *)"\n", 1) == yajl_status_ok &&
	       yajl_complete_parse(parser->handle) == yajl_status_ok;
}

const Json *json_read_items(Stream input, const char *prefix, size_t size, const JsonItemOptions *options)
{
	Json stack[INITIAL_STACK_CAPACITY];
	JsonParser *parser = NEW(JsonParser);
	const Json *root = nullptr;

	init_json_parser(parser, input.name, *options, stack, countof(stack));
	add_cleanup(free_json_parser, parser);

	bool is_complete = parse_input(parser, input, prefix, size);

	if (is_complete && parser->item_depth == 0)
		root = NEW(Json);
	else if (is_complete && parser->stack_size)
		root = arena_memdup(parser->stack, sizeof *parser->stack);
	run_cleanup(free_json_parser, parser);
	return root;
}

Json json_parse(const char *text)
{
	Json stack[INITIAL_STACK_CAPACITY];
	JsonParser parser;

	init_json_parser(&parser, "a line", (JsonItemOptions){}, stack, countof(stack));
	parse_block(&parser, text, strlen(text));

	Json root = *parser.stack;

	free_json_parser(&parser);
	return root;
}
