#include "cli/command.h"
#include "cli/main.h"
#include "pir/edit.h"
#include "tools/cut.h"

static int run(int argc, char **argv)
{
	CutOptions cut = {};
	const Option options[] = {
		{ "before", 'b', "SELECTOR", "end the model at the inputs of SELECTOR", .texts = &cut.before },
		{ "after", 'a', "SELECTOR", "end the model at the results of SELECTOR", .texts = &cut.after },
		{ "output", 0, "SELECTOR", "the same as --after", .texts = &cut.after },
		{ "add-output", 0, "SELECTOR", "add the results of SELECTOR to the outputs",
		  .texts = &cut.added_outputs },
		{ "from", 'f', "SELECTOR", "make the results of SELECTOR inputs", .texts = &cut.from },
		{ "rename", 'r', "OLD=NEW", "rename an input or an output", .texts = &cut.renames },
		{},
	};
	const Command command = {
		.name = "pir-cut",
		.synopsis = "[OPTION]... [OPS]",
		.summary = "Keep part of the graph in an op stream. Every option can repeat.\n"
		           "A SELECTOR is a value id, an input or output, an op (conv2d#2 for the second), "
		           "or part of a scope.",
		.options = options,
		.max_operands = 1,
	};
	char **operands = parse_command(&command, argc, argv);
	Stream output = open_op_output();

	check_cut_options(&cut);

	Program *program = read_program_to_edit(open_input(operands[0]), false);

	cut_program(program, &cut);
	write_program(program, output);
	close_standard_output();
	return 0;
}

int main(int argc, char **argv)
{
	return run_main(run, argc, argv);
}
