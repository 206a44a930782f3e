/*
 * Converts a model at opset 13 through the C library.
 *
 *     cc convert-with-library.c $(pkg-config --cflags --libs pir2onnx) -o convert
 *     ./convert tiny model.onnx
 */
#include <pir2onnx.h>
#include <stdio.h>

static void print_message(void *stream, const char *message)
{
	fprintf(stream, "convert: %s\n", message);
}

int main(int argc, char **argv)
{
	const pir2onnx_option options[] = { { "opset", "13" }, { "metadata", "source=example" } };

	if (argc != 3) {
		fputs("Usage: convert MODEL OUTPUT.onnx\n", stderr);
		return 2;
	}
	return pir2onnx_convert(argv[1], argv[2], options, 2, print_message, stderr) == PIR2ONNX_OK ? 0 : 1;
}
