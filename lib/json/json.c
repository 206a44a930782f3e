#include "json/json.h"

#include <math.h>
#include <stdlib.h>

/* An optional minus sign, and digits. */
static bool parse_digits(const char *text, int64_t *number)
{
	int sign = *text == '-' ? -1 : 1;
	const char *digit = text + (sign < 0);
	int64_t sum = 0;

	do {
		if (*digit < '0' || *digit > '9' || ckd_mul(&sum, sum, 10) || ckd_add(&sum, sum, sign * (*digit - '0')))
			return false;
	} while (*++digit);
	*number = sum;
	return true;
}

static bool parse_large_integer(const char *text, int64_t *number)
{
	int64_t large;

	if (!parse_digits(text, &large) || json_is_safe_int(large))
		return false;
	*number = large;
	return true;
}

static bool convert_to_int(double real, int64_t *number)
{
	if (real != trunc(real) || real < -0x1p63 || real >= 0x1p63)
		return false;
	*number = (int64_t)real;
	return true;
}

bool json_to_int(const Json *value, int64_t *number)
{
	if (json_is(value, JSON_NUMBER))
		return parse_digits(value->text, number) || convert_to_int(strtod(value->text, nullptr), number);
	return json_is(value, JSON_STRING) && parse_large_integer(value->text, number);
}

bool json_to_float(const Json *value, double *number)
{
	const char *text = json_get_string(value);
	int64_t large;

	if (!json_is(value, JSON_NUMBER) &&
	    !(text && (find_token("inf -inf nan", text) >= 0 || parse_large_integer(text, &large))))
		return false;
	*number = strtod(value->text, nullptr);
	return true;
}

static Json make_scalar(JsonKind kind, const char *text)
{
	return (Json){ .kind = kind, .count = (int)strlen(text), .text = text };
}

Json json_make_bool(bool value)
{
	return (Json){ .kind = value ? JSON_TRUE : JSON_FALSE };
}

Json json_encode_int(int64_t number, char buffer[static JSON_INT_BYTES])
{
	char *end = buffer + JSON_INT_BYTES - 1, *start = end;
	uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;

	*end = '\0';
	do
		*--start = (char)('0' + magnitude % 10);
	while (magnitude /= 10);
	if (number < 0)
		*--start = '-';
	return (Json){ .kind = json_is_safe_int(number) ? JSON_NUMBER : JSON_STRING,
		       .count = (int)(end - start),
		       .text = start };
}

Json json_make_int(int64_t number)
{
	char buffer[JSON_INT_BYTES];
	Json value = json_encode_int(number, buffer);

	return json_copy(&value, get_default_arena());
}

Json json_make_float(double number)
{
	int64_t integer;

	if (!isfinite(number))
		return json_make_string(isnan(number) ? "nan" : number < 0 ? "-inf" : "inf");
	if (number != 0 && convert_to_int(number, &integer))
		return json_make_int(integer);
	const char *short_text = format("%.15g", number);

	return make_scalar(JSON_NUMBER, strtod(short_text, nullptr) == number ? short_text : format("%.17g", number));
}

Json json_make_string(const char *text)
{
	return make_scalar(JSON_STRING, text);
}

Json json_make_array(int count)
{
	return (Json){ .kind = JSON_ARRAY, .count = count, .items = NEW_ARRAY(Json, count) };
}

Json json_make_ints(const int64_t *numbers, int count)
{
	Json array = json_make_array(count);

	for (int index = 0; index < count; index++)
		array.items[index] = json_make_int(numbers[index]);
	return array;
}

Json json_make_object(void)
{
	return (Json){ .kind = JSON_OBJECT };
}

void json_set(Json *object, const char *key, Json value)
{
	const Json *old = json_get_member(object, key);
	Json *members = NEW_ARRAY(Json, object->count + !old);

	for (int index = 0; index < object->count; index++)
		members[index] = object->items[index];
	value.key = key;
	members[old ? old - object->items : object->count++] = value;
	object->items = members;
}

Json json_copy(const Json *value, Arena *arena)
{
	Json copy = *value;

	if (value->key)
		copy.key = arena_strndup(arena, value->key, strlen(value->key));
	if (value->kind == JSON_NUMBER || value->kind == JSON_STRING) {
		copy.text = arena_strndup(arena, value->text, (size_t)value->count);
	} else if (value->kind >= JSON_ARRAY) {
		copy.items = arena_alloc(arena, (size_t)value->count, sizeof(Json));
		for (int index = 0; index < value->count; index++)
			copy.items[index] = json_copy(&value->items[index], arena);
	}
	return copy;
}
