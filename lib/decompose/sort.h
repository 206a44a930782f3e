/* TopK, sorting and Unique, with a defined order for ties and for NaN. */
#pragma once

#include "builder/builder.h"

/* The sorted values and their indices. The sort is stable. */
Values emit_top_k(Builder *builder, Value *x, Value *k, int64_t axis, bool largest);
/* As emit_top_k(), for an `x` that may have NaN, which counts as the largest value. */
Values emit_top_k_with_nan(Builder *builder, Value *x, Value *k, int64_t axis, bool largest);
/* All values in ascending order, with NaN last, and their indices. The sort is stable. */
Values emit_sort(Builder *builder, Value *x, int64_t axis);
/* The four outputs of ONNX's Unique, or an empty list if the target cannot run it on `x`. */
Values try_emit_unique(Builder *builder, Value *x);
