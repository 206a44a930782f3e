#include "onnx/serialize/name_map.h"

/* -1 if the name has no such suffix, or one that is too large to be generated. */
static int64_t parse_number_suffix(const char *name)
{
	const char *digit = strrchr(name, '_');
	int64_t number = 0;

	if (!digit)
		return -1;
	for (digit++; *digit >= '0' && *digit <= '9' && number < INT32_MAX; digit++)
		number = number * 10 + (*digit - '0');
	return *digit ? -1 : number;
}

void *name_map_get(NameMap *map, const char *name)
{
	int64_t number = parse_number_suffix(name);

	if (number >= 0) {
		const NameEntry *first = id_find(&map->numbered, number);

		if (!first)
			return nullptr;
		if (is_same_string(first->key, name))
			return first->value;
	}
	return shget(map->others, name);
}

void **name_map_get_slot(NameMap *map, const char *name)
{
	int64_t number = parse_number_suffix(name);

	if (number >= 0) {
		NameEntry *first = id_find(&map->numbered, number);

		if (!first)
			id_add(&map->numbered, number,
			       first = arena_memdup(&(NameEntry){ name, nullptr }, sizeof *first));
		if (is_same_string(first->key, name))
			return &first->value;
	}
	ptrdiff_t index = shgeti(map->others, name);

	if (index < 0) {
		index = shlen(map->others);
		shput(map->others, name, nullptr);
	}
	return &map->others[index].value;
}

bool has_name_number(NameMap *map, int64_t number)
{
	return id_find(&map->numbered, number) != nullptr;
}
