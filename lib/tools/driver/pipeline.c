#include "tools/driver/pipeline.h"

#include <stdlib.h>

#include "io/path.h"
#include "os/process.h"

#define PLAIN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789%+,-./:=@_"

typedef struct {
	const char *program;
	const char **arguments; /* an stb_ds array */
} Stage;

static void add_flag(Stage *stage, const char *option, bool is_set)
{
	if (is_set)
		arrput(stage->arguments, option);
}

static void add_option(Stage *stage, const char *option, const char *value)
{
	if (value) {
		arrput(stage->arguments, option);
		arrput(stage->arguments, value);
	}
}

static void add_repeated_option(Stage *stage, const char *option, const char **values)
{
	for_each(value, values)
		add_option(stage, option, *value);
}

static Stage create_flatten_stage(const Conversion *conversion)
{
	Stage stage = { .program = "pir-flatten" };
	const char *model = conversion->model;

	add_option(&stage, "--model", conversion->choice);
	add_option(&stage, "--weights", conversion->weights);
	add_flag(&stage, "--", model[0] == '-' && model[1]);
	arrput(stage.arguments, model);
	return stage;
}

static Stage create_annotate_stage(const Conversion *conversion)
{
	Stage stage = { .program = "pir-annotate" };

	add_repeated_option(&stage, "--input", conversion->inputs);
	return stage;
}

static Stage create_cut_stage(const Conversion *conversion)
{
	Stage stage = { .program = "pir-cut" };

	add_repeated_option(&stage, "--from", conversion->cut.from);
	add_repeated_option(&stage, "--before", conversion->cut.before);
	add_repeated_option(&stage, "--after", conversion->cut.after);
	add_repeated_option(&stage, "--add-output", conversion->cut.added_outputs);
	add_repeated_option(&stage, "--rename", conversion->cut.renames);
	return stage;
}

static Stage create_nodes_stage(const Conversion *conversion)
{
	Stage stage = { .program = "pir2onnx-nodes" };

	add_option(&stage, "--opset", conversion->lowering.opset);
	add_flag(&stage, "--raise-opset", conversion->lowering.raises_opset);
	add_option(&stage, "--sampling", conversion->lowering.sampling);
	add_repeated_option(&stage, "--custom-op", conversion->lowering.custom_ops);
	return stage;
}

static Stage create_half_stage(const Conversion *conversion)
{
	Stage stage = { .program = "onnx-half" };

	add_flag(&stage, "--half-io", conversion->fp16.has_fp16_io);
	add_repeated_option(&stage, "--keep-float32", conversion->fp16.fp32_selectors);
	return stage;
}

static Stage create_assemble_stage(const Conversion *conversion)
{
	Stage stage = { .program = "onnx-assemble" };

	add_repeated_option(&stage, "--metadata", conversion->metadata);
	add_flag(&stage, "--external-data", conversion->uses_external_data);
	add_flag(&stage, "--tar", conversion->writes_tar);
	add_flag(&stage, "--force", conversion->forces_overwrite);
	add_flag(&stage, "--verbose", conversion->is_verbose);
	add_option(&stage, "-o", conversion->output);
	return stage;
}

static Stage *list_stages(const Conversion *conversion)
{
	Stage *stages = nullptr, annotate = create_annotate_stage(conversion), cut = create_cut_stage(conversion);

	arrput(stages, create_flatten_stage(conversion));
	if (annotate.arguments)
		arrput(stages, annotate);
	if (cut.arguments)
		arrput(stages, cut);
	arrput(stages, create_nodes_stage(conversion));
	if (!conversion->skips_simplify)
		arrput(stages, ((Stage){ .program = "onnx-simplify" }));
	if (conversion->uses_fp16)
		arrput(stages, create_half_stage(conversion));
	arrput(stages, create_assemble_stage(conversion));
	return stages;
}

static const char *quote_for_shell(const char *word)
{
	const char *quoted = "";

	if (*word && !word[strspn(word, PLAIN_CHARACTERS)])
		return word;
	for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1)
		quoted = format("%s%.*s'\\''", quoted, (int)(quote - word), word);
	return format("'%s%s'", quoted, word);
}

/* The path of `program` beside this executable, or its bare name if a shell would find that same file. */
static const char *get_command_name(const char *program)
{
	char executable[MAX_PATH_BYTES];

	if (!os_get_executable_path(executable))
		return program;

	const char *file_name = format("%s" EXECUTABLE_SUFFIX, program);
	const char *path = join_path(get_directory(executable), file_name), *search_path = getenv("PATH");

	for (char *directories = format("%s", search_path ? search_path : ""); directories;) {
		const char *candidate = join_path(strsep(&directories, SEARCH_PATH_SEPARATOR), file_name);

		if (os_can_access(candidate, ACCESS_EXECUTE))
			return is_same_string(resolve_path(candidate), path) ? program : path;
	}
	return path;
}

const char *format_pipeline(const Conversion *conversion)
{
	const Stage *stages = list_stages(conversion);
	const char *directory = get_missing_directory(conversion);
	const char *command = directory ? format("mkdir -p -- %s && ", quote_for_shell(directory)) : "";

	for_each(stage, stages) {
		command = format("%s%s%s", command, stage > stages ? " | " : "",
		                 quote_for_shell(get_command_name(stage->program)));
		for_each(argument, stage->arguments)
			command = format("%s %s", command, quote_for_shell(*argument));
	}
	return command;
}
