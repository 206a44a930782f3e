/* Fuzzes onnx-dump with an ONNX model or a node stream. */
#include "fuzz.h"

#include <stdlib.h>

#include "onnx/model/dump.h"
#include "onnx/model/parse_without_data.h"

void fuzz_input(Bytes input)
{
	dump_input(open_memory_input(input), open_memory_output());

	Bytes text = get_written_bytes();

	if (memchr(text.data, '\033', text.len))
		abort();
}

Bytes mutate_input(Bytes input)
{
	return input.len && *input.data == FIRST_MODEL_BYTE ? mutate_onnx(input) : mutate_node_stream(input);
}
