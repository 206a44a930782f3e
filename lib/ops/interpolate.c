/* The ops of paddle.nn.functional.interpolate. */
#include "decompose/resize.h"
#include "ops/spatial.h"

/* Broadcasts one size or scale to `rank` spatial axes. */
static Value *emit_per_axis_values(Builder *builder, Value *values, int rank)
{
	if (get_dim(values, 0) >= 0 && get_dim(values, 0) != 1 && get_dim(values, 0) != rank)
		refuse_op("the op has %d sizes or scales, but x has %d spatial axes", get_length(values), rank);
	return assume_dims(builder, emit_expand(builder, values, emit_ints(builder, INTS(rank))), INTS(rank));
}

/* Returns nullptr if the op has no scales. */
static Value *emit_scales_arg(Builder *builder, Op *op, int rank)
{
	Value *scale_tensor = get_operand(op, "scale_tensor");
	Floats scale_attr = get_floats_arg(op, "scale");

	if (scale_tensor)
		return emit_per_axis_values(
		        builder, emit_reshape_to_vector(builder, emit_cast(builder, scale_tensor, DTYPE_FLOAT64)),
		        rank);
	if (scale_attr.count < rank)
		return nullptr;
	for (int axis = 0; axis < rank; axis++)
		if (!(scale_attr.at[axis] > 0 && scale_attr.at[axis] < INT32_MAX))
			refuse_op("scale %g is out of range", scale_attr.at[axis]);
	return emit_floats(builder, DTYPE_FLOAT64, (Floats){ scale_attr.at, rank });
}

static Value *emit_size_attrs(Builder *builder, Op *op, int rank)
{
	Ints sizes = INTS(get_int_arg(op, "out_d"), get_int_arg(op, "out_h"), get_int_arg(op, "out_w"));

	return emit_ints(builder, ints_slice(sizes, MAX_SPATIAL_RANK - rank, MAX_SPATIAL_RANK));
}

/* `size_tensor` overrides all other arguments. With `out_size`, the scales still determine the source coordinates. */
static void read_sizes_and_scales(Builder *builder, Op *op, int rank, ResizeParams *resize)
{
	Ints static_sizes;

	if (has_arg(op, "size_tensor") && get_operand_list(op, "size_tensor").count) {
		resize->sizes = emit_per_axis_values(builder, emit_ints_arg(builder, op, "size_tensor"), rank);
	} else {
		resize->scales = emit_scales_arg(builder, op, rank);
		if (has_arg(op, "out_size"))
			resize->sizes = emit_per_axis_values(builder, emit_ints_arg(builder, op, "out_size"), rank);
		else if (!resize->scales)
			resize->sizes = emit_size_attrs(builder, op, rank);
	}
	if (try_get_ints(resize->sizes, &static_sizes))
		check_sizes(static_sizes, "output size", rank, 1);
	ignore_args(op, "out_size size_tensor scale_tensor scale out_d out_h out_w");
}

static Value *lower_interpolate(Builder *builder, Op *op)
{
	static const Interpolation interpolations[] = { RESIZE_NEAREST, RESIZE_LINEAR, RESIZE_LINEAR, RESIZE_LINEAR,
		                                        RESIZE_CUBIC };
	Value *x = emit_image_operand(builder, op, "x", 0);
	ResizeParams resize = {
		.interpolation =
		        interpolations[get_enum_arg(op, "interp_method", "nearest linear bilinear trilinear bicubic")]
	};
	bool has_half_pixels = (get_int_arg(op, "align_mode") == 0 && resize.interpolation == RESIZE_LINEAR) ||
	                       resize.interpolation == RESIZE_CUBIC;

	resize.antialiases = is_same_string(op->def->name, "interp_antialias");
	if (resize.antialiases && (resize.interpolation == RESIZE_NEAREST || !is_float(get_dtype(x))))
		refuse_op("antialiasing needs a float dtype and a linear or cubic interp_method");
	resize.alignment = get_bool_arg(op, "align_corners") ? ALIGN_CORNERS
	                   : has_half_pixels                 ? ALIGN_EDGES
	                                                     : ALIGN_ORIGIN;
	read_sizes_and_scales(builder, op, get_rank(x) - FIRST_SPATIAL_AXIS, &resize);
	return emit_op_layout(builder, op, emit_resize(builder, x, resize));
}

static const char interpolate_operands[] = "x out_size? size_tensor? scale_tensor?";

const PaddleOpDef interpolate_ops[] = {
	{ "bicubic_interp", interpolate_operands, .lower = lower_interpolate },
	{ "bilinear_interp", interpolate_operands, .lower = lower_interpolate },
	{ "interp_antialias", interpolate_operands, .lower = lower_interpolate, .note = "The dtype uint8 is refused." },
	{ "linear_interp", interpolate_operands, .lower = lower_interpolate },
	{ "nearest_interp", interpolate_operands, .lower = lower_interpolate },
	{ "trilinear_interp", interpolate_operands, .lower = lower_interpolate },
	{},
};
