/* Matches linear layers: Conv, ConvTranspose, Gemm, and MatMul by a matrix with or without an Add. */
#pragma once

#include "passes/peephole/affine_match.h"

typedef struct {
	const Node *node;         /* the convolution or matrix product */
	Value *x, *weight, *bias; /* the bias may be nullptr */
	int axis;                 /* the channel axis of `x` and of the result */
	int64_t groups, in_channels, out_channels;
	bool is_input_major; /* axis 0 of the weight indexes the input channels */
} LinearLayer;

/* Returns whether `node` is the last node of a float32 linear layer. The bias must be constant; the weight need not. */
bool match_linear_layer(Rewriter *rewriter, const Node *node, LinearLayer *layer);
Value *emit_linear_layer(Rewriter *rewriter, const LinearLayer *layer);

bool can_scale_weight(Rewriter *rewriter, const LinearLayer *layer);
/* Whether fuse_output_affine() would make the bias so large that a sum that cancels it loses precision. */
bool may_amplify_bias(Rewriter *rewriter, const LinearLayer *layer, const AffineOp *affine);
/* These update the weight and bias of `layer`. `affine` is loaded, and is uniform or varies on the channel axis. */
void fuse_output_affine(Rewriter *rewriter, LinearLayer *layer, const AffineOp *affine);
void fuse_input_scale(Rewriter *rewriter, LinearLayer *layer, const AffineOp *affine);
/* `layer` must not be padded or a ConvTranspose. Returns false if the fusion would lose precision. */
bool try_fuse_input_shift(Rewriter *rewriter, LinearLayer *layer, const AffineOp *affine);
