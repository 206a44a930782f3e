/* The decomposition of sliding windows into Gather, ReduceSum and MatMul. */
#include "decompose/im2col.h"

#include "builder/kernels.h"

static Value *emit_dilated_kernel(Builder *builder, const Window *window)
{
	return emit_add_scalar(builder,
	                       emit_mul(builder, emit_add_scalar(builder, emit_ints(builder, window->kernel), -1),
	                                emit_ints(builder, window->dilations)),
	                       1);
}

Value *emit_im2col(Builder *builder, Value *x, const Window *window)
{
	Values padding = emit_window_padding(builder, x, window, emit_dilated_kernel(builder, window));
	int64_t permutation[MAX_RANK] = { 0, 1 };

	x = emit_pad(builder, x, get_spatial_axes(x), padding.at[0], padding.at[1], PAD_CONSTANT, nullptr);

	Value *padded = x;

	for (int axis = window->rank - 1; axis >= 0; axis--) {
		Value *stride = emit_int_scalar(builder, DTYPE_INT64, window->strides.at[axis]);
		Value *last_start = emit_sub(builder, emit_dim(builder, padded, FIRST_SPATIAL_AXIS + axis),
		                             emit_ints(builder, INTS(get_window_span(window, axis))));
		Value *starts = emit_mul(
		        builder, emit_iota(builder, emit_add_scalar(builder, emit_div(builder, last_start, stride), 1)),
		        stride);
		Value *taps =
		        emit_mul_scalar(builder, emit_iota(builder, emit_ints(builder, INTS(window->kernel.at[axis]))),
		                        (double)window->dilations.at[axis]);

		x = emit_gather(builder, x, emit_outer_sum(builder, taps, starts), FIRST_SPATIAL_AXIS + axis);
		permutation[FIRST_SPATIAL_AXIS + axis] = FIRST_SPATIAL_AXIS + 2 * axis;
		permutation[FIRST_SPATIAL_AXIS + window->rank + axis] = FIRST_SPATIAL_AXIS + 2 * axis + 1;
	}
	return emit_transpose(builder, x, (Ints){ permutation, get_rank(x) });
}

/*
 * Converts the axes [kernel, windows] at `tap_axis` to one axis of `size` pixels. Each pixel sums the windows that
 * cover it.
 */
static Value *emit_overlap_add(Builder *builder, Value *x, int tap_axis, const Window *window, int axis, Value *before,
                               Value *size)
{
	int64_t step = window->strides.at[axis], span = get_window_span(window, axis);
	Value *stride = emit_int_scalar(builder, DTYPE_INT64, step),
	      *dilation = emit_int_scalar(builder, DTYPE_INT64, window->dilations.at[axis]);
	Value *count = emit_dim(builder, x, tap_axis + 1),
	      *position = emit_add(builder, emit_iota(builder, size), before);
	Value *window_offsets = emit_iota(builder, emit_ints(builder, INTS((span + step - 1) / step)));
	Value *window_index =
	        emit_outer_sum(builder, emit_div(builder, position, stride), emit_neg(builder, window_offsets));
	Value *offset =
	        emit_outer_sum(builder, emit_mod(builder, position, stride), emit_mul(builder, window_offsets, stride));
	Value *tap = emit_div(builder, offset, dilation);
	Value *is_valid_window =
	        emit_and(builder, emit_greater(builder, window_index, emit_int_scalar(builder, DTYPE_INT64, -1)),
	                 emit_less(builder, window_index, count));
	Value *is_tap = emit_and(builder, emit_equal(builder, emit_mul(builder, tap, dilation), offset),
	                         emit_less(builder, offset, emit_int_scalar(builder, DTYPE_INT64, span)));
	Value *contributions = emit_masked_gather(builder, emit_flatten_axes(builder, x, tap_axis, tap_axis + 2),
	                                          emit_add(builder, emit_mul(builder, tap, count), window_index),
	                                          emit_and(builder, is_valid_window, is_tap), tap_axis, 0);

	return emit_reduce(builder, ONNX_REDUCE_SUM, contributions, INTS(tap_axis + 1), false);
}

Value *emit_col2im(Builder *builder, Value *patches, const Window *window, Value *before, Value *sizes)
{
	int64_t permutation[MAX_RANK] = { 0, 1 };

	for (int axis = 0; axis < window->rank; axis++) {
		permutation[FIRST_SPATIAL_AXIS + 2 * axis] = FIRST_SPATIAL_AXIS + axis;
		permutation[FIRST_SPATIAL_AXIS + 2 * axis + 1] = FIRST_SPATIAL_AXIS + window->rank + axis;
	}

	Value *x = emit_transpose(builder, patches, (Ints){ permutation, FIRST_SPATIAL_AXIS + 2 * window->rank });

	for (int axis = 0; axis < window->rank; axis++)
		x = emit_overlap_add(builder, x, FIRST_SPATIAL_AXIS + axis, window, axis,
		                     emit_slice_element(builder, before, axis),
		                     emit_slice_element(builder, sizes, axis));
	return x;
}

Value *emit_fold_columns(Builder *builder, Value *columns, const Window *window, Ints sizes)
{
	Value *kernel = emit_ints(builder, window->kernel), *image = emit_ints(builder, sizes),
	      *before = emit_ints(builder, window->before);

	if (has_opset(builder, 18) && has_kernel(builder, ONNX_COL2IM, get_dtype(columns)))
		return emit_op(builder, ONNX_COL2IM, VALUES(columns, image, kernel),
		               ATTRS(INTS_ATTR("strides", window->strides), INTS_ATTR("dilations", window->dilations),
		                     INTS_ATTR("pads", ints_concat(window->before, window->after))));

	Value *last_start = emit_sub(
	        builder, emit_add(builder, image, emit_add(builder, before, emit_ints(builder, window->after))),
	        emit_dilated_kernel(builder, window));
	Value *window_counts =
	        emit_add_scalar(builder, emit_div(builder, last_start, emit_ints(builder, window->strides)), 1);
	Value *channels = emit_div(builder, emit_dim(builder, columns, 1),
	                           emit_reduce(builder, ONNX_REDUCE_PROD, kernel, INTS(0), true));
	Value *patches =
	        emit_reshape(builder, columns,
	                     CONCAT_VECTORS(builder, emit_dim(builder, columns, 0), channels, kernel, window_counts));

	return emit_col2im(builder, patches, window, before, image);
}

Value *emit_apply_filter(Builder *builder, Value *patches, Value *filter, int64_t groups)
{
	int first_window = get_rank(filter), rank = get_rank(patches);
	Value *batch = emit_dim(builder, patches, 0), *count = emit_ints(builder, INTS(groups));
	Value *depth = emit_dim_product(builder, filter, 1, get_rank(filter));
	Value *columns = emit_reshape(
	        builder, patches,
	        CONCAT_VECTORS(builder, batch, count, depth, emit_dim_product(builder, patches, first_window, rank)));
	Value *rows = emit_reshape(
	        builder, filter,
	        CONCAT_VECTORS(builder, count, emit_div(builder, emit_dim(builder, filter, 0), count), depth));

	return emit_reshape(builder, emit_matmul(builder, rows, columns),
	                    CONCAT_VECTORS(builder, batch, emit_dim(builder, filter, 0),
	                                   emit_dims(builder, patches, ints_range(first_window, rank))));
}
