#include "cli/command.h"
#include "cli/main.h"

#include "onnx/serialize/stream.h"
#include "tools/lower_options.h"

static int run(int argc, char **argv)
{
	const char *weights = nullptr;
	bool lists_ops = false;
	LowerArguments lowering = {};
	const Option options[] = {
		{ "opset", 0, "N", "write ONNX opset N, from 10 to 28 (default 17)", .text = &lowering.opset },
		{ "raise-opset", .help = "use the lowest opset that works if N is too low",
		  .flag = &lowering.raises_opset },
		{ "sampling", 0, "random|argmax", "sample randomly (default), or choose the most probable class",
		  .text = &lowering.sampling },
		{ "custom-op", 0, "PADDLE_OP=DOMAIN:OP", "map an op to a custom op of the runtime (can repeat)",
		  .texts = &lowering.custom_ops },
		{ "weights", 'w', "FILE", "the weights of a stored stream, if they have moved", .text = &weights },
		{ "list-ops", .help = "list the ops that convert", .flag = &lists_ops },
		{},
	};
	const Command command = { "pir2onnx-nodes", "[OPTION]... [OPS]",
		                  "Lower a stream of Paddle ops to a stream of ONNX nodes.", options,
		                  .max_operands = 1 };
	char **operands = parse_command(&command, argc, argv);

	if (lists_ops) {
		list_ops(open_standard_output(false));
		return 0;
	}

	Stream output = open_node_output();
	LowerOptions lower_options = parse_lower_options(&lowering);
	Program *program = read_program(open_input(operands[0]));

	if (weights)
		rebind_weights(program, weights);
	write_model(convert_program(program, lower_options), output);
	close_standard_output();
	return 0;
}

int main(int argc, char **argv)
{
	return run_main(run, argc, argv);
}
