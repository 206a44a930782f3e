/* Passes bindings into and out of ONNX subgraphs, whose inputs and outputs are only tensors. */
#pragma once

#include "lower/lower.h"

/* All these lists are stb_ds arrays. An empty binding is one nullptr. */
Values flatten_bindings(Builder *builder, Binding *bindings);
/* The inverse: groups `values` into bindings of the kinds in `layout`. An array keeps the layout's item type. */
Binding *unflatten_bindings(const Binding *layout, Values values);
/* Refuses unless the two have the same kind. If `layout` is an array, widens its item type to include `other`. */
void join_binding(Builder *builder, Binding *layout, Binding other);

/* emit_if() for bindings. */
Binding *build_binding_if(Builder *builder, Value *condition, Binding *(*build_branch)(void *context, bool is_then),
                          void *context);

/*
 * In rank_dispatch.c. Calls `apply`, which lowers the op. If an operand has several possible ranks, as after a loop
 * that can run zero iterations, the op is lowered for each rank, and an If selects one at run time.
 */
void apply_at_each_rank(Op *op, void (*apply)(void *op));
/* A copy of `output` with a static rank if it has none, because ONNX requires one of a model output. */
Value *declare_output_rank(Builder *builder, Value *output, const VarType *recorded);
