#include "builder/kernels.h"

Value *emit_scalar(Builder *builder, DType dtype, double number)
{
	Tensor *tensor = tensor_new(&(Type){ .dtype = dtype });

	tensor_set_float(tensor, 0, number);
	return intern_constant(builder, tensor);
}

Value *emit_scalar_like(Builder *builder, const Value *x, double number)
{
	return emit_scalar(builder, get_dtype(x), number);
}

Value *emit_int_scalar(Builder *builder, DType dtype, int64_t number)
{
	Tensor *tensor = tensor_new(&(Type){ .dtype = dtype });

	tensor_set_int(tensor, 0, number);
	return intern_constant(builder, tensor);
}

static Tensor *vector_new(DType dtype, int count)
{
	return tensor_new(&(Type){ .dtype = dtype, .rank = 1, .dims = { count } });
}

Value *emit_ints(Builder *builder, Ints numbers)
{
	Tensor *tensor = vector_new(DTYPE_INT64, numbers.count);

	for (int i = 0; i < numbers.count; i++)
		((int64_t *)tensor->data)[i] = numbers.at[i];
	return intern_constant(builder, tensor);
}

Value *emit_floats(Builder *builder, DType dtype, Floats numbers)
{
	Tensor *tensor = vector_new(dtype, numbers.count);

	for (int i = 0; i < numbers.count; i++)
		tensor_set_float(tensor, i, numbers.at[i]);
	return intern_constant(builder, tensor);
}

constexpr int MAX_FOLDED_PARAMETER_NODES = 16;

static bool is_computed_from_parameters(const Value *x, int64_t max_element_count, int *node_budget)
{
	if (!x || x->constant)
		return true;
	if (x->weight)
		return x->weight->location.file && count_elements(&x->type) <= max_element_count;
	if (!x->producer || x->elements || --*node_budget < 0 || !has_evaluator(x->producer))
		return false;
	for (int i = 0; i < x->producer->inputs.count; i++)
		if (!is_computed_from_parameters(x->producer->inputs.at[i], max_element_count, node_budget))
			return false;
	return true;
}

bool is_load_time_constant(const Value *x, int64_t max_element_count)
{
	return is_computed_from_parameters(x, max_element_count, &(int){ MAX_FOLDED_PARAMETER_NODES });
}

static Value *load_parameters(Builder *builder, Value *x)
{
	if (!x || x->constant)
		return x;
	if (x->weight)
		return intern_constant(builder, load_weight(&builder->weights, x, get_default_arena()));

	const Node *node = x->producer;
	Values inputs = copy_values(node->inputs);
	int index = 0;

	for (int i = 0; i < inputs.count; i++)
		inputs.at[i] = load_parameters(builder, inputs.at[i]);
	while (node->outputs.at[index] != x)
		index++;
	return emit_multi_output_op(builder, node->opcode, inputs, node->attrs, node->outputs.count).at[index];
}

Value *fold_parameters(Builder *builder, Value *x)
{
	return is_load_time_constant(x, MAX_SYMBOLIC_ELEMENTS) ? load_parameters(builder, x) : x;
}

Value *emit_fill(Builder *builder, Value *shape, Value *fill_value)
{
	fill_value = emit_reshape_to_scalar(builder, fill_value);
	if (get_dim(shape, 0) == 0)
		return fill_value;
	if (!fill_value->constant || get_dtype(fill_value) == DTYPE_BFLOAT16)
		return emit_expand(builder, fill_value, shape);
	return emit_op(builder, ONNX_CONSTANT_OF_SHAPE, VALUES(shape),
	               ATTRS(TENSOR_ATTR("value", emit_reshape_to_vector(builder, fill_value)->constant)));
}

Value *emit_fill_like(Builder *builder, Value *x, double number)
{
	return emit_fill(builder, emit_shape(builder, x), emit_scalar_like(builder, x, number));
}
