/* Reductions and scans that match Paddle on every input, also where a single ONNX op does not. */
#pragma once

#include "builder/builder.h"

/* reduce.c */

/* As emit_reduce(), but exact for large integers, for NaN, and for the mean of an empty tensor. */
Value *emit_exact_reduce(Builder *builder, Opcode op, Value *x, Ints axes, bool keep_axes);
/* The plain ReduceMax or ReduceMin if `value` is the NaN-propagating form of emit_exact_reduce(), else `value`. */
const Value *skip_nan_propagation(const Value *value);
/* The normalized axes of the reduction `node`. The list is empty if it has no axes, or if they are dynamic. */
Ints get_reduction_axes(const Node *node);
Value *emit_sum(Builder *builder, Value *x, Ints axes, bool keep_axes);
/* The product of the dims of `axes`, as a scalar of the dtype of `x`. */
Value *emit_reduced_count(Builder *builder, Value *x, Ints axes);
/* False if it is proved that none of the axes is empty. */
bool may_be_empty(const Builder *builder, const Value *x, Ints axes);
/* Returns `result`, with every element replaced by `empty_value` if any of `axes` of `x` is empty at run time. */
Value *emit_replace_if_empty(Builder *builder, Value *x, Ints axes, double empty_value, Value *result);
/* Pads each empty one of `axes` with zeros to dim 1, for ops that fail on an empty axis. */
Value *emit_pad_empty_axes(Builder *builder, Value *x, Ints axes);
/* Whether a sum of `count` elements of the integer `x` is proved exact in float64. A `count` of -1 is unknown. */
bool is_exact_in_float64(const Value *x, int64_t count);

/* Reshapes `x` to [outer, dim, inner], where `dim` is that of the dynamic `axis`. */
Value *emit_isolate_axis(Builder *builder, Value *x, Value *axis);
/* The result shape of a reduction over `axes`, a dynamic vector of distinct axes. */
Value *emit_reduced_shape(Builder *builder, Value *x, Value *axes, bool keep_axes);

/* scan.c */

typedef Value *(*CombineFn)(Builder *builder, Value *earlier, Value *later);
/* The prefix scan with an associative `combine`. `initial` starts an exclusive scan; nullptr makes it inclusive. */
Value *emit_scan(Builder *builder, Value *x, int64_t axis, CombineFn combine, Value *initial, bool reverse);
Value *emit_cumprod(Builder *builder, Value *x, int64_t axis, bool exclusive, bool reverse);
/* Inserts a slice that is filled with the scalar `fill_value` at index 0 of `axis`. */
Value *emit_prepend(Builder *builder, Value *fill_value, Value *x, int64_t axis);
/* The indices of `axis`, shaped to broadcast with `x`. */
Value *emit_axis_indices(Builder *builder, Value *x, int64_t axis);

/* Replaces the values of `state`. `power` and `limit` are vectors of one element. */
typedef void (*DoublingStepFn)(Builder *builder, Values state, Value *power, void *context);
/* Applies `step` for each power of two below `limit`: unrolled if `limit` is constant, and in a Loop otherwise. */
Values emit_doubling_loop(Builder *builder, Value *limit, Values initial, DoublingStepFn step, void *context);
