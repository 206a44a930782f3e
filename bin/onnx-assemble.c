#include "cli/command.h"
#include "cli/main.h"
#include "onnx/model/assemble.h"
#include "onnx/serialize/stream.h"

static int run(int argc, char **argv)
{
	AssembleOptions settings = {};
	const char **metadata = nullptr;
	const Option options[] = {
		{ "output", 'o', "FILE", "write to FILE atomically, or with the side files to a DIRECTORY/",
		  .text = &settings.output },
		{ "force", .help = "replace FILE even if it is not an earlier output",
		  .flag = &settings.forces_overwrite },
		{ "external-data", .help = "put the weights in FILE.data, as always above 2 GiB",
		  .flag = &settings.uses_external_data },
		{ "tar", .help = "write a tar of the model, its external data and its side files",
		  .flag = &settings.writes_tar },
		{ "metadata", 0, "KEY=VALUE", "add to the model's metadata (can repeat)", .texts = &metadata },
		{ "weights", 0, "FILE", "the weight file has been moved or copied to FILE", .text = &settings.weights },
		{ "verbose", 'v', .help = "show progress, and a summary of the model", .flag = &settings.is_verbose },
		{},
	};
	const Command command = { "onnx-assemble", "[OPTION]... [NODES]",
		                  "Pack a node stream and the weights that it refers to into an ONNX model.", options,
		                  .max_operands = 1 };
	char **operands = parse_command(&command, argc, argv);

	for_each(text, metadata)
		arrput(settings.metadata, parse_metadata(*text));
	settings.input = open_input(operands[0]);

	Assembly *assembly = begin_assembly(&settings);
	Model *model = read_model(settings.input);

	finish_assembly(assembly, model, settings.is_verbose ? progress_start() : nullptr);
	return 0;
}

int main(int argc, char **argv)
{
	return run_main(run, argc, argv);
}
