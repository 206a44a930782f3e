/* Shape rules for generator ops: constants, ranges and random tensors. */
#include "onnx/infer/rules.h"

#include <math.h>

static const Tensor *make_int64_tensor(Ints numbers, Ints shape)
{
	Type type = make_type(DTYPE_INT64, shape);
	Tensor *tensor = tensor_new(&type);

	for (int i = 0; i < numbers.count; i++)
		tensor_set_int(tensor, i, numbers.at[i]);
	return tensor;
}

static const Tensor *make_float32_tensor(Floats numbers, Ints shape)
{
	Type type = make_type(DTYPE_FLOAT32, shape);
	Tensor *tensor = tensor_new(&type);

	for (int i = 0; i < numbers.count; i++)
		tensor_set_float(tensor, i, numbers.at[i]);
	return tensor;
}

const Tensor *get_constant_tensor(const Call *call)
{
	const Attr *attr;

	if ((attr = find_attr(call->node, "value", ATTR_TENSOR)))
		return attr->tensor;
	if ((attr = find_attr(call->node, "value_int", ATTR_INT)))
		return make_int64_tensor(INTS(attr->integer), NO_INTS);
	if ((attr = find_attr(call->node, "value_ints", ATTR_INTS)))
		return make_int64_tensor(attr->integers, INTS(attr->integers.count));
	if ((attr = find_attr(call->node, "value_float", ATTR_FLOAT)))
		return make_float32_tensor(FLOATS(attr->real), NO_INTS);
	if ((attr = find_attr(call->node, "value_floats", ATTR_FLOATS)))
		return make_float32_tensor(attr->reals, INTS(attr->reals.count));
	return nullptr;
}

void infer_constant(Call *call)
{
	const Tensor *tensor = get_constant_tensor(call);

	if (tensor)
		*call->out = tensor->type;
}

static void set_output_shape(Call *call, DType dtype, Ints shape)
{
	*call->out = (Type){ .dtype = dtype, .rank = shape.count == UNKNOWN_COUNT ? UNKNOWN_RANK : 0 };
	for (int axis = 0; axis < shape.count; axis++)
		append_dim(call->out, require_min_dim(call, shape.at[axis], 0));
}

void infer_constant_of_shape(Call *call)
{
	const Attr *value = find_attr(call->node, "value", ATTR_TENSOR);

	if (value && value->tensor->count != 1)
		reject_node(call, "attribute value must have one element");
	set_output_shape(call, value ? value->tensor->type.dtype : DTYPE_FLOAT32, get_list_operand(call, 0, nullptr));
}

static Dim infer_integer_range_length(const Call *call)
{
	Symbols *symbols = call->symbols;
	Dim start = require_list_length(call, 0, nullptr, 1).at[0],
	    limit = require_list_length(call, 1, nullptr, 1).at[0];
	Dim step = require_list_length(call, 2, nullptr, 1).at[0], span = dim_sub(symbols, limit, start);

	if (step == 0)
		reject_node(call, "the step is zero");
	if (dim_get_max(symbols, step) < 0) {
		span = dim_sub(symbols, 0, span);
		step = dim_sub(symbols, 0, step);
	}
	if (dim_get_min(symbols, step) < 0)
		return dim_apply_opaque(symbols, "Range", INTS(span, step), 0);
	return require_min_dim(call, divide_rounding_up(call, dim_max(symbols, span, 0), step), 0);
}

static Dim infer_float_range_length(const Call *call)
{
	Values inputs = call->node->inputs;
	double start, limit, step;

	if (!try_get_float(inputs.at[0], &start) || !try_get_float(inputs.at[1], &limit) ||
	    !try_get_float(inputs.at[2], &step))
		return make_unknown_dim(call);
	double length = ceil((limit - start) / step);

	if (step == 0 || !(length < 0x1p62))
		reject_node(call, "the length of the range is infinite or too large");
	return length > 0 ? (Dim)length : 0;
}

void infer_range(Call *call)
{
	DType dtype = get_common_dtype(call, 0, 3);
	bool is_integral = dtype == DTYPE_INT32 || dtype == DTYPE_INT64;

	*call->out =
	        make_type(dtype, INTS(is_integral ? infer_integer_range_length(call) : infer_float_range_length(call)));
}

void infer_random_like(Call *call)
{
	infer_identity(call);
	call->out->dtype = get_dtype_attr(call, "dtype", call->out->dtype);
}

void infer_eye_like(Call *call)
{
	*call->out = require_input_rank(call, 0, 2);
	call->out->dtype = get_dtype_attr(call, "dtype", call->out->dtype);
}

void infer_random(Call *call)
{
	set_output_shape(call, get_dtype_attr(call, "dtype", DTYPE_FLOAT32), get_list_operand(call, -1, "shape"));
}

void infer_multinomial(Call *call)
{
	*call->out = make_type(get_dtype_attr(call, "dtype", DTYPE_INT32),
	                       INTS(require_input_rank(call, 0, 2).dims[0], get_positive_attr(call, "sample_size", 1)));
}
