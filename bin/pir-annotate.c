#include "cli/command.h"
#include "cli/main.h"
#include "pir/edit.h"
#include "tools/annotate.h"

static int run(int argc, char **argv)
{
	const char **inputs = nullptr;
	const Option options[] = {
		{ "input", 'i', "NAME=1,3,h,w", "fix or name the dimensions of an input (can repeat)",
		  .texts = &inputs },
		{},
	};
	const Command command = {
		.name = "pir-annotate",
		.synopsis = "[OPTION]... [OPS]",
		.summary = "Add operand types, known values and inferred shapes to an op stream.",
		.options = options,
		.max_operands = 1,
	};
	char **operands = parse_command(&command, argc, argv);
	Stream output = open_op_output();
	InputShape *shapes = parse_input_shapes(inputs);
	Program *program = read_program_to_edit(open_input(operands[0]), true);

	annotate_program(program, shapes);
	write_program(program, output);
	close_standard_output();
	return 0;
}

int main(int argc, char **argv)
{
	return run_main(run, argc, argv);
}
