#include "paddle/discovery.h"

#include "paddle/side_files.h"

const char *find_weight_file(Store *store, const char *stem)
{
	const char *name = store_find(store, stem, ".pdiparams");
	const char *actual_stem = name ? strip_extension(name, ".pdiparams") : stem;

	if (is_same_string(actual_stem, stem))
		return name;

	/* A.json must not take the weights of a.json. */
	const char *owner = store_find(store, actual_stem, ".json");

	return owner && is_same_string(strip_extension(owner, ".json"), actual_stem) ? nullptr : name;
}

typedef struct {
	Store *store;
	const char *name;
	FileKind kind;
} FileProbe;

static void probe_file(void *context)
{
	FileProbe *probe = context;

	probe->kind = detect_store_file_type(open_store_file(probe->store, probe->name));
}

/* A file that is named like a program counts whatever it contains, so that its error is reported. */
static bool is_program(Store *store, const char *name)
{
	FileProbe probe = { store, name, FILE_UNKNOWN };

	if (!has_extension(name, ".json"))
		return false;
	if (strcasecmp(get_basename(name), "inference.json") == 0 ||
	    strcasecmp(get_basename(name), "__model__.json") == 0 ||
	    find_weight_file(store, strip_extension(name, ".json")))
		return true;
	/* An unrelated file that can't be opened, such as a broken link, is not an error. */
	(void)try_call(ERROR_ANY, probe_file, &probe);
	return probe.kind == FILE_PROGRAM;
}

const char **list_programs(Store *store, int depth)
{
	const char **names = list_store(store, depth), **programs = nullptr;

	for_each(name, names)
		if (is_program(store, *name))
			arrput(programs, *name);
	return programs;
}

const char **list_model_stems(Store *store, const char *directory)
{
	const char **names = list_directory(store, directory), **stems = nullptr;

	for_each(name, names)
		if (has_extension(*name, ".pdiparams") || has_extension(*name, ".pdmodel") || is_program(store, *name))
			arrput(stems, strip_extension(get_basename(*name), strrchr(*name, '.')));
	return stems;
}

bool is_beside_program(const SourceFile *file)
{
	Store *store = file->member ? open_archive(file->path, nullptr) : open_directory(get_directory(file->path));
	const char **names = list_directory(store, file->member ? get_directory(file->member) : "");
	bool is_found = false;

	for_each(name, names)
		is_found = is_found || is_program(store, *name);
	close_store(store);
	return is_found;
}

static bool resolves_into(const char *directory, const char *name, const char *target_directory)
{
	return is_same_string(get_directory(resolve_path(join_path(directory, name))), target_directory);
}

bool links_outside_model(const SourceFile *side_file)
{
	const char *directory = get_directory(side_file->path), *target = resolve_path(side_file->path);
	const char *target_directory = get_directory(target);

	/* A missing file is reported when it is opened. */
	if (side_file->member || !*target)
		return false;
	/* The model's own directory can hold private files too, such as .env. */
	if (is_same_directory(directory, target_directory))
		return !has_extension(target, ".yml") && !has_extension(target, ".yaml") &&
		       !normalize_side_file_name(get_basename(target));

	Store *store = open_directory(directory);
	const char **programs = list_programs(store, 0);
	bool is_in_cache = false;

	for_each(program, programs) {
		const char *weights = find_weight_file(store, strip_extension(*program, ".json"));

		is_in_cache |= resolves_into(directory, *program, target_directory) &&
		               (!weights || resolves_into(directory, weights, target_directory));
	}
	close_store(store);
	return !is_in_cache;
}
