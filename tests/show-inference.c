/*
 * For test_inference.py: reads a node stream, infers and folds every node, and prints one line of JSON for each input
 * and node output of the main graph. A symbol is [index, min, max].
 */
#include "cli/main.h"
#include "onnx/infer/infer.h"
#include "onnx/serialize/stream.h"

constexpr int MAX_FOLDED_ELEMENTS = 1 << 22;

static void infer_graph(Model *model, Graph *graph)
{
	for_each(item, graph->nodes) {
		Node *node = *item;

		for_each_body(body, node)
			infer_graph(model, body->graph);
		infer_node(model, node);
		if (node->outputs.count && count_elements(&node->outputs.at[0]->type) <= MAX_FOLDED_ELEMENTS)
			evaluate_node(model, node, get_default_arena());
	}
}

static void print_dims(const Symbols *symbols, const char *key, Ints dims)
{
	printf(",\"%s\":[", key);
	for (int i = 0; i < dims.count; i++) {
		Dim dim = dims.at[i];

		printf("%s", i ? "," : "");
		if (is_symbol(dim))
			printf("[%" PRId64 ",%" PRId64 ",%" PRId64 "]", dim - INT64_MIN, dim_get_min(symbols, dim),
			       dim_get_max(symbols, dim));
		else
			printf("%" PRId64, dim);
	}
	printf("]");
}

static void print_value(const Symbols *symbols, const Value *value)
{
	const Type *type = &value->type;

	printf("{\"name\":\"%s\",\"dtype\":\"%s\"", value->name ? value->name : "", get_dtype_name(type->dtype));
	if (type->rank != UNKNOWN_RANK)
		print_dims(symbols, "dims", get_dims(type));
	if (value->elements)
		print_dims(symbols, "elements", (Ints){ value->elements, (int)count_elements(type) });
	if (value->constant) {
		printf(",\"bytes\":\"");
		for (int64_t i = 0; i < count_bytes(type); i++)
			printf("%02x", ((const unsigned char *)value->constant->data)[i]);
		printf("\"");
	}
	printf("}\n");
}

static int print_inferred_values(int, char **)
{
	thread_context.program_name = "show-inference";
	Model *model = read_model(open_input(nullptr));

	infer_graph(model, model->graph);
	for_each(input, model->graph->inputs)
		print_value(model->symbols, *input);
	for_each(node, model->graph->nodes)
		for (int i = 0; i < (*node)->outputs.count; i++)
			print_value(model->symbols, (*node)->outputs.at[i]);
	return 0;
}

int main(int argc, char **argv)
{
	return run_main(print_inferred_values, argc, argv);
}
