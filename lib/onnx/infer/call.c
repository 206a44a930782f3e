/* The accessors and checks that the shape rules share. */
#include "onnx/infer/rules.h"

constexpr int MAX_TYPES_SHOWN = 8;
constexpr int MAX_OPAQUE_ELEMENTS = 2 * MAX_RANK; /* as many as the pads of a Pad */

void reject_node(const Call *call, const char *pattern, ...)
{
	Values inputs = call->node->inputs;
	const char *types = "";
	va_list arguments;

	va_start(arguments, pattern);
	const char *reason = vformat(pattern, arguments);

	va_end(arguments);
	for (int i = 0; i < min_int(inputs.count, MAX_TYPES_SHOWN); i++)
		types = format("%s%s%s", types, i ? ", " : "",
		               inputs.at[i] ? format_type(&inputs.at[i]->type) : "none");
	raise_error("%s(%s%s): %s", get_op_name(call->node), types, inputs.count > MAX_TYPES_SHOWN ? ", ..." : "",
	            reason);
}

const Type *get_input_type(const Call *call, int index)
{
	const Value *input = get_input(call->node, index);

	if (!input)
		reject_node(call, "input %d is missing", index);
	return &input->type;
}

Type require_input_rank(const Call *call, int index, int rank)
{
	const Type *type = get_input_type(call, index);

	if (type->rank == UNKNOWN_RANK)
		return make_unknown_shape(call, type->dtype, rank);
	if (type->rank != rank)
		reject_node(call, "input %d must have rank %d", index, rank);
	return *type;
}

int get_common_rank(const Call *call, int min)
{
	int rank = get_input_type(call, 0)->rank;

	if (rank == UNKNOWN_RANK && get_input(call->node, 1))
		rank = get_input_type(call, 1)->rank;
	if (rank != UNKNOWN_RANK && rank < min)
		reject_node(call, "the rank must be at least %d", min);
	return rank;
}

DType get_common_dtype(const Call *call, int first, int stop)
{
	DType dtype = NO_DTYPE;

	for (int i = first; i < stop; i++) {
		const Value *input = get_input(call->node, i);

		if (!input || !input->type.dtype)
			continue;
		if (dtype && input->type.dtype != dtype)
			reject_node(call, "input %d must be %s", i, get_dtype_name(dtype));
		dtype = input->type.dtype;
	}
	return dtype;
}

DType get_dtype_attr(const Call *call, const char *name, DType default_value)
{
	int64_t number = get_int_attr(call->node, name, NO_DTYPE);

	if (number == NO_DTYPE)
		return default_value;
	return number > 0 && number < DTYPE_END && get_dtype_size((DType)number) ? (DType)number : NO_DTYPE;
}

int64_t get_positive_attr(const Call *call, const char *name, int64_t default_value)
{
	int64_t number = get_int_attr(call->node, name, default_value);

	if (number < 1)
		reject_node(call, "attribute %s must be a positive number", name);
	return number;
}

int check_axis(const Call *call, int64_t axis, int rank)
{
	if (axis < -rank || axis >= rank)
		reject_node(call, "axis %" PRId64 " is out of range", axis);
	return normalize_axis(axis, rank);
}

unsigned make_axis_mask(const Call *call, Ints axes, int rank)
{
	unsigned mask = 0;

	for (int i = 0; i < axes.count; i++) {
		unsigned bit = 1U << check_axis(call, axes.at[i], rank);

		if (mask & bit)
			reject_node(call, "axis %" PRId64 " is repeated", axes.at[i]);
		mask |= bit;
	}
	return mask;
}

bool has_symbols(Ints list)
{
	for (int i = 0; i < list.count; i++)
		if (is_symbol(list.at[i]))
			return true;
	return list.count == UNKNOWN_COUNT;
}

static Ints convert_to_dims(Symbols *symbols, Ints numbers)
{
	if (!has_symbols(numbers))
		return numbers;
	Dim *dims = NEW_ARRAY(Dim, numbers.count);

	for (int i = 0; i < numbers.count; i++)
		dims[i] = dim_from_int(symbols, numbers.at[i]);
	return (Ints){ dims, numbers.count };
}

static Ints make_unknown_integers(Symbols *symbols, int count)
{
	Dim *dims = NEW_ARRAY(Dim, count);

	for (int i = 0; i < count; i++)
		dims[i] = dim_new_data_dependent(symbols, INT64_MIN);
	return (Ints){ dims, count };
}

Ints get_symbolic_elements(Symbols *symbols, Value *value)
{
	int64_t count = count_elements(&value->type);
	Ints numbers;

	if ((value->type.dtype != DTYPE_INT32 && value->type.dtype != DTYPE_INT64) || count < 0)
		return (Ints){ .count = UNKNOWN_COUNT };
	if (try_get_ints(value, &numbers))
		return convert_to_dims(symbols, numbers);
	if (!value->elements && count <= MAX_OPAQUE_ELEMENTS)
		value->elements = make_unknown_integers(symbols, (int)count).at;
	return (Ints){ value->elements, value->elements ? (int)count : UNKNOWN_COUNT };
}

static Value *get_optional_input(const Call *call, int index)
{
	return index < 0 ? nullptr : get_input(call->node, index);
}

bool has_input_or_attr(const Call *call, int index, const char *name)
{
	return get_optional_input(call, index) || (name && find_attr(call->node, name, ATTR_INTS));
}

Ints get_list_operand(const Call *call, int index, const char *name)
{
	Value *input = get_optional_input(call, index);

	if (!input)
		return name ? convert_to_dims(call->symbols, get_ints_attr(call->node, name)) : NO_INTS;
	if (input->type.dtype && input->type.dtype != DTYPE_INT32 && input->type.dtype != DTYPE_INT64)
		reject_node(call, "input %d must be int32 or int64", index);
	if (input->type.rank > 1)
		reject_node(call, "input %d must be a list, not a tensor of rank %d", index, input->type.rank);
	return get_symbolic_elements(call->symbols, input);
}

Ints require_list_length(const Call *call, int index, const char *name, int count)
{
	Ints list = get_list_operand(call, index, name);

	if (list.count == UNKNOWN_COUNT)
		return make_unknown_integers(call->symbols, count);
	if (list.count != count)
		reject_node(call, "%s has length %d, not %d",
		            name && !get_optional_input(call, index) ? format("attribute %s", name)
		                                                     : format("input %d", index),
		            list.count, count);
	return list;
}

bool try_get_axes(const Call *call, int index, int rank, int64_t *buffer, Ints *axes)
{
	bool has_axes = has_input_or_attr(call, index, "axes");
	Ints requested = get_list_operand(call, index, "axes");

	if (has_symbols(requested))
		return false;
	make_axis_mask(call, requested, rank);
	*axes = (Ints){ buffer, has_axes ? requested.count : rank };
	for (int i = 0; i < axes->count; i++)
		buffer[i] = has_axes ? normalize_axis(requested.at[i], rank) : i;
	return true;
}

Dim make_unknown_dim(const Call *call)
{
	return dim_new_unknown(call->symbols, 0);
}

Type make_unknown_shape(const Call *call, DType dtype, int64_t rank)
{
	Type type = { .dtype = dtype, .rank = rank < 0 ? UNKNOWN_RANK : 0 };

	for (int64_t axis = 0; axis < rank; axis++)
		append_dim(&type, make_unknown_dim(call));
	return type;
}

/*
 * Only a node of the main graph proves a bound: a body may be skipped exactly when the bound does not hold. An
 * unbounded data-dependent integer stays unbounded, so that every dim computed from it is the same symbol.
 */
Dim require_min_dim(const Call *call, Dim dim, int64_t min)
{
	const Graph *graph = call->node->graph;
	int64_t number;

	if (dim_try_get_int(call->symbols, dim, &number) && number < min)
		reject_node(call, "the output would have a dim of %" PRId64, number);
	if (graph && !graph->parent && dim_get_min(call->symbols, dim) != INT64_MIN)
		dim_assume_min(call->symbols, dim, min);
	return dim >= 0 ? dim : dim_max(call->symbols, dim, 0);
}

Dim unify_dims(const Call *call, Dim a, Dim b)
{
	if (a >= 0 && b >= 0 && a != b)
		reject_node(call, "dims %" PRId64 " and %" PRId64 " must be equal", a, b);
	return b >= 0 ? b : a;
}

void broadcast_into(const Call *call, Type *result, const Type *other)
{
	if (result->rank == UNKNOWN_RANK || other->rank == UNKNOWN_RANK) {
		result->rank = UNKNOWN_RANK;
		return;
	}
	int rank = (int)max_int(result->rank, other->rank);

	for (int from_end = 1; from_end <= rank; from_end++) {
		Dim a = from_end <= result->rank ? result->dims[result->rank - from_end] : 1;
		Dim b = from_end <= other->rank ? other->dims[other->rank - from_end] : 1;

		if (a >= 0 && b >= 0 && a != b && a != 1 && b != 1)
			reject_node(call, "dims %" PRId64 " and %" PRId64 " do not broadcast", a, b);
		result->dims[rank - from_end] = a == b ? a : dim_broadcast(call->symbols, a, b);
	}
	result->rank = (int16_t)rank;
}

Dim divide_exactly(const Call *call, Dim dim, Dim divisor)
{
	if (divisor == 0)
		reject_node(call, "a dim is divided by zero");
	if (dim >= 0 && divisor > 0 && dim % divisor)
		reject_node(call, "%" PRId64 " is not a multiple of %" PRId64, dim, divisor);
	return require_min_dim(call, dim_div(call->symbols, dim, divisor), 0);
}

Dim divide_rounding_up(const Call *call, Dim dim, Dim divisor)
{
	return dim_add(call->symbols, dim_div(call->symbols, dim_add(call->symbols, dim, -1), divisor), 1);
}
