#include "cli/command.h"
#include "cli/main.h"
#include "frontend/flatten.h"

static int run(int argc, char **argv)
{
	ModelRequest request = {};
	const Option options[] = {
		{ "weights", 'w', "FILE", "the weights, if they are not beside the program", .text = &request.weights },
		{ "model", 'm', "NAME", "choose among several models in a directory or an archive",
		  .text = &request.choice },
		{ "unpack-to", 0, "FILE", "unpack a compressed archive once, into this empty file",
		  .text = &request.unpack_to },
		{ "no-weights", .help = "write the ops without looking for weights", .flag = &request.skips_weights },
		{ "no-side-files", .help = "leave out inference.yml and its metadata",
		  .flag = &request.skips_side_files },
		{},
	};
	const Command command = {
		.name = "pir-flatten",
		.synopsis = "[OPTION]... [MODEL]",
		.summary = "Write a Paddle model (a .json program, a directory or an archive) as an op stream.",
		.options = options,
		.max_operands = 1,
	};
	char **operands = parse_command(&command, argc, argv);

	if (request.weights && request.skips_weights)
		raise_usage_error("--weights and --no-weights contradict each other");
	request.path = operands[0] ? operands[0] : "-";
	flatten_model(&request, open_op_output());
	close_standard_output();
	return 0;
}

int main(int argc, char **argv)
{
	return run_main(run, argc, argv);
}
