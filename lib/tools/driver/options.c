#include "tools/driver/options.h"

#include "base/limits.h"
#include "cli/command.h"

typedef struct {
	const char *model_dir, *model_filename, *params_filename, *save_file, *opset_version;
	const char *auto_update_opset, *onnx_checker, *dist_prim_all, *optimize_tool, *verbose;
} Paddle2onnxFlags;

/* Whether the next argument is the value of this one. A long option can be shortened, and -o can follow -n, -q and -v.
 */
static bool expects_value(const Option *options, const char *argument)
{
	if (*argument != '-')
		return false;
	if (argument[1] != '-')
		return is_same_string(argument + 1 + strspn(argument + 1, "nqv"), "o");
	for (const Option *option = options; option->name; option++)
		if (!option->flag && strstr(option->name, argument + 2) == option->name)
			return true;
	return false;
}

/* getopt would read -mf as -m with the value "f". */
static void expand_paddle2onnx_options(const Option *options, int argc, char **argv)
{
	static const char *const aliases[][2] = {
		{ "-m", "--model_dir" }, { "-mf", "--model_filename" }, { "-pf", "--params_filename" },
		{ "-s", "--save_file" }, { "-ov", "--opset_version" },  { "-V", "--version" },
	};

	/* Paddle2ONNX's -v shows the version. With other arguments, that would exit 0 without converting. */
	if (argc == 2 && is_same_string(argv[1], "-v"))
		argv[1] = "--version";
	for (int i = 1; i < argc && !is_same_string(argv[i], "--"); i++) {
		const char *value = strchrnul(argv[i], '='), *name = copy_string(argv[i], (size_t)(value - argv[i]));

		for (size_t index = 0; index < countof(aliases); index++)
			if (is_same_string(name, aliases[index][0]))
				argv[i] = format("%s%s", aliases[index][1], value);
		i += expects_value(options, argv[i]);
	}
}

static bool parse_bool(const char *option, const char *text, bool default_value)
{
	int index = text ? find_token("False True false true 0 1", text) : default_value;

	if (index < 0)
		raise_usage_error("%s takes True or False, not '%s'", option, text);
	return index % 2;
}

static void apply_paddle2onnx_opset(Conversion *conversion, const char *text)
{
	int64_t opset = parse_option_number("--opset_version", text, 1, MAX_OPSET);

	if (opset < MIN_OPSET && !conversion->lowering.raises_opset)
		raise_usage_error("opset %" PRId64 " is too low: the lowest is %d", opset, MIN_OPSET);
	if (opset < MIN_OPSET)
		print_notice("raising the opset from %" PRId64 " to %d, the lowest that can be written", opset,
		             MIN_OPSET);
	conversion->lowering.opset = format("%" PRId64, max_int(opset, MIN_OPSET));
}

static void apply_paddle2onnx_flags(Conversion *conversion, const Paddle2onnxFlags *flags)
{
	const char *directory = flags->model_dir;

	if (!directory && (flags->model_filename || flags->params_filename))
		raise_usage_error("--model_filename and --params_filename need --model_dir");
	if (directory)
		conversion->model = flags->model_filename ? join_path(directory, flags->model_filename) : directory;
	if (directory && flags->params_filename && *flags->params_filename)
		conversion->weights = join_path(directory, flags->params_filename);
	if (flags->save_file)
		conversion->output = flags->save_file;
	conversion->creates_directory = flags->save_file;
	conversion->lowering.raises_opset |=
	        parse_bool("--enable_auto_update_opset", flags->auto_update_opset,
	                   (directory && !conversion->lowering.opset) || flags->opset_version);
	if (flags->opset_version)
		apply_paddle2onnx_opset(conversion, flags->opset_version);

	if (flags->optimize_tool && find_token("None polygraphy onnxoptimizer", flags->optimize_tool) < 0)
		raise_usage_error("--optimize_tool takes polygraphy, onnxoptimizer or None, not '%s'",
		                  flags->optimize_tool);
	conversion->skips_simplify |= flags->optimize_tool && is_same_string(flags->optimize_tool, "None");
	conversion->is_verbose |= parse_bool("--enable_verbose", flags->verbose, false);
	/* These change nothing: every graph is checked, and ops are decomposed as needed. */
	parse_bool("--enable_onnx_checker", flags->onnx_checker, true);
	parse_bool("--enable_dist_prim_all", flags->dist_prim_all, false);
}

/* The operands are the model, the weights and the output, except those that an option has given. */
static void assign_operands(Conversion *conversion, char **operands)
{
	int count = 0;

	if (!conversion->model && !*operands)
		raise_usage_error("name a model and the file to write, as in 'pir2onnx inference.json model.onnx'");
	if (!conversion->model)
		conversion->model = *operands++;
	while (operands[count])
		count++;
	if (!conversion->output && count)
		conversion->output = operands[--count];
	if (!conversion->output)
		raise_usage_error("name the file to write after the model, or - for standard output%s",
		                  conversion->cut.after ? " (--output and --after choose outputs of the graph)" : "");
	if (count > (conversion->weights ? 0 : 1))
		raise_usage_error("unexpected argument '%s'", operands[count - 1]);
	/* p2o needs a path even if the model has no weights. */
	if (count && !is_same_string(operands[0], "/dev/null"))
		conversion->weights = operands[0];
}

void check_conversion(Conversion *conversion)
{
	const char *extension = strrchr(conversion->output, '.');

	if (extension && strcasecmp(extension, ".pdiparams") == 0)
		raise_usage_error("the last argument is the file to write, and '%s' names weights", conversion->output);
	conversion->uses_fp16 |= conversion->fp16.has_fp16_io;
	if (conversion->fp16.fp32_selectors && !conversion->uses_fp16)
		raise_usage_error("--keep-float32 needs --half");
	parse_lower_options(&conversion->lowering);
	for_each(text, conversion->metadata)
		parse_metadata(*text);
}

const Option *list_conversion_options(Conversion *conversion)
{
	const Option options[] = {
		{ "weights", 0, "FILE", "the weights, if they aren't beside the program",
		  .text = &conversion->weights },
		{ "model", 0, "NAME", "choose among several models in a directory or an archive",
		  .text = &conversion->choice },
		{ "opset", 0, "N", "write ONNX opset N, from 10 to 28 (default 17)",
		  .text = &conversion->lowering.opset },
		{ "raise-opset", .help = "use the lowest opset that works if N is too low",
		  .flag = &conversion->lowering.raises_opset },
		{ "input", 0, "NAME=1,3,h,w", "fix or name an input's dimensions (can repeat)",
		  .texts = &conversion->inputs },
		{ "before", 0, "SELECTOR", "end the graph at the inputs of SELECTOR (can repeat)",
		  .texts = &conversion->cut.before },
		{ "after", 0, "SELECTOR", "end the graph at the results of SELECTOR (can repeat)",
		  .texts = &conversion->cut.after },
		{ "from", 0, "SELECTOR", "make the results of SELECTOR inputs (can repeat)",
		  .texts = &conversion->cut.from },
		{ "output", 0, "SELECTOR", "the same as --after", .texts = &conversion->cut.after },
		{ "add-output", 0, "SELECTOR", "add the results of SELECTOR to the outputs (can repeat)",
		  .texts = &conversion->cut.added_outputs },
		{ "rename", 0, "OLD=NEW", "rename an input or an output (can repeat)",
		  .texts = &conversion->cut.renames },
		{ "sampling", 0, "random|argmax", "sample randomly (default), or choose the most probable class",
		  .text = &conversion->lowering.sampling },
		{ "custom-op", 0, "PADDLE_OP=DOMAIN:OP", "map an op to a custom op of the runtime (can repeat)",
		  .texts = &conversion->lowering.custom_ops },
		{ "no-simplify", .help = "do not simplify the graph", .flag = &conversion->skips_simplify },
		{ "half", .help = "use float16 weights and arithmetic", .flag = &conversion->uses_fp16 },
		{ "half-io", .help = "as --half, with float16 inputs and outputs too",
		  .flag = &conversion->fp16.has_fp16_io },
		{ "keep-float32", 0, "OP_OR_SCOPE", "keep these nodes in float32 with --half (can repeat)",
		  .texts = &conversion->fp16.fp32_selectors },
		{ "metadata", 0, "KEY=VALUE", "add to the model's metadata (can repeat)",
		  .texts = &conversion->metadata },
		{ "external-data", .help = "put the weights in OUT.data, as always above 2 GiB",
		  .flag = &conversion->uses_external_data },
		{ "tar", .help = "write a tar of the model, its external data and its side files",
		  .flag = &conversion->writes_tar },
		{ "force", .help = "replace OUT even if it is not an earlier output",
		  .flag = &conversion->forces_overwrite },
		{},
	};

	return arena_memdup(options, sizeof options);
}

Conversion parse_conversion(int argc, char **argv)
{
	Conversion conversion = {};
	Paddle2onnxFlags paddle2onnx = {};
	bool is_strict;
	const Option command_options[] = {
		{ "print-pipeline", 'n', .help = "print the equivalent pipeline, and convert nothing",
		  .flag = &conversion.prints_pipeline },
		{ "verbose", 'v', .help = "show the pipeline and the summary, even without a terminal",
		  .flag = &conversion.is_verbose },
		{ "quiet", 'q', .help = "show no progress and no summary", .flag = &conversion.is_quiet },
		{ "dry-run", .flag = &conversion.prints_pipeline },
		{ "save-as", 'o', "FILE", "the file to write, instead of OUT.onnx", .text = &conversion.output },
		{ "strict", .flag = &is_strict },
		{ "model_dir", 'm', .text = &paddle2onnx.model_dir },
		{ "model_filename", .text = &paddle2onnx.model_filename },
		{ "params_filename", .text = &paddle2onnx.params_filename },
		{ "save_file", 's', .text = &paddle2onnx.save_file },
		{ "opset_version", .text = &paddle2onnx.opset_version },
		{ "enable_auto_update_opset", .text = &paddle2onnx.auto_update_opset },
		{ "enable_onnx_checker", .text = &paddle2onnx.onnx_checker },
		{ "enable_dist_prim_all", .text = &paddle2onnx.dist_prim_all },
		{ "optimize_tool", .text = &paddle2onnx.optimize_tool },
		{ "enable_verbose", .text = &paddle2onnx.verbose },
		{},
	};
	Option *options = nullptr;

	for (const Option *option = list_conversion_options(&conversion); option->name; option++)
		arrput(options, *option);
	memcpy(arraddnptr(options, countof(command_options)), command_options, sizeof command_options);

	const Command command = {
		"pir2onnx",
		"[OPTION]... MODEL [WEIGHTS] OUT.onnx|DIRECTORY/",
		"Convert a Paddle inference model (a .json program, a directory or an archive) to ONNX.\n"
		"A DIRECTORY gets inference.onnx and the side files, which PaddleOCR loads.\n"
		"The command lines of p2o (--strict) and Paddle2ONNX (--model_dir, --model_filename,\n"
		"--params_filename, --save_file, --opset_version and the rest) work too.",
		options,
		.max_operands = 3,
	};

	expand_paddle2onnx_options(options, argc, argv);

	char **operands = parse_command(&command, argc, argv);

	apply_paddle2onnx_flags(&conversion, &paddle2onnx);
	assign_operands(&conversion, operands);
	check_conversion(&conversion);
	return conversion;
}
