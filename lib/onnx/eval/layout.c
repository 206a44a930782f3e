/* Evaluators for data movement ops, which support every dtype. */
#include "onnx/infer/rules.h"

#include "tensor/walk.h"

/* Constants never change, so the result can share the data of `tensor`. */
static void set_shared_result(Call *call, const Tensor *tensor)
{
	call->results[0] = CALL_ARRAY(call, Tensor, 1);
	*call->results[0] = (Tensor){ *call->out, tensor->count, tensor->data };
}

bool evaluate_reshape(Call *call)
{
	set_shared_result(call, call->in[0]);
	return call->in[0]->count == count_elements(call->out);
}

static bool copy_to_result(Call *call, int index, View from)
{
	const Type *type = &call->out[index];

	copy_view(get_dims(type), allocate_result(call, index), make_contiguous_view(type), call->in[0], from);
	return true;
}

bool evaluate_transpose(Call *call)
{
	View contiguous = make_contiguous_view(&call->in[0]->type), transposed = {};

	for (int axis = 0; axis < call->out->rank; axis++)
		transposed.strides[axis] = contiguous.strides[get_transpose_source_axis(call, axis)];
	return copy_to_result(call, 0, transposed);
}

bool evaluate_expand(Call *call)
{
	return copy_to_result(call, 0, make_broadcast_view(&call->in[0]->type, call->out->rank));
}

bool evaluate_slice(Call *call)
{
	View view = make_contiguous_view(&call->in[0]->type);
	SliceRange ranges[MAX_RANK];

	if (!read_slice(call, ranges))
		return false;
	for (int axis = 0; axis < call->out->rank; axis++) {
		view.start += ranges[axis].first * view.strides[axis];
		if (ranges[axis].count > 1)
			view.strides[axis] *= ranges[axis].step;
	}
	return copy_to_result(call, 0, view);
}

bool evaluate_concat(Call *call)
{
	int axis = normalize_axis(get_int_attr(call->node, "axis", 0), call->out->rank);
	Tensor *result = allocate_result(call, 0);
	View part_view = make_contiguous_view(call->out);

	for (int i = 0; i < call->node->inputs.count; i++) {
		const Type *part = &call->in[i]->type;

		copy_view(get_dims(part), result, part_view, call->in[i], make_contiguous_view(part));
		part_view.start += part->dims[axis] * part_view.strides[axis];
	}
	return true;
}

bool evaluate_split(Call *call)
{
	int axis = normalize_axis(get_int_attr(call->node, "axis", 0), call->out->rank);
	View part_view = make_contiguous_view(&call->in[0]->type);

	for (int i = 0; i < call->node->outputs.count; i++) {
		copy_to_result(call, i, part_view);
		part_view.start += call->out[i].dims[axis] * part_view.strides[axis];
	}
	return true;
}

/* The values of the mode attribute. */
typedef enum { PAD_CONSTANT, PAD_EDGE, PAD_REFLECT, PAD_WRAP } PadMode;

/* The index in [0, size) that supplies the element at `index`, which may be outside that range. */
static int64_t get_source_index(PadMode mode, int64_t index, int64_t size)
{
	int64_t period = mode == PAD_WRAP ? size : max_int(2 * size - 2, 1);

	if (mode == PAD_EDGE)
		return min_int(max_int(index, 0), size - 1);
	index = (index % period + period) % period;
	return index < size ? index : period - index;
}

/* Pads a non-empty input to the output shape, one axis at a time. */
static bool pad_from_input(Call *call, PadMode mode, const Dim *before)
{
	const Tensor *tensor = call->in[0];

	for (int axis = call->out->rank - 1; axis >= 0; axis--) {
		Type type = tensor->type;
		int64_t size = call->out->dims[axis];

		if (size == type.dims[axis])
			continue;
		int64_t *sources = CALL_ARRAY(call, int64_t, size);

		for (int64_t i = 0; i < size; i++)
			sources[i] = get_source_index(mode, i - before[axis], type.dims[axis]);
		type.dims[axis] = size;
		Tensor *padded = allocate_tensor(call, &type);

		take_slices(padded, tensor, axis, (Ints){ sources, (int)size });
		tensor = padded;
	}
	set_shared_result(call, tensor);
	return true;
}

bool evaluate_tile(Call *call)
{
	return pad_from_input(call, PAD_WRAP, (Dim[MAX_RANK]){});
}

static bool pad_with_constant(Call *call, const Dim *before, const Dim *after)
{
	const Tensor *x = call->in[0], *pad_value = call->in[2];
	View from = make_contiguous_view(&x->type), to = make_contiguous_view(call->out);
	Type cropped = x->type;
	Tensor *result = allocate_result(call, 0);
	Tensor value = { { .dtype = x->type.dtype }, 1, (int64_t[2]){} };

	if (pad_value && pad_value->count != 1)
		return false;
	if (is_float(value.type.dtype))
		tensor_set_float(&value, 0, get_float_attr(call->node, "value", 0));
	fill_tensor(result, pad_value ? pad_value : &value);
	for (int axis = 0; axis < cropped.rank; axis++) {
		if (min_int(before[axis], after[axis]) < -cropped.dims[axis])
			return false;
		cropped.dims[axis] =
		        max_int(cropped.dims[axis] + min_int(before[axis], 0) + min_int(after[axis], 0), 0);
		if (!cropped.dims[axis])
			return true;
		from.start -= min_int(before[axis], 0) * from.strides[axis];
		to.start += max_int(before[axis], 0) * to.strides[axis];
	}
	copy_view(get_dims(&cropped), result, to, x, from);
	return true;
}

bool evaluate_pad(Call *call)
{
	int mode = find_token("constant edge reflect wrap", get_string_attr(call->node, "mode", "constant"));
	Dim before[MAX_RANK], after[MAX_RANK];

	if (mode < 0 || !read_pads(call, before, after))
		return false;
	if (mode == PAD_CONSTANT)
		return pad_with_constant(call, before, after);
	/* Runtimes differ on whether they crop first. */
	for (int axis = 0; axis < call->out->rank; axis++)
		if (before[axis] < 0 || after[axis] < 0)
			return false;
	return call->in[0]->count && pad_from_input(call, (PadMode)mode, before);
}

bool evaluate_trilu(Call *call)
{
	int64_t rows = call->out->dims[call->out->rank - 2], columns = call->out->dims[call->out->rank - 1];
	int64_t shift = call->in[1] ? min_int(max_int(tensor_get_int(call->in[1], 0), -rows), columns) : 0;
	bool is_upper = get_int_attr(call->node, "upper", 1);
	Tensor *result = allocate_result(call, 0);

	for (int64_t row = 0; row < result->count / columns; row++) {
		int64_t edge = min_int(max_int(row % rows + shift + !is_upper, 0), columns);
		int64_t start = row * columns + (is_upper ? edge : 0);

		copy_elements(result, start, call->in[0], start, is_upper ? columns - edge : edge);
	}
	return true;
}

bool evaluate_eye_like(Call *call)
{
	int64_t rows = call->out->dims[0], columns = call->out->dims[1], shift = get_int_attr(call->node, "k", 0);

	if (!is_computable(call->out->dtype))
		return false;
	Tensor *result = allocate_result(call, 0);

	for (int64_t row = 0; row < rows; row++)
		if (shift >= -row && shift < columns - row)
			tensor_set_int(result, row * columns + row + shift, 1);
	return true;
}

bool evaluate_constant_of_shape(Call *call)
{
	const Attr *value = find_attr(call->node, "value", ATTR_TENSOR);
	Tensor *result = allocate_result(call, 0);

	if (value)
		fill_tensor(result, value->tensor);
	return true;
}
