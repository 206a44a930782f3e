/* Windows as explicit patches, for the dtypes and opsets that lack a window op. */
#pragma once

#include "builder/windows.h"

/* The elements of each window, as [batch, channels, kernel..., windows...]. */
Value *emit_im2col(Builder *builder, Value *x, const Window *window);
/* The transpose of emit_im2col(): sums overlapping `patches` into an image with the spatial dims `sizes`. */
Value *emit_col2im(Builder *builder, Value *patches, const Window *window, Value *before, Value *sizes);
/* As ONNX's Col2Im. */
Value *emit_fold_columns(Builder *builder, Value *columns, const Window *window, Ints sizes);
/* Multiplies `patches` by a `filter` of [output channels, channels / groups, kernel...]. */
Value *emit_apply_filter(Builder *builder, Value *patches, Value *filter, int64_t groups);
