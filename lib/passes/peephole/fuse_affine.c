/* Fuses an affine op into the linear layer before it or, if that fails, into the one after it. */
#include "passes/peephole/linear_match.h"

constexpr int MAX_SCALE_DISTANCE = 7; /* nodes between a scale and the layer that it is fused into */

static bool is_along_channels(const AffineOp *affine, const LinearLayer *layer, int64_t channels)
{
	return affine->count == 1 || (affine->axis == layer->axis && affine->count == channels);
}

/* Linear(x, w, b) * scale + shift -> Linear(x, w * scale, b * scale + shift). */
static Values fuse_affine_into_producer(Rewriter *rewriter, const Node *node)
{
	AffineOp affine;
	LinearLayer layer;

	if (!match_affine(node, &affine) ||
	    !match_linear_layer(rewriter, get_any_sole_producer(rewriter, affine.x), &layer) ||
	    !is_along_channels(&affine, &layer, layer.out_channels))
		return NO_VALUES;
	/* Gemm takes only matrices. At any other rank the bias stays an Add, so fusing a shift saves no node. */
	bool needs_separate_add = has_opcode(layer.node, ONNX_MATMUL) && layer.x->type.rank != 2 && !layer.bias;

	if (has_opcode(node, ONNX_ADD) && !layer.bias && affine.count == layer.out_channels) {
		layer.bias = affine.operand;
		return needs_separate_add ? NO_VALUES : wrap_value(emit_linear_layer(rewriter, &layer));
	}
	if (!load_affine(rewriter, &affine) ||
	    (affine.scale ? !can_scale_weight(rewriter, &layer) : needs_separate_add) ||
	    (affine.operand && may_amplify_bias(rewriter, &layer, &affine)))
		return NO_VALUES;
	fuse_output_affine(rewriter, &layer, &affine);
	return wrap_value(emit_linear_layer(rewriter, &layer));
}

static bool is_unpadded(const Node *node)
{
	return !has_opcode(node, ONNX_CONV_TRANSPOSE) && ints_all(get_ints_attr(node, "pads"), 0) &&
	       find_token("NOTSET VALID", get_string_attr(node, "auto_pad", "NOTSET")) >= 0;
}

/* Linear(x * scale + shift, w, b) -> Linear(x, w * scale, b + w * shift). A reshape may be between the two. */
static Values fuse_affine_into_consumer(Rewriter *rewriter, const Node *node)
{
	AffineOp affine;
	LinearLayer layer;

	if (!match_linear_layer(rewriter, node, &layer))
		return NO_VALUES;
	const Node *producer = get_any_sole_producer(rewriter, layer.x),
	           *reshape = is_reshape_like(producer) ? producer : nullptr;

	if (!match_affine(reshape ? get_any_sole_producer(rewriter, reshape->inputs.at[0]) : producer, &affine) ||
	    (reshape && affine.count > 1) || !is_along_channels(&affine, &layer, layer.in_channels) ||
	    !can_scale_weight(rewriter, &layer) || !load_affine(rewriter, &affine))
		return NO_VALUES;
	if (affine.shift && (!is_unpadded(layer.node) || !is_shift_movable(&affine) ||
	                     (has_opcode(node, ONNX_MATMUL) && layer.x->type.rank != 2) ||
	                     !try_fuse_input_shift(rewriter, &layer, &affine)))
		return NO_VALUES;
	if (affine.scale)
		fuse_input_scale(rewriter, &layer, &affine);
	layer.x = reshape ? emit_copy_with_input(rewriter, reshape, 0, affine.x) : affine.x;
	return wrap_value(emit_linear_layer(rewriter, &layer));
}

/* The number of leading inputs in which `node` is linear, so that a scale of its result can move to one of them. */
static int count_linear_inputs(const Node *node)
{
	if (has_any_opcode(node, ONNX_MATMUL, ONNX_MUL, ONNX_EINSUM))
		return (int)min_int(node->inputs.count, 2);
	return is_reshape_like(node) || has_any_opcode(node, ONNX_TRANSPOSE, ONNX_SLICE, ONNX_GATHER);
}

/* Returns x * scale, with the scalar scale fused into an earlier linear layer or embedding table, or nullptr. */
static Value *try_fuse_scale_upstream(Rewriter *rewriter, const Value *x, const AffineOp *affine, int max_distance)
{
	const Node *node = get_any_sole_producer(rewriter, x);
	LinearLayer layer;

	if (!node || !max_distance)
		return nullptr;
	if (match_linear_layer(rewriter, node, &layer) && can_scale_weight(rewriter, &layer)) {
		if (may_amplify_bias(rewriter, &layer, affine))
			return nullptr;
		fuse_output_affine(rewriter, &layer, affine);
		return emit_linear_layer(rewriter, &layer);
	}
	if (has_opcode(node, ONNX_GATHER) && has_constant_data(node->inputs.at[0]) &&
	    can_replace_constant(rewriter, node->inputs.at[0])) {
		Values operands = VALUES(node->inputs.at[0], emit_float32_constant(rewriter, NO_INTS, affine->scale));

		return has_opcode(affine->node, ONNX_MUL)
		               ? emit_copy_with_input(rewriter, node, 0,
		                                      emit_op(rewriter->builder, ONNX_MUL, operands, NO_ATTRS))
		               : nullptr;
	}
	for (int i = 0; i < count_linear_inputs(node); i++) {
		Value *scaled = try_fuse_scale_upstream(rewriter, node->inputs.at[i], affine, max_distance - 1);

		if (scaled)
			return emit_copy_with_input(rewriter, node, i, scaled);
	}
	return nullptr;
}

/*
 * f(Linear(x, w)) * scale -> f(Linear(x, w * scale)) for a linear f, as from attention scores to the query projection.
 */
static Values fuse_scale_upstream(Rewriter *rewriter, const Node *node)
{
	AffineOp affine;

	if (!match_affine(node, &affine) || affine.count > 1 || !get_any_sole_producer(rewriter, affine.x) ||
	    !load_affine(rewriter, &affine))
		return NO_VALUES;
	return wrap_value(try_fuse_scale_upstream(rewriter, affine.x, &affine, MAX_SCALE_DISTANCE));
}

/* Norm(x, w, b) * scale + shift -> Norm(x, w * scale, b * scale + shift), for layer norm and RMS norm. */
static Values fuse_affine_into_norm(Rewriter *rewriter, const Node *node)
{
	AffineOp affine;
	const Node *norm = match_affine(node, &affine) ? get_any_sole_producer(rewriter, affine.x) : nullptr;
	bool has_bias = has_opcode(norm, ONNX_LAYER_NORMALIZATION);

	if ((!has_bias && !has_opcode(norm, ONNX_RMS_NORMALIZATION)) || affine.x->type.rank < 1)
		return NO_VALUES;
	Value *old_scale = norm->inputs.at[1], *old_bias = get_input(norm, 2);
	Ints dims = INTS(get_dim(affine.x, -1));

	if (!has_constant_data(old_scale) || !ints_equal(get_dims(&old_scale->type), dims) ||
	    get_dtype(old_scale) != DTYPE_FLOAT32 ||
	    (old_bias && (!has_constant_data(old_bias) || !is_same_type(&old_bias->type, &old_scale->type))) ||
	    (affine.count > 1 && affine.axis != affine.x->type.rank - 1) || !load_affine(rewriter, &affine) ||
	    (affine.shift && !has_bias))
		return NO_VALUES;
	double *scale = load_as_doubles(rewriter, old_scale),
	       *bias = old_bias ? load_as_doubles(rewriter, old_bias) : alloc_doubles(rewriter, dims.at[0]);

	for (int64_t i = 0; i < dims.at[0]; i++) {
		scale[i] *= get_scale(&affine, i);
		bias[i] = bias[i] * get_scale(&affine, i) + get_shift(&affine, i);
	}
	Values inputs = VALUES(norm->inputs.at[0], emit_float32_constant(rewriter, dims, scale),
	                       emit_float32_constant(rewriter, dims, bias));

	inputs.count -= !old_bias && !affine.shift;
	return wrap_value(emit_node_copy(rewriter, norm, inputs));
}

const RewritePattern fuse_affine_rewrites[] = {
	{ OPCODES(ONNX_ADD, ONNX_SUB, ONNX_MUL, ONNX_DIV, ONNX_BATCH_NORMALIZATION),
	  PATTERN(fuse_affine_into_producer) },
	{ OPCODES(ONNX_ADD, ONNX_SUB, ONNX_MUL, ONNX_DIV), PATTERN(fuse_affine_into_norm) },
	{ OPCODES(ONNX_MUL, ONNX_DIV), PATTERN(fuse_scale_upstream) },
	{ OPCODES(ONNX_ADD), TRAIT_LINEAR_LAYER, PATTERN(fuse_affine_into_consumer) },
	{},
};
