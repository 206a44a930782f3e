#include "frontend/load.h"

#include "frontend/flatten.h"
#include "pir/reader.h"

typedef struct {
	const ModelRequest *request;
	const PeekedInput *piped_stream; /* an op stream on standard input */
	Program *program;
} LoadTask;

static void load_model_files(ModelFiles *files, void *context)
{
	LoadTask *task = context;

	flatten_files(files, task->request, create_program_writer(files->program.stream.name, &task->program));
}

static void load_model_or_stream(ModelFiles *files, void *context)
{
	LoadTask *task = context;

	if (files->program.kind != FILE_OP_STREAM)
		load_model_files(files, task);
	else if (files->program.stream.file == stdin)
		task->piped_stream = arena_memdup(&files->program, sizeof files->program);
	else
		task->program = read_op_stream(&files->program, RETAIN_NOTHING);
}

Program *load_paddle_model(const ModelRequest *request)
{
	LoadTask task = { .request = request };

	with_model_files(request, load_model_files, &task);
	return task.program;
}

Program *load_program(const ModelRequest *request)
{
	LoadTask task = { .request = request };

	with_model_files(request, load_model_or_stream, &task);
	/* with_model_files() catches errors, and would print the failure of an earlier stage a second time. */
	return task.piped_stream ? read_op_stream(task.piped_stream, RETAIN_NOTHING) : task.program;
}
