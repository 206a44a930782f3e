#include "paddle/side_files.h"

#include "paddle/discovery.h"
#include "paddle/side_file_metadata.h"
#include "paddle/yaml_tree.h"

/* A recognizer has a class for each dictionary entry, and for tokens such as blank, space, start and end. */
constexpr int MAX_SPECIAL_TOKENS = 5;

typedef struct {
	const ModelFiles *files;
	const int64_t *class_counts;
	Store *store;
	const SideFileKind *kind;
	const char *name;
	SideFiles *result;
} SideFileReader;

static bool is_own_stem(const ModelFiles *files, const char *stem)
{
	if (files->weight_stem && strcasecmp(stem, files->weight_stem) == 0)
		return true;
	return strcasecmp(stem, files->stem) == 0;
}

/* The stem of another model in the directory that the side file may describe, or nullptr. */
static const char *find_other_owner(const SideFileReader *reader)
{
	const char *program_stem = reader->kind->program_stem;

	if (is_own_stem(reader->files, program_stem))
		return nullptr;

	const char **stems = list_model_stems(reader->store, reader->files->directory), *other = nullptr;

	for_each(stem, stems) {
		if (strcasecmp(*stem, program_stem) == 0)
			return *stem;
		if (!is_own_stem(reader->files, *stem) && (!other || strcmp(*stem, other) < 0))
			other = *stem;
	}
	/* Every toolkit can also export under this name. */
	return is_own_stem(reader->files, "inference") ? nullptr : other;
}

/* The name of a renamed program doesn't tie it to the side file, so its outputs must. */
static bool matches_dictionary(const SideFileReader *reader, int entry_count)
{
	if (!entry_count || is_own_stem(reader->files, "inference"))
		return true;
	for_each(class_count, reader->class_counts)
		if (*class_count >= entry_count && *class_count <= entry_count + MAX_SPECIAL_TOKENS)
			return true;
	return false;
}

typedef struct {
	Stream input;
	FileKind kind;
	const Json *root;
} YamlFile;

static void parse_yaml_file(void *context)
{
	YamlFile *file = context;

	if (file->kind == FILE_LFS_POINTER || file->kind == FILE_WEB_PAGE)
		raise_error("%s", format_file_type_error(file->kind, FILE_CONFIGURATION));
	/* As a mapping, the dictionary is a whole tokenizer, which does not belong in the metadata. */
	file->root = read_yaml(file->input, "character_dict");
	if (!json_is(file->root, JSON_OBJECT))
		raise_error("it holds no settings");
}

/* nullptr, after a notice, if the file is not a YAML mapping. */
static const Json *read_settings(StoreFile store_file)
{
	YamlFile file = { .kind = detect_store_file_type(store_file) };

	file.input = create_store_stream(store_file);

	const Error *error = try_call(ERROR_ANY, parse_yaml_file, &file);

	if (error)
		print_notice("%s: %s; its metadata is left out", store_file.source.name, error->message);
	return error ? nullptr : file.root;
}

static void read_side_file(void *context)
{
	const SideFileReader *reader = context;
	const char *other_owner = find_other_owner(reader);
	StoreFile store_file = open_store_file(reader->store, reader->name);
	const char *path = store_file.source.name;

	if (other_owner)
		raise_error("%s: may describe the model '%s' in the same directory", path, other_owner);
	if (links_outside_model(store_file.reference))
		raise_error("%s: is a symbolic link to a file outside the model", path);
	if (store_file.source.size - store_file.start > MAX_SIDE_FILE_BYTES)
		raise_error("%s: is larger than the limit of %d MiB", path, MAX_SIDE_FILE_BYTES >> 20);

	const Json *root = reader->kind->is_opaque ? nullptr : read_settings(store_file);

	if (!matches_dictionary(reader, count_dictionary_entries(root)))
		raise_error("%s: has a dictionary of %d entries, which matches no output of this model", path,
		            count_dictionary_entries(root));
	extract_metadata(root, path, &reader->result->metadata);
	arrput(reader->result->files, *store_file.reference);
}

SideFiles read_side_files(const ModelFiles *files, const int64_t *class_counts)
{
	SideFiles result = {};
	SideFileReader reader = { files, class_counts, files->store ? files->store : files->weight_store,
		                  .result = &result };

	for (reader.kind = side_file_kinds; reader.store && reader.kind->stem; reader.kind++) {
		reader.name = store_find(reader.store, format("%s%s", files->directory, reader.kind->stem),
		                         reader.kind->extension);

		const Error *error = reader.name ? try_call(ERROR_ANY, read_side_file, &reader) : nullptr;

		if (error)
			print_notice("%s; this side file and its metadata are left out", error->message);
	}
	return result;
}
