#include "storage/store.h"

#include <ctype.h>

#include <stdlib.h>

struct Store {
	const char *prefix; /* prepended to a name to form a path, or a location for messages */
	Source opened;      /* the archive, or a directory's latest part */

	const SourceFile *archive; /* nullptr for a directory */
	const SourceFile *tar;     /* of the unpacked members, if later stages can open it */
	ArchiveIndex index;
	struct {
		const char *key;
		const Member *value;
	} *members;
	struct {
		/* A name with its last component in lower case, or a directory that has been indexed. */
		const char *key;
		const char **value;
	} *case_index;
	const SourceFile *concatenation; /* the directory within the archive that open_parameter_file() refers to */
	int64_t *concatenation_offsets;  /* of each member in it */
};

Store *open_directory(const char *path)
{
	Store *store = NEW(Store);

	store->prefix = join_path(path, "");
	store->opened.fd = store->index.unpacked.fd = -1;
	return store;
}

/* A parameter's file and the target of a hard link can have any name, so the content counts too. */
static bool is_model_file(const char *name, const void *start, size_t size)
{
	FileKind kind = detect_file_type(start, size);

	return has_extension(name, ".json") || has_extension(name, ".pdiparams") || has_extension(name, ".yml") ||
	       has_extension(name, ".yaml") || kind == FILE_WEIGHTS || kind == FILE_PROGRAM || kind == FILE_JSON ||
	       kind == FILE_CONFIGURATION;
}

/* Messages use the path as the user gave it. */
static Source open_with_name(const SourceFile *file, const char *path)
{
	Source source = source_open(file);

	source.name = path;
	return source;
}

Store *open_archive(const char *path, const char *tar_path)
{
	Store *store = NEW(Store);
	SourceFile file = describe_source_file(path);

	store->prefix = format("%s: ", path);
	store->archive = arena_memdup(&file, sizeof file);
	store->index = index_archive(open_with_name(&file, path), is_model_file, tar_path);
	store->opened = source_open(&file);
	if (!tar_path && store->index.unpacked.fd >= 0)
		cache_unpacked_members(&file, &store->index);
	for_each(member, store->index.members) {
		if (member->hard_link_name)
			member->hard_link_target = shget(store->members, member->hard_link_name);
		shput(store->members, member->name, member);
	}
	if (tar_path && store->index.unpacked.fd >= 0) {
		file = describe_source_file(tar_path);
		store->tar = arena_memdup(&file, sizeof file);
	}
	return store;
}

static void close_if_open(Source *source)
{
	if (source->fd >= 0)
		source_close(*source);
	source->fd = -1;
}

void close_store(Store *store)
{
	close_if_open(&store->opened);
	close_if_open(&store->index.unpacked);
}

static const char *get_store_path(const Store *store, const char *name)
{
	return format("%s%s", store->prefix, name);
}

/* Hidden files are left out, and links to directories are not followed. Returns whether it is readable. */
static bool walk_directory(const Store *store, const char *directory, int depth, const char ***names)
{
	const char *path = get_store_path(store, directory);
	DirectoryReader *reader = os_open_directory(*path ? path : ".");
	bool is_subdirectory;

	if (!reader)
		return false;
	for (const char *name; (name = os_read_directory(reader, &is_subdirectory));) {
		if (*name == '.')
			continue;
		if (!is_subdirectory)
			arrput(*names, format("%s%s", directory, name));
		else if (depth > 0)
			walk_directory(store, format("%s%s/", directory, name), depth - 1, names);
	}
	os_close_directory(reader);
	return true;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char **list_store(Store *store, int depth)
{
	const char **names = nullptr;

	if (!store->archive && !walk_directory(store, "", depth, &names))
		raise_os_error(store->prefix);
	for (ptrdiff_t index = 0; index < shlen(store->members); index++)
		arrput(names, store->members[index].key);
	if (names)
		qsort(names, arrlenu(names), sizeof *names, compare_names);
	return names;
}

const char **list_directory(Store *store, const char *directory)
{
	const char **names = nullptr;

	if (!store->archive)
		walk_directory(store, directory, 0, &names);
	for (ptrdiff_t index = 0; index < shlen(store->members); index++) {
		const char *name = store->members[index].key;

		if (is_in_directory(name, *directory ? directory : "./") && *get_basename(name) != '.')
			arrput(names, name);
	}
	return names;
}

void protect_store_file(const Store *store, const char *name)
{
	if (name && !store->archive)
		protect_input(get_store_path(store, name), "-");
}

/* A broken link counts, so that opening it reports the error. */
bool store_has(Store *store, const char *name)
{
	return store->archive ? shgeti(store->members, name) >= 0
	                      : os_get_link_status(get_store_path(store, name)).kind != ENTRY_MISSING;
}

static const char *fold_case(const char *name)
{
	char *folded = format("%s", name);

	for (char *letter = (char *)get_basename(folded); *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	return folded;
}

/* An archive is indexed all at once. */
static void index_directory(Store *store, const char *directory)
{
	const char *key = store->archive ? "" : directory;

	if (shgeti(store->case_index, key) >= 0)
		return;
	shput(store->case_index, key, nullptr);

	const char **names = store->archive ? list_store(store, 0) : list_directory(store, directory);

	for_each(name, names) {
		const char *folded = fold_case(*name), **variants = shget(store->case_index, folded);

		arrput(variants, *name);
		shput(store->case_index, folded, variants);
	}
}

const char *store_find(Store *store, const char *stem, const char *extension)
{
	const char *name = format("%s%s", stem, extension);

	if (store_has(store, name))
		return name;
	index_directory(store, get_directory(name));

	const char *folded = fold_case(name), **variants = shget(store->case_index, folded);

	for_each(variant, variants)
		if (strncmp(*variant, stem, strlen(stem)) == 0)
			return *variant;
	return arrlen(variants) == 1 ? variants[0] : nullptr;
}

static StoreFile open_file(Store *store, const char *name)
{
	const char *path = get_store_path(store, name);
	SourceFile file = describe_source_file(path);
	const SourceFile *reference = arena_memdup(&file, sizeof file);

	close_if_open(&store->opened);
	store->opened = open_with_name(reference, path);
	return (StoreFile){ store->opened, 0, reference, { reference, 0 } };
}

static const SourceFile *create_member_reference(const SourceFile *archive, const char *name)
{
	SourceFile *file = arena_memdup(archive, sizeof *file);

	file->member = name;
	return file;
}

/* The member that has the data of `name`. */
static const Member *resolve_member(Store *store, const char *name)
{
	const Member *member = shget(store->members, name);

	if (!member)
		raise_error("%s: no such member", get_store_path(store, name));
	if (member->hard_link_target)
		member = member->hard_link_target;
	if (member->is_link)
		raise_error(
		        "%s: is a link to no regular member, and symbolic links are not followed; unpack the archive "
		        "first",
		        get_store_path(store, name));
	return member;
}

StoreFile open_store_file(Store *store, const char *name)
{
	if (!store->archive)
		return open_file(store, name);
	const Member *member = resolve_member(store, name);

	if (member->offset < 0)
		raise_file_type_error(get_store_path(store, name), FILE_UNKNOWN, FILE_WEIGHTS);

	/* A file that has the bytes uncompressed, if there is one. */
	const SourceFile *uncompressed = member->is_unpacked ? store->tar : store->archive;
	/* The tar of unpacked members has no links. */
	const SourceFile *reference = create_member_reference(
	        uncompressed && is_same_string(member->name, name) ? uncompressed : store->archive, name);
	Source source = { .fd = member->is_unpacked ? store->index.unpacked.fd : store->opened.fd,
		          .size = checked_add(member->offset, member->size),
		          .name = get_store_path(store, name) };
	TensorLocation location =
	        uncompressed ? (TensorLocation){ uncompressed, member->offset } : (TensorLocation){ reference, 0 };

	return (StoreFile){ source, member->offset, reference, location };
}

static void concatenate_directory(Store *store, const char *name)
{
	size_t length = (size_t)(get_basename(name) - name);
	int64_t offset = 0;

	store->concatenation = create_member_reference(store->archive, length ? copy_string(name, length) : "./");
	store->concatenation_offsets = NEW_ARRAY(int64_t, arrlen(store->index.members));
	for_each(member, store->index.members) {
		store->concatenation_offsets[member - store->index.members] = offset;
		if (is_in_directory(member->name, store->concatenation->member))
			offset = checked_add(offset, member->size);
	}
}

StoreFile open_parameter_file(Store *store, const char *name)
{
	StoreFile store_file = open_store_file(store, name);

	if (!store_file.location.file->member)
		return store_file;

	const Member *member = resolve_member(store, name);

	if (!store->concatenation || !is_in_directory(member->name, store->concatenation->member))
		concatenate_directory(store, member->name);
	store_file.location =
	        (TensorLocation){ store->concatenation, store->concatenation_offsets[member - store->index.members] };
	return store_file;
}

/* Advances the start of the file past the bytes. */
static size_t read_store_file(void *context, void *bytes, size_t size)
{
	StoreFile *store_file = context;
	int64_t length = min_int((int64_t)size, store_file->source.size - store_file->start);

	source_read(store_file->source, store_file->start, bytes, (size_t)length);
	store_file->start += length;
	return (size_t)length;
}

FileKind detect_store_file_type(StoreFile store_file)
{
	char start[FILE_PREFIX_BYTES];

	return detect_file_type(start, read_store_file(&store_file, start, sizeof start));
}

Stream create_store_stream(StoreFile store_file)
{
	return (Stream){ .name = store_file.source.name,
		         .read = read_store_file,
		         .context = arena_memdup(&store_file, sizeof store_file) };
}
