/* Fuzzes the front end for Paddle's JSON, with both sinks of the OpWriter. */
#include "fuzz.h"

#include "frontend/flatten.h"
#include "frontend/load.h"
#include "lower/lower.h"

void fuzz_input(Bytes input)
{
	ModelRequest request = { .path = write_scratch_file("inference.json", input) };

	if (input.len % 2) {
		flatten_model(&request, open_memory_output());
		read_program(open_memory_input(get_written_bytes()));
		return;
	}

	Program *program = load_program(&request);

	/* The target in ops.c covers the lowering better. */
	if (input.len % 8 == 0)
		lower_program(program, (LowerOptions){ .opset = DEFAULT_OPSET });
}

Bytes mutate_input(Bytes input)
{
	static const char *const tags[] = {
		"p",         "0.t_f32",  "0.t_i64", "0.t_bool",  "0.t_vec", "0.t_dtensor",
		"0.a_array", "0.a_bool", "0.a_f64", "0.a_i64",   "0.a_str", "1.a_scalar",
		"1.a_dtype", "NULL",     "2.yield", "0.combine", "0.split", "1.a_intarray"
	};
	const char **tokens = nullptr;

	for (size_t i = 0; i < countof(tags); i++)
		arrput(tokens, tags[i]);
	return mutate_json(input, generate_index(2) ? tokens : list_paddle_op_names());
}
