#include "cli/command.h"
#include "cli/main.h"
#include "onnx/model/dump.h"

static int run(int argc, char **argv)
{
	const Command command = { "onnx-dump", "[FILE]", "Print a node stream or an ONNX model, one line a node.",
		                  .max_operands = 1 };
	char **operands = parse_command(&command, argc, argv);

	dump_input(open_input(operands[0]), open_standard_output(false));
	return 0;
}

int main(int argc, char **argv)
{
	return run_main(run, argc, argv);
}
