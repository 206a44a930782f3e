/* Pooling over arbitrary index ranges, one axis at a time, for the cases where ONNX's pooling differs from Paddle's. */
#pragma once

#include "ops/spatial.h"

typedef struct {
	Value *starts, *stops; /* within the axis, unless the range is empty */
	Value *width;          /* an upper bound of stops - starts */
	Value *divisors;       /* for a mean */
} AxisRanges;

/* The windows on each spatial axis. */
typedef struct {
	AxisRanges axes[MAX_SPATIAL_RANK];
} PoolRanges;

AxisRanges make_axis_ranges(Builder *builder, Value *starts, Value *stops, Value *width);
/* Range i is [floor(i * dim / output_dim), ceil((i + 1) * dim / output_dim)). */
PoolRanges emit_adaptive_ranges(Builder *builder, Value *x, Value *output_dims);

Value *emit_range_sum(Builder *builder, Value *x, const PoolRanges *ranges);
Value *emit_range_mean(Builder *builder, Value *x, const PoolRanges *ranges);
Value *emit_range_max(Builder *builder, Value *x, const PoolRanges *ranges);
/* The first index of each maximum within its flattened spatial axes, as int32. */
Value *emit_range_argmax(Builder *builder, Value *x, const PoolRanges *ranges);

/* Paddle initializes a maximum with -FLT_MAX. */
Value *emit_clip_to_lowest(Builder *builder, Value *x);
/* Replaces NaN and -inf with -FLT_MAX: in Paddle, only a greater element updates the maximum and its index. */
Value *emit_comparable_pixels(Builder *builder, Value *x);
/* Sets the index to -1 where no element was greater than -FLT_MAX. */
Value *emit_masked_indices(Builder *builder, Value *maxima, Value *indices);
