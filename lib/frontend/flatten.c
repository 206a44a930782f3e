#include "frontend/flatten.h"

#include "frontend/frontend.h"
#include "paddle/side_files.h"

static ProgramInterface run_frontend(const PeekedInput *input, OpWriter *writer)
{
	if (input->kind != FILE_PROGRAM && input->kind != FILE_JSON)
		raise_file_type_error(input->stream.name, input->kind, FILE_PROGRAM);
	return translate_pir_json(input, writer);
}

void flatten_files(ModelFiles *files, const ModelRequest *request, OpWriter *writer)
{
	ProgramInterface interface = run_frontend(&files->program, writer);

	if (!request->skips_weights) {
		Parameter *parameters = locate_weights(files, interface.parameters);

		for_each(parameter, parameters)
			write_weight_location(writer, parameter->name, parameter->location);
	}
	if (!request->skips_side_files) {
		/* Reading a large character dictionary is slow, and the next stage can work meanwhile. */
		flush_op_writer(writer);

		SideFiles side_files = read_side_files(files, interface.class_counts);

		for_each(file, side_files.files)
			write_side_file(writer, file);
		for_each(entry, side_files.metadata)
			write_metadata(writer, *entry);
	}
	write_end(writer);
}

typedef struct {
	const ModelRequest *request;
	Stream output;
} FlattenTask;

static void run_flatten_task(ModelFiles *files, void *context)
{
	FlattenTask *task = context;

	flatten_files(files, task->request, create_text_writer(task->output));
}

void flatten_model(const ModelRequest *request, Stream output)
{
	with_model_files(request, run_flatten_task, &(FlattenTask){ request, output });
}
