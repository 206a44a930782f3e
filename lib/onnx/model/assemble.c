#include "onnx/model/assemble.h"

#include "onnx/infer/type_check.h"
#include "onnx/model/copy.h"
#include "onnx/model/directory.h"
#include "onnx/model/files.h"
#include "onnx/model/replace.h"
#include "onnx/model/summary.h"

#include "storage/fingerprint.h"
#include "storage/rebind.h"

struct Assembly {
	const AssembleOptions *options;
	Model *model;
	Layout layout;
	const char *model_path; /* the output, or the model in it if it is a directory */
	const char *directory;  /* the output if it is a directory, else nullptr */
	Output *output;
	const char *data_name; /* of the external data, if there is any */
	SideFileCopy **side_file_copies;
	Copier copier;
};

static void choose_external_data(Assembly *assembly)
{
	const AssembleOptions *options = assembly->options;
	int64_t size = assembly->layout.model_size;

	if (!options->uses_external_data && size <= MAX_MODEL_BYTES)
		return;
	if (!options->writes_tar && !output_has_path(assembly->output))
		raise_error("the model takes %s, and past 2 GiB ONNX needs a second file for the weights; "
		            "write to a file with -o FILE, or add --tar",
		            format_size(size));
	assembly->data_name =
	        format("%s" DATA_SUFFIX, options->writes_tar ? MODEL_FILE_NAME : get_basename(assembly->model_path));
	use_external_data(&assembly->layout, assembly->data_name);
}

/* A link would separate the model from its data, or let two models share one file of it. */
static void refuse_link(const char *path)
{
	if (os_get_link_status(path).kind == ENTRY_LINK)
		raise_error("%s: is a link, but a model and its external data must be in one directory; choose another "
		            "output",
		            path);
}

static void start_copying(Assembly *assembly, int64_t extra_bytes)
{
	int64_t total_bytes = assembly->layout.model_size + assembly->layout.data_size + extra_bytes;

	progress_set_activity(assembly->copier.progress, format("writing %s", format_size(total_bytes)), total_bytes);
}

static void write_model_file(Assembly *assembly, Output *output)
{
	assembly->copier.output = output;
	output_reserve(output, assembly->layout.model_size);
	copy_model(&assembly->copier, &assembly->layout);
}

static void write_single_file(Assembly *assembly)
{
	write_model_file(assembly, assembly->output);
	close_weights(&assembly->copier.weights);
	output_finish(assembly->output);
	commit_new_side_files(assembly->side_file_copies);
	commit_output(assembly->output);
}

static Output *write_data_file(Assembly *assembly, const char *path)
{
	Output *output = assembly->copier.output = output_open(path);

	if (!output_has_path(output))
		raise_error("%s: is not a regular file, so it can't hold the external data", path);
	protect_input_files(output, assembly->options->input, assembly->model);
	if (!assembly->options->forces_overwrite)
		check_replaceable_data(assembly->model_path, path);
	output_inherit_access(output, assembly->output);
	output_reserve(output, assembly->layout.data_size);
	copy_external_data(&assembly->copier, &assembly->layout);
	return output;
}

static Output *write_interim_model(Assembly *assembly, Output *data)
{
	Output *interim = output_open(assembly->model_path);

	output_inherit_access(interim, assembly->output);
	rename_external_data(&assembly->layout, output_create_alias(data));
	write_model_file(assembly, interim);
	rename_external_data(&assembly->layout, assembly->data_name);
	return interim;
}

static void write_file_pair(Assembly *assembly)
{
	const char *model_path = assembly->model_path, *data_path = format("%s" DATA_SUFFIX, model_path);

	refuse_link(model_path);
	refuse_link(data_path);

	Output *data = write_data_file(assembly, data_path);

	write_model_file(assembly, assembly->output);
	output_lock(assembly->output);
	/* Again, because another process may have written or renamed a model during the copy. */
	if (!assembly->options->forces_overwrite)
		check_replaceable_data(model_path, data_path);

	const char *obsolete_data = find_interim_data(model_path);
	Output *interim = write_interim_model(assembly, data);

	close_weights(&assembly->copier.weights);
	output_finish(assembly->output);
	commit_new_side_files(assembly->side_file_copies);
	commit_output_pair(assembly->output, data, interim);
	if (obsolete_data)
		os_remove_file(obsolete_data);
}

static void write_to_output(void *output, const void *bytes, size_t size)
{
	output_write(output, bytes, size);
}

/* The side files come first, so that a reader has them before the weights. */
static void write_tar(Assembly *assembly)
{
	Copier *copier = &assembly->copier;
	const Layout *layout = &assembly->layout;
	const SourceFile *side_files = assembly->model->side_files;
	Source *sources = nullptr;
	int64_t side_file_bytes = 0;

	for_each(file, side_files) {
		Source source = source_open(file);

		arrput(sources, source);
		output_limit_access(assembly->output, file->path);
		side_file_bytes += source.size;
	}
	start_copying(assembly, side_file_bytes);
	output_reserve(assembly->output, layout->model_size + layout->data_size + side_file_bytes);
	copier->tar = tar_open(write_to_output, assembly->output);
	for_each(source, sources) {
		tar_begin_member(copier->tar, get_side_file_name(&side_files[source - sources]), source->size);
		copy_file(copier, *source);
		source_close(*source);
	}
	tar_begin_member(copier->tar, MODEL_FILE_NAME, layout->model_size);
	copy_model(copier, layout);
	if (assembly->data_name) {
		tar_begin_member(copier->tar, assembly->data_name, layout->data_size);
		copy_external_data(copier, layout);
	}
	close_weights(&copier->weights);
	tar_close(copier->tar);
	commit_output(assembly->output);
}

void finish_assembly(Assembly *assembly, Model *model, Progress *progress)
{
	const AssembleOptions *options = assembly->options;

	assembly->model = model;
	assembly->copier.progress = progress;

	for_each(entry, options->metadata)
		arrput(model->metadata, *entry);

	check_declared_types(model);

	Names names = name_model(model);

	if (options->weights)
		rebind_source_files(model->weight_files, model->side_files, options->weights);
	protect_input_files(assembly->output, options->input, model);
	assembly->layout = compute_layout(model, names, &assembly->copier.weights);
	/* With one file per parameter, some were read only by earlier stages. Without references, none is needed. */
	for_each(file, model->weight_files)
		if (assembly->copier.weights.file)
			verify_fingerprint(*file);
	for_each(file, model->weight_files)
		output_limit_access(assembly->output, (*file)->path);
	choose_external_data(assembly);
	if (options->writes_tar || assembly->directory)
		check_side_files(model->side_files, names.initializers);
	if (assembly->directory)
		assembly->side_file_copies =
		        write_side_files(model, assembly->directory, options->input, options->forces_overwrite);
	start_copying(assembly, 0);
	if (options->writes_tar)
		write_tar(assembly);
	else if (assembly->data_name)
		write_file_pair(assembly);
	else
		write_single_file(assembly);
	commit_remaining_side_files(assembly->side_file_copies);
	progress_stop(progress);
	if (options->is_verbose)
		print_summary(assembly->model_path, model, &assembly->layout);
}

Assembly *begin_assembly(const AssembleOptions *options)
{
	Assembly *assembly = NEW(Assembly);
	bool is_standard_output = !options->output || is_same_string(options->output, "-");

	*assembly = (Assembly){ options, .model_path = options->output, .copier.weights.skips_fingerprint = true };
	if (is_directory_output(options->output)) {
		if (options->writes_tar)
			raise_usage_error("--tar writes one file, but the output '%s' is a directory", options->output);
		assembly->directory = options->output;
		assembly->model_path = join_path(assembly->directory, MODEL_FILE_NAME);
		create_output_directory(assembly->directory);
	}
	assembly->output = output_open(assembly->model_path);
	if (options->uses_external_data && !options->writes_tar && !output_has_path(assembly->output))
		raise_usage_error("--external-data writes two files, so it needs -o FILE or --tar");
	protect_paddle_file(is_standard_output ? "/dev/stdout" : assembly->model_path);
	if (output_has_path(assembly->output) && !options->forces_overwrite)
		check_replaceable_output(assembly->model_path);
	return assembly;
}

Metadata parse_metadata(const char *text)
{
	const char *equals = strchr(text, '=');

	if (!equals || equals == text)
		raise_usage_error("--metadata takes KEY=VALUE, not '%s'", text);
	return (Metadata){ copy_string(text, (size_t)(equals - text)), equals + 1 };
}
