/* Fuzzes onnx-simplify, onnx-half and onnx-assemble with a node stream. The input length selects the options. */
#include "fuzz.h"

#include "onnx/serialize/stream.h"
#include "passes/precision/fp16.h"
#include "passes/simplify.h"

void fuzz_input(Bytes input)
{
	Model *model = read_model(open_memory_input(input));
	size_t mode = input.len % 8;

	if (mode != 0)
		simplify_model(model, false);
	if (mode < 3)
		convert_model_to_fp16(model, &(Fp16Options){ .has_fp16_io = mode == 1 });
	if (mode < 4)
		assemble_model(model, mode == 2);
	else
		round_trip_model(model);
}

Bytes mutate_input(Bytes input)
{
	return mutate_node_stream(input);
}
