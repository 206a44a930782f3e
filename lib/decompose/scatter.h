/* Scatters, as the ONNX ops of these names. Negative indices count from the end. */
#pragma once

#include "builder/builder.h"

typedef enum { SCATTER_ASSIGN, SCATTER_ADD, SCATTER_MUL, SCATTER_MAX, SCATTER_MIN } ScatterMode;

Value *emit_scatter_elements(Builder *builder, Value *x, Value *indices, Value *updates, int64_t axis,
                             ScatterMode mode);
Value *emit_scatter_nd(Builder *builder, Value *x, Value *indices, Value *updates, ScatterMode mode);
/* As emit_scatter_elements(), but the reduction excludes the old value of an updated element. */
Value *emit_scatter_excluding_self(Builder *builder, Value *x, Value *indices, Value *updates, int64_t axis,
                                   ScatterMode mode);
/* Broadcasts `indices`, a vector along `axis`, to the shape of `updates`. */
Value *emit_expand_indices(Builder *builder, Value *indices, int64_t axis, Value *updates);
/* Writes the slices that emit_gather() reads for a vector of `indices`. */
Value *emit_scatter_along(Builder *builder, Value *x, Value *indices, Value *updates, int64_t axis, ScatterMode mode);
