#include "paddle/side_file_metadata.h"

#include "base/limits.h"
#include "paddle/yaml_tree.h"

constexpr int MAX_FIELD_BYTES = 256 << 10; /* of any field except a list of lines */

static const char *get_scalar_text(const Json *node)
{
	return json_is(node, YAML_PLAIN) || json_is(node, JSON_STRING) ? node->text : nullptr;
}

static const char *encode_name(const Json *node)
{
	const char *name = yaml_is_null(node) ? nullptr : get_scalar_text(node);

	if (name && node->count > MAX_FIELD_BYTES)
		raise_error("%s is longer than the limit of %d KiB", node->key, MAX_FIELD_BYTES >> 10);
	return name;
}

/* RapidOCR splits with Python's str.splitlines(), so any of its separators would shift the later indices. */
static bool is_one_line(const char *text)
{
	for (; *text; text++)
		if (((unsigned char)*text < ' ' && strchr("\n\v\f\r\x1c\x1d\x1e", *text)) ||
		    strncmp(text, "\xc2\x85", 2) == 0 || strncmp(text, "\u2028", 3) == 0 ||
		    strncmp(text, "\u2029", 3) == 0)
			return false;
	return true;
}

/* Entries stay as written: in a dictionary, "null", "~" and a blank are characters like any other. */
static const char *encode_lines(const Json *list)
{
	int64_t size = 1;

	if (!json_get_item(list, 0))
		return nullptr;
	for_each_json(entry, list) {
		const char *text = get_scalar_text(entry);

		if (!text || !is_one_line(text))
			raise_error("entry %td of %s is not one line of text", entry - list->items + 1, list->key);
		size += entry->count + 1;
		/* An escape can double a character's size in the op stream. */
		if (size > MAX_STRING_BYTES / 2)
			raise_error("%s is longer than the limit of %d MiB", list->key, MAX_STRING_BYTES >> 21);
	}

	char *lines = NEW_ARRAY(char, size), *end = lines;

	for_each_json(entry, list) {
		end = mempcpy(end, entry->text, (size_t)entry->count);
		*end++ = '\n';
	}
	/* An empty last entry is a line only if a newline ends it. */
	if (list->items[list->count - 1].count > 0)
		end[-1] = '\0';
	return lines;
}

static const char *encode_json(const Json *node)
{
	if (!json_get_length(node))
		return nullptr;
	Json resolved = resolve_yaml(node, MAX_FIELD_BYTES);

	return json_serialize(&resolved);
}

/* Where each toolkit stores each field. "*" is any key, and the first path that has a value is used. */
static const struct {
	const char *key;
	const char *(*encode)(const Json *node);
	const char *path[4];
} fields[] = {
	{ "model_name", encode_name, { "Global", "model_name" } },
	{ "preprocess", encode_json, { "PreProcess", "transform_ops" } },
	{ "preprocess", encode_json, { "Preprocess" } },
	{ "preprocess", encode_json, { "Deploy", "transforms" } },
	{ "labels", encode_lines, { "label_list" } },
	{ "labels", encode_lines, { "PostProcess", "label_list" } },
	{ "labels", encode_lines, { "PostProcess", "*", "label_list" } },
	{ "character", encode_lines, { "PostProcess", "character_dict" } },
	/* RapidLayout reads the labels from this key. Nothing distinguishes a layout model from another detector. */
	{ "character", encode_lines, { "label_list" } },
};

static const Json *find_by_path(const Json *node, const char *const *path)
{
	if (!node || !*path)
		return node;
	if (!is_same_string(*path, "*"))
		return find_by_path(json_get_member(node, *path), path + 1);
	for_each_json(child, node) {
		const Json *match = find_by_path(child, path + 1);

		if (match)
			return match;
	}
	return nullptr;
}

static bool has_key(Metadata *metadata, const char *key)
{
	for_each(entry, metadata)
		if (is_same_string(entry->key, key))
			return true;
	return false;
}

typedef struct {
	const char *(*encode)(const Json *node);
	const Json *node;
	const char *value;
} Encoding;

static void encode_value(void *context)
{
	Encoding *encoding = context;

	encoding->value = encoding->encode(encoding->node);
}

void extract_metadata(const Json *root, const char *file_name, Metadata **metadata)
{
	for (size_t index = 0; index < countof(fields); index++) {
		if (has_key(*metadata, fields[index].key))
			continue;
		Encoding encoding = { fields[index].encode, .node = find_by_path(root, fields[index].path) };
		const Error *error = try_call(ERROR_ANY, encode_value, &encoding);

		if (error)
			print_notice("%s: %s; the metadata '%s' is left out", file_name, error->message,
			             fields[index].key);
		else if (encoding.value)
			arrput(*metadata, ((Metadata){ fields[index].key, encoding.value }));
	}
}

int count_dictionary_entries(const Json *root)
{
	return json_get_length(json_get_member(json_get_member(root, "PostProcess"), "character_dict"));
}
