#include "onnx/model/files.h"

#include "onnx/ir/weight.h"
#include "paddle/discovery.h"
#include "paddle/side_files.h"

static const SourceFile *get_weight_file(const Value *value)
{
	return value->constant ? nullptr : value->weight->location.file;
}

static void protect_file(const Output *output, const SourceFile *file)
{
	if (output_overwrites(output, os_get_status(file->path)))
		raise_error("%s: is part of the model that is being converted; choose another output", file->path);
}

void protect_input_files(const Output *output, Stream input, const Model *model)
{
	if (output_overwrites(output, get_stream_status(input)))
		raise_error("%s: is both the input and the output; choose another output", input.name);
	for_each(file, model->side_files)
		protect_file(output, file);
	for_each(file, model->weight_files)
		protect_file(output, *file);
}

/* Any file of zeros looks like weights, so their name must agree. */
void protect_paddle_file(const char *path)
{
	Stream input = os_get_status(path).kind == ENTRY_FILE ? try_open_file(path) : (Stream){};
	FileKind kind = input.file ? peek_input(input).kind : FILE_UNKNOWN;

	close_input(input);
	if (kind == FILE_PROGRAM || (kind == FILE_WEIGHTS && strcasestr(get_basename(path), ".pdiparams")))
		raise_error("%s: is part of a Paddle model, so it is not overwritten; choose another output", path);
}

const char *get_side_file_name(const SourceFile *file)
{
	return normalize_side_file_name(get_basename(file->member ? file->member : file->path));
}

static bool is_beside_weights(const SourceFile *file, Value **initializers)
{
	for_each(value, initializers) {
		const SourceFile *weights = get_weight_file(*value);

		if (weights && (file->member ? is_same_string(weights->path, file->path)
		                             : is_same_string(get_directory(weights->path), get_directory(file->path))))
			return true;
	}
	return false;
}

void check_side_files(const SourceFile *files, Value **initializers)
{
	for_each(file, files) {
		const char *name = get_side_file_name(file);

		if (!name)
			raise_error("%s: is not copied, since it is not a side file such as inference.yml",
			            file->member ? file->member : file->path);
		if (!is_beside_weights(file, initializers) && !is_beside_program(file))
			raise_error("%s: is not copied, since it is beside neither the weights nor a Paddle program",
			            file->path);
		if (links_outside_model(file))
			raise_error("%s: is not copied, since it is a symbolic link to a file outside the model",
			            file->path);
		for (const SourceFile *earlier = files; earlier < file; earlier++)
			if (is_same_string(get_side_file_name(earlier), name))
				raise_error("the stream has two side files named %s", name);
	}
}
