#include "json/json.h"

#include <yajl/yajl_gen.h>

#include "json/allocator.h"

struct JsonWriter {
	yajl_gen generator;
	char *text; /* an stb_ds array */
};

/* Most fragments are one byte of punctuation, for which yajl's own buffer calls memcpy(). */
static void append_text(void *context, const char *fragment, size_t size)
{
	JsonWriter *writer = context;

	if (size == 1)
		arrput(writer->text, *fragment);
	else if (size > 0)
		memcpy(arraddnptr(writer->text, size), fragment, size);
}

static void check_status(yajl_gen_status status)
{
	if (status == yajl_max_depth_exceeded)
		raise_error("a value is nested more than %d deep, which is too deep to write", YAJL_MAX_DEPTH - 1);
	if (status != yajl_gen_status_ok)
		raise_internal_error("yajl_gen returned status %d", (int)status);
}

JsonWriter *json_create_writer(bool is_indented)
{
	JsonWriter *writer = NEW(JsonWriter);

	writer->generator = yajl_gen_alloc(YAJL_ARENA);
	yajl_gen_config(writer->generator, yajl_gen_print_callback, append_text, writer);
	yajl_gen_config(writer->generator, yajl_gen_beautify, (int)is_indented);
	yajl_gen_config(writer->generator, yajl_gen_indent_string, "  ");
	return writer;
}

void json_begin_object(JsonWriter *writer)
{
	check_status(yajl_gen_map_open(writer->generator));
}

void json_end_object(JsonWriter *writer)
{
	check_status(yajl_gen_map_close(writer->generator));
}

void json_begin_array(JsonWriter *writer)
{
	check_status(yajl_gen_array_open(writer->generator));
}

void json_end_array(JsonWriter *writer)
{
	check_status(yajl_gen_array_close(writer->generator));
}

void json_put_string(JsonWriter *writer, const char *text)
{
	check_status(yajl_gen_string(writer->generator, (const unsigned char *)text, strlen(text)));
}

static void put_bool(JsonWriter *writer, bool value)
{
	check_status(yajl_gen_bool(writer->generator, value));
}

void json_put_int(JsonWriter *writer, int64_t number)
{
	char buffer[JSON_INT_BYTES];
	Json value = json_encode_int(number, buffer);

	json_put(writer, &value);
}

void json_put(JsonWriter *writer, const Json *value)
{
	switch (value->kind) {
	case JSON_NULL:
		check_status(yajl_gen_null(writer->generator));
		break;
	case JSON_FALSE:
	case JSON_TRUE:
		put_bool(writer, value->kind == JSON_TRUE);
		break;
	case JSON_NUMBER:
		check_status(yajl_gen_number(writer->generator, value->text, (size_t)value->count));
		break;
	case JSON_STRING:
		json_put_string(writer, value->text);
		break;
	case JSON_ARRAY:
		json_begin_array(writer);
		for_each_json(item, value)
			json_put(writer, item);
		json_end_array(writer);
		break;
	case JSON_OBJECT:
		json_begin_object(writer);
		for_each_json(member, value)
			json_put_member(writer, member->key, member);
		json_end_object(writer);
		break;
	}
}

void json_put_string_member(JsonWriter *writer, const char *key, const char *text)
{
	json_put_string(writer, key);
	json_put_string(writer, text);
}

void json_put_bool_member(JsonWriter *writer, const char *key, bool value)
{
	json_put_string(writer, key);
	put_bool(writer, value);
}

void json_put_int_member(JsonWriter *writer, const char *key, int64_t number)
{
	json_put_string(writer, key);
	json_put_int(writer, number);
}

void json_put_member(JsonWriter *writer, const char *key, const Json *value)
{
	json_put_string(writer, key);
	json_put(writer, value);
}

void json_end_line(JsonWriter *writer)
{
	/* When it indents, yajl ends the line itself. */
	yajl_gen_reset(writer->generator, arrlast(writer->text) == '\n' ? nullptr : "\n");
}

void json_write_serialized(Stream output, const char *text)
{
	for (const char *next = text; (next = strpbrk(next, CONTROL_LEAD_BYTES));) {
		unsigned code_point;
		size_t length = decode_control_character(next, &code_point);
		char escape[sizeof "\\u0000"];

		if (!length) {
			next++;
			continue;
		}
		write_bytes(output, text, (size_t)(next - text));
		write_bytes(output, escape, (size_t)snprintf(escape, sizeof escape, "\\u%04x", code_point));
		text = next += length;
	}
	write_bytes(output, text, strlen(text));
}

void json_flush(JsonWriter *writer, Stream output)
{
	arrput(writer->text, '\0');
	json_write_serialized(output, writer->text);
	arrdeln(writer->text, 0, arrlen(writer->text));
}

const char *json_serialize(const Json *value)
{
	JsonWriter *writer = json_create_writer(false);

	json_put(writer, value);
	arrput(writer->text, '\0');
	return writer->text;
}
