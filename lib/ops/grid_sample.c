/* Ops that sample images at computed coordinates. */
#include "decompose/grid_sample.h"
#include "ops/spatial.h"

static Value *lower_grid_sample(Builder *builder, Op *op)
{
	Value *x = emit_image_operand(builder, op, "x", 0), *grid = get_operand(op, "grid");
	bool is_nearest = get_enum_arg(op, "mode", "bilinear nearest");
	GridPaddingMode padding_mode = get_enum_arg(op, "padding_mode", "zeros border reflection");

	if (get_rank(grid) != get_rank(x))
		refuse_op("grid (%s) and x (%s) must have the same rank", format_type(&grid->type),
		          format_type(&x->type));
	return emit_grid_sample(builder, x, grid, is_nearest, padding_mode, get_bool_arg(op, "align_corners"));
}

/* The centers of `count` pixels, normalized to [-1, 1]. */
static Value *emit_pixel_centers(Builder *builder, Value *count, DType dtype, bool align_corners)
{
	Value *size = emit_cast(builder, count, dtype), *last = emit_add_scalar(builder, size, -1);
	Value *indices = emit_typed_iota(builder, count, dtype);

	return emit_div(builder, emit_sub(builder, emit_mul_scalar(builder, indices, 2), last),
	                align_corners ? last : size);
}

/* grid = theta * (x, y, [z,] 1), where x is the coordinate on the last spatial axis. */
static Value *lower_affine_grid(Builder *builder, Op *op)
{
	Value *theta = get_operand(op, "theta");
	Dim shape_length = get_dim(emit_ints_arg(builder, op, "output_shape"), 0);
	int64_t spatial_rank = shape_length >= 0 ? shape_length - FIRST_SPATIAL_AXIS : get_dim(theta, 1);
	bool align_corners = get_bool_arg(op, "align_corners");

	if (get_rank(theta) != 3 || (spatial_rank != 2 && spatial_rank != 3))
		refuse_op("theta (%s) and output_shape do not describe a 2-D or 3-D grid", format_type(&theta->type));

	int rank = (int)spatial_rank;
	Value *shape = emit_sized_ints_arg(builder, op, "output_shape", FIRST_SPATIAL_AXIS + rank);
	Ints axes = ints_range(1, rank + 1);
	Value *grid = emit_unsqueeze(builder, emit_select(builder, theta, 2, rank), axes);

	for (int axis = 0; axis < rank; axis++) {
		Value *centers =
		        emit_pixel_centers(builder, emit_slice_element(builder, shape, FIRST_SPATIAL_AXIS + axis),
		                           get_dtype(theta), align_corners);
		Value *column = emit_unsqueeze(builder, emit_select(builder, theta, 2, rank - 1 - axis), axes);

		grid = emit_add(builder, grid,
		                emit_mul(builder, column, emit_align_to_axis(builder, centers, 1 + axis, rank + 2)));
	}
	return grid;
}

static Value *lower_deformable_conv(Builder *builder, Op *op)
{
	Value *x = emit_image_operand(builder, op, "x", 2), *filter = get_operand(op, "filter");
	Window window = get_filter_window(op, x, filter);

	return emit_deform_conv(builder, x, filter, emit_image_operand(builder, op, "offset", 2),
	                        get_operand(op, "mask"), &window, get_positive_arg(op, "groups"),
	                        get_positive_arg(op, "deformable_groups"));
}

const PaddleOpDef grid_sample_ops[] = {
	{ "affine_grid", "theta output_shape?", .lower = lower_affine_grid },
	{ "deformable_conv", "x offset filter mask?", .lower = lower_deformable_conv, .ignored_args = "im2col_step",
	  .note = "The filter size must be static." },
	{ "grid_sample", "x grid", .lower = lower_grid_sample },
	{},
};
