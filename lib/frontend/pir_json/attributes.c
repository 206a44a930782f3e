/* Converts Paddle's tagged attributes to plain JSON values, which share their strings with the parsed op. */
#include "frontend/pir_json/decoder.h"

#include <stdlib.h>

#include "pir/format.h"

/* Most numbers keep their notation. Those that jq would change are encoded again. */
static Json normalize_number(const Json *number, bool is_float)
{
	constexpr int SAFE_DIGITS = 15;
	size_t integer_length = number->count <= 3 ? 0 : strcspn(number->text, ".");
	const char *exponent = number->count <= 3 ? nullptr : strpbrk(number->text, "eE");
	int64_t integer;

	if (integer_length <= SAFE_DIGITS && (!exponent || exponent[1] == '-'))
		return *number;
	if (!is_float && json_to_int(number, &integer))
		return json_make_int(integer);
	return json_make_float(strtod(number->text, nullptr));
}

static Json decode_items(const Decoder *decoder, const Json *array, Json (*decode)(const Decoder *, const Json *))
{
	Json *items = NEW_SCRATCH(decoder, Json, array->count);

	for (int index = 0; index < array->count; index++) {
		items[index] = decode(decoder, &array->items[index]);
		items[index].key = nullptr;
	}
	return (Json){ .kind = JSON_ARRAY, .count = array->count, .items = items };
}

static Json decode_untagged(const Decoder *decoder, const Json *value)
{
	if (value->kind == JSON_NUMBER)
		return normalize_number(value, false);
	return value->kind == JSON_ARRAY ? decode_items(decoder, value, decode_untagged) : *value;
}

static bool is_float_tag(const char *tag)
{
	return is_same_string(tag, "0.a_f32") || is_same_string(tag, "0.a_f64");
}

/* Paddle writes "NaN", but reads only "NAN". */
static Json decode_non_finite(const Decoder *decoder, const Json *attribute)
{
	static const char *const names[] = { "inf", "-inf", "nan", "nan" };
	const char *token = json_get_string(json_get_member(attribute, "VD"));
	int index = token ? find_token("INF -INF NaN NAN", token) : -1;

	if (index < 0)
		raise_corrupt_op_error(decoder, "an attribute has no value");
	return json_make_string(names[index]);
}

static Json decode_attribute(const Decoder *decoder, const Json *attribute)
{
	const char *tag = get_tag(decoder, attribute, "an attribute");
	const Json *data = json_get_member(attribute, "D");

	if (!data)
		return is_same_string(tag, "NULL") ? (Json){ .kind = JSON_NULL }
		                                   : decode_non_finite(decoder, attribute);
	if (data->kind == JSON_NUMBER)
		return normalize_number(data, is_float_tag(tag));
	if (data->kind == JSON_ARRAY && is_same_string(tag, "0.a_array"))
		return decode_items(decoder, data, decode_attribute);
	if (data->kind == JSON_OBJECT && is_same_string(tag, "0.a_type")) {
		VarType type = decode_type(decoder, data);

		return encode_type(&type, nullptr, decoder->item->arena);
	}
	if (json_get_item(data, 1) && is_same_string(tag, "1.a_scalar")) {
		/* The dtype is followed by the value, or by its real and imaginary parts. */
		Json parts = { .kind = JSON_ARRAY, .count = data->count - 1, .items = data->items + 1 };

		return decode_untagged(decoder, parts.count == 1 ? parts.items : &parts);
	}
	return decode_untagged(decoder, data);
}

/* Whether the attribute, or its first item, is a float that looks like an integer or a string in the op stream. */
static bool is_ambiguous_float(const Json *attribute)
{
	const Json *data = json_get_member(attribute, "D");
	const char *tag = json_get_string(json_get_member(attribute, "#"));
	int64_t integer;

	if (json_get_item(data, 0))
		return is_same_string(tag, "0.a_array") && is_ambiguous_float(data->items);
	return is_float_tag(tag) && (!data || json_to_int(data, &integer));
}

const Json *find_attribute_data(const Json *attributes, const char *name)
{
	for_each_json(entry, attributes) {
		const char *entry_name = json_get_string(json_get_member(entry, "N"));

		if (entry_name && is_same_string(entry_name, name))
			return json_get_member(json_get_member(entry, "AT"), "D");
	}
	return nullptr;
}

void decode_attributes(const Decoder *decoder, const Json *attributes, OpSpec *op)
{
	Json *attrs = &op->attrs, *float_names = &op->float_attr_names;

	op->scope = json_get_string(find_attribute_data(attributes, "struct_name"));
	*attrs = (Json){ .kind = JSON_OBJECT, .items = NEW_SCRATCH(decoder, Json, json_get_length(attributes)) };
	*float_names = (Json){ .kind = JSON_ARRAY, .items = NEW_SCRATCH(decoder, Json, json_get_length(attributes)) };
	for_each_json(entry, attributes) {
		const char *name = json_get_string(json_get_member(entry, "N"));
		const Json *attribute = json_get_member(entry, "AT");

		if (!name)
			raise_corrupt_op_error(decoder, "an attribute has no name");
		if (is_same_string(name, "struct_name"))
			continue;
		attrs->items[attrs->count] = decode_attribute(decoder, attribute);
		attrs->items[attrs->count++].key = name;
		if (is_ambiguous_float(attribute))
			float_names->items[float_names->count++] = json_make_string(name);
	}
}
