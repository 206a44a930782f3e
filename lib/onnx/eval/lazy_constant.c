#include "onnx/eval/lazy_constant.h"

#include "onnx/infer/infer.h"

constexpr int MAX_SMALL_INPUT_BYTES = 16 << 10; /* smaller inputs are allocated in the arena of the results */

typedef struct {
	WeightReader *reader;
	const Model *model;
	Node *node;
	Arena *results, inputs;
} Evaluation;

static const Tensor *compute_value(WeightReader *reader, const Model *model, const Value *value, Arena *arena);

static void evaluate_with_inputs(void *context)
{
	Evaluation *evaluation = context;
	Node *node = evaluation->node;

	for (Value **input = node->inputs.at; input < node->inputs.at + node->inputs.count; input++) {
		if (!*input || (*input)->constant)
			continue;
		Arena *arena = count_bytes(&(*input)->type) > MAX_SMALL_INPUT_BYTES ? &evaluation->inputs
		                                                                    : evaluation->results;
		const Tensor *tensor = compute_value(evaluation->reader, evaluation->model, *input, arena);

		if (tensor)
			*input = make_constant_value(tensor);
	}
	if (!evaluate_node(evaluation->model, node, evaluation->results))
		return;

	/* A result that shares the data of its input must outlive `evaluation->inputs`. */
	Tensor *result = (Tensor *)node->outputs.at[0]->constant;
	size_t size = (size_t)count_bytes(&result->type);

	if (size && result->data == node->inputs.at[0]->constant->data)
		result->data = memcpy(arena_alloc(evaluation->results, 1, size), result->data, size);
}

static const Tensor *evaluate_producer(WeightReader *reader, const Model *model, const Value *formula, Arena *arena)
{
	const Node *original = formula->producer;
	Node *node = node_new(original->opcode, original->inputs, NO_ATTRS, original->outputs.count);
	Evaluation evaluation = { .reader = reader, .model = model, .node = node, .results = arena };

	node->attrs = original->attrs;

	const Error *error = try_call(ERROR_ANY, evaluate_with_inputs, &evaluation);

	arena_free(&evaluation.inputs);
	reraise_error(error);
	for (int i = 0; i < node->outputs.count; i++)
		if (original->outputs.at[i] == formula)
			return node->outputs.at[i]->constant;
	return nullptr;
}

static const Tensor *compute_value(WeightReader *reader, const Model *model, const Value *value, Arena *arena)
{
	if (!value->weight->lazy_value)
		return load_weight(reader, value, arena);

	const Tensor *result = evaluate_producer(reader, model, value->weight->lazy_value, arena);

	if (!result)
		return nullptr;
	Tensor *tensor = arena_alloc(arena, 1, sizeof *tensor);

	*tensor = (Tensor){ value->type, result->count, result->data };
	return tensor;
}

const Tensor *compute_tensor(WeightReader *reader, int opset, const Value *value, Arena *arena)
{
	if (value->constant)
		return value->constant;
	return compute_value(reader, value->weight->lazy_value ? model_new(opset) : nullptr, value, arena);
}
