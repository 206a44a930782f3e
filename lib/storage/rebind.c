#include "storage/rebind.h"

#include "storage/fingerprint.h"

static void rebind_file(SourceFile *file, const char *path)
{
	SourceFile copy = describe_source_file(path);

	if (copy.size != file->size)
		raise_error("%s: has %" PRId64 " bytes, so it is not a copy of %s, which had %" PRId64
		            "; for other weights, run pir-flatten again",
		            path, copy.size, file->path, file->size);
	file->path = copy.path;
	file->modified_ns = copy.modified_ns;
}

static void rebind_side_file(SourceFile *side_file, const char *old_weight_path, const char *weight_path)
{
	const char *sibling = format("%s%s", get_directory(weight_path), get_basename(side_file->path));

	if (is_same_string(side_file->path, old_weight_path))
		rebind_file(side_file, weight_path);
	/* A sibling of another size is the side file of another model. */
	else if (!side_file->member && os_can_access(sibling, ACCESS_READ) &&
	         describe_source_file(sibling).size == side_file->size)
		rebind_file(side_file, sibling);
}

void rebind_source_files(SourceFile **weight_files, SourceFile *side_files, const char *path)
{
	if (!weight_files)
		return;

	const char *old_path = weight_files[0]->path;
	bool names_directory = is_directory(path);

	for_each(file, weight_files) {
		if (!names_directory && !is_same_string((*file)->path, old_path))
			raise_error("%s: the weights are in several files, so --weights takes their directory", path);
		rebind_file(*file, names_directory ? format("%s/%s", path, get_basename((*file)->path)) : path);
	}
	for_each(file, weight_files)
		verify_fingerprint(*file);
	for_each(side_file, side_files)
		rebind_side_file(side_file, old_path, weight_files[0]->path);
}
