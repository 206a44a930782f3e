/* Emits one Resize node if it reads the same pixels as Paddle. */
#include "decompose/resize.h"

#include <math.h>

constexpr int MAX_CHECKED_DIM =
        1 << 16; /* the largest output dim that is checked, and the one assumed if it is dynamic */

constexpr int MAX_SEARCHED_NODES = 64;

/* The resizing of one axis. A field is negative if it is absent or dynamic. */
typedef struct {
	int64_t input_dim, output_dim;
	double scale;
} AxisResize;

static AxisResize get_axis_resize(Builder *builder, const Value *x, ResizeParams params, int axis)
{
	AxisResize resize = { get_dim(x, FIRST_SPATIAL_AXIS + axis), -1, -1 };

	try_get_int(emit_slice_element(builder, params.sizes, axis), &resize.output_dim);
	if (params.scales)
		try_get_float(emit_slice_element(builder, params.scales, axis), &resize.scale);
	return resize;
}

/* The scale if it is an integer, and otherwise 0. */
static double get_integer_scale(AxisResize resize)
{
	if (resize.scale > 0)
		return resize.scale == floor(resize.scale) ? resize.scale : 0;
	if (resize.input_dim < 1 || resize.output_dim < 1 || resize.output_dim % resize.input_dim)
		return 0;
	return (double)resize.output_dim / (double)resize.input_dim;
}

/* Paddle multiplies by a rounded ratio and runtimes divide by the scale, so they can select different pixels. */
static bool has_same_nearest_pixels(AxisResize resize, Alignment alignment)
{
	bool by_scale = resize.scale > 0 && alignment != ALIGN_CORNERS;
	float input_dim = (float)resize.input_dim, output_dim = (float)resize.output_dim,
	      scale = by_scale ? (float)resize.scale : output_dim / input_dim;
	float ratio = by_scale ? (float)(1 / resize.scale) : input_dim / output_dim;
	int exponent;

	if (by_scale && frexp(resize.scale, &exponent) == 0.5)
		return true;
	if ((!by_scale && (resize.input_dim < 1 || resize.output_dim < 1)) || resize.output_dim > MAX_CHECKED_DIM)
		return false;
	for (int64_t i = 1; i < (resize.output_dim < 0 ? MAX_CHECKED_DIM : resize.output_dim); i++) {
		float index = (float)i;

		if (alignment == ALIGN_CORNERS ? roundf((input_dim - 1) / (output_dim - 1) * index) !=
		                                         roundf(index * (input_dim - 1) / (output_dim - 1))
		                               : floorf(ratio * index) != floorf(index / scale))
			return false;
	}
	return true;
}

static bool can_shrink_to_one(AxisResize resize)
{
	return resize.output_dim < 0 ? resize.scale < 1 : resize.output_dim == 1 && resize.input_dim != 1;
}

/* Paddle rounds size * scale down in float64. Resize has a float32 scale, and runtimes multiply in either type. */
static bool is_scale_exact(AxisResize resize)
{
	float scale = (float)resize.scale;

	if (resize.input_dim < 0)
		return resize.scale > 0 && fmod(resize.scale, 1.0 / 64) == 0;
	return floorf((float)resize.input_dim * scale) == (double)resize.output_dim &&
	       floor((double)resize.input_dim * scale) == (double)resize.output_dim;
}

/* Whether `x` depends on a Transpose with no Conv in between. Conservatively true after `*budget` nodes. */
static bool may_follow_transpose(const Value *x, int *budget)
{
	const Node *node = x ? x->producer : nullptr;

	if (!node || has_opcode(node, ONNX_CONV) || has_opcode(node, ONNX_SHAPE))
		return false;
	if (has_opcode(node, ONNX_TRANSPOSE) || --*budget < 0)
		return true;
	for (int i = 0; i < node->inputs.count; i++)
		if (may_follow_transpose(node->inputs.at[i], budget))
			return true;
	return false;
}

static bool can_use_cubic_node(const Builder *builder, const Value *x, ResizeParams params, AxisResize resize)
{
	int budget = MAX_SEARCHED_NODES;

	if (resize.scale >= 1 || (resize.input_dim > 0 && resize.output_dim >= resize.input_dim))
		return true;
	/* Runtimes disagree on where pytorch_half_pixel puts a single pixel. */
	if (is_single_pixel_at_origin(x, params) && can_shrink_to_one(resize))
		return false;
	return !has_bug(builder, BUG_TRANSPOSE_CUBIC_RESIZE) || !may_follow_transpose(x, &budget);
}

static bool can_use_resize_node(const Builder *builder, const Value *x, ResizeParams params, AxisResize resize)
{
	if (!has_opset(builder, 11) && (params.alignment != ALIGN_ORIGIN || !get_integer_scale(resize)))
		return false;
	if (params.interpolation == RESIZE_NEAREST && !has_same_nearest_pixels(resize, params.alignment))
		return false;
	if (params.interpolation == RESIZE_CUBIC && !can_use_cubic_node(builder, x, params, resize))
		return false;
	if (has_bug(builder, BUG_RESIZE_OF_EQUAL_DIM) && params.scales && resize.input_dim > 0 &&
	    resize.output_dim == resize.input_dim && resize.scale != 1)
		return false;
	return !params.scales || is_scale_exact(resize);
}

static bool has_resize_kernel(const Value *x, Interpolation interpolation)
{
	if (interpolation == RESIZE_NEAREST)
		return get_dtype(x) != DTYPE_FLOAT64 && get_dtype(x) != DTYPE_INT64;
	return is_float(get_dtype(x)) && get_dtype(x) != DTYPE_FLOAT64 &&
	       (interpolation == RESIZE_LINEAR || get_rank(x) == 4);
}

/* The node gets `params.scales` if they are set, and otherwise `params.sizes`. */
static Value *emit_resize_node(Builder *builder, Value *x, ResizeParams params, const char *coordinate_mode)
{
	static const char *const modes[] = { "nearest", "linear", "cubic" };
	Attr mode = STRING_ATTR("mode", modes[params.interpolation]);
	Attr transformation = STRING_ATTR("coordinate_transformation_mode", coordinate_mode);
	Attr rounding = STRING_ATTR("nearest_mode", params.alignment == ALIGN_CORNERS ? "round_prefer_ceil" : "floor");
	Value *omitted_input = has_opset(builder, 13) ? nullptr : emit_floats(builder, DTYPE_FLOAT32, (Floats){});
	Value *scales = params.scales ? CONCAT_VECTORS(builder, emit_floats(builder, DTYPE_FLOAT32, FLOATS(1, 1)),
	                                               emit_cast(builder, params.scales, DTYPE_FLOAT32))
	                              : omitted_input;
	Value *sizes =
	        params.scales ? nullptr : CONCAT_VECTORS(builder, emit_dims(builder, x, INTS(0, 1)), params.sizes);

	if (!has_opset(builder, 11))
		return emit_op(builder, ONNX_RESIZE, VALUES(x, scales), ATTRS(mode));
	return emit_op(builder, ONNX_RESIZE, VALUES(x, omitted_input, scales, sizes),
	               params.interpolation == RESIZE_NEAREST ? ATTRS(mode, transformation, rounding)
	                                                      : ATTRS(mode, transformation));
}

/* Each axis is computed separately, and an integer scale in int64, so that symbolic dims are preserved. */
static Value *emit_scaled_sizes(Builder *builder, Value *x, Value *scales)
{
	Values sizes = values_new(get_length(scales));

	for (int axis = 0; axis < sizes.count; axis++) {
		Value *size = emit_dim(builder, x, FIRST_SPATIAL_AXIS + axis),
		      *scale = emit_slice_element(builder, scales, axis);
		double constant;

		sizes.at[axis] =
		        try_get_float(scale, &constant) && constant == floor(constant)
		                ? emit_mul_scalar(builder, size, constant)
		                : emit_cast(builder, emit_mul(builder, emit_cast(builder, size, DTYPE_FLOAT64), scale),
		                            DTYPE_INT64);
	}
	return emit_concat(builder, sizes, 0);
}

Value *emit_resize(Builder *builder, Value *x, ResizeParams params)
{
	static const char *const coordinate_modes[] = { "asymmetric", "half_pixel", "align_corners" };
	const char *coordinate_mode = coordinate_modes[params.alignment];
	int rank = get_rank(x) - FIRST_SPATIAL_AXIS;
	bool uses_node =
	        has_resize_kernel(x, params.interpolation) && !(params.sizes && params.scales) && !params.antialiases;
	bool has_integer_scales = true;
	double integer_scales[MAX_SPATIAL_RANK];

	if (!params.sizes)
		params.sizes = emit_scaled_sizes(builder, x, params.scales);
	if (params.sizes == emit_spatial_dims(builder, x))
		return x;
	for (int axis = 0; axis < rank; axis++) {
		integer_scales[axis] = get_integer_scale(get_axis_resize(builder, x, params, axis));
		has_integer_scales &= integer_scales[axis] > 0;
	}
	/* With ALIGN_CORNERS only the sizes matter, and some runtimes would not round those of a fractional scale. */
	if (params.alignment == ALIGN_CORNERS && !has_integer_scales)
		params.scales = nullptr;
	for (int axis = 0; axis < rank; axis++) {
		AxisResize resize = get_axis_resize(builder, x, params, axis);

		uses_node = uses_node && can_use_resize_node(builder, x, params, resize);
		if (is_single_pixel_at_origin(x, params) && can_shrink_to_one(resize))
			coordinate_mode = "pytorch_half_pixel";
	}
	if (!uses_node)
		return emit_resize_as_gather(builder, x, params);
	/* Unlike sizes, scales are constant even if the batch dim is dynamic. */
	if (has_integer_scales)
		params.scales = emit_floats(builder, DTYPE_FLOAT32, (Floats){ integer_scales, rank });
	return emit_resize_node(builder, x, params, coordinate_mode);
}
