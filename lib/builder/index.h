/* Index computations that gather and scatter share. */
#pragma once

#include "builder/builder.h"

/* Converts `indices` on `axis` of `x` to a dtype and a range that the opset accepts. */
Value *emit_normalized_indices(Builder *builder, Value *x, Value *indices, int axis);
/* The offsets, in the flattened `x`, of the elements that GatherElements reads. */
Value *emit_element_offsets(Builder *builder, Value *x, Value *indices, int axis);
/* The number of axes of `x` that GatherND indexes. */
int get_index_depth(const Value *x, const Value *indices);
/* The rows that GatherND reads, after the indexed axes of `x` are flattened into one. */
Value *emit_row_offsets(Builder *builder, Value *x, Value *indices);
