#include "builder/window_guard.h"

void get_output_dim_formulas(const Window *window, OutputDimFormula *formulas)
{
	for (int axis = 0; axis < window->rank; axis++) {
		int64_t stride = window->strides.at[axis];
		int64_t offset = window->before.at[axis] + window->after.at[axis] - get_window_span(window, axis);

		formulas[axis] = window->is_same_padding ? (OutputDimFormula){ 1, stride - 1, stride, 0 }
		                                         : (OutputDimFormula){ 1, offset, stride, 1 };
	}
}

static int64_t compute_output_dim(OutputDimFormula formula, int64_t dim)
{
	return checked_add(checked_mul(dim, formula.scale), formula.offset) / formula.stride + formula.increment;
}

/* The smallest nonzero input dim that contains a whole window. */
static int64_t get_min_input_dim(OutputDimFormula formula)
{
	return max_int((formula.scale - 1 - formula.offset) / formula.scale, 1);
}

static int64_t get_min_dim(const Builder *builder, const Value *x, int axis)
{
	return max_int(dim_get_min(builder->model->symbols, get_dim(x, FIRST_SPATIAL_AXIS + axis)), 0);
}

bool needs_window_guard(Builder *builder, const Value *x, const OutputDimFormula *formulas, bool is_forced)
{
	for (int axis = 0; axis < get_rank(x) - FIRST_SPATIAL_AXIS; axis++) {
		Dim dim = get_dim(x, FIRST_SPATIAL_AXIS + axis);

		if (get_min_dim(builder, x, axis) < get_min_input_dim(formulas[axis]) &&
		    (is_forced || builder->guards_windows || dim >= 0 ||
		     dim_is_data_dependent(builder->model->symbols, dim)))
			return true;
	}
	return false;
}

static Value *emit_output_dims(Builder *builder, Value *input_dims, const OutputDimFormula *formulas, int rank)
{
	int64_t scales[MAX_SPATIAL_RANK], offsets[MAX_SPATIAL_RANK], strides[MAX_SPATIAL_RANK],
	        increments[MAX_SPATIAL_RANK];
	Value *dims = input_dims;

	for (int axis = 0; axis < rank; axis++) {
		bool is_strided = formulas[axis].stride > 1;

		scales[axis] = formulas[axis].scale;
		offsets[axis] = formulas[axis].offset + (is_strided ? 0 : formulas[axis].increment);
		strides[axis] = formulas[axis].stride;
		increments[axis] = is_strided ? formulas[axis].increment : 0;
	}
	if (!ints_all((Ints){ scales, rank }, 1))
		dims = emit_mul(builder, dims, emit_ints(builder, (Ints){ scales, rank }));
	if (!ints_all((Ints){ offsets, rank }, 0))
		dims = emit_add(builder, dims, emit_ints(builder, (Ints){ offsets, rank }));
	if (!ints_all((Ints){ strides, rank }, 1))
		dims = emit_add(builder, emit_div(builder, dims, emit_ints(builder, (Ints){ strides, rank })),
		                emit_ints(builder, (Ints){ increments, rank }));
	return dims;
}

WindowGuard emit_window_guard(Builder *builder, Value *x, const OutputDimFormula *formulas, double pad_value,
                              bool is_forced)
{
	WindowGuard guard = { .input = x, .is_crop_elidable = true };

	if (!needs_window_guard(builder, x, formulas, is_forced))
		return guard;

	int rank = get_rank(x) - FIRST_SPATIAL_AXIS;
	int64_t min_input_dims[MAX_SPATIAL_RANK];
	bool needs_crop = false;

	for (int axis = 0; axis < rank; axis++) {
		int64_t min_dim = get_min_dim(builder, x, axis),
		        min_output_dim = compute_output_dim(formulas[axis], min_dim);

		min_input_dims[axis] = get_min_input_dim(formulas[axis]);
		if (min_output_dim < 0 && get_dim(x, FIRST_SPATIAL_AXIS + axis) >= 0)
			raise_error("the kernel is larger than the padded input");

		bool is_changed_by_padding =
		        min_output_dim != compute_output_dim(formulas[axis], max_int(min_dim, min_input_dims[axis]));

		needs_crop |= is_changed_by_padding;
		guard.is_crop_elidable &= !is_changed_by_padding || min_output_dim <= 0;
		if (min_dim == 0 && min_output_dim > 0)
			guard.empty_axes = ints_concat(guard.empty_axes, INTS(FIRST_SPATIAL_AXIS + axis));
	}

	struct Crop crop = hmget(builder->crops, x);

	if (needs_crop)
		guard.output_dims = emit_output_dims(builder, crop.input ? crop.dims : emit_spatial_dims(builder, x),
		                                     formulas, rank);
	/* If an empty input gives an empty result, the op can read the previous result before its crop. */
	if (crop.input && !guard.empty_axes.count)
		guard.input = crop.input;
	if (!needs_window_guard(builder, guard.input, formulas, true))
		return guard;
	guard.input_dims = emit_spatial_dims(builder, guard.input);
	guard.padded_dims = emit_max(builder, guard.input_dims, emit_ints(builder, (Ints){ min_input_dims, rank }));
	guard.input = emit_pad(builder, guard.input, get_spatial_axes(x), emit_ints(builder, ints_repeat(0, rank)),
	                       emit_sub(builder, guard.padded_dims, guard.input_dims), PAD_CONSTANT,
	                       emit_scalar_like(builder, x, pad_value));
	return guard;
}

static Value *emit_crop(Builder *builder, Value *x, Value *dims, bool is_crop_elidable)
{
	Value *cropped = emit_slice(builder, x, get_spatial_axes(x),
	                            emit_ints(builder, ints_repeat(0, get_length(dims))), dims, nullptr);

	if (cropped == x)
		return x;
	if (dims->elements)
		cropped = assume_dims(builder, cropped,
		                      ints_concat(INTS(-1, -1), (Ints){ dims->elements, get_length(dims) }));
	if (is_crop_elidable)
		hmput(builder->crops, cropped, ((struct Crop){ x, dims }));
	return cropped;
}

Value *emit_guard_crop(Builder *builder, const WindowGuard *guard, Value *result)
{
	return guard->output_dims ? emit_crop(builder, result, guard->output_dims, guard->is_crop_elidable) : result;
}

static Ints get_spatial_dims(const Value *x, int spatial_rank)
{
	return ints_slice(get_dims(&x->type), (int)max_int(x->type.rank - spatial_rank, 0), x->type.rank);
}

static bool is_pointwise(const Node *node)
{
	return has_any_opcode(node, ONNX_ADD, ONNX_BATCH_NORMALIZATION, ONNX_CLIP, ONNX_DIV, ONNX_ELU, ONNX_ERF,
	                      ONNX_GELU, ONNX_HARD_SIGMOID, ONNX_HARD_SWISH, ONNX_LEAKY_RELU, ONNX_MISH, ONNX_MUL,
	                      ONNX_PRELU, ONNX_RELU, ONNX_SIGMOID, ONNX_SOFTPLUS, ONNX_SUB, ONNX_TANH) ||
	       (has_opcode(node, ONNX_CONCAT) && get_int_attr(node, "axis", 0) == 1);
}

Value *sink_crop(Builder *builder, const Node *node)
{
	struct Crop first_crop = {};

	for (int i = 0; i < node->inputs.count && !first_crop.input; i++)
		first_crop = hmget(builder->crops, node->inputs.at[i]);
	if (!first_crop.input || node->outputs.count != 1 || !is_pointwise(node))
		return nullptr;

	Values inputs = copy_values(node->inputs);
	int spatial_rank = get_length(first_crop.dims);

	for (int i = 0; i < inputs.count; i++) {
		const Value *input = inputs.at[i];
		struct Crop crop = hmget(builder->crops, input);

		if (crop.dims == first_crop.dims && ints_equal(get_spatial_dims(crop.input, spatial_rank),
		                                               get_spatial_dims(first_crop.input, spatial_rank)))
			inputs.at[i] = crop.input;
		else if (input && !has_opcode(node, ONNX_BATCH_NORMALIZATION) &&
		         (has_opcode(node, ONNX_CONCAT) || input->type.rank == UNKNOWN_RANK ||
		          input->type.rank > get_rank(first_crop.input) ||
		          !ints_all(get_spatial_dims(input, spatial_rank), 1)))
			return nullptr;
	}
	return emit_crop(builder, emit_op(builder, node->opcode, inputs, node->attrs), first_crop.dims, true);
}
