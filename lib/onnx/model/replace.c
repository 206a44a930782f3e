#include "onnx/model/replace.h"

#include "io/output.h"
#include "onnx/model/parse_without_data.h"
#include "paddle/side_files.h"

typedef struct {
	const char *path;

	bool is_output;            /* an ONNX model, or a tar from --tar */
	const char *data_location; /* of a model's first external tensor, or nullptr */
} ExistingFile;

/* 0 for anything but a regular file. */
static int64_t get_file_size(const char *path)
{
	FileStatus status = os_get_status(path);

	return status.kind == ENTRY_FILE ? status.size : 0;
}

static const char *get_data_location(const GraphProto *graph)
{
	for (size_t index = 0; index < graph->n_initializer; index++) {
		const TensorProto *tensor = graph->initializer[index];

		for (size_t entry = 0; entry < tensor->n_external_data; entry++)
			if (is_same_string(get_string_or_empty(tensor->external_data[entry]->key), "location"))
				return tensor->external_data[entry]->value;
	}
	return nullptr;
}

/* Release 0.1.0 wrote model.onnx. */
static bool is_model_member(const char *name)
{
	return is_same_string(name, MODEL_FILE_NAME) || is_same_string(name, "model.onnx");
}

static bool is_output_member(const char *name)
{
	return normalize_side_file_name(name) || is_model_member(strip_extension(name, DATA_SUFFIX));
}

static bool is_output_tar(Store *archive)
{
	const char **names = list_store(archive, 0);
	bool has_model = false;

	for_each(name, names) {
		if (!is_output_member(*name))
			return false;
		has_model |= is_model_member(*name);
	}
	return has_model;
}

static void parse_existing_file(void *context)
{
	ExistingFile *existing = context;
	Stream input = try_open_file(existing->path);

	if (!input.file)
		return;
	PeekedInput peeked = peek_input(input);

	if (peeked.kind == FILE_ONNX && fseek(input.file, 0, SEEK_SET) == 0) {
		existing->data_location = get_data_location(parse_without_data(input)->graph);
		existing->is_output = true;
	} else if (peeked.kind == FILE_ARCHIVE && is_output_member(copy_string(peeked.start, peeked.size))) {
		/* A plain tar starts with the name of its first member, so nothing is decompressed here. */
		existing->is_output = is_output_tar(open_archive(existing->path, nullptr));
	}
}

/* A file that can't be read or parsed is not an output. */
static ExistingFile inspect_file(const char *path)
{
	ExistingFile existing = { .path = path };
	Arena scratch = {};

	if (!get_file_size(path))
		return existing;
	try_call_in_arena(&scratch, parse_existing_file, &existing);
	if (existing.data_location)
		existing.data_location = format("%s", existing.data_location);

	arena_free(&scratch);
	return existing;
}

void check_replaceable_output(const char *path)
{
	if (get_file_size(path) && !inspect_file(path).is_output)
		raise_error("%s: exists, and is not an ONNX model or a tar from --tar; "
		            "choose another output, or add --force to replace it",
		            path);
}

/* Another model in the directory that uses `location`, or nullptr. Only files of the model's size are parsed. */
static const char *find_model_copy(const char *model_path, const char *location)
{
	const char *directory = get_directory(model_path), **names = list_store(open_directory(directory), 0);
	int64_t size = get_file_size(model_path);

	for_each(name, names) {
		const char *path = format("%s%s", directory, *name);
		FileStatus status = os_get_link_status(path);

		if (!is_same_string(path, model_path) && status.kind == ENTRY_FILE && status.size == size &&
		    is_same_string(get_string_or_empty(inspect_file(path).data_location), location))
			return path;
	}
	return nullptr;
}

void check_replaceable_data(const char *model_path, const char *data_path)
{
	static const char advice[] = "choose another output, or add --force to replace it";

	if (!get_file_size(data_path))
		return;

	const char *location = get_string_or_empty(inspect_file(model_path).data_location);

	if (!is_same_string(location, get_basename(data_path)) && !is_temporary_name(location))
		raise_error("%s: exists, and is not the data of %s, so a renamed model may use it; %s", data_path,
		            model_path, advice);

	const char *copy = find_model_copy(model_path, get_basename(data_path));

	if (copy)
		raise_error("%s: is also the data of %s; %s", data_path, copy, advice);
}

const char *find_interim_data(const char *model_path)
{
	const char *location = get_string_or_empty(inspect_file(model_path).data_location);

	if (!is_temporary_name(location) || find_model_copy(model_path, location))
		return nullptr;
	return format("%s%s", get_directory(model_path), location);
}
