/* Reads the parts of a manifest that an inventory needs. pir-manifest(5) describes the format. */
#include "tools/inventory/inventory.h"

#include "storage/file_type.h"
#include "tools/split.h"

/* With `skips_known_kinds`, returns nullptr for a program, an op stream or another file that is not plain JSON. */
static const Json *read_json_file(const char *path, bool skips_known_kinds)
{
	PeekedInput input = peek_input(open_input(path));
	const Json *content = nullptr;

	if (!skips_known_kinds || input.kind == FILE_JSON) {
		if (input.kind == FILE_UTF16)
			raise_error("%s: is UTF-16 text; save it as UTF-8", input.stream.name);
		content = json_read_items(input.stream, input.start, input.size, &(JsonItemOptions){});
		if (!content)
			raise_error("%s: the JSON is empty or truncated", input.stream.name);
	}
	close_input(input.stream);
	return content;
}

static const Json *get_list_member(const char *path, const Json *content, const char *key)
{
	const Json *list = json_get_member(content, key);

	if (!json_is(list, JSON_ARRAY))
		raise_error("%s: there is no list named \"%s\"", path, key);
	return list;
}

static const char *get_string_member(const char *location, const Json *entry, const char *key)
{
	const char *string = json_get_string(json_get_member(entry, key));

	if (!string || !*string)
		raise_error("%s: \"%s\" must be a string that is not empty", location, key);
	return string;
}

typedef struct {
	const char *path;
	bool has_models;
} ManifestProbe;

/* The first bytes don't distinguish a manifest from a program with reordered keys, so look for "models". */
static void probe_manifest(void *context)
{
	ManifestProbe *probe = context;

	probe->has_models = json_get_member(read_json_file(probe->path, true), "models");
}

static bool is_manifest(const char *path)
{
	ManifestProbe probe = { .path = path };
	Arena scratch = {};

	/* A file that can't be parsed is reported later, as an unreadable model. */
	if (os_get_status(path).kind == ENTRY_FILE)
		try_call_in_arena(&scratch, probe_manifest, &probe);
	arena_free(&scratch);
	return probe.has_models;
}

void add_model_specs(ModelSpec **specs, const char *path, bool must_be_manifest)
{
	const Json *manifest = must_be_manifest || is_manifest(path) ? read_json_file(path, false) : nullptr;
	int model_number = 0;

	if (!manifest) {
		arrput(*specs, ((ModelSpec){ .path = path }));
		return;
	}
	for_each_json(entry, get_list_member(path, manifest, "models")) {
		const char *name = get_string_member(format("%s: model %d", path, ++model_number), entry, "name");
		const char *directory = get_string_member(format("%s: model '%s'", path, name), entry, "model_dir");

		if (!is_absolute_path(directory))
			directory = format("%s%s", get_directory(path), directory);
		arrput(*specs, ((ModelSpec){ name, directory }));
	}
}

static ModelSpec find_model_spec(ModelSpec *specs, const char *name)
{
	const char **available = nullptr;

	for_each(spec, specs) {
		if (!spec->name)
			continue;
		if (is_same_string(spec->name, name))
			return *spec;
		arrput(available, spec->name);
	}
	raise_error("--models: no manifest has a model '%s'; available: %s", name, format_names(available));
}

ModelSpec *select_model_specs(ModelSpec *specs, const char **names)
{
	ModelSpec *selected = nullptr;

	for_each(list, names) {
		const char **items = split_at_commas(*list);

		for_each(name, items)
			arrput(selected, find_model_spec(specs, *name));
	}
	return names ? selected : specs;
}

SubgraphTarget *read_targets(const char *path)
{
	SubgraphTarget *targets = nullptr;

	for_each_json(entry, get_list_member(path, read_json_file(path, false), "subgraph_targets")) {
		const char *id = get_string_member(format("%s: target %td", path, arrlen(targets) + 1), entry, "id");
		const char *location = format("%s: target '%s'", path, id);
		const char *label = json_get_member(entry, "label") ? get_string_member(location, entry, "label") : id;

		arrput(targets, ((SubgraphTarget){ id, label, get_string_member(location, entry, "match") }));
	}
	return targets;
}
