/* The rewrite patterns of onnx-simplify: one table per file. */
#pragma once

#include "passes/rewriter/rewriter.h"

extern const RewritePattern fold_rewrites[], noop_rewrites[], layout_rewrites[], fuse_affine_rewrites[],
        merge_affine_rewrites[], sink_broadcast_rewrites[], shape_fold_rewrites[], concat_slice_rewrites[],
        fuse_pad_rewrites[], fuse_rewrites[], einsum_rewrites[], branch_rewrites[], matmul_rewrites[];

/* fold.c */

/* Whether the data is available at conversion time: a constant, a weight with a file, or a lazy constant. */
bool has_constant_data(const Value *value);
/* Whether a modified copy of constant `value` keeps the model small: `value` has one use, or is small itself. */
bool can_replace_constant(Rewriter *rewriter, const Value *value);
/* Requires has_constant_data(). The result is in the scratch arena. */
const Tensor *load_constant_data(Rewriter *rewriter, const Value *value);

/* layout.c */

/* Whether `node` changes only the shape of its input, and not the order of the elements. */
bool is_reshape_like(const Node *node);
/* Reshapes `x` to the dims of `type` by one node with constant operands. Returns nullptr if that is impossible. */
Value *try_emit_reshape(Rewriter *rewriter, Value *x, const Type *type);
