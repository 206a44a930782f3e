/* Shared by the ops that work along axes. */
#pragma once

#include "builder/reduce.h"
#include "decompose/math_functions.h"
#include "lower/op.h"

/* The sorted, distinct axes from the op's `axis` and `reduce_all`. */
Ints get_reduce_axes_arg(Op *op, const Value *x);
/* The axes below `rank` that are not in `axes`. */
Ints get_other_axes(Ints axes, int rank);
/* Reshapes a 0-D tensor to [1]. */
Value *emit_at_least_1d(Builder *builder, Value *x);
/* Reshapes `result` to 0-D if `original` is 0-D. */
Value *emit_original_rank(Builder *builder, Value *result, const Value *original);
/* max(x, max(x) - 64) along `axes`: Paddle's softmax clips x - max(x) at -64. */
Value *emit_clipped_logits(Builder *builder, Value *x, Ints axes);
