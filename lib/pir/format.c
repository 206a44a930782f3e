#include "pir/format.h"

#include <limits.h>

static Json encode_int(int64_t number, Arena *arena)
{
	return json_encode_int(number, arena_alloc(arena, JSON_INT_BYTES, 1));
}

static void append_member(Json *object, const char *key, Json value)
{
	value.key = key;
	object->items[object->count++] = value;
}

static Json allocate_array(int count, Arena *arena)
{
	return (Json){ .kind = JSON_ARRAY, .count = count, .items = arena_alloc(arena, (size_t)count, sizeof(Json)) };
}

Json encode_type(const VarType *type, const int64_t *id, Arena *arena)
{
	constexpr int MAX_MEMBERS = 3;
	Json object = { .kind = JSON_OBJECT, .items = arena_alloc(arena, MAX_MEMBERS, sizeof(Json)) }, array;

	if (id)
		append_member(&object, "id", encode_int(*id, arena));
	switch (type->kind) {
	case VAR_NONE:
		append_member(&object, "absent", json_make_bool(true));
		break;
	case VAR_TENSOR:
		array = allocate_array(type->dims.count, arena);
		for (int axis = 0; axis < array.count; axis++)
			array.items[axis] = encode_int(type->dims.at[axis], arena);
		append_member(&object, "dtype", json_make_string(get_dtype_name(type->dtype)));
		append_member(&object, "shape", array);
		break;
	case VAR_LIST:
		array = allocate_array(type->item_count, arena);
		for (int index = 0; index < array.count; index++)
			array.items[index] = encode_type(&type->items[index], nullptr, arena);
		append_member(&object, "list", array);
		break;
	case VAR_ARRAY:
		append_member(&object, "array",
		              encode_type(&(VarType){ .kind = VAR_TENSOR, .dtype = type->dtype, .dims = type->dims },
		                          nullptr, arena));
		break;
	case VAR_OTHER:
		if (type->name)
			append_member(&object, "other", json_make_string(type->name));
		break;
	}
	return object;
}

/* JSON strings are Unicode, so a path that is not printable UTF-8 is encoded as an array of bytes. */
static Json encode_path(const char *path)
{
	if (is_same_string(escape_string(path), path))
		return json_make_string(path);
	Json bytes = json_make_array((int)strlen(path));

	for (int index = 0; index < bytes.count; index++)
		bytes.items[index] = json_make_int((unsigned char)path[index]);
	return bytes;
}

static const char *decode_path(const Json *encoded)
{
	if (json_is(encoded, JSON_STRING))
		return copy_string(encoded->text, (size_t)encoded->count);
	if (!json_is(encoded, JSON_ARRAY))
		return nullptr;
	char *path = NEW_ARRAY(char, encoded->count + 1);

	for (int index = 0; index < encoded->count; index++) {
		int64_t byte;

		if (!json_to_int(&encoded->items[index], &byte) || byte < 1 || byte > UCHAR_MAX)
			return nullptr;
		path[index] = (char)byte;
	}
	return path;
}

void encode_file(Json *line, const SourceFile *file)
{
	json_set(line, "path", encode_path(file->path));
	if (file->member)
		json_set(line, "member", encode_path(file->member));
	json_set(line, "size", json_make_int(file->size));
	json_set(line, "modified_ns", json_make_int(file->modified_ns));
}

bool decode_file(const Json *line, SourceFile *file)
{
	const Json *member = json_get_member(line, "member");

	*file = (SourceFile){ .path = decode_path(json_get_member(line, "path")), .member = decode_path(member) };
	return file->path && is_stored_path_absolute(file->path) && (!member || file->member) &&
	       json_to_int(json_get_member(line, "size"), &file->size) && file->size >= 0 &&
	       json_to_int(json_get_member(line, "modified_ns"), &file->modified_ns);
}
