#include "decompose/grid_sample.h"

#include "builder/kernels.h"
#include "decompose/im2col.h"

/* Images as a matrix with one row of channels per pixel. Each spatial axis is padded with one leading zero. */
typedef struct {
	Value *padded, *rows;
	Value *starts; /* the first row of each image, shaped to broadcast with positions */
} PixelTable;

static PixelTable emit_pixel_table(Builder *builder, Value *x)
{
	int rank = get_rank(x) - FIRST_SPATIAL_AXIS;
	Value *padded = emit_pad(builder, x, get_spatial_axes(x), emit_ints(builder, ints_repeat(1, rank)),
	                         emit_ints(builder, ints_repeat(0, rank)), PAD_CONSTANT, nullptr);
	Value *starts = emit_mul(builder, emit_iota(builder, emit_dim(builder, x, 0)),
	                         emit_dim_product(builder, padded, FIRST_SPATIAL_AXIS, get_rank(x)));

	return (PixelTable){ padded, emit_flatten_axes(builder, emit_move_axis(builder, padded, 1, -1), 0, rank + 1),
		             emit_align_to_axis(builder, starts, 0, rank + 1) };
}

static Value *emit_spatial_dim_like(Builder *builder, Value *x, int axis, const Value *like)
{
	return emit_reshape_to_scalar(
	        builder, emit_cast(builder, emit_dim(builder, x, FIRST_SPATIAL_AXIS + axis), get_dtype(like)));
}

/* The row offset of an integer `position` on `axis`. A position outside the image selects the zero padding. */
static Value *emit_row_offset(Builder *builder, const PixelTable *table, int axis, Value *position)
{
	Value *padded_position = emit_add_scalar(builder, position, 1), *zero = emit_scalar_like(builder, position, 0);
	Value *is_inside = emit_and(builder, emit_greater(builder, padded_position, zero),
	                            emit_less(builder, padded_position,
	                                      emit_spatial_dim_like(builder, table->padded, axis, padded_position)));
	Value *stride =
	        emit_reshape_to_scalar(builder, emit_dim_product(builder, table->padded, FIRST_SPATIAL_AXIS + axis + 1,
	                                                         get_rank(table->padded)));

	return emit_mul(builder, emit_cast(builder, emit_where(builder, is_inside, padded_position, zero), DTYPE_INT64),
	                stride);
}

/* Interpolates along `axis` and the later axes. `row` is the sum of the offsets of the earlier axes. */
static Value *emit_interpolated_lookup(Builder *builder, const PixelTable *table, Value *row, Values positions,
                                       int axis, bool is_nearest)
{
	if (axis == positions.count)
		return emit_gather(builder, table->rows, row, 0);

	Value *position = positions.at[axis];
	Value *first = is_nearest ? emit_round_to_even(builder, position) : ONNX(builder, ONNX_FLOOR, position);
	Value *lower = emit_interpolated_lookup(builder, table,
	                                        emit_add(builder, row, emit_row_offset(builder, table, axis, first)),
	                                        positions, axis + 1, is_nearest);

	if (is_nearest)
		return lower;

	Value *upper = emit_interpolated_lookup(
	        builder, table,
	        emit_add(builder, row, emit_row_offset(builder, table, axis, emit_add_scalar(builder, first, 1))),
	        positions, axis + 1, false);
	Value *fraction = emit_unsqueeze(builder, emit_sub(builder, position, first), INTS(-1));

	return emit_add(builder, emit_mul(builder, lower, emit_one_minus(builder, fraction)),
	                emit_mul(builder, upper, fraction));
}

/* Reflects `position` into [low, low + span]. */
static Value *emit_reflect_coordinate(Builder *builder, Value *position, double low, Value *span)
{
	Value *distance = emit_abs(builder, emit_add_scalar(builder, position, -low));
	Value *period = emit_max(builder, emit_mul_scalar(builder, span, 2), emit_scalar_like(builder, span, 1));
	Value *remainder =
	        emit_sub(builder, distance,
	                 emit_mul(builder, ONNX(builder, ONNX_FLOOR, emit_div(builder, distance, period)), period));

	return emit_add_scalar(builder, emit_min(builder, remainder, emit_sub(builder, period, remainder)), low);
}

static Value *emit_unnormalize_coordinate(Builder *builder, Value *coordinate, Value *size,
                                          GridPaddingMode padding_mode, bool align_corners)
{
	Value *last = emit_add_scalar(builder, size, -1), *span = align_corners ? last : size;
	double low = align_corners ? 0 : -0.5;
	Value *position = emit_add_scalar(
	        builder,
	        emit_mul(builder, emit_add_scalar(builder, coordinate, 1), emit_mul_scalar(builder, span, 0.5)), low);

	if (padding_mode == GRID_PADDING_REFLECTION)
		position = emit_reflect_coordinate(builder, position, low, span);
	return padding_mode == GRID_PADDING_ZEROS
	               ? position
	               : emit_clip(builder, position, emit_scalar_like(builder, last, 0), last);
}

Value *emit_grid_sample(Builder *builder, Value *x, Value *grid, bool is_nearest, GridPaddingMode padding_mode,
                        bool align_corners)
{
	static const char *const padding_modes[] = { "zeros", "border", "reflection" };
	int rank = get_rank(x) - FIRST_SPATIAL_AXIS;
	const char *linear_mode = has_opset(builder, 20) ? "linear" : "bilinear";
	Values positions = values_new(rank);

	if (has_opset(builder, rank == 2 ? 16 : 20) && has_kernel(builder, ONNX_GRID_SAMPLE, get_dtype(x)))
		return emit_op(builder, ONNX_GRID_SAMPLE, VALUES(x, grid),
		               ATTRS(STRING_ATTR("mode", is_nearest ? "nearest" : linear_mode),
		                     STRING_ATTR("padding_mode", padding_modes[padding_mode]),
		                     INT_ATTR("align_corners", align_corners)));
	for (int axis = 0; axis < rank; axis++)
		positions.at[axis] = emit_unnormalize_coordinate(
		        builder, emit_select(builder, grid, -1, rank - 1 - axis),
		        emit_spatial_dim_like(builder, x, axis, grid), padding_mode, align_corners);
	PixelTable table = emit_pixel_table(builder, x);

	return emit_move_axis(builder,
	                      emit_interpolated_lookup(builder, &table, table.starts, positions, 0, is_nearest), -1, 1);
}

/* The input coordinate of each kernel element of each window on `axis`, as [kernel, windows]. */
static Value *emit_tap_coordinates(Builder *builder, const Window *window, int axis, Value *count)
{
	Value *taps = emit_mul_scalar(builder, emit_iota(builder, emit_ints(builder, INTS(window->kernel.at[axis]))),
	                              (double)window->dilations.at[axis]);

	return emit_outer_sum(builder, emit_add_scalar(builder, taps, (double)-window->before.at[axis]),
	                      emit_mul_scalar(builder, emit_iota(builder, count), (double)window->strides.at[axis]));
}

/* Converts offsets of [images, kernel..., 2, windows...] to a grid of [images, taps, windows, 2]. */
static Value *emit_deformed_grid(Builder *builder, Value *x, Value *offsets, const Window *window)
{
	Value *coordinates[2];

	for (int axis = 0; axis < 2; axis++) {
		Value *regular = emit_cast(
		        builder, emit_tap_coordinates(builder, window, axis, emit_dim(builder, offsets, 4 + axis)),
		        get_dtype(x));
		Value *position = emit_add(builder, emit_select(builder, offsets, 3, axis),
		                           emit_unsqueeze(builder, regular, axis ? INTS(1) : INTS(1, 3)));
		Value *half = emit_mul_scalar(builder, emit_spatial_dim_like(builder, x, axis, x), 0.5);

		coordinates[1 - axis] =
		        emit_add_scalar(builder, emit_div(builder, emit_add_scalar(builder, position, 0.5), half), -1);
	}
	return emit_reshape(builder, emit_stack(builder, (Values){ coordinates, 2 }, 5),
	                    CONCAT_VECTORS(builder, emit_dim(builder, offsets, 0),
	                                   emit_dim_product(builder, offsets, 1, 3),
	                                   emit_dim_product(builder, offsets, 4, 6), emit_ints(builder, INTS(2))));
}

Value *emit_deform_conv(Builder *builder, Value *x, Value *filter, Value *offsets, Value *mask, const Window *window,
                        int64_t groups, int64_t offset_groups)
{
	if (has_opset(builder, 19))
		return emit_op(builder, ONNX_DEFORM_CONV, VALUES(x, filter, offsets, nullptr, mask),
		               make_window_attrs(window, ATTRS(INT_ATTR("group", groups),
		                                               INT_ATTR("offset_group", offset_groups))));

	/* Each offset group is sampled as a separate image. */
	Value *batch = emit_dim(builder, x, 0), *channels = emit_dim(builder, x, 1),
	      *group_count = emit_ints(builder, INTS(offset_groups));
	Value *images = emit_mul(builder, batch, group_count), *kernel = emit_ints(builder, window->kernel),
	      *output_dims = emit_spatial_dims(builder, offsets);
	Value *grid = emit_deformed_grid(
	        builder, x,
	        emit_reshape(builder, offsets,
	                     CONCAT_VECTORS(builder, images, kernel, emit_ints(builder, INTS(2)), output_dims)),
	        window);
	Value *source = emit_reshape(builder, x,
	                             CONCAT_VECTORS(builder, images, emit_div(builder, channels, group_count),
	                                            emit_spatial_dims(builder, x)));
	Value *patches = emit_grid_sample(builder, source, grid, false, GRID_PADDING_ZEROS, false);

	if (mask)
		patches = emit_mul(builder, patches,
		                   emit_reshape(builder, mask,
		                                CONCAT_VECTORS(builder, images, emit_ints(builder, INTS(1)),
		                                               emit_spatial_dims(builder, patches))));
	return emit_apply_filter(
	        builder, emit_reshape(builder, patches, CONCAT_VECTORS(builder, batch, channels, kernel, output_dims)),
	        filter, groups);
}
