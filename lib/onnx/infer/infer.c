/* Runs the shape rule, the data propagation rule and the evaluator of a node. */
#include "onnx/infer/rules.h"

/* No op with a fixed number of inputs or outputs has more. */
constexpr int MAX_FIXED_ARITY = 8;

#define SCRATCH_ARRAY(type, count)                                                                                     \
	((count) <= MAX_FIXED_ARITY ? (typeof(type)[MAX_FIXED_ARITY]){} : NEW_ARRAY(type, count))

const char *find_size_error(const Type *type)
{
	int64_t bytes = get_dtype_size(type->dtype);

	for (int axis = 0; axis < type->rank; axis++) {
		if (type->dims[axis] > MAX_DIM)
			return format("an axis of %" PRId64 " elements exceeds the limit of %d", type->dims[axis],
			              MAX_DIM);
		if (type->dims[axis] > 0 && ckd_mul(&bytes, bytes, type->dims[axis]))
			return "a size overflows 64 bits";
	}
	return nullptr;
}

static void check_size(const Call *call, const Type *type)
{
	const char *message = find_size_error(type);

	if (message)
		reject_node(call, "%s", message);
}

static void run_shape_rule(Call *call)
{
	const Node *node = call->node;
	const OnnxOpDef *definition = call->definition;
	DType dtype = definition && get_input(node, 0) ? get_input(node, 0)->type.dtype : NO_DTYPE;

	for (int i = 0; i < node->outputs.count; i++)
		call->out[i] = (Type){ .dtype = dtype, .rank = UNKNOWN_RANK };
	if (!definition)
		return;
	check_arity(node, call->opset);
	for (int i = 0; i < node->inputs.count; i++) {
		const Value *input = node->inputs.at[i];

		if (input && input->type.is_sequence && !has_trait(node, TRAIT_TAKES_SEQUENCES))
			reject_node(call, "input %d must be a tensor", i);
		if (input && !input->producer)
			check_size(call, &input->type);
	}
	definition->infer(call);
	for (int i = 0; i < node->outputs.count; i++)
		check_size(call, &call->out[i]);
}

void refine_declared_type(Type *declared, const Type *inferred)
{
	if (!declared->dtype)
		declared->dtype = inferred->dtype;
	if (declared->rank == UNKNOWN_RANK && declared->is_sequence == inferred->is_sequence) {
		declared->rank = inferred->rank;
		memcpy(declared->dims, inferred->dims, sizeof declared->dims);
	}
	for (int axis = 0; declared->rank == inferred->rank && axis < declared->rank; axis++)
		if (declared->dims[axis] < 0 && inferred->dims[axis] >= 0)
			declared->dims[axis] = inferred->dims[axis];
}

static bool are_constants(Values values)
{
	for (int i = 0; i < values.count; i++)
		if (values.at[i] &&
		    !(values.at[i]->constant && is_same_type(&values.at[i]->constant->type, &values.at[i]->type)))
			return false;
	return true;
}

void infer_node(Model *model, Node *node)
{
	Call call = { node,
		      find_onnx_op_def(node),
		      model->symbols,
		      model->opset,
		      .out = SCRATCH_ARRAY(Type, node->outputs.count),
		      .arena = get_default_arena() };

	run_shape_rule(&call);
	for (int i = 0; i < node->outputs.count; i++) {
		Value *output = node->outputs.at[i];

		output->elements = nullptr;
		if (output->constant)
			output->type = output->constant->type;
		else if (output->is_declared)
			refine_declared_type(&output->type, &call.out[i]);
		else
			output->type = call.out[i];
	}
	/* If all inputs are constants, the evaluator gives the same result faster. */
	if (call.definition && call.definition->propagate &&
	    !(call.definition->evaluate && are_constants(node->inputs)))
		call.definition->propagate(&call);
}

Tensor *allocate_tensor(const Call *call, const Type *type)
{
	Tensor *tensor = CALL_ARRAY(call, Tensor, 1);

	*tensor = (Tensor){ *type, count_elements(type), CALL_ARRAY(call, char, count_bytes(type)) };
	return tensor;
}

Tensor *allocate_result(Call *call, int index)
{
	return call->results[index] = allocate_tensor(call, &call->out[index]);
}

bool run_evaluator(Call *call)
{
	int64_t bytes = 0;

	for (int i = 0; i < call->node->outputs.count; i++) {
		if (!is_static(&call->out[i]) || !get_dtype_size(call->out[i].dtype))
			return false;
		bytes = checked_add(bytes, count_bytes(&call->out[i]));
	}
	if (bytes)
		return bytes <= MAX_CONSTANT_BYTES && call->definition->evaluate(call);
	for (int i = 0; i < call->node->outputs.count; i++)
		allocate_result(call, i);
	return true;
}

bool has_evaluator(const Node *node)
{
	const OnnxOpDef *definition = find_onnx_op_def(node);

	return definition && definition->evaluate;
}

bool evaluate_node(const Model *model, Node *node, Arena *arena)
{
	if (!are_constants(node->inputs))
		return false;
	const OnnxOpDef *definition = find_onnx_op_def(node);

	if (!definition || !definition->evaluate)
		return node->outputs.count && are_constants(node->outputs);
	Call call = { node,
		      definition,
		      model->symbols,
		      model->opset,
		      SCRATCH_ARRAY(Type, node->outputs.count),
		      SCRATCH_ARRAY(const Tensor *, node->inputs.count),
		      SCRATCH_ARRAY(Tensor *, node->outputs.count),
		      arena };

	/* The current output types may be annotations, or may predate the folding of the inputs. */
	run_shape_rule(&call);
	for (int i = 0; i < node->inputs.count; i++)
		call.in[i] = node->inputs.at[i] ? node->inputs.at[i]->constant : nullptr;
	if (!run_evaluator(&call))
		return false;
	for (int i = 0; i < node->outputs.count; i++) {
		node->outputs.at[i]->constant = call.results[i];
		node->outputs.at[i]->type = call.results[i]->type;
		node->outputs.at[i]->elements = nullptr;
	}
	return true;
}

static bool has_random_node(const Graph *graph)
{
	for_each(node, graph->nodes)
		if (is_random(*node))
			return true;
	return false;
}

bool is_random(const Node *node)
{
	const OnnxOpDef *definition = find_onnx_op_def(node);
	int64_t is_training;

	if (!definition || has_trait(node, TRAIT_RANDOM))
		return true;
	if (has_opcode(node, ONNX_DROPOUT) && get_input(node, 2))
		return !try_get_int(get_input(node, 2), &is_training) || is_training;
	for_each_body(body, node)
		if (has_random_node(body->graph))
			return true;
	return false;
}
