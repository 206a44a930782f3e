#include "paddle/yaml_tree.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <yaml.h>

#include "base/limits.h"

constexpr int MAX_TAG_DIRECTIVES = 64;

typedef struct {
	const char *key;
	Json value;
} NamedValue;

typedef struct {
	Stream input;
	const char *read_error;
	yaml_parser_t parser;
	yaml_event_t event;
	const char *skipped_key;
	NamedValue *anchors;
	int64_t value_count;
	const Json *root;
} Reader;

[[noreturn]] static void raise_yaml_error(yaml_mark_t mark, const char *problem)
{
	raise_error("line %zu: %s", mark.line + 1, problem);
}

/* libyaml is quadratic in %TAG lines and gives no event between them, so only here can they be stopped. */
static int read_input(void *context, unsigned char *buffer, size_t size, size_t *size_read)
{
	Reader *reader = context;

	*size_read = read_bytes(reader->input, buffer, size);
	if (reader->parser.tag_directives.top - reader->parser.tag_directives.start > MAX_TAG_DIRECTIVES)
		reader->read_error = "it has too many %TAG lines";
	return !reader->read_error;
}

static yaml_event_type_t read_event(Reader *reader)
{
	yaml_parser_t *parser = &reader->parser;

	yaml_event_delete(&reader->event);
	if (yaml_parser_parse(parser, &reader->event))
		return reader->event.type;
	if (reader->read_error || parser->error == YAML_MEMORY_ERROR)
		raise_io_error("%s", reader->read_error ? reader->read_error : "out of memory");
	if (parser->error == YAML_READER_ERROR)
		raise_error("byte %zu: this is not valid YAML (%s)", parser->problem_offset, parser->problem);
	/* An unclosed quote or bracket is detected much later, and only the context says where it is. */
	const char *context =
	        parser->context ? format(" %s from line %zu", parser->context, parser->context_mark.line + 1) : "";

	raise_yaml_error(parser->problem_mark, format("this is not valid YAML (%s%s)", parser->problem, context));
}

static void count_values(Reader *reader, int count)
{
	reader->value_count += count;
	if (reader->value_count > MAX_YAML_VALUES)
		raise_yaml_error(reader->event.start_mark,
		                 format("there are more than the limit of %d values", MAX_YAML_VALUES));
}

static const char *get_anchor(const yaml_event_t *event)
{
	const yaml_char_t *anchor = event->type == YAML_SCALAR_EVENT           ? event->data.scalar.anchor
	                            : event->type == YAML_SEQUENCE_START_EVENT ? event->data.sequence_start.anchor
	                                                                       : event->data.mapping_start.anchor;

	return anchor ? format("%s", anchor) : nullptr;
}

/* Whether the scalar's type follows from its text, as it also does for one that is tagged as a number. */
static bool is_plain(const yaml_event_t *event)
{
	static const char tags[] = YAML_INT_TAG " " YAML_FLOAT_TAG " " YAML_BOOL_TAG " " YAML_NULL_TAG;
	const char *tag = (const char *)event->data.scalar.tag;

	return event->data.scalar.plain_implicit || (tag && find_token(tags, tag) >= 0);
}

static Json read_scalar(const yaml_event_t *event)
{
	const char *text = (const char *)event->data.scalar.value;
	size_t length = event->data.scalar.length;

	if (event->data.scalar.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE && memchr(text, 0, length))
		raise_yaml_error(event->start_mark, "a string holds \\0");
	return (Json){ .kind = is_plain(event) ? YAML_PLAIN : JSON_STRING,
		       .count = (int)length,
		       .text = copy_string(text, length) };
}

static Json read_alias(Reader *reader)
{
	const char *name = (const char *)reader->event.data.alias.anchor;
	ptrdiff_t index = shgeti(reader->anchors, name);

	if (index < 0)
		raise_yaml_error(reader->event.start_mark, format("the alias *%s has no anchor before it", name));
	count_values(reader, json_get_length(&reader->anchors[index].value));
	return reader->anchors[index].value;
}

static void check_depth(const Reader *reader, int depth)
{
	if (depth > MAX_JSON_DEPTH)
		raise_yaml_error(reader->event.start_mark,
		                 format("the nesting is deeper than the limit of %d", MAX_JSON_DEPTH));
}

static bool ends_container(yaml_event_type_t type)
{
	return type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT;
}

static void merge_into(Reader *reader, NamedValue **members, const Json *mapping)
{
	if (mapping->kind != JSON_OBJECT)
		raise_yaml_error(reader->event.start_mark, "the key << needs a mapping or a list of them");
	count_values(reader, mapping->count);
	for_each_json(member, mapping)
		shput(*members, member->key, *member);
}

/* The key << brings in the members of other mappings. A mapping's own win, and then those of the first in a list. */
static Json *merge_mappings(Reader *reader, Json *own_members, Json *sources)
{
	NamedValue *members = nullptr;
	Json *items = nullptr;

	for_each(source, sources) {
		if (source->kind != JSON_ARRAY)
			merge_into(reader, &members, source);
		else
			for (int index = source->count; index-- > 0;)
				merge_into(reader, &members, &source->items[index]);
	}
	for_each(member, own_members)
		shput(members, member->key, *member);
	for (ptrdiff_t index = 0; index < shlen(members); index++)
		arrput(items, members[index].value);
	return items;
}

static Json read_node(Reader *reader, int depth, bool is_kept);

static Json read_container(Reader *reader, int depth, bool is_kept)
{
	bool is_mapping = reader->event.type == YAML_MAPPING_START_EVENT;
	Json *items = nullptr, *sources = nullptr;

	check_depth(reader, depth);
	while (!ends_container(read_event(reader))) {
		const char *key = nullptr;
		bool is_merge = false;

		if (is_mapping) {
			Json name = read_node(reader, depth + 1, is_kept);

			key = name.kind == YAML_PLAIN || name.kind == JSON_STRING ? name.text : "";
			is_merge = name.kind == YAML_PLAIN && is_same_string(key, "<<");
			read_event(reader);
		}
		bool is_skipped = key && reader->event.type == YAML_MAPPING_START_EVENT &&
		                  is_same_string(key, reader->skipped_key);
		Json item = read_node(reader, depth + 1, is_kept && !is_skipped);

		item.key = key;
		if (is_merge)
			arrput(sources, item);
		else if (is_kept)
			arrput(items, item);
	}
	if (sources)
		items = merge_mappings(reader, items, sources);
	return (Json){ .kind = is_mapping ? JSON_OBJECT : JSON_ARRAY, .count = (int)arrlen(items), .items = items };
}

/* Reads the node that the current event starts. One with an anchor is always kept. */
static Json read_node(Reader *reader, int depth, bool is_kept)
{
	count_values(reader, is_kept);
	if (reader->event.type == YAML_ALIAS_EVENT)
		return read_alias(reader);
	const char *anchor = get_anchor(&reader->event);
	Json node = { .kind = JSON_NULL };

	if (reader->event.type != YAML_SCALAR_EVENT)
		node = read_container(reader, depth, is_kept || anchor);
	else if (is_kept || anchor)
		node = read_scalar(&reader->event);
	if (anchor) {
		count_values(reader, !is_kept);
		shput(reader->anchors, anchor, node);
	}
	return node;
}

static void read_document(void *context)
{
	Reader *reader = context;

	read_event(reader);
	if (read_event(reader) != YAML_DOCUMENT_START_EVENT)
		return;
	read_event(reader);
	Json root = read_node(reader, 1, true);

	read_event(reader);
	if (read_event(reader) != YAML_STREAM_END_EVENT)
		raise_yaml_error(reader->event.start_mark, "a second document starts here");
	reader->root = arena_memdup(&root, sizeof root);
}

const Json *read_yaml(Stream input, const char *skipped_key)
{
	Reader reader = { .input = input, .skipped_key = skipped_key };

	if (!yaml_parser_initialize(&reader.parser))
		raise_io_error("out of memory");
	yaml_parser_set_input(&reader.parser, read_input, &reader);
	const Error *error = try_call(ERROR_ANY, read_document, &reader);

	yaml_event_delete(&reader.event);
	yaml_parser_delete(&reader.parser);
	reraise_error(error);
	return reader.root;
}

bool yaml_is_null(const Json *node)
{
	return json_is(node, YAML_PLAIN) && (!*node->text || find_token("~ null Null NULL", node->text) >= 0);
}

static Json resolve_number(const char *text)
{
	char *digits = NEW_ARRAY(char, strlen(text) + 1), *end = digits;

	for (const char *next = text; *next; next++)
		if (*next != '_' || next == text)
			*end++ = *next;
	errno = 0;
	int64_t integer = strtoll(digits, &end, 0);

	if (!*end)
		return errno ? json_make_string(text) : json_make_int(integer);
	double real = strtod(digits, &end);
	bool is_real = !*end && !digits[strspn(digits, "0123456789+-.eE")] && strpbrk(digits, ".eE");

	return is_real ? json_make_float(real) : json_make_string(text);
}

/* libyaml leaves this to its caller. Paddle's toolkits read YAML 1.1, in which "no" is false and 010 is eight. */
static Json resolve_scalar(const Json *node)
{
	const char *text = node->text;

	if (yaml_is_null(node))
		return (Json){ .kind = JSON_NULL };
	if (find_token("true True TRUE yes Yes YES on On ON", text) >= 0)
		return json_make_bool(true);
	if (find_token("false False FALSE no No NO off Off OFF", text) >= 0)
		return json_make_bool(false);
	if (find_token(".inf .Inf .INF", text + (*text == '-' || *text == '+')) >= 0)
		return json_make_float(*text == '-' ? -INFINITY : INFINITY);
	return find_token(".nan .NaN .NAN", text) >= 0 ? json_make_float(NAN) : resolve_number(text);
}

static Json resolve_node(const Json *node, int depth, int64_t *budget)
{
	Json value = *node;

	*budget -= 1 + node->count + (node->key ? (int64_t)strlen(node->key) : 0);
	if (*budget < 0 || depth > MAX_JSON_DEPTH)
		raise_error("with its aliases expanded, a value is too large or too deeply nested");
	if (node->kind == YAML_PLAIN) {
		value = resolve_scalar(node);
		value.key = node->key;
	} else if (node->kind >= JSON_ARRAY) {
		value.items = NEW_ARRAY(Json, node->count);
		for (int index = 0; index < node->count; index++)
			value.items[index] = resolve_node(&node->items[index], depth + 1, budget);
	}
	return value;
}

Json resolve_yaml(const Json *node, int limit)
{
	int64_t budget = limit;

	return resolve_node(node, 1, &budget);
}
