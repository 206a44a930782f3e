

#include "cli/command.h"
#include "cli/main.h"
#include "onnx/serialize/stream.h"
#include "passes/simplify.h"

static int run(int argc, char **argv)
{
	bool traces = false;
	const Option options[] = {
		{ "trace", .help = "print each rewrite and its node on standard error", .flag = &traces },
		{},
	};
	const Command command = { "onnx-simplify", "[--trace] [NODES]",
		                  "Fold, fuse and remove the nodes of a node stream.", options, .max_operands = 1 };
	char **operands = parse_command(&command, argc, argv);

	Stream output = open_node_output();
	Model *model = read_model(open_input(operands[0]));

	simplify_model(model, traces);
	write_model(model, output);
	close_standard_output();
	return 0;
}

int main(int argc, char **argv)
{
	return run_main(run, argc, argv);
}
