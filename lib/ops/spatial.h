/* The arguments that image ops share. */
#pragma once

#include "builder/windows.h"
#include "lower/op.h"

/* Paddle takes the rank from the tensor, so NHWC and NDHWC are equivalent. The default is channels first. */
bool has_channels_last(Op *op);
/* An operand as [batch, channels, ...], with `spatial_rank` spatial axes. 0 accepts 1 to 3. */
Value *emit_image_operand(Builder *builder, Op *op, const char *name, int spatial_rank);
/* Transposes a channels-first image to the op's layout. */
Value *emit_op_layout(Builder *builder, Op *op, Value *image);
/* Requires `count` integers from `min` to INT32_MAX, because Paddle stores them as int32. */
Ints check_sizes(Ints sizes, const char *name, int count, int64_t min);
Ints get_sizes_arg(Op *op, const char *name, int count, int64_t min);
int64_t get_positive_arg(Op *op, const char *name);

/* From strides, paddings and, if the op has them, dilations and padding_algorithm. */
Window get_window_args(Op *op, Ints kernel);
bool has_static_kernel(const Value *filter);
/* The window of a filter of [outputs, channels, kernel...] on `x`. */
Window get_filter_window(Op *op, const Value *x, const Value *filter);
