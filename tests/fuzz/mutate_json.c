/* Mutates one value of a JSON document, or of a sequence of documents. */
#include "fuzz.h"

#include "lower/lower.h"

typedef struct {
	Json *value, *parent;
} MutationSite;

const char **list_paddle_op_names(void)
{
	const char **names = nullptr;

	for (const PaddleOpDef *const *family = op_families; *family; family++)
		for (const PaddleOpDef *definition = *family; definition->name; definition++)
			arrput(names, definition->name);
	return names;
}

static void append_value(void *values, const JsonItem *item)
{
	arrput(*(Json **)values, json_copy(item->value, get_default_arena()));
}

static void list_sites(Json *parent, MutationSite **sites)
{
	for (int i = 0; i < json_get_length(parent); i++) {
		arrput(*sites, ((MutationSite){ &parent->items[i], parent }));
		list_sites(&parent->items[i], sites);
	}
}

static bool has_key(const Json *value, const char *key)
{
	return value->key && key ? is_same_string(value->key, key) : value->key == key;
}

/* Prefers a value with the same key and parent key: another id, shape, type or attribute. */
static Json choose_similar_value(MutationSite *sites, MutationSite site)
{
	MutationSite peer = CHOOSE_FROM(sites);

	for (int attempts = 0; attempts < 100; attempts++, peer = CHOOSE_FROM(sites))
		if (peer.value != site.value && has_key(peer.value, site.value->key) &&
		    has_key(peer.parent, site.parent->key))
			break;
	return json_copy(peer.value, get_default_arena());
}

static Json generate_string(const Json *old, const char **tokens)
{
	const char *dtype = get_dtype_name((DType)(1 + generate_index(DTYPE_BFLOAT16))), *token = CHOOSE_FROM(tokens);

	if (has_key(old, "dtype") && dtype)
		return json_make_string(dtype);
	if (has_key(old, "op") && !generate_index(4))
		return json_make_string(format("%s_", old->text));
	return json_make_string(format("%s%s", has_key(old, "#") && !strchr(token, '.') ? "1." : "", token));
}

static Json generate_replacement(MutationSite *sites, MutationSite site, const char **tokens)
{
	const Json *old = site.value;
	int64_t number = 0;

	if (!generate_index(4))
		return choose_similar_value(sites, site);
	if (!generate_index(16))
		return generate_index(2) ? json_copy(CHOOSE_FROM(sites).value, get_default_arena())
		                         : (Json){ .kind = generate_index(2) ? JSON_NULL : JSON_ARRAY };
	if (old->kind == JSON_TRUE || old->kind == JSON_FALSE)
		return json_make_bool(old->kind == JSON_FALSE);
	if (old->kind == JSON_STRING)
		return generate_string(old, tokens);
	if (old->kind == JSON_NUMBER)
		return json_to_int(old, &number) && generate_index(8) ? json_make_int(generate_int(number))
		                                                      : json_make_float(generate_float());
	return choose_similar_value(sites, site);
}

/* Replaces the item with `copy_count` copies of it. */
static void repeat_item(MutationSite site, int copy_count)
{
	Json *items = nullptr;

	for_each_json(item, site.parent)
		for (int i = 0; i < (item == site.value ? copy_count : 1); i++)
			arrput(items, *item);
	site.parent->items = items;
	site.parent->count = (int)arrlen(items);
}

/* Operands with equal dtypes or dims stay equal, so that they pass the consistency checks. */
static void replace_equal_values(MutationSite *sites, MutationSite site, Json new)
{
	const char *old = json_serialize(site.value), *key = site.value->key;

	new.key = key;
	for_each(other, sites)
		if (other->value->kind == new.kind && has_key(other->value, key) &&
		    has_key(other->parent, site.parent->key) && is_same_string(json_serialize(other->value), old))
			*other->value = new;
}

/* Prefers attributes, operands and list items, which affect more code than other members. */
static MutationSite choose_site(MutationSite *sites)
{
	MutationSite site = CHOOSE_FROM(sites);

	for (int attempts = (int)generate_index(4); attempts > 0 && !has_key(site.parent, "attrs") &&
	                                            !has_key(site.parent, "in") && site.parent->kind != JSON_ARRAY;
	     attempts--)
		site = CHOOSE_FROM(sites);
	return site;
}

Bytes mutate_json(Bytes input, const char **tokens)
{
	Json *values = nullptr;
	MutationSite *sites = nullptr;

	json_read_items(open_memory_input(input), nullptr, 0,
	                &(JsonItemOptions){ .handle_item = append_value, .context = &values });

	Json root = { .kind = JSON_ARRAY, .count = (int)arrlen(values), .items = values };

	list_sites(&root, &sites);

	MutationSite site = choose_site(sites);
	const char *key = site.value->key;

	if (!generate_index(site.parent->kind == JSON_ARRAY ? 4 : 16)) {
		repeat_item(site, generate_index(2) ? 0 : generate_index(8) ? 2 : MAX_RANK);
	} else if (!generate_index(3)) {
		replace_equal_values(sites, site, generate_replacement(sites, site, tokens));
	} else {
		*site.value = generate_replacement(sites, site, tokens);
		site.value->key = key;
	}

	JsonWriter *writer = json_create_writer(false);

	for_each_json(value, &root) {
		json_put(writer, value);
		json_end_line(writer);
	}
	json_flush(writer, open_memory_output());
	return get_written_bytes();
}
