/* Fuzzes the weight and archive readers: the input is the weight file of a small program, or a model archive. */
#include "fuzz.h"

#include "frontend/load.h"
#include "lower/lower.h"

void fuzz_input(Bytes input)
{
	const char *path = write_scratch_file("download", input);
	bool is_archive =
	        detect_file_type(input.data, (size_t)min_int((int64_t)input.len, FILE_PREFIX_BYTES)) == FILE_ARCHIVE;
	ModelRequest request = { .path = is_archive ? path : "examples/tiny", .weights = is_archive ? nullptr : path };

	assemble_model(convert_program(load_program(&request), (LowerOptions){ .opset = DEFAULT_OPSET }), is_archive);
}

/* Preserves the length: records are contiguous, so an insertion would corrupt all later records. */
Bytes mutate_input(Bytes input)
{
	size_t start = generate_index(input.len),
	       width = (size_t)min_int(1 << generate_index(4), (int64_t)(input.len - start));
	int64_t number = generate_int(input.data[start]);

	memcpy(input.data + start, &number, width);
	return input;
}
