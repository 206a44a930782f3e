#include "tools/driver/convert.h"

#include "frontend/load.h"
#include "onnx/model/directory.h"
#include "onnx/serialize/reload.h"
#include "passes/simplify.h"
#include "tools/annotate.h"

const char *get_missing_directory(const Conversion *conversion)
{
	const char *directory = get_directory(conversion->output);

	return conversion->creates_directory && *directory && !is_directory(directory) ? directory : nullptr;
}

static bool has_cut_options(const CutOptions *options)
{
	return options->before || options->after || options->added_outputs || options->from || options->renames;
}

static AssembleOptions parse_assemble_options(const Conversion *conversion)
{
	AssembleOptions options = {
		.output = conversion->output,
		.uses_external_data = conversion->uses_external_data,
		.writes_tar = conversion->writes_tar,
		.forces_overwrite = conversion->forces_overwrite,
		.is_verbose = conversion->is_verbose || (!conversion->is_quiet && os_is_terminal(STDERR_FD)),
	};

	for_each(entry, conversion->metadata)
		arrput(options.metadata, parse_metadata(*entry));
	return options;
}

void convert_model(const Conversion *conversion)
{
	ModelRequest request = { .path = conversion->model,
		                 .choice = conversion->choice,
		                 .weights = conversion->weights };
	InputShape *input_shapes = parse_input_shapes(conversion->inputs);
	LowerOptions lower_options = parse_lower_options(&conversion->lowering);
	AssembleOptions assemble_options = parse_assemble_options(conversion);

	check_cut_options(&conversion->cut);
	protect_input(conversion->model, conversion->output);
	protect_input(conversion->weights, conversion->output);
	if (conversion->creates_directory)
		create_output_directory(get_directory(conversion->output));

	Assembly *assembly = begin_assembly(&assemble_options);
	Progress *progress = assemble_options.is_verbose ? progress_start() : nullptr;

	progress_set_activity(progress, "reading the model", 0);
	Program *program = load_paddle_model(&request);

	progress_set_activity(progress, "converting the ops", 0);
	set_input_shapes(program, input_shapes);
	if (has_cut_options(&conversion->cut))
		cut_program(program, &conversion->cut);

	Model *model = reload_model(convert_program(program, lower_options));

	if (!conversion->skips_simplify) {
		progress_set_activity(progress, "simplifying", 0);
		simplify_model(model, false);
		model = reload_model(model);
	}
	if (conversion->uses_fp16) {
		progress_set_activity(progress, "converting to float16", 0);
		convert_model_to_fp16(model, &conversion->fp16);
		model = reload_model(model);
	}
	finish_assembly(assembly, model, progress);
}
