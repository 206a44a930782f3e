#include "onnx/model/directory.h"

#include <errno.h>

#include "onnx/model/copy.h"
#include "onnx/model/files.h"
#include "paddle/side_files.h"

constexpr int COMPARE_BLOCK_BYTES = 16 << 10;

struct SideFileCopy {
	const char *path;
	Output *output;
	bool is_new;         /* nothing exists at `path` before the commit */
	bool needs_rollback; /* committed, while the model is not */
};

bool is_directory_output(const char *path)
{
	return path && *path && !is_same_string(path, "-") && (!*get_basename(path) || is_directory(path));
}

void create_output_directory(const char *path)
{
	EntryKind kind = os_get_status(path).kind;

	if (!*path || kind == ENTRY_DIRECTORY)
		return;
	if (kind != ENTRY_MISSING)
		raise_io_error("%s: exists, and is not a directory; choose another output", path);
	if (errno != ENOENT && errno != ENOTDIR)
		raise_os_error(path);

	bool ends_in_separator = !*get_basename(path);
	const char *parent = ends_in_separator ? copy_string(path, strlen(path) - 1) : get_directory(path);

	/* A missing root, such as a drive, has no parent. */
	if (is_absolute_path(parent) == is_absolute_path(path))
		create_output_directory(parent);
	if (!ends_in_separator)
		output_create_directory(path);
}

/* `path` is a regular file of the same size as `source`. */
static bool has_same_bytes(const char *path, Source source)
{
	char expected[COMPARE_BLOCK_BYTES], actual[COMPARE_BLOCK_BYTES];
	Stream existing = try_open_file(path);
	bool is_same = existing.file;

	for (int64_t offset = 0; is_same && offset < source.size; offset += COMPARE_BLOCK_BYTES) {
		size_t size = (size_t)min_int(source.size - offset, COMPARE_BLOCK_BYTES);

		source_read(source, offset, expected, size);
		is_same = read_bytes(existing, actual, size) == size && memcmp(actual, expected, size) == 0;
	}
	close_input(existing);
	return is_same;
}

/* Returns nullptr if `path` has the bytes of `source` already, as in the model's own directory. */
static SideFileCopy *open_copy(const char *path, Source source, bool forces_overwrite)
{
	FileStatus existing = os_get_status(path);

	if (existing.kind != ENTRY_MISSING && existing.kind != ENTRY_FILE)
		raise_error("%s: is not a regular file, so it can't hold the side file", path);
	if (existing.kind == ENTRY_FILE && existing.size == source.size && has_same_bytes(path, source))
		return nullptr;
	if (existing.size && !forces_overwrite)
		raise_error("%s: exists, and differs from the side file of this model; "
		            "choose another output, or add --force to replace it",
		            path);
	protect_paddle_file(path);

	SideFileCopy *copy = NEW(SideFileCopy);

	*copy = (SideFileCopy){ path, output_open(path), .is_new = os_get_link_status(path).kind == ENTRY_MISSING };
	return copy;
}

static bool has_side_file(const Model *model, const char *name)
{
	for_each(file, model->side_files)
		if (is_same_string(get_side_file_name(file), name))
			return true;
	return false;
}

/* A toolkit would apply such a file to the new model. */
static void report_unrelated_side_files(const Model *model, const char *directory)
{
	for (const SideFileKind *kind = side_file_kinds; kind->stem; kind++) {
		const char *name = format("%s%s", kind->stem, kind->extension), *path = join_path(directory, name);

		if (!has_side_file(model, name) && os_get_status(path).kind != ENTRY_MISSING)
			print_notice("%s: is not a side file of this model; remove it if it describes another", path);
	}
}

SideFileCopy **write_side_files(const Model *model, const char *directory, Stream input, bool forces_overwrite)
{
	SideFileCopy **copies = nullptr;

	for_each(file, model->side_files) {
		Source source = source_open(file);
		SideFileCopy *copy =
		        open_copy(join_path(directory, get_side_file_name(file)), source, forces_overwrite);

		if (copy) {
			protect_input_files(copy->output, input, model);
			output_limit_access(copy->output, file->path);
			output_reserve(copy->output, source.size);
			copy_file(&(Copier){ .output = copy->output }, source);
			output_finish(copy->output);
			arrput(copies, copy);
		}
		source_close(source);
	}
	report_unrelated_side_files(model, directory);
	return copies;
}

static void roll_back_copy(void *resource)
{
	const SideFileCopy *copy = resource;

	if (copy->needs_rollback)
		os_remove_file(copy->path);
}

void commit_new_side_files(SideFileCopy **copies)
{
	for_each(copy, copies) {
		if (!(*copy)->is_new)
			continue;
		add_cleanup(roll_back_copy, *copy);
		commit_output((*copy)->output);
		(*copy)->needs_rollback = true;
	}
}

void commit_remaining_side_files(SideFileCopy **copies)
{
	for_each(copy, copies)
		(*copy)->needs_rollback = false;
	for_each(copy, copies)
		if (!(*copy)->is_new)
			commit_output((*copy)->output);
}
