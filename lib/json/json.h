/* JSON values as trees, read and written with yajl. */
#pragma once

#include "io/stream.h"

typedef enum { JSON_NULL, JSON_FALSE, JSON_TRUE, JSON_NUMBER, JSON_STRING, JSON_ARRAY, JSON_OBJECT } JsonKind;

typedef struct Json {
	const char *key; /* set on the members of an object */
	JsonKind kind;
	int count; /* items, members, or bytes of text */
	union {
		const char *text; /* a number keeps its source text, because a double would round an int64 */
		struct Json *items;
	};
} Json;

/* nullptr has no kind, so that lookups can be chained. */
static inline bool json_is(const Json *value, JsonKind kind)
{
	return value && value->kind == kind;
}

/* The number of items or members: 0 for nullptr and for anything but an array or an object. */
static inline int json_get_length(const Json *value)
{
	return value && value->kind >= JSON_ARRAY ? value->count : 0;
}

/* nullptr if `array` is nullptr, is not an array, or is too short. */
static inline const Json *json_get_item(const Json *array, int index)
{
	return json_is(array, JSON_ARRAY) && index < array->count ? &array->items[index] : nullptr;
}

/* nullptr unless `value` is a string. */
static inline const char *json_get_string(const Json *value)
{
	return json_is(value, JSON_STRING) ? value->text : nullptr;
}

/* Visits a pointer to each item or member. */
#define for_each_json(item, container)                                                                                 \
	for (const Json *item##_parent = (container),                                                                  \
	                *(item) = json_get_length(item##_parent) ? item##_parent->items : nullptr;                     \
	     (item) && (item) < item##_parent->items + item##_parent->count; (item)++)

/* nullptr if `object` is nullptr, is not an object, or lacks the key. Of duplicate keys, jq uses the last too. */
static inline const Json *json_get_member(const Json *object, const char *key)
{
	if (!json_is(object, JSON_OBJECT))
		return nullptr;
	for (int index = object->count; index-- > 0;)
		if (is_same_string(key, object->items[index].key))
			return &object->items[index];
	return nullptr;
}

/*
 * Both accept any number notation, and the strings for numbers that JSON or jq can't represent: "inf", "-inf", "nan"
 * and the digits of a large integer. They return false for anything else. json_to_int() also rejects fractions.
 */
bool json_to_int(const Json *value, int64_t *number);
bool json_to_float(const Json *value, double *number);

/* Whether a double, and so jq, represents every integer from 0 to `number` exactly. */
static inline bool json_is_safe_int(int64_t number)
{
	return number >= -(INT64_C(1) << 53) && number <= INT64_C(1) << 53;
}

/* Constructors. Numbers are encoded as json_to_int() and json_to_float() read them. Strings are not copied. */
Json json_make_bool(bool value);
Json json_make_int(int64_t number);
/* json_make_int() without allocation: the result points into `buffer`. */
constexpr int JSON_INT_BYTES = sizeof "-9223372036854775808";
Json json_encode_int(int64_t number, char buffer[static JSON_INT_BYTES]);
Json json_make_float(double number);
Json json_make_string(const char *text);
Json json_make_ints(const int64_t *numbers, int count);
/* Its items are null until they are assigned. */
Json json_make_array(int count);
Json json_make_object(void);
/* Replaces or appends a member. Other copies of `object` do not change. */
void json_set(Json *object, const char *key, Json value);
/* A deep copy. */
Json json_copy(const Json *value, Arena *arena);

/* Parsing. A byte-order mark is skipped, base/limits.h applies, and invalid JSON raises an error. */
typedef struct {
	const Json *value;    /* valid only until the handler returns, like the other fields */
	int64_t line, offset; /* where it starts */
	const char *text;     /* with `keeps_text`, the source text of an array or object */
	Json root;            /* the outermost object, with the members that precede the path */
	Arena *arena;         /* scratch memory for the handler, reset after each item */
} JsonItem;

/* Selects the values that are passed to a handler one at a time, and not kept in the tree. */
typedef struct {
	const char *const *path; /* the keys that lead to their array, with nullptr for an array index */
	int path_length;         /* without a path, the input is a sequence of such values, as in JSON Lines */
	bool keeps_text;
	/* Optional. Finds the next brace in `text` that probably opens a frequent object, or returns nullptr. */
	const char *(*find_cacheable)(const char *text);
	void (*handle_item)(void *context, const JsonItem *item);
	void *context;
} JsonItemOptions;

/*
 * `prefix` has the `size` bytes that were read from `input` already. Returns the tree, which is null for a sequence,
 * or nullptr if the JSON is empty or truncated. With zeroed `options`, the tree is the whole input.
 */
const Json *json_read_items(Stream input, const char *prefix, size_t size, const JsonItemOptions *options);
/* Parses the `text` of a JsonItem. */
Json json_parse(const char *text);

/* Writing. The text is buffered until json_flush(), so an error never leaves a partial line. */
typedef struct JsonWriter JsonWriter;

JsonWriter *json_create_writer(bool is_indented);
void json_begin_object(JsonWriter *writer);
void json_end_object(JsonWriter *writer);
void json_begin_array(JsonWriter *writer);
void json_end_array(JsonWriter *writer);
/* A key, or a string. */
void json_put_string(JsonWriter *writer, const char *text);
void json_put_int(JsonWriter *writer, int64_t number);
void json_put(JsonWriter *writer, const Json *value);
/* A key and its value. */
void json_put_string_member(JsonWriter *writer, const char *key, const char *text);
void json_put_bool_member(JsonWriter *writer, const char *key, bool value);
void json_put_int_member(JsonWriter *writer, const char *key, int64_t number);
void json_put_member(JsonWriter *writer, const char *key, const Json *value);
/* Ends a top-level value and its line. Another can follow. */
void json_end_line(JsonWriter *writer);
void json_flush(JsonWriter *writer, Stream output);
/* Writes serialized JSON. Escapes the control characters that JSON allows, because a terminal interprets them. */
void json_write_serialized(Stream output, const char *text);
/* `value` on one line, without spaces. */
const char *json_serialize(const Json *value);
