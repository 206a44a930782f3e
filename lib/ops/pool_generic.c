#include "ops/pool_generic.h"

#include <float.h>
#include <math.h>

#include "decompose/math_functions.h"

/* Paddle's maximum of an empty window, also in float64. */
constexpr double EMPTY_MAXIMUM = -FLT_MAX;

AxisRanges make_axis_ranges(Builder *builder, Value *starts, Value *stops, Value *width)
{
	return (AxisRanges){ starts, stops, width, emit_sub(builder, stops, starts) };
}

PoolRanges emit_adaptive_ranges(Builder *builder, Value *x, Value *output_dims)
{
	PoolRanges ranges = {};

	for (int axis = 0; axis < get_rank(x) - FIRST_SPATIAL_AXIS; axis++) {
		Value *dim = emit_dim(builder, x, FIRST_SPATIAL_AXIS + axis);
		Value *output_dim = emit_slice_element(builder, output_dims, axis);
		Value *scaled_starts = emit_mul(builder, emit_iota(builder, output_dim), dim);
		Value *scaled_extent = emit_add(builder, dim, emit_add_scalar(builder, output_dim, -1));
		Value *starts = emit_div(builder, scaled_starts, output_dim);
		Value *stops = emit_div(builder, emit_add(builder, scaled_starts, scaled_extent), output_dim);
		Value *max_width =
		        emit_div(builder, emit_add(builder, scaled_extent, emit_add_scalar(builder, output_dim, -1)),
		                 output_dim);

		ranges.axes[axis] = make_axis_ranges(builder, starts, stops, max_width);
	}
	return ranges;
}

/* Replaces a spatial axis with [range_count, max_width]. `pad_value` fills the shorter ranges. */
static Value *emit_range_elements(Builder *builder, Value *x, const PoolRanges *ranges, int axis, double pad_value)
{
	const AxisRanges *axis_ranges = &ranges->axes[axis - FIRST_SPATIAL_AXIS];
	Value *indices = emit_outer_sum(builder, axis_ranges->starts, emit_iota(builder, axis_ranges->width));
	Value *is_in_range = emit_less(builder, indices, emit_unsqueeze(builder, axis_ranges->stops, INTS(1)));

	return emit_masked_gather(builder, x, indices, is_in_range, axis, pad_value);
}

static Value *emit_range_reduce(Builder *builder, Opcode opcode, Value *x, const PoolRanges *ranges, double pad_value)
{
	for (int axis = get_rank(x) - 1; axis >= FIRST_SPATIAL_AXIS; axis--)
		x = emit_reduce(builder, opcode, emit_range_elements(builder, x, ranges, axis, pad_value),
		                INTS(axis + 1), false);
	return x;
}

Value *emit_range_sum(Builder *builder, Value *x, const PoolRanges *ranges)
{
	return emit_range_reduce(builder, ONNX_REDUCE_SUM, x, ranges, 0);
}

Value *emit_range_mean(Builder *builder, Value *x, const PoolRanges *ranges)
{
	Value *counts = ranges->axes[0].divisors;

	for (int axis = 1; axis < get_rank(x) - FIRST_SPATIAL_AXIS; axis++)
		counts = emit_mul(builder, emit_unsqueeze(builder, counts, INTS(axis)), ranges->axes[axis].divisors);
	return emit_div(builder, emit_range_sum(builder, x, ranges), emit_cast(builder, counts, get_dtype(x)));
}

Value *emit_range_max(Builder *builder, Value *x, const PoolRanges *ranges)
{
	return emit_range_reduce(builder, ONNX_REDUCE_MAX, x, ranges, EMPTY_MAXIMUM);
}

/* Encodes an index as area - index, so that ReduceMax selects the first, and 0 means no element. */
Value *emit_range_argmax(Builder *builder, Value *x, const PoolRanges *ranges)
{
	Value *area = emit_dim_product(builder, x, FIRST_SPATIAL_AXIS, get_rank(x));
	Value *no_index = emit_int_scalar(builder, DTYPE_INT32, 0);
	Value *reversed_indices = emit_cast(builder, emit_sub(builder, area, emit_iota(builder, area)), DTYPE_INT32);
	Value *indices =
	        emit_reshape(builder, reversed_indices,
	                     CONCAT_VECTORS(builder, emit_ints(builder, INTS(1, 1)), emit_spatial_dims(builder, x)));

	for (int axis = get_rank(x) - 1; axis >= FIRST_SPATIAL_AXIS; axis--) {
		Value *candidates = emit_range_elements(builder, x, ranges, axis, EMPTY_MAXIMUM);

		x = emit_reduce(builder, ONNX_REDUCE_MAX, candidates, INTS(axis + 1), false);

		Value *is_below_max = emit_less(builder, candidates, emit_unsqueeze(builder, x, INTS(axis + 1)));

		indices = emit_where(builder, is_below_max, no_index,
		                     emit_range_elements(builder, indices, ranges, axis, 0));
		indices = emit_reduce(builder, ONNX_REDUCE_MAX, indices, INTS(axis + 1), false);
	}
	return emit_sub(builder, emit_cast(builder, area, DTYPE_INT32), indices);
}

Value *emit_clip_to_lowest(Builder *builder, Value *x)
{
	return emit_clip_between(builder, x, EMPTY_MAXIMUM, INFINITY);
}

Value *emit_comparable_pixels(Builder *builder, Value *x)
{
	return emit_clip_to_lowest(builder, emit_replace_nan(builder, x, -INFINITY));
}

Value *emit_masked_indices(Builder *builder, Value *maxima, Value *indices)
{
	return emit_where(builder, emit_greater_scalar(builder, maxima, EMPTY_MAXIMUM), indices,
	                  emit_scalar_like(builder, indices, -1));
}
