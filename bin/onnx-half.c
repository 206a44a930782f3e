#include "cli/command.h"
#include "cli/main.h"
#include "onnx/serialize/stream.h"
#include "passes/precision/fp16.h"

static int run(int argc, char **argv)
{
	Fp16Options fp16 = {};
	const Option options[] = {
		{ "half-io", .help = "make the inputs and outputs float16 too", .flag = &fp16.has_fp16_io },
		{ "keep-float32", 0, "OP_OR_SCOPE", "leave an ONNX op, or a part of a scope, in float32 (can repeat)",
		  .texts = &fp16.fp32_selectors },
		{},
	};
	const Command command = { "onnx-half", "[OPTION]... [NODES]",
		                  "Convert the float32 weights and arithmetic of a node stream to float16.", options,
		                  .max_operands = 1 };
	char **operands = parse_command(&command, argc, argv);
	Stream output = open_node_output();
	Model *model = read_model(open_input(operands[0]));

	convert_model_to_fp16(model, &fp16);
	write_model(model, output);
	close_standard_output();
	return 0;
}

int main(int argc, char **argv)
{
	return run_main(run, argc, argv);
}
