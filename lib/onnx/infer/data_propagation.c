/*
 * Data propagation: computes the symbolic elements of small integer tensors, such as shapes. Arithmetic on dims is
 * assumed not to overflow. Arithmetic on an unbounded integer may overflow, so its result is a new unknown.
 */
#include "onnx/infer/rules.h"

#include "tensor/walk.h"

static bool is_small(const Type *type)
{
	int64_t count = 1;

	for (int axis = 0; axis < type->rank; axis++)
		if (type->dims[axis] < 0 || ckd_mul(&count, count, type->dims[axis]))
			return false;
	return is_static(type) && count <= MAX_SYMBOLIC_ELEMENTS;
}

static bool is_small_integer_tensor(const Type *type)
{
	return (type->dtype == DTYPE_INT32 || type->dtype == DTYPE_INT64) && is_small(type);
}

/* Sets the `constant` of output `index` if all `elements` are constants, and otherwise its `elements`. */
static void set_elements(const Call *call, int index, const Dim *elements)
{
	Value *output = call->node->outputs.at[index];
	int64_t count = count_elements(&call->out[index]), numbers[MAX_SYMBOLIC_ELEMENTS];

	if (output->constant || !is_same_type(&output->type, &call->out[index]))
		return;
	for (int i = 0; i < count; i++)
		if (!dim_try_get_int(call->symbols, elements[i], &numbers[i])) {
			output->elements = arena_memdup(elements, (size_t)count * sizeof *elements);
			return;
		}
	Tensor *tensor = tensor_new(&output->type);

	for (int i = 0; i < count; i++)
		tensor_set_int(tensor, i, numbers[i]);
	output->constant = tensor;
}

/* Wraps the Dims of input `index` in an int64 tensor, which the data movement evaluators can copy. */
static bool read_elements(const Call *call, int index, Tensor *tensor)
{
	Value *input = get_input(call->node, index);
	Ints elements = is_small_integer_tensor(&input->type) ? get_symbolic_elements(call->symbols, input)
	                                                      : (Ints){ .count = UNKNOWN_COUNT };

	*tensor = (Tensor){ input->type, elements.count, (Dim *)elements.at };
	tensor->type.dtype = DTYPE_INT64;
	return elements.count != UNKNOWN_COUNT;
}

/* The symbolic elements of input `index`, broadcast to the output shape. False if it has none. */
static bool read_broadcast(const Call *call, int index, Dim *elements)
{
	const Value *input = get_input(call->node, index);
	Tensor from, to = { .type.dtype = DTYPE_INT64, .data = elements };

	if (!(input->constant || input->elements) || !read_elements(call, index, &from))
		return false;
	copy_view(get_dims(call->out), &to, make_contiguous_view(call->out), &from,
	          make_broadcast_view(&from.type, call->out->rank));
	return true;
}

void propagate_constant(Call *call)
{
	Value *output = call->node->outputs.at[0];

	if ((output->constant = get_constant_tensor(call)))
		output->type = output->constant->type;
}

void propagate_shape(Call *call)
{
	if (get_input_type(call, 0)->rank != UNKNOWN_RANK)
		set_elements(call, 0, get_selected_dims(call).at);
}

void propagate_size(Call *call)
{
	const Type *x = get_input_type(call, 0);

	if (x->rank != UNKNOWN_RANK)
		set_elements(call, 0, &(Dim){ dim_product(call->symbols, get_dims(x)) });
}

/* Runs the op's evaluator on the symbolic elements of the first `data_count` inputs. The others must be constants. */
static void move_elements(Call *call, int data_count)
{
	Values inputs = call->node->inputs, outputs = call->node->outputs;
	Tensor data[MAX_SYMBOLIC_ELEMENTS], *results[MAX_SYMBOLIC_ELEMENTS];
	const Tensor *in[MAX_SYMBOLIC_ELEMENTS];
	DType dtype = call->out->dtype;

	if (inputs.count > MAX_SYMBOLIC_ELEMENTS || outputs.count > MAX_SYMBOLIC_ELEMENTS)
		return;
	for (int i = 0; i < outputs.count; i++)
		if (!is_small_integer_tensor(&call->out[i]))
			return;
	for (int i = inputs.count - 1; i >= 0; i--) {
		in[i] = i < data_count ? &data[i] : inputs.at[i] ? inputs.at[i]->constant : nullptr;
		/* The output shape of a reshape can be static although its shape input is not constant. */
		bool is_needed = inputs.at[i] && call->definition->evaluate != evaluate_reshape;

		if (i < data_count ? !read_elements(call, i, &data[i]) : is_needed && !in[i])
			return;
	}
	Call symbolic_call = *call;

	symbolic_call.in = in;
	symbolic_call.results = results;
	for (int i = 0; i < outputs.count; i++)
		call->out[i].dtype = DTYPE_INT64;
	if (!run_evaluator(&symbolic_call))
		return;
	for (int i = 0; i < outputs.count; i++) {
		call->out[i].dtype = dtype;
		set_elements(call, i, results[i]->data);
	}
}

void propagate_data_movement(Call *call)
{
	move_elements(call, 1);
}

void propagate_concat(Call *call)
{
	move_elements(call, call->node->inputs.count);
}

static bool is_unbounded(const Call *call, Dim dim)
{
	return is_symbol(dim) && dim_get_min(call->symbols, dim) == INT64_MIN;
}

static Dim make_unknown_integer(const Call *call)
{
	return dim_new_unknown(call->symbols, INT64_MIN);
}

static Dim wrap_to_output_dtype(const Call *call, int64_t number)
{
	return call->out->dtype == DTYPE_INT32 ? (int32_t)number : dim_from_int(call->symbols, number);
}

void propagate_cast(Call *call)
{
	bool is_narrowing = get_input_type(call, 0)->dtype == DTYPE_INT64 && call->out->dtype == DTYPE_INT32;
	Dim elements[MAX_SYMBOLIC_ELEMENTS];
	int64_t number;
	Tensor from;

	if (!is_small_integer_tensor(call->out) || !read_elements(call, 0, &from))
		return;
	for (int i = 0; i < from.count; i++) {
		Dim dim = ((Dim *)from.data)[i];

		if (dim_try_get_int(call->symbols, dim, &number))
			elements[i] = wrap_to_output_dtype(call, number);
		else
			elements[i] = is_narrowing && is_unbounded(call, dim) ? make_unknown_integer(call) : dim;
	}
	set_elements(call, 0, elements);
}

/* ONNX truncates, which equals floor division unless the quotient is negative and inexact. */
static Dim divide_truncating(const Call *call, Dim a, Dim b)
{
	Symbols *symbols = call->symbols;
	Dim quotient = dim_div(symbols, a, b);

	if ((dim_get_min(symbols, a) >= 0 && dim_get_min(symbols, b) >= 0) || dim_mul(symbols, quotient, b) == a)
		return quotient;
	if (dim_get_max(symbols, a) <= 0 && dim_get_min(symbols, b) >= 0)
		return dim_sub(symbols, 0, dim_div(symbols, dim_sub(symbols, 0, a), b));
	/* The result is the floor quotient plus 0 or 1. */
	return dim_add(symbols, quotient, dim_min(symbols, dim_apply_opaque(symbols, "Div", INTS(a, b), 0), 1));
}

static bool may_overflow(const Call *call, Dim dim)
{
	int64_t number;

	return dim_try_get_int(call->symbols, dim, &number) && (number >= INT32_MAX || number <= -INT32_MAX);
}

static Dim combine_dims(const Call *call, Operator operation, Dim a, Dim b)
{
	Symbols *symbols = call->symbols;
	int64_t x, y, result;

	if (dim_try_get_int(symbols, a, &x) && dim_try_get_int(symbols, b, &y))
		return combine_integers(operation, x, y, &result) ? wrap_to_output_dtype(call, result)
		                                                  : make_unknown_integer(call);
	if (is_unbounded(call, a) || is_unbounded(call, b))
		return make_unknown_integer(call);
	if (operation == OP_MIN || operation == OP_MAX)
		return operation == OP_MIN ? dim_min(symbols, a, b) : dim_max(symbols, a, b);
	if (may_overflow(call, a) || may_overflow(call, b))
		return make_unknown_integer(call);
	switch (operation) {
	case OP_ADD:
		return dim_add(symbols, a, b);
	case OP_SUB:
		return dim_sub(symbols, a, b);
	case OP_MUL:
		return dim_mul(symbols, a, b);
	case OP_DIV:
		return b ? divide_truncating(call, a, b) : make_unknown_integer(call);
	case OP_MOD:
		return b ? dim_mod(symbols, a, b) : make_unknown_integer(call);
	case OP_FMOD:
		return b ? dim_sub(symbols, a, dim_mul(symbols, b, divide_truncating(call, a, b)))
		         : make_unknown_integer(call);
	case OP_NEG:
		return dim_sub(symbols, 0, a);
	case OP_ABS:
		return dim_max(symbols, a, dim_sub(symbols, 0, a));
	case OP_RELU:
		return dim_max(symbols, a, 0);
	default:
		return make_unknown_integer(call);
	}
}

void propagate_arithmetic(Call *call)
{
	Dim result[MAX_SYMBOLIC_ELEMENTS], operand[MAX_SYMBOLIC_ELEMENTS];

	if (!is_small_integer_tensor(call->out) || !read_broadcast(call, 0, result))
		return;
	int64_t count = count_elements(call->out);

	/* A unary op uses input 0 as both operands. */
	for (int index = call->definition->evaluate == evaluate_unary ? 0 : 1; index < call->node->inputs.count;
	     index++) {
		if (!read_broadcast(call, index, operand))
			return;
		for (int i = 0; i < count; i++)
			result[i] = combine_dims(call, get_operator(call), result[i], operand[i]);
	}
	set_elements(call, 0, result);
}

static bool is_proved_less(Symbols *symbols, Dim a, Dim b)
{
	return dim_is_at_most(symbols, dim_add(symbols, a, 1), b);
}

/* Sets `result` and returns true if the comparison can be decided. */
static bool compare_dims(Symbols *symbols, Operator operation, Dim a, Dim b, Dim *result)
{
	if (operation == OP_EQ) {
		*result = a == b;
		return a == b || is_proved_less(symbols, a, b) || is_proved_less(symbols, b, a);
	}
	if (operation == OP_GT || operation == OP_LE)
		return compare_dims(symbols, operation == OP_GT ? OP_LT : OP_GE, b, a, result);
	bool is_less = is_proved_less(symbols, a, b);

	*result = is_less == (operation == OP_LT);
	return is_less || dim_is_at_most(symbols, b, a);
}

void propagate_comparison(Call *call)
{
	Dim a[MAX_SYMBOLIC_ELEMENTS], b[MAX_SYMBOLIC_ELEMENTS], results[MAX_SYMBOLIC_ELEMENTS];

	if (!is_small(call->out) || !read_broadcast(call, 0, a) || !read_broadcast(call, 1, b))
		return;
	for (int i = 0; i < count_elements(call->out); i++)
		if (!compare_dims(call->symbols, call->definition->operation, a[i], b[i], &results[i]))
			return;
	set_elements(call, 0, results);
}

void propagate_reduce(Call *call)
{
	Tensor from;

	if (!is_small_integer_tensor(call->out) || count_elements(call->out) != 1 ||
	    !get_input(call->node, 0)->elements || !read_elements(call, 0, &from) || !from.count)
		return;
	const Dim *elements = from.data;
	Dim result = elements[0];

	for (int i = 1; i < from.count; i++)
		result = combine_dims(call, call->definition->operation, result, elements[i]);
	set_elements(call, 0, &result);
}

/* Before opset 12, the integer min and max are decomposed into Less and Where. */
static Dim select_by_dynamic_condition(const Call *call, Dim if_true, Dim if_false)
{
	const Node *comparison = get_input(call->node, 0)->producer;
	const Value *first = get_input(call->node, 1), *second = get_input(call->node, 2);

	if (has_opcode(comparison, ONNX_LESS) && get_input(comparison, 0) == first &&
	    get_input(comparison, 1) == second)
		return combine_dims(call, OP_MIN, if_true, if_false);
	if (has_opcode(comparison, ONNX_LESS) && get_input(comparison, 0) == second &&
	    get_input(comparison, 1) == first)
		return combine_dims(call, OP_MAX, if_true, if_false);
	return make_unknown_integer(call);
}

void propagate_where(Call *call)
{
	const Tensor *condition = get_input(call->node, 0)->constant;
	Dim if_true[MAX_SYMBOLIC_ELEMENTS], if_false[MAX_SYMBOLIC_ELEMENTS];
	uint8_t conditions[MAX_SYMBOLIC_ELEMENTS];

	if (!is_small_integer_tensor(call->out) || !read_broadcast(call, 1, if_true) ||
	    !read_broadcast(call, 2, if_false))
		return;
	if (condition)
		copy_view(get_dims(call->out), &(Tensor){ .type.dtype = DTYPE_BOOL, .data = conditions },
		          make_contiguous_view(call->out), condition,
		          make_broadcast_view(&condition->type, call->out->rank));
	for (int i = 0; i < count_elements(call->out); i++)
		if (if_true[i] != if_false[i])
			if_true[i] = !condition      ? select_by_dynamic_condition(call, if_true[i], if_false[i])
			             : conditions[i] ? if_true[i]
			                             : if_false[i];
	set_elements(call, 0, if_true);
}
